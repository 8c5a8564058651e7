"""Standardise risk curves: from a study with follow-up to each arm's sums in each cell of time."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import NotEstimableError
from boundfit.data.follow_up import EVENT, FollowUp
from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.crossfit import CrossFit
from boundfit.estimators.doubly_robust.overlap import one_fit, propensities
from boundfit.estimators.doubly_robust.positivity import check_support, refuse_gap
from boundfit.estimators.doubly_robust.scores import Pieces
from boundfit.estimators.doubly_robust.standardise import checked, cross_fitting, described
from boundfit.estimators.doubly_robust.transport import Target
from boundfit.estimators.survival.choice import own_curves
from boundfit.estimators.survival.incidence import rough_risk
from boundfit.estimators.survival.learning import HazardLearning
from boundfit.estimators.survival.reach import floored, refuse_gaps_in_time
from boundfit.estimators.survival.sums import CurveSums
from boundfit.estimators.survival.timeline import Spells
from boundfit.inference.binning import bin_count
from boundfit.inference.bundles import Bundles
from boundfit.inference.effects import ArmEstimate, Standardised
from boundfit.inference.resampling import Inference
from boundfit.models.learners.builtin import Named
from boundfit.models.learners.sample import Learner
from boundfit.models.outcome.stratified import CovariateCells


def standardise_curves(
    study: Study,
    inference: Inference,
    *,
    times: Array,
    logs: Array,
    learning: dict[str, Any] | None,
    one_time: bool,
) -> Standardised:
    """`times` end the cells. `learning` holds the user's options, if there are any."""
    follow_up, population, levels = study.follow_up, study.population, len(study.treatment.levels)
    assert follow_up is not None
    bin_count((0, 1), len(population.groups) * levels * len(follow_up.times))
    cells = None if learning or study.stated else own_curves(study)
    within = (study.subgroup, population.group) if cells is None else cells[:2]
    stratum = study.arms_within(within[0])
    spells = Spells.of(follow_up, times, stratum)
    job, pieces, learner = _weights_and_learner(study, inference, cells, learning)
    refuse_gaps_in_time(study, times)
    weightings = pieces.weightings(study)
    for weighting in weightings if cells is None or study.scores is not None else ():
        refuse_gap(study, weighting.gap)
    weights = study.rows.sampling.row_weights
    if study.pooled:
        weights = np.sum([pieces.weights(study, each) for each in weightings], axis=0)
    process, models = HazardLearning(study, job, pieces, spells, learner, weights).process()
    process, followed = floored(study, process, pieces, spells, times)
    # An estimated Γ shares the replicates' weights, so every row is its own bundle, for one time.
    bundles, kept = Bundles.of_rows(study.rows.sampling), slice(-1, None)
    if not study.confounders:
        urgency = np.where(spells.ended_by(EVENT), _rank_in_arm(study, spells), np.inf)
        rng = np.random.default_rng([inference.seed, 3, inference.stream])
        bundles, kept = Bundles.of(study.rows.sampling, urgency, rng), slice(None)
    logs = logs if len(process.causes) > 1 else logs[:0]
    sums = CurveSums(study, process, pieces, *within, bundles, kept, logs)
    found = [sums.arms(weightings, group, inference) for group in range(len(population.groups))]
    curves = [[list(levels) for levels in zip(*group, strict=True)] for group in found]
    at = np.searchsorted(times[kept], follow_up.times, "right") - 1
    arms = [group[cell] for group in curves for cell in at]
    _refuse_extremes(study, follow_up, arms)
    pieces = replace(pieces, outcome=_last_risks(study, sums, stratum))
    diagnostics, notes = checked(
        study,
        replace(job, censoring=followed),
        pieces,
        weightings,
        inference,
        cells is not None,
    )
    description = _description(study, job, cells, learner)
    notes = notes if cells is None or study.scores is not None else ()
    fitted = Standardised(
        arms, description, partial(pd.DataFrame, models), notes, partial(replace, diagnostics)
    )
    return replace(fitted, curves=None if one_time else (times, curves), followed=followed)


def _weights_and_learner(
    study: Study,
    inference: Inference,
    cells: CovariateCells | None,
    learning: dict[str, Any] | None,
) -> tuple[CrossFit, Pieces, Learner | None]:
    if learning:
        job = cross_fitting(study, inference, **learning)
        learner, job = job.outcome_learner, replace(job, outcome_learner=None)
        return job, Pieces.of(study, job.predictions()), learner
    job = one_fit(study)
    job = replace(
        job, inference=replace(job.inference, n_jobs=inference.n_jobs, progress=inference.progress)
    )
    if cells is None:
        check_support(study, study.subgroup)
        job = replace(job, target=Target.of(study))
        return (
            job,
            Pieces.of(study, job.predictions()),
            Named("linear" if study.stated else "additive"),
        )
    rows, weights = np.arange(len(study.y)), study.rows.sampling.row_weights
    ours = np.bincount(cells.study, weights, cells.size) / weights.sum()
    theirs = np.bincount(cells.averaged, study.population.weights, cells.size)
    ratio = (theirs / theirs.sum())[cells.study] / ours[cells.study]
    return (
        job,
        Pieces(rows, np.ones(len(rows)), rows[:0], propensities(study), ratio, rows[:0]),
        None,
    )


def _rank_in_arm(study: Study, spells: Spells) -> Array:
    """The first events in each arm and subgroup are few at their time, and so skew its estimate."""
    ticks = pd.Series(np.where(spells.ended_by(EVENT), spells.stop, np.nan))
    return ticks.groupby([study.subgroup, study.arm]).rank(method="first").to_numpy()


def _last_risks(study: Study, sums: CurveSums, stratum: Array) -> Array:
    """Roughly, each piece's risk by the last horizon at its own level, for the diagnostics."""
    own = np.maximum(stratum[sums.pieces.row], 0)
    risk = rough_risk([each.whole(each.own, own) for each in sums.process.causes])
    return np.broadcast_to(risk[:, None], (len(risk), len(study.treatment.levels)))


def _refuse_extremes(study: Study, follow_up: FollowUp, arms: list[list[ArmEstimate]]) -> None:
    for index, level in np.ndindex(len(arms), len(arms[0])):
        group, at = divmod(index, len(follow_up.times))
        if not 1e-12 < (risk := arms[index][level].exact.standardised[0]) < 1 - 1e-9:
            raise NotEstimableError.because(
                f"the risk by {follow_up.times[at]:g} is {round(risk)} with "
                f"{study.treatment.describe(level)}{study.population.describe(group)}, so no "
                "interval or ratio would be honest",
                f"Choose {'a later' if risk < 0.5 else 'an earlier'} horizon, or merge subgroups."
                + " If the few who entered first all had the event, start later."
                * (follow_up.entry is not None and risk > 0.5),
            )


def _description(
    study: Study, job: CrossFit, cells: CovariateCells | None, learner: Learner | None
) -> str:
    assert study.follow_up is not None
    if cells is not None:
        name = "Aalen–Johansen" if study.follow_up.competing else "Kaplan–Meier"
        name += ", weighted by the propensity scores" * (study.scores is not None)
        return (
            f"{name}, stratified by {' × '.join(map(str, study.covariates))}"
            if study.covariates
            else name
        )
    if study.stated:
        return f"doubly robust, with proportional hazards in each arm for {study.formula.text}"
    return f"hazards that vary with time; {described(replace(job, outcome_learner=learner))}"
