"""From standardised arms to bounds and intervals on means, differences and ratios.

Everything here is vectorised over the limits' sizes, so that a sensitivity curve needs no refit.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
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
from boundfit.limits.assumption import NO_CONFOUNDING, Assumption, Candidates
from boundfit.limits.inequalities import Arm, Bounds
from boundfit.limits.limit import HAZARD_RATIO, HUGE, RATIO, TREATMENT_ODDS
from boundfit.limits.methods import Method
from boundfit.limits.narrowest import Limits
from boundfit.limits.tipping import first_crossing

_TINY = 1e-150
_VAST = HUGE**0.75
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
        at, again = (Arm(values[s], empty[s], empty[0], empty[s]) for s in np.s_[:1, 1:])
        return cls(at, at, again, correction)


@dataclass(frozen=True)
class Several(Sequence[ArmEstimate]):
    """One level's `parts`, each with its imputations and any weight. It reads as the last part."""

    parts: Sequence[Sequence[ArmEstimate]]
    weights: Array | None = None

    def __getitem__(self, index: Any) -> Any:
        return self.parts[-1][index]

    def __len__(self) -> int:
        return len(self.parts[-1])


class Effect(NamedTuple):
    """One row of the table. The arrays have one value for each Γ.

    `sampled` holds the replicates of the two bounds.
    """

    term: str
    level: int
    estimate: float
    bounds: Bounds
    limits: Bounds
    sampled: tuple[Sampled, Sampled]

    @property
    def strays(self) -> Array:
        """In each replicate, the most that a bound strays from its estimate, in standard errors."""
        ends = [end for end in self.sampled if end.deviations.size]
        sizes = [
            np.abs(end.deviations) / np.maximum(end.standard_error, _TINY)[..., None]
            for end in ends
        ]
        return np.max(sizes, axis=0) if sizes else self.sampled[0].deviations


class End(NamedTuple):
    """One bound on one arm's mean: (Γ, imputation) and (Γ, imputation, replicate)."""

    estimates: Array
    replicates: Array
    inflation: Array
    df: Array
    skewness: Array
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
    two_arms, event
        Whether everybody in the target took one of two levels, and whether the outcome is binary.
    critical
        A band's critical value, in place of the one that `conf_level` gives each interval.
    pooled
        Whether people with unlike covariates share one mean, which can widen the bounds.
    """

    arms: Sequence[Sequence[ArmEstimate]]
    reference: int
    outcome_range: tuple[float, float]
    conf_level: float
    max_df: float = np.inf
    knows_who_took_what: bool = True
    two_arms: bool = False
    event: bool = False
    critical: float | None = None
    pooled: bool = False
    _known_limits: dict[tuple[str, int], Bounds] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def methods(self, assumption: Assumption) -> list[Method]:
        """Under Λ, one U is the worst for two arms, but not for three. And a measured outcome's
        own distribution is used person by person only when Λ is the one limit.
        """
        limits = {assumption.limit, *assumption.also}
        arm = self.arms[0][0].exact
        alone = len(limits) == 1 and arm.residuals is not None
        by_risk = self.event and (arm.rivals is None or HAZARD_RATIO not in limits)
        sharp = TREATMENT_ODDS not in limits or (self.two_arms and (by_risk or alone))
        if self.knows_who_took_what:
            return assumption.methods(sharp and not self.pooled)
        return assumption.methods(sharp=False)[: 1 if assumption.is_ratio_alone else None]

    def effects(
        self,
        method: Method,
        assumption: Assumption = NO_CONFOUNDING,
        only: tuple[str, int] | None = None,
        intervals: bool = True,
        candidates: Sequence[Candidates] = (),
    ) -> list[Effect]:
        """Every mean and contrast by one method, or `only` one (term, level).

        The two levels of the signed method are low, then high. `candidates` are for each level's
        own estimated Γ.
        """
        terms = [only] if only else list(self.terms())
        if candidates and not method.is_as_published:
            effects = [self._under_any(method, assumption, row, candidates) for row in terms]
        else:
            needed = {level for _, level in terms} | {self.reference}
            ends = {level: self._ends(level, method, assumption, intervals) for level in needed}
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
        for term in contrasts_of(self.outcome_range):
            yield from ((term, level) for level in levels if level != self.reference)

    def _under_any(
        self,
        method: Method,
        assumption: Assumption,
        row: tuple[str, int],
        candidates: Sequence[Candidates],
    ) -> Effect:
        """The widest of the intervals for each choice of a ratio in each arm.

        It holds the interval of the choice that is truly largest, so it covers without a
        simultaneous band (intersection and union).
        """
        levels = dict.fromkeys([row[1], self.reference])
        choices = np.indices([len(candidates[level].estimates) for level in levels])
        ends = {}
        for level, chosen in zip(levels, choices.reshape(len(levels), -1), strict=True):
            estimates, replicates = (values[chosen] for values in candidates[level])
            own = replace(
                assumption.at(estimates), replicates=replicates if replicates.size else None
            )
            ends[level] = self._ends(level, method, own, True)
        effect = self._effect(*row, ends, method)
        bounds, limits = (
            Bounds(low.min(keepdims=True), high.max(keepdims=True))
            for low, high in (effect.bounds, effect.limits)
        )
        return effect._replace(bounds=bounds, limits=limits)

    def _unconfounded_limits(self, effect: Effect) -> Bounds:
        row = effect.term, effect.level
        if row not in self._known_limits:
            self.effects(Method.UNCONFOUNDED, only=row)
        return self._known_limits[row]

    def _ends(
        self, level: int, method: Method, assumption: Assumption, intervals: bool
    ) -> tuple[End, End]:
        def column(values: Any) -> Array:
            return np.minimum(np.broadcast_to(values, assumption.count), HUGE)[:, None]

        kappa, arms = assumption.exposure_limit, self.arms[level]
        sizes = {limit: column(size) for limit, size in assumption.sizes.items()}
        known = Limits(sizes, self.outcome_range, None if kappa is None else column(kappa))
        sign = (assumption.bias_sign or 0) * (2 * level - 1) if method is Method.SIGNED else 0
        drawn = None if method.is_point or not intervals else assumption.replicates
        needs_bins = not (method.is_point or method.is_as_published)
        estimates, replicates = [], []
        for index, arm in enumerate(arms):
            merged = arm.exact.merged(known.kinks()) if needs_bins else arm.exact
            estimates.append((exact := known.bounds(method, merged, sign))[..., 0])
            if not intervals:
                replicates.append(exact[..., :0])
                continue
            limits, binning_cost = known, known.bounds(method, arm.binned, sign) - exact
            if drawn is not None:
                own = drawn.reshape(len(sizes[RATIO]), len(arms), -1)[:, index]
                limits = replace(known, sizes=sizes | {RATIO: own}, at_estimate=known)
            replicates.append(limits.bounds(method, arm.replicates, sign) - binning_cost)
        odds = sizes.get(TREATMENT_ODDS) if needs_bins and intervals else None
        found = np.stack(estimates, -1)
        sides = found, np.stack(replicates, -2), *_corrections(arms, odds, found)
        kind = arms[0].linear, arms[0].linear and drawn is None
        lower, upper = (End._make([*side, *kind]) for side in zip(*sides, strict=True))
        return lower, upper

    def tipping(
        self, method: Method, assumption: Assumption, row: tuple[str, int], null: float
    ) -> list[float]:
        """The estimate, and the sizes at which its bound and then its interval reach `null`."""

        def effect(gammas: Array, intervals: bool) -> Effect:
            return self.effects(method, assumption.at(gammas), row, intervals)[0]

        def gap(ends: Bounds) -> Array:
            return ends.lower - null if estimate > null else null - ends.upper

        limit, baseline = assumption.limit, self._standardised(self.reference)
        estimate, unit = effect(np.full(1, limit.none), False).estimate, 1.0
        if not limit.is_factor:
            unit = float(abs(estimate - null) * (baseline if row[0] == "ratio" else 1)) or 1.0
        return [
            estimate,
            first_crossing(lambda sizes: gap(effect(sizes, False).bounds), limit.none, unit),
            first_crossing(lambda sizes: gap(effect(sizes, True).limits), limit.none, unit),
        ]

    def _standardised(self, level: int) -> Array:
        means = [arm.exact.standardised for arm in self.arms[level]]
        return np.clip(means, *self.outcome_range).mean()

    @np.errstate(over="ignore", divide="ignore")
    def _effect(
        self, term: str, level: int, ends: dict[int, tuple[End, End]], method: Method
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
        limits = interval(lower, upper, self.conf_level, self.critical)
        if logged:
            limits = Bounds(np.exp(limits.lower), np.exp(limits.upper))
        if not method.is_as_published:
            limits = Bounds(*np.clip(limits, least, most))
        bounds = _unlimited(bounds)
        limits = covering(_unlimited(limits), bounds)
        return Effect(term, level, float(point.lower), bounds, limits, (lower, upper))

    def _sampled(self, ends: list[End], logged: bool) -> Sampled:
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


def _corrections(
    arms: Sequence[ArmEstimate], odds: Array | None, ends: Array
) -> tuple[Array, Array, Array]:
    """A `Correction`'s parts, for each end. Under Λ, a measured outcome's tails add their own."""
    inflation, df, skewness = np.mean([[arm.correction] * 2 for arm in arms], axis=0).T[..., None]
    tails = [arm.exact.residuals for arm in arms if arm.exact.residuals]
    if odds is None or not tails:
        return inflation, df, skewness
    wider, unsteady, further = np.mean([each.corrections(odds[:, 0]) for each in tails], axis=0)
    # They fade where another limit is the narrower.
    moved = np.abs(ends - [arm.exact.standardised[0] for arm in arms]).mean(axis=-1)
    part = np.minimum(moved / np.maximum(np.abs(tails[0].shifts(odds[:, 0]))[..., 0], _TINY), 1)
    df = 1 / np.maximum(1 / df + part * unsteady, 1e-9)
    return inflation * wider**part, df, skewness + part * further


def contrasts_of(outcome_range: tuple[float, float]) -> tuple[str, ...]:
    """A ratio of means needs an outcome with a true zero."""
    return ("difference", "ratio") if outcome_range[0] >= 0 else ("difference",)


def _unlimited(ends: Bounds) -> Bounds:
    """Infinity and zero, for what an infinite limit's stand-in has made of an end."""
    sizes = np.abs(ends)
    if not ((sizes > _VAST) | (sizes < 1 / _VAST)).any():
        return ends
    return Bounds(*np.where(sizes > _VAST, np.copysign(np.inf, ends), ends * (sizes > 1 / _VAST)))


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
    curves
        With follow-up: some times, and the estimates for each subgroup, time and level. `arms`
        then has each horizon of each subgroup in turn.
    followed
        With follow-up, weights by which those whose status at the last horizon is known stand for
        everybody.
    """

    arms: list[list[ArmEstimate]]
    description: str
    reported: Callable[[], Any]
    notes: tuple[str, ...]
    diagnose: Callable[[], Any]
    curves: tuple[Array, list[list[list[ArmEstimate]]]] | None = None
    followed: Array | None = None

    @property
    def linear(self) -> bool:
        return self.arms[0][0].linear

    @cached_property
    def diagnostics(self) -> Any:
        return self.diagnose()
