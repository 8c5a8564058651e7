"""`covariates=` alone, in worlds where straight lines are wrong."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import boundfit as bf
from tests.helpers import NUMBERS, assert_same_numbers, ends, limits, means, rows, run

POINTS = ["estimate", "lower", "upper"]


def confounded(score, size=4000, seed=0, effect=0.0):
    """`score` drives the treatment and the outcome, and the true risk difference is `effect`."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(size, 2)), columns=["x", "z"])
    data = data.assign(code=rng.integers(1, 13, size), cost=rng.lognormal(7, 1.3, size))
    index = np.asarray(score(data))
    data["a"] = rng.binomial(1, expit(index))
    return data.assign(y=rng.binomial(1, 0.8 * expit(index - 1) + effect * data["a"]))


SCORES = {
    "curve": lambda d: 0.7 * d.x**2 - 1,
    "jump": lambda d: 2.0 * (d.x.abs() > 0.8) - 1,
    "interaction": lambda d: d.x * d.z,
    "codes": lambda d: 2 * (d.code % 2) - 1,
    "skew": lambda d: np.log(d.cost) - 7,
}
COVARIATES = ["x", "z", "code", "cost"]


def holds(fit, truth):
    low, high = limits(fit)[-2:]
    return low < truth < high


@pytest.mark.parametrize("name", SCORES)
def test_the_default_finds_no_effect_where_straight_lines_find_one(name):
    data = confounded(SCORES[name])
    default = run(data, covariates=COVARIATES, n_boot=300)
    assert holds(default, 0)
    assert not default.doubts
    assert limits(run(data, covariates=COVARIATES, family="binomial", n_boot=300))[0] > 0.02


@pytest.mark.parametrize("target", ["all", "treated", "untreated"])
def test_a_few_discrete_covariates_give_the_stratified_sum(target):
    data = confounded(SCORES["codes"], effect=0.1).assign(old=lambda d: d.x > 0)
    data["w"] = np.random.default_rng(1).uniform(1, 3, len(data))
    cells = [data["code"], data["old"]]
    wanted = data["w"] * {"all": 1, "treated": data["a"], "untreated": 1 - data["a"]}[target]
    expected = []
    for level in (0, 1):
        weights = data["w"] * (data["a"] == level)
        risks = (weights * data["y"]).groupby(cells).sum() / weights.groupby(cells).sum()
        expected.append(np.average(risks, weights=wanted.groupby(cells).sum()))
    fit = run(data, covariates=["code", "old"], weights="w", target=target)
    assert means(fit) == pytest.approx(expected, abs=1e-9)
    assert "stratified by code × old" in str(fit)


def stripes(data):
    return 2 * np.sign(np.sin(3 * (data.x + data.z)))


@pytest.mark.filterwarnings("ignore:Overlap is poor")
@pytest.mark.parametrize(
    ("score", "options", "model"),
    [
        (SCORES["curve"], {}, "as the data need"),
        (SCORES["curve"], {"cluster": "home", "weights": "w"}, "as the data need"),
        (SCORES["curve"], {"target": "overlap"}, "as the data need"),
        (SCORES["curve"], {"treatment": "z", "levels": [-1, 1], "covariates": "x"}, "curve(z)"),
        (stripes, {"covariates": ["x", "z"]}, "as the data need"),
        (stripes, {"covariates": ["x", "z"]}, "cross-fitted"),
        (stripes, {"covariates": ["x", "z"], "cluster": "home"}, "cross-fitted"),
    ],
)
def test_the_estimate_depends_on_neither_the_seed_nor_the_order_of_rows(
    score, options, model, monkeypatch
):
    if model == "cross-fitted":
        # This leaves the stripes to the trees.
        monkeypatch.setattr("boundfit.models.learners.pursuit._MOST_COLUMNS", 0)
    data = confounded(score, 8000 if score is stripes else 1500).assign(
        home=lambda d: d.index // 5, w=lambda d: 1 + d.index % 3
    )
    options = {"covariates": COVARIATES} | options
    first = run(data, seed=1, **options)
    second = run(data.sample(frac=1, random_state=0), seed=2, **options)
    assert model in first.description.model
    np.testing.assert_allclose(first.tidy()[POINTS], second.tidy()[POINTS], rtol=1e-7)


def test_frequencies_equal_repeated_rows():
    data = confounded(SCORES["curve"], 500).assign(f=lambda d: 1 + d.index % 3)
    options = {"covariates": COVARIATES, "n_boot": 100}
    repeated = run(data.loc[data.index.repeat(data["f"])], **options)
    assert_same_numbers(run(data, frequency="f", **options), repeated)


def test_where_lines_are_right_the_interval_is_hardly_wider():
    data = confounded(lambda d: 0.5 * d.x - 0.3 * d.z, 600)
    default, plain = (
        np.ptp(limits(run(data, covariates=COVARIATES, family=family, n_boot=2000)))
        for family in (None, "binomial")
    )
    assert 0.95 < default / plain < 1.15


@pytest.mark.filterwarnings("ignore:Overlap is poor")
def test_intervals_cover_in_small_curved_samples():
    fits = (
        run(
            confounded(lambda d: 1.5 * d.x.abs().clip(0, 2) - 1, 300, seed, 0.1),
            covariates=["x", "z"],
            n_boot=200,
        )
        for seed in range(100)
    )
    assert 90 <= sum(holds(fit, 0.1) for fit in fits) <= 99


def test_each_subgroup_may_have_its_own_slope():
    data = confounded(lambda d: 0.8 * d.x, 20_000).assign(g=lambda d: d.code > 6)
    data["y"] = np.random.default_rng(1).binomial(1, expit(data.x * data.g - 1.5))
    assert holds(run(data, covariates="x", by="g", n_boot=300), 0)
    assert not holds(run(data, covariates="x", by="g", family="binomial", n_boot=300), 0)


def test_a_dose_gets_a_curve_and_its_confounder_does_too():
    rng = np.random.default_rng(0)
    x = rng.normal(size=5000)
    dose = rng.normal(0.5 * np.abs(x), 1)
    data = pd.DataFrame({"x": x, "a": dose, "y": rng.normal(20 + dose**2 + 2 * np.abs(x))})
    fit = run(data, covariates="x", levels=[0, 1.5], n_boot=300)
    assert holds(fit, 2.25)
    assert np.ptp(limits(fit)) < 0.5


def test_an_offset_keeps_its_place_beside_a_curve():
    data = confounded(SCORES["curve"]).assign(log_time=lambda d: 0.5 * d.z + 0.3 * d.a)
    rate = np.exp(np.minimum(0.4 * data.x**2, 2) + 0.2 * data.a)
    data["y"] = np.random.default_rng(1).poisson(rate * np.exp(data.log_time))
    low, high = limits(run(data, covariates="x", offset="log_time", n_boot=300), term="ratio")
    assert 1.1 < low < np.exp(0.2) < high < 1.35


def test_cells_have_their_own_curves_of_censoring():
    """Dropout is early in one cell and late in the other, so hazards are not proportional."""
    rng = np.random.default_rng(0)
    x, a = rng.integers(2, size=(2, 20_000))
    event = rng.exponential(np.where(x, 1, 5))
    end = np.where(rng.random(len(x)) < 0.5 * a, np.where(x, 0.1, 0.8), 9)
    data = pd.DataFrame({"x": x, "a": a, "t": np.minimum(event, end), "y": event <= end})
    risk = 1 - (np.exp(-1) + np.exp(-0.2)) / 2
    assert means(run(data, covariates="x", time="t", horizon=1)) == pytest.approx(
        [risk] * 2, abs=0.015
    )


def test_a_learners_option_alone_cross_fits_auto():
    data = confounded(SCORES["curve"], 500)
    options = {"covariates": "x", "folds": 2, "repeats": 1}
    assert (
        run(data, **options)
        .tidy()[NUMBERS]
        .equals(run(data, learner="auto", **options).tidy()[NUMBERS])
    )


def test_the_bounds_are_those_of_the_true_risks():
    data = confounded(SCORES["curve"], 40_000)
    risk = 0.8 * expit(SCORES["curve"](data) - 1)
    expected = [
        np.where(data.a == level, risk, moved).mean()
        for level in (0, 1)
        for moved in (risk / 2, np.minimum(2 * risk, 1))
    ]
    assert ends(run(data, covariates="x"), "sharp", "mean") == pytest.approx(expected, abs=0.008)


@pytest.mark.parametrize("name", ["curve", "interaction", "skew"])
def test_an_identified_effect_finds_its_own_form(name):
    data = confounded(SCORES[name])
    graph = "{x z cost} -> {a y}; a -> y"
    asked = {"treatment": {"a": 1}, "reference": {"a": 0}, "outcome": "y", "n_boot": 200, "seed": 1}
    found = bf.estimate_effect(data, graph, **asked)
    assert found.difference.conf_low < 0 < found.difference.conf_high
    stated = bf.estimate_effect(data, graph, family="binomial", **asked)
    assert stated.difference.conf_low > 0
    assert "The model of y lacks" in str(stated)


def validated(u, risk, chance, seed=0, **columns):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"a": rng.binomial(1, chance), "y": rng.binomial(1, risk), **columns})
    return data.assign(u=np.where(rng.random(len(u)) < 0.5, u, np.nan))


@pytest.mark.parametrize("family", [None, "binomial"])
@pytest.mark.parametrize("shape", ["codes", "curve"])
def test_gamma_follows_a_confounders_codes_or_curve(shape, family):
    rng = np.random.default_rng(1)
    u = rng.integers(1, 16, 20_000) if shape == "codes" else rng.uniform(-1, 1, 20_000)
    high = u % 2 if shape == "codes" else u**2
    data = validated(u, 0.15 * 3.0**high, 0.25 + 0.5 * high)
    fit = run(data, confounder="u", family=family, n_boot=200)
    assert 2.6 < fit.gamma < 5
    low, high = limits(fit, "two_phase")
    assert low < 0 < high < rows(fit, "unconfounded", "difference")["conf_low"].item()


@pytest.mark.parametrize("role", ["by", "covariates"])
def test_gamma_is_that_of_the_subgroup_where_it_is_largest(role):
    u, g = np.random.default_rng(1).integers(2, size=(2, 30_000))
    data = validated(u, np.where(g, 0.1 + 0.3 * u, 0.6), 0.3 + 0.4 * u, g=g)
    assert run(data, confounder="u", **{role: "g"}).gamma == pytest.approx(4, rel=0.2)


def test_gamma_covers_two_confounders_that_act_only_together():
    u, v = np.random.default_rng(1).integers(2, size=(2, 20_000))
    data = validated(u, np.where(u == v, 0.4, 0.1), 0.5 + 0 * u, v=v)
    assert run(data, confounder=["u", "v"]).gamma == pytest.approx(4, rel=0.2)


def test_only_a_straight_line_is_carried_beyond_a_confounders_values():
    rng = np.random.default_rng(1)
    u, g = rng.uniform(-1, 1, 40_000), rng.random(40_000) < 0.3
    options = {"confounder": "u", "confounder_range": (-2, 2)}
    straight = validated(u, 0.2 * np.exp(0.8 * u * g), 0.5 + 0 * u, g=g)
    assert np.log(run(straight, by="g", **options).gamma) == pytest.approx(3.2, rel=0.15)
    with pytest.raises(bf.NotEstimableError, match="Narrow confounder_range"):
        run(validated(u, 0.1 * 4 ** (u**2), 0.5 + 0 * u), **options)


def test_a_standard_population_of_a_few_ages_is_a_target():
    data, target = confounded(SCORES["curve"]), pd.DataFrame({"x": [-1.5, 0, 1]})
    risk = np.mean(0.8 * expit(SCORES["curve"](target) - 1))
    assert means(run(data, covariates="x", target=target)) == pytest.approx([risk] * 2, abs=0.03)


def test_a_treatment_may_change_a_mediators_spread():
    rng = np.random.default_rng(0)
    u, noise, error = rng.normal(size=(3, 6000))
    a = rng.binomial(1, expit(u))
    data = pd.DataFrame({"a": a, "m": (1 + a) * noise, "y": ((1 + a) * noise) ** 2 + u + error})
    asked = {"treatment": {"a": 1}, "reference": {"a": 0}, "outcome": "y", "n_boot": 200, "seed": 1}
    found = bf.estimate_effect(data, "a -> m -> y; a <-> y", **asked).difference
    assert 2.5 < found.conf_low < 3 < found.conf_high < 3.5


def test_in_a_trial_the_overlap_effect_is_as_precise_as_everybodys():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.normal(size=1500), "a": rng.integers(2, size=1500)})
    data["y"] = 1 * (data["x"] + rng.normal(size=1500) > 0.5)
    fits = (run(data, covariates="x", target=t, n_boot=2000) for t in ("overlap", "all"))
    overlap, everybody = (np.ptp(limits(fit)) for fit in fits)
    assert overlap == pytest.approx(everybody, rel=0.1)
