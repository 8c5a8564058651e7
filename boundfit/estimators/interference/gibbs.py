"""Gibbs sampling of an auto-model, in which a person's log odds or mean is η_i + θ (Wy)_i.

People of one colour have no ties among them, so they can be updated at once; updating everybody
at once would give the wrong joint distribution. Arrays are (person, chain, alternative), in single
precision. Chains are independent, and the alternatives of a chain share its random numbers.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import sparse

from boundfit.core.arrays import Array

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

    def _updates(
        self,
        state: Array,
        eta: Array,
        theta: Array,
        rng: np.random.Generator,
        spread: float | None = None,
    ) -> Iterator[Array]:
        """Update the colours in turn, for ever, giving each one's 2 p − 1 or Gaussian mean."""
        # 2 expit(h) − 1 = tanh(h / 2), which is one fast call and never overflows.
        factor = np.float32(0.5 if spread is None else 1)
        eta, theta = factor * eta, factor * theta.astype(np.float32)
        columns, shape = state.reshape(len(state), -1), (*state.shape[:2], 1)
        while True:
            if spread is None:
                noise = _signed_uniform(rng, shape)
            else:
                noise = spread * rng.standard_normal(shape, np.float32)
            for rows, ties in self.blocks:
                conditional = (ties @ columns).reshape(-1, *state.shape[1:])
                conditional *= theta
                conditional += eta[rows]
                if spread is None:
                    np.greater(np.tanh(conditional, out=conditional), noise[rows], out=state[rows])
                else:
                    np.add(conditional, noise[rows], out=state[rows])
                yield conditional

    def _advance(self, updates: Iterator[Array], sweeps: int) -> None:
        for _ in range(sweeps * len(self.blocks)):
            next(updates)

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
        self._advance(self._updates(state, self._arranged(eta), theta, rng, spread), sweeps)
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
        updates = self._updates(state, eta, theta, rng, spread)
        for sweeps in range(1, MAX_BURN_IN + 1):
            self._advance(updates, 1)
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
        updates = self._updates(state, eta, theta, rng)
        self._advance(updates, burn_in)
        # Measuring from the first state keeps the weights of a hub within range.
        first = state.copy()
        pulled = np.zeros_like(state)
        plain = np.zeros_like(state)
        weights, weighted = np.zeros((2, 2, *state.shape), np.float32)
        for sweep in range(sweeps):
            half = 2 * sweep // sweeps
            for rows, ties in self.blocks:
                risk = next(updates)
                risk += 1
                risk /= 2
                plain[rows] += risk
                np.subtract(state[rows], first[rows], out=pulled[rows])
                pulled[rows] *= pull[rows]
                weight = times(ties, pulled)
                weight *= sign[rows]
                np.exp(weight.clip(-40, 40, out=weight), out=weight)
                weights[half, rows] += weight
                weighted[half, rows] += np.multiply(weight, risk, out=weight)
        odds_ratio = np.exp((sign * self._arranged(own)).clip(-40, 40))

        def switched(risk: Array) -> Array:
            return risk * odds_ratio / (np.maximum(1 - risk, 0) + risk * odds_ratio)

        whole = switched(weighted.sum(axis=0) / weights.sum(axis=0))
        # A ratio of sums is biased by a term in 1 / sweeps, which is twice as large in each half.
        unbiased = 2 * whole - switched(weighted / weights).mean(axis=0)
        return (plain / sweeps)[self.place], unbiased[self.place]


def _signed_uniform(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Uniform from −1 to 1. Splitting raw 64-bit words is faster than `Generator.random`."""
    size = math.prod(shape)
    words = rng.bit_generator.random_raw(size // 2 + 1).view(np.int32)[:size]
    noise = words.astype(np.float32).reshape(shape)
    noise *= 2.0**-31
    return noise
