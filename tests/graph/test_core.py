import copy
import itertools
import os
import pickle
import subprocess
import sys

import networkx
import numpy as np
import pytest
from hypothesis import given, settings

from boundfit.core.errors import GraphError
from boundfit.graph import EdgeBounds, Graph, parse_graph
from tests.graph.examples import EXAMPLE_2, ladder
from tests.graph.models import generators, random_arrows
from tests.graph.strategies import graphs

MIXED = parse_graph("C -> A -> P -- Q -> Y  B -> Q  A <-> Y  A -> Y")


def test_relations():
    assert MIXED.parents("Y") == ("A", "Q")
    assert MIXED.parents(["P", "Q", "A"]) == ("C", "B")
    assert MIXED.children("A") == ("P", "Y")
    assert MIXED.siblings("Y") == ("A",)
    assert MIXED.neighbours("P") == ("Q",)
    assert MIXED.ancestors("Q") == ("Q", "B")
    assert MIXED.anterior("Q") == ("C", "A", "P", "Q", "B")
    assert MIXED.descendants("A") == ("A", "P", "Y")
    assert MIXED.blocks() == (("P", "Q"),)
    assert MIXED.districts() == (("C",), ("A", "Y"), ("B",))


@settings(max_examples=200)
@given(generators)
def test_there_is_an_order_with_whole_blocks_or_a_cycle(rng):
    nodes = list(map(str, rng.permutation(7)))
    graph = Graph(random_arrows(rng, nodes, 0.25), (), random_arrows(rng, nodes, 0.12))
    if (cycle := graph.partially_directed_cycle()) is not None:
        assert cycle.nodes[0] == cycle.nodes[-1]
        assert "->" in cycle.links
        for (a, b), link in zip(itertools.pairwise(cycle.nodes), cycle.links, strict=True):
            assert b in (graph.children(a) if link == "->" else graph.neighbours(a))
        with pytest.raises(GraphError, match="no causal order"):
            graph.topological_order()
        return
    rank = {node: index for index, node in enumerate(graph.topological_order())}
    assert rank.keys() == set(graph.nodes)
    assert all(rank[tail] < rank[head] for tail, head in graph.directed)
    assert all(np.ptp([rank[node] for node in block]) == len(block) - 1 for block in graph.blocks())


def test_building_in_code_equals_the_text():
    graph = (
        Graph([("W", "U"), ("W", "A"), ("C", "U"), ("C", "Y"), ("X", "Y"), ("A", "C2")])
        .with_edges([("U", "A"), ("A", "Y"), ("U", "Y")], bidirected=[("Y", "A")])
        .with_nodes("Z")
        .with_roles(exposure="A", outcome="Y", latent=["U", "W", "X"], adjusted="C")
        .with_bounds("X", "Y", upper=9)
        .with_bounds("U", "Y", lower=1, upper=2)
        .without_nodes(["X", "Z", "C2"])
        .without_edges(bidirected=[("A", "Y")])
        .with_roles(adjusted=[])
    )
    assert graph == parse_graph(EXAMPLE_2)
    assert hash(graph) == hash(parse_graph(EXAMPLE_2))
    assert graph != graph.with_bounds("U", "Y", lower=1, upper=3)
    assert graph != graph.with_roles(latent="U")


def test_a_graph_cannot_be_changed():
    graph = parse_graph(EXAMPLE_2).with_positions({"A": (0, 1)})
    with pytest.raises(AttributeError):
        graph.latent = ()
    for mapping in (graph.bounds, graph.parent_map, graph.layout.positions):
        with pytest.raises(TypeError):
            mapping["A"] = None


def test_only_the_sign_carries_over_to_the_negated_node():
    assert EdgeBounds(1, 2).ratio_neg == (0, 1)
    assert EdgeBounds(lower_neg=1, upper_neg=3).ratio == (0, 1)
    assert [EdgeBounds(*b).sign for b in [(1, 2), (0.5, 1), (1, 1), (0.5, 2)]] == [1, -1, 0, None]
    assert MIXED.edge_bounds("C", "Y") == EdgeBounds(1, 1)
    assert MIXED.edge_bounds("A", "Y") == EdgeBounds()


def test_whole_numbers_name_nodes():
    assert Graph(np.array([[1, 2]])).parents(2) == ("1",)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Graph("A -> Y"), "parse_graph"),
        (lambda: Graph(("AB", "CD")), "pair of nodes"),
        (lambda: Graph([("A", "A")]), "to itself"),
        (lambda: Graph([("A", "B"), ("B", "A")]), "A -> B -> A|B -> A -> B"),
        (lambda: Graph([("A\n", "B")]), "cannot name a node"),
        (lambda: Graph([("A", "B")], latent="b"), "Did you mean 'B'"),
        (lambda: Graph([("A", "B")], bounds={("A", "B"): 2}), "A -> B: give a pair"),
        (lambda: Graph([("A", "B")], bounds={("A", "B"): (np.nan, 2)}), "between 0 and 1"),
        (lambda: Graph([("A", "B")], bounds=[(1, 2)]), "bounds must map"),
        (lambda: Graph([("A", "B")], layout={"A": (0, 0)}), "with_positions"),
        (lambda: Graph((), [("A", "B")]).with_bounds("A", "B", upper=2), "latent node"),
        (lambda: MIXED.with_bounds("Y", "A", upper=2), "no arrow Y -> A"),
        (lambda: MIXED.with_bounds("A", "Y", upper="2"), "must be a number"),
        (lambda: MIXED.without_edges([("Y", "A")]), "no edge 'Y -> A'"),
        (lambda: MIXED.with_positions({"A": (0,)}), "2 coordinates"),
    ],
)
def test_bad_graphs(build, message):
    with pytest.raises(GraphError, match=message):
        build()


@settings(max_examples=60)
@given(graphs())
def test_pickle_and_networkx_round_trip(graph):
    for again in (pickle.loads(pickle.dumps(graph)), copy.deepcopy(graph)):
        assert (again, again.layout) == (graph, graph.layout)
    again = Graph.from_networkx(graph.to_networkx())
    assert (again, again.layout.positions) == (graph, graph.layout.positions)


def test_plain_networkx_graphs():
    assert Graph.from_networkx(networkx.path_graph(3)) == parse_graph("0 -- 1 -- 2")
    source = networkx.DiGraph([("U", "Y", {"lower": 1, "upper": 2, "weight": 3, "power": 1})])
    source.nodes["U"]["hidden"] = True
    assert Graph.from_networkx(source) == parse_graph("U [latent]  U -> Y [lower=1, upper=2]")
    assert networkx.is_d_separator(parse_graph("A -> M -> Y").to_networkx(), "A", "Y", "M")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (networkx.DiGraph([("A", "Y", {"uper": 2})]), "Did you mean 'upper'"),
        (networkx.DiGraph([("A", "Y", {"kind": "=>"})]), "kind is"),
        (networkx.Graph([("A", "Y", {"upper": 2})]), "only an arrow"),
        (networkx.Graph([("A", "Y", {"kind": "->"})]), "which way"),
        (networkx.MultiDiGraph([("A", "Y", {"upper": 2}), ("A", "Y", {"upper": 3})]), "twice"),
        (networkx.DiGraph([(1, "1")]), "same name"),
        ("A -> Y", "Expected a networkx graph"),
    ],
)
def test_bad_networkx_graphs(source, message):
    with pytest.raises(GraphError, match=message):
        Graph.from_networkx(source)


def test_a_long_chain_needs_no_recursion_and_prints_briefly():
    graph = parse_graph(" -> ".join(f"N{i}" for i in range(5000)))
    assert len(graph.ancestors("N4999")) == 5000
    assert len(repr(graph).splitlines()) < 30
    assert parse_graph(repr(ladder(2))) == ladder(2)


def test_answers_do_not_depend_on_the_hash_seed():
    script = (
        "import numpy\n"
        "from boundfit.graph import *\n"
        "from tests.graph.models import random_bounded_graph\n"
        "for seed in range(15):\n"
        "    g = random_bounded_graph(numpy.random.default_rng(seed), 10, 0.3)\n"
        "    print(g.subgraph(set(g.nodes)), adjustment_sets(g, limit=2), propagate(g))\n"
        "    print(confounding_strength(g, available=set(g.nodes[::2])))\n"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script],
            env=os.environ | {"PYTHONHASHSEED": seed, "PYTHONPATH": os.pathsep.join(sys.path)},
        )
        for seed in "12"
    }
    assert len(outputs) == 1
