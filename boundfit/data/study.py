"""A study: the user's frame and arguments, checked once and turned into arrays."""

import itertools
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, listed
from boundfit.core.families import Family
from boundfit.data.clock import Clock
from boundfit.data.columns import (
    column_or_values,
    require_frame,
)
from boundfit.data.design_checks import (
    refuse_inverse_propensities,
    refuse_outcome_strata,
    refuse_own_chances,
)
from boundfit.data.estimability import check_covariates, check_events
from boundfit.data.follow_up import (
    CENSORED,
    FollowUp,
    read_follow_up,
    with_whole_curve,
)
from boundfit.data.formula import ModelFormula, PatsyFormula
from boundfit.data.layout import with_headers
from boundfit.data.parsing import terms_from_columns
from boundfit.data.periods import as_people, refuse_periods
from boundfit.data.person_time import as_rates, gives_rates
from boundfit.data.population import TARGETS, Population, read_population
from boundfit.data.roles import Request, Roles
from boundfit.data.rows import Rows
from boundfit.data.scores import read_scores
from boundfit.data.stated_designs import Matched, StatedDesign
from boundfit.data.variables import Outcome, Treatment, code_treatment
from boundfit.limits.assumption import Analysed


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
    family, stated
        The family that the user named, if any; and whether it or a formula states the model.
    scores
        The user's propensities, as (rows, levels + 1).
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
    confounders: tuple[Hashable, ...]
    family: Family | None
    stated: bool
    scores: Array | None = None
    design: StatedDesign = field(default_factory=StatedDesign)

    @property
    def analysed(self) -> Analysed:
        times = self.follow_up.times if self.follow_up else (None,)
        horizon = times[0] if len(times) == 1 else times
        return as_analysed(self.outcome, self.treatment, self.covariates, horizon)

    @property
    def subgroup(self) -> Array:
        """Each row's, or −1 if the target lacks it."""
        population = self.population
        return population.group_of(self.rows.frame) if population.outside else population.group

    def arms_within(self, part: Array) -> Array:
        """A code for each row's part and level, or −1 if it is in no level or subgroup."""
        compared = (self.arm >= 0) & (self.subgroup >= 0)
        return np.where(compared, part * len(self.treatment.levels) + self.arm, -1)

    @property
    def has_offset(self) -> bool:
        return "offset" in self.rows.extras or self.formula.has_offset

    @property
    def matched(self) -> bool:
        return isinstance(self.design, Matched)

    @property
    def pooled(self) -> bool:
        """Whether it adjusts for covariates that it does not hold."""
        return (self.matched or self.scores is not None) and len(self.covariates) == len(
            self.population.by
        )

    @property
    def known(self) -> Array:
        """The rows whose outcome is known."""
        return self.follow_up.known if self.follow_up else np.ones(len(self.y), dtype=bool)


def as_analysed(
    outcome: Outcome,
    treatment: Treatment,
    covariates: Sequence[Hashable],
    horizon: Any = None,
) -> Analysed:
    among = treatment.names, tuple(treatment.labels), tuple(covariates)
    return Analysed(outcome.name, outcome.event, outcome.threshold, horizon, *among)


def read_study(data: Any, request: Request) -> Study:
    given = roles = Roles.of(require_frame(data), request)
    if (design := request.design) is not None:
        roles = Roles.of(roles.data, request := design._request(roles))
    data, formula, covariates, by = roles.data, roles.formula, roles.covariates, roles.by
    family, clock, rows = request.family_name, _read_clock(data, request), roles.rows()
    outcome, y = request.code_outcome(rows.frame[roles.outcome])
    if family == "binomial" and request.frequency is not None and math.isinf(outcome.range[1]):
        raise InputError(
            f'With family="binomial" and frequency=, {outcome.name!r} must be an event, or a whole '
            "number of events divided by the frequency. If the rows are identical people with a "
            "score, give outcome_range=."
        )
    follow_up = None
    if clock and not gives_rates(request, outcome):
        rows, outcome, y, follow_up = _followed(roles, rows, clock)
    sampled = rows = rows if design is None else design._rows(given, rows, outcome, y)
    if clock and follow_up is None:
        rows, outcome, y = as_rates(rows, outcome, y, clock, request)
    columns = [rows.frame[name] for name in roles.treatments]
    treatment = code_treatment(columns, request.levels, request.reference)
    if formula is None:
        formula = default_formula(outcome.name, treatment, covariates, by)
    elif request.offset is not None and formula.has_offset:
        raise InputError("The formula has an offset() already, so leave out offset=.")
    if outcome.kind == "binary" and (request.offset is not None or formula.has_offset):
        outcome = _outcome_with_offset(outcome, family)
    target = request.target
    if not isinstance(target, str):
        target = require_frame(target, f"target, unless it is one of {listed(TARGETS)},")
        target = with_headers(target, [*covariates, *rows.design_names.values()])
    population = read_population(rows, treatment, covariates, target, by, request.missing)
    if population.target in ("treated", "untreated"):
        treatment.require_untreated()
    arm = treatment.arms(rows.frame)
    if design is None:
        refuse_outcome_strata(rows, y)
        refuse_inverse_propensities(data, sampled, arm)
    refuse_own_chances(data, sampled, arm)
    if follow_up is not None:
        if "entry" not in rows.extras and design is None:
            refuse_periods(data, rows, follow_up.time, follow_up.cause != CENSORED, arm)
        if not follow_up.times:
            group = population.group_of(rows.frame)
            stratum = np.where(group < 0, -1, group * len(treatment.levels) + np.maximum(arm, 0))
            stratum[(arm < 0) & (not any(treatment.continuous))] = -1
            follow_up = with_whole_curve(follow_up, stratum, rows.sampling.frequency)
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
        tuple(roles.confounders),
        request.family,
        stated=request.formula is not None or family is not None,
        scores=read_scores(rows, treatment, arm),
        design=design or StatedDesign(),
    )
    if study.pooled and population.outside is not None:
        raise InputError(
            "A target frame needs covariates=, through which the effect is carried to it."
        )
    check_events(rows, outcome, treatment, y, np.where(study.known, arm, -1), by)
    check_covariates(rows, treatment, study.covariates, arm, population.target)
    return study


def _read_clock(data: Any, request: Request) -> Clock | None:
    if request.time is None:
        for name in ("horizon", "entry", "censored"):
            if getattr(request, name) is not None:
                raise InputError(
                    f"{name}= has no use without time=, the column of follow-up times."
                )
        return None
    entry = None if request.entry is None else column_or_values(data, request.entry, "entry")
    return Clock.of(column_or_values(data, request.time, "time"), entry, request.horizon)


def _followed(roles: Roles, rows: Rows, clock: Clock) -> tuple[Rows, Outcome, Array, FollowUp]:
    request = roles.request

    def read(rows: Rows) -> tuple[Rows, Outcome, Array, FollowUp]:
        outcome, y = request.code_outcome(rows.frame[roles.outcome])
        return (
            rows,
            outcome,
            y,
            read_follow_up(rows, outcome, y, clock, request.horizon, request.censored),
        )

    found = read(rows)
    if (people := as_people(roles, rows, found[-1])) is not None:
        found = read(people)
    if roles.confounders and (found[-1].over_time or found[-1].entry is not None):
        raise InputError(
            "An estimated Γ belongs to one time, and cannot allow for delayed entry.",
            "Give one horizon= as a number, without entry=.",
        )
    return found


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


def _outcome_with_offset(outcome: Outcome, family: str | None) -> Outcome:
    """Zeros and ones with an offset are a risk or a count; only the family tells which."""
    if family is None:
        raise InputError(
            f'The outcome {outcome.name!r} is binary and has an offset. Pass family="poisson" if '
            'it counts events and the offset is log time, or family="binomial" for log odds.'
        )
    return replace(outcome, kind="count", range=(0.0, math.inf)) if family == "poisson" else outcome
