"""A frame that is read by partition gives what it gives in memory, whatever the partitions."""

import os
import re
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import boundfit as bf
from benchmarks.linearised import draw
from tests.helpers import NUMBERS, assert_same_numbers, limits, rows, run

PLAIN = {"formula": "y ~ a + x + z + place"}
DEFAULT = {"covariates": ["x", "z", "place"]}


@pytest.fixture(autouse=True)
def _small_samples(monkeypatch):
    monkeypatch.setattr("boundfit.data.census.SAMPLE_ROWS", 4000)
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(scope="module")
def data():
    """Sorted by place, so that most partitions lack most labels. Three people are abroad."""
    frame = draw(20_000, 0)
    frame["place"] = np.array(["north", "south", "east", "west"])[frame["code"] % 4]
    frame.loc[frame.groupby(["a", "y"]).head(1).index[:3], "place"] = "abroad"
    return frame.sort_values("place", kind="stable", ignore_index=True)


def split(frame, count=4):
    return dd.from_pandas(frame, npartitions=count)


def in_errors(ours, theirs):
    """The largest gap between two tables, in standard errors."""
    error = (theirs.tidy()["conf_high"] - theirs.tidy()["upper"]) / 1.96
    return (ours.tidy()[NUMBERS] - theirs.tidy()[NUMBERS]).abs().div(error, axis=0).max().max()


@pytest.mark.parametrize(
    "options",
    [
        PLAIN,
        PLAIN | {"weights": "w", "cluster": "home"},
        PLAIN | {"target": "treated"},
        PLAIN | {"target": draw(300, 1).assign(place="east")},
        {"formula": "y ~ a * z + I(x**2)", "by": "z"},
        {"formula": "score ~ a + x + C(site)", "family": "gaussian", "outcome_range": (0, 75)},
        {"formula": "y ~ a + x + C(site)"},
        {"formula": "score ~ a + x", "offset": "u", "frequency": "code", "missing": "drop"},
        {"formula": "score ~ dose + x", "treatment": "dose", "levels": [0, 1], "threshold": 50},
        {"covariates": ["z", "code"]},
    ],
)
def test_a_regression_gives_the_table_that_it_gives_in_memory(data, options):
    ours, theirs = (run(frame, n_boot=100, **options) for frame in (split(data), data))
    assert "on a sample of" in " ".join(ours.description.notes)
    np.testing.assert_allclose(
        ours.tidy()[NUMBERS[:3]], theirs.tidy()[NUMBERS[:3]], atol=1e-5, rtol=1e-6
    )
    # Replicates meet the outcome's cap in bins, and these are the sample's.
    assert in_errors(ours, theirs) < (0.15 if "threshold" in options else 0.05)
    for fact in ("n", "people", "clusters", "sizes", "model"):
        assert getattr(ours.description, fact) == getattr(theirs.description, fact)


@pytest.mark.parametrize(
    "options",
    [
        DEFAULT,
        DEFAULT | {"weights": "w", "cluster": "home", "by": "z"},
        DEFAULT | {"target": "untreated"},
        DEFAULT | {"target": "overlap"},
        DEFAULT | {"target": draw(900, 1).assign(place="east")},
        PLAIN | {"target": "overlap"},
        {"outcome": "score", "covariates": ["x", "z", "site"]},
    ],
)
def test_what_is_learned_on_the_sample_is_near_what_all_the_rows_teach(data, options):
    data = data[data["place"] != "abroad"].astype({"site": "category"})
    assert in_errors(*(run(frame, n_boot=100, **options) for frame in (split(data), data))) < 0.6


@pytest.mark.parametrize("options", [PLAIN | {"cluster": "home"}, DEFAULT])
def test_the_partitions_change_nothing(data, options, monkeypatch):
    whole = run(split(data, 1), n_boot=100, **options)
    monkeypatch.setattr("boundfit.estimators.partitioned.passes._CLUSTERS_IN_A_SHARD", 5000)
    padded = split(pd.concat([data[:3000].assign(y=-1), data], ignore_index=True), 9)
    assert_same_numbers(whole, run(padded[padded["y"] >= 0], n_boot=100, **options), 1e-6)


def test_trees_that_saw_a_small_part_of_the_frame_support_no_conclusion(data, monkeypatch):
    # This leaves the pattern to the trees.
    monkeypatch.setattr("boundfit.models.learners.pursuit._MOST_COLUMNS", 0)
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (len(data), 4))
    boxes = (x.prod(axis=1) > 0) | (np.abs(x).sum(axis=1) < 1.2)
    frame = pd.DataFrame(x).add_prefix("x").assign(a=rng.binomial(1, 0.35 + 0.3 * boxes))
    frame["y"] = 20 + 3 * boxes + rng.normal(size=len(x))
    ours, theirs = (run(f, covariates=list(frame)[:4], n_boot=100) for f in (split(frame), frame))
    assert "cross-fitted" in ours.description.model
    assert "These data need trees" in ours.doubts[0]
    widths = [np.ptp(limits(fit)) for fit in (ours, theirs)]
    assert widths[0] > widths[1]


def test_a_combination_that_the_sample_lacks_is_fetched(data):
    data = data.assign(u=(np.arange(len(data)) % 4000 == 77) * 1.0, v=np.arange(len(data)) % 2)
    data.loc[[5, 9006, 12_008], "u"] = 1
    options = {"formula": "score ~ a + u * v + x", "family": "gaussian"}
    assert_same_numbers(run(split(data), **options), run(data, **options), 1e-6)


def test_levels_with_no_events_stay_separated(data):
    data = data.assign(y=data["y"] * (data["code"] > 1))
    options = {"formula": "y ~ a + x + C(code)"}
    assert_same_numbers(run(split(data), **options), run(data, **options), 1e-5)


def test_untidy_labels_and_gaps_are_read_as_in_memory(data):
    untidy = data.assign(
        a=np.where(data["a"], "yes", "no"),
        y=np.where(data["y"], "dead", "alive"),
        x=data["x"].where(data.index % 50 > 0),
    )
    untidy.loc[19_000:, "a"] = untidy.loc[19_000:, "a"].str.title() + " "
    untidy.loc[[700, 17_001], "y"] = "unknown"
    options = PLAIN | {"event": "dead"}
    ours, theirs = (run(frame, missing="drop", **options) for frame in (split(untidy), untidy))
    assert_same_numbers(ours, theirs, 1e-5)
    assert ours.n == theirs.n
    with pytest.raises(bf.InputError, match=r"'x' has 400.* 19,600 complete rows of 20,000"):
        run(split(untidy), **options)


def test_a_chunk_of_only_unknown_outcomes_is_counted(data):
    known = data.assign(y=np.where(data["y"], "yes", "no"))
    both = pd.concat([known, data[:10_000].assign(y="unknown")], ignore_index=True)
    assert run(split(both), missing="drop", **PLAIN).description.missing == {"y": 10_000}


@pytest.mark.parametrize(
    "change",
    [
        {"x": lambda d: (1000 * d["x"]).round().astype("int64[pyarrow]").mask(d.index == 9)},
        {"home": lambda d: np.where(d.index == 0, 2**60, d.index % 400)},
        {"w": lambda d: (d["code"] % 3).astype(str)},
    ],
)
def test_how_a_number_is_stored_changes_nothing(data, change):
    data, options = data.assign(**change), {"cluster": "home", "weights": "w", "missing": "drop"}
    ours, theirs = (run(frame, **PLAIN, **options) for frame in (split(data), data))
    assert_same_numbers(ours, theirs, 1e-5)
    assert (ours.n, ours.description.clusters) == (theirs.n, theirs.description.clusters)


def test_rare_levels_of_a_large_factor_do_not_overshoot():
    rng, data = np.random.default_rng(0), draw(50_000, 0)
    sizes = rng.lognormal(0, 1.2, 300)
    data["site"] = rng.choice(300, len(data), p=sizes / sizes.sum())
    fits = (run(frame, formula="y ~ a + x + C(site)") for frame in (split(data), data))
    assert_same_numbers(*fits, 1e-5)


def test_knots_and_the_check_stand_for_the_whole_frame(data):
    rng = np.random.default_rng(1)
    data = data.assign(a=rng.binomial(1, 1 / (1 + np.exp(4 - 2 * data["x"]))))
    data["y"] = 20 + 5 * np.sin(2 * data["x"]) + rng.normal(size=len(data))
    options = {"formula": "y ~ a + bs(x, 5)", "family": "gaussian", "bounds": 1, "n_boot": 100}
    ours, theirs = (run(frame, **options) for frame in (split(data), data))
    assert in_errors(ours, theirs) < 0.6
    options["formula"] = "y ~ a + x"
    ours, theirs = (run(frame, **options) for frame in (split(data), data))
    sizes = [float(re.search(r"by ([\d.]+) standard", fit.doubts[0])[1]) for fit in (ours, theirs)]
    assert sizes[0] == pytest.approx(sizes[1], rel=0.3)


def test_a_frame_no_larger_than_the_sample_takes_the_usual_route(data):
    small = data[::10]
    assert_same_numbers(*(run(frame, n_boot=50, **DEFAULT) for frame in (split(small), small)), 0)


@pytest.mark.parametrize(
    "option",
    [
        {"learner": "forest"},
        {"strata": "code"},
        {"time": "time", "horizon": 1},
        {"confounder": "u"},
        {"graph": "a -> y"},
        {"weights": np.ones(20_000)},
    ],
)
def test_what_cannot_run_by_partition_is_refused_by_name(data, option):
    with pytest.raises(bf.InputError, match=f"{next(iter(option))}=.* cannot run by partition"):
        run(split(data), covariates="x", **option)


def test_intervals_that_would_need_refitting_are_refused(data):
    with pytest.raises(bf.NotEstimableError, match="Refitting cannot run by partition"):
        run(split(data), n_boot=100, cluster="code", **PLAIN)


def test_other_functions_say_to_compute(data):
    with pytest.raises(bf.InputError, match=r"\.compute\(\)"):
        bf.estimate_effect(split(data), "a -> y", treatment={"a": 1}, outcome="y")


def test_a_very_wide_frame_in_memory_is_read_in_runs(data, monkeypatch):
    whole = run(data, n_boot=100, **PLAIN)
    monkeypatch.setattr("boundfit.api.confounding._FEWEST_BY_PARTITION", 0)
    monkeypatch.setattr("boundfit.api.by_partition.MOST_VALUES_AT_ONCE", 10_000)
    monkeypatch.setattr("boundfit.data.partitions._CHUNK_ROWS", 6000)
    ours = run(data, n_boot=100, **PLAIN)
    assert "on a sample of" in " ".join(ours.description.notes)
    assert in_errors(ours, whole) < 0.05
    assert str(bf.from_json(ours.to_json())) == str(ours)
    assert len(rows(run(data, n_boot=20, cluster="code", **PLAIN), "sharp", "ratio")) == 1


def dies_once(part, mark, partition_info):
    if partition_info["number"] == 2:
        with mark.open("a") as file:
            file.write("x")
        if mark.stat().st_size == 3:
            os._exit(1)
    return part


def test_a_worker_that_dies_changes_no_number(data, tmp_path, monkeypatch):
    expected, mark = run(split(data), n_boot=100, **PLAIN), tmp_path / "reads"
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
    frame = split(data).map_partitions(dies_once, mark, meta=split(data)._meta)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster):
        assert_same_numbers(run(frame, n_boot=100, **PLAIN), expected, 1e-12)
    assert mark.stat().st_size > 3
