"""Read a user's columns as numbers or labels, and settle missing values.

A column that has been read is float64 (numbers), bool, or categorical (labels) with no unused
category. The caller's data is never changed.
"""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from boundfit.core.arguments import one_of
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, MissingValuesError, did_you_mean, listed
from boundfit.data.dates import DAY, days_since_1970, is_text_date, read_text_dates
from boundfit.data.frames import as_pandas, is_foreign_column, loaded
from boundfit.data.labels import (
    MISSING_WORDS,
    NO_WORDS,
    YES_WORDS,
    folded,
    tidied,
    unknown_labels,
)
from boundfit.data.layout import (
    matching_headers,
    misreading,
    refuse_misread_table,
)

GIVEN_VALUES = "(as given)"
# What read_sas makes of a zero in a transport file.
_SAS_ZERO = 16.0**-65
_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf)", re.IGNORECASE | re.ASCII)
_LOCAL_NUMBER = re.compile(r"[+−-]?\d+([,.'\s]\d+)+|−\d+")
_NUMBER_WITH_UNIT = re.compile(r"[^\w]{0,3}\d[\d.,'\s/:-]*\D{0,8}")
# Up to this many labels that look like numbers ("0", "1", "2+") can be a real factor.
_FEW_LABELS = 20


def require_frame(data: Any, name: str = "data") -> pd.DataFrame:
    data = as_pandas(data, name)
    if len(data) == 0:
        raise InputError(f"{name} has no rows.")
    if name == "data":
        refuse_misread_table(data)
    return data


def find_column(data: pd.DataFrame, name: Any, role: str) -> pd.Series:
    """The one column with this name, up to case and spaces; `role` says what it is for."""
    if not isinstance(name, Hashable):
        raise InputError(f"{role} must be the name of a column, not a {type(name).__name__}.")
    matches = matching_headers(data.columns, name)
    if not matches:
        hint = misreading(data, name) or did_you_mean(name, data.columns)
        hint = hint or f" The columns are {listed(data.columns)}."
        raise InputError(f"{role} {name!r} is not a column of the data.{hint}")
    if len(matches) > 1:
        raise InputError(f"The data has {len(matches)} columns named {name!r}. Rename or drop one.")
    column = loaded(data[matches[0]])
    return column if column.name == name else column.rename(name)


def column_or_values(data: pd.DataFrame, given: Any, role: str) -> pd.Series:
    """A column by its name, or one value for each row."""
    if is_foreign_column(given):
        given = np.asarray(given)
    if not isinstance(given, list | np.ndarray | pd.Series | pd.Index | pd.Categorical):
        return find_column(data, given, role)
    if isinstance(given, pd.Series) and not given.index.equals(data.index):
        raise InputError(f"{role} has another index than the data. Make it a column, and name it.")
    if np.shape(given) != (len(data),):
        raise InputError(
            f"{role} must name one column, or hold one value for each of the {len(data):,} rows."
        )
    # A series keeps its column's name through arithmetic, so that name says nothing.
    return pd.Series(given).rename(GIVEN_VALUES)


def read_column(column: pd.Series) -> pd.Series:
    """Numbers or labels, on a fresh index. Infinite and blank values become missing."""
    values: Any
    column = loaded(column)
    if types.is_bool_dtype(column.dtype) and not is_labels(column) and not column.hasnans:
        values = column.to_numpy(dtype=bool, copy=True)
    elif types.is_datetime64_any_dtype(column.dtype):
        values = days_since_1970(column)
    elif isinstance(column.dtype, pd.PeriodDtype):
        values = days_since_1970(column.dt.start_time)
    elif is_duration(column):
        values = (pd.to_timedelta(column) / DAY).to_numpy()
    elif column.dtype.kind in "iuf":
        values = column.to_numpy(dtype=float, na_value=np.nan, copy=True)
        if column.dtype.kind == "f":
            values[np.isinf(values)] = np.nan
            values[values == _SAS_ZERO] = 0
    else:
        values = _read_objects(column)
    return pd.Series(values, name=column.name, copy=False)


def read_numbers(column: pd.Series, role: str) -> pd.Series:
    """A column that has to be numeric."""
    values = read_column(column.astype(object) if is_labels(column) else column)
    if is_labels(values) and not types.is_bool_dtype(values.cat.categories):
        raise InputError(
            f"{role} {column.name!r} must hold numbers, but holds {listed(levels_of(values), 3)}."
        )
    return values.astype(float)


def read_identifiers(column: pd.Series) -> pd.Series:
    """Labels that only tell groups apart, so that digits in them are not numbers."""
    column = loaded(column)
    codes, distinct = _factorise(column)
    return pd.Series(_as_labels(codes, distinct, column), name=column.name)


def without_unknown(column: pd.Series, named: Sequence[Any], missing: Any) -> pd.Series:
    """A read outcome or treatment, with labels such as "unknown" missing unless they are `named`.

    In a covariate such a label is a level like any other.
    """
    unknown = unknown_labels(levels_of(column)) if is_labels(column) else []
    unknown = [label for label in unknown if folded(label) not in map(folded, named)]
    if unknown and one_of(missing, "missing", ("raise", "drop")) == "raise":
        raise MissingValuesError(
            f"{column.name!r} is {listed(unknown)} in {column.isin(unknown).sum():,} rows, which "
            'is a missing value. Impute them, or pass missing="drop" to leave them out. If it is '
            "a real category, rename it."
        )
    return column.cat.remove_categories(unknown) if unknown else column


def is_duration(column: pd.Series) -> bool:
    objects = column.dtype == object
    return column.dtype.kind == "m" or (objects and types.infer_dtype(column) == "timedelta")


def is_date(column: pd.Series) -> bool:
    first = column.iloc[:1000].dropna().astype(str).str.strip()
    return is_text_date(next(filter(None, first), "")) or isinstance(column.dtype, pd.PeriodDtype)


def rounding_step(values: Array) -> float:
    """1, 0.1, 0.01 and so on, if the values were rounded to that; otherwise 0."""
    for decimals in range(7):
        parts = (values[:100], values)
        if all(np.allclose(part, part.round(decimals), 2e-7, 0) for part in parts):
            return 10.0**-decimals
    return 0.0


def distinct_in_first(column: pd.Series, rows: int) -> int:
    """How many values a read column's first rows hold: a quick way to tell a measurement."""
    values = column.array.codes if is_labels(column) else column.to_numpy()
    return len(pd.unique(values[:rows]))


def is_labels(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def levels_of(column: pd.Series) -> list[Any]:
    """A read column's distinct values in their own order, as plain Python values."""
    if is_labels(column):
        return [plain(level) for level in column.cat.categories]
    return [plain(level) for level in np.unique(pd.unique(column.to_numpy())) if level == level]


def plain(value: Any) -> Any:
    """A value as a user would write it: 1 for 1.0, and no NumPy scalar."""
    value = value.item() if isinstance(value, np.generic) else value
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    return int(value) if whole else value


@dataclass(frozen=True)
class Completeness:
    """Which rows have every needed value, and how many each column lacks."""

    complete: Array
    missing: dict[str, int]


def complete_rows(columns: Mapping[Any, pd.Series], missing: Any) -> Completeness:
    """Refuse missing values, or with `missing="drop"` say which rows to keep."""
    one_of(missing, "missing", ("raise", "drop"))
    complete = np.ones(len(next(iter(columns.values()))), dtype=bool)
    counts = {}
    for column in columns.values():
        absent = pd.isna(column.array)
        if absent.any():
            counts[str(column.name)] = int(absent.sum())
            complete &= ~absent
    lacking = (column for column in columns.values() if str(column.name) in counts)
    labelled = [column.name for column in lacking if is_labels(column) or column.min() == 1]
    refuse_missing(counts, complete.sum(), len(complete), missing, labelled)
    return Completeness(complete, counts)


def refuse_missing(
    counts: dict[str, int], complete: int, rows: int, missing: str, labelled: Sequence[Any] = ()
) -> None:
    if counts and (one_of(missing, "missing", ("raise", "drop")) == "raise" or not complete):
        by_column = ", ".join(f"{name!r} has {count:,}" for name, count in counts.items())
        way_out = (
            f'Impute them, or pass missing="drop" to use the {complete:,} complete rows of '
            f"{rows:,}."
            if complete
            else "No row is complete: impute them, or leave out the emptiest column."
        )
        if labelled:
            way_out = f'If a blank in {listed(labelled)} means "none", write that in. ' + way_out
        raise MissingValuesError(f"Some values are missing or infinite: {by_column}.", way_out)


def take_rows(column: pd.Series, rows: Array) -> pd.Series:
    """Some rows (a mask or positions) of a read column, still in the form of a read column."""
    if not is_labels(column):
        return pd.Series(column.to_numpy()[rows], name=column.name, copy=False)
    codes = column.cat.codes.to_numpy()[rows]
    used = np.bincount(codes + 1, minlength=len(column.cat.categories) + 1)[1:] > 0
    renumbered = np.append(np.cumsum(used) - 1, -1)[codes]
    labels = pd.Categorical.from_codes(renumbered, column.cat.categories[used], column.cat.ordered)
    if types.is_bool_dtype(labels.categories) and renumbered.min(initial=0) >= 0:
        return pd.Series(np.asarray(labels, dtype=bool), name=column.name)
    return pd.Series(labels, name=column.name)


def _factorise(column: pd.Series) -> tuple[Array, list[Any]]:
    """Codes, and the distinct values: stripped, None if blank, and in a categorical's order."""
    try:
        codes, distinct = pd.factorize(column, sort=is_labels(column))
    except TypeError:
        raise InputError(
            f"Column {column.name!r} holds lists or other containers. Give each row one value."
        ) from None
    values = [plain(value) for value in distinct]
    return codes, [tidied(value) or None if isinstance(value, str) else value for value in values]


def _read_objects(column: pd.Series) -> Any:
    codes, distinct = _factorise(column)
    present = [value for value in distinct if value is not None]
    if any(isinstance(value, complex | bytes) for value in present):
        raise InputError(f"Column {column.name!r} holds neither real numbers nor text. Convert it.")
    if not is_labels(column) and types.infer_dtype(present) in ("date", "datetime"):
        return np.append(days_since_1970(distinct), np.nan)[codes]
    if not is_labels(column) and (days := read_text_dates(distinct, column.name)) is not None:
        return np.append(days, np.nan)[codes]
    if _holds_numbers(present, column):
        numbers = np.array([np.nan if value is None else float(value) for value in distinct])
        return np.append(np.where(np.isinf(numbers), np.nan, numbers), np.nan)[codes]
    return _as_labels(codes, distinct, column)


def _holds_numbers(values: list[Any], column: pd.Series) -> bool:
    """Whether these distinct values are numbers. A mixture that could be either is refused."""
    if values and all(isinstance(value, bool) for value in values):
        return False
    texts = [value for value in values if not isinstance(value, Real | Decimal)]
    unread = [str(text) for text in texts if not _NUMBER.fullmatch(str(text))]
    declared = is_labels(column)
    if not unread:
        if declared:
            # Whole-number categories are codes; a long list of decimals is a measurement.
            return len(texts) > _FEW_LABELS and any("." in str(text) for text in texts)
        if padded := [text for text in texts if re.fullmatch(r"0\d+", str(text))]:
            raise InputError(
                f"Column {column.name!r} holds {padded[0]!r}, which could be a number or a code. "
                'Convert it with pandas.to_numeric, or with .astype("category") for codes.'
            )
        return True
    markers = [text for text in unread if text.casefold() in MISSING_WORDS]
    signs = {"-", "+"} <= set(unread)
    numeric = len(values) - len(unread)
    if markers and not signs and (not declared or numeric > _FEW_LABELS):
        raise InputError(
            f"Column {column.name!r} holds {markers[0]!r}, which looks like a missing value. "
            'Replace it with NaN (read_csv has na_values=), or use .astype("category") if it is '
            "a real label."
        )
    local = [text for text in unread if _LOCAL_NUMBER.fullmatch(text)]
    suspects = local if declared else [text for text in unread if _NUMBER_WITH_UNIT.fullmatch(text)]
    many = numeric + len(suspects) > max(_FEW_LABELS, len(values) / 2)
    if many or (not declared and len(local) == len(unread)):
        raise InputError(
            f"Column {column.name!r} looks numeric, but {(local or unread)[0]!r} is not a plain "
            "number. Convert the column (read_csv has decimal=, thousands=, na_values= and "
            'parse_dates=), or if these are labels, name them so and use .astype("category").'
        )
    return False


def _as_labels(codes: Array, distinct: list[Any], column: pd.Series) -> pd.Categorical:
    spelling: dict[Any, Any] = {}
    labels = []
    textual = not all(isinstance(value, Real | None) for value in distinct)
    for value in distinct:
        label = str(value) if textual and value is not None else value
        key = label.casefold().removesuffix(".") if isinstance(label, str) else label
        first = spelling.setdefault(key, label)
        # Case can carry meaning, as in the genotypes "Aa" and "aa", so only yes and no are merged.
        if first != label and key not in YES_WORDS | NO_WORDS:
            raise InputError(
                f"Column {column.name!r} has the labels {first!r} and {label!r}, which differ only "
                "by case or a full stop. Spell them alike if they are one level, or rename one if "
                "they are two."
            )
        labels.append(first)
    levels = [label for label in spelling.values() if label is not None]
    if not is_labels(column):
        levels.sort(key=lambda label: label.casefold() if textual else label)
    position = {label: index for index, label in enumerate(levels)}
    recoded = np.array([position.get(label, -1) for label in labels] + [-1])[codes]
    return pd.Categorical.from_codes(recoded, levels, is_labels(column) and column.cat.ordered)
