import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit

from boundfit.data.roles import Request
from boundfit.data.study import read_study
from boundfit.estimators.strength.measurement import read_measurement
from boundfit.estimators.strength.subsample import SecondPhase
from tests.api.validation_studies import MODEL, cohort


def measured(covariates):
    d = cohort(6000)
    chance = expit(-1 + d.y + d.x * (1 - 2 * d.y))
    d["u"] = d.full.where(np.random.default_rng(1).random(len(d)) < chance)
    study = read_study(d, Request(**MODEL, covariates=covariates))
    design = study.formula.matrices(study.rows, study.treatment.settings).observed
    return study, read_measurement(study, design)


def test_each_replicate_is_post_stratified_by_arm_and_event():
    study, measurement = measured(None)
    weights = study.rows.sampling.draw(np.random.default_rng(0), 5)
    standing_for = weights[measurement.rows] * measurement(weights)
    cell = 2 * study.arm + study.y
    for code in range(4):
        total = standing_for[cell[measurement.rows] == code].sum(axis=0)
        assert total == pytest.approx(weights[cell == code].sum(axis=0), rel=1e-5)


def test_the_probabilities_follow_a_logistic_regression_in_every_replicate():
    study, measurement = measured("x")
    frame = study.rows.frame.assign(known=lambda d: d.u.notna().astype(int))

    def refitted(weights):
        model = smf.glm(
            "known ~ y * (a + x)", frame, family=sm.families.Binomial(), var_weights=weights
        )
        return 1 / model.fit().mu[measurement.rows]

    original = refitted(np.ones(len(frame)))
    assert measurement.inverse == pytest.approx(original, rel=0.01)
    weights = study.rows.sampling.draw(np.random.default_rng(0), 1)
    expected = np.log(refitted(weights[:, 0].astype(float)) / original)
    found = np.log(measurement(weights)[:, 0] / measurement.inverse)
    assert np.abs(found - expected).mean() < 0.2 * np.abs(expected).mean()


def test_the_data_s_own_weights_thin_to_the_second_phase_s():
    study, measurement = measured("x")
    whole = study.rows.sampling
    phase = SecondPhase.of(whole, measurement)
    assert phase.thinned(whole.row_weights[:, None])[:, 0] == pytest.approx(phase.row_weights)
