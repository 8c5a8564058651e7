"""How and when each person's follow-up ended: in the event, a competing event, or censoring."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arguments import as_list, real_number
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, NotEstimableError, listed
from boundfit.data.columns import is_duration, is_labels, levels_of, plain, take_rows
from boundfit.data.dates import DAY
from boundfit.data.labels import NO_WORDS, folded, words_of
from boundfit.data.rows import Rows
from boundfit.data.variables import Outcome, match_level

_BLANK = "(blank)"
_CENSORED = re.compile(r"0|false|no|none|no event|\(blank\)|(\w+ )?censor(ed|ing)?|cens")
_SURVIVED = re.compile(r"\b(alive|living|surviv|free\b|well\b|ongoing|end of|no\b|not\b)")
_LEFT = re.compile(r"\b(censor|lost|ltfu|withdr|emigr|moved|drop|transfer)")
# Round-off is at most this share of the horizon: enough for ages or years in single precision.
_MOST_ROUND_OFF = 2e-4


@dataclass(frozen=True)
class FollowUp:
    """One value for each row. A row is `known` unless it was censored before the horizon.

    `competing` holds the outcome's values that rule the event out.
    """

    horizon: float
    time: Array
    event_by_horizon: Array
    known: Array
    competing: tuple[Any, ...] = ()


def read_horizon(horizon: Any, time: pd.Series) -> Any:
    """A duration in days, which is how a column of durations is read."""
    if not isinstance(horizon, timedelta | np.timedelta64):
        return horizon
    if not is_duration(time):
        raise InputError(
            f"horizon is a duration, but time {time.name!r} holds plain numbers, whose unit is "
            "not known. Give the horizon as a number in that unit."
        )
    try:
        return pd.Timedelta(horizon) / DAY
    except ValueError:
        raise InputError(f"horizon={horizon!r} has no fixed length. Give it in days.") from None


def with_blanks_censored(status: pd.Series, event: Any, censored: Any) -> pd.Series:
    """A blank is censoring, as in a cause of death, unless survivors have a value of their own."""
    if not status.hasnans:
        return status
    values = levels_of(status)
    if not any(map(_is_blank, as_list(censored))):
        words = [words_of(value) for value in values]
        if any(_CENSORED.fullmatch(word) or _SURVIVED.search(word) for word in words):
            return status
        if words == ["1", "2"] and censored is None and list(map(folded, as_list(event))) == ["2"]:
            raise InputError(
                f"The outcome {status.name!r} holds 1, 2 and blanks. If 1 is censoring, pass "
                'censored=1. If it is a competing event, pass censored="".'
            )
    if any(isinstance(value, str) for value in values):
        return status.cat.set_categories([_BLANK, *values]).fillna(_BLANK)
    return status if 0 in as_list(event) else status.astype(float).fillna(0.0)


def _is_blank(value: Any) -> bool:
    return np.ndim(value) == 0 and (pd.isna(value) or folded(value) == "")


def read_follow_up(
    rows: Rows, outcome: Outcome, y: Array, horizon: Any, censored: Any = None
) -> FollowUp | None:
    time = rows.extras.get("time")
    if time is None and horizon is None:
        if censored is not None:
            raise InputError("censored= has no use without time= and horizon=.")
        return None
    if time is None or horizon is None:
        raise InputError(
            "time= and horizon= go together: the column of follow-up times, and the time by which "
            "to give the risk."
        )
    if outcome.kind != "binary" or outcome.threshold is not None:
        raise InputError(
            f"With time=, the outcome {outcome.name!r} must say whether follow-up ended in the "
            "event. Name that value with event=, and leave out threshold= and outcome_range=."
        )
    if "offset" in rows.extras:
        raise InputError("time= and offset= cannot be used together: a risk has no time offset.")
    horizon, name = real_number(horizon, "horizon", 0), rows.design_names["time"]
    time = _tied(time, horizon)
    if time.min() < 0:
        raise InputError(f"time {name!r} cannot be negative, but holds {time.min():g}.")
    if horizon > time.max():
        raise NotEstimableError(
            f"The risk by {horizon:g} is not estimable: the longest follow-up in {name!r} is "
            f"{time.max():g}. Choose an earlier horizon, in the same units."
        )
    status = rows.frame[outcome.name]
    competing = _competing(status, y, censored)
    happened = (y == 1) & (time <= horizon)
    known = happened | (time >= horizon) | status.isin(competing).to_numpy()
    return FollowUp(plain(horizon), time, happened.astype(float), known, tuple(competing))


def _competing(status: pd.Series, y: Array, censored: Any) -> list[Any]:
    """The values that are neither the event nor censoring."""
    values, others = levels_of(status), levels_of(take_rows(status, y == 0))
    rest = [value for value in others if not _CENSORED.fullmatch(words_of(value))]
    if censored is not None:
        given = (value for value in as_list(censored) if not _is_blank(value))
        named = [match_level(value, values, "censored", status.name) for value in given]
        if both := [value for value in named if value not in others]:
            raise InputError(f"{listed(both)} cannot be both the event and censoring.")
        return [value for value in rest if value not in named]
    words = [words_of(value) for value in rest]
    unclear = any(_SURVIVED.search(word) or _LEFT.search(word) for word in words)
    # A lone 1 is the censoring of R's 1 and 2, or of a column that flags censoring.
    if len(others) == len(rest) == 1 and (unclear or words[0] in NO_WORDS | {"1", "true", "yes"}):
        return []
    if rest and (rest == others or (unclear and is_labels(status))):
        raise InputError(
            f"The outcome {status.name!r} holds {listed(rest, 12)} besides the event. List those "
            "that mean that follow-up stopped with the event still possible in censored=, or pass "
            "censored=[] if none does. The others are competing events."
        )
    return rest


def _tied(time: Array, horizon: float) -> Array:
    """Make equal the times that differ from each other, or from the horizon, by round-off.

    Its size depends on the numbers that were subtracted, so it is found from the gaps between
    times: those of round-off are far smaller than all the others. Among continuous times, the k
    smallest gaps are r times smaller than the next with probability r^−k.
    """
    if not (time % 1).any() and horizon % 1 == 0:
        return time
    values, position = np.unique(np.append(time, [0, horizon]), return_inverse=True)
    gaps, most = np.diff(values), _MOST_ROUND_OFF * horizon
    sizes = np.sort(gaps)
    jumps = np.diff(np.log10(sizes))
    clear = (jumps >= 1) & (jumps * np.arange(1, len(sizes)) >= 5) & (sizes[:-1] <= most)
    for size in sizes[:-1][clear][::-1]:
        first = np.append(True, gaps > size)
        tie, tied = np.cumsum(first) - 1, values[first]
        if (values - tied[tie]).max() <= 4 * most:
            tied[tie[position[-2:]]] = 0, horizon
            return tied[tie[position[:-2]]]
    return time
