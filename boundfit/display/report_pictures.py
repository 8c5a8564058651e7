"""The report's pictures, each as an image that lies inside the file."""

import base64
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import same_color
from matplotlib.figure import Figure
from matplotlib.text import Text

from boundfit.display import images, phrases
from boundfit.display.plots import PlotData, is_dose, plot_data
from boundfit.display.plots.drawing import draw, figure_size
from boundfit.display.plots.fitted_tables import MOST_ROWS
from boundfit.display.plots.picture import MOST_SERIES
from boundfit.errors import GraphError, NotEstimableError
from boundfit.results.bounded import EffectBounds
from boundfit.results.stored import StoredBounds


@dataclass(frozen=True)
class Picture:
    kind: str
    caption: str
    address: str


def result_pictures(
    result: EffectBounds, benchmarks: pd.DataFrame | None, image_format: str
) -> list[Picture]:
    return [
        Picture(
            data.kind,
            data.labels["caption"],
            _address(partial(draw, data), figure_size(data), image_format),
        )
        for data in _chosen(result, benchmarks)
    ]


def graph_picture(text: str, image_format: str) -> Picture | None:
    """None for a graph that is too large to draw."""
    from boundfit.display.graph_plot import plot_graph
    from boundfit.graph import as_graph

    try:
        graph = as_graph(text)
        size = (6.8, min(2.4 + 0.2 * len(graph.nodes), 8))
        address = _address(partial(plot_graph, graph), size, image_format)
    except GraphError:
        return None
    return Picture("graph", "The causal graph, with the bounds on its edges.", address)


def _chosen(result: EffectBounds, benchmarks: pd.DataFrame | None) -> Iterator[PlotData]:
    """Each picture that suits the result, and that has room for all of it."""
    about, count = result.description, phrases.contrast_count(result.description)
    if is_dose(result) and len(about.groups) <= MOST_SERIES:
        yield plot_data(result, "dose")
    if count <= MOST_ROWS:
        yield plot_data(result, "bounds")
    if isinstance(result, StoredBounds):
        return
    marks = False if benchmarks is None else benchmarks
    if count <= MOST_SERIES:
        yield plot_data(result, "sensitivity", benchmarks=marks)
    if count == 1 and about.target != "outside" and "sharp" in result.methods:
        yield plot_data(result, "contour", benchmarks=marks)
    # A fit that could not be checked says so among its doubts.
    with suppress(NotEstimableError):
        if result.description.covariates and getattr(result, "diagnostics", None) is not None:
            yield plot_data(result, "overlap")


def _address(paint: Callable[[Axes], object], size: tuple[float, float], image_format: str) -> str:
    figure = Figure(figsize=size, layout="constrained")
    ax = figure.add_subplot(facecolor="white")
    ax.spines[["top", "right"]].set_visible(False)
    paint(ax)
    _black_on_white(ax)
    if image_format == "svg":
        media_type, image = "image/svg+xml", images.svg(figure, tight=True).encode()
    else:
        media_type, image = "image/png", images.png(figure, tight=True)
    return f"data:{media_type};base64,{base64.b64encode(image).decode()}"


def _black_on_white(ax: Axes) -> None:
    """The page is white, whatever the user's style. Their fonts are kept."""
    for text in ax.findobj(Text):
        text.set_usetex(False)
        if same_color(text.get_color(), matplotlib.rcParams["text.color"]):
            text.set_color("black")
    ax.spines[:].set_color("black")
    ax.tick_params(which="both", colors="black")
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set_color("black")
