"""True gaps are refused, chance gaps are not, and the overlap population is the way out."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import boundfit as bf
from tests.helpers import ends, limits, means, run

pytestmark = pytest.mark.filterwarnings("ignore:Overlap is poor")


def cohort(chance, size=2000, seed=0):
    """The effect is 1 + x."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(size, 2)), columns=["x", "z"])
    data["site"] = rng.choice(["north", "east", "west"], size)
    data["chance"] = chance(data)
    data["a"] = rng.binomial(1, data["chance"])
    return data.assign(y=rng.normal(20 + data.x + data.a * (1 + data.x)))


def overlap_effect(data):
    return np.average(1 + data.x, weights=data.chance * (1 - data.chance))


GAPS = {
    "site = west": lambda d: 0.5 * (d.site != "west"),
    "x above": lambda d: 0.5 * (d.x < 0.5),
    "x below": lambda d: np.select([d.x < -1, d.x > 0.5], [0, 1], 0.5),
    "less likely": lambda d: 0.5 * ((d.x < 0) | (d.z < 0)),
}


@pytest.mark.parametrize("name", GAPS)
@pytest.mark.parametrize("options", [{}, {"learner": "auto"}])
def test_a_true_gap_is_refused_and_its_way_out_is_right(name, options):
    data, options = cohort(GAPS[name]), {"covariates": ["x", "z", "site"], "n_boot": 200} | options
    with pytest.raises(bf.NotEstimableError, match=r'positivity fails.*target="overlap"'):
        run(data, **options)
    low, high = limits(run(data, target="overlap", **options))
    assert low < overlap_effect(data) < high < low + 0.6


def test_weak_but_real_overlap_is_not_refused():
    for seed in range(30):
        data = cohort(lambda d: expit(3 * d.x), 500, seed)
        assert np.isfinite(means(run(data, covariates=["x", "z"]))).all()


def test_an_estimate_that_is_largely_extrapolation_supports_no_conclusion():
    fit = run(cohort(lambda d: expit(3 * d.x + 3 * d.z - 3), 500), covariates=["x", "z"])
    assert "extrapolation" in fit.doubts[0]


def test_in_cells_the_overlap_effect_has_its_closed_form():
    data = cohort(lambda d: d.site.map({"north": 0.2, "east": 0.6, "west": 0.0}))
    with pytest.raises(bf.NotEstimableError, match="site = west"):
        run(data, covariates="site")
    data["p"] = data.groupby("site")["a"].transform("mean")
    both = data[data.p > 0]
    weights = both.p * (1 - both.p)
    fit = run(data, covariates="site", target="overlap")
    for level in (0, 1):
        mean = both.site.map(both[both.a == level].groupby("site")["y"].mean())
        upper = np.average(np.where(both.a == level, mean, 2 * mean), weights=weights)
        assert means(fit)[level] == pytest.approx(np.average(mean, weights=weights))
        assert ends(fit, "sharp", "mean")[2 * level + 1] == pytest.approx(upper)


@pytest.mark.parametrize(
    "options", [{"covariates": "x"}, {"formula": "y ~ a * x", "family": "gaussian"}]
)
def test_the_interval_allows_for_the_weights_being_estimated(options):
    """The outcome has no noise, so the estimate's error is all in who is weighted."""
    data = cohort(lambda d: expit(d.x - 1), 20_000)
    data["y"] = 40 + data.a * 5 * (1 + data.x) + data.z / 100
    tilt = data.chance * (1 - data.chance)
    influence = (data.a - data.chance) ** 2 * 5 * (1 + data.x - overlap_effect(data)) / tilt.mean()
    width = np.ptp(limits(run(data, target="overlap", n_boot=1000, **options)))
    assert width / 3.92 == pytest.approx(influence.std() / np.sqrt(len(data)), rel=0.1)


def test_a_dose_that_some_people_never_get_is_refused():
    data = cohort(lambda d: 0.5 + 0 * d.x)
    data["a"] = np.random.default_rng(1).uniform(0, np.where(data.site == "west", 4, 10))
    data["y"] = 20 + data.a / 2 + data.z
    options = {"covariates": ["x", "site"], "levels": [1, 9], "n_boot": 200}
    with pytest.raises(bf.NotEstimableError, match="site = west, and nobody with a = 9 or near"):
        run(data, **options)
    low, high = limits(run(data, target="overlap", **options))
    assert low < 4 < high


def test_every_level_of_a_dose_needs_people_near_it():
    data = cohort(lambda d: 0.5 + 0 * d.x)
    dose = np.random.default_rng(1).uniform(0, 10, len(data))
    apart = np.where(dose > 5, 8 + (dose - 5) / 2.5, dose / 2.5)
    options = {"covariates": ["x", "site"], "levels": [1, 5, 9]}
    with pytest.raises(bf.NotEstimableError, match="site = west, and nobody with a = 5 or near"):
        run(data.assign(a=np.where(data.site == "west", apart, dose)), **options)
    with pytest.raises(bf.NotEstimableError, match="nobody has a near 5"):
        run(data.assign(a=apart), **options)


def test_a_stated_model_is_doubted_for_a_target_like_nobody():
    data = cohort(lambda d: 0.5 + 0 * d.x).assign(z=lambda d: d.x + d.z / 10)
    target = data.assign(z=-data.z)
    assert (
        "like nobody"
        in run(data, formula="y ~ a * x + z", family="gaussian", target=target).doubts[-1]
    )
