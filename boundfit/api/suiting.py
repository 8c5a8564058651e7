"""Whether a limit has a meaning for an analysis, and what the analysis then has to keep."""

from dataclasses import replace
from typing import Any

from boundfit.core.errors import InputError, listed
from boundfit.data.study import Study
from boundfit.data.variables import Outcome
from boundfit.estimators.survival.choice import has_curves
from boundfit.inference.resampling import Inference
from boundfit.limits.assumption import Assumption, read_exposure_limit
from boundfit.limits.limit import HAZARD_RATIO, RATIO, TREATMENT_ODDS


def suited(
    assumption: Assumption, outcome: Outcome, exposure_limit: Any = None, target: str = "all"
) -> Assumption:
    name, signed = repr(outcome.name), outcome.range[0] < 0
    for limit in assumption.sizes:
        if limit.needs == "nonnegative" and signed:
            raise InputError(
                f"The outcome {name} can take negative values, so a ratio of means limits nothing.",
                "Give bounds=elicit(mean_difference=...) or elicit(treatment_odds=...), or no "
                "limit for the Λ that tips the result; or make an event with threshold=.",
            )
        if limit.needs == "event" and outcome.kind != "binary":
            raise InputError(
                f"A limit on the {limit.noun} needs an event, but the outcome {name} is measured.",
                "Elicit mean_ratio= or mean_difference=, or make an event with threshold=.",
            )
    assumption = assumption.for_outcome(outcome.range)
    if exposure_limit is None:
        return assumption
    kappa = read_exposure_limit(exposure_limit, target, assumption.limit)
    return replace(assumption, exposure_limit=kappa)


def suited_to_study(assumption: Assumption, study: Study, exposure_limit: Any) -> Assumption:
    if (
        HAZARD_RATIO in assumption.sizes
        and study.follow_up
        and study.follow_up.competing
        and not has_curves(study)
    ):
        raise InputError(
            f"With the competing events {listed(study.follow_up.competing)}, a limit on hazards "
            "needs the curves, which family=, a dose or a very small target frame do not give.",
            "Elicit risk_ratio= or odds_ratio= for the cumulative incidence.",
        )
    if study.outcome.per:
        assumption = _for_rates(assumption)
    if assumption.one_time and study.follow_up and study.follow_up.over_time:
        raise InputError(
            "This limit holds at one time, as it was estimated or converted at one risk.",
            "Give one horizon= as a number, or elicit the ratio without baseline_risk=.",
        )
    return suited(assumption, study.outcome, exposure_limit, study.population.target)


def _for_rates(assumption: Assumption) -> Assumption:
    if assumption.sizes.get(TREATMENT_ODDS, 1) > 1:
        raise InputError(
            "Λ limits who is treated, but not whose person-time is: U can also end follow-up.",
            "Limit only the ratio of rates; or with one row for each person, bound the risk curves "
            "with event=.",
        )
    if assumption.limit is HAZARD_RATIO:
        return replace(assumption, limit=RATIO)
    return assumption


def planned(
    inference: Inference, assumption: Assumption, outcome: Outcome, offset: bool = False
) -> Inference:
    """Λ can use a measured outcome's distribution only if each row is surely one person's."""
    in_detail = outcome.kind != "binary" and not (
        assumption.is_ratio_alone or outcome.per or offset
    )
    return replace(inference, tails=assumption.replicates is not None, in_detail=in_detail)
