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
    powers : (3, bins)
        The sums of the second to fourth powers of each person's share of `mass`.
    """

    mass: Array
    total: Array
    shares: Array
    values: Array
    powers: Array

    @classmethod
    def of(cls, sums: Array, wanted: Array, reference: Array, powers: Array) -> "ResidualBins":
        """From the weighted sums as (replicates, 2, bins), and the others' own sum of s.

        The weights leave a little of that sum unmatched, which takes the `reference` distribution:
        the same sums with positive weights. So either the weights or the scale may be wrong.
        """
        whole = reference[0].sum() or 1.0
        shares = reference / whole
        sums = sums + (wanted - sums[:, 0].sum(axis=-1))[:, None, None] * shares
        values = shares[1] / np.maximum(shares[0], 1e-300)
        return cls(sums[:, 0], sums[:, 1], shares[0], values, powers / whole ** np.c_[2:5])

    def over(self, weight: Array | float) -> "ResidualBins":
        return replace(self, mass=self.mass / weight, total=self.total / weight)

    def shifts(self, odds: Array) -> tuple[Array, Array]:
        """How far the mean can fall and rise, as (Λ, replicate)."""
        if not self.shares.any():
            return (np.zeros((len(odds), len(self.mass))),) * 2
        # From each end in turn, since 1 − τ loses its digits when Λ is large.
        fall, rise = (self._shift(odds[:, None], way) for way in (1, -1))
        return fall, rise

    def corrections(self, odds: Array) -> Array:
        """For each end and Λ: a factor on its standard error, and what it adds to 1 / df and to
        the skewness. As (those three, end, Λ).

        A tail is few people, and a sample in which the heaviest miss it seems too certain. So the
        moments are those of giving everybody's weight the whole distribution.
        """
        found = np.zeros((3, 2, len(odds))) + np.c_[[1, 0, 0]][..., None]
        for end, way in enumerate((1, -1) if self.values.any() else ()):
            weights, quantile = self._weights(np.append(1, odds)[:, None], way)
            parts = self.values + weights * (self.values - quantile)
            parts = parts - (parts @ self.shares)[:, None]
            parts = parts / np.maximum(np.abs(parts).max(axis=1, keepdims=True), 1e-300)
            second, third, fourth = (
                sums.sum() * parts**k @ self.shares for k, sums in enumerate(self.powers, 2)
            )
            second, seen = np.maximum([second, parts**2 @ self.powers[0]], 1e-100)
            shortfall, unsteady = np.sqrt(second / seen), fourth / second**2 / 2
            skewness = third / second**1.5
            # At Λ = 1 the estimator's own corrections are all that is needed.
            found[:, end] = (
                np.maximum(shortfall[1:] / shortfall[0] ** (1 / odds), 1),
                np.maximum(unsteady[1:] - unsteady[0], 0),
                skewness[1:] - skewness[0],
            )
        return found

    def _shift(self, odds: Array, way: int) -> Array:
        weights, quantile = self._weights(odds, way)
        return -way * (weights @ self.total.T - quantile * (weights @ self.mass.T))

    def _weights(self, odds: Array, way: int) -> tuple[Array, Array]:
        """Each bin's factor on its distance from Q; and Q, which leaves people enough beyond it."""
        tail, shares = 1 / (odds + 1), self.shares[::way]
        ends, held = np.cumsum(shares), shares > 0
        cut = np.maximum(tail, min(_FEWEST_BEYOND * self.powers[0].sum(), 0.5))
        beyond = np.clip((cut - (ends - shares)) / np.maximum(shares, 1e-300), 0, 1)
        quantile = np.interp(cut, (ends - shares / 2)[held], self.values[::way][held])
        return ((odds - 1 / odds) * (beyond - tail))[:, ::way], quantile
