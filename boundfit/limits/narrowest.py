"""Bounds on one arm's mean under several limits at once: for each person, the narrowest."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from boundfit.core.arrays import Array
from boundfit.limits.inequalities import Arm, Bounds, joint_factor
from boundfit.limits.limit import DIFFERENCE, HAZARD_RATIO, RATIO, TREATMENT_ODDS, Limit, Tangent
from boundfit.limits.methods import Method


@dataclass(frozen=True)
class Limits:
    """Each limit's size, and κ, as (assumption, replicate or 1); and the outcome's range.

    Replicates of a size keep to whichever limit is the narrowest `at_estimate`. The least of two
    noisy bounds would lie inside both, and cover too seldom where they cross.
    """

    sizes: Mapping[Limit, Array]
    span: tuple[float, float]
    exposure_limit: Array | None = None
    at_estimate: "Limits | None" = None

    def bounds(self, method: Method, arm: Arm, sign: int = 0) -> Array:
        """As (lower then upper, assumption, replicate). `sign` is that of this arm's bias."""
        least, most = self.span
        standardised = np.clip(arm.standardised, least, most)
        if method.is_point:
            return np.array([standardised[None]] * 2)
        if method.is_as_published:
            return np.array([standardised / self.sizes[RATIO], standardised * self.sizes[RATIO]])
        if arm.rivals is not None and HAZARD_RATIO in self.sizes:
            sizes = dict(self.sizes)
            fall, rise = arm.rivals.shifts((gamma := sizes.pop(HAZARD_RATIO))[:, 0])
            # A difference of 1 is no limit on a risk.
            rest = replace(self, sizes={DIFFERENCE: np.ones_like(gamma)} | sizes)
            lower, upper = rest.bounds(method, arm, sign)
            return np.array(
                [
                    np.clip(standardised - fall, lower, standardised),
                    np.clip(standardised + rise, standardised, upper),
                ]
            )
        lower, upper = (arm.own + _summed(self._end(arm.fitted, up), arm) for up in (False, True))
        if arm.residuals is not None and TREATMENT_ODDS in self.sizes:
            fall, rise = arm.residuals.shifts(self.sizes[TREATMENT_ODDS][:, 0])
            lower, upper = (
                np.maximum(lower, arm.standardised - fall),
                np.minimum(upper, arm.standardised + rise),
            )
        # The true bounds obey these limits; a doubly robust estimate of them can stray.
        widest = self._moving_everybody(standardised)
        floor = standardised if sign < 0 else widest.lower
        ceiling = standardised if sign > 0 else widest.upper
        return np.array(
            [np.clip(lower, floor, standardised), np.clip(upper, standardised, ceiling)]
        )

    def kinks(self) -> Array:
        """The means at which a ratio by itself meets the outcome's range."""
        if self.sizes.keys() != {RATIO}:
            return np.empty(0)
        factors = self.sizes[RATIO]
        if self.exposure_limit is not None:
            factors = joint_factor(factors, self.exposure_limit)
        return np.append(self.span[0] * factors, self.span[1] / factors)

    def _moving_everybody(self, standardised: Array) -> Bounds:
        """From the tangents at one mean, which lie outside the function at every other."""
        centre = standardised.sum(keepdims=True) / max(len(standardised), 1)
        ends = (self._end(centre, up).at(standardised[:, None])[..., 0] for up in (False, True))
        return Bounds(*(np.clip(end, *self.span) for end in ends))

    def _end(self, mean: Array, upper: bool) -> Tangent:
        """high or low at each mean, as (assumption, replicate or 1, mean)."""
        mean, narrower = np.clip(mean, *self.span), np.less if upper else np.greater
        pieces = list(self._pieces(mean, upper))
        judged = list(self.at_estimate._pieces(mean, upper)) if self.at_estimate else pieces
        least, best, slope = judged[0].at(mean), pieces[0].at(mean), pieces[0].slope
        for piece, judge in zip(pieces[1:], judged[1:], strict=True):
            better = narrower(value := judge.at(mean), least)
            least, slope = np.where(better, value, least), np.where(better, piece.slope, slope)
            best = np.where(better, piece.at(mean), best) if self.at_estimate else least
        slope = np.broadcast_to(slope, best.shape)
        return Tangent(best - slope * mean, slope)

    def _pieces(self, mean: Array, upper: bool) -> Iterator[Tangent]:
        odds = self.sizes.get(TREATMENT_ODDS)
        alone: Any = (0.0, 1.0) if upper else (1.0, 0.0)
        shares = alone
        if odds is not None:
            odds = odds[..., None]
            shares = (1 / (odds + 1), odds / (odds + 1))[:: 1 if upper else -1]
        for limit, size in self.sizes.items():
            yield limit.others(mean, size[..., None], *shares)
        if self.exposure_limit is not None:
            factor = joint_factor(self.sizes[RATIO], self.exposure_limit)
            yield RATIO.others(mean, factor[..., None], *alone)
        # One of U's two means can also stop at an end of the outcome's range.
        behind, ahead = self.span if upper else self.span[::-1]
        if np.isfinite(ahead):
            slope = 0.0 if odds is None else 1 / odds
            yield Tangent(ahead * (1 - slope), slope)
        if np.isfinite(behind) and odds is not None:
            yield Tangent(behind * (1 - odds), odds)


def _summed(tangent: Tangent, arm: Arm) -> Array:
    """A function's sum over the others, as (assumption, replicate)."""
    parts: list[tuple[Any, Array]] = [(tangent.intercept, arm.mass), (tangent.slope, arm.total)]
    first, second = (
        values[:, 0] @ sums.T if values.shape[1] == 1 else np.einsum("arb,rb->ar", values, sums)
        for values, sums in parts
    )
    return first + second
