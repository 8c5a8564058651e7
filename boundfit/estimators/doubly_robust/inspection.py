"""The diagnostics of a regression, which needs a propensity model that its estimate did not."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from boundfit.data.population import read_population
from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.diagnostics import Diagnostics, diagnose
from boundfit.estimators.doubly_robust.gaps import Gap, covariate_gaps
from boundfit.estimators.doubly_robust.overlap import one_fit, propensities, with_arms
from boundfit.estimators.doubly_robust.positivity import Weighting, refuse_gap
from boundfit.estimators.doubly_robust.scores import Pieces
from boundfit.estimators.doubly_robust.transport import Target, can_transport
from boundfit.estimators.misfit import misfit
from boundfit.models.outcome.regression import OutcomeModel
from boundfit.models.outcome.stratified import find_cells

# A check needs rougher propensities than an estimate does.
_ROWS = 15_000


class _Overlap(NamedTuple):
    study: Study
    pieces: Pieces
    weightings: list[Weighting]
    gap: Gap | None


def _overlap(study: Study) -> _Overlap:
    study = with_arms(study)
    gaps: list[Gap | None] = [next(covariate_gaps(study), None)]
    population = study.population
    if population.outside is not None:
        if study.covariates and find_cells(study) is None and can_transport(study):
            found = one_fit(study, target=Target.of(study)).predictions()
            gaps += [weighting.gap for weighting in Pieces.of(study, found).weightings(study)]
        # The table and the picture describe the study's own people.
        whole = read_population(study.rows, study.treatment, study.covariates, by=population.by)
        study = replace(study, population=replace(whole, arm=study.arm))
    rows, nothing = np.arange(len(study.y)), np.empty(0)
    pieces = Pieces(rows, np.ones(len(rows)), nothing, propensities(study, _ROWS), nothing, nothing)
    weightings = pieces.weightings(study)
    if population.outside is None:
        gaps += [weighting.gap for weighting in weightings]
    gap = None if population.target == "overlap" else next(filter(None, gaps), None)
    return _Overlap(study, pieces, weightings, gap)


def require_overlap(study: Study) -> None:
    refuse_gap(study, _overlap(study).gap)


def inspect_regression(study: Study) -> Diagnostics:
    """Its overlap and losses; and for a stated model, whatever it lacks."""
    model, overlap = OutcomeModel.fitted(study), _overlap(study)
    doubts: list[str] = []
    if study.stated:
        population, odds = study.population, None
        if population.outside is None and not any(study.treatment.continuous):
            own = population.member * (1 if population.tilt is None else population.tilt)
            odds = np.array([w.odds + own * (study.arm == w.level) for w in overlap.weightings])
        doubts += misfit(model, odds)
    if overlap.gap is not None:
        doubts.append(
            f"The arms do not overlap: {overlap.gap.sentence}. There the estimate rests on the "
            'model\'s form alone; target="overlap" leaves those people out.'
        )
    fitted = study.y.copy()
    fitted[model.fit.active] = model.mean(model.fit.eta)
    outcome = np.broadcast_to(fitted[:, None], (len(fitted), len(overlap.weightings)))
    job = one_fit(overlap.study, model.censoring)
    pieces = replace(overlap.pieces, outcome=outcome)
    return diagnose(overlap.study, job, pieces, overlap.weightings, tuple(doubts))[0]
