"""A result's question, data and assumption in words, for summaries, plots and reports."""

from typing import Any

from boundfit.bounds.assumption import Assumption
from boundfit.display.text import number
from boundfit.results.description import Description

METHODS = {
    "unconfounded": "no confounding",
    "corollary1": "Corollary 1",
    "sharp": "sharp",
    "signed": "signed",
    "two_phase": "two-phase",
}
_TARGETS = {
    "all": "",
    "treated": " among the treated",
    "untreated": " among the untreated",
    "outside": " in the target frame",
}


def factor(value: float) -> str:
    """A Γ or κ without trailing zeros, and with enough digits to tell it from 1."""
    text = number(value, 5 if 1 < value < 1.005 else 3)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def measure(about: Description) -> str:
    return "risk" if about.kind == "binary" else "mean"


def term_name(about: Description, term: str) -> str:
    """ "Risk ratio", "Mean difference" and the like."""
    return measure(about).capitalize() + ("" if term == "mean" else f" {term}")


def event_phrase(name: str, event: Any, threshold: float | None, horizon: float | None) -> str:
    if threshold is not None:
        name = f"{name} > {threshold:g}"
    elif event is not None:
        name = f"{name} = {event}"
    return name if horizon is None else f"{name} by time {horizon:g}"


def outcome_phrase(about: Description) -> str:
    """ "the risk of death", with its event, threshold and horizon."""
    event = event_phrase(about.outcome, about.event, about.threshold, about.horizon)
    return f"the {measure(about)} of {event}"


def level_phrase(about: Description, level: Any) -> str:
    return f"({level})" if len(about.treatment) > 1 else str(level)


def contrast_phrase(about: Description, level: Any) -> str:
    return f"{level_phrase(about, level)} vs {level_phrase(about, about.levels[about.reference])}"


def group_phrase(about: Description, group: tuple[Any, ...]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in zip(about.by, group, strict=True))


def question(about: Description) -> str:
    others = [level for index, level in enumerate(about.levels) if index != about.reference]
    contrast = contrast_phrase(about, others[0] if len(others) == 1 else "each level")
    if len(others) > 1:
        contrast = f"each level vs {level_phrase(about, about.levels[about.reference])}"
    people = f", {about.people:,} people" if about.people else ""
    return (
        f"Effect of {' and '.join(about.treatment)} ({contrast}) on {outcome_phrase(about)}"
        f"{_TARGETS[about.target]}{people}"
    )


def data_phrase(about: Description) -> str:
    """Rows left out and the sampling design; empty if there is nothing to say."""
    parts = []
    if about.n != about.n_given:
        lacking = ", ".join(f"{name} {count:,}" for name, count in about.missing.items())
        reason = f"missing: {lacking}" if lacking else "the rest have no weight"
        parts.append(f"{about.n:,} of {about.n_given:,} rows used ({reason})")
    if about.imputations > 1:
        parts.append(f"{about.imputations} imputed data sets, pooled")
    wording = {
        "weights": "sampling weights {}",
        "frequency": "frequencies {}",
        "cluster": f"{about.clusters or 0:,} clusters of {{}}",
        "strata": "strata of {}",
        "offset": "offset {}",
        "time": "follow-up time {}",
    }
    parts += [
        text.format(about.design[role]) for role, text in wording.items() if role in about.design
    ]
    return "; ".join(parts)


def assumed(about: Description, assumption: Assumption) -> str:
    if assumption.gamma is None:
        text = "no limit on unmeasured confounding was given"
    else:
        text = (
            f"unmeasured confounders change the {measure(about)} by at most "
            f"{factor(assumption.gamma)}-fold (Γ)"
        )
    if assumption.exposure_limit is not None:
        text += (
            f"; no level of them is over {factor(assumption.exposure_limit)} times as common in "
            "one arm as in another (κ)"
        )
    return text


def method_name(method: str, assumption: Assumption) -> str:
    """With κ the narrower bounds still hold, but are no longer the narrowest possible."""
    with_kappa = method == "sharp" and assumption.exposure_limit is not None
    return "with κ" if with_kappa else METHODS[method]


def percent(conf_level: float) -> str:
    return f"{100 * conf_level:g}%"
