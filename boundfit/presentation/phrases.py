"""A result's question, data and assumption in words, for summaries, plots and reports."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from boundfit.core.text import number
from boundfit.data.labels import YES_WORDS
from boundfit.limits.assumption import Assumption
from boundfit.limits.limit import TREATMENT_ODDS, Limit
from boundfit.limits.methods import BOUNDING, Method
from boundfit.presentation.description import NO_EFFECT, Description

POINT_METHODS = tuple(method for method in Method if method.is_point)
NO_CONCLUSION = (
    "The fit failed its check, so these figures support no conclusion: the bounds allow for what "
    "was not measured, and not for a model that misses what was."
)
_TARGETS = {
    "all": "",
    "treated": " among the treated",
    "untreated": " among the untreated",
    "overlap": " among people who could have had either treatment",
    "outside": " in the target frame",
}


def factor(value: float) -> str:
    """A limit's size without trailing zeros, and with enough digits to tell it from 1."""
    text = number(value, 5 if 1 < value < 1.005 else 3).replace("inf", "∞")
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def named(about: Description, column: Any) -> str:
    return about.labels.get(str(column), str(column))


def condition(about: Description, column: Any, value: Any) -> str:
    """ "sex = 1", or that level's label."""
    text = value_text(value)
    return about.labels.get(f"{column} = {text}", f"{named(about, column)} = {text}")


def measure(about: Description) -> str:
    return about.measure or limited_measure(about)


def limited_measure(about: Description) -> str:
    """What a limit is on, which for time lost is still the risk."""
    return "risk" if about.kind == "binary" else about.measure or "mean"


def time_phrase(time: float, unit: str | None) -> str:
    """ "5 years", "age 70" or "time 5"."""
    if unit in (None, "age"):
        return f"{unit or 'time'} {time:g}"
    return f"{time:g} {str(unit).removesuffix('s') if time == 1 else unit}"


def term_name(about: Description, term: str) -> str:
    """ "Risk ratio", "Mean difference" and the like."""
    name = measure(about).replace("restricted mean survival", "RMST")
    in_time = (
        about.measure not in (None, "rate") and term != "ratio" and about.unit not in (None, "age")
    )
    return name[0].upper() + name[1:] + f" {term}" * (term != "mean") + f", {about.unit}" * in_time


def event_phrase(
    name: str, event: Any, threshold: float | None, horizon: float | None, unit: str | None = None
) -> str:
    if threshold is not None:
        name = f"{name} > {threshold:g}"
    elif event is not None:
        name = f"{name} = {event}"
    return name if horizon is None else f"{name} by {time_phrase(horizon, unit)}"


def outcome_name(about: Description) -> str:
    """The outcome with its event, threshold and horizon."""
    name, event = named(about, about.outcome), about.event
    if event is not None and (label := about.labels.get(f"{about.outcome} = {event}")):
        name, event = label, None
    elif about.outcome in about.labels and str(event).lower() in YES_WORDS | {"1"}:
        event = None
    name = event_phrase(name, event, about.threshold, about.horizon, about.unit)
    return f"{name} per {about.unit}" if about.measure == "rate" else name


def outcome_link(about: Description) -> str:
    return {"time lost": "to", "restricted mean survival": "without"}.get(measure(about), "of")


def outcome_phrase(about: Description) -> str:
    return f"the {measure(about)} {outcome_link(about)} {outcome_name(about)}"


def target_phrase(about: Description) -> str:
    """Whom the effect is for, with a leading space; empty for everybody."""
    return _TARGETS[about.target]


def value_text(value: Any) -> str:
    """A level as it was typed, though a table's column may have made 20.0 of 20."""
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if value.is_integer() else f"{value:.7g}"


def level_phrase(about: Description, level: Any) -> str:
    if len(about.treatment) > 1:
        return f"({level})"
    return about.labels.get(f"{about.treatment[0]} = {value_text(level)}", value_text(level))


def setting_phrase(about: Description, level: Any) -> str:
    """A level with its treatment's name, which a joint level holds already."""
    return f"({level})" if len(about.treatment) > 1 else condition(about, about.treatment[0], level)


def contrast_phrase(about: Description, level: Any) -> str:
    return f"{level_phrase(about, level)} vs {level_phrase(about, about.levels[about.reference])}"


def contrast_count(about: Description) -> int:
    return len(about.groups) * (len(about.levels) - 1)


def group_phrase(about: Description, group: tuple[Any, ...]) -> str:
    pairs = zip(about.by, group, strict=True)
    parts = [condition(about, name, value) for name, value in pairs]
    if about.times:
        parts[-1] = f"by {time_phrase(group[-1], about.unit)}"
    return ", ".join(parts)


def group_clause(about: Description, group: tuple[Any, ...]) -> str:
    """ " where sex = girl" or " by 5 years"; empty for everybody."""
    text = group_phrase(about, group)
    return f"{' where' * (len(about.by) > bool(about.times))} {text}" if text else ""


def counted(about: Description) -> str:
    """With person-time or an offset, a row need not be a person."""
    rows = about.measure == "rate" or "offset" in about.design
    return f"{about.people:,} {'rows' if rows else 'people'}"


def where(about: Description, row: Mapping[Any, Any]) -> str:
    """A row's subgroup and its level or contrast, as far as there is more than one."""
    parts = [group_phrase(about, tuple(row[name] for name in about.by))]
    # A joint reference is long, and the question names it.
    if row["term"] == "mean" or (len(about.treatment) > 1 and len(about.levels) > 2):
        parts.append(setting_phrase(about, row["level"]))
    elif len(about.levels) > 2:
        parts.append(contrast_phrase(about, row["level"]))
    return ", ".join(filter(None, parts))


def question(about: Description) -> str:
    others = [level for index, level in enumerate(about.levels) if index != about.reference]
    contrast = contrast_phrase(about, others[0])
    if len(others) > 1:
        contrast = f"each level vs {level_phrase(about, about.levels[about.reference])}"
    treatments = " and ".join(named(about, name) for name in about.treatment)
    people = f", in {counted(about)}" if about.people else ""
    return (
        f"Effect of {treatments} ({contrast}) on {outcome_phrase(about)}"
        f"{target_phrase(about)}{people}"
    )


def data_phrase(about: Description) -> str:
    """Rows left out and the sampling design; empty if there is nothing to say."""
    parts = []
    if about.n != about.n_given:
        lacking = ", ".join(f"{name} {count:,}" for name, count in about.missing.items())
        rest = "are outside the subset" if "subset" in about.design else "have no weight"
        reason = f"missing: {lacking}" if lacking else f"the rest {rest}"
        parts.append(f"{about.n:,} of {about.n_given:,} rows used ({reason})")
    if about.imputations > 1:
        parts.append(f"{about.imputations} imputed data sets, pooled")
    wording = {
        "weights": "sampling weights {}",
        "frequency": "frequencies {}",
        "cluster": f"{about.clusters or 0:,} clusters of {{}}",
        "strata": "strata of {}",
        "replicates": "{} replicate weights",
        "sets": "matched sets {}",
        "matching": "matching weights in {}",
        "propensity": "propensity scores in {}",
        "offset": "offset {}",
        "time": "person-time {}" if about.measure == "rate" else "follow-up time {}",
        "entry": "entry {}",
        "periods": "{} periods joined into people",
    }
    parts += [
        text.format(about.design[role]) for role, text in wording.items() if role in about.design
    ]
    return "; ".join(parts)


def changed(about: Description, assumption: Assumption) -> str:
    """What the main limit is on, such as "the risk"."""
    return assumption.limit.changes(limited_measure(about))


def changes(about: Description, assumption: Assumption) -> str:
    """ "the risk by at most 2-fold (Γ)", for each finite limit."""
    return limited(assumption.sizes, lambda limit: limit.changes(limited_measure(about)))


def limited(sizes: Mapping[Limit, float], what: Callable[[Limit], str], named: bool = True) -> str:
    return enumerated(
        [
            f"{what(limit)} by at most {factor(size)}{'-fold' * limit.is_factor}"
            + f" ({limit.symbol})" * named
            for limit, size in sizes.items()
            if math.isfinite(size)
        ]
    )


def assumed(about: Description, assumption: Assumption) -> str:
    text = f"unmeasured confounders change {changes(about, assumption)}"
    if assumption.gamma is None:
        text = "no limit on unmeasured confounding was given"
    elif math.isinf(assumption.gamma):
        text = "unmeasured confounders can be of any strength, but the graph gives their direction"
    if assumption.exposure_limit is not None:
        text += (
            f"; no level of them is over {factor(assumption.exposure_limit)} times as common in "
            "one arm as in another (κ)"
        )
    return text


def gamma_meaning(about: Description, assumption: Assumption) -> str:
    limit = assumption.limit
    return (
        f"{limit.symbol} is the largest {size_noun(limit)} by which unmeasured confounders change "
        f"{changed(about, assumption)} {among(limit)}."
    )


def size_noun(limit: Limit) -> str:
    return "factor" if limit.is_factor else "amount"


def among(limit: Limit) -> str:
    alike = "covariates" if limit is TREATMENT_ODDS else "treatment and covariates"
    return f"among people with the same {alike}"


def no_effect(about: Description) -> str:
    """ "a ratio of 1", or the difference for an outcome that has no ratio."""
    return f"a {about.contrasts[0]} of {null_of(about):g}"


def null_of(about: Description) -> float:
    return NO_EFFECT[about.contrasts[0]]


def method_name(method: str, assumption: Assumption) -> str:
    """With κ the narrower bounds still hold, but are no longer the narrowest possible."""
    with_kappa = method == Method.SHARP and assumption.exposure_limit is not None
    return "with κ" if with_kappa else Method(method).label


def bounds_name(method: str, assumption: Assumption) -> str:
    name = method_name(method, assumption)
    if name == Method.BOUNDED:
        return "bounds"
    return f"bounds {name}" if name.startswith("with") else f"{name} bounds"


def narrowest(methods: Iterable[str]) -> str:
    offered = set(methods)
    return next((m for m in reversed(BOUNDING) if m in offered), Method.UNCONFOUNDED).value


def limits_phrase(assumption: Assumption, main: bool = True) -> str:
    """ "Γ = 2", with any other limits; or the others alone."""
    limits = [
        (limit.symbol, size)
        for limit, size in (assumption.sizes if main else assumption.also).items()
    ]
    limits += [("κ", assumption.exposure_limit)] * (assumption.exposure_limit is not None)
    return enumerated([f"{name} = {factor(value)}" for name, value in limits])


def tipping_clause(about: Description, assumption: Assumption, point: Mapping[Any, Any]) -> str:
    """Where the bound and then the interval reach no effect, for one row of tipping points."""
    bound = "the " + bounds_name(point["method"], assumption).replace("bounds", "bound")
    gamma, limit, symbol = point["gamma"], point["gamma_conf"], assumption.limit.symbol
    text = f"{bound} reaches {no_effect(about)} at {symbol} = {factor(gamma)}"
    if math.isinf(gamma):
        text = f"no {symbol} takes {bound} to {no_effect(about)}"
    if assumption.also:
        text = f"with {limits_phrase(assumption, main=False)}, {text}"
    name = f"its {percent(about.conf_level)} limit"
    if math.isnan(limit):
        return text
    if limit == assumption.limit.none:
        return f"{text}; the interval includes {null_of(about):g} even with no confounding"
    if math.isinf(limit):
        return f"{text}, nor {name}"
    if math.isinf(gamma):
        return f"{text}, but {name} gets there at {symbol} = {factor(limit)}"
    return f"{text}, and {name} at {symbol} = {factor(limit)}"


def span(low: float, high: float) -> str:
    """Empty if the ends are NaN, as they are without a bootstrap."""
    return "" if math.isnan(low) else f"{number(low)} to {number(high)}"


def figures(row: Mapping[Any, Any]) -> str:
    """A row's estimate or bounds, then its interval in brackets."""
    point = row["method"] in POINT_METHODS
    text = number(row["estimate"]) if point else span(row["lower"], row["upper"])
    interval = span(row["conf_low"], row["conf_high"])
    return f"{text} ({interval})" if interval else text


def enumerated(names: Sequence[str], most: int = 30) -> str:
    """ "a, b and c", cut short after `most`."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]


def replicates(about: Description) -> str:
    return (
        "a linearised bootstrap" if about.linearised else f"{about.n_boot:,} bootstrap replicates"
    )


def percent(conf_level: float) -> str:
    return f"{100 * conf_level:g}%"


WITHHELD = (
    "Subgroups or treatment levels with fewer than five people in an arm are withheld, as their "
    "results could give away a person's outcome."
)
