import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings

from boundfit.core.errors import GraphError
from boundfit.graph import (
    Graph,
    check_back_door,
    confounding_strength,
    is_separated,
    parse_graph,
    propagate,
)
from tests.graph.examples import EXAMPLE_2, ladder
from tests.graph.models import (
    generators,
    random_bounded_graph,
    random_model,
    random_study,
    some,
    subsets,
)

ROLES = "A [exposure]  Y [outcome]  A -> Y "
ONE_CAUSE = ROLES + "U [latent]  U -> A "


def test_example_2():
    result = confounding_strength(EXAMPLE_2)
    assert (result.gamma, result.latent, result.covariates) == (2, ("U",), ("C",))
    assert (result.treatment, result.outcome, result.bias_sign) == ("A", "Y", None)
    assert result.optimal
    assert result.tidy().values.tolist() == [["U", 1, 2, 2]]
    treated, control = 0.06, 0.25
    difference = treated / result.gamma - control * result.gamma
    assert difference == pytest.approx(-0.47)
    assert treated * result.gamma - control / result.gamma == pytest.approx(-0.005)


def test_example_2_with_signs():
    signed = EXAMPLE_2[:-1] + "W -> {U A} [lower=1]  U -> A [lower=1] }"
    assert confounding_strength(signed).bias_sign == 1
    assert confounding_strength(signed, lower_event=True).bias_sign == -1


def test_summary():
    assert repr(pickle.loads(pickle.dumps(confounding_strength(EXAMPLE_2)))) == (
        "Confounding of the effect of A on Y: Γ = 2.00\n"
        "\n"
        "Unmeasured  effect  factor\n"
        "  U         (1, 2)    2.00\n"
        "\n"
        "Adjusting for C was chosen to make Γ smallest. Adding U would block every\n"
        "back-door path. By the edge bounds, that changes the mean of Y at most 2-fold.\n"
        "The sign of the bias is unknown, because U -> A has no sign."
    )


@pytest.mark.parametrize(
    ("edges", "gamma", "latent"),
    [
        ("U -> Y [lower=2/3, upper=2]", 2, ["U"]),
        ("U -> Y [lower=0.25, upper=1]", 4, ["U"]),
        ("U -> Y [lower=1, upper=2]  V [u]  V -> A  V -> Y [lower=1, upper=3]", 6, ["U", "V"]),
        ("V [u]  U -> V [lower=1, upper=3]  V -> Y [lower=1, upper=4]", 2, ["U"]),
        ("A -> M  U -> M [lower=1, upper=3]  M -> Y [lower=1, upper=4]", 2, ["U"]),
        ("{V W} [u]  W -> A  {U W} -> V  V -> Y [lower=1, upper=3]", 3, ["V"]),
        ("U -> Y [lower=1, upper=2]  V [u]  V -> Y", 2, ["U"]),
        ("A -> M  A <-> M  M -> Y [lower=1, upper=3]", 3, ["(A <-> M)"]),
        ("U -> C -> Y", 1, []),
    ],
)
def test_known_strengths(edges, gamma, latent):
    result = confounding_strength(ONE_CAUSE + edges)
    assert result.gamma == pytest.approx(gamma)
    assert list(result.latent) == latent


def test_a_lower_event_needs_the_negated_bounds():
    text = ONE_CAUSE + "U -> Y [lower=1, upper=2%s]"
    unbounded = confounding_strength(text % "", lower_event=True)
    assert unbounded.gamma == math.inf
    assert "lower_neg" in unbounded.explanation
    assert confounding_strength(text % ", lower_neg=0.2", lower_event=True).gamma == 5


def test_an_infinite_gamma_names_the_edges():
    result = confounding_strength(ONE_CAUSE + "U -> Y [upper=2]  A <-> Y")
    assert result.gamma == math.inf
    assert result.edges_to_bound == (("U", "->", "Y"), ("A", "<->", "Y"))
    assert "Bound U -> Y" in result.explanation
    assert "Redraw A <-> Y" in result.explanation


def test_a_measured_node_that_is_left_out_counts_as_unmeasured():
    text = ONE_CAUSE + "C -> A  {U C} -> Y [lower=1, upper=2]"
    assert confounding_strength(text).gamma == 2
    assert confounding_strength(text, covariates=[]).gamma == 4
    assert confounding_strength(text, available=["A", "Y", 7]).latent == ("U", "C")


def test_a_collider_is_chosen_only_when_it_helps():
    text = ONE_CAUSE + "V [u]  {U V} -> Z  U -> Y [lower=1, upper=2]  V -> Y [lower=1, upper=%s]"
    text += "  Z -> Y [lower=1, upper=3]"
    helping, harming = confounding_strength(text % 1.5), confounding_strength(text % 50)
    assert (helping.covariates, helping.gamma) == (("Z",), 3)
    assert (harming.covariates, harming.gamma) == ((), 6)


def test_a_covariate_is_kept_for_the_sake_of_the_sign():
    result = confounding_strength(ONE_CAUSE + "[lower=1]  C -> {U A}  U -> Y [lower=1, upper=2]")
    assert (result.covariates, result.bias_sign) == (("C",), 1)


def test_adjusted_and_selected_nodes_are_conditioned_on():
    text = ONE_CAUSE + "V [u]  {U V} -> Z  V -> Y [lower=1, upper=2] "
    assert confounding_strength(text).gamma == 1
    adjusted = confounding_strength(text + "Z [adjusted]")
    assert (adjusted.gamma, adjusted.covariates) == (2, ("Z",))
    selected = confounding_strength(text + "Z [selected]")
    assert (selected.gamma, selected.covariates) == (2, ())
    assert "people selected by Z" in selected.explanation
    assert "leaves out Z" in confounding_strength(text + "Z [a]", covariates=[]).explanation


def test_covariates_that_tie_causes_together_hide_the_sign():
    text = ONE_CAUSE + "[lower=1]  U -> Y [lower=1]  {P Q} [u]  P -> {A C}  Q -> {Y C}"
    assert confounding_strength(text, covariates=[]).bias_sign == 1
    tied = confounding_strength(text, covariates="C")
    assert tied.bias_sign is None
    assert "tie P and Q together" in tied.explanation


@pytest.mark.parametrize(
    ("edges", "arguments", "message"),
    [
        ("", {"covariates": ["age"]}, "covariate 'age' is not in the graph"),
        ("", {"covariates": "U"}, r"'U', which the graph marks \[latent\]"),
        ("", {"covariates": "Y"}, "'Y' cannot be both a covariate"),
        ("A -> M", {"covariates": "M"}, "'M': a covariate must not descend"),
        ("A -> M  M [adjusted]", {}, "Remove the mark"),
        ("C [adjusted]", {"available": ["A", "Y"]}, "'C': not among the available"),
        ("Y -> S  S [selected]", {}, "selects on 'S'"),
        ("", {"treatment": "U"}, r"'U' is \[latent\]"),
        ("Z", {"outcome": ["Y", "Z"]}, "one outcome"),
        ("", {"treatment": "Y", "outcome": "A"}, "blocks Y <- A"),
        ("A -> M -> {B Y}", {"treatment": ["A", "B"]}, "blocks B <- M -> Y"),
        ("U -> Z -> C", {"outcome": "Z", "covariates": "C"}, "'C', which the outcome affects"),
        ("B -- C", {}, "has B -- C"),
        ("", {"lower_event": "no"}, "True or False"),
    ],
)
def test_bad_questions(edges, arguments, message):
    with pytest.raises(GraphError, match=message):
        confounding_strength(f"{ONE_CAUSE}; {edges}", **arguments)


def test_missing_roles_are_asked_for():
    with pytest.raises(GraphError, match=r"mark a node \[exposure\]"):
        confounding_strength("A -> Y")


def test_neither_paths_nor_subsets_are_listed():
    graph = ladder(100).with_edges([("top", "A"), ("A", "Y")])
    assert confounding_strength(graph, "A", "Y", []).latent == ("top",)
    causes = " ".join(f"U{i}" for i in range(50))
    text = f"{ROLES} {{{causes}}} [latent]  {{{causes}}} -> {{A Y}} [lower=1, upper=1.1]"
    result = confounding_strength(text)
    assert result.gamma == pytest.approx(1.1**50)
    assert result.optimal


def test_a_search_that_is_cut_short_says_so():
    gadget = "{U# V#} [u]  U# -> A  {U# V#} -> Z#  {U# V# Z#} -> Y [lower=1, upper=1.5] "
    result = confounding_strength(ROLES + "".join(gadget.replace("#", str(i)) for i in range(25)))
    assert not result.optimal
    assert "heuristic" in result.explanation
    assert result.gamma == pytest.approx(1.5**50)


def outcome_events(model, lower_event):
    scores = -model.values("Y") if lower_event else model.values("Y")
    return [scores > threshold for threshold in np.unique(scores)[:-1]]


@settings(max_examples=500)
@given(generators)
def test_no_model_breaks_gamma(rng):
    treatments = ["A", "B"][: rng.choice([1, 1, 2])]
    model, covariates = random_study(rng, treatments=treatments, most_levels=rng.integers(2, 5))
    lower_event, chosen = rng.random(2) < 0.3
    result = confounding_strength(
        model.graph,
        treatments,
        "Y",
        None if chosen else covariates,
        available=covariates,
        lower_event=lower_event,
    )
    latent = [node if node in model.graph else "hidden0" for node in result.latent]
    strata = [*treatments, *result.covariates]
    over_latent = tuple(map(model.axis, latent))
    for event in outcome_events(model, lower_event):
        means = model.mean(event, strata + latent)
        np.testing.assert_allclose(means, model.mean(event, strata + latent, do=treatments))
        assert (means.max(over_latent) / means.min(over_latent)).max() <= result.gamma + 1e-9


@settings(max_examples=500)
@given(generators)
def test_no_model_breaks_the_sign(rng):
    while True:
        model, covariates = random_study(rng, signed=1, most_levels=rng.integers(2, 5))
        lower_event = rng.random() < 0.3
        result = confounding_strength(model.graph, "A", "Y", covariates, lower_event=lower_event)
        if result.bias_sign is not None:
            break
    for event in outcome_events(model, lower_event):
        strata = ["A", *covariates]
        bias = model.mean(event, strata) - model.mean(event, strata, do="A")
        bias = result.bias_sign * np.moveaxis(bias, model.axis("A"), 0)
        assert bias[-1].min() >= -1e-12
        assert bias[0].max() <= 1e-12


def gamma_by_listing(graph, covariates):
    """The least Γ over all sets U that block the back door and can be treated as set by hand."""
    others = [node for node in graph.nodes if node not in [*covariates, "A", "Y"]]
    untreated = graph.without_nodes("A")
    best = math.inf
    for latent in subsets(others):
        if not check_back_door(graph, covariates=[*covariates, *latent]):
            continue
        held = latent | set(covariates).intersection(untreated.descendants(latent))
        cut = untreated.without_edges([edge for edge in untreated.directed if edge[0] in held])
        if is_separated(cut, held, "Y", set(covariates) - held):
            effects = [propagate(untreated.without_nodes(held - {u}), u).tight for u in latent]
            folds = [max(high, 1 / low if low else math.inf) for low, high in effects]
            best = min(best, math.prod(folds))
    return best


@settings(max_examples=120)
@given(generators)
def test_no_listed_set_of_latent_nodes_does_better(rng):
    graph = random_bounded_graph(rng, 6, rng.uniform(0.3, 0.6))
    covariates = some(rng, graph.nodes[:6], rng.choice([0, 0.3]))
    result = confounding_strength(graph, covariates=covariates)
    listed = gamma_by_listing(graph, covariates)
    assert result.optimal
    assert check_back_door(graph, covariates=[*covariates, *result.latent])
    assert result.gamma <= listed * (1 + 1e-9)
    if not covariates:
        assert result.gamma == pytest.approx(listed)


@settings(max_examples=150)
@given(generators)
def test_the_chosen_covariates_are_the_best_of_all_sets(rng):
    graph = random_bounded_graph(rng, 8, rng.uniform(0.25, 0.5))
    available = some(rng, graph.nodes[2:8], 0.5)
    result = confounding_strength(graph, available=available)
    listed = min(confounding_strength(graph, covariates=c).gamma for c in subsets(available))
    assert result.optimal
    assert result.gamma == pytest.approx(listed)
    again = confounding_strength(graph, covariates=result.covariates)
    assert again.gamma == pytest.approx(result.gamma)


@given(generators)
def test_bounding_the_named_edges_makes_gamma_finite(rng):
    nodes = random_bounded_graph(rng, 6, 0.5)
    graph = Graph(
        nodes.directed, nodes=nodes.nodes, bounds=dict(some(rng, nodes.bounds.items(), 0.4))
    )
    covariates = some(rng, graph.nodes[:6], 0.3)
    result = confounding_strength(graph, "A", "Y", covariates)
    assert bool(result.edges_to_bound) == (result.gamma == math.inf)
    for tail, _, head in result.edges_to_bound:
        graph = graph.with_bounds(tail, head, lower=0.5, upper=2)
    assert confounding_strength(graph, "A", "Y", covariates).gamma < math.inf


def test_a_name_like_that_of_a_hidden_cause_stays_apart():
    graph = parse_graph(ROLES + 'A <-> Y  "(A <-> Y)" -> {A Y} [lower=1, upper=2]')
    assert confounding_strength(graph).gamma == math.inf


def test_a_collider_below_the_outcome_side_is_not_overlooked():
    text = ONE_CAUSE + "{V B} [u]  V -> B -> Z <- U  {U Z} -> Y [lower=1, upper=2]  V -> Y"
    result = confounding_strength(text)
    assert (result.covariates, result.gamma) == ((), 4)
    assert confounding_strength(text, covariates="Z").gamma == math.inf


def test_tied_causes_can_reverse_the_bias():
    rng = np.random.default_rng(0)
    nodes = ["P", "Q", "C", "A", "Y"]
    arrows = [("P", "A"), ("P", "C"), ("Q", "C"), ("Q", "Y")]
    signs_seen = {}
    for _ in range(200):
        model = random_model(rng, nodes, arrows, signed=1, kept=1, most_levels=2)
        if all(bounds.sign == 1 for bounds in model.graph.bounds.values()):
            outcome = model.values("Y")
            bias = model.mean(outcome, ["A", "C"]) - model.mean(outcome, ["A", "C"], do="A")
            verdict = confounding_strength(model.graph, "A", "Y", "C").bias_sign
            signs_seen[np.sign(bias.flat[-1])] = verdict
    assert signs_seen == {1: None, -1: None}
