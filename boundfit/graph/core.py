"""The one graph class: a structure with roles, edge bounds and a layout."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from boundfit.core.errors import GraphError, listed
from boundfit.graph.edges import (
    BIDIRECTED,
    DIRECTED,
    UNBOUNDED,
    UNDIRECTED,
    EdgeBounds,
    Pair,
    as_edge_bounds,
    edge_key,
)
from boundfit.graph.layout import NO_LAYOUT, Layout
from boundfit.graph.names import Nodes, as_names
from boundfit.graph.structure import Structure, as_pair

if TYPE_CHECKING:
    import networkx
    from matplotlib.axes import Axes

ROLES = ("exposure", "outcome", "latent", "adjusted", "selected")
_EDGE_LISTS = {"directed": DIRECTED, "bidirected": BIDIRECTED, "undirected": UNDIRECTED}

Pairs = Iterable[tuple[Any, Any]]


class Graph(Structure):
    """An immutable causal graph with `->`, `<->` and `--` edges, roles and edge bounds.

    Each argument becomes an attribute of the same name. Two graphs are equal if they have the
    same nodes, edges, roles and bounds, whatever their order and layout. The arrows may not
    form a cycle.

    Parameters
    ----------
    directed
        Pairs (cause, effect), one for each arrow.
    bidirected
        Pairs that share a latent common cause, about which nothing more is known.
    undirected
        Pairs that affect each other.
    nodes
        Nodes to put first, or to add although no edge touches them.
    exposure, outcome
        The default treatment and outcome of an analysis.
    latent
        The nodes that were not measured.
    adjusted
        Nodes that belong to every adjustment set.
    selected
        Nodes that the study's design conditions on.
    bounds
        For an arrow (cause, effect), its pair (lower, upper) or its `EdgeBounds`.
    layout
        Where things are drawn.

    Examples
    --------
    >>> graph = Graph([("U", "A"), ("U", "Y"), ("A", "Y")], latent="U")
    >>> graph.with_bounds("U", "Y", lower=1, upper=2).edge_bounds("U", "Y").sign
    1
    """

    exposure: tuple[str, ...]
    outcome: tuple[str, ...]
    latent: tuple[str, ...]
    adjusted: tuple[str, ...]
    selected: tuple[str, ...]
    bounds: Mapping[Pair, EdgeBounds]
    layout: Layout

    def __init__(
        self,
        directed: Pairs = (),
        bidirected: Pairs = (),
        undirected: Pairs = (),
        *,
        nodes: Nodes = (),
        exposure: Nodes = (),
        outcome: Nodes = (),
        latent: Nodes = (),
        adjusted: Nodes = (),
        selected: Nodes = (),
        bounds: Mapping[Any, EdgeBounds | tuple[float, float]] | None = None,
        layout: Layout = NO_LAYOUT,
    ) -> None:
        super().__init__(nodes, directed, bidirected, undirected)
        for role, holders in zip(
            ROLES, (exposure, outcome, latent, adjusted, selected), strict=True
        ):
            vars(self)[role] = self.ordered(self.resolve(holders, f"{role} node"))
        if not isinstance(layout, Layout):
            raise GraphError("layout must be a Layout. For a mapping, use with_positions().")
        if layout != NO_LAYOUT:
            layout = layout.restricted(chain(self.nodes, self.edges))
        vars(self).update(bounds=self._checked_bounds(bounds or {}), layout=layout)

    @property
    def measured(self) -> tuple[str, ...]:
        """The nodes that are not latent."""
        return self.ordered(set(self.nodes).difference(self.latent))

    def edge_bounds(self, tail: str, head: str) -> EdgeBounds:
        """The bounds on `tail` -> `head`: (0, inf) if none were given, (1, 1) with no arrow."""
        (tail,), (head,) = self.resolve(tail), self.resolve(head)
        if (tail, head) in self._arrows:
            return self.bounds.get((tail, head), UNBOUNDED)
        return EdgeBounds(1, 1)

    def with_edges(
        self, directed: Pairs = (), bidirected: Pairs = (), undirected: Pairs = ()
    ) -> "Graph":
        """A copy with more edges, and with any new nodes that they name.

        Parameters
        ----------
        directed, bidirected, undirected
            The pairs to join by `->`, `<->` and `--`.
        """
        added = Graph(directed, bidirected, undirected)
        return self._replace(
            **{name: getattr(self, name) + getattr(added, name) for name in _EDGE_LISTS}
        )

    def without_edges(
        self, directed: Pairs = (), bidirected: Pairs = (), undirected: Pairs = ()
    ) -> "Graph":
        """A copy without some edges. Their nodes stay.

        Parameters
        ----------
        directed, bidirected, undirected
            The pairs whose `->`, `<->` and `--` edges go.
        """
        removed = Graph(directed, bidirected, undirected)
        if absent := sorted(set(removed.edges).difference(self.edges)):
            raise GraphError(f"The graph has no edge {listed(map(' '.join, absent))}.")
        gone = set(removed.edges)
        return self._keeping(self.nodes, [edge for edge in self.edges if edge not in gone])

    def with_nodes(self, nodes: Nodes) -> "Graph":
        """A copy that also has `nodes`."""
        return self._replace(nodes=self.nodes + as_names(nodes))

    def without_nodes(self, nodes: Nodes) -> "Graph":
        """A copy without `nodes` and their edges."""
        return self.subgraph(set(self.nodes).difference(self.resolve(nodes)))

    def subgraph(self, nodes: Nodes) -> "Graph":
        """The graph on just `nodes`, with the edges, roles and bounds among them."""
        kept = set(self.resolve(nodes))
        edges = [edge for edge in self.edges if edge[0] in kept and edge[2] in kept]
        return self._keeping(self.ordered(kept), edges)

    def with_bounds(
        self,
        tail: str,
        head: str,
        *,
        lower: float = 0.0,
        upper: float = math.inf,
        lower_neg: float = 0.0,
        upper_neg: float = math.inf,
    ) -> "Graph":
        """A copy in which one arrow has these bounds in place of all its old ones.

        Parameters
        ----------
        tail, head
            The arrow's ends.
        lower, upper
            Limits on the factor by which raising `tail` multiplies pr(`head` > v).
        lower_neg, upper_neg
            The same for pr(`head` < v).
        """
        new = EdgeBounds(lower, upper, lower_neg, upper_neg)
        return self._replace(bounds={**self.bounds, as_pair((tail, head)): new})

    def with_roles(
        self,
        *,
        exposure: Nodes | None = None,
        outcome: Nodes | None = None,
        latent: Nodes | None = None,
        adjusted: Nodes | None = None,
        selected: Nodes | None = None,
    ) -> "Graph":
        """A copy in which each role that is given passes to just those nodes.

        Parameters
        ----------
        exposure, outcome, latent, adjusted, selected
            One node or several; an empty list clears the role.
        """
        roles = zip(ROLES, (exposure, outcome, latent, adjusted, selected), strict=True)
        return self._replace(**{role: nodes for role, nodes in roles if nodes is not None})

    def with_positions(self, positions: Mapping[str, tuple[float, float]]) -> "Graph":
        """A copy drawn at `positions`, a point (x, y) for each node with y growing downwards."""
        self.resolve(positions)
        return self._replace(layout=Layout(positions, notes=self.layout.notes))

    def to_dagitty(self) -> str:
        """The graph as text that both dagitty and `parse_graph` read."""
        from boundfit.graph.writing import to_dagitty

        return to_dagitty(self)

    def to_networkx(self) -> "networkx.DiGraph":
        """The graph in networkx, with roles, bounds and positions as attributes.

        A graph of arrows alone gives a `DiGraph`. Any other gives a `MultiDiGraph`, which holds
        each `<->` and `--` edge in both directions. Each edge's `kind` says which it is.
        """
        from boundfit.graph.conversion import to_networkx

        return to_networkx(self)

    @staticmethod
    def from_networkx(graph: "networkx.Graph") -> "Graph":
        """Read a networkx `graph` with the attributes that `to_networkx` writes.

        An edge without a `kind` is `->` in a directed graph and `--` in an undirected one.
        """
        from boundfit.graph.conversion import from_networkx

        return from_networkx(graph)

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the graph with its bounds, at its own positions or else in layers.

        Parameters
        ----------
        ax
            The matplotlib axes to draw on; by default, those of a new figure.
        """
        from boundfit.graph.drawing import plot_graph

        return plot_graph(self, ax)

    def _repr_svg_(self) -> str | None:
        from boundfit.graph.drawing import notebook_svg

        return notebook_svg(self)

    def __repr__(self) -> str:
        from boundfit.graph.writing import summary

        return summary(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __getstate__(self) -> dict[str, Any]:
        names = ("nodes", *_EDGE_LISTS, *ROLES, "layout")
        return {name: getattr(self, name) for name in names} | {"bounds": dict(self.bounds)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Graph.__init__(self, **state)

    @cached_property
    def _identity(self) -> tuple[frozenset[Any], ...]:
        roles = (getattr(self, role) for role in ROLES)
        return tuple(map(frozenset, (self.nodes, self.edges, self.bounds.items(), *roles)))

    @cached_property
    def _arrows(self) -> frozenset[Pair]:
        return frozenset(self.directed)

    def _checked_bounds(self, bounds: Mapping[Any, Any]) -> Mapping[Pair, EdgeBounds]:
        if not isinstance(bounds, Mapping):
            raise GraphError("bounds must map arrows to their bounds, as in {('U', 'Y'): (1, 2)}.")
        checked = {}
        for edge, value in bounds.items():
            tail, head = pair = as_pair(edge)
            if pair not in self._arrows:
                self.resolve(pair)
                hint = ""
                if edge_key(tail, BIDIRECTED, head) in self.edges:
                    hint = " To bound a <-> edge, draw its cause as a latent node."
                raise GraphError(f"The graph has no arrow {tail} -> {head} to bound.{hint}")
            if (edge_bounds := as_edge_bounds(value, pair)) != UNBOUNDED:
                checked[pair] = edge_bounds
        return MappingProxyType(checked)

    def _replace(self, **changes: Any) -> "Graph":
        return Graph(**self.__getstate__() | changes)

    def _keeping(self, nodes: tuple[str, ...], edges: list[tuple[str, str, str]]) -> "Graph":
        kept = set(nodes)
        pairs = {
            name: [(tail, head) for tail, link, head in edges if link == kind]
            for name, kind in _EDGE_LISTS.items()
        }
        return self._replace(
            nodes=nodes,
            bounds={pair: self.bounds[pair] for pair in pairs["directed"] if pair in self.bounds},
            **pairs,
            **{role: kept.intersection(getattr(self, role)) for role in ROLES},
        )
