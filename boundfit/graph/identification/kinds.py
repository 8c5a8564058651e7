"""The kinds of graph, and the undirected structure of chain graphs."""

from dataclasses import dataclass
from itertools import chain, combinations

from boundfit.core.errors import GraphError
from boundfit.core.text import paragraph
from boundfit.graph.core import Graph
from boundfit.graph.edges import BIDIRECTED, DIRECTED, UNDIRECTED
from boundfit.graph.reading import as_graph


@dataclass(frozen=True, repr=False)
class Verdict:
    """A yes or a no, which `if` understands, with the reason for a no.

    Parameters
    ----------
    reason
        Why the answer is no; None if it is yes.
    """

    reason: str | None = None

    def __bool__(self) -> bool:
        return self.reason is None

    def __eq__(self, other: object) -> bool:
        if isinstance(other, bool):
            return bool(self) == other
        return isinstance(other, Verdict) and self.reason == other.reason

    def __hash__(self) -> int:
        return hash(bool(self))

    def __repr__(self) -> str:
        return "True" if self else paragraph(f"False: {self.reason}")

    def require(self, need: str) -> None:
        """Raise a `GraphError` that gives `need` and then the reason, if the answer is no."""
        if not self:
            raise GraphError(f"{need}, but {self.reason}.")


def _without(graph: Graph | str, *kinds: str) -> Verdict:
    """Whether a graph is segregated and has no edges of some kinds."""
    graph = as_graph(graph)
    edges = {DIRECTED: graph.directed, BIDIRECTED: graph.bidirected, UNDIRECTED: graph.undirected}
    for kind in kinds:
        for tail, head in edges[kind][:1]:
            return Verdict(f"it has the edge {tail} {kind} {head}")
    return Verdict(graph.segregation_fault)


def is_dag(graph: Graph | str) -> Verdict:
    """Whether a graph has arrows only.

    Parameters
    ----------
    graph
        A graph or its text.

    Examples
    --------
    >>> is_dag("A -> Y; A <-> Y")
    False: it has the edge A <-> Y
    """
    return _without(graph, BIDIRECTED, UNDIRECTED)


def is_admg(graph: Graph | str) -> Verdict:
    """Whether a graph is an acyclic directed mixed graph: one with `->` and `<->` edges only.

    Parameters
    ----------
    graph
        A graph or its text.
    """
    return _without(graph, UNDIRECTED)


def is_chain_graph(graph: Graph | str) -> Verdict:
    """Whether a graph has `->` and `--` edges only, and no partially directed cycle.

    Parameters
    ----------
    graph
        A graph or its text.
    """
    return _without(graph, BIDIRECTED)


def is_undirected(graph: Graph | str) -> Verdict:
    """Whether a graph has `--` edges only.

    Parameters
    ----------
    graph
        A graph or its text.
    """
    return _without(graph, DIRECTED, BIDIRECTED)


def is_segregated(graph: Graph | str) -> Verdict:
    """Whether a graph has no partially directed cycle, and no node with both `<->` and `--`.

    Parameters
    ----------
    graph
        A graph or its text.
    """
    return _without(graph)


def cliques(graph: Graph | str) -> tuple[tuple[str, ...], ...]:
    """The maximal sets of nodes that `--` edges join in pairs. A node with none is one alone.

    Parameters
    ----------
    graph
        A graph or its text.
    """
    import networkx

    graph = as_graph(graph)
    rank = {node: index for index, node in enumerate(graph.nodes)}
    lines = networkx.Graph(graph.undirected)
    lines.add_nodes_from(graph.nodes)
    found = map(graph.ordered, networkx.find_cliques(lines))
    return tuple(sorted(found, key=lambda clique: [rank[node] for node in clique]))


def augmented_graph(graph: Graph | str) -> Graph:
    """The undirected graph that joins adjacent nodes, and the parents of each block.

    A node outside the blocks counts as a block of one, so a DAG gives its moral graph. With `<->`
    edges, the members and parents of each district are all joined too.

    Parameters
    ----------
    graph
        A segregated graph or its text.
    """
    graph = as_graph(graph)
    is_segregated(graph).require("Only a segregated graph can be augmented")
    families = chain(
        map(graph.parents, graph.blocks()),
        (district + graph.parents(district) for district in graph.districts()),
    )
    married = chain.from_iterable(combinations(family, 2) for family in families)
    return Graph(undirected=chain(graph.directed, graph.undirected, married), nodes=graph.nodes)
