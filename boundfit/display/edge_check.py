"""The summary of a check of edge bounds against data."""

from collections import Counter

from boundfit.display.phrases import factor, percent
from boundfit.display.text import number, paragraph, table
from boundfit.results.edge_check import COMPATIBLE, CONTRADICTED, NOT_CHECKED, EdgeCheck, Finding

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
    edge = f"{finding.cause} -> {finding.effect}"
    if len(edge) > _LONGEST_EDGE:
        edge = edge[: _LONGEST_EDGE - 3] + "..."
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
