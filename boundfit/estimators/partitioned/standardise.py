"""Choose and learn a model on a partitioned frame's sample, and standardise it over every row."""

from dataclasses import replace
from functools import partial
from typing import NoReturn

import numpy as np
import pandas as pd

from boundfit.core.errors import InputError, NotEstimableError
from boundfit.data.chunks import ChunkReader
from boundfit.data.partitions import Partitions
from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.crossfit import Task
from boundfit.estimators.doubly_robust.gaps import covariate_gaps
from boundfit.estimators.doubly_robust.overlap import one_fit, overlap_population
from boundfit.estimators.doubly_robust.scores import Pieces
from boundfit.estimators.doubly_robust.standardise import learn_flexibly, standardise_learned
from boundfit.estimators.partitioned.models import ChunkLearners, ChunkRegression, Propensities
from boundfit.estimators.partitioned.passes import ChunkModel, Counts, estimate_by_partition
from boundfit.estimators.standardisation.default_model import default_regression
from boundfit.estimators.standardisation.regression import standardise_regression
from boundfit.inference.effects import Standardised
from boundfit.inference.resampling import Inference
from boundfit.models.learners.builtin import Fitted, additive_part

# What is not balanced gains nothing from the rows beyond the sample, while the intervals narrow.
_MOST_UNBALANCED = 3
_TREATMENT = Task(0, 0, "treatment")


def standardise_by_partition(
    partitions: Partitions, reader: ChunkReader, rows: pd.DataFrame, inference: Inference
) -> tuple[Standardised, Counts, int]:
    """The fit, which is checked on the sample's `rows`; the counts; and the independent units."""
    sample, without_intervals = reader.sample, replace(inference, n_boot=0, in_detail=False)
    if overlap := sample.population.target == "overlap":
        if any(sample.treatment.continuous) or next(covariate_gaps(sample), None):
            raise InputError(
                'target="overlap" cannot run by partition for a dose, or where an arm lacks some '
                "of the covariates' values.",
                "Keep the rows that both arms cover, or call .compute() on the columns used.",
            )
        sample = overlap_population(sample)
    model: ChunkModel
    if (regression := sample if sample.stated else default_regression(sample)) is None:
        model, fit = _learners(sample, reader, without_intervals)
        fit = replace(
            fit, notes=tuple(f"In the sample, {note[0].lower()}{note[1:]}" for note in fit.notes)
        )
    else:
        fit, chances = standardise_regression(regression, without_intervals), None
        if overlap:
            chances = Propensities(one_fit(sample).predictions()[0].models[_TREATMENT])
        model = ChunkRegression.of(regression, chances)
        # A note on separation would count the sample's people.
        fit = replace(fit, reported=_no_model, notes=fit.notes[-1:] * sample.stated)
    arms, counts, units = estimate_by_partition(partitions, reader, rows, model, inference)
    return replace(fit, arms=arms), counts, units


def _learners(
    sample: Study, reader: ChunkReader, inference: Inference
) -> tuple[ChunkLearners, Standardised]:
    learned = learn_flexibly(sample, inference, is_sample=True)
    fit, whole, job = standardise_learned(sample, learned, inference), learned.whole, learned.job
    outcome = whole.models[Task(0, 0, "outcome", tuple(range(len(job.labels))))]
    assert isinstance(outcome, Fitted)
    pieces, held_out, ratio = Pieces.of(sample, learned.found), None, None
    if learned.found[0] is not whole:
        # A merged row's people can lie in several folds, and any one of them will do.
        piece = np.searchsorted(pieces.row, sample.rows.merged_into)
        held_out = replace(
            pieces, outcome=pieces.outcome[piece], propensity=pieces.propensity[piece]
        )
    if job.target is not None:
        target = whole.models[Task(0, 0, "target")]
        ours, theirs = target.predict(job.covariates.iloc[:1])[0]
        ratio = target, whole.density_ratio[0] * ours / theirs
    weights, rows = sample.rows.sampling.row_weights, reader.census.starts[-1]
    shares = np.bincount(sample.arm + 1, weights, len(job.labels) + 1)[1:] / weights.sum()
    learners = ChunkLearners(
        replace(job, covariates=pd.DataFrame(), splits=[], target=None),
        outcome,
        Propensities(whole.models[_TREATMENT]),
        ratio,
        held_out,
        reader.sampled,
        # Ionides's floor: nobody's weight is over √n times their arm's usual one.
        shares / np.sqrt(shares * rows),
    )
    few = rows > _MOST_UNBALANCED * len(reader.sampled)
    if few and (held_out is not None or _leaves_out_covariates(outcome, job.covariates)):
        doubt = (
            "These data need trees, or have too many columns for an additive model, and the sample "
            "that was learned from is too small for the bias to be below the sampling error. State "
            "a formula with the terms that matter."
        )
        fit = replace(
            fit, diagnose=partial(replace, fit.diagnostics, doubts=(*fit.diagnostics.doubts, doubt))
        )
    return learners, fit


def _leaves_out_covariates(outcome: Fitted, covariates: pd.DataFrame) -> bool:
    """Whether screening took some away. The treatment comes before them."""
    model = additive_part(outcome)
    used = {*model.terms.lines.source, *model.intercepts}
    return any(
        at not in used and c.nunique() > 1 for at, (_, c) in enumerate(covariates.items(), 1)
    )


def _no_model() -> NoReturn:
    raise NotEstimableError(
        "A fit by partition has no statsmodels result, which would need every row.",
        "For one, fit the formula to a frame that is in memory and narrower.",
    )
