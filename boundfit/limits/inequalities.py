"""Bounds on a counterfactual mean E(Y_a), and on contrasts of two of them.

Corollary 1 is VanderWeele and Tan's. Each kind of limit gives its bounds in `limit`.
"""

from dataclasses import dataclass
from typing import NamedTuple

from boundfit.core.arrays import Array


class Bounds(NamedTuple):
    lower: Array
    upper: Array


@dataclass(frozen=True)
class Arm:
    """All that the bounds on E(Y_a) need from the data, for each of several sets of row weights.

    People who did not take `a` lie in bins of similar μ_a(c); a bin may be a single row. Every
    sum is divided by the weight of the whole population.

    Attributes
    ----------
    own : (replicates,)
        The outcome summed over the people who took `a`.
    mass : (replicates, bins)
        The weight of each bin.
    fitted : (replicates or 1, bins)
        μ_a(c) in each bin, which decides whether the outcome's range caps it.
    total : (replicates, bins)
        μ_a(c) summed over each bin, plus a learner's doubly robust correction.
    """

    own: Array
    mass: Array
    fitted: Array
    total: Array

    @property
    def standardised(self) -> Array:
        """S^a = Σ_c μ_a(c) pr(c)."""
        return self.own + self.total.sum(axis=-1)

    def over(self, weight: float) -> "Arm":
        """The same sums, for a population of this weight."""
        return Arm(self.own / weight, self.mass / weight, self.fitted, self.total / weight)


def joint_factor(gamma: Array, exposure_limit: Array | float) -> Array:
    """Γκ / (Γ + κ − 1): Ding and VanderWeele's factor, which stands for Γ within each row."""
    return gamma * exposure_limit / (gamma + exposure_limit - 1)


def difference(arm: Bounds, reference: Bounds) -> Bounds:
    """Corollary 1, first inequality."""
    return Bounds(lower=arm.lower - reference.upper, upper=arm.upper - reference.lower)


def ratio(arm: Bounds, reference: Bounds) -> Bounds:
    """Corollary 1, second inequality."""
    return Bounds(lower=arm.lower / reference.upper, upper=arm.upper / reference.lower)
