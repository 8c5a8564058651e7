from itertools import combinations

import networkx
import numpy as np
import pytest

from boundfit.core.errors import GraphError
from boundfit.graph import is_separated, parse_graph
from boundfit.graph.identification import (
    augmented_graph,
    cliques,
    is_admg,
    is_chain_graph,
    is_dag,
    is_segregated,
    is_undirected,
    project,
)
from tests.graph.identification.models import random_admg, random_chain_graph

KINDS = {"D": is_dag, "A": is_admg, "C": is_chain_graph, "U": is_undirected, "S": is_segregated}


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("A; B", "DACUS"),
        ("A -> B", "DACS"),
        ("A -> B; A <-> B", "AS"),
        ("A -- B", "CUS"),
        ("A -> B -- C", "CS"),
        ("A <-> B -> C -- D", "S"),
        ("A <-> B -- C", ""),
        ("A -> B -- C -- A", ""),
        ("A -> B; A -- B", ""),
    ],
)
def test_each_kind_of_graph_is_recognised(text, kinds):
    assert "".join(letter for letter, check in KINDS.items() if check(text)) == kinds


def test_a_no_comes_with_its_reason():
    assert is_dag("A -> B").reason is None and repr(is_dag("A -> B")) == "True"
    assert repr(is_admg("A -> B -- C")) == "False: it has the edge B -- C"
    assert "partially directed cycle" in is_chain_graph("A -> B -- C -- A").reason
    assert "A <-> B -- C" in is_segregated("A <-> B -- C").reason


def test_cliques_use_undirected_edges_only():
    found = cliques("A -- B -- C -- A; C -- D; E -> {A B}")
    assert found == (("A", "B", "C"), ("C", "D"), ("E",))


def test_the_augmented_graph_joins_the_parents_of_a_whole_block():
    assert augmented_graph("A -> X -- Y <- B") == parse_graph("A -- X -- Y -- B -- A")
    with pytest.raises(GraphError, match="touches both"):
        augmented_graph("A <-> B -- C")


def test_a_dags_augmented_graph_is_its_moral_graph():
    rng = np.random.default_rng(0)
    for _ in range(30):
        graph = random_admg(rng, 8, arcs=0)
        moral = networkx.moral_graph(networkx.DiGraph(graph.directed))
        assert set(map(frozenset, moral.edges)) == set(
            map(frozenset, augmented_graph(graph).undirected)
        )


def test_separation_is_separation_in_the_augmented_anterior():
    rng = np.random.default_rng(1)
    for _ in range(40):
        graph = project(random_chain_graph(rng))
        for x, y in list(combinations(graph.nodes, 2))[:6]:
            given = [node for node in graph.nodes if node not in (x, y) and rng.random() < 0.4]
            augmented = augmented_graph(graph.subgraph(graph.anterior([x, y, *given])))
            assert is_separated(graph, x, y, given) == is_separated(augmented, x, y, given)
