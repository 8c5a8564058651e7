"""The size of a limit at which a bound, or its confidence limit, first reaches a given value."""

from collections.abc import Callable

import numpy as np

from boundfit.core.arrays import Array

# Dense near 1, where tipping points lie, because a learner's bound need not be monotone in Γ.
_GRID = np.concatenate([np.exp(np.linspace(0, 1.6, 49) ** 2), np.geomspace(16, 1e6, 12)])
_CHUNK = 16


def first_crossing(gap: Callable[[Array], Array], none: float = 1.0, unit: float = 1.0) -> float:
    """The smallest size from `none` at which `gap`, a vectorised function, is no longer positive.

    Infinite if no size up to a million of `unit` closes the gap, and NaN if the gap is NaN.
    """
    from scipy.optimize import brentq

    grid = none + unit * (_GRID - 1)
    for start in range(0, len(grid), _CHUNK):
        gaps = gap(grid[start : start + _CHUNK])
        if np.isnan(gaps).any():
            return np.nan
        if (gaps <= 0).any():
            closed = start + int(np.argmax(gaps <= 0))
            if closed == 0:
                return none
            low, high = grid[closed - 1 : closed + 1]
            return float(brentq(lambda x: gap(np.array([x]))[0], low, high, xtol=1e-10 * unit))
    return np.inf
