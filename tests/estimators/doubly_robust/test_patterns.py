"""Confounding that shows only in several covariates at once."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from boundfit import confounding_bounds
from boundfit.models.learners.builtin import Named
from boundfit.models.learners.sample import Sample
from boundfit.models.learners.smooths import Smooth
from tests.estimators.doubly_robust.helpers import row

ROWS = 12_000
PATTERNS = {
    "bands": lambda x: np.sin(4 * x[0] - 3 * x[1]),
    "bands across three": lambda x: np.cos(2 * x[0] + 2 * x[1] - 3 * x[2]),
    "bands in a subgroup": lambda x: np.sin(3 * x[0] + 3 * x[1]) * x[7],
    "rings": lambda x: np.cos(4 * np.hypot(x[0], x[1])),
    "a product of four": lambda x: np.tanh(3 * x[0] * x[1] * x[2] * x[3]),
    "a slab across six": lambda x: np.abs(x[:6].sum(axis=0)) < 1.5,
}


def covariates(rng, rows=ROWS):
    return np.vstack([rng.normal(size=(7, rows)), rng.integers(2, size=rows)])


def learn(x, y, cluster=None):
    sample = Sample(pd.DataFrame(x.T), 1.0 * y, np.ones(len(y)), cluster)
    return Named("additive").fit_mean(sample, (0, 1), 0)


def smooths(model):
    return [term for term in model.predictor.terms.found if isinstance(term, Smooth)]


@pytest.mark.parametrize("pattern", PATTERNS)
def test_the_default_removes_it(pattern):
    rng = np.random.default_rng(0)
    x = covariates(rng)
    index = PATTERNS[pattern](x)
    index = (index - index.mean()) / index.std()
    d = pd.DataFrame(x.T).add_prefix("x")
    names = list(d)
    chance, risk = expit([0.8 * index, 0.8 * index - 1])
    d["a"], d["y"] = rng.binomial(1, [chance, risk])
    fit = confounding_bounds(d, treatment="a", outcome="y", covariates=names, n_boot=0)
    with_true_models = np.mean((d.a - chance) / (chance * (1 - chance)) * (d.y - risk))
    # One standard error is 0.009, and the crude difference is off by ten of them.
    assert row(fit).estimate == pytest.approx(with_true_models, abs=0.01)


def test_a_box_is_one_term():
    rng = np.random.default_rng(0)
    x = covariates(rng)
    inside = (x[0] > -0.3) & (x[1] < 0.4) & (x[2] > -0.8) & (x[7] == 1)
    model = learn(x, rng.binomial(1, expit(2 * inside - 1)))
    assert [0, 1, 2, 7] in [[s.line for s in term] for term in model.predictor.terms.products]


@pytest.mark.parametrize("risk", [0.003, 0.4])
def test_noise_gets_no_smooth(risk):
    rng = np.random.default_rng(0)
    assert not smooths(learn(covariates(rng), rng.binomial(1, risk, ROWS)))


def test_clusters_are_not_taken_for_a_pattern():
    rng, cluster = np.random.default_rng(0), np.arange(ROWS) % 150
    x, y = covariates(rng, 150)[:, cluster], rng.integers(2, size=150)[cluster]
    assert not smooths(learn(x, y, cluster))


def test_copied_and_coarse_columns_do_not_hide_bands():
    rng = np.random.default_rng(0)
    x = covariates(rng)
    x[2], x[3], x[4] = x[0], -x[1], np.round(x[4] / 2)
    risk = expit(1.5 * PATTERNS["bands"](x))
    predicted = learn(x, rng.binomial(1, risk)).predict(pd.DataFrame(x.T))
    assert np.mean((predicted - risk) ** 2) < 0.1 * risk.var()
