import numpy as np
import pandas as pd
import pytest

from boundfit import GraphError, InputError, confounding_bounds
from boundfit.api.partly_observed import estimate_edge_bounds
from boundfit.graph import confounding_strength
from tests.api.validation_studies import MODEL, cohort, table

GRAPH = "u [latent]  {u c} -> {a y}  a -> y"


def estimate(d, **options):
    settings = {**MODEL, "covariates": "c", "frequency": "n", "n_boot": 400, "seed": 1}
    return estimate_edge_bounds(d, **settings | options)


def doubling(**options):
    return estimate(table(lambda d: 0.2 * 2.0**d.u), **options)


def edge(found, use="estimate", tail="u"):
    return found.on_edge(GRAPH, use=use).edge_bounds(tail, "y")


def test_an_edge_takes_the_confidence_limits_and_a_clear_sign():
    found = doubling()
    graph = found.on_edge(GRAPH)
    assert graph.edge_bounds("u", "y").sign == 1
    assert confounding_strength(graph, "a", "y", "c").gamma == pytest.approx(found.conf_high)


def test_noise_gives_no_sign():
    bounds = edge(estimate(table(lambda d: 0.2 + 0.01 * d.u, people=8000)), "limits")
    assert bounds.lower < 1 < bounds.upper


def test_an_edge_compares_every_pair_of_levels_not_one_reference():
    found = estimate(table(lambda d: d.u.map({0: 0.2, 1: 0.1, 2: 0.3}), (0, 1, 2), people=12e4))
    assert (found.lower, found.upper) == pytest.approx((0.5, 1.5))
    assert edge(found).ratio == pytest.approx((0.5, 3))


def test_labels_without_an_order_get_bounds_for_any_order():
    found = estimate(table(lambda d: np.where(d.u == "b", 0.4, 0.2), ("a", "b")))
    assert edge(found).ratio == pytest.approx((0.5, 2))


def test_the_lower_event_bounds_the_negated_node():
    bounds = edge(doubling(event=0))
    assert bounds.ratio_neg == pytest.approx((0.75, 1))
    assert bounds.ratio == (1, np.inf)


@pytest.mark.parametrize("formula", [None, "y ~ a + u * c"])
def test_several_confounders_each_get_their_own_edge(formula):
    d = table(lambda d: 0.2 * 2.0**d.u * 0.5**d.c)
    found = estimate(d, confounder=["u", "c"], covariates=None, formula=formula)
    assert edge(found).ratio == pytest.approx((1, 2))
    assert edge(found, tail="c").ratio == pytest.approx((0.5, 1))


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (GRAPH + "  w -> y", "lacks 'w'"),
        (GRAPH + "  a <-> y", "not measured"),
        (GRAPH + "  y -> s  s [selected]", "selects on s"),
        ("u -> a -> y  c -> y", "no arrow u -> y"),
        ("{u a} -> y -> c", "which y affects"),
        ("{u a} -> y", "'c' is not in the graph"),
    ],
)
def test_a_graph_in_which_the_estimate_is_no_edge_bound_is_refused(graph, words):
    with pytest.raises(GraphError, match=words):
        doubling(n_boot=0).on_edge(graph, use="estimate")


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        ({"y": lambda d: np.exp(d.x)}, {}, "ratio of means"),
        ({"y": lambda d: d.x}, {"threshold": 0}, "for one event"),
        ({"y": lambda d: d.y.map({0: "p", 1: "q"})}, {"event": "q"}, "no order"),
        ({"a": lambda d: d.site % 3}, {"levels": [0, 1]}, "some of the treatment's values"),
    ],
)
def test_an_estimate_that_is_not_for_every_threshold_and_arm_is_refused(change, options, words):
    found = estimate_edge_bounds(cohort().assign(**change), **MODEL, **options, n_boot=0)
    with pytest.raises(GraphError, match=words):
        found.on_edge("{u a} -> y", use="estimate")


def test_limits_need_replicates():
    with pytest.raises(InputError, match="n_boot=0"):
        doubling(n_boot=0).on_edge(GRAPH)


@pytest.mark.parametrize("count", [100, 4000])
def test_any_number_of_replicates_keeps_the_upper_tail(count):
    found = doubling()
    drawn = found.assumption(found.outcome, count, 1).replicates
    assert len(drawn) == count
    assert np.quantile(drawn, 0.975) == pytest.approx(found.conf_high, rel=0.005)
    assert abs(pd.Series(drawn).autocorr()) < 0.3


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"covariates": []}, r"covariates 'c', 'x', but the analysis has \(none\)"),
        ({"covariates": ["c", "x", "b"]}, "analysis has 'c', 'x', 'b'"),
        ({"by": "b"}, "by= included"),
        ({"treatment": "b"}, "treatment 'a', but the analysis has 'b'"),
        ({"levels": [0, 2]}, "levels 0, 1, and can be larger at 2"),
    ],
)
def test_gamma_is_for_its_own_treatment_and_covariates(change, words):
    rng = np.random.default_rng(0)
    d = pd.DataFrame(rng.integers(2, size=(1500, 5)), columns=[*"ucxby"])
    d["a"] = rng.integers(3, size=len(d))
    question = {"treatment": "a", "outcome": "y", "levels": [0, 1], "n_boot": 0}
    found = estimate_edge_bounds(d, confounder="u", covariates=["c", "x"], **question)
    question |= {"covariates": ["x", "c"], "family": "binomial", "bounds": found}
    assert confounding_bounds(d, **question).gamma == found.gamma
    with pytest.raises(InputError, match=words):
        confounding_bounds(d, **question | change)


def test_a_fitted_result_is_no_gamma():
    question = {"treatment": "a", "outcome": "y", "n_boot": 0}
    fit = confounding_bounds(cohort(), bounds=2, **question)
    with pytest.raises(InputError, match=r"not the result of an analysis.*\.gamma"):
        confounding_bounds(cohort(), bounds=fit, **question)
