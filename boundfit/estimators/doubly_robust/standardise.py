"""Standardise with learners: from a study to doubly robust sums for the bounds."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from boundfit.core.arguments import one_of
from boundfit.core.errors import InputError, warn
from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.balancing import balance, truncated
from boundfit.estimators.doubly_robust.crossfit import CrossFit, Predictions, Task
from boundfit.estimators.doubly_robust.diagnostics import (
    Diagnostics,
    cautions,
    diagnose,
    overlap_note,
)
from boundfit.estimators.doubly_robust.folds import Order, make_splits
from boundfit.estimators.doubly_robust.overlap import FIXED, one_fit
from boundfit.estimators.doubly_robust.positivity import (
    Weighting,
    check_support,
    refuse_gap,
)
from boundfit.estimators.doubly_robust.scores import Pieces, estimate_arms
from boundfit.estimators.doubly_robust.transport import Target
from boundfit.inference.binning import bin_count
from boundfit.inference.effects import Standardised
from boundfit.inference.resampling import Inference
from boundfit.models.learners.additive import Additive
from boundfit.models.learners.builtin import FITTERS, Fitted, Named
from boundfit.models.learners.sample import OneAgainstRest
from boundfit.models.learners.supplied import Supplied

# Rows times columns that balancing may hold at once.
_MOST_BALANCED = 3 * 10**7
# With this many people for each column, a fit's own residuals need no correction.
_PEOPLE_PER_COLUMN = 200
# An estimate that extrapolates for more of the target than this supports no conclusion.
_MOST_UNMATCHED = 0.2


class Learned(NamedTuple):
    """`found` are the predictions to use. For the default, `whole` holds its fit to everybody."""

    job: CrossFit
    found: list[Predictions]
    whole: Predictions
    to_balance: Fitted | None = None


def standardise_learner(study: Study, inference: Inference, **learning: Any) -> Standardised:
    job = cross_fitting(study, inference, **learning)
    found = job.predictions()
    return standardise_learned(study, Learned(job, found, found[0]), inference)


def cross_fitting(
    study: Study,
    inference: Inference,
    *,
    learner: Any,
    propensity_learner: Any = None,
    folds: Any = None,
    repeats: Any = None,
) -> CrossFit:
    outcome_learner = _read_learner(learner, "learner")
    treatment_learner = _read_learner(
        "auto" if propensity_learner is None else propensity_learner, "propensity_learner"
    )
    _check_question(study, outcome_learner)
    order = Order.as_given(study)
    rng = np.random.default_rng([inference.seed, 0, inference.stream])
    return CrossFit.of(
        study,
        None,
        order=order,
        target=Target.of(study),
        splits=make_splits(study, folds, repeats, order, rng),
        outcome_learner=outcome_learner,
        propensity_learner=treatment_learner,
        pooled=outcome_learner in (Named("auto"), Named("additive")),
        inference=inference,
    )


def learn_flexibly(study: Study, inference: Inference, is_sample: bool = False) -> Learned:
    """Fit "auto" once, to everybody; or cross-fit it, if it needs trees or very many columns.

    The additive fit to a partitioned frame's sample is balanced later, on every row.
    """
    auto = Named("auto")
    _check_question(study, auto)
    job = one_fit(
        study,
        target=Target.of(study),
        outcome_learner=auto,
        propensity_learner=auto,
        inference=replace(FIXED, n_jobs=inference.n_jobs, progress=inference.progress),
    )
    found = job.predictions()
    if all(map(_is_additive, found[0].models.values())):
        model = found[0].models[Task(0, 0, "outcome", tuple(range(len(job.labels))))]
        assert isinstance(model, Fitted) and isinstance(model.predictor, Additive)
        columns = len(model.predictor.penalties) + len(study.population.groups) * len(job.labels)
        if (
            not is_sample
            and columns * max(len(study.y), len(study.population.member)) <= _MOST_BALANCED
        ):
            return Learned(job, found, found[0], model)
        if is_sample or columns * _PEOPLE_PER_COLUMN <= study.rows.sampling.unit_counts.sum():
            return Learned(job, found, found[0])
    job = job.keeping(found[0].models, study.rows.sampling.unit_counts.sum())
    job = replace(job, splits=make_splits(study, None, None, job.order, np.random.default_rng(0)))
    return Learned(job, job.predictions(), found[0])


def _is_additive(model: Any) -> bool:
    if isinstance(model, OneAgainstRest):
        return all(map(_is_additive, model.models))
    return isinstance(model, Fitted) and isinstance(model.predictor, Additive)


def standardise_learned(study: Study, learned: Learned, inference: Inference) -> Standardised:
    job, found, _, to_balance = learned
    pieces = Pieces.of(study, found)
    weightings = pieces.weightings(study)
    for weighting in weightings:
        refuse_gap(study, weighting.gap)
    balanced = None
    if to_balance is not None:
        weightings = [truncated(study, weighting) for weighting in weightings]
        balanced = balance(study, job, to_balance, weightings)
    arms = estimate_arms(study, pieces, weightings, balanced, inference)
    diagnostics, notes = checked(study, job, pieces, weightings, inference, balanced is not None)
    notes = (*notes[:1], *_adjustments(job, found), *notes[1:]) if not inference.stream else notes
    return Standardised(arms, described(job), job.models, notes, partial(replace, diagnostics))


def checked(
    study: Study,
    job: CrossFit,
    pieces: Pieces,
    weightings: list[Weighting],
    inference: Inference,
    balanced: bool,
) -> tuple[Diagnostics, tuple[str, ...]]:
    """The diagnostics, and notes on the overlap. Poor overlap is also a warning."""
    diagnostics, table = diagnose(study, job, pieces, weightings, tuple(_doubts(study, weightings)))
    # A balanced interval widens for a modest extrapolation, so that needs no warning.
    concerns = list(cautions(study, table, weightings, _MOST_UNMATCHED if balanced else 0.05))
    for concern in concerns:
        warn(concern)
    # One sentence of figures is enough for a set of imputed frames.
    return diagnostics, (*([] if inference.stream else [overlap_note(study, table)]), *concerns)


def _doubts(study: Study, weightings: list[Weighting]) -> Iterator[str]:
    for weighting in weightings if study.population.target != "overlap" else ():
        people = study.rows.sampling.frequency @ (study.arm == weighting.level)
        if weighting.unmatched > max(_MOST_UNMATCHED, 15 / people):
            yield (
                f"The estimate at {study.treatment.describe(weighting.level)} is largely an "
                'extrapolation. target="overlap" gives the effect where the arms overlap.'
            )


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
            "each level. Leave out learner= to fit a curve, or group it with pandas.cut."
        )
    if not study.covariates:
        raise InputError("A learner needs covariates= to learn from. Name them, or omit learner=.")
    if isinstance(learner, Supplied) and learner.classifies and study.outcome.kind != "binary":
        raise InputError(
            f"learner ({learner.name}) is a classifier, but the outcome {study.outcome.name!r} is "
            "not binary. Use a regressor, or threshold= for an event."
        )
    bin_count(study.outcome.range, len(study.population.groups) * len(treatment.levels))
    check_support(study, study.subgroup)


def described(job: CrossFit) -> str:
    assert job.outcome_learner is not None
    covariates = " + ".join(map(str, job.covariates.columns))
    given = " the given propensity scores and" * (job.scores is not None)
    if job.splits[0].count == 1:
        flexible = "curves and interactions as the data need"
        return f"doubly robust, with{given} {flexible}, from {covariates}"
    outcome, treatment = job.outcome_learner.name, job.propensity_learner.name
    learners = f"{outcome} for the outcome and {treatment} for the treatment"
    if given:
        learners = f"with{given} {outcome} for the outcome"
    elif outcome == treatment:
        learners = f"{outcome} for the outcome and the treatment"
    repeats = f", {len(job.splits)} times" if len(job.splits) > 1 else ""
    return (
        f"doubly robust, cross-fitted in {job.splits[0].count} folds{repeats}; {learners}, from "
        + covariates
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
