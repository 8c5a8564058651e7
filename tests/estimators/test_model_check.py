"""A stated model is fitted as it stands, and supports no conclusion if it fails its check."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import boundfit as bf
from tests.estimators.test_default_model import COVARIATES, SCORES, confounded
from tests.helpers import run

CONFIDENT = "even allowing for sampling error"


def flat(text):
    return " ".join(str(text).split())


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("curve", "a curve in x"),
        ("interaction", "an interaction of x and z"),
        ("codes", "an effect for each value of code"),
        ("skew", "a curve in cost"),
    ],
)
def test_what_is_lacking_is_named_wherever_the_result_goes(name, words):
    data = confounded(SCORES[name])
    fit = run(data, covariates=COVARIATES, family="binomial", bounds=1.01, n_boot=200)
    assert words in fit.diagnostics.doubts[0]
    texts = [fit, fit.diagnostics, bf.from_json(fit.to_json())]
    if name == "curve":
        texts.append(
            run(data, formula="y ~ a + x", bounds=1.01, n_boot=50).report(format="markdown")
        )
    for text in map(flat, texts):
        assert words in text
        assert CONFIDENT not in text


def test_adding_what_is_lacking_restores_the_conclusion():
    data = confounded(SCORES["curve"], effect=0.15)
    assert run(data, formula="y ~ a + x").doubts
    assert CONFIDENT in flat(run(data, formula="y ~ a * cr(x, df=5)", bounds=1.01, n_boot=200))


def test_right_models_are_seldom_flagged():
    def flagged(seed):
        data = confounded(lambda d: 0.5 * d.x, 400, seed)
        data["y"] = np.random.default_rng(seed + 1).gamma(2, np.exp(0.5 * data.x + 0.3 * data.a))
        return bool(run(data, formula="y ~ a + x + z + code").doubts)

    assert sum(map(flagged, range(60))) <= 1


def test_a_fault_that_moves_no_estimate_is_no_failure():
    data = confounded(lambda d: 0 * d.x, 20_000)
    data["y"] = np.random.default_rng(1).normal(20 + 0.3 * data.x**2, 2)
    assert not run(data, formula="y ~ a + x", family="gaussian").doubts


def test_many_slight_faults_in_one_direction_are_found():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 12))
    index = (x**2 - 1).sum(axis=1) / np.sqrt(24)
    data = pd.DataFrame(x).add_prefix("x").assign(a=rng.binomial(1, expit(index)))
    data["y"] = rng.normal(20 + 0.11 * index)
    fit = run(data, covariates=list(data.columns[:12]), family="gaussian")
    assert "propensity scores" in fit.doubts[0]


def test_a_gap_is_a_doubt_that_quotes_nobodys_value():
    data = confounded(lambda d: 0 * d.x).assign(a=lambda d: d.a * (d.x < 0.8))
    (doubt,) = run(data, formula="y ~ a + x").doubts
    assert "a high x" in doubt
    assert "0.7" not in doubt
    assert not run(data, formula="y ~ a + x", target="overlap").doubts


def test_the_summary_says_which_columns_were_lines():
    data = confounded(SCORES["curve"], 500).assign(region=lambda d: d.code % 4)
    fit = run(data, formula="y ~ a + x + I(x**2) + z + code + C(region)")
    assert "As straight lines: z, code. As factors: region." in fit.description.notes


def test_subgroups_need_their_own_effects_in_a_formula():
    data = confounded(SCORES["curve"], 500).assign(sex=lambda d: d.code % 2)
    with pytest.raises(bf.InputError, match=r"Write a \* factor\(sex\)"):
        run(data, formula="y ~ a * x + sex", by="sex")
    advised, crude = run(data, formula="y ~ a * factor(sex)", by="sex"), run(data, by="sex")
    assert advised.tidy()["estimate"].tolist() == pytest.approx(crude.tidy()["estimate"].tolist())


def test_a_trend_across_numbered_subgroups_is_checked():
    data = confounded(lambda d: 0 * d.x).assign(band=lambda d: d.code % 4)
    data["y"] = np.random.default_rng(1).normal(20 + data.a * (data.band % 2))
    fit = run(data, formula="y ~ a * band", by="band")
    assert "an interaction of a and band" in fit.doubts[0]
