import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit

from boundfit.limits.conversions import largest_factor, risk_ratio_at, risk_ratio_if_common

ratios = st.floats(0.05, 20)
risks = st.floats(0.001, 0.95)


@given(ratios, risks)
def test_an_odds_ratio_converts_as_a_logistic_model_predicts(ratio, risk):
    exposed = expit(logit(risk) + math.log(ratio))
    assert risk_ratio_at(ratio, "or", risk) == pytest.approx(exposed / risk)


@given(ratios, st.floats(0.001, 3))
def test_a_hazard_ratio_converts_as_exponential_survival_predicts(ratio, hazard):
    risk, exposed = 1 - math.exp(-hazard), 1 - math.exp(-ratio * hazard)
    assert risk_ratio_at(ratio, "hr", risk) == pytest.approx(exposed / risk)


@pytest.mark.parametrize("scale", ["or", "hr"])
def test_a_vanishing_risk_leaves_the_ratio_as_it_is(scale):
    assert risk_ratio_at(3, scale, 0) == 3
    assert risk_ratio_at(3, scale, 1e-17) == pytest.approx(3)


def test_the_common_outcome_approximations_are_exact_at_their_central_risks():
    assert risk_ratio_if_common((0.7 / 0.3) ** 2, "or") == pytest.approx(0.7 / 0.3)
    # Survival of 1/2 lies midway, on the log hazard scale, between the two groups.
    assert risk_ratio_if_common(4, "hr") == pytest.approx((1 - 0.5**2) / (1 - 0.5**0.5))


def test_a_group_is_not_compared_with_itself():
    assert largest_factor([(1, 1), (0.8, 2)]) == 2
    assert largest_factor([(1, 1), (0.8, 2), (0.5, 0.9)]) == 4
