"""The tables from which R/R/plots.R draws each picture with ggplot2."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from boundfit.arguments import as_list, one_of
from boundfit.display import canvas, identified, interference, phrases
from boundfit.display.plots import PlotData, plot_data
from boundfit.errors import InputError, listed
from boundfit.graph import Graph
from boundfit.graph.identification import ConditionalGraph
from boundfit.rbridge.spelling import in_r
from boundfit.results.bounded import EffectBounds
from boundfit.results.identified import IdentifiedEffect
from boundfit.results.interference import TERMS, InterferenceEffects

_WORDED_COLUMNS = {"heading", "label", "series", "text"}
# R's pdf() device, which ggsave() uses, cannot draw these.
_SPELLED_OUT = str.maketrans({"Γ": "Gamma", "κ": "kappa", "−": "-", "∞": "Inf", "…": "..."})
_CURVE_STEP = 6


def picture(item: Any, own_words: Collection[str], **options: Any) -> dict[str, Any]:
    if isinstance(item, EffectBounds):
        data = plot_data(item, **options)
    elif isinstance(item, InterferenceEffects):
        _refuse_others(options, "shares", "terms")
        data = _interference(item, **options)
    elif isinstance(item, IdentifiedEffect):
        _refuse_others(options)
        data = _identified(item)
    elif isinstance(item, Graph | ConditionalGraph):
        _refuse_others(options)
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


def _refuse_others(options: dict[str, Any], *known: str) -> None:
    if others := [name for name in options if name not in known]:
        raise InputError(
            f"This plot has no option {listed(others)}. It takes {listed(known) or 'none'}."
        )


def _identified(result: IdentifiedEffect) -> PlotData:
    rows = pd.DataFrame(result.means).assign(
        label=[*map(identified.setting_label, result.settings)]
    )
    measure = identified.measure_phrase(result)
    level = f", with {phrases.percent(result.conf_level)} intervals" * bool(len(result.replicates))
    labels = {"x": measure[0].upper() + measure[1:] + level, "y": "", "caption": ""}
    return PlotData("identified", labels, {"rows": rows})


def _interference(result: InterferenceEffects, shares: Any = None, terms: Any = None) -> PlotData:
    chosen = [one_of(term, "terms", TERMS) for term in as_list(terms) or TERMS]
    rows = result.at(np.arange(11) / 10 if shares is None else shares).tidy()
    marks = ["Lines show the estimates"]
    if result.gamma is not None:
        rows = rows[rows["method"] == "sharp"]
        marks.append(f"dark bands the sharp bounds at Γ = {phrases.factor(result.gamma)}")
    if rows["conf_low"].notna().any():
        marks.append(f"light bands the {phrases.percent(result.about.conf_level)} intervals")
    labels = {
        "x": f"Share treated (against {phrases.percent(result.reference_share)})",
        "y": f"Difference in {interference.outcome_phrase(result.about)}",
        "caption": f"{'; '.join(marks)}.",
    }
    rows = rows[rows["term"].isin(chosen)].rename(columns={"term": "series"})
    return PlotData("interference", labels, {"curves": rows}, 0.0)


def _graph(graph: Graph) -> PlotData:
    from boundfit.display import graph_plot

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
