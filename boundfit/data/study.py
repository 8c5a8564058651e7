"""A study: the user's frame and arguments, checked once and turned into arrays."""

import itertools
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arguments import as_list, refuse_together
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, listed
from boundfit.core.families import read_family
from boundfit.data.columns import (
    column_or_values,
    find_column,
    read_column,
    read_identifiers,
    read_numbers,
    require_frame,
    without_unknown,
)
from boundfit.data.design_checks import (
    refuse_inverse_propensities,
    refuse_outcome_strata,
    refuse_periods,
)
from boundfit.data.estimability import check_covariates, check_events
from boundfit.data.follow_up import (
    FollowUp,
    read_follow_up,
    read_horizon,
    with_blanks_censored,
)
from boundfit.data.formula import ModelFormula, PatsyFormula
from boundfit.data.layout import with_headers
from boundfit.data.parsing import parse_formula, terms_from_columns
from boundfit.data.population import Population, read_population
from boundfit.data.rows import Rows, read_rows
from boundfit.data.variables import Outcome, Treatment, code_outcome, code_treatment
from boundfit.limits.assumption import Analysed

# The name under which known sampling probabilities join a study's frame.
SAMPLING_PROBABILITY = "(sampling probability)"


@dataclass(frozen=True)
class Request:
    """The arguments of `confounding_bounds` that say how to read a frame, as yet unchecked.

    `fold` is `folds=` when that is a column. The `confounder` columns and `sampling_probability`
    may have missing values.
    """

    treatment: Any = None
    outcome: Any = None
    covariates: Any = None
    formula: Any = None
    levels: Any = None
    reference: Any = None
    event: Any = None
    threshold: Any = None
    outcome_range: Any = None
    time: Any = None
    horizon: Any = None
    censored: Any = None
    family: Any = None
    offset: Any = None
    weights: Any = None
    frequency: Any = None
    cluster: Any = None
    strata: Any = None
    target: Any = "all"
    by: Any = None
    missing: Any = "raise"
    fold: Any = None
    confounder: Any = None
    sampling_probability: Any = None


@dataclass(frozen=True)
class Study:
    """Checked data. `y` and `arm` have one value for each of `rows`.

    Attributes
    ----------
    arm
        Each row's position among the treatment's levels, or −1.
    covariates
        The columns of the model other than the treatment.
    follow_up
        With censoring, who was followed long enough for `y` to be known.
    confounders
        The partly observed columns, which are in the frame but not in the model.
    """

    rows: Rows
    y: Array
    arm: Array
    outcome: Outcome
    treatment: Treatment
    covariates: tuple[Hashable, ...]
    formula: ModelFormula
    population: Population
    follow_up: FollowUp | None
    confounders: tuple[Hashable, ...] = ()

    @property
    def analysed(self) -> Analysed:
        horizon = self.follow_up.horizon if self.follow_up else None
        outcome, treatment = self.outcome, self.treatment
        among = tuple(treatment.names), tuple(treatment.labels), self.covariates
        return Analysed(outcome.name, outcome.event, outcome.threshold, horizon, *among)

    @property
    def known(self) -> Array:
        """The rows whose outcome is known."""
        return self.follow_up.known if self.follow_up else np.ones(len(self.y), dtype=bool)


def read_study(data: Any, request: Request) -> Study:
    data = require_frame(data)
    treatments = column_names(data, request.treatment, "treatment")
    if not treatments:
        raise InputError("Name the treatment's column with treatment=.")
    by = column_names(data, request.by, "by")
    formula = read_formula(data, request)
    outcome_name, covariates = _roles(data, request, formula, treatments, by)
    confounders = column_names(data, request.confounder, "confounder")
    refuse_two_roles(
        treatment=treatments, outcome=[outcome_name], covariate=covariates, confounder=confounders
    )
    data = with_headers(data, [outcome_name, *treatments, *covariates, *confounders])

    def read(names: Sequence[Hashable]) -> list[pd.Series]:
        return [read_column(find_column(data, name, "column")) for name in names]

    extras = {
        role: read_numbers(column_or_values(data, given, role), role)
        for role, given in {"offset": request.offset, "time": request.time}.items()
        if given is not None
    }
    if hasattr(request.fold, "get_n_splits"):
        raise InputError("folds takes a number, or a column of each row's fold, not a splitter.")
    if request.fold is not None:
        extras["folds"] = read_identifiers(column_or_values(data, request.fold, "folds"))
    incomplete = read(confounders)
    if request.sampling_probability is not None:
        column = column_or_values(data, request.sampling_probability, "sampling_probability")
        incomplete.append(read_numbers(column, "sampling_probability").rename(SAMPLING_PROBABILITY))
    (status,), horizon = read([outcome_name]), request.horizon
    if request.time is not None:
        horizon = read_horizon(horizon, column_or_values(data, request.time, "time"))
        status = with_blanks_censored(status, request.event, request.censored)
    endings = [*as_list(request.event), *as_list(request.censored)]
    levels = [v for level in [*as_list(request.levels), request.reference] for v in as_list(level)]
    family = None if request.family is None else read_family(request.family).name
    rows = read_rows(
        data,
        [
            without_unknown(status, endings, request.missing),
            *(without_unknown(column, levels, request.missing) for column in read(treatments)),
            *read(covariates),
        ],
        extras=extras,
        incomplete=incomplete,
        weights=request.weights,
        frequency=request.frequency,
        cluster=request.cluster,
        strata=request.strata,
        missing=request.missing,
        outcome=outcome_name if request.event is None and request.threshold is None else None,
        binomial=family == "binomial",
    )
    status = rows.frame[outcome_name]
    outcome, y = code_outcome(
        # Once the user has said which values are censoring, none is taken for a stray code.
        status if request.censored is None else status.astype("category"),
        event=request.event,
        threshold=request.threshold,
        outcome_range=request.outcome_range,
        measured=family not in (None, "binomial"),
    )
    if family == "binomial" and request.frequency is not None and math.isinf(outcome.range[1]):
        raise InputError(
            f'With family="binomial" and frequency=, {outcome_name!r} must be an event, or a whole '
            "number of events divided by the frequency. If the rows are identical people with a "
            "score, give outcome_range=."
        )
    follow_up = read_follow_up(rows, outcome, y, horizon, request.censored)
    columns = [rows.frame[name] for name in treatments]
    treatment = code_treatment(columns, request.levels, request.reference)
    if formula is None:
        formula = default_formula(outcome_name, treatment, covariates, by)
    elif request.offset is not None and formula.has_offset:
        raise InputError("The formula has an offset() already, so leave out offset=.")
    if outcome.kind == "binary" and (request.offset is not None or formula.has_offset):
        outcome = _outcome_with_offset(outcome, family)
    target = request.target
    if isinstance(target, pd.DataFrame):
        target = with_headers(target, [*covariates, *rows.design_names.values()])
    population = read_population(rows, treatment, covariates, target, by, request.missing)
    if population.target in ("treated", "untreated"):
        treatment.require_untreated()
    arm = treatment.arms(rows.frame)
    refuse_outcome_strata(rows, y)
    refuse_inverse_propensities(data, rows, arm)
    if follow_up is not None:
        ended = (y == 1) | status.isin(follow_up.competing).to_numpy()
        refuse_periods(data, rows, follow_up.time, ended, arm)
        y = follow_up.event_by_horizon
    study = Study(
        rows,
        y,
        arm,
        outcome,
        treatment,
        tuple(covariates),
        formula,
        population,
        follow_up,
        tuple(confounders),
    )
    check_events(rows, outcome, treatment, y, np.where(study.known, arm, -1), by)
    check_covariates(rows, treatment, study.covariates, arm, population.target)
    return study


def read_formula(data: pd.DataFrame, request: Request) -> ModelFormula | None:
    refuse_together(
        "put the covariates in the formula.", formula=request.formula, covariates=request.covariates
    )
    if request.formula is None or isinstance(request.formula, ModelFormula):
        return request.formula
    if request.outcome is not None:
        find_column(data, request.outcome, "outcome")
    return PatsyFormula.of(parse_formula(request.formula, data.columns, request.outcome))


def default_formula(
    outcome: Hashable, treatment: Treatment, covariates: Sequence[Hashable], by: Sequence[Hashable]
) -> PatsyFormula:
    """Main effects, with every interaction among the treatments and subgroups."""
    crossed = [*treatment.names, *by]
    if len(crossed) > 7:
        raise InputError(f"Crossing {listed(crossed)} makes too many terms. Write a formula=.")
    terms = [
        term for size in range(len(crossed)) for term in itertools.combinations(crossed, size + 1)
    ]
    terms += [(name,) for name in covariates if name not in by]
    doses = itertools.compress(treatment.names, treatment.continuous)
    return PatsyFormula.of(terms_from_columns(outcome, terms, set(crossed) - set(doses)))


def column_names(data: pd.DataFrame, given: Any, role: str) -> list[Hashable]:
    if isinstance(given, pd.DataFrame) or (isinstance(given, pd.Series) and role != "covariate"):
        raise InputError(f"Give the {role} as a column's name, not as its values.")
    return list(dict.fromkeys(find_column(data, name, role).name for name in as_list(given)))


def _roles(
    data: pd.DataFrame,
    request: Request,
    formula: ModelFormula | None,
    treatments: list[Hashable],
    by: list[Hashable],
) -> tuple[Hashable, list[Hashable]]:
    """The outcome and the covariates, which include the subgroups' columns."""
    if formula is None:
        if request.outcome is None:
            raise InputError('Name the outcome with outcome=, or give a formula="y ~ ...".')
        outcome = find_column(data, request.outcome, "outcome").name
        return outcome, list(
            dict.fromkeys([*by, *column_names(data, request.covariates, "covariate")])
        )
    for role, names in {"treatment": treatments, "by column": by}.items():
        if absent := [name for name in names if name not in formula.variables]:
            raise InputError(
                f"The formula {formula.text!r} lacks the {role} {listed(absent)}. Add it."
            )
    refuse_two_roles(treatment=treatments, subgroup=by)
    return formula.outcome, [name for name in formula.variables if name not in treatments]


def refuse_two_roles(**roles: Sequence[Hashable]) -> None:
    for (first, names), (second, others) in itertools.combinations(roles.items(), 2):
        if both := [name for name in names if name in others]:
            raise InputError(
                f"{listed(both)} cannot be both the {first} and a {second}. Remove it from one."
            )


def _outcome_with_offset(outcome: Outcome, family: str | None) -> Outcome:
    """Zeros and ones with an offset are a risk or a count; only the family tells which."""
    if family is None:
        raise InputError(
            f'The outcome {outcome.name!r} is binary and has an offset. Pass family="poisson" if '
            'it counts events and the offset is log time, or family="binomial" for log odds.'
        )
    return replace(outcome, kind="count", range=(0.0, math.inf)) if family == "poisson" else outcome
