"""The values that a partly observed confounder takes, and the terms that it adds to a model."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arguments import as_list, is_number
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, NotEstimableError, did_you_mean, listed
from boundfit.data.columns import is_labels, levels_of, plain
from boundfit.data.formula import ModelFormula, ModelMatrices, Setting
from boundfit.data.rows import Rows
from boundfit.data.study import Study
from boundfit.data.variables import Treatment, natural_order
from boundfit.models.features.shapes import products

MAX_LEVELS = 100
# Numbers with so few values may be codes or scores, so each value gets its own effect.
_FEW_WHOLE_NUMBERS, _FEW_FRACTIONS = 10, 5


@dataclass(frozen=True)
class Confounder:
    """One partly observed column.

    Attributes
    ----------
    values
        Its levels, or if it is `continuous` the ends of its range. The first is the reference.
    ordered
        Whether they run from low to high in an order that the data itself states.
    range_given
        Whether the user chose the range.
    """

    name: Hashable
    values: tuple[Any, ...]
    continuous: bool = False
    ordered: bool = True
    range_given: bool = False

    def coded(self, column: pd.Series) -> Array:
        """An indicator for each level but the first, or the position within the range."""
        if self.continuous:
            low, high = self.values
            return (column.to_numpy(dtype=float)[:, None] - low) / (high - low)
        return np.column_stack([column == value for value in self.values[1:]]).astype(float)


def read_confounders(studies: Sequence[Study], given_ranges: Any) -> list[Confounder]:
    """The confounders, with the values that they take in any of the imputed frames."""
    names = studies[0].confounders
    ranges = _read_ranges(given_ranges, names)
    return [
        _read(pd.concat([study.rows.frame[name] for study in studies]).dropna(), ranges.get(name))
        for name in names
    ]


def _read_ranges(given: Any, names: Sequence[Hashable]) -> dict[Hashable, tuple[float, float]]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        if len(names) > 1:
            raise InputError(
                "With several confounders, confounder_range must say whose range it is, as in "
                f"{{{names[0]!r}: (0, 10)}}."
            )
        given = {names[0]: given}
    ranges = {}
    for name, pair in given.items():
        if name not in names:
            raise InputError(
                f"confounder_range names {name!r}, which is not among the confounders "
                f"{listed(names)}.{did_you_mean(name, names)}"
            )
        ends = as_list(pair)
        numbers = len(ends) == 2 and all(map(is_number, ends))
        if not (numbers and -math.inf < ends[0] < ends[1] < math.inf):
            raise InputError(
                f"confounder_range for {name!r} must be a pair of finite numbers with the lower "
                f"first, such as (20, 35), not {pair!r}."
            )
        ranges[name] = (float(ends[0]), float(ends[1]))
    return ranges


def _read(column: pd.Series, ends: tuple[float, float] | None) -> Confounder:
    name = column.name
    if column.dtype == object or isinstance(column.dtype, pd.StringDtype):
        raise InputError(f"The imputed frames differ in the levels of {name!r}. Code them alike.")
    count = column.nunique()
    if count < 2:
        found = f"is {plain(column.iloc[0])!r} wherever it is known" if count else "is never known"
        raise NotEstimableError(
            f"Γ is not estimable: the confounder {name!r} {found}. Leave it out, or state Γ with "
            "bounds=."
        )
    numeric = column.dtype.kind == "f"
    if ends is not None:
        if not numeric:
            raise InputError(
                f"confounder_range is for a measurement, but {name!r} holds the labels "
                f"{listed(levels_of(column))}. Leave it out."
            )
        if ends[1] <= column.min() or ends[0] >= column.max():
            raise InputError(
                f"confounder_range for {name!r} runs from {ends[0]:g} to {ends[1]:g}, but its "
                f"values run from {column.min():g} to {column.max():g}. Use the same units."
            )
        return Confounder(name, ends, continuous=True, range_given=True)
    if numeric and count > (_FEW_FRACTIONS if (column % 1).any() else _FEW_WHOLE_NUMBERS):
        return Confounder(name, (float(column.min()), float(column.max())), continuous=True)
    if is_labels(column) and count > MAX_LEVELS:
        raise InputError(
            f"The confounder {name!r} has {count:,} levels; the limit is {MAX_LEVELS}. Merge rare "
            "levels."
        )
    order = natural_order(column)
    return Confounder(name, tuple(order or levels_of(column)), ordered=order is not None)


@dataclass(frozen=True)
class ArmCoding:
    """Columns whose products with a term let its effect differ between the treatment's levels.

    A discrete treatment has an indicator for each level compared and one for the rest. A dose has
    a constant and a slope.
    """

    treatment: Treatment

    def observed(self, frame: pd.DataFrame) -> Array:
        coded = np.ones((len(frame), 1))
        for index, name in enumerate(self.treatment.names):
            values = list(dict.fromkeys(level[index] for level in self.treatment.levels))
            if self.treatment.continuous[index]:
                dose = frame[name].to_numpy(dtype=float) - values[0]
                own = np.column_stack([np.ones(len(frame)), dose])
            else:
                own = np.column_stack([frame[name] == value for value in values])
                own = np.column_stack([own, ~own.any(axis=1)])
            coded = products(coded, own)
        return coded

    def at(self, settings: Sequence[Setting]) -> Array:
        names = self.treatment.names
        return self.observed(pd.DataFrame({name: [s[name] for s in settings] for name in names}))

    def for_rows(self, frame: pd.DataFrame) -> tuple[Array, Array]:
        """The coding of a frame's rows and of the treatment's levels, without unused columns."""
        observed, levels = self.observed(frame), self.at(self.treatment.settings)
        used = observed.any(axis=0) | levels.any(axis=0)
        return observed[:, used], levels[:, used]


@dataclass(frozen=True)
class WithConfounders:
    """A study's formula on its measured rows, plus each confounder's effect in each arm.

    The study's own transforms stay frozen on all of its rows. The confounders' columns come last,
    in their order.
    """

    study: Study
    base: ModelMatrices
    chosen: Array
    confounders: Sequence[Confounder]

    @property
    def text(self) -> str:
        arms = ":".join(map(str, self.study.treatment.names))
        return " + ".join(
            [self.study.formula.text, *(f"{arms}*{c.name}" for c in self.confounders)]
        )

    @property
    def outcome(self) -> Hashable:
        return self.study.formula.outcome

    @property
    def variables(self) -> tuple[Hashable, ...]:
        return (*self.study.formula.variables, *self.study.confounders)

    @property
    def has_offset(self) -> bool:
        return self.study.formula.has_offset

    def matrices(
        self, rows: Rows, settings: Sequence[Setting], target: pd.DataFrame | None = None
    ) -> ModelMatrices:
        """For the measured `rows`, under some of the treatment's own settings."""
        base, chosen, treatment = self.base, self.chosen, self.study.treatment
        arms, levels = ArmCoding(treatment).for_rows(rows.frame)
        blocks = [np.ones((len(chosen), 1))]
        blocks += [confounder.coded(rows.frame[confounder.name]) for confounder in self.confounders]
        owners = [":".join(map(str, treatment.names)), *map(str, self.study.confounders)]
        added = [o for o, b in zip(owners, blocks, strict=True) for _ in range(b.shape[1])]
        names = [*base.names, *(name for name in added for _ in range(arms.shape[1]))]
        coded = np.hstack(blocks)
        observed = np.hstack([base.observed[chosen], products(coded, arms)])
        positions = [treatment.settings.index(dict(setting)) for setting in settings]
        return ModelMatrices(
            names=names,
            observed=observed,
            offset=base.offset[chosen],
            averaged=observed,
            changed=np.append(base.changed, np.arange(len(base.names), len(names))),
            counterfactual=[
                np.hstack([base.counterfactual[level][chosen], products(coded, levels[level])])
                for level in positions
            ],
            counterfactual_offsets=[base.counterfactual_offsets[p][chosen] for p in positions],
        )


@dataclass(frozen=True)
class HidingConfounders:
    """A user's formula that names the confounders, shown to the door as if it did not.

    The door then lets them be missing. Its matrices exist only for the measured rows.
    """

    formula: ModelFormula
    hidden: tuple[Hashable, ...]

    @property
    def text(self) -> str:
        return self.formula.text

    @property
    def outcome(self) -> Hashable:
        return self.formula.outcome

    @property
    def variables(self) -> tuple[Hashable, ...]:
        return tuple(name for name in self.formula.variables if name not in self.hidden)

    @property
    def has_offset(self) -> bool:
        return self.formula.has_offset

    def matrices(
        self, rows: Rows, settings: Sequence[Setting], target: pd.DataFrame | None = None
    ) -> ModelMatrices:
        return self.formula.matrices(rows, settings, target)
