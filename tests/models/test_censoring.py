import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.survfunc import CumIncidenceRight, SurvfuncRight

import boundfit as bf
from boundfit.data.roles import Request
from boundfit.data.study import read_study
from boundfit.inference.resampling import Inference, resample
from tests.helpers import means, run


def follow_up(rows, seed=0, rounding=8):
    """People at high risk drop out sooner, and more so if they are treated."""
    rng = np.random.default_rng(seed)
    x, a = rng.integers(2, size=(2, rows))
    event = rng.exponential(1 / (0.2 * 4.0**x * 0.6**a)).round(rounding)
    censoring = rng.exponential(1 / (0.15 * (3.0 + 3 * a) ** x)).round(rounding)
    return pd.DataFrame(
        {"x": x, "a": a, "t": np.minimum(event, censoring), "y": event <= censoring}
    )


def kaplan_meier(data, horizon, weights=None):
    curve = SurvfuncRight(data["t"], data["y"], freq_weights=weights)
    return 1 - curve.surv_prob[curve.surv_times <= horizon][-1]


@pytest.mark.parametrize("rounding", [8, 1])
def test_without_covariates_the_risk_is_kaplan_and_meiers_even_with_ties(rounding):
    data = follow_up(400, rounding=rounding)
    expected = [kaplan_meier(arm, 2) for _, arm in data.groupby("a")]
    assert risks(data) == pytest.approx(expected, abs=1e-9)


def test_each_replicate_refits_the_censoring_weights():
    data = follow_up(300)
    fit = run(data, time="t", horizon=2, n_boot=5, family="binomial")
    drawn = resample(np.transpose, fit.studies[0].rows.sampling, Inference(5, 0.95, 1))
    treated = data["a"] == 1
    expected = [kaplan_meier(data[treated], 2, weights[treated].astype(float)) for weights in drawn]
    assert fit.fits[0].arms[0][1].replicates.standardised == pytest.approx(expected, abs=1e-4)


def test_censoring_that_depends_on_covariates_leaves_no_bias():
    data = follow_up(200_000)
    truth = [np.mean([1 - np.exp(-2 * 0.2 * 4**x * 0.6**a) for x in (0, 1)]) for a in (0, 1)]
    fit = run(data, formula="y ~ a * x", time="t", horizon=2, family="binomial")
    assert means(fit) == pytest.approx(truth, abs=0.006)
    assert abs(kaplan_meier(data[data["a"] == 1], 2) - truth[1]) > 0.03
    assert "censored" in str(fit)


@pytest.mark.parametrize("model", [{"covariates": "x"}, {"formula": "y ~ a + x"}])
@pytest.mark.parametrize("family", [None, "binomial"])
def test_censoring_at_yearly_visits_leaves_no_bias(model, family):
    rng = np.random.default_rng(0)
    x, a = rng.integers(2, size=(2, 400_000))
    event, dropout = rng.geometric([np.where(x, 0.15, 0.03), np.where(x, 0.6, 0.02)])
    data = pd.DataFrame({"x": x, "a": a, "t": np.minimum(event, dropout), "y": event <= dropout})
    fit = run(data, time="t", horizon=4, n_boot=20, family=family, **model)
    assert means(fit) == pytest.approx([1 - (0.85**4 + 0.97**4) / 2] * 2, abs=0.008)


@pytest.mark.parametrize("rows", [300, 6000])
@pytest.mark.parametrize("terms", ["year", "C(year)", "late"])
@pytest.mark.parametrize("family", [None, "binomial"])
def test_late_entrants_who_cannot_reach_the_horizon_are_refused(rows, terms, family):
    rng = np.random.default_rng(0)
    entry, event = rng.uniform(2010, 2020, rows), rng.exponential(20, rows)
    data = pd.DataFrame({"a": np.arange(rows) % 2, "year": entry // 1, "late": entry > 2015})
    data = data.assign(
        t=np.minimum(event, 2020 - entry), y=event < 2020 - entry, z=rng.random(rows)
    )
    with pytest.raises(bf.NotEstimableError, match=r"no chance.*'(year|late)'"):
        run(data, formula=f"y ~ a + z + {terms}", time="t", horizon=5, family=family)
    assert run(data, formula="y ~ a + z", time="t", horizon=5).n == rows


def test_events_after_the_horizon_do_not_count():
    data = follow_up(500).query("y or t > 1")
    expected = (data["y"] & (data["t"] <= 1)).groupby(data["a"]).mean()
    assert means(run(data, time="t", horizon=1)) == pytest.approx(expected.tolist())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "t", "family": "binomial"}, "only one horizon"),
        ({"horizon": 2}, "no use without time="),
        ({"time": "t", "horizon": 1000}, "longest follow-up"),
        ({"time": "t", "horizon": 1, "outcome": "t"}, "ended in the event"),
    ],
)
def test_an_impossible_horizon_is_explained(options, message):
    with pytest.raises(bf.BoundfitError, match=message):
        run(follow_up(200), **options)


def competing(rows, rounding=1):
    """Status 0 is censoring, 1 the event, and 2 a death that the treatment makes commoner."""
    rng = np.random.default_rng(0)
    a = rng.integers(2, size=rows)
    times = rng.exponential(1 / np.array([0.2 + 0 * a, 0.3 + 0 * a, 0.1 + 0.4 * a]))
    return pd.DataFrame({"a": a, "t": times.min(axis=0).round(rounding), "y": times.argmin(axis=0)})


def aalen_johansen(data, horizon):
    curves = (CumIncidenceRight(arm["t"], arm["y"]) for _, arm in data.groupby("a"))
    return [curve.cinc[0][curve.times <= horizon][-1] for curve in curves]


def risks(data, horizon=2, **options):
    return means(run(data, time="t", horizon=horizon, family="binomial", **options))


@pytest.mark.parametrize("rounding", [8, 1])
@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ([0, 1, 2], {"event": 1}),
        ([np.nan, 1, 2], {"event": 1}),
        ([np.nan, 2, 1], {"event": 2, "censored": ""}),
        ([3, 1, 2], {"event": 1, "censored": 3}),
        (["Censored", "relapse", "death"], {"event": "relapse"}),
        (["", "cancer", "other"], {"event": "cancer"}),
        ([None, "cancer", "other"], {"event": "cancer", "missing": "drop"}),
        (["alive", "cancer", "other"], {"event": "cancer", "censored": ["alive"]}),
    ],
)
def test_with_competing_events_the_risk_is_aalen_and_johansens(labels, options, rounding):
    data = competing(500, rounding)
    coded = data.assign(y=[labels[status] for status in data["y"]])
    assert risks(coded, **options) == pytest.approx(aalen_johansen(data, 2), abs=1e-9)


def test_deaths_can_be_censored_or_counted_and_the_summary_says_when_they_compete():
    data = competing(500)
    for options, counted in [({"event": 1, "censored": 2}, [1]), ({"event": [1, 2]}, [1, 2])]:
        arms = data.assign(y=data["y"].isin(counted)).groupby("a")
        assert risks(data, **options) == pytest.approx([kaplan_meier(arm, 2) for _, arm in arms])
    assert "y = 2 as a competing event" in " ".join(
        str(run(data, time="t", horizon=2, event=1)).split()
    )


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([3, 1, 2], {"event": 1}, "censored="),
        ([2, 1, 2], {"event": 1}, "censored="),
        ([np.nan, 2, 1], {"event": 2}, "censored=1"),
        (["alive", "cancer", "other"], {"event": "cancer"}, "censored="),
        (["censored", "dead", "lost"], {"event": "dead"}, "censored="),
        ([0, 1, np.nan], {}, "missing"),
        ([0, 1, 2], {"event": 1, "censored": 1}, "both the event and censoring"),
    ],
)
def test_an_ending_that_could_mean_two_things_is_refused(labels, options, message):
    data = competing(200)
    with pytest.raises(bf.InputError, match=message):
        risks(data.assign(y=[labels[status] for status in data["y"]]), **options)


@pytest.mark.parametrize("labels", [(1, 2), (1, 0), ("alive", "dead"), (None, "dead"), ("N", "Y")])
def test_the_usual_two_valued_codings_need_no_censored(labels):
    data = follow_up(300)
    coded = data.assign(y=[labels[ended] for ended in data["y"]])
    assert risks(coded, event=labels[1]) == pytest.approx(risks(data))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("entry", [0, 1])
def test_times_that_differ_by_round_off_are_tied(dtype, entry):
    rng = np.random.default_rng(0)
    event, dropout = rng.geometric(0.15, (2, 600))
    visits = np.minimum(event, dropout)
    data = pd.DataFrame({"a": np.arange(600) % 2, "t": visits, "y": event <= dropout})
    age = entry * rng.uniform(40, 90, 600)
    elapsed = (age + visits * 0.1).astype(dtype) - age.astype(dtype)
    expected = [kaplan_meier(arm, 3) for _, arm in data.groupby("a")]
    assert risks(data.assign(t=elapsed), 0.3) == pytest.approx(expected)


@pytest.mark.parametrize("rounding", [15, 4])
def test_times_that_are_merely_close_are_left_alone(rounding):
    data = follow_up(100_000, rounding=rounding)
    data["t"] = data["t"].clip(upper=1).mask(data.index < 9, 50)
    study = read_study(data, Request(treatment="a", outcome="y", time="t", horizon=1))
    np.testing.assert_array_equal(study.follow_up.time, study.rows.extras["time"])


@pytest.mark.parametrize("horizon", [pd.Timedelta(weeks=2), np.timedelta64(336, "h")])
def test_a_duration_is_a_horizon_for_durations_only(horizon):
    data = follow_up(300, rounding=2)
    durations = data.assign(t=pd.to_timedelta(7 * data["t"], unit="D"))
    assert risks(durations, horizon) == pytest.approx(risks(data))
    with pytest.raises(bf.InputError, match="unit is not known"):
        risks(data, horizon)


@pytest.mark.parametrize("clock", ["end", "length", "recurring"])
def test_one_persons_periods_are_refused(clock):
    people = follow_up(300)
    periods = people.loc[people.index.repeat(np.ceil(people["t"]))].reset_index(names="id")
    start = periods.groupby("id").cumcount()
    end = np.minimum(start + 1, periods["t"])
    periods["y"] &= end == periods["t"]
    periods["t"] = end - start if clock == "length" else end
    if clock == "recurring":
        periods["y"] = periods.index % 3 == 0
    with pytest.raises(bf.InputError, match="one person's periods"):
        risks(periods, 1, cluster="id")


def test_recurrent_events_with_start_and_stop_times_are_refused():
    spells = follow_up(90).assign(id=np.arange(90) // 3)
    stop = spells.groupby("id")["t"].cumsum()
    with pytest.raises(bf.InputError, match="one person's periods"):
        risks(spells.assign(start=stop - spells["t"], t=stop), cluster="id")


@pytest.mark.parametrize("size", [2, 5, 50])
@pytest.mark.parametrize("kept_events", [1, 0.02])
@pytest.mark.parametrize("rounding", [8, 0])
def test_real_clusters_are_accepted(size, kept_events, rounding):
    data = follow_up(1000, rounding=rounding).assign(home=np.arange(1000) // size)
    data["y"] &= np.random.default_rng(1).random(1000) < kept_events
    assert risks(data, cluster="home") == pytest.approx(risks(data))
