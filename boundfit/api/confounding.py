"""The main call: from a data frame and a limit on confounding to bounds on an effect."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from boundfit.api.assembly import (
    all_alike,
    compare,
    describe,
    frames_of,
    read_studies,
    share_replicates,
)
from boundfit.api.from_graph import read_graph
from boundfit.api.labelling import labelled, read_labels
from boundfit.api.partly_observed import from_confounder
from boundfit.api.prior_work import with_what_was_done
from boundfit.api.rerun import Rerun
from boundfit.api.suiting import planned, suited_to_study
from boundfit.core.arguments import flag, is_number, refuse_together
from boundfit.core.errors import InputError
from boundfit.core.families import read_family
from boundfit.core.parallel import WARNING_FILTERS
from boundfit.data.frames import is_dask
from boundfit.data.roles import Names, Request
from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.overlap import overlap_population
from boundfit.estimators.standardisation.default_model import standardise_by_default
from boundfit.estimators.standardisation.regression import standardise_regression
from boundfit.estimators.survival.choice import ReachError, has_curves
from boundfit.estimators.survival.timeline import cell_ends
from boundfit.inference.effects import Standardised
from boundfit.inference.envelope import Envelope
from boundfit.inference.resampling import Inference
from boundfit.limits.assumption import Assumption, read_assumption
from boundfit.limits.limit import HAZARD_RATIO
from boundfit.limits.rivals import log_factors
from boundfit.results.confounding import ConfoundingBounds

# No frame in memory with fewer rows is read by partition, whose modules are slow to import.
_FEWEST_BY_PARTITION = 10**5


@WARNING_FILTERS.held()
def confounding_bounds(
    data: Any,
    *,
    treatment: Names = None,
    outcome: Hashable = None,
    covariates: Names = None,
    formula: Any = None,
    levels: Any = None,
    reference: Any = None,
    event: Any = None,
    threshold: float | None = None,
    outcome_range: tuple[float, float] | None = None,
    time: Any = None,
    horizon: Any = None,
    censored: Any = None,
    entry: Any = None,
    bounds: Any = None,
    graph: Any = None,
    confounder: Names = None,
    sampling_probability: Any = None,
    confounder_range: Any = None,
    exposure_limit: float | None = None,
    cross_check: bool = False,
    family: Any = None,
    offset: Any = None,
    learner: Any = None,
    propensity_learner: Any = None,
    propensity: Any = None,
    folds: Any = None,
    repeats: int | None = None,
    weights: Any = None,
    frequency: Any = None,
    cluster: Any = None,
    strata: Any = None,
    design: Any = None,
    subset: Any = None,
    target: Any = "all",
    by: Names = None,
    missing: str = "raise",
    labels: Any = None,
    n_boot: int = 2000,
    conf_level: float = 0.95,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> ConfoundingBounds:
    """Bound a causal effect, given a limit on what unmeasured confounders can do.

    It fits E(Y | a, c), averages the predictions at each treatment level, and applies VanderWeele
    and Tan's bounds and the sharp bounds, with bootstrap intervals. By default the estimate is
    flexible and doubly robust. `formula` or `family` states a regression, which is then checked.

    Parameters
    ----------
    data
        A pandas, polars or Arrow frame, or a list of multiply imputed copies of one; or a Dask
        frame, which is analysed by partition; or a fitted statsmodels formula model, which gives
        the rows, formula, family, weights, offset and clusters.
    treatment
        The treatment's column, or several for a joint treatment.
    outcome
        The outcome's column: binary, a count, or a measurement of either sign.
    covariates
        The measured confounders' columns. Their curves and interactions are found from the data.
    formula
        The outcome model, such as "y ~ a * sex + bs(age, 4)", in place of `outcome` and
        `covariates`.
    levels
        The treatment's values to compare. A continuous treatment needs them. For a joint
        treatment, each is a tuple.
    reference
        The level that the others are compared with. By default the label that means absence,
        such as "no", "placebo" or "usual care"; otherwise the lowest.
    event
        The outcome's value that counts as the event, or several.
    threshold
        Analyse the event that the outcome is above this value.
    outcome_range
        The least and the most that a measured outcome could be, which caps the sharp bounds.
    time
        The column of follow-up times, for a censored outcome: numbers, durations or dates. With a
        count and no `horizon`, it is person-time, and the result is of rates.
    horizon
        The time by which to give the risk, or several; by default, the whole curve. Each is a
        number in the units of `time`, or a duration such as "5 years".
    censored
        The outcome's values that mean censoring, where 0, blank or "censored" does not say it.
        Any other value that is not the event is a competing event.
    entry
        The column of times at which people came under observation, for delayed entry or for start
        and stop rows. With dates, follow-up is counted from it.
    bounds
        Γ, the largest factor by which unmeasured confounders can change the mean outcome; a pair
        (Λ_L, Λ_H), whose ratio is Γ; the result of `estimate_edge_bounds`; or that of `elicit`,
        which can limit the treatment's odds too, or the outcome on another scale. With no limit,
        the summary gives the one that would tip the result.
    graph
        A causal graph, or its dagitty text. It chooses or checks the covariates, and without
        `bounds` its edges' bounds give the limits.
    confounder
        One or more columns that are known for only some rows, from which Γ is estimated.
    sampling_probability
        The column of each row's known probability of having `confounder` measured. By default it
        is estimated from the outcome, the treatment and the covariates.
    confounder_range
        The range over which a continuous `confounder` is taken to vary, or a mapping from each to
        its range. By default, the observed range.
    exposure_limit
        κ: the largest factor by which any level of the confounder is commoner in one arm than in
        another, as in an E-value. `elicit(treatment_odds=)` gives narrower bounds.
    cross_check
        Have R's dagitty check the graph and the adjustment set, through rpy2.
    family
        "binomial", "poisson", "gaussian", "gamma" or a statsmodels family, for a regression on
        the formula or on the covariates' main effects. A formula without it is logistic for an
        event or a bounded outcome, and otherwise quasi-Poisson, which has a log link.
    offset
        A column that is added to the linear predictor, such as log follow-up time.
    learner
        A scikit-learn estimator for the outcome, to be cross-fitted; or "auto", "additive",
        "linear", "lasso", "forest" or "boosting".
    propensity_learner
        A scikit-learn classifier for the treatment. By default "auto".
    propensity
        The column of your own propensity scores, or one for each of over two levels. Alone they
        give the weighted estimate, and with `covariates` the doubly robust one.
    folds
        The number of cross-fitting folds for a learner, or a column that gives each row's fold.
    repeats
        How many times a learner's cross-fitting is repeated on a new split. By default more than
        once only for small data.
    weights
        The column of sampling weights.
    frequency
        The column that says how many identical people each row stands for.
    cluster
        The column of clusters, which are resampled whole.
    strata
        The column of survey strata.
    design
        The result of `survey`, `case_control` or `matched`, in place of those.
    subset
        The rows to analyse: a condition such as "age >= 65", or true or false for each. The others
        stay in the sampling design.
    target
        Whom the effect is for: "all", "treated", "untreated", "overlap" (people who could have had
        either treatment), or a frame of covariates.
    by
        One or more columns whose subgroups each get their own effect.
    missing
        "raise" to refuse missing values in the columns used, or "drop" to leave those rows out.
    labels
        Names for summaries, plots and reports, by "column" or "column = level". That of `time` is
        its unit.
    n_boot
        The number of bootstrap replicates; 0 gives no intervals. With enough data the bootstrap
        is linearised, and any other number gives the same limits.
    conf_level
        The confidence level.
    seed
        The seed for the bootstrap and a learner's folds. By default one is drawn and recorded.
    n_jobs
        The number of cores; it never changes the numbers. By default large jobs use several.
    progress
        Whether to show a progress bar. By default, after two seconds in a terminal or notebook.

    Returns
    -------
    ConfoundingBounds
        It prints a summary, and has `tidy`, `sensitivity`, `tipping_point`, `benchmark`,
        `negative_control`, `counts`, `balance`, `plot`, `report` and `to_json`.

    Examples
    --------
    >>> from boundfit import simulate_antihistamine
    >>> children = simulate_antihistamine(seed=1)
    >>> fit = confounding_bounds(
    ...     children, treatment="antihistamine", outcome="asthma", covariates=["sex"], bounds=(1, 2)
    ... )
    >>> fit.gamma
    2.0
    """
    inference = Inference.checked(n_boot, conf_level, seed, n_jobs, progress)
    for name, value in {"bounds": bounds, "graph": graph}.items():
        refuse_together("each gives Γ.", **{name: value}, confounder=confounder)
    _refuse_without(
        "confounder",
        confounder,
        sampling_probability=sampling_probability,
        confounder_range=confounder_range,
    )
    _refuse_without("graph", graph, cross_check=flag(cross_check, "cross_check") or None)
    learning = {
        "learner": learner,
        "propensity_learner": propensity_learner,
        "folds": folds,
        "repeats": repeats,
    }
    for option, chosen in learning.items():
        for name, value in {"formula": formula, "family": family, "offset": offset}.items():
            refuse_together(
                "a learner finds its own form from covariates=.", **{option: chosen, name: value}
            )
    request = Request(
        treatment=treatment,
        outcome=outcome,
        covariates=covariates,
        formula=formula,
        levels=levels,
        reference=reference,
        event=event,
        threshold=threshold,
        outcome_range=outcome_range,
        time=time,
        horizon=horizon,
        censored=censored,
        entry=entry,
        family=read_family(family),
        offset=offset,
        weights=weights,
        frequency=frequency,
        cluster=cluster,
        strata=strata,
        target=target,
        by=by,
        missing=missing,
        fold=None if is_number(folds) else folds,
        confounder=confounder,
        sampling_probability=sampling_probability,
        propensity=propensity,
        design=design,
        subset=subset,
    )
    data, request = with_what_was_done(data, request, learning)
    reading = None

    def assume(study: Study, estimated: Assumption | None = None) -> Assumption:
        assumption = estimated or read_assumption(
            bounds, study.analysed, inference.n_boot, inference.seed
        )
        if reading is not None:
            assumption = reading.assumption(study, assumption, cross_check)
        return suited_to_study(assumption, study, exposure_limit)

    unpartitioned = learning | {"graph": graph, "confounder": confounder}
    if is_dask(data) or (getattr(data, "shape", None) and len(data) > _FEWEST_BY_PARTITION):
        from boundfit.api.by_partition import fit_by_partition

        data, found = fit_by_partition(data, request, inference, unpartitioned, assume)
        if found is not None:
            sample, fit, about = found
            comparisons = compare([sample], [fit], inference)
            rerun = replace(
                Rerun.of(confounding_bounds, data, request, sample, inference), by_partition=True
            )
            about = labelled(about, read_labels(labels, sample, data))
            return ConfoundingBounds(about, assume(sample), comparisons, [sample], [fit], rerun)
    reading = None if graph is None else read_graph(graph, frames_of(data)[0], request)
    request = request if reading is None else reading.request
    if any(chosen is not None for chosen in learning.values()):
        learning["learner"] = "auto" if learner is None else learner
        learning["folds"] = folds if is_number(folds) else None
    else:
        learning = {}

    def analyse(request: Request) -> ConfoundingBounds:
        studies = read_studies(data, request)
        names = read_labels(labels, studies[0], frames_of(data)[0])
        try:
            found = _fit(data, request, studies, inference, learning, assume, confounder_range)
        except ReachError as error:
            # A whole curve ends at the last time to which everybody could have been followed.
            times = studies[0].follow_up.times if studies[0].follow_up and horizon is None else ()
            reached = [time for time in times if time <= error.reached]
            if not 0 < len(reached) < len(times):
                raise
            return analyse(replace(request, horizon=reached))
        return replace(found, description=labelled(found.description, names))

    middle = analyse(request)
    if design is None or not design._alternatives():
        return middle
    others = [analyse(replace(request, design=each)) for each in design._alternatives()]
    alike = zip(*(each.comparisons for each in [*others, middle]), strict=True)
    return replace(middle, comparisons=[*map(Envelope.of, alike)])


def _fit(
    data: Any,
    request: Request,
    studies: list[Study],
    inference: Inference,
    learning: dict[str, Any],
    assume: Callable[..., Assumption],
    confounder_range: Any,
) -> ConfoundingBounds:
    if studies[0].population.target == "overlap":
        studies = list(map(overlap_population, studies))
    inferences = share_replicates(inference, len(studies))
    inference = replace(inference, n_boot=sum(share.n_boot for share in inferences))
    two_phase: list[Standardised] = []
    if request.confounder is not None:
        standardise = _estimator(studies[0], learning, Assumption(None, one_time=True))
        found, two_phase, fits = from_confounder(studies, confounder_range, inferences, standardise)
        assumption = assume(studies[0], found)
    else:
        assumption = assume(studies[0])
        plans = [
            planned(each, assumption, studies[0].outcome, studies[0].has_offset)
            for each in inferences
        ]
        fits = all_alike(_estimator(studies[0], learning, assumption), studies, plans)
    return ConfoundingBounds(
        describe(studies, fits, inference, [note for fit in two_phase for note in fit.notes]),
        assumption,
        compare(studies, fits, inference),
        studies,
        fits,
        Rerun.of(confounding_bounds, data, request, studies[0], inference),
        two_phase=compare(studies, two_phase, inference) if two_phase else (),
    )


def _estimator(
    study: Study, learning: dict[str, Any], assumption: Assumption
) -> Callable[..., Standardised]:
    if study.follow_up and has_curves(study):
        from boundfit.estimators.survival.standardise import standardise_curves

        hazard = assumption.sizes.get(HAZARD_RATIO)
        logs = np.empty(0) if hazard is None else log_factors(hazard)
        return partial(
            standardise_curves,
            times=cell_ends(study.follow_up),
            logs=logs,
            learning=learning,
            one_time=assumption.one_time,
        )
    if not learning:
        return standardise_regression if study.stated else standardise_by_default
    from boundfit.estimators.doubly_robust.standardise import standardise_learner

    return partial(standardise_learner, **learning)


def _refuse_without(name: str, value: object, **dependants: object) -> None:
    for dependant, given in dependants.items():
        if value is None and given is not None:
            raise InputError(f"{dependant}= has no use without {name}=.")
