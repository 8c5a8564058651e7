"""What an estimate of Γ rests on, in the sentences that summaries and reports quote."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from boundfit.data.study import Study
from boundfit.estimators.strength.confounders import Confounder, WithConfounders
from boundfit.estimators.strength.estimator import Strength
from boundfit.estimators.strength.extremes import Interval
from boundfit.graph.question import joined

_WEIGHTING = {
    "known": "Those people are weighted by their known chances of being measured.",
    "estimated": "Those people are weighted by their chances of being measured, estimated from "
    "the outcome, treatment and covariates.",
}


def statements(
    study: Study,
    confounders: Sequence[Confounder],
    strength: Strength,
    gamma: Interval,
    conf_level: float,
) -> list[str]:
    names = joined(study.confounders)
    known, people = strength.measured.rows.people, study.rows.people
    who = f"the {known:,} of {people:,} people" if known < people else f"{people:,} people"
    limits = ""
    if not math.isnan(gamma.conf_low):
        limits = f" ({100 * conf_level:g}% interval {_short(gamma[1:], ' to ')})"
    adjusted = joined([*study.treatment.names, *study.covariates])
    sentences = [
        f"Γ = {_short(gamma[:1])}{limits} is estimated from {who} with {names} known, given "
        f"{adjusted}.",
        _WEIGHTING.get(strength.measurement.basis),
        *_model_sentences(confounders, strength),
        "This Γ covers no other confounder.",
    ]
    return [sentence for sentence in sentences if sentence]


def _model_sentences(confounders: Sequence[Confounder], strength: Strength) -> Iterator[str]:
    default = isinstance(strength.measured.formula, WithConfounders)
    profiles = strength.ratios.model.profiles[0]
    by_arm = "may differ between arms"
    if np.ptp(profiles.design, axis=0).max() == 0:
        by_arm = "is taken as the same in every arm"
    by_covariates = "is taken as constant across the covariates"
    if partners := list(profiles.contexts):
        by_covariates = f"may vary with {joined(partners)}"
    subject = (
        "Each one's effect" if len(confounders) > 1 else f"The effect of {confounders[0].name}"
    )
    yield f"{subject} {by_arm}, and {by_covariates}."
    if len(strength.ratios.model.profiles) > 1:
        yield "Their effects are taken to multiply."
    for confounder in confounders:
        if confounder.continuous:
            found = [f for f in strength.features if confounder.name in f.variables]
            kinds = {s.kind for f in found for s in f.shapes if s.variable == confounder.name}
            form = "log-linear" if default and kinds <= {"plain"} else "taken"
            form = (
                "free at each value"
                if "codes" in kinds
                else "curved"
                if kinds - {"plain"}
                else form
            )
            # The ends of the observed range are two people's own values.
            low, high = confounder.values
            span = f"the given range, {low:.6g} to {high:.6g}"
            span = span if confounder.range_given else "its observed range"
            yield f"For {confounder.name} it is {form} over {span}."


def _short(values: Iterable[float], between: str = "") -> str:
    return between.join(f"{v:,.0f}" if 100 <= v < 1e7 else f"{v:.3g}" for v in values)
