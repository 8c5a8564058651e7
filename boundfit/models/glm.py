"""Fit one generalised linear model, in double precision, allowing for separation.

Under separation some rows' fitted means tend to 0 or 1 and no finite coefficients are best, though
the means themselves converge. Those rows are the same under any positive weights, so they are
found once and set aside, and the model is fitted to the rest.
"""

from dataclasses import dataclass

import numpy as np

from boundfit.core.arrays import Array
from boundfit.core.errors import ConvergenceError, NotEstimableError
from boundfit.core.families import Family
from boundfit.models.basis import Basis, orthonormal_basis

_MAX_STEPS = 200
# Newton's method stops when its step, squared, is this share of the outcome's own variation.
_TOLERANCE = 1e-13
_CHUNK_ROWS = 8192
# A unit that a coefficient fits almost exactly has no residual left to rescale.
MOST_LEVERAGE = 0.75


@dataclass(frozen=True)
class GlmFit:
    """A fit in coordinates in which its Hessian is the identity.

    Attributes
    ----------
    active
        Which of the given rows the fit rests on: those with weight, and not separated.
    design, y, eta, weights
        For the active rows. `design` is the given one times `transform`.
    transform
        Takes a change in these coordinates to a change in `coefficients`.
    basis
        Of the active rows.
    receding
        The separated rows of the given design, signed so that each one's η tends to +∞.
    """

    family: Family
    active: Array
    design: Array
    y: Array
    eta: Array
    weights: Array
    coefficients: Array
    transform: Array
    basis: Basis
    receding: Array

    def limits(self, rows: Array) -> Array:
        """For each row: 0 if its η is finite, ±1 if it tends to ±∞, NaN if the data do not say.

        η must tend to +∞ if the row is, beyond what the active rows determine, a nonnegative
        combination of the receding rows.
        """
        limits = np.zeros(len(rows))
        parts = self.basis.outside(rows)
        outside = parts.any(axis=1)
        limits[outside] = np.nan
        if not (outside.any() and len(self.receding)):
            return limits
        from scipy.optimize import nnls

        cone = _directions(self.basis.outside(self.receding))[0].T
        directions, which = _directions(parts[outside])
        signs = np.full(len(directions), np.nan)
        for index, direction in enumerate(directions):
            inside = [s for s in (1, -1) if nnls(cone, s * direction)[1] < 1e-6]
            if not inside:
                break
            signs[index] = inside[0]
        limits[outside] = signs[which]
        return limits


def _directions(vectors: Array) -> tuple[Array, Array]:
    """The distinct directions of some vectors, and which one each has."""
    lengths = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)
    distinct, which = np.unique((vectors / lengths).round(9) + 0.0, axis=0, return_inverse=True)
    return distinct, which.ravel()


def fit_glm(
    design: Array, y: Array, weights: Array, family: Family, offset: Array | None = None
) -> GlmFit:
    """Maximise the weighted (quasi-)likelihood. The design need not have full rank."""
    offset = np.zeros(len(y)) if offset is None else offset
    active = weights > 0
    receding = design[:0]
    towards = np.select([y == family.limits[0], y == family.limits[1]], [-1.0, 1.0], 0.0)
    while True:
        rows = slice(None) if active.all() else active
        basis = orthonormal_basis(design[rows])
        orthonormal = design[rows] @ basis.transform
        known = y[rows], weights[rows], offset[rows]
        start = _starting_point(orthonormal, *known, family)
        position, last_step = newton(orthonormal, *known, family, start)
        separated = np.flatnonzero(active)[_separated(orthonormal, last_step, towards[rows])]
        if not len(separated):
            break
        receding = np.vstack([receding, towards[separated, None] * design[separated]])
        active[separated] = False
    eta = orthonormal @ position + offset[rows]
    with np.errstate(over="ignore"):
        hessian = _hessian(orthonormal, weights[rows] * family.curvature(eta, y[rows]))
    whitening = np.linalg.inv(np.linalg.cholesky(hessian)).T
    return GlmFit(
        family=family,
        active=active,
        design=orthonormal @ whitening,
        y=y[rows],
        eta=eta,
        weights=weights[rows],
        coefficients=basis.transform @ position,
        transform=basis.transform @ whitening,
        basis=basis,
        receding=receding,
    )


def _starting_point(
    orthonormal: Array, y: Array, weights: Array, offset: Array, family: Family
) -> Array:
    """The nearest that the design comes to predicting the overall mean for everybody."""
    with np.errstate(all="ignore"):
        level = family.link(np.array([np.average(y, weights=weights)]))
    return orthonormal.T @ (np.nan_to_num(level, posinf=5, neginf=-5) - offset) / len(y)


def _separated(orthonormal: Array, last_step: Array, towards: Array) -> Array:
    """The rows whose η was still running off, along a direction that no other row constrains."""
    running = towards * (orthonormal @ last_step) > 0.01
    if running.all():
        raise NotEstimableError.because(
            "the model predicts the outcome perfectly, so the data do not say what would happen "
            "under another treatment",
            "Use fewer covariates, and check that none is a consequence of the outcome.",
        )
    if not running.any():
        return running
    strengths, directions = np.linalg.eigh(_hessian(orthonormal, ~running))
    free = directions[:, strengths < 1e-10 * len(running)]
    return running & (towards * (orthonormal @ (free @ (free.T @ last_step))) > 0.005)


def newton(
    design: Array, y: Array, weights: Array, offset: Array, family: Family, start: Array
) -> tuple[Array, Array]:
    """Newton's method with step halving. Returns the optimum and the last step."""

    def loss(eta: Array) -> float:
        return float(weights @ family.loss(eta, y))

    with np.errstate(all="ignore"):
        position, eta = start, design @ start + offset
        current = loss(eta)
        centre = np.average(y, weights=weights)
        flat = np.full_like(y, family.link(np.array([centre]))[0])
        information = weights @ family.curvature(flat, y)
        spread = np.average((y - centre) ** 2, weights=weights) + 1e-10 * centre**2
        variation = np.nan_to_num(information * spread / family.slope(np.array([centre]))[0] ** 2)
        tolerance = _TOLERANCE * (variation or weights.sum())
        for _ in range(_MAX_STEPS):
            score = design.T @ (weights * family.residual(eta.copy(), y))
            hessian = _hessian(design, weights * family.curvature(eta, y))
            if not (np.isfinite(current) and np.isfinite(hessian).all() and hessian.any()):
                break
            step = np.linalg.solve(hessian, score)
            if score @ step <= tolerance:
                return position + step, step
            change = design @ step
            for size in 0.5 ** np.arange(50):
                proposed = loss(eta + size * change)
                if proposed <= current + 1e-13 * abs(current):
                    break
            else:
                break
            position, eta, current = position + size * step, eta + size * change, proposed
    raise ConvergenceError(
        f"The outcome model ({family.description}) did not converge.",
        "Use the default family, fewer terms, or check the covariates and the offset for extreme "
        "values.",
    )


def _hessian(design: Array, weights: Array) -> Array:
    """X'WX, with just enough added to its diagonal to outweigh rounding."""
    hessian = np.zeros((design.shape[1],) * 2)
    roots = np.sqrt(weights, dtype=float)
    for start in range(0, len(design), _CHUNK_ROWS):
        rows = slice(start, start + _CHUNK_ROWS)
        weighted = design[rows] * roots[rows, None]
        hessian += weighted.T @ weighted
    return hessian + 1e-15 * np.trace(hessian) * np.eye(len(hessian))
