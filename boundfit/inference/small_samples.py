"""How far to trust the bootstrap's spread when few people, events or clusters carry an estimate.

Fitted residuals are smaller than true errors, and random weights shrink the spread once more, each
by about one less the unit's leverage. And a variance that a few large terms dominate has few
degrees of freedom.
"""

from typing import NamedTuple

import numpy as np

from boundfit.core.arrays import Array, group_sums
from boundfit.core.designs import Matrix, dense_coordinates, squared_lengths
from boundfit.data.sampling import Sampling
from boundfit.models.glm import MOST_LEVERAGE, GlmFit


class Correction(NamedTuple):
    """What the replicates of one estimate miss.

    Attributes
    ----------
    inflation, df
        The factor by which their spread falls short of the standard error, and the degrees of
        freedom of that spread.
    skewness
        Of the estimate's sampling distribution.
    """

    inflation: float = 1.0
    df: float = np.inf
    skewness: float = 0.0


def correct(
    influence: Array,
    leverage: Array | float,
    counts: Array,
    sampling: Sampling,
    expected: Array | None = None,
) -> Correction:
    """The arrays have one value for each kind of independent unit, which occurs `counts` times.

    A few units can have residuals of like size by chance, so each kind's `expected` part in the
    variance limits the degrees of freedom too.
    """
    most_df = sampling.df
    if expected is not None:
        most_df = min(most_df, max(effective_units(expected, counts) - 1, 1.0))
    largest = np.abs(influence).max()
    if largest == 0:
        return Correction(sampling.inflation, most_df)
    sums = power_sums(influence / largest, leverage, counts)
    return from_power_sums(sums, sampling.unit_counts.sum(), sampling.inflation, most_df)


def power_sums(influence: Array, leverage: Array | float, counts: Array) -> Array:
    """All that a correction needs of some units, in a form that adds over partitions."""
    plain = counts * influence**2
    adjusted = plain / (1 - np.minimum(leverage, MOST_LEVERAGE)) ** 2
    return np.array(
        [plain.sum(), adjusted.sum(), adjusted @ (adjusted / counts), plain @ influence]
    )


def from_power_sums(sums: Array, units: float, inflation: float, most_df: float) -> Correction:
    """`inflation` is the design's own, which already covers the leverage of an overall mean."""
    plain, adjusted, squares, cubes = sums.tolist()
    beyond_mean = max((adjusted / plain) ** 0.5 * (1 - 1 / units), 1.0)
    df = min(2 * adjusted**2 / squares, most_df)
    return Correction(inflation * beyond_mean, df, cubes / plain**1.5)


def effective_units(variances: Array, counts: Array | float = 1.0) -> float:
    """How many equal terms a sum is worth, if each of its parts is made of `counts` of them."""
    shares = variances / max(variances.sum(), 1e-300)
    return float(1 / max(shares @ (shares / counts), 1e-300))


def leverages(design: Matrix, residual: Array, information: Array, sampling: Sampling) -> Array:
    """Each unit's, from weighted residuals and curvatures, where the Hessian is the identity."""
    cluster = sampling.cluster
    if cluster is None:
        return information * squared_lengths(design) / sampling.frequency
    # A cluster's leverage is its share of the information along its own score.
    design = dense_coordinates(design)
    scores = group_sums(cluster, design, residual)
    along = np.einsum("ij,ij->i", design, scores[cluster])
    lengths = np.maximum(np.einsum("ij,ij->i", scores, scores), 1e-300)
    return np.bincount(cluster, information * along**2) / lengths


class GlmInfluence:
    """Called with a statistic's gradient in a fit's coordinates, gives its `Correction`."""

    def __init__(self, fit: GlmFit, sampling: Sampling) -> None:
        self.sampling, self.design = sampling, fit.design
        cluster = None if sampling.cluster is None else sampling.cluster[fit.active]
        self.active = Sampling(fit.weights, sampling.frequency[fit.active], cluster)
        self.counts = self.active.unit_counts
        self.stands_for = np.broadcast_to(sampling.stands_for, fit.active.shape)[fit.active]
        self.residual, self.information = fit.weights * fit.residual, fit.weights * fit.curvature
        self.leverage = leverages(fit.design, self.residual, self.information, self.active)

    def __call__(self, gradient: Array) -> Correction:
        along = self.design @ gradient
        influence = self.active.by_unit(self.residual * along) / self.counts
        expected = self.active.by_unit(self.information * along**2)
        return correct(influence, self.leverage, self.counts, self.sampling, expected)

    def standard_error(self, gradient: Array) -> float:
        """For a partitioned frame's sample without clusters, that of the whole frame."""
        parts = self.active.by_unit(self.residual * (self.design @ gradient))
        more = 1 if self.sampling.cluster is not None else self.stands_for
        return float(np.sqrt(parts @ (parts / self.counts / more)))
