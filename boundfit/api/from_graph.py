"""Read the variables, the limits and the sign of the bias off a graph with bounded edges."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from boundfit.core.arguments import as_list
from boundfit.core.errors import GraphError, InputError
from boundfit.data.columns import (
    column_or_values,
    find_column,
    levels_of,
    read_column,
    read_numbers,
    require_frame,
    take_rows,
    without_unknown,
)
from boundfit.data.layout import with_headers
from boundfit.data.roles import Request, columns_of_nodes, read_formula
from boundfit.data.study import Study
from boundfit.data.variables import code_outcome
from boundfit.graph import ConfoundingStrength, Graph, as_graph, confounding_strength
from boundfit.graph.question import Question, ask, joined
from boundfit.limits.assumption import MAX_GAMMA, Assumption, usual_limit
from boundfit.limits.limit import RATIO, TREATMENT_ODDS, Limit
from boundfit.rsession.cross_checking import cross_check


@dataclass(frozen=True)
class GraphReading:
    """What a graph says about an analysis, and the request with its variables filled in."""

    graph: Graph
    strength: ConfoundingStrength
    request: Request

    def assumption(self, study: Study, given: Assumption, cross_check: bool) -> Assumption:
        """Any limit that was `given` takes the place of the graph's own."""
        stated = given.gamma is not None
        statements = [self.strength.structure if stated else self.strength.explanation]
        if cross_check:
            statements.append(self._ask_dagitty())
        if study.outcome.event_rank is None and self.graph.bounds:
            statements.append(f"The edge bounds are read as those for {study.outcome.event!r}.")
        sign = self.strength.bias_sign
        if sign and (obstacle := _why_no_signed_bounds(study)):
            statements.append(f"There are no signed bounds, as {obstacle}.")
            sign = None
        if not stated:
            sizes = self._sizes(study, statements)
            if sign and not sizes:
                sizes = {usual_limit(study.outcome.range): math.inf}
            given = Assumption.of(sizes, origin="graph")
        said = (*given.statements, *statements)
        return replace(given, statements=said, bias_sign=sign, graph=self.graph.to_dagitty())

    def _sizes(self, study: Study, statements: list[str]) -> dict[Limit, float]:
        strength, limit = self.strength, usual_limit(study.outcome.range)
        if strength.gamma == 1:
            return {limit: limit.none}
        sizes = {RATIO: strength.gamma}
        if limit is not RATIO and sizes.pop(RATIO) <= MAX_GAMMA:
            statements.append("Γ is not used, as the outcome can be negative.")
        if _has_two_values(study):
            sizes[TREATMENT_ODDS] = strength.treatment_odds
        return {limit: size for limit, size in sizes.items() if size <= MAX_GAMMA}

    def _ask_dagitty(self) -> str:
        strength = self.strength
        check = cross_check(
            self.graph,
            treatment=strength.treatment,
            outcome=strength.outcome,
            covariates=strength.covariates,
        )
        if not check.agrees:
            raise GraphError(f"dagitty disagrees with boundfit about this graph.\n{check}")
        return check.sentence


def read_graph(graph: Any, data: Any, request: Request) -> GraphReading:
    graph = as_graph(graph)
    data = with_headers(require_frame(data), graph.measured)
    # A node that the study selects on needs no column.
    present = set(map(str, data.columns))
    needed = [node for node in graph.measured if node in present or node not in graph.selected]
    columns = columns_of_nodes(data, needed, GraphError)
    formula = read_formula(data, request)
    outcome = request.outcome if formula is None else formula.outcome
    question = ask(graph, _nodes(request.treatment), _nodes(outcome))
    if request.offset is not None:
        _refuse_affected_offset(question, data, request.offset)
    by = _nodes(request.by) or []
    covariates = _nodes(request.covariates)
    if formula is not None:
        covariates = [
            node for node in map(str, formula.variables) if node not in question.treatment
        ]
    # A subgroup's column is conditioned on, so it has to pass as a covariate.
    marked = graph.with_roles(adjusted=[*graph.adjusted, *graph.resolve(by, "by column")])
    strength = confounding_strength(
        marked,
        question.treatment,
        _one_outcome(question.outcome),
        None if covariates is None else list(dict.fromkeys([*covariates, *by])),
        available=columns,
        lower_event=bool(graph.bounds)
        and _is_lower_event(data, columns.get(question.outcome[0]), request),
    )
    left_out = [node for node in strength.latent if node in columns]
    if left_out and covariates is not None and math.isinf(strength.gamma):
        raise GraphError(
            f"The covariates leave a back-door path open. {strength.explanation}",
            f"Adjust for {joined(left_out)}, or leave out covariates= to have them chosen.",
        )
    request = replace(request, treatment=[columns[node] for node in question.treatment])
    if formula is None:
        chosen = [columns[node] for node in strength.covariates]
        request = replace(request, outcome=columns[strength.outcome], covariates=chosen)
    return GraphReading(graph, strength, request)


def _refuse_affected_offset(question: Question, data: pd.DataFrame, given: Any) -> None:
    """An offset is adjusted for. It is usually a node's logarithm, so its order gives it away."""
    offset = read_numbers(column_or_values(data, given, "offset"), "offset")
    affected = question.affected()
    for name in (name for name in data.columns if str(name) in affected):
        column = read_column(find_column(data, name, "column"))
        ranks = pd.DataFrame({0: offset, 1: column}).dropna().rank(method="dense")
        if ranks[0].max() > 1 and ranks[0].equals(ranks[1]):
            raise GraphError(
                f"Cannot use offset=, which holds {str(name)!r}: an offset is adjusted for, so it "
                f"must not descend from the treatment, {joined(question.treatment)}. Leave it out, "
                f"for the effect on {joined(question.outcome)} itself and not on a rate."
            )


def _nodes(names: Any) -> list[str] | None:
    return None if names is None else [str(name) for name in as_list(names)]


def _one_outcome(nodes: tuple[str, ...]) -> str:
    if len(nodes) > 1:
        raise GraphError(f"The graph has {len(nodes)} outcomes. Choose one with outcome=.")
    return nodes[0]


def _is_lower_event(data: pd.DataFrame, name: Hashable, request: Request) -> bool:
    """Edge bounds are about high values of the outcome, so the event's rank matters."""
    if request.event is None or name is None:
        return False
    column = read_column(find_column(data, name, "outcome"))
    column = without_unknown(column, as_list(request.event), "drop")
    column = take_rows(column, column.notna().to_numpy())
    outcome, _ = code_outcome(column, event=request.event)
    labels = levels_of(column)
    if outcome.event_rank == "middle":
        raise InputError(
            f"A graph's bounds are about {name!r} being above or below a value, but "
            f"event={outcome.event!r} lies in the middle. Make the event a column, and a node."
        )
    if outcome.event_rank is None and labels[1:] != [outcome.event]:
        raise InputError(
            f"A graph's bounds are about high values of {name!r}, but its labels have no order. "
            "Make it an ordered categorical, or code as 1 the event that the bounds are about."
        )
    return outcome.event_rank == "lowest"


def _has_two_values(study: Study) -> bool:
    return len(study.treatment.levels) == 2 and bool((study.arm >= 0).all())


def _why_no_signed_bounds(study: Study) -> str | None:
    treatment = study.treatment
    if study.population.outside is not None:
        return "the sign does not carry over to a target frame"
    if not _has_two_values(study):
        return "they need a treatment with two levels"
    if not treatment.ordered:
        return f"the labels of {treatment.names[0]!r} have no order; make it an ordered categorical"
    return None
