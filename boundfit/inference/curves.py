"""What is said of a whole curve: the area under it, and a band that holds at every time at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from boundfit.core.arrays import Array
from boundfit.inference.effects import ArmEstimate, Comparison, Effect, End
from boundfit.inference.intervals import covering
from boundfit.limits.assumption import Assumption
from boundfit.limits.methods import Method


@dataclass(frozen=True)
class Area(Sequence[ArmEstimate]):
    """One level's `cells`, each with its imputations and its weight. It reads as the last cell."""

    cells: Sequence[Sequence[ArmEstimate]]
    weights: Array

    def __getitem__(self, index: Any) -> Any:
        return self.cells[-1][index]

    def __len__(self) -> int:
        return len(self.cells[-1])


@dataclass(frozen=True)
class AreaComparison(Comparison):
    """Its arms are `Area`s, whose bounds are the areas under the curves' bounds.

    With `above`, it is the area above each curve, and the outcome's range ends at the horizon.
    """

    above: bool = False

    def methods(self, assumption: Assumption) -> list[Method]:
        return [method for method in super().methods(assumption) if not method.is_as_published]

    def _cells(self, level: int) -> list[tuple[float, Comparison]]:
        area = self.arms[level]
        assert isinstance(area, Area)
        return [
            (weight, Comparison([arms] * len(self.arms), self.reference, (0, 1), self.conf_level))
            for weight, arms in zip(area.weights, area.cells, strict=True)
            if weight > 0
        ]

    def _oriented(self, area: Any) -> Array:
        return self.outcome_range[1] - area if self.above else area

    def _standardised(self, level: int) -> Array:
        return self._oriented(sum(w * cell._standardised(level) for w, cell in self._cells(level)))

    def _ends(self, level: int, *how: Any) -> tuple[End, End]:
        weights, cells = zip(*self._cells(level), strict=True)
        found = []
        for ends in zip(*(cell._ends(level, *how) for cell in cells), strict=True):
            parts = list(zip(*ends, strict=True))
            estimates, replicates = (
                self._oriented(np.tensordot(weights, each, 1)) for each in parts[:2]
            )
            # The corrections are those of the cells that hold the area.
            shares = (
                np.array([w * end.estimates.mean() for w, end in zip(weights, ends, strict=True)])
                + 1e-300
            )
            inflation, df, skewness = (np.average(each, 0, shares) for each in parts[2:5])
            found.append(
                End(
                    estimates,
                    replicates,
                    inflation,
                    df,
                    skewness * (-1) ** self.above,
                    False,
                    False,
                )
            )
        return (found[1], found[0]) if self.above else (found[0], found[1])


def simultaneous(
    comparisons: Sequence[Comparison], method: Method, assumption: Assumption, row: tuple[str, int]
) -> list[Effect]:
    """One row at each time, with limits that all hold together.

    Their critical value is a quantile of the farthest that any bound strays, in standard errors.
    """
    effects = [each.effects(method, assumption, row)[0] for each in comparisons]
    strays = np.max([effect.strays[0] for effect in effects], axis=0)
    if not strays.size:
        return effects
    critical = np.quantile(strays, comparisons[0].conf_level)
    wider = (
        replace(each, critical=critical).effects(method, assumption, row)[0] for each in comparisons
    )
    return [
        e._replace(limits=covering(e.limits, w.limits)) for e, w in zip(effects, wider, strict=True)
    ]


def never_falling(numbers: Array, axis: int) -> Array:
    """Estimates, lower and upper bounds, and their limits, moved outwards to rise along an axis."""
    numbers = np.moveaxis(numbers, axis, 0).copy()
    numbers[..., 1::2] = np.minimum.accumulate(numbers[::-1, ..., 1::2])[::-1]
    numbers[..., 2::2] = np.maximum.accumulate(numbers[..., 2::2])
    return np.moveaxis(numbers, 0, axis)
