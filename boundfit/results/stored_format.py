"""How each value of a stored result is spelt in strict JSON, and checked when it is read."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from boundfit.core.arguments import is_number
from boundfit.data.columns import plain

_SPELLINGS = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


class DamagedError(Exception):
    """A value is not what the format says that it is."""


@dataclass(frozen=True)
class Codec:
    write: Callable[[Any], Any]
    read: Callable[[Any], Any]


def require(holds: object, expected: str, value: Any) -> Any:
    if not holds:
        raise DamagedError(f"expected {expected}, but found {value!r:.60}")
    return value


def _typed(kind: type, expected: str) -> Codec:
    return Codec(kind, lambda value: require(type(value) is kind, expected, value))


def one_of(*choices: Any) -> Codec:
    return Codec(plain, lambda value: require(value in choices, f"one of {choices}", value))


def such_that(codec: Codec, holds: Callable[[Any], object], expected: str) -> Codec:
    def read(stored: Any) -> Any:
        value = codec.read(stored)
        return require(holds(value), expected, value)

    return Codec(codec.write, read)


def optional(codec: Codec) -> Codec:
    return Codec(
        lambda value: None if value is None else codec.write(value),
        lambda value: None if value is None else codec.read(value),
    )


def sequence(codec: Codec, length: int | None = None) -> Codec:
    def read(values: Any) -> tuple[Any, ...]:
        fits = isinstance(values, list) and length in (None, len(values))
        expected = "a list" if length is None else f"a list of {length}"
        return tuple(map(codec.read, require(fits, expected, values)))

    return Codec(lambda values: [codec.write(value) for value in values], read)


def mapping(codec: Codec) -> Codec:
    return Codec(
        lambda values: {str(key): codec.write(value) for key, value in values.items()},
        lambda values: {key: codec.read(value) for key, value in _object(values).items()},
    )


def _object(value: Any) -> dict[str, Any]:
    return require(isinstance(value, dict), "an object", value)


def read_field(values: Any, name: str, codec: Codec) -> Any:
    if name not in _object(values):
        raise DamagedError(f"{name} is missing")
    try:
        return codec.read(values[name])
    except DamagedError as error:
        raise DamagedError(f"in {name}, {error}") from None


def record(
    build: Callable[..., Any], fields: dict[str, Codec], added: Collection[str] = ()
) -> Codec:
    """An object's attributes. Keys that a later release has added are passed over.

    Older files lack the `added` fields, which then keep their defaults.
    """

    def read(values: Any) -> Any:
        names = [name for name in fields if name in _object(values) or name not in added]
        return build(**{name: read_field(values, name, fields[name]) for name in names})

    return Codec(
        lambda value: {name: codec.write(getattr(value, name)) for name, codec in fields.items()},
        read,
    )


def table(columns: Mapping[Any, Codec]) -> Codec:
    """A data frame, as the names of its columns and a list of values for each row."""
    codecs = list(columns.values())

    def write(frame: pd.DataFrame) -> dict[str, Any]:
        rows = frame[list(columns)].itertuples(index=False, name=None)
        return {
            "columns": LABELS.write(columns),
            "rows": [
                [c.write(value) for c, value in zip(codecs, row, strict=True)] for row in rows
            ],
        }

    def read(stored: Any) -> pd.DataFrame:
        names = read_field(stored, "columns", LABELS)
        require(names == tuple(columns), f"the columns {list(columns)}", names)
        rows = read_field(stored, "rows", sequence(sequence(AS_IT_IS, len(codecs))))
        values = [[c.read(value) for c, value in zip(codecs, row, strict=True)] for row in rows]
        return pd.DataFrame(require(values, "rows", values), columns=list(columns))

    return Codec(write, read)


def _write_number(value: float) -> float | str:
    return float(value) if math.isfinite(value) else _SPELLINGS[str(float(value))]


def _read_number(value: Any) -> float:
    return float(require(is_number(value) or value in _SPELLINGS.values(), "a number", value))


def _write_label(label: Any) -> Any:
    """A level or a name. What JSON has no type for is an object with one key, which names it."""
    label = plain(label)
    if label is None or isinstance(label, bool | int | str):
        return label
    if isinstance(label, float):
        return label if math.isfinite(label) else {"number": _write_number(label)}
    if isinstance(label, tuple):
        return {"tuple": LABELS.write(label)}
    return str(label)


def _read_label(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return require(not isinstance(stored, list), "a label", stored)
    match stored:
        case {"number": value}:
            return _read_number(value)
        case {"tuple": values}:
            return LABELS.read(values)
    return require(False, "a label", stored)


AS_IT_IS = Codec(lambda value: value, lambda value: value)
TEXT = _typed(str, "text")
WHOLE = _typed(int, "a whole number")
FLAG = _typed(bool, "true or false")
NUMBER = Codec(_write_number, _read_number)
COUNT = such_that(WHOLE, lambda value: 0 <= value < 2**63, "a count")
LABEL = Codec(_write_label, _read_label)
LABELS = sequence(LABEL)
TEXTS = sequence(TEXT)
OBJECT = Codec(dict, _object)


def frame(*needed: str) -> Codec:
    """A data frame with at least the `needed` columns. Each column's name says what it holds."""
    words = dict.fromkeys(["method", "term", "series", "label"], TEXT)
    codecs = words | {"level": LABEL, "reference": LABEL}

    def of(names: Any) -> Codec:
        require(set(needed) <= set(names), f"the columns {list(needed)}", names)
        return table({name: codecs.get(name, NUMBER) for name in names})

    return Codec(
        lambda values: of(values.columns).write(values),
        lambda stored: of(read_field(stored, "columns", TEXTS)).read(stored),
    )
