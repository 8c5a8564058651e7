"""Summaries of formulas, of identification and of the effects estimated from it."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from boundfit.display.canvas import BLUE, axes_or_new, literal
from boundfit.display.phrases import percent
from boundfit.display.text import WIDTH, number, paragraph, table
from boundfit.graph.edges import BIDIRECTED
from boundfit.graph.identification.expressions import FormulaTooLargeError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from boundfit.graph.identification import Factorisation, Formula, Identification
    from boundfit.results.identified import IdentifiedEffect

_MOST_SYMBOLS_SHOWN = 400
_ENOUGH_LINES = 25
_MOST_NAMES_SHOWN = 8
_WIDEST_LABEL = 36
_GLUE = "\N{NO-BREAK SPACE}"


def wrapped_formula(formula: "Formula", indent: str = "") -> str:
    """A formula broken into lines between its factors, or its size if it would fill the screen."""
    size = formula.right.size + formula.left.scope.bit_count()
    if size > _MOST_SYMBOLS_SHOWN:
        return f"{indent}A formula of {size:,} symbols; .text and .latex hold all of it."

    def glued(factor: re.Match[str]) -> str:
        return factor[0].replace(" ", _GLUE) if len(factor[0]) < WIDTH - 12 else factor[0]

    text = re.sub(r"(Σ\S+ )*\w*\([^()]*\)", glued, formula.text)
    lines = textwrap.fill(
        text,
        WIDTH,
        initial_indent=indent,
        subsequent_indent=indent + "    ",
        break_on_hyphens=False,
    )
    return lines.replace(_GLUE, " ")


def factorisation_summary(factorisation: "Factorisation") -> str:
    """The first equations of a factorisation."""
    shown: list[str] = []
    for equation in factorisation.equations:
        if sum(text.count("\n") + 1 for text in shown) >= _ENOUGH_LINES:
            rest = len(factorisation.equations) - len(shown)
            shown.append(f"... and {rest:,} more; .text and .latex hold every equation.")
            break
        shown.append(wrapped_formula(equation))
    return "\n".join(shown)


def identification_summary(result: "Identification") -> str:
    """The verdict, with the formula or with what blocks it and what would bound the effect."""
    effect = f"The effect of {_joined(result.treatment)} on {_joined(result.outcome)}"
    try:
        formula = result.formula
    except FormulaTooLargeError as error:
        return paragraph(f"{effect} is identified. {error}")
    if formula is not None:
        return f"{paragraph(f'{effect} is identified:')}\n\n{wrapped_formula(formula, '  ')}"
    return "\n".join(
        [
            paragraph(f"{effect} is not identified."),
            paragraph(_blocking_reason(result), "Blocked:"),
            paragraph(_bounding_advice(result), "Bounds:").replace(_GLUE, " "),
        ]
    )


def _blocking_reason(result: "Identification") -> str:
    """Which district stops identification, and why."""
    district, hedge = result.district or (), result.hedge or ()
    inside = set(district)
    others = [node for node in hedge if node not in inside]
    return (
        f"by the district {{{_joined(district, ', ')}}}. Hidden common causes tie it to "
        f"{_joined(others)}, which also affect{'s' if len(others) == 1 else ''} it."
    )


def _bounding_advice(result: "Identification") -> str:
    """Which edges to put limits on, and the call that turns those limits into bounds."""
    edges = result.edges_to_bound
    opening = f"limits on {_joined([_GLUE.join(edge) for edge in edges])} would bound the effect."
    if result.graph.undirected or len(result.treatment) > 1 or len(result.outcome) > 1:
        return (
            f"{opening} State the most that these causes could change the outcome's mean, as "
            "bounds= in confounding_bounds or, for groups, in interference_effects."
        )
    tail, kind, head = edges[0]
    action = "Write"
    if kind == BIDIRECTED:
        action = "Draw each <-> as two arrows from a latent node, such as U [latent], and write"
        tail, head = "U", tail if tail in (result.district or ()) else head
    example = f"{tail} -> {head} [lower=1, upper=2]".replace(" ", _GLUE)
    onwards = "" if head in result.outcome else f", limit the arrows from {head} onwards too"
    return (
        f"{opening} {action} your own limits as in {example}{onwards}; "
        f"then call confounding_bounds(data,{_GLUE}graph=...)."
    )


def effect_summary(result: "IdentifiedEffect") -> str:
    """The question, the formula and how it was estimated, and the numbers."""
    treatment = _joined(result.identification.treatment)
    lines = [
        paragraph(
            f"Effect of {treatment} on the {measure_phrase(result)}, {result.n:,} observations"
        )
    ]
    lines.append("Formula:" + wrapped_formula(result.formula, " " * 9)[8:])
    if result.method == "tables":
        means = "" if result.outcome.kind == "binary" else " and cell means"
        lines.append(paragraph(f"none; the formula uses observed frequencies{means}", "Model:"))
    for index, model in enumerate(result.models.values()):
        lines.append(paragraph(model, " " if index else "Model:"))
    if result.design:
        design = ", ".join(f"{role} {name!r}" for role, name in result.design.items())
        lines.append(paragraph(design, "Design:"))
    lines.append(paragraph("the graph is right: it lacks no edge and no common cause", "Assumed:"))
    labels = [setting_label(setting) for setting in result.settings]
    if max(map(len, labels)) > _WIDEST_LABEL:
        names = ["treatment", "reference"][: len(labels)]
        lines += [
            paragraph(f"{n} is {text}", "Setting:") for n, text in zip(names, labels, strict=True)
        ]
        labels = names
    found = [*zip(labels, result.means, strict=True)]
    contrasts = {"difference": result.difference, "ratio": result.ratio}
    found += [(term, each) for term, each in contrasts.items() if each]
    level = percent(result.conf_level)
    rows = [["Risk" if result.outcome.kind == "binary" else "Mean"]]
    rows[0] += [f"{level} low", "estimate", f"{level} high"]
    for label, each in found:
        rows.append([f"  {label}", *map(number, (each.conf_low, each.estimate, each.conf_high))])
    if not len(result.replicates):
        rows = [row[::2] for row in rows]
    lines += ["", table(rows)]
    if result.notes:
        lines += ["", paragraph(" ".join(result.notes))]
    return "\n".join(lines)


def plot_effect(result: "IdentifiedEffect", ax: "Axes | None") -> "Axes":
    """A point and an interval for each setting."""
    count = len(result.means)
    ax = axes_or_new(ax, (6.4, 1.2 + 0.5 * count))
    estimates, lows, highs = zip(*result.means, strict=True)
    ax.hlines(range(count), lows, highs, color=BLUE)
    ax.plot(estimates, range(count), "o", color=BLUE)
    labels = [
        literal(textwrap.fill(setting_label(each), _WIDEST_LABEL)) for each in result.settings
    ]
    ax.set_yticks(range(count), labels)
    ax.set_ylim(count - 0.5, -0.5)
    measure = measure_phrase(result)
    intervals = f", with {percent(result.conf_level)} intervals" if len(result.replicates) else ""
    ax.set_xlabel(literal(measure[0].upper() + measure[1:] + intervals))
    return ax


def measure_phrase(result: "IdentifiedEffect") -> str:
    outcome = result.outcome
    if outcome.threshold is not None:
        return f"risk of {outcome.name} > {outcome.threshold}"
    if outcome.kind == "binary":
        return f"risk of {outcome.name} = {outcome.event}"
    return f"mean of {outcome.name}"


def setting_label(setting: Mapping[str, Any]) -> str:
    return ", ".join(f"{node} = {value}" for node, value in setting.items())


def _joined(names: Sequence[str], last: str = " and ") -> str:
    shown = list(names[:_MOST_NAMES_SHOWN])
    if rest := len(names) - len(shown):
        shown.append(f"{rest:,} more")
    return last.join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
