"""What is said of a whole curve: the area under it, and a band that holds at every time at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from boundfit.core.arrays import Array
from boundfit.inference.effects import Comparison, Effect, End, Several
from boundfit.inference.intervals import covering
from boundfit.limits.assumption import Assumption
from boundfit.limits.methods import Method


@dataclass(frozen=True)
class AreaComparison(Comparison):
    """Its arms are `Several` cells of time, and its bounds the areas under the curves' bounds.

    With `above`, it is the area above each curve, and the outcome's range ends at the horizon.
    """

    above: bool = False

    def methods(self, assumption: Assumption) -> list[Method]:
        return [method for method in super().methods(assumption) if not method.is_as_published]

    def _cells(self, level: int) -> list[tuple[float, Comparison]]:
        area = self.arms[level]
        assert isinstance(area, Several) and area.weights is not None
        return [
            (weight, Comparison([arms] * len(self.arms), self.reference, (0, 1), self.conf_level))
            for weight, arms in zip(area.weights, area.parts, strict=True)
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


def never_falling(numbers: Array, axis: int, band: bool = False) -> Array:
    """Estimates, bounds and limits, with the bounds moved outwards to rise along an axis.

    A `band` that holds a rising curve everywhere holds it still when moved inwards to rise too.
    """
    numbers = np.moveaxis(numbers, axis, 0).copy()
    _, lower, upper, low, high = np.moveaxis(numbers, -1, 0)
    lower[:], upper[:] = np.minimum.accumulate(lower[::-1])[::-1], np.maximum.accumulate(upper)
    if band:
        low[:], high[:] = np.maximum.accumulate(low), np.minimum.accumulate(high[::-1])[::-1]
    low[:], high[:] = np.minimum(low, lower), np.maximum(high, upper)
    return np.moveaxis(numbers, 0, axis)
