"""A sample's regression, or its doubly robust learners, in a form that takes any chunk."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from boundfit.core.arrays import Array, summing_matrix
from boundfit.core.designs import Matrix, SparseDesign, dense_part, left_times, with_dense_part
from boundfit.core.families import Family
from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.crossfit import CrossFit
from boundfit.estimators.doubly_robust.overlap import tilted
from boundfit.estimators.doubly_robust.positivity import odds_of_others
from boundfit.estimators.doubly_robust.scores import Pieces
from boundfit.estimators.partitioned.sums import Evaluated, Level
from boundfit.estimators.standardisation.regression import within_range
from boundfit.inference.linearised import events_needed
from boundfit.models.features.extended import frozen
from boundfit.models.glm import GlmFit
from boundfit.models.learners.builtin import Fitted, additive_part
from boundfit.models.learners.sample import Model
from boundfit.models.learners.terms import as_numbers
from boundfit.models.outcome.regression import OutcomeModel, Scale


@dataclass(frozen=True)
class Propensities:
    """The sample's model of the treatment, which defines the overlap population too."""

    model: Model

    def __call__(self, study: Study) -> Array:
        chances = np.zeros((len(study.y), len(study.treatment.levels) + 1))
        found = self.model.predict(study.rows.frame[list(study.covariates)])
        chances[:, : found.shape[1]] = found
        return chances


@dataclass(frozen=True)
class ChunkRegression:
    """Newton's method takes it from the sample's fit to the whole frame's own."""

    formula: Any
    scale: Scale
    fit: GlmFit
    overlap: Propensities | None
    iterates = True

    @classmethod
    def of(cls, sample: Study, overlap: Propensities | None) -> "ChunkRegression":
        formula = frozen(sample.formula, sample.rows)
        model = OutcomeModel.fitted(replace(sample, formula=formula))
        # Only what predicts has to travel to the workers.
        rows = {name: getattr(model.fit, name)[:1] for name in ("active", "y", "eta", "weights")}
        return cls(formula, model.scale, replace(model.fit, design=None, **rows), overlap)

    @property
    def family(self) -> Family:
        return self.scale.family

    def __call__(self, study: Study, positions: Array) -> tuple[Study, Evaluated]:
        study = study if self.overlap is None else tilted(study, study.arm, self.overlap(study))
        fit, family, scale, population = self.fit, self.family, self.scale, study.population
        settings, outside = study.treatment.settings, population.outside
        matrices = self.formula.matrices(study.rows, settings, outside and outside.frame)
        y = (study.y - scale.origin) / scale.span
        limits = fit.limits(matrices.observed) if fit.basis.null.size else np.zeros(len(y))
        if (strays := (limits != 0) & (limits != family.towards(y))).any():
            return study, Evaluated([], None, y, y, strays=positions[strays])
        eta = matrices.observed @ fit.coefficients + matrices.offset
        eta = np.where(limits == 0, eta + study.rows.extras.get("offset", 0.0), fit.eta[0])
        model = OutcomeModel(study, scale, matrices, settings, fit, None)

        def slopes(level: int, slope: Array, adder: Any) -> Array:
            return matrices.totals(level, adder.multiply(slope).tocsc()) @ fit.basis.transform

        levels = []
        for level in range(len(settings)):
            mean = within_range(
                model, model.mean(model.linear_predictor(level, population.member)), level
            )
            levels.append(Level(mean, partial(slopes, level, scale.slope(mean))))
        with np.errstate(over="ignore"):
            parts = family.residual(eta.copy(), y), family.curvature(eta, y), family.loss(eta, y)
        residual, curvature, loss = (part * (limits == 0) for part in parts)
        design, total = fit.basis.of(matrices.observed), study.rows.sampling.row_weights @ loss
        found = Evaluated(levels, design, residual, curvature, float(total))
        mean, sway = np.where(limits == 0, model.mean(eta), study.y), family.sway(eta) / scale.span
        return study, found._replace(mean=mean, sway=sway * (limits == 0))

    def moved(self, step: Array) -> "ChunkRegression":
        coefficients = self.fit.coefficients + self.fit.basis.transform @ step
        return replace(self, fit=replace(self.fit, coefficients=coefficients))

    def events_needed(self, design: Matrix) -> int:
        return events_needed(design)


@dataclass(frozen=True)
class ChunkLearners:
    """The default's learners. One step on every row balances the outcome's additive columns.

    Attributes
    ----------
    job
        With no rows: it only says how the treatment joins the covariates.
    held_out, sampled
        If the models have trees: the sample's cross-fitted predictions, and its positions.
    floors
        For each level, the least propensity that is used.
    """

    job: CrossFit
    outcome: Fitted
    propensities: Propensities
    ratio: tuple[Model, float] | None
    held_out: Pieces | None
    sampled: Array
    floors: Array
    iterates = False

    @property
    def family(self) -> Family:
        return self.outcome.family

    def __call__(self, study: Study, positions: Array) -> tuple[Study, Evaluated]:
        frame, count = study.rows.frame[list(study.covariates)], len(study.treatment.levels)
        chances, ratio = self.propensities(study), np.ones(len(frame))
        if self.ratio is not None:
            ours, theirs = self.ratio[0].predict(frame).T
            ratio = self.ratio[1] * theirs / np.maximum(ours, 1e-300)
        group = study.subgroup
        arm, compared = np.maximum(study.arm, 0), (study.arm >= 0) & (group >= 0)
        found = [self._at(study, frame, level, np.maximum(group, 0)) for level in range(count)]
        means = np.column_stack([mean for mean, _ in found])
        if self.held_out is not None:
            at = np.searchsorted(self.sampled, positions).clip(max=len(self.sampled) - 1)
            seen = self.sampled[at] == positions
            means[seen], chances[seen] = (
                self.held_out.outcome[at[seen]],
                self.held_out.propensity[at[seen]],
            )
        if study.population.target == "overlap":
            study = tilted(study, study.arm, chances)
        levels = []
        for level, (_, columns) in enumerate(found):
            others = odds_of_others(study, level, slice(None), chances, ratio)
            odds = others / np.maximum(chances[:, level], self.floors[level])
            mean = wanted = means[:, level]
            slopes = target_slopes = partial(self._slopes, mean, columns)
            if (outside := study.population.outside) is not None:
                wanted, target = self._at(
                    study, outside.frame[list(frame)], level, study.population.group
                )
                target_slopes = partial(self._slopes, wanted, target)
            levels.append(Level(wanted, target_slopes, odds, mean, slopes))
        own = (means[np.arange(len(arm)), arm] - self.outcome.origin) / self.outcome.unit
        residual = (study.y - self.outcome.origin) / self.outcome.unit - own
        design = _rows_at([columns for _, columns in found], arm)
        evaluated = Evaluated(
            levels, design, residual * compared, self.family.slope(own) * compared
        )
        mean = np.where(compared, means[np.arange(len(arm)), arm], np.nan)
        return study, evaluated._replace(mean=mean, sway=compared / self.outcome.unit)

    def _at(self, study: Study, frame: Any, level: int, group: Array) -> tuple[Array, Matrix]:
        """μ at one level; and the columns, with a free mean for each level in each subgroup."""
        values = as_numbers(self.job.with_arm(frame, np.full(len(frame), level)))[0]
        count, additive = len(study.treatment.levels), additive_part(self.outcome)
        cells = (group * count + level)[:, None] == np.arange(len(study.population.groups) * count)
        trees = None if additive is self.outcome.predictor else self.outcome.predictor(values)
        values = additive.codes(values)
        dense: Matrix = np.ascontiguousarray(additive.terms(values, spare=cells.shape[1]))
        dense[:, -cells.shape[1] :] = cells
        eta, factors = dense[:, : len(additive.coefficients)] @ additive.coefficients, []
        for index, effects in self._factors:
            codes = values[:, index].astype(int)
            eta += effects[codes]
            factors.append(summing_matrix(codes, len(effects), np.ones(len(codes))).T)
        if factors:
            dense = SparseDesign(sparse.hstack(factors, format="csr"), dense, factors[0].shape[1])
        return self.outcome.mean(eta if trees is None else trees), dense

    @property
    def _factors(self) -> list[tuple[int, Array]]:
        """With the largest first, which is absorbed."""
        return sorted(additive_part(self.outcome).intercepts.items(), key=lambda f: -len(f[1]))

    def _slopes(self, mean: Array, columns: Matrix, adder: Any) -> Array:
        origin, unit = self.outcome.origin, self.outcome.unit
        slope = unit * self.family.slope((mean - origin) / unit)
        return left_times(adder.multiply(slope).tocsc(), columns)

    def moved(self, step: Array) -> "ChunkLearners":
        return self

    def events_needed(self, design: Matrix) -> int:
        return 0


def _rows_at(designs: list[Matrix], level: Array) -> Matrix:
    """Each row from the design of its own level. Their sparse parts are alike."""
    dense = np.array(dense_part(designs[0])[0])
    for at, design in enumerate(designs[1:], 1):
        np.copyto(dense, dense_part(design)[0], where=(level == at)[:, None])
    return with_dense_part(designs[0], dense)
