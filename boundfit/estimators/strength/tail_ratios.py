"""Ratios pr(V > v | a₁) / pr(V > v | a₀), among people alike in V's other parents.

An edge's bounds hold at every value of those parents, so they hold for any average over them that
both groups share. Overlap weights give such an average: they are Mantel and Haenszel's weights
within cells, and otherwise balance a spline of each parent exactly. They do not depend on V, so
one set serves every threshold, and a group with no events is no obstacle.
"""

import itertools
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from boundfit.core.arrays import Array, group_sums
from boundfit.core.errors import NotEstimableError
from boundfit.core.families import FAMILIES
from boundfit.data.columns import is_labels, levels_of, plain
from boundfit.data.formula import check_size
from boundfit.data.rows import Rows
from boundfit.data.sampling import Sampling
from boundfit.data.variables import natural_order
from boundfit.inference.intervals import t_stretch
from boundfit.models.glm import fit_glm

# A variable with more values than this is cut into bands at these quantiles.
_FEW_VALUES = 10
_CAUSE_CUTS = (0.1, 0.3, 0.7, 0.9)
_EFFECT_CUTS = (0.05, 0.2, 0.5, 0.8, 0.95)
_SUBGROUP_CUTS = (1 / 3, 2 / 3)
_KNOTS = (0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98)
_MOST_CELLS = 64
# Smaller groups cannot contradict a bound, and would only dilute the others' evidence.
_LEAST_PEOPLE = 5


class Bands(NamedTuple):
    """Each row's band, from low to high; a phrase for each band, and for lying above each."""

    codes: Array
    names: list[str]
    tops: list[str]


class Risk(NamedTuple):
    """A weighted proportion, the sample size that its variance amounts to, and the units' df."""

    value: Array
    size: Array
    df: Array

    def complement(self) -> "Risk":
        return self._replace(value=1 - self.value)

    def limits(self, tail: float) -> tuple[Array, Array]:
        """Clopper and Pearson's, on a size that shrinks when there are few clusters."""
        size = self.size / t_stretch(self.df, tail) ** 2
        events, others = self.value * size, (1 - self.value) * size
        low = betaincinv(np.maximum(events, 1e-12), others + 1, tail)
        return low, 1 - betaincinv(np.maximum(others, 1e-12), events + 1, tail)


@dataclass(frozen=True)
class TailRisks:
    """For each comparison, pr(V > v) at the cause's `higher` and `lower` band, and its words."""

    higher: Risk
    lower: Risk
    thresholds: list[str]
    groups: list[str]

    def ratios(self, upper_tail: bool, tail: float) -> tuple[Array, Array, Array]:
        """The ratios, and one-sided limits that each err with probability `tail`."""
        top, bottom = self.higher, self.lower
        if not upper_tail:
            top, bottom = top.complement(), bottom.complement()
        with np.errstate(divide="ignore", invalid="ignore"):
            low, reciprocal = _least_ratio(top, bottom, tail), _least_ratio(bottom, top, tail)
            return top.value / bottom.value, low, 1 / reciprocal


def _least_ratio(top: Risk, bottom: Risk, tail: float) -> Array:
    """The least r at which the limit of p − r q, recovered from those of p and q, reaches 0."""
    p, q = top.value, bottom.value
    constant = p**2 - (p - top.limits(tail)[0]) ** 2
    square = q**2 - (bottom.limits(tail)[1] - q) ** 2
    root = np.sqrt(np.maximum((p * q) ** 2 - constant * square, 0))
    return np.where(constant > 0, constant / (p * q + root), 0.0)


def tail_risks(
    rows: Rows, cause: Hashable, effect: Hashable, others: Sequence[Hashable]
) -> TailRisks | None:
    """Every pair of the cause's bands, at every threshold, in each subgroup; None if none fits."""
    frame, sampling = rows.frame, rows.sampling
    causes = _bands(frame[cause], sampling, _CAUSE_CUTS)
    effects = _bands(frame[effect], sampling, _EFFECT_CUTS)
    above = (effects.codes[:, None] > np.arange(len(effects.names) - 1)).astype(float)
    parents = _OtherParents(rows, others)
    risks, groups = [], []
    for low, high in itertools.combinations(range(len(causes.names)), 2):
        pair = np.flatnonzero((causes.codes == low) | (causes.codes == high))
        is_high = causes.codes[pair] == high
        weights = parents.overlap_weights(pair, is_high)
        for bands in parents.subgroups:
            for code, where in enumerate(bands.names):
                inside = (bands.codes[pair] == code) & (weights > 0)
                sides = [
                    _risk(above, sampling, pair[side], weights[side])
                    for side in (inside & is_high, inside & ~is_high)
                ]
                if sides[0] and sides[1]:
                    risks.append(sides)
                    contrast = f"{causes.names[high]} against {causes.names[low]}"
                    groups += [contrast + (where and f", where {where}")] * above.shape[1]
    if not groups:
        return None
    higher, lower = (Risk(*np.concatenate(side, axis=1)) for side in zip(*risks, strict=True))
    return TailRisks(higher, lower, effects.tops[:-1] * len(risks), groups)


def _risk(above: Array, sampling: Sampling, rows: Array, weights: Array) -> Risk | None:
    people = sampling.frequency[rows]
    if people.sum() < _LEAST_PEOPLE:
        return None
    share = weights / weights.sum()
    value = np.clip(share @ above[rows], 0, 1)
    errors = share[:, None] * (above[rows] - value)
    size, df = 1 / (share**2 / people).sum(), np.float64(1e9)
    if sampling.cluster is None:
        variance = (errors**2).T @ (1 / people)
    else:
        cluster = pd.factorize(sampling.cluster[rows])[0]
        shares = np.bincount(cluster, share)
        if len(shares) < 2:
            return None
        # With no variation to show how alike a cluster's people are, each counts as one person.
        units = 1 / (shares @ shares)
        size, df = np.where(value * (1 - value) > 1e-12, size, units), np.maximum(units - 1, 1)
        variance = (group_sums(cluster, errors) ** 2).T @ (1 / np.maximum(1 - shares, 1e-6))
    with np.errstate(divide="ignore", invalid="ignore"):
        implied = np.where(variance > 1e-25, value * (1 - value) / variance, np.inf)
    return Risk(value, np.minimum(size, implied), np.full(len(value), df))


def _bands(column: pd.Series, sampling: Sampling, quantiles: Sequence[float]) -> Bands:
    name, count = column.name, column.nunique()
    if is_labels(column) or count <= _FEW_VALUES:
        levels = natural_order(column) or levels_of(column)
        values = pd.Index(levels).get_indexer(column)
        if count <= _FEW_VALUES:
            return Bands(values, [f"{name} = {v}" for v in levels], list(map(str, levels)))
    else:
        levels = levels_of(column)
        values = np.searchsorted(levels, column)
    ends = np.quantile(values, [*quantiles, 1], weights=sampling.frequency, method="inverted_cdf")
    ends = np.unique([*ends, min(ends[0], count - 2)])

    def shown(position: int) -> str:
        return str(levels[position]) if is_labels(column) else f"{levels[position]:.4g}"

    spans = zip([0, *(ends[:-1] + 1)], ends, strict=True)
    names = [
        f"{name} = {shown(end)}" if start == end else f"{name} from {shown(start)} to {shown(end)}"
        for start, end in spans
    ]
    return Bands(np.searchsorted(ends, values), names, list(map(shown, ends)))


class _OtherParents:
    """The subgroups to look within, and the weights that make two groups alike."""

    def __init__(self, rows: Rows, names: Sequence[Hashable]) -> None:
        frame, self.sampling = rows.frame, rows.sampling
        names = [name for name in names if frame[name].nunique() > 1]
        self.subgroups = [Bands(np.zeros(len(frame), dtype=int), [""], [])]
        self.subgroups += [_bands(frame[name], self.sampling, _SUBGROUP_CUTS) for name in names]
        discrete = [n for n in names if is_labels(frame[n]) or frame[n].nunique() <= _FEW_VALUES]
        self.cell = self.subgroups[0].codes
        if discrete:
            self.cell = frame.groupby(discrete, observed=True).ngroup().to_numpy()
        few_cells = self.cell.max() < _MOST_CELLS
        if len(discrete) > 1 and few_cells:
            examples = frame[discrete].iloc[np.unique(self.cell, return_index=True)[1]]
            self.subgroups.append(Bands(self.cell, list(_cell_names(examples)), []))
        self.design = None
        if len(discrete) < len(names):
            factors = [self.cell] if few_cells else [pd.factorize(frame[n])[0] for n in discrete]
            factors += [bands.codes for bands in self.subgroups[1 : 1 + len(names)]]
            curves = [frame[name].to_numpy() for name in names if name not in discrete]
            width = sum(codes.max() + 1 for codes in factors) + len(curves) * (len(_KNOTS) + 1)
            check_size(len(frame), width)
            blocks = [codes[:, None] == np.arange(codes.max() + 1) for codes in factors]
            self.design = np.hstack([*blocks, *map(self._spline, curves)], dtype=float)

    def _spline(self, values: Array) -> Array:
        knots = np.quantile(values, _KNOTS, weights=self.sampling.frequency, method="inverted_cdf")
        return np.maximum(values[:, None] - np.append(values.min(), knots), 0)

    def overlap_weights(self, rows: Array, is_high: Array) -> Array:
        """Each row's weight times its chance of having been in the other group."""
        weights = self.sampling.row_weights[rows]
        if self.design is None:
            cell = pd.factorize(self.cell[rows])[0]
            chance = (np.bincount(cell, weights * is_high) / np.bincount(cell, weights))[cell]
            return weights * np.abs(is_high - chance)
        chance = is_high.astype(float)
        try:
            fit = fit_glm(self.design[rows], chance.copy(), weights, FAMILIES["binomial"])
        except NotEstimableError:
            # The parents tell the two groups apart, so nobody can be compared.
            return np.zeros(len(rows))
        with np.errstate(over="ignore"):
            chance[fit.active] = fit.family.mean(fit.eta.copy())
        return weights * np.abs(is_high - chance)


def _cell_names(examples: pd.DataFrame) -> Iterator[str]:
    for row in range(len(examples)):
        values = ((name, plain(examples[name].iloc[row])) for name in examples)
        yield " and ".join(f"{name} = {value}" for name, value in values)
