"""Whom the effect is for: the rows that predictions are averaged over, and their subgroups."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arguments import one_of
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, NotEstimableError, listed
from boundfit.data.columns import (
    GIVEN_VALUES,
    find_column,
    is_labels,
    levels_of,
    read_column,
    read_numbers,
)
from boundfit.data.rows import Rows, read_rows
from boundfit.data.variables import Treatment, match_level

MAX_GROUPS = 100
TARGETS = ("all", "treated", "untreated", "overlap")
# A number with up to this many values may be a code, beyond which nothing can be predicted.
_FEW_VALUES = 10


@dataclass(frozen=True)
class Population:
    """The rows averaged over: the study's own, or those of an `outside` frame.

    Attributes
    ----------
    target
        "all", "treated", "untreated", "overlap" or "outside".
    member
        Which rows are in the target.
    arm
        Each row's treatment level, or −1 if it counts as having taken none of them.
    group
        Each row's position among `groups`, the values that the `by` columns take.
    weights
        The weights of the point estimate. An outside frame's stay fixed in every replicate.
    tilt, drift
        For the overlap population: the factor in each row's weight, and the term that carries
        the error of estimating it. Both are set once the propensities are known.
    """

    target: str
    member: Array
    arm: Array
    group: Array
    weights: Array
    by: tuple[Hashable, ...]
    groups: tuple[tuple[Any, ...], ...]
    outside: Rows | None = None
    tilt: Array | None = None
    drift: Array | None = None

    def describe(self, group: int) -> str:
        """A phrase, with a leading space, for a subgroup; empty if there are none."""
        return _where(self.by, self.groups[group])

    def group_of(self, frame: pd.DataFrame) -> Array:
        """The subgroup of each of some other rows, or −1 if the target lacks it."""
        groups, group = subgroups(frame, self.by)
        position = {values: index for index, values in enumerate(self.groups)}
        return np.array([position.get(values, -1) for values in groups])[group]


def _where(by: Sequence[Hashable], values: Sequence[Any]) -> str:
    conditions = [f"{name} = {value}" for name, value in zip(by, values, strict=True)]
    return " where " + " and ".join(conditions) if by else ""


def named_subgroups(frame: pd.DataFrame, by: Sequence[Hashable]) -> dict[str, Array]:
    """Each subgroup's phrase, as `Population.describe` gives it, and which rows are in it."""
    groups, group = subgroups(frame, by)
    return {_where(by, values): group == index for index, values in enumerate(groups)}


def read_population(
    rows: Rows,
    treatment: Treatment,
    covariates: Sequence[Hashable],
    target: Any = "all",
    by: Sequence[Hashable] = (),
    missing: str = "raise",
) -> Population:
    outside = None
    if isinstance(target, str):
        averaged, arm = rows, treatment.arms(rows.frame)
        member = members(one_of(target, "target", TARGETS), arm, treatment)
    else:
        averaged = outside = _read_outside(target, rows, covariates, missing)
        arm = np.full(len(averaged.frame), -1)
        target, member = "outside", np.ones(len(arm), dtype=bool)
    groups, group = subgroups(averaged.frame, by)
    for unseen in set(groups) - set(subgroups(rows.frame, by)[0]) if outside else ():
        raise NotEstimableError(
            f"The study has nobody{_where(by, unseen)}, as the target frame has."
        )
    population = Population(
        target, member, arm, group, averaged.sampling.row_weights, tuple(by), groups, outside
    )
    for empty in np.setdiff1d(np.arange(len(groups)), group[member]):
        raise NotEstimableError(f"Nobody is {target}{population.describe(empty)}.")
    return population


def subgroups(
    frame: pd.DataFrame, by: Sequence[Hashable]
) -> tuple[tuple[tuple[Any, ...], ...], Array]:
    """The combinations of the `by` columns that occur, in order, and each row's."""
    groups: list[tuple[Any, ...]] = [()]
    group = np.zeros(len(frame), dtype=int)
    for name in by:
        levels = levels_of(frame[name])
        pairs = group * len(levels) + pd.Index(levels).get_indexer(frame[name])
        occurring, group = np.unique(pairs, return_inverse=True)
        if len(occurring) > MAX_GROUPS:
            raise InputError(
                f"by={listed(by)} makes more than {MAX_GROUPS} subgroups. "
                "Group a measurement first, with pandas.cut."
            )
        groups = [(*groups[pair // len(levels)], levels[pair % len(levels)]) for pair in occurring]
    return tuple(groups), group


def members(target: str, arm: Array, treatment: Treatment) -> Array:
    if target in ("all", "overlap"):
        return np.ones(len(arm), dtype=bool)
    if any(treatment.continuous):
        raise InputError(
            f"target={target!r} needs a treatment with levels, but {listed(treatment.names)} is "
            "continuous. Pass the rows that you mean as target=."
        )
    untreated = arm == treatment.reference
    return untreated if target == "untreated" else ~untreated & (arm >= 0)


def _read_outside(
    target: pd.DataFrame, rows: Rows, covariates: Sequence[Hashable], missing: str
) -> Rows:
    """The target frame, coded like the study, with the study's weight columns if it has them."""

    def needed(name: Hashable) -> pd.Series:
        if name not in list(target.columns):
            raise InputError(f"The target frame lacks the column {name!r}, which the model uses.")
        return find_column(target, name, "column")

    columns = [_coded_like(needed(name), rows.frame[name]) for name in covariates]
    named = {str(column): column for column in target.columns}
    design = {role: named.get(name) for role, name in rows.design_names.items()}
    extras = {}
    if "offset" in rows.extras:
        name = rows.design_names["offset"]
        if name == GIVEN_VALUES:
            raise InputError(
                "With a target frame, offset= must name a column that both frames have."
            )
        extras["offset"] = read_numbers(needed(named.get(name, name)), "offset")
    extras["present"] = pd.Series(np.ones(len(target)))
    try:
        outside = read_rows(
            target,
            columns,
            extras=extras,
            weights=design.get("weights"),
            frequency=design.get("frequency"),
            missing=missing,
        )
    except InputError as error:
        raise InputError(f"In the target frame: {error}") from None
    # Learners know a label by its code, so those that the target lacks keep their places.
    labels = {name: rows.frame[name].dtype for name in covariates if is_labels(rows.frame[name])}
    frame = outside.frame.astype(dict.fromkeys(labels, object)).astype(labels)
    return replace(outside, frame=frame)


def beyond_range(column: pd.Series, study: pd.Series) -> Array:
    return ((column < study.min()) | (column > study.max())).to_numpy()


def _coded_like(column: pd.Series, study: pd.Series) -> pd.Series:
    if study.dtype.kind == "f":
        numbers = read_numbers(column, "The target frame's column")
        beyond = beyond_range(numbers, study)
        if beyond.any() and (beyond.mean() > 0.5 or study.nunique() <= _FEW_VALUES):
            raise InputError(
                f"The target frame has {column.name} = {numbers[beyond].iloc[0]:g}, but the "
                f"study's values run from {study.min():g} to {study.max():g}. Code them alike, or "
                "keep the target's rows that the study covers."
            )
        return numbers
    values = read_column(column)
    levels = levels_of(study)
    matched = {
        level: levels.index(match_level(level, levels, "The target frame", column.name))
        for level in levels_of(values)
    }
    codes = values.astype(object).map(matched).fillna(-1).to_numpy(dtype=int)
    labels = pd.Series(pd.Categorical.from_codes(codes, levels), name=column.name)
    return labels if is_labels(study) or labels.hasnans else labels.astype(bool)
