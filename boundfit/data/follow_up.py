"""How and when each person's follow-up ended: in the event, a competing event, or censoring."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arguments import as_list
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, NotEstimableError, listed
from boundfit.data.clock import Clock
from boundfit.data.columns import is_labels, levels_of, plain, take_rows
from boundfit.data.labels import NO_WORDS, folded, words_of
from boundfit.data.rows import Rows
from boundfit.data.variables import Outcome, match_level

_BLANK = "(blank)"
_CENSORED = re.compile(r"0|false|no|none|no event|\(blank\)|(\w+ )?censor(ed|ing)?|cens")
_SURVIVED = re.compile(r"\b(alive|living|surviv|free\b|well\b|ongoing|end of|no\b|not\b)")
_LEFT = re.compile(r"\b(censor|lost|ltfu|withdr|emigr|moved|drop|transfer)")
# Round-off is at most this share of the horizon: enough for ages or years in single precision.
_MOST_ROUND_OFF = 2e-4


CENSORED, EVENT, COMPETING = range(3)
# A whole curve ends while each arm has this many people at risk, and has up to this many times.
_FEWEST_AT_RISK, _MOST_TIMES = 10, 25


@dataclass(frozen=True)
class FollowUp:
    """The arrays have one value for each row.

    Attributes
    ----------
    times, unit
        The horizons. The result has a column for them if it is `over_time`.
    entry
        None unless somebody's is delayed.
    competing
        The outcome's values that rule the event out.
    """

    times: tuple[float, ...]
    over_time: bool
    unit: str | None
    time: Array
    entry: Array | None
    cause: Array
    competing: tuple[Any, ...] = ()

    @property
    def horizon(self) -> float:
        return self.times[-1]

    @property
    def event_by_horizon(self) -> Array:
        return 1.0 * ((self.cause == EVENT) & (self.time <= self.horizon))

    @cached_property
    def known(self) -> Array:
        """The rows that were not censored before the last horizon."""
        return (self.cause != CENSORED) | (self.time >= self.horizon)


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
    rows: Rows, outcome: Outcome, y: Array, clock: Clock, horizon: Any, censored: Any
) -> FollowUp:
    """Without horizons, it has no `times` yet."""
    if outcome.kind != "binary" or outcome.threshold is not None:
        raise InputError(
            f"With time=, the outcome {outcome.name!r} must say whether follow-up ended in the "
            "event. Name that value with event=, and leave out threshold= and outcome_range=. "
            "For rates from counts, leave out horizon=."
        )
    if "offset" in rows.extras:
        raise InputError("time= and offset= cannot be used together: a risk has no time offset.")
    time, entry = clock.read(rows.extras["time"], rows.extras.get("entry"))
    both = _tied(time if entry is None else np.append(time, entry), clock.horizons)
    time, entry, name = both[: len(time)], both[len(time) :], rows.design_names["time"]
    if time.min() < 0:
        where = (
            "cannot come before its entry date, but does by"
            if clock.dated
            else "cannot be negative, but holds"
        )
        raise InputError(
            f"time {name!r} {where} {abs(time.min()) if clock.dated else time.min():g}."
        )
    if (wrong := np.flatnonzero((entry < 0) | ((entry >= time[: len(entry)]) & (entry > 0)))).size:
        raise InputError(
            f"entry {rows.design_names['entry']!r} must lie from 0 to before time {name!r}, on the "
            f"same scale, but a row runs from {entry[wrong[0]]:g} to {time[wrong[0]]:g}.",
            "Correct such rows, or leave them out: they were never followed.",
        )
    if clock.horizons and clock.horizons[-1] > time.max():
        raise NotEstimableError(
            f"The risk by {clock.horizons[-1]:g} is not estimable: the longest follow-up in "
            f"{name!r} is {time.max():g}. Choose an earlier horizon, in the same units."
        )
    status = rows.frame[outcome.name]
    competing = _competing(status, y, censored)
    cause = np.where(y == 1, EVENT, COMPETING * status.isin(competing).to_numpy())
    over_time = horizon is None or np.ndim(horizon) > 0
    return FollowUp(
        clock.horizons,
        over_time,
        clock.unit,
        time,
        entry if entry.any() else None,
        cause,
        tuple(competing),
    )


def with_whole_curve(follow_up: FollowUp, stratum: Array, people: Array) -> FollowUp:
    """With round times from when every stratum has had an event, until one has few left at risk."""
    first, last, event = 0.0, np.inf, follow_up.cause == EVENT
    for own in (stratum == each for each in np.unique(stratum[stratum >= 0])):
        time, order = follow_up.time[own], np.argsort(-follow_up.time[own])
        left = np.cumsum(people[own][order])
        last = min(
            last, time[order][np.searchsorted(left, min(_FEWEST_AT_RISK, left[-1] / 4), "right")]
        )
        first = max(first, time[event[own]].min(initial=np.inf))
    if not first <= last:
        raise NotEstimableError(
            "No curve is estimable: one arm has no event until another has almost nobody left.",
            "Merge levels or subgroups, or give horizon=.",
        )
    times = np.unique(follow_up.time[event & (follow_up.time >= first) & (follow_up.time <= last)])
    if len(times) > _MOST_TIMES:
        times = round_times(first, last, _MOST_TIMES)
    return replace(follow_up, times=tuple(map(plain, times)))


def round_times(first: float, last: float, most: int) -> Array:
    """Evenly spaced round numbers from `first` to `last`."""
    steps = 10 ** np.floor(np.log10((last - first) / most)) * np.array([1, 2, 5, 10, 20])
    counts = np.floor(last / steps + 1e-9) - np.ceil(first / steps - 1e-9) + 1
    step = steps[counts <= most][0]
    multiples = np.arange(np.ceil(first / step - 1e-9), np.floor(last / step + 1e-9) + 1)
    return np.array([float(f"{value:.12g}") for value in multiples * step + 0.0])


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


def _tied(time: Array, horizons: tuple[float, ...]) -> Array:
    """Make equal the times that differ from each other, or from a horizon, by round-off.

    Its size depends on the numbers that were subtracted, so it is found from the gaps between
    times: those of round-off are far smaller than all the others. Among continuous times, the k
    smallest gaps are r times smaller than the next with probability r^−k.
    """
    fixed = np.array([0, *horizons])
    if not (time % 1).any() and not (fixed % 1).any():
        return time
    values, position = np.unique(np.append(time, fixed), return_inverse=True)
    gaps, most = np.diff(values), _MOST_ROUND_OFF * (fixed[-1] if horizons else values[-1])
    sizes = np.sort(gaps)
    jumps = np.diff(np.log10(sizes))
    clear = (jumps >= 1) & (jumps * np.arange(1, len(sizes)) >= 5) & (sizes[:-1] <= most)
    for size in sizes[:-1][clear][::-1]:
        first = np.append(True, gaps > size)
        tie, tied = np.cumsum(first) - 1, values[first]
        if (values - tied[tie]).max() <= 4 * most:
            tied[tie[position[len(time) :]]] = fixed
            return tied[tie[position[: len(time)]]]
    return time
