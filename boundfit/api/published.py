"""Bounds from the figures in a paper."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boundfit.api.confounding import confounding_bounds
from boundfit.api.suiting import suited
from boundfit.core.arguments import as_list, is_number, real_number, refuse_together
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError
from boundfit.data.columns import read_column
from boundfit.data.variables import Outcome, checked_range, code_outcome
from boundfit.inference.effects import ArmEstimate, Comparison
from boundfit.inference.linearised import normal_draws
from boundfit.inference.resampling import Inference
from boundfit.limits.assumption import read_assumption
from boundfit.limits.inequalities import Arm
from boundfit.limits.limit import DIFFERENCE
from boundfit.presentation.description import Description
from boundfit.results.bounded import EffectBounds


def bounds_from_means(
    treated: Any,
    control: Any = None,
    bounds: Any = None,
    share_treated: float | None = None,
    *,
    outcome_range: tuple[float, float] | None = None,
    exposure_limit: float | None = None,
    standard_errors: Any = None,
    conf_level: float = 0.95,
) -> EffectBounds:
    """Bound an effect from two published risks or means, or from a table of counts.

    Parameters
    ----------
    treated, control
        The standardised (adjusted) or crude risk or mean in each arm; or its (events, people),
        which give intervals and the sharp bounds. Or give only `treated`, as the
        `pandas.crosstab` of the treatment by the outcome.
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
    standard_errors
        Those of the two figures, in their order, which give intervals. They are taken as
        independent, which is cautious for adjusted figures.
    conf_level
        The confidence level.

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
    inference = Inference.checked(4000, conf_level, 0, 1, False)
    if (table := _table_of_counts(treated, control)) is not None:
        stated = {
            "share_treated": share_treated,
            "outcome_range": outcome_range,
            "standard_errors": standard_errors,
        }
        for name, value in stated.items():
            refuse_together("the counts give that.", counts=True, **{name: value})
        try:
            code_outcome(read_column(table.iloc[:, 1]))
        except InputError:
            raise InputError(
                "The table does not show which outcome is the event.",
                "Label its columns 0 and 1, or give each arm as (events, people).",
            ) from None
        return confounding_bounds(
            table,
            treatment=table.columns[0],
            outcome=table.columns[1],
            frequency=table["(people)"].to_numpy(),
            bounds=bounds,
            exposure_limit=exposure_limit,
            n_boot=inference.n_boot,
            conf_level=conf_level,
            seed=inference.seed,
        )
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
    drawn = _replicates(means, standard_errors, span, inference)
    arms = [[_arm(*each)] for each in zip(means, shares, drawn, strict=True)]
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
        n_boot=drawn.shape[1],
        conf_level=inference.conf_level,
        linearised=bool(drawn.size),
        seed=inference.seed if drawn.size else None,
    )
    known, event = share_treated is not None, description.kind == "binary"
    comparison = Comparison(
        arms, 0, span, inference.conf_level, np.inf, known, two_arms=True, event=event
    )
    outcome = Outcome(description.outcome, description.kind, span)
    assumption = suited(assumption, outcome, exposure_limit)
    return EffectBounds(description, assumption, [comparison])


def _table_of_counts(treated: Any, control: Any) -> pd.DataFrame | None:
    if isinstance(treated, pd.DataFrame):
        if control is not None or None in (treated.index.name, treated.columns.name):
            raise InputError(
                "A table must name its treatment and outcome, as pandas.crosstab does, and takes "
                "the limit as bounds=. Or give each arm as (events, people)."
            )
        if "All" in [*treated.index, *treated.columns] or (treated.to_numpy(dtype=float) % 1).any():
            raise InputError("The table must count people, with no margins, shares or person-time.")
        return treated.melt(ignore_index=False, value_name="(people)").reset_index()
    pairs = as_list(control), as_list(treated)
    if all(len(pair) < 2 for pair in pairs):
        return None
    if not all(
        len(pair) == 2 and all(map(is_number, pair)) and 0 <= pair[0] <= pair[1] for pair in pairs
    ):
        raise InputError(f"Give each arm as (events, people), not {treated!r} and {control!r}.")
    rows = [
        (a, y, events if y else people - events)
        for a, (events, people) in enumerate(pairs)
        for y in (0, 1)
    ]
    return pd.DataFrame(rows, columns=["treatment", "outcome", "(people)"])


def _replicates(means: Array, given: Any, span: tuple[float, float], inference: Inference) -> Array:
    """As (arm, replicate). They are normal on the log scale, for an outcome that has one."""
    if given is None:
        return np.empty((2, 0))
    errors = np.array([real_number(each, "standard_errors", 0) for each in as_list(given)])[::-1]
    if len(errors) != 2 or not errors.all():
        raise InputError(f"standard_errors must be two positive numbers, not {given!r}.")
    drawn = normal_draws(np.diag(errors**2), replace(inference, tails=True)).T
    return (
        means[:, None] * np.exp(drawn / means[:, None]) if span[0] >= 0 else means[:, None] + drawn
    )


def _arm(mean: float, share: float, drawn: Array) -> ArmEstimate:
    at, again = (
        Arm(
            share * each,
            np.full((len(each), 1), 1 - share),
            np.full(1, mean),
            (1 - share) * each[:, None],
        )
        for each in (np.full(1, mean), drawn)
    )
    return ArmEstimate(at, at, again, linear=True)
