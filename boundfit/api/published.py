"""Bounds from the figures in a paper."""

import math
from typing import Any

import numpy as np

from boundfit.api.suiting import suited
from boundfit.core.arguments import is_number, real_number
from boundfit.core.errors import InputError
from boundfit.data.variables import Outcome, checked_range
from boundfit.inference.effects import ArmEstimate, Comparison
from boundfit.limits.assumption import read_assumption
from boundfit.limits.inequalities import Arm
from boundfit.limits.limit import DIFFERENCE
from boundfit.presentation.description import Description
from boundfit.results.bounded import EffectBounds


def bounds_from_means(
    treated: float,
    control: float,
    bounds: Any = None,
    share_treated: float | None = None,
    *,
    outcome_range: tuple[float, float] | None = None,
    exposure_limit: float | None = None,
) -> EffectBounds:
    """Bound an effect from two published risks or means, without intervals.

    Parameters
    ----------
    treated, control
        The standardised (adjusted) or crude risk or mean in each arm.
    bounds
        Γ, a pair (Λ_L, Λ_H), or the result of `elicit`. Without it, the summary gives the Γ that
        would explain the association away.
    share_treated
        The share of people treated, which adds the sharp bounds. Give it only for crude means, or
        within one stratum: with covariates, the sharp bounds need the rows.
    outcome_range
        The values that the outcome can take. By default two figures of at most 1 are risks, in
        (0, 1), unless the limit is a difference; and others have a floor of 0, if neither is below.
    exposure_limit
        κ: the largest factor by which any level of the confounder is commoner in one arm. It
        narrows the sharp bounds, so it needs `share_treated`.

    Returns
    -------
    EffectBounds
        It prints a summary, and has `tidy`, `sensitivity`, `tipping_point` and `plot`.

    Examples
    --------
    >>> table = bounds_from_means(0.06, 0.25, (1, 2)).tidy().set_index(["method", "term"])
    >>> table.query("method == 'corollary1' and term == 'ratio'")[["lower", "upper"]].values
    array([[0.06, 0.96]])
    """
    means = np.array([real_number(control, "control"), real_number(treated, "treated")])
    if share_treated is not None and not (is_number(share_treated) and 0 < share_treated < 1):
        raise InputError(
            f"share_treated must lie between 0 and 1, such as 0.5 for half, not {share_treated!r}."
        )
    if exposure_limit is not None and share_treated is None:
        raise InputError("exposure_limit= narrows the sharp bounds, which need share_treated=.")
    assumption = read_assumption(bounds)
    risks = means.max() <= 1 and assumption.limit is not DIFFERENCE
    span = (-math.inf, math.inf) if means.min() < 0 else (0.0, 1.0 if risks else math.inf)
    if outcome_range is not None:
        span = checked_range(outcome_range, means, "mean")
    if means.min() == span[0] == 0:
        raise InputError("A mean of 0 gives no honest bounds: Γ multiplies it, and it stays 0.")
    if span[0] == -math.inf and DIFFERENCE not in assumption.sizes:
        raise InputError(
            "Means that can be negative need bounds=elicit(mean_difference=...).",
            "For Λ alone, give the rows to confounding_bounds.",
        )
    shares = (0.0, 0.0) if share_treated is None else (1 - share_treated, share_treated)
    arms = [[_arm(mean, share)] for mean, share in zip(means, shares, strict=True)]
    crude = "The sharp bounds take these as crude means; for adjusted ones, use Corollary 1."
    description = Description(
        treatment=("treatment",),
        levels=(0, 1),
        reference=0,
        outcome="the outcome",
        kind="binary" if span == (0, 1) else "continuous",
        outcome_range=span,
        model="none; published figures",
        notes=() if share_treated is None else (crude,),
    )
    known, event = share_treated is not None, description.kind == "binary"
    comparison = Comparison(arms, 0, span, 0.95, np.inf, known, two_arms=True, event=event)
    outcome = Outcome(description.outcome, description.kind, span)
    assumption = suited(assumption, outcome, exposure_limit)
    return EffectBounds(description, assumption, [comparison])


def _arm(mean: float, share: float) -> ArmEstimate:
    mass, fitted = np.full((1, 1), 1 - share), np.full(1, mean)
    arm = Arm(np.array([share * mean]), mass, fitted, mass * fitted)
    return ArmEstimate(arm, arm, Arm(arm.own[:0], mass[:0], fitted, arm.total[:0]))
