"""A model's matrix, dense or partly sparse, and the few things that fits ask of either."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from boundfit.core.arrays import Array, summing_matrix

_CHUNK_ROWS = 2048


@dataclass(frozen=True, eq=False)
class SparseDesign:
    """[sparse, dense] @ transform, which is never formed.

    Attributes
    ----------
    absorbed
        How many of the first columns share no row, as a factor's do. Their Gram matrix is diagonal.
    transform
        A sparse matrix, or None for the identity.
    """

    sparse: Any
    dense: Array
    absorbed: int = 0
    transform: Any = None
    # NumPy then leaves `array @ design` to `__rmatmul__`.
    __array_ufunc__: ClassVar[None] = None

    @property
    def shape(self) -> tuple[int, int]:
        columns = self.sparse.shape[1] + self.dense.shape[1]
        return len(self), columns if self.transform is None else self.transform.shape[1]

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: Any) -> "SparseDesign":
        if isinstance(rows, slice) and rows == slice(None):
            return self
        return replace(self, sparse=self.sparse[rows], dense=self.dense[rows])

    def __matmul__(self, right: Array) -> Array:
        right = right if self.transform is None else self.transform @ right
        first, second = np.split(right, [self.sparse.shape[1]])
        return self.sparse @ first + self.dense @ second

    def __rmatmul__(self, left: Any) -> Array:
        return left_times(left, self)


Matrix = Any
"""An `Array` or a `SparseDesign`."""


def as_dense(matrix: Any) -> Array:
    if isinstance(matrix, SparseDesign):
        whole = np.hstack([matrix.sparse.toarray(), matrix.dense])
        return whole if matrix.transform is None else whole @ matrix.transform
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def left_times(left: Any, design: Matrix) -> Array:
    """`left @ design`, where `left` may be sparse too."""
    if isinstance(design, SparseDesign):
        product = np.concatenate([as_dense(left @ design.sparse), left @ design.dense], axis=-1)
        return product if design.transform is None else product @ design.transform
    # A sparse product would first copy the design into rows.
    return (as_dense(left) if len(left.shape) > 1 and left.shape[0] < 10 else left) @ design


def dense_part(design: Matrix) -> tuple[Array, int]:
    """The columns that are held dense, and how many come before them."""
    if isinstance(design, SparseDesign):
        return design.dense, design.sparse.shape[1]
    return design, 0


def with_dense_part(design: Matrix, dense: Array) -> Matrix:
    return replace(design, dense=dense) if isinstance(design, SparseDesign) else dense


def with_columns(design: Matrix, blocks: Iterable[Array]) -> Matrix:
    return with_dense_part(design, np.hstack([dense_part(design)[0], *blocks]))


def transformed(design: Matrix, transform: Any) -> Matrix:
    if isinstance(design, SparseDesign):
        return replace(design, transform=transform)
    return design @ transform


def scaled(design: Matrix, rows: Array, factors: Array) -> Matrix:
    """The design's rows times `factors`, at the places that the mask `rows` gives among zeros."""
    if rows.all():
        dense = np.einsum("ij,i->ij", dense_part(design)[0], factors)
        if not isinstance(design, SparseDesign):
            return dense
        return replace(design, sparse=sparse.diags_array(factors) @ design.sparse, dense=dense)
    return _times(summing_matrix(np.flatnonzero(rows), len(rows), factors), design)


def summed(design: Matrix, codes: Array, weights: Array) -> Matrix:
    """Weighted sums of the rows that share a code."""
    return _times(summing_matrix(codes, codes.max() + 1, weights), design)


def _times(left: Any, design: Matrix) -> Matrix:
    if not isinstance(design, SparseDesign):
        return left @ design
    return replace(design, sparse=left.tocsr() @ design.sparse, dense=left @ design.dense)


def gram(design: Matrix, weights: Array) -> Any:
    """X'WX, for weights that are not negative. A sparse design's is sparse, and untransformed."""
    dense = dense_part(design)[0]
    inner, roots = np.zeros((dense.shape[1],) * 2), np.sqrt(weights, dtype=float)
    for start in range(0, len(dense), _CHUNK_ROWS):
        rows = slice(start, start + _CHUNK_ROWS)
        weighted = np.einsum("ij,i->ij", dense[rows], roots[rows])
        inner += weighted.T @ weighted
    if not isinstance(design, SparseDesign):
        return inner
    block = design.sparse
    entries = block.data * np.repeat(weights, np.diff(block.indptr))
    across = sparse.csc_array((entries, block.indices, block.indptr), block.shape[::-1])
    border = sparse.csr_array(across @ dense)
    blocks = [[across.tocsr() @ block, border], [border.T, sparse.csr_array(inner)]]
    return sparse.block_array(blocks, format="csr")


def along(design: Matrix, directions: Array, chosen: Array) -> Array:
    """Each row times the one of `directions` that it has `chosen`, or 0 where that is −1."""
    found = np.zeros(len(chosen))
    for at, direction in enumerate(directions):
        np.copyto(found, design @ direction, where=chosen == at)
    return found


def dense_coordinates(design: Matrix) -> Array:
    """Of a whitened design, the columns that stand for the dense ones."""
    if not isinstance(design, SparseDesign):
        return design
    return design @ np.eye(design.shape[1], design.dense.shape[1], -design.sparse.shape[1])


def squared_lengths(design: Matrix) -> Array:
    """Of a whitened design's rows. Sparse columns that are not absorbed count as uncorrelated."""
    if not isinstance(design, SparseDesign):
        return np.einsum("ij,ij->i", design, design)
    scales = design.transform.diagonal()[: design.sparse.shape[1]]
    return squared_lengths(dense_coordinates(design)) + design.sparse.power(2) @ scales**2
