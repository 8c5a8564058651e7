import numpy as np
import pandas as pd
import pytest

import boundfit as bf
from boundfit.limits.tipping import first_crossing
from tests.helpers import NUMBERS, ends, limits, rows, run


@pytest.fixture(scope="module")
def common_outcome():
    rng = np.random.default_rng(3)
    x, a = rng.normal(size=1500), rng.integers(2, size=1500)
    return pd.DataFrame({"x": x, "a": a, "y": rng.binomial(1, 1 / (1 + np.exp(-x - 1.5 * a)))})


def test_the_thresholds_for_a_rare_outcome_with_a_ratio_of_3_9():
    points = bf.bounds_from_means(0.0039, 0.001, share_treated=0.3).tipping_point(term="ratio")
    assert points["method"].tolist() == ["corollary1", "sharp"]
    assert points["gamma"].tolist() == pytest.approx([1.975, 3.9], abs=5e-4)
    assert points["gamma_conf"].isna().all()


def test_with_equal_limits_on_both_links_the_bound_tips_at_the_e_value():
    result = bf.bounds_from_means(0.0039, 0.001, 7.263034, 0.3, exposure_limit=7.263034)
    assert ends(result, "sharp", "ratio")[0] == pytest.approx(1, abs=1e-6)


def test_a_weak_link_to_the_treatment_can_never_tip_the_bound():
    result = bf.bounds_from_means(0.39, 0.1, share_treated=0.5, exposure_limit=1.5)
    assert rows(result.tipping_point(), "sharp", "ratio")["gamma"].item() == np.inf


@pytest.mark.parametrize(("term", "null"), [("ratio", None), ("difference", 0.1), ("ratio", 2.5)])
def test_at_the_tipping_point_the_bound_and_the_limit_equal_the_null(common_outcome, term, null):
    fit = run(common_outcome, formula="y ~ a + x", bounds=None, n_boot=400)
    for point in fit.tipping_point(null, term=term).itertuples():
        side = int(point.estimate < point.null)
        at_bound, at_limit = (
            run(common_outcome, formula="y ~ a + x", bounds=gamma, n_boot=400)
            for gamma in (point.gamma, point.gamma_conf)
        )
        assert 1 < point.gamma_conf < point.gamma
        assert ends(at_bound, point.method, term)[side] == pytest.approx(point.null, abs=1e-6)
        assert limits(at_limit, point.method, term)[side] == pytest.approx(point.null, abs=1e-6)
    assert fit.model.fittedvalues.max() * point.gamma > 1, "the cap should be active"


def test_a_sensitivity_table_equals_refitting_at_each_gamma(common_outcome):
    options = {"covariates": "x", "n_boot": 200}
    table = run(common_outcome, **options).sensitivity([1, 1.3, 4], exposure_limit=[2, 5])
    for (gamma, kappa), part in table.groupby(["gamma", "exposure_limit"]):
        refit = run(common_outcome, bounds=gamma, exposure_limit=kappa, **options).tidy()
        assert part["method"].tolist() == refit["method"].tolist()
        np.testing.assert_allclose(part[NUMBERS], refit[NUMBERS], atol=1e-12)


def test_without_bounds_no_gamma_is_invented(common_outcome):
    fit = run(common_outcome, bounds=None)
    assert fit.gamma is None
    assert set(fit.tidy()["method"]) == {"unconfounded"}
    assert "Tipping point" in str(fit)


def test_the_first_of_several_crossings_is_found():
    assert first_crossing(lambda gamma: (gamma - 1.5) * (gamma - 2)) == pytest.approx(1.5)


def test_another_null_needs_its_term():
    with pytest.raises(bf.InputError, match="term="):
        bf.bounds_from_means(0.2, 0.1).tipping_point(1.2)
