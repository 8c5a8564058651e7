"""The summary of an estimated Γ."""

from boundfit.display.phrases import percent
from boundfit.display.text import number, paragraph, table
from boundfit.results.edge_bounds import EstimatedBounds, Row, describe_outcome

_NAMES = {"gamma": "Γ", "lambda_low": "Λ_L", "lambda_high": "Λ_H"}
_MOST_ARMS = 12
_LONGEST_LABEL = 44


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
    level = percent(result.conf_level)
    overall, arms = result.rows[:3], result.rows[3 : 3 + _MOST_ARMS]
    rows = [
        [
            "Risk ratio" if result.binary else "Mean ratio",
            f"{level} low",
            "estimate",
            f"{level} high",
        ],
        _line(_NAMES[overall[0].term], overall[0]),
        *(_line(f"  {_arm(result, row)}", row) for row in arms),
        *(_line(_NAMES[row.term], row) for row in overall[1:]),
    ]
    if not result.n_boot:
        rows = [row[::2] for row in rows]
    return "\n\n".join(["\n".join(head), table(rows), paragraph(_legend(result))])


def _arm(result: EstimatedBounds, row: Row) -> str:
    return f"{result.treatment[0]} = {row.level}" if len(result.treatment) == 1 else str(row.level)


def _line(label: str, row: Row) -> list[str]:
    if len(label) > _LONGEST_LABEL:
        label = label[: _LONGEST_LABEL - 3] + "..."
    return [f"  {label}", *map(number, (row.conf_low, row.estimate, row.conf_high))]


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
