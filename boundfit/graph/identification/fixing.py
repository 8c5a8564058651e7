"""Conditional graphs, and the fixing operation that leads from one to the next.

A conditional graph has random nodes, and fixed nodes that only send arrows. A random node is
fixable if no other member of its district descends from it. A set is reachable if all the other
random nodes can be fixed in some order, and intrinsic if it is then one district.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from boundfit.core.errors import GraphError, listed
from boundfit.core.text import paragraph
from boundfit.graph.core import Graph
from boundfit.graph.identification.expressions import Factor
from boundfit.graph.identification.kernels import kernel_along, route_to
from boundfit.graph.identification.kinds import Verdict
from boundfit.graph.identification.masks import Mask, Numbering, beside, members, number, pieces
from boundfit.graph.identification.notation import Formula
from boundfit.graph.identification.projection import project
from boundfit.graph.identification.simplify import Algebra
from boundfit.graph.names import Nodes


@dataclass(frozen=True, repr=False)
class ConditionalGraph:
    """A graph some of whose nodes are fixed: a CADMG or a conditional chain graph.

    Parameters
    ----------
    graph
        All the nodes and edges.
    fixed
        The nodes that are held at given values. They only send arrows.
    """

    graph: Graph
    fixed: tuple[str, ...]

    @property
    def random(self) -> tuple[str, ...]:
        """The nodes that are not fixed."""
        return self.graph.ordered(set(self.graph.nodes).difference(self.fixed))

    def districts(self) -> tuple[tuple[str, ...], ...]:
        """The districts of the random nodes."""
        fixed = set(self.fixed)
        return tuple(nodes for nodes in self.graph.districts() if nodes[0] not in fixed)

    def __repr__(self) -> str:
        return f"{self.graph!r}\n{paragraph(', '.join(self.fixed) or 'none', 'Fixed:')}"


AnyGraph = Graph | ConditionalGraph | str


def _conditioned(graph: Graph, random: Iterable[str], fixed: Iterable[str]) -> ConditionalGraph:
    """The graph of some random and fixed nodes, less the edges that do not leave a fixed one."""
    held = set(fixed)
    graph = graph.subgraph([*random, *held])
    graph = graph.without_edges(
        [arrow for arrow in graph.directed if arrow[1] in held],
        [arc for arc in graph.bidirected if not held.isdisjoint(arc)],
        [line for line in graph.undirected if not held.isdisjoint(line)],
    )
    return ConditionalGraph(graph, graph.ordered(held))


def induced_cadmg(graph: Graph | str) -> ConditionalGraph:
    """The conditional ADMG of the nodes outside the blocks, with their other parents fixed.

    Parameters
    ----------
    graph
        A segregated graph or its text. Latent nodes are projected out first.
    """
    graph = project(graph)
    random = [node for node in graph.nodes if not graph.neighbour_map[node]]
    return _conditioned(graph, random, graph.parents(random))


def induced_ccg(graph: Graph | str) -> ConditionalGraph:
    """The conditional chain graph of the nodes in blocks, with their other parents fixed.

    Parameters
    ----------
    graph
        A segregated graph or its text. Latent nodes are projected out first.
    """
    graph = project(graph)
    random = [node for node in graph.nodes if graph.neighbour_map[node]]
    return _conditioned(graph, random, graph.parents(random))


class _Fixing:
    """The nodes of a graph that fixing acts on: those neither fixed already nor in a block."""

    def __init__(self, graph: AnyGraph) -> None:
        if isinstance(graph, ConditionalGraph):
            self.graph, self.fixed = graph.graph, graph.fixed
        else:
            self.graph, self.fixed = project(graph), ()
        self.nodes = number(self.graph)
        self.random = self.nodes.visible & ~self.nodes.in_blocks & ~self.nodes.mask(self.fixed)

    def chosen(self, nodes: Nodes) -> Mask:
        mask = self.nodes.mask(self.graph.resolve(nodes))
        if other := self.nodes.named(mask & ~self.random):
            raise GraphError(
                f"Fixing acts on random nodes outside the blocks, but {listed(other)} is fixed "
                "already or has a -- edge."
            )
        return mask

    def named(self, mask: Mask) -> tuple[str, ...]:
        return self.graph.ordered(self.nodes.named(mask))

    def order(self, keep: Mask) -> tuple[list[int], Mask]:
        """Fix all that can be outside `keep`. Fixing one node never stops another being fixed."""
        order: list[int] = []
        random = self.random
        while fixed := _sweep(self.nodes, random, random & ~keep):
            order += fixed
            random &= ~sum(1 << node for node in fixed)
        return order, random

    def reachable(self, keep: Mask) -> Verdict:
        if stuck := self.named(self.order(keep)[1] & ~keep):
            return Verdict(
                f"{listed(stuck)} cannot be fixed, having a descendant in the same district"
            )
        return Verdict()

    def search(
        self, starts: list[Mask], parts: Callable[[Mask], list[Mask]]
    ) -> Iterator[tuple[str, ...]]:
        queue, seen = list(starts), set(starts)
        for random in queue:
            yield self.named(random)
            for node in _sweep(self.nodes, random, random, one_at_a_time=True):
                fresh = [part for part in parts(random ^ 1 << node) if part not in seen]
                seen.update(fresh)
                queue += fresh


def _sweep(nodes: Numbering, random: Mask, among: Mask, one_at_a_time: bool = False) -> list[int]:
    """The nodes that can be fixed in turn, from last to first, or else each on its own."""
    district = {node: part for part in pieces(random, nodes.siblings) for node in members(part)}
    descendants = dict.fromkeys(district, 0)
    fixable = []
    for node in reversed(members(random)):
        if among >> node & 1 and not descendants[node] & district[node]:
            fixable.append(node)
            if not one_at_a_time:
                continue
        for parent in members(nodes.parents[node] & random):
            descendants[parent] |= descendants[node] | 1 << node
    return fixable


def fixable_nodes(graph: AnyGraph) -> tuple[str, ...]:
    """The random nodes from which no other member of their district descends.

    Parameters
    ----------
    graph
        A conditional graph; or a segregated graph or its text, which stands for its induced
        CADMG, so that descent through a block does not count.
    """
    state = _Fixing(graph)
    found = _sweep(state.nodes, state.random, state.random, one_at_a_time=True)
    return state.named(sum(1 << node for node in found))


def fix(graph: AnyGraph, nodes: Nodes) -> ConditionalGraph:
    """Fix some nodes, in any valid order: delete the edges with an arrowhead at them.

    Parameters
    ----------
    graph
        A conditional graph; or a segregated graph or its text, for its induced CADMG.
    nodes
        One node or several.

    Examples
    --------
    >>> fix("A -> M -> Y; A <-> Y", ["M", "A"]).graph.edges
    (('M', '->', 'Y'),)
    """
    state = _Fixing(graph)
    chosen = state.chosen(nodes)
    state.reachable(state.random & ~chosen).require("Each node must be fixable in its turn")
    start = graph if isinstance(graph, ConditionalGraph) else induced_cadmg(state.graph)
    return _conditioned(start.graph, start.random, start.fixed + state.named(chosen))


def fixing_order(graph: AnyGraph, nodes: Nodes) -> tuple[str, ...] | None:
    """An order in which to fix all the random nodes but `nodes`, or None if there is none.

    Parameters
    ----------
    graph
        A conditional graph; or a segregated graph or its text, for its induced CADMG.
    nodes
        The nodes to reach.
    """
    state = _Fixing(graph)
    keep = state.chosen(nodes)
    order, left = state.order(keep)
    return tuple(state.nodes.names[node] for node in order) if left == keep else None


def is_reachable(graph: AnyGraph, nodes: Nodes) -> Verdict:
    """Whether all the random nodes but `nodes` can be fixed in some order.

    Parameters
    ----------
    graph
        A conditional graph; or a segregated graph or its text, for its induced CADMG.
    nodes
        One node or several.
    """
    state = _Fixing(graph)
    return state.reachable(state.chosen(nodes))


def is_intrinsic(graph: AnyGraph, nodes: Nodes) -> Verdict:
    """Whether `nodes` are reachable, and form one district once they are reached.

    Parameters
    ----------
    graph
        A conditional graph; or a segregated graph or its text, for its induced CADMG.
    nodes
        One node or several.
    """
    state = _Fixing(graph)
    keep = state.chosen(nodes)
    if (count := len(pieces(keep, state.nodes.siblings))) != 1:
        return Verdict(f"the nodes form {count} districts, not one")
    return state.reachable(keep)


def reachable_sets(graph: AnyGraph) -> Iterator[tuple[str, ...]]:
    """Each non-empty reachable set, largest first. There may be 2^n, so they come one by one.

    Parameters
    ----------
    graph
        A conditional graph; or a segregated graph or its text, for its induced CADMG.
    """
    state = _Fixing(graph)

    def whole(mask: Mask) -> list[Mask]:
        return [mask] if mask else []

    return state.search(whole(state.random), whole)


def intrinsic_sets(graph: AnyGraph) -> Iterator[tuple[str, ...]]:
    """Each intrinsic set, the districts first. There may be very many, so they come one by one.

    Parameters
    ----------
    graph
        A conditional graph; or a segregated graph or its text, for its induced CADMG.
    """
    state = _Fixing(graph)

    def districts(mask: Mask) -> list[Mask]:
        return pieces(mask, state.nodes.siblings)

    return state.search(districts(state.random), districts)


def kernel(graph: Graph | str, nodes: Nodes) -> Formula:
    """The kernel q(nodes | their parents) that is left when all other random nodes are fixed.

    Parameters
    ----------
    graph
        A segregated graph or its text.
    nodes
        A reachable set of its induced CADMG.

    Examples
    --------
    >>> kernel("A -> M -> Y; A <-> Y", "Y")
    q(Y | M) = Σ_a p(a) p(Y | a, M)
    """
    state = _Fixing(project(graph))
    keep = state.chosen(nodes)
    state.reachable(keep).require("Only a reachable set has a kernel")
    return kernel_formula(state.nodes, keep)


def kernel_formula(nodes: Numbering, reachable: Mask) -> Formula:
    """A reachable set's kernel, which is the product of its districts' kernels."""
    algebra = Algebra(nodes)
    routes = [route_to(nodes, district) for district in pieces(reachable, nodes.siblings)]
    product = algebra.product(kernel_along(algebra, route) for route in routes)
    return Formula(nodes.names, family(nodes, reachable, "q"), algebra.tidied(product))


def family(nodes: Numbering, mask: Mask, symbol: str) -> Factor:
    """A function of a set given its parents."""
    return Factor(mask, beside(mask, nodes.parents) & ~mask, symbol=symbol)
