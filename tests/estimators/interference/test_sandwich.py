import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from boundfit.estimators.interference import sandwich
from tests.estimators.interference.exact import UNEVEN, joint

BACKGROUND = np.column_stack([np.ones(7), np.linspace(-1, 2, 7)])
FEEDBACK = np.array([0.0, 0, 1])
TIES = sparse.csr_array(UNEVEN)


@pytest.mark.parametrize("theta", [-0.7, 0.0, 0.9])
def test_logistic_sandwich_has_the_scores_variance_as_its_mean(theta):
    eta = BACKGROUND @ [-0.5, 0.6]
    variance, plain, smoothed = np.zeros((3, 3, 3))
    for y, probability in zip(*joint(UNEVEN, eta, theta), strict=True):
        design = np.column_stack([BACKGROUND, UNEVEN @ y])
        linear = eta + theta * UNEVEN @ y
        scores = design * (y - expit(linear))[:, None]
        variance += probability * np.outer(scores.sum(axis=0), scores.sum(axis=0))
        plain += probability * scores.T @ (np.eye(7) + UNEVEN) @ scores
        found = sandwich.logistic_score_variance(design, FEEDBACK, y, linear, theta, TIES)
        smoothed += probability * found
    assert plain == pytest.approx(variance, abs=1e-12)
    assert smoothed == pytest.approx(variance, abs=1e-12)


def test_gaussian_sandwich_has_the_scores_variance_as_its_mean():
    theta, variance, rng = 0.25, 1.7, np.random.default_rng(0)
    gain = np.linalg.inv(np.eye(7) - theta * UNEVEN)
    eta = BACKGROUND @ [0.3, 0.6]
    y = rng.multivariate_normal(gain @ eta, variance * gain, 400_000)
    residual = y - eta - theta * y @ UNEVEN
    scores = np.column_stack([residual @ BACKGROUND, (residual * (y @ UNEVEN)).sum(axis=1)])
    found = [
        sandwich.gaussian_score_variance(
            np.column_stack([BACKGROUND, UNEVEN @ row]), FEEDBACK, variance, theta, TIES
        )
        for row in y[:4000]
    ]
    assert np.mean(found, axis=0) == pytest.approx(np.cov(scores.T), rel=0.03, abs=0.2)


def test_unequal_variances_give_statsmodels_robust_errors():
    from statsmodels.api import OLS

    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    design = np.linalg.qr(np.column_stack([np.ones(3000), x]))[0]
    fit = OLS(rng.normal(size=3000) * np.abs(x), design).fit()
    factor = sandwich.unequal_variance_factor(design, fit.resid, fit.scale)
    assert np.sqrt(np.diag(factor @ factor.T) * fit.scale) == pytest.approx(fit.HC2_se, rel=0.01)
