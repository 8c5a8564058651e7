"""Each small-sample correction against its textbook counterpart, and their coverage together."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from tests.helpers import limits, run


def test_the_leverage_correction_gives_the_hc3_standard_error():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(40, 8))).add_prefix("x").assign(a=[0, 1] * 20)
    data["y"] = rng.normal(50, 1, 40)
    formula = "y ~ a + " + " + ".join(data.columns[:8])
    model = smf.ols(formula, data).fit()
    reference, treated = run(data, formula=formula, family="gaussian").comparisons[0].arms
    inflation = np.mean([reference[0].correction.inflation, treated[0].correction.inflation])
    assert inflation == pytest.approx(model.HC3_se["a"] / model.HC0_se["a"], rel=0.06)
    assert inflation > 1.25


def test_a_few_clusters_get_students_interval():
    rng = np.random.default_rng(0)
    cluster = np.repeat(np.arange(8), 50)
    data = pd.DataFrame({"a": cluster % 2, "y": 50 + rng.normal(size=8)[cluster], "k": cluster})
    sides = [part.groupby("k")["y"].mean() for _, part in data.groupby("a")]
    welch = stats.ttest_ind(sides[1], sides[0], equal_var=False).confidence_interval()
    assert np.ptp(limits(run(data, cluster="k", n_boot=20_000))) == pytest.approx(
        np.ptp(welch), rel=0.15
    )


@pytest.mark.parametrize("events", [10, 990])
def test_the_skewness_shift_gives_jeffreys_interval(events):
    counts = [500, 500, events, 1000 - events]
    data = pd.DataFrame({"a": [0, 0, 1, 1], "y": [1, 0, 1, 0], "n": counts})
    found = limits(run(data, frequency="n", n_boot=100_000), term="mean")[2:]
    jeffreys = stats.beta.ppf([0.025, 0.975], events + 0.5, 1000.5 - events)
    # The t quantile widens both sides alike, so the centre shows the shift alone.
    centre = (lambda ends: np.exp(np.log(ends).mean())) if events < 500 else np.mean
    assert centre(found) == pytest.approx(centre(jeffreys), abs=2.5e-4)


def test_intervals_cover_with_many_covariates_and_few_people():
    def covers(seed):
        rng = np.random.default_rng(seed)
        data = pd.DataFrame(rng.normal(size=(24, 8))).add_prefix("x").assign(a=[0, 1] * 12)
        data["y"] = rng.normal(50, 1, 24)
        options = {"covariates": list(data.columns[:8]), "family": "gaussian", "seed": seed}
        low, high = limits(run(data, n_boot=200, bounds=None, **options))
        return low < 0 < high

    assert sum(map(covers, range(150))) >= 140
