"""From standardised arms to bounds and intervals on means, differences and ratios.

Everything here is vectorised over Γ, so that a sensitivity curve needs no refit.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from boundfit.core.arrays import Array
from boundfit.inference.intervals import (
    Sampled,
    covering,
    interval,
    pool_imputations,
    satterthwaite,
)
from boundfit.inference.small_samples import Correction
from boundfit.limits import inequalities
from boundfit.limits.assumption import NO_CONFOUNDING, Assumption
from boundfit.limits.inequalities import Arm, Bounds
from boundfit.limits.methods import Method
from boundfit.limits.tipping import first_crossing

_TINY = 1e-150
# What exponential weights add to a 95% percentile, for each unit of skewness: 2 (z² − 1) / 6.
_SKEWNESS_OF_WEIGHTS = 0.95
_FAR_BELOW = np.log(1e-6)


@dataclass(frozen=True)
class ArmEstimate:
    """One treatment level in one population, as an outcome model hands it to the bounds.

    Attributes
    ----------
    exact
        At the data's own weights, row by row.
    binned
        At the data's own weights, in the bins of `replicates`. Its gap from `exact` is the cost of
        binning, which is taken off every replicate.
    replicates
        At the bootstrap's weights, or if `linear`, their first-order terms.
    """

    exact: Arm
    binned: Arm
    replicates: Arm
    correction: Correction = field(default_factory=Correction)
    linear: bool = False

    @classmethod
    def point(cls, values: Array, correction: Correction) -> "ArmEstimate":
        """A mean with nothing to bound, from its estimate and then its replicates."""
        empty = np.empty((len(values), 0))
        at, again = (Arm(values[s], *[empty[s]] * 3) for s in (slice(1), slice(1, None)))
        return cls(at, at, again, correction)


class Effect(NamedTuple):
    """One row of the table. The arrays have one value for each Γ."""

    term: str
    level: int
    estimate: float
    bounds: Bounds
    limits: Bounds


class _End(NamedTuple):
    """One bound on one arm's mean: (Γ, imputation) and (Γ, imputation, replicate)."""

    estimates: Array
    replicates: Array
    inflation: float
    df: float
    skewness: float
    linear: bool
    matched: bool


@dataclass(frozen=True)
class Comparison:
    """The treatment levels in one population.

    Attributes
    ----------
    arms
        For each level, one estimate for each imputed data set.
    reference
        The position of the reference level.
    max_df
        The sampling design's degrees of freedom, which no contrast can exceed.
    knows_who_took_what
        Whether the arms say who took each level, as the sharp bounds need.
    """

    arms: Sequence[Sequence[ArmEstimate]]
    reference: int
    outcome_range: tuple[float, float]
    conf_level: float
    max_df: float = np.inf
    knows_who_took_what: bool = True
    _known_limits: dict[tuple[str, int], Bounds] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def effects(
        self,
        method: Method,
        assumption: Assumption = NO_CONFOUNDING,
        only: tuple[str, int] | None = None,
        intervals: bool = True,
    ) -> list[Effect]:
        """Every mean and contrast by one method, or `only` one (term, level).

        The two levels of the signed method are low, then high.
        """
        gammas, bias_sign = np.array(assumption.gamma, ndmin=1), assumption.bias_sign or 0
        drawn = gammas[:, None, None]
        if assumption.replicates is not None:
            drawn = assumption.replicates.reshape(1, len(self.arms[0]), -1)
        if assumption.exposure_limit is not None and not method.is_as_published:
            kappa = np.broadcast_to(assumption.exposure_limit, gammas.shape)
            drawn = inequalities.joint_factor(drawn, kappa[:, None, None])
            gammas = inequalities.joint_factor(gammas, kappa)
        terms = [only] if only else list(self.terms())
        needed = {level for _, level in terms} | {self.reference}
        signs = (-bias_sign, bias_sign) if method is Method.SIGNED else (0,) * len(self.arms)
        bounds = partial(assumption.limit.bounds, method, span=self.outcome_range)
        ends = {
            level: self._ends(
                level, partial(bounds, sign=signs[level]), gammas, drawn if intervals else None
            )
            for level in needed
        }
        with np.errstate(over="ignore"):
            effects = [self._effect(term, level, ends, method) for term, level in terms]
        if method.is_point and intervals:
            self._known_limits.update({(e.term, e.level): e.limits for e in effects})
        if method.is_point or not intervals:
            return effects
        # Imbens and Manski's limits turn one-sided as the bounds part, and so can move inwards.
        # Every Γ allows no confounding at all, so none may rule out what that leaves open.
        return [
            e._replace(limits=covering(e.limits, self._unconfounded_limits(e))) for e in effects
        ]

    def terms(self) -> Iterator[tuple[str, int]]:
        levels = range(len(self.arms))
        yield from (("mean", level) for level in levels)
        for term in ("difference", "ratio"):
            yield from ((term, level) for level in levels if level != self.reference)

    def _unconfounded_limits(self, effect: Effect) -> Bounds:
        row = effect.term, effect.level
        if row not in self._known_limits:
            self.effects(Method.UNCONFOUNDED, only=row)
        return self._known_limits[row]

    def _ends(
        self, level: int, bounds: Callable[..., Array], gammas: Array, drawn: Array | None
    ) -> tuple[_End, _End]:
        estimates, replicates = [], []
        for index, arm in enumerate(self.arms[level]):
            exact = bounds(arm.exact, gammas[:, None])
            estimates.append(exact[..., 0])
            if drawn is None:
                replicates.append(exact[..., :0])
                continue
            binning_cost = bounds(arm.binned, gammas[:, None]) - exact
            own_gammas = drawn[:, index % drawn.shape[1]]
            replicates.append(bounds(arm.replicates, own_gammas) - binning_cost)
        corrections = np.mean([arm.correction for arm in self.arms[level]], axis=0)
        lower, upper = zip(np.stack(estimates, -1), np.stack(replicates, -2), strict=True)
        linear = self.arms[level][0].linear
        kind = linear, linear and (drawn is None or drawn.shape[-1] == 1)
        return _End._make([*lower, *corrections, *kind]), _End._make([*upper, *corrections, *kind])

    def tipping(
        self, method: Method, assumption: Assumption, row: tuple[str, int], null: float
    ) -> list[float]:
        """The estimate, and the Γ at which its bound and then its interval reach `null`."""

        def effect(gammas: Array, intervals: bool) -> Effect:
            return self.effects(method, assumption.at(gammas), row, intervals)[0]

        def gap(ends: Bounds) -> Array:
            return ends.lower - null if estimate > null else null - ends.upper

        estimate = effect(np.ones(1), False).estimate
        return [
            estimate,
            first_crossing(lambda gammas: gap(effect(gammas, False).bounds)),
            first_crossing(lambda gammas: gap(effect(gammas, True).limits)),
        ]

    def _standardised(self, level: int) -> Array:
        means = [arm.exact.standardised for arm in self.arms[level]]
        return np.clip(means, *self.outcome_range).mean()

    def _effect(
        self, term: str, level: int, ends: dict[int, tuple[_End, _End]], method: Method
    ) -> Effect:
        own, reference = ends[level], ends[self.reference]
        point = Bounds(self._standardised(level), self._standardised(level))
        bounds = Bounds(*(end.estimates.mean(axis=-1) for end in own))
        least, most = self.outcome_range
        logged = term == "ratio" or (term == "mean" and least >= 0)
        if term == "mean":
            sides = [own[0]], [own[1]]
        else:
            contrast = inequalities.ratio if logged else inequalities.difference
            baseline = self._standardised(self.reference)
            point = contrast(point, Bounds(baseline, baseline))
            bounds = contrast(bounds, Bounds(*(end.estimates.mean(axis=-1) for end in reference)))
            sides = [own[0], reference[1]], [own[1], reference[0]]
            least, most = (0, np.inf) if logged else (least - most, most - least)
        lower = self._sampled(sides[0], logged)
        upper = lower if method.is_point else self._sampled(sides[1], logged)
        limits = interval(lower, upper, self.conf_level)
        if logged:
            limits = Bounds(np.exp(limits.lower), np.exp(limits.upper))
        if not method.is_as_published:
            limits = Bounds(*np.clip(limits, least, most))
        limits = covering(limits, bounds)
        return Effect(term, level, float(point.lower), bounds, limits)

    def _sampled(self, ends: list[_End], logged: bool) -> Sampled:
        """One end, or the first less the second, corrected for few data and for imputation."""

        def scaled(values: Array) -> Array:
            return np.log(np.maximum(values, _TINY)) if logged else values

        def contrast(parts: list[Array]) -> Array:
            return parts[0] - parts[1] if len(parts) == 2 else parts[0]

        estimate = contrast([scaled(end.estimates.mean(axis=-1)) for end in ends])
        estimates = [scaled(end.estimates) for end in ends]
        # A linear model's replicate can reach zero, and its logarithm would swamp the variance.
        floor = _FAR_BELOW if logged else -np.inf
        replicates = [
            np.maximum(scaled(end.replicates), centre[..., None] + floor)
            for end, centre in zip(ends, estimates, strict=True)
        ]
        deviations, within, between = pool_imputations(contrast(estimates), contrast(replicates))
        shares = [
            pool_imputations(*pair)[1] + _TINY for pair in zip(estimates, replicates, strict=True)
        ]
        corrected = [share * end.inflation**2 for share, end in zip(shares, ends, strict=True)]
        sampling = within * sum(corrected) / sum(shares)
        df = np.minimum(satterthwaite(corrected, [end.df for end in ends]), self.max_df)
        imputations = ends[0].estimates.shape[-1]
        df = satterthwaite([sampling, between], [df, max(imputations - 1, 1)])
        stretch = np.sqrt((sampling + between) / np.maximum(within, 1e-300))
        # Percentiles of random weights miss half the skewness, in standard errors: half an event.
        moments = [end.skewness * share**1.5 for share, end in zip(shares, ends, strict=True)]
        shift = contrast(moments) / sum(shares) ** 1.5 * np.sqrt(within)
        shift *= 0.5 + _SKEWNESS_OF_WEIGHTS * ends[0].linear
        deviations = deviations * stretch[..., None] + shift[..., None]
        return Sampled(estimate, deviations, df, ends[0].matched)


@dataclass(frozen=True)
class Standardised:
    """What an outcome model, regression or learner, hands to the bounds.

    Attributes
    ----------
    arms
        For each subgroup, one estimate for each treatment level.
    description
        The model, in a phrase.
    reported
        Makes the fitted model that `fit.model` shows. It must pickle.
    notes
        Sentences for the summary.
    diagnose
        Gives the overlap, the losses and any doubts. A regression's are found only when wanted.
    """

    arms: list[list[ArmEstimate]]
    description: str
    reported: Callable[[], Any]
    notes: tuple[str, ...]
    diagnose: Callable[[], Any]

    @property
    def linear(self) -> bool:
        return self.arms[0][0].linear

    @cached_property
    def diagnostics(self) -> Any:
        return self.diagnose()
