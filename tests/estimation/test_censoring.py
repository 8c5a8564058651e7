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
