"""The array type that annotations share, and sums over groups of rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def group_sums(codes: Array, values: Array, weights: Array | None = None) -> Array:
    """Sum the (weighted) rows of `values` that share a code."""
    from scipy.sparse import csc_array

    rows = len(codes)
    entries = np.ones(rows) if weights is None else weights
    return csc_array((entries, codes, np.arange(rows + 1)), (codes.max() + 1, rows)) @ values


def summing_matrix(slots: Array, count: int, entries: Array) -> Any:
    """The sparse (count, rows) matrix that adds each row's entry to its slot; slot −1 is none."""
    from scipy.sparse import csc_array

    used = slots >= 0
    starts = np.concatenate([[0], np.cumsum(used)]).astype(np.int32)
    return csc_array((entries[used], slots[used].astype(np.int32), starts), (count, len(slots)))
