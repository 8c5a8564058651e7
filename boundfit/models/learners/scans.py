"""Cheap scans of residuals for patterns that show only in several covariates at once.

Bands that cross the axes, and products of three or four, leave no trace in any one covariate. A
search that takes one covariate at a time, as trees do, then has nothing to start from.
"""

from collections.abc import Iterator
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.fft import dctn

from boundfit.core.arrays import Array
from boundfit.models.learners.smooths import Index, orders, spread
from boundfit.models.learners.terms import edges_below, tiles

# What a column must add to a χ² to be worth its noise.
COLUMN_COST = 1.5
_BINS = 24
# In radians for each standard deviation. A wave between two of them still shows at the nearer.
_FREQUENCIES = np.arange(-7.0, 8)
# Triples are many, so a small study scans only those of the best lines.
_ROWS_PER_TRIPLE = 60
_MOST_RIDGES = 3


class Lead(NamedTuple):
    """Roughly how far a χ² exceeds chance, where, and the indices of a smooth to explain it."""

    excess: float
    among: tuple[int, ...]
    indices: tuple[Index, ...]
    frequency: float = 0.0


class Scans:
    """`among` are the lines to scan, best first. `residual` is from a model without products."""

    def __init__(self, lines: Array, among: tuple[int, ...], residual: Array) -> None:
        self.lines, self.factors = lines, among
        triples = [
            (*two, last) for at, last in enumerate(among) for two in combinations(among[:at], 2)
        ]
        self.sets = [*combinations(among, 2), *triples[: len(lines) // _ROWS_PER_TRIPLE]]
        self.ridges = [(each, _binned(each(lines))) for each in _ridges(lines, among, residual)]
        self.bins, self.waves = {line: _binned(lines[:, line]) for line in among}, {}
        for line, bins in self.bins.items():
            sums, sizes = _tables([bins], lines[:, line], None)
            phases = np.outer(sums / sizes.clip(1), _FREQUENCIES)
            self.waves[line] = np.exp(1j * phases).astype(np.complex64)

    def leads(self, residual: Array, variance: Array, least: float) -> list[Lead]:
        """Those above `least`, strongest first. Lines that give none are not scanned again."""
        parts = residual / np.sqrt(residual @ residual), variance / variance.sum()
        tabled, products = (
            [lead for lead in leads if lead.excess > least]
            for leads in (self._tabled(*parts), self._products(*parts))
        )
        live = {lead.among for lead in tabled}
        self.sets = [among for among in self.sets if among in live]
        self.factors = tuple(sorted({line for lead in products for line in lead.among}))
        return sorted(tabled + products, key=lambda lead: -lead.excess)

    def _tabled(self, residual: Array, variance: Array) -> Iterator[Lead]:
        # Part of a large study will show any wave across three lines that matters.
        fewer = slice(None, None, min(1 + len(residual) // 40_000, 3))
        thinned = residual[fewer] / np.sqrt(residual[fewer] @ residual[fewer] + 1e-300)
        some = {line: bins[fewer].copy() for line, bins in self.bins.items()}
        for among in self.sets:
            if len(among) == 3:
                yield self._wave(among, *_tables([some[line] for line in among], thinned))
                continue
            sums, variances = _tables([self.bins[line] for line in among], residual, variance)
            yield self._wave(among, sums)
            yield Lead(_roughness(sums, variances), among, tuple(Index((at,)) for at in among))
        for ridge, bins in self.ridges:
            yield Lead(_roughness(*_tables([bins], residual, variance)), ridge.among, (ridge,))

    def _wave(self, among: tuple[int, ...], sums: Array) -> Lead:
        """The peak of the residuals' periodogram."""
        sums = sums.astype(np.complex64)
        for line in among:
            sums = sums.reshape(_BINS, -1).T @ self.waves[line]
        power = 2 * np.abs(sums) ** 2
        peak = _FREQUENCIES[[*np.unravel_index(power.argmax(), (len(_FREQUENCIES),) * len(among))]]
        excess = power.max() - 2 * np.log(power.size)
        return Lead(excess, among, (Index(among, peak),), float(np.linalg.norm(peak)))

    def _products(self, residual: Array, variance: Array) -> Iterator[Lead]:
        if len(self.factors) < 3:
            return
        # A row of ones makes each product of three one of four.
        tamed = np.ones((1 + len(self.factors), len(residual)), np.float32)
        np.tanh(self.lines[:, self.factors].T, out=tamed[1:], dtype=np.float32)
        some = slice(None, None, len(residual) // 3000)
        noise = _sums_of_four(tamed[:, some] ** 2, variance[some] / variance[some].sum())
        excess = _sums_of_four(tamed, residual) ** 2 / (noise + 1e-20)
        excess -= 2 * np.log(np.count_nonzero(noise) + 1)
        for members in np.argwhere(excess > 0):
            among = tuple(self.factors[at - 1] for at in members if at)
            yield Lead(excess[tuple(members)], among, (Index(among),))


def _binned(values: Array) -> Array:
    knots, images = spread(values)
    edges = np.interp(np.arange(1, _BINS) / _BINS, images, knots)
    return edges_below(edges, values).astype(np.int16)


def _tables(bins: list[Array], *values: Array | None) -> list[Array]:
    """The sums of each of `values` in the cells that `bins` make."""
    cells = reduce(lambda cells, more: cells * _BINS + more, bins).astype(int)
    shape = (_BINS,) * len(bins)
    return [np.bincount(cells, each, _BINS ** len(bins)).reshape(shape) for each in values]


def _roughness(sums: Array, variances: Array) -> float:
    """The most by which the χ² of a table's smoothest cosines exceeds their cost."""
    cosines = tuple(orders(sums.ndim)[:, : sums.size - 1])
    scores = dctn(sums / np.sqrt(variances + 1e-300), norm="ortho")[cosines]
    return np.cumsum(scores**2 - COLUMN_COST).max()


def _sums_of_four(rows: Array, weights: Array) -> Array:
    """At i < j < k < l, the weighted sum of those rows' product; and 0 elsewhere."""
    sums, weights = np.zeros((len(rows),) * 4), weights.astype(rows.dtype)
    third, fourth = np.triu_indices(len(rows), 1)
    for tile in tiles(len(weights)):
        some = rows[:, tile]
        pairs = np.vstack([row * some[at + 1 :] for at, row in enumerate(some)])
        for second in range(1, len(rows) - 2):
            left = some[:second] * (some[second] * weights[tile])
            later = slice(np.searchsorted(third, second + 1), None)
            sums[:second, second, third[later], fourth[later]] += left @ pairs[later].T
    return sums


def _ridges(lines: Array, among: tuple[int, ...], residual: Array) -> Iterator[Index]:
    """Along which the residuals bend most (Li's principal Hessian directions).

    These find a broad ridge across any number of lines, of which products take only the square.
    """
    chosen = lines[:, among].clip(-3, 3)
    inverse = np.linalg.inv(chosen.T @ chosen / len(chosen) + 0.05 * np.eye(len(among)))
    hessian = (chosen.T * residual) @ chosen / np.sqrt(residual @ residual + 1e-300)
    bends, directions = np.linalg.eigh(inverse @ hessian @ inverse)
    for at in np.argsort(-np.abs(bends))[:_MOST_RIDGES]:
        weights = directions[:, at]
        kept = np.flatnonzero(np.abs(weights) > 0.15 * np.abs(weights).max())
        yield Index(tuple(among[each] for each in kept), weights[kept])
