"""The bounds against the enumerated truth of discrete models with a hidden confounder."""

import numpy as np
import pytest
from hypothesis import given, settings

import boundfit as bf
from tests.helpers import ends, rows
from tests.limits.discrete_models import Model, assert_contains, discrete_models


@settings(max_examples=60)
@given(discrete_models())
def test_both_kinds_of_bounds_contain_the_truth_and_sharp_lies_inside(model):
    fit = model.analyse()
    for method in ("corollary1", "sharp"):
        assert_contains(fit, method, model.true_means())
    inner, outer = (ends(fit, method, "mean") for method in ("sharp", "corollary1"))
    assert (inner[::2] >= outer[::2]).all()
    assert (inner[1::2] <= outer[1::2]).all()


@settings(max_examples=40)
@given(discrete_models())
def test_bounds_with_an_exposure_limit_contain_the_truth(model):
    assert_contains(model.analyse(exposure_limit=model.kappa), "sharp", model.true_means())


@settings(max_examples=30)
@given(discrete_models())
def test_bounds_for_the_treated_and_the_untreated_contain_their_truths(model):
    for target, arms in {"treated": slice(1, None), "untreated": slice(1)}.items():
        assert_contains(model.analyse(target=target), "sharp", model.true_means(arms))


@pytest.mark.parametrize("side", [0, 1])
def test_a_confounder_almost_equal_to_the_treatment_reaches_each_sharp_bound(side):
    gamma, observed = 2.0, np.array([[0.2, 0.3], [0.6, 0.8]])
    pull = gamma if side else 1 / gamma
    risk = np.empty((2, 2, 2))
    risk[:, 0, 0], risk[:, 1, 1] = observed.T
    risk[:, 0, 1] = np.minimum(observed[:, 1] * pull, 1)
    risk[:, 1, 0] = np.minimum(observed[:, 0] / pull, 1)
    joint = np.array([[0.3, 0.1], [0.2, 0.4]])[:, None, :] * (np.eye(2) + 1e-4)
    model = Model(joint / joint.sum(), risk)
    fit, (control, treated) = model.analyse(), model.true_means()
    assert model.gamma == pytest.approx(gamma)
    reached = ends(fit, "sharp", "mean")[[1 - side, 2 + side]]
    assert reached == pytest.approx([control, treated], rel=0.01)
    assert ends(fit, "sharp", "ratio")[side] == pytest.approx(treated / control, rel=0.01)


def test_the_joint_factor_applies_within_rows_and_not_to_the_standardised_ratio():
    arms = np.array([0.4, 0.6])[:, None] * np.array([[0.1, 0.9], [0.9, 0.1]])
    hidden = np.array([[0.95, 0.05], [0.05, 0.95]])
    risk = np.array([[0.4, 0.05], [0.05, 0.4]])[:, None, :] * np.array([1, 2])[:, None]
    model = Model(arms[:, None, :] * hidden, risk)
    fit, truth = model.analyse(exposure_limit=19), model.true_means()
    shortcut = rows(fit, "sharp", "ratio")["estimate"].item() / (2 * 19 / (2 + 19 - 1))
    assert shortcut == pytest.approx(1.338, abs=5e-4)
    assert truth[1] / truth[0] == pytest.approx(0.937, abs=5e-4)
    assert_contains(fit, "sharp", truth)


def test_example_2_of_the_paper():
    result = bf.bounds_from_means(0.06, 0.25, (1, 2), share_treated=0.5)
    assert ends(result, "corollary1", "difference") == pytest.approx([-0.47, -0.005])
    assert ends(result, "corollary1", "ratio") == pytest.approx([0.06, 0.96])
    assert ends(result, "sharp", "difference") == pytest.approx([-0.33, -0.0975])
    assert ends(result, "sharp", "ratio") == pytest.approx([0.12, 0.48])
    assert result.tidy()["conf_low"].isna().all()


def test_the_cap_limits_the_sharp_bounds_but_not_corollary_1():
    result = bf.bounds_from_means(0.8, 0.6, 2, share_treated=0.5)
    assert ends(result, "sharp", "difference") == pytest.approx([-0.2, 0.45])
    assert ends(result, "sharp", "ratio") == pytest.approx([0.75, 2])
    assert ends(result, "corollary1", "mean")[-1] == pytest.approx(1.6)


def test_published_means_without_a_share_treated_give_no_sharp_bounds():
    assert set(bf.bounds_from_means(3, 2, 1.5).tidy()["method"]) == {"unconfounded", "corollary1"}


@pytest.mark.parametrize(
    ("bounds", "offer"),
    [
        ((1.2, 2), "bounds=(1, 2)"),
        ((2, 1), "bounds=(1, 2)"),
        ((0, 2), "bounds=(1, 2)"),
        (0.5, "bounds=(0.5, 1)"),
        (np.nan, "bounds=2"),
        (np.inf, "bounds=(1, 2)"),
        ("2", "bounds=2"),
        (True, "bounds=2"),
    ],
)
def test_impossible_bounds_get_the_rule_and_the_nearest_meaning(bounds, offer):
    with pytest.raises(bf.InputError, match="0 < Λ_L ≤ 1 ≤ Λ_H") as caught:
        bf.bounds_from_means(0.1, 0.2, bounds)
    assert offer in str(caught.value)


@pytest.mark.parametrize(
    "arguments", [(0, 0.2, 2), (-1, 0.2, 2), (np.nan, 0.2, 2), (0.1, 0.2, 2, 50), (0.1, "a", 2)]
)
def test_impossible_published_figures_are_refused(arguments):
    with pytest.raises(bf.InputError):
        bf.bounds_from_means(*arguments)
