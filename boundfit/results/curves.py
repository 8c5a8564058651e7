"""A fit's whole curves, between its horizons too: the time lost, the bands and what is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError
from boundfit.data.clock import in_unit
from boundfit.data.follow_up import COMPETING, EVENT, FollowUp
from boundfit.data.study import Study
from boundfit.estimators.survival.timeline import ProductLimit, arm_spells
from boundfit.inference.curves import AreaComparison, never_falling, simultaneous
from boundfit.inference.effects import Comparison, Effect, Several, Standardised
from boundfit.limits.assumption import NO_CONFOUNDING
from boundfit.limits.methods import Method
from boundfit.presentation.description import NUMBERS, TIME, Description, untimed
from boundfit.results.bounded import EffectBounds

# A drawn band starts once its arm has had this many events.
_FEWEST_FOR_A_BAND = 5


@dataclass(frozen=True)
class RiskCurves:
    """Within a cell of time, a curve rises as its arm's crude curve does."""

    fit: EffectBounds
    study: Study
    fits: Sequence[Standardised]

    @property
    def follow_up(self) -> FollowUp:
        assert self.study.follow_up is not None
        return self.study.follow_up

    @cached_property
    def description(self) -> Description:
        return untimed(self.fit.description)

    @property
    def ends(self) -> Array:
        return self._grids[0][0]

    @property
    def _grids(self) -> list[tuple[Array, Any]]:
        return [fit.curves for fit in self.fits if fit.curves]

    def cells(self, group: int) -> list[Comparison]:
        imputed = zip(*(curves[group] for _, curves in self._grids), strict=True)
        return [
            replace(self.fit.comparisons[0], arms=list(zip(*each, strict=True))) for each in imputed
        ]

    def band(self) -> pd.DataFrame:
        table, count = self.fit.tidy(), len(self.follow_up.times)
        shape = len(self.description.groups), count, -1
        limits = np.empty((len(table), 2)).reshape(*shape, 2)
        for group, own in enumerate(limits):
            times = self.fit.comparisons[group * count : (group + 1) * count]
            rows = [
                (Method(m), row) for m in dict.fromkeys(table["method"]) for row in times[0].terms()
            ]
            for at, (method, row) in enumerate(rows):
                own[:, at] = _numbers(self._together(times, method, row))[:, 3:]
        numbers = table[NUMBERS].to_numpy(copy=True).reshape(*shape, len(NUMBERS))
        numbers[..., 3], numbers[..., 4] = (
            np.minimum(numbers[..., 3], limits[..., 0]),
            np.maximum(numbers[..., 4], limits[..., 1]),
        )
        means = (table["term"] == "mean").to_numpy().reshape(*shape, 1)
        table[NUMBERS] = np.where(means, never_falling(numbers, 1, band=True), numbers).reshape(
            len(table), -1
        )
        return table

    def _together(
        self, times: Sequence[Comparison], method: Method, row: tuple[str, int]
    ) -> list[Effect]:
        return simultaneous(
            times, method, NO_CONFOUNDING if method.is_point else self.fit.assumption, row
        )

    def time_lost(self, horizon: Any, survival: bool) -> EffectBounds:
        follow_up, about = self.follow_up, self.description
        horizon = follow_up.horizon if horizon is None else in_unit(horizon, follow_up.unit)
        if not self.start < horizon <= follow_up.horizon:
            raise InputError(
                f"horizon must be above {self.start:g}, and at most the fit's last, "
                f"{follow_up.horizon:g}.",
                "For a later one, refit with it.",
            )
        if survival and follow_up.competing:
            raise InputError(
                "With competing events, the time that is not lost to this one is not survival.",
                "List every cause in event=, or leave out survival=.",
            )
        comparisons, span = [], (0.0, float(horizon - self.start))
        for group in range(len(about.groups)):
            cells, like = self.cells(group), self.fit.comparisons[0]
            areas = [
                Several(
                    [cell.arms[level] for cell in cells], self._area_weights(group, level, horizon)
                )
                for level in range(len(about.levels))
            ]
            kinds = {
                name: getattr(like, name) for name in ("max_df", "two_arms", "event", "pooled")
            }
            comparisons.append(
                AreaComparison(
                    areas, like.reference, span, like.conf_level, above=survival, **kinds
                )
            )
        measure = "restricted mean survival" if survival else "time lost"
        design = self.fit.description.design
        about = replace(
            about,
            horizon=horizon,
            measure=measure,
            outcome_range=span,
            design=design,
            doubts=self.fit.doubts,
        )
        return EffectBounds(about, self.fit.assumption, comparisons)

    @property
    def start(self) -> float:
        """When the first person came under observation."""
        return 0.0 if self.follow_up.entry is None else float(self.follow_up.entry.min())

    @cached_property
    def _crude(self) -> tuple[ProductLimit, Array]:
        """And the time of each of its moments."""
        spells = arm_spells(self.study, self.ends)
        crude = ProductLimit.of(spells, self.study.rows.sampling.row_weights, EVENT, COMPETING)
        ended, times = spells.ended_by(EVENT, COMPETING), np.empty(len(crude.steps))
        times[crude.moments.last[ended] - 1] = self.follow_up.time[ended]
        return crude, times

    def _rises(self, group: int, level: int) -> tuple[Array, Array, Array]:
        """The times of an arm's events, their cells, and their shares of those cells' rises."""
        crude, times = self._crude
        own = (crude.moments.stratum == group * len(self.description.levels) + level) & (
            crude.steps > 0
        )
        cell, steps = crude.moments.cell[own], crude.steps[own]
        return times[own], cell, steps / np.bincount(cell, steps)[cell]

    def _area_weights(self, group: int, level: int, horizon: float) -> Array:
        times, cell, shares = self._rises(group, level)
        lasting = np.maximum(horizon - self.ends, 0)
        by_cell = np.bincount(cell, shares * np.maximum(horizon - times, 0), len(lasting))
        lasting[cell] = by_cell[cell]
        if not lasting[cell].any():
            raise InputError(
                f"Nobody in one arm has the event before {horizon:g}. Choose a later horizon."
            )
        return -np.diff(lasting, append=0)

    def drawn(self, group: int, level: int, method: Method, times: Array) -> pd.DataFrame:
        """An arm's curve at any times, with its bounds and its band."""
        cells, (moments, cell, shares) = self.cells(group), self._rises(group, level)
        own = (self.study.subgroup == group) & (self.study.arm == level)
        events = self.study.rows.sampling.frequency * self.follow_up.event_by_horizon * own
        had = np.cumsum(
            np.bincount(
                np.searchsorted(self.ends[1:], self.follow_up.time[events > 0]) + 1,
                events[events > 0],
                len(cells),
            )
        )
        first = min(int(np.searchsorted(had, _FEWEST_FOR_A_BAND)), len(cells) - 1)
        row, assumption = ("mean", level), self.fit.assumption
        early = [
            each.effects(method, NO_CONFOUNDING if method.is_point else assumption, row, False)[0]
            for each in cells[:first]
        ]
        numbers = _numbers([*early, *self._together(cells[first:], method, row)])
        numbers[:first, 3:] = 0, numbers[first, 4]
        numbers = never_falling(numbers, 0, band=True)
        within = np.cumsum(shares) - np.searchsorted(np.unique(cell), cell)
        place = np.append(0, cell - 1 + within)[np.searchsorted(moments, times, "right")]
        place = np.maximum(place, np.searchsorted(self.ends, times, "right") - 1)
        table = pd.DataFrame(
            {
                name: np.interp(place, np.arange(len(cells)), column)
                for name, column in zip(NUMBERS, numbers.T, strict=True)
            }
        )
        table.loc[place < first, ["conf_low", "conf_high"]] = np.nan
        return table.assign(**{TIME: times})

    def at_risk(self, group: int, level: int, times: Array) -> Array:
        follow_up, own = self.follow_up, (self.study.subgroup == group) & (self.study.arm == level)
        entry = 0 * follow_up.time if follow_up.entry is None else follow_up.entry
        people = self.study.rows.sampling.frequency * own
        return np.array(
            [
                people @ (((entry < t) | (entry <= self.start)) & (follow_up.time >= t))
                for t in times
            ]
        )


def _numbers(effects: Sequence[Effect]) -> Array:
    return np.array([[e.estimate, *np.ravel(e.bounds), *np.ravel(e.limits)] for e in effects])
