import inspect
import pickle
import sys
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from boundfit.core.errors import GraphError
from boundfit.graph import Graph, parse_graph
from boundfit.graph.identification import identify, is_reachable, kernel, project
from tests.graph.identification.models import (
    TWELVE,
    Model,
    random_admg,
    random_chain_graph,
    random_model,
    random_question,
    tangled_graph,
    with_causes,
)

FORMULAS = {
    "front-door": "p(Y | do(a)) = Σ_m p(m | a) Σ_a' p(a') p(Y | a', m)",
    "napkin": "p(Y | do(a)) = [Σ_w p(w) p(a, Y | w, z)] / [Σ_w p(w) p(a | w, z)], for any z",
    "verma": "p(D | do(c)) = Σ_b p(b) p(D | b, c)",
    "dyad front-door": "p(Y2 | do(a1, a2)) = Σ_m2 p(m2 | a1, a2) Σ_a2' p(a2') p(Y2 | a1, a2', m2)",
    "dyad spillover": "p(Y2 | do(a1)) = p(Y2 | a1)",
    "contagion": "p(Y2 | do(a1)) = p(Y2 | a1)",
    "split block": "p(Y | do(a)) = Σ_c p(c) p(Y | a, c)",
    "block mediator": "p(Y | do(a)) = Σ_m2 p(m2 | a) Σ_a' p(a') p(Y | a', m2)",
    "chain": "p(Y1, Y2 | do(a)) = p(Y1, Y2 | a)",
}
REFUSALS = {"bow": ("A", "Y"), "dyad bow": ("A2", "Y2"), "bow into block": ("A", "X")}


def error(first, second):
    return np.abs(first - second).max()


def example(name, seed=0):
    """A random model of one of the twelve graphs, its true effect and our formula's value."""
    text, treatment, outcome = TWELVE[name]
    model = random_model(text, np.random.default_rng(seed))
    ours = model.value(identify(text, treatment, outcome).formula)
    return model, model.truth(treatment, outcome), ours


@pytest.mark.parametrize("name", FORMULAS)
def test_identified_examples_have_the_textbook_formula_and_the_true_value(name):
    assert identify(*TWELVE[name]).formula.text == FORMULAS[name]
    for seed in range(20):
        _, truth, ours = example(name, seed)
        assert error(ours, truth) < 1e-10


@pytest.mark.parametrize("name", REFUSALS)
def test_refused_examples_name_the_district_and_the_edge_to_bound(name):
    treated, blocked = REFUSALS[name]
    result = identify(*TWELVE[name])
    assert not result and not result.identified and result.formula is None
    assert (result.district, result.hedge) == ((blocked,), (treated, blocked))
    assert result.edges_to_bound == ((treated, "<->", blocked),)


def test_the_longer_forms_of_the_verma_and_contagion_formulas_agree_with_ours():
    model, _, ours = example("verma")
    assert error(model.sum("B", model.p("B", "A") * model.p("D", "ABC")), ours) < 1e-10
    model, _, ours = example("contagion")
    assert error(model.sum(["A2"], model.p(["A2"]) * model.p(["Y2"], ["A1", "A2"])), ours) < 1e-10


class TestWrongShortcuts:
    """Each tempting shortcut fails on a graph where `identify` does not."""

    def test_ancestors_in_place_of_the_anterior(self):
        model, truth, ours = example("contagion")
        assert "A1" not in model.graph.ancestors("Y2")
        assert error(model.p(["Y2"]), truth) > 1e-3 > error(ours, truth)
        assert parse_graph(TWELVE["bow into block"][0]).ancestors("Y2") == ("Y2",)
        assert not identify(*TWELVE["bow into block"])

    def test_the_anterior_before_deleting_the_treatment(self):
        graph = parse_graph(TWELVE["napkin"][0])
        too_many = graph.subgraph(set(graph.anterior("Y")) - {"A"})
        assert not all(is_reachable(graph, district) for district in too_many.districts())
        assert identify(*TWELVE["napkin"])

    def test_districts_taken_from_the_subgraph(self):
        graph = parse_graph(TWELVE["split block"][0])
        assert ("Y",) in graph.subgraph(["C", "Y"]).districts()
        assert ("Y",) not in graph.districts()
        assert identify(*TWELVE["split block"])

    @pytest.mark.parametrize(
        ("name", "treated", "outcome"),
        [("dyad front-door", "A2", "Y2"), ("block mediator", "A", "Y")],
    )
    def test_following_descendants_through_blocks(self, name, treated, outcome):
        graph = parse_graph(TWELVE[name][0])
        assert treated in graph.siblings(outcome) and treated in graph.anterior(outcome)
        assert is_reachable(graph, outcome) and identify(*TWELVE[name])

    def test_conditioning_on_the_blocks_in_place_of_dividing_by_them(self):
        model, truth, ours = example("dyad front-door")
        mediators, treatments = ["M1", "M2"], ["A1", "A2"]
        fixed = model.sum(["A2"], model.p(["A2"], mediators) * model.p(["Y2"], [*treatments, "M2"]))
        wrong = model.sum(mediators, model.p(mediators, treatments) * fixed)
        assert error(wrong, truth) > 1e-3 > error(ours, truth)

    def test_fixing_by_summing_out(self):
        model, truth, ours = example("front-door")
        assert error(model.p("Y"), truth) > 1e-3 > error(ours, truth)
        childless = kernel(TWELVE["front-door"][0], ["A", "M"])
        assert error(model.value(childless), model.p("AM")) < 1e-10

    def test_summing_out_a_treated_member_of_a_block(self):
        model, truth, ours = example("split block")
        wrong = model.sum("C", model.p("C") * model.p("Y", "C"))
        assert error(wrong, truth) > 1e-3 > error(ours, truth)

    def test_multiplying_the_conditionals_of_a_blocks_members(self):
        model, truth, ours = example("chain")
        wrong = model.p(["Y1"], ["A", "Y2"]) * model.p(["Y2"], ["Y1"])
        assert error(wrong, truth) > 1e-3 > error(ours, truth)

    def test_ignoring_a_hidden_parent_of_a_block(self):
        graph = parse_graph("H [latent]; H -> Y; Y -- A")
        h, y, a = np.ogrid[:2, :2, :2]
        block = np.exp(2 * h * y + 2 * y * a - 2 * y - a)
        model = Model(graph, {("H",): np.ones((2, 1, 1)), ("Y", "A"): block})
        assert model.truth("A", "Y")[0, 1, 1] == pytest.approx(0.690399, abs=1e-6)
        assert model.p("Y", "A")[0, 1, 1] == pytest.approx(0.731059, abs=1e-6)
        with pytest.raises(GraphError, match="H is a parent of a block, by H -> Y -- A"):
            identify(graph, "A", "Y")


def checked_formulas(graphs, rng):
    """Compare formulas with the enumerated truth, and count the kinds of case that were met."""
    met = Counter()
    for graph in graphs:
        model = random_model(graph, rng, most_levels=3 if len(graph.nodes) < 7 else 2)
        for _ in range(3):
            treatment, outcome = random_question(graph, rng)
            result = identify(model.graph, treatment, outcome)
            assert result.identified == identify(project(graph), treatment, outcome).identified
            met[result.identified] += 1
            for formula in filter(None, [result.formula, result.adjustment_formula]):
                assert error(model.value(formula), model.truth(treatment, outcome)) < 1e-10
                met["ratio"] += "/" in formula.text
                met["primed"] += "'" in formula.text
                met["arbitrary"] += bool(formula.arbitrary)
                met["treated in a block"] += bool(graph.neighbours(treatment))
    return met


def test_formulas_equal_the_truth_in_random_chain_graphs_with_hidden_nodes():
    rng = np.random.default_rng(1)
    met = checked_formulas((random_chain_graph(rng) for _ in range(700)), rng)
    assert met[True] > 1000 and met[False] > 100 and met["treated in a block"] > 300


def test_formulas_equal_the_truth_where_they_need_ratios_and_nested_sums():
    rng = np.random.default_rng(2)
    met = checked_formulas((tangled_graph(rng, rng.integers(5, 10)) for _ in range(500)), rng)
    assert met["ratio"] > 25 and met["primed"] > 200 and met["arbitrary"] > 50


def test_verdicts_equal_those_of_y0():
    from y0.algorithm.identify import identify_outcomes
    from y0.dsl import Variable
    from y0.graph import NxMixedGraph

    rng = np.random.default_rng(3)
    verdicts = Counter()
    for _ in range(600):
        size = rng.integers(4, 13)
        graph = random_admg(rng, size) if rng.random() < 0.5 else tangled_graph(rng, size)
        graph = graph.without_edges(undirected=graph.undirected)
        treatment, outcome = random_question(graph, rng)
        # y0 fails on an outcome that is left without edges. A cause of its own changes no verdict.
        arrows = [*graph.directed, *((f"E{node}", node) for node in outcome)]
        theirs = identify_outcomes(
            NxMixedGraph.from_str_edges(graph.nodes, arrows, graph.bidirected),
            set(map(Variable, treatment)),
            set(map(Variable, outcome)),
        )
        assert identify(graph, treatment, outcome).identified == (theirs is not None)
        verdicts[theirs is not None] += 1
    assert min(verdicts[True], verdicts[False]) > 100


def test_the_effect_is_identified_once_the_edges_to_bound_are_gone():
    rng = np.random.default_rng(4)
    refused = 0
    for _ in range(400):
        graph = random_chain_graph(rng, blocks=0.1) if rng.random() < 0.5 else random_admg(rng, 7)
        question = random_question(graph, rng)
        if not (result := identify(graph, *question)):
            refused += 1
            assert set(result.district) < set(result.hedge)
            assert set(result.hedge) & set(question[0])
            arrows, arcs = (
                [(tail, head) for tail, link, head in result.edges_to_bound if link == kind]
                for kind in ("->", "<->")
            )
            assert identify(graph.without_edges(arrows, arcs), *question)
    assert refused > 60


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("A -> M -> Y", "p(Y | a)"),
        ("Y -> A", "p(Y)"),
        ("A -> Y; A <-> Z; Z <-> Y", "p(Y | a)"),
        ("{C1 C2} -> {A Y}; A -> M -> Y", "Σ_{c1,c2} p(c1, c2) p(Y | a, c1, c2)"),
        ("W -> C -> A -> Y; C <-> Y", "Σ_c p(c) p(Y | a, c)"),
        ("Z -> A -> M -> Y; A <-> Y", "Σ_m p(m | a) Σ_a' p(a') p(Y | a', m)"),
        (
            "C -> {A M Y}; A -> M -> Y; A <-> Y",
            "Σ_{c,m} p(c) p(m | a, c) Σ_a' p(a' | c) p(Y | a', c, m)",
        ),
    ],
)
def test_formulas_are_the_ones_a_person_would_write(text, right):
    assert identify(text, "A", "Y").formula.text == f"p(Y | do(a)) = {right}"


def test_the_g_formula_for_a_treatment_that_varies_in_time():
    text = "A0 -> L -> A1 -> Y; A0 -> Y; L <-> Y"
    formula = identify(text, ["A0", "A1"], "Y").formula
    assert formula.text == "p(Y | do(a0, a1)) = Σ_l p(l | a0) p(Y | a0, a1, l)"


def test_simplifying_never_trades_small_tables_for_a_large_one():
    stages = [f"X{index}" for index in range(12)]
    arrows = [*pairwise(["A", *stages, "Y"]), *((f"C{x}", v) for x in stages for v in (x, "A"))]
    assert identify(Graph(arrows), "A", "Y").formula.right.width <= 4


def test_roles_are_the_default_question_and_latent_causes_are_named():
    result = identify("A [exposure]; Y [outcome]; U [latent]; U -> {A Y}; A -> Y")
    assert result.edges_to_bound == (("U", "->", "Y"),)


@pytest.mark.parametrize(
    ("text", "treatment", "outcome", "message"),
    [
        ("A -> Y", "a", "Y", "Did you mean 'A'"),
        ("A -> Y", None, "Y", r"mark a node as \[exposure\]"),
        ("A -> Y", "A", [], "at least one outcome"),
        ("A -> Y", "A", ["A", "Y"], "both a treatment and an outcome"),
        ("A -> Y; Y [latent]", "A", "Y", "must be measured"),
        ("A -> Y -> S; S [selected]", "A", "Y", "selects on 'S'"),
        ("A <-> Y; Y -- Z", "A", "Y", "touches both"),
        ("A -> Y; Y -- Z; Z -- A", "A", "Y", "partially directed cycle"),
    ],
)
def test_questions_without_a_meaning_are_refused(text, treatment, outcome, message):
    with pytest.raises(GraphError, match=message):
        identify(text, treatment, outcome)


def test_results_pickle():
    for question in TWELVE.values():
        result = identify(with_causes(question[0]), *question[1:])
        shown = repr(result)
        copy = pickle.loads(pickle.dumps(result))
        assert copy == result and copy.formula == result.formula and repr(copy) == shown


@pytest.fixture
def shallow_stack():
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack()) + 60)
    yield
    sys.setrecursionlimit(limit)


def test_two_thousand_nodes_need_no_deep_stack(shallow_stack):
    names = [f"V{index}" for index in range(2000)]
    links, ends = list(pairwise(names)), (names[0], names[-1])
    assert identify(Graph(links), *ends).formula.text == "p(V1999 | do(v0)) = p(V1999 | v0)"
    assert identify(Graph(links, [ends]), *ends).formula.right.size == 8
    assert identify(Graph(links, latent=names[1:-1]), *ends).formula.right.size == 2
    assert len(identify(Graph(links, links), *ends).hedge) == 2000


def nested_napkins(levels):
    """W -> Z pairs in a chain above A -> Y. Each pair adds a ratio around the last one."""
    chain = [f"{letter}{level}" for level in range(levels) for letter in "WZ"] + ["A", "Y"]
    arcs = [("W0", "Y"), ("W0", "A")]
    for level in range(1, levels):
        arcs += [(f"W{level}", "Y"), (f"W{level}", "A"), (f"W{level - 1}", f"Z{level}")]
    return Graph(pairwise(chain), arcs)


def test_nested_napkins_are_right_and_need_no_deep_stack(shallow_stack):
    model = random_model(nested_napkins(3), np.random.default_rng(5))
    formula = identify(model.graph, "A", "Y").formula
    assert error(model.value(formula), model.truth("A", "Y")) < 1e-10
    assert len(identify(nested_napkins(100), "A", "Y").formula.arbitrary) == 100


def test_a_formula_too_large_to_write_still_has_its_verdict():
    names = [f"V{index}" for index in range(5000)]
    graph = Graph(pairwise(names), zip(names, names[2:], strict=False))
    result = identify(graph, names[0], names[-1])
    assert result.identified and "too large to write down" in repr(result)
    with pytest.raises(GraphError, match="too large"):
        _ = result.formula
