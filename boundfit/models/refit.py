"""Refit a model under a block of bootstrap weights at once.

A replicate lies near the full fit, in whose coordinates the Hessian is near the identity. So the
block's scores are two matrix products, in single precision, and limited-memory BFGS learns what is
left of each replicate's own Hessian. A replicate that lags is finished by the double-precision
Newton's method of the full fit, and one that fails there raises an error.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from boundfit.core.arrays import Array
from boundfit.core.errors import ConvergenceError
from boundfit.models.glm import GlmFit, newton
from boundfit.models.quasi_newton import maximise

# A replicate has converged when its next step, which is then taken, is this many standard errors.
TOLERANCE = 2e-3
_MAX_STEPS = 60
_WIDE = 50
# Single precision serves while standard errors are this large, relative to the values themselves.
_COARSE_ENOUGH = 5e-5
_TILE_VALUES = 2**16


def tiles(rows: int, replicates: int) -> Iterator[slice]:
    """Runs of rows whose values, for a block of replicates, stay in the cache."""
    height = max(_TILE_VALUES // replicates, 128)
    return (slice(start, start + height) for start in range(0, rows, height))


class Refitter:
    """Called with (rows, replicates) weights, gives each replicate's shift from the full fit.

    The shifts are (coefficients, replicates), in the coordinates of `fit.design`.
    """

    def __init__(self, fit: GlmFit, frequency: Array) -> None:
        self.family = fit.family
        self.active = None if fit.active.all() else np.flatnonzero(fit.active)
        self.exact = fit.design, fit.y, fit.eta
        residual, curvature = fit.residual, fit.curvature
        lengths = np.einsum("ij,ij->i", fit.design, fit.design)
        variance = lengths @ ((fit.weights * residual) ** 2 / frequency[fit.active])
        self.standard_error = float(np.sqrt(variance / max(fit.design.shape[1], 1)))
        size = np.sqrt(fit.weights @ (curvature * (1 + fit.eta**2)))
        if fit.family.limits[1] is not None:
            # Near a risk of 1, rounding is relative to 1 and not to what is left.
            size = max(size, fit.weights @ fit.y / np.sqrt(fit.weights @ curvature))
        coarse = self.standard_error > _COARSE_ENOUGH * size and 1e-10 < np.abs(fit.y).max() < 1e10
        self.dtype: Any = np.float32 if coarse and fit.family.single_precision else np.float64
        self.tolerance = max(TOLERANCE * self.standard_error, 1e-13 * size)
        # A last column holds the full fit's η, so that one product gives a replicate's.
        self.design: Array = np.empty((len(fit.y), fit.design.shape[1] + 1), self.dtype)
        self.design[:, :-1], self.design[:, -1] = fit.design, fit.eta
        self.y, self.residual, self.curvature = (
            values.astype(self.dtype)[:, None] for values in (fit.y, residual, curvature)
        )
        # Where a few rows carry a coefficient, as with a rare level, their weights set its scale.
        self.uneven = (fit.weights * curvature * lengths / frequency[fit.active]).max() > 0.05
        self.renews = self.uneven and fit.design.shape[1] > _WIDE and fit.family.name != "gaussian"
        if self.renews:
            self.reach = np.maximum(fit.design.max(axis=0), -fit.design.min(axis=0))[:, None]

    def __call__(self, weights: Array) -> Array:
        weights = weights if self.active is None else weights[self.active]
        rounded = weights.astype(self.dtype, copy=False)
        score, diagonal = self._first_pass(rounded)
        longest = 3 * self.standard_error * np.sqrt(len(score) + 4)
        # In a wide model, one replicate by Newton's method costs as much as very many steps.
        steps = _MAX_STEPS * (1 + len(score) // _WIDE)
        renew = None
        if self.renews:
            renew = self._diagonal
            diagonal += np.abs(score) * self.reach
        shifts, lagging = maximise(
            self._score, rounded, score, diagonal, self.tolerance, longest, steps, renew
        )
        design, y, eta = self.exact
        for replicate in lagging:
            own = weights[:, replicate].astype(float)
            try:
                start = np.zeros(design.shape[1])
                shifts[:, replicate] = newton(design, y, own, eta, self.family, start)[0]
            except ConvergenceError:
                raise ConvergenceError(
                    f"A bootstrap replicate of the outcome model ({self.family.description}) did "
                    "not converge, and leaving it out would bias the interval.",
                    "Use the default family or fewer terms, or n_boot=0 for bounds without "
                    "intervals.",
                ) from None
        return shifts

    def _first_pass(self, weights: Array) -> tuple[Array, Array]:
        """Each replicate's score, and its Hessian's diagonal, at the full fit."""
        score = np.zeros((self.design.shape[1], weights.shape[1]))
        diagonal = np.zeros_like(score) if self.uneven else np.ones_like(score)
        for rows in tiles(*weights.shape):
            design = self.design[rows]
            score += (design * self.residual[rows]).T @ weights[rows]
            if self.uneven:
                diagonal += (design * design * self.curvature[rows]).T @ weights[rows]
        return score[:-1], diagonal[:-1]

    def _diagonal(self, weights: Array, position: Array, score: Array) -> Array:
        """Far from the full fit, a rare level's curvature is no longer what it was there."""
        coefficients = np.vstack([position, np.ones(position.shape[1])], dtype=self.dtype)
        diagonal = np.zeros_like(coefficients)
        for rows in tiles(*weights.shape):
            design = self.design[rows]
            curvature = self.family.curvature(design @ coefficients, self.y[rows])
            diagonal += (design * design).T @ (curvature * weights[rows])
        # Where the curvature has almost gone, the last term keeps a step in η to about 1.
        return np.maximum(diagonal[:-1], 1e-6) + np.abs(score) * self.reach

    def _score(self, weights: Array, position: Array) -> Array:
        coefficients = np.vstack([position, np.ones(position.shape[1])], dtype=self.dtype)
        score = np.zeros_like(position)
        for rows in tiles(*weights.shape):
            design = self.design[rows]
            residual = self.family.residual(design @ coefficients, self.y[rows])
            residual *= weights[rows]
            score += design[:, :-1].T @ residual
        return score
