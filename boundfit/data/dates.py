"""Dates and durations as numbers of days."""

import re
from collections.abc import Hashable
from typing import Any

import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError

DAY = pd.Timedelta(days=1)
_CLOCK = r"([ T]\d\d?:\d\d.*)?"
_YEAR_FIRST = re.compile(rf"\d{{4}}([-/.])\d\d?\1\d\d?{_CLOCK}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d){_CLOCK}")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_MONTH_NAMED = re.compile(rf"(\d\d?[ -]?{_MONTH}|{_MONTH} \d\d?),?[ -]?\d{{4}}{_CLOCK}", re.I)


def days_since_1970(dates: Any, **parsing: Any) -> Array:
    moments = pd.Series(pd.to_datetime(dates, utc=True, **parsing))
    return ((moments - pd.Timestamp(0, tz="UTC")) / DAY).to_numpy()


def is_text_date(text: str) -> bool:
    return any(form.fullmatch(text) for form in (_YEAR_FIRST, _MONTH_NAMED, _YEAR_LAST))


def read_text_dates(texts: list[Any], name: Hashable) -> Array | None:
    """The days of these distinct texts, among which None is a blank; None if they are not dates."""
    present = [str(text) for text in texts if text is not None]
    if not present or not all(map(is_text_date, present)):
        return None
    parts = [found for text in present if (found := _YEAR_LAST.fullmatch(text))]
    day_first, month_first = (any(int(found[at]) > 12 for found in parts) for at in (1, 3))
    if parts and (day_first == month_first or len(parts[0][4]) == 2):
        raise InputError(
            f"Column {name!r} holds dates such as {parts[0][0]!r}, in which the day, the month or "
            "the century could be read in two ways. Convert it with pandas.to_datetime and its "
            'format=, or use .astype("category") if they are labels.'
        )
    order = r"\4-\3-\1\5" if day_first else r"\4-\1-\3\5"
    ordered = [text and _YEAR_LAST.sub(order, text) for text in texts] if parts else texts
    days = days_since_1970(ordered, format="mixed", errors="coerce")
    for text, unread in zip(texts, pd.isna(days), strict=True):
        if unread and text is not None:
            raise InputError(
                f"Column {name!r} holds dates, but {text!r} is not one. Correct it, or leave it "
                "blank if it is not known."
            )
    return days
