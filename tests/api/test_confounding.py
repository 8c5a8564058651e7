"""The main call against R's figures for NHEFS, and against a simulated truth."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import statsmodels.formula.api as smf
from statsmodels.genmod import families

import boundfit as bf
from benchmarks.studies import NHEFS_TERMS, cohort, nhefs
from tests.helpers import assert_same_numbers, ends, limits, means, rows, run


@pytest.fixture(scope="module")
def death():
    return run(nhefs(), treatment="qsmk", formula=f"death ~ {NHEFS_TERMS}", bounds=1.5, n_boot=2000)


def test_nhefs_death_matches_glm_in_r(death):
    assert means(death) == pytest.approx([0.18604421, 0.18286831], abs=1e-8)
    assert np.ptp(limits(death)) / 2 / 1.96 == pytest.approx(0.019, abs=0.001)
    assert (death.n, death.gamma) == (1566, 1.5)


@pytest.mark.parametrize(
    ("gamma", "method", "difference", "ratio"),
    [
        (1.5, "corollary1", (-0.157154, 0.150273), (0.436857, 2.211591)),
        (1.5, "sharp", (-0.069910, 0.073066), (0.668973, 1.438571)),
        (2, "corollary1", (-0.280654, 0.272715), (0.245732, 3.931717)),
        (2, "sharp", (-0.109449, 0.128927), (0.524007, 1.821826)),
    ],
)
def test_nhefs_bounds_match_the_reference_values(death, gamma, method, difference, ratio):
    table = death.sensitivity([gamma])
    assert ends(table, method, "difference") == pytest.approx(difference, abs=1e-6)
    assert ends(table, method, "ratio") == pytest.approx(ratio, abs=1e-6)


def test_nhefs_weight_matches_the_textbook():
    fit = run(nhefs(), treatment="qsmk", formula=f"wt82 ~ {NHEFS_TERMS}", family="gaussian")
    assert means(fit) == pytest.approx([72.58713266, 76.10450686], abs=1e-7)


def test_a_change_score_is_refused_but_its_threshold_event_is_not():
    options = {"treatment": "qsmk", "outcome": "wt82_71"}
    with pytest.raises(bf.InputError, match=r"negative values.*threshold="):
        run(nhefs(), **options)
    gained = (nhefs()["wt82_71"] > 5).groupby(nhefs()["qsmk"]).mean()
    assert means(run(nhefs(), threshold=5, **options)) == pytest.approx(gained.tolist())


@pytest.mark.parametrize(
    ("outcome", "family", "oracle"),
    [
        ("event", None, families.Binomial()),
        ("count", None, families.Poisson()),
        ("cost", None, families.Poisson()),
        ("cost", "gamma", families.Gamma(families.links.Log())),
        ("weight", "gaussian", families.Gaussian()),
        ("event", families.Binomial(families.links.Probit()), None),
        ("count", families.NegativeBinomial(alpha=0.5), None),
    ],
)
def test_each_family_standardises_as_statsmodels_does(outcome, family, oracle):
    data, formula = cohort(500, 2), f"{outcome} ~ C(arm) * x0 + x1"
    model = smf.glm(formula, data, family=oracle or family).fit(tol=1e-13)
    fit = run(data, treatment="arm", formula=formula, family=family, n_boot=50)
    expected = [model.predict(data.assign(arm=level)).mean() for level in range(3)]
    assert means(fit) == pytest.approx(expected, rel=1e-6)
    np.testing.assert_allclose(fit.model.params[model.params.index], model.params, atol=1e-4)
    assert (fit.tidy()["conf_low"] < fit.tidy()["lower"]).all()


def test_a_continuous_treatment_gets_theorem_2_with_the_cap():
    data = cohort(800, 2)
    fit = run(data, treatment="x0", formula="event ~ x0 + x1", levels=[-1, 2], bounds=3)
    model = smf.logit("event ~ x0 + x1", data).fit(disp=0)
    risks = model.predict(data.assign(x0=2))
    assert risks.max() * 3 > 1
    assert ends(fit, "sharp", "mean")[2:] == pytest.approx(
        [risks.mean() / 3, np.minimum(3 * risks, 1).mean()]
    )


def test_an_outcome_range_caps_the_sharp_bounds_at_both_ends():
    data = cohort(400, 1).assign(y=lambda d: d["weight"].clip(60, 90))
    fit = run(data, outcome_range=(60, 90), bounds=5)
    share, mean = data["a"].mean(), data.groupby("a")["y"].mean()[1]
    assert ends(fit, "sharp", "mean")[2:] == pytest.approx(
        share * mean + (1 - share) * np.r_[60, 90]
    )


def test_the_simulated_study_has_the_papers_risks_and_a_truth_inside_the_bounds():
    children = bf.simulate_antihistamine(2_000_000, seed=4, hidden=True)
    options = {"treatment": "antihistamine", "outcome": "asthma"}
    fit, truth = run(children, covariates="sex", **options), children.attrs["truth"]
    assert means(fit) == pytest.approx([0.25, 0.06], abs=0.002)
    lower, upper = ends(fit, "sharp", "ratio")
    assert lower < truth["ratio"] < rows(fit, "sharp", "ratio")["estimate"].item() < upper
    adjusted = run(children, formula="asthma ~ antihistamine * sex * reactivity", **options)
    assert means(adjusted) == pytest.approx([truth["untreated"], truth["treated"]], abs=0.002)


def test_a_result_pickles_with_everything_that_it_can_do(death):
    copy = pickle.loads(pickle.dumps(death))
    assert_same_numbers(copy, death, 0)
    assert str(copy) == str(death)
    assert copy.model.nobs == 1566
    assert copy.tipping_point().equals(death.tipping_point())


def test_the_table_has_the_documented_columns_and_is_a_copy(death):
    table = death.tidy()
    assert " ".join(table) == "method term level reference estimate lower upper conf_low conf_high"
    table["lower"] = 0
    assert death.tidy()["lower"].any()


def test_importing_loads_no_heavy_library():
    heavy = "{'statsmodels', 'sklearn', 'matplotlib', 'rpy2'}"
    code = f"import sys, boundfit; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
