"""How far to trust the bootstrap's spread when few people, events or clusters carry an estimate.

Fitted residuals are smaller than true errors, and random weights shrink the spread once more, each
by about one less the unit's leverage. And a variance that a few large terms dominate has few
degrees of freedom.
"""

import numpy as np

from boundfit.core.arrays import Array, group_sums
from boundfit.data.sampling import Sampling
from boundfit.models.glm import MOST_LEVERAGE, GlmFit


def correction(
    influence: Array, leverage: Array | float, counts: Array, sampling: Sampling
) -> tuple[float, float]:
    """The inflation of the standard error, and its degrees of freedom.

    The arrays have one value for each kind of independent unit, which occurs `counts` times.
    """
    largest = np.abs(influence).max()
    if largest == 0:
        return sampling.inflation, sampling.df
    plain = (influence / largest) ** 2
    adjusted = plain / (1 - np.minimum(leverage, MOST_LEVERAGE)) ** 2
    # The design's own factor already covers the leverage of an overall mean.
    beyond_mean = np.sqrt(counts @ adjusted / (counts @ plain)) * (
        1 - 1 / sampling.unit_counts.sum()
    )
    df = 2 * (counts @ adjusted) ** 2 / (counts @ adjusted**2)
    return sampling.inflation * max(float(beyond_mean), 1.0), min(float(df), sampling.df)


def skewness(influence: Array, counts: Array) -> float:
    """Of a sum of these independent terms."""
    scaled = influence / max(np.abs(influence).max(), 1e-300)
    squares = counts * scaled * scaled
    return float(squares @ scaled / max(squares.sum(), 1e-100) ** 1.5)


def leverages(design: Array, residual: Array, information: Array, sampling: Sampling) -> Array:
    """Each unit's, from weighted residuals and curvatures, where the Hessian is the identity."""
    cluster = sampling.cluster
    if cluster is None:
        return information * np.einsum("ij,ij->i", design, design) / sampling.frequency
    # A cluster's leverage is its share of the information along its own score.
    scores = group_sums(cluster, design, residual)
    along = np.einsum("ij,ij->i", design, scores[cluster])
    lengths = np.maximum(np.einsum("ij,ij->i", scores, scores), 1e-300)
    return np.bincount(cluster, information * along**2) / lengths


def expected_df(variances: Array, sampling: Sampling) -> float:
    """The effective units less 1, from each row's expected part in the variance.

    A few units can have residuals of like size by chance, so their expected sizes count too.
    """
    counts = sampling.frequency
    if sampling.cluster is not None:
        variances = np.bincount(sampling.cluster, variances)
        counts = np.ones(len(variances))
    shares = variances / max(variances.sum(), 1e-300)
    return max(float(1 / max(shares @ (shares / counts), 1e-300)) - 1, 1.0)


class GlmInfluence:
    """Called with a statistic's gradient in a fit's coordinates, gives its `correction`."""

    def __init__(self, fit: GlmFit, sampling: Sampling) -> None:
        self.sampling, self.design = sampling, fit.design
        cluster = None if sampling.cluster is None else sampling.cluster[fit.active]
        self.active = Sampling(fit.weights, sampling.frequency[fit.active], cluster)
        self.counts = self.active.unit_counts
        with np.errstate(over="ignore"):
            residual = fit.weights * fit.family.residual(fit.eta.copy(), fit.y)
            self.information = fit.weights * fit.family.curvature(fit.eta, fit.y)
        self.leverage = leverages(fit.design, residual, self.information, self.active)
        self.directions, self.sizes = fit.design, residual / self.active.frequency
        if cluster is not None:
            self.directions, self.sizes = group_sums(cluster, fit.design, residual), self.counts

    def __call__(self, gradient: Array) -> tuple[float, float]:
        inflation, df = correction(self._of(gradient), self.leverage, self.counts, self.sampling)
        expected = self.information * (self.design @ gradient) ** 2
        return inflation, min(df, expected_df(expected, self.active))

    def skewness(self, gradient: Array) -> float:
        return skewness(self._of(gradient), self.counts)

    def standard_error(self, gradient: Array) -> float:
        return float(np.sqrt(self.counts @ self._of(gradient) ** 2))

    def _of(self, gradient: Array) -> Array:
        return self.sizes * (self.directions @ gradient)
