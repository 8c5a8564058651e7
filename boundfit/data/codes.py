"""Numbers that may be codes for a missing value, such as 9, 999 and −99."""

import re
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, listed
from boundfit.data.columns import distinct_in_first, plain

_CODE = re.compile(r"-?(9*[789]|9+6|7+|8+|6{2,}|9{2,}\.9+)|-[1-6]")


def missing_codes(column: pd.Series) -> list[Any]:
    """The usual codes for "unknown" that lie at an end of a column, far from its other values."""
    if column.dtype.kind != "f" or not len(values := column.to_numpy()):
        return []
    if not (_is_code(np.fmin.reduce(values)) or _is_code(np.fmax.reduce(values))):
        return []
    values = np.unique(column.dropna())
    low, high = 0, len(values) - 1
    while low < high and values[low] < 0 and _is_code(values[low]):
        low += 1
    while low < high and values[high] > 0 and _is_code(values[high]):
        high -= 1
    if low == high:
        return []
    # The first wide gap sets the codes apart: 7 can be a real value, and 99 beyond it a code.
    above = (at for at in range(high + 1, len(values)) if _apart(values[low : at + 1]))
    below = (at for at in range(low, 0, -1) if _apart(-values[at - 1 : high + 1][::-1]))
    end, start = next(above, len(values)), next(below, 0)
    if low and values[low] >= 0 and values[low] - values[low - 1] > 1:
        start = low
    return [plain(value) for value in (*values[:start], *values[end:])]


def _is_code(value: Any) -> bool:
    return bool(_CODE.fullmatch(str(plain(value))))


def _apart(rising: Array) -> bool:
    """Whether the last value is as far from the others as they are wide."""
    return rising[-1] - rising[-2] >= max(rising[-2] - rising[0], 2)


def code_notes(frame: pd.DataFrame) -> list[str]:
    return [
        f"{name} holds {listed(codes)}, far from its other values, and this was used as it stands. "
        "If it is a code for unknown, make it a missing value."
        for name, column in frame.items()
        if (codes := missing_codes(column))
    ]


def refuse_coded_answers(column: pd.Series, way_out: str) -> None:
    """A yes and a no with a code for unknown would pass for a count."""
    if column.dtype.kind != "f" or distinct_in_first(column, 1000) > 8:
        return
    values = [plain(value) for value in np.sort(column.dropna().unique())[:9]]
    codes = [value for value in values if _is_code(value)]
    # −1, 0 and 1 are as often a scale.
    if codes and [v for v in values if v not in codes] in ([0, 1], [1, 2]) and values != [-1, 0, 1]:
        raise InputError(
            f"{column.name!r} takes only the values {listed(values, 9)}, so {listed(codes)} looks "
            f"like a code for unknown. Make it a missing value. If it is a real value, {way_out}."
        )
