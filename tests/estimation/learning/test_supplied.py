import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from boundfit import BoundfitWarning, InputError
from tests.estimation.learning.helpers import cohort, fit, row


class Unweighted(RegressorMixin, BaseEstimator):
    """The plain mean. It indexes an array, and takes no weights."""

    def fit(self, x, y):
        self.first_, self.mean_ = x[:, 0], y.mean()
        return self

    def predict(self, x):
        return np.full(len(x), self.mean_)


def encoded(columns, remainder="passthrough"):
    encoder = OneHotEncoder(drop="first")
    step = make_column_transformer((encoder, columns), remainder=remainder)
    return make_pipeline(step, LinearRegression())


@pytest.mark.filterwarnings("ignore:.*select_dtypes")
@pytest.mark.parametrize(
    "columns",
    [
        ["site"],
        [2],
        make_column_selector(dtype_include=object),
        make_column_selector(dtype_include="category"),
    ],
)
def test_a_pipeline_can_select_and_encode_its_own_columns(columns):
    d = cohort()
    own, plain = (row(fit(d, learner=each)) for each in (encoded(columns), LinearRegression()))
    assert own.estimate == pytest.approx(plain.estimate, abs=1e-6)


def test_a_pipeline_that_drops_a_covariate_is_reported():
    with pytest.warns(BoundfitWarning, match="selects no column for 'x', 'z'"):
        fit(cohort(), learner=encoded(["site"], "drop"))


# A linear probability model can give a propensity below 0.
@pytest.mark.filterwarnings("ignore:.*too near 0")
@pytest.mark.parametrize(
    "estimator",
    [
        LinearRegression(),
        RidgeClassifier(),
        KNeighborsClassifier(40),
        HistGradientBoostingClassifier(max_iter=10, max_depth=2),
        GridSearchCV(
            LogisticRegression(), {"fit_intercept": [True, False]}, cv=KFold(2, shuffle=True)
        ),
        RandomForestClassifier(8, min_samples_leaf=20, n_jobs=2),
        LogisticRegression(solver="saga", tol=0.01, max_iter=5000),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_any_estimator_gives_probabilities_repeatably_and_is_left_alone(estimator):
    d, before = cohort(), pickle.dumps(estimator)
    options = {"learner": estimator, "propensity_learner": estimator, "folds": 2}
    first, second = (fit(d, n_jobs=n_jobs, **options) for n_jobs in (1, 2))
    pd.testing.assert_frame_equal(first.tidy(), second.tidy(), check_exact=True)
    assert pickle.dumps(estimator) == before
    assert row(first).estimate == pytest.approx(row(fit(d)).estimate, abs=0.05)
    assert first.diagnostics.tidy().outcome_loss.max() < 0.25


@pytest.mark.parametrize(
    "learner", [DummyRegressor(), make_pipeline(StandardScaler(), DummyRegressor()), Unweighted()]
)
def test_sampling_weights_reach_the_fit(learner):
    d = cohort().assign(w=lambda d: 1 + 9 * d.y)
    models = fit(d, learner=learner, weights="w").model.query("level == 1").model
    treated, person = d[d.a == 1], d[["x", "z", "site"]].astype({"site": "category"})[:1]
    found = np.mean([model.predict(person) for model in models])
    assert found == pytest.approx(np.average(treated.y, weights=treated.w), abs=0.01)


def test_predictions_out_of_range_are_moved_and_reported():
    result = fit(cohort(), learner=DummyRegressor(strategy="constant", constant=7))
    assert "100.0% of the learner's predictions lay outside" in " ".join(result.description.notes)
    assert row(result).estimate == pytest.approx(row(fit(cohort())).estimate, abs=0.05)


def test_an_estimators_warnings_are_given_once():
    with pytest.warns(BoundfitWarning, match="ConvergenceWarning") as caught:
        fit(cohort(), learner=LogisticRegression(max_iter=1))
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learner": "Forrest"}, "Did you mean 'forest'"),
        ({"learner": LinearRegression}, r"write LinearRegression\(\)"),
        ({"propensity_learner": StandardScaler()}, "propensity_learner must be"),
        ({"learner": DummyClassifier(), "outcome": "w"}, "is a classifier"),
        ({"learner": encoded(["sight"])}, "could not be fitted .* 'x', 'z', 'site'"),
        ({"learner": KNeighborsClassifier(5000)}, "could not predict"),
        ({"covariates": []}, "needs covariates="),
        ({"treatment": "w", "levels": [1, 2]}, "continuous.*formula="),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        fit(cohort(), **options)
