"""From one quoted figure about a confounder to the size of a limit, and the figure in words."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from boundfit.api.published_figures import read_baseline_risk, read_ratio, read_risk, require_within
from boundfit.core.arguments import as_list, is_number, real_number
from boundfit.core.errors import InputError
from boundfit.limits.assumption import MAX_GAMMA
from boundfit.limits.conversions import (
    distance_from_one,
    largest_factor,
    largest_gap,
    risk_ratio_at,
)

Read = Callable[[Any, str], float]

MAX_STATEMENTS = 200
CONVERTED = {"odds_ratio": "or", "hazard_ratio": "hr"}


def items(given: Any, argument: str, least: int = 1) -> list[Any]:
    items = as_list(given)
    if not least <= len(items) <= MAX_STATEMENTS:
        raise InputError(
            f"{argument} takes from {least} to {MAX_STATEMENTS} values, not {len(items):,}."
        )
    return items


def from_contrasts(
    form: str,
    given: Any,
    conf_low: Any,
    conf_high: Any,
    baseline_risk: Any,
    per: Any,
    confounder_range: Any,
) -> tuple[float, str]:
    """Ratios, or differences, against one reference group."""
    read: Read = real_number if form == "mean_difference" else read_ratio
    ratios = [read(ratio, form) for ratio in items(given, form)]
    spans = _read_spans(ratios, conf_low, conf_high, read)
    figures = [
        f"{ratio:g}" + (f" (interval {low:g} to {high:g})" if low < high else "")
        for ratio, (low, high) in zip(ratios, spans, strict=True)
    ]
    noun = form.replace("_", " ")
    text = f"{noun} {figures[0]}"
    if len(ratios) > 1:
        text = f"{noun}s {', '.join(figures)} against one reference group"
    if per is not None or confounder_range is not None:
        steps, extent = _steps(spans, per, confounder_range)
        spans, text = [_over(steps, *spans[0], read is read_ratio)], text + extent
    if read is real_number:
        return largest_gap([(0.0, 0.0), *spans]), text
    if baseline_risk is not None:
        risk = min(map(read_baseline_risk, items(baseline_risk, "baseline_risk")))
        scale = CONVERTED[form]
        spans = [(risk_ratio_at(a, scale, risk), risk_ratio_at(b, scale, risk)) for a, b in spans]
        floor = f"nowhere below {100 * risk:g}%" if risk else "unknown"
        text += f", where the reference group's risk is {floor}"
    return largest_factor([(1.0, 1.0), *spans]), text


def _read_spans(
    ratios: list[float], conf_low: Any, conf_high: Any, read: Read
) -> list[tuple[float, float]]:
    if conf_low is None and conf_high is None:
        return [(ratio, ratio) for ratio in ratios]
    lows, highs = as_list(conf_low), as_list(conf_high)
    if not len(lows) == len(highs) == len(ratios):
        raise InputError(
            "Give both conf_low= and conf_high=, with one value for each ratio: either limit can "
            "be the one that is farther from no effect."
        )
    spans = [
        (read(low, "conf_low"), read(high, "conf_high"))
        for low, high in zip(lows, highs, strict=True)
    ]
    for ratio, span in zip(ratios, spans, strict=True):
        require_within(ratio, *span)
    return spans


def _steps(spans: list[tuple[float, float]], per: Any, confounder_range: Any) -> tuple[float, str]:
    """How many of a figure's units lie between the ends of the confounder's range."""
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
    units = "unit" if unit == 1 else f"{unit:g} units"
    return (high - low) / unit, f" per {units}, from {low:g} to {high:g}"


def _over(steps: float, low: float, high: float, is_ratio: bool) -> tuple[float, float]:
    if not is_ratio:
        return low * steps, high * steps
    if not max(abs(math.log(ratio)) for ratio in (low, high)) * steps <= math.log(MAX_GAMMA):
        raise InputError(
            f"Over {steps:.3g} units this ratio passes {MAX_GAMMA:g}, which sets no limit. Check "
            "that per= and confounder_range= are in the same units."
        )
    return low**steps, high**steps


def from_groups(form: str, given: Any) -> tuple[float, str]:
    listed = list(given.values()) if isinstance(given, Mapping) else given
    values = [
        read_risk(value, "Each of risks") if form == "risks" else real_number(value, "A mean", 0)
        for value in items(listed, form, least=2)
    ]
    low, high = min(values), max(values)
    if low == 0:
        raise InputError(
            f"{form} holds 0, and a ratio to 0 sets no limit. Give the least it could be."
        )
    shown = [f"{100 * value:g}%" if form == "risks" else f"{value:g}" for value in (low, high)]
    return high / low, f"{form} from {shown[0]} in the lowest group to {shown[1]} in the highest"


def from_one_ratio(form: str, given: Any) -> tuple[float, str]:
    ratio = read_ratio(given, form)
    what = "the odds of treatment" if form == "treatment_odds" else "the event's absence"
    return distance_from_one(ratio), f"ratio {ratio:g} for {what}"


def from_prevalences(given: Any) -> tuple[float, str]:
    """Λ, for a binary confounder with these prevalences in the arms of every stratum."""
    listed = list(given.values()) if isinstance(given, Mapping) else given
    shares = [read_risk(value, "Each prevalence") for value in items(listed, "prevalence", 2)]
    low, high = min(shares), max(shares)
    if low == 0 or high == 1:
        raise InputError(
            "A prevalence of 0 or 1 lets the confounder decide the treatment, which sets no limit.",
            "Give the nearest that it could be.",
        )
    text = f"prevalence from {100 * low:g}% in one arm to {100 * high:g}% in another"
    return max(high / low, (1 - low) / (1 - high)), text
