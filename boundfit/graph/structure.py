"""Nodes and edges alone, and the relations between nodes that follow from them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, pairwise
from types import MappingProxyType
from typing import Any, NoReturn

from boundfit.core.errors import GraphError, did_you_mean, listed
from boundfit.graph.edges import BIDIRECTED, DIRECTED, UNDIRECTED, Edge, Pair
from boundfit.graph.names import Nodes, as_name, as_names, check_name
from boundfit.graph.paths import Path
from boundfit.graph.traversal import Adjacency, components, cycle_among, reach, sorted_pieces


class CycleError(GraphError):
    """The arrows form a cycle, which is kept so that a parser can point at its lines."""

    def __init__(self, message: str, cycle: Path | None = None) -> None:
        super().__init__(message)
        self.cycle = cycle


def as_pair(edge: Any) -> Pair:
    """The two ends of an edge, as names."""
    try:
        ends: Any = None if isinstance(edge, str) else edge
        tail, head = ends
    except (TypeError, ValueError):
        raise GraphError(
            f"An edge is a pair of nodes such as ('A', 'Y'), not {edge!r}. "
            "Give a list of pairs, or pass graph text to parse_graph."
        ) from None
    if type(tail) is str and type(head) is str:
        return tail, head
    return as_name(tail), as_name(head)


def _pairs(edges: Iterable[Any], kind: str) -> tuple[Pair, ...]:
    pairs = list(map(as_pair, edges if isinstance(edges, Iterable) else [edges]))
    for tail, head in pairs:
        if tail == head:
            raise GraphError(f"{tail} {kind} {head} joins a node to itself.")
    if kind != DIRECTED:
        pairs = [(min(pair), max(pair)) for pair in pairs]
    if isinstance(edges, set | frozenset):
        pairs.sort()
    return tuple(dict.fromkeys(pairs))


def _adjacency(nodes: Sequence[str], *pairs: Iterable[Sequence[str]]) -> Adjacency:
    found: dict[str, list[str]] = {}
    for node, other in chain(*pairs):
        found.setdefault(node, []).append(other)
    adjacency: dict[str, tuple[str, ...]] = dict.fromkeys(nodes, ())
    adjacency.update((node, tuple(others)) for node, others in found.items())
    return MappingProxyType(adjacency)


def _reversed(pairs: Iterable[Pair]) -> Iterator[Pair]:
    return ((head, tail) for tail, head in pairs)


class Structure:
    """The part of `Graph` that knows nothing of roles, bounds or text.

    Every method that takes nodes takes one or several, and answers in the graph's own order.
    The four maps, from a node to a tuple of nodes, serve algorithms that walk the graph.
    """

    nodes: tuple[str, ...]
    directed: tuple[Pair, ...]
    bidirected: tuple[Pair, ...]
    undirected: tuple[Pair, ...]
    parent_map: Adjacency
    child_map: Adjacency
    sibling_map: Adjacency
    neighbour_map: Adjacency
    _rank: Mapping[str, int]
    _arrow_order: tuple[str, ...]

    def __init__(
        self,
        nodes: Nodes,
        directed: Iterable[Any],
        bidirected: Iterable[Any],
        undirected: Iterable[Any],
    ) -> None:
        arrows = _pairs(directed, DIRECTED)
        arcs = _pairs(bidirected, BIDIRECTED)
        lines = _pairs(undirected, UNDIRECTED)
        names = tuple(dict.fromkeys(chain(as_names(nodes), *arrows, *arcs, *lines)))
        for name in names:
            check_name(name)
        children = _adjacency(names, arrows)
        vars(self).update(
            nodes=names,
            directed=arrows,
            bidirected=arcs,
            undirected=lines,
            parent_map=_adjacency(names, _reversed(arrows)),
            child_map=children,
            sibling_map=_adjacency(names, arcs, _reversed(arcs)),
            neighbour_map=_adjacency(names, lines, _reversed(lines)),
            _rank={name: rank for rank, name in enumerate(names)},
            _arrow_order=tuple(sorted_pieces([[name] for name in names], children)),
        )
        if len(self._arrow_order) < len(names):
            cycle = self._cycle(self._arrow_order, None)
            raise CycleError(
                f"the arrows form a cycle, {cycle}. Remove one, or give a variable that acts "
                "at two times two nodes.",
                cycle,
            )

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A Graph never changes; its with_ and without_ methods give a copy.")

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)

    def __contains__(self, node: object) -> bool:
        return str(node) in self._rank

    @property
    def edges(self) -> tuple[Edge, ...]:
        """Every edge as (tail, kind, head), where kind is "->", "<->" or "--"."""
        kinds = {DIRECTED: self.directed, BIDIRECTED: self.bidirected, UNDIRECTED: self.undirected}
        return tuple((tail, kind, head) for kind, pairs in kinds.items() for tail, head in pairs)

    def resolve(self, nodes: Nodes, what: str = "node") -> tuple[str, ...]:
        """The names of one node or several, in the order given; an error if any is unknown.

        Parameters
        ----------
        nodes
            One node or several.
        what
            What an error should call them, such as "covariate".
        """
        names = as_names(nodes)
        unknown = [name for name in names if name not in self._rank]
        if unknown:
            hint = did_you_mean(unknown[0], self.nodes) or f" Its nodes are {listed(self.nodes)}."
            subject = f"{what} {listed(unknown)} is" if len(unknown) == 1 else ""
            subject = subject or f"{what}s {listed(unknown)} are"
            raise GraphError(f"The {subject} not in the graph.{hint}")
        return names

    def ordered(self, nodes: Iterable[str]) -> tuple[str, ...]:
        """The given `nodes` in the graph's own order."""
        return tuple(sorted(nodes, key=self._rank.__getitem__))

    def parents(self, nodes: Nodes) -> tuple[str, ...]:
        """The nodes outside `nodes` with an arrow into them."""
        return self._beside(nodes, self.parent_map)

    def children(self, nodes: Nodes) -> tuple[str, ...]:
        """The nodes outside `nodes` with an arrow from them."""
        return self._beside(nodes, self.child_map)

    def siblings(self, nodes: Nodes) -> tuple[str, ...]:
        """The nodes outside `nodes` joined to them by `<->`."""
        return self._beside(nodes, self.sibling_map)

    def neighbours(self, nodes: Nodes) -> tuple[str, ...]:
        """The nodes outside `nodes` joined to them by `--`."""
        return self._beside(nodes, self.neighbour_map)

    def ancestors(self, nodes: Nodes) -> tuple[str, ...]:
        """The `nodes` themselves and all with a directed path to them."""
        return self.ordered(reach(self.resolve(nodes), self.parent_map))

    def descendants(self, nodes: Nodes) -> tuple[str, ...]:
        """The `nodes` themselves and all with a directed path from them."""
        return self.ordered(reach(self.resolve(nodes), self.child_map))

    def anterior(self, nodes: Nodes) -> tuple[str, ...]:
        """The `nodes` themselves and all that lead to them by `--` and forward arrows."""
        return self.ordered(reach(self.resolve(nodes), self.parent_map, self.neighbour_map))

    def blocks(self) -> tuple[tuple[str, ...], ...]:
        """The sets of two or more nodes that `--` edges connect."""
        members = (node for node in self.nodes if self.neighbour_map[node])
        return tuple(map(self.ordered, components(members, self.neighbour_map)))

    def districts(self) -> tuple[tuple[str, ...], ...]:
        """The sets that `<->` edges connect, with every other node outside the blocks alone."""
        members = (n for n in self.nodes if self.sibling_map[n] or not self.neighbour_map[n])
        return tuple(map(self.ordered, components(members, self.sibling_map)))

    def topological_order(self) -> tuple[str, ...]:
        """The nodes with every arrow pointing forwards and each block's members together."""
        if (cycle := self.partially_directed_cycle()) is not None:
            raise GraphError(f"The nodes have no causal order, because of the cycle {cycle}.")
        return self._block_order

    def partially_directed_cycle(self) -> Path | None:
        """A cycle of `--` edges and at least one forward arrow, or None if there is none."""
        if len(self._block_order) == len(self.nodes):
            return None
        return self._cycle(self._block_order, self.neighbour_map)

    @cached_property
    def segregation_fault(self) -> str | None:
        """Why the graph is not segregated, or None if it is, as every DAG and chain graph is."""
        for node in chain(*self.undirected):
            if self.sibling_map[node]:
                sibling, neighbour = self.sibling_map[node][0], self.neighbour_map[node][0]
                path = Path((sibling, node, neighbour), (BIDIRECTED, UNDIRECTED))
                return f"{node} touches both a <-> and a -- edge, in {path}"
        cycle = self.partially_directed_cycle()
        return None if cycle is None else f"it has the partially directed cycle {cycle}"

    @cached_property
    def _block_order(self) -> tuple[str, ...]:
        if not self.undirected:
            return self._arrow_order
        pieces = list(map(self.ordered, components(self.nodes, self.neighbour_map)))
        return tuple(sorted_pieces(pieces, self.child_map))

    def _cycle(self, placed: Iterable[str], neighbours: Adjacency | None) -> Path:
        stuck = self.ordered(self._rank.keys() - set(placed))
        nodes = cycle_among(stuck, self.parent_map, neighbours)
        arrows = set(self.directed)
        links = [DIRECTED if pair in arrows else UNDIRECTED for pair in pairwise(nodes)]
        return Path(tuple(nodes), tuple(links))

    def _beside(self, nodes: Nodes, step: Adjacency) -> tuple[str, ...]:
        names = self.resolve(nodes)
        return self.ordered({other for name in names for other in step[name]}.difference(names))
