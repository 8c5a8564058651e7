"""Separation in DAGs, ADMGs, chain graphs, undirected graphs and segregated graphs.

Cut a walk, which may repeat nodes, into maximal sections of `--` edges; a node with none is a
section by itself. A section with arrowheads at both ends is a collider. The walk is open given
Z if every collider meets Z and no other section does. Without `--` this is d-separation.

The search visits each node in at most three states, so it takes linear time.
"""

from collections.abc import Collection, Container, Iterable

from boundfit.core.errors import GraphError, listed
from boundfit.graph.core import Graph
from boundfit.graph.edges import BIDIRECTED, DIRECTED, UNDIRECTED
from boundfit.graph.names import Nodes
from boundfit.graph.paths import Path
from boundfit.graph.reading import as_graph

# How the walk's current section began, and whether it has met Z.
_BY_TAIL, _BY_HEAD, _COLLIDING = range(3)

_State = tuple[str, int]


def is_separated(graph: Graph | str, x: Nodes, y: Nodes, given: Nodes = ()) -> bool:
    """Whether the graph implies that `x` and `y` are independent given `given`.

    Parameters
    ----------
    graph
        A DAG, ADMG, chain graph, undirected graph or segregated graph, or its text.
    x, y
        One node or several.
    given
        The nodes conditioned on. The graph's `[selected]` nodes always are, unless they are in
        `x` or `y`.

    Examples
    --------
    >>> is_separated("A -> M -> Y", "A", "Y", given="M")
    True
    """
    return open_path(graph, x, y, given) is None


def open_path(graph: Graph | str, x: Nodes, y: Nodes, given: Nodes = ()) -> Path | None:
    """A path from `x` to `y` that `given` leaves open, or None if they are separated.

    Parameters
    ----------
    graph
        A DAG, ADMG, chain graph, undirected graph or segregated graph, or its text. With `--`
        edges the path may pass through a node twice.
    x, y
        One node or several.
    given
        The nodes conditioned on. The graph's `[selected]` nodes always are, unless they are in
        `x` or `y`.
    """
    graph = as_graph(graph)
    if graph.segregation_fault:
        raise GraphError(f"Separation is not defined in this graph: {graph.segregation_fault}.")
    starts, ends = graph.resolve(x), set(graph.resolve(y))
    blockers = set(graph.resolve(() if given is None else given))
    shared = ends.intersection(starts) | blockers.intersection([*starts, *ends])
    if shared:
        raise GraphError(
            f"x, y and given must not overlap, but they share {listed(sorted(shared))}."
        )
    blockers.update(set(graph.selected).difference(starts, ends))
    return find_open_path(graph, starts, ends, blockers)


def find_open_path(
    graph: Graph,
    starts: Iterable[str],
    ends: Container[str],
    given: Container[str],
    *,
    cut: Collection[str] = (),
) -> Path | None:
    """The search itself, on checked names, ignoring the arrows out of the nodes in `cut`."""
    parents, children = graph.parent_map, graph.child_map
    siblings, neighbours = graph.sibling_map, graph.neighbour_map
    queue = [(node, _BY_TAIL) for node in starts]
    came_from: dict[_State, tuple[_State, str] | None] = dict.fromkeys(queue)

    def enter(origin: _State, link: str, nodes: Iterable[str], mode: int) -> None:
        for node in nodes:
            if node not in given:
                state = (node, mode)
            elif mode == _BY_TAIL:
                continue
            else:
                state = (node, _COLLIDING)
            if state not in came_from:
                came_from[state] = (origin, link)
                queue.append(state)

    for state in queue:
        node, mode = state
        if mode != _COLLIDING:
            if node in ends:
                return _path_to(state, came_from, simplify=not graph.undirected)
            if node not in cut:
                enter(state, DIRECTED, children[node], _BY_HEAD)
        if mode != _BY_HEAD:
            tails = [p for p in parents[node] if p not in cut] if cut else parents[node]
            enter(state, "<-", tails, _BY_TAIL)
            if siblings[node]:
                enter(state, BIDIRECTED, siblings[node], _BY_HEAD)
        if neighbours[node]:
            enter(state, UNDIRECTED, neighbours[node], mode)
    return None


def _path_to(
    state: _State, came_from: dict[_State, tuple[_State, str] | None], simplify: bool
) -> Path:
    """Read the walk back. Without `--`, cutting out its loops leaves it open."""
    nodes, links = [state[0]], []
    while (step := came_from[state]) is not None:
        state = step[0]
        nodes.append(state[0])
        links.append(step[1])
    nodes.reverse()
    links.reverse()
    if not simplify:
        return Path(tuple(nodes), tuple(links))
    last_visit = {node: index for index, node in enumerate(nodes)}
    kept = [last_visit[nodes[0]]]
    while kept[-1] < len(links):
        kept.append(last_visit[nodes[kept[-1] + 1]])
    return Path(tuple(nodes[i] for i in kept), tuple(links[i] for i in kept[:-1]))
