"""From a study with partly observed confounders to their fitted, resampled log ratios."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from boundfit.core.arrays import Array
from boundfit.core.errors import ConvergenceError, NotEstimableError, listed
from boundfit.data.formula import ModelFormula
from boundfit.data.study import Study, default_formula
from boundfit.estimators.strength.confounders import (
    Confounder,
    HidingConfounders,
    WithConfounders,
)
from boundfit.estimators.strength.extremes import LOG_MAX, Ratios, corrections_of, spread
from boundfit.estimators.strength.log_linear import RatioModel, log_problem
from boundfit.estimators.strength.measurement import Measurement, read_measurement
from boundfit.estimators.strength.profiles import (
    MAX_PROFILES,
    columns_by_variable,
    default_profiles,
    every_combination,
    formula_profiles,
)
from boundfit.estimators.strength.subsample import SecondPhase, second_phase
from boundfit.inference.linearised import FirstOrder, deviations, near_linear
from boundfit.inference.resampling import Inference, resample
from boundfit.models.features.extended import choose_features, extended
from boundfit.models.features.search import STRICT
from boundfit.models.features.shapes import Feature
from boundfit.models.outcome.regression import censoring_weights, feature_search, weight_scores

# How far a confounder's range may reach beyond its values under a curve, as a part of their span.
_MOST_BEYOND = 0.1


@dataclass(frozen=True)
class Strength:
    """What one data set says of its confounders.

    `measured` is the study's second phase, and `features` are what its formula was found to lack.
    `drawn` holds the first-order terms and their replicates, unless the model was refitted.
    """

    measured: Study
    features: Sequence[Feature]
    measurement: Measurement
    ratios: Ratios
    drawn: tuple[FirstOrder, Array] | None


def estimate_strength(
    study: Study, confounders: Sequence[Confounder], inference: Inference
) -> Strength:
    """Replicates use the weights that `inference` gives any other estimator of this study.

    A stated model keeps the user's terms for the covariates.
    """
    own_formula = study.formula.formula if isinstance(study.formula, HidingConfounders) else None
    formula: ModelFormula = study.formula
    if own_formula is not None:
        formula = default_formula(study.outcome.name, study.treatment, study.covariates, ())
    base = formula.matrices(study.rows, study.treatment.settings)
    measurement = read_measurement(study, base.observed)
    sampling = SecondPhase.of(study.rows.sampling, measurement)
    formula = own_formula or WithConfounders(study, base, measurement.rows, confounders)
    measured = second_phase(study, sampling, formula)
    model = _determined_model(measured, confounders, ())
    features = [] if own_formula else _features(model, confounders)
    _refuse_extrapolated_curves(measured, confounders, features)
    if features:
        model = _determined_model(measured, confounders, features)
    fit, corrections, drawn = model.fit, corrections_of(model), None
    changes = np.empty((len(fit.coefficients), 0))
    if inference.may_linearise and near_linear(sampling, corrections, [fit]):
        scores = sampling.in_whole(weight_scores(fit, model.censoring, sampling))
        terms = FirstOrder(scores, np.eye(scores.shape[1]))
        drawn = terms, deviations(terms, sampling.whole, replace(inference, tails=True))
        changes = fit.transform @ drawn[1].T
    elif inference.n_boot:
        refit = model.refitter()
        changes = resample(lambda w: refit(sampling.thinned(w)), sampling.whole, inference).T
    ratios = Ratios.of(model, changes, corrections, inference.conf_level)
    return Strength(measured, features, measurement, ratios, drawn)


def _features(model: RatioModel, confounders: Sequence[Confounder]) -> list[Feature]:
    """Each confounder's curve or codes, and the covariates that change its effect."""
    study = model.study
    names, treatments = study.confounders, study.treatment.names
    matrices = study.formula.matrices(study.rows, study.treatment.settings[:1])
    problem = log_problem(study, matrices.observed, matrices.offset, model.censoring)
    labelled = [confounder.name for confounder in confounders if not confounder.continuous]
    search = feature_search(study, [*labelled, *study.population.by])
    for confounder in confounders:
        if confounder.continuous and confounder.name in search.variables:
            search.variables[confounder.name].straighten()
    joint = math.prod(3 if c.continuous else len(c.values) for c in confounders) <= MAX_PROFILES
    search = replace(search, focus=names, apart=() if joint else names, finite=names)
    if study.stated:
        return replace(search, required=names).extend(problem, STRICT)
    # Subgroups get their own Γ without a test, which could not rule out a large difference.
    shapes = {name: variable.plain for name, variable in search.variables.items() if variable.plain}
    pairs = itertools.product(study.population.by, names)
    given = [
        Feature((shapes[by], shapes[name])) for by, name in pairs if {by, name} <= shapes.keys()
    ]
    # Γ is a maximum, which a needless feature can raise without limit.
    return choose_features(replace(search, guarded=names), problem, treatments, given)


def _refuse_extrapolated_curves(
    study: Study, confounders: Sequence[Confounder], features: Sequence[Feature]
) -> None:
    curved = {s.variable for feature in features for s in feature.shapes if s.kind != "plain"}
    for confounder in confounders:
        seen = study.rows.frame[confounder.name]
        if confounder.range_given and confounder.name in curved:
            low, high = confounder.values
            if max(seen.min() - low, high - seen.max()) > _MOST_BEYOND * np.ptp(seen):
                raise NotEstimableError(
                    f"Γ is not estimable: the effect of {confounder.name!r} is curved, so it "
                    f"cannot be carried beyond its values, {seen.min():g} to {seen.max():g}. Narrow"
                    " confounder_range, or state the curve in estimate_edge_bounds' formula."
                )


def _determined_model(
    study: Study, confounders: Sequence[Confounder], features: Sequence[Feature]
) -> RatioModel:
    """The model of the measured rows, refused unless it gives a finite Γ and an honest error."""
    cause = _absent_level(study, confounders)
    if cause is None:
        try:
            model = _fit(study, confounders, features)
        except ConvergenceError:
            cause = "the log-linear model did not converge"
        else:
            cause = model.why_undetermined() or _lone_unit(model, confounders)
            if cause is None and spread(model.log_ratios()).max() < LOG_MAX:
                return model
    raise NotEstimableError(
        f"Γ is not estimable from the {study.rows.people:,} people with "
        f"{listed(study.confounders)} known: {cause or 'a fitted ratio is all but infinite'}. "
        + " ".join(_ways_out(study, confounders))
    )


def _ways_out(study: Study, confounders: Sequence[Confounder]) -> Iterator[str]:
    yield "Merge levels, use fewer terms, or state Γ with bounds=."
    if not isinstance(study.formula, WithConfounders):
        return
    for confounder in confounders:
        if len(confounder.values) > 2 and study.rows.frame[confounder.name].dtype.kind == "f":
            yield f"For a trend in {confounder.name!r}, give its confounder_range."
    yield "For one effect in every arm, name the confounder in estimate_edge_bounds' formula."


def _fit(
    study: Study, confounders: Sequence[Confounder], features: Sequence[Feature]
) -> RatioModel:
    matrices = extended(study.formula, features).matrices(study.rows, study.treatment.settings[:1])
    if isinstance(study.formula, WithConfounders):
        profiles = default_profiles(study, confounders, features, len(matrices.names))
    else:
        grid = every_combination(study.rows.frame, confounders)
        profiles = [formula_profiles(study, columns_by_variable(study, matrices), *grid)]
    censoring = censoring_weights(study)
    return RatioModel.fitted(study, matrices.observed, matrices.offset, profiles, censoring)


def _absent_level(study: Study, confounders: Sequence[Confounder]) -> str | None:
    if not study.y[study.known].any():
        return (
            f"nobody has {'the event' if study.outcome.kind == 'binary' else 'an outcome above 0'}"
        )
    if np.ptp(study.y[study.known]) == 0:
        return f"{study.outcome.name!r} is the same for all of them"
    for confounder in confounders:
        column = study.rows.frame[confounder.name]
        for value in () if confounder.continuous else confounder.values:
            if not (column == value).any():
                return f"nobody has {confounder.name} = {value}"
    return None


def _lone_unit(model: RatioModel, confounders: Sequence[Confounder]) -> str | None:
    """A mean that one person or cluster decides would seem to have no sampling error."""
    study = model.study
    sampling, treatment = study.rows.sampling, study.treatment
    groups = {"": study.known}
    if isinstance(study.formula, WithConfounders) and not any(treatment.continuous):
        groups = {
            f"{treatment.describe(level)} and ": study.known & (study.arm == level)
            for level in range(len(treatment.levels))
        }
    for confounder in confounders:
        column = study.rows.frame[confounder.name]
        cells = {f"{confounder.name} known": np.ones(len(column), dtype=bool)}
        if not confounder.continuous:
            cells = {
                f"{confounder.name} = {v}": (column == v).to_numpy() for v in confounder.values
            }
        for where, group in groups.items():
            for value, cell in cells.items():
                if sampling.frequency @ (group & cell) == 1:
                    return f"only one person has {where}{value}"
                if sampling.cluster is not None and len(set(sampling.cluster[group & cell])) == 1:
                    return f"only one cluster has people with {where}{value}"
    return None
