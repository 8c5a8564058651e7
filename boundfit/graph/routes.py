"""The curves of a graph's edges and the places of their labels, clear of the nodes."""

import numpy as np
from scipy.interpolate import PchipInterpolator

from boundfit.graph import Graph
from boundfit.graph.edges import BIDIRECTED, Edge
from boundfit.graph.placement import Placement, Points

_ALONG = np.linspace(0, 1, 241)[:, None]
_COARSE = 4
# How far a curve bows outwards, as a share of its length, in order of preference.
_SLIGHT_BOWS = (0.0, 0.2, -0.2, 0.35, -0.35)
_WIDE_BOWS = (0.4, 0.6, 0.8, -0.4, -0.6, 1.1, -0.8)
_MOST_STRAY = 0.25
_LABEL_SPOTS = (0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74, 0.18)
_CLEARANCE = 0.1
_TIP_GAP = 0.03


def edge_curves(graph: Graph, placement: Placement, sizes: dict[str, Points]) -> dict[Edge, Points]:
    """For each edge, points along the plainest curve that misses the other nodes."""
    centres = np.array([placement.centres[node] for node in graph.nodes])
    reaches = np.array([sizes[node] for node in graph.nodes]) / 2 + _CLEARANCE
    curves: dict[Edge, Points] = {}
    joined: set[frozenset[str]] = set()
    for edge in graph.edges:
        tail, _, head = edge
        others = np.array([node not in (tail, head) for node in graph.nodes])
        pair = frozenset((tail, head))
        options = _options(edge, placement, centres.mean(axis=0), straight=pair not in joined)
        joined.add(pair)
        hits = []
        for curve in options:
            hits.append(_count_inside(curve[::_COARSE], centres[others], reaches[others]))
            if not hits[-1]:
                break
        curve = options[int(np.argmin(hits))]
        outside = np.ones(len(curve), dtype=bool)
        for node in (tail, head):
            beyond = np.abs(curve - placement.centres[node]) > sizes[node] / 2 + _TIP_GAP
            outside &= beyond.any(axis=1)
        curves[edge] = curve[outside] if outside.sum() > 1 else curve
    return curves


def _options(edge: Edge, placement: Placement, middle: Points, straight: bool) -> list[Points]:
    start, end = placement.centres[edge[0]], placement.centres[edge[2]]
    if edge in placement.bends:
        return [_arc(start, placement.bends[edge], end)]
    midpoint, normal = (start + end) / 2, (end - start)[::-1] * [-1, 1]
    if normal @ (midpoint - middle) < 0:
        normal = -normal
    bows = _SLIGHT_BOWS + _WIDE_BOWS if straight and edge[1] != BIDIRECTED else _WIDE_BOWS
    options = [_arc(start, midpoint + bow * normal, end) for bow in bows]
    if edge in placement.waypoints:
        line = options[0]
        heights = PchipInterpolator(*placement.waypoints[edge].T)(line[:, 0])
        nearly_straight = np.abs(heights - line[:, 1]).max() < _MOST_STRAY
        options.insert(int(nearly_straight), np.column_stack([line[:, 0], heights]))
    return options


def _arc(start: Points, control: Points, end: Points) -> Points:
    return (1 - _ALONG) ** 2 * start + 2 * _ALONG * (1 - _ALONG) * control + _ALONG**2 * end


def _count_inside(points: Points, centres: Points, reaches: Points) -> int:
    """How many times a point lies in a box."""
    return int((np.abs(points[:, None] - centres) < reaches).all(axis=2).sum())


def label_spots(
    curves: dict[Edge, Points], labels: dict[Edge, Points], boxes: list[tuple[Points, Points]]
) -> dict[Edge, Points]:
    """For each label size, a point on its edge that hides few other edges and no other box."""
    spots = {}
    boxes = list(boxes)
    for edge, size in labels.items():
        curve = curves[edge]
        lines = [other[::_COARSE] for key, other in curves.items() if key != edge]
        hidden = np.concatenate([np.empty((0, 2)), *lines])
        centres, extents = map(np.array, zip(*boxes, strict=True))
        candidates = curve[(np.array(_LABEL_SPOTS) * len(curve)).astype(int)]
        penalties = [
            100 * _count_inside(spot[None], centres, (extents + size) / 2 + _TIP_GAP)
            + _count_inside(hidden, spot[None], size[None] / 2 + _TIP_GAP)
            for spot in candidates
        ]
        spots[edge] = candidates[np.argmin(penalties)]
        boxes.append((spots[edge], size))
    return spots
