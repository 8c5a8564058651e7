"""Γ from a confounder that was measured in some of the study's rows, or in another study."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boundfit.api.assembly import all_alike, frames_of, read_studies, share_replicates
from boundfit.api.suiting import suited
from boundfit.core.arguments import as_list
from boundfit.core.errors import InputError, NotEstimableError, listed
from boundfit.core.families import FAMILIES
from boundfit.data.columns import find_column, require_frame
from boundfit.data.estimability import check_events
from boundfit.data.roles import Names, Request, read_formula
from boundfit.data.study import Study
from boundfit.estimators.standardisation.default_model import with_chosen_features
from boundfit.estimators.standardisation.regression import standardise_regression
from boundfit.estimators.strength import extremes
from boundfit.estimators.strength.candidates import candidates
from boundfit.estimators.strength.confounders import (
    Confounder,
    HidingConfounders,
    read_confounders,
)
from boundfit.estimators.strength.estimator import Strength, estimate_strength
from boundfit.estimators.strength.extremes import Interval, Maximum
from boundfit.estimators.strength.wording import statements
from boundfit.inference.effects import Standardised
from boundfit.inference.intervals import t_stretch
from boundfit.inference.resampling import Inference
from boundfit.limits.assumption import NO_CONFOUNDING, Assumption
from boundfit.models.features.extended import extended
from boundfit.results.edge_bounds import OWN_GAMMA, EstimatedBounds, EveryPair, Row
from boundfit.results.withholding import FEWEST_PEOPLE


def estimate_edge_bounds(
    data: pd.DataFrame | Sequence[pd.DataFrame],
    *,
    confounder: Names,
    treatment: Names = None,
    outcome: Hashable = None,
    covariates: Names = None,
    formula: Any = None,
    levels: Any = None,
    event: Any = None,
    threshold: float | None = None,
    time: Any = None,
    horizon: Any = None,
    censored: Any = None,
    offset: Any = None,
    confounder_range: Any = None,
    sampling_probability: Any = None,
    weights: Any = None,
    frequency: Any = None,
    cluster: Any = None,
    strata: Any = None,
    missing: str = "raise",
    n_boot: int = 2000,
    conf_level: float = 0.95,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> EstimatedBounds:
    """Estimate Γ and (Λ_L, Λ_H) from the rows, or the validation study, where U is known.

    It fits E(Y | a, u, c) with a log link. Γ is the largest ratio of that mean between two values
    of U, in any arm. By default U's effect may differ between arms, and the data decide whether
    it is curved, or differs with a covariate.

    Parameters
    ----------
    data
        A data frame, or a list of multiply imputed copies of one. Keep the rows where the
        confounder is missing: they show how the measured ones were chosen.
    confounder
        One or more columns. Labels, and numbers with few values (ten if whole, else five), have an
        effect for each value; others have a line or a curve. The effects of several multiply.
    treatment
        The treatment's column, or several for a joint treatment.
    outcome
        The outcome's column: binary, a count, or a nonnegative measurement.
    covariates
        The measured confounders of the analysis that Γ is for.
    formula
        The model, in place of `outcome` and `covariates`. If it names the confounder, as in
        "y ~ a * u + u * sex + age", it is used as it stands; if not, the default terms are added.
    levels
        The treatment's values at which Γ is wanted. A continuous treatment needs them.
    event
        The outcome's value that counts as the event, or several.
    threshold
        Estimate Γ for the event that the outcome is above this value.
    time
        The column of follow-up times, for a right-censored outcome.
    horizon
        The time by which the risk is taken: a number in the units of `time`, or a duration.
    censored
        The outcome's values that mean censoring, where 0, blank or "censored" does not say it.
        Any other value that is not the event is a competing event.
    offset
        A column that is added to the log mean, such as log follow-up time.
    confounder_range
        The range over which a continuous confounder is taken to vary, or a mapping from each to
        its range. By default, the observed range.
    sampling_probability
        The column of each row's known probability of having the confounder measured. By default
        it is estimated from the outcome, the treatment and the covariates.
    weights
        The column of sampling weights.
    frequency
        The column that says how many identical people each row stands for.
    cluster
        The column of clusters, which are resampled whole.
    strata
        The column of survey strata.
    missing
        "raise" to refuse missing values in the other columns, or "drop" to leave those rows out.
    n_boot
        The number of bootstrap replicates; 0 gives no intervals.
    conf_level
        The confidence level.
    seed
        The seed for the bootstrap. By default one is drawn and recorded.
    n_jobs
        The number of cores; it never changes the numbers. By default large jobs use several.
    progress
        Whether to show a progress bar. By default, after two seconds in a terminal or notebook.

    Returns
    -------
    EstimatedBounds
        It prints a summary, has `gamma`, `lower`, `upper`, `tidy` and `on_edge`, and can be passed
        as `bounds=` for the same outcome.

    Examples
    --------
    >>> from boundfit import simulate_antihistamine
    >>> children = simulate_antihistamine(50_000, hidden=True)
    >>> found = estimate_edge_bounds(
    ...     children, confounder="reactivity", treatment="antihistamine", outcome="asthma", seed=1
    ... )
    >>> found.conf_low < 2 < found.conf_high
    True
    """
    inference = Inference.checked(n_boot, conf_level, seed, n_jobs, progress)
    request = Request(
        treatment=treatment,
        outcome=outcome,
        covariates=covariates,
        formula=formula,
        levels=levels,
        event=event,
        threshold=threshold,
        time=time,
        horizon=horizon,
        censored=censored,
        offset=offset,
        weights=weights,
        frequency=frequency,
        cluster=cluster,
        strata=strata,
        missing=missing,
        confounder=confounder,
        sampling_probability=sampling_probability,
    )
    request = _with_formula_read(require_frame(frames_of(data)[0]), request)
    studies = [replace(each, stated=formula is not None) for each in read_studies(data, request)]
    inferences = share_replicates(inference, len(studies))
    confounders, strengths = _estimate(studies, confounder_range, inferences)
    return _result(studies[0], confounders, strengths, inference)


def from_confounder(
    studies: Sequence[Study],
    confounder_range: Any,
    inferences: Sequence[Inference],
    standardise: Callable[[Study, Inference], Standardised],
) -> tuple[Assumption, list[Standardised], list[Standardised]]:
    """Γ; the two-phase fits, if there are any; and the main fits, which are resampled with Γ."""
    study, conf_level = studies[0], inferences[0].conf_level
    confounders, strengths = _estimate(studies, confounder_range, inferences)
    following = [
        replace(each, refit=strength.drawn is None, tails=True, earlier=strength.drawn)
        for each, strength in zip(inferences, strengths, strict=True)
    ]
    fits = all_alike(standardise, studies, following)
    if not fits[0].linear and any(strength.drawn for strength in strengths):
        refitted = [replace(each, refit=True) for each in inferences]
        confounders, strengths = _estimate(studies, confounder_range, refitted)
    gamma = Maximum.of([s.ratios for s in strengths], extremes.spread, conf_level)
    said = statements(study, confounders, strengths[0], gamma.interval(), conf_level)
    replicates, sampling = None, study.rows.sampling
    # The intervals will widen every replicate by the design's own factor, which these hold.
    again = float(sampling.inflation * t_stretch(sampling.df, (1 + conf_level) / 2))
    cells = candidates(study, [s.ratios for s in strengths], conf_level, again)
    said.append(OWN_GAMMA)
    if inferences[0].n_boot:
        replicates = np.exp(gamma.estimate + (gamma.draws - gamma.estimate) / again)
        said.append("The intervals include its uncertainty.")
    try:
        two_phase = all_alike(_two_phase, [*zip(studies, strengths, strict=True)], inferences)
    except NotEstimableError as error:
        two_phase = []
        reason = error.cause.rstrip(".")
        said.append(f"There is no two-phase estimate from those people alone: {reason}.")
    size = gamma.interval().estimate
    assumption = Assumption(size, "estimated", tuple(said), replicates, in_cells=cells)
    return assumption, two_phase, fits


def _with_formula_read(data: pd.DataFrame, request: Request) -> Request:
    if not as_list(request.confounder):
        raise InputError("Name the partly observed column with confounder=.")
    formula = read_formula(data, request)
    if request.offset is not None or (formula is not None and formula.has_offset):
        request = replace(request, family=FAMILIES["poisson"])
    if formula is None or isinstance(request.confounder, pd.Series | pd.DataFrame):
        return request
    names = tuple(find_column(data, n, "confounder").name for n in as_list(request.confounder))
    absent = [name for name in names if name not in formula.variables]
    if 0 < len(absent) < len(names):
        raise InputError(
            f"The formula {formula.text!r} names some confounders but not {listed(absent)}. Name "
            "them all, or none to have each one's effect in each arm added."
        )
    return replace(request, formula=formula if absent else HidingConfounders(formula, names))


def _estimate(
    studies: Sequence[Study],
    ranges: Any,
    inferences: Sequence[Inference],
) -> tuple[list[Confounder], list[Strength]]:
    if not studies[0].confounders:
        raise InputError("Name the partly observed column with confounder=.")
    suited(NO_CONFOUNDING, studies[0].outcome)
    confounders = read_confounders(studies, ranges)
    pairs = zip(studies, inferences, strict=True)
    return confounders, [estimate_strength(study, confounders, i) for study, i in pairs]


def _two_phase(pair: tuple[Study, Strength], inference: Inference) -> Standardised:
    """Adjust for the confounders too, and average over the measured rows, weighted."""
    study, strength = pair
    measured, share = strength.measured, strength.measurement.unreached
    population = measured.population
    if study.population.outside is not None:
        raise NotEstimableError("they need not resemble the target frame")
    if share:
        raise NotEstimableError(f"{share:.0%} of the study have covariates unlike any of theirs")
    for group in set(range(len(population.groups))) - set(population.group[population.member]):
        raise NotEstimableError(f"none of them is in the target{population.describe(group)}")
    arm = np.where(measured.known, measured.arm, -1)
    check_events(measured.rows, measured.outcome, measured.treatment, measured.y, arm)
    cells = (population.group * len(measured.treatment.levels) + arm)[arm >= 0]
    people = np.bincount(cells, measured.rows.sampling.frequency[arm >= 0])
    if ((people > 0) & (people < FEWEST_PEOPLE)).any():
        raise NotEstimableError(f"fewer than {FEWEST_PEOPLE} of them are in one arm or subgroup")
    if study.stated:
        measured = replace(measured, formula=extended(measured.formula, strength.features))
        fit = standardise_regression(replace(measured, stated=False), inference)
    else:
        fit = standardise_regression(with_chosen_features(measured, strength.features), inference)
    # Its notes would be read as being about the main model.
    return replace(fit, notes=())


def _result(
    study: Study,
    confounders: Sequence[Confounder],
    strengths: Sequence[Strength],
    inference: Inference,
) -> EstimatedBounds:
    imputed, level = [strength.ratios for strength in strengths], inference.conf_level
    gamma = Maximum.of(imputed, extremes.spread, level)
    overall = gamma.interval()
    high = Maximum.of(imputed, extremes.above_reference, level).interval()
    fall = Maximum.of(imputed, extremes.below_reference, level).interval()
    low = Interval(1 / fall.estimate, 1 / fall.conf_high, 1 / fall.conf_low)
    rows = [
        Row("gamma", None, *overall),
        Row("lambda_low", None, *low),
        Row("lambda_high", None, *high),
        *(
            Row("gamma_in_arm", label, *gamma.in_arm(arm).interval(), *imputed[0].extremes(arm))
            for arm, label in enumerate(study.treatment.labels)
        ),
    ]
    obstacle = _edge_obstacle(study)
    lower_event = study.outcome.event_rank == "lowest"
    return EstimatedBounds(
        gamma=overall.estimate,
        conf_low=overall.conf_low,
        conf_high=overall.conf_high,
        lower=low.estimate,
        upper=high.estimate,
        reference=", ".join(profiles.describe(0) for profiles in imputed[0].model.profiles),
        confounders=tuple(map(str, study.confounders)),
        treatment=tuple(map(str, study.treatment.names)),
        covariates=tuple(map(str, study.covariates)),
        outcome=study.analysed,
        binary=study.outcome.kind == "binary",
        n=strengths[0].measured.rows.people,
        people=study.rows.people,
        model=extended(strengths[0].measured.formula, strengths[0].features).text,
        statements=tuple(statements(study, confounders, strengths[0], overall, level)),
        rows=tuple(rows),
        replicates=np.exp(gamma.draws),
        n_boot=len(gamma.draws),
        conf_level=level,
        seed=inference.seed,
        every_pair={} if obstacle else dict(_every_pair(confounders, imputed, level)),
        edge_obstacle=obstacle,
        lower_event=lower_event,
        _in_cells=candidates(study, imputed, level),
    )


def _edge_obstacle(study: Study) -> str | None:
    outcome, name = study.outcome, study.outcome.name
    if outcome.kind != "binary" or "offset" in study.rows.extras or study.formula.has_offset:
        return f"it is a ratio of means, and an edge bounds pr({name} > y) at every y"
    if study.follow_up is not None or study.rows.frame[name].nunique() > 2:
        return f"it is for one event, and an edge bounds pr({name} > y) at every y"
    if outcome.event_rank is None:
        return f"the labels of {name!r} have no order (make it an ordered categorical)"
    if (study.arm < 0).any():
        return "it is for some of the treatment's values, and an edge's bounds hold at them all"
    return None


def _every_pair(
    confounders: Sequence[Confounder], imputed: Sequence[extremes.Ratios], conf_level: float
) -> Iterator[tuple[str, EveryPair]]:
    places = [
        (index, axis)
        for index, profiles in enumerate(imputed[0].model.profiles)
        for axis in range(len(profiles.shape))
    ]
    for confounder, (index, axis) in zip(confounders, places, strict=True):
        # Labels without an order could be ranked either way.
        directions = [(-1,), (1,)] if confounder.ordered else [(-1, 1), (-1, 1)]
        fall, rise = (
            Maximum.of(imputed, extremes.steepest(index, axis, signs), conf_level).interval()
            for signs in directions
        )
        pair = EveryPair((1 / fall.estimate, rise.estimate), (1 / fall.conf_high, rise.conf_high))
        yield str(confounder.name), pair
