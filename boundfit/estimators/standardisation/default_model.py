"""What `covariates=` alone fits: the stratified sum, a doubly robust estimate, or a curve."""

from collections.abc import Sequence
from dataclasses import replace

from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.inspection import require_overlap
from boundfit.estimators.doubly_robust.transport import can_transport
from boundfit.estimators.standardisation.regression import standardise_regression
from boundfit.inference.effects import Standardised
from boundfit.inference.resampling import Inference
from boundfit.models.features.extended import choose_features, extended
from boundfit.models.features.shapes import Feature
from boundfit.models.outcome.regression import regression_problem
from boundfit.models.outcome.stratified import stratified


def standardise_by_default(study: Study, inference: Inference) -> Standardised:
    if study.scores is not None and study.pooled:
        from boundfit.estimators.doubly_robust.weighted import standardise_weighted

        return standardise_weighted(study, inference)
    if study.scores is None and (regression := default_regression(study)) is not None:
        return standardise_regression(regression, inference)
    from boundfit.estimators.doubly_robust.standardise import learn_flexibly, standardise_learned

    return standardise_learned(study, learn_flexibly(study, inference), inference)


def default_regression(study: Study) -> Study | None:
    """The study with the formula that the default fits; None if it is doubly robust."""
    dose = any(study.treatment.continuous)
    if not dose and len(study.covariates) == len(study.population.by):
        return study
    if (cells := stratified(study)) is not None:
        return cells
    if not dose and "offset" not in study.rows.extras and can_transport(study):
        return None
    require_overlap(study)
    return with_chosen_features(study)


def with_chosen_features(study: Study, given: Sequence[Feature] = ()) -> Study:
    search, problem = regression_problem(study)
    features = choose_features(search, problem, study.treatment.names, given, study.population.by)
    return replace(study, formula=extended(study.formula, features))
