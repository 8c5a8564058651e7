"""From what an expert or a paper can say about a confounder, to limits on it."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from boundfit.api import stated_figures
from boundfit.api.stated_figures import CONVERTED, MAX_STATEMENTS, items
from boundfit.core.arguments import as_list, real_number, refuse_together
from boundfit.core.errors import InputError
from boundfit.data.columns import plain
from boundfit.limits.assumption import MAX_GAMMA, Assumption, SourceOfGamma, read_gamma
from boundfit.limits.limit import (
    HAZARD_RATIO,
    LIMITS,
    NON_EVENT_RATIO,
    ODDS_RATIO,
    RATIO,
    TREATMENT_ODDS,
    Limit,
)
from boundfit.results.elicited import ElicitedBounds, Statement, Subject

_CONTRASTS = ("risk_ratio", "mean_ratio", *CONVERTED, "mean_difference")
_MEASURES = dict.fromkeys(["risk_ratio", "risks", *CONVERTED], "risk") | dict.fromkeys(
    ["mean_ratio", "means"], "mean"
)
# Each limit's size, and the figure behind it in words.
Found = dict[Limit, tuple[float, str]]

_JOINING = ("confounders", "experts")


def elicit(
    *,
    risk_ratio: Any = None,
    odds_ratio: Any = None,
    hazard_ratio: Any = None,
    mean_ratio: Any = None,
    mean_difference: Any = None,
    non_event_ratio: float | None = None,
    treatment_odds: float | None = None,
    prevalence: Any = None,
    conf_low: Any = None,
    conf_high: Any = None,
    baseline_risk: Any = None,
    per: float | None = None,
    confounder_range: Any = None,
    risks: Any = None,
    means: Any = None,
    bounds: Any = None,
    confounders: Any = None,
    experts: Any = None,
    name: str | None = None,
    source: str | None = None,
    outcome: Any = None,
    event: Any = None,
    threshold: float | None = None,
    horizon: float | None = None,
) -> ElicitedBounds:
    """Turn what an expert or a paper says about a confounder into limits on it.

    Give a figure about the outcome, among people with the same treatment and covariates; or
    `treatment_odds` or `prevalence`, among people with the same covariates; or one of each.

    Parameters
    ----------
    risk_ratio
        The risk in one group of the confounder over that in the other. For more than two groups,
        a list of each one's ratio against the same reference group.
    odds_ratio, hazard_ratio
        The same on these scales, where they are used as they stand.
    mean_ratio
        The same for an outcome that is a count, a rate or a measurement.
    mean_difference
        The same as a difference δ, in the units of an outcome of either sign.
    non_event_ratio
        The risk ratio for the event's absence, Γ₋, alone or beside another figure.
    treatment_odds
        Tan's Λ: the largest factor by which the confounder moves a person's odds of treatment from
        those of people with the same covariates. Its odds ratio with the treatment is a safe value.
    prevalence
        The prevalences of a binary confounder in the two arms, which give Λ.
    conf_low, conf_high
        The confidence limits of the ratio or difference for the outcome, or lists of them. The one
        farther from no effect is used.
    baseline_risk
        Converts an odds or hazard ratio to a risk ratio. It is the lowest risk that the reference
        group has, in any arm and at any covariates, by the end of follow-up; or a range, whose low
        end is used.
    per
        For a ratio per unit of a continuous confounder, the size of that unit. By default 1.
    confounder_range
        For a ratio per unit, the confounder's lowest and highest values. The lowest is the
        reference group.
    risks, means
        The risks, or the means, in the confounder's lowest and highest groups, or in all of them.
    bounds
        Γ itself, or a pair (Λ_L, Λ_H), to be kept with its source.
    confounders
        A list of results of `elicit`, or values of Γ, one for each of several confounders; or a
        mapping from their names to these. Their factors multiply.
    experts
        A list of results of `elicit`, or values of Γ, that are rival opinions on the same
        confounders; or a mapping from their sources to these. The largest is used.
    name
        The confounder's name.
    source
        Who said it, or where it was published.
    outcome, event, threshold, horizon
        The outcome that the statement is about, as in `confounding_bounds`. An analysis that
        differs in any of those that are given here is refused.

    Returns
    -------
    ElicitedBounds
        With `gamma`, `limits`, `sentence` and `tidy`. Pass it as `bounds=`.

    Examples
    --------
    >>> smoking = elicit(risk_ratio=1.8, conf_low=1.3, conf_high=2.5, name="smoking")
    >>> poverty = elicit(risks=(0.10, 0.12), name="poverty")
    >>> round(elicit(confounders=[smoking, poverty]).gamma, 3)
    3.0
    >>> elicit(odds_ratio=2, prevalence=(0.25, 0.5)).limits
    {'odds_ratio': 2.0, 'treatment_odds': 2.0}
    """
    form, said = _the_one_form(
        risk_ratio=risk_ratio,
        odds_ratio=odds_ratio,
        hazard_ratio=hazard_ratio,
        mean_ratio=mean_ratio,
        mean_difference=mean_difference,
        risks=risks,
        means=means,
        bounds=bounds,
        confounders=confounders,
        experts=experts,
    )
    details = {
        "conf_low": conf_low,
        "conf_high": conf_high,
        "baseline_risk": baseline_risk,
        "per": per,
        "confounder_range": confounder_range,
    }
    for detail, value in details.items():
        takers = tuple(CONVERTED) if detail == "baseline_risk" else _CONTRASTS
        if value is not None and form not in takers:
            used = f"with {form}=, only" if form else "without"
            raise InputError(f"{detail}= has no use {used} {'= or '.join(takers)}=.")
    refuse_together("each gives Λ.", treatment_odds=treatment_odds, prevalence=prevalence)
    found = _on_outcome(form, said, details) if form and form not in _JOINING else {}
    for limit, ratio in {NON_EVENT_RATIO: non_event_ratio, TREATMENT_ODDS: treatment_odds}.items():
        if ratio is not None:
            found[limit] = stated_figures.from_one_ratio(limit.name, ratio)
    if prevalence is not None:
        found[TREATMENT_ODDS] = stated_figures.from_prevalences(prevalence)
    measure = _MEASURES.get(form) or ("risk" if non_event_ratio is not None else None)
    if form == "hazard_ratio" and baseline_risk is None:
        measure = None
    subject = _read_subject(measure, outcome, event, threshold, horizon)
    name, parts = _read_text(name, "name"), []
    if form in _JOINING:
        parts = _read_parts(form, said)
        found = _combine(form, parts, found)
        subject = _shared_subject([subject, *(part.subject for part in parts)])
        name = name or _joint_name(form, parts)
    if not found:
        raise InputError(
            "Say what is known of the confounder, with risk_ratio=, odds_ratio=, hazard_ratio=, "
            "mean_ratio=, mean_difference=, risks=, means=, treatment_odds= or prevalence=."
        )
    for limit, (size, _) in found.items():
        if not size <= (MAX_GAMMA if limit.is_factor else 1e40):
            raise InputError(
                f"This gives {limit.symbol} = {size:.3g}, which sets no limit. Check the figures."
            )
    earlier = [statement for part in parts for statement in part.statements]
    one_time = (
        min(as_list(baseline_risk), default=0) > 0
        or horizon is not None
        or any(s.limits.one_time for s in earlier)
    )
    limits = Assumption.of({limit: size for limit, (size, _) in found.items()}, one_time=one_time)
    text = "; ".join(text for _, text in found.values())
    last = Statement(name, _read_text(source, "source"), text, limits)
    return ElicitedBounds((*earlier, last), subject)


def _the_one_form(**forms: Any) -> tuple[str, Any]:
    refuse_together("elicit each by itself, and join them with confounders= or experts=.", **forms)
    return next(((form, said) for form, said in forms.items() if said is not None), ("", None))


def _on_outcome(form: str, said: Any, details: dict[str, Any]) -> Found:
    if form in _CONTRASTS:
        limit = LIMITS.get(form, RATIO) if details["baseline_risk"] is None else RATIO
        return {limit: stated_figures.from_contrasts(form, said, **details)}
    if form == "bounds":
        return {RATIO: (_read_plain_gamma(said, form), "a limit stated outright")}
    return {RATIO: stated_figures.from_groups(form, said)}


def _read_text(value: Any, argument: str) -> str | None:
    if not isinstance(value, str | None):
        raise InputError(f"{argument} must be text, not {value!r}.")
    return " ".join((value or "").split()) or None


def _read_subject(
    measure: str | None, outcome: Any, event: Any, threshold: Any, horizon: Any
) -> Subject:
    refuse_together("an event is a label or a threshold.", event=event, threshold=threshold)
    if any(value is not None for value in (event, threshold, horizon)):
        if measure == "mean":
            raise InputError(
                "event=, threshold= and horizon= describe a risk, and a ratio of means is not a "
                "ratio of risks. Give risk_ratio= or risks=."
            )
        measure = "risk"
    return Subject(
        measure,
        None if outcome is None else str(outcome),
        plain(event),
        None if threshold is None else real_number(threshold, "threshold"),
        None if horizon is None else real_number(horizon, "horizon", 0),
    )


def _read_plain_gamma(given: Any, argument: str) -> float:
    if isinstance(given, SourceOfGamma):
        raise InputError(
            f"{argument}= takes a number or a pair here. Pass an elicited or estimated Γ to "
            "confounding_bounds as bounds= itself, which keeps its sources and its uncertainty."
        )
    try:
        return read_gamma(given)
    except InputError as error:
        raise InputError(f"In {argument}=: " * (argument != "bounds") + str(error)) from None


def _read_parts(form: str, given: Any) -> list[ElicitedBounds]:
    labelled = given.items() if isinstance(given, Mapping) else [(None, v) for v in as_list(given)]
    field = "name" if form == "confounders" else "source"
    parts = []
    for label, part in items(labelled, form):
        if not isinstance(part, ElicitedBounds):
            part = elicit(bounds=_read_plain_gamma(part, form))
        if label is not None:
            *earlier, last = part.statements
            own = getattr(last, field)
            change: dict[str, Any] = {field: label if own in (None, label) else f"{label}: {own}"}
            change[field] = _read_text(str(change[field]), field)
            part = replace(part, statements=(*earlier, replace(last, **change)))
        parts.append(part)
    if sum(len(part.statements) for part in parts) >= MAX_STATEMENTS:
        raise InputError(f"{form}= joins too many statements; the limit is {MAX_STATEMENTS}.")
    return parts


def _combine(form: str, parts: list[ElicitedBounds], joint: Found) -> Found:
    """The limits that every part has, and then any that were given for them all together."""
    each = [dict(part.statements[-1].limits.sizes) for part in parts]
    for scale in (ODDS_RATIO, HAZARD_RATIO):
        # Either is at least the risk ratio, which is the one scale that they share.
        for sizes in each if any(scale not in sizes for sizes in each) else ():
            if scale in sizes:
                sizes[RATIO] = sizes.pop(scale)
    found = {}
    for limit in LIMITS.values():
        if all(limit in sizes for sizes in each):
            found[limit] = _joined(form, limit, [sizes[limit] for sizes in each])
    on_outcome = [sizes.keys() - {TREATMENT_ODDS} for sizes in each]
    if not (found or joint) or (all(on_outcome) and not set.intersection(*on_outcome)):
        raise InputError(
            f"{form}= joins statements that limit different things, such as a ratio and a "
            "difference.",
            "State them all on one scale.",
        )
    both = found | joint
    return {limit: both[limit] for limit in sorted(both, key=_place)}


def _place(limit: Limit) -> int:
    """The main limit comes first."""
    return {NON_EVENT_RATIO: 1, TREATMENT_ODDS: 2}.get(limit, 0)


def _joined(form: str, limit: Limit, sizes: list[float]) -> tuple[float, str]:
    shown = [f"{size:.3g}" for size in sizes]
    if form == "experts":
        return max(sizes), f"the most cautious of the opinions {', '.join(shown)}"
    given = "those before it" if limit is TREATMENT_ODDS else "the others"
    total, sign = (math.prod(sizes), " × ") if limit.is_factor else (sum(sizes), " + ")
    return total, f"{sign.join(shown)}, if each holds at every level of {given}"


def _joint_name(form: str, parts: list[ElicitedBounds]) -> str | None:
    names = [part.statements[-1].name for part in parts]
    known = [name for name in names if name]
    if form == "experts":
        return known[0] if len(set(known)) == 1 else None
    if len(known) < len(names):
        return None
    return f"{', '.join(known[:-1])} and {known[-1]} together" if len(known) > 1 else known[0]


def _shared_subject(subjects: list[Subject]) -> Subject:
    shared = Subject()
    for subject in subjects:
        if key := shared.conflict(subject):
            raise InputError(
                f"These statements are about different outcomes: one has the {key} "
                f"{getattr(shared, key)!r}, and another {getattr(subject, key)!r}."
            )
        shared = replace(shared, **{k: v for k, v in vars(subject).items() if v is not None})
    return shared
