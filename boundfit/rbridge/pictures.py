"""The tables from which R/R/plots.R draws each picture with ggplot2."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from boundfit.core.errors import InputError, listed
from boundfit.display.plots import PlotData, plot_data
from boundfit.graph import Graph
from boundfit.graph.identification import ConditionalGraph
from boundfit.rbridge.spelling import in_r
from boundfit.render import canvas
from boundfit.results.effect import EffectResult

_WORDED_COLUMNS = {"heading", "label", "series", "text"}
# R's pdf() device, which ggsave() uses, cannot draw these.
_SPELLED_OUT = str.maketrans(
    {
        "Γ": "Gamma",
        "₋": "-",
        "Λ": "Lambda",
        "δ": "delta",
        "κ": "kappa",
        "−": "-",
        "∞": "Inf",
        "…": "...",
    }
)
_CURVE_STEP = 6


def picture(item: Any, own_words: Collection[str], **options: Any) -> dict[str, Any]:
    if isinstance(item, EffectResult):
        data = plot_data(item, **options)
    elif isinstance(item, Graph | ConditionalGraph):
        if options:
            raise InputError(f"This plot has no option {listed(options)}. It takes none.")
        data = _graph(item if isinstance(item, Graph) else item.graph)
    else:
        raise InputError("This result has no plot.")

    def worded(text: str) -> str:
        return in_r(text, own_words).translate(_SPELLED_OUT)

    def respelled(table: pd.DataFrame) -> pd.DataFrame:
        names = _WORDED_COLUMNS.intersection(table.columns)
        return table.assign(**{name: [*map(worded, table[name])] for name in names})

    return {
        "kind": data.kind,
        "labels": {name: worded(text) for name, text in data.labels.items()},
        "tables": {name: respelled(table) for name, table in data.tables.items()},
        "null": data.null,
        "log_axes": data.log_axes,
        "colours": canvas.COLOURS,
    }


def _graph(graph: Graph) -> PlotData:
    from boundfit.graph import drawing as graph_plot

    most_nodes, most_edges = graph_plot.MOST_NODES, graph_plot.MOST_EDGES
    if not (0 < len(graph.nodes) <= most_nodes and len(graph.edges) <= most_edges):
        raise InputError(
            f"A drawing holds from 1 to {most_nodes} nodes and at most {most_edges} edges. Draw a "
            "part, with subgraph()."
        )
    drawing = graph_plot.lay_out_drawing(graph)
    roles = {node: role for role in reversed(drawing.roles) for node in getattr(graph, role)}
    nodes = [
        (drawing.names[node], roles.get(node), node in graph.latent, *centre, *size)
        for node, (centre, size) in drawing.boxes.items()
    ]
    points = [
        (number, link, *point)
        for number, ((_, link, _), curve) in enumerate(drawing.curves.items())
        for point in [*curve[:-1:_CURVE_STEP], curve[-1]]
    ]
    tables = {
        "nodes": pd.DataFrame(
            nodes, columns=["name", "role", "latent", "x", "y", "width", "height"]
        ),
        "curves": pd.DataFrame(points, columns=["edge", "link", "x", "y"]),
        "bounds": pd.DataFrame([(t, *at) for t, at in drawing.labels], columns=["text", "x", "y"]),
    }
    return PlotData("graph", {"x": "", "y": "", "caption": ""}, tables)
