import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit

from benchmarks.limits import NOISES
from boundfit import InputError, confounding_bounds, elicit
from tests.api.validation_studies import cohort, table

MODEL = {"treatment": "a", "outcome": "y", "n_boot": 0}


def gammas(fit, *covariates):
    return fit.benchmark(*covariates).groupby("covariate").covariate_gamma.first().to_dict()


def counted(risk, **options):
    options = options if "formula" in options else {"covariates": ["c", "u"], **options}
    return confounding_bounds(table(risk, people=8 * 10**7), **MODEL | options, frequency="n")


def near(expected):
    return pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("scale", "family"),
    [
        ("risk_ratio", sm.families.Poisson()),
        ("odds_ratio", sm.families.Binomial()),
        ("hazard_ratio", sm.families.Binomial(sm.families.links.CLogLog())),
        ("mean_difference", sm.families.Gaussian()),
    ],
)
def test_a_binary_covariate_has_its_coefficient_on_the_limit_s_scale(scale, family):
    d, limit = cohort(20_000), elicit(**{scale: 1.5})
    fit = confounding_bounds(d, **MODEL, covariates=["sex", "full"], bounds=limit)
    model = smf.glm("y ~ a + sex + full", d, family=family).fit(cov_type="HC1")
    expected = np.array([model.params["full"], *model.conf_int().loc["full"]])
    found = fit.benchmark("full").filter(like="covariate_gamma").iloc[0].to_numpy()
    assert (found if scale == "mean_difference" else np.log(found)) == pytest.approx(expected, 0.01)


def test_lambda_is_the_farther_value_s_odds_against_those_of_everybody():
    rng = np.random.default_rng(0)
    u = rng.binomial(1, 0.1, 200_000)
    d = pd.DataFrame(
        {"u": u, "a": rng.binomial(1, expit(u - 1)), "y": rng.binomial(1, 0.3, len(u))}
    )
    odds = [p / (1 - p) for p in (d.a[u == 1].mean(), d.a.mean())]
    found = confounding_bounds(d, **MODEL, covariates="u").benchmark().iloc[0]
    assert found.covariate_odds == pytest.approx(odds[0] / odds[1], rel=0.03)
    assert found.covariate_odds_low < odds[0] / odds[1] < found.covariate_odds_high


def test_a_number_is_compared_at_percentiles_whatever_its_scale_or_its_term():
    rng, d = np.random.default_rng(0), cohort(20_000)
    d = d.assign(age=rng.normal(size=len(d)), y=lambda d: np.exp(d.age / 2 + d.sex))
    d["skewed"] = np.exp(4 * d.age)
    for term in ("age", "bs(age, 6)", "np.log(skewed)"):
        fit = confounding_bounds(d, **MODEL, formula=f"y ~ a + sex + {term}")
        expected = np.exp(np.ptp(d.age.quantile([0.1, 0.9])) / 2)
        assert max(gammas(fit).values()) == pytest.approx(expected, rel=0.02)


def test_a_u_shape_counts():
    d = cohort(30_000).assign(y=lambda d: np.exp(np.abs(d.x)))
    assert 1.7 < gammas(confounding_bounds(d, **MODEL, covariates="x"))["x"] < np.exp(0.8)


def test_noise_of_any_distribution_scores_little():
    rng = np.random.default_rng(0)
    d = cohort(2000).assign(**{name: draw(rng, 2000) for name, draw in NOISES.items()})
    found = confounding_bounds(d, **MODEL, covariates=[*NOISES], family="binomial").benchmark()
    assert found.covariate.tolist() == [*NOISES]
    assert found.covariate_gamma.median() < 1.15 > found.covariate_odds.median()
    assert (found[["covariate_gamma_low", "covariate_odds_low"]] > 1).sum(axis=0).sum() <= 2


def test_a_multiple_is_a_power_and_its_row_is_in_the_sensitivity_table():
    fit = counted(lambda d: 0.1 * 2.0**d.u * 1.5**d.c, n_boot=100, seed=1)
    assert fit.benchmark("u", times=[0.5, 2]).gamma.tolist() == near([2**0.5, 4])
    fit = confounding_bounds(cohort(), **MODEL | {"n_boot": 100}, covariates=["x", "full"])
    twice = fit.benchmark("full", times=2).iloc[0]
    assert twice.treatment_odds == pytest.approx(twice.covariate_odds**2)
    expected = fit.sensitivity(twice.gamma, treatment_odds=twice.treatment_odds).iloc[-1]
    assert twice[expected.index].tolist() == pytest.approx(expected.tolist())


def test_a_group_acts_together():
    fit = counted(lambda d: 0.1 * 2.0**d.u * 0.5**d.c)
    assert gammas(fit, {"both": ["c", "u"]}) == near({"both": 4})
    assert gammas(fit, ["c", ["c", "u"]]) == near({"c": 2, "c + u": 4})


def test_a_group_takes_only_the_combinations_that_occur():
    d = cohort().assign(one=lambda d: d.site % 3 == 1, two=lambda d: d.site % 3 == 2)
    fit = confounding_bounds(
        d.assign(y=2.0**d.one * 3.0**d.two), **MODEL, covariates=["one", "two"]
    )
    assert gammas(fit, {"site": ["one", "two"]}) == near({"site": 3})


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
    found = gammas(counted(lambda d: 0.1 * 2.0 ** (d.u + d.c) * 0.7**d.a, **options))
    assert found["u" if "u" in found else "c"] == near(2)


def test_a_dose_and_imputations():
    frames = [cohort().assign(y=lambda d, k=k: np.exp(d.sex * k + d.x)) for k in (0.9, 1.1)]
    fit = confounding_bounds(
        frames, **MODEL | {"treatment": "x"}, covariates="sex", levels=[0, 0.5]
    )
    found = fit.benchmark().iloc[0]
    assert found.covariate_gamma == pytest.approx(np.e, rel=0.01)
    assert found.covariate_gamma_low < np.exp(0.9) and np.exp(1.1) < found.covariate_gamma_high


def test_an_offset_is_no_covariate():
    d = cohort().assign(t=lambda d: 1 + d.site + 9 * d.sex)
    formula = "y ~ a + sex + offset(log(t))"
    fit = confounding_bounds(d.assign(y=d.t * 2.0**d.sex), **MODEL, formula=formula)
    assert gammas(fit) == near({"sex": 2})


def test_a_level_without_events_is_strong_but_finite_and_a_constant_is_nothing():
    d = cohort().assign(rare=lambda d: (d.site < 3) & (d.y == 0), same=1.0)
    found = gammas(confounding_bounds(d, **MODEL, covariates=["sex", "rare", "same"]))
    assert 5 < found["rare"] < 1000
    assert found["same"] == 1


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
