"""Sums over a population, in the form that the bounds need.

Where the outcome's range can cap a prediction, the sharp bounds depend on how the predictions are
distributed. The point estimate keeps every row. A replicate keeps its sums within bins of rows
with similar predictions, so that any Γ can be applied later without a refit.
"""

import math
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError

MAX_CELLS = 2_000


def bin_count(outcome_range: tuple[float, float], cells: int, in_detail: bool = False) -> int:
    """Bins for each of `cells` pairs of a subgroup and a level."""
    if cells > MAX_CELLS:
        raise InputError(
            f"by= and levels= make {cells:,} combinations; the limit is {MAX_CELLS:,}. Use fewer."
        )
    return min(max(2048 // cells, 8), 32) if can_cap(outcome_range, in_detail) else 1


def can_cap(outcome_range: tuple[float, float], in_detail: bool) -> bool:
    """No ratio reaches a floor of zero, but other limits do."""
    return any(math.isfinite(end) and (in_detail or end != 0) for end in outcome_range)


def assign_bins(fitted: Array, count: int) -> Array:
    """Each prediction's bin."""
    if len(fitted) <= count or count == 1:
        return np.arange(len(fitted)) % count
    return np.searchsorted(bin_edges(fitted, count), fitted)


def bin_edges(fitted: Array, count: int) -> Array:
    """No bin is both heavy and wide, which keeps capping nearly exact."""
    sample = np.sort(fitted[:: max(len(fitted) // 4096, 1)])
    distinct = np.unique(sample)
    if len(distinct) < max(count, 2):
        return (distinct[1:] + distinct[:-1]) / 2
    position = np.linspace(0, 1, len(sample)) + (sample - sample[0]) / np.ptp(sample)
    return np.interp(np.linspace(0, 2, count + 1)[1:-1], position, sample)


def slot_terms(levels: list[list[tuple[Array, Array]]], rows: int, width: int) -> Any:
    """Each row's terms in the sums, as a sparse matrix with `width` columns for each level.

    For each level, every row has one term for each pair of (slots, values).
    """
    entries = [(at * width + s, values) for at, pairs in enumerate(levels) for s, values in pairs]
    shape = rows, width * len(levels)
    if not entries:
        return csr_array(shape)
    columns, values = (np.column_stack(part).ravel() for part in zip(*entries, strict=True))
    starts = np.arange(0, len(values) + 1, len(entries), dtype=np.int32)
    return csr_array((values, columns.astype(np.int32), starts), shape)
