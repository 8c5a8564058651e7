"""What `covariates=` alone fits: the stratified sum, a doubly robust estimate, or a curve."""

from collections.abc import Sequence
from dataclasses import replace

from boundfit.estimation.features.extended import choose_features, extended
from boundfit.estimation.features.shapes import Feature
from boundfit.estimation.learning.transport import can_transport
from boundfit.estimation.outcome_model import regression_problem
from boundfit.estimation.regression import standardise_regression
from boundfit.estimation.resampling import Inference
from boundfit.estimation.stratified import stratified
from boundfit.estimation.study import Study
from boundfit.estimation.tally import Standardised


def standardise_by_default(study: Study, inference: Inference) -> Standardised:
    dose = any(study.treatment.continuous)
    if not dose and len(study.covariates) == len(study.population.by):
        return standardise_regression(study, None, inference)
    if (cells := stratified(study)) is not None:
        fit = standardise_regression(cells, None, inference)
        covariates = " × ".join(map(str, study.covariates))
        return replace(fit, description=f"stratified by {covariates}")
    if not dose and "offset" not in study.rows.extras and can_transport(study):
        from boundfit.estimation.learning.standardise import standardise_flexibly

        return standardise_flexibly(study, inference)
    from boundfit.estimation.learning.inspection import require_overlap

    require_overlap(study)
    return standardise_with_features(study, inference)


def standardise_with_features(
    study: Study, inference: Inference, given: Sequence[Feature] = ()
) -> Standardised:
    search, problem = regression_problem(study, None)
    features = choose_features(search, problem, study.treatment.names, given, study.population.by)
    flexible = replace(study, formula=extended(study.formula, features))
    return standardise_regression(flexible, None, inference)
