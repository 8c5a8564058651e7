"""Checks of figures that are quoted from a paper or an expert."""

from typing import Any

from boundfit.core.arguments import is_number
from boundfit.core.errors import InputError
from boundfit.limits.assumption import MAX_GAMMA

SCALE_NAMES = {"rr": "risk ratio", "or": "odds ratio", "hr": "hazard ratio"}


def read_ratio(value: Any, name: str) -> float:
    if is_number(value) and 1 / MAX_GAMMA <= value <= MAX_GAMMA:
        return float(value)
    logged = is_number(value) and value < 0
    raise InputError(
        f"{name} must be a ratio from {1 / MAX_GAMMA:g} to {MAX_GAMMA:g}, not {value!r}."
        + (" If it is a coefficient on the log scale, take exp() of it." if logged else "")
    )


def read_risk(value: Any, name: str) -> float:
    """A probability, from 0 to 1."""
    if is_number(value) and 0 <= value <= 1:
        return float(value)
    in_percent = is_number(value) and 1 < value <= 100
    raise InputError(
        f"{name} must lie between 0 and 1, not {value!r}."
        + (f" For {value:g}%, write {value / 100:g}." if in_percent else "")
    )


def read_baseline_risk(value: Any) -> float:
    risk = read_risk(value, "baseline_risk")
    if risk == 1:
        raise InputError("baseline_risk must be below 1. For 1%, write 0.01.")
    return risk


def read_interval(ratio: float, low: Any, high: Any) -> tuple[float | None, float | None]:
    """A ratio's confidence limits, either of which may be absent."""
    low = None if low is None else read_ratio(low, "conf_low")
    high = None if high is None else read_ratio(high, "conf_high")
    require_within(ratio, low, high)
    return low, high


def require_within(figure: float, low: float | None, high: float | None) -> None:
    if (low is not None and low > figure) or (high is not None and high < figure):
        given = {"conf_low": low, "conf_high": high}
        limits = " and ".join(f"{name}={end:g}" for name, end in given.items() if end is not None)
        raise InputError(
            f"The figure {figure:g} lies outside its interval, {limits}. conf_low is at most the "
            "figure, and conf_high at least the figure, on the same scale."
        )
