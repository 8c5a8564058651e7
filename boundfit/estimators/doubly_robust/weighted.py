"""The weighted estimate from the user's propensity scores: a score whose outcome model is a mean.

The bounds keep each arm's real people apart from those whom the weights make them stand for. Every
limit's high is concave and its low convex, so those of the others' mean hold their average.
"""

from dataclasses import replace
from functools import partial
from typing import NoReturn

import numpy as np

from boundfit.core.errors import NotEstimableError
from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.overlap import one_fit
from boundfit.estimators.doubly_robust.positivity import Weighting, check_support, refuse_gap
from boundfit.estimators.doubly_robust.scores import Pieces, estimate_arms
from boundfit.estimators.doubly_robust.standardise import checked
from boundfit.inference.effects import ArmEstimate, Standardised
from boundfit.inference.resampling import Inference


def standardise_weighted(study: Study, inference: Inference) -> Standardised:
    assert study.scores is not None
    check_support(study, study.subgroup)
    rows, group = np.arange(len(study.y)), study.subgroup
    pieces = Pieces(
        rows,
        np.ones(len(rows)),
        rows[:0],
        study.scores,
        rows[:0],
        np.empty((0, study.scores.shape[1])),
    )
    weightings, means = pieces.weightings(study), []
    for weighting in weightings:
        refuse_gap(study, weighting.gap)
        weights = pieces.weights(study, weighting)
        means.append((np.bincount(group, weights * study.y) / np.bincount(group, weights))[group])
    pieces = replace(pieces, outcome=np.column_stack(means))
    arms = estimate_arms(
        study, pieces, [_normalised(study, pieces, each) for each in weightings], None, inference
    )
    diagnostics, notes = checked(study, one_fit(study), pieces, weightings, inference, False)
    arms = [[*map(_at_the_others_mean, levels)] for levels in arms]
    return Standardised(
        arms, "weighted by the propensity scores", _no_model, notes, partial(replace, diagnostics)
    )


def _normalised(study: Study, pieces: Pieces, weighting: Weighting) -> Weighting:
    """Weights that sum to the target's size keep the estimate, and give its true variance."""
    if not weighting.odds.any():
        return weighting
    population, each, group = study.population, study.rows.sampling.row_weights, study.subgroup
    wanted = each * (population.member if population.tilt is None else population.tilt)
    weights = pieces.weights(study, weighting)
    short = (np.bincount(group, wanted) / np.bincount(group, weights) - 1)[group]
    return replace(weighting, odds=weighting.odds + short * weights / each)


def _at_the_others_mean(arm: ArmEstimate) -> ArmEstimate:
    mean = arm.binned.total.sum() / max(arm.binned.mass.sum(), 1e-300)
    binned, replicates = (
        replace(each, fitted=0 * each.fitted + mean) for each in (arm.binned, arm.replicates)
    )
    return replace(
        arm,
        exact=replace(binned, residuals=arm.exact.residuals),
        binned=binned,
        replicates=replicates,
    )


def _no_model() -> NoReturn:
    raise NotEstimableError(
        "A weighted estimate has no outcome model.", "Give covariates= for one."
    )
