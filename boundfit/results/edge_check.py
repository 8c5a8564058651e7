"""The result of `check_edge_bounds`."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from boundfit.core.text import clipped, number, paragraph, table
from boundfit.graph import Graph
from boundfit.presentation.phrases import factor, percent

CONTRADICTED, COMPATIBLE, NOT_CHECKED = "contradicted", "compatible", "not checked"


class Finding(NamedTuple):
    """One line of `EdgeCheck.tidy`."""

    cause: str
    effect: str
    bound: str
    declared: float
    verdict: str
    detail: str
    estimate: float = math.nan
    conf_low: float = math.nan
    conf_high: float = math.nan
    comparisons: int = 0
    n: int = 0


@dataclass(frozen=True, repr=False)
class EdgeCheck:
    """Whether the data contradict the bounds on a graph's edges.

    Attributes
    ----------
    findings
        One for each declared bound.
    conf_level
        If every bound is true, the chance that none is called contradicted is at least this.
    """

    findings: tuple[Finding, ...]
    conf_level: float

    @property
    def contradicted(self) -> tuple[tuple[str, str], ...]:
        """The arrows (cause, effect) with a bound that the data contradict."""
        return self._edges(CONTRADICTED)

    @property
    def unchecked(self) -> tuple[tuple[str, str], ...]:
        """The bounded arrows that these data cannot check."""
        return self._edges(NOT_CHECKED)

    def tidy(self) -> pd.DataFrame:
        """One row for each declared bound.

        Returns
        -------
        DataFrame
            The arrow's `cause` and `effect`; the `bound`'s name and `declared` value; the
            `verdict`, which is "contradicted", "compatible" or "not checked"; and in `detail`,
            the comparison that tells most against the bound, or why there is none. Then that
            comparison's ratio, `estimate`, with simultaneous limits `conf_low` and `conf_high`;
            the number of `comparisons` made; and the number of people, `n`.
        """
        return pd.DataFrame(self.findings, columns=list(Finding._fields))

    def _edges(self, verdict: str) -> tuple[tuple[str, str], ...]:
        return tuple({(f.cause, f.effect): None for f in self.findings if f.verdict == verdict})

    def __repr__(self) -> str:
        return summary(self)


def hidden_influence(graph: Graph, node: str) -> str | None:
    """Any reason why data on a node and its parents would not show how it depends on them."""
    if siblings := graph.siblings(node):
        return f"{node} <-> {siblings[0]} gives {node} a parent that is not measured"
    if neighbours := graph.neighbours(node):
        return f"{node} -- {neighbours[0]} makes {node} depend on more than its parents"
    if graph.selected and (chosen := set(graph.selected).intersection(graph.descendants(node))):
        return f"the study selects on {min(chosen)}, which depends on {node}"
    return None


_MOST_LINES = 20
_LONGEST_EDGE = 28


def summary(result: EdgeCheck) -> str:
    counts = Counter(finding.verdict for finding in result.findings)
    verdicts = (CONTRADICTED, COMPATIBLE, NOT_CHECKED)
    title = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in verdicts if counts[verdict])
    shown = sorted(result.findings, key=lambda f: verdicts.index(f.verdict))[:_MOST_LINES]
    checked = [finding for finding in shown if finding.verdict != NOT_CHECKED]
    blocks = [paragraph(f"Edge bounds against the data: {title}")]
    if checked:
        header = ["Edge", "bound", "ratio", "limit", "verdict"]
        blocks.append(table([header, *map(_line, checked)]))
    explained = dict.fromkeys(_sentence(f) for f in shown if f.verdict != COMPATIBLE)
    blocks += ["\n".join(map(paragraph, explained))] if explained else []
    if checked:
        blocks.append(
            paragraph(
                "Each ratio is the one that tells most against its bound. The "
                f"{percent(result.conf_level)} limits allow for all the comparisons made. A "
                "compatible bound is not thereby confirmed."
            )
        )
    if len(result.findings) > _MOST_LINES:
        blocks.append(f"tidy() has all {len(result.findings):,} bounds.")
    return "\n\n".join(blocks)


def _limit(finding: Finding) -> str:
    if finding.bound.startswith("upper"):
        return f"≥ {number(finding.conf_low)}"
    return f"≤ {number(finding.conf_high)}"


def _line(finding: Finding) -> list[str]:
    edge = clipped(f"{finding.cause} -> {finding.effect}", _LONGEST_EDGE)
    bound = f"{finding.bound}={factor(finding.declared)}"
    return [edge, bound, number(finding.estimate), _limit(finding), finding.verdict]


def _sentence(finding: Finding) -> str:
    edge = f"{finding.cause} -> {finding.effect}"
    if finding.verdict == NOT_CHECKED:
        return f"{edge} is not checked: {finding.detail}."
    return (
        f"{edge} breaks {finding.bound}={factor(finding.declared)}, with a ratio of "
        f"{number(finding.estimate)} in {finding.detail}."
    )
