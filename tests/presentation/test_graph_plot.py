import itertools
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from boundfit.core.errors import GraphError
from boundfit.graph import Graph, parse_graph
from tests.graph.examples import EXAMPLE_1, EXAMPLE_2, ladder


def places(ax):
    return {text.get_text(): np.array(text.get_position()) for text in ax.texts}


def boxes(ax):
    return [patch for patch in ax.patches if isinstance(patch, FancyBboxPatch)]


def test_causes_stand_to_the_left_and_bounds_are_shown():
    graph = parse_graph(EXAMPLE_1)
    at = places(graph.plot())
    assert all(at[tail][0] < at[head][0] for tail, head in graph.directed)
    assert {"(1, 3)", "(0.6667, 2)", "(0.5, 1)"} <= at.keys()


def test_signs_and_negated_bounds_are_shown():
    ax = parse_graph("A -> B [lower=1]  B -> C [upper=1]  A -> C [lower_neg=0.5]").plot()
    assert {"+", "−", "neg (0.5, ∞)"} <= places(ax).keys()


def test_latent_nodes_are_set_apart():
    graph = parse_graph(EXAMPLE_2)
    ax = graph.plot()
    styles = dict(zip(graph.nodes, (box.get_linestyle() for box in boxes(ax)), strict=True))
    assert {node for node, style in styles.items() if style != "solid"} == {"U", "W"}
    assert [text.get_text() for text in ax.get_legend().texts] == ["exposure", "outcome", "latent"]


def test_each_kind_of_edge_has_its_heads():
    ax = parse_graph("A -> B  A <-> B  C -- D").plot()
    assert sum(isinstance(patch, FancyArrowPatch) for patch in ax.patches) == 3


def test_dagittys_positions_are_used_with_y_growing_downwards():
    at = places(parse_graph('A [pos="1,0"]  Y [pos="0,1"]  A -> Y  U -> {A Y}').plot())
    assert at["A"][0] > at["Y"][0]
    assert at["A"][1] > at["Y"][1]


@pytest.mark.parametrize(
    "text",
    [
        EXAMPLE_1,
        EXAMPLE_2,
        "A",
        "A1 -> M1 -- M2 <- A2  M1 -> Y1 <-> A1  M2 -> Y2 <-> A2  A1 -> Y2  A2 -> Y1",
        "a -- b -- c -- d -- a  x -> a  e",
        "a -> b -- c -- a",
        'A [pos="0,0"]  M [pos="1,0"]  Y [pos="2,0"]  A -> M -> Y  A -> Y  U -> {A Y}',
        '"a name that is long enough to be wrapped" -> {B C}  B -> C',
    ],
)
def test_nothing_overlaps_or_leaves_the_figure(text):
    ax = parse_graph(text).plot()
    ax.figure.draw_without_rendering()
    extents = [text.get_window_extent() for text in ax.texts]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(extents, 2))
    assert all(ax.figure.bbox.count_contains(extent.corners()) == 4 for extent in extents)
    for box, line in itertools.product(boxes(ax), ax.lines):
        assert box.get_bbox().count_contains(line.get_xydata()) == 0


def test_nodes_at_one_position_still_draw():
    ax = parse_graph('A [pos="0,0"]  Y [pos="0,0"]  A -> Y [upper=2]').plot()
    ax.figure.draw_without_rendering()
    assert np.isfinite(list(places(ax).values())).all()


def test_it_draws_on_the_callers_axes():
    _, (left, right) = pyplot.subplots(1, 2)
    assert parse_graph(EXAMPLE_2).plot(ax=right) is right
    assert right.texts
    assert not left.texts


def test_notebooks_get_svg_in_which_names_stay_text():
    names = ["<script>&", r"$\frac$ x", "年齢"]
    svg = ElementTree.fromstring(Graph(itertools.pairwise(names))._repr_svg_())
    assert set(names) <= {text.text for text in svg.iterfind(".//{*}text")}
    assert pyplot.get_fignums() == []


def test_a_huge_graph_is_not_drawn():
    assert ladder(100)._repr_svg_() is None
    with pytest.raises(GraphError, match="subgraph"):
        ladder(100).plot()
