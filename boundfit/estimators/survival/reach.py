"""Whether everybody could have been followed at every time, which no weight can make up for."""

from dataclasses import replace

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import NotEstimableError
from boundfit.data.follow_up import CENSORED, COMPETING, EVENT
from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.scores import Pieces
from boundfit.estimators.survival.choice import ReachError
from boundfit.estimators.survival.incidence import Process
from boundfit.estimators.survival.timeline import RiskSets, Spells, arm_spells
from boundfit.models.censoring import LEAST_PROBABILITY, MOST_LOST, most_to_blame

_MOST_PIECES = 30_000
# A model of few people gives this many a tiny chance by its own error.
_FEWEST_LOST = 12
# The part of the study's hazard that may fall while an arm has nobody at risk.
_MOST_MISSED = 0.05


def refuse_gaps_in_time(study: Study, times: Array) -> None:
    follow_up, spells = study.follow_up, arm_spells(study, times)
    assert follow_up is not None
    pooled = RiskSets(spells._replace(stratum=np.minimum(spells.stratum, 0)), EVENT, COMPETING)
    ones = np.ones(len(spells.stop))
    hazard = (pooled.struck(ones, EVENT) + pooled.struck(ones, COMPETING)) / pooled.at_risk(ones)
    for stratum in np.unique(spells.stratum[spells.stratum >= 0]):
        own, (group, level) = (
            spells.stratum == stratum,
            divmod(stratum, len(study.treatment.levels)),
        )
        who = f"with {study.treatment.describe(level)}{study.population.describe(group)}"
        last = np.flatnonzero(own)[spells.stop[own].argmax()]
        if follow_up.time[last] < follow_up.horizon and spells.cause[last] == CENSORED:
            raise NotEstimableError(
                f"The risk by {follow_up.horizon:g} is not estimable: follow-up {who} ends at "
                f"{follow_up.time[last]:g}.",
                "Choose an earlier horizon.",
            )
        if follow_up.entry is None:
            continue
        empty = (pooled.at_risk(1.0 * own) < 0.5) & (pooled.tick < spells.stop[last])
        if hazard @ empty > _MOST_MISSED * hazard.sum():
            start = follow_up.time[np.isin(spells.stop, pooled.tick[empty])].max()
            raise NotEstimableError(
                f"The risks are not estimable: nobody {who} was being followed at {start:g}, when "
                "others had events.",
                f"Start later: keep those still followed after {start:g}, and raise any earlier "
                "entry to that time.",
            )


def floored(
    study: Study, process: Process, pieces: Pieces, spells: Spells, times: Array
) -> tuple[Process, Array]:
    """With a floor under the chance of being followed; and the weights that it gives.

    The floor is Ionides's: no weight is over √n times its stratum's usual one.
    """
    stratum, sampling = spells.stratum[pieces.row], study.rows.sampling
    some = np.flatnonzero(stratum >= 0)
    some = some[:: len(some) // _MOST_PIECES + 1]
    row, (survival, chances) = pieces.row[some], process.followed(some, stratum[some])
    weights, strata = sampling.row_weights[row] * pieces.share[some], len(process.crude.ties)
    usual = pd.DataFrame(np.minimum(chances, 1) * weights[:, None]).groupby(stratum[some]).sum()
    usual = (
        usual.reindex(range(strata), fill_value=0).to_numpy()
        / np.bincount(stratum[some], weights, strata).clip(1e-300)[:, None]
    )
    people = np.bincount(spells.stratum + 1, sampling.frequency)[1:, None]
    # Only where events happen does a cell need anybody; and early on, few may have entered at all.
    needed = np.any([np.diff(each.baseline.edges) > 0 for each in process.causes], axis=(0, 1))
    needed[-1] = True
    scale = 1 if process.entry is None else usual[stratum[some]]
    lost = (chances < LEAST_PROBABILITY * scale) & needed
    for group in range(len(study.population.groups)):
        inside = weights * (study.subgroup[row] == group)
        shares = inside @ (lost * survival) / max(inside.sum(), 1e-300)
        for cell in np.flatnonzero(shares > max(MOST_LOST, _FEWEST_LOST / study.rows.people))[:1]:
            covariates = study.rows.frame[list(study.covariates)].take(row).reset_index(drop=True)
            early = process.entry is not None and shares[-1] < shares[cell]
            who = f"{shares[cell if early else -1]:.0%} of people{study.population.describe(group)}"
            raise _out_of_reach(
                who, most_to_blame(lost[:, cell], covariates), 0 if early else times[cell - 1]
            )
    process = replace(process, floor=np.maximum(usual / np.sqrt(people.clip(1)), 1e-9))
    return process, _weights_of_the_known(study, process, pieces, spells)


def _weights_of_the_known(study: Study, process: Process, pieces: Pieces, spells: Spells) -> Array:
    stratum, weights = spells.stratum[pieces.row], np.zeros(len(pieces.row))
    cell = np.minimum(np.searchsorted(spells.ends, spells.stop), len(spells.ends) - 1)[pieces.row]
    known = np.flatnonzero(
        (stratum >= 0) & (study.known & (spells.start < spells.ends[-1]))[pieces.row]
    )
    for some in np.array_split(known, len(known) // 8192 + 1):
        chances = np.maximum(process.followed(some, stratum[some])[1], process.least(stratum[some]))
        weights[some] = 1 / chances[np.arange(len(some)), cell[some]]
    return np.bincount(pieces.row, pieces.share * weights)


def _out_of_reach(who: str, culprit: str, reached: float) -> ReachError:
    when, way_out = "early", "Leave out a covariate that fixes the entry, or count time from entry."
    if reached:
        when = "long"
        way_out = f"Choose a horizon up to {reached:.3g}, or keep those who entered early enough."
    error = ReachError(
        f"The risk by the horizon is not estimable: {who} would be at risk but had almost no "
        f"chance of being followed so {when}{culprit}.",
        way_out,
    )
    error.reached = reached
    return error
