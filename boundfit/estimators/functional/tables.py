"""E(Y | do(a)) from a formula, with each conditional probability estimated by its frequencies.

The outcome's axis has two entries, its mean and 1, so that an outcome with any number of values
costs no more than a binary one; the estimate is the ratio of the two sums.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array, group_sums
from boundfit.core.errors import NotEstimableError, listed
from boundfit.data.sampling import Sampling
from boundfit.estimators.functional.cells import (
    MOST_CELLS,
    Cells,
    Leaf,
    Setting,
    SettingRows,
    ratio,
)
from boundfit.estimators.functional.contraction import Arithmetic, Contraction
from boundfit.graph.identification import Formula
from boundfit.graph.identification.masks import members
from boundfit.inference.small_samples import Correction, effective_units

_MOST_AXES = 60
_VALUES_AT_ONCE = 2**21
_MOST_CHUNKS_FOR_DF = 50


class Tables:
    """Called with (rows, replicates) weights, gives the means as (replicates, settings).

    Attributes
    ----------
    estimates
        The means at the data's own weights.
    thin_cell
        A cell that the formula needs and that holds one independent unit, if there is one.
    """

    respects_range = True

    def __init__(
        self,
        formula: Formula,
        frame: pd.DataFrame,
        y: Array,
        sampling: Sampling,
        settings: Sequence[Setting],
    ) -> None:
        cells = Cells(formula, frame, sampling)
        self.pattern, self.outcome = cells.pattern, cells.outcome
        self.least, self.span = y.min(), np.ptp(y)
        self.scaled = (y - self.least) / (self.span or 1)
        self.contraction = Contraction(formula.right, formula.do, cells.sizes)
        widest = self.contraction.widest
        if self.contraction.cells(widest) > MOST_CELLS or widest.bit_count() > _MOST_AXES:
            names = [formula.names[node] for node in members(widest)]
            raise NotEstimableError(
                f"The formula needs a table over {listed(names)} with more than {MOST_CELLS:,} "
                "cells."
            )
        self.chunk = max(_VALUES_AT_ONCE // self.contraction.cells(widest), 1)
        totals = self._totals(sampling.row_weights[:, None])
        arms = [SettingRows(self.contraction, cells, setting, totals) for setting in settings]
        self.leaves = [arm.leaves for arm in arms]
        self.mixtures = [arm.mixture() for arm in arms]
        thin = (arm.thin_cell(m) for arm, m in zip(arms, self.mixtures, strict=True))
        self.thin_cell = next(filter(None, thin), None)
        self.outcome_axis = members(self.contraction.steps[-1].axes).index(cells.outcome)
        self.estimates = self(sampling.row_weights[:, None])[0]
        # Each table corrects its own spread, except for the halving that strata bring.
        inflation = 1.0 if sampling.stratum is None else sampling.inflation
        df = min(sampling.df, *map(self._df, self.leaves, self.mixtures))
        self.correction = Correction(inflation, df)
        self.models: dict[str, str] = {}
        self.notes = []
        if formula.arbitrary:
            some = "" if all(mixture.all() for mixture in self.mixtures) else " without empty cells"
            self.notes.append(
                f"The estimate is an average over the values of {listed(formula.arbitrary)}{some}."
            )

    def __call__(self, weights: Array) -> Array:
        totals = self._totals(weights)
        parts = [totals[:, at : at + self.chunk] for at in range(0, totals.shape[1], self.chunk)]
        means = [
            np.concatenate(
                [self._mean(partial(_replicates, leaves, part), mixture) for part in parts]
            )
            for leaves, mixture in zip(self.leaves, self.mixtures, strict=True)
        ]
        return self.least + self.span * np.stack(means, axis=1)

    def _totals(self, weights: Array) -> Array:
        """Each pattern's sum of the outcome, and below those each one's sum of the weights."""
        return np.vstack([group_sums(self.pattern, weights, by) for by in (self.scaled, None)])

    def _df(self, leaves: dict[int, Leaf], mixture: Array) -> float:
        """Satterthwaite's degrees of freedom for the outcome's cell means, at equal variances.

        The estimate is linear in those means, so zeroing all conditions but one gives its share.
        """
        tables = {index: leaf.estimate for index, leaf in leaves.items()}
        index = next(i for i in leaves if self.contraction.steps[i].axes >> self.outcome & 1)
        units, estimate = leaves[index].units, tables[index]
        filled = np.flatnonzero(units)
        if len(filled) > _MOST_CHUNKS_FOR_DF * self.chunk:
            return max(float(units.sum() - len(filled)), 1.0)
        axis = members(self.contraction.steps[index].axes).index(self.outcome)
        mass = estimate.take([1], axis)
        shares = []
        for start in range(0, len(filled), self.chunk):
            alone = np.arange(units.size).reshape(units.shape) == filled[start : start + self.chunk]
            tables[index] = np.concatenate(np.broadcast_arrays(mass * alone, mass), axis)
            shares.append(self._mean(tables.__getitem__, mixture))
        sizes = units.ravel()[filled]
        return effective_units(np.concatenate(shares) ** 2 / sizes, np.maximum(sizes - 1, 1))

    def _mean(self, read: Callable[[int], Array], mixture: Array) -> Array:
        table = self.contraction.run(
            Arithmetic(
                read=read,
                invert=lambda _, table: ratio(1.0, table),
                multiply=np.multiply,
                total=np.sum,
            )
        )
        mean, mass = np.moveaxis(table, self.outcome_axis, 0)
        return mixture @ ratio(mean, mass).reshape(len(mixture), -1)


def _replicates(leaves: dict[int, Leaf], totals: Array, index: int) -> Array:
    return leaves[index].replicates(totals)
