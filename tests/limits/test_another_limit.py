"""A limit that is defined here, and nowhere in the package, works from the bounds to the report."""

import numpy as np
import pandas as pd
import pytest

from boundfit import InputError, bounds_from_means, from_json, interference_effects
from boundfit.limits.assumption import Assumption
from boundfit.limits.limit import LIMITS, Limit, Tangent
from tests.helpers import run


class OddsLimit(Limit):
    name = "odds_for_a_test"

    def high(self, mean, gamma):
        below = 1 - mean + gamma * mean
        return Tangent(gamma * (gamma - 1) * (mean / below) ** 2, gamma / below**2)

    def low(self, mean, gamma):
        return self.high(mean, 1 / gamma)

    def changes(self, measure):
        return "the odds"


TWOFOLD = Assumption(2, limit=LIMITS[OddsLimit.name])


def cohort(rows=3000):
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows)
    a = rng.binomial(1, 1 / (1 + np.exp(-x)))
    y = rng.binomial(1, 1 / (1 + np.exp(1 - x - a)))
    return pd.DataFrame({"x": x, "a": a, "y": y, "home": np.arange(rows) // 3})


def test_the_others_odds_are_halved_and_doubled():
    table = bounds_from_means(0.2, 0.1, TWOFOLD, share_treated=0.5).tidy()
    treated = table.query("method == 'sharp' and term == 'mean' and level == 1").iloc[0]
    assert (treated["lower"], treated["upper"]) == pytest.approx([0.1 + 1 / 18, 0.1 + 1 / 6])


@pytest.mark.parametrize("model", [{"covariates": "x"}, {"formula": "y ~ a + x"}])
def test_it_serves_each_estimator_and_every_follow_up(model):
    fit, ratio = (run(cohort(), bounds=limit, n_boot=100, **model) for limit in (TWOFOLD, 2))
    ours, theirs = (each.tidy().query("method == 'sharp'").reset_index() for each in (fit, ratio))
    assert (theirs["lower"] < ours["lower"]).all() and (ours["upper"] < theirs["upper"]).all()
    tipping = fit.tipping_point(term="difference")["gamma"].item()
    at_tipping = fit.sensitivity(tipping).query("method == 'sharp' and term == 'difference'")
    assert at_tipping["lower"].item() == pytest.approx(0, abs=1e-8)
    assert "change the odds by at most 2-fold" in str(fit)
    assert "Corollary 1 gave" not in fit.report(format="markdown")
    assert str(from_json(fit.to_json())) == str(fit)
    with pytest.raises(InputError, match="exposure_limit= goes only"):
        fit.sensitivity(2, exposure_limit=2)


def test_it_serves_groups():
    call = {"treatment": "a", "outcome": "y", "group": "home", "n_boot": 0}
    ours, theirs = (
        interference_effects(cohort(), bounds=limit, **call).tidy().query("method == 'sharp'")
        for limit in (TWOFOLD, 2)
    )
    assert (ours["upper"].to_numpy() < theirs["upper"].to_numpy()).all()
