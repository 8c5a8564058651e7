"""The sums from which Λ bounds a measured outcome, for any estimator.

To first order, each estimator of the others' mean is their predictions plus some people's residuals
with weights ω. The same weights carry the residuals' distribution over to the others, beside a
flexible model of their scale. The bound holds for any quantile, so that model need not be refitted.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from boundfit.core.arrays import Array
from boundfit.data.sampling import Sampling
from boundfit.data.study import Study
from boundfit.inference.binning import slot_terms
from boundfit.inference.effects import ArmEstimate
from boundfit.inference.linearised import FirstOrder, deviations
from boundfit.inference.resampling import Inference, resample
from boundfit.limits.residuals import ResidualBins
from boundfit.models.learners.sample import Model, Sample

# The estimate's bins, and the replicates'. They are even in the logit of a residual's rank.
_FINE, _COARSE = 256, 16
_RANKS = expit(np.linspace(-8, 8, _FINE + 1)[1:-1])
# For each level and subgroup: the bins' scales and residuals, the others' scales, and the weight.
WIDTH = 2 * _COARSE + 2
_MOST_ROWS = 50_000


@dataclass(frozen=True)
class Spread:
    """Each row's residual and its scale, and the edges of the bins of their quotient."""

    residual: Array
    scale: Array
    edges: Array

    @classmethod
    def of(cls, residual: Array, scale: Array) -> "Spread":
        return cls(residual, scale, np.quantile(residual / scale, _RANKS))


def unshrunk(columns: float, people: float) -> float:
    """The factor by which errors exceed the residuals that a fit leaves."""
    return float((1 - min(columns / people, 0.75)) ** -0.5)


@dataclass(frozen=True)
class ScaleModel:
    """The mean size of a residual, given the treatment, the covariates and the prediction."""

    model: Model
    typical: float
    inflation: float
    edges: Array

    @classmethod
    def fitted(cls, study: Study, mean: Array, inflation: float) -> "ScaleModel":
        """`mean` is each row's prediction at the treatment that it had, or NaN if it has none."""
        from boundfit.models.learners.builtin import Named

        sampling, rows = study.rows.sampling, np.flatnonzero(~np.isnan(mean))
        frame, sizes = _features(study, study.rows.frame, mean), np.abs(study.y - mean) * inflation
        sample = Sample(frame, sizes, sampling.row_weights, sampling.cluster).take(rows)
        model = Named("additive", _MOST_ROWS).fit_mean(sample, (0, np.inf), 0)
        found = cls(model, float(sample.y.mean()) or 1.0, inflation, np.empty(0))
        spread = found.spread(study, mean)
        return replace(found, edges=Spread.of(spread.residual[rows], spread.scale[rows]).edges)

    def spread(self, study: Study, mean: Array) -> Spread:
        mean = np.where(np.isnan(mean), study.y, mean)
        scale = self._predict(_features(study, study.rows.frame, mean))
        return Spread((study.y - mean) * self.inflation, scale, self.edges)

    def sums(
        self, study: Study, mean: Array, means: Sequence[Array], weights: Sequence[Array]
    ) -> "ResidualSums":
        """For each level, `means` are the predictions for the target, and `weights` the rows' ω."""
        population, total = study.population, study.rows.sampling.row_weights.sum()
        frame, groups = (population.outside or study.rows).frame, len(population.groups)
        size = population.member * (1.0 if population.tilt is None else population.tilt)
        dose, levels = any(study.treatment.continuous), []
        fixed = np.zeros((len(means), groups, WIDTH))
        for at, setting in enumerate(study.treatment.settings):
            given = frame.copy(deep=False)
            for name, value in setting.items():
                given[name] = pd.Series(value, frame.index, study.rows.frame[name].dtype)
            wanted = (
                size * (population.arm != at) * self._predict(_features(study, given, means[at]))
            )
            odds = weights[at] * (dose | (study.arm == at)) * (study.subgroup >= 0)
            if population.outside is None:
                levels.append((odds, wanted, size))
                continue
            levels.append((odds, 0 * odds, 0 * odds))
            share = population.weights * total / population.weights.sum()
            for slot, part in ((-2, wanted), (-1, size)):
                fixed[at, :, slot] = np.bincount(population.group, share * part, groups)
        spread, sampling = self.spread(study, mean), study.rows.sampling
        return ResidualSums.of(spread, levels, np.maximum(study.subgroup, 0), sampling, fixed)

    def _predict(self, features: pd.DataFrame) -> Array:
        return np.maximum(self.model.predict(features), 1e-6 * self.typical)


def _features(study: Study, frame: pd.DataFrame, mean: Array) -> pd.DataFrame:
    columns = [frame[name] for name in (*study.treatment.names, *study.covariates)]
    if np.isfinite(least := study.outcome.range[0]):
        mean = np.log(np.maximum(mean - least, 1e-12))
    return pd.DataFrame(dict(enumerate([*columns, pd.Series(mean, frame.index)])))


@dataclass(frozen=True)
class ResidualSums:
    """All but the `terms` add over chunks.

    Attributes
    ----------
    terms
        Each row's, as a sparse matrix.
    sums
        At the data's own weights, as (level, subgroup, `WIDTH`).
    fine
        As (level, subgroup, with ω then with its positive part, scale then residual, fine bin).
    squares
        Of the people's positive weights times their scales, as (level, subgroup).
    """

    terms: Any
    sums: Array
    fine: Array
    squares: Array

    @classmethod
    def of(
        cls,
        spread: Spread,
        levels: Sequence[tuple[Array, Array, Array]],
        group: Array,
        sampling: Sampling,
        fixed: Array,
    ) -> "ResidualSums":
        """Each of `levels` is the rows' ω, their part in the others' scales, and in the weight."""
        bins = np.searchsorted(spread.edges, spread.residual / spread.scale)
        slot, last = group * WIDTH + bins // (_FINE // _COARSE), (group + 1) * WIDTH - 1
        parts, groups = (spread.scale, spread.residual), fixed.shape[1]
        entries = [
            [
                (slot, odds * parts[0]),
                (slot + _COARSE, odds * parts[1]),
                (last - 1, o),
                (last, size),
            ]
            for odds, o, size in levels
        ]
        terms = slot_terms(entries, len(bins), groups * WIDTH)
        terms.eliminate_zeros()
        fine = [
            np.bincount(group * _FINE + bins, sampling.row_weights * each * part, groups * _FINE)
            for odds, *_ in levels
            for each in (odds, np.maximum(odds, 0))
            for part in parts
        ]
        sums = fixed + (sampling.row_weights @ terms).reshape(fixed.shape)
        each = sampling.row_weights**2 / sampling.frequency * spread.scale**2
        squares = [np.bincount(group, each * np.maximum(o, 0) ** 2, groups) for o, *_ in levels]
        by_cell = np.moveaxis(np.reshape(fine, (-1, 2, 2, groups, _FINE)), 3, 1)
        return cls(terms, sums, by_cell, np.array(squares))

    def __add__(self, other: "ResidualSums") -> "ResidualSums":
        parts = self.sums + other.sums, self.fine + other.fine, self.squares + other.squares
        return ResidualSums(None, *parts)

    @property
    def subgroups(self) -> Array:
        return np.indices(self.sums.shape)[1].ravel()

    def resampled(self, sampling: Sampling, inference: Inference) -> Array:
        """Each replicate less the estimate, under the weights that the estimator had."""
        if not inference.n_boot:
            return np.empty((0, self.sums.size))
        adder = sparse.csc_array(self.terms.T)
        drawn = resample(lambda weights: (adder @ weights.astype(float)).T, sampling, inference)
        return drawn - adder @ sampling.row_weights

    def added_to(self, arms: list[list[ArmEstimate]], drawn: Array) -> list[list[ArmEstimate]]:
        """`arms` are by subgroup and level, and `drawn` is each replicate less the estimate."""
        again = self.sums + drawn.reshape(-1, *self.sums.shape)

        def added(arm: ArmEstimate, level: int, group: int) -> ArmEstimate:
            own, (weighted, reference) = self.sums[None, level, group], self.fine[level, group]
            people = max(reference[0].sum() ** 2 / max(self.squares[level, group], 1e-300), 1)
            exact = ResidualBins.of(weighted[None], own[:, -2], reference, people).over(own[:, -1:])
            coarse = reference.reshape(2, _COARSE, -1).sum(axis=-1)
            binned, replicates = (
                ResidualBins.of(s[:, :-2].reshape(-1, 2, _COARSE), s[:, -2], coarse, people).over(
                    s[:, -1:]
                )
                for s in (own, again[:, level, group])
            )
            return replace(
                arm,
                exact=replace(arm.exact, residuals=exact),
                binned=replace(arm.binned, residuals=binned),
                replicates=replace(arm.replicates, residuals=replicates),
            )

        return [[added(arm, at, g) for at, arm in enumerate(each)] for g, each in enumerate(arms)]


def deviations_with(
    residuals: ResidualSums | None,
    terms: FirstOrder,
    sampling: Sampling,
    inference: Inference,
    subgroups: Array,
) -> tuple[Array, Array | None]:
    """The first-order replicates of an estimator's sums, and of any residual sums with them."""
    if residuals is None:
        return deviations(terms, sampling, inference, subgroups), None
    both = np.append(residuals.subgroups, subgroups)
    drawn = deviations(terms.after(residuals.terms), sampling, inference, both)
    return drawn[:, residuals.sums.size :], drawn[:, : residuals.sums.size]
