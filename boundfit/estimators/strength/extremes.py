"""Confidence limits for the largest of many log ratios.

A maximum has a kink wherever two ratios tie, as all do when Γ is 1, so its bootstrap distribution
does not mirror its sampling error. Each limit here holds for all the ratios at once instead.

The upper limit is a value that, in enough replicates, *no* ratio exceeds. It is at least the
percentile limit of whichever ratio is truly largest, so it covers whether or not there is a tie.
The lower limit takes from each arm and context a common multiple of its own error, chosen so that
no error exceeds it. That works because each measure below is subadditive.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from boundfit.core.arrays import Array
from boundfit.estimators.strength.log_linear import RatioModel
from boundfit.inference.intervals import between_imputations, t_stretch
from boundfit.inference.small_samples import Correction, GlmInfluence
from boundfit.limits.assumption import MAX_GAMMA

Shapes = Sequence[tuple[int, ...]]
# From each set of profiles' log ratios, (arm, context, profile, replicate), and its shape, to
# (arm, context, replicate).
Measure = Callable[[Sequence[Array], Shapes], Array]

LOG_MAX = float(np.log(MAX_GAMMA))
_CHUNK_VALUES = 2**21


def spread(parts: Sequence[Array], _: Shapes = ()) -> Array:
    """log Γ: the highest profile against the lowest."""
    return np.sum([np.ptp(part, axis=2) for part in parts], axis=0)


def above_reference(parts: Sequence[Array], _: Shapes = ()) -> Array:
    """log Λ_H."""
    return np.sum([part.max(axis=2) for part in parts], axis=0)


def below_reference(parts: Sequence[Array], _: Shapes = ()) -> Array:
    """−log Λ_L."""
    return above_reference([-part for part in parts])


def steepest(index: int, axis: int, signs: Sequence[int]) -> Measure:
    """The largest rise (sign +1) or fall (−1) from any value of one variable to a later one."""

    def measure(parts: Sequence[Array], shapes: Shapes) -> Array:
        part = parts[index]
        grid = part.reshape(*part.shape[:2], *shapes[index], part.shape[-1])
        rises = [s * grid - np.minimum.accumulate(s * grid, axis=2 + axis) for s in signs]
        return np.max(rises, axis=0).reshape(part.shape).max(axis=2)

    return measure


def corrections_of(model: RatioModel) -> list[Correction]:
    """For each arm, that of its largest ratio."""
    estimates, fit = model.log_ratios(), model.fit
    influence, corrections = GlmInfluence(fit, model.study.rows.sampling), []
    for arm, context in enumerate(spread(estimates).argmax(axis=1)):
        gradient = np.zeros(len(fit.coefficients))
        for profiles, ratios in zip(model.profiles, estimates, strict=True):
            order = np.argsort(ratios[arm, context])
            design = profiles.design[arm, context]
            gradient[profiles.columns] += design[order[-1]] - design[order[0]]
        corrections.append(influence(gradient @ fit.transform))
    return corrections


class Interval(NamedTuple):
    estimate: float
    conf_low: float
    conf_high: float


@dataclass(frozen=True)
class Ratios:
    """One data set's log ratios, and how each replicate moves them.

    Attributes
    ----------
    changes
        (coefficients, replicates).
    widening
        For each arm, the small-sample factor of its largest ratio.
    """

    model: RatioModel
    estimates: list[Array]
    changes: Array
    widening: Array

    @classmethod
    def of(
        cls, model: RatioModel, changes: Array, corrections: list[Correction], conf_level: float
    ) -> "Ratios":
        sampling = model.study.rows.sampling
        # Random weights already give a ratio of few events its long tail.
        counted = model.study.outcome.kind == "binary" and sampling.cluster is None
        widening = [
            inflation * t_stretch(sampling.df if counted else df, (1 + conf_level) / 2)
            for inflation, df, _ in corrections
        ]
        return cls(model, model.log_ratios(), changes, np.array(widening))

    def at_estimate(self, measure: Measure) -> Array:
        """(arm, context)."""
        return measure([part[..., None] for part in self.estimates], self._shapes)[..., 0]

    def extremes(self, arm: int) -> tuple[str, str]:
        """The values with the highest mean in an arm, and those with the lowest."""
        context = self.at_estimate(spread)[arm].argmax()
        orders = [np.argsort(part[arm, context], kind="stable") for part in self.estimates]
        pairs = list(zip(self.model.profiles, orders, strict=True))
        highest, lowest = (", ".join(p.describe(o[end]) for p, o in pairs) for end in (-1, 0))
        return highest, lowest

    @property
    def _shapes(self) -> Shapes:
        return [profiles.shape for profiles in self.model.profiles]

    def replicated(self, measure: Measure) -> tuple[Array, Array]:
        """Each replicate's maximum in each arm, and each (arm, context)'s error in it."""
        count = self.changes.shape[1]
        shape = self.estimates[0].shape[:2]
        largest, errors = np.empty((shape[0], count)), np.empty((*shape, count), np.float32)
        size = max(_CHUNK_VALUES // sum(part.size for part in self.estimates), 1)
        for start in range(0, count, size):
            block = slice(start, start + size)
            moves = [
                (p.design.reshape(-1, len(p.columns)) @ self.changes[p.columns, block]).reshape(
                    *p.design.shape[:3], -1
                )
                * self.widening[:, None, None, None]
                for p in self.model.profiles
            ]
            moved = [e[..., None] + move for e, move in zip(self.estimates, moves, strict=True)]
            largest[:, block] = measure(moved, self._shapes).max(axis=1)
            errors[..., block] = measure([-move for move in moves], self._shapes)
        return largest, errors


@dataclass(frozen=True)
class Maximum:
    """A measure, pooled over imputed data sets, on the log scale.

    Attributes
    ----------
    estimates : (imputation, arm)
    replicates : (imputation, arm, replicate)
    floors : (imputation, arm)
        Lower limits that hold for every arm at once.
    """

    estimates: Array
    replicates: Array
    floors: Array
    conf_level: float

    @classmethod
    def of(cls, imputed: Sequence[Ratios], measure: Measure, conf_level: float) -> "Maximum":
        estimates, replicates, floors = [], [], []
        for ratios in imputed:
            estimate = ratios.at_estimate(measure)
            largest, errors = ratios.replicated(measure)
            reach = np.nan
            if errors.size:
                scale = np.sqrt((errors**2).mean(axis=-1)) + 1e-30
                worst = (errors / scale[..., None]).max(axis=(0, 1))
                reach = scale * _upper_quantile(worst, conf_level)
            estimates.append(estimate.max(axis=1))
            replicates.append(largest)
            floors.append((estimate - reach).max(axis=1))
        return cls(np.array(estimates), np.array(replicates), np.array(floors), conf_level)

    def in_arm(self, arm: int) -> "Maximum":
        only = slice(arm, arm + 1)
        parts = self.estimates[:, only], self.replicates[:, only], self.floors[:, only]
        return Maximum(*parts, self.conf_level)

    @property
    def estimate(self) -> float:
        return float(self.estimates.max(axis=1).mean())

    @property
    def draws(self) -> Array:
        """Every replicate, with the imputations in order and Rubin's variance between them."""
        extra = self._between - (self.estimates.max(axis=1) - self.estimate)
        return np.clip(self.replicates.max(axis=1) + extra[:, None], 0, LOG_MAX).ravel()

    @property
    def _between(self) -> Array:
        return between_imputations(self.estimates.max(axis=1))

    def interval(self) -> Interval:
        """On the ratio's own scale."""
        estimate, draws = self.estimate, self.draws
        if not len(draws):
            return Interval(float(np.exp(estimate)), np.nan, np.nan)
        within = estimate - self.floors.max(axis=1).mean()
        between = ndtri((1 + self.conf_level) / 2) * np.sqrt(np.mean(self._between**2))
        low = max(estimate - np.hypot(within, between), 0)
        high = max(_upper_quantile(draws, self.conf_level), estimate)
        ends = np.exp([estimate, low, np.inf if high >= LOG_MAX else high])
        return Interval(*map(float, ends))


def _upper_quantile(values: Array, conf_level: float) -> float:
    return float(np.quantile(values, (1 + conf_level) / 2, method="weibull"))
