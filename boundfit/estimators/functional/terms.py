"""The terms of each regression in a formula: the user's own, or a default that the data support."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, did_you_mean, listed
from boundfit.data.columns import is_labels
from boundfit.data.formula import ModelFormula, PatsyFormula
from boundfit.data.parsing import parse_formula, quoted, terms_from_columns
from boundfit.data.rows import Rows

_FEW_VALUES = 10
# The observations wanted for each coefficient, and in each cell of an interaction.
_ENOUGH = 10


def is_continuous(column: pd.Series) -> bool:
    """Whether a read column is a number with too many values to treat each as a level."""
    return not is_labels(column) and column.nunique() > _FEW_VALUES


def checked_formulas(formulas: Any, regressed: Sequence[str]) -> dict[str, str | ModelFormula]:
    """The user's `formulas=`, by node."""
    if formulas is None:
        return {}
    if not (
        isinstance(formulas, Mapping)
        and all(isinstance(formula, str | ModelFormula) for formula in formulas.values())
    ):
        raise InputError(
            f'formulas must give text for each node, such as {{{regressed[-1]!r}: "A * age"}}.'
        )
    for node in map(str, formulas):
        if node not in regressed:
            raise InputError(
                f"formulas has {node!r}, but the nodes that are regressed are "
                f"{listed(regressed)}.{did_you_mean(node, regressed)}"
            )
    return {str(node): text for node, text in formulas.items()}


def given_terms(
    text: str | ModelFormula, response: str, given: Sequence[str], nodes: Sequence[str]
) -> ModelFormula:
    """The user's terms, which must use just the variables that the factor is conditioned on."""
    formula = (
        PatsyFormula.of(parse_formula(text, nodes, response)) if isinstance(text, str) else text
    )
    need = f"The regression of {response!r} must be on {listed(given, 20) or 'nothing'}"
    if lacking := [node for node in given if node not in formula.variables]:
        raise InputError(f"{need}, but {text!r} leaves out {listed(lacking)}.")
    if extra := [node for node in formula.variables if node not in given]:
        raise InputError(f"{need}, but {text!r} also has {listed(extra)}.")
    if formula.has_offset:
        raise InputError(
            f"{text!r} has an offset(), which formulas= does not allow. Make it a term."
        )
    return formula


def default_terms(
    rows: Rows,
    response: str,
    given: Sequence[str],
    treatments: Collection[str],
    counts: Sequence[Array],
    strict: Collection[str],
) -> PatsyFormula:
    """Main effects, and those of the treatments' interactions that the data can support.

    `counts` gives each row's observations, for a logistic model once for each outcome. An empty
    cell of a treatment and a `strict` node keeps its interaction, so it is never extrapolated to.
    """
    frame = rows.frame
    levels = {node: frame[node].nunique() for node in given if not is_continuous(frame[node])}
    treated = [node for node in given if node in treatments]
    others = [node for node in given if node not in treatments]
    sides = pd.DataFrame(dict(enumerate(counts)), frame.index)

    def columns(term: Sequence[str]) -> int:
        return math.prod(levels.get(node, 2) - 1 for node in term)

    supported, empty = [], []
    for position, node in enumerate(treated):
        for other in treated[position + 1 :] + others:
            factors = [name for name in (node, other) if name in levels]
            keys = [frame[name] for name in factors] or np.zeros(len(frame))
            cells = sides.groupby(keys, observed=True).sum()
            if len(cells) < math.prod(map(levels.__getitem__, factors)):
                empty += [(node, other)] * (other in strict)
            elif (cells > 0).all(axis=None) and cells.sum(axis=1).min() >= _ENOUGH:
                supported.append((node, other))
    mains = [(node,) for node in treated + others]
    affordable = _ENOUGH * (1 + sum(map(columns, [*mains, *supported]))) <= sides.sum().min()
    pairs = empty + (supported if affordable else [])
    terms = terms_from_columns(response, [*mains, *pairs], levels)
    if len(treated) == 1 and pairs:
        crossed = [other for _, other in pairs]
        inside = " + ".join(map(quoted, crossed))
        parts = [f"{quoted(treated[0])} * {f'({inside})' if crossed[1:] else inside}"]
        parts += [quoted(node) for node in others if node not in crossed]
        terms = replace(terms, text=f"{quoted(response)} ~ {' + '.join(parts)}")
    return PatsyFormula.of(terms)
