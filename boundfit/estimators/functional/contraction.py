"""Order the sums of a formula so that its tables stay small, and run them in any arithmetic.

A table has one axis for each of its variables, in the order of their numbers, and a last axis for
the replicates. Each sum removes first the variable whose tables have the smallest product.
"""

import math
from collections.abc import Callable, Mapping
from functools import reduce
from typing import NamedTuple

from boundfit.core.arrays import Array
from boundfit.graph.identification.expressions import Factor, Part, Sum, Term
from boundfit.graph.identification.masks import Mask, members


class Read(NamedTuple):
    """Estimate a factor's table. Its variables outside `axes` are held at the treatment."""

    axes: Mask
    factor: Factor
    held: Mask


class Invert(NamedTuple):
    """Take the reciprocal of an earlier step's table."""

    axes: Mask
    source: int
    held: Mask


class Combine(NamedTuple):
    """Multiply earlier steps' tables, and sum over their axes outside `axes`."""

    axes: Mask
    sources: tuple[int, ...]
    joint: Mask


Step = Read | Invert | Combine


class Arithmetic(NamedTuple):
    """How tables are read, inverted, multiplied and summed. The first two get a step's number."""

    read: Callable[[int], Array]
    invert: Callable[[int, Array], Array]
    multiply: Callable[[Array, Array], Array]
    total: Callable[[Array, tuple[int, ...]], Array]


class Contraction:
    """The steps that evaluate a term.

    `sizes` gives the length of each variable's axis. A variable without one shares another's.
    """

    def __init__(self, term: Term, held: Mask, sizes: Mapping[int, int]) -> None:
        self.sizes = sizes
        self.with_axis = sum(1 << node for node in sizes)
        self.steps: list[Step] = []
        self._sum(term, 0, held)

    def shape(self, axes: Mask) -> tuple[int, ...]:
        return tuple(self.sizes[node] for node in members(axes))

    def cells(self, axes: Mask) -> int:
        return math.prod(self.shape(axes))

    @property
    def widest(self) -> Mask:
        """The axes of the largest table that is ever made."""
        return max((s.joint for s in self.steps if isinstance(s, Combine)), key=self.cells)

    def run(self, arithmetic: Arithmetic) -> Array:
        """The last step's table."""
        tables: dict[int, Array] = {}

        def take(index: int, joint: Mask) -> Array:
            step = self.steps[index]
            table = arithmetic.read(index) if isinstance(step, Read) else tables.pop(index)
            shape = [self.sizes[node] if step.axes >> node & 1 else 1 for node in members(joint)]
            return table.reshape(*shape, table.shape[-1])

        for index, step in enumerate(self.steps):
            if isinstance(step, Invert):
                tables[index] = arithmetic.invert(index, take(step.source, step.axes))
            elif isinstance(step, Combine):
                product = reduce(arithmetic.multiply, (take(s, step.joint) for s in step.sources))
                gone = [at for at, node in enumerate(members(step.joint)) if ~step.axes >> node & 1]
                tables[index] = arithmetic.total(product, tuple(gone))
        return tables[len(self.steps) - 1]

    def _add(self, step: Step) -> int:
        self.steps.append(step)
        return len(self.steps) - 1

    def _part(self, part: Part, held: Mask) -> int:
        if isinstance(part, Sum):
            return self._sum(part.term, part.over, held & ~part.over)
        return self._add(Read(part.scope & self.with_axis & ~held, part, part.scope & held))

    def _sum(self, term: Term, over: Mask, held: Mask) -> int:
        live = {self._part(part, held) for part in term.above}
        for part in term.below:
            source = self._part(part, held)
            live.add(self._add(Invert(self.steps[source].axes, source, part.scope & held)))
        over &= self.with_axis
        holders: dict[int, set[int]] = {node: set() for node in members(over)}
        for index in live:
            for node in members(self.steps[index].axes & over):
                holders[node].add(index)
        costs = {node: self.cells(self._joint(indices)) for node, indices in holders.items()}
        while costs:
            node = min(costs, key=costs.__getitem__)
            sources = holders.pop(node)
            del costs[node]
            over ^= 1 << node
            index = self._combine(sources, 1 << node)
            live -= sources
            live.add(index)
            for other in members(self.steps[index].axes & over):
                holders[other] = holders[other] - sources | {index}
                costs[other] = self.cells(self._joint(holders[other]))
        return self._combine(live, 0)

    def _joint(self, indices: set[int]) -> Mask:
        return reduce(int.__or__, (self.steps[index].axes for index in indices), 0)

    def _combine(self, sources: set[int], summed: Mask) -> int:
        joint = self._joint(sources)
        return self._add(Combine(joint & ~summed, tuple(sorted(sources)), joint))
