"""Columns that could mean something else, beside honest ones that look like them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import boundfit as bf
from boundfit.data.codes import missing_codes
from tests.helpers import assert_same_numbers, limits, means, rows, run

MODEL = {"formula": "y ~ a + x"}
EDGE = "a -> y [lower=1, upper=3]"


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    x = rng.normal(size=900)
    a = rng.binomial(1, expit(x))
    y = rng.binomial(1, expit(a + x - 1))
    return pd.DataFrame({"a": a, "x": x, "y": y, "home": np.arange(900) // 3})


def spillover(data, **options):
    return bf.interference_effects(
        data, treatment="a", outcome="y", group="home", n_boot=0, **options
    ).tidy()["estimate"]


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize(
    "labels",
    [("Yes", "No"), ("1. Yes", "2. No"), ("Exposed", "Not exposed"), ("Intervention", "Usual care"),
     ("Smoker", "Non-smoker"), ("Immunised", "Unimmunised"), ("Drug", "Placebo")],
)  # fmt: skip
def test_the_reference_is_the_absence_whatever_the_order(data, labels, ordered):
    labelled = data.assign(a=pd.Categorical.from_codes(1 - data["a"], labels, ordered))
    found, expected = (run(d, target="treated", **MODEL) for d in (labelled, data))
    assert rows(found, "sharp", "difference")["lower"].item() == pytest.approx(
        rows(expected, "sharp", "difference")["lower"].item()
    )
    np.testing.assert_allclose(spillover(labelled), spillover(data))


def test_a_graphs_edges_rise_from_no_to_yes_whatever_the_order(data):
    stata = {n: pd.Categorical.from_codes(1 - data[n], ["Yes", "No"], True) for n in "ay"}
    for name, column in stata.items():
        assert not bf.check_edge_bounds(data.assign(**{name: column}), EDGE).contradicted


@pytest.mark.parametrize("labels", [("surgery", "drugs"), (1, 2)])
def test_treated_needs_a_reference_where_the_labels_do_not_say(data, labels):
    labelled = data.assign(a=np.where(data["a"], *labels))
    for call in (lambda d: run(d, target="treated"), spillover):
        with pytest.raises(bf.InputError, match="reference="):
            call(labelled)
    fit = run(labelled, target="treated", reference=labels[1], **MODEL)
    assert sorted(means(fit)) == pytest.approx(means(run(data, target="treated", **MODEL)))
    assert run(labelled, **MODEL).n == len(data)


@pytest.mark.parametrize(("lowest", "code"), [(0, 9), (1, 9), (0, -9), (0, 99)])
def test_a_yes_and_no_with_a_code_for_unknown_is_refused(data, lowest, code):
    coded = data.assign(y=(data["y"] + lowest).mask(data.index < 3, code))
    calls = [
        run,
        spillover,
        lambda d: run(d, event=1),
        lambda d: run(d, threshold=lowest),
        lambda d: run(d, family="poisson"),
        lambda d: bf.check_edge_bounds(d, EDGE),
        lambda d: bf.estimate_effect(d, "a -> y", treatment={"a": 1}, outcome="y"),
    ]
    for call in calls:
        with pytest.raises(bf.InputError, match=f"so {code} looks like a code"):
            call(coded)


@pytest.mark.parametrize(
    ("values", "options"),
    [([0, 1, 2], {}), ([0, 1, 2, 3, 9], {}), ([0, 1, 9], {"outcome_range": (0, np.inf)})],
)
def test_a_true_count_is_averaged(data, values, options):
    data["y"] = np.resize(values, len(data))
    expected = data.groupby("a")["y"].mean().tolist()
    assert means(run(data, family="poisson", **options)) == pytest.approx(expected)


@pytest.mark.parametrize("label", ["Unknown", "Don’t know", "Refused", "Not stated", "9. Missing"])
@pytest.mark.parametrize("name", ["a", "y"])
def test_a_label_that_means_unknown_is_a_missing_value(data, name, label):
    words = data[name].map({0: "No", 1: "Yes"}).mask(data.index < 30, label)
    labelled = data.assign(**{name: words})
    for call in (run, spillover, lambda d: bf.check_edge_bounds(d, EDGE)):
        with pytest.raises(bf.InputError, match="in 30 rows, which is a missing value"):
            call(labelled)
    assert_same_numbers(run(labelled, missing="drop", **MODEL), run(data[30:], **MODEL))


def test_unknown_is_a_level_of_a_covariate_and_declined_can_be_an_answer(data):
    race = np.resize(["p", "q", "Unknown"], len(data))
    data = data.assign(race=race, y=np.where(data["y"], "Accepted", "Declined"))
    assert run(data, formula="y ~ a + race", event="Accepted").n == len(data)


def test_several_values_can_be_the_event(data):
    data["y"] = np.resize(["mild", "severe", "fatal", "none", "mild"], len(data))
    fit = run(data, event=["fatal", "severe"], family="binomial")
    expected = data["y"].isin(["fatal", "severe"]).groupby(data["a"]).mean()
    assert means(fit) == pytest.approx(expected.tolist())
    assert "fatal or severe" in str(fit)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*range(20, 90), 999], [999]),
        ([-99, -9, *range(20, 90), 998, 999], [-99, -9, 998, 999]),
        ([*range(1, 9), 99], [99]),
        ([1, 2, 3, 9], [9]),
        ([*range(20, 100)], []),
        ([*range(20, 90), 99], []),
        ([*range(-9, 10)], []),
        ([-1, 0, 1], []),
        ([0, 9], []),
    ],
)
def test_a_code_is_a_run_of_nines_far_from_the_rest(values, codes):
    assert missing_codes(pd.Series(values, dtype=float)) == codes


def test_the_summary_names_a_code_among_ages(data):
    data["x"] = (50 + 10 * data["x"]).round()
    assert "x holds" not in str(run(data, **MODEL))
    data.loc[0, "x"] = 999
    assert "x holds 999" in str(run(data, **MODEL))


def test_arms_stored_as_dummies_are_refused(data):
    arm = np.resize(["control", "first", "second"], len(data))
    data = data.assign(arm=arm, a=1 * (arm == "first"), x=arm == "second")
    for call in (lambda d: run(d, **MODEL), lambda d: spillover(d, covariates="x")):
        with pytest.raises(bf.NotEstimableError, match="nobody has both 'a' and 'x'"):
            call(data)
    risks = data.groupby("arm")["y"].mean().tolist()
    assert means(run(data, treatment="arm", family="binomial")) == pytest.approx(risks)
    for target in ("treated", data[~data["x"]]):
        assert means(run(data, target=target, **MODEL)) == pytest.approx(risks[:2])


def test_indicators_that_miss_each_other_by_chance_are_accepted(data):
    rare = data.assign(x=data.index.isin(data.index[data["a"] == 0][:6]))
    assert run(rare, **MODEL).n == len(data)
    site = data.index // 100
    few_sites = data.assign(site=site, a=site < 4, x=site > 6)
    assert run(few_sites, cluster="site", **MODEL).n == len(data)


@pytest.mark.parametrize(("scale", "decimals"), [(1, 2), (1, 1), (0.1, 2), (10, 0)])
@pytest.mark.parametrize("levels", [None, [0.5, 1]])
def test_a_rounded_product_is_refused(data, scale, decimals, levels):
    data["x"] *= scale
    if levels:
        data["a"] = np.random.default_rng(1).uniform(0, 2, len(data))
    data["ax"] = (data["a"] * data["x"]).round(decimals)
    with pytest.raises(bf.InputError, match="'ax' is computed from the treatment"):
        run(data, formula="y ~ a + x + ax", levels=levels)


def test_a_rounded_copy_is_no_product_of_a_dose_that_barely_varies(data):
    data["a"] = np.random.default_rng(1).uniform(36, 38, len(data))
    data["z"] = (3 * data["x"]).round()
    assert run(data, formula="y ~ a + x + z", levels=[36.5, 37.5]).n == len(data)


@pytest.fixture
def wards():
    rng = np.random.default_rng(0)
    a, n = np.arange(20) % 2, rng.integers(10, 40, 20)
    events = rng.binomial(n, 0.2 + 0.1 * a)
    return pd.DataFrame({"a": a, "x": rng.random(20), "n": n, "events": events, "y": events / n})


@pytest.mark.parametrize("role", ["frequency", "weights"])
@pytest.mark.parametrize(("whole", "decimals"), [(1, 15), (1, 2), (100, 1)])
def test_a_proportion_with_its_trials_is_refused(wards, role, whole, decimals):
    wards["y"] = (wards["y"] * whole).round(decimals)
    with pytest.raises(bf.InputError, match="share of the trials in 'n'"):
        run(wards, outcome_range=(0, whole), **{role: "n"}, **MODEL)


@pytest.mark.parametrize("outcome_range", [None, (0, 1)])
def test_a_binomial_proportion_is_its_people(wards, outcome_range):
    people = wards.loc[wards.index.repeat(wards["n"])]
    people = people.assign(y=people.groupby(level=0).cumcount() < people["events"])
    options = {"family": "binomial", "n_boot": 200, **MODEL}
    fit = run(wards, frequency="n", outcome_range=outcome_range, **options)
    assert_same_numbers(fit, run(people, **options))


def test_a_count_of_events_is_told_to_become_a_proportion(wards):
    with pytest.raises(bf.InputError, match="divided by the frequency"):
        run(wards, outcome="events", frequency="n", family="binomial")


@pytest.mark.parametrize("causes", [["cancer", "other"], [1, 2]])
def test_a_blank_cause_is_not_just_told_to_be_dropped(data, causes):
    data["y"] = pd.Series(np.resize(causes, len(data))).where(data["y"] == 1)
    with pytest.raises(bf.InputError, match="If a blank in 'y' means"):
        run(data, event=causes[0])


def test_a_score_from_zero_to_one_is_no_proportion(wards):
    wards["y"] = np.random.default_rng(1).random(20).round(2)
    options = {"outcome_range": (0, 1), "n_boot": 50, **MODEL}
    repeated = wards.loc[wards.index.repeat(wards["n"])]
    assert_same_numbers(run(wards, frequency="n", **options), run(repeated, **options))
    assert run(wards, weights=wards["n"] * 100, **options).n == 20


@pytest.mark.parametrize("stabilised", [False, True])
@pytest.mark.parametrize("intercept", [0, -1])
def test_inverse_propensities_are_not_sampling_weights(data, intercept, stabilised):
    chance = expit(data["x"] + intercept)
    data["a"] = np.random.default_rng(1).binomial(1, chance)
    data["w"] = 1 / np.where(data["a"], chance, 1 - chance)
    if stabilised:
        data["w"] *= data.groupby("a")["a"].transform("size") / len(data)
    with pytest.raises(bf.InputError, match="inverse probabilities of treatment"):
        run(data, weights="w")


@pytest.mark.parametrize("scaled", [False, True])
def test_sampling_weights_that_make_each_arm_as_large_as_the_study_are_accepted(data, scaled):
    rng = np.random.default_rng(1)
    data = data.assign(a=rng.integers(2, size=len(data)), w=1 / expit(data["x"]))
    sample = data[rng.random(len(data)) < 1 / data["w"]]
    assert sample.groupby("a")["w"].sum().tolist() == pytest.approx([len(sample)] * 2, rel=0.15)
    weights = sample["w"] / sample["w"].mean() ** scaled
    assert run(sample, weights=weights, **MODEL).n == len(sample)


def test_strata_that_fix_the_outcome_need_weights(data):
    data["stratum"] = 2 * (data["x"] > 0) + data["y"]
    for strata in ("y", "stratum"):
        with pytest.raises(bf.InputError, match="case-control"):
            run(data, strata=strata)
    counts = pd.DataFrame({"a": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [90, 50, 45, 100]})
    fit = run(
        counts, strata="y", frequency="n", weights=[10, 1, 10, 1], family="binomial", n_boot=99
    )
    assert means(fit) == pytest.approx([50 / 950, 100 / 550])
    assert np.ptp(limits(fit)) > 0


def test_sizes_count_the_people_with_a_known_outcome(data):
    data = data.assign(s=data["x"] > 0, t=data.index % 4, n=1 + data.index % 3)
    fit = run(data, formula="y ~ a * s", by="s", frequency="n", time="t", horizon=2)
    known = data.query("y == 1 or t >= 2").groupby(["s", "a"])["n"].sum().unstack()
    assert fit.description.sizes == tuple(map(tuple, known.to_numpy()))
    assert run(data, treatment="x", levels=[0, 1], family="binomial").description.sizes == ()
