"""Turn the scans' leads into smooths, by projection pursuit (Friedman and Stuetzle)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from boundfit.core.arrays import Array, group_sums
from boundfit.models.learners.proposals import FEWEST_FOR_DETAIL, scores
from boundfit.models.learners.sample import Sample
from boundfit.models.learners.scans import COLUMN_COST, Lead, Scans
from boundfit.models.learners.smooths import Index, Smooth
from boundfit.models.learners.terms import weighted_gram

_MOST_CONTESTS = 8
_MOST_COLUMNS = 400
_TURNS = 5
# A wave of this many radians for each standard deviation makes narrow bands.
_NARROW = 3


class Trial(NamedTuple):
    """A smooth, how far its χ² exceeds the cost of its columns, and its coefficients."""

    smooth: Smooth
    gain: float
    coefficients: Array

    def __call__(self, lines: Array) -> Array:
        return self.smooth(lines, np.float32) @ self.coefficients.astype(np.float32)


class Pursuit:
    """`among` are the lines that can bend, best first. `residual` is from before any product."""

    def __init__(self, lines: Array, among: Array, sample: Sample, residual: Array) -> None:
        self.lines, self.among, self.sample = lines, tuple(among.tolist()), sample
        self.room = _MOST_COLUMNS if len(lines) >= FEWEST_FOR_DETAIL and len(among) > 1 else 0
        # A term that both models lack biases an effect by about χ² / √n standard errors.
        self.hurdle = max(0.2 * np.sqrt(len(lines)), 30)
        self.taken: list[Trial] = []
        if self.room:
            self.scans = Scans(lines, self.among, residual)

    def propose(self, residual: Array, curvature: Array, only_narrow: bool) -> list[Smooth]:
        if not self.room or not residual.any():
            return []
        self.residual, self.curvature, before = residual, curvature, len(self.taken)
        for rivals in self._contests(_NARROW if only_narrow else 0):
            self._take([Smooth.of(self.lines, *lead.indices) for lead in rivals])
        # Bands may run through one subgroup only, or one arm.
        for trial in self.taken[:before]:
            strength = scores(self.lines, self.residual * trial(self.lines))
            if trial.smooth.times is None and strength.max() > self.hurdle:
                self._take([replace(trial.smooth, times=int(strength.argmax()))])
        return [trial.smooth for trial in self.taken[before:]]

    def _take(self, rivals: list[Smooth]) -> None:
        trials = (self._turned(self._tried(smooth)) for smooth in rivals)
        if self.room and (best := max(trials, key=lambda trial: trial.gain)).gain > self.hurdle:
            self.taken.append(best)
            self.room -= best.smooth.width
            # The other leads may have seen the same pattern.
            self.residual = self.residual - self.curvature * best(self.lines)

    def _contests(self, frequency: float) -> list[list[Lead]]:
        """The strongest leads, grouped by their lines, where some wave reaches `frequency`."""
        variance, groups = self.curvature * self.sample.weights, dict[frozenset[int], list[Lead]]()
        for lead in self.scans.leads(self.residual, variance, 0.6 * self.hurdle)[:200]:
            # A pattern also shows, more weakly, in every set that holds its own.
            if not any(other < set(lead.among) for other in groups):
                groups.setdefault(frozenset(lead.among), []).append(lead)
        kept = [leads for leads in groups.values() if any(x.frequency >= frequency for x in leads)]
        return kept[:_MOST_CONTESTS]

    def _tried(self, smooth: Smooth) -> Trial:
        """A Newton step with as many columns as pay for themselves."""
        columns = replace(smooth, width=min(smooth.width, self.room))(self.lines, np.float32)
        information, score = self._moments(columns)
        if (cluster := self.sample.cluster) is None:
            sandwich = weighted_gram(columns, self.residual**2)
        else:
            sums = group_sums(cluster, columns, self.residual)
            sandwich = sums.T @ sums
        # Each column's score beyond the smoother ones.
        whiten = np.linalg.inv(np.linalg.cholesky(information))
        whitened = whiten @ score
        # Its own variance allows for a few heavy rows, and the average for a corner with no events.
        noise = np.sum(whiten @ sandwich * whiten, axis=1)
        noise = np.maximum(noise, np.trace(sandwich) / np.trace(information))
        gains = np.cumsum(whitened**2 / noise - COLUMN_COST)
        width = int(gains.argmax()) + 1
        coefficients = whitened[:width] @ whiten[:width, :width]
        return Trial(replace(smooth, width=width), gains.max(), coefficients)

    def _turned(self, trial: Trial) -> Trial:
        """Gauss–Newton steps in a weighted sum's direction, which may draw in any other line."""
        for _ in range(_TURNS):
            index = trial.smooth.indices[0]
            if (
                index.weights is None
                or trial.smooth.times is not None
                or trial.gain < self.hurdle / 2
            ):
                break
            weights = np.zeros(self.lines.shape[1])
            weights[list(index.among)] = index.weights
            # The sum's scale is arbitrary, so one weight stays as it is.
            pivot = np.abs(weights).argmax()
            others = [line for line in self.among if line != pivot]
            nudge = 0.02 * (np.arange(len(weights)) == pivot)
            rise = trial(self.lines + nudge) - trial(self.lines - nudge)
            tilts = self.lines[:, others] * (rise / (2 * nudge @ weights))[:, None]
            columns = np.hstack([tilts, trial.smooth(self.lines, np.float32)], dtype=np.float32)
            weights[others] += np.linalg.solve(*self._moments(columns))[: len(others)]
            turned = self._tried(
                Smooth.of(self.lines, Index(self.among, weights[list(self.among)]))
            )
            if (gain := turned.gain - COLUMN_COST * len(others)) < trial.gain + 1:
                break
            trial = turned._replace(gain=gain)
        return trial

    def _moments(self, columns: Array) -> tuple[Array, Array]:
        """The information, with a ridge against collinear columns, and the score."""
        gram = weighted_gram(columns, self.curvature)
        ridge = 1e-4 * np.trace(gram) / len(gram) * np.eye(len(gram))
        return gram + ridge, self.residual.astype(np.float32) @ columns
