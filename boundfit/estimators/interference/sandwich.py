"""The variance of a regression's score when neighbours' outcomes depend on each other.

With row scores S, it is the expectation of S'(I + W)S: under a correct auto-model, the scores of
people with no tie are uncorrelated. Each product of two neighbours' scores is replaced by its
expectation under the fit. That keeps the mean and sheds noise that, around hubs, would often make
the matrix indefinite.

`design` holds each person's columns, and `feedback` what one more unit of a neighbour's outcome
adds to their row.
"""

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

from boundfit.core.arrays import Array


def logistic_score_variance(
    design: Array, feedback: Array, y: Array, eta: Array, theta: float, ties: sparse.csr_array
) -> Array:
    """Average each tie's product over its two outcomes, given everybody else's."""
    one, other = sparse.triu(ties).nonzero()
    # The four pairs of outcomes, down the first axis.
    y_one, y_other = np.array([[0.0, 0, 1, 1], [0, 1, 0, 1]])[..., None]
    alone_one, alone_other = eta[one] - theta * y[other], eta[other] - theta * y[one]
    chance = softmax(y_one * alone_one + y_other * alone_other + theta * y_one * y_other, axis=0)
    product = chance * (y_one - expit(alone_one + theta * y_other))
    product *= y_other - expit(alone_other + theta * y_one)
    # A change in either outcome moves the other person's row along `feedback`.
    moved_one, moved_other = y_one - y[one], y_other - y[other]
    along = np.bincount(one, (product * moved_one).sum(axis=0), len(y))
    along += np.bincount(other, (product * moved_other).sum(axis=0), len(y))
    pairs = sparse.csr_array((product.sum(axis=0), (one, other)), ties.shape)
    half = design.T @ (pairs @ design) + np.outer(along @ design, feedback)
    half += (product * moved_one * moved_other).sum() * np.outer(feedback, feedback)
    risk = expit(eta)
    return (design.T * (risk * (1 - risk))) @ design + half + half.T


def gaussian_score_variance(
    design: Array, feedback: Array, variance: float, theta: float, ties: sparse.csr_array
) -> Array:
    """Neighbours' residuals have the covariance −θ s², and each enters the other's row."""
    # For neighbours, E[r_i r_j x_i x_j'] = s² E[−θ x_i x_j' + r_j x_i f'], by Stein's lemma.
    own = design.T @ (design - theta * (ties @ design))
    return variance * (own + variance * ties.nnz * np.outer(feedback, feedback))


def unequal_variance_factor(design: Array, residual: Array, variance: float) -> Array:
    """F such that F F' s² is a heteroskedasticity-robust variance of the score; I if all are alike.

    The design has orthonormal columns. A residual shows only 1 − leverage of its person's
    variance, and s² makes up the rest.
    """
    leverage = np.einsum("ij,ij->i", design, design)
    values, vectors = np.linalg.eigh((design.T * (residual**2 / variance + leverage)) @ design)
    return (vectors * np.sqrt(np.maximum(values, 1e-12))) @ vectors.T
