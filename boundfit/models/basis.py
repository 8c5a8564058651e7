"""An orthonormal basis for a design's columns, which frees fits from units and duplicates."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from boundfit.core.arrays import Array

# A column is aliased if the earlier ones explain all but this share of its length.
_ALIASED = 1e-11
_CHUNK_ROWS = 4096


@dataclass(frozen=True)
class Basis:
    """`design @ transform` has orthogonal columns of mean square 1.

    Attributes
    ----------
    kept
        The columns that earlier ones do not explain.
    null
        One direction for each other column; the design times it is zero.
    scale
        Each column's root mean square, or 1 where it is zero.
    """

    transform: Array
    kept: Array
    null: Array
    scale: Array

    def outside(self, rows: Array) -> Array:
        """Each row's part along each null direction: zero if the data determine its prediction."""
        parts = rows @ self.null
        noise = 1e-7 * (np.abs(rows) @ np.abs(self.null) + 1)
        return np.where(np.abs(parts) > noise, parts, 0.0)


def orthonormal_basis(design: Array) -> Basis:
    rows, columns = design.shape
    # Factoring a chunk at a time stays in the cache and copies little.
    chunk = max(_CHUNK_ROWS, 4 * columns)
    triangle: Any = np.empty((0, columns))
    for start in range(0, rows, chunk):
        triangle = np.linalg.qr(np.vstack([triangle, design[start : start + chunk]]), mode="r")
    lengths = np.hypot.reduce(triangle, axis=0, initial=0.0)
    scale = np.where(lengths > 0, lengths / np.sqrt(rows), 1.0)
    triangle = triangle / scale / np.sqrt(rows)
    kept = _independent_columns(triangle)
    aliased = np.setdiff1d(np.arange(columns), kept)
    rotation, square = np.linalg.qr(triangle[:, kept])
    transform = np.zeros((columns, len(kept)))
    transform[kept] = np.linalg.inv(square)
    null = -transform @ (rotation.T @ triangle[:, aliased])
    null[aliased, np.arange(len(aliased))] = 1
    return Basis(transform / scale[:, None], kept, null / scale[:, None], scale)


def _independent_columns(triangle: Array) -> Array:
    """Gram–Schmidt in the columns' own order, so that the later of two duplicates goes."""
    height, columns = triangle.shape
    if height == columns and (np.abs(np.diag(triangle)) > _ALIASED).all():
        return np.arange(columns)
    directions = np.empty((height, height))
    kept: list[int] = []
    for index, column in enumerate(triangle.T):
        earlier = directions[: len(kept)]
        # The second pass removes the rounding error of the first.
        for _ in range(2):
            column = column - (earlier @ column) @ earlier
        length = np.linalg.norm(column)
        if length > _ALIASED and len(kept) < height:
            directions[len(kept)] = column / length
            kept.append(index)
    return np.array(kept, dtype=int)
