"""The scale of follow-up: its unit, where it starts, and the horizons on it."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arguments import as_list, real_number
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError
from boundfit.data.columns import is_date, is_duration, plain
from boundfit.data.dates import DAY

MAX_HORIZONS = 100
DAYS_IN = {"hours": 1 / 24, "days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}
_SHORT = {"hr": "hours", "wk": "weeks", "mo": "months", "mth": "months", "yr": "years"}
_UNIT = "|".join([*(unit[:-1] for unit in DAYS_IN), *_SHORT])
_AMOUNT = re.compile(rf"\s*(\d+\.?\d*|\.\d+)[\s-]*({_UNIT})s?\s*", re.I)
_IN_NAME = re.compile(
    rf"(?:^|[^a-z])(?:p|person|fu)?({_UNIT})s?(?![a-z])|(?:^|[^a-z])(age)(?![a-z])"
)


@dataclass(frozen=True)
class Clock:
    """`horizons` are in the `unit`, which is None if it is not known, and may be "age".

    The columns are in that unit once they are multiplied by `factor`. With `dated` columns,
    follow-up is counted from each person's entry.
    """

    horizons: tuple[float, ...]
    unit: str | None
    factor: float
    dated: bool

    @classmethod
    def of(cls, time: pd.Series, entry: pd.Series | None, horizon: Any) -> "Clock":
        dated = is_date(time)
        if dated != (entry is not None and is_date(entry)):
            raise InputError(
                f"time {time.name!r} and entry= must both be dates, or neither.",
                "Give the dates on which follow-up ended and began, or the time between them.",
            )
        if entry is not None and is_duration(entry) != is_duration(time):
            raise InputError(
                f"time {time.name!r} and entry {entry.name!r} must both be durations, or neither."
            )
        in_days = dated or is_duration(time)
        if len(given := as_list(horizon)) > MAX_HORIZONS or (horizon is not None and not given):
            raise InputError(
                f"Give from 1 to {MAX_HORIZONS} horizons, or none for the whole curve."
            )
        own = "days" if in_days else _unit_in_name(str(time.name))
        amounts = [_amount(each, own, f"time {time.name!r}", in_days) for each in given]
        if own not in DAYS_IN:
            return cls(tuple(sorted({plain(size) for size, _ in amounts})), own, 1.0, dated)
        unit = min((unit or own for _, unit in amounts), key=DAYS_IN.__getitem__, default=own)
        sizes = {plain(size * (DAYS_IN[each or own] / DAYS_IN[unit])) for size, each in amounts}
        return cls(tuple(sorted(sizes)), unit, DAYS_IN[own] / DAYS_IN[unit], dated)

    def read(self, time: Array, entry: Array | None) -> tuple[Array, Array | None]:
        """The times of exit, and of any delayed entry."""
        if self.dated and entry is not None:
            time, entry = time - entry, None
        return (
            time * self.factor,
            entry * self.factor if entry is not None and entry.any() else None,
        )


def in_unit(horizon: Any, unit: str | None) -> float:
    size, own = _amount(horizon, unit, "time", unit in DAYS_IN)
    return plain(size * (DAYS_IN[own] / DAYS_IN[unit]) if own and unit else size)


def _plural(word: str) -> str:
    return _SHORT.get(word.lower(), f"{word.lower()}s")


def _unit_in_name(name: str) -> str | None:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    found = {_plural(unit) if unit else age for unit, age in _IN_NAME.findall(words)}
    found = found - {"age"} or found
    return found.pop() if len(found) == 1 else None


def _amount(given: Any, own: str | None, time: str, in_days: bool) -> tuple[float, str | None]:
    written = _AMOUNT.fullmatch(given) if isinstance(given, str) else None
    if not (written or isinstance(given, timedelta | np.timedelta64)):
        return real_number(given, "horizon", 0), None
    if not (in_days or (written and own in DAYS_IN)):
        raise InputError(
            f"horizon is a duration, but {time} holds plain numbers, whose unit is "
            "not known. Give the horizon as a number in that unit."
        )
    if written:
        return float(written[1]), _plural(written[2])
    try:
        return real_number(pd.Timedelta(given) / DAY, "horizon", 0), "days"
    except ValueError:
        raise InputError(
            f'horizon={given!r} has no fixed length. Write it as in "5 years".'
        ) from None
