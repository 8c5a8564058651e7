"""The calls that take a graph or groups read a table as the main call does."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import boundfit as bf
from tests.helpers import run

GRAPH = "x -> a -> y; x -> y"


def identified(data, **options):
    return bf.estimate_effect(data, GRAPH, treatment={"a": 1}, outcome="y", n_boot=0, **options)


def grouped(data, **options):
    roles = {"treatment": "a", "outcome": "y", "covariates": "x", "group": "home"}
    return bf.interference_effects(data, n_boot=0, seed=1, **roles, **options)


def graphed(data, **options):
    return run(data, graph=GRAPH, family="binomial", **options)


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    x = rng.normal(size=600)
    a, y = rng.binomial(1, expit(x), (2, 600))
    return pd.DataFrame({"a": a, "x": x, "y": y, "home": np.arange(600) // 3})


@pytest.mark.parametrize("call", [identified, grouped, graphed])
def test_headers_empty_rows_unknowns_and_codes(data, call):
    untidy = data.reindex(range(-2, 600)).rename(columns=lambda name: f" {name.upper()}")
    assert str(call(untidy)) == str(call(data))
    words = data["y"].map({0: "no", 1: "yes"})
    unknown, blank = (data.assign(y=words.mask(data.index < 9, v)) for v in ("Unknown", None))
    options = {"event": "yes", "missing": "drop"}
    assert str(call(unknown, **options)) == str(call(blank, **options))
    assert "x holds 999" in str(call(data.assign(x=data["x"].mask(data.index < 9, 999))))


def test_an_identified_effect_checks_its_design(data):
    with pytest.raises(bf.InputError, match="case-control"):
        identified(data, strata="y")
    with pytest.raises(bf.InputError, match="inverse probabilities"):
        identified(data, weights=1 / expit(data["x"] * (2 * data["a"] - 1)))
    trials = 5 + data.index % 7
    with pytest.raises(bf.InputError, match="share of the trials"):
        identified(data.assign(y=(1 + data["y"]) / trials), frequency=trials)
