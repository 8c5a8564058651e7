"""What the outcome and the treatment mean: the event, the range, the levels, the reference."""

import itertools
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arguments import as_list, is_number, real_number, refuse_together
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, NotEstimableError, did_you_mean, listed
from boundfit.data.codes import missing_codes, refuse_coded_answers
from boundfit.data.columns import distinct_in_first, is_labels, levels_of, plain
from boundfit.data.labels import absent_label, folded, yes_label

MAX_LEVELS = 200
# A numeric treatment with up to this many values is read as having several levels.
_FEW_VALUES = 10


@dataclass(frozen=True)
class Outcome:
    """The outcome as analysed.

    Attributes
    ----------
    kind
        "binary", "count" or "continuous".
    range
        The values that it could take.
    event, threshold
        What counts as the event of a binary outcome: a label, or being above a value. Several
        labels are joined by "or".
    event_rank
        "highest", "lowest" or "middle": where the event lies in the column's own order; None if
        its labels have no order.
    per
        For a rate, the person-time that it is for.
    """

    name: Hashable
    kind: str
    range: tuple[float, float]
    event: Any = None
    threshold: float | None = None
    event_rank: str | None = "highest"
    per: str | None = None


def code_outcome(
    column: pd.Series,
    *,
    event: Any = None,
    threshold: Any = None,
    outcome_range: Any = None,
    measured: bool = False,
    unbounded: bool = False,
) -> tuple[Outcome, Array]:
    """Describe a read column as an outcome, and give its values as numbers.

    `measured` says that the user chose a model for measurements, and `unbounded` that no bound
    will be applied.
    """
    refuse_together(
        "an event is a label or a threshold, and its risk lies between 0 and 1.",
        event=event,
        threshold=threshold,
        outcome_range=outcome_range,
    )
    name = column.name
    declared = is_labels(column)
    if declared and all(map(_reads_as_number, column.cat.categories)):
        column = column.astype(float)
    if event is not None:
        if not declared and not set(missing_codes(column)) <= set(
            filter(is_number, as_list(event))
        ):
            refuse_coded_answers(column, 'use .astype("category")')
    elif outcome_range is None and not (unbounded and measured):
        way_out = 'pass family="gaussian"' if unbounded else "give outcome_range="
        refuse_coded_answers(column, way_out if threshold is None else "make the event a column")
    if threshold is not None:
        if is_labels(column):
            raise InputError(f"threshold= needs numbers, but {name!r} holds labels. Use event=.")
        cut = real_number(threshold, "threshold")
        outcome = Outcome(name, "binary", (0.0, 1.0), threshold=plain(cut))
        return outcome, (column.to_numpy() > cut).astype(float)
    labels = levels_of(column) if event is not None or _two_values_at_most(column) else None
    if labels is not None and len(labels) < 2:
        raise NotEstimableError(f"The outcome {name!r} is {labels[0]!r} in every row used.")
    if labels and outcome_range is None and (events := _events(column, labels, event, measured)):
        event = events[0] if len(events) == 1 else " or ".join(map(str, events))
        outcome = Outcome(name, "binary", (0.0, 1.0), event, None, _rank(column, events))
        return outcome, np.any([column == label for label in events], axis=0).astype(float)
    if is_labels(column):
        raise InputError(
            f"The outcome {name!r} holds the labels {listed(levels_of(column))}. "
            "Say which one is the event with event=."
        )
    values = column.to_numpy(dtype=float)
    if values.min() < 0 and outcome_range is None and not unbounded:
        _refuse_negative_codes(column)
    kind = "count" if (values % 1 == 0).all() and values.min() >= 0 else "continuous"
    span = (-math.inf if values.min() < 0 else 0.0, math.inf)
    if outcome_range is not None:
        span = checked_range(outcome_range, values, name)
    return Outcome(name, kind, span), values


def _refuse_negative_codes(column: pd.Series) -> None:
    codes = [code for code in missing_codes(column) if code < 0]
    if codes and column[~column.isin(codes)].min() >= 0:
        raise InputError(
            f"The only negative values of the outcome {column.name!r} are {listed(codes)}, which "
            "look like codes for unknown.",
            "Make them missing values. If they are real, give outcome_range=.",
        )


def _reads_as_number(label: Any) -> bool:
    return is_number(label) or (isinstance(label, str) and label.isascii() and label.isdigit())


def _two_values_at_most(column: pd.Series) -> bool:
    return distinct_in_first(column, 1000) <= 2 and column.nunique() <= 2


def _events(column: pd.Series, labels: list[Any], event: Any, measured: bool) -> list[Any]:
    if event is not None:
        named = {match_level(v, labels, "event", column.name) for v in as_list(event) or [event]}
        return [label for label in labels if label in named]
    if labels in ([0, 1], [1, 0]):
        return [max(labels)]
    if (yes := yes_label(labels)) is not None:
        return [yes]
    if measured and not is_labels(column) and labels != [1, 2]:
        return []
    measurement = "" if is_labels(column) else " If it is a measurement, give outcome_range=."
    raise InputError(
        f"The outcome {column.name!r} takes the two values {listed(labels)}. Say which is the "
        f"event, with event={labels[0]!r} or event={labels[1]!r}.{measurement}"
    )


def _rank(column: pd.Series, events: list[Any]) -> str | None:
    order = natural_order(column)
    if order is None:
        return None
    if set(events) == set(order[-len(events) :]):
        return "highest"
    return "lowest" if set(events) == set(order[: len(events)]) else "middle"


def natural_order(column: pd.Series) -> list[Any] | None:
    """The levels from low to high, or None if the labels imply no order."""
    labels = levels_of(column)
    if not is_labels(column):
        return labels
    if column.cat.ordered:
        # read_stata orders labels by their codes, which are often 1 for yes and 2 for no.
        return labels[::-1] if len(labels) == 2 and absent_label(labels) == labels[1] else labels
    if all(map(_reads_as_number, labels)):
        return sorted(labels, key=float)
    yes = yes_label(labels)
    return None if yes is None else sorted(labels, key=lambda label: label == yes)


def checked_range(given: Any, values: Array, name: Hashable) -> tuple[float, float]:
    ends = as_list(given)
    if not (len(ends) == 2 and all(map(is_number, ends)) and ends[0] < ends[1]):
        raise InputError(
            f"outcome_range must be a pair with least < most, such as (0, 100), not {given!r}."
        )
    if values.min() < ends[0] or values.max() > ends[1]:
        raise InputError(
            f"The outcome {name!r} runs from {values.min():g} to {values.max():g}, outside "
            f"outcome_range={given!r}. Widen the range, or correct those values."
        )
    return float(ends[0]), float(ends[1])


def match_level(given: Any, labels: Sequence[Any], argument: str, name: Hashable) -> Any:
    """The label that the user means, allowing for case, outer spaces and 1 against "1"."""
    text = folded(plain(given))
    for label in labels:
        if (np.isscalar(given) and label == given) or folded(label) == text:
            return label
    raise InputError(
        f"{argument} has {given!r}, which is not a value of {name!r} in the rows used. "
        f"Its values are {listed(labels)}.{did_you_mean(given, labels)}"
    )


def dose_within(dose: float, name: Hashable, least: float, most: float, choose: str) -> Any:
    """The dose as a user would write it, refused if it lies beyond the data."""
    if not least <= dose <= most:
        raise NotEstimableError(
            f"The effect at {name} = {dose:g} is not estimable: the data run only from "
            f"{least:g} to {most:g}. Choose {choose} within that range."
        )
    return plain(dose)


@dataclass(frozen=True)
class Treatment:
    """The levels to compare. A level holds one value for each treatment column.

    Attributes
    ----------
    reference
        The position of the reference among `levels`.
    continuous
        For each column, whether it is a dose that no row is taken to match exactly.
    ordered
        Whether the levels run from low to high in an order that the data itself states.
    reference_stated
        Whether the user or the labels say that the reference is the absence of treatment.
    """

    names: tuple[Hashable, ...]
    levels: tuple[tuple[Any, ...], ...]
    reference: int
    continuous: tuple[bool, ...]
    ordered: bool
    reference_stated: bool = True

    def require_untreated(self) -> None:
        """Refuse to call anybody treated on the strength of the labels' order alone."""
        if not self.reference_stated and not any(self.continuous):
            raise InputError(
                f"The values of {listed(self.names)}, {listed(self.labels)}, do not say who is "
                "untreated. Name that level with reference=."
            )

    @property
    def settings(self) -> list[dict[Hashable, Any]]:
        return [dict(zip(self.names, level, strict=True)) for level in self.levels]

    @property
    def labels(self) -> list[Any]:
        """The levels as the table shows them."""
        if len(self.names) == 1:
            return [level[0] for level in self.levels]
        return [", ".join(f"{k}={v}" for k, v in setting.items()) for setting in self.settings]

    def describe(self, level: int) -> str:
        return " and ".join(f"{k} = {v}" for k, v in self.settings[level].items())

    def arms(self, frame: pd.DataFrame) -> Array:
        """Each row's position among the levels, or −1 if it has none of them."""
        arms = np.full(len(frame), -1)
        if not any(self.continuous):
            for position, setting in enumerate(self.settings):
                matches = [frame[name].array == value for name, value in setting.items()]
                arms[np.all(matches, axis=0)] = position
        return arms


def code_treatment(
    columns: Sequence[pd.Series], levels: Any = None, reference: Any = None
) -> Treatment:
    """Settle the levels to compare, from read columns and the user's arguments."""
    names = tuple(column.name for column in columns)
    asked = [_as_level(level, names, "levels") for level in as_list(levels)]
    baseline = None if reference is None else _as_level(reference, names, "reference")
    if len(asked) > MAX_LEVELS:
        raise InputError(f"levels has {len(asked):,} values; the limit is {MAX_LEVELS}.")
    wanted = asked + ([baseline] if baseline else [])
    scales = [
        _Scale.of(column, [level[index] for level in wanted], bool(asked))
        for index, column in enumerate(columns)
    ]

    def matched(level: tuple[Any, ...], argument: str) -> tuple[Any, ...]:
        return tuple(s.match(value, argument) for s, value in zip(scales, level, strict=True))

    if not asked and math.prod(len(scale.values) for scale in scales) > MAX_LEVELS:
        raise InputError(
            f"The treatment {listed(names)} has more than {MAX_LEVELS} levels. "
            "Choose those to compare with levels=."
        )
    chosen = {matched(level, "levels") for level in asked} or set(
        itertools.product(*(scale.values for scale in scales))
    )
    stated = reference is not None or all(scale.absence is not None for scale in scales)
    baseline = matched(baseline, "reference") if baseline else tuple(s.control for s in scales)
    if reference is not None:
        chosen.add(baseline)
    if len(chosen) < 2:
        raise InputError("levels must hold two or more different values, counting reference=.")
    ordered = sorted(chosen, key=lambda level: tuple(map(_Scale.rank, scales, level)))
    return Treatment(
        names,
        tuple(ordered),
        ordered.index(baseline) if baseline in chosen else 0,
        tuple(scale.continuous for scale in scales),
        all(scale.ordered for scale in scales),
        stated and baseline in chosen,
    )


def _as_level(given: Any, names: tuple[Hashable, ...], argument: str) -> tuple[Any, ...]:
    if isinstance(given, dict) and set(given) == set(names):
        return tuple(given[name] for name in names)
    values = tuple(as_list(given))
    if len(values) != len(names) or isinstance(given, dict):
        raise InputError(
            f"{argument} has {given!r}, but a level is one value for each of {listed(names)}."
        )
    return values


@dataclass(frozen=True)
class _Scale:
    """The values that one treatment column takes."""

    name: Hashable
    values: list[Any]
    continuous: bool
    ordered: bool

    @classmethod
    def of(cls, column: pd.Series, wanted: list[Any], levels_given: bool) -> "_Scale":
        name = column.name
        if column.dtype.kind == "f" and distinct_in_first(column, 1000) > _FEW_VALUES:
            values, many = [column.min(), column.max()], True
        else:
            values = natural_order(column) or levels_of(column)
            many = column.dtype.kind == "f" and len(values) > _FEW_VALUES
        if len(values) < 2:
            raise NotEstimableError(
                f"The treatment {name!r} is {values[0]!r} in every row used, so there is nothing "
                "to compare."
            )
        if many and not levels_given:
            low, high = column.quantile([0.25, 0.75])
            raise InputError(
                f"The treatment {name!r} is continuous. Say which values to compare, such as "
                f'levels=[{low:.3g}, {high:.3g}], or use .astype("category") if they are labels.'
            )
        between = any(is_number(value) and value not in values for value in wanted)
        dose = column.dtype.kind == "f" and len(values) > 2 and between and levels_given
        return cls(name, values, many or dose, many or natural_order(column) is not None)

    @property
    def absence(self) -> Any:
        """The value that means no treatment, if one does."""
        lowest = self.values[0]
        return (
            lowest if _reads_as_number(lowest) and float(lowest) <= 0 else absent_label(self.values)
        )

    @property
    def control(self) -> Any:
        """The default reference."""
        return self.values[0] if self.absence is None else self.absence

    def match(self, given: Any, argument: str) -> Any:
        if not self.continuous:
            return match_level(given, self.values, argument, self.name)
        dose = real_number(given, f"Each value of {argument}")
        return dose_within(dose, self.name, self.values[0], self.values[-1], argument)

    def rank(self, value: Any) -> float:
        return value if self.continuous else self.values.index(value)
