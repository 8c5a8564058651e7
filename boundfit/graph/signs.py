"""The signs of paths (VanderWeele and Tan, Definitions 1 and 2)."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

from boundfit.core.errors import GraphError
from boundfit.graph.core import Graph
from boundfit.graph.edges import DIRECTED, Ratio
from boundfit.graph.names import as_name
from boundfit.graph.paths import Path, directed_path
from boundfit.graph.ratios import arrow_effects
from boundfit.graph.reading import as_graph


def path_sign(graph: Graph | str, path: Path | Sequence[str]) -> int | None:
    """The product of the signs of a path's edges.

    Parameters
    ----------
    graph
        A graph, or its text.
    path
        A `Path`, or two or more nodes in order. The arrows may point either way.

    Returns
    -------
    int or None
        +1 or -1; 0 if an edge has bounds (1, 1); otherwise None if an edge has no sign, as
        `<->` and `--` never do.

    Examples
    --------
    >>> path_sign("A -> M -> Y [upper=1]", ["A", "M", "Y"])
    1
    """
    graph = as_graph(graph)
    if not isinstance(path, Path) and len(graph.resolve(path)) < 2:
        raise GraphError("A path is a list of two or more nodes, such as ['A', 'M', 'Y'].")
    nodes = path.nodes if isinstance(path, Path) else list(map(as_name, path))
    graph.resolve(nodes)
    links = path.links if isinstance(path, Path) else [None] * (len(nodes) - 1)
    signs = [_sign(graph, *ends, link) for ends, link in zip(pairwise(nodes), links, strict=True)]
    if 0 in signs:
        return 0
    return None if None in signs else math.prod(filter(None, signs))


def _sign(graph: Graph, first: str, second: str, link: str | None) -> int | None:
    if link in (None, DIRECTED) and second in graph.child_map[first]:
        return graph.edge_bounds(first, second).sign
    if link in (None, "<-") and second in graph.parent_map[first]:
        return graph.edge_bounds(second, first).sign
    if second in (*graph.sibling_map[first], *graph.neighbour_map[first]):
        return None
    raise GraphError(f"This is no path of the graph: it has no such edge from {first} to {second}.")


def sign_conflict(
    graph: Graph, node: str, effects: Mapping[str, Ratio], targets: Mapping[str, Ratio]
) -> tuple[tuple[Path, ...], str]:
    """Why a node's effect has no sign: one unsigned path or two opposed ones, and the words."""
    nodes = [node]
    while True:
        signs = _onward_signs(graph, nodes[-1], effects, targets)
        child = next((child for child, sign in signs.items() if sign is None), None)
        if child is None:
            break
        nodes.append(child)
        if graph.edge_bounds(nodes[-2], child).sign is None:
            path = _completed(graph, nodes, effects, targets)
            edge = f"{nodes[-2]} -> {child}"
            words = edge if len(path.nodes) == 2 else f"{edge}, on the path {path},"
            return (path,), f"{words} has no sign"
    branches = [next(c for c in signs if signs[c] == sign) for sign in (1, -1)]
    first, second = (
        directed_path(nodes)
        if child is None
        else _completed(graph, [*nodes, child], effects, targets)
        for child in branches
    )
    return (first, second), f"{_named(first)} and {_named(second)} act in opposite directions"


def _named(path: Path) -> str:
    return f"the path {path}" if path.links else f"{path} itself"


def _onward_signs(
    graph: Graph, node: str, effects: Mapping[str, Ratio], targets: Mapping[str, Ratio]
) -> dict[str | None, int | None]:
    """The sign of a node's effect through each child and, under None, as a target itself."""
    signs: dict[str | None, int | None] = {None: targets[node].sign} if node in targets else {}
    signs.update((child, part.sign) for child, part in arrow_effects(graph, node, effects).items())
    return signs


def _completed(
    graph: Graph, start: list[str], effects: Mapping[str, Ratio], targets: Mapping[str, Ratio]
) -> Path:
    """Carry a path on to a target, along edges that have some effect."""
    nodes = list(start)
    while nodes[-1] not in targets:
        parts = arrow_effects(graph, nodes[-1], effects)
        nodes.append(next(child for child, part in parts.items() if part.sign != 0))
    return directed_path(nodes)
