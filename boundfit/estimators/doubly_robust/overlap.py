"""Propensities for any study, and the overlap population that they define.

That population weights a person by h(c) = 1 / Σ_a 1/π_a(c), which for two arms is π(1 − π). It
vanishes wherever an arm does, so the effect in it is estimable whatever the gaps.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from boundfit.core.arrays import Array
from boundfit.core.errors import NotEstimableError
from boundfit.data.study import Study
from boundfit.data.variables import Treatment
from boundfit.estimators.doubly_robust.crossfit import CrossFit
from boundfit.estimators.doubly_robust.folds import Order, Split
from boundfit.estimators.doubly_robust.gaps import count_units, covariate_gaps
from boundfit.inference.resampling import Inference
from boundfit.models.censoring import CensoringWeights
from boundfit.models.learners.builtin import Named
from boundfit.models.outcome.stratified import find_cells

# The built-in learners' random choices, wherever the user's seed must not move an estimate.
FIXED = Inference(0, 0.95, seed=0)
# The share of people who count as near a dose.
_BAND, _MOST_BANDS = 0.2, 5
# A level this far from every dose, as a part of their range, lies in a hole.
_HOLE, _FEW_DOSES = 0.125, 10
# The distance from a joint level of somebody who differs in its discrete part.
_FAR = 1e12


@dataclass(frozen=True)
class _Bands(Treatment):
    def describe(self, level: int) -> str:
        return f"{super().describe(level)} or near it"


def with_arms(study: Study) -> Study:
    """The study itself, or for a dose, one whose arms are the people near each of a few levels."""
    treatment, frame = study.treatment, study.rows.frame
    if not any(treatment.continuous):
        return study
    _refuse_holes(study)
    count = min(len(treatment.levels), _MOST_BANDS * len(treatment.names))
    chosen = np.linspace(0, len(treatment.levels) - 1, count).round().astype(int)
    levels = tuple(treatment.levels[at] for at in chosen)
    distances = np.zeros((count, len(frame)))
    for distance, level in zip(distances, levels, strict=True):
        for name, value, dose in zip(treatment.names, level, treatment.continuous, strict=True):
            column = frame[name]
            gap = ((column - value) / column.std()) ** 2 if dose else _FAR * (column != value)
            distance += gap.to_numpy()
    people = study.rows.sampling.frequency
    reach = np.quantile(distances, _BAND, axis=1, weights=people, method="inverted_cdf")
    near = np.where(distances > np.minimum(reach, _FAR / 2)[:, None], np.inf, distances)
    arm = np.where(np.isinf(near.min(axis=0)), -1, near.argmin(axis=0))
    bands = _Bands(treatment.names, levels, 0, (False,) * len(treatment.names), True)
    for position in np.flatnonzero(distances.min(axis=1) >= _FAR):
        raise NotEstimableError(
            f"The effect is not estimable: nobody has {bands.describe(int(position))}. Choose "
            "levels that more people have."
        )
    # Close levels can have the same nearest people, who then stand for both.
    used = np.unique(arm[arm >= 0])
    arm = np.where(arm < 0, -1, np.searchsorted(used, arm))
    bands = replace(bands, levels=tuple(levels[at] for at in used))
    banded = replace(study, arm=arm, treatment=bands)
    if study.population.outside is not None:
        return banded
    return replace(banded, population=replace(study.population, arm=arm))


def _refuse_holes(study: Study) -> None:
    """A dose of a few values is meant to be interpolated. One of many is not, across a wide gap."""
    treatment = study.treatment
    for index in np.flatnonzero(treatment.continuous):
        name = treatment.names[index]
        doses = np.unique(study.rows.frame[name])
        for level in (level[index] for level in treatment.levels if len(doses) > _FEW_DOSES):
            if np.abs(doses - level).min() > _HOLE * np.ptp(doses):
                raise NotEstimableError(
                    f"The effect is not estimable: nobody has {name} near {level:g}. Choose levels "
                    "that more people have."
                )


def one_fit(study: Study, censoring: CensoringWeights | None = None, **choices: Any) -> CrossFit:
    """The job that fits the additive models once, to everybody."""
    usual: dict[str, Any] = {
        "order": Order.by_content(study),
        "target": None,
        "splits": [Split.whole(study)],
        "outcome_learner": None,
        "propensity_learner": Named("additive"),
        "pooled": True,
        "inference": FIXED,
    }
    return CrossFit.of(study, censoring, **usual | choices)


def propensities(study: Study, most_rows: float = np.inf) -> Array:
    """π_a(c), as (rows, levels + 1). The last column is for any level that is not compared."""
    if study.scores is not None:
        return study.scores
    if (cells := find_cells(study)) is None:
        learner = Named("additive", most_rows)
        return one_fit(study, propensity_learner=learner).predictions()[0].propensity
    totals = np.zeros((cells.size, len(study.treatment.levels) + 1))
    np.add.at(totals, (cells.study, study.arm), study.rows.sampling.row_weights)
    return totals[cells.study] / totals.sum(axis=1)[cells.study, None]


def overlap_population(study: Study) -> Study:
    """The study with its target weighted by h, and without anybody who is in a true gap."""
    banded = with_arms(study)
    arm, gaps = banded.arm, [gap.rows for gap in covariate_gaps(banded)]
    study = tilted(study, arm, propensities(banded), gaps)
    population, member = study.population, study.population.member
    for group in range(len(population.groups)):
        for level in range(len(banded.treatment.levels)):
            if count_units(study, member & (population.group == group) & (arm == level)) < 2:
                raise NotEstimableError(
                    f"No effect is estimable{population.describe(group)}: the covariates "
                    "determine the treatment, so nobody could have had either. Leave out any "
                    "that is not a confounder."
                )
    return study


def tilted(study: Study, arm: Array, chances: Array, gaps: Iterable[Array] = ()) -> Study:
    population, chances = study.population, np.maximum(chances, 1e-100)
    tilt = 1 / np.sum(1 / chances[:, :-1], axis=1)
    for rows in gaps:
        tilt[rows] = 0
    member = tilt > 1e-50
    # h plus its slope times (A − π) is (h / π_A)², whose mean a small error in π leaves alone.
    drift = (arm >= 0) * (tilt / chances[np.arange(len(arm)), arm]) ** 2 - tilt
    parts = {"member": member, "tilt": tilt * member, "drift": drift * member}
    if study.scores is not None:
        # The user's scores define this population, so they have no error.
        del parts["drift"]
    return replace(
        study, population=replace(population, weights=population.weights * tilt, **parts)
    )
