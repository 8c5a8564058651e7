"""The default models in groups, and the cautions that a stated model or a network gets."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from boundfit import NotEstimableError, interference_effects

SIZES = np.arange(2, 7)
ASKED = {"treatment": "a", "outcome": "y", "n_boot": 200, "seed": 1}


def households(seed=0, count=3000):
    rng = np.random.default_rng(seed)
    home = np.repeat(np.arange(count), rng.choice(SIZES, count))
    return pd.DataFrame({"home": home, "x": rng.normal(size=len(home))}), rng


def interval(fit, term):
    return fit.tidy().set_index("term").loc[term, ["conf_low", "conf_high"]].to_numpy()


@pytest.mark.parametrize("mediator", [None, "m"])
def test_one_treated_contact_can_be_enough(mediator):
    data, rng = households()
    data["a"] = rng.integers(2, size=len(data))
    exposed = data.groupby("home")["a"].transform("sum") > data["a"]
    data["m"] = rng.binomial(1, 0.2 + 0.5 * exposed)
    data["y"] = rng.binomial(1, 0.1 + 0.6 * data["m"])
    truth = 0.3 * np.average(1 - 0.5 ** (SIZES - 1), weights=SIZES)
    options = ASKED | {"group": "home", "mediator": mediator}
    low, high = interval(interference_effects(data, **options), "spillover")
    assert low < truth < high < low + 0.12
    stated = interference_effects(data, family="binomial", **options)
    assert interval(stated, "spillover")[1] < truth
    assert "a curve in the contacts treated" in " ".join(stated.doubts)


def test_a_covariate_may_curve_and_change_the_direct_effect():
    data, rng = households()
    data["a"] = rng.binomial(1, expit(0.5 * data.x**2 + data.x - 1))
    data["y"] = rng.normal(data.x**2 + data.a * (1 + data.x))
    options = ASKED | {"group": "home", "covariates": "x"}
    low, high = interval(interference_effects(data, **options), "direct")
    assert low < 1 + data.x.mean() < high < low + 0.15
    assert interval(interference_effects(data, family="gaussian", **options), "direct")[0] > 1.2


@pytest.mark.parametrize("contagious", [True, False])
def test_under_contagion_a_distant_policy_is_called_an_extrapolation(contagious):
    rng, network = np.random.default_rng(0), nx.random_regular_graph(4, 1500, seed=0)
    ties = nx.to_scipy_sparse_array(network, range(1500))
    a, infected = rng.integers(2, size=1500), rng.random(1500) < 0.1
    for _ in range(3 * contagious):
        infected |= rng.random(1500) > (1 - np.where(a, 0.1, 0.3)) ** (ties @ infected)
    data = pd.DataFrame({"a": a, "y": infected})
    fit = interference_effects(data, network=network, **ASKED | {"n_boot": None})
    assert fit.unsupported_shares == ((0.0,) if contagious else ())
    assert ("cannot support" in " ".join(str(fit).split())) == contagious
    assert not fit.at(0.55, reference_share=0.45).unsupported_shares


@pytest.mark.parametrize("world", ["confounded", "modified"])
def test_a_curve_may_confound_or_modify_the_spillover(world):
    rng, home = np.random.default_rng(0), np.arange(6000) // 4
    x = rng.uniform(-2, 2, len(home))

    def of_others(values):
        return (np.bincount(home, values)[home] - values) / 3

    a = rng.binomial(1, expit(x**2 - 1))
    confounded = world == "confounded"
    y = rng.normal(2 * of_others(x**2) if confounded else of_others(a) * x**2)
    data = pd.DataFrame({"home": home, "x": x, "a": a, "y": y})
    fit = interference_effects(data, group="home", covariates="x", **ASKED)
    low, high = interval(fit, "spillover")
    assert low < (0 if confounded else np.mean(x**2) / 2) < high < low + 0.3


def saturating():
    """A straight line in the share treated predicts a negative mean when everybody is."""
    rng, home = np.random.default_rng(0), np.arange(1800) // 30
    a = rng.binomial(1, np.repeat(rng.uniform(0, 0.5, 60), 30))
    share = (np.bincount(home, a)[home] - a) / 29
    return pd.DataFrame({"home": home, "a": a, "y": rng.poisson(6 * np.exp(-4 * share - 0.3 * a))})


def test_a_linear_model_beyond_the_range_is_neither_clipped_nor_bounded():
    options = ASKED | {"group": "home", "family": "gaussian"}
    fit = interference_effects(saturating(), share=1, **options)
    means = fit.means().set_index("share")
    assert means.loc[1, "untreated"] < 0
    assert fit.tidy()["estimate"][1] == pytest.approx(np.diff(means["untreated"])[0])
    bounded = interference_effects(saturating(), share=0, bounds=2, **options)
    with pytest.raises(NotEstimableError, match="outside the outcome's range"):
        bounded.at(1)


def test_people_without_weight_do_not_hide_an_extrapolation():
    data = saturating()
    data["w"] = 1.0 * (data.groupby("home")["a"].transform("mean") > 0.2)
    weighted, dropped = (
        interference_effects(rows, group="home", family="poisson", weights="w", **ASKED).means()
        for rows in (data, data[data["w"] > 0])
    )
    pd.testing.assert_frame_equal(weighted, dropped, atol=1e-6)
    assert weighted["extrapolated"][0] == 1
