"""The E-value of a published ratio."""

from typing import Any

import numpy as np

from boundfit.api.published_figures import (
    SCALE_NAMES,
    read_baseline_risk,
    read_interval,
    read_ratio,
)
from boundfit.core.arguments import flag, one_of, refuse_together
from boundfit.core.errors import InputError
from boundfit.estimators.strength.log_linear import has_log_link
from boundfit.estimators.survival.choice import has_curves
from boundfit.limits.conversions import (
    distance_from_one,
    e_value_of,
    risk_ratio_at,
    risk_ratio_if_common,
)
from boundfit.results.bounded import BoundsTable
from boundfit.results.confounding import ConfoundingBounds
from boundfit.results.e_value import EValue
from boundfit.results.effect import EffectResult


def e_value(
    estimate: Any,
    conf_low: float | None = None,
    conf_high: float | None = None,
    scale: str = "rr",
    *,
    rare: bool | None = None,
    baseline_risk: float | None = None,
    null: float = 1.0,
) -> EValue:
    """The E-value of a risk, odds or hazard ratio, and of its confidence interval.

    It is RR + √(RR (RR − 1)): the least risk ratio that a confounder would need with both the
    treatment and the outcome to explain the association away (VanderWeele and Ding). It applies to
    a ratio within strata of the covariates, such as a regression's. For a standardised ratio, use
    the fit's `tipping_point`, or its "contour" plot.

    Parameters
    ----------
    estimate
        The ratio; or a fit of one comparison whose ratio is the same in every stratum, as with no
        covariates or a log-linear model.
    conf_low, conf_high
        Its confidence limits. Only the one nearer to `null` is needed.
    scale
        "rr" for a risk or rate ratio, "or" for an odds ratio, or "hr" for a hazard ratio.
    rare
        For an odds or hazard ratio: True if the risk is under about 15%, so that the ratio can
        stand for a risk ratio. By default the outcome is taken as common, which gives the smaller
        E-value.
    baseline_risk
        For an odds or hazard ratio, in place of `rare`: the risk without the treatment.
    null
        The true ratio to be reached, on the same scale.

    Returns
    -------
    EValue
        With `estimate`; `interval`, which is 1 if the interval includes `null` and None if no
        limit was given; and `tidy`.

    Examples
    --------
    >>> result = e_value(3.9, 1.8, 8.7)
    >>> round(result.estimate, 3), round(result.interval, 3)
    (7.263, 3.0)
    """
    if isinstance(estimate, EffectResult):
        refuse_together(
            "the fit has its own interval.", fit=True, conf_low=conf_low, conf_high=conf_high
        )
        (estimate, conf_low, conf_high), scale = _ratio_within_strata(estimate), "rr"
    scale = one_of(scale.strip().lower() if isinstance(scale, str) else scale, "scale", SCALE_NAMES)
    ratio, null = read_ratio(estimate, "estimate"), read_ratio(null, "null")
    low, high = read_interval(ratio, conf_low, conf_high)
    risk = _baseline(scale, rare, baseline_risk)

    def converted(value: float) -> float:
        if risk is None:
            return risk_ratio_if_common(value, scale)
        return risk_ratio_at(value, scale, risk)

    shift = converted(ratio) / converted(null)
    limit = _nearer_limit(ratio, low, high, null)
    return EValue(
        estimate=e_value_of(shift),
        interval=None if limit is None else e_value_of(converted(limit) / converted(null)),
        scale=SCALE_NAMES[scale],
        ratio=ratio,
        conf_low=low,
        conf_high=high,
        null=null,
        limit=limit,
        risk_ratio=converted(ratio),
        limit_risk_ratio=None if limit is None else converted(limit),
        bias_needed=distance_from_one(shift),
        baseline_risk=risk,
    )


def _ratio_within_strata(fit: EffectResult) -> tuple[float, float | None, float | None]:
    rows = fit.tidy().query("method == 'unconfounded' and term == 'ratio'")
    if len(rows) != 1 or not _has_one_ratio(fit):
        raise InputError(
            "An E-value is for one ratio that holds within strata of the covariates, and this fit "
            "has none: a standardised or weighted ratio can be biased by more.",
            'Use its tipping_point(), or plot("contour", exposure_limits=10), which applies the '
            "E-value's two limits row by row.",
        )
    estimate, low, high = rows[["estimate", "conf_low", "conf_high"]].iloc[0]
    return (estimate, low, high) if fit.description.n_boot else (estimate, None, None)


def _has_one_ratio(fit: EffectResult) -> bool:
    about = fit.description
    if not isinstance(fit, ConfoundingBounds):
        return (
            isinstance(fit, BoundsTable)
            and not about.covariates
            and not about.design.keys() & {"propensity", "sets", "matching"}
        )
    study = fit.studies[0]
    if study.design._alternatives():
        return False
    if not about.covariates and not study.has_offset:
        return not study.pooled
    if not study.stated or has_curves(study) or not has_log_link(study):
        return False
    matrices = study.formula.matrices(study.rows, study.treatment.settings)
    return np.allclose(np.ptp(np.subtract(*matrices.counterfactual), axis=0), 0)


def _baseline(scale: str, rare: object, baseline_risk: object) -> float | None:
    """The risk at which to convert: 0 leaves a ratio as it is, and None is common but unknown."""
    rare = None if rare is None else flag(rare, "rare")
    refuse_together("each says how common the outcome is.", rare=rare, baseline_risk=baseline_risk)
    if scale == "rr" and not (rare is None and baseline_risk is None):
        raise InputError(
            f"{'baseline_risk' if rare is None else 'rare'}= has no use for a risk ratio. Leave it "
            'out, or give scale="or" or "hr".'
        )
    if baseline_risk is not None:
        return read_baseline_risk(baseline_risk)
    return 0.0 if rare or scale == "rr" else None


def _nearer_limit(ratio: float, low: float | None, high: float | None, null: float) -> float | None:
    """The point of the interval that is nearest to `null`."""
    if low is None and high is None:
        return None
    if ratio == null:
        return null
    if ratio > null and low is not None:
        return max(low, null)
    if ratio < null and high is not None:
        return min(high, null)
    raise InputError(
        f"The interval's E-value comes from the limit nearer to {null:g}, which for a ratio of "
        f"{ratio:g} is {'conf_low' if ratio > null else 'conf_high'}=. Give that one."
    )
