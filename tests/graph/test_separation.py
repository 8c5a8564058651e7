import itertools

import networkx
import numpy as np
import pytest
from hypothesis import given, settings

from boundfit.core.errors import GraphError
from boundfit.graph import Graph, is_separated, open_path
from tests.graph.examples import ladder
from tests.graph.models import generators, random_arrows, random_model, some


def random_segregated_graph(rng):
    nodes = [f"N{i}" for i in range(rng.integers(3, 9))]
    tier = dict(zip(nodes, np.cumsum(rng.random(len(nodes)) < 0.6), strict=True))
    pairs = random_arrows(rng, nodes, 0.4)
    lines = [(a, b) for a, b in pairs if tier[a] == tier[b]]
    free = [node for node in nodes if not any(node in line for line in lines)]
    arrows = [pair for pair in pairs if pair not in lines]
    return Graph(arrows, random_arrows(rng, free, 0.2), lines, nodes=nodes)


def random_query(rng, graph):
    x, y, *rest = map(str, rng.permutation(graph.nodes))
    given = some(rng, rest, 0.4)
    return [x, *some(rng, [node for node in rest if node not in given], 0.1)], [y], given


def separated_in_moral_graph(graph, x, y, given):
    part = graph.subgraph(graph.anterior([*x, *y, *given]))
    moral = networkx.Graph([(tail, head) for tail, _, head in part.edges])
    moral.add_nodes_from(part.nodes)
    cliques = [part.parents(block) for block in part.blocks()]
    cliques += [district + part.parents(district) for district in part.districts()]
    moral.add_edges_from(pair for clique in cliques for pair in itertools.combinations(clique, 2))
    moral.remove_nodes_from(given)
    return not any(networkx.has_path(moral, start, end) for start in x for end in y)


@settings(max_examples=600)
@given(generators)
def test_walks_agree_with_the_moral_graph(rng):
    graph = random_segregated_graph(rng)
    query = random_query(rng, graph)
    assert is_separated(graph, *query) == separated_in_moral_graph(graph, *query)


@settings(max_examples=150)
@given(generators)
def test_separation_is_independence(rng):
    nodes = list("ABCDE")
    hidden = random_arrows(rng, nodes, 0.1)[:2]
    model = random_model(rng, nodes, random_arrows(rng, nodes, 0.4), hidden=hidden, most_levels=3)
    x, y, given = random_query(rng, model.graph)
    margins = [model.margin(model.joint(), kept + given) for kept in (x + y, [], x, y)]
    gap = np.abs(margins[0] * margins[1] / (margins[2] * margins[3]) - 1).max()
    assert is_separated(model.graph, x, y, given) == (gap < 1e-13)


@settings(max_examples=300)
@given(generators)
def test_the_path_shown_is_an_open_path(rng):
    nodes = list("ABCDEFG")
    graph = Graph(random_arrows(rng, nodes, 0.3), random_arrows(rng, nodes, 0.08), nodes=nodes)
    x, y, given = random_query(rng, graph)
    if (path := open_path(graph, x, y, given)) is None:
        return
    assert path.nodes[0] in x
    assert path.nodes[-1] in y
    assert len(set(path.nodes)) == len(path.nodes)
    steps = {"->": graph.children, "<-": graph.parents, "<->": graph.siblings}
    for (node, following), link in zip(itertools.pairwise(path.nodes), path.links, strict=True):
        assert following in steps[link](node)
    for node, (into, onward) in zip(path.nodes[1:-1], itertools.pairwise(path.links), strict=True):
        collider = into.endswith(">") and onward.startswith("<")
        assert node in graph.ancestors(given) if collider else node not in given


def test_a_block_joins_its_parents():
    graph = "A -> P -- Q <- B"
    assert is_separated(graph, "A", "B")
    assert str(open_path(graph, "A", "B", given="Q")) == "A -> P -- Q <- B"
    assert is_separated(graph, "A", "Q", given=["P", "B"])


def test_selected_nodes_are_conditioned_on():
    assert not is_separated("A -> S <- Y  S [selected]", "A", "Y")
    assert not is_separated("A -> S  S [selected]", "A", "S")


def test_paths_are_not_listed():
    graph = ladder(100)
    assert is_separated(graph, "top", "Y", ["L50", "R50"])
    assert "more) ..." in str(open_path(graph, "top", "Y", ["L50", "R60"]))


@pytest.mark.parametrize(
    ("graph", "given", "message"),
    [
        ("A -> Y", "A", "share 'A'"),
        ("A -> Y", "Z", "'Z' is not in the graph"),
        ("A -> Y", 1.5, "text or a whole number"),
        ("A <-> B -- Y", (), "B touches both"),
        ("A -> B -- Y -- A", (), "partially directed cycle A -> B -- Y -- A"),
        (networkx.DiGraph(), (), "from_networkx"),
    ],
)
def test_bad_questions(graph, given, message):
    with pytest.raises(GraphError, match=message):
        is_separated(graph, "A", "Y", given)
