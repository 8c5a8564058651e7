"""Copy one unit's graph over a dyad, a group or a network."""

from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import combinations
from numbers import Integral
from typing import Any

from boundfit.core.errors import GraphError, listed
from boundfit.graph.core import ROLES, Graph
from boundfit.graph.edges import BIDIRECTED, DIRECTED, UNDIRECTED, Edge, Pair
from boundfit.graph.names import Nodes, as_name
from boundfit.graph.reading import MOST_EDGES, as_graph
from boundfit.graph.tokens import END, Tokens, unquoted

_LINKS = (DIRECTED, BIDIRECTED, UNDIRECTED)


def unroll(
    graph: Graph | str,
    units: Any = 2,
    *,
    between: str | Iterable[str] = (),
    shared: Nodes = (),
) -> Graph:
    """The graph of several units, each with its own copy of one unit's graph.

    Unit 1's copy of A is A1. It is A_1 if any unit's label is not a whole number, or any node's
    name ends in a digit. Roles and bounds pass to the copies.

    Parameters
    ----------
    graph
        One unit's graph, or its text.
    units
        A number of units, all in contact, so that 2 is a dyad; or a network, as a networkx graph
        or a list of pairs of units.
    between
        The edges from each unit to each of its contacts, as text: "A -> Y; Y -- Y" says that a
        unit's treatment affects its contacts' outcomes, and that their outcomes affect each other.
        In a directed networkx graph they run only the way that the contact points.
    shared
        Nodes that all the units have in common, such as a household's income. They are not copied.

    Examples
    --------
    >>> unroll("A -> Y", 2, between="Y -- Y").edges
    (('A1', '->', 'Y1'), ('A2', '->', 'Y2'), ('Y1', '--', 'Y2'))
    """
    graph = as_graph(graph)
    common = set(graph.resolve(shared, "shared node"))
    crossing = _crossing_edges(graph, between, common)
    labels, contacts = _network(units, len(graph.nodes) + len(graph.edges), len(crossing))
    plain = all(map(str.isdigit, labels)) and not any(node[-1].isdigit() for node in graph.nodes)

    def copy(node: str, unit: str) -> str:
        return node if node in common else f"{node}{'' if plain else '_'}{unit}"

    def copies(nodes: Iterable[str]) -> list[str]:
        return [
            copy(node, unit)
            for node in nodes
            for unit in (labels[:1] if node in common else labels)
        ]

    nodes = copies(graph.nodes)
    if clashes := [name for name, times in Counter(nodes).items() if times > 1]:
        raise GraphError(f"Two nodes would both be named {listed(clashes)}. Rename a node or unit.")
    pairs: dict[str, list[Pair]] = {link: [] for link in _LINKS}
    for tail, link, head in graph.edges:
        pairs[link] += [(copy(tail, unit), copy(head, unit)) for unit in labels]
    for tail, link, head in crossing:
        pairs[link] += [(copy(tail, unit), copy(head, other)) for unit, other in contacts]
    bounds = {
        (copy(tail, unit), copy(head, unit)): limits
        for (tail, head), limits in graph.bounds.items()
        for unit in labels
    }
    roles: dict[str, Any] = {role: copies(getattr(graph, role)) for role in ROLES}
    return Graph(*pairs.values(), nodes=nodes, bounds=bounds, **roles)


def _crossing_edges(graph: Graph, between: str | Iterable[str], common: set[str]) -> list[Edge]:
    """Read edges such as `Y -- Y`, which would be loops in a graph of their own."""
    several = isinstance(between, Iterable) and not isinstance(between, str)
    texts: list[Any] = list(between) if several else [between]
    if not all(isinstance(text, str) for text in texts):
        raise GraphError(f'between must be text such as "A -> Y; Y -- Y", not {between!r}.')
    source = Tokens("\n".join(texts))
    places = [at for at, token in enumerate(source.items) if token not in (",", END)]
    edges = []
    for start in range(0, len(places), 3):
        words = [unquoted(source.items[at]) for at in places[start : start + 3]]
        if len(words) < 3 or words[1] not in (*_LINKS, "<-"):
            raise source.error(places[start], 'write between as single edges: "A -> Y; Y -- Y".')
        tail, link, head = words
        if both := common.intersection(graph.resolve([tail, head])):
            raise GraphError(
                f"{listed(sorted(both))} is shared, so its edges belong in the unit's graph and "
                "not in between."
            )
        edges.append((head, DIRECTED, tail) if link == "<-" else (tail, link, head))
    return edges


def _network(units: Any, each_unit: int, each_contact: int) -> tuple[list[str], list[Pair]]:
    """The units' labels, and each ordered pair of units in contact."""
    import networkx

    def check_size(count: int, contacts: int) -> None:
        if count < 1:
            raise GraphError("There must be at least one unit.")
        if count * each_unit + contacts * each_contact > MOST_EDGES:
            raise GraphError(f"The unrolled graph would pass {MOST_EDGES:,} nodes and edges.")

    if isinstance(units, Integral) or (isinstance(units, float) and units.is_integer()):
        count = int(units)
        check_size(count, count * (count - 1))
        labels = [str(unit + 1) for unit in range(count)]
        ties = list(combinations(labels, 2)) if each_contact else []
        return labels, ties + [(second, first) for first, second in ties]
    network = units if isinstance(units, networkx.Graph) else networkx.Graph(_pairs(units))
    if loops := list(networkx.nodes_with_selfloops(network)):
        raise GraphError(f"The network joins {listed(loops)} to itself. Remove that contact.")
    check_size(len(network), sum(map(len, network.adj.values())))
    label = {unit: _label(unit) for unit in network}
    contacts = [(label[unit], label[other]) for unit in network for other in network.adj[unit]]
    return list(label.values()), contacts


def _pairs(units: Any) -> list[tuple[Hashable, Hashable]]:
    try:
        rows: list[Any] = [() if isinstance(row, str) else row for row in units]
        return [(first, second) for first, second in rows]
    except (TypeError, ValueError):
        raise GraphError(
            "units must be a whole number, a networkx graph or a list of pairs such as "
            f"[(1, 2), (2, 3)], not this {type(units).__name__}."
        ) from None


def _label(unit: Hashable) -> str:
    return "_".join(map(str, unit)) if isinstance(unit, tuple) else as_name(unit)
