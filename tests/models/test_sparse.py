"""A sparse design gives what the dense one gives, whatever is aliased or separated."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

from boundfit import InputError, NotEstimableError
from boundfit.core.designs import SparseDesign
from boundfit.data.parsing import parse_formula
from tests.helpers import assert_same_numbers, means, run

CODES = [f"code{j}" for j in range(12)]


@pytest.fixture(autouse=True)
def _sparse_when_small(monkeypatch):
    monkeypatch.setattr("boundfit.data.formula._FEWEST_SPARSE_VALUES", 0)
    monkeypatch.setattr("boundfit.data.formula._FEWEST_SPARSE", 10)


def claims(rows=8000):
    rng = np.random.default_rng(0)
    site, x = rng.integers(40, size=rows), rng.normal(size=rows)
    codes = pd.DataFrame(rng.random((rows, len(CODES))) < 0.04, columns=CODES).astype("int8")
    eta = x / 2 + rng.normal(0, 0.4, 40)[site] + codes.sum(axis=1) / 3
    a = rng.binomial(1, expit(eta / 2))
    return codes.assign(
        site=site,
        region=pd.Categorical(site // 3),
        ward=rng.choice([f"ward {n}" for n in range(15)], rows),
        beds=100 + site**2,
        code0=codes["code0"] == 1,
        x=x,
        a=a,
        y=rng.binomial(1, expit(eta + a / 2 - 0.8)),
        cost=5 + rng.gamma(2, np.exp(eta / 2)),
        home=np.arange(rows) // 3,
        w=rng.uniform(1, 2, rows),
    )


def both(monkeypatch, data, **options):
    sparse = run(data, **options)
    assert isinstance(sparse.fits[0].reported.design, SparseDesign)
    doubts = sparse.doubts
    monkeypatch.setattr("boundfit.data.formula._FEWEST_SPARSE", np.inf)
    dense = run(data, **options)
    assert doubts == dense.doubts
    return sparse, dense


@pytest.mark.parametrize(
    "options",
    [
        {"formula": "y ~ a + x + C(site)"},
        {"formula": "y ~ a + C(site)", "cluster": "home", "weights": "w"},
        {"formula": "y ~ a * x + ward + C(site) + " + " + ".join(CODES), "strata": "region"},
        {"formula": "y ~ a + x + " + " + ".join(CODES), "target": "treated"},
        {"formula": "cost ~ a + x + beds + region + C(site)", "family": "gaussian"},
        {"formula": "y ~ a + x + C(site)", "target": claims()[:500]},
    ],
)
def test_it_gives_the_dense_designs_table(monkeypatch, options):
    assert_same_numbers(*both(monkeypatch, claims(), n_boot=100, **options), 2e-3)


def test_it_gives_statsmodels_standardised_means_and_coefficients():
    data, formula = claims(), "y ~ a + x + ward + C(site) + code0 + code1"
    theirs, fit = smf.logit(formula, data).fit(disp=0), run(data, formula=formula)
    assert means(fit) == pytest.approx([theirs.predict(data.assign(a=a)).mean() for a in (0, 1)])
    pd.testing.assert_series_equal(fit.model.params, theirs.params, check_like=True, atol=1e-6)


@pytest.mark.parametrize("sites", [[0], [7], [0, 3, 39]])
def test_levels_with_no_events_are_set_aside(monkeypatch, sites):
    data = claims()
    data.loc[data["site"].isin(sites), "y"] = 0
    data.loc[(data["code5"] == 1) & ~data["site"].isin(sites), "y"] = 1
    sparse, dense = both(monkeypatch, data, formula="y ~ a + x + code5 + C(site)", n_boot=100)
    assert_same_numbers(sparse, dense, 2e-3)
    assert means(sparse) == pytest.approx(means(dense), abs=1e-8)
    assert "separation" in str(sparse)


def test_a_missing_curve_is_found(monkeypatch):
    data = claims().assign(x=lambda d: np.exp(2 * d["x"]))
    sparse, _ = both(monkeypatch, data, formula="y ~ a + x + C(site)", cluster="home")
    assert "a curve in x" in sparse.doubts[0]


def test_a_treatment_that_the_levels_determine_is_refused():
    data = claims().assign(dose=lambda d: d["site"] % 13 / 2)
    with pytest.raises(NotEstimableError, match="no row has dose = 1 and site"):
        run(data, treatment="dose", levels=[1, 2], formula="y ~ dose + x + C(site)")


def test_too_many_levels_to_refit_says_why_it_would_have_to():
    data = claims().assign(site=np.arange(8000) // 3)
    assert means(run(data, formula="cost ~ a + C(site)"))[0] > 0
    with pytest.raises(InputError, match="must refit a dense model"):
        run(data, formula="cost ~ a + C(site)", n_boot=100)


def test_a_formula_may_list_hundreds_of_codes():
    names = [f"c{j}" for j in range(900)]
    text = f"y ~ a + {' + '.join(names[:700])} - c3 + 0 + {' + '.join(names[700:])}"
    terms = parse_formula(text, ["y", "a", *names])
    assert [terms.readable(code) for (code,) in terms.terms] == ["a", *names[:3], *names[4:]]
