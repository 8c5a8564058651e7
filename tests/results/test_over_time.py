"""What a fit with follow-up gives: its table, band, time lost, number needed and pictures."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import trapezoid

import boundfit as bf
from benchmarks.survival_worlds import COVARIATES, World, heavy
from boundfit.display.plots import plot_data
from tests.helpers import NUMBERS, ends, limits, rows, run

ROLES = {"outcome": "status", "event": 1, "time": "years", "covariates": COVARIATES, "n_boot": 400}
CONVERTED = bf.elicit(hazard_ratio=3, baseline_risk=0.1)


def cohort(**world):
    return World(**world).draw(1500, 0).rename(columns={"t": "years"})


@pytest.fixture(scope="module")
def fit():
    return run(cohort(), horizon=[3, 1, 2], bounds=1.2, **ROLES)


def said(result):
    return " ".join(str(result).split())


def test_each_time_has_its_rows_and_its_tipping_point(fit):
    alone = run(cohort(), horizon=3, bounds=1.2, **ROLES)
    assert list(fit.tidy()) == ["time", *alone.tidy()]
    assert fit.tidy().time.unique().tolist() == [1, 2, 3]
    np.testing.assert_allclose(
        fit.tidy().query("time == 3")[NUMBERS], alone.tidy()[NUMBERS], atol=0.005
    )
    for point in rows(fit.tipping_point(), "sharp", "ratio").itertuples():
        there = rows(fit.sensitivity(point.gamma), "sharp", "ratio").set_index("time")
        assert there.upper[point.time] == pytest.approx(1)
    assert "by 1 year;" in said(fit) and "status = 1 by 3 years" in said(alone)


def test_a_band_lies_between_the_pointwise_limits_and_bonferroni_s(fit):
    apart = run(cohort(), horizon=[1, 2, 3], bounds=1.2, conf_level=1 - 0.05 / 3, **ROLES)
    widths = [
        np.ptp(limits(each).reshape(-1, 2), axis=1) for each in (fit, fit.confidence_band(), apart)
    ]
    assert (1.05 * widths[0] < widths[1]).all() and (widths[1] < 1.05 * widths[2]).all()
    assert (
        fit.confidence_band().drop(columns=NUMBERS[3:]).equals(fit.tidy().drop(columns=NUMBERS[3:]))
    )


def test_the_time_lost_is_bounded_by_the_areas_and_survival_is_the_rest(fit):
    lost, survival = fit.time_lost(), fit.time_lost("36 months", survival=True)
    lines = plot_data(fit, "risk").tables["curves"].groupby("series")
    areas = [trapezoid(line[end], line.time) for _, line in lines for end in ("lower", "upper")]
    assert ends(lost, "sharp", "mean") == pytest.approx(areas, rel=0.005)
    assert ends(survival, "sharp", "mean")[[1, 0, 3, 2]] == pytest.approx(
        3 - ends(lost, "sharp", "mean")
    )
    assert limits(survival, "sharp") == pytest.approx(-limits(lost, "sharp")[::-1], abs=1e-6)
    assert "restricted mean survival without status = 1 by 3 years" in said(survival)
    assert "change the risk by at most 1.2-fold" in said(survival)
    assert said(bf.from_json(survival.to_json())) == said(survival)
    assert "time lost" in lost.report(format="markdown")


def test_without_censoring_the_restricted_mean_s_interval_is_that_of_a_mean():
    data = cohort(dropout=lambda c, a, t: 0 * c["x"])
    curve = run(data, horizon=3, **ROLES | {"covariates": None, "n_boot": 4000}).time_lost(
        survival=True
    )
    mean = run(data.assign(y=data.years.clip(upper=3)), n_boot=4000)
    assert limits(curve) == pytest.approx(limits(mean), abs=0.008)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda fit: fit.time_lost(4), "at most the fit's last, 3"),
        (lambda _: run(cohort(), bounds=CONVERTED, **ROLES), "holds at one time"),
        (lambda _: run(cohort(), bounds=CONVERTED, horizon=2, **ROLES).time_lost(), "for one time"),
        (lambda fit: fit.time_lost(1e-9), "later horizon"),
        (
            lambda _: run(cohort(rival=heavy), horizon=2, **ROLES).time_lost(survival=True),
            "not survival",
        ),
        (lambda _: run(cohort(), outcome="status").time_lost(), "no risk curves"),
        (lambda _: run(cohort(), outcome="years").number_needed(), "of a risk"),
        (lambda _: run(cohort(), horizon=[1e-9, 2], **ROLES), "by 1e-09 is 0"),
        (lambda _: run(cohort().assign(time=lambda d: d.g), by="time", **ROLES), "Rename"),
        (
            lambda _: run(
                cohort(), bounds=bf.elicit(risk_ratio=2, horizon=2), horizon=[1, 2], **ROLES
            ),
            "one outcome",
        ),
    ],
)
def test_what_cannot_be_given_is_explained(fit, call, words):
    with pytest.raises(bf.BoundfitError, match=words):
        call(fit)


def test_a_number_needed_has_two_branches_where_the_difference_spans_zero():
    table = bf.bounds_from_means(0.1, 0.2, 3, share_treated=0.5).number_needed().set_index("method")
    assert table.loc["unconfounded", ["direction", "estimate"]].tolist() == [
        "fewer",
        pytest.approx(10),
    ]
    sharp = table.loc["sharp"]
    assert sharp.direction.tolist() == ["fewer", "more"]
    np.testing.assert_allclose(sharp[NUMBERS[:3]], [[10, 3, np.inf], [np.nan, 15, np.inf]])


def test_the_picture_counts_those_at_risk(fit):
    data, table = cohort(), plot_data(fit).tables["at_risk"]
    for row in table.itertuples():
        assert row.text == f"{((data.a == int(row.series[-1])) & (data.years >= row.time)).sum():,}"
    ax = fit.plot()
    ax.figure.canvas.draw()
    drawn, page = ax.get_tightbbox(), ax.figure.bbox.padded(3)
    assert page.contains(*drawn.min) and page.contains(*drawn.max)
    assert ax.get_xlabel() == "Years"


@pytest.mark.parametrize("options", [{}, {"horizon": [2]}, {"horizon": [1, 2], "by": "g"}])
def test_it_is_stored_and_reported(options):
    fit = run(cohort(rival=heavy), bounds=bf.elicit(hazard_ratio=1.2), **ROLES | options)
    for again in (bf.from_json(fit.to_json()), pickle.loads(pickle.dumps(fit))):
        pd.testing.assert_frame_equal(again.tidy(), fit.tidy())
        assert str(again) == str(fit)
    assert "Cumulative incidence of status = 1" in fit.report(format="markdown")


@pytest.mark.parametrize(
    ("scale", "truth"),
    [
        ("hazard_ratio", 3),
        ("risk_ratio", np.expm1(-1.8) / np.expm1(-0.6)),
        ("mean_difference", np.exp(-0.6) - np.exp(-1.8)),
    ],
)
def test_a_benchmark_is_on_the_limit_s_scale_despite_late_entry(scale, truth):
    world = World(lambda c, a, t: 0.2 * 3.0 ** c["g"] + 0 * t, late=True)
    data = world.draw(20_000, 0).rename(columns={"t": "years"})
    fit = run(
        data, entry="entry", horizon=3, bounds=bf.elicit(**{scale: 2}), **ROLES | {"n_boot": 0}
    )
    assert fit.benchmark("g").gamma.item() == pytest.approx(truth, rel=0.05)


def test_another_cause_is_a_negative_control_with_the_same_follow_up():
    data = cohort(rival=heavy)
    found = run(data, horizon=[1, 2], **ROLES).negative_control("status", event=2)
    same = run(data, horizon=2, **ROLES | {"event": 2})
    assert found.estimate.item() == pytest.approx(
        rows(same, "unconfounded", "ratio").estimate.item()
    )
