"""Auto-models worked out by enumeration or dense algebra, to test the fast ones against."""

import itertools
from dataclasses import replace

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.special import softmax

from benchmarks.interference_worlds import contrasts
from boundfit.core.families import FAMILIES
from boundfit.estimators.interference.automodel import AutoModel, NetworkFit
from boundfit.estimators.interference.gibbs import Sampler
from boundfit.estimators.interference.network_effects import NetworkEstimator
from boundfit.estimators.interference.people import People
from boundfit.estimators.interference.regression import Regression
from boundfit.inference.resampling import Inference
from boundfit.models.glm import fit_glm
from boundfit.models.outcome.regression import Scale

RING = nx.to_numpy_array(nx.cycle_graph(6))
RING_COVARIATE = np.array([1.0, 0, 0, 1, 1, 0])
# A hub, a triangle, a leaf and somebody isolated.
UNEVEN = nx.to_numpy_array(
    nx.Graph([(0, 1), (0, 2), (0, 3), (0, 4), (1, 2), (4, 5)]), nodelist=range(6)
)
UNEVEN = np.pad(UNEVEN, (0, 1))


def vectors(n):
    return np.array(list(itertools.product((0.0, 1.0), repeat=n)))


def joint(w, eta, theta):
    """Every outcome vector, and its auto-logistic probability."""
    y = vectors(len(w))
    return y, softmax(y @ eta + theta * np.einsum("si,ij,sj->s", y, w, y) / 2)


def logistic_means(w, eta, theta):
    y, probability = joint(w, eta, theta)
    return probability @ y


def gaussian_means(w, eta, theta):
    return np.linalg.solve(np.eye(len(w)) - theta * w, eta)


def policy_effects(unit_means, n, share, reference):
    """The three effects, summing over every assignment of treatments."""
    assignments = vectors(n)
    means = np.array([unit_means(a) for a in assignments])

    def mean(own, alpha):
        chances = np.where(assignments == 1, alpha, 1 - alpha)
        return np.mean(
            [
                (np.delete(chances, i, axis=1).prod(axis=1) * (assignments[:, i] == own))
                @ means[:, i]
                for i in range(n)
            ]
        )

    return contrasts(mean, share, reference)


def known_model(family, base, slopes, variance=None):
    """A regression with chosen coefficients: `base` is each person's part, with a slope of 1."""
    fit = fit_glm(np.ones((2, 1)), np.array([0.0, 1]), np.ones(2), FAMILIES[family])
    fit = replace(fit, coefficients=np.array([1.0, *slopes]))
    regression = Regression("y", fit, Scale(fit.family), base[:, None], base[:, None], 0 * base, ())
    return NetworkFit(regression, np.eye(len(slopes) + 1), variance, None)


def known_network(w, fitted, as_share=False, front_door=None, chains=4000):
    ties, zeros = sparse.csr_array(w), np.zeros(len(w))
    people = People.among(
        ties.dot, treated=zeros, outcome=zeros, mediator=None, own={}, peers={}, as_share=as_share
    )
    auto = AutoModel("y", zeros, people, ties, Sampler(ties), fitted)
    return NetworkEstimator(auto, front_door, chains, Inference(0, 0.95, 1), intervals=False)
