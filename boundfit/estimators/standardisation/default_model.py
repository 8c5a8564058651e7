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
    dose = any(study.treatment.continuous)
    if not dose and len(study.covariates) == len(study.population.by):
        return standardise_regression(study, inference)
    if (cells := stratified(study)) is not None:
        fit = standardise_regression(cells, inference)
        covariates = " × ".join(map(str, study.covariates))
        return replace(fit, description=f"stratified by {covariates}")
    if not dose and "offset" not in study.rows.extras and can_transport(study):
        from boundfit.estimators.doubly_robust.standardise import standardise_flexibly

        return standardise_flexibly(study, inference)
    require_overlap(study)
    return standardise_with_features(study, inference)


def standardise_with_features(
    study: Study, inference: Inference, given: Sequence[Feature] = ()
) -> Standardised:
    search, problem = regression_problem(study)
    features = choose_features(search, problem, study.treatment.names, given, study.population.by)
    flexible = replace(study, formula=extended(study.formula, features))
    return standardise_regression(flexible, inference)
