import causaldata
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from boundfit.models.learners import builtin
from boundfit.models.learners.builtin import FITTERS, Named
from boundfit.models.learners.sample import Sample
from tests.estimators.doubly_robust.helpers import cohort, fit, row

AUTO = {"learner": "auto", "propensity_learner": "auto"}


def learn(name, frame, y, span=(0, 1), cluster=None):
    sample = Sample(frame, np.asarray(y, dtype=float), np.ones(len(y)), cluster)
    return Named(name).fit_mean(sample, span, seed=0)


def normal(size, columns, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(size, columns)))


@pytest.mark.parametrize("name", FITTERS)
@pytest.mark.parametrize("span", [(0, 1), (0, np.inf), (10, 20)])
def test_each_learns_a_trend_within_the_range(name, span):
    x, rng = normal(1500, 3), np.random.default_rng(1)
    risk = expit(1.5 * x[0].to_numpy() - 1)
    width = min(span[1] - span[0], 10)
    y = span[0] + width * rng.binomial(1, risk)
    predicted = learn(name, x[:1000], y[:1000], span).predict(x[1000:])
    assert span[0] < predicted.min() < predicted.max() < span[1]
    assert np.mean(((predicted - span[0]) / width - risk[1000:]) ** 2) < 0.3 * risk.var()


def test_linear_is_nearly_the_maximum_likelihood_fit():
    d = cohort(3000)
    expected = sm.Logit(d.y, sm.add_constant(d[["w", "z"]])).fit(disp=0).predict()
    assert learn("linear", d[["w", "z"]], d.y).predict(d[["w", "z"]]) == pytest.approx(
        expected, abs=1e-3
    )


@pytest.mark.parametrize(
    "shape",
    [
        lambda x: x[0] ** 2 - 1,
        lambda x: 2.0 * (x[1] > 0.3),
        lambda x: x[0] * x[1],
        lambda x: 2.0 * ((x[0] > 0.2) & (x[1] < 0.5)),
        lambda x: np.sin(2 * x[0]) + np.abs(x[1]) * x[2],
    ],
)
def test_auto_finds_curves_jumps_and_interactions(shape):
    x = normal(5000, 6)
    risk = expit(np.asarray(shape(x)) - 0.5)
    y = np.random.default_rng(1).binomial(1, risk)
    predicted = learn("auto", x[:4000], y[:4000]).predict(x[4000:])
    assert np.mean((predicted - risk[4000:]) ** 2) < 0.12 * risk.var()


@pytest.mark.parametrize(("size", "columns"), [(300, 30), (300, 700)])
def test_auto_keeps_propensities_calm_on_noise(size, columns):
    x, a = normal(2 * size, columns), np.random.default_rng(1).integers(2, size=size)
    chances = Named("auto").fit_classes(Sample(x[:size], a, np.ones(size)), 0).predict(x[size:])
    assert chances.min() > 0.1


def test_auto_does_not_memorise_clusters():
    cluster = np.arange(2000) % 40
    x = normal(40, 4).take(cluster)
    sample = Sample(x, cluster % 2, np.ones(2000), cluster)
    assert Named("auto").fit_classes(sample, 0).predict(normal(200, 4, seed=5)).min() > 0.05


def test_auto_takes_a_factor_with_hundreds_of_levels():
    rng = np.random.default_rng(0)
    codes, effects = rng.integers(300, size=9000), rng.normal(size=300)
    x, risk = pd.DataFrame({"postcode": pd.Categorical(codes)}), expit(effects[codes])
    predicted = learn("auto", x, rng.binomial(1, risk)).predict(x)
    assert np.mean((predicted - risk) ** 2) < 0.2 * risk.var()


def test_thinning_a_large_sample_keeps_a_rare_outcome_calibrated(monkeypatch):
    monkeypatch.setattr(builtin, "_ADDITIVE_ROWS", (2000, 2000))
    x = normal(20_000, 2)
    y = np.random.default_rng(1).binomial(1, expit(x[0] - 4))
    assert learn("auto", x, y).predict(x).mean() == pytest.approx(y.mean(), rel=0.15)


def test_units_and_awkward_columns_change_little():
    d = cohort()
    awkward = d.assign(x=1e12 + 1e9 * d.x, copy=d.z, same=1.0, rare=d.index == 3)
    awkward = awkward.rename(columns={"z": 0, "site": "(treatment)"})
    names = ["x", 0, "(treatment)", "copy", "same", "rare"]
    assert row(fit(awkward, covariates=names, **AUTO)).estimate == pytest.approx(
        row(fit(d, **AUTO)).estimate, abs=0.01
    )


@pytest.mark.parametrize("name", FITTERS)
def test_each_survives_a_tiny_study_with_a_constant_covariate(name):
    d = pd.DataFrame({"a": [0] * 4 + [1] * 4, "y": [1, 0, 0, 0, 1, 1, 1, 0], "x": 1.0})
    result = fit(pd.concat([d] * 3), covariates="x", learner=name, propensity_learner=name, folds=3)
    assert row(result).estimate == pytest.approx(0.5, abs=0.05)


def test_an_outcome_that_the_covariates_determine():
    d = cohort().assign(y=lambda d: 1e6 * np.exp(0.3 * d.x + 0.5 * d.a))
    assert row(fit(d, **AUTO), term="ratio").estimate == pytest.approx(np.exp(0.5), rel=0.005)


def test_auto_is_as_precise_as_a_regression_on_nhefs():
    names = ["sex", "race", "age", "education", "smokeintensity", "smokeyrs", "exercise", "active"]
    data = causaldata.nhefs_complete.load_pandas().data
    options = {"treatment": "qsmk", "outcome": "death", "covariates": [*names, "wt71"]}
    found = row(fit(data, n_boot=1000, **options, **AUTO))
    assert (found.conf_high - found.conf_low) / (2 * 1.96) < 0.025
    assert abs(found.estimate) < 0.015
