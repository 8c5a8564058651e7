"""How far Λ alone can move the mean of a measured outcome.

With τ = Λ / (Λ + 1), the worst U is whether Y lies above its τ quantile Q given (a, c). The others'
mean is then μ + (Λ − 1/Λ) E ρ(Y − Q), where ρ(r) = r (τ − 1(r < 0)). Any other Q gives a wider
bound, which still holds (Dorn, Guo and Kallus). So Q = μ + s q serves, where s is a fitted scale
and q a quantile of the residuals over it, and their sums in bins give every Λ without a refit.
"""

from dataclasses import dataclass, replace

import numpy as np

from boundfit.core.arrays import Array

_FEWEST_BEYOND = 10


@dataclass(frozen=True)
class ResidualBins:
    """Sums that stand for the others, in bins of (Y − μ) / s in rising order.

    Attributes
    ----------
    mass, total : (replicates, bins)
        Of s, and of Y − μ. Like an `Arm`'s, they are divided by the population's weight.
    shares, values : (bins,)
        At the estimate, each bin's part of the distribution, and its mean.
    least_tail
        The smallest tail that holds people enough to be estimated. Q goes no farther out.
    """

    mass: Array
    total: Array
    shares: Array
    values: Array
    least_tail: float

    @classmethod
    def of(cls, sums: Array, wanted: Array, reference: Array, people: float) -> "ResidualBins":
        """From the weighted sums as (replicates, 2, bins), and the others' own sum of s.

        The weights leave a little of that sum unmatched, which takes the `reference` distribution:
        the same sums with positive weights, which are worth so many `people`. So either the weights
        or the scale may be wrong.
        """
        shares = reference / max(reference[0].sum(), 1e-300)
        sums = sums + (wanted - sums[:, 0].sum(axis=-1))[:, None, None] * shares
        values = shares[1] / np.maximum(shares[0], 1e-300)
        return cls(sums[:, 0], sums[:, 1], shares[0], values, min(_FEWEST_BEYOND / people, 0.5))

    def over(self, weight: Array | float) -> "ResidualBins":
        return replace(self, mass=self.mass / weight, total=self.total / weight)

    def shifts(self, odds: Array) -> tuple[Array, Array]:
        """How far the mean can fall and rise, as (Λ, replicate)."""
        if not self.shares.any():
            return (np.zeros((len(odds), len(self.mass))),) * 2
        # From each end in turn, since 1 − τ loses its digits when Λ is large.
        fall, rise = (self._shift(odds[:, None], way) for way in (1, -1))
        return fall, rise

    def _shift(self, odds: Array, way: int) -> Array:
        tail, shares = 1 / (odds + 1), self.shares[::way]
        ends, held = np.cumsum(shares), shares > 0
        cut = np.maximum(tail, self.least_tail)
        beyond = np.clip((cut - (ends - shares)) / np.maximum(shares, 1e-300), 0, 1)
        weights = ((odds - 1 / odds) * (beyond - tail))[:, ::way]
        quantile = np.interp(cut, (ends - shares / 2)[held], self.values[::way][held])
        return -way * (weights @ self.total.T - quantile * (weights @ self.mass.T))
