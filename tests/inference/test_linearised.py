"""First-order replicates against real weights, finite differences and statsmodels' sandwich."""

import numpy as np
import pytest
import statsmodels.formula.api as smf

import boundfit as bf
from benchmarks.linearised import CASES, PLAIN, draw, fit, gap
from boundfit.data.roles import Request
from boundfit.data.sampling import Sampling
from boundfit.data.study import read_study
from boundfit.estimators.strength.measurement import read_measurement
from boundfit.inference.linearised import normal_draws
from boundfit.inference.resampling import Inference
from boundfit.models.censoring import _Hazards
from boundfit.models.outcome.regression import censoring_weights
from tests.helpers import assert_same_numbers, limits


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("logistic", 4000),
        ("strata", 4000),
        ("overlap", 4000),
        ("censoring", 4000),
        ("confounder", 7000),
        ("groups", 9000),
    ],
)
def test_the_limits_are_those_of_refitting(name, rows):
    data = draw(rows, 0)
    assert fit(data, CASES[name]).description.linearised
    # Most of the allowance is for the Monte Carlo error of the refits.
    assert gap(data, CASES[name], refits=3000) < 0.2


@pytest.mark.parametrize(("ours", "kind"), [({}, "HC0"), ({"cluster": "home"}, "cluster")])
def test_a_linear_models_interval_is_the_sandwichs(ours, kind):
    data = draw(20_000, 1)
    groups = {"cov_kwds": {"groups": data["home"]}} if ours else {}
    theirs = smf.ols("score ~ a + x + z", data).fit(cov_type=kind, **groups)
    found = limits(fit(data, CASES["linear"] | ours))
    assert found == pytest.approx(theirs.conf_int().loc["a"], abs=0.01 * theirs.bse["a"])


def test_neither_the_seed_nor_n_boot_moves_a_limit():
    data = draw(5000, 0)
    first, second = fit(data, PLAIN, n_boot=2, seed=5), fit(data, PLAIN, n_boot=10**6)
    assert_same_numbers(first, second, 1e-3)
    assert "linearised bootstrap" in " ".join(str(bf.from_json(first.to_json())).split())


@pytest.mark.parametrize(
    "options",
    [
        CASES["rare event"],
        PLAIN | {"cluster": "code"},
        PLAIN | {"weights": "heavy"},
        {"formula": "y ~ a * few + x", "by": "few"},
    ],
)
def test_few_events_clusters_or_people_in_any_cell_are_refitted(options):
    data = draw(6000, 0).assign(heavy=lambda d: d["w"] ** 5, few=lambda d: d["code"] == 0)
    assert not fit(data, options, n_boot=20).description.linearised


def test_imputations_on_both_sides_of_the_switch_are_all_refitted():
    data = draw(6000, 0)
    frames = [data, data.assign(y=data["rare"])]
    assert [fit(each, PLAIN, n_boot=20).description.linearised for each in frames] == [True, False]
    assert not fit(frames, PLAIN, n_boot=20).description.linearised


def test_an_estimated_gamma_moves_with_the_means_as_under_shared_weights(request):
    def correlation():
        result = fit(draw(7000, 0), CASES["confounder"], n_boot=3000)
        means = result.fits[0].arms[0][0].replicates.standardised
        return np.corrcoef(means, result.assumption.replicates)[0, 1]

    linear = correlation()
    request.getfixturevalue("_refitted")
    assert linear == pytest.approx(correlation(), abs=0.06)


@pytest.mark.parametrize(
    "design", [{}, {"cluster": 3}, {"stratum": 6}, {"cluster": 3, "stratum": 6}]
)
def test_the_covariance_is_that_of_the_drawn_weights(design):
    rng = np.random.default_rng(0)
    codes = {role: np.arange(60) // size for role, size in design.items()}
    sampling = Sampling(rng.uniform(1, 3, 60), rng.integers(1, 4, 60).astype(float), **codes)
    columns = rng.normal(1, 1, (60, 2))
    drawn = np.cov(columns.T @ sampling.draw(rng, 100_000))
    np.testing.assert_allclose(
        sampling.covariance(columns)(np.eye(2)), drawn, atol=0.02 * drawn.max()
    )


def test_draws_have_exactly_the_covariance_even_if_it_is_singular():
    root = np.random.default_rng(0).normal(size=(5, 3)) * [[1e9], [1], [0], [1e-6], [1]]
    drawn = normal_draws(root @ root.T, Inference(2000, 0.95, 1))
    np.testing.assert_allclose(np.cov(drawn.T), root @ root.T, rtol=1e-8)


def nudged(total, weights, row, step=1e-2):
    up, down = (weights + sign * step * (np.arange(len(weights)) == row) for sign in (1, -1))
    return (total(up) - total(down)) / (2 * step)


@pytest.mark.parametrize("visits", [None, 4])
def test_the_censoring_models_influence_is_its_derivative(visits, monkeypatch):
    loose = _Hazards._coefficients
    monkeypatch.setattr(_Hazards, "_coefficients", lambda self, w, _: loose(self, w, 1e-9))
    data = draw(200, 0)
    data = data.assign(time=np.ceil(data["time"] * visits) / visits) if visits else data
    study = read_study(data, Request("a", "died", "x", time="time", horizon=1, weights="w"))
    censoring, weights = censoring_weights(study), study.rows.sampling.row_weights
    terms = np.column_stack([study.y, study.rows.frame["x"]])

    def total(w):
        return (w * censoring(w[:, None])[:, 0]) @ terms

    expected = [nudged(total, weights, row) for row in range(30)]
    np.testing.assert_allclose(censoring.influence(terms, weights)[:30], expected, atol=1e-3)


def test_the_measurement_models_influence_is_its_derivative():
    study = read_study(draw(400, 0), Request("a", "y", "x", confounder="u", weights="w"))
    found = read_measurement(study, study.formula.matrices(study.rows, [{}]).observed)
    weights, terms = (
        study.rows.sampling.row_weights,
        study.rows.frame[["u", "x"]].values[found.rows],
    )

    def total(w):
        return (w[found.rows] * found(w[:, None])[:, 0]) @ terms

    expected = [nudged(total, weights, row) for row in range(30)]
    np.testing.assert_allclose(found.influence(terms, weights)[:30], expected, atol=1e-3)
