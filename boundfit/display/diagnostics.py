"""The printed summary of a fit's diagnostics."""

import textwrap
from typing import Any

import pandas as pd

from boundfit.display.text import number, paragraph, table

_LONGEST_LABEL = 22


def summary(tidy: pd.DataFrame, doubts: tuple[str, ...], out_of_fold: bool) -> str:
    rows = tidy.to_dict("records")
    overlap = [
        ["Overlap", "people", "effective", "heaviest", "propensities"],
        *(_overlap_line(row) for row in rows),
    ]
    losses = [
        [
            "Out-of-fold loss" if out_of_fold else "In-sample loss",
            "outcome",
            "regression",
            "treatment",
            "regression",
        ],
        *(_loss_line(row) for row in rows),
    ]
    legend = (
        "Effective is the number of unweighted people who would be as informative; heaviest is one "
        "person's share of the arm's weight; propensities are for the level taken. Losses are "
        "squared error for the outcome and log loss for the treatment, each beside a main-effects "
        "regression's on the same rows. Lower is better."
    )
    raised = int(tidy["raised"].sum())
    verdicts = [f"Propensities too near 0 to use, and raised: {raised:,}."] if raised else []
    for name, loss in {"outcome": "outcome_loss", "treatment": "propensity_loss"}.items():
        own, plain = (tidy["people"] @ tidy[column] for column in (loss, f"{loss}_regression"))
        if out_of_fold and own > 1.02 * plain:
            verdicts.append(f'The {name}\'s learner predicts worse than the regression ("linear").')
    closing = " ".join([*doubts, *verdicts]) or "No propensity was too near 0 to use."
    return "\n\n".join([table(overlap), table(losses), paragraph(legend), paragraph(closing)])


def _label(row: dict[Any, Any]) -> str:
    text = " ".join(str(row["level"]).split())
    return textwrap.indent(text if len(text) <= _LONGEST_LABEL else f"{text[:19]}...", "  ")


def _overlap_line(row: dict[Any, Any]) -> list[str]:
    return [
        _label(row),
        f"{row['people']:,}",
        f"{row['effective_size']:,.0f}",
        f"{row['largest_weight']:.1%}",
        f"{row['propensity_min']:.3f} to {row['propensity_max']:.3f}",
    ]


def _loss_line(row: dict[Any, Any]) -> list[str]:
    columns = [f"{of}_loss{by}" for of in ("outcome", "propensity") for by in ("", "_regression")]
    return [_label(row), *(number(row[column], 4) for column in columns)]
