"""The Γ at which a bound, or its confidence limit, first reaches a given value."""

from collections.abc import Callable

import numpy as np

from boundfit.core.arrays import Array

# Dense near 1, where tipping points lie, because a learner's bound need not be monotone in Γ.
_GRID = np.concatenate([np.exp(np.linspace(0, 1.6, 49) ** 2), np.geomspace(16, 1e6, 12)])
_CHUNK = 16


def first_crossing(gap: Callable[[Array], Array]) -> float:
    """The smallest Γ at which `gap`, a vectorised function of Γ, is no longer positive.

    Infinite if no Γ up to a million closes the gap, and NaN if the gap is NaN.
    """
    from scipy.optimize import brentq

    for start in range(0, len(_GRID), _CHUNK):
        gaps = gap(_GRID[start : start + _CHUNK])
        if np.isnan(gaps).any():
            return np.nan
        if (gaps <= 0).any():
            closed = start + int(np.argmax(gaps <= 0))
            if closed == 0:
                return 1.0
            low, high = _GRID[closed - 1 : closed + 1]
            return float(brentq(lambda gamma: gap(np.array([gamma]))[0], low, high, xtol=1e-10))
    return np.inf
