import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from boundfit.estimators.interference.gibbs import Sampler, colour
from tests.estimators.interference.exact import RING, RING_COVARIATE, UNEVEN, joint, logistic_means

RING_MEANS = {
    (0, 0, 0, 0, 0, 0): [0.444584, 0.337386, 0.338259, 0.455284, 0.456157, 0.348003],
    (1, 1, 1, 1, 1, 1): [0.812894, 0.732169, 0.732555, 0.817975, 0.818360, 0.739117],
    (1, 0, 0, 0, 0, 0): [0.653346, 0.426837, 0.346477, 0.456982, 0.465217, 0.438410],
}


def ring_eta(a):
    return -1 + 0.8 * np.array(a) + 0.3 * RING @ a + 0.5 * RING_COVARIATE


def draws(w, eta, theta, count, spread=None):
    start, rng = np.zeros((len(w), count, 1)), np.random.default_rng(0)
    sampler = Sampler(sparse.csr_array(w))
    return sampler.draw(start, eta[:, None, None], np.array([theta]), rng, 20, spread)[..., 0]


@settings(max_examples=30)
@given(st.integers(2, 40), st.floats(0, 1), st.integers(0, 99))
def test_neighbours_never_share_a_colour(people, density, seed):
    ties = sparse.csr_array(nx.to_scipy_sparse_array(nx.gnp_random_graph(people, density, seed)))
    colours = colour(ties, np.random.default_rng(seed).permutation(people))
    one, other = ties.nonzero()
    assert (colours[one] != colours[other]).all()
    assert 0 <= colours.min() <= colours.max() <= np.diff(ties.indptr).max()


@pytest.mark.parametrize("a", RING_MEANS)
def test_ring_means_and_those_with_one_person_switched(a):
    assert logistic_means(RING, ring_eta(a), 0.4) == pytest.approx(RING_MEANS[a], abs=1e-6)
    column = np.ones((6, 2000, 1))
    as_is, switched = Sampler(sparse.csr_array(RING)).risks(
        ring_eta(a)[:, None, None] * column,
        np.array([0.4]),
        sign=(1 - 2 * np.array(a))[:, None, None] * column,
        own=0.8 * column,
        pull=0.3 * column,
        rng=np.random.default_rng(0),
        burn_in=10,
        sweeps=40,
    )
    assert as_is.mean(axis=(1, 2)) == pytest.approx(RING_MEANS[a], abs=1e-3)
    expected = [logistic_means(RING, ring_eta(abs(a - np.eye(6)[i])), 0.4)[i] for i in range(6)]
    assert switched.mean(axis=(1, 2)) == pytest.approx(expected, abs=1e-3)


def test_ring_pairs_show_that_neighbours_are_not_updated_at_once():
    y = draws(RING, ring_eta(np.ones(6)), 0.4, 100_000)
    assert (y[0] * y[1]).mean() == pytest.approx(0.607733, abs=0.005)


@pytest.mark.parametrize("theta", [-0.8, 0.7])
def test_draws_follow_the_whole_joint_distribution(theta):
    eta = np.linspace(-1, 0.5, 7)
    cells = (2 ** np.arange(6, -1, -1) @ draws(UNEVEN, eta, theta, 50_000)).astype(int)
    expected = 50_000 * joint(UNEVEN, eta, theta)[1]
    chi_square = ((np.bincount(cells, minlength=128) - expected) ** 2 / expected).sum()
    assert chi_square < 127 + 4 * np.sqrt(2 * 127)


def test_gaussian_draws_have_the_models_covariance():
    y = draws(UNEVEN, np.zeros(7), 0.25, 50_000, spread=2.0)
    assert np.cov(y) == pytest.approx(4 * np.linalg.inv(np.eye(7) - 0.25 * UNEVEN), abs=0.15)


@pytest.mark.parametrize(("theta", "mixes"), [(0.4, True), (2.5, False), (-3.0, False)])
def test_chains_from_opposite_starts_meet_only_if_dependence_is_weak(theta, mixes):
    ties = sparse.csr_array(nx.to_scipy_sparse_array(nx.grid_2d_graph(12, 12, periodic=True)))
    eta = np.full((144, 2, 1), -2 * theta)
    met = Sampler(ties).burn_in(eta, np.array([theta]), np.random.default_rng(0))
    assert (met is not None) == mixes
