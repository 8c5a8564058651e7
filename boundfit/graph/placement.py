"""Where to put a graph's nodes, in inches, with y growing upwards."""

from dataclasses import dataclass, field
from itertools import pairwise

import networkx
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression

from boundfit.graph import Graph
from boundfit.graph.edges import DIRECTED, Edge

Points = NDArray[np.float64]

_GAP = 0.3
_COLUMN_GAP = 0.85
_ROW_GAP = 0.5
_CANVAS = np.array([5.5, 3.2])
_MOST_GROWTH = 4.0
_SWEEPS = 12

_Slot = str | tuple[Edge, int]
"""A node, or the place where a long arrow crosses a layer."""


@dataclass
class Placement:
    """The nodes' centres, waypoints that long arrows may follow, and the graph's own bends."""

    centres: dict[str, Points]
    waypoints: dict[Edge, Points] = field(default_factory=dict)
    bends: dict[Edge, Points] = field(default_factory=dict)


def place(graph: Graph, sizes: dict[str, Points]) -> Placement:
    """Use the graph's positions if it has any, else layers, or springs if it has no order."""
    if graph.layout.positions:
        return _as_given(graph, sizes)
    large_block = any(len(block) > 2 for block in graph.blocks())
    unordered = len(graph.nodes) > 2 and not graph.directed
    if large_block or unordered or graph.partially_directed_cycle():
        return _sprung(graph, sizes)
    return _layered(graph, sizes)


def _as_given(graph: Graph, sizes: dict[str, Points]) -> Placement:
    """Stretch each axis to the canvas, as dagitty does, and fit in nodes without a position."""
    positions = graph.layout.positions
    points = np.array(list(positions.values()))
    origin, span = points.min(axis=0), np.ptp(points, axis=0)
    stretch = _CANVAS / np.where(span > 0, span, span.max() or 1.0) * [1, -1]
    stretch *= _growth((points - origin) * stretch, np.array([sizes[n] for n in positions]))
    centres = {node: (np.array(at) - origin) * stretch for node, at in positions.items()}
    for node in graph.nodes:
        if node not in centres:
            centres[node] = _free_spot(graph, node, centres, sizes)
    bends = {edge: (np.array(at) - origin) * stretch for edge, at in graph.layout.bends.items()}
    return Placement(centres, bends=bends)


def _growth(points: Points, sizes: Points) -> float:
    """The factor by which to spread points so that boxes of these sizes stay apart."""
    first, second = np.triu_indices(len(points), 1)
    needed = (sizes[first] + sizes[second]) / 2 + _GAP
    apart = (np.abs(points[first] - points[second]) / needed).max(axis=1)
    return 1 / max(apart.min(initial=1.0), 1 / _MOST_GROWTH)


def _free_spot(
    graph: Graph, node: str, centres: dict[str, Points], sizes: dict[str, Points]
) -> Points:
    """A point near the node's placed neighbours that is clear of nodes and edges."""
    placed = np.array(list(centres.values()))
    ends = [(tail, head) for tail, _, head in graph.edges]
    near = [centres[n] for pair in ends if node in pair for n in pair if n in centres]
    axes = np.linspace(placed.min(axis=0) - 1.5, placed.max(axis=0) + 1.5, 25).T
    spots = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 1, 2)
    lines = [np.linspace(centres[a], centres[b], 12) for a, b in ends if {a, b} <= centres.keys()]
    room = (np.array([sizes[other] for other in centres]) + sizes[node]) / 2 + 2 * _GAP
    crowding = 10 * np.maximum(1 - (np.abs(spots - placed) / room).max(axis=2), 0).sum(axis=1)
    if lines:
        clearance = (np.abs(spots - np.concatenate(lines)) / (sizes[node] / 2 + _GAP)).max(axis=2)
        crowding += 5 * np.maximum(1 - clearance.min(axis=1), 0)
    distance = np.linalg.norm(spots[:, 0] - np.mean(near or placed, axis=0), axis=1)
    return spots[np.argmin(crowding + distance / 4), 0]


def _sprung(graph: Graph, sizes: dict[str, Points]) -> Placement:
    skeleton = networkx.Graph()
    skeleton.add_nodes_from(graph.nodes)
    skeleton.add_edges_from((tail, head) for tail, _, head in graph.edges)
    steps = dict(networkx.shortest_path_length(skeleton))
    # Separate pieces sit a step further apart than any two joined nodes.
    far = 1 + max(max(row.values()) for row in steps.values())
    distances = {node: dict.fromkeys(graph.nodes, far) | row for node, row in steps.items()}
    positions = networkx.kamada_kawai_layout(skeleton, dist=distances, scale=0.45 * far + 0.3)
    points = np.array([positions[node] for node in graph.nodes])
    points *= _growth(points, np.array([sizes[node] for node in graph.nodes]))
    return Placement(dict(zip(graph.nodes, points, strict=True)))


def _layered(graph: Graph, sizes: dict[str, Points]) -> Placement:
    """Sugiyama's method: causes to the left, few crossings, and long arrows kept straight."""
    depth = _depths(graph)
    layers: list[list[_Slot]] = [[] for _ in range(max(depth.values()) + 1)]
    for node in graph.nodes:
        layers[depth[node]].append(node)
    chains: dict[Edge, list[_Slot]] = {}
    for tail, head in graph.directed:
        edge = (tail, DIRECTED, head)
        crossings = [(edge, layer) for layer in range(depth[tail] + 1, depth[head])]
        for slot in crossings:
            layers[slot[1]].append(slot)
        chains[edge] = [tail, *crossings, head]
    links = [link for chain in chains.values() for link in pairwise(chain)]
    layers = _untangled(layers, links)
    heights = _heights(layers, [*links, *graph.undirected], sizes)
    widths = np.array(
        [max((sizes[s][0] for s in layer if isinstance(s, str)), default=0) for layer in layers]
    )
    columns = np.cumsum(widths + _COLUMN_GAP) - widths / 2
    at = {
        slot: np.array([column, -heights[slot]])
        for column, layer in zip(columns, layers, strict=True)
        for slot in layer
    }
    routes = {e: np.array([at[s] for s in chain]) for e, chain in chains.items() if len(chain) > 2}
    return Placement({node: at[node] for node in graph.nodes}, routes)


def _depths(graph: Graph) -> dict[str, int]:
    """Each node's layer. A block shares one, and a mere cause sits just before its effects."""
    unit: dict[str, tuple[str, ...]] = {node: (node,) for node in graph.nodes}
    unit |= {node: block for block in graph.blocks() for node in block}
    order = graph.topological_order()
    depth: dict[str, int] = {}
    for node in order:
        depth[node] = max((depth[p] + 1 for p in graph.parents(unit[node])), default=0)
    for node in reversed(order):
        children = graph.children(unit[node])
        if len(children) > len(graph.parents(unit[node])):
            depth[node] = min(depth[child] for child in children) - 1
    return depth


def _untangled(layers: list[list[_Slot]], links: list[tuple[_Slot, _Slot]]) -> list[list[_Slot]]:
    """Sort each layer by its neighbours' mean rank, to and fro, and keep the best order seen."""
    before: dict[_Slot, list[_Slot]] = {slot: [] for layer in layers for slot in layer}
    after: dict[_Slot, list[_Slot]] = {slot: [] for slot in before}
    for tail, head in links:
        after[tail].append(head)
        before[head].append(tail)
    rank = {
        slot: (index + 0.5) / len(layer) for layer in layers for index, slot in enumerate(layer)
    }

    def crossings() -> int:
        total = 0
        for layer in layers:
            ends = np.array([(rank[s], rank[t]) for s in layer for t in after[s]]).reshape(-1, 2)
            total += int(((ends[:, :1] < ends[:, 0]) & (ends[:, 1:] > ends[:, 1])).sum())
        return total

    fewest, best = crossings(), [list(layer) for layer in layers]
    for sweep in range(_SWEEPS):
        guide, direction = (after, -1) if sweep % 2 else (before, 1)
        for layer in layers[::direction]:
            pulls = {slot: [rank[other] for other in guide[slot] or [slot]] for slot in layer}
            layer.sort(key=lambda slot: sum(pulls[slot]) / len(pulls[slot]))
            rank.update((slot, (index + 0.5) / len(layer)) for index, slot in enumerate(layer))
        if (count := crossings()) < fewest:
            fewest, best = count, [list(layer) for layer in layers]
    return best


def _heights(
    layers: list[list[_Slot]], links: list[tuple[_Slot, _Slot]], sizes: dict[str, Points]
) -> dict[_Slot, float]:
    """Pull each slot level with its neighbours, as far as its layer's order and spacing allow."""
    pulls: dict[_Slot, list[tuple[_Slot, float]]] = {
        slot: [(slot, 0.1)] for layer in layers for slot in layer
    }
    for tail, head in links:
        weight = 1.0 if isinstance(tail, str) and isinstance(head, str) else 3.0
        pulls[tail].append((head, weight))
        pulls[head].append((tail, weight))
    heights: dict[_Slot, float] = {}
    stacks = []
    for layer in filter(None, layers):
        room = np.array([sizes[s][1] if isinstance(s, str) else 0.0 for s in layer]) + _ROW_GAP
        offsets = np.cumsum(room) - room / 2 - room.sum() / 2
        heights.update(zip(layer, offsets.tolist(), strict=True))
        stacks.append((layer, offsets, np.array([sum(w for _, w in pulls[s]) for s in layer])))
    for layer, offsets, weights in (stacks + stacks[::-1]) * _SWEEPS:
        wanted = np.array([sum(heights[o] * w for o, w in pulls[s]) for s in layer]) / weights
        fitted = isotonic_regression(wanted - offsets, weights=weights).x + offsets
        heights.update(zip(layer, fitted.tolist(), strict=True))
    return heights
