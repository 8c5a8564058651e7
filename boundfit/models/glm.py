"""Fit one generalised linear model, in double precision, allowing for separation.

Under separation some rows' fitted means tend to 0 or 1 and no finite coefficients are best, though
the means themselves converge. Those rows are the same under any positive weights, so they are
found once and set aside, and the model is fitted to the rest.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from boundfit.core.arrays import Array
from boundfit.core.designs import Matrix, SparseDesign, gram, transformed
from boundfit.core.errors import ConvergenceError, NotEstimableError
from boundfit.core.families import Family
from boundfit.models.basis import Basis, orthonormal_basis, solve, whitening

_MAX_STEPS = 200
# Newton's method stops when its step, squared, is this share of the outcome's own variation.
_TOLERANCE = 1e-13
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
        The separated rows' parts outside that basis, signed so that each one's η tends to +∞.
    """

    family: Family
    active: Array
    design: Matrix
    y: Array
    eta: Array
    weights: Array
    coefficients: Array
    transform: Any
    basis: Basis
    receding: sparse.csr_array

    @cached_property
    def residual(self) -> Array:
        with np.errstate(over="ignore"):
            return self.family.residual(self.eta.copy(), self.y)

    @cached_property
    def curvature(self) -> Array:
        with np.errstate(over="ignore"):
            return self.family.curvature(self.eta, self.y)

    def limits(self, rows: Matrix) -> Array:
        """For each row: 0 if its η is finite, ±1 if it tends to ±∞, NaN if the data do not say.

        η must tend to +∞ if the row is, beyond what the active rows determine, a nonnegative
        combination of the receding rows.
        """
        limits = np.zeros(len(rows))
        parts = self.basis.outside(rows)
        outside = np.flatnonzero(np.diff(parts.indptr))
        limits[outside] = np.nan
        if not (len(outside) and self.receding.nnz):
            return limits
        from scipy.optimize import nnls

        cone, known, _ = _directions(self.receding)
        directions, keys, which = _directions(parts[outside])
        signs = np.select([np.isin(keys, known), np.isin(-keys, known)], [1.0, -1.0], np.nan)
        for index in np.flatnonzero(np.isnan(signs)):
            edges, direction = cone.toarray().T, directions[[index]].toarray()[0]
            inside = [s for s in (1, -1) if nnls(edges, s * direction)[1] < 1e-6]
            if not inside:
                break
            signs[index] = inside[0]
        limits[outside] = signs[which]
        return limits


def _directions(vectors: sparse.csr_array) -> tuple[sparse.csr_array, Array, Array]:
    """The distinct directions of some vectors; a number that tells each; and each vector's."""
    lengths = np.maximum(np.sqrt(vectors.power(2).sum(axis=1)), 1e-300)
    units = sparse.csr_array(vectors.multiply(1 / lengths[:, None]))
    probe = np.random.default_rng(0).normal(size=(units.shape[1], 2))
    keys, first, which = np.unique((units @ probe).round(8) @ [1, 1j], True, True)
    return units[first], keys, which


def fit_glm(
    design: Matrix, y: Array, weights: Array, family: Family, offset: Array | None = None
) -> GlmFit:
    """Maximise the weighted (quasi-)likelihood. The design need not have full rank."""
    offset = np.zeros(len(y)) if offset is None else offset
    active = weights > 0
    towards = family.towards(y)
    while True:
        rows = slice(None) if active.all() else active
        basis = orthonormal_basis(design[rows])
        columns = basis.of(design[rows])
        known = y[rows], weights[rows], offset[rows]
        position, last_step = newton(columns, *known, family, _start(columns, *known, family))
        found = np.flatnonzero(active)[_separated(columns, last_step, towards[rows])]
        if not len(found):
            break
        active[found] = False
    eta = columns @ position + offset[rows]
    with np.errstate(over="ignore"):
        hessian = gram(columns, weights[rows] * family.curvature(eta, y[rows]))
    whiten, separated = whitening(hessian, absorbed_in(columns)), (weights > 0) & ~active
    receding = sparse.csr_array((0, basis.null.shape[1]))
    if separated.any():
        parts = basis.outside(design[separated])
        receding = sparse.csr_array(parts.multiply(towards[separated, None]))
    return GlmFit(
        family=family,
        active=active,
        design=transformed(columns, whiten),
        y=y[rows],
        eta=eta,
        weights=weights[rows],
        coefficients=basis.transform @ position,
        transform=basis.transform @ whiten,
        basis=basis,
        receding=receding,
    )


def absorbed_in(design: Matrix) -> int:
    return design.absorbed if isinstance(design, SparseDesign) else 0


def _start(columns: Matrix, y: Array, weights: Array, offset: Array, family: Family) -> Array:
    """The nearest that the design comes to predicting the overall mean for everybody."""
    with np.errstate(all="ignore"):
        level = family.link(np.array([np.average(y, weights=weights)]))
    products = (np.nan_to_num(level, posinf=5, neginf=-5) - offset) @ columns
    if isinstance(columns, SparseDesign):
        return solve(gram(columns, np.ones(len(y))), products, columns.absorbed)
    return products / len(y)


def _separated(columns: Matrix, last_step: Array, towards: Array) -> Array:
    """The rows whose η was still running off, along a direction that no other row constrains."""
    running = towards * (columns @ last_step) > 0.01
    if running.all():
        raise NotEstimableError.because(
            "the model predicts the outcome perfectly, so the data do not say what would happen "
            "under another treatment",
            "Use fewer covariates, and check that none is a consequence of the outcome.",
        )
    if not running.any():
        return running
    if isinstance(columns, SparseDesign):
        basis = orthonormal_basis(columns[~running])
        others = basis.of(columns[~running])
        products = (columns @ last_step)[~running] @ others
        seen = solve(gram(others, np.ones(len(others))), products, others.absorbed)
        unseen = last_step - basis.transform @ seen
    else:
        strengths, directions = np.linalg.eigh(gram(columns, ~running))
        free = directions[:, strengths < 1e-10 * len(running)]
        unseen = free @ (free.T @ last_step)
    return running & (towards * (columns @ unseen) > 0.005)


def newton(
    design: Matrix, y: Array, weights: Array, offset: Array, family: Family, start: Array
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
        before = np.full_like(y, np.nan)
        for _ in range(_MAX_STEPS):
            score = (weights * family.residual(eta.copy(), y)) @ design
            curvature = weights * family.curvature(eta, y)
            if not (np.isfinite(current) and np.isfinite(curvature).all() and curvature.any()):
                break
            # A linear model's Hessian never changes, nor does any other's near the optimum.
            if not (np.abs(curvature - before) <= 1e-3 * curvature).all():
                hessian, before = gram(design, curvature), curvature
            step = solve(hessian, score, absorbed_in(design))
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
