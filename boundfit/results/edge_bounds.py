"""The result of `estimate_edge_bounds`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from boundfit.core.arguments import as_list, one_of
from boundfit.core.arrays import Array
from boundfit.core.errors import GraphError, InputError, listed
from boundfit.core.text import clipped, number, paragraph, table
from boundfit.graph import Graph, as_graph
from boundfit.limits.assumption import Analysed, Assumption, Candidates
from boundfit.presentation.estimates import EstimateColumns
from boundfit.results.edge_check import hidden_influence

OWN_GAMMA = "The sharp bounds use each arm's own Γ."


class Row(NamedTuple):
    """One line of `EstimatedBounds.tidy`."""

    term: str
    level: object
    estimate: float
    conf_low: float
    conf_high: float
    highest: str | None = None
    lowest: str | None = None


class EveryPair(NamedTuple):
    """The least and greatest ratio from any value of one confounder to any higher value."""

    estimate: tuple[float, float]
    limits: tuple[float, float]


@dataclass(frozen=True, eq=False, repr=False)
class EstimatedBounds:
    """How much some confounders change the mean outcome, estimated where they were measured.

    Pass it as `bounds=` for the same outcome, treatment and covariates, and its uncertainty widens
    the intervals. It holds no row of the data.

    Attributes
    ----------
    gamma, conf_low, conf_high
        The largest ratio of means between two values of the confounders, in any arm and at any
        covariates; and its confidence limits.
    lower, upper
        Λ_L and Λ_H: the least and greatest ratio against `reference`. Their quotient exceeds
        `gamma` if they come from different arms, and it is `gamma` that the bounds need.
    reference
        Each confounder's first level, or the low end of its range.
    confounders, treatment, covariates
        The columns' names.
    outcome, binary
        The outcome as analysed, and whether it is an event.
    n, people
        How many people have the confounders known, and how many there are in all.
    model
        The log-linear model's formula.
    statements
        What the estimate assumes, in plain sentences.
    rows
        The lines of `tidy`.
    replicates
        Γ in each bootstrap replicate, widened for small samples.
    every_pair, edge_obstacle, lower_event
        What `on_edge` needs: each confounder's bounds, any reason why they suit no edge, and
        whether the event is the outcome's lower level.
    n_boot, conf_level, seed
        The inference's settings.
    """

    gamma: float
    conf_low: float
    conf_high: float
    lower: float
    upper: float
    reference: str
    confounders: tuple[str, ...]
    treatment: tuple[str, ...]
    covariates: tuple[str, ...]
    outcome: Analysed
    binary: bool
    n: int
    people: int
    model: str
    statements: tuple[str, ...]
    rows: tuple[Row, ...]
    replicates: Array
    n_boot: int
    conf_level: float
    seed: int
    every_pair: Mapping[str, EveryPair] = field(default_factory=dict)
    edge_obstacle: str | None = None
    lower_event: bool = False
    _in_cells: Mapping[tuple[Any, ...], Candidates] = field(default_factory=dict)

    def tidy(self) -> pd.DataFrame:
        """The estimates with their confidence limits.

        Returns
        -------
        DataFrame
            `term` is "gamma", "lambda_low", "lambda_high", and then "gamma_in_arm" for each
            treatment `level`; `estimate`, `conf_low` and `conf_high` follow. Within an arm,
            `highest` and `lowest` are the confounders' values with the extreme means.
        """
        table = pd.DataFrame(self.rows)
        return table.assign(level=pd.Series([row.level for row in self.rows], dtype=object))

    def assumption(self, outcome: Analysed | None, n_boot: int, seed: int) -> Assumption:
        """Γ in the form that `bounds=` takes, with replicates independent of the analysis's own.

        Parameters
        ----------
        outcome
            The outcome of that analysis, with its treatment and covariates. They must be those
            that Γ was estimated for.
        n_boot, seed
            How many replicates it needs, and its seed.
        """
        if outcome is not None and outcome != self.outcome:
            raise InputError(
                f"This Γ was estimated for {describe_outcome(self.outcome)}, but the analysis is "
                f"of {describe_outcome(outcome)}. A ratio for one outcome, event or threshold says "
                "nothing of another, so estimate it again. If the two are the same, give their "
                "columns the same name and coding."
            )
        if outcome is not None:
            outcome.refuse_other_columns(self.treatment, self.covariates)
            self._refuse_other_levels(outcome)
        if n_boot and not len(self.replicates):
            raise InputError(
                "This Γ was estimated with n_boot=0, so its uncertainty cannot reach the "
                "intervals. Estimate it with replicates, or pass its .gamma to take it as known."
            )
        # Evenly spaced ranks keep the tail, and shuffling unties them from the analysis's weights.
        ranks = (np.arange(n_boot) + 0.5) * len(self.replicates) / max(n_boot, 1)
        drawn = np.random.default_rng(seed).permutation(
            np.argsort(self.replicates)[ranks.astype(int)]
        )
        cells = {
            cell: Candidates(at, again[:, drawn]) for cell, (at, again) in self._in_cells.items()
        }
        carried = ["Its uncertainty is in the intervals, as that of an independent study."]
        said = (*self.statements, OWN_GAMMA, *carried * bool(n_boot))
        replicates = self.replicates[drawn] if n_boot else None
        return Assumption(self.gamma, "estimated", said, replicates, in_cells=cells)

    def _refuse_other_levels(self, analysed: Analysed) -> None:
        # A joint level is spelt in the order of its columns.
        if analysed.treatment != self.outcome.treatment:
            return
        if others := [level for level in analysed.levels if level not in self.outcome.levels]:
            raise InputError(
                f"This Γ was estimated at the treatment's levels {listed(self.outcome.levels)}, "
                f"and can be larger at {listed(others)}. Estimate it again with the analysis's "
                "levels=, coded in the same way."
            )

    def on_edge(self, graph: Graph | str, *, use: str = "limits") -> Graph:
        """A copy of a graph with the estimate on each arrow from a confounder to the outcome.

        An edge's bounds hold for every pair of levels and every threshold, given the outcome's
        other parents. So this needs an outcome with two values, and a model that holds all its
        parents and none of its descendants. Anything else is refused.

        Parameters
        ----------
        graph
            A graph, or its text, whose nodes have the columns' names. The arrows' old bounds
            are replaced.
        use
            "limits" for the outer confidence limits, since a graph's bounds are taken as
            certain; or "estimate" for the point estimates.
        """
        graph, head = as_graph(graph), str(self.outcome.column)
        one_of(use, "use", ("limits", "estimate"))
        if obstacle := self.edge_obstacle or self._graph_obstacle(graph, head):
            raise GraphError(
                f"This estimate cannot go on an edge, because {obstacle}. Pass it as bounds=."
            )
        for tail, pair in self.every_pair.items():
            low, high = getattr(pair, use)
            if math.isnan(low):
                raise InputError(
                    'With n_boot=0 there are no limits. Add replicates, or use="estimate".'
                )
            suffix = "_neg" if self.lower_event else ""
            graph = graph.with_bounds(tail, head, **{f"lower{suffix}": low, f"upper{suffix}": high})
        return graph

    def _graph_obstacle(self, graph: Graph, head: str) -> str | None:
        modelled = graph.resolve([*self.confounders, *self.treatment, *self.covariates], "column")
        parents = graph.parents(graph.resolve(head, "outcome"))
        if absent := [tail for tail in self.confounders if tail not in parents]:
            return f"the graph has no arrow {absent[0]} -> {head}"
        if omitted := [parent for parent in parents if parent not in modelled]:
            return (
                f"an edge's bounds hold given every parent, and the model lacks {listed(omitted)}"
            )
        if later := set(graph.descendants(head)).intersection(modelled):
            return f"the model adjusts for {listed(sorted(later))}, which {head} affects"
        return hidden_influence(graph, head)

    def __repr__(self) -> str:
        return summary(self)


def describe_outcome(outcome: Analysed) -> str:
    text = str(outcome.column)
    if outcome.threshold is not None:
        text += f" > {outcome.threshold:g}"
    elif outcome.event is not None:
        text += f" = {outcome.event}"
    else:
        text = f"the mean of {text}"
    times = ", ".join(f"{time:g}" for time in as_list(outcome.horizon))
    return f"{text} by time {times}" if times else text


_NAMES = {"gamma": "Γ", "lambda_low": "Λ_L", "lambda_high": "Λ_H"}
_MOST_ARMS = 12


def summary(result: EstimatedBounds) -> str:
    outcome = describe_outcome(result.outcome)
    title = (
        f"Effect of {' and '.join(result.confounders)} on "
        f"{'the risk of ' if result.binary else ''}{outcome}: Γ = {number(result.gamma)}"
    )
    head = [
        paragraph(title),
        paragraph(f"log-linear, {result.model}", "Model:"),
        paragraph(" ".join(result.statements), "Source:"),
    ]
    layout = EstimateColumns(result.conf_level if result.n_boot else None)
    overall, arms = result.rows[:3], result.rows[3 : 3 + _MOST_ARMS]
    labelled = [(_NAMES[row.term], row) for row in overall]
    labelled[1:1] = [(f"  {_arm(result, row)}", row) for row in arms]
    rows = [layout.header("Risk ratio" if result.binary else "Mean ratio")]
    rows += [layout.line(f"  {clipped(text, 44)}", row._asdict()) for text, row in labelled]
    return "\n\n".join(["\n".join(head), table(rows), paragraph(_legend(result))])


def _arm(result: EstimatedBounds, row: Row) -> str:
    return f"{result.treatment[0]} = {row.level}" if len(result.treatment) == 1 else str(row.level)


def _legend(result: EstimatedBounds) -> str:
    strongest = max(result.rows[3:], key=lambda row: row.estimate)
    text = (
        f"Γ is the largest ratio in any arm: {strongest.highest} against {strongest.lowest}, where "
        f"{_arm(result, strongest)}. Λ_L and Λ_H are the extremes against {result.reference}."
    )
    if result.upper / result.lower > result.gamma * (1 + 1e-6):
        text += " They arise in different groups, so Γ is less than their quotient."
    if len(result.rows) > 3 + _MOST_ARMS:
        text += " tidy() has every arm."
    if result.n_boot:
        text += (
            f" The limits hold for all the ratios at once ({result.n_boot:,} bootstrap replicates, "
            f"seed {result.seed})."
        )
    return text
