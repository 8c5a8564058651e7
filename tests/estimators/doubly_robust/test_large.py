"""The built-in learners from 10,000 rows, where they take short cuts."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.polynomial.legendre import legvander
from scipy.special import expit

from boundfit import confounding_bounds
from boundfit.models.features.shapes import blend_with_ranks
from boundfit.models.learners import pursuit
from boundfit.models.learners.builtin import Named
from boundfit.models.learners.sample import Sample
from boundfit.models.learners.terms import AdditiveTerms, Lines
from tests.estimators.doubly_robust.helpers import cohort, row

ROWS = 12_000


def learn(name, frame, y, span=(0, 1)):
    return Named(name).fit_mean(Sample(frame, np.asarray(y, float), np.ones(len(y))), span, 0)


def test_curves_are_legendre_polynomials_of_the_blended_value():
    values = np.round(np.random.default_rng(0).lognormal(size=(ROWS, 1)), 1)
    lines = Lines.of(values, np.zeros(1, dtype=int))
    position = np.interp(values[:, 0], *blend_with_ranks(lines.knots[:, 0]))
    curves, expected = AdditiveTerms(lines, (0,), 14)(values)[:, 2:], legvander(position, 14)[:, 1:]
    sizes = curves[position.argmax()]
    np.testing.assert_allclose(curves / sizes, expected, atol=1e-10)


def test_single_precision_reaches_the_maximum_likelihood_fit_with_collinear_columns():
    d = cohort(ROWS).astype({"site": "category"}).assign(too=lambda d: d.z)
    expected = sm.Logit.from_formula("y ~ z + site", d).fit(disp=0).predict()
    frame = d[["z", "too", "site"]]
    assert learn("linear", frame, d.y).predict(frame) == pytest.approx(expected, abs=1e-4)


def test_a_jump_between_tied_values_is_predicted_where_it_was_fitted():
    x = pd.DataFrame({"age": np.random.default_rng(0).integers(2000, 9000, ROWS) / 100})
    y = 1 + (x.age > 64.99) + np.random.default_rng(1).normal(0, 0.01, ROWS)
    assert np.abs(learn("additive", x, y, (0, np.inf)).predict(x) - y).max() < 0.1


def test_a_stored_model_predicts_each_row_alone():
    d = cohort(ROWS)
    model = learn("auto", d[["x", "z", "w"]], d.y)
    some = pickle.loads(pickle.dumps(model)).predict(d[["x", "z", "w"]].iloc[::-7])
    np.testing.assert_allclose(some, model.predict(d[["x", "z", "w"]])[::-7], rtol=1e-10)


@pytest.fixture
def no_smooths(monkeypatch):
    monkeypatch.setattr(pursuit, "_MOST_COLUMNS", 0)


def striped(levels):
    """Without smooths only trees can fit this. The treatment has no effect."""
    rng = np.random.default_rng(0)
    d = pd.DataFrame(rng.uniform(-1.5, 1.5, (ROWS, 2)), columns=["x", "z"])
    index = 1.5 * np.sign(np.sin(3 * (d.x + d.z)))
    d["a"] = rng.binomial(1, expit(index)) * rng.integers(1, levels, ROWS)
    return d.assign(y=rng.gamma(8, np.exp(index / 3) / 8))


QUESTION = {"treatment": "a", "outcome": "y", "covariates": ["x", "z"], "n_boot": 0, "seed": 1}


@pytest.mark.parametrize(("levels", "outside"), [(3, False), (2, True)])
def test_folds_that_share_an_additive_part_do_as_well_as_separate_ones(levels, outside, no_smooths):
    d = striped(levels)
    options = QUESTION | ({"target": d.loc[d.x > 0, ["x", "z"]]} if outside else {})
    shared, separate = (confounding_bounds(d, learner=name, **options) for name in (None, "auto"))
    assert shared.diagnostics.out_of_fold
    assert abs(row(shared).estimate) < abs(row(separate).estimate) + 0.05


def test_those_folds_depend_on_neither_the_seed_nor_the_order_of_rows(no_smooths):
    d = striped(2)
    shuffled = confounding_bounds(d.sample(frac=1, random_state=0), **QUESTION | {"seed": 2})
    expected = row(confounding_bounds(d, **QUESTION)).estimate
    assert row(shuffled).estimate == pytest.approx(expected, rel=1e-7)
