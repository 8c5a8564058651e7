"""The columns of the built-in learners: lines, curves and products, fixed at the training data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.polynomial.legendre import leg2poly

from boundfit.core.arrays import Array
from boundfit.data.columns import is_labels
from boundfit.models.features.shapes import QUANTILES, blend_with_ranks
from boundfit.models.learners.smooths import Smooth

# A factor with more levels than this gets one shrunken intercept a level, in place of dummies.
MOST_DUMMIES = 40
_QUANTILE_ROWS = 20_000
_MOST_CODES = 5_000
_TILE_ROWS = 4_096
LINE, CURVE, PRODUCT, SMOOTH = range(4)


def tiles(rows: int) -> Iterator[slice]:
    """Runs of rows whose working copies stay in the cache."""
    return (slice(at, at + _TILE_ROWS) for at in range(0, rows, _TILE_ROWS))


def weighted_gram(design: Array, weights: Array) -> Array:
    """XᵀWX, summed over tiles in double precision."""
    root = np.sqrt(weights).astype(design.dtype)[:, None]
    rooted = (design[rows] * root[rows] for rows in tiles(len(design)))
    return sum((tile.T @ tile for tile in rooted), np.zeros((design.shape[1],) * 2))


def edges_below(edges: Array, values: Array) -> Array:
    """With a few dozen edges, counting is several times quicker than a binary search."""
    return np.add.reduce((edges[:, None] < values).view(np.uint8), dtype=np.uint8)


def as_numbers(frame: pd.DataFrame) -> tuple[Array, Array]:
    """The values, with labels as codes; and each column's number of labels, or 0."""
    values = np.empty(frame.shape, order="F")
    levels = np.zeros(frame.shape[1], dtype=int)
    for index, (_, column) in enumerate(frame.items()):
        if is_labels(column):
            values[:, index], levels[index] = column.array.codes, len(column.cat.categories)
        else:
            values[:, index] = column.to_numpy()
    return values, levels


@dataclass(frozen=True)
class Codes:
    """Whole numbers that act as labels, such as regions 1 to 12: their values, by position.

    Called, it adds a column of labels for each. A value that training lacked gets the last label.
    """

    values: dict[int, Array] = field(default_factory=dict)

    @classmethod
    def found(cls, values: Array, levels: Array, residual: Array, variance: Array) -> "Codes":
        """Those between whose values the residuals vary by more than chance."""
        whole = (levels == 0) & ~(values[:100] % 1).any(axis=0)
        found = {}
        for index in np.flatnonzero(whole):
            distinct, code = np.unique(values[:, index], return_inverse=True)
            if 3 < len(distinct) <= min(len(values) / 4, _MOST_CODES):
                expected = np.bincount(code, variance)
                excess = np.sum(np.bincount(code, residual) ** 2 - expected)
                if excess > 2 * np.sqrt(2 * expected @ expected):
                    found[int(index)] = distinct
        return cls(found)

    def levels(self, levels: Array) -> Array:
        return np.append(levels, [len(distinct) + 1 for distinct in self.values.values()])

    def __call__(self, values: Array) -> Array:
        labels = [
            pd.Index(distinct).get_indexer(values[:, index]) % (len(distinct) + 1)
            for index, distinct in self.values.items()
        ]
        return np.vstack([values.T, *labels]).T if labels else values


@dataclass(frozen=True)
class Lines:
    """Standardised main effects. A number is held within nearly the range that training saw.

    Attributes
    ----------
    source, level
        For each line, the covariate behind it, and the label that it indicates, or −1.
    knots
        Quantiles of each covariate, (knots, covariates).
    """

    source: Array
    level: Array
    knots: Array
    centre: Array
    scale: Array

    @classmethod
    def of(cls, values: Array, levels: Array, most_dummies: int = MOST_DUMMIES) -> "Lines":
        rng = np.random.default_rng(0)
        some = values
        if len(values) > _QUANTILE_ROWS:
            some = values[rng.integers(len(values), size=_QUANTILE_ROWS)]
        knots = np.sort(some, axis=0)[np.rint(QUANTILES * (len(some) - 1)).astype(int)]
        rare = knots[0] == knots[-1]
        knots[0, rare], knots[-1, rare] = values[:, rare].min(axis=0), values[:, rare].max(axis=0)
        pairs = [
            (index, level)
            for index, count in enumerate(levels)
            if count <= most_dummies
            for level in (range(count) if count > 2 else [-1])
        ]
        source, level = np.array(pairs, dtype=int).reshape(-1, 2).T
        raw = cls(source, level, knots, np.zeros(len(source)), np.ones(len(source)))(values)
        varies = np.flatnonzero(np.ptp(raw, axis=0) > 0)
        # Scaling a rare indicator by its spread would give it the largest effects of all.
        scale = np.maximum(raw.std(axis=0), 0.25 * np.ptp(raw, axis=0) * _two_valued(raw))
        return cls(source, level, knots, raw.mean(axis=0), scale).only(varies)

    def only(self, kept: Array) -> "Lines":
        parts = {name: getattr(self, name)[kept] for name in ("source", "level", "centre", "scale")}
        return replace(self, **parts)

    def __call__(self, values: Array) -> Array:
        lines, dummies = values[:, self.source], self.level >= 0
        indicators = lines[:, dummies] == self.level[dummies]
        np.clip(lines, self.knots[0, self.source], self.knots[-1, self.source], out=lines)
        lines[:, dummies] = indicators
        lines -= self.centre
        lines /= self.scale
        return lines

    def bendable(self, levels: Array) -> Array:
        """The lines of numbers that take more than two values."""
        inner = (self.knots > self.knots[0]) & (self.knots < self.knots[-1])
        return np.flatnonzero((inner.any(axis=0) & (levels == 0))[self.source])


def _two_valued(columns: Array) -> Array:
    return ((columns == columns.min(axis=0)) | (columns == columns.max(axis=0))).all(axis=0)


class LineShape(NamedTuple):
    """A simple function of one line: itself, its distance from 0, or a step at `cut`."""

    line: int
    form: str = "line"
    cut: float = 0.0
    centre: float = 0.0
    scale: float = 1.0

    def __call__(self, lines: Array) -> Array:
        # A product of outlying values would decide its coefficient alone.
        values = lines[:, self.line]
        values = values > self.cut if self.form == "step" else values.clip(-3, 3)
        if self.form == "bend":
            values = np.abs(values)
        return (values - self.centre) / self.scale


Product = tuple[LineShape, ...]


def products(chosen: Sequence[Product], lines: Array, precision: type = float) -> Array:
    columns: Array = np.ones((len(lines), len(chosen)), precision, order="F")
    for column, product in zip(columns.T, chosen, strict=True):
        for shape in product:
            column *= shape(lines)
    return columns


def _width(term: Product | Smooth) -> int:
    return term.width if isinstance(term, Smooth) else 1


def fill(columns: Array, terms: Sequence[Product | Smooth], lines: Array) -> None:
    for term in terms:
        own, columns = np.hsplit(columns, [_width(term)])
        for rows in tiles(len(lines)):
            some = lines[rows]
            own[rows] = term(some) if isinstance(term, Smooth) else products([term], some)


@cache
def _curves_from_powers(degree: int) -> Array:
    """Legendre polynomials' coefficients. Shrinking the higher orders more makes a curve smooth."""
    orders = np.arange(1, degree + 1)
    sizes = np.sqrt(2 * orders + 1) * (2 / np.maximum(orders, 2)) ** 1.5
    plain = [np.pad(leg2poly([0] * order + [1]), (0, degree - order)) for order in orders.tolist()]
    return sizes[:, None] * plain


@dataclass(frozen=True)
class AdditiveTerms:
    """An intercept, the lines, a curve for some of them, and the terms that were found.

    Attributes
    ----------
    curved
        Positions among the lines.
    degree
        The number of Legendre polynomials in each curve.
    """

    lines: Lines
    curved: tuple[int, ...] = ()
    degree: int = 0
    found: tuple[Product | Smooth, ...] = ()

    @property
    def products(self) -> list[Product]:
        return [term for term in self.found if not isinstance(term, Smooth)]

    def __call__(self, values: Array, spare: int = 0, precision: type = float) -> Array:
        """The columns, and then `spare` unfilled ones, which save copying them to add more."""
        first = 1 + len(self.lines.source)
        last = first + self.degree * len(self.curved)
        end = last + sum(map(_width, self.found))
        design: Array = np.empty((len(values), end + spare), precision, order="F")
        for rows in tiles(len(values)):
            tile, lines = design[rows], self.lines(values[rows])
            tile[:, 0], tile[:, 1:first] = 1, lines
            fill(tile[:, last:], self.found, lines)
            powers = np.ones((self.degree + 1, len(lines)))
            for index, (covariate, knots, images, slopes) in enumerate(self._blends):
                held = values[rows, covariate].clip(knots[0], knots[-1])
                piece = edges_below(knots[1:], held).astype(int)
                position = images[piece] + slopes[piece] * (held - knots[piece])
                for order in range(self.degree):
                    np.multiply(powers[order], position, out=powers[order + 1])
                curve = tile.T[first + index * self.degree :][: self.degree]
                np.matmul(_curves_from_powers(self.degree), powers, out=curve)
        return design

    @cached_property
    def _blends(self) -> list[tuple[int, Array, Array, Array]]:
        covariates = self.lines.source[list(self.curved)]
        blends = ((at, *blend_with_ranks(self.lines.knots[:, at])) for at in covariates)
        return [(at, x, y, np.diff(y) / np.diff(x)) for at, x, y in blends]

    def groups(self) -> tuple[Array, Array]:
        """Each column's term, after the intercept, and each term's kind."""
        lines = np.unique(self.lines.source, return_counts=True)[1]
        sizes = [*lines, *[self.degree] * len(self.curved), *map(_width, self.found)]
        kinds = [LINE] * len(lines) + [CURVE] * len(self.curved)
        kinds += [SMOOTH if isinstance(term, Smooth) else PRODUCT for term in self.found]
        return np.repeat(np.arange(len(sizes)), sizes), np.array(kinds, dtype=int)
