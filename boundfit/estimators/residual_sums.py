"""The sums from which Λ bounds a measured outcome, for any estimator.

To first order, each estimator of the others' mean is their predictions plus some people's residuals
with weights ω. The same weights carry the residuals' distribution over to the others, beside a
flexible model of their scale. Once they also balance that model's columns, its errors cancel, and
it need not be refitted.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from boundfit.core.arrays import Array, summing_matrix
from boundfit.core.designs import along
from boundfit.data.sampling import Sampling
from boundfit.data.study import Study
from boundfit.inference.binning import slot_terms
from boundfit.inference.effects import ArmEstimate
from boundfit.inference.linearised import FirstOrder, deviations
from boundfit.inference.resampling import Inference, resample
from boundfit.limits.residuals import ResidualBins
from boundfit.models.learners.sample import Sample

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


class Carried(NamedTuple):
    """What an estimator made of a study.

    `mean` is each row's prediction at the treatment that it had, or NaN if it has none. For each
    level, `means` are the predictions for the target, and `weights` the rows' ω.
    """

    study: Study
    mean: Array
    means: Sequence[Array]
    weights: Sequence[Array]

    def features(self, level: int | None = None) -> pd.DataFrame:
        """Of the study's rows, or of the target's at a level."""
        study, frame = self.study, self.study.rows.frame
        mean = np.where(np.isnan(self.mean), study.y, self.mean)
        if level is not None:
            frame, mean = (
                (study.population.outside or study.rows).frame.copy(False),
                self.means[level],
            )
            for name, value in study.treatment.settings[level].items():
                frame[name] = pd.Series(value, frame.index, study.rows.frame[name].dtype)
        columns = [frame[name] for name in (*study.treatment.names, *study.covariates)]
        if np.isfinite(least := study.outcome.range[0]):
            mean = np.log(np.maximum(mean - least, 1e-12))
        return pd.DataFrame(dict(enumerate([*columns, pd.Series(mean, frame.index)])))

    def standing_in(self, level: int) -> Array:
        study = self.study
        return (any(study.treatment.continuous) | (study.arm == level)) & (study.subgroup >= 0)

    @property
    def target_weights(self) -> Array:
        """They add to the study's weight, if the target is a frame."""
        population, total = self.study.population, self.study.rows.sampling.row_weights.sum()
        weights = population.weights * population.member
        return weights if population.outside is None else weights * total / weights.sum()


@dataclass(frozen=True)
class ScaleModel:
    """The mean size of a residual, given the treatment, the covariates and the prediction.

    `steps` are what each of its columns adds to ω, as (level, subgroup, column).
    """

    model: Any
    typical: float
    inflation: float
    edges: Array = field(default_factory=lambda: np.empty(0))
    steps: Array | None = None

    @classmethod
    def fitted(cls, carried: Carried, inflation: float) -> "ScaleModel":
        from boundfit.models.learners.builtin import Named

        study, frame = carried.study, carried.features()
        sampling, rows = study.rows.sampling, np.flatnonzero(~np.isnan(carried.mean))
        residual = (study.y - carried.mean) * inflation
        sample = Sample(frame, np.abs(residual), sampling.row_weights, sampling.cluster).take(rows)
        model = Named("additive", _MOST_ROWS).fit_mean(sample, (0, np.inf), 0)
        found = cls(model, float(sample.y.mean()) or 1.0, inflation)
        scale = found._predict(frame)
        edges = Spread.of(residual[rows], scale[rows]).edges
        return replace(found, edges=edges, steps=found._balancing(carried, frame, scale))

    def sums(self, carried: Carried) -> "ResidualSums":
        study, features = carried.study, carried.features()
        population, group = study.population, np.maximum(study.subgroup, 0)
        size = population.member * (1.0 if population.tilt is None else population.tilt)
        weights, groups = np.array(carried.weights), len(population.groups)
        if self.steps is not None:
            for rows, columns in self._columns(features):
                weights[:, rows] += [along(columns, step, group[rows]) for step in self.steps]
        levels, fixed = [], np.zeros((len(weights), groups, WIDTH))
        for at, own in enumerate(weights):
            wanted = size * (population.arm != at) * self._predict(carried.features(at))
            odds = own * carried.standing_in(at)
            if population.outside is None:
                levels.append((odds, wanted, size))
                continue
            levels.append((odds, 0 * odds, 0 * odds))
            for slot, part in ((-2, wanted), (-1, size)):
                fixed[at, :, slot] = np.bincount(
                    population.group, carried.target_weights * part, groups
                )
        residual = np.nan_to_num(study.y - carried.mean) * self.inflation
        spread = Spread(residual, self._predict(features), self.edges)
        return ResidualSums.of(spread, levels, group, study.rows.sampling, fixed)

    def _balancing(self, carried: Carried, features: pd.DataFrame, scale: Array) -> Array | None:
        """H⁻¹ d, where d is the imbalance that ω leaves in the columns times the scale."""
        if (additive := getattr(self.model, "predictor", None)) is None:
            return None
        study, population = carried.study, carried.study.population
        width, weights = len(additive.coefficients), study.rows.sampling.row_weights
        shape = len(carried.weights), len(population.groups)
        imbalance, hessian = np.zeros((*shape, width)), np.zeros((*shape, width, width))
        for at, odds in enumerate(carried.weights):
            wanted = carried.features(at)
            others = carried.target_weights * (population.arm != at) * self._predict(wanted)
            for rows, columns in self._columns(wanted):
                imbalance[at] += (
                    summing_matrix(population.group[rows], shape[1], others[rows]) @ columns
                )
            for group in range(shape[1]):
                own = np.flatnonzero(carried.standing_in(at) & (study.subgroup == group))
                for rows, columns in self._columns(features.take(own)):
                    information = weights[own[rows]] * scale[own[rows]]
                    imbalance[at, group] -= (information * odds[own[rows]]) @ columns
                    hessian[at, group] += (columns.T * information) @ columns
        penalties = (additive.penalties[:width] + 1e-9) * weights.sum() * self.typical
        return np.linalg.solve(hessian + np.diag(penalties), imbalance[..., None])[..., 0]

    def _columns(self, features: pd.DataFrame) -> Iterator[tuple[slice, Array]]:
        from boundfit.models.learners.terms import as_numbers, tiles

        additive, values = self.model.predictor, as_numbers(features)[0]
        return ((rows, additive.terms(additive.codes(values[rows]))) for rows in tiles(len(values)))

    def _predict(self, features: pd.DataFrame) -> Array:
        return np.maximum(self.model.predict(features), 1e-6 * self.typical)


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
    powers
        Of the people's weights times their scales, as (level, subgroup, 2nd to 4th, fine bin).
    """

    terms: Any
    sums: Array
    fine: Array
    powers: Array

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
        each = sampling.row_weights / sampling.frequency * spread.scale
        powers = [
            np.bincount(
                group * _FINE + bins, sampling.frequency * (each * odds) ** k, groups * _FINE
            )
            for odds, *_ in levels
            for k in (2, 3, 4)
        ]
        by_cell = np.moveaxis(np.reshape(fine, (-1, 2, 2, groups, _FINE)), 3, 1)
        return cls(terms, sums, by_cell, np.reshape(powers, (-1, 3, groups, _FINE)).swapaxes(1, 2))

    def __add__(self, other: "ResidualSums") -> "ResidualSums":
        parts = self.sums + other.sums, self.fine + other.fine, self.powers + other.powers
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
            powers = self.powers[level, group]
            exact = ResidualBins.of(weighted[None], own[:, -2], reference, powers).over(own[:, -1:])
            coarse = [
                each.reshape(len(each), _COARSE, -1).sum(axis=-1) for each in (reference, powers)
            ]
            binned, replicates = (
                ResidualBins.of(s[:, :-2].reshape(-1, 2, _COARSE), s[:, -2], *coarse).over(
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
