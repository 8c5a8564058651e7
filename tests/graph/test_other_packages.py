"""Graphs that come from other packages."""

import networkx
import pytest

from boundfit.core.errors import GraphError
from boundfit.graph import Graph, confounding_strength

ARROWS = [("U", "A"), ("U", "Y"), ("A", "Y")]


def marked(**attributes):
    source = networkx.DiGraph(ARROWS)
    source.nodes["U"].update(attributes)
    return source


@pytest.mark.parametrize(
    "mark", [{"roles": {"latents"}}, {"observed": "no"}, {"observed": '"no"'}, {"observed": False}]
)
def test_a_node_that_pgmpy_or_dowhy_marks_is_latent(mark):
    graph = Graph.from_networkx(marked(**mark)).with_bounds("U", "Y", lower=1, upper=2)
    assert confounding_strength(graph, "A", "Y").gamma == 2


def test_older_pgmpy_keeps_its_latent_nodes_on_the_graph():
    source = marked()
    source.latents = {"U"}
    assert Graph.from_networkx(source) == Graph(ARROWS, latent="U")


def test_other_marks_leave_a_node_measured():
    source = marked(observed="yes", roles={"instruments"})
    source.nodes["A"]["roles"], source.nodes["Y"]["roles"] = {"exposures"}, {"outcomes"}
    assert Graph.from_networkx(source) == Graph(ARROWS, exposure="A", outcome="Y")
    with pytest.raises(GraphError, match="Node 'U': observed must be"):
        Graph.from_networkx(marked(observed="partly"))
