"""Draw a graph: nodes by their roles, and bounds on the edges."""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, Patch
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from boundfit.core.errors import GraphError
from boundfit.graph import EdgeBounds, Graph
from boundfit.graph.edges import BIDIRECTED, DIRECTED, UNDIRECTED, Edge
from boundfit.graph.placement import Points, place
from boundfit.graph.routes import edge_curves, label_spots
from boundfit.render.canvas import BLUE, GREEN, GREY, ORANGE, PURPLE, axes_or_new, literal
from boundfit.render.images import drawable, svg

MOST_NODES, MOST_EDGES = 150, 400
_MOST_IN_NOTEBOOK = 120
_LARGEST_FIGURE = np.array([14.0, 10.0])
_NODE_FONT, _LABEL_FONT = 11.0, 8.5
_NODE_PADDING = np.array([0.26, 0.18])
_MARGIN, _LEGEND_HEIGHT, _LEGEND_ENTRY = 0.15, 0.35, 1.0
_NAME_WIDTH = 18
_INK = "#222222"
_DASHES = (0, (3.5, 2))
_COLOURS = {"exposure": GREEN, "outcome": BLUE, "adjusted": ORANGE, "selected": PURPLE}
_HEAD_LENGTH = 0.09


@dataclass(frozen=True)
class Drawing:
    """Everything to be drawn, in inches."""

    graph: Graph
    names: dict[str, str]
    boxes: dict[str, tuple[Points, Points]]
    curves: dict[Edge, Points]
    labels: list[tuple[str, Points]]
    roles: list[str]
    centre: Points
    size: Points

    @property
    def figure_size(self) -> tuple[float, float]:
        width, height = self.size * min(1.0, *(_LARGEST_FIGURE / self.size))
        return width, height


def plot_graph(graph: Graph, ax: Axes | None = None) -> Axes:
    """Draw on the caller's axes, or on a new figure of the size that the graph needs."""
    if ax is not None and not isinstance(ax, Axes):
        raise GraphError(f"ax must be matplotlib axes, not {type(ax).__name__}.")
    if not graph.nodes:
        raise GraphError("The graph has no nodes to draw.")
    if len(graph.nodes) > MOST_NODES or len(graph.edges) > MOST_EDGES:
        raise GraphError(
            f"A drawing holds at most {MOST_NODES} nodes and {MOST_EDGES} edges, and this graph "
            f"has {len(graph.nodes):,} and {len(graph.edges):,}. Draw a part, with subgraph()."
        )
    drawing = lay_out_drawing(graph)
    axes = axes_or_new(ax, drawing.figure_size)
    if ax is None:
        axes.set_position((0, 0, 1, 1))
        axes.figure.figure.set_layout_engine("none")
    _draw(drawing, axes)
    return axes


def notebook_svg(graph: Graph) -> str | None:
    """The drawing as SVG, or None for a graph that is better shown as text."""
    if not 0 < len(graph.nodes) + len(graph.edges) <= _MOST_IN_NOTEBOOK:
        return None
    drawing = lay_out_drawing(graph)
    figure = Figure(figsize=drawing.figure_size)
    _draw(drawing, figure.add_axes((0, 0, 1, 1)))
    return svg(figure)


def lay_out_drawing(graph: Graph) -> Drawing:
    names = {node: _wrapped(graph, node) for node in graph.nodes}
    sizes = {node: _extent(name, _NODE_FONT) + _NODE_PADDING for node, name in names.items()}
    placement = place(graph, sizes)
    boxes = {node: (placement.centres[node], sizes[node]) for node in graph.nodes}
    curves = edge_curves(graph, placement, sizes)
    texts = {
        (tail, DIRECTED, head): _label(bounds) for (tail, head), bounds in graph.bounds.items()
    }
    extents = {edge: _extent(text, _LABEL_FONT) for edge, text in texts.items()}
    spots = label_spots(curves, extents, list(boxes.values()))
    filled = [*boxes.values(), *((spots[edge], extents[edge]) for edge in texts)]
    corners = [centre + side * size / 2 for centre, size in filled for side in (-1, 1)]
    points = np.concatenate([np.array(corners), *curves.values()])
    roles = [role for role in (*_COLOURS, "latent") if getattr(graph, role)]
    low = points.min(axis=0) - _MARGIN - [0, _LEGEND_HEIGHT * bool(roles)]
    high = points.max(axis=0) + _MARGIN
    size = np.maximum(high - low, [_LEGEND_ENTRY * len(roles), 0])
    labels = [(text, spots[edge]) for edge, text in texts.items()]
    return Drawing(graph, names, boxes, curves, labels, roles, (low + high) / 2, size)


def _wrapped(graph: Graph, node: str) -> str:
    name = dict(graph.layout.notes.get(node, ())).get("label", "").strip() or node
    return textwrap.fill(name, max(_NAME_WIDTH, min(max(map(len, name.split())), 30)), max_lines=5)


def _extent(text: str, points: float) -> Points:
    """The width and height of text in inches."""
    font = FontProperties(size=points)
    lines = [drawable(line, font) for line in text.split("\n")]
    widths = [text_to_path.get_text_width_height_descent(s, font, False)[0] for s in lines]
    return np.array([max(widths), 1.2 * points * len(lines)]) / 72


def _label(bounds: EdgeBounds) -> str:
    stated = bounds.stated()
    lines = []
    if stated.keys() & {"lower", "upper"}:
        signs = {(1.0, np.inf): "+", (0.0, 1.0): "−"}
        lines.append(signs.get(bounds.ratio, str(bounds.ratio)))
    if stated.keys() & {"lower_neg", "upper_neg"}:
        lines.append(f"neg {bounds.ratio_neg}")
    return "\n".join(lines).replace("inf", "∞")


def _draw(drawing: Drawing, ax: Axes) -> None:
    frame = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    room = np.array(frame.size) / ax.figure.dpi
    scale = min(1.3, *(room / drawing.size))
    low, high = drawing.centre - room / scale / 2, drawing.centre + room / scale / 2
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    ax.set_axis_off()
    for edge, curve in drawing.curves.items():
        _draw_edge(ax, edge, curve, drawing.graph, scale)
    centred: dict[str, Any] = {"ha": "center", "va": "center", "usetex": False}
    backing = {"boxstyle": "round,pad=0.12", "facecolor": "white", "edgecolor": "none"}
    for text, (x, y) in drawing.labels:
        ax.text(x, y, text, size=_LABEL_FONT * scale, color=_INK, bbox=backing, **centred)
    for node, (centre, size) in drawing.boxes.items():
        roles = [role for role in drawing.roles if node in getattr(drawing.graph, role)]
        rounding = min(size.min() / 2, 0.18) if "latent" in roles else 0.05
        shape = f"round,pad=0,rounding_size={rounding}"
        left, bottom = centre - size / 2
        style = _node_style(roles, scale)
        ax.add_patch(FancyBboxPatch((left, bottom), size[0], size[1], shape, zorder=2, **style))
        colour = GREY if "latent" in roles else _INK
        name = literal(drawing.names[node])
        ax.text(centre[0], centre[1], name, size=_NODE_FONT * scale, color=colour, **centred)
    if drawing.roles:
        ax.legend(
            handles=[Patch(label=role, **_node_style([role], scale)) for role in drawing.roles],
            loc="lower center",
            bbox_to_anchor=(drawing.centre[0], drawing.centre[1] - drawing.size[1] / 2),
            bbox_transform=ax.transData,
            ncols=len(drawing.roles),
            frameon=False,
            fontsize=_LABEL_FONT * scale,
            labelcolor=_INK,
            columnspacing=1.2,
            handlelength=1.4,
            handletextpad=0.5,
        )


def _node_style(roles: list[str], scale: float) -> dict[str, Any]:
    colour = next((_COLOURS[role] for role in roles if role in _COLOURS), None)
    plain = "white" if "latent" in roles else "#F2F2F2"
    return {
        "facecolor": plain if colour is None else tuple(0.8 + 0.2 * np.array(to_rgb(colour))),
        "edgecolor": colour or GREY,
        "linestyle": _DASHES if "latent" in roles else "solid",
        "linewidth": scale * (1.0 if colour is None else 1.6),
    }


def _draw_edge(ax: Axes, edge: Edge, curve: Points, graph: Graph, scale: float) -> None:
    """A line and, apart from it so that they are never dashed, its heads."""
    tail, kind, _ = edge
    colour = GREY if kind == BIDIRECTED or tail in graph.latent else _INK
    tips = {DIRECTED: [curve[::-1]], BIDIRECTED: [curve, curve[::-1]], UNDIRECTED: []}[kind]
    shaft = np.ones(len(curve), dtype=bool)
    for inwards in tips:
        depth = np.linalg.norm(inwards - inwards[0], axis=1)
        base = inwards[np.argmax(depth >= min(_HEAD_LENGTH, depth.max()))]
        shaft &= np.linalg.norm(curve - inwards[0], axis=1) > _HEAD_LENGTH / 4
        if depth.max() > 0:
            head = FancyArrowPatch(
                path=Path([base, inwards[0]]),
                arrowstyle="-|>,head_width=0.17",
                mutation_scale=17 * scale,
                color=colour,
                linewidth=0,
            )
            ax.add_patch(head)
    dashes = _DASHES if kind == BIDIRECTED else "solid"
    ax.plot(*curve[shaft].T, color=colour, linewidth=1.1 * scale, linestyle=dashes, zorder=1)
