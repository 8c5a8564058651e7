"""Confidence intervals for a quantity that is known only to lie between two bounds.

The interval is Imbens and Manski's: it covers the quantity, not the whole range. Its limits are
percentiles of the replicates, stretched away from the estimate as a t quantile is from a normal
one, because plain percentiles are too narrow in small samples.
"""

from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from boundfit.core.arrays import Array
from boundfit.limits.inequalities import Bounds


@dataclass(frozen=True)
class Sampled:
    """Estimates of any shape, with their replicates on one more, last, axis.

    Attributes
    ----------
    estimate
        The value at the data's own weights.
    deviations
        Each replicate less the estimate, already widened by any variance correction.
    df
        The degrees of freedom of the variance.
    matched
        Whether the replicates have exactly the right moments, which then give their percentiles.
    """

    estimate: Array
    deviations: Array
    df: Array | float = np.inf
    matched: bool = False

    @cached_property
    def standard_error(self) -> Array:
        return self.deviations.std(axis=-1, ddof=1)


def critical_value(width_in_errors: Array, level: float) -> Array:
    """Solve Φ(c + Δ/σ) − Φ(−c) = level for c."""
    critical = np.full(np.shape(width_in_errors), ndtri(level))
    far = np.minimum(width_in_errors, 40.0)
    # Newton's method climbs to the root from the one-sided value, as the function is concave.
    for _ in range(8):
        slope = np.exp(-(critical**2) / 2) + np.exp(-((critical + far) ** 2) / 2)
        shortfall = level - ndtr(critical + far) + ndtr(-critical)
        critical = critical + shortfall * np.sqrt(2 * np.pi) / slope
        if not (np.abs(shortfall) > 1e-10).any():
            break
    return critical


def interval(lower: Sampled, upper: Sampled, level: float, band: float | None = None) -> Bounds:
    """The confidence limits; NaN without replicates. For a point, pass it as both ends.

    A `band`'s critical value lies too far out for percentiles, so it takes the moments'.
    """
    if lower.deviations.shape[-1] < 2:
        missing = np.full(np.shape(lower.estimate), np.nan)
        return Bounds(missing, missing)
    error = np.maximum(lower.standard_error, upper.standard_error)
    width = np.maximum(upper.estimate - lower.estimate, 0)
    critical = np.maximum(critical_value(width / np.maximum(error, 1e-150), level), 1e-6)
    if band is not None:
        critical = np.full_like(critical, band)
        lower, upper = replace(lower, matched=True), replace(upper, matched=True)
    return Bounds(
        lower=lower.estimate - _reach(-lower.deviations, lower, critical),
        upper=upper.estimate + _reach(upper.deviations, upper, critical),
    )


def covering(*ranges: Bounds) -> Bounds:
    """The narrowest range that holds all of `ranges`; NaN if any is."""
    lowers, uppers = zip(*ranges, strict=True)
    return Bounds(reduce(np.minimum, lowers), reduce(np.maximum, uppers))


def _reach(outward: Array, end: Sampled, critical: Array) -> Array:
    """How far a limit lies beyond its estimate."""
    count = outward.shape[-1]
    probability = ndtr(critical)
    if end.matched:
        # Cornish and Fisher's percentile.
        centre, error = outward.mean(axis=-1), np.maximum(end.standard_error, 1e-300)
        standard = (outward - centre[..., None]) / error[..., None]
        skewness = (standard * standard * standard).mean(axis=-1)
        reach = centre + error * (critical + skewness * (critical**2 - 1) / 6)
        return np.maximum(reach, 0) * t_stretch(end.df, probability)
    rank = probability * (count + 1) - 1
    below = np.clip(np.floor(rank), 0, count - 2).astype(int)
    pair = np.take_along_axis(np.sort(outward), below[..., None] + np.arange(2), axis=-1)
    percentile = pair[..., 0] + (rank - below) * (pair[..., 1] - pair[..., 0])
    # Too few replicates do not reach this far into the tail.
    normal = critical * outward.std(axis=-1, ddof=1)
    reach = np.where(rank > count - 1, normal, np.maximum(percentile, 0))
    return reach * t_stretch(end.df, probability)


def satterthwaite(variances: list[Array], dfs: list[Array | float]) -> Array:
    """The degrees of freedom of a sum of independent variance estimates."""
    total = np.maximum(sum(variances), 1e-300)
    spread = sum((part / total) ** 2 / df for part, df in zip(variances, dfs, strict=True))
    return 1 / np.maximum(spread, 1e-9)


def pool_imputations(estimates: Array, replicates: Array) -> tuple[Array, Array, Array]:
    """Rubin's rules, for `estimates` (..., m) and `replicates` (..., m, draws).

    Returns the deviations within imputations, side by side; their variance; and the variance that
    imputing adds, (1 + 1/m) times that between the estimates.
    """
    deviations = (replicates - estimates[..., None]).reshape(*estimates.shape[:-1], -1)
    zero = np.zeros(estimates.shape[:-1])
    within = deviations.var(axis=-1) if deviations.shape[-1] else zero
    if estimates.shape[-1] == 1:
        return deviations, within, zero
    return deviations, within, np.mean(between_imputations(estimates) ** 2, axis=-1)


def between_imputations(estimates: Array) -> Array:
    """The deviations along the last axis, scaled so that their mean square is Rubin's variance."""
    count = estimates.shape[-1]
    deviations = estimates - estimates.mean(axis=-1, keepdims=True)
    return deviations * np.sqrt((count + 1) / max(count - 1, 1))


def t_stretch(df: Array | float, probability: Array | float) -> Array:
    """How much further a t quantile lies than a normal one."""
    return stdtrit(np.minimum(df, 1e9), probability) / ndtri(probability)
