"""Grow a product of two steps into a box: a corner in which several conditions all hold.

A box of four conditions is one column, where products of centred steps need fifteen, most of them
too weak to find.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from boundfit.core.arrays import Array
from boundfit.models.learners.terms import LineShape, Product, edges_below

_CUTS = 63
_MOST_CONDITIONS = 6
# The χ² that a further condition needs.
_HURDLE = 14

# For each line, the last bin below the cut, and whether the box lies above it.
Box = dict[int, tuple[int, bool]]


class Boxes:
    def __init__(self, lines: Array, among: Sequence[int]) -> None:
        ranks = len(lines) * np.arange(1, _CUTS + 1) // (_CUTS + 1)
        self.edges = {line: np.sort(lines[:, line])[ranks] for line in among}
        self.bins = {line: edges_below(self.edges[line], lines[:, line]) for line in among}

    def around(self, steps: Product, residual: Array) -> Iterator[Product]:
        """A box from each corner that the steps make."""
        cuts = {s.line: int(np.sum(self.edges[s.line][1:] <= s.cut)) for s in steps}
        for sides in product((False, True), repeat=len(cuts)):
            box = {line: (cuts[line], side) for line, side in zip(cuts, sides, strict=True)}
            yield tuple(
                LineShape(line, "step", self.edges[line][cut], 1 - above, 2 * above - 1)
                for line, (cut, above) in sorted(self._grown(box, residual).items())
            )

    def _grown(self, box: Box, residual: Array) -> Box:
        while True:
            for line, (_, above) in box.items():
                others = {other: side for other, side in box.items() if other != line}
                contrasts = self._contrasts([line], self._inside(others), residual)
                box[line] = int(np.abs(contrasts).argmax()), above
            free, rows = [line for line in self.bins if line not in box], self._inside(box)
            if not free or len(box) == _MOST_CONDITIONS:
                return box
            contrasts = self._contrasts(free, rows, residual)
            at, cut = divmod(int(np.abs(contrasts).argmax()), _CUTS)
            if contrasts[at, cut] ** 2 < _HURDLE:
                return box
            # Keep the side on which the box stands out more.
            box[free[at]] = cut, bool(contrasts[at, cut] * residual[rows].sum() < 0)

    def _inside(self, box: Box) -> Array:
        holds = [(self.bins[line] > cut) == above for line, (cut, above) in box.items()]
        return np.flatnonzero(np.all(holds, axis=0))

    def _contrasts(self, among: Sequence[int], rows: Array, residual: Array) -> Array:
        """How far the rows below each cut exceed those above, in standard errors."""
        contrasts = np.zeros((len(among), _CUTS))
        if len(rows) < 2:
            return contrasts
        centred = residual[rows] - residual[rows].mean()
        for contrast, line in zip(contrasts, among, strict=True):
            bins = self.bins[line][rows].astype(int)
            sums, sizes = (np.bincount(bins, w, _CUTS + 1).cumsum()[:-1] for w in (centred, None))
            share = sizes / len(rows)
            variance = (centred @ centred) * np.maximum(share * (1 - share), 0.02)
            contrast[:] = sums / np.sqrt(variance + 1e-300)
        return contrasts
