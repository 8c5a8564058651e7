"""Gibbs sampling of an auto-model, in which a person's log odds or mean is η_i + θ (Wy)_i.

People of one colour have no ties among them, so they can be updated at once; updating everybody
at once would give the wrong joint distribution. Arrays are (person, chain, alternative), in single
precision. Chains are independent, and the alternatives of a chain share its random numbers.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import sparse

from boundfit.arrays import Array

MAX_BURN_IN = 1000
# Chains from opposite starts have met when they differ by this much for the average person.
_MET = 5e-4


def colour(ties: sparse.csr_array, order: Array) -> Array:
    """Give each person, in turn, the lowest colour that no neighbour has."""
    starts, neighbours = ties.indptr.tolist(), ties.indices.tolist()
    colours = [-1] * len(order)
    for person in order.tolist():
        taken = {colours[other] for other in neighbours[starts[person] : starts[person + 1]]}
        colours[person] = next(free for free in range(len(taken) + 1) if free not in taken)
    return np.array(colours)


def times(matrix: sparse.csr_array, values: Array) -> Array:
    """The matrix times values of any shape, whose first axis is people."""
    return (matrix @ values.reshape(len(values), -1)).reshape(-1, *values.shape[1:])


class Sampler:
    """A network arranged for sweeps, with each colour's people side by side."""

    def __init__(self, ties: sparse.csr_array) -> None:
        colours = colour(ties, np.argsort(-np.diff(ties.indptr), kind="stable"))
        self.order = np.argsort(colours, kind="stable")
        self.place = np.argsort(self.order)
        arranged = ties[self.order][:, self.order].astype(np.float32)
        edges = np.append(0, np.cumsum(np.bincount(colours)))
        self.blocks = [(slice(*ends), arranged[slice(*ends)]) for ends in pairwise(edges)]

    def _arranged(self, values: Array) -> Array:
        return np.ascontiguousarray(values[self.order], dtype=np.float32)

    def _sweep(
        self, state: Array, eta: Array, theta: Array, rng: np.random.Generator, spread: float | None
    ) -> Iterator[tuple[slice, sparse.csr_array, Array]]:
        """Update each colour, then give its rows, their ties and their conditional predictors."""
        theta = theta.astype(np.float32)
        for rows, ties in self.blocks:
            predictor = times(ties, state)
            predictor *= theta
            predictor += eta[rows]
            shape = (*predictor.shape[:2], 1)
            if spread is None:
                np.greater(predictor, _logistic_noise(rng, shape), out=state[rows])
            else:
                state[rows] = predictor + spread * rng.standard_normal(shape, np.float32)
            yield rows, ties, predictor

    def _advance(
        self,
        state: Array,
        eta: Array,
        theta: Array,
        rng: np.random.Generator,
        sweeps: int,
        spread: float | None = None,
    ) -> None:
        for _ in range(sweeps):
            for _ in self._sweep(state, eta, theta, rng, spread):
                pass

    def draw(
        self,
        start: Array,
        eta: Array,
        theta: Array,
        rng: np.random.Generator,
        sweeps: int,
        spread: float | None = None,
    ) -> Array:
        """The state after some sweeps: auto-Gaussian with a `spread`, and else auto-logistic."""
        state = self._arranged(start)
        self._advance(state, self._arranged(eta), theta, rng, sweeps, spread)
        return state[self.place]

    def burn_in(
        self, eta: Array, theta: Array, rng: np.random.Generator, spread: float | None = None
    ) -> int | None:
        """How many sweeps chains from all 0 and all 1 take to meet; None if they do not.

        The two share their random numbers. With θ ≥ 0 a chain from any other start stays between
        them, so once they have met the start no longer matters.
        """
        eta = self._arranged(eta)
        state = np.zeros((*eta.shape[:2], 2), np.float32)
        state[..., 1] = 1
        for sweeps in range(1, MAX_BURN_IN + 1):
            self._advance(state, eta, theta, rng, 1, spread)
            if np.abs(state[..., 1] - state[..., 0]).mean() <= _MET:
                return sweeps
        return None

    def risks(
        self,
        eta: Array,
        theta: Array,
        *,
        sign: Array,
        own: Array,
        pull: Array,
        rng: np.random.Generator,
        burn_in: int,
        sweeps: int,
    ) -> tuple[Array, Array]:
        """Each person's auto-logistic risk as things are, and with their own treatment switched.

        Switching person i adds sign_i own_i to η_i, and sign_i pull_j to each neighbour's η_j. That
        multiplies the joint density by exp(sign_i (own_i y_i + Σ_j pull_j y_j)), which involves
        only i and their neighbours, so one chain serves everybody's switch by reweighting.
        """
        eta, sign, pull = self._arranged(eta), self._arranged(sign), self._arranged(pull)
        state = np.zeros_like(eta)
        state[:, 1::2] = 1
        self._advance(state, eta, theta, rng, burn_in)
        # Measuring from the first state keeps the weights of a hub within range.
        first = state.copy()
        pulled = np.zeros_like(state)
        plain = np.zeros_like(state)
        weights, weighted = np.zeros((2, 2, *state.shape), np.float32)
        with np.errstate(over="ignore"):
            for sweep in range(sweeps):
                for rows, ties, predictor in self._sweep(state, eta, theta, rng, None):
                    np.subtract(state[rows], first[rows], out=pulled[rows])
                    pulled[rows] *= pull[rows]
                    weight = times(ties, pulled)
                    weight *= sign[rows]
                    np.exp(weight.clip(-40, 40, out=weight), out=weight)
                    risk = np.exp(np.negative(predictor, out=predictor), out=predictor)
                    risk += 1
                    plain[rows] += np.reciprocal(risk, out=risk)
                    half = 2 * sweep // sweeps
                    weights[half, rows] += weight
                    weighted[half, rows] += np.multiply(weight, risk, out=weight)
        odds_ratio = np.exp((sign * self._arranged(own)).clip(-40, 40))

        def switched(risk: Array) -> Array:
            return risk * odds_ratio / (np.maximum(1 - risk, 0) + risk * odds_ratio)

        whole = switched(weighted.sum(axis=0) / weights.sum(axis=0))
        # A ratio of sums is biased by a term in 1 / sweeps, which is twice as large in each half.
        unbiased = 2 * whole - switched(weighted / weights).mean(axis=0)
        return (plain / sweeps)[self.place], unbiased[self.place]


def _logistic_noise(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    noise = rng.random(shape, np.float32)
    np.maximum(noise, np.float32(2**-25), out=noise)
    noise /= 1 - noise
    return np.log(noise, out=noise)
