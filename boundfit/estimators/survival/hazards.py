"""One cause's hazard: a baseline for each stratum, times a relative hazard that changes with time.

The relative hazard is learned from one row for each person and period, of which there are a few.
The baseline is then Breslow's, so it can take any shape.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.estimators.survival.timeline import RiskSets, Spells
from boundfit.models.learners.builtin import Named
from boundfit.models.learners.sample import Constant, Learner, Model, Sample

_PERIOD = "(period)"
_FEWEST_EVENTS, _EVENTS_PER_PERIOD, _MOST_PERIODS = 10, 30, 5
# A learner sees at most this many people whom the cause struck, and as many whom it did not.
_MOST_PEOPLE = 20_000
# These fit a log link, and so take rates. Any other learner takes each period's events.
_OF_RATES = Named("additive"), Named("auto"), Named("linear")


@dataclass(frozen=True)
class Baseline:
    """Its running total: at each row's `entry` and `exit`, and at each stratum's cells' `edges`."""

    entry: Array
    exit: Array
    edges: Array

    @classmethod
    def of(
        cls, moments: RiskSets, cause: int, weights: Array, relative: Array, period: Array
    ) -> "Baseline":
        """`relative` is as (row, period), and `period` is each cell's."""
        at_risk = np.array([moments.at_risk(weights * each) for each in relative.T])
        at_risk = at_risk[period[moments.cell], np.arange(len(moments.cell))]
        total = np.append(
            0, np.cumsum(moments.struck(weights, cause) / np.maximum(at_risk, 1e-300))
        )
        return cls(total[moments.first], total[moments.last], total[moments.edges])

    @classmethod
    def crude(cls, moments: RiskSets, cause: int, weights: Array) -> "Baseline":
        """Nelson and Aalen's."""
        return cls.of(moments, cause, weights, np.ones((len(weights), 1)), 0 * moments.spells.ends)

    def exposure(self, rows: Array, stratum: Array, edges: Array | slice = slice(None)) -> Array:
        """How much of it these rows met between each pair of edges, as (row, interval)."""
        limits = self.entry[rows, None], self.exit[rows, None]
        return np.diff(np.clip(self.edges[:, edges][stratum], *limits))


class Periods(NamedTuple):
    """The people to learn from, with one row for each period in which they were at risk."""

    row: Array
    period: Array
    struck: Array
    exposure: Array
    part: Array
    weight: Array

    @classmethod
    def of(
        cls, moments: RiskSets, cause: int, weights: Array, period: Array, order: Array
    ) -> "Periods":
        """`exposure` is to the stratum's crude hazard, and `part` its share of the period's."""
        spells, ended = moments.spells, moments.spells.ended_by(cause)
        crude = Baseline.crude(moments, cause, weights)
        chosen, weights = [], weights.copy()
        for among in (ended, ~ended & (spells.stratum >= 0)):
            rows = order[among[order]]
            # Rows that stand for many people are always kept.
            chance = np.minimum(_MOST_PEOPLE * weights[rows] / weights[rows].sum(), 1)
            chance = chance if len(rows) > _MOST_PEOPLE else np.ones(len(rows))
            chosen.append(rows[np.random.default_rng(0).random(len(rows)) < chance])
            weights[rows] /= chance
        rows, edges = np.concatenate(chosen), np.flatnonzero(np.diff(period, prepend=-1, append=-1))
        exposure = crude.exposure(rows, spells.stratum[rows], edges)
        at, own = np.nonzero(exposure > 1e-12)
        rows, exposure = rows[at], exposure[at, own]
        last = np.searchsorted(spells.ends[edges[1:] - 1], spells.stop[rows])
        part = exposure / np.diff(crude.edges[:, edges])[spells.stratum[rows], own]
        return cls(rows, own, ended[rows] & (own == last), exposure, part, weights[rows])


def periods_of(spells: Spells, cause: int, people: Array) -> Array | None:
    """Each cell's period, with about as many events in each; None if there are too few to model."""
    ended = spells.ended_by(cause)
    events = np.bincount(
        np.searchsorted(spells.ends, spells.stop[ended]), people[ended], len(spells.ends)
    )
    if events.sum() < _FEWEST_EVENTS:
        return None
    count = int(np.clip(events.sum() // _EVENTS_PER_PERIOD, 2, _MOST_PERIODS))
    period = np.minimum(count * (np.cumsum(events) - events / 2) // events.sum(), count - 1)
    # A cell with no events joins its neighbour.
    return np.maximum(np.searchsorted(np.unique(period[events > 0]), period, "right") - 1, 0)


@dataclass(frozen=True, repr=False)
class RelativeHazard:
    """`predict` gives (row, period). The `model` takes the features and then the period."""

    model: Model
    periods: int
    of_rates: bool

    @classmethod
    def fitted(
        cls,
        learner: Learner,
        features: Callable[[Array], pd.DataFrame],
        rows: Periods,
        cluster: Array | None,
        seed: int,
    ) -> "RelativeHazard":
        periods, of_rates = int(rows.period.max()) + 1, learner in _OF_RATES
        y, size, span = 1.0 * rows.struck, np.where(rows.struck, 1, rows.part), (0.0, 1.0)
        if of_rates:
            y, size, span = rows.struck / rows.exposure, rows.exposure, (0.0, np.inf)
        used = np.flatnonzero(rows.weight > 0)
        if not y[used].any():
            return cls(Constant(0.5), periods, of_rates)
        frame = features(rows.row).reset_index(drop=True).assign(**{_PERIOD: 1.0 * rows.period})
        sample = Sample(
            frame, y, rows.weight * size, None if cluster is None else cluster[rows.row]
        )
        return cls(learner.fit_mean(sample.take(used), span, seed), periods, of_rates)

    def predict(self, frame: pd.DataFrame) -> Array:
        found = [self._at(frame, 0)]
        for period in range(1, self.periods):
            # Most models are proportional between some periods, which saves predicting again.
            some = slice(None, None, len(frame) // 500 + 1)
            factor = self._at(frame.iloc[some], period) / found[-1][some]
            same = self.of_rates and np.ptp(factor) < 1e-9 * factor[0]
            found.append(found[-1] * factor[0] if same else self._at(frame, period))
        return np.array(found, dtype=np.float32).T

    def _at(self, frame: pd.DataFrame, period: int) -> Array:
        mean = self.model.predict(frame.assign(**{_PERIOD: float(period)}))
        return np.maximum(mean, 1e-6) if self.of_rates else -np.log1p(-np.clip(mean, 1e-4, 0.999))

    def __repr__(self) -> str:
        return f"<relative hazards in {self.periods} periods: {self.model!r}>"


@dataclass(frozen=True)
class Hazard:
    """A cause's hazard for each piece of the study's rows.

    Attributes
    ----------
    own : (piece, period)
        The relative hazard at the treatment taken.
    others
        The same for the target at each level, if the cause ends the outcome's follow-up.
    struck
        The cell in which the cause struck each piece, or −1.
    """

    baseline: Baseline
    period: Array
    own: Array
    others: list[Array]
    struck: Array

    def summed(self, relative: Array, stratum: Array) -> Array:
        """Over each cell, as (row, cell)."""
        return relative[:, self.period] * np.diff(self.baseline.edges)[stratum]

    def whole(self, relative: Array, stratum: Array) -> Array:
        """Summed over all the cells."""
        by_period = np.diff(self.baseline.edges) @ np.eye(relative.shape[1])[self.period]
        return np.einsum("ij,ij->i", relative, by_period[stratum])

    def residual(self, pieces: Array, stratum: Array) -> Array:
        """The events less those expected while at risk, as (piece, cell)."""
        expected = self.own[pieces][:, self.period] * self.baseline.exposure(pieces, stratum)
        return (self.struck[pieces, None] == np.arange(len(self.period))) - expected
