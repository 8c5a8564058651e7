"""The cells of the data that a formula's tables are made from, and the search for empty ones.

Bootstrap weights are positive, so the same cells are empty in every replicate, and they are looked
for once.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import NotEstimableError, cut_short, listed
from boundfit.data.columns import plain
from boundfit.data.sampling import Sampling
from boundfit.estimators.functional.contraction import Arithmetic, Contraction, Invert, Read
from boundfit.graph.identification import Formula
from boundfit.graph.identification.expressions import Sum, Term
from boundfit.graph.identification.masks import Mask, members

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_CELLS = 1_000_000
_MOST_SHOWN = 8

# The search for empty cells runs the formula on these codes in place of numbers. A code from
# _UNKNOWN up names a step and its cell. Zero times an unknown is zero, but 0 / 0 is never known.
_ZERO, _POSITIVE, _UNKNOWN, _DIVIDED = 0, 1, 2, 2**60

Setting = Mapping[str, Any]


def _ones_at(rows: Array, columns: Array, shape: tuple[int, int] | None = None) -> "csr_array":
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(rows)), (rows, columns)), shape)


def ratio(above: Array | float, below: Array) -> Array:
    """The quotient, with zero where it is undefined."""
    return above / np.where(below > 0, below, np.inf)


class Cells:
    """The data as distinct patterns of the formula's variables, with a code on each axis.

    Variables that always appear together, such as a back-door set, share one axis. It holds only
    the combinations that occur, for the others have probability zero.
    """

    def __init__(self, formula: Formula, frame: pd.DataFrame, sampling: Sampling) -> None:
        self.names = formula.names
        (self.outcome,) = members(formula.left.of)
        places: dict[int, list[int]] = defaultdict(list)
        for place, mask in enumerate(_masks(formula.right)):
            for node in members(mask & ~formula.left.of):
                places[node].append(place)
        together: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for node, found in places.items():
            together[(~node,) if formula.do >> node & 1 else tuple(found)].append(node)
        self.columns = {nodes[0]: [self.names[n] for n in nodes] for nodes in together.values()}

        self.pattern = _codes(frame, [self.names[node] for node in places])
        self.frame = frame.iloc[np.unique(self.pattern, return_index=True)[1]]
        self.sampling, self.unit = (
            sampling,
            "observation" if sampling.cluster is None else "cluster",
        )
        self.weights = np.bincount(self.pattern, sampling.row_weights)
        self.codes = {node: _codes(self.frame, names) for node, names in self.columns.items()}
        self.sizes = {node: int(codes.max()) + 1 for node, codes in self.codes.items()}
        self.codes[self.outcome], self.sizes[self.outcome] = np.zeros(len(self.frame), int), 2

    def index(self, axes: Mask) -> Array:
        """Each pattern's cell in a flattened table."""
        index = np.zeros(len(self.frame), int)
        for node in members(axes):
            index = index * self.sizes[node] + self.codes[node]
        return index

    def units(self, cells: "csr_array") -> Array:
        """How many independent units each of some sets of patterns holds."""
        if self.sampling.cluster is None:
            return cells @ np.bincount(self.pattern, self.sampling.frequency)
        clusters = _ones_at(self.pattern, self.sampling.cluster)
        return np.diff((cells @ clusters).indptr)

    def matching(self, held: Mask, setting: Setting) -> Array:
        """Which patterns have the setting's values of the `held` variables."""
        match = np.ones(len(self.frame), bool)
        for node in members(held):
            match &= (self.frame[self.names[node]] == setting[self.names[node]]).to_numpy()
        return match

    def describe(self, axes: Mask, cell: int, held: Mask, setting: Setting) -> str:
        values = {self.names[node]: setting[self.names[node]] for node in members(held)}
        for node in reversed(members(axes)):
            cell, code = divmod(cell, self.sizes[node])
            row = int(np.argmax(self.codes[node] == code))
            values |= {name: self.frame[name].iloc[row] for name in self.columns.get(node, [])}
        return cell_text(values)


def cell_text(values: Mapping[Any, Any]) -> str:
    """Some variables' values, for a message."""
    shown = [f"{name} = {plain(value)!r}" for name, value in sorted(values.items())]
    return cut_short(shown, _MOST_SHOWN)


def _masks(term: Term) -> Iterator[Mask]:
    """Every set of variables that the term writes."""
    for part in term.above + term.below:
        if isinstance(part, Sum):
            yield part.over
            yield from _masks(part.term)
        else:
            yield from (part.of, part.given)


def _codes(frame: pd.DataFrame, names: list[str]) -> Array:
    """Number the combinations of some columns that occur."""
    codes = np.zeros(len(frame), dtype=np.int64)
    for name in names:
        own, levels = pd.factorize(frame[name])
        codes = pd.factorize(codes * len(levels) + own)[0]
    return codes


@dataclass
class Leaf:
    """One factor's table, as sums of the patterns' totals over its cells and its conditions."""

    above: "csr_array"
    below: "csr_array"
    shape: tuple[int, ...]
    units: Array
    estimate: Array = field(init=False)

    def table(self, totals: Array) -> Array:
        above = (self.above @ totals).reshape(*self.shape, -1)
        return ratio(above, (self.below @ totals).reshape(*self.units.shape[:-1], -1))

    def replicates(self, totals: Array) -> Array:
        """Random weights understate the variance of a mean of m units by (m − 1) / (m + 1)."""
        table = self.table(totals)
        stretch = np.sqrt((self.units + 1) / np.maximum(self.units - 1, 1))
        return np.maximum(self.estimate + stretch * (table - self.estimate), table / 2)


class SettingRows:
    """The formula's tables at one setting of the treatments, and the search for its empty cells."""

    def __init__(
        self, contraction: Contraction, cells: Cells, setting: Setting, totals: Array
    ) -> None:
        self.contraction, self.cells, self.setting = contraction, cells, setting
        steps = enumerate(contraction.steps)
        self.leaves = {index: self._leaf(step) for index, step in steps if isinstance(step, Read)}
        for leaf in self.leaves.values():
            leaf.estimate = leaf.table(totals)

    def mixture(self) -> Array:
        """Fixed weights for the values of the arbitrary nodes at which no needed cell is empty."""
        cells = self.cells
        spare = members(self.contraction.steps[-1].axes & ~(1 << cells.outcome))
        margins = [np.bincount(cells.codes[node], cells.weights) for node in spare]
        weights = reduce(np.multiply.outer, [m / m.sum() for m in margins], np.ones(1)).ravel()
        codes = self._search(least=1)
        if not (usable := codes == _POSITIVE).any():
            reason = self._explain(codes.max(), "no row has")
            raise NotEstimableError(f"The effect is not estimable: {reason}.")
        return weights * usable / weights[usable].sum()

    def thin_cell(self, mixture: Array) -> str | None:
        code = self._search(least=2)[mixture > 0].max()
        return self._explain(code, f"only one {self.cells.unit} has") if code >= _UNKNOWN else None

    def _leaf(self, step: Read) -> Leaf:
        cells, contraction = self.cells, self.contraction
        count, given = len(cells.frame), step.axes & step.factor.given
        inside = np.flatnonzero(cells.matching(step.held, self.setting))
        around = np.flatnonzero(cells.matching(step.held & step.factor.given, self.setting))
        cell, source = cells.index(step.axes)[inside], count + inside
        if step.axes >> cells.outcome & 1:
            stride = contraction.cells(step.axes >> cells.outcome + 1 << cells.outcome + 1)
            cell, source = np.append(cell, cell + stride), np.append(inside, source)

        def summing(targets: Array, sources: Array, axes: Mask) -> "csr_array":
            shape = (contraction.cells(axes), 2 * count)
            return _ones_at(targets, sources, shape)

        below = summing(cells.index(given)[around], count + around, given)
        conditions = [cells.sizes[n] if given >> n & 1 else 1 for n in members(step.axes)]
        units = cells.units(below[:, count:]).reshape(*conditions, 1)
        return Leaf(summing(cell, source, step.axes), below, contraction.shape(step.axes), units)

    def _search(self, least: int) -> Array:
        """A code for each value of the arbitrary nodes, if a condition needs `least` units."""

        def named(index: int, table: Array) -> Array:
            return _UNKNOWN + index * MOST_CELLS + np.arange(table.size).reshape(table.shape)

        def read(index: int) -> Array:
            leaf = self.leaves[index]
            filled = (np.diff(leaf.above.indptr) > 0).reshape(*leaf.shape, 1)
            return np.where(leaf.units < least, named(index, leaf.units), filled)

        def invert(index: int, table: Array) -> Array:
            unknown = np.where(table == _ZERO, named(index, table), table) | _DIVIDED
            return np.where(table == _POSITIVE, _POSITIVE, unknown)

        def multiply(left: Array, right: Array) -> Array:
            worst = np.maximum(left, right)
            return np.where((np.minimum(left, right) == _ZERO) & (worst < _DIVIDED), _ZERO, worst)

        table = self.contraction.run(Arithmetic(read, invert, multiply, np.max))
        axis = members(self.contraction.steps[-1].axes).index(self.cells.outcome)
        return table.max(axis=axis).ravel()

    def _explain(self, code: int, lacking: str) -> str:
        if code < _UNKNOWN:
            return "the formula gives every value of the outcome a probability of zero"
        index, cell = divmod(int(code & ~_DIVIDED) - _UNKNOWN, MOST_CELLS)
        step = self.contraction.steps[index]
        if isinstance(step, Invert):
            where = self.cells.describe(step.axes, cell, step.held, self.setting)
            return f"the formula divides by zero, because of the empty cell {where}"
        assert isinstance(step, Read)
        given = step.factor.given
        where = self.cells.describe(step.axes & given, cell, step.held & given, self.setting)
        heads = [self.cells.names[node] for node in members(step.factor.of)]
        return f"{lacking} {where}, a cell in which the formula needs {listed(heads)}"
