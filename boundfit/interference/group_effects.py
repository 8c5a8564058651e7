"""Direct, spillover and overall effects in independent groups, and bounds on them.

A person's treatment is the pair (x, k): their own, and how many others in their group are treated.
An effect is Σ w(x, k) E[Y(x, k)]. Its lower bound takes the lower bound of each mean whose net
weight is positive and the upper bound of the others; docs/interference.md has the proof.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from boundfit.arrays import Array
from boundfit.bounds.inequalities import Bounds, difference, theorem2
from boundfit.bounds.intervals import Sampled, covering, interval
from boundfit.errors import NotEstimableError
from boundfit.estimation.refit import Refitter, tiles
from boundfit.estimation.resampling import Inference, resample
from boundfit.estimation.sampling import Sampling, group_sums
from boundfit.interference.few_groups import corrected_variances
from boundfit.interference.group_terms import SizeClass, Terms, effect_terms
from boundfit.interference.people import People
from boundfit.interference.policies import TERMS, Effects, Policies
from boundfit.interference.regression import Regression, mediated_line, treatment_part

# The estimate is exact in groups of up to this size. Replicates need only their gap from it.
_ESTIMATE_COUNTS = 257
_REPLICATE_COUNTS = 7


@dataclass(frozen=True)
class GroupEstimator:
    """`models` is the outcome's regression, then the mediator's if there is one."""

    people: People
    groups: Array
    models: tuple[Regression, ...]
    gamma: float | None
    outcome_range: tuple[float, float]
    inference: Inference
    doubts: tuple[str, ...] = ()

    @property
    def regressions(self) -> dict[str, Regression]:
        return {model.of: model for model in self.models}

    def effects(self, policies: Policies) -> Effects:
        terms = effect_terms(self.people, policies, _ESTIMATE_COUNTS)
        fitted = [model.coefficients for model in self.models]
        if self.gamma is not None:
            self._require_in_range(terms)
        values = self._values(terms, np.ones((len(self.groups), 1)), fitted)[..., 0]
        count = len(policies.shares) * len(TERMS)
        ends = values[:, :count]
        deviations, df = self._deviations(policies, count)
        sampled = [Sampled(*parts) for parts in zip(ends, deviations, df, strict=True)]
        least, most = self.outcome_range
        methods = {"front_door" if len(self.models) > 1 else "unconfounded": (0, 0)}
        if self.gamma is not None:
            methods |= {"corollary1": (1, 2), "sharp": (3, 4)}
        tables = {}
        unconfounded: list[Bounds] = []
        for method, (lower, upper) in methods.items():
            limits = interval(sampled[lower], sampled[upper], self.inference.conf_level)
            if method != "corollary1":
                limits = Bounds(*np.clip(limits, least - most, most - least))
            limits = covering(limits, Bounds(ends[lower], ends[upper]), *unconfounded)
            unconfounded = unconfounded or [limits]
            columns = {
                "estimate": ends[0],
                "lower": ends[lower],
                "upper": ends[upper],
                "conf_low": limits.lower,
                "conf_high": limits.upper,
            }
            tables[method] = {name: c.reshape(-1, len(TERMS)) for name, c in columns.items()}
        return Effects(values[0, count:].reshape(-1, 2), tables)

    def _deviations(self, policies: Policies, count: int) -> tuple[Array, Array]:
        """Each replicate less the estimate, corrected for few groups, and the variance's df."""
        ends = 1 if self.gamma is None else 5
        if not self.inference.n_boot:
            return np.empty((ends, count, 0)), np.ones((ends, count))
        terms = effect_terms(self.people, policies, _REPLICATE_COUNTS)
        ones = np.ones(len(self.groups))
        refitters = [Refitter(model.fit, ones) for model in self.models]
        sampling = Sampling(ones, ones, self.groups)
        estimator = partial(self._replicates, terms, count, refitters)
        drawn, shifts = np.split(resample(estimator, sampling, self.inference).T, [ends * count])

        sizes = [model.fit.design.shape[1] for model in self.models]
        steps = np.repeat([1e-3 * (refit.standard_error or 1) for refit in refitters], sizes)
        moves = np.split(np.hstack([0 * steps[:, None], np.diag(steps)]), np.cumsum(sizes)[:-1])
        weights = np.ones((len(ones), len(steps) + 1))
        stepped = self._values(terms, weights, self._moved(moves))[:, :count]
        centre, stepped = np.split(stepped.reshape(ends * count, -1), [1], axis=1)
        gradients = (stepped - centre) / steps
        fits = [model.fit for model in self.models]
        variance, df = corrected_variances(fits, self.groups, gradients)
        shortfall = variance / np.maximum((gradients @ shifts).var(axis=1, ddof=1), 1e-300)
        deviations = (drawn - centre) * np.sqrt(np.maximum(shortfall, 1))[:, None]
        return deviations.reshape(ends, count, -1), np.minimum(df, sampling.df).reshape(ends, -1)

    def _replicates(
        self, terms: Terms, count: int, refitters: list[Refitter], weights: Array
    ) -> Array:
        """For each column of weights: the ends of the effects, then the coefficients' shifts."""
        shifts = [refit(weights) for refit in refitters]
        precision = np.result_type(*(refit.dtype for refit in refitters))
        values = self._values(terms, weights.astype(precision, copy=False), self._moved(shifts))
        return np.vstack([*values[:, :count], *shifts]).T

    def _moved(self, shifts: list[Array]) -> list[Array]:
        pairs = zip(self.models, shifts, strict=True)
        return [model.coefficients + model.fit.transform @ shift for model, shift in pairs]

    def _values(self, terms: Terms, weights: Array, coefficients: list[Array]) -> Array:
        """The estimate, then Corollary 1's and the sharp ends, as (end, quantity, replicate)."""
        # Each total has the part with positive weights, then the part with negative ones.
        shape = (2, terms.received_weights.shape[1], weights.shape[1])
        plain, lowest, highest = np.zeros((3, *shape))
        for size in terms.classes:
            sums = np.zeros((3, len(size.own), weights.shape[1]))
            for tile in tiles(len(size.rows), weights.shape[1] * len(size.own)):
                rows = size.rows[tile]
                means = self._predict(size, rows, coefficients, weights.dtype)
                moved = [] if self.gamma is None else self._within_gamma(means)
                for total, values in zip(sums, [means, *moved], strict=False):
                    total += np.einsum("cij,ij->cj", values, weights[rows])
            for total, part in zip((plain, lowest, highest), sums, strict=True):
                total += size.weights @ part
        population = weights.sum(axis=0, dtype=float)
        estimate = plain[0] - plain[1]
        if self.gamma is None:
            return estimate[None] / population
        # For the treatment that a person really had, their mean is known and Γ plays no part.
        known = self._as_treated(coefficients[0], weights.dtype)
        for total, moved_mean in zip((lowest, highest), self._within_gamma(known), strict=True):
            restored = group_sums(terms.received, (known - moved_mean) * weights)
            total += terms.received_weights @ restored
        corollary1 = difference(theorem2(plain[0], self.gamma), theorem2(plain[1], self.gamma))
        sharp = difference(Bounds(lowest[0], highest[0]), Bounds(lowest[1], highest[1]))
        return np.array([estimate, *corollary1, *sharp]) / population

    def _within_gamma(self, means: Array) -> list[Array]:
        assert self.gamma is not None
        lower, upper = theorem2(means, self.gamma)
        least, most = self.outcome_range
        return [np.maximum(lower, least, out=lower), np.minimum(upper, most, out=upper)]

    def _as_treated(self, coefficients: Array, precision: np.dtype) -> Array:
        model, people = self.models[0], self.people
        slopes = model.slopes(coefficients)
        exposures = people.exposures(people.exposure[:, None], people.degree[:, None])
        eta = treatment_part(slopes, people.treated[:, None], *exposures)
        eta += model.base(coefficients)
        return model.predict(eta.astype(precision, copy=False))

    def _predict(
        self, size: SizeClass, rows: Array, coefficients: list[Array], precision: np.dtype
    ) -> Array:
        """E[Y(x, k) | C] without confounding, or by the front door: (cell, person, replicate)."""
        people, own = self.people, size.own[:, None, None]
        contacts, natural = people.degree[rows[0]], people.treated[rows, None]
        exposures = people.exposures(size.exposure[:, None, None], contacts)
        # The model that the treatment enters: the outcome's, or else the mediator's.
        first, slopes = self.models[-1], self.models[-1].slopes(coefficients[-1])
        base = first.base(coefficients[-1], rows).astype(precision)
        eta = base + treatment_part(slopes, own, *exposures).astype(precision)
        if first.switch is not None:
            by_own, by_exposure = first.switch[:, rows] @ coefficients[-1][: -len(slopes)]
            eta += (own - natural) * by_own
            eta += (exposures[0] - people.exposure[rows, None]) * by_exposure
        if len(self.models) == 1:
            return first.predict(eta)

        # A person's real treatment is a draw from p(a′ | C), so the mean over people sums over a′.
        outcome = self.models[0]
        line = mediated_line(outcome.slopes(coefficients[0]), natural, *exposures)
        intercept, slope = (part.astype(precision) for part in line)
        intercept += outcome.base(coefficients[0], rows)
        if first.fit.family.name == "binomial":
            without, with_ = (outcome.predict(intercept + slope * m) for m in (0, 1))
            return without + first.predict(eta) * (with_ - without)
        # A continuous mediator keeps its residual, so no shape is assumed for it.
        assert people.mediator is not None
        received = people.exposures(people.exposure[rows, None], contacts)
        before = base + treatment_part(slopes, natural, *received)
        mediator = eta + (people.mediator[rows, None] - before).astype(precision)
        return outcome.predict(intercept + slope * mediator)

    def _require_in_range(self, terms: Terms) -> None:
        """A prediction outside the outcome's range would make the bounds cross."""
        model, (least, most) = self.models[0], self.outcome_range
        for size in terms.classes:
            base = model.base(model.coefficients, size.rows)[:, 0]
            extremes = size.rows[[base.argmin(), base.argmax()]]
            means = self._predict(size, extremes, [model.coefficients], np.dtype(float))
            outside = (means < least - 1e-9) | (means > most + 1e-9)
            if outside.any():
                raise NotEstimableError(
                    f"The {model.scale.description} model predicts a mean of "
                    f"{means[outside][0]:.4g}, outside the outcome's range of {least:g} to "
                    f"{most:g}, where bounds would cross. Use the default family, or a wider "
                    "outcome_range."
                )
