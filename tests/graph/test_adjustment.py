import itertools
import pickle

import networkx
import pytest
from hypothesis import given, settings

from boundfit.core.errors import GraphError, InputError
from boundfit.graph import Graph, adjustment_sets, check_back_door, iter_adjustment_sets
from tests.graph.examples import EXAMPLE_1, EXAMPLE_2
from tests.graph.models import generators, random_arrows, some, subsets


def meets_adjustment_criterion(graph, given):
    """The criterion path by path, with each `<->` as a node."""
    arrows = [*graph.directed, *((pair, node) for pair in graph.bidirected for node in pair)]
    dag = networkx.DiGraph(arrows)
    dag.add_nodes_from(graph.nodes)
    opened = set(graph.ancestors(given))
    for start, end in itertools.product(graph.exposure, graph.outcome):
        skeleton = networkx.Graph(dag.subgraph(set(dag) - set(graph.exposure) | {start}))
        for path in networkx.all_simple_paths(skeleton, start, end):
            if networkx.is_path(dag, path):
                if given.intersection(graph.descendants(path[1:])):
                    return False
            elif all(
                b in opened if dag.has_edge(a, b) and dag.has_edge(c, b) else b not in given
                for a, b, c in zip(path, path[1:], path[2:], strict=False)
            ):
                return False
    return True


@settings(max_examples=200)
@given(generators)
def test_the_sets_are_those_that_listing_finds(rng):
    nodes = list("PQRSTUVW")
    exposure = [nodes[rng.integers(3, 6)], *some(rng, nodes[2:3], 0.25)]
    others = [node for node in nodes if node not in [*exposure, "V"]]
    latent = some(rng, others, 0.15)
    measured = [node for node in others if node not in latent]
    graph = Graph(
        random_arrows(rng, nodes, 0.35),
        random_arrows(rng, nodes, 0.03),
        nodes=nodes,
        exposure=exposure,
        outcome="V",
        latent=latent,
        adjusted=some(rng, measured, 0.06),
        selected=some(rng, others, 0.04),
    )
    minimal = []
    for extra in subsets(set(measured) - set(graph.adjusted)):
        chosen = extra.union(graph.adjusted)
        if not any(known <= chosen for known in minimal) and meets_adjustment_criterion(
            graph, chosen.union(graph.selected)
        ):
            minimal.append(chosen)
    found = adjustment_sets(graph)
    assert sorted(map(sorted, found)) == sorted(map(sorted, minimal))


@given(generators)
def test_many_sets_are_each_found_once(rng):
    nodes = [f"N{i}" for i in range(8)]
    arrows = [*random_arrows(rng, nodes, 0.22), ("A", "Y")]
    arrows += [(node, str(rng.choice(["A", "Y"]))) for node in some(rng, nodes[3:], 0.8)]
    graph = Graph(arrows, nodes=nodes, exposure="A", outcome="Y")
    valid = [chosen for chosen in subsets(nodes) if check_back_door(graph, covariates=chosen)]
    minimal = [chosen for chosen in valid if not any(chosen - {n} in valid for n in chosen)]
    assert adjustment_sets(graph) == minimal


def test_the_papers_examples():
    assert adjustment_sets(EXAMPLE_1) == [{"C"}, {"X"}]
    for covariates in (["C", "U"], ["C", "U", "W"], ["U", "W"]):
        assert check_back_door(EXAMPLE_2, covariates=covariates)
    failed = check_back_door(EXAMPLE_2, covariates="C")
    assert not failed
    assert repr(failed) == (
        "Adjusting for C fails the back-door criterion for the effect of A on Y: the path\n"
        "A <- U -> Y is open."
    )


def test_none_exists_and_none_is_needed_are_told_apart():
    impossible, needless = adjustment_sets(EXAMPLE_2), adjustment_sets("A -> Y", "A", "Y")
    assert impossible == []
    assert repr(impossible).startswith("No adjustment set exists")
    assert "A <- U -> Y" in impossible.explanation
    assert needless == [set()]
    assert repr(pickle.loads(pickle.dumps(needless))).startswith("No adjustment is needed")


def test_selection():
    sets = adjustment_sets("S [selected]  A <- P -> S <- Q -> Y  A -> Y", "A", "Y")
    assert sets == [{"P"}, {"Q"}]
    assert "people selected by S" in sets.explanation
    case_control = "S [selected]  A -> Y -> S"
    assert "S, marked [selected]" in adjustment_sets(case_control, "A", "Y").explanation
    assert check_back_door(case_control, "A", "Y").descendants == ("S",)


def test_exponentially_many_sets_come_lazily_or_up_to_a_limit():
    text = "A [exposure]  Y [outcome] " + " ".join(f"A <- P{i} -> Q{i} -> Y" for i in range(60))
    assert next(iter_adjustment_sets(text)) == {f"Q{i}" for i in range(60)}
    sets = adjustment_sets(text, limit=30.0)
    assert len(set(sets)) == 30
    assert not sets.complete
    assert "there are more" in repr(sets)
    assert max(map(len, repr(sets).splitlines())) <= 80
    assert adjustment_sets(EXAMPLE_1, limit=2).complete


@pytest.mark.parametrize("limit", [0, -1, 1.5, float("nan"), "3"])
def test_bad_limits(limit):
    with pytest.raises(InputError, match="limit must be"):
        adjustment_sets(EXAMPLE_1, limit=limit)


@pytest.mark.parametrize("marks", ["C [adjusted, latent]", "A [adjusted]", "Y [selected]"])
def test_roles_that_clash_are_refused(marks):
    with pytest.raises(GraphError, match=f"'{marks[0]}'"):
        iter_adjustment_sets(f"A <- C -> Y {marks}", "A", "Y")
