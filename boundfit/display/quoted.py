"""Elicited bounds and E-values in words."""

from boundfit.display.phrases import event_phrase, factor
from boundfit.display.text import paragraph, table
from boundfit.results.e_value import EValue
from boundfit.results.elicited import ElicitedBounds, Statement


def statement_text(statement: Statement) -> str:
    """ "For smoking: risk ratio 1.8, so Γ = 1.8 (its source)." """
    said = statement.statement
    opening = f"For {statement.name}: {said}" if statement.name else said[0].upper() + said[1:]
    source = f" ({statement.source})" if statement.source else ""
    return f"{opening}, so Γ = {factor(statement.gamma)}{source}."


def elicited_sentence(elicited: ElicitedBounds) -> str:
    about = elicited.subject
    changed = f"the {about.measure or 'risk or mean'}"
    if about != type(about)(about.measure):
        name = about.outcome or "the outcome"
        changed += f" of {event_phrase(name, about.event, about.threshold, about.horizon)}"
    return (
        "Among people with the same treatment and covariates, "
        f"{elicited.statements[-1].name or 'unmeasured confounders'} can change {changed} by at "
        f"most {factor(elicited.gamma)}-fold."
    )


def elicited_summary(elicited: ElicitedBounds) -> str:
    basis = [paragraph(statement_text(statement), "Basis:") for statement in elicited.statements]
    basis[1:] = [text.replace("Basis:", " " * 6, 1) for text in basis[1:]]
    title = f"Elicited limit on confounding: Γ = {factor(elicited.gamma)}"
    return "\n".join([title, paragraph(elicited.sentence, "Assumed:"), *basis])


def e_value_summary(result: EValue) -> str:
    title = f"E-value for the {result.scale} {result.ratio:g}"
    if result.conf_low and result.conf_high:
        title += f" ({result.conf_low:g} to {result.conf_high:g})"
    rows = [["", result.scale, "as risk ratio", "E-value"]]
    for term, *values in result.tidy().itertuples(index=False):
        rows.append([term, f"{values[0]:g}", *map(factor, values[1:])])
    if result.scale == "risk ratio":
        rows = [row[:2] + row[3:] for row in rows]
    texts = [_meaning(result), _conversion(result)]
    return "\n\n".join([title, table(rows), *map(paragraph, filter(None, texts))])


def _meaning(result: EValue) -> str:
    null = f"{result.null:g}"
    if result.estimate == 1:
        return f"The estimate is {null} already, with no confounding."
    text = (
        f"To move the estimate to {null}, a confounder would need risk ratios of "
        f"{factor(result.estimate)} with both the treatment (κ) and the outcome (Γ), or more with "
        f"one and less with the other. Neither could be below {factor(result.bias_needed)}."
    )
    if result.interval is None:
        return text
    if result.interval == 1:
        return f"{text} The interval includes {null} even with no confounding."
    return f"{text} To move the interval there, {factor(result.interval)} with both would do."


def _conversion(result: EValue) -> str:
    if result.scale == "risk ratio":
        return ""
    if result.baseline_risk is None:
        return (
            "The outcome is taken as common, and the risk ratio is an approximation for risks of "
            "about 20% to 80%. Otherwise give baseline_risk=, or say that it is rare."
        )
    if result.baseline_risk == 0:
        return f"The outcome is taken as rare, so the {result.scale} stands for the risk ratio."
    return f"The risk ratio is that at a baseline risk of {100 * result.baseline_risk:g}%."
