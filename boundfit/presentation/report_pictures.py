"""The report's pictures, each as an image that lies inside the file."""

import itertools
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import pandas as pd

from boundfit.core.errors import GraphError
from boundfit.core.pages import PlotData
from boundfit.graph import as_graph, drawing
from boundfit.limits.methods import Method
from boundfit.presentation import phrases
from boundfit.presentation.fitted_tables import MOST_ROWS
from boundfit.presentation.plot_kinds import KINDS, is_dose
from boundfit.presentation.selection import MOST_SERIES
from boundfit.presentation.views import BoundsView, offers
from boundfit.render.drawing import draw, figure_size
from boundfit.render.report import address


@dataclass(frozen=True)
class Picture:
    kind: str
    caption: str
    address: str

    @property
    def key(self) -> str:
        """What tells it from other pictures of its kind, in Markdown's references."""
        return f"{self.kind}-{zlib.crc32(self.caption.encode()):08x}"


def picture_of(data: PlotData, image_format: str) -> Picture:
    image = address(partial(draw, data), figure_size(data), image_format)
    return Picture(data.kind, data.labels["caption"], image)


def graph_picture(text: str, image_format: str) -> Picture | None:
    """None for a graph that is too large to draw."""
    try:
        graph = as_graph(text)
        size = (6.8, min(2.4 + 0.2 * len(graph.nodes), 8))
        image = address(partial(drawing.plot_graph, graph), size, image_format)
    except GraphError:
        return None
    return Picture("graph", "The causal graph, with the bounds on its edges.", image)


def suitable_plots(result: BoundsView, benchmarks: pd.DataFrame | None) -> Iterator[PlotData]:
    """Each picture that suits the result, and that has room for all of it."""
    about, count = result.description, phrases.contrast_count(result.description)
    if (curves := result._plots().get("risk")) and len(about.levels) <= MOST_SERIES:
        subgroups = dict.fromkeys(group[: len(group) - bool(about.times)] for group in about.groups)
        for group in subgroups if len(subgroups) <= MOST_SERIES else ():
            yield curves(group=dict(zip(about.by, group, strict=False)) or None)
    if is_dose(result) and len(about.groups) <= MOST_SERIES:
        yield KINDS["dose"](result)
    if count <= (MOST_SERIES * 2 if about.times else MOST_ROWS):
        yield KINDS["bounds"](result)
    if not offers(result, "sensitivity"):
        return
    marks = False if benchmarks is None else benchmarks
    # Each comparison has a picture of its own, since bands that overlap hide each other.
    groups = about.groups[len(about.times) - 1 :: len(about.times)] if about.times else about.groups
    levels = [level for at, level in enumerate(about.levels) if at != about.reference]
    for group, level in (
        itertools.product(groups, levels) if len(groups) * len(levels) <= MOST_SERIES else ()
    ):
        chosen = {"group": dict(zip(about.by, group, strict=True)) or None, "level": level}
        yield KINDS["sensitivity"](
            result, method=phrases.narrowest(result.methods), benchmarks=marks, **chosen
        )
    if count == 1 and result.methods != [Method.COROLLARY1]:
        yield KINDS["contour"](result, benchmarks=marks)
