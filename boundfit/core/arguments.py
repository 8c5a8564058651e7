"""Checks of plain arguments, each written so that NaN fails it."""

import math
from collections.abc import Collection, Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from boundfit.core.errors import InputError, did_you_mean, listed


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def real_number(value: Any, name: str, least: float = -math.inf) -> float:
    """A finite number of at least `least`."""
    if not (is_number(value) and math.isfinite(value) and value >= least):
        floor = f" of at least {least:g}" if math.isfinite(least) else ""
        shown = f"a {type(value).__name__}" if "\n" in repr(value) else repr(value)
        raise InputError(f"{name} must be a finite number{floor}, not {shown}.")
    return float(value)


def whole_number(value: Any, name: str, least: int, most: float = math.inf) -> int:
    """A whole number within limits. A float such as 500.0 counts, since R sends those."""
    if not (is_number(value) and least <= value <= most and value % 1 == 0):
        span = f"from {least:,} to {most:,}" if most < math.inf else f"of at least {least:,}"
        raise InputError(f"{name} must be a whole number {span}, not {value!r}.")
    return int(value)


def flag(value: object, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def one_of(value: object, name: str, choices: Collection[str]) -> str:
    if not (isinstance(value, str) and value in choices):
        raise InputError(
            f"{name} must be one of {listed(choices, 12)}, not {value!r}."
            + did_you_mean(value, choices)
        )
    return value


def as_list(value: Any) -> list[Any]:
    """None is no items, and a lone name or number is one. A set gets a repeatable order."""
    if value is None:
        return []
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        return [value]
    return list(value)


def refuse_together(reason: str, **arguments: object) -> None:
    """Refuse a call that gives more than one of these arguments."""
    given = [f"{name}=" for name, value in arguments.items() if value is not None]
    if len(given) > 1:
        raise InputError(f"{' and '.join(given)} cannot be used together: {reason}")
