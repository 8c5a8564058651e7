import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression

from tests.estimators.doubly_robust.helpers import cohort, fit


def test_the_figures_follow_from_the_fitted_folds():
    d = cohort()
    result = fit(d, covariates=["x", "z"], folds="fold", propensity_learner=LogisticRegression())
    chance = np.zeros(len(d))
    for part in result.model.query("predicts == 'treatment'").itertuples():
        held = d.fold == part.fold
        chance[held] = part.model.estimator.predict_proba(d.loc[held, ["x", "z"]])[:, 1]
    own, found = chance[d.a == 1], result.diagnostics.tidy().iloc[1]
    assert found.people == len(own)
    assert found.effective_size == pytest.approx((1 / own).sum() ** 2 / (1 / own**2).sum())
    assert [found.propensity_min, found.propensity_max] == pytest.approx([own.min(), own.max()])
    assert found.propensity_loss == pytest.approx(-np.log(np.where(d.a, chance, 1 - chance)).mean())
    bins = result.diagnostics.overlap.query("level == 1 and arm == 1")
    assert list(bins.columns) == ["level", "arm", "low", "high", "share"]
    assert list(bins.share) == pytest.approx(np.histogram(own, [0, *bins.high])[0] / len(own))


def test_a_poor_learner_is_shown_to_lose_to_a_regression():
    result = fit(cohort(), learner=DummyRegressor())
    table, text = result.diagnostics.tidy(), str(result.diagnostics)
    assert (table.outcome_loss > 1.1 * table.outcome_loss_regression).all()
    assert "The outcome's learner predicts worse" in text
    assert max(map(len, text.splitlines())) <= 80
    assert "smallest propensity" in str(result)


def test_a_result_pickles_with_its_frozen_diagnostics_and_models():
    result = fit(cohort(), learner="auto")
    copy = pickle.loads(pickle.dumps(result))
    pd.testing.assert_frame_equal(copy.diagnostics.tidy(), result.diagnostics.tidy())
    assert len(copy.model) == 10
    with pytest.raises(dataclasses.FrozenInstanceError):
        copy.diagnostics.overlap = None
