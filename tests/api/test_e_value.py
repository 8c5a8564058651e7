import math
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from boundfit import InputError, bounds_from_means
from boundfit.api.e_value import e_value
from boundfit.limits.inequalities import joint_factor


@pytest.mark.parametrize(
    ("arguments", "expected", "tolerance"),
    [
        ((3.9, 1.8), (7.263034, 3), 1e-6),
        ((10.73, 8.02), (20.94777, 15.52336), 1e-5),
        ((0.8, 0.71, 0.91), (1.809017, 1.428571), 1e-6),
        ((1.47, 1.12, 1.93, "or"), (1.720, 1.307), 1e-3),
        ((1.47, 1.12, 1.93, " OR"), (1.720, 1.307), 1e-3),
    ],
)
def test_published_e_values(arguments, expected, tolerance):
    result = e_value(*arguments)
    assert (result.estimate, result.interval) == pytest.approx(expected, abs=tolerance)


@given(st.floats(0.01, 100), st.floats(0.1, 10))
def test_a_confounder_as_strong_as_the_e_value_supplies_exactly_the_bias(ratio, null):
    strength = e_value(ratio, null=null).estimate
    assert joint_factor(strength, strength) == pytest.approx(max(ratio / null, null / ratio))


def test_the_three_thresholds_of_a_ratio_differ():
    points = bounds_from_means(0.0039, 0.001, share_treated=0.5).tipping_point(term="ratio")
    assert list(points["gamma"]) == pytest.approx([math.sqrt(3.9), 3.9])
    strength = e_value(3.9).estimate
    limited = bounds_from_means(0.0039, 0.001, strength, 0.5, exposure_limit=strength).tidy()
    assert limited.query("method == 'sharp' and term == 'ratio'")["lower"].item() == pytest.approx(
        1
    )


@pytest.mark.parametrize("scale", ["or", "hr"])
def test_a_rare_outcome_is_a_risk_ratio_and_the_default_is_more_cautious(scale):
    rare = e_value(2.5, scale=scale, rare=True).estimate
    assert rare == e_value(2.5).estimate
    assert e_value(2.5, scale=scale).estimate == e_value(2.5, scale=scale, rare=False).estimate
    assert e_value(2.5, scale=scale).estimate < rare


def test_a_baseline_risk_converts_exactly():
    # Risks of 0.4 and 0.8.
    result = e_value(6, scale="or", baseline_risk=0.4)
    assert result.risk_ratio == pytest.approx(2)
    assert result.estimate == pytest.approx(2 + math.sqrt(2))


def test_the_interval_is_one_when_it_includes_the_null_and_none_when_absent():
    assert e_value(1.3, 0.9, 1.9).interval == 1
    assert e_value(0.7, 0.4, 1.2).interval == 1
    assert e_value(1, conf_high=1.2).interval == 1
    assert e_value(1.3).interval is None
    assert e_value(1.5, 1.2, 1.8, null=3.6).interval == pytest.approx(2 + math.sqrt(2))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"estimate": -0.2}, r"take exp\(\)"),
        ({"estimate": math.nan}, "must be a ratio"),
        ({"estimate": "2"}, "must be a ratio"),
        ({"estimate": 2, "conf_low": 3, "conf_high": 1.5}, "outside its interval"),
        ({"estimate": 0.5, "conf_low": 0.3}, "is conf_high="),
        ({"estimate": 2, "scale": "odds"}, "scale must be one of"),
        ({"estimate": 2, "rare": True}, "no use for a risk ratio"),
        ({"estimate": 2, "scale": "or", "rare": "no"}, "True or False"),
        ({"estimate": 2, "scale": "or", "rare": True, "baseline_risk": 0.1}, "together"),
        ({"estimate": 2, "scale": "hr", "baseline_risk": 12}, "For 12%, write 0.12"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        e_value(**arguments)


def test_the_result_prints_tabulates_and_pickles():
    result = e_value(3.9, 1.8, 8.7)
    assert pickle.loads(pickle.dumps(result)) == result
    assert list(result.tidy()["e_value"]) == [result.estimate, result.interval]
    assert repr(result) == (
        "E-value for the risk ratio 3.9 (1.8 to 8.7)\n\n"
        "          risk ratio  E-value\n"
        "estimate         3.9     7.26\n"
        "interval         1.8        3\n\n"
        "To move the estimate to 1, a confounder would need risk ratios of 7.26 with both\n"
        "the treatment (κ) and the outcome (Γ), or more with one and less with the other.\n"
        "Neither could be below 3.9. To move the interval there, 3 with both would do."
    )
    assert "taken as common" in repr(e_value(2, scale="hr"))
    assert "taken as rare" in repr(e_value(2, scale="hr", rare=True))
