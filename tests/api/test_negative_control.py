import pickle

import numpy as np
import pytest

from benchmarks.limits import World
from boundfit import InputError, elicit
from tests.helpers import rows, run

DESIGN = {"covariates": ["x"], "cluster": "home", "target": "treated", "n_boot": 200}


@pytest.fixture(scope="module")
def data():
    """A hidden u moves the odds of treatment about 2-fold, and trebles the risk of injury."""
    rng, d = np.random.default_rng(1), World("event").draw(8000, 0)
    u = rng.binomial(1, np.where(d.a, 2 / 3, 1 / 3))
    injury, unrelated = rng.binomial(1, 0.1 * 3.0**u), rng.binomial(1, 0.3, len(d))
    return d.assign(injury=injury, unrelated=unrelated, height=u + d.z, home=d.index // 2)


def test_it_is_the_tipping_point_of_the_same_analysis_of_that_outcome(data):
    found = run(data, **DESIGN).negative_control("injury").iloc[0]
    for name, limit in {"gamma": 2, "treatment_odds": elicit(treatment_odds=2)}.items():
        same = run(data, outcome="injury", bounds=limit, **DESIGN)
        expected = rows(same.tipping_point(), "sharp", "ratio")[["gamma", "gamma_conf"]].iloc[0]
        assert found[[name, f"{name}_conf"]].tolist() == pytest.approx(expected.tolist())
    assert 1.2 < found.gamma_conf < found.gamma < 3
    assert 1.2 < found.treatment_odds_conf < found.treatment_odds < 2


def test_an_unconfounded_outcome_needs_no_confounding(data):
    found = run(data, **DESIGN).negative_control("unrelated").iloc[0]
    assert found.gamma_conf == found.treatment_odds_conf == 1


def test_an_outcome_of_either_sign_gives_a_difference(data):
    found = run(data, **DESIGN).negative_control("height").iloc[0]
    assert found.term == "difference"
    assert found.gamma == pytest.approx(found.estimate)


def test_a_pickle_does_not_hold_the_frame(data):
    fit = run(data, **DESIGN)
    again = pickle.loads(pickle.dumps(fit))
    with pytest.raises(InputError, match="data="):
        again.negative_control("injury")
    assert again.negative_control("injury", data=data).equals(fit.negative_control("injury"))
    with pytest.raises(InputError, match="own outcome"):
        fit.negative_control("y")
