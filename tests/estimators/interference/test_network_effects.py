from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import expit

from boundfit.estimators.interference.network_effects import FrontDoor
from boundfit.estimators.interference.policies import Policies
from tests.estimators.interference import exact
from tests.estimators.interference.exact import (
    RING,
    RING_COVARIATE,
    UNEVEN,
    known_model,
    known_network,
)

BASE = np.linspace(-1.5, 0, 7)


def estimates(estimator, share, reference):
    (table,) = estimator.effects(Policies((share,), reference)).methods.values()
    return table["estimate"][0], table["simulation_error"][0]


def eta_of(a, slopes, as_share):
    exposure = UNEVEN @ a / (np.maximum(UNEVEN.sum(axis=1), 1) if as_share else 1)
    return BASE + np.column_stack([a, exposure, a * exposure])[:, : len(slopes)] @ slopes


def test_ring_effects():
    ring = known_network(RING, known_model("binomial", 0.5 * RING_COVARIATE - 1, [0.8, 0.3, 0.4]))
    found, noise = estimates(ring, 0.5, 0.0)
    assert (abs(found - [0.196590, 0.101920, 0.200214]) < 3.5 * noise).all()
    assert noise.max() < 1e-3
    assert estimates(ring, 1.0, 0.0)[0][2] == pytest.approx(0.775512 - 0.396612, abs=1e-3)


@pytest.mark.parametrize(
    ("slopes", "theta", "as_share", "share", "reference"),
    [
        ([0.8, 0.3], 0.6, False, 0.0, 1.0),
        ([1.5, -0.9], 0.8, False, 0.3, 0.6),
        ([0.5, 1.2, -0.8], 0.7, True, 1.0, 0.2),
        ([-1.0, 0.4, 0.5], -0.9, False, 0.7, 0.0),
    ],
)
def test_logistic_effects_equal_enumeration(slopes, theta, as_share, share, reference):
    truth = exact.policy_effects(
        lambda a: exact.logistic_means(UNEVEN, eta_of(a, slopes, as_share), theta),
        7,
        share,
        reference,
    )
    model = known_model("binomial", BASE, [*slopes, theta])
    found, noise = estimates(known_network(UNEVEN, model, as_share), share, reference)
    assert (abs(found - truth) < 3.5 * noise + 1e-4).all()
    assert noise.max() < 2e-3


@pytest.mark.parametrize("as_share", [False, True])
@pytest.mark.parametrize("slopes", [[0.8, 0.3], [0.5, 1.2, -0.8]])
def test_gaussian_effects_are_exact_on_a_small_network(slopes, as_share):
    truth = exact.policy_effects(
        lambda a: exact.gaussian_means(UNEVEN, eta_of(a, slopes, as_share), 0.3), 7, 0.7, 0.2
    )
    model = known_model("gaussian", BASE, [*slopes, 0.3], variance=1.0)
    found, noise = estimates(known_network(UNEVEN, model, as_share, chains=3), 0.7, 0.2)
    assert found == pytest.approx(truth, abs=1e-9)
    assert not noise.any()


def test_probes_find_the_direct_effect_on_a_large_network():
    w = nx.to_numpy_array(nx.barabasi_albert_graph(400, 2, seed=0))
    gain = np.linalg.inv(np.eye(400) - 0.07 * w)
    model = known_model("gaussian", np.zeros(400), [1.0, 0.5, 0.07], variance=1.0)
    found, noise = estimates(known_network(w, model, chains=32), 0.5, 0.0)
    assert abs(found[0] - np.trace(gain + 0.5 * gain @ w) / 400) < 3 * noise[0] < 0.02
    assert found[2] == pytest.approx((gain @ (0.5 + 0.25 * w.sum(axis=1))).mean())


def test_simulation_error_is_the_spread_over_seeds():
    ring = known_network(RING, known_model("binomial", RING_COVARIATE - 1, [0.8, 0.3, 0.4]))
    ring = replace(ring, chains=50)
    seeded = (replace(ring, inference=replace(ring.inference, seed=seed)) for seed in range(60))
    found, noise = np.moveaxis([estimates(each, 0.5, 0.0) for each in seeded], 1, 0)
    assert found.std(axis=0) == pytest.approx(noise.mean(axis=0), rel=0.3)


@pytest.mark.parametrize("family", ["binomial", "gaussian"])
def test_front_door_recovers_the_effects_that_a_hidden_cause_confounds(family):
    """Each person's U raises their treatment and outcome; the models get only what is observed."""
    path, theta, hidden = nx.to_numpy_array(nx.path_graph(3)), 0.4, np.array([0.0, 1.0])
    uptake = expit(2 * hidden - 1)

    def outcome(m, exposure, u):
        return -2 + 1.5 * m + 0.5 * exposure + 2 * u + 0.7 * m * u

    means = exact.logistic_means if family == "binomial" else exact.gaussian_means
    truth = exact.policy_effects(
        lambda a: outcome(means(path, 2 * a - 1, theta), path @ a, 0.5), 3, 0.4, 0.1
    )
    low, high = (chance @ hidden / chance.sum() for chance in (1 - uptake, uptake))
    slopes = [2 * (high - low), 0.5, 0, 1.5 + 0.7 * low, 0.7 * (high - low), 0, 0]
    door = FrontDoor(
        known_model("gaussian", np.full(3, 2 * low - 2), slopes, variance=1.0),
        known_model("binomial", np.zeros(3), []),
    )
    variance = 1.0 if family == "gaussian" else None
    mediator = known_model(family, np.full(3, -1.0), [2, 0, theta], variance)
    found, noise = estimates(known_network(path, mediator, front_door=door), 0.4, 0.1)
    assert (abs(found - truth) < 3.5 * noise + 1e-6).all()
    assert noise.max() < 0.03


def test_a_binary_outcome_is_averaged_over_a_continuous_mediators_spread():
    gain = np.linalg.inv(np.eye(7) - 0.3 * UNEVEN)
    nodes, weights = hermegauss(60)

    def risks(a):
        mediator = (gain @ (BASE + a))[:, None] + np.sqrt(2 * np.diag(gain))[:, None] * nodes
        return expit(0.8 * mediator) @ weights / weights.sum()

    door = FrontDoor(
        known_model("binomial", np.zeros(7), [0, 0, 0, 0.8, 0, 0, 0]),
        known_model("binomial", np.zeros(7), []),
    )
    mediator = known_model("gaussian", BASE, [1, 0, 0.3], variance=2.0)
    found, _ = estimates(known_network(UNEVEN, mediator, front_door=door, chains=2), 1.0, 0.0)
    assert found == pytest.approx(exact.policy_effects(risks, 7, 1.0, 0.0), abs=1e-5)
