"""A graph to and from networkx."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any

import networkx

from boundfit.core.errors import GraphError
from boundfit.graph.attributes import NOTES, is_observed, role_named
from boundfit.graph.core import ROLES, Graph
from boundfit.graph.edges import (
    BIDIRECTED,
    BOUND_NAMES,
    DIRECTED,
    KINDS,
    UNDIRECTED,
    Edge,
    EdgeBounds,
    Pair,
    edge_key,
)
from boundfit.graph.layout import Layout
from boundfit.graph.names import as_name, as_names

# The other spellings are dagitty's and those of other Python packages.
_ROLE_WORDS = (*ROLES, "unobserved", "unmeasured", "hidden")
_OBSERVED_WORDS = ("observed", "measured")
_NODE_WORDS = (*_ROLE_WORDS, *_OBSERVED_WORDS)
_NEARLY_THE_SAME = 0.82


def to_networkx(graph: Graph) -> networkx.DiGraph:
    """See `Graph.to_networkx`."""
    layout = graph.layout
    result = networkx.MultiDiGraph() if graph.bidirected or graph.undirected else networkx.DiGraph()
    if layout.box is not None:
        result.graph["bb"] = layout.box
    result.add_nodes_from((node, dict(layout.notes.get(node, ()))) for node in graph.nodes)
    networkx.set_node_attributes(result, dict(layout.positions), "pos")
    for role in ROLES:
        networkx.set_node_attributes(result, dict.fromkeys(getattr(graph, role), True), role)
    for edge in graph.edges:
        tail, kind, head = edge
        attributes: dict[str, Any] = {"kind": kind, **dict(layout.notes.get(edge, ()))}
        if edge in layout.bends:
            attributes["pos"] = layout.bends[edge]
        if kind != DIRECTED:
            result.add_edge(head, tail, **attributes)
        elif (tail, head) in graph.bounds:
            attributes |= graph.bounds[tail, head].stated()
        result.add_edge(tail, head, **attributes)
    return result


def from_networkx(source: networkx.Graph) -> Graph:
    """See `Graph.from_networkx`."""
    if not isinstance(source, networkx.Graph):
        raise GraphError(f"Expected a networkx graph, not {type(source).__name__}.")
    nodes = {as_name(node): attributes for node, attributes in source.nodes(data=True)}
    if len(nodes) < len(source):
        raise GraphError("Two nodes, such as 1 and '1', have the same name. Rename one.")
    edges: dict[Edge, dict[str, Any]] = {}
    bounds: dict[Pair, EdgeBounds] = {}
    for tail, head, attributes in source.edges(data=True):
        edge = edge_key(as_name(tail), _kind(source, attributes), as_name(head))
        edges[edge] = attributes
        stated = _bounds(edge, attributes)
        if stated is not None and bounds.setdefault((edge[0], edge[2]), stated) != stated:
            raise GraphError(f"{' '.join(edge)} appears twice, with different bounds.")
    items: list[tuple[Any, dict[str, Any]]] = [*nodes.items(), *edges.items()]
    layout = Layout(
        {node: held["pos"] for node, held in nodes.items() if "pos" in held},
        {edge: held["pos"] for edge, held in edges.items() if "pos" in held},
        source.graph.get("bb"),
        {item: notes for item, held in items if (notes := _notes(held))},
    )
    _refuse_misspellings({name for held in nodes.values() for name in held}, _NODE_WORDS)
    held_roles = {node: _roles(node, held) for node, held in nodes.items()}
    roles: dict[str, Any] = {
        role: [node for node, held in held_roles.items() if role in held] for role in ROLES
    }
    # Before it had roles, pgmpy kept the latent nodes on the graph itself.
    for latents in (getattr(source, "latents", None), source.graph.get("latents")):
        roles["latent"] += [node for node in as_names(latents or ()) if node in nodes]
    directed, bidirected, undirected = (
        [(tail, head) for tail, link, head in edges if link == kind]
        for kind in (DIRECTED, BIDIRECTED, UNDIRECTED)
    )
    return Graph(
        directed, bidirected, undirected, nodes=nodes, bounds=bounds, layout=layout, **roles
    )


def _kind(source: networkx.Graph, attributes: dict[str, Any]) -> str:
    kind = attributes.get("kind", DIRECTED if source.is_directed() else UNDIRECTED)
    if kind not in KINDS:
        raise GraphError(f"An edge's kind is '->', '<->' or '--', not {kind!r}.")
    if kind == DIRECTED and not source.is_directed():
        raise GraphError("An undirected networkx graph cannot say which way a '->' edge points.")
    return kind


def _bounds(edge: Edge, attributes: dict[str, Any]) -> EdgeBounds | None:
    stated = {name: attributes[name] for name in BOUND_NAMES if name in attributes}
    try:
        _refuse_misspellings(attributes, BOUND_NAMES)
        if stated and edge[1] != DIRECTED:
            raise GraphError("only an arrow can have bounds.")
        return EdgeBounds(**stated) if stated else None
    except GraphError as error:
        raise GraphError(f"Edge {' '.join(edge)}: {error}") from None


def _refuse_misspellings(names: Iterable[object], known: Sequence[str]) -> None:
    """Other attributes are the user's own business, unless one is a slip for one of ours."""
    for name in sorted(map(str, names)):
        near = name not in known and get_close_matches(name.lower(), known, 1, _NEARLY_THE_SAME)
        if near:
            raise GraphError(f"unknown attribute {name!r}. Did you mean {near[0]!r}?")


def _roles(node: str, attributes: dict[str, Any]) -> set[str | None]:
    """From our own marks, DoWhy's `observed`, and pgmpy's `roles`, which are in the plural."""
    words = []
    try:
        for name, mark in attributes.items():
            if name == "roles":
                words += [word.removesuffix("s") for word in as_names(mark or ())]
            elif name in _OBSERVED_WORDS and not is_observed(mark):
                words.append("latent")
            elif name in _ROLE_WORDS:
                if mark not in (True, False):
                    raise GraphError(f"{name} must be True or False, not {mark!r}.")
                words += [name] if mark else []
    except GraphError as error:
        raise GraphError(f"Node {node!r}: {error}") from None
    return set(map(role_named, words))


def _notes(attributes: dict[str, Any]) -> tuple[tuple[str, str], ...]:
    """The notes that graph text can hold."""
    texts = ((name, str(attributes[name])) for name in NOTES if name in attributes)
    return tuple((name, text) for name, text in texts if text.isprintable() and text[-1:] != "\\")
