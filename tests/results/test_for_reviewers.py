"""Counts, balance, labels and the paragraphs for a paper."""

import re

import numpy as np
import pytest

import boundfit as bf
from benchmarks.prior_work import matches, with_scores
from benchmarks.survival_worlds import World, heavy
from boundfit.display.plots import plot_data
from tests.helpers import means, run


@pytest.fixture(scope="module")
def data():
    return with_scores(np.random.default_rng(0)).assign(
        site=lambda d: np.array([*"pqr"])[d.home % 3]
    )


def test_counts_are_the_frame_s_own(data):
    found = run(data, covariates="x", by="old", weights=1 + (data.x > 0)).counts()
    cells = data.assign(w=1 + (data.x > 0)).groupby(["old", "a"])
    assert (
        found[["people", "events"]].to_numpy().tolist()
        == cells.y.agg(["size", "sum"]).to_numpy().tolist()
    )
    assert found.people.dtype.kind == found.events.dtype.kind == "i"
    assert found.crude.tolist() == pytest.approx(
        cells.apply(lambda d: np.average(d.y, weights=d.w)).tolist()
    )


def test_with_follow_up_they_run_to_the_last_horizon():
    d = World(rival=heavy, late=True).draw(800, 0)
    options = {"outcome": "status", "event": 1, "time": "t", "entry": "entry"}
    found, arm = run(d, covariates="x", horizon=[1, 1.5], **options).counts().iloc[1], d[d.a == 1]
    ended = arm.status[arm.t <= 1.5].value_counts()
    assert found[["censored", "events", "competing"]].tolist() == ended[[0, 1, 2]].tolist()
    assert found.person_time == pytest.approx(
        (arm.t.clip(upper=1.5) - arm.entry).clip(lower=0).sum()
    )
    assert found.crude == pytest.approx(means(run(d, horizon=1.5, **options))[1])


def test_a_table_of_rates_counts_its_events_and_person_time(data):
    table = data.groupby(["a", "old"], as_index=False).agg(y=("y", "sum"), years=("chance", "sum"))
    fit = run(table, covariates="old", time="years")
    found = fit.counts().set_index("level")
    expected = table.groupby("a")[["y", "years"]].sum()
    np.testing.assert_allclose(found[["events", "person_time"]], expected)
    np.testing.assert_allclose(found.crude, 1000 * expected.y / expected.years)
    overlap = fit.diagnostics.tidy()
    np.testing.assert_allclose(overlap.people, expected.years)
    assert (overlap.effective_size / overlap.people).between(0.9, 1).all()


@pytest.mark.parametrize("target", ["all", "treated"])
def test_balance_is_the_weighted_difference_over_the_deviation_before(data, target):
    found = run(data, propensity="ps", target=target).balance(["x", "old", "site"])
    assert found.value.tolist() == [None, 1, "p", "q", "r"]
    weights = (data.ps if target == "treated" else 1) / np.where(data.a, data.ps, 1 - data.ps)
    variances = data.groupby("a").x.var()
    spread = np.sqrt(variances[1] if target == "treated" else variances.mean())
    for column, w in {"before": 1 + 0 * data.x, "after": weights}.items():
        arms = (w * data.x).groupby(data.a).sum() / (w + 0 * data.x).groupby(data.a).sum()
        assert found[column][0] == pytest.approx((arms[1] - arms[0]) / spread)


@pytest.mark.parametrize(
    "model",
    [
        {"covariates": ["x", "old"]},
        {"formula": "y ~ a + x + old"},
        {"covariates": ["x", "old"], "target": "overlap"},
    ],
)
def test_any_fit_s_own_propensities_balance_it(data, model):
    found = run(data, **model).balance().set_index("covariate")
    assert found.before["x"] > 0.5 and found.after.abs().max() < 0.06


def test_matches_are_balanced_by_their_weights(data):
    found = run(matches(data, replacing=True), design=bf.matched("pair")).balance("x").iloc[0]
    assert abs(found.after) < 0.05 < 0.1 < found.before


LABELS = {
    "a": "hormone therapy",
    "a = 1": "hormones",
    "a=0": "no hormones",
    "status": {1: "relapse", 2: "death"},
    "t": "months",
    "x": "tumour size",
    "g = 1": "smokers",
    "g": "smoking",
    "z": "not used",
}


def test_labels_reach_every_page_and_leave_the_table_alone():
    d = World(rival=heavy).draw(1500, 0)
    options = {
        "outcome": "status",
        "event": 1,
        "time": "t",
        "horizon": 2,
        "covariates": ["x", "g"],
        "n_boot": 100,
    }
    fit = run(d, labels=LABELS, **options)
    assert fit.tidy().equals(run(d, **options).tidy())
    assert " ".join(str(fit).split()).startswith(
        "Effect of hormone therapy (hormones vs no hormones) on the risk of relapse by 2 months"
    )
    assert str(bf.from_json(fit.to_json())) == str(fit)
    report = fit.report(format="markdown").split("## To reproduce")[0]
    pictures = [
        str(vars(plot_data(fit, kind)))
        for kind in ("risk", "bounds", "contour", "balance", "overlap")
    ]
    for page in [str(fit), report, *pictures]:
        assert not re.search(r"\b(a|status|g) = \d|by time", page)
    paper = report.split("## For a paper")[1]
    assert "standardised over tumour size and smoking" in paper
    assert "with death as a competing event" in paper and "were censored early" in paper
    assert not re.search(r"\w=|diagnostics", paper)
    assert re.search("people in the “(no )?hormones” group count as", paper)
    assert f"was {100 * means(fit)[1]:.1f}% (95% CI" in paper
    assert all(
        words in report for words in ("Who was studied", "Balance", "Overlap", "No fault was found")
    )


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        ({"agee": "age"}, "not a column"),
        ({"a = 2": "high"}, "labels"),
        ({"a": 1}, "must be text"),
        (["a"], "must map"),
    ],
)
def test_a_label_for_nothing_is_refused(data, labels, words):
    with pytest.raises(bf.InputError, match=words):
        run(data, labels=labels)
