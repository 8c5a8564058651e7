"""The engine and its replicates, against statsmodels and textbook standard errors."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import boundfit as bf
from benchmarks.studies import NHEFS_TERMS, cohort, nhefs
from boundfit.core.families import FAMILIES
from boundfit.data.rows import read_rows
from boundfit.data.sampling import Sampling
from boundfit.inference.resampling import Inference, resample
from boundfit.limits.limit import RATIO
from boundfit.limits.methods import Method
from boundfit.limits.narrowest import Limits
from boundfit.models import glm, refit
from tests.helpers import assert_same_numbers, limits, run


def weights_of(fit):
    """The weights that a fit's replicates had."""
    inference = Inference(fit.description.n_boot, 0.95, fit.seed)
    return resample(np.transpose, fit.studies[0].rows.sampling, inference).astype(float)


def predictions(data, formula, family, weights, treatment):
    family = FAMILIES[family].for_statsmodels()
    model = smf.glm(formula, data, family=family, var_weights=weights).fit(tol=1e-12)
    return model.predict(data.assign(**{treatment: 1})).to_numpy()


@pytest.mark.parametrize(
    ("outcome", "family"),
    [("death", "binomial"), ("wt82", "poisson"), ("wt82", "gamma"), ("wt82", "gaussian")],
)
@pytest.mark.parametrize(("steps", "tolerance"), [(60, 1e-3), (0, 1e-6)])
def test_a_replicate_is_a_statsmodels_fit_with_the_same_weights(
    outcome, family, steps, tolerance, monkeypatch
):
    # With no quasi-Newton steps, every replicate lags and takes the careful path.
    monkeypatch.setattr(refit, "_MAX_STEPS", steps)
    data, formula = nhefs(), f"{outcome} ~ {NHEFS_TERMS}"
    fit = run(data, treatment="qsmk", formula=formula, family=family, n_boot=8, weights="age")
    ours = fit.fits[0].arms[0][1].replicates.standardised
    theirs = [
        np.average(predictions(data, formula, family, weights, "qsmk"), weights=weights)
        for weights in weights_of(fit)
    ]
    assert np.abs(ours - theirs).max() < tolerance * ours.std() + 3e-6 * ours.mean()


@pytest.mark.parametrize(("outcome", "family"), [("event", "binomial"), ("count", "poisson")])
def test_many_small_levels_converge_without_the_slow_path(outcome, family, monkeypatch):
    monkeypatch.delattr(refit, "newton")
    data, formula = cohort(480, 1).assign(site=np.arange(480) // 6), f"{outcome} ~ a + x0 + C(site)"
    data.loc[::6, outcome], data.loc[1::6, outcome] = 0, 1
    fit = run(data, formula=formula, n_boot=6)
    ours = fit.fits[0].arms[0][1].replicates.standardised
    theirs = [
        np.average(predictions(data, formula, family, w, "a"), weights=w) for w in weights_of(fit)
    ]
    assert np.abs(ours - theirs).max() < 0.01 * ours.std()


def test_binned_replicates_of_a_capped_bound_track_row_by_row_ones_from_outside():
    data, formula = nhefs(), f"death ~ {NHEFS_TERMS}"
    fit = run(data, treatment="qsmk", formula=formula, n_boot=20)
    exact = []
    for weights in weights_of(fit):
        risk = predictions(data, formula, "binomial", weights, "qsmk")
        moved = np.where(data["qsmk"] == 1, risk, np.minimum(3 * risk, 1))
        exact.append(np.average(moved, weights=weights))
    threefold = Limits({RATIO: np.array([[3.0]])}, (0, 1))
    binned = threefold.bounds(Method.SHARP, fit.fits[0].arms[0][1].replicates)[1, 0]
    assert (binned >= exact).all()
    assert np.std(binned - exact) < 0.1 * np.std(exact)
    assert np.mean(binned - exact) < 0.25 * np.std(exact)


def test_a_replicate_that_does_not_converge_is_an_error(monkeypatch):
    def failing(*arguments):
        monkeypatch.setattr(glm, "_MAX_STEPS", 1)
        return glm.newton(*arguments)

    monkeypatch.setattr(refit, "_MAX_STEPS", 1)
    monkeypatch.setattr(refit, "newton", failing)
    with pytest.raises(bf.ConvergenceError, match="replicate"):
        run(cohort(200, 2), formula="event ~ a + x0", n_boot=10)


def test_a_few_linear_replicates_below_zero_do_not_ruin_the_ratio():
    rng = np.random.default_rng(1)
    data = cohort(60, 1).assign(a=np.arange(60) % 2, y=rng.exponential(size=60))
    data["x0"] += 4 * data["a"] * (data.index > 5)
    fit = run(data, formula="y ~ a + x0", family="gaussian", n_boot=2000)
    arm = fit.fits[0].arms[0][1]
    arm.replicates.own[0] = -10
    assert limits(fit, term="ratio") == pytest.approx(
        limits(run(data, formula="y ~ a + x0", family="gaussian", n_boot=2000), term="ratio"), 0.1
    )


def test_the_seed_alone_fixes_the_numbers():
    data, options = cohort(5000, 2), {"outcome": "event", "covariates": "x0", "n_boot": 300}
    unseeded = run(data, seed=None, n_jobs=1, **options)
    assert str(unseeded.seed) in str(unseeded)
    assert_same_numbers(run(data, seed=unseeded.seed, n_jobs=2, **options), unseeded, 0)
    assert (limits(run(data, seed=unseeded.seed + 1, **options)) != limits(unseeded)).all()


def standard_error(values, sampling):
    def mean(weights):
        return values @ weights / weights.sum(axis=0)

    return resample(mean, sampling, Inference(20_000, 0.95, 1)).std() * sampling.inflation


def test_frequencies_add_information_and_sampling_weights_do_not():
    values, ones = np.random.default_rng(0).normal(size=40), np.ones(40)
    assert standard_error(values, Sampling(9 * ones, ones)) == pytest.approx(
        stats.sem(values), 0.02
    )
    assert standard_error(values, Sampling(ones, 9 * ones)) == pytest.approx(
        stats.sem(values.repeat(9)), 0.02
    )


@pytest.mark.parametrize("clusters_in_stratum", [2, 5])
def test_strata_give_the_survey_formulas_standard_error(clusters_in_stratum):
    cluster = np.arange(6 * clusters_in_stratum).repeat(4)
    stratum, ones = cluster // clusters_in_stratum, np.ones(len(cluster))
    values = 10 * stratum + np.random.default_rng(0).normal(size=len(cluster))
    by_cluster = values.reshape(6, clusters_in_stratum, 4).mean(axis=2)
    expected = np.sqrt((by_cluster.var(axis=1, ddof=1) / clusters_in_stratum).sum()) / 6
    found = standard_error(values, Sampling(ones, ones, cluster, stratum))
    assert found == pytest.approx(expected, rel=0.02)


def test_copying_rows_within_clusters_adds_no_information():
    data = cohort(200, 1).assign(person=range(200))
    options = {"formula": "event ~ a + x0", "n_boot": 500}
    copied = run(data.loc[data.index.repeat(5)], cluster="person", **options)
    assert_same_numbers(copied, run(data, **options), 1e-4)


def test_few_clusters_give_about_the_t_interval_on_cluster_means():
    rng = np.random.default_rng(2)
    cluster = np.arange(14).repeat(20)
    data = cohort(280, 1).assign(a=cluster % 2, cluster=cluster)
    data["y"] = 50 + rng.normal(0, 3, 14)[cluster] + rng.normal(size=280)
    by_cluster = data.groupby("cluster")["y"].mean()
    welch = stats.ttest_ind(by_cluster[1::2], by_cluster[::2], equal_var=False)
    fit = run(data, cluster="cluster", family="gaussian", n_boot=10_000)
    assert np.ptp(limits(fit)) == pytest.approx(np.ptp(welch.confidence_interval()), rel=0.08)


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"cluster": np.zeros(100)}, "one value"),
        ({"cluster": "a"}, "Only one cluster"),
        ({"strata": np.arange(100) > 0}, "only one row"),
        ({"strata": np.arange(100) % 2, "cluster": np.arange(100) // 10}, "several strata"),
    ],
)
def test_designs_without_an_estimable_variance_are_refused(design, message):
    with pytest.raises(bf.BoundfitError, match=message):
        run(cohort(100, 1), outcome="event", **design)


@pytest.mark.parametrize("size", [1, 4])
@pytest.mark.parametrize("how", ["weights", "missing"])
def test_a_subpopulation_keeps_its_empty_units_in_the_design(size, how):
    rng = np.random.default_rng(0)
    unit = np.arange(60).repeat(size)
    # The first stratum is left with one unit, and the last with none.
    inside = unit % 6 < np.array([1, 2, 3, 2, 6, 3, 4, 2, 3, 0])[unit // 6]
    data = pd.DataFrame({"unit": unit, "stratum": unit // 6, "w": 1.0 * inside})
    data["y"] = 5 * (data["stratum"] % 2) + rng.normal(size=len(unit))
    # The linearised variance of a domain's mean, in which those outside it count as zeros.
    scores = inside * (data["y"] - data["y"][inside].mean()) / inside.sum()
    totals = scores.groupby(unit).sum().to_numpy().reshape(10, 6)
    expected = np.sqrt(6 * totals.var(axis=1, ddof=1).sum())
    design = {"weights": "w"} if how == "weights" else {"missing": "drop"}
    data = data.assign(y=data["y"].where(inside))
    cluster = "unit" if size > 1 else None
    rows = read_rows(data, [data["y"]], cluster=cluster, strata="stratum", **design)
    found = standard_error(rows.frame["y"].to_numpy(), rows.sampling)
    assert found == pytest.approx(expected, rel=0.03)
    assert rows.sampling.df == 25
