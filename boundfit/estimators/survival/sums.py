"""Each person's curve and correction, summed into the arms that the bounds take, cell by cell.

The score is that of `doubly_robust.scores`, with the correction of `incidence` in place of Y − μ.
"""

from dataclasses import dataclass, replace

import numpy as np

from boundfit.core.arrays import Array, summing_matrix
from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.positivity import Weighting
from boundfit.estimators.doubly_robust.scores import Pieces, kept_positive
from boundfit.estimators.survival.incidence import Course, Process, rough_risk
from boundfit.inference.binning import assign_bins
from boundfit.inference.bundles import Bundles
from boundfit.inference.effects import ArmEstimate
from boundfit.inference.resampling import Inference
from boundfit.limits.inequalities import Arm
from boundfit.limits.rivals import RivalHazards

# The replicates' bins, which hold the same people at every time; and the estimate's, which do not.
_BINS, _FINE = 8, 256
_TILE = 8_192


@dataclass(frozen=True)
class CurveSums:
    """What all of a study's arms are summed from.

    Attributes
    ----------
    stratum, target_stratum
        Within an arm: of each of the study's rows, and of each of the target's.
    kept
        The cells that are wanted.
    logs
        The log factors of a hazard limit with competing events; otherwise empty.
    """

    study: Study
    process: Process
    pieces: Pieces
    stratum: Array
    target_stratum: Array
    bundles: Bundles
    kept: slice
    logs: Array

    def arms(
        self, weightings: list[Weighting], group: int, inference: Inference
    ) -> list[list[ArmEstimate]]:
        """For each level and cell of one subgroup."""
        found = [_ArmSums(self, weighting, group) for weighting in weightings]
        together = np.hstack([each.bundled.reshape(len(self.bundles), -1) for each in found])
        drawn = np.split(self.bundles.deviations(together, inference), len(found), axis=1)
        return [each.estimates(own) for each, own in zip(found, drawn, strict=True)]

    def strata(self, level: int, within: Array) -> Array:
        return within * len(self.study.treatment.levels) + level


class _ArmSums:
    """One level in one subgroup.

    Attributes
    ----------
    sums : (slot, weight and then each cell)
        The slots are the people who took the level, the bins, and then the hazard's factors.
    bundled
        The same for each bundle, without a target frame's part, which is fixed.
    fine : (weight, total, reach, reach times prediction; cell; fine bin)
        Of the others. A reach is a weight, or that of somebody who stands in for them.
    """

    def __init__(self, shared: CurveSums, weighting: Weighting, group: int) -> None:
        self.shared, self.level = shared, weighting.level
        study, pieces, population = shared.study, shared.pieces, shared.study.population
        cells, slots = (
            len(shared.process.causes[0].period[shared.kept]),
            1 + _BINS + len(shared.logs),
        )
        self.sums, self.means = np.zeros((slots, 1 + cells)), np.zeros((_BINS, 1 + cells))
        self.bundled = np.zeros((len(shared.bundles), slots, 1 + cells), np.float32)
        self.fine = np.zeros((4, cells, _FINE))
        inside = np.flatnonzero(weighting.group[pieces.row] == group)
        took = study.arm[pieces.row[inside]] == self.level
        weights = study.rows.sampling.row_weights[pieces.row] * pieces.share
        if population.outside is None:
            size = population.member * (1.0 if population.tilt is None else population.tilt)
            mass, wanted = weights * size[pieces.row], inside[~took]
            wanted, strata = wanted[mass[wanted] > 0], shared.stratum[pieces.row]
            drift = 0 * mass if population.drift is None else weights * population.drift[pieces.row]
        else:
            wanted, strata = np.flatnonzero(population.group == group), shared.target_stratum
            mass, drift = population.weights * weights.sum() / population.weights.sum(), 0 * weights
        takers, odds = inside[took], weights * weighting.odds
        # Hájek's scaling, so that the people who stand in weigh as much as those they stand for.
        odds *= mass[wanted].sum() / max(odds[takers].sum(), 1e-300)
        own_strata = shared.strata(self.level, shared.stratum[pieces.row[takers]])
        strata, causes = shared.strata(self.level, strata[wanted]), shared.process.causes
        ranked = [
            np.concatenate(
                [
                    each.whole(each.own[takers], own_strata),
                    each.whole(each.others[self.level][wanted], strata),
                ]
            )
            for each in causes
        ]
        bins = np.split(assign_bins(rough_risk(ranked), _BINS), [len(takers)])
        for at in (slice(start, start + _TILE) for start in range(0, len(takers), _TILE)):
            rows = takers[at]
            course = shared.process.observed(rows, own_strata[at])
            own = 0 * odds[rows] if population.outside else mass[rows]
            self._add(course, rows, bins[0][at], own, drift[rows], 0 * own, odds[rows])
        for at in (slice(start, start + _TILE) for start in range(0, len(wanted), _TILE)):
            rows, none = wanted[at], np.zeros(len(wanted[at]))
            course = shared.process.expected(self.level, rows, strata[at])
            fixed = population.outside is not None
            self._add(
                course,
                None if fixed else rows,
                bins[1][at],
                none,
                none if fixed else drift[rows],
                mass[rows],
                none,
            )

    def _add(
        self,
        course: Course,
        pieces: Array | None,
        bins: Array,
        own: Array,
        drift: Array,
        mass: Array,
        odds: Array,
    ) -> None:
        """People count in the own slot by `own` and `drift`, and in a bin by `mass` and `odds`."""
        kept, reach = self.shared.kept, mass + odds

        def terms(factor: float) -> tuple[Array, Array, Array]:
            risk, error = course.incidence(factor)
            risk, error = risk[:, kept], 0 * risk[:, kept] if error is None else error[:, kept]
            return risk, error, mass[:, None] * risk + odds[:, None] * error

        risk, error, others = terms(1.0)
        if (own + drift).any():
            total = (own + drift)[:, None] * risk + own[:, None] * error
            self._scatter(pieces, 0 * bins, np.column_stack([own + drift, total]))
        self._scatter(pieces, 1 + bins, np.column_stack([mass, others]))
        for slot, log in enumerate(self.shared.logs, 1 + _BINS):
            self._scatter(
                pieces, slot + 0 * bins, np.column_stack([0 * mass, terms(np.exp(log))[2]])
            )
        self.means += summing_matrix(bins, _BINS, reach) @ np.column_stack(
            [np.ones(len(risk)), risk]
        )
        place = (np.sqrt(risk.clip(0, 1)) * (_FINE - 1)).astype(int) + _FINE * np.arange(
            risk.shape[1]
        )
        parts = np.broadcast_arrays(mass[:, None], others, reach[:, None], reach[:, None] * risk)
        for sums, part in zip(self.fine, parts, strict=True):
            sums += np.bincount(place.ravel(), part.ravel(), sums.size).reshape(sums.shape)

    def _scatter(self, pieces: Array | None, slot: Array, values: Array) -> None:
        bundles, slots = self.shared.bundles, len(self.sums)
        self.sums += summing_matrix(slot, slots, np.ones(len(slot))) @ values
        if pieces is not None:
            rows = self.shared.pieces.row[pieces]
            used, place = np.unique(bundles.index[rows] * slots + slot, return_inverse=True)
            flat = self.bundled.reshape(-1, values.shape[1])
            flat[used] += summing_matrix(place, len(used), bundles.factor[rows]) @ values

    def estimates(self, drawn: Array) -> list[ArmEstimate]:
        people, logs = slice(1 + _BINS), self.shared.logs
        weight = self.sums[:, 0].sum()
        sums = self.sums + np.vstack([np.zeros((1, self.sums.size)), drawn]).reshape(
            -1, *self.sums.shape
        )
        shares = sums / sums[:, :, :1].sum(axis=1, keepdims=True)
        mass, totals = np.ascontiguousarray(shares[:, 1 : 1 + _BINS, 0]), shares[:, :, 1:]
        # A correction can outweigh a cell's rise, but a risk cannot fall.
        wanted = np.vstack(
            [totals[0, 0], totals[0, 1 : 1 + _BINS].sum(axis=0), totals[0, 1 + _BINS :]]
        )
        change = _rising(wanted) - wanted
        spread = change[1] / max(mass[0].sum(), 1e-300)
        totals += np.vstack([change[0], np.outer(mass[0], spread), change[2:]])
        fitted = self.means[:, 1:] / np.maximum(self.means[:, :1], 1e-300)
        by_bundle = self.bundled[:, people].sum(axis=1) / weight
        found = []
        for cell, (own, total, rivals) in enumerate(
            zip(totals[:, 0].T, totals[:, 1 : 1 + _BINS].T, totals[:, 1 + _BINS :].T, strict=True)
        ):
            means = own + total.sum(axis=0)
            own = own + (kept_positive(means, means[0] / 4) - means if means[0] > 0 else 0)
            binned, replicates = (
                Arm(
                    own[rows],
                    mass[rows],
                    fitted[:, cell],
                    total.T[rows].astype(kind, order="C"),
                    rivals=RivalHazards(logs, rivals[:, 0].copy(), rivals.T[rows].copy())
                    if len(logs)
                    else None,
                )
                for rows, kind in ((slice(1), float), (slice(1, None), np.float32))
            )
            size, whole, reach, predicted = self.fine[:, cell, self.fine[2, cell] > 0] / weight
            exact = replace(
                binned,
                mass=size[None],
                fitted=predicted / reach,
                total=(whole + size * spread[cell])[None],
            )
            influence = by_bundle[:, 1 + cell] - means[0] * by_bundle[:, 0]
            correction = self.shared.bundles.correction(
                influence.astype(float), np.abs(by_bundle[:, 0])
            )
            found.append(ArmEstimate(exact, binned, replicates, correction))
        return found


def _rising(curves: Array) -> Array:
    """Midway between the least curve above that never falls, and the greatest below."""
    above, below = np.maximum.accumulate(curves, 1), np.minimum.accumulate(curves[:, ::-1], 1)
    return np.maximum((above + below[:, ::-1]) / 2, 0)
