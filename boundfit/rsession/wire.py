"""The messages that pass between R and Python, whichever is the host.

A message is a list of byte strings: a JSON tree, and then the arrays that its nodes point to.
R/R/wire.R is the other end. Neither bridge's own converters are used, because both corrupt missing
values, dates and labels.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError
from boundfit.data.columns import plain

Message = Sequence[Any]
Node = dict[str, Any]

_LARGEST_R_INTEGER = 2**31 - 1


@dataclass(frozen=True)
class Vector:
    """An R vector.

    Attributes
    ----------
    kind
        "number", "integer64", "duration", "logical", "text", "factor" or "labelled".
    values
        Doubles, with NaN for NA. With `levels`, they are positions among them, from 1. Those of
        an integer64 hold its bits.
    codes
        The value that each level of a haven-labelled vector stands for.
    unit
        The seconds in one of a duration's units.
    """

    kind: str
    values: Array
    levels: list[str]
    ordered: bool = False
    names: list[str] | None = None
    codes: list[Any] | None = None
    unit: float = 1

    def column(self) -> Any:
        """The values as pandas would hold them."""
        if self.kind == "number":
            return self.values
        if self.kind == "integer64":
            integers = self.values.view(np.int64)
            return pd.arrays.IntegerArray(integers, integers == np.iinfo(np.int64).min)
        if self.kind == "duration":
            finite = np.where(np.isfinite(self.values), self.values, np.nan)
            return pd.TimedeltaIndex(np.round(finite * self.unit * 1e6).astype("timedelta64[us]"))
        absent = np.isnan(self.values)
        if self.kind == "logical":
            truth = self.values == 1
            return pd.arrays.BooleanArray(truth, absent) if absent.any() else truth
        positions = np.where(absent, 0, self.values).astype(int) - 1
        if self.kind == "text":
            return np.array([*self.levels, None], dtype=object)[positions]
        return pd.Categorical.from_codes(positions, self.levels, self.ordered)

    def tolist(self) -> list[Any]:
        """The values as a user would write them in Python, with NaN for NA."""
        if self.kind in ("integer64", "duration"):
            return [np.nan if pd.isna(value) else plain(value) for value in self.column()]
        numbers = self.values.tolist()
        if self.kind == "number":
            return list(map(plain, numbers))
        if self.kind == "logical":
            return [value if np.isnan(value) else bool(value) for value in numbers]
        levels = self.codes or self.levels
        return [value if np.isnan(value) else levels[int(value) - 1] for value in numbers]


@dataclass(frozen=True)
class Matrix:
    """An R matrix of numbers, dense or sparse, with its rows' and columns' names."""

    values: Any
    row_names: list[str]
    column_names: list[str]


@dataclass(frozen=True)
class Tagged:
    """Something that only `kind` says how to read, such as a formula or an earlier result."""

    kind: str
    fields: dict[str, Any]


def unpack(message: Message) -> Any:
    """Read R's message. A list with names becomes a dict, and a data frame a DataFrame."""

    def numbers(position: int) -> Array:
        return np.frombuffer(message[position], dtype=float)

    def read(node: Node) -> Any:
        match node["type"]:
            case "null":
                return None
            case "raw":
                return message[node["blob"]]
            case "list":
                items = [read(item) for item in node["items"]]
                return dict(zip(node["names"], items, strict=True)) if "names" in node else items
            case "frame":
                columns = [read(item).column() for item in node["items"]]
                return frame_of(node["names"], columns, pd.RangeIndex(node["rows"]))
            case "matrix":
                values = numbers(node["blob"]).reshape(node["shape"], order="F")
                return Matrix(values, node["row_names"], node["column_names"])
            case "sparse":
                rows, across, entries = numbers(node["blob"]).reshape(3, -1)
                places = rows.astype(int) - 1, across.astype(int) - 1
                matrix = sparse.csr_array((entries, places), shape=tuple(node["shape"]))
                return Matrix(matrix, node["row_names"], node["column_names"])
            case "tagged":
                return Tagged(node["kind"], read(node["fields"]))
        codes = read(node["codes"]).tolist() if "codes" in node else None
        levels, ordered = node.get("levels", []), node.get("ordered", False)
        names, unit = node.get("names"), node.get("unit", 1)
        return Vector(node["type"], numbers(node["blob"]), levels, ordered, names, codes, unit)

    return read(json.loads(bytes(message[0])))


def frame_of(names: Sequence[str], columns: Sequence[Any], index: pd.Index) -> pd.DataFrame:
    """A frame that shares its columns' memory, and may repeat a name as R's can."""
    frame = pd.DataFrame(dict(enumerate(columns)), index=index, copy=False)
    frame.columns = pd.Index(names, dtype=object)
    return frame


def simple(value: Any) -> Any:
    """Vectors as lists, and those of length one as their value, at every depth."""
    if isinstance(value, Vector):
        items = value.tolist()
        return items[0] if len(items) == 1 else items
    if isinstance(value, dict):
        return {name: simple(item) for name, item in value.items()}
    return [simple(item) for item in value] if isinstance(value, list) else value


def pack(value: Any, describe: Callable[[Any], Any] | None = None) -> list[bytearray]:
    """Write a message for R. `describe` turns any other object into ones that can be written."""
    blobs: list[bytearray] = []

    def blob(content: Any) -> int:
        blobs.append(bytearray(content))
        return len(blobs)

    def numbers(kind: str, values: Any) -> Node:
        return {"type": kind, "blob": blob(np.asarray(values, dtype=float).tobytes(order="F"))}

    def vector(values: list[Any]) -> Node:
        known = [value for value in values if not pd.isna(value)]
        if not values or not all(isinstance(value, Real | np.bool_) for value in known):
            return {"type": "text", "values": [None if pd.isna(v) else str(v) for v in values]}
        kind = "number"
        if all(isinstance(value, bool | np.bool_) for value in known):
            kind = "logical"
        elif all(isinstance(v, Integral) and abs(int(v)) <= _LARGEST_R_INTEGER for v in known):
            kind = "integer"
        return numbers(kind, [np.nan if pd.isna(value) else value for value in values])

    def column(values: Any) -> Node:
        if isinstance(values.dtype, pd.CategoricalDtype):
            codes = pd.Categorical(values).codes
            levels = vector(list(values.dtype.categories))
            return numbers("factor", np.where(codes < 0, np.nan, codes + 1)) | {"levels": levels}
        if values.dtype.kind == "f":
            return numbers("number", values)
        return numbers("logical", values) if values.dtype == bool else vector(list(values))

    def write(item: Any) -> Node:
        if item is None:
            return {"type": "null"}
        if isinstance(item, bytes):
            return {"type": "raw", "blob": blob(item)}
        if _is_scalar(item):
            return vector([item])
        if isinstance(item, Tagged):
            return {"type": "tagged", "kind": item.kind, "fields": write(item.fields)}
        if isinstance(item, pd.DataFrame):
            items = [column(values) for _, values in item.items()]
            return {"type": "frame", "names": [*map(str, item)], "items": items, "rows": len(item)}
        if isinstance(item, np.ndarray) and item.ndim > 1:
            return numbers("matrix", item) | {"shape": item.shape}
        if isinstance(item, np.ndarray | pd.Series):
            return column(item)
        if isinstance(item, Mapping):
            items = [*map(write, item.values())]
            return {"type": "list", "names": [*map(str, item)], "items": items}
        if type(item) is tuple and all(map(_is_scalar, item)):
            return vector(list(item))
        if type(item) in (list, tuple):
            return {"type": "list", "items": [*map(write, item)]}
        if describe is None:
            raise InputError(f"A {type(item).__name__} cannot be sent to R.")
        return write(describe(item))

    header = json.dumps(write(value), ensure_ascii=False).encode(errors="replace")
    return [bytearray(header), *blobs]


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | Real | np.bool_)
