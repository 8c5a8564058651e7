"""Bounds on a counterfactual mean E(Y_a), and on contrasts of two of them.

Corollary 1 is VanderWeele and Tan's. The bounds on each arm are in `narrowest`.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from boundfit.core.arrays import Array
from boundfit.limits.residuals import ResidualBins
from boundfit.limits.rivals import RivalHazards

# Merging errs by the square of a bin's width: about a millionth of the outcome's range.
_MOST_BINS = 256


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
    fitted : (bins,)
        μ_a(c) in each bin at the estimate, where a limit's tangents are taken.
    total : (replicates, bins)
        μ_a(c) summed over each bin, plus a learner's doubly robust correction.
    residuals
        For a measured outcome that Λ is to bound.
    rivals
        For a risk with competing events, whose hazards are to be limited.
    """

    own: Array
    mass: Array
    fitted: Array
    total: Array
    residuals: ResidualBins | None = None
    rivals: RivalHazards | None = None

    @cached_property
    def standardised(self) -> Array:
        """S^a = Σ_c μ_a(c) pr(c)."""
        return self.own + self.total.sum(axis=-1)

    def over(self, weight: float) -> "Arm":
        """The same sums, for a population of this weight."""
        own, mass, total = (sums / weight for sums in (self.own, self.mass, self.total))
        return Arm(own, mass, self.fitted, total, self.residuals and self.residuals.over(weight))

    def merged(self, kinks: Array) -> "Arm":
        """The estimate in few bins, none of which spans a kink, so that many limits cost little."""
        if len(self.fitted) <= _MOST_BINS:
            return self
        fitted, running, cuts = self._in_order
        cuts = np.union1d(cuts, np.searchsorted(fitted, kinks))
        mass, total, means = np.diff(running[:, cuts])
        return replace(self, mass=mass[None], fitted=means / np.diff(cuts), total=total[None])

    @cached_property
    def _in_order(self) -> tuple[Array, Array, Array]:
        """The predictions, the running sums, and cuts that leave no bin both heavy and wide."""
        order = np.argsort(self.fitted)
        fitted, running = self.fitted[order], np.zeros((3, len(order) + 1))
        np.cumsum([self.mass[0, order], self.total[0, order], fitted], axis=1, out=running[:, 1:])
        heavy = np.linspace(0, len(fitted), _MOST_BINS // 2).astype(int)
        wide = np.searchsorted(fitted, np.linspace(fitted[0], fitted[-1], _MOST_BINS // 2))
        return fitted, running, np.union1d(heavy, wide)


def joint_factor(gamma: Array, exposure_limit: Array | float) -> Array:
    """Γκ / (Γ + κ − 1): Ding and VanderWeele's factor, which stands for Γ within each row."""
    return gamma * exposure_limit / (gamma + exposure_limit - 1)


def difference(arm: Bounds, reference: Bounds) -> Bounds:
    """Corollary 1, first inequality."""
    return Bounds(lower=arm.lower - reference.upper, upper=arm.upper - reference.lower)


def ratio(arm: Bounds, reference: Bounds) -> Bounds:
    """Corollary 1, second inequality."""
    return Bounds(lower=arm.lower / reference.upper, upper=arm.upper / reference.lower)
