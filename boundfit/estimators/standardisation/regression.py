"""Standardise a regression: average its predictions at each treatment level, under any weights."""

from functools import partial
from typing import Any

import numpy as np

from boundfit.core.arrays import Array, summing_matrix
from boundfit.core.designs import SparseDesign, along
from boundfit.core.errors import ConvergenceError, InputError, NotEstimableError
from boundfit.data.formula import check_size
from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.inspection import inspect_regression
from boundfit.estimators.misfit import lines_and_factors, require_subgroup_effects
from boundfit.estimators.residual_sums import (
    Carried,
    ResidualSums,
    ScaleModel,
    deviations_with,
    unshrunk,
)
from boundfit.inference.binning import assign_bins, bin_count, slot_terms
from boundfit.inference.effects import ArmEstimate, Standardised
from boundfit.inference.linearised import MOST_SUMS, FirstOrder, near_linear
from boundfit.inference.resampling import Inference, resample
from boundfit.inference.small_samples import Correction, GlmInfluence
from boundfit.limits.inequalities import Arm
from boundfit.models.outcome.regression import OutcomeModel
from boundfit.models.outcome.statsmodels_view import ReportedFit
from boundfit.models.outcome.stratified import Stratified
from boundfit.models.refit import Refitter, tiles


def standardise_regression(study: Study, inference: Inference, dense: bool = False) -> Standardised:
    """A stated model is the user's own, so it is described and checked."""
    model = OutcomeModel.fitted(study, dense)
    if study.stated:
        require_subgroup_effects(study)
    population, sampling = study.population, study.rows.sampling
    cells = len(population.groups) * len(model.settings)
    bins = bin_count(study.outcome.range, cells, inference.in_detail)
    influence = GlmInfluence(model.fit, sampling)
    levels = [_Level(model, level, bins, influence) for level in range(len(model.settings))]
    description, reported, notes = model.scale.description, ReportedFit.of(model), model.notes()
    notes += tuple(lines_and_factors(study, model.matrices)) if study.stated else ()
    shape = len(levels), 2, len(population.groups), bins + 1
    corrections = (correction for level in levels for *_, correction in level.at_estimate)
    linear = inference.may_linearise and 2 * len(levels) * (bins + 1) <= MOST_SUMS
    linear = linear and near_linear(sampling, corrections, [model.fit], study.subgroup)
    sums, beside = np.empty((0, *shape)), None
    residuals = _residual_sums(model, levels) if inference.in_detail else None
    if linear:
        terms, subgroups = first_order(model, levels, bins), np.indices(shape)[2]
        drawn, beside = deviations_with(residuals, terms, sampling, inference, subgroups)
        sums = np.array([level.sums for level in levels]) + drawn.reshape(-1, *shape)
    elif inference.n_boot and isinstance(model.fit.design, SparseDesign):
        _require_room_to_refit(model)
        return standardise_regression(study, inference, dense=True)
    elif inference.n_boot:
        estimator = Standardiser(model, levels, bins)
        # The replicates need only the estimator's single-precision copies.
        del model, influence
        sums = resample(estimator, sampling, inference)
    if not np.isfinite(sums).all():
        raise ConvergenceError(
            "A bootstrap replicate predicts an infinite mean, so some rows lie far outside the "
            "data of one arm.",
            "Use fewer terms, or check the covariates for extreme values.",
        )
    rng = np.random.default_rng([inference.seed, 1, inference.stream])
    arms = [
        [
            level.estimate(group, sums[:, at, :, group], rng, linear)
            for at, level in enumerate(levels)
        ]
        for group in range(len(population.groups))
    ]
    if residuals is not None:
        beside = residuals.resampled(sampling, inference) if beside is None else beside
        arms = residuals.added_to(arms, beside)
    diagnose = partial(inspect_regression, study)
    description = f"{description}, {study.formula.text}"
    if isinstance(study.formula, Stratified):
        description = f"stratified by {' × '.join(map(str, study.covariates))}"
    return Standardised(arms, description, reported, notes, diagnose)


def _residual_sums(model: OutcomeModel, levels: list["_Level"]) -> ResidualSums:
    """A row's ω is how far its residual moves the predictions for the others in its subgroup."""
    study, fit, population = model.study, model.fit, model.study.population
    weights = np.zeros((len(levels), len(study.y)))
    carried = Carried(study, model.fitted_means(), [level.mean for level in levels], list(weights))
    sway = fit.family.sway(fit.eta) / model.scale.span
    for at, level in enumerate(levels):
        moves = carried.target_weights * (population.arm != at) * level.slope
        adder = summing_matrix(population.group, len(population.groups), moves)
        gradients = model.matrices.totals(at, adder) @ fit.transform
        weights[at, fit.active] = sway * along(fit.design, gradients, study.subgroup[fit.active])
    inflation = unshrunk(fit.design.shape[1], study.rows.people)
    return ScaleModel.fitted(carried, inflation).sums(carried)


def _require_room_to_refit(model: OutcomeModel) -> None:
    try:
        check_size(*model.fit.design.shape)
    except InputError as error:
        raise InputError(
            "Too few people, events or clusters carry the estimates for first-order intervals, and "
            f"the bootstrap must refit a dense model. {error}",
            "n_boot=0 gives the bounds without intervals.",
        ) from None


def first_order(model: OutcomeModel, levels: list["_Level"], bins: int) -> FirstOrder:
    """Of the sums that a `Standardiser` gives."""
    population, fit = model.study.population, model.fit
    width, rows = len(population.groups) * (bins + 1), len(fit.active)
    slopes = np.zeros((len(levels), 2, width, fit.design.shape[1]))
    for at, level in enumerate(levels):
        adder = summing_matrix(level.slots, width, population.weights * level.slope)
        slopes[at, 1] = model.matrices.totals(at, adder) @ fit.transform
    entries: list[list[tuple[Array, Array]]] = [[] for _ in levels]
    mass = population.member * (1.0 if population.tilt is None else population.tilt)
    for terms, level in zip(entries, levels, strict=True) if population.outside is None else ():
        slots = np.maximum(level.slots, 0)
        terms += [(slots, mass), (width + slots, mass * level.mean)]
        if population.drift is not None:
            terms.append((width + population.group * (bins + 1), level.drift))
    direct = slot_terms(entries, rows, 2 * width)
    scores = model.scores()
    slopes = slopes.reshape(direct.shape[1], -1)
    if isinstance(scores, SparseDesign):
        slopes = slopes @ scores.transform.T
    return FirstOrder.of(direct, scores, slopes)


class _Level:
    """One treatment level's predictions at the full fit.

    Attributes
    ----------
    eta, mean, slope
        For each row averaged over: η, μ and dμ/dη.
    slots
        Where each row is summed: for each subgroup, the people at this level, then the bins.
    sums
        As (weight then weighted mean, subgroup, slot).
    unseen
        For each subgroup, what an event among separated rows would add to each slot.
    drift
        What each row adds to its subgroup's total, for the error in the overlap weights.
    """

    def __init__(self, model: OutcomeModel, level: int, bins: int, influence: GlmInfluence) -> None:
        population, scale = model.study.population, model.scale
        self.eta = model.linear_predictor(level, population.member)
        self.mean = mean = within_range(model, model.mean(self.eta), level)
        self.slope = scale.slope(mean)
        self.slots, self.drift = np.full(len(mean), -1), np.zeros(len(mean))
        self.sums = np.zeros((2, len(population.groups), bins + 1))
        self.at_estimate: list[tuple[Arm, Arm, Correction]] = []
        self.unseen: list[list[Array]] = []
        unseen_events = model.unseen_events(level)
        for group in range(len(population.groups)):
            inside = population.member & (population.group == group)
            others = np.flatnonzero(inside & (population.arm != level))
            weight = population.weights @ inside
            share = population.weights * inside / weight
            _refuse_extreme_mean(model, share @ mean, level, group)
            slots = np.zeros(len(mean), dtype=int)
            slots[others] = 1 + assign_bins(mean[others], bins)
            np.add(slots, group * (bins + 1), out=self.slots, where=inside)
            sums = np.array([np.bincount(slots, each, bins + 1) for each in (share, share * mean)])
            if population.drift is not None:
                self.drift[inside] = (population.drift * (mean - share @ mean))[inside]
                sums[1, 0] += (model.study.rows.sampling.row_weights * inside) @ self.drift / weight
            self.sums[:, group] = weight * sums
            moves = unseen_events(share)
            self.unseen.append([np.bincount(slots, share * move, bins + 1) for move in moves])
            exact = binned = _arm(np.array([sums]))
            if bins > 1:
                mass, fitted = share[None, others], mean[others]
                exact = Arm(binned.own, mass, fitted, mass * fitted)
            gradient = model.matrices.totals(level, share * self.slope) @ model.fit.transform
            self.at_estimate.append((exact, binned, influence(gradient)))

    def estimate(
        self, group: int, sums: Array, rng: np.random.Generator, linear: bool
    ) -> ArmEstimate:
        for move in self.unseen[group]:
            # Jeffreys' posterior for the number of events expected, when none was seen.
            events = rng.gamma(0.5, size=len(sums)) * sums[:, 0].sum(axis=-1)
            sums[:, 1] += events[:, None] * move
        exact, binned, correction = self.at_estimate[group]
        return ArmEstimate(exact, binned, _arm(sums, binned.fitted), correction, linear)


def _arm(sums: Array, fitted: Array | None = None) -> Arm:
    """From (replicates, weight then weighted mean, slots)."""
    shares = sums / sums[:, :1].sum(axis=-1, keepdims=True)
    mass, total = np.ascontiguousarray(shares[:, 0, 1:]), np.ascontiguousarray(shares[:, 1, 1:])
    if fitted is None:
        fitted = np.divide(total[0], mass[0], out=np.zeros_like(mass[0]), where=mass[0] > 0)
    return Arm(shares[:, 1, 0], mass, fitted, total)


def within_range(model: OutcomeModel, mean: Array, level: int) -> Array:
    least, most = model.study.outcome.range
    wanted = mean[model.study.population.member]
    slack = 1e-9 * np.abs(model.study.y).max()
    outside = ~((wanted >= least - slack) & (wanted <= most + slack) & np.isfinite(wanted))
    if outside.any():
        raise NotEstimableError(
            f"The model ({model.scale.description}) predicts {wanted[outside][0]:.3g} for some "
            f"rows at {model.study.treatment.describe(level)}, outside the range of "
            f"{model.study.outcome.name!r}, {least:g} to {most:g}, and the bounds would cross.",
            "Leave out family=: the default (logistic, or a log link) stays within the range.",
        )
    return np.clip(mean, least, most)


def _refuse_extreme_mean(model: OutcomeModel, mean: float, level: int, group: int) -> None:
    study = model.study
    for extreme in study.outcome.range:
        if abs(mean - extreme) < 1e-12 * np.abs(study.y).max():
            raise NotEstimableError.because(
                f"{study.outcome.name!r} is {extreme:g} for everybody with "
                f"{study.treatment.describe(level)}{study.population.describe(group)}, so no "
                "interval or ratio would be honest",
                "Merge levels or subgroups.",
            )


class Standardiser:
    """The estimator: from row weights to sums of (weight, weighted prediction) in each slot."""

    def __init__(self, model: OutcomeModel, levels: list[_Level], bins: int) -> None:
        population, fit = model.study.population, model.fit
        self.refitter = Refitter(fit, model.study.rows.sampling.frequency)
        self.scale, self.censoring = model.scale, model.censoring
        dtype = self.refitter.dtype
        self.fixed_weights = (
            population.weights.astype(dtype)[:, None] if population.outside else None
        )
        self.design = None
        if population.outside or not fit.active.all():
            self.design = (model.matrices.averaged @ fit.transform).astype(dtype)
        # A replicate's η is the unchanged design times its shift, plus a level's own columns times
        # (a mixing of its shift, then 1). They are orthonormal, so that single precision is enough.
        self.levels = []
        for at, level in enumerate(levels):
            orthonormal, triangle = np.linalg.qr(model.matrices.moved(at))
            columns = np.column_stack([orthonormal, level.eta]).astype(dtype)
            self.levels.append(
                (columns, triangle @ fit.transform[model.matrices.changed], level.slots)
            )
        self.shape = (len(levels), 2, len(population.groups), bins + 1)
        self.entries = (
            np.ones(len(population.member)) if population.tilt is None else population.tilt
        )
        self.drifts = [
            summing_matrix(population.group * (bins + 1), self.shape[2] * (bins + 1), level.drift)
            for level in (levels if population.drift is not None else ())
        ]
        self._adders: dict[int, list[list[Any]]] = {}

    def __call__(self, weights: Array) -> Array:
        count, dtype = weights.shape[1], self.refitter.dtype
        shifts = self.refitter(weights * self.censoring(weights) if self.censoring else weights)
        design = self.refitter.design[:, :-1] if self.design is None else self.design
        if self.fixed_weights is not None:
            weights = np.broadcast_to(self.fixed_weights, (len(design), count))
        own = [np.vstack([mix @ shifts, np.ones(count)], dtype=dtype) for _, mix, _ in self.levels]
        shifts = shifts.astype(dtype)
        sums = np.zeros((len(self.levels), 2, self.shape[2] * self.shape[3], count))
        with np.errstate(all="ignore"):
            for rows, adders in zip(tiles(len(design), count), self._adding(count), strict=True):
                shared = design[rows] @ shifts
                for level, (columns, _, _) in enumerate(self.levels):
                    eta = columns[rows] @ own[level]
                    eta += shared
                    mean = self.scale.family.mean(eta)
                    mean *= weights[rows]
                    sums[level, 0] += adders[level] @ weights[rows]
                    sums[level, 1] += adders[level] @ mean
        sums[:, 1] = self.scale.origin * sums[:, 0] + self.scale.span * sums[:, 1]
        for level, drift in enumerate(self.drifts):
            sums[level, 1] += drift @ weights
        return np.moveaxis(sums, -1, 0).reshape(count, *self.shape)

    def _adding(self, count: int) -> list[list[Any]]:
        """For each tile and level, the matrix that sums its rows into slots."""
        if count not in self._adders:
            slots = [slots for _, _, slots in self.levels]
            entries = self.entries.astype(self.refitter.dtype)
            total = self.shape[2] * self.shape[3]
            self._adders[count] = [
                [summing_matrix(level[rows], total, entries[rows]) for level in slots]
                for rows in tiles(len(entries), count)
            ]
        return self._adders[count]
