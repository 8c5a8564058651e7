"""An orthonormal basis for a design's columns, which frees fits from units and duplicates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from boundfit.core.arrays import Array
from boundfit.core.designs import Matrix, SparseDesign, as_dense, gram

# A column is aliased if the earlier ones explain all but this share of its length.
_ALIASED = 1e-11
# The same for a sparse design, whose rank is found from squares.
_ALIASED_IF_SPARSE = 1e-5
_NOISE = 1e-7
_CHUNK_ROWS = 4096


@dataclass(frozen=True)
class Basis:
    """`design @ transform` has orthogonal columns of mean square 1.

    For a sparse design that holds within its dense part, the other columns are only scaled, and
    the matrices here are sparse.

    Attributes
    ----------
    kept
        The columns that earlier ones do not explain.
    null
        One direction for each other column; the design times it is zero.
    scale
        Each column's root mean square, or 1 where it is zero.
    """

    transform: Any
    kept: Array
    null: Any
    scale: Array

    def of(self, design: Matrix) -> Matrix:
        """`design @ transform`."""
        if not isinstance(design, SparseDesign):
            return design @ self.transform
        first = design.sparse.shape[1]
        kept, absorbed = np.searchsorted(self.kept, [first, design.absorbed])
        scaled = sparse.csr_array(design.sparse @ self.transform[:first, :kept])
        return SparseDesign(
            scaled, design.dense @ as_dense(self.transform[first:, kept:]), absorbed
        )

    def outside(self, rows: Matrix) -> sparse.csr_array:
        """Each row's part along each null direction: zero if the data determine its prediction."""
        null = self.null
        if not isinstance(rows, SparseDesign):
            parts, sizes = rows @ null, np.abs(rows) @ abs(null)
            return sparse.csr_array(np.where(np.abs(parts) > _NOISE * (sizes + 1), parts, 0.0))
        first = rows.sparse.shape[1]
        used = np.flatnonzero(abs(null[first:]).sum(axis=1))
        null = null[np.append(np.arange(first), first + used)]
        touched = sparse.hstack([rows.sparse, sparse.csr_array(rows.dense[:, used])], format="csr")
        parts, noise = touched @ null, _NOISE * (abs(touched) @ abs(null))
        noise.data += _NOISE
        return sparse.csr_array(parts.multiply(abs(parts) > noise))


def orthonormal_basis(design: Matrix) -> Basis:
    if isinstance(design, SparseDesign):
        return _sparse_basis(design)
    rows, columns = design.shape
    if rows > _CHUNK_ROWS and (quick := _triangle_from_products(design)) is not None:
        return _basis_of(quick, rows, _ALIASED)
    # Factoring a chunk at a time stays in the cache and copies little.
    chunk = max(_CHUNK_ROWS, 4 * columns)
    triangle: Any = np.empty((0, columns))
    for start in range(0, rows, chunk):
        triangle = np.linalg.qr(np.vstack([triangle, design[start : start + chunk]]), mode="r")
    return _basis_of(triangle, rows, _ALIASED)


def _triangle_from_products(design: Array) -> Array | None:
    """R from X'X, which is several times quicker; None if squaring would lose too many digits."""
    with np.errstate(all="ignore"):
        products = design.T @ design
        lengths = np.sqrt(np.diag(products))
        cosines = products / lengths / lengths[:, None]
    sound = np.isfinite(cosines).all() and lengths.min(initial=1) > 1e-100
    if sound and np.linalg.eigvalsh(cosines).min(initial=1) > 1e-6:
        return np.linalg.cholesky(cosines).T * lengths
    return None


def _basis_of(triangle: Array, rows: int, least: float) -> Basis:
    columns = triangle.shape[1]
    lengths = np.hypot.reduce(triangle, axis=0, initial=0.0)
    scale = np.where(lengths > 0, lengths / np.sqrt(rows), 1.0)
    triangle = triangle / scale / np.sqrt(rows)
    kept = _independent_columns(triangle, least)
    aliased = np.setdiff1d(np.arange(columns), kept)
    rotation, square = np.linalg.qr(triangle[:, kept])
    transform = np.zeros((columns, len(kept)))
    transform[kept] = np.linalg.inv(square)
    null = -transform @ (rotation.T @ triangle[:, aliased])
    null[aliased, np.arange(len(aliased))] = 1
    return Basis(transform / scale[:, None], kept, null / scale[:, None], scale)


def _independent_columns(triangle: Array, least: float) -> Array:
    """Gram–Schmidt in the columns' own order, so that the later of two duplicates goes."""
    height, columns = triangle.shape
    if height == columns and (np.abs(np.diag(triangle)) > least).all():
        return np.arange(columns)
    directions = np.empty((height, height))
    kept: list[int] = []
    for index, column in enumerate(triangle.T):
        earlier = directions[: len(kept)]
        # The second pass removes the rounding error of the first.
        for _ in range(2):
            column = column - (earlier @ column) @ earlier
        length = np.linalg.norm(column)
        if length > least and len(kept) < height:
            directions[len(kept)] = column / length
            kept.append(index)
    return np.array(kept, dtype=int)


def _sparse_basis(design: SparseDesign) -> Basis:
    """Absorbed columns are kept unless they are empty, and the others are judged beyond them."""
    inner, first = orthonormal_basis(design.dense), design.sparse.shape[1]
    scale = np.sqrt(design.sparse.power(2).sum(axis=0) / len(design))
    used = np.flatnonzero(scale)
    scale[scale == 0] = 1
    blocks = sparse.diags_array(1 / scale, format="csc")[:, used], inner.transform
    transform = sparse.csr_array(sparse.block_diag(blocks))
    present = Basis(transform, np.append(used, first + inner.kept), None, scale)
    scaled = present.of(design)
    diagonal, along, rest = _eliminated(gram(scaled, np.ones(len(design))), scaled.absorbed)
    values, vectors = np.linalg.eigh(rest / len(design))
    root = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T
    kept = _independent_columns(root, _ALIASED_IF_SPARSE)
    aliased = np.setdiff1d(np.arange(len(rest)), kept)
    found = np.eye(len(rest))[:, aliased]
    found[kept] = -np.linalg.solve(rest[np.ix_(kept, kept)], rest[np.ix_(kept, aliased)])
    found = np.vstack([-along @ found, found])
    empty = sparse.eye_array(first, format="csc")[:, np.setdiff1d(np.arange(first), used)]
    null = [
        sparse.block_diag([empty, inner.null]),
        transform @ sparse.csr_array(found * (np.abs(found) > _NOISE / 1000)),
    ]
    kept = np.append(np.arange(len(diagonal)), len(diagonal) + kept)
    return Basis(
        transform[:, kept],
        present.kept[kept],
        sparse.csr_array(sparse.hstack(null)),
        np.append(scale, inner.scale),
    )


def _eliminated(products: Any, absorbed: int) -> tuple[Array, Array, Array]:
    """The absorbed columns' diagonal; the others' regression on them; and what that leaves."""
    diagonal = np.maximum(products.diagonal()[:absorbed], 1e-300)
    border, rest = np.split(products[:, absorbed:].toarray(), [absorbed])
    along = border / diagonal[:, None]
    return diagonal, along, rest - border.T @ along


def whitening(products: Any, absorbed: int = 0) -> Any:
    """The upper triangle W for which W W' is the inverse of a Gram matrix; sparse if that is."""
    if not sparse.issparse(products):
        return np.linalg.inv(np.linalg.cholesky(steadied(products))).T
    diagonal, along, rest = _eliminated(products, absorbed)
    rest += 1e-14 * products.diagonal()[absorbed:].sum() * np.eye(len(rest))
    inner = solve_triangular(np.linalg.cholesky(rest), np.eye(len(rest)), lower=True).T
    scaling = sparse.diags_array(diagonal**-0.5, shape=(products.shape[0], absorbed))
    others = sparse.csr_array(np.vstack([-along @ inner, inner]))
    return sparse.csr_array(sparse.hstack([scaling, others]))


def solve(products: Any, right: Array, absorbed: int = 0) -> Array:
    if not sparse.issparse(products):
        return np.linalg.solve(steadied(products), right)
    root = whitening(products, absorbed)
    return root @ (root.T @ right)


def steadied(products: Array) -> Array:
    """With just enough added to the diagonal to outweigh rounding."""
    return products + 1e-15 * np.trace(products) * np.eye(len(products))
