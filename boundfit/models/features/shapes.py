"""The shapes that one variable's effect can take, and features: products of them."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.polynomial.legendre import legvander

from boundfit.core.arrays import Array
from boundfit.data.columns import is_labels, plain
from boundfit.data.formula import check_size
from boundfit.data.parsing import quoted

QUANTILES = np.concatenate([[0.002], np.linspace(0, 1, 17)[1:-1], [0.998]])
_DEGREES = (2, 4, 7, 11)
_MOST_LABELS, _MOST_CODES = 30, 200
# A label that fewer people have gets no column of its own.
_FEWEST = 10
_WORDS = {
    "curve": "a curve in {}",
    "log": "a curve in {}",
    "jump": "a curve in {}",
    "codes": "an effect for each value of {}",
    "plain": "an effect for each value of {}",
}


@dataclass(frozen=True, eq=False)
class Shape:
    """Some functions of one variable. `kind` is "plain", "curve", "log", "jump" or "codes"."""

    variable: Hashable
    kind: str
    columns: Callable[[pd.Series], Array]

    @property
    def name(self) -> str:
        name = quoted(self.variable)
        return name if self.kind == "plain" else f"{self.kind}({name})"


@dataclass(frozen=True, eq=False)
class Feature:
    """The product of some shapes, less the columns that a model already has."""

    shapes: tuple[Shape, ...]
    kept: Array | None = None

    def __call__(self, frame: pd.DataFrame, setting: Mapping[Hashable, Any] | None = None) -> Array:
        values = {name: pd.Series([value]) for name, value in (setting or {}).items()}
        blocks = (
            shape.columns(
                values[shape.variable] if shape.variable in values else frame[shape.variable]
            )
            for shape in self.shapes
        )
        columns = reduce(products, blocks)
        columns = columns if self.kept is None else columns[:, self.kept]
        return np.broadcast_to(columns, (len(frame), columns.shape[1]))

    @property
    def variables(self) -> list[Hashable]:
        return [shape.variable for shape in self.shapes]

    @property
    def name(self) -> str:
        return ":".join(shape.name for shape in self.shapes)

    @property
    def column_names(self) -> list[str]:
        assert self.kept is not None
        return [f"{self.name}[{at + 1}]" for at in range(len(self.kept))]

    @property
    def words(self) -> str:
        if len(self.shapes) == 1:
            return _WORDS[self.shapes[0].kind].format(self.shapes[0].variable)
        *others, last = map(str, self.variables)
        return f"an interaction of {', '.join(others)} and {last}"


def products(left: Array, right: Array) -> Array:
    """Row by row, each column of `left` times every column of `right`."""
    shape = np.broadcast_shapes(left.shape[:-1], right.shape[:-1])
    width = left.shape[-1] * right.shape[-1]
    check_size(int(np.prod(shape)), width)
    return (left[..., :, None] * right[..., None, :]).reshape(*shape, width)


def blend_with_ranks(knots: Array) -> tuple[Array, Array]:
    """A map to [−1, 1], halfway between a value and its rank, which tames a skewed variable.

    `knots` are the values at `QUANTILES`. The map is given by its distinct knots and their images.
    """
    knots, which = np.unique(knots, return_inverse=True)
    ranks = np.bincount(which, QUANTILES) / np.bincount(which)
    return knots, (ranks - ranks[0]) / np.ptp(ranks) + (knots - knots[0]) / np.ptp(knots) - 1


class Variable:
    """One read column's shapes, fixed at the people who are fitted.

    Attributes
    ----------
    plain
        What enters products: its labels' indicators, or the number, tamed if it is skewed. None
        for a column that hardly varies.
    codes, count
        Each row's position among the distinct values, and how many there are.
    """

    def __init__(self, column: pd.Series, people: Array, labelled: bool = False) -> None:
        self.name = column.name
        self.codes, self.values = pd.factorize(column, sort=True)
        self.people, self.count = np.bincount(self.codes, people), len(self.values)
        self.codes = self.codes.astype(np.int32)
        self.numbered = labelled and not is_labels(column) and self.count > 2
        self.numeric = not (labelled or is_labels(column)) and self.count > 2
        if self.numeric:
            numbers = np.asarray(self.values, float)
            self.ranks = np.cumsum(self.people) / self.people.sum()
            knots = numbers[np.searchsorted(self.ranks, QUANTILES - 1e-12)]
            self.numeric = knots[0] < knots[-1]
        if not self.numeric:
            self.plain = self._indicators("plain", _MOST_LABELS)
            return
        self.blend = blend_with_ranks(knots)
        self.ends = knots[[0, -1]], np.array([-1.0, 1.0])
        self.skewed = knots[-1] - knots[8] > 3 * (knots[8] - knots[0])
        places, images = self.blend if self.skewed else self.ends
        self.plain = Shape(self.name, "plain", partial(_polynomials, places, images, 1))

    def straighten(self) -> None:
        """Let products take the number as it is, so that they stay straight beyond the data."""
        values = np.asarray(self.values, dtype=float)
        self.plain = Shape(self.name, "plain", partial(_line, values[0], values[-1]))

    def curve(self, degree: int) -> Shape:
        degree = min(degree, len(self.blend[0]) - 1)
        return Shape(self.name, "curve", partial(_polynomials, *self.blend, degree))

    def curves(self) -> Iterator[Shape]:
        """From the simplest to the most flexible."""
        if not self.numeric:
            return
        low, high = self.ends[0]
        yield Shape(self.name, "curve", partial(_square, low, high))
        if self.skewed and low >= 0:
            yield Shape(self.name, "log", partial(_logarithm, low or self.blend[0][1] / 2))
        yield from (self.curve(degree) for degree in _DEGREES if degree < self.count)
        whole = not (np.asarray(self.values) % 1).any()
        if (
            whole
            and self.count <= _MOST_CODES
            and (codes := self._indicators("codes", _MOST_CODES))
        ):
            yield codes

    def jump(self, residual: Array) -> Shape:
        """At the value where the running sum of residuals peaks."""
        running = np.abs(np.cumsum(np.bincount(self.codes, residual)))[:-1]
        inside = (self.ranks[:-1] > 0.02) & (self.ranks[:-1] < 0.98)
        at = np.argmax(running * inside)
        return Shape(
            self.name, "jump", partial(_above, (self.values[at] + self.values[at + 1]) / 2)
        )

    def roughness(self, residual: Array, variance: Array) -> float:
        """How far the residuals vary between its values, or its octiles, in standard errors."""
        groupings = [np.minimum(8 * self.ranks, 7).astype(int)]
        groupings += [np.arange(self.count)] * (self.count <= _MOST_CODES)
        totals = [np.bincount(self.codes, values) for values in (residual, variance)]
        sums = ([np.bincount(grouping, total) for total in totals] for grouping in groupings)
        return max(np.sum(s**2 / (v + 1e-300) - 1) / np.sqrt(2 * len(s)) for s, v in sums)

    def _indicators(self, kind: str, most: int) -> Shape | None:
        common = np.argsort(-self.people, kind="stable")[1:most]
        labels = [plain(self.values[at]) for at in np.sort(common) if self.people[at] >= _FEWEST]
        columns = _codes if kind == "codes" else _indicators
        return Shape(self.name, kind, partial(columns, labels)) if labels else None


def _indicators(labels: Sequence[Any], column: pd.Series) -> Array:
    codes, values = pd.factorize(column)
    return np.array([[value == label for label in labels] for value in values], float)[codes]


def _codes(labels: Sequence[Any], column: pd.Series) -> Array:
    """A mediator or a dose can be set between two whole numbers, so these are interpolated."""
    return np.maximum(1 - np.abs(column.to_numpy(dtype=float)[:, None] - np.array(labels)), 0)


def _polynomials(knots: Array, images: Array, degree: int, column: pd.Series) -> Array:
    return legvander(np.interp(column.to_numpy(dtype=float), knots, images), degree)[:, 1:]


def _line(low: float, high: float, column: pd.Series) -> Array:
    return (column.to_numpy(dtype=float)[:, None] - low) / (high - low)


def _square(low: float, high: float, column: pd.Series) -> Array:
    scaled = (column.to_numpy(dtype=float)[:, None] - (low + high) / 2) / (high - low)
    return np.minimum(scaled**2, 1)


def _logarithm(floor: float, column: pd.Series) -> Array:
    return np.log(np.maximum(column.to_numpy(dtype=float)[:, None] / floor, 0.5))


def _above(cut: float, column: pd.Series) -> Array:
    return (column.to_numpy(dtype=float)[:, None] > cut).astype(float)
