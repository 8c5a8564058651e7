from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from boundfit import BoundfitWarning, InputError, NotEstimableError, confounding_bounds
from boundfit.data.formula import ModelMatrices
from tests.api.validation_studies import cohort, table

MODEL = {"treatment": "a", "outcome": "y", "n_boot": 0}


def gammas(fit, *covariates):
    return fit.benchmark(*covariates).groupby("covariate").covariate_gamma.first().to_dict()


def counted(risk, **options):
    options = options if "formula" in options else {"covariates": ["c", "u"], **options}
    return confounding_bounds(table(risk), **MODEL | options, frequency="n")


def test_each_covariate_has_its_largest_risk_ratio_in_any_arm():
    d = cohort()
    found = gammas(confounding_bounds(d, **MODEL, covariates=["x", "sex", "full"]))
    for name in ("x", "sex", "full"):
        model = smf.glm(f"y ~ x + sex + full + a * {name}", d, family=sm.families.Poisson()).fit()
        slope, change = model.params[[name, f"a:{name}"]]
        expected = np.exp(max(abs(slope), abs(slope + change)) * np.ptp(d[name]))
        assert found[name] == pytest.approx(expected, rel=1e-6)


def test_a_multiple_is_a_power_and_its_rows_are_the_sensitivity_table():
    fit = counted(lambda d: 0.1 * 2.0**d.u * 1.5**d.c, n_boot=100, seed=1)
    result = fit.benchmark("u", times=[0.5, 2])
    assert list(result) == ["covariate", "times", "covariate_gamma", "gamma", *fit.tidy()]
    assert result.groupby("times").gamma.first().tolist() == pytest.approx([2**0.5, 4])
    twice = result[result.times == 2].reset_index(drop=True)[list(fit.tidy())]
    pd.testing.assert_frame_equal(twice, fit.sensitivity(4).drop(columns="gamma"))


def test_a_group_acts_together():
    fit = counted(lambda d: 0.1 * 2.0**d.u * 0.5**d.c)
    assert gammas(fit, {"both": ["c", "u"]}) == pytest.approx({"both": 4})
    assert gammas(fit, ["c", ["c", "u"]]) == pytest.approx({"c": 2, "c + u": 4})


def test_a_group_takes_only_the_combinations_that_occur():
    d = cohort().assign(one=lambda d: d.site % 3 == 1, two=lambda d: d.site % 3 == 2)
    fit = confounding_bounds(
        d.assign(y=2.0**d.one * 3.0**d.two), **MODEL, covariates=["one", "two"]
    )
    assert gammas(fit, {"site": ["one", "two"]}) == pytest.approx({"site": 3})


def test_interactions_and_curves_in_the_formula_count():
    fit = counted(lambda d: 0.1 * np.where(d.c, 3, 1.5) ** d.u, formula="y ~ a + c * u")
    assert gammas(fit) == pytest.approx({"u": 3, "c": 2})
    d = cohort(30_000).assign(y=lambda d: np.exp(-(d.x**2)))
    curved = confounding_bounds(d, **MODEL, formula="y ~ a + x + I(x**2)")
    assert gammas(curved) == pytest.approx({"x": np.e}, rel=1e-3)


@pytest.mark.parametrize(
    "options",
    [
        {"by": "c"},
        {"target": "treated"},
        {"target": pd.DataFrame({"c": [0], "u": [0]})},
        {"family": "gaussian"},
        {"treatment": ["a", "c"], "covariates": ["u"]},
        {"covariates": ["c"], "confounder": "u"},
    ],
)
def test_other_options_leave_a_covariate_s_gamma_alone(options):
    found = gammas(counted(lambda d: 0.1 * 2.0 ** (d.u * d.a) * 2.0**d.c, **options))
    assert found["u" if "u" in found else "c"] == pytest.approx(2)


def test_a_dose_and_imputations():
    frames = [cohort().assign(y=lambda d, k=k: np.exp(d.sex * (k + d.x))) for k in (0.4, 0.6)]
    fit = confounding_bounds(
        frames, **MODEL | {"treatment": "x"}, covariates="sex", levels=[0, 0.5]
    )
    assert gammas(fit) == pytest.approx({"sex": np.e})


def test_an_offset_is_no_covariate():
    d = cohort().assign(t=lambda d: 1 + d.site + 9 * d.sex)
    formula = "y ~ a + sex + offset(log(t))"
    fit = confounding_bounds(d.assign(y=d.t * 2.0**d.sex), **MODEL, formula=formula)
    assert gammas(fit) == pytest.approx({"sex": 2})


@dataclass(frozen=True)
class OwnFormula:
    """y ~ a + c * u, built without patsy, as R builds its own."""

    text, outcome, variables, has_offset = "y ~ a + c * u", "y", ("a", "c", "u"), False

    def matrices(self, rows, settings, target=None):
        def build(d):
            return np.column_stack([d.c * 0 + 1, d.a, d.c, d.u, d.c * d.u])

        frame = rows.frame if target is None else target
        built = [build(frame.assign(**setting)) for setting in settings]
        observed, offsets = build(rows.frame), [np.zeros(len(frame))] * len(built)
        offset, changed = np.zeros(len(observed)), np.arange(5)
        averaged = observed if target is None else built[0]
        return ModelMatrices([*"1acux"], observed, offset, averaged, changed, built, offsets)


def test_any_formula_that_makes_its_own_matrices_serves():
    fit = counted(lambda d: 0.1 * np.where(d.c, 3, 1.5) ** d.u, formula=OwnFormula())
    assert gammas(fit) == pytest.approx({"u": 3, "c": 2})


def test_a_level_without_events_is_left_out_or_refused():
    d = cohort().assign(rare=lambda d: (d.site == 0) & (d.y == 0), same=1.0)
    fit = confounding_bounds(d, **MODEL, covariates=["sex", "rare", "same"])
    with pytest.warns(BoundfitWarning, match="rare = True, nobody has the event"):
        found = gammas(fit)
    assert found.keys() == {"sex", "same"}
    assert found["same"] == 1
    with pytest.raises(NotEstimableError, match="'rare' gives no benchmark"):
        fit.benchmark(["sex", "rare"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"covariates": "uu"}, "Did you mean 'u'"),
        ({"covariates": "a"}, "not one of the fit's covariates"),
        ({"covariates": []}, "one or more"),
        ({"times": 0}, "above 0"),
        ({"times": [1, np.nan]}, "above 0"),
    ],
)
def test_bad_arguments(options, words):
    with pytest.raises(InputError, match=words):
        counted(lambda d: 0.1 + 0.1 * d.u).benchmark(**options)


def test_a_fit_without_covariates_is_refused():
    with pytest.raises(InputError, match="no covariates"):
        confounding_bounds(cohort(), **MODEL).benchmark()
