import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import (
    BaggingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from boundfit import InputError
from tests.estimators.doubly_robust.helpers import cohort, fit, row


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


def keeping(columns, *steps, last=None):
    selection = make_column_transformer(("passthrough", columns))
    return make_pipeline(*steps, selection, LogisticRegression() if last is None else last)


NUMBERS = {"covariates": ["x", "z"], "folds": 2}


@pytest.mark.parametrize(
    "learner",
    [
        keeping(["z"]),
        keeping([1]),
        keeping([1], StandardScaler()),
        GridSearchCV(keeping(["z"]), {"logisticregression__C": [1, 10]}, cv=2),
        GridSearchCV(make_pipeline(LogisticRegression()), {"logisticregression": [keeping([1])]}),
        CalibratedClassifierCV(keeping(["z"]), cv=2),
        keeping(["z"], last=RidgeClassifier()),
        BaggingClassifier(keeping([1]), 2),
        StackingClassifier([("only", keeping(["z"]))], LogisticRegression(), cv=2),
        make_pipeline(FunctionTransformer(lambda frame: frame[["z"]]), LogisticRegression()),
        make_pipeline(make_column_transformer((SelectKBest(k=1), ["z"])), LogisticRegression()),
    ],
)
@pytest.mark.parametrize("argument", ["learner", "propensity_learner"])
def test_a_pipeline_that_omits_a_covariate_is_refused_however_it_is_wrapped(learner, argument):
    with pytest.raises(InputError, match=f"in {argument}= leaves out 'x', so"):
        fit(cohort(), **{argument: learner}, **NUMBERS)


def test_omitted_labels_are_named():
    with pytest.raises(InputError, match="leaves out 'site', so"):
        fit(cohort(), learner=keeping(["x", "z"]))


@pytest.mark.parametrize(
    "learner",
    [
        keeping(["x", "z"], last=Lasso(alpha=10)),
        keeping([0, 1], last=DecisionTreeClassifier(max_depth=1)),
        make_pipeline(SelectKBest(k=1), LogisticRegression()),
        make_pipeline(make_column_transformer((SelectKBest(k=1), [0, 1])), LogisticRegression()),
        make_pipeline(FunctionTransformer(lambda frame: frame > 0.5), LogisticRegression()),
        VotingClassifier([("z", keeping(["z"])), ("all", LogisticRegression())], voting="soft"),
    ],
)
def test_a_learner_may_make_no_use_of_a_covariate_that_it_is_given(learner):
    found, plain = (row(fit(cohort(), learner=each, **NUMBERS)) for each in (learner, "linear"))
    assert found.estimate == pytest.approx(plain.estimate, abs=0.03)


@pytest.mark.parametrize(
    ("skewed", "plain"),
    [
        (LogisticRegression(class_weight="balanced"), LogisticRegression()),
        (
            GridSearchCV(LogisticRegression(), {"class_weight": [{0: 1, 1: 9}]}, cv=2),
            LogisticRegression(),
        ),
        (GaussianNB(priors=[0.5, 0.5]), GaussianNB()),
    ],
)
def test_class_weights_and_priors_do_not_move_the_estimate(skewed, plain):
    rng = np.random.default_rng(0)
    d = pd.DataFrame({"x": rng.normal(size=6000)})
    d["a"] = rng.binomial(1, expit(0.8 * d.x - 1.5))
    d["y"] = rng.binomial(1, expit(d.x + 0.4 * d.a - 2.5))
    found, expected = (
        row(fit(d, learner=each, propensity_learner=each, covariates="x", folds=2), term="ratio")
        for each in (skewed, plain)
    )
    assert found.estimate == pytest.approx(expected.estimate, rel=0.02)


def test_an_estimator_in_a_grid_is_seeded_and_need_not_take_weights():
    candidates = [RandomForestClassifier(3, min_samples_leaf=20), KNeighborsClassifier(5)]
    search = GridSearchCV(
        make_pipeline(LogisticRegression()), {"logisticregression": candidates}, cv=2
    )
    first, second = (fit(cohort(), learner=search, weights="w", folds=2) for _ in range(2))
    pd.testing.assert_frame_equal(first.tidy(), second.tidy(), check_exact=True)
    assert candidates[0].random_state is None


def test_a_position_is_that_of_the_covariate_as_it_was_given():
    d = cohort().assign(sex=lambda d: np.where(d.z == 1, "f", "m"))
    falling = RandomForestClassifier(5, max_depth=3, monotonic_cst=[0, -1])
    model = fit(d, learner=falling, covariates=["sex", "x"], folds=2).model.model.iloc[-1]
    people = pd.DataFrame({"sex": pd.Categorical(["f"] * 2, ["f", "m"]), "x": [-2.0, 2.0]})
    assert np.diff(model.predict(people)) <= 0
    model = fit(d, learner=LogisticRegression(), covariates=["site", "x"]).model.model.iloc[-1]
    assert list(model.estimator.feature_names_in_) == ["site=north", "x", "site=west"]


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


def test_an_estimators_warnings_reach_the_user():
    with pytest.warns(ConvergenceWarning):
        fit(cohort(), learner=LogisticRegression(max_iter=1))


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
        ({"treatment": "w", "levels": [1, 2]}, "continuous.*Leave out learner="),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        fit(cohort(), **options)
