"""Standardise with cross-fitted learners: from a study to doubly robust sums for the bounds."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from boundfit.arguments import one_of
from boundfit.errors import BoundfitWarning, InputError
from boundfit.estimation.learning.builtin import FITTERS, Named
from boundfit.estimation.learning.crossfit import MOST_PEOPLE, CrossFit, Predictions
from boundfit.estimation.learning.diagnostics import cautions, diagnose, overlap_note
from boundfit.estimation.learning.folds import make_splits
from boundfit.estimation.learning.positivity import check_support, study_groups, weigh
from boundfit.estimation.learning.scores import Pieces, estimate_arms
from boundfit.estimation.learning.supplied import Supplied
from boundfit.estimation.learning.transport import Target
from boundfit.estimation.outcome_model import censoring_weights
from boundfit.estimation.resampling import Inference
from boundfit.estimation.study import Study
from boundfit.estimation.tally import Standardised, bin_count


def standardise_learner(
    study: Study,
    *,
    inference: Inference,
    learner: Any,
    propensity_learner: Any = None,
    folds: Any = None,
    repeats: Any = None,
) -> Standardised:
    outcome_learner = _read_learner(learner, "learner")
    treatment_learner = _read_learner(
        "auto" if propensity_learner is None else propensity_learner, "propensity_learner"
    )
    _check_question(study, outcome_learner)
    group = study_groups(study)
    check_support(study, group)
    censoring, sampling = censoring_weights(study), study.rows.sampling
    # A copy holds the columns in one block, from which each fold is quicker to take.
    covariates = study.rows.frame[list(study.covariates)].copy()
    rng = np.random.default_rng([inference.seed, 0, inference.stream])
    job = CrossFit(
        covariates=covariates,
        y=study.y,
        arm=study.arm,
        weight=sampling.weight / sampling.weight.max(),
        censoring=np.ones(len(study.y)) if censoring is None else censoring.at_estimate,
        cluster=sampling.cluster,
        outcome_range=study.outcome.range,
        labels=study.treatment.labels,
        most_people=max(MOST_PEOPLE, len(study.rows.kept)),
        target=Target.of(study, covariates),
        splits=make_splits(study, folds, repeats, rng),
        outcome_learner=outcome_learner,
        propensity_learner=treatment_learner,
        pooled=outcome_learner == Named("auto"),
        inference=inference,
    )
    found = job.predictions()
    pieces = Pieces.of(study, found)
    weightings = [
        weigh(
            study, level, group, pieces.row, pieces.share, pieces.propensity, pieces.density_ratio
        )
        for level in range(len(job.labels))
    ]
    arms = estimate_arms(study, pieces, weightings, censoring, inference)
    diagnostics, table = diagnose(study, job, pieces, weightings)
    concerns = list(cautions(study, table, weightings))
    for concern in concerns:
        warnings.warn(concern, BoundfitWarning, stacklevel=3)
    # One sentence of figures is enough for a set of imputed frames.
    notes = [] if inference.stream else [overlap_note(study, table), *_adjustments(job, found)]
    return Standardised(arms, _description(job), job.models, (*notes, *concerns), diagnostics)


def _read_learner(given: Any, argument: str) -> Named | Supplied:
    if isinstance(given, str):
        return Named(one_of(given, f"{argument}, unless it is an estimator,", FITTERS))
    return Supplied.of(given, argument)


def _check_question(study: Study, learner: Named | Supplied) -> None:
    treatment = study.treatment
    if any(treatment.continuous):
        name = treatment.names[treatment.continuous.index(True)]
        raise InputError(
            f"The treatment {name!r} is continuous, and a learner needs people who took exactly "
            "each level. Use formula=, with bs() for a spline, or group it with pandas.cut."
        )
    if not study.covariates:
        raise InputError("A learner needs covariates= to learn from. Name them, or omit learner=.")
    if isinstance(learner, Supplied) and learner.classifies and study.outcome.kind != "binary":
        raise InputError(
            f"learner ({learner.name}) is a classifier, but the outcome {study.outcome.name!r} is "
            "not binary. Use a regressor, or threshold= for an event."
        )
    bin_count(study.outcome.range, len(study.population.groups) * len(treatment.levels))


def _description(job: CrossFit) -> str:
    outcome, treatment = job.outcome_learner.name, job.propensity_learner.name
    learners = f"{outcome} for the outcome and {treatment} for the treatment"
    if outcome == treatment:
        learners = f"{outcome} for the outcome and the treatment"
    repeats = f", {len(job.splits)} times" if len(job.splits) > 1 else ""
    return (
        f"doubly robust, cross-fitted in {job.splits[0].count} folds{repeats}; {learners}, from "
        + " + ".join(map(str, job.covariates.columns))
    )


def _supplied(job: CrossFit) -> list[Supplied]:
    learners = job.outcome_learner, job.propensity_learner
    return [learner for learner in learners if isinstance(learner, Supplied)]


def _adjustments(job: CrossFit, found: list[Predictions]) -> Iterator[str]:
    least, most = job.outcome_range
    strayed = np.mean([np.mean((f.outcome < least) | (f.outcome > most)) for f in found])
    if strayed:
        yield (
            f"{max(strayed, 0.001):.1%} of the learner's predictions lay outside the outcome's "
            "range, and were moved to its edge."
        )
    for learner in _supplied(job):
        if learner.weight_keyword is None and np.ptp(job.weight) > 0:
            yield (
                f"{learner.name} takes no weights, so it was trained on rows drawn in proportion "
                "to them."
            )
