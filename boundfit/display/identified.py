"""Summaries of formulas, of identification and of the effects estimated from it."""

import re
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

from boundfit.display.text import WIDTH, paragraph
from boundfit.graph.edges import BIDIRECTED
from boundfit.graph.identification.expressions import FormulaTooLargeError

if TYPE_CHECKING:
    from boundfit.graph.identification import Factorisation, Formula, Identification

_MOST_SYMBOLS_SHOWN = 400
_MOST_EQUATIONS_SHOWN = 20
_MOST_NAMES_SHOWN = 8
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
    lines = [wrapped_formula(each) for each in factorisation.equations[:_MOST_EQUATIONS_SHOWN]]
    if rest := len(factorisation.equations) - len(lines):
        lines.append(f"... and {rest:,} more equations; .text and .latex hold them all.")
    return "\n".join(lines)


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
            paragraph(blocking_reason(result), "Blocked:"),
            paragraph(bounding_advice(result), "Bounds:"),
        ]
    )


def blocking_reason(result: "Identification") -> str:
    """Which district stops identification, and why."""
    district, hedge = result.district or (), result.hedge or ()
    others = [node for node in hedge if node not in set(district)]
    return (
        f"by the district {{{_joined(district, ', ')}}}. Hidden common causes tie it to "
        f"{_joined(others)}, which also affect{'s' if len(others) == 1 else ''} it."
    )


def bounding_advice(result: "Identification") -> str:
    """Which edges to put limits on, and the call that turns those limits into bounds."""
    edges = result.edges_to_bound
    advice = f"limits on {_joined([_GLUE.join(edge) for edge in edges])} would bound it. "
    tail, kind, head = next((edge for edge in edges if edge[1] == BIDIRECTED), edges[0])
    if kind == BIDIRECTED:
        inner = tail if tail in (result.district or ()) else head
        advice += f"Draw {tail} <-> {head} as two arrows from a node U [latent], and then write "
        tail, head = "U", inner
    else:
        advice += "Write "
    advice += f"{tail} -> {head} [lower=1, upper=2], with your own limits"
    if head not in result.outcome:
        advice += f", and limit the arrows from {head} to the outcome too"
    if result.graph.undirected or len(result.treatment) > 1:
        return (
            f"{advice.partition('. ')[0]}. Give their joint limit as bounds= to "
            "confounding_bounds, or for groups to interference_effects."
        ).replace(_GLUE, " ")
    return f"{advice}; confounding_bounds(data, graph=...) does the rest.".replace(_GLUE, " ")


def _joined(names: Sequence[str], last: str = " and ") -> str:
    shown = list(names[:_MOST_NAMES_SHOWN])
    if rest := len(names) - len(shown):
        shown.append(f"{rest:,} more")
    return last.join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
