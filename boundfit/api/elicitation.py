"""From what an expert or a paper can say about a confounder, to Γ."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from boundfit.api.published_figures import read_baseline_risk, read_interval, read_ratio, read_risk
from boundfit.core.arguments import as_list, is_number, real_number, refuse_together
from boundfit.core.errors import InputError
from boundfit.data.columns import plain
from boundfit.limits.assumption import MAX_GAMMA, SourceOfGamma, read_gamma
from boundfit.limits.conversions import largest_factor, risk_ratio_at
from boundfit.results.elicited import ElicitedBounds, Statement, Subject

MAX_STATEMENTS = 200
_CONVERTED = {"odds_ratio": "or", "hazard_ratio": "hr"}
_RATIOS = ("risk_ratio", "mean_ratio", *_CONVERTED)
_MEASURES = dict.fromkeys(["risk_ratio", "risks", *_CONVERTED], "risk") | dict.fromkeys(
    ["mean_ratio", "means"], "mean"
)


def elicit(
    *,
    risk_ratio: Any = None,
    odds_ratio: Any = None,
    hazard_ratio: Any = None,
    mean_ratio: Any = None,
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
    """Turn what an expert or a paper says about a confounder into a limit Γ.

    Give one of the four ratios, `risks`, `means`, `bounds`, `confounders` or `experts`. Each figure
    is about the confounder and the outcome, among people with the same treatment and covariates.

    Parameters
    ----------
    risk_ratio
        The risk in one group of the confounder over that in the other. For more than two groups,
        a list of each one's ratio against the same reference group.
    odds_ratio, hazard_ratio
        The same on these scales. They need `baseline_risk`.
    mean_ratio
        The same for an outcome that is a count, a rate or a measurement.
    conf_low, conf_high
        The ratio's confidence limits, or lists of them. Γ takes the one farther from 1.
    baseline_risk
        The lowest risk that the reference group has, in any arm and at any covariates, by the end
        of follow-up; or a range, whose low end is used. 0 is always safe.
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
        With `gamma`, `sentence` and `tidy`. Pass it as `bounds=`.

    Examples
    --------
    >>> smoking = elicit(risk_ratio=1.8, conf_low=1.3, conf_high=2.5, name="smoking")
    >>> poverty = elicit(risks=(0.10, 0.12), name="poverty")
    >>> round(elicit(confounders=[smoking, poverty]).gamma, 3)
    3.0
    """
    form, said = _the_one_form(
        risk_ratio=risk_ratio,
        odds_ratio=odds_ratio,
        hazard_ratio=hazard_ratio,
        mean_ratio=mean_ratio,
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
        takers = tuple(_CONVERTED) if detail == "baseline_risk" else _RATIOS
        if value is not None and form not in takers:
            raise InputError(f"{detail}= has no use with {form}=, only {'= or '.join(takers)}=.")
    subject = _read_subject(_MEASURES.get(form), outcome, event, threshold, horizon)
    name, parts = _read_text(name, "name"), []
    if form in _RATIOS:
        gamma, text = _from_ratios(form, said, **details)
    elif form in ("risks", "means"):
        gamma, text = _from_groups(form, said)
    elif form == "bounds":
        gamma, text = _read_plain_gamma(said, form), "a limit stated outright"
    else:
        parts = _read_parts(form, said)
        gamma, text = _combine(form, parts)
        subject = _shared_subject([subject, *(part.subject for part in parts)])
        name = name or _joint_name(form, parts)
    if not gamma <= MAX_GAMMA:
        raise InputError(f"This gives Γ = {gamma:.3g}, which sets no limit. Check the figures.")
    earlier = [statement for part in parts for statement in part.statements]
    last = Statement(name, _read_text(source, "source"), text, gamma)
    return ElicitedBounds((*earlier, last), subject)


def _the_one_form(**forms: Any) -> tuple[str, Any]:
    refuse_together("elicit each by itself, and join them with confounders= or experts=.", **forms)
    for form, said in forms.items():
        if said is not None:
            return form, said
    raise InputError(f"Say what is known of the confounder, with one of {'=, '.join(forms)}=.")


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


def _items(given: Any, argument: str, least: int = 1) -> list[Any]:
    items = as_list(given)
    if not least <= len(items) <= MAX_STATEMENTS:
        raise InputError(
            f"{argument} takes from {least} to {MAX_STATEMENTS} values, not {len(items):,}."
        )
    return items


def _from_ratios(
    form: str,
    given: Any,
    conf_low: Any,
    conf_high: Any,
    baseline_risk: Any,
    per: Any,
    confounder_range: Any,
) -> tuple[float, str]:
    ratios = [read_ratio(ratio, form) for ratio in _items(given, form)]
    spans = _read_spans(ratios, conf_low, conf_high)
    figures = [
        f"{ratio:g}" + (f" (interval {low:g} to {high:g})" if low < high else "")
        for ratio, (low, high) in zip(ratios, spans, strict=True)
    ]
    noun = form.replace("_", " ")
    text = f"{noun} {figures[0]}"
    if len(ratios) > 1:
        text = f"{noun}s {', '.join(figures)} against one reference group"
    if per is not None or confounder_range is not None:
        spans, extent = _over_range(spans, per, confounder_range)
        text += extent
    if form in _CONVERTED:
        risk, scale = _lowest_risk(form, baseline_risk), _CONVERTED[form]
        spans = [(risk_ratio_at(a, scale, risk), risk_ratio_at(b, scale, risk)) for a, b in spans]
        floor = f"nowhere below {100 * risk:g}%" if risk else "unknown"
        text += f", where the reference group's risk is {floor}"
    return largest_factor([(1.0, 1.0), *spans]), text


def _read_spans(ratios: list[float], conf_low: Any, conf_high: Any) -> list[tuple[float, float]]:
    if conf_low is None and conf_high is None:
        return [(ratio, ratio) for ratio in ratios]
    lows, highs = as_list(conf_low), as_list(conf_high)
    if not len(lows) == len(highs) == len(ratios):
        raise InputError(
            "Give both conf_low= and conf_high=, with one value for each ratio: either limit can "
            "be the one that is farther from 1."
        )
    spans = [
        (read_ratio(low, "conf_low"), read_ratio(high, "conf_high"))
        for low, high in zip(lows, highs, strict=True)
    ]
    for ratio, span in zip(ratios, spans, strict=True):
        read_interval(ratio, *span)
    return spans


def _over_range(
    spans: list[tuple[float, float]], per: Any, confounder_range: Any
) -> tuple[list[tuple[float, float]], str]:
    """A ratio per unit as one between the ends of the range, still on its own scale."""
    if len(spans) > 1:
        raise InputError(
            "A ratio per unit is one number. Give its interval as conf_low=, conf_high=."
        )
    ends = as_list(confounder_range)
    if len(ends) != 2 or not all(map(is_number, ends)) or not ends[0] < ends[1]:
        raise InputError(
            "A ratio per unit needs the confounder's lowest and highest values, such as "
            f"confounder_range=(18, 40), not {confounder_range!r}."
        )
    low, high = (real_number(end, "Each end of confounder_range") for end in ends)
    unit = 1.0 if per is None else real_number(per, "per")
    if not unit > 0:
        raise InputError(f"per is the size of the ratio's unit, so it is above 0, not {per!r}.")
    steps = (high - low) / unit
    if not max(abs(math.log(ratio)) for ratio in spans[0]) * steps <= math.log(MAX_GAMMA):
        raise InputError(
            f"Over {steps:.3g} units this ratio passes {MAX_GAMMA:g}, which sets no limit. Check "
            "that per= and confounder_range= are in the same units."
        )
    units = "unit" if unit == 1 else f"{unit:g} units"
    return [(spans[0][0] ** steps, spans[0][1] ** steps)], f" per {units}, from {low:g} to {high:g}"


def _lowest_risk(form: str, baseline_risk: Any) -> float:
    if baseline_risk is None:
        raise InputError(
            f"{form}= needs baseline_risk=, since Γ is a risk ratio. Give the lowest risk that the "
            "confounder's reference group has in any arm and at any covariates, or "
            "baseline_risk=0 for the largest Γ that this ratio allows."
        )
    return min(map(read_baseline_risk, _items(baseline_risk, "baseline_risk")))


def _from_groups(form: str, given: Any) -> tuple[float, str]:
    listed = list(given.values()) if isinstance(given, Mapping) else given
    values = [
        read_risk(value, "Each of risks") if form == "risks" else real_number(value, "A mean", 0)
        for value in _items(listed, form, least=2)
    ]
    low, high = min(values), max(values)
    if low == 0:
        raise InputError(
            f"{form} holds 0, and a ratio to 0 sets no limit. Give the least it could be."
        )
    shown = [f"{100 * value:g}%" if form == "risks" else f"{value:g}" for value in (low, high)]
    return high / low, f"{form} from {shown[0]} in the lowest group to {shown[1]} in the highest"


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
    for label, part in _items(labelled, form):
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


def _combine(form: str, parts: list[ElicitedBounds]) -> tuple[float, str]:
    gammas = [part.gamma for part in parts]
    shown = [f"{gamma:.3g}" for gamma in gammas]
    if form == "experts":
        return max(gammas), f"the most cautious of the opinions {', '.join(shown)}"
    return math.prod(gammas), f"{' × '.join(shown)}, if each holds at every level of the others"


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
