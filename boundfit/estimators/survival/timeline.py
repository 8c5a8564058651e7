"""Follow-up on a grid of a few dozen cells, so that nothing grows as people times event times."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boundfit.core.arrays import Array
from boundfit.data.follow_up import CENSORED, EVENT, FollowUp
from boundfit.data.study import Study

# Cells end at this many quantiles of the events, of the censoring and of the entries.
_QUANTILES = 16, 6, 6
_ALMOST_ALL = 1 - 1e-12


def cell_ends(follow_up: FollowUp) -> Array:
    """The times at which curves are estimated. The first cell ends at 0, before anything does."""
    time, cause, ends = follow_up.time, follow_up.cause, [np.array(follow_up.times, dtype=float)]
    entries = time[:0] if follow_up.entry is None else follow_up.entry[follow_up.entry > 0]
    kinds = time[cause != CENSORED], time[cause == CENSORED], entries
    for times, count in zip(kinds, _QUANTILES, strict=True):
        times = times[times < follow_up.horizon]
        if len(distinct := np.unique(times)) > count:
            distinct = np.quantile(times, np.arange(1, count + 1) / count, method="inverted_cdf")
        ends.append(distinct)
    return np.append(0, np.unique(np.concatenate(ends)))


class Spells(NamedTuple):
    """Each row is at risk in the ticks after `start` and up to `stop`, when its `cause` ends it.

    `ends` are the cells' last ticks. A row whose `stratum` is −1 takes no part.
    """

    start: Array
    stop: Array
    cause: Array
    stratum: Array
    ends: Array

    @classmethod
    def of(cls, follow_up: FollowUp, times: Array, stratum: Array) -> "Spells":
        """At a tied time, events come before censoring and entry, as in Kaplan and Meier's."""
        entry = np.zeros(1) if follow_up.entry is None else follow_up.entry
        parts = follow_up.time, entry, times
        ticks = 2 * np.unique(np.concatenate(parts), return_inverse=True)[1] + 1
        stop, start, ends = np.split(ticks, np.cumsum([len(part) for part in parts[:2]]))
        start = np.broadcast_to((start + 1) * (entry > 0), stop.shape)
        stop = stop + (follow_up.cause == CENSORED)
        return cls(start, stop, follow_up.cause, stratum, np.append(0, ends[1:]))

    def until_entry(self) -> "Spells":
        """The wait to be followed, as a spell that ends in an event."""
        everybody = np.full(len(self.stop), EVENT)
        return self._replace(start=np.full(len(self.stop), -1), stop=self.start, cause=everybody)

    def take(self, rows: Array) -> "Spells":
        return Spells._make([*(values[rows] for values in self[:-1]), self.ends])

    def ended_by(self, *causes: int) -> Array:
        return np.isin(self.cause, causes) & (self.stop <= self.ends[-1]) & (self.stratum >= 0)


def arm_spells(study: Study, times: Array) -> Spells:
    """With a stratum for each subgroup and level."""
    assert study.follow_up is not None
    return Spells.of(study.follow_up, times, study.arms_within(study.subgroup))


class RiskSets:
    """The moments at which some `causes` strike, in order of stratum and then of time.

    Attributes
    ----------
    first, last
        The moments at which each row is at risk, as a half-open range.
    edges
        The same for each stratum's cells, as (stratum, cell + 1).
    """

    def __init__(self, spells: Spells, *causes: int) -> None:
        self.spells, span = spells, spells.ends[-1] + 2
        origin, strata = spells.stratum * span + 1, np.arange(spells.stratum.max() + 1)
        self.keys = np.unique((origin + spells.stop)[spells.ended_by(*causes)])
        self.first, self.last = (
            np.searchsorted(self.keys, origin + np.minimum(ticks, spells.ends[-1]), "right")
            for ticks in (spells.start, spells.stop)
        )
        ends = strata[:, None] * span + 1 + np.append(-1, spells.ends)
        self.edges = np.searchsorted(self.keys, ends, "right")
        self.stratum, self.tick = self.keys // span, self.keys % span - 1
        self.cell = np.searchsorted(spells.ends, self.tick)

    def at_risk(self, weights: Array) -> Array:
        size = len(self.keys) + 1
        change = np.bincount(self.first, weights, size) - np.bincount(self.last, weights, size)
        return np.cumsum(change)[:-1]

    def struck(self, weights: Array, cause: int) -> Array:
        ended = self.spells.ended_by(cause)
        return np.bincount(self.last[ended] - 1, weights[ended], len(self.keys))

    def by_cell(self, values: Array) -> Array:
        return np.diff(np.append(0, np.cumsum(values))[self.edges])


@dataclass(frozen=True)
class ProductLimit:
    """Aalen and Johansen's estimate, and what makes a cell's summed hazards give it exactly.

    Attributes
    ----------
    steps
        At each moment, the rise in the risk of the first cause.
    ties : (stratum, cell)
        With a summed hazard x, the chance of escaping is this share of 1 − x, and the rest of
        exp(−x). It is 1 for a single moment, and near 0 for many.
    lead : (stratum, cell)
        The factor on the first cause's odds against the second, for coming earlier in the cell.
    """

    moments: RiskSets
    steps: Array
    ties: Array
    lead: Array

    @classmethod
    def of(cls, spells: Spells, weights: Array, *causes: int) -> "ProductLimit":
        moments = RiskSets(spells, *causes)
        at_risk = np.maximum(moments.at_risk(weights), 1e-300)
        hazards = np.array([moments.struck(weights, cause) / at_risk for cause in causes])
        logs = np.log1p(-np.minimum(hazards.sum(axis=0), _ALMOST_ALL))
        before = np.append(0, np.cumsum(logs))
        since = (
            before[:-1] - before[moments.edges[moments.stratum, [0 * moments.cell, moments.cell]]]
        )
        summed, escape = moments.by_cell(hazards.sum(axis=0)), np.exp(moments.by_cell(logs))
        gap = np.maximum(np.exp(-summed) - np.maximum(1 - summed, 0), 1e-300)
        ties, lead = np.clip((np.exp(-summed) - escape) / gap, 0, 1), np.ones_like(summed)
        if len(causes) == 2:
            first, second = (
                (moments.by_cell(each * np.exp(since[1])) + 1e-12) / (moments.by_cell(each) + 1e-12)
                for each in hazards
            )
            lead = first / second
        return cls(moments, hazards[0] * np.exp(since[0]), ties, lead)


def escaping(hazard: Array, ties: Array) -> tuple[Array, Array]:
    """The chance of escaping a cell's summed hazard, and how fast it falls with that hazard."""
    smooth = (1 - ties) * np.exp(-hazard)
    return np.maximum(smooth + ties * np.maximum(1 - hazard, 0), 1e-12), smooth + ties * (
        hazard < 1
    )
