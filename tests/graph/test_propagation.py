import itertools
import math
import pickle

import networkx
import numpy as np
import pytest
from hypothesis import given, settings

from boundfit.core.errors import GraphError
from boundfit.graph import Graph, check_back_door, parse_graph, path_sign, propagate
from tests.graph.examples import EXAMPLE_1, ladder
from tests.graph.models import generators, random_arrows, random_model, ratio_range

INF = math.inf


def chain(first, second):
    return Graph([("A", "V"), ("V", "Y")], bounds={("A", "V"): first, ("V", "Y"): second})


def test_example_1():
    result = propagate(EXAMPLE_1)
    assert result.theorem1 == pytest.approx((2 / 3, 12))
    assert result.tight == pytest.approx((2 / 3, 6))
    assert [factor.child for factor in result.factors] == ["V1", "V2", "Y"]
    assert result.adjustment_set == ("X",)
    assert propagate(EXAMPLE_1, given="C").adjustment_set == ("C",)
    assert path_sign(EXAMPLE_1, ["V1", "V3", "Y"]) == 1
    assert result.tidy().values.tolist() == [["theorem1", 2 / 3, 12], ["tight", *result.tight]]


def test_summary():
    assert repr(pickle.loads(pickle.dumps(propagate(EXAMPLE_1)))) == (
        "Factor by which raising A multiplies pr(Y > t), for any t\n"
        "\n"
        "              Theorem 1        tight\n"
        "  A -> V1        (1, 3)    (1, 2.25)\n"
        "  A -> V2        (1, 2)   (1, 1.333)\n"
        "  A -> Y    (0.6667, 2)  (0.6667, 2)\n"
        "Bounds     (0.6667, 12)  (0.6667, 6)\n"
        "\n"
        "Theorem 1 rests on the bounds of A -> V1, A -> V2 and A -> Y. The tight bounds\n"
        "also use the sizes of any later edges. The bounds hold for the causal ratio, and\n"
        "for the observed ratio within levels of X."
    )


@pytest.mark.parametrize(
    ("first", "second", "theorem1", "tight"),
    [
        ((1, 3), (1, 4), (1, 3), (1, 2)),
        ((0.5, 3), (1, INF), (0.5, 3), (0.5, 3)),
        ((0, INF), (1, 4), (0, INF), (0.25, 4)),
        ((1, 1.1), (0.01, 1), (0, 1), (0.1, 1)),
        ((0.5, 2), (0.5, 1), (0, INF), (2 / 3, 1.5)),
        ((0.5, 1), (0, 1), (1, INF), (1, INF)),
        ((1, 2), (0.5, 3), None, (0.5, 3)),
        ((0.5, 1), (0.5, 3), None, (1 / 3, 2)),
        ((0.5, 2), (0.5, 3), None, (1 / 3, 3)),
        ((1, 1), (0, INF), (1, 1), (1, 1)),
        ((0, INF), (1, 1), (1, 1), (1, 1)),
    ],
)
def test_each_case_of_a_step(first, second, theorem1, tight):
    result = propagate(chain(first, second), "A", "Y")
    assert result.theorem1 == theorem1
    assert result.tight == pytest.approx(tight)


def test_reciprocals_are_not_the_bounds_for_a_negated_node():
    v_given_a, y_given_v = np.array([0.9, 0.99]), np.array([1, 0.01])
    risks = (1 - v_given_a) * y_given_v[0] + v_given_a * y_given_v[1]
    ratio = risks[1] / risks[0]
    assert ratio == pytest.approx(0.183, abs=5e-4)
    assert propagate(chain((1, 1.1), (0.01, 1)), "A", "Y").tight.lower <= ratio < 1 / 1.1


def test_a_negated_child_enters_with_its_own_bounds():
    result = propagate("A -> V [lower=1, upper=9, lower_neg=0.8]  V -> Y [upper=1]", "A", "Y")
    assert result.theorem1 == result.tight == (0.8, 1)
    assert "lower_neg" in result.explanation


def test_the_paths_that_stop_the_theorem_are_named():
    unsigned = propagate("A -> V -> W [lower=1]  W -> X  X -> Y [lower=1]", "A", "Y")
    assert unsigned.theorem1 is None
    assert unsigned.reason == "W -> X, on the path V -> W -> X -> Y, has no sign"
    mixed = propagate("A -> V -> W -> Y [lower=1]  V -> Y [upper=1]", "A", "Y")
    assert [str(path) for path in mixed.stopping_paths] == ["V -> W -> Y", "V -> Y"]


def test_a_function_must_follow_each_nodes_own_sign():
    assert propagate(EXAMPLE_1, target=["Y", "V3"]).theorem1 is None
    followed = propagate(EXAMPLE_1, target={"Y": 1, "V1": 1, "V2": 1, "V3": -1})
    assert followed.theorem1 == pytest.approx((2 / 3, 12))


def test_rounding_neither_makes_nor_loses_a_sign():
    nodes = [f"N{i}" for i in range(400)]
    arrows = list(itertools.pairwise(nodes))
    bounds = dict.fromkeys(arrows, (1, 1.1))
    assert propagate(Graph(arrows, bounds=bounds), "N0", "N399").sign == 1
    bounds[arrows[0]] = (0.999, 1.1)
    assert propagate(Graph(arrows, bounds=bounds), "N0", "N399").sign is None


def test_paths_are_not_listed():
    result = propagate(ladder(100), "top", "Y")
    assert result.theorem1 == (1, 2.25)
    assert 1 < result.tight.upper < 2.25


def test_no_path_means_no_effect():
    assert propagate("Y -> A", "A", "Y").tight == (1, 1)


@pytest.mark.parametrize("text", ["A -> Y  A <-> Y", "A -> Y -> S  S [selected]"])
def test_it_says_when_the_observed_ratio_is_not_covered(text):
    result = propagate(text, "A", "Y")
    assert result.adjustment_set is None
    assert "causal ratio in the whole population only" in result.explanation


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"given": []}, "A <- C -> X -> Y is open"),
        ({"given": ["C", "V1"]}, "A affects V1"),
        ({"source": ["A", "C"]}, "one source at a time"),
        ({"target": {"Y": 2}}, "must be 1 or -1"),
        ({"target": "A"}, "both treatment and outcome"),
        ({"target": "y"}, "Did you mean 'Y'"),
    ],
)
def test_bad_questions(arguments, message):
    with pytest.raises(GraphError, match=message):
        propagate(EXAMPLE_1, **arguments)


def test_path_signs():
    graph = parse_graph("A -> B [upper=1]  C -> B [lower=1]  C -> D  D <-> A  U -> {A C} [upper=1]")
    assert path_sign(graph, ["A", "B", "C"]) == -1
    assert path_sign(graph, ["B", "C", "D"]) is None
    assert path_sign(graph, ["D", "A"]) is None
    assert path_sign(graph, check_back_door(graph.without_nodes("D"), "A", "C").open_path) == 1
    with pytest.raises(GraphError, match="no such edge from A to C"):
        path_sign(graph, ["A", "C"])
    with pytest.raises(GraphError, match="two or more"):
        path_sign(graph, "A")


def random_question(rng):
    nodes = ["C", "A", *(f"V{i}" for i in range(rng.integers(1, 4))), "Y"]
    hidden = random_arrows(rng, nodes, 0.05)[:1]
    arrows = random_arrows(rng, nodes, 0.65)
    return random_model(rng, nodes, arrows, signed=rng.choice([0.5, 1]), hidden=hidden)


def assert_within(truth, result):
    assert result.tight.lower * (1 - 1e-9) <= truth[0]
    assert truth[1] <= result.tight.upper * (1 + 1e-9)
    if result.theorem1 is not None:
        assert result.theorem1.lower * (1 - 1e-12) <= result.tight.lower
        assert result.tight.upper <= result.theorem1.upper * (1 + 1e-12)


@settings(max_examples=500)
@given(generators)
def test_no_model_breaks_the_bounds_and_tight_is_never_looser(rng):
    model = random_question(rng)
    for direction in (1, -1):
        result = propagate(model.graph, "A", {"Y": direction})
        scores = direction * model.values("Y")
        for event in (scores > threshold for threshold in np.unique(scores)[:-1]):
            causal = model.mean(event, ["A", "C"], do="A")
            assert_within(ratio_range(causal, model.axis("A")), result)
            if result.adjustment_set is not None:
                observed = model.mean(event, ["A", *result.adjustment_set])
                assert_within(ratio_range(observed, model.axis("A")), result)


@settings(max_examples=200)
@given(generators)
def test_the_bounds_hold_for_monotone_functions_of_several_nodes(rng):
    model = random_question(rng)
    targets = {"Y": 1, "V0": int(rng.choice([1, -1]))}
    scores = sum(way * rng.uniform() * model.values(node) for node, way in targets.items())
    result = propagate(model.graph, "A", targets)
    for threshold in np.unique(scores)[:-1]:
        causal = model.mean(scores > threshold, ["A"], do="A")
        assert_within(ratio_range(causal, model.axis("A")), result)


@given(generators)
def test_the_sign_is_that_of_all_directed_paths(rng):
    graph = random_question(rng).graph
    paths = networkx.all_simple_paths(networkx.DiGraph([*graph.directed, "AA", "YY"]), "A", "Y")
    signs = {path_sign(graph, path) for path in paths} or {0}
    assert propagate(graph, "A", "Y").sign == (signs.pop() if len(signs) == 1 else None)
