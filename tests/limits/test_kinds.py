"""Each kind of limit, alone and combined, against reference values and enumeration."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import linprog

import boundfit as bf
from benchmarks.limits import EVENT_LIMITS, HIGHER, odds_of, worst_risks
from tests.helpers import ends, rows, run
from tests.limits.discrete_models import Model, assert_contains, discrete_models

LAMBDA = {"treatment_odds": 2}


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ({"risk_ratio": 2}, (0.1, 0.4)),
        ({"risk_ratio": 2, "non_event_ratio": 1.1}, (0.12, 0.272727)),
        ({"odds_ratio": 2}, (0.111111, 0.333333)),
        ({"hazard_ratio": 2}, (0.105573, 0.36)),
        ({"mean_difference": 0.3}, (0, 0.5)),
        (LAMBDA, (0.1, 0.4)),
        (LAMBDA | {"risk_ratio": 2}, (0.16, 0.25)),
        (LAMBDA | {"odds_ratio": 2}, (0.166190, 0.238813)),
        (LAMBDA | {"hazard_ratio": 2}, (0.163195, 0.243909)),
        (LAMBDA | {"mean_difference": 0.15}, (0.15, 0.25)),
        ({"risk_ratio": 2, "prevalence": (0.25, 0.5)}, (0.16, 0.25)),
    ],
)
def test_the_others_risk_when_the_arm_s_is_a_fifth(said, expected):
    fit = bf.bounds_from_means(0.2, 0.1, bf.elicit(**said), share_treated=0.5)
    assert 2 * ends(fit, fit.methods[-1], "mean")[2:] - 0.2 == pytest.approx(expected, abs=5e-7)


def test_a_bounded_edge_with_equal_ratios_gives_the_bounds_of_lambda():
    edge, odds = (
        bf.bounds_from_means(0.7, 0.2, bf.elicit(**said), share_treated=0.3)
        for said in ({"risk_ratio": 3, "non_event_ratio": 3}, {"treatment_odds": 3})
    )
    assert ends(edge, "sharp", "ratio") == pytest.approx(ends(odds, "sharp", "ratio"))


@settings(max_examples=150)
@given(
    discrete_models(),
    st.sampled_from([(), *((name,) for name in HIGHER if name != "non_event_ratio")]),
    st.sampled_from(
        [("treatment_odds",), ("non_event_ratio",), ("treatment_odds", "non_event_ratio"), ()]
    ),
    st.sampled_from([("all", slice(None)), ("treated", slice(1, None)), ("untreated", slice(1))]),
)
def test_no_model_violates_a_bound(model, on_outcome, others, target):
    names = on_outcome + others or ("odds_ratio",)
    limit = bf.elicit(**{name: model.limits[name] for name in names})
    fit = model.analyse(bounds=limit, target=target[0])
    assert_contains(fit, fit.methods[-1], model.true_means(target[1]))


@pytest.mark.parametrize("upper", [False, True])
@pytest.mark.parametrize("said", [*EVENT_LIMITS, {"mean_difference": 0.3, "treatment_odds": 4}])
def test_one_model_within_the_limits_attains_both_arms_ends(said, upper):
    observed, people = np.array([[0.05, 0.3], [0.6, 0.9]]), np.array([[0.3, 0.1], [0.2, 0.4]])
    low, high, shares = np.transpose(
        [np.broadcast_arrays(*worst_risks(observed[:, a], said, upper == a)) for a in (0, 1)],
        (1, 2, 0),
    )
    model = Model(
        people[:, None] * np.stack([1 - shares, shares], axis=1),
        np.stack([low, high], axis=1).clip(1e-12, 1 - 1e-12),
    )
    assert all(model.limits[name] <= 1.001 * said[name] for name in HIGHER if name in said)
    assert model.kappa <= 1.001 * odds_of(said)
    fit, (control, treated) = model.analyse(bounds=bf.elicit(**said)), model.true_means()
    reached = ends(fit, "sharp", "mean")[[1 - upper, 2 + upper]]
    assert reached == pytest.approx([control, treated], rel=1e-4)
    assert ends(fit, "sharp", "ratio")[1 * upper] == pytest.approx(treated / control, rel=1e-4)


def test_lambda_is_not_called_sharp_for_three_arms():
    data = pd.DataFrame(itertools.product(range(3), [0, 0, 1]), columns=["a", "y"])
    assert run(data, bounds=bf.elicit(**LAMBDA)).methods == ["bounded"]


def test_a_normal_outcome_shifts_by_the_known_part_of_its_deviation():
    y = 3 * stats.norm.ppf((np.arange(50_000) + 0.5) / 50_000)
    data = pd.DataFrame({"a": np.repeat([0, 1], len(y)), "y": np.append(y, y - 1)})
    fit = run(data, bounds=bf.elicit(**LAMBDA), target="treated")
    assert ends(fit, "sharp", "mean")[:2] / 3 == pytest.approx([-0.5454, 0.5454], abs=1e-4)


@pytest.mark.parametrize("odds", [1.3, 2, 6])
def test_a_measured_outcome_s_bounds_solve_the_linear_programme(odds):
    rng = np.random.default_rng(0)
    y = rng.gamma(2, size=3000) - 5
    data = pd.DataFrame({"a": np.repeat([0, 1], len(y)), "y": np.append(y, -y)})
    same_total = {"A_eq": np.ones((1, len(y))), "b_eq": [len(y)], "bounds": (1 / odds, odds)}
    expected = np.array([way * linprog(way * y, **same_total).fun / len(y) for way in (1, -1)])
    fit = run(data, bounds=bf.elicit(treatment_odds=odds), target="treated")
    found = ends(fit, "sharp", "mean")[:2]
    assert found - y.mean() == pytest.approx(expected - y.mean(), rel=0.005)


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.booleans())
def test_no_model_of_a_measured_outcome_violates_a_bound(seed, with_difference):
    rng = np.random.default_rng(seed)
    values = np.sort(rng.normal(size=6)) * [[[1], [3]]]
    model = Model(rng.dirichlet(np.full(8, 3)).reshape(2, 2, 2), None)
    chances = rng.dirichlet(np.full(6, 0.3), (2, 2, 2))
    model.risk = (chances * values[0][:, None, None]).sum(axis=-1)
    cells = pd.DataFrame(itertools.product(range(2), range(2), range(6)), columns=[*"cak"])
    people = np.rint(1e7 * np.einsum("cua,cuak->cak", model.joint, chances)).ravel()
    said = {"treatment_odds": model.kappa}
    said |= {"mean_difference": np.ptp(model.risk, axis=1).max()} if with_difference else {}
    data = cells.assign(y=values[0][cells.c, cells.k] - 20, n=people)
    fit = run(data, formula="y ~ a * c", frequency="n", bounds=bf.elicit(**said))
    lower, upper = ends(fit, fit.methods[-1], "mean").reshape(2, 2).T + 20
    assert (lower <= model.true_means() + 1e-4).all() and (model.true_means() <= upper + 1e-4).all()
    assert rows(fit, "unconfounded", "ratio").empty
