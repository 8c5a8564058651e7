import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.survfunc import SurvfuncRight

import boundfit as bf
from boundfit.estimation.resampling import Inference, resample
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
    assert means(run(data, time="t", horizon=2)) == pytest.approx(expected, abs=1e-9)


def test_each_replicate_refits_the_censoring_weights():
    data = follow_up(300)
    fit = run(data, time="t", horizon=2, n_boot=5)
    drawn = resample(np.transpose, fit.studies[0].rows.sampling, Inference(5, 0.95, 1))
    treated = data["a"] == 1
    expected = [kaplan_meier(data[treated], 2, weights[treated].astype(float)) for weights in drawn]
    assert fit.fits[0].arms[0][1].replicates.standardised == pytest.approx(expected, abs=1e-4)


def test_censoring_that_depends_on_covariates_leaves_no_bias():
    data = follow_up(200_000)
    truth = [np.mean([1 - np.exp(-2 * 0.2 * 4**x * 0.6**a) for x in (0, 1)]) for a in (0, 1)]
    fit = run(data, formula="y ~ a * x", time="t", horizon=2)
    assert means(fit) == pytest.approx(truth, abs=0.006)
    assert abs(kaplan_meier(data[data["a"] == 1], 2) - truth[1]) > 0.03
    assert "censored" in str(fit)


def test_censoring_at_yearly_visits_leaves_no_bias():
    rng = np.random.default_rng(0)
    x, a = rng.integers(2, size=(2, 400_000))
    event, dropout = rng.geometric([np.where(x, 0.15, 0.03), np.where(x, 0.6, 0.02)])
    data = pd.DataFrame({"x": x, "a": a, "t": np.minimum(event, dropout), "y": event <= dropout})
    fit = run(data, covariates="x", time="t", horizon=4, n_boot=20)
    assert means(fit) == pytest.approx([1 - (0.85**4 + 0.97**4) / 2] * 2, abs=0.008)


@pytest.mark.parametrize("rows", [300, 6000])
@pytest.mark.parametrize("terms", ["year", "C(year)", "late"])
def test_late_entrants_who_cannot_reach_the_horizon_are_refused(rows, terms):
    rng = np.random.default_rng(0)
    entry, event = rng.uniform(2010, 2020, rows), rng.exponential(20, rows)
    data = pd.DataFrame({"a": np.arange(rows) % 2, "year": entry // 1, "late": entry > 2015})
    data = data.assign(
        t=np.minimum(event, 2020 - entry), y=event < 2020 - entry, z=rng.random(rows)
    )
    with pytest.raises(bf.NotEstimableError, match=r"no chance.*'(year|late)'"):
        run(data, formula=f"y ~ a + z + {terms}", time="t", horizon=5)
    assert run(data, formula="y ~ a + z", time="t", horizon=5).n == rows


def test_events_after_the_horizon_do_not_count():
    data = follow_up(500).query("y or t > 1")
    expected = (data["y"] & (data["t"] <= 1)).groupby(data["a"]).mean()
    assert means(run(data, time="t", horizon=1)) == pytest.approx(expected.tolist())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "t"}, "go together"),
        ({"horizon": 2}, "go together"),
        ({"time": "t", "horizon": 1000}, "longest follow-up"),
        ({"time": "t", "horizon": 1, "outcome": "t"}, "ended in the event"),
    ],
)
def test_an_impossible_horizon_is_explained(options, message):
    with pytest.raises(bf.BoundfitError, match=message):
        run(follow_up(200), **options)
