import numpy as np
import pytest
from scipy import stats

from boundfit.inference.intervals import Sampled, critical_value, interval

NORMAL = stats.norm.ppf(np.arange(1, 20_000) / 20_000)


def test_imbens_and_manskis_critical_values():
    expected = [1.959964, 1.769713, 1.681477, 1.646146]
    assert critical_value(np.array([0, 0.5, 1, 2]), 0.95) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("level", [0.5, 0.8, 0.999])
def test_the_critical_value_solves_its_equation(level):
    widths = np.array([0, 0.1, 1, 3])
    found = critical_value(widths, level)
    assert stats.norm.cdf(found + widths) - stats.norm.cdf(-found) == pytest.approx(level)


def test_normal_replicates_of_a_point_give_students_interval():
    point = Sampled(np.array(3.0), 2 * NORMAL, df=7)
    assert interval(point, point, 0.95) == pytest.approx(stats.t.interval(0.95, 7, 3, 2), abs=1e-3)


def test_bounds_far_apart_get_one_sided_limits():
    limits = interval(Sampled(np.array(0.0), NORMAL), Sampled(np.array(50.0), NORMAL), 0.95)
    assert limits == pytest.approx([-1.644854, 51.644854], abs=1e-3)


def test_too_few_replicates_for_the_tail_do_not_shorten_the_interval():
    point = Sampled(np.array(0.0), np.array([-1.0, 0.0, 1.0]))
    assert interval(point, point, 0.95) == pytest.approx([-1.959964, 1.959964])
