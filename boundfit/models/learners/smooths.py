"""Terms that bend across several lines: a curve along an index of them, or a surface over two."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from boundfit.core.arrays import Array
from boundfit.models.features.shapes import QUANTILES, blend_with_ranks

# The highest order of cosine in a curve, and in a surface.
_ORDERS = {1: 80, 2: 16}
_QUANTILE_ROWS = 20_000


@dataclass(frozen=True)
class Index:
    """A weighted sum of some lines or, without weights, their product."""

    among: tuple[int, ...]
    weights: Array | None = None

    def __call__(self, lines: Array) -> Array:
        chosen = lines[:, self.among]
        return chosen.prod(axis=1) if self.weights is None else chosen @ self.weights


def spread(values: Array) -> tuple[Array, Array]:
    """The knots and images of a map to [0, 1] that gives crowded values more room."""
    some = np.sort(values[:: 1 + len(values) // _QUANTILE_ROWS])
    knots = some[np.rint(QUANTILES * (len(some) - 1)).astype(int)]
    if knots[0] == knots[-1]:
        return knots[:1], np.zeros(1)
    knots, images = blend_with_ranks(knots)
    return knots, (images + 1) / 2


@cache
def orders(dimensions: int) -> Array:
    """Each column's order of cosine along each index, (dimensions, columns), smoothest first."""
    most = _ORDERS[dimensions]
    grid = 1 + np.indices((most,) * dimensions).reshape(dimensions, -1)
    roughness = np.linalg.norm(grid, axis=0)
    return grid[:, np.argsort(roughness, kind="stable")[: np.sum(roughness <= most)]]


@dataclass(frozen=True)
class Smooth:
    """The `width` smoothest cosines of one index, or products of those of two.

    `times` is a line that multiplies them all, for a pattern that is stronger in some people.
    """

    indices: tuple[Index, ...]
    spreads: tuple[tuple[Array, Array], ...]
    width: int
    times: int | None = None

    @classmethod
    def of(cls, lines: Array, *indices: Index) -> "Smooth":
        spreads = tuple(spread(index(lines)) for index in indices)
        return cls(indices, spreads, orders(len(indices)).shape[1])

    def __call__(self, lines: Array, precision: type = float) -> Array:
        chosen = orders(len(self.indices))[:, : self.width]
        # Shrinking the higher orders more makes it smooth.
        columns: Array = (2 / np.sqrt(np.linalg.norm(chosen, axis=0))).astype(precision)[:, None]
        for index, blend, along in zip(self.indices, self.spreads, chosen, strict=True):
            cosines: Array = np.ones((along.max() + 1, len(lines)), precision)
            cosines[1] = np.cos(np.pi * np.interp(index(lines), *blend))
            for order in range(2, len(cosines)):
                cosines[order] = 2 * cosines[1] * cosines[order - 1] - cosines[order - 2]
            columns = columns * cosines[along]
        if self.times is not None:
            columns *= lines[:, self.times].clip(-3, 3)
        return columns.T
