from itertools import combinations

import numpy as np
import pytest

from boundfit.core.errors import GraphError
from boundfit.graph import is_separated, parse_graph
from boundfit.graph.identification import is_block_safe, project
from tests.graph.identification.models import random_admg, random_chain_graph


@pytest.mark.parametrize(
    ("text", "projected"),
    [
        ("A -> U -> V -> Y", "A -> Y"),
        ("A <- U -> V -> Y; A -> Y", "A <-> Y; A -> Y"),
        ("A -> U <- Y; V", "A; Y"),
        ("A <- U <-> V -> Y", "A <-> Y"),
        ("A <-> U <-> Y; V", "A; Y"),
        ("A <-> U -> Y; V", "A <-> Y"),
        ("U -> {A B C}; V", "A <-> B <-> C <-> A"),
        ("M -- N -> U -> {A Y}; V", "M -- N -> {A Y}; A <-> Y"),
    ],
)
def test_hidden_paths_become_edges(text, projected):
    assert project(text, ["U", "V"]) == parse_graph(projected)


def test_projection_keeps_every_separation_among_the_measured_nodes():
    rng = np.random.default_rng(0)
    for index in range(80):
        graph = random_chain_graph(rng)
        if index % 2:
            graph = random_admg(rng, 8, 0.3, 0.1)
            graph = graph.with_roles(latent=graph.nodes[:3])
        projected = project(graph)
        assert projected.nodes == graph.measured and not projected.latent
        for x, y in combinations(projected.nodes, 2):
            given = [node for node in projected.nodes if node not in (x, y) and rng.random() < 0.4]
            assert is_separated(projected, x, y, given) == is_separated(graph, x, y, given)


def test_hiding_nodes_one_at_a_time_gives_the_same_graph():
    rng = np.random.default_rng(1)
    for _ in range(50):
        graph = random_admg(rng, 8)
        first, second, third = graph.nodes[:3]
        assert project(project(graph, first), [second, third]) == project(graph, graph.nodes[:3])


def test_bounds_survive_only_where_the_other_parents_are_unchanged():
    projected = project(
        "A [exposure]; U [latent]; U -> {A Y}; A -> M [lower=1, upper=2]; M -> Y [lower=1]"
    )
    assert list(projected.bounds) == [("A", "M")] and ("M", "Y") in projected.directed
    assert projected.exposure == ("A",)


def test_hidden_nodes_must_be_block_safe_and_not_selected():
    text = "U -> H -> Y -- A -> V"
    assert is_block_safe(text, ["U", "V"]) and is_block_safe(text)
    assert is_block_safe(text, "H").reason == "H is a parent of a block, by H -> Y -- A"
    assert is_block_safe(text, "A").reason == "A is in a block, by A -- Y"
    with pytest.raises(GraphError, match="block-safe"):
        project(text, "H")
    with pytest.raises(GraphError, match="selected on"):
        project("A -> S <- Y; S [latent, selected]")
