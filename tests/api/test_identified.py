import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.identified_coverage import (
    BOTH,
    DYAD,
    NEITHER,
    dyad_distribution,
    dyad_truth,
    dyads,
)
from boundfit.api.identified import estimate_effect
from boundfit.core.errors import GraphError, InputError, NotEstimableError

TRIAL = pd.DataFrame({"A": [0, 0, 0, 0, 1, 1, 1, 1], "Y": [1, 0, 0, 0, 1, 1, 1, 0]})


def trial(data=TRIAL, graph="A -> Y", **options):
    return estimate_effect(
        data, graph, **{"treatment": {"A": 1}, "outcome": "Y", "seed": 0} | options
    )


def dyad(data, graph=DYAD, treatment=BOTH, **options):
    return estimate_effect(data, graph, treatment=treatment, outcome="Y1", seed=0, **options)


@pytest.mark.parametrize(
    ("first", "second", "true", "naive"),
    [
        (0, 0, 0.404186, 0.311704),
        (0, 1, 0.520761, 0.424711),
        (1, 0, 0.535151, 0.633859),
        (1, 1, 0.643605, 0.733815),
    ],
)
def test_the_dyad_fixture(first, second, true, naive):
    setting, table = {"A1": first, "A2": second}, dyad_distribution()
    assert dyad_truth(setting) == pytest.approx(true, abs=1e-6)
    assert dyad(table, DYAD, setting, weights="p", n_boot=0).estimate == pytest.approx(
        true, abs=1e-6
    )
    plain = dyad(table, "{A1 A2} -> Y1", setting, weights="p", n_boot=0)
    assert plain.estimate == pytest.approx(naive, abs=1e-6)


def test_the_dyads_interval_holds_the_true_contrast_and_not_the_naive_one():
    exact = dyad(dyad_distribution(), reference=NEITHER, weights="p", n_boot=0)
    assert exact.difference.estimate == pytest.approx(0.239419, abs=1e-6)
    fit = dyad(dyads(2000)(np.random.default_rng(0)), reference=NEITHER, frequency="count")
    assert fit.difference.conf_low < 0.239419 < fit.difference.conf_high < 0.422112
    assert fit.ratio.conf_low < 0.643605 / 0.404186 < fit.ratio.conf_high
    assert fit.n == 2000 and fit.interval == fit.means[0][1:]


def test_frequencies_equal_repeated_rows():
    counts = dyads(500)(np.random.default_rng(1))
    rows = counts.loc[counts.index.repeat(counts["count"])]
    assert dyad(rows).means == dyad(counts, frequency="count").means


def test_a_difference_of_means_has_about_welchs_interval():
    rng = np.random.default_rng(2)
    data = pd.DataFrame({"A": np.repeat([0, 1], 60), "Y": rng.normal(size=120)})
    welch = stats.ttest_ind(data.Y[60:], data.Y[:60], equal_var=False).confidence_interval(0.9)
    fit = trial(data, reference={"A": 0}, conf_level=0.9, n_boot=20_000)
    assert fit.difference[1:] == pytest.approx(tuple(welch), abs=0.012)


def test_copying_rows_within_clusters_adds_no_information():
    rng = np.random.default_rng(3)
    data = pd.DataFrame(
        {"A": rng.integers(2, size=300), "Y": rng.normal(size=300), "id": range(300)}
    )
    copied = pd.concat([data] * 9)
    width = np.ptp(trial(data).interval)
    assert np.ptp(trial(copied, cluster="id").interval) == pytest.approx(width, rel=0.08)
    assert np.ptp(trial(copied).interval) == pytest.approx(width / 3, rel=0.08)


def test_an_arm_that_is_one_cluster_gets_no_interval():
    with pytest.raises(NotEstimableError, match="one cluster"):
        trial(TRIAL.assign(village=[1, 1, 2, 2, 3, 3, 3, 3]), cluster="village")


def test_a_small_arm_gets_about_students_interval():
    y = np.random.default_rng(4).normal(size=505)
    data = pd.DataFrame({"A": np.repeat([1, 0], [5, 500]), "Y": y})
    student = stats.ttest_1samp(y[:5], 0).confidence_interval()
    assert np.ptp(trial(data).interval) == pytest.approx(np.ptp(student), rel=0.1)


def test_sampling_weights_reach_the_average_over_covariates():
    data = pd.DataFrame(
        {"A": [0, 1, 0, 1], "C": [0, 0, 1, 1], "Y": [1, 2, 3, 8], "w": [9, 9, 1, 1]}
    )
    fit = trial(data, "C -> {A Y}; A -> Y", reference={"A": 0}, weights="w", n_boot=0)
    assert [each.estimate for each in fit.means] == pytest.approx([2.6, 1.2])


@pytest.mark.parametrize(
    ("convert", "treated"),
    [
        (lambda column: column.astype(bool), True),
        (lambda column: column.astype("boolean"), 1),
        (lambda column: column.astype("category"), 1.0),
        (lambda column: column.map({0: "no", 1: "Yes "}), "yes"),
        (lambda column: column.astype(str), "1"),
    ],
)
def test_the_coding_of_columns_does_not_matter(convert, treated):
    assert trial(TRIAL.apply(convert), treatment={"A": treated}).means == trial().means
    assert trial().estimate == pytest.approx(0.75)


def test_events_and_thresholds():
    labelled = TRIAL.assign(Y=TRIAL.Y.map({0: "alive", 1: "dead"}))
    assert trial(labelled, event="alive").estimate == pytest.approx(0.25)
    assert trial(TRIAL.assign(Y=range(8)), threshold=5).estimate == pytest.approx(0.5)
    with pytest.raises(InputError, match="event="):
        trial(labelled)


def test_missing_values_count_only_in_the_columns_that_are_used():
    data = pd.concat([TRIAL, pd.DataFrame({"A": [1], "Y": [np.nan]})]).assign(M=np.nan)
    before = data.copy()
    with pytest.raises(InputError, match="'Y' has 1"):
        trial(data, "A -> M -> Y")
    fit = trial(data, "A -> M -> Y", missing="drop")
    assert fit.means == trial().means and "8 of 9 rows were used" in repr(fit)
    pd.testing.assert_frame_equal(data, before)


def test_an_arm_without_events_gets_no_interval():
    data = TRIAL.assign(Y=TRIAL.Y * TRIAL.A)
    with pytest.raises(NotEstimableError, match="tell of A = 0 all have the same 'Y'"):
        trial(data, reference={"A": 0})
    fit = trial(data, reference={"A": 0}, n_boot=0)
    assert fit.difference.estimate == pytest.approx(0.75) and fit.ratio is None


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"graph": "A -> Y; A <-> Y"}, NotEstimableError, r"district \{Y\}"),
        ({"graph": "U -> {A Y}; A -> Y"}, InputError, r"'U'.*mark it \[latent\]"),
        ({"treatment": "A"}, InputError, r"treatment=\{'A': 1\}"),
        ({"treatment": {"A": 2}}, InputError, "Its values are 0, 1"),
        ({"treatment": {"B": 1}}, GraphError, "not in the graph"),
        ({"reference": 0}, InputError, r"reference=\{'A': 0\}"),
        ({"reference": {"Y": 0}}, InputError, "same nodes"),
        ({"reference": {"A": "1"}}, InputError, "same as treatment"),
        ({"graph": "A -> {Y Z}", "outcome": ["Y", "Z"]}, InputError, "one outcome"),
        ({"method": "table"}, InputError, "Did you mean 'tables'"),
        ({"conf_level": 95}, InputError, "Did you mean 0.95"),
    ],
)
def test_bad_calls_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        trial(**options)


def test_the_result_is_tidy_repeatable_and_pickles():
    fit = trial(reference={"A": 0}, seed=None)
    table = fit.tidy()
    columns = "method term level reference estimate lower upper conf_low conf_high"
    assert " ".join(table) == columns
    assert list(table.term) == ["mean", "mean", "difference", "ratio"]
    assert list(table.estimate) == pytest.approx([0.75, 0.25, 0.5, 3])
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(fit)).tidy(), table)
    pd.testing.assert_frame_equal(trial(reference={"A": 0}, seed=fit.seed, n_jobs=2).tidy(), table)
