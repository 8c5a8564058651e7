"""The doubly robust scores, as sums that any row weights and any Γ can be applied to.

For level a and a target T, with h the bounding function and h′ its slope, a person's score is

    1(in T, A = a) Y  +  1(in T, A ≠ a) h(μ_a)  +  1(A = a) ω h′(μ_a) (Y − μ_a),

where ω = pr(in T, A ≠ a | c) / π_a(c). As h is linear or flat, both of the last terms are entries
in the bin of their own μ_a, and the correction is an entry with no mass.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from boundfit.core.arrays import Array, group_sums
from boundfit.core.errors import NotEstimableError
from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.balancing import Balance
from boundfit.estimators.doubly_robust.crossfit import Predictions
from boundfit.estimators.doubly_robust.positivity import Weighting, weigh
from boundfit.estimators.residual_sums import (
    Carried,
    ResidualSums,
    ScaleModel,
    deviations_with,
    unshrunk,
)
from boundfit.inference.binning import assign_bins, bin_count
from boundfit.inference.effects import ArmEstimate
from boundfit.inference.linearised import MOST_SUMS, FirstOrder, near_linear
from boundfit.inference.resampling import Inference, resample
from boundfit.inference.small_samples import Correction, correct
from boundfit.limits.inequalities import Arm


@dataclass(frozen=True)
class Pieces:
    """The pieces of every split, end to end. Averaging over them averages over the splits.

    Attributes
    ----------
    share
        The part of its row's weight that each piece carries.
    """

    row: Array
    share: Array
    outcome: Array
    propensity: Array
    density_ratio: Array
    target_outcome: Array

    @classmethod
    def of(cls, study: Study, found: list[Predictions]) -> "Pieces":
        row = np.concatenate([each.split.row for each in found])
        people = np.concatenate([each.split.people for each in found])
        return cls(
            row,
            people / study.rows.sampling.frequency[row] / len(found),
            np.clip(np.vstack([each.outcome for each in found]), *study.outcome.range),
            np.vstack([each.propensity for each in found]),
            np.concatenate([each.density_ratio for each in found]),
            np.clip(np.mean([each.target_outcome for each in found], 0), *study.outcome.range),
        )

    def by_row(self) -> Array:
        """Each row's predictions, averaged over its pieces."""
        return group_sums(self.row, self.outcome, self.share)

    def own_means(self, study: Study) -> Array:
        """The same at the level that each row took, or NaN if that is not compared."""
        return np.where(study.arm >= 0, self.by_row()[np.arange(len(study.y)), study.arm], np.nan)

    def weights(self, study: Study, weighting: Weighting) -> Array:
        """Each row's in its own arm, for itself and for those whom it stands for; else 0."""
        population = study.population
        own = 0 if population.outside else population.member
        own = own if population.tilt is None else population.tilt
        took = (study.arm == weighting.level) & (weighting.group >= 0)
        return (
            study.rows.sampling.row_weights
            * took
            * (np.bincount(self.row, self.share * weighting.odds) + own)
        )

    def weightings(self, study: Study) -> list[Weighting]:
        parts = study.subgroup, self.row, self.share, self.propensity, self.density_ratio
        return [weigh(study, level, *parts) for level in range(len(study.treatment.levels))]


def estimate_arms(
    study: Study,
    pieces: Pieces,
    weightings: list[Weighting],
    balance: Balance | None,
    inference: Inference,
) -> list[list[ArmEstimate]]:
    """For each subgroup, one estimate for each level."""
    groups = len(study.population.groups)
    bins = bin_count(study.outcome.range, groups * len(weightings), inference.in_detail)
    cells = [
        _Cell(study, pieces, weighting, group, bins, balance)
        for group in range(groups)
        for weighting in weightings
    ]
    estimator = ScoreSums(vstack([cell.direct + cell.residual for cell in cells], format="csc"))
    sampling = study.rows.sampling
    at_estimate = estimator(sampling.row_weights[:, None])
    residuals = _residual_sums(study, pieces, weightings, balance) if inference.in_detail else None
    beside = None
    linear = inference.may_linearise and (size := at_estimate.size // groups) <= MOST_SUMS
    if linear := linear and near_linear(
        sampling, (c.correction for c in cells), (), study.subgroup
    ):
        terms, subgroups = estimator.first_order(), np.arange(groups).repeat(size)
        drawn, beside = deviations_with(residuals, terms, sampling, inference, subgroups)
        replicates = at_estimate + drawn
    else:
        replicates = resample(estimator, sampling, inference)
    sums = np.vstack([at_estimate, replicates]).reshape(-1, len(cells), 2, bins + 1)
    arms = [cell.estimate(sums[:, index], linear) for index, cell in enumerate(cells)]
    by_group = [arms[at : at + len(weightings)] for at in range(0, len(arms), len(weightings))]
    if residuals is None:
        return by_group
    beside = residuals.resampled(sampling, inference) if beside is None else beside
    return residuals.added_to(by_group, beside)


def _residual_sums(
    study: Study, pieces: Pieces, weightings: list[Weighting], balance: Balance | None
) -> ResidualSums:
    rows = np.arange(len(study.y))
    weights = [np.bincount(pieces.row, pieces.share * each.odds) for each in weightings]
    inflation = 1.0
    if balance is not None:
        weights = [*weights + balance.extra[study.subgroup, :, rows].T]
        inflation = unshrunk(
            float(balance.leverage @ study.rows.sampling.unit_counts), study.rows.people
        )
    means, own = pieces.by_row(), pieces.own_means(study)
    wanted = means if study.population.outside is None else pieces.target_outcome
    carried = Carried(study, own, list(wanted.T), weights)
    return ScaleModel.fitted(carried, inflation).sums(carried)


@dataclass(frozen=True)
class ScoreSums:
    """The estimator: a sparse matrix times the row weights."""

    terms: Any

    def first_order(self) -> FirstOrder:
        sums, rows = self.terms.shape
        return FirstOrder.of(csr_array(self.terms.T), np.empty((rows, 0)), np.empty((sums, 0)))

    def __call__(self, weights: Array) -> Array:
        # Single precision would lose the digits of a long sum.
        return (self.terms @ weights.astype(float)).T


def kept_positive(means: Array, knee: float) -> Array:
    """Bend values below `knee` smoothly towards 0.

    With few events a replicate's corrections can outweigh its predictions, and a ratio needs the
    logarithm of every replicate.
    """
    return np.where(means < knee, knee**2 / (2 * knee - np.minimum(means, knee)), means)


def _weight_in_variance(study: Study, residual: Array) -> Array:
    """A person's weight; or its expectation over their outcomes, where the outcome decides it."""
    sampling, case = study.rows.sampling, study.y == 1
    each = sampling.row_weights / sampling.frequency
    if study.outcome.kind != "binary" or each[case].max() >= each[~case].min():
        return each
    cases, controls = (
        np.average(each[of], weights=sampling.row_weights[of]) for of in (case, ~case)
    )
    return cases + (study.y - residual) * (controls - cases)


class _Cell:
    """One level in one subgroup.

    Attributes
    ----------
    direct, residual
        (mass then total, for the people who took the level and then each bin; rows). `residual`
        holds the terms in Y − μ_a.
    fixed
        What an outside target adds to those sums, once they are divided by the study's weight.
    """

    def __init__(
        self,
        study: Study,
        pieces: Pieces,
        weighting: Weighting,
        group: int,
        bins: int,
        balance: Balance | None,
    ) -> None:
        population, level = study.population, weighting.level
        self.study, self.level, self.group = study, level, group
        weights, slots = study.rows.sampling.row_weights, bins + 1
        outside = population.outside is not None
        inside = weighting.group[pieces.row] == group
        # Balancing borrows residuals from the other subgroups and arms too.
        chosen = np.flatnonzero(inside | (balance is not None))
        row, share, mean = pieces.row[chosen], pieces.share[chosen], pieces.outcome[chosen, level]
        took = (study.arm[row] == level) & inside[chosen]
        member = inside[chosen] & (False if outside else population.member[row])
        own, bounded = member & took, member & ~took
        error = share * (study.y[row] - mean)
        odds, corrected = weighting.odds[chosen] * took, took
        corrections = error * odds
        if balance is not None:
            odds = odds + balance.extra[group, level]
            corrections, corrected = balance.residual * odds, study.arm >= 0
        drift = np.zeros(len(row))
        if population.tilt is not None:
            drift = drift if population.drift is None else share * population.drift[row] * member
            share, error = share * population.tilt[row], error * population.tilt[row]
            drift *= mean - np.average(mean, weights=weights[row] * share * member)

        wanted = np.flatnonzero(population.group == group) if outside else row[:0]
        target_mean = pieces.target_outcome[wanted, level]
        target_mass = population.weights[wanted] / population.weights[wanted].sum()
        entries = bounded | corrected
        fitted = np.append(mean[entries], target_mean)
        fitted_bin = assign_bins(fitted, bins)
        slot = np.zeros(len(row), dtype=int)
        slot[entries], target_slot = np.split(1 + fitted_bin, [entries.sum()])
        self.fitted = np.bincount(fitted_bin, fitted, bins) / np.maximum(
            np.bincount(fitted_bin, minlength=bins), 1
        )

        def matrix(*parts: tuple[Array, Array, Array]) -> Any:
            values, at, rows = (
                np.concatenate(each)
                for each in zip(
                    *((v[used], s[used], row[used]) for used, s, v in parts), strict=True
                )
            )
            return csr_array((values, (at, rows)), (2 * slots, len(weights)))

        home = slot * bounded
        self.direct = matrix(
            (member, home, share),
            (member, slots + home, share * mean),
            (drift != 0, slots + 0 * home, drift),
        )
        self.residual = matrix((own, slots + home, error), (corrected, slots + slot, corrections))
        self.fixed = np.array(
            [np.bincount(target_slot, target_mass * part, slots) for part in (1, target_mean)]
        )
        if outside:
            # The first slot, which nobody in an outside target is in, counts the study's weight.
            part = population.weights[wanted].sum() / population.weights.sum()
            everybody = np.zeros(len(weights), dtype=int), np.arange(len(weights))
            self.direct = csr_array((np.full(len(weights), part), everybody), self.direct.shape)

        size = self.direct[:slots].sum(axis=0)
        scale = weights[row] / (size @ weights)
        mass = np.append((scale * share * bounded)[entries], target_mass)
        total = mass * fitted
        total[: entries.sum()] += (scale * corrections)[entries]
        self.exact = (mass[None], fitted, total[None]) if bins > 1 else None
        score = self.direct[slots:].sum(axis=0) + self.residual.sum(axis=0)
        kept = own if population.tilt is None else own * population.tilt[row]
        self.correction = self._small_sample(score, size, balance, odds + kept)

    def _small_sample(
        self, score: Array, size: Array, balance: Balance | None, reach: Array
    ) -> Correction:
        """`reach` is the factor on each row's residual."""
        sampling = self.study.rows.sampling
        weights, counts = sampling.row_weights, sampling.unit_counts
        centred = score - size * (weights @ score) / (weights @ size)
        influence = sampling.by_unit(weights * centred) / counts
        if balance is None:
            leverage = sampling.by_unit(weights * size / (weights @ size)) / counts
            return correct(influence, leverage, counts, sampling)
        each = _weight_in_variance(self.study, balance.residual)
        expected = sampling.by_unit(balance.information * each * reach**2)
        found = correct(influence, balance.leverage, counts, sampling, expected)
        if self.study.outcome.kind != "binary":
            return found
        # With few events, the heaviest people often have none, and so seem certain.
        shortfall = np.sqrt(expected.sum() / max(counts @ influence**2, 1e-300))
        return found._replace(inflation=max(found.inflation, shortfall))

    def estimate(self, sums: Array, linear: bool) -> ArmEstimate:
        """From (the estimate and then each replicate, mass then total, slots)."""
        shares = sums / sums[:, :1].sum(axis=-1, keepdims=True) + self.fixed
        means = shares[:, 1].sum(axis=-1)
        self._require_within_range(float(means[0]))
        own = shares[:, 1, 0]
        if self.study.outcome.range[0] >= 0:
            own = own + (kept_positive(means, means[0] / 4) - means)
        mass, total = (np.ascontiguousarray(shares[:, part, 1:]) for part in (0, 1))
        binned, replicates = (
            Arm(own[rows], mass[rows], self.fitted, total[rows])
            for rows in (slice(1), slice(1, None))
        )
        exact = binned if self.exact is None else Arm(binned.own, *self.exact)
        return ArmEstimate(exact, binned, replicates, self.correction, linear)

    def _require_within_range(self, mean: float) -> None:
        study = self.study
        least, most = study.outcome.range
        if not least < mean < most:
            raise NotEstimableError(
                f"The doubly robust mean of {study.outcome.name!r} at "
                f"{study.treatment.describe(self.level)}{study.population.describe(self.group)} is "
                f"{mean:.3g}, not inside its range of {least:g} to {most:g}: too few people with "
                'too much weight decide it. Use "auto" for both learners, or formula=.'
            )
