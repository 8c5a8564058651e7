"""Direct, spillover and overall effects in independent groups, and bounds on them.

A person's treatment is the pair (x, k): their own, and how many others in their group are treated.
An effect is Σ w(x, k) E[Y(x, k)]. That is the difference of two arms, one with the positive weights
and one with the negative, and they are bounded like any others; docs/interference.md has the proof.
"""

import itertools
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from boundfit.core.arrays import Array, group_sums
from boundfit.core.designs import as_dense
from boundfit.core.errors import NotEstimableError
from boundfit.core.families import FAMILIES
from boundfit.data.sampling import Sampling
from boundfit.estimators.interference.group_pieces import GroupPieces, PieceBins
from boundfit.estimators.interference.group_terms import EffectTerms, SizeClass, effect_terms
from boundfit.estimators.interference.people import People
from boundfit.estimators.interference.policies import TERMS, Contrast, Effects, Policies, bounded
from boundfit.estimators.interference.regression import Regression, mediated_line, treatment_part
from boundfit.estimators.residual_sums import WIDTH, ResidualSums, Spread, unshrunk
from boundfit.inference.binning import assign_bins, bin_count, can_cap
from boundfit.inference.effects import ArmEstimate, Comparison
from boundfit.inference.few_clusters import correct_for_few_clusters
from boundfit.inference.linearised import MOST_SUMS, FirstOrder, deviations, near_linear
from boundfit.inference.resampling import Inference, resample
from boundfit.inference.small_samples import Correction, GlmInfluence
from boundfit.limits.assumption import NO_CONFOUNDING
from boundfit.limits.methods import Method
from boundfit.models.glm import fit_glm
from boundfit.models.outcome.regression import Scale, weight_scores
from boundfit.models.refit import Refitter, tiles

# The estimate is exact in groups of up to this size. Replicates need only their gap from it.
_ESTIMATE_COUNTS = 257
_REPLICATE_COUNTS = 7
_ANY = -np.inf, np.inf
# Up to this many predictions are capped one by one. Others are capped in runs of like people.
_MOST_EXACT, _ESTIMATE_RUNS, _REPLICATE_RUNS = 200_000, 256, 12


@dataclass(frozen=True)
class GroupEstimator:
    """`models` is the outcome's regression, then the mediator's if there is one."""

    people: People
    sampling: Sampling
    models: tuple[Regression, ...]
    outcome_range: tuple[float, float]
    inference: Inference
    doubts: tuple[str, ...] = ()

    @property
    def regressions(self) -> dict[str, Regression]:
        return {model.of: model for model in self.models}

    @property
    def can_bound(self) -> bool:
        return len(self.models) == 1 and (self.outcome_range[0] >= 0 or self.inference.in_detail)

    def effects(self, policies: Policies) -> Effects:
        fitted, weights = [model.coefficients for model in self.models], self.sampling.row_weights
        count = len(policies.shares) * len(TERMS)
        terms = effect_terms(self.people, policies, _ESTIMATE_COUNTS)
        every_row = sum(len(size.rows) * len(size.own) for size in terms.classes) <= _MOST_EXACT
        exact = self._pieces(terms, len(weights) if every_row else _ESTIMATE_RUNS)
        at_estimate = self._sums(exact, weights[:, None], fitted)
        rough = self._pieces(
            effect_terms(self.people, policies, _REPLICATE_COUNTS), _REPLICATE_RUNS
        )
        centre = self._sums(rough, weights[:, None], fitted)
        bins = bin_count(self.outcome_range, 2 * count, self.inference.in_detail)
        binning = PieceBins.of(rough, centre, count, bins)
        drawn, corrections, linear = self._replicates(rough, binning, count)
        sources = (exact, at_estimate), (binning, binning(centre)), (binning, drawn)
        known = at_estimate[0, :, 0] * ~exact.known
        totals = exact.weights[0, :count][:, exact.column] @ known

        def estimate(index: int, part: int) -> ArmEstimate:
            at, binned, again = (
                of.arm(s, part, index).over(totals[index] or 1) for of, s in sources
            )
            return ArmEstimate(at, binned, again, corrections[index], linear)

        arms = [estimate(index, part) for index in range(count) for part in (1, 0)]
        if self.inference.in_detail:
            residuals = self._residual_sums(
                effect_terms(self.people, policies, _REPLICATE_COUNTS), totals
            )
            (arms,) = residuals.added_to([arms], residuals.resampled(self.sampling, self.inference))
        span, level = self.outcome_range, self.inference.conf_level
        contrasts = [
            Contrast(
                float(total), Comparison([[below], [above]], 0, span, level, above.correction.df)
            )
            for total, below, above in zip(totals, arms[::2], arms[1::2], strict=True)
        ]
        method = Method.UNCONFOUNDED if len(self.models) == 1 else Method.FRONT_DOOR
        means = exact.totals(at_estimate)[count:].reshape(-1, 2)
        # With no bounds to cross, a linear model may predict beyond the outcome's range.
        free = [c._replace(comparison=replace(c.comparison, outcome_range=_ANY)) for c in contrasts]
        (point,), widest = bounded(free, method, NO_CONFOUNDING), np.ptp(self.outcome_range)
        point["conf_low"] = np.minimum(np.maximum(point["conf_low"], -widest), point["lower"])
        point["conf_high"] = np.maximum(np.minimum(point["conf_high"], widest), point["upper"])
        return Effects(means, {method: point}, contrasts)

    def _pieces(self, terms: EffectTerms, runs: int) -> GroupPieces:
        """Only a cap on the bounds needs people with unlike predictions to be summed apart."""
        model = self.models[0]
        capped = self.can_bound and can_cap(self.outcome_range, self.inference.in_detail)
        base = model.base(model.coefficients)[:, 0]
        return GroupPieces.of(terms, assign_bins(base, runs if capped else 1), self.can_bound)

    def _replicates(
        self, pieces: GroupPieces, binning: PieceBins, count: int
    ) -> tuple[Array, list[Correction], bool]:
        """The binned sums; each effect's correction for few groups; and whether it linearised."""
        if not self.inference.n_boot:
            return np.empty((binning.size, 0)), [Correction()] * count, False
        sampling, fits = self.sampling, [model.fit for model in self.models]
        refitters = [Refitter(fit, sampling.frequency) for fit in fits]
        sizes = [fit.design.shape[1] for fit in fits]
        steps = np.repeat([1e-3 * (refit.standard_error or 1) for refit in refitters], sizes)
        ends = np.cumsum(sizes)[:-1]
        centre, slopes = self._slopes(pieces, steps, ends)
        gradients = pieces.totals(slopes)[:count]
        # The two arms of an effect in groups get no shift for skewness, so it must be smaller.
        checks = (
            found._replace(skewness=2 * found.skewness)
            for fit, own in zip(fits, np.split(gradients, ends, axis=1), strict=True)
            for found in map(GlmInfluence(fit, sampling), own[own.any(axis=1)])
        )
        # Residual sums are resampled, and have to share the weights.
        linear = self.inference.may_linearise and not self.inference.in_detail
        linear = linear and min(centre.size, binning.size) <= MOST_SUMS
        if linear := linear and near_linear(sampling, checks, fits):
            drawn, shifts = self._linearised(pieces, binning, centre, slopes)
        else:
            estimator = partial(self._replicate, pieces, binning, refitters)
            drawn, shifts = np.split(
                resample(estimator, sampling, self.inference).T, [binning.size]
            )
        return drawn, correct_for_few_clusters(fits, sampling, gradients, shifts), linear

    def _slopes(self, pieces: GroupPieces, steps: Array, ends: Array) -> tuple[Array, Array]:
        """The sums, and their slopes in the models' coordinates, which `ends` divide."""
        moves = np.split(np.hstack([0 * steps[:, None], np.diag(steps)]), ends)
        weights = self.sampling.row_weights[:, None].repeat(len(steps) + 1, axis=1)
        stepped = self._sums(pieces, weights, self._moved(moves))
        return stepped[..., :1], (stepped[..., 1:] - stepped[..., :1]) / steps

    def _residual_sums(self, terms: EffectTerms, totals: Array) -> ResidualSums:
        """For each effect's two arms. The scale is log-linear in the outcome model's columns."""
        model, weights = self.models[0], self.sampling.row_weights
        residual = np.zeros(len(weights))
        errors = unshrunk(model.fit.design.shape[1], len(model.fit.y)) * model.scale.span
        residual[model.fit.active] = errors * (
            model.fit.y - model.fit.family.mean(model.fit.eta.copy())
        )
        sizes, log_link = np.abs(residual), Scale(FAMILIES["poisson"])
        # A floor keeps people whom the model fits exactly from having no scale at all.
        fit = fit_glm(
            model.design,
            sizes + 1e-9 * (sizes.mean() or 1),
            weights * model.fit.active,
            log_link.family,
        )
        scaled = replace(self, models=(replace(model, fit=fit, scale=log_link),))
        pieces = GroupPieces.of(terms, np.zeros(len(weights), dtype=int), True)
        steps = np.full(fit.design.shape[1], 1e-6 / np.abs(fit.design).max())
        slopes = scaled._slopes(pieces, steps, steps[:0])[1][1] * weights.sum()
        own, levels = scaled._own_terms(pieces)[:, len(pieces.column) :], []
        for index, part in itertools.product(range(len(totals)), (1, 0)):
            signed, odds = pieces.signed(part, index), np.zeros(len(weights))
            odds[fit.active] = fit.design @ (signed @ slopes)
            levels.append((odds, own @ signed, np.full(len(weights), totals[index] or 1)))
        scale = np.ones(len(weights))
        scale[fit.active] = np.exp(fit.eta)
        fixed, group = np.zeros((len(levels), 1, WIDTH)), np.zeros(len(weights), dtype=int)
        return ResidualSums.of(Spread.of(residual, scale), levels, group, self.sampling, fixed)

    def _linearised(
        self, pieces: GroupPieces, binning: PieceBins, centre: Array, slopes: Array
    ) -> tuple[Array, Array]:
        """The binned sums and the coefficients' shifts, from the pieces' sums and their slopes."""
        sampling, count = self.sampling, slopes.shape[-1]
        people = len(sampling.weight)
        scores = [weight_scores(model.fit, None, sampling) for model in self.models]
        # The sums are shares of the whole weight, which a last column follows.
        terms = FirstOrder.of(
            self._own_terms(pieces) / people,
            np.column_stack([*scores, np.ones(people)]),
            np.concatenate([slopes, -centre / people], axis=-1).reshape(centre.size, -1),
        )
        fewer = binning.size < centre.size
        rows = as_dense(
            sparse.block_diag([binning.adder] * 2) @ terms.slopes if fewer else terms.slopes
        )
        terms = replace(terms, slopes=np.vstack([rows, np.eye(count, rows.shape[1], centre.size)]))
        moves, shifts = np.split(deviations(terms, sampling, self.inference).T, [len(rows)])
        moves = moves if fewer else binning(moves.reshape(2, centre.shape[1], -1))
        return binning(centre) + moves, shifts

    def _own_terms(self, pieces: GroupPieces) -> sparse.csr_array:
        """Each person's part in each piece's mass and then its total, at the fit."""
        fitted, entries, first = [model.coefficients for model in self.models], [], 0
        for size, run in pieces.classes:
            means = self._predict(size, size.rows, fitted, np.dtype(float))[..., 0]
            piece = first + np.arange(len(means))[:, None] * (run[-1] + 1) + run
            entries.append((means.ravel(), np.tile(size.rows, len(means)), piece.ravel()))
            first += len(means) * (run[-1] + 1)
        if pieces.received is not None:
            model = self.models[0]
            known = model.predict(model.design @ model.fit.coefficients + model.offset)
            entries.append((known, np.arange(len(known)), first + pieces.received))
        means, *places = map(np.concatenate, zip(*entries, strict=True))
        shape = len(self.sampling.weight), len(pieces.column)
        parts = (sparse.csr_array((part, places), shape) for part in (np.ones_like(means), means))
        return sparse.csr_array(sparse.hstack(list(parts)))

    def _replicate(
        self, pieces: GroupPieces, binning: PieceBins, refitters: list[Refitter], weights: Array
    ) -> Array:
        """For each column of weights: the binned sums, then the coefficients' shifts."""
        shifts = [refit(weights) for refit in refitters]
        precision = np.result_type(*(refit.dtype for refit in refitters))
        sums = self._sums(pieces, weights.astype(precision, copy=False), self._moved(shifts))
        return np.vstack([binning(sums), *shifts]).T

    def _moved(self, shifts: list[Array]) -> list[Array]:
        pairs = zip(self.models, shifts, strict=True)
        return [model.coefficients + model.fit.transform @ shift for model, shift in pairs]

    def _sums(self, pieces: GroupPieces, weights: Array, coefficients: list[Array]) -> Array:
        """Each piece's share of the people and of the mean, as (2, piece, replicate)."""
        count, blocks = weights.shape[1], []
        for size, run in pieces.classes:
            sums = np.zeros((2, len(size.own), run[-1] + 1, count))
            for tile in tiles(len(size.rows), count * len(size.own) // 2 + 1):
                rows, starts = size.rows[tile], np.flatnonzero(np.diff(run[tile], prepend=-1))
                means = self._predict(size, rows, coefficients, weights.dtype)
                if len(starts) == 1:
                    sums[1, :, run[tile.start]] += np.einsum("cij,ij->cj", means, weights[rows])
                else:
                    means *= weights[rows]
                    sums[1][:, run[tile][starts]] += np.add.reduceat(means, starts, axis=1)
            sums[0] = group_sums(run, weights[size.rows])
            blocks.append(sums.reshape(2, -1, count))
        if pieces.received is not None:
            model, known = self.models[0], np.empty_like(weights)
            for tile in tiles(*weights.shape):
                eta = model.design[tile] @ coefficients[0] + model.offset[tile, None]
                known[tile] = model.predict(eta.astype(weights.dtype)) * weights[tile]
            blocks.append(
                np.array([group_sums(pieces.received, part) for part in (weights, known)])
            )
        return np.concatenate(blocks, axis=1) / weights.sum(axis=0, dtype=float)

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

    def require_in_range(self, policies: Policies) -> None:
        """A prediction outside the outcome's range would make the bounds cross."""
        model, (least, most) = self.models[0], self.outcome_range
        for size in effect_terms(self.people, policies, _ESTIMATE_COUNTS).classes:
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
