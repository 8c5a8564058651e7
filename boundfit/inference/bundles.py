"""A bootstrap of many sums whose cost does not grow with the number of people.

Beyond a few thousand units, they are added into bundles with random signs, which keeps every
covariance to about 2%. The units that would skew an estimate stay by themselves.
"""

from dataclasses import dataclass, replace

import numpy as np

from boundfit.core.arrays import Array
from boundfit.data.sampling import Sampling
from boundfit.inference.resampling import Inference, resample
from boundfit.inference.small_samples import Correction, correct

_ALONE, _SHARED = 1_500, 3_500


@dataclass(frozen=True)
class Bundles:
    """Each row's bundle, the `factor` on its weighted terms there, and how bundles are drawn."""

    index: Array
    factor: Array
    sampling: Sampling

    @classmethod
    def of_rows(cls, sampling: Sampling) -> "Bundles":
        """Their replicates have the very weights that any other estimator's have."""
        return cls(np.arange(len(sampling.weight)), np.ones(len(sampling.weight)), sampling)

    @classmethod
    def of(cls, sampling: Sampling, urgency: Array, rng: np.random.Generator) -> "Bundles":
        """The units whose rows have the least `urgency` stay alone."""
        if type(sampling) is not Sampling:
            return cls.of_rows(sampling)
        counts = sampling.unit_counts
        unit = np.arange(len(counts)) if sampling.cluster is None else sampling.cluster
        if len(counts) <= _ALONE + _SHARED or np.ndim(sampling.unsampled):
            strata = None if sampling.stratum is None else sampling.unit_strata
            units = replace(
                sampling,
                weight=np.ones(len(counts)),
                frequency=counts,
                cluster=None,
                stratum=strata,
            )
            return cls(unit, np.ones(len(unit)), units)
        least = np.full(len(counts), np.inf)
        np.minimum.at(least, unit, urgency)
        rank = np.empty(len(counts), dtype=int)
        rank[np.lexsort([rng.random(len(counts)), least])] = np.arange(len(counts))
        index = np.where(rank < _ALONE, rank, _ALONE + rng.permutation(len(counts)) % _SHARED)
        sign = np.where(rank < _ALONE, 1, rng.choice([-1, 1], len(counts)))
        ones = np.ones(_ALONE + _SHARED)
        return cls(index[unit], (sign / np.sqrt(counts))[unit], Sampling(ones, ones))

    def __len__(self) -> int:
        return len(self.sampling.weight)

    def deviations(self, sums: Array, inference: Inference) -> Array:
        """From (bundles, sums) to each replicate less the estimate, as (replicates, sums)."""
        used = np.flatnonzero(sums.any(axis=1))
        return resample(
            _Redrawn(used, sums[used], self.sampling.row_weights[used]), self.sampling, inference
        )

    def correction(self, influence: Array, leverage: Array) -> Correction:
        counts, by_unit = self.sampling.unit_counts, self.sampling.by_unit
        return correct(
            by_unit(influence) / counts, by_unit(leverage) / counts, counts, self.sampling
        )


@dataclass(frozen=True)
class _Redrawn:
    used: Array
    sums: Array
    usual: Array

    def __call__(self, weights: Array) -> Array:
        return (weights[self.used].T / self.usual.astype(np.float32) - 1).astype(
            np.float32
        ) @ self.sums
