"""How the rows were sampled, and the random weights that imitate sampling them again.

Weights are positive, so that no replicate loses a factor level. The independent units are
people, or clusters if there are any; each gets a Gamma multiplier with mean 1.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boundfit.core.arrays import Array, group_sums
from boundfit.core.designs import Matrix, gram, left_times, summed

_DRAWN_IN = 0.25


@dataclass(frozen=True)
class Sampling:
    """One value for each row.

    Attributes
    ----------
    weight
        The sampling weight of each of the row's people.
    frequency
        How many identical people the row stands for.
    cluster, stratum
        Codes from 0, with none unused. A cluster lies within one stratum.
    empty_units
        For each stratum, how many sampled units have no row here, as outside a subpopulation.
        They take part in each draw, because the number that do have rows is itself random.
    stands_for
        In a partitioned frame's sample, how many of the frame's rows each one stands for.
    unsampled
        For each stratum of a finite population, the share that was not sampled. A stratum with
        one unit that has such a share is compared with the whole sample.
    """

    weight: Array
    frequency: Array
    cluster: Array | None = None
    stratum: Array | None = None
    empty_units: Array | None = None
    stands_for: Array | float = 1.0
    unsampled: Array | float = 1.0

    @cached_property
    def row_weights(self) -> Array:
        """The weights of the point estimate, scaled to a mean of 1."""
        weights = self.weight / self.weight.max() * self.frequency
        return weights / weights.mean()

    @cached_property
    def unit_counts(self) -> Array:
        """How many independent units each row, or each cluster, is."""
        return self.frequency if self.cluster is None else np.ones(self.cluster.max() + 1)

    @cached_property
    def unit_strata(self) -> Array:
        """The stratum of each row, or of each cluster."""
        strata = np.zeros(len(self.unit_counts), dtype=int)
        if self.stratum is not None:
            strata[slice(None) if self.cluster is None else self.cluster] = self.stratum
        return strata

    @cached_property
    def stratum_sizes(self) -> Array:
        """How many units were sampled in each stratum."""
        sizes = np.bincount(self.unit_strata, self.unit_counts)
        return sizes if self.empty_units is None else sizes + self.empty_units

    @property
    def df(self) -> float:
        """The design's degrees of freedom: units less strata, and fewer than those with rows."""
        return max(float(min((self.stratum_sizes - 1).sum(), self.unit_counts.sum() - 1)), 1.0)

    @property
    def inflation(self) -> float:
        """What makes the replicates' spread an unbiased standard error for a plain mean."""
        units = float(self.unit_counts.sum())
        return float(np.sqrt(2 if self.stratum is not None else (units + 1) / self.df))

    def by_unit(self, values: Array) -> Array:
        """The rows' values, summed within any clusters."""
        return values if self.cluster is None else np.bincount(self.cluster, values)

    def covariance(self, columns: Matrix) -> Callable[[Array], Array]:
        """From slopes to the covariance of `slopes @ (weights @ columns)` under `draw`."""
        weights, counts, strata = self.row_weights, self.unit_counts, self.unit_strata
        if self.cluster is not None:
            columns, weights = summed(columns, self.cluster, weights), counts
        if self.stratum is None:
            products = gram(columns, weights**2 / counts)
        else:
            sizes = self.stratum_sizes
            half = self.unsampled * sizes / np.maximum(sizes - 1, 1) / 2
            products = gram(columns, weights**2 / counts * half[strata])
            products -= gram(summed(columns, strata, weights), half / sizes * (sizes > 1))
        return lambda slopes: slopes @ (slopes @ products).T

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """Single-precision row weights, (rows, count)."""
        if self.stratum is None:
            multipliers = _gamma_multipliers(rng, self.unit_counts, count)
        else:
            multipliers = self._within_strata(rng, count)
        if self.cluster is not None:
            multipliers = multipliers[self.cluster]
        if self._unequal:
            multipliers *= self.row_weights.astype(np.float32)[:, None]
        return multipliers

    @cached_property
    def _unequal(self) -> bool:
        return bool(np.ptp(self.row_weights) > 0)

    def _within_strata(self, rng: np.random.Generator, count: int) -> Array:
        """Dirichlet multipliers that keep each stratum's size.

        With two units in a stratum, the full variance would need weights of zero. So the shape
        gives every stratum exactly half of it, and `inflation` restores the rest.
        """
        strata, counts, sizes = self.unit_strata, self.unit_counts, self.stratum_sizes
        shapes = np.where(sizes > 1, 2 - 3 / sizes, 2)
        multipliers = _gamma_multipliers(rng, counts * shapes[strata], count)
        totals = group_sums(strata, multipliers, counts)
        if self.empty_units is not None:
            empty = rng.standard_gamma((self.empty_units * shapes)[:, None], totals.shape)
            totals += empty / shapes[:, None]
        means = np.where(sizes[:, None] > 1, totals / sizes[:, None], 1)
        multipliers /= means.astype(np.float32)[strata]
        if np.ndim(self.unsampled):
            multipliers += (1 - multipliers) * (1 - np.sqrt(self.unsampled))[strata, None]
        return multipliers


@dataclass(frozen=True, kw_only=True)
class Replicated(Sampling):
    """A survey's replicate weights, as `deviations` whose products are the weights' covariance.

    A draw is a random sum of them, drawn in so far that no weight falls to zero.
    """

    deviations: Array

    @property
    def df(self) -> float:
        return max(min(self._rank, self.deviations.shape[1] - 1.0), 1.0)

    @cached_property
    def _rank(self) -> int:
        """Many replicates of a few clusters know no more than those clusters do."""
        products = self.deviations.T @ self.deviations
        return int(np.linalg.matrix_rank(products, 1e-5 * np.trace(products) / len(products)))

    @property
    def inflation(self) -> float:
        return 1 / _DRAWN_IN

    def covariance(self, columns: Matrix) -> Callable[[Array], Array]:
        moved = left_times(_DRAWN_IN * self.row_weights * self.deviations.T, columns)
        return lambda slopes: slopes @ moved.T @ (moved @ slopes.T)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        moved = self.deviations @ rng.normal(0, _DRAWN_IN, (self.deviations.shape[1], count))
        return (self.row_weights[:, None] * np.maximum(1 + moved, 0.01)).astype(np.float32)


def _gamma_multipliers(rng: np.random.Generator, shapes: Array, count: int) -> Array:
    """Gamma(shape) / shape, for each shape and replicate."""
    # −log U is exponential, and several times faster than NumPy's own exponential sampler.
    multipliers = rng.random((len(shapes), count), dtype=np.float32)
    for rows in np.array_split(multipliers, multipliers.size // 2**16 + 1):
        np.maximum(rows, np.float32(2**-25), out=rows)
        np.negative(np.log(rows, out=rows), out=rows)
    others = np.flatnonzero(shapes != 1)
    shape = shapes[others, None]
    multipliers[others] = np.maximum(rng.standard_gamma(shape, (len(others), count)) / shape, 1e-8)
    return multipliers
