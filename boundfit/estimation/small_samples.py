"""How far to trust the bootstrap's spread when few people, events or clusters carry an estimate.

Fitted residuals are smaller than true errors, and random weights shrink the spread once more, each
by about one less the unit's leverage. And a variance that a few large terms dominate has few
degrees of freedom.
"""

import numpy as np

from boundfit.arrays import Array
from boundfit.estimation.glm import GlmFit
from boundfit.estimation.sampling import Sampling, group_sums

# A unit that a coefficient fits almost exactly has no residual left to rescale.
_MOST_LEVERAGE = 0.75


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
    adjusted = plain / (1 - np.minimum(leverage, _MOST_LEVERAGE)) ** 2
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


class GlmInfluence:
    """Called with a statistic's gradient in a fit's coordinates, gives its `correction`."""

    def __init__(self, fit: GlmFit, sampling: Sampling) -> None:
        self.sampling = sampling
        with np.errstate(over="ignore"):
            residual = fit.weights * fit.family.residual(fit.eta.copy(), fit.y)
            information = fit.weights * fit.family.curvature(fit.eta, fit.y)
        self.design, self.information, self.cluster = fit.design, information, None
        if sampling.cluster is None:
            self.counts = sampling.frequency[fit.active]
            self.directions, self.sizes = fit.design, residual / self.counts
            lengths = np.einsum("ij,ij->i", fit.design, fit.design)
            self.leverage = information * lengths / self.counts
            return
        self.cluster = cluster = sampling.cluster[fit.active]
        self.directions = scores = group_sums(cluster, fit.design, residual)
        self.counts = self.sizes = np.ones(len(scores))
        # A cluster's leverage is its share of the information along its own score.
        along = np.einsum("ij,ij->i", fit.design, scores[cluster])
        lengths = np.maximum(np.einsum("ij,ij->i", scores, scores), 1e-300)
        self.leverage = np.bincount(cluster, information * along**2) / lengths

    def __call__(self, gradient: Array) -> tuple[float, float]:
        influence = self.sizes * (self.directions @ gradient)
        inflation, df = correction(influence, self.leverage, self.counts, self.sampling)
        # A few units can have residuals of like size by chance, so their expected sizes count too.
        expected = self.information * (self.design @ gradient) ** 2
        expected = expected if self.cluster is None else np.bincount(self.cluster, expected)
        shares = expected / max(expected.sum(), 1e-300)
        effective_units = 1 / max(shares @ (shares / self.counts), 1e-300)
        return inflation, min(df, max(float(effective_units) - 1, 1.0))

    def skewness(self, gradient: Array) -> float:
        return skewness(self.sizes * (self.directions @ gradient), self.counts)
