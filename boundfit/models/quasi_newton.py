"""Limited-memory BFGS for many concave problems at once, one in each column."""

from collections.abc import Callable

import numpy as np

from boundfit.core.arrays import Array

_MEMORY = 6
_RENEWALS = (0, 2, 4, 7, 11, 16, 24, 36, 54)


@np.errstate(all="ignore")
def maximise(
    score_at: Callable[[Array, Array], Array],
    weights: Array,
    score: Array,
    diagonal: Array,
    tolerance: float,
    longest: float,
    most_steps: int,
    diagonal_at: Callable[[Array, Array, Array], Array] | None = None,
) -> tuple[Array, Array]:
    """Find where `score_at(weights, position)` is zero, from its value `score` at the origin.

    `diagonal` approximates each Hessian, and `diagonal_at` renews it now and then. A step is no
    longer than `longest`, or than the distance already covered.

    Returns the positions, and the columns that have not converged.
    """
    found = np.zeros_like(score)
    position = np.zeros_like(score)
    running = np.arange(weights.shape[1])
    settled = np.zeros(len(running), dtype=bool)
    history: list[tuple[Array, Array, Array]] = []
    for count in range(most_steps):
        step = _bfgs_step(score, diagonal, history)
        length = np.sqrt(_dots(step, step))
        step *= np.fmin(1, np.maximum(longest, np.sqrt(_dots(position, position))) / length)
        position += step
        # A column keeps its first converged value, however long the others run.
        arrived = (np.maximum(length, np.sqrt(_dots(score, score))) <= tolerance) & ~settled
        found[:, running[arrived]] = position[:, arrived]
        settled |= arrived
        if settled.all():
            break
        if settled.mean() > 0.4:
            keep = np.flatnonzero(~settled)
            running, settled = running[keep], settled[keep]
            weights, position, score, step, diagonal = (
                values.take(keep, axis=1) for values in (weights, position, score, step, diagonal)
            )
            history = [(s.take(keep, 1), c.take(keep, 1), r[keep]) for s, c, r in history]
        previous, score = score, score_at(weights, position)
        if diagonal_at is not None and count in _RENEWALS:
            diagonal = diagonal_at(weights, position, score)
        change = previous - score
        bend = _dots(step, change)
        history = [*history[1 - _MEMORY :], (step, change, np.where(bend > 0, 1 / bend, 0))]
    return found, running[~settled]


def _dots(left: Array, right: Array) -> Array:
    return np.einsum("ij,ij->j", left, right)


def _bfgs_step(score: Array, diagonal: Array, history: list[tuple[Array, Array, Array]]) -> Array:
    """The two-loop recursion, for each replicate (column) at once."""
    step = score.copy()
    shares = []
    for moved, change, reciprocal in reversed(history):
        shares.append(reciprocal * _dots(moved, step))
        step -= shares[-1] * change
    step /= diagonal
    for (moved, change, reciprocal), share in zip(history, reversed(shares), strict=True):
        step += (share - reciprocal * _dots(change, step)) * moved
    return step
