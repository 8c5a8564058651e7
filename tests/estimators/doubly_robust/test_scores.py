"""The scores against a second, naive implementation, and against exact answers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from tests.estimators.doubly_robust.helpers import COVARIATES, cohort, fit, row, rows

LOGISTIC = {"learner": LogisticRegression(), "propensity_learner": LogisticRegression()}


def naive_predictions(d, weights):
    x = pd.get_dummies(d[COVARIATES], drop_first=True).to_numpy(float)
    mean, chance = np.zeros((2, len(d), d.a.nunique()))

    def fitted(used, y):
        return LogisticRegression().fit(x[used], y[used], weights[used] / weights[used].mean())

    for fold in range(3):
        held = (d.fold == fold).to_numpy()
        chance[held] = fitted(~held, d.a).predict_proba(x[held])
        for level in range(d.a.nunique()):
            mean[held, level] = fitted(~held & (d.a == level), d.y).predict_proba(x[held])[:, 1]
    return mean, chance


def naive_scores(d, mean, chance, level, factor, target):
    scores = []
    for a, y, mu, pi in zip(d.a, d.y, mean[:, level], chance, strict=True):
        if a != level:
            scores.append(min(mu * factor, 1) * (a in target))
            continue
        odds = sum(pi[other] for other in target if other != level) / pi[level]
        scores.append(y * (a in target) + odds * factor * (mu * factor <= 1) * (y - mu))
    return np.array(scores)


@pytest.mark.parametrize("target", ["all", "treated", "untreated"])
@pytest.mark.parametrize(("arms", "weighted", "compared"), [(2, 0, 2), (3, 1, 3), (3, 0, 2)])
def test_means_and_sharp_bounds_equal_a_naive_implementation(target, arms, weighted, compared):
    d = cohort()
    if arms == 3:
        d["a"] *= 1 + (np.arange(len(d)) % 2)
    weights = d.w.to_numpy() if weighted else np.ones(len(d))
    options = {"weights": weights, "levels": list(range(compared)), "target": target}
    result = fit(d, folds="fold", **options, **LOGISTIC)
    members = {"all": range(arms), "treated": range(1, compared), "untreated": [0]}[target]
    predictions = naive_predictions(d, weights)
    for found in rows(result, "sharp", "mean").itertuples():
        expected = [
            weights @ naive_scores(d, *predictions, found.level, factor, members)
            for factor in (1 / 1.6, 1, 1.6)
        ] / (weights @ d.a.isin(members))
        assert [found.lower, found.estimate, found.upper] == pytest.approx(expected, abs=1e-8)


def test_the_interval_has_the_scores_standard_error():
    d = cohort(3000)
    predictions = naive_predictions(d, np.ones(len(d)))
    one, zero = (naive_scores(d, *predictions, level, 1, [0, 1]) for level in (1, 0))
    found = row(fit(d, folds="fold", n_boot=4000, **LOGISTIC))
    width = 2 * 1.96 * np.std(one - zero) / np.sqrt(len(d))
    assert found.conf_high - found.conf_low == pytest.approx(width, rel=0.05)


def test_subgroups_average_their_own_scores():
    d = cohort()
    predictions = naive_predictions(d, np.ones(len(d)))
    one, zero = (naive_scores(d, *predictions, level, 1, [0, 1]) for level in (1, 0))
    found = rows(fit(d, folds="fold", by="z", **LOGISTIC)).estimate
    assert list(found) == pytest.approx(list(pd.Series(one - zero).groupby(d.z).mean()), abs=1e-8)


def table(people):
    """Risks of .1 and .2 where z = 0, and .4 and .8 where z = 1, which favours treatment."""
    cells = [(0, 0, 0.4, 0.1), (0, 1, 0.1, 0.2), (1, 0, 0.1, 0.4), (1, 1, 0.4, 0.8)]
    records = [
        (z, a, y, round(people * share * (risk if y else 1 - risk)))
        for z, a, share, risk in cells
        for y in (0, 1)
    ]
    return pd.DataFrame(records, columns=["z", "a", "y", "n"])


@pytest.mark.parametrize("people", [5000, 10**10])
def test_the_people_of_a_merged_row_are_split_across_folds(people):
    tree = DecisionTreeClassifier()
    options = {"learner": tree, "propensity_learner": tree, "frequency": "n", "folds": 3}
    means = rows(fit(table(people), covariates="z", **options), term="mean").estimate
    assert list(means) == pytest.approx([0.25, 0.5], abs=0.003)


def test_frequencies_equal_repeated_rows():
    counted = table(300)
    repeated = counted.loc[counted.index.repeat(counted.n)]
    options = {"covariates": "z", "learner": "auto", "repeats": 2}
    pd.testing.assert_frame_equal(
        fit(counted, frequency="n", **options).tidy(), fit(repeated, **options).tidy()
    )


@pytest.mark.parametrize(
    "wrong", [{"learner": DummyRegressor()}, {"propensity_learner": DummyClassifier()}]
)
def test_one_right_model_is_enough_even_for_a_standard_population(wrong):
    standard = pd.DataFrame({"z": [0, 1], "n": [1, 3]})
    result = fit(table(20_000), covariates="z", frequency="n", target=standard, **wrong)
    assert list(rows(result, term="mean").estimate) == pytest.approx([0.325, 0.65], abs=0.005)


def test_an_outside_target_treats_nobody_as_having_taken_the_level():
    result = fit(table(20_000), covariates="z", frequency="n", target=pd.DataFrame({"z": [0, 1]}))
    found = row(result, "sharp", "mean")
    assert [found.lower, found.upper] == pytest.approx([0.5 / 1.6, (0.32 + 1) / 2], abs=0.005)


def test_the_study_as_its_own_outside_target_gives_nearly_its_own_effect():
    d = cohort(1500)
    options = {"by": "z", "learner": "auto", "propensity_learner": "auto", "n_boot": 5000}
    own, outside = (rows(fit(d, target=target, **options)) for target in ("all", d[COVARIATES]))
    assert list(outside.estimate) == pytest.approx(list(own.estimate), abs=1e-3)
    assert list(outside.conf_high) == pytest.approx(list(own.conf_high), abs=0.01)


def test_censored_people_are_not_counted_as_free_of_the_event():
    rng, d = np.random.default_rng(1), cohort(8000)
    event = rng.exponential(1 / (0.3 * 2.0**d.a * 2.0**d.z))
    lost = rng.exponential(1 / (0.4 + 0.6 * d.z))
    d = d.assign(t=np.minimum(event, lost), y=event <= lost)
    truth = [1 - np.exp(-0.3 * 2**a * np.array([1, 2])).mean() for a in (0, 1)]
    means = rows(fit(d, time="t", horizon=1), term="mean")
    assert list(means.estimate) == pytest.approx(truth, abs=0.025)
    assert (means.conf_high - means.conf_low).between(0.02, 0.06).all()


def test_repeats_steady_the_estimate():
    d = cohort(200)
    once, often = (
        np.std([row(fit(d, repeats=repeats, seed=seed, n_boot=0)).estimate for seed in range(8)])
        for repeats in (1, 8)
    )
    assert often < 0.7 * once


def test_joint_treatments_are_the_levels_of_their_combination():
    d = cohort().assign(both=lambda d: 2 * d.a + d.z)
    joint, combined = (
        fit(d, treatment=treatment, covariates=["x"]).tidy() for treatment in (["a", "z"], "both")
    )
    pd.testing.assert_frame_equal(joint.select_dtypes(float), combined.select_dtypes(float))


def test_imputed_frames_that_disagree_widen_the_interval():
    d, rng = cohort(), np.random.default_rng(0)
    frames = [
        d.assign(y=d.y.mask((d.a == 1) & (rng.random(len(d)) < 0.3), k % 2)) for k in range(4)
    ]
    pooled, single = (row(fit(data, n_boot=400)) for data in (frames, frames[0]))
    assert pooled.conf_high - pooled.conf_low > 2 * (single.conf_high - single.conf_low)


def test_replicates_that_fall_below_zero_do_not_ruin_an_interval():
    d = cohort(300).assign(y=lambda d: d.y.where(d.a == 0, 0))
    d.loc[d.index[d.a == 1][:8], "y"] = 1
    wrong = DummyRegressor(strategy="constant", constant=0.6)
    found = row(fit(d, learner=wrong, n_boot=2000), term="mean")
    assert 1e-3 < found.conf_low < found.estimate < found.conf_high < 0.4


def test_a_target_frame_may_lack_some_of_the_studys_labels():
    rng = np.random.default_rng(0)
    place, a, x = rng.choice(["east", "north", "west"], 3000), np.arange(3000) % 2, rng.random(3000)
    data = pd.DataFrame({"place": place, "a": a, "x": x})
    data["y"] = 10 + a * (place == "west") + rng.normal(0, 0.2, 3000)
    target = pd.DataFrame({"place": "west", "x": rng.random(200)})
    result = fit(
        data, covariates=["place", "x"], target=target, learner="auto", propensity_learner="auto"
    )
    assert row(result, "unconfounded", "difference").estimate == pytest.approx(1, abs=0.05)
