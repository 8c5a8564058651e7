"""Sets of nodes as the bits of an integer, numbered in causal order.

Formulas on large graphs hold thousands of large sets, and the algebra does little but unite and
compare them. As bits they are small, quick and always in the same order.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from boundfit.core.errors import GraphError
from boundfit.graph.core import Graph
from boundfit.graph.traversal import Adjacency

Mask = int
MOST_NODES = 25_000


def members(mask: Mask) -> list[int]:
    """The numbers in a set, from first to last."""
    found = []
    while mask:
        found.append(last := mask.bit_length() - 1)
        mask ^= 1 << last
    found.reverse()
    return found


def beside(mask: Mask, step: Sequence[Mask]) -> Mask:
    """The union of `step` over a set."""
    found = 0
    while mask:
        last = mask.bit_length() - 1
        found |= step[last]
        mask ^= 1 << last
    return found


def closure(mask: Mask, step: Sequence[Mask], within: Mask) -> Mask:
    """A set and all that `step` leads to from it, without leaving `within`."""
    fresh = mask
    while fresh:
        fresh = beside(fresh, step) & within & ~mask
        mask |= fresh
    return mask


def pieces(mask: Mask, step: Sequence[Mask]) -> list[Mask]:
    """The parts of a set that a symmetric `step` connects inside it."""
    found = []
    while mask:
        first = mask & -mask
        piece = closure(first, step, mask) if step[first.bit_length() - 1] else first
        found.append(piece)
        mask ^= piece
    return found


@dataclass(frozen=True)
class Numbering:
    """The relations of a segregated graph's nodes, as masks."""

    names: tuple[str, ...]
    bit: dict[str, Mask]
    parents: list[Mask]
    siblings: list[Mask]
    neighbours: list[Mask]
    visible: Mask
    in_blocks: Mask

    def mask(self, nodes: Iterable[str]) -> Mask:
        """The set of those `nodes` that are numbered."""
        found = 0
        for node in nodes:
            found |= self.bit.get(node, 0)
        return found

    def named(self, mask: Mask) -> tuple[str, ...]:
        """The names in a set, in causal order."""
        return tuple(self.names[node] for node in members(mask))

    @cached_property
    def anterior(self) -> list[Mask]:
        """For each node, itself and all that lead to it."""
        found = [0] * len(self.names)
        for node, parents in enumerate(self.parents):
            if not self.neighbours[node]:
                found[node] = 1 << node | beside(parents, found)
            elif not found[node]:
                block = closure(1 << node, self.neighbours, self.in_blocks)
                shared = block | beside(beside(block, self.parents), found)
                for member in members(block):
                    found[member] = shared
        return found

    def hiding(self, hidden: Mask) -> "Numbering":
        """The segregated projection that leaves out a block-safe set.

        A hidden node keeps, as its siblings, the visible nodes that it confounds.
        """
        if not hidden:
            return self
        shows_in = [0 if hidden >> node & 1 else 1 << node for node in range(len(self.names))]
        for node in reversed(range(len(self.names))):
            for parent in members(self.parents[node] & hidden):
                shows_in[parent] |= shows_in[node]
        parents: list[Mask] = []
        siblings: list[Mask] = []
        for node, direct in enumerate(self.parents):
            parents.append(direct & ~hidden | beside(direct & hidden, parents))
            kin = shows_in[node] | beside(self.siblings[node], shows_in)
            siblings.append((kin | beside(direct & hidden, siblings)) & ~(1 << node))
        return replace(self, parents=parents, siblings=siblings, visible=self.visible & ~hidden)


def number(graph: Graph, anterior_set: Iterable[str] | None = None) -> Numbering:
    """Number a segregated graph's nodes, or those of a set that holds its own anterior."""
    names = graph.topological_order()
    if anterior_set is not None:
        names = tuple(filter(set(anterior_set).__contains__, names))
    if len(names) > MOST_NODES:
        raise GraphError(
            f"This question involves {len(names):,} nodes, and the limit is {MOST_NODES:,}. "
            "Ask it of one group, or of a part of the network."
        )
    bit = {name: 1 << node for node, name in enumerate(names)}

    def masks(step: Adjacency, used: object) -> list[Mask]:
        found = [0] * len(names)
        for node, name in enumerate(names if used else ()):
            for other in step[name]:
                found[node] |= bit.get(other, 0)
        return found

    neighbours = masks(graph.neighbour_map, graph.undirected)
    visible = (1 << len(names)) - 1
    return Numbering(
        names,
        bit,
        masks(graph.parent_map, graph.directed),
        masks(graph.sibling_map, graph.bidirected),
        neighbours,
        visible,
        beside(visible, neighbours) if graph.undirected else 0,
    )
