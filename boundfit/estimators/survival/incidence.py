"""From hazards to each person's cumulative incidence, and to its doubly robust correction.

A person's events less those expected, over the exposure that somebody like them can expect, is an
unbiased estimate of the error in their hazard. The correction carries that to the curve.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boundfit.core.arrays import Array
from boundfit.estimators.survival.hazards import Hazard
from boundfit.estimators.survival.timeline import ProductLimit, escaping


def rough_risk(hazards: list[Array]) -> Array:
    """Of the first cause, from each cause's whole hazard, as if their shares never changed."""
    total = np.maximum(sum(hazards), 1e-100)
    return -np.expm1(-total) * hazards[0] / total


def _left_at_start(escape: Array) -> Array:
    """The chance of having escaped every earlier cell."""
    return np.maximum(np.cumprod(escape, axis=1) / escape, 1e-100)


class Course(NamedTuple):
    """Continuous hazards of the event and of its rivals, and any errors in them: (row, cell)."""

    event: Array
    rival: Array | None
    errors: tuple[Array, Array] | None = None

    def incidence(self, factor: float = 1.0) -> tuple[Array, Array | None]:
        """The risk by each cell's end, and its error. `factor` favours the event over rivals."""
        event = factor * self.event
        total = event if self.rival is None else event + self.rival / factor
        survival = np.exp(-np.cumsum(total, axis=1))
        if self.rival is None:
            error = (
                None if self.errors is None else survival * factor * self.errors[0].cumsum(axis=1)
            )
            return 1 - survival, error
        total = np.maximum(total, 1e-100)
        share, falls = event / total, -np.diff(survival, prepend=1)
        risk = np.cumsum(falls * share, axis=1)
        if self.errors is None:
            return risk, None
        own, both = factor * self.errors[0], factor * self.errors[0] + self.errors[1] / factor
        moved = np.diff(survival * both.cumsum(axis=1), prepend=0)
        return risk, np.cumsum(moved * share + falls / total * (own - share * both), axis=1)


class Leaving(NamedTuple):
    """Censoring or entry: its hazard, and its cells' ties."""

    hazard: Hazard
    ties: Array

    def escape(self, pieces: Array, stratum: Array) -> Array:
        return escaping(self.hazard.summed(self.hazard.own[pieces], stratum), self.ties[stratum])[0]


@dataclass(frozen=True)
class Process:
    """Every hazard of a study.

    Attributes
    ----------
    causes
        The event's, and then any competing events'.
    floor
        For each stratum and cell, the least chance of being followed that a weight may assume.
    """

    causes: list[Hazard]
    crude: ProductLimit
    censoring: Leaving | None
    entry: Leaving | None
    floor: Array | float = 1e-9

    def expected(self, level: int, rows: Array, stratum: Array) -> Course:
        """For some of the target, had they taken a level."""
        return self._course(
            [each.summed(each.others[level][rows], stratum) for each in self.causes], stratum
        )

    def observed(self, pieces: Array, stratum: Array) -> Course:
        """For some of the study, at the level that they took."""
        hazards = self._own(pieces, stratum)
        total = np.maximum(sum(hazards), 1e-100)
        escape, slope = escaping(total, self.crude.ties[stratum])
        survival = _left_at_start(escape)
        followed = np.maximum(self._followed(pieces, stratum, survival), self.least(stratum))
        exposure = survival * followed * np.where(total < 1e-8, 1, (1 - escape) / total)
        errors = [each.residual(pieces, stratum) / exposure for each in self.causes]
        course, whole = self._course(hazards, stratum), sum(errors) * slope / escape
        if course.rival is None:
            return course._replace(errors=(whole, whole))
        continuous = np.maximum(course.event + course.rival, 1e-100)
        share = course.event / continuous
        own = share * whole + continuous / total * (errors[0] - hazards[0] / total * sum(errors))
        return course._replace(errors=(own, whole - own))

    def followed(self, pieces: Array, stratum: Array) -> tuple[Array, Array]:
        """The chance of being free of events as each cell begins, and of then being followed."""
        escape = escaping(np.sum(self._own(pieces, stratum), 0), self.crude.ties[stratum])[0]
        survival = _left_at_start(escape)
        return survival, self._followed(pieces, stratum, survival)

    def least(self, stratum: Array) -> Array | float:
        return self.floor if isinstance(self.floor, float) else self.floor[stratum]

    def _own(self, pieces: Array, stratum: Array) -> list[Array]:
        return [each.summed(each.own[pieces], stratum) for each in self.causes]

    def _followed(self, pieces: Array, stratum: Array, survival: Array) -> Array:
        """With delayed entry it can pass 1, as the people who died before entering are not seen."""
        # A cell ends at an event, so this share of its events follow a typical exit or entry.
        later = (1 + self.crude.ties[stratum]) / 2
        stays = (
            np.ones_like(later)
            if self.censoring is None
            else self.censoring.escape(pieces, stratum)
        )
        kept = _left_at_start(stays)
        within = 1 - later * (1 - stays)
        if self.entry is None:
            return kept * within
        waits = self.entry.escape(pieces, stratum)
        present = kept * survival
        # Each entrant stands for everybody who would have been left at that time.
        midway = present**later * np.roll(present, -1, axis=1) ** (1 - later)
        midway[:, -1] = present[:, -1]
        entrants = -np.diff(np.cumprod(waits, axis=1), prepend=1) / midway
        return kept * within * (np.cumsum(entrants, axis=1) - (1 - later) * entrants)

    def _course(self, hazards: list[Array], stratum: Array) -> Course:
        total = -np.log(escaping(np.sum(hazards, axis=0), self.crude.ties[stratum])[0])
        if len(hazards) == 1:
            return Course(total, None)
        first = hazards[0] * self.crude.lead[stratum]
        event = total * first / np.maximum(first + hazards[1], 1e-300)
        return Course(event, total - event)
