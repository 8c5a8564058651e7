"""polars and Arrow frames, as pandas ones whose columns are converted only when read."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.errors import InputError


@dataclass(frozen=True)
class _Unread:
    """Stands in every row of a column, at no cost. The frame's index says which rows are meant."""

    column: Any


def is_dask(data: Any) -> bool:
    return type(data).__module__.startswith("dask") and hasattr(data, "columns") and data.ndim == 2


def is_foreign_column(value: Any) -> bool:
    return type(value).__module__.startswith(("polars", "pyarrow")) and hasattr(value, "to_numpy")


def as_pandas(data: Any, name: str) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if is_dask(data):
        way_out = "Only confounding_bounds takes one, alone, as its data. Call its .compute()."
        raise InputError(f"{name} is a Dask frame.", way_out)
    import narwhals.stable.v2 as narwhals

    frame = narwhals.from_native(data, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        raise InputError(f"{name} is a lazy frame.", "Call its .collect().")
    if not isinstance(frame, narwhals.DataFrame):
        raise InputError(
            f"{name} must be a pandas DataFrame, not {type(data).__name__}. "
            "Convert it with pandas.DataFrame(...) or its own .to_pandas()."
        )
    marks = {c: np.broadcast_to(np.array(_Unread(frame[c])), len(frame)) for c in frame.columns}
    return pd.DataFrame(
        {c: pd.Series(v, dtype=object, copy=False) for c, v in marks.items()}, copy=False
    )


def loaded(column: pd.Series) -> pd.Series:
    """The column's values in pandas' own types, as many operations lack kernels for Arrow's."""
    if isinstance(column.dtype, pd.ArrowDtype):
        values = _from_arrow(column.array.__arrow_array__())
        return values.set_axis(column.index).rename(column.name)
    if column.dtype != object or not len(column) or not isinstance(column.iloc[0], _Unread):
        return column
    native, rows = column.iloc[0].column, column.index
    whole = isinstance(rows, pd.RangeIndex) and rows.step == 1
    part = native[rows.start : rows.stop] if whole else native[rows.to_numpy()]
    try:
        values = _from_arrow(part.to_arrow())
    except ImportError:
        raise InputError("A polars frame is read through pyarrow. Install it.") from None
    except (ValueError, NotImplementedError):
        raise InputError(
            f"Column {column.name!r} has the type {native.dtype}.",
            "Cast it to a number or to text.",
        ) from None
    # The labels of polars' Categorical have no order of their own, as those of its Enum have.
    if native.implementation.is_polars() and str(native.dtype) == "Categorical":
        values = values.cat.set_categories(sorted(values.cat.categories), ordered=False)
    return values.set_axis(rows).rename(column.name)


def _from_arrow(array: Any) -> pd.Series:
    """Whole numbers stay numbers, and keep every digit, with or without gaps."""
    whole = {"int": pd.Int64Dtype(), "uin": pd.UInt64Dtype()}.get(str(array.type)[:3])
    return array.to_pandas(types_mapper=lambda _: whole if array.null_count else None)
