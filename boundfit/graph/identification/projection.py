"""Latent and segregated projection: the graph of the measured nodes alone."""

from boundfit.core.errors import GraphError, listed
from boundfit.graph.core import Graph
from boundfit.graph.identification.kinds import Verdict
from boundfit.graph.identification.masks import members, number
from boundfit.graph.names import Nodes
from boundfit.graph.reading import as_graph


def is_block_safe(graph: Graph | str, hidden: Nodes | None = None) -> Verdict:
    """Whether no hidden node is in a block or is a parent of one.

    Parameters
    ----------
    graph
        A graph or its text.
    hidden
        One node or several; by default, the graph's latent nodes.
    """
    graph = as_graph(graph)
    lines = graph.neighbour_map
    for node in graph.latent if hidden is None else graph.resolve(hidden):
        if lines[node]:
            return Verdict(f"{node} is in a block, by {node} -- {lines[node][0]}")
        for child in graph.child_map[node]:
            if lines[child]:
                path = f"{node} -> {child} -- {lines[child][0]}"
                return Verdict(f"{node} is a parent of a block, by {path}")
    return Verdict()


def check_projectable(graph: Graph) -> None:
    """Refuse a graph whose measured nodes have no segregated graph with a causal meaning."""
    if graph.segregation_fault:
        raise GraphError(
            f"The graph must be segregated, but {graph.segregation_fault}. A -- edge stands for "
            "feedback at equilibrium; write <-> for a hidden common cause."
        )
    if graph.latent and not (safe := is_block_safe(graph)):
        raise GraphError(
            f"The latent nodes must be block-safe, but {safe.reason}. Measure that node, or, if "
            "the block's members share a cause and do not affect each other, write <-> for --."
        )


def project(graph: Graph | str, hidden: Nodes = ()) -> Graph:
    """The graph of the measured nodes: the latent projection, or with `--` the segregated one.

    It has u -> v if a directed path leads from u to v through hidden nodes only, and u <-> v if
    such paths lead to both from one hidden cause. Roles and positions are kept, and so are an
    arrow's bounds if its head has no hidden parent.

    Parameters
    ----------
    graph
        A segregated graph, such as a DAG or a chain graph, or its text. No hidden node may be in
        a block or be a parent of one.
    hidden
        Nodes to hide as well as the graph's latent ones.

    Examples
    --------
    >>> project("U [latent]; U -> A; U -> Y; A -> Y").edges
    (('A', '->', 'Y'), ('A', '<->', 'Y'))
    """
    graph = as_graph(graph)
    if hidden := graph.resolve(hidden, "hidden node"):
        graph = graph.with_roles(latent=graph.latent + hidden)
    check_projectable(graph)
    if not graph.latent:
        return graph
    if selected := graph.ordered(set(graph.selected).intersection(graph.latent)):
        raise GraphError(
            f"{listed(selected)} is selected on, so it cannot be projected out: that would hide "
            "the selection. Remove its latent mark."
        )
    nodes = number(graph)
    nodes = nodes.hiding(nodes.mask(graph.latent))
    arrows, arcs = [], []
    for node in members(nodes.visible):
        name = nodes.names[node]
        arrows += [(parent, name) for parent in nodes.named(nodes.parents[node])]
        arcs += [(other, name) for other in nodes.named(nodes.siblings[node] & (1 << node) - 1)]
    measured = graph.without_nodes(graph.latent)
    changed = set(graph.children(graph.latent))
    altered = [arrow for arrow in measured.bounds if arrow[1] in changed]
    return measured.without_edges(altered).with_edges(arrows, arcs)
