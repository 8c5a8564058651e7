"""Surveys against their variance formulas, and case-control studies against their population."""

import numpy as np
import pandas as pd
import pytest

import boundfit as bf
from benchmarks.prior_work import population as population_of
from benchmarks.prior_work import surveyed
from boundfit.limits.methods import Method
from tests.helpers import assert_same_numbers, ends, limits, means, rows, run


@pytest.fixture(scope="module")
def data():
    d = surveyed(np.random.default_rng(0))
    return d.assign(clusters=3 + d.stratum % 4, y=d.y * (d.home % 40 < 30))


def error(fit):
    effect = fit.comparisons[0].effects(Method.UNCONFOUNDED, only=("difference", 1))[0]
    return effect.sampled[0].standard_error.item()


def influence(d, inside=1):
    w = d.w * inside
    totals = w.groupby(d.a).transform("sum")
    return (2 * d.a - 1) * w * (d.y - (w * d.y).groupby(d.a).transform("sum") / totals) / totals


def taylor(d, inside=1, kept=1, lonely=0):
    totals = influence(d, inside).groupby([d.stratum, d.psu]).sum().groupby("stratum")
    variances = (totals.var() * totals.size()).fillna(lonely * totals.sum() ** 2)
    return np.sqrt(np.sum(variances * kept))


@pytest.mark.parametrize("copies", [1, 8])
def test_cluster_ids_may_repeat_and_a_population_may_be_finite(data, copies):
    d = pd.concat(
        [data.assign(stratum=data.stratum + 20 * k) for k in range(copies)], ignore_index=True
    )
    design = {"weights": "w", "cluster": "psu", "strata": "stratum"}
    kept = 1 - 2 / d.groupby("stratum").clusters.first()
    for population, share in {None: 1, "clusters": kept}.items():
        fit = run(d, design=bf.survey(**design, population=population), n_boot=3000)
        assert fit.description.linearised == (copies > 1)
        assert error(fit) == pytest.approx(taylor(d, kept=share), rel=0.06)


@pytest.mark.parametrize("subset", ["old == 1 and home % 40 > 9", "chosen"])
def test_a_subset_keeps_the_design_whole(data, subset):
    d = data.assign(chosen=(data.old == 1) & (data.home % 40 > 9))
    fit = run(
        d.assign(y=d.y.where(d.chosen)),
        subset=subset,
        design=bf.survey("w", cluster="psu", strata="stratum"),
        n_boot=3000,
    )
    assert error(fit) == pytest.approx(taylor(d, d.chosen), rel=0.07)
    assert fit.n == d.chosen.sum() and "outside the subset" in " ".join(str(fit).split())


def test_a_lonely_cluster_is_refused_adjusted_or_certain(data):
    d = data.assign(psu=data.psu * (data.stratum > 9))
    design = {"weights": "w", "cluster": "psu", "strata": "stratum"}
    with pytest.raises(bf.InputError, match="lonely="):
        run(d, design=bf.survey(**design))
    for lonely, counts in {"adjust": 1, "certain": 0}.items():
        fit = run(d, design=bf.survey(**design, lonely=lonely), n_boot=3000)
        assert error(fit) == pytest.approx(taylor(d, lonely=counts), rel=0.08)


@pytest.mark.parametrize("factors", [False, True])
@pytest.mark.parametrize(
    ("how", "scale"),
    [({"method": "fay"}, 4 / 60), ({"method": "successive"}, 4 / 60), ({"scale": 0.02}, 0.02)],
)
def test_replicate_weights_give_the_spread_of_their_estimates(data, factors, how, scale):
    names = [f"rep{at}" for at in range(60)]
    found = [np.diff(means(run(data, weights=name)))[0] for name in ["w", *names[:60]]]
    d = data.assign(**{name: data[name] / data.w for name in names}) if factors else data
    fit = run(d, design=bf.survey("w", replicates="rep", **how), n_boot=3000)
    assert error(fit) == pytest.approx(
        np.sqrt(scale * np.sum((np.array(found[1:]) - found[0]) ** 2)), rel=0.05
    )


@pytest.fixture(scope="module")
def population():
    d = pd.MultiIndex.from_product([[0, 1]] * 3, names=["old", "a", "y"]).to_frame(index=False)
    risk = 0.01 * 2.0**d.a * 4.0**d.old
    return d.assign(
        n=np.rint(1e7 * np.where(d.a == d.old, 0.35, 0.15) * np.where(d.y, risk, 1 - risk))
    )


@pytest.mark.parametrize("matched", [False, True])
def test_a_case_control_study_gives_its_population_s_bounds(population, matched):
    sample = population.assign(
        n=np.rint(population.n / np.where(population.y, 1, 50 / (1 + 4 * matched * population.old)))
    )
    cases = population.n * population.y
    risks = (cases.groupby(population.old).sum() / population.groupby("old").n.sum()).to_dict()
    design = (
        bf.case_control(risks, matched_on="old")
        if matched
        else bf.case_control(cases.sum() / population.n.sum())
    )
    ours = run(sample, frequency="n", design=design, covariates=None if matched else "old")
    assert_same_numbers(ours, run(population, frequency="n", covariates="old"), 1e-4)
    ours = run(sample, frequency="n", design=design, subset="old")
    assert means(ours) == pytest.approx([0.04, 0.08], rel=1e-3)


def test_the_default_s_interval_for_cases_and_controls_is_as_narrow_as_a_right_model_s():
    d = population_of(60_000, np.random.default_rng(0), -4)
    sample = pd.concat([d[d.y == 1].head(500), d[d.y == 0].head(1000)])
    default, stated = (
        np.ptp(limits(run(sample, design=bf.case_control(d.y.mean()), n_boot=500, **model)))
        for model in ({"covariates": ["x", "old"]}, {"formula": "y ~ a + x + old"})
    )
    assert default == pytest.approx(stated, rel=0.2)


def test_many_replicates_of_few_clusters_have_those_clusters_degrees_of_freedom(data):
    fit = run(data, design=bf.survey("w", replicates="rep", method="fay"))
    assert fit.studies[0].rows.sampling.df == data.stratum.nunique()


def test_a_negated_subset_does_not_take_in_the_unknown(data):
    d = data.assign(smoke=np.where(data.old, "ever", "never")).pipe(
        lambda d: d.assign(smoke=d.smoke.mask(d.x > 1))
    )
    with pytest.raises(bf.InputError, match=f"{(d.x > 1).sum()} rows that lack 'smoke'"):
        run(d, subset="smoke != 'never'")
    assert run(d, subset="smoke != 'never' and `smoke`.notna()").n == (d.smoke == "ever").sum()


def test_its_interval_is_woolf_s_and_a_range_of_risks_holds_each(population):
    sample = population.assign(n=np.rint(population.n / np.where(population.y, 400, 8000)))
    low, middle, high, ranged = (
        run(sample, frequency="n", design=bf.case_control(risk), n_boot=2000)
        for risk in (1e-4, 1e-3, 1e-2, (1e-4, 1e-2))
    )
    woolf = np.sqrt((1 / sample.groupby(["a", "y"]).n.sum()).sum())
    assert np.ptp(np.log(limits(low, term="ratio"))) == pytest.approx(3.92 * woolf, rel=0.06)
    assert means(ranged) == pytest.approx(means(middle))
    each = np.array([limits(fit, "sharp") for fit in (low, middle, high)])
    assert limits(ranged, "sharp") == pytest.approx([each.min(), each.max()])
    tipping = [
        rows(fit.tipping_point(), "sharp", "ratio").gamma.item() for fit in (low, high, ranged)
    ]
    assert tipping[2] == pytest.approx(min(tipping[:2]))
    assert ends(bf.from_json(ranged.to_json()), "sharp", "mean") == pytest.approx(
        ends(ranged, "sharp", "mean")
    )


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda _: bf.case_control(0.1, sets="pair"), "Individually matched"),
        (lambda _: bf.case_control(0.1, matched_on="old"), "a risk for each"),
        (lambda _: bf.case_control(5), "write 0.05"),
        (
            lambda d: run(d, design=bf.case_control({0: 0.1}, matched_on="old")),
            "no value for old = 1",
        ),
        (lambda _: bf.survey("w", replicates="rep"), "method= or scale="),
        (
            lambda d: run(d, design=bf.survey("w", replicates="wt", method="brr")),
            "two or more columns",
        ),
        (
            lambda d: run(d, design=bf.survey("w", strata="stratum", population="clusters")),
            "no fewer",
        ),
        (
            lambda d: run(d, design=bf.survey("w", replicates="rep", method="brr")),
            "0.25 times the usual",
        ),
        (lambda d: run(d, design="survey"), "the result of survey"),
        (lambda d: run(d, subset="x"), "true or false"),
        (lambda d: run(d, subset="age > 3"), "neither a column nor"),
        (lambda d: run(d, design=bf.matched("home")), "only one arm"),
    ],
)
def test_a_design_that_cannot_be_is_explained(data, call, words):
    with pytest.raises(bf.InputError, match=words):
        call(data)
