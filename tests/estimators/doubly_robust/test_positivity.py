import causaldata
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.tree import DecisionTreeClassifier

from boundfit import BoundfitWarning, NotEstimableError
from tests.estimators.doubly_robust.helpers import COVARIATES, cohort, fit, row


class Known(RegressorMixin, BaseEstimator):
    """A propensity of a half, except where x is 0."""

    def __init__(self, at_zero=0.0):
        self.at_zero = at_zero

    def fit(self, x, y):
        return self

    def predict(self, x):
        return np.where(x["x"] == 0, self.at_zero, 0.5)


def never_treated(where):
    d = cohort(1000)
    return d.assign(a=d.a * ~where(d))


@pytest.mark.parametrize(
    ("where", "message"),
    [
        (lambda d: d.site == "west", "site = west, and nobody with a = 1"),
        (lambda d: d.x > 0.8, "x above 0.79"),
        (lambda d: d.z == 1, "nobody has both 'a' and 'z'"),
        (lambda d: d.x.abs() < 0.4, "x between -0.4"),
        (lambda d: (d.x > 0) == (d.z == 1), "less likely to have a = 1 than anybody"),
    ],
)
def test_a_part_of_the_target_that_is_never_treated_is_named(where, message):
    with pytest.raises(NotEstimableError, match=message):
        fit(never_treated(where), propensity_learner="auto")


def test_the_effect_on_the_treated_does_not_need_everybody_to_be_treatable():
    found = row(fit(never_treated(lambda d: d.site == "west"), target="treated"))
    assert found.conf_low < 0.1 < found.conf_high


def test_a_label_with_one_row_is_no_failure():
    d = cohort()
    d.loc[0, "site"] = "island"
    assert row(fit(d)).estimate == pytest.approx(row(fit(cohort())).estimate, abs=0.01)


def test_a_subgroups_arm_with_no_events_is_named():
    d = cohort().assign(y=lambda d: d.y * ~((d.a == 1) & (d.site == "west")))
    with pytest.raises(NotEstimableError, match="nobody with a = 1 where site = west has the"):
        fit(d, by="site")


def with_outlier():
    d = cohort()
    d.loc[d.a.idxmax(), ["x", "y"]] = 0
    return d


def test_a_propensity_of_zero_is_raised_but_never_silently():
    with pytest.warns(BoundfitWarning, match="For 1 of the people with a = 1.*raised to 0.02"):
        result = fit(with_outlier(), propensity_learner=Known())
    assert list(result.diagnostics.tidy().raised) == [0, 1]
    assert "raised" in str(result)


def test_a_small_propensity_is_used_as_it_is_with_a_warning():
    with pytest.warns(BoundfitWarning, match="Overlap is poor"):
        result = fit(with_outlier(), propensity_learner=Known(0.005))
    treated = result.diagnostics.tidy().iloc[1]
    assert treated.largest_weight == pytest.approx(200 / (200 + 2 * (treated.people - 1)))


def test_an_overfitted_propensity_learner_is_refused():
    with pytest.raises(NotEstimableError, match="overfitted"):
        fit(cohort(), propensity_learner=DecisionTreeClassifier())


def test_outside_targets_that_the_study_cannot_stand_for():
    d = cohort(1000)
    with pytest.raises(NotEstimableError, match="x above"):
        fit(d, target=d[COVARIATES].assign(x=d.x + 3))
    with pytest.raises(NotEstimableError, match=r"only 3 distinct rows.*leave out learner="):
        fit(d, target=d[COVARIATES][:3])
    d["u"] = d.x + np.random.default_rng(3).normal(0, 0.1, len(d))
    opposed = pd.DataFrame({"x": d.x, "u": -d.u})
    with pytest.raises(NotEstimableError, match="like nobody in the study"):
        fit(d, covariates=["x", "u"], target=opposed, propensity_learner="auto")


@pytest.mark.filterwarnings("ignore:Overlap is poor")
def test_a_few_alike_controls_among_many_are_enough_for_the_treated():
    """LaLonde's trainees with survey controls; the randomised trial found about 1,800 dollars."""
    trial = causaldata.nsw_mixtape.load_pandas().data
    data = pd.concat([trial[trial.treat == 1], causaldata.cps_mixtape.load_pandas().data])
    names = ["age", "educ", "black", "hisp", "marr", "nodegree", "re74", "re75"]
    options = {"treatment": "treat", "outcome": "re78", "covariates": names, "target": "treated"}
    found = row(fit(data, learner="auto", propensity_learner="auto", n_boot=200, **options))
    assert found.estimate == pytest.approx(1800, abs=600)
