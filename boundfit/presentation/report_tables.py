"""The report's tables, as cells of plain text."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from boundfit.core.arguments import as_list
from boundfit.core.pages import Table
from boundfit.core.text import number
from boundfit.presentation import phrases
from boundfit.presentation.description import untimed
from boundfit.presentation.summary import records
from boundfit.presentation.views import BoundsView


def _table(title: str, labels: dict[str, list[str]], numbers: dict[str, list[str]]) -> Table:
    """A table of the columns that hold anything."""
    labels, numbers = ({k: v for k, v in part.items() if any(v)} for part in (labels, numbers))
    rows = zip(*labels.values(), *numbers.values(), strict=True)
    return Table(title, [*labels, *numbers], [list(row) for row in rows], len(labels))


def _row_labels(result: BoundsView, rows: list[Any]) -> dict[str, list[str]]:
    return {
        "For": [phrases.where(result.description, row) for row in rows],
        "Method": [phrases.method_name(row["method"], result.assumption) for row in rows],
    }


def _together(result: BoundsView, rows: list[Any]) -> list[Any]:
    """The rows with each contrast's methods side by side."""
    blocks: dict[str, list[Any]] = {}
    for row in rows:
        blocks.setdefault(phrases.where(result.description, row), []).append(row)
    return [row for block in blocks.values() for row in block]


def _ranges(result: BoundsView, rows: list[Any]) -> dict[str, list[str]]:
    interval = f"{phrases.percent(result.description.conf_level)} interval"
    return {
        "Bounds": ["" if _is_point(r) else phrases.span(r["lower"], r["upper"]) for r in rows],
        interval: [phrases.span(row["conf_low"], row["conf_high"]) for row in rows],
    }


def _is_point(row: Any) -> bool:
    return row["method"] in phrases.POINT_METHODS


def effect_tables(result: BoundsView) -> Iterator[Table]:
    tidy = result.tidy()
    for term in (*result.description.contrasts, "mean"):
        rows = _together(result, records(tidy, term))
        estimates = [number(row["estimate"]) if _is_point(row) else "" for row in rows]
        yield _table(
            phrases.term_name(result.description, term),
            _row_labels(result, rows),
            {"Estimate": estimates, **_ranges(result, rows)},
        )


def counts_table(result: BoundsView, counts: pd.DataFrame) -> Table:
    about, rows = untimed(result.description), counts.to_dict("records")
    people = "Rows" if phrases.counted(about).endswith("rows") else "People"
    names = {"people": people, "events": "Events", "competing": "Competing events"}
    names |= {"censored": "Censored", "person_time": "Person-time"}
    numbers = {name: [f"{row[c]:,.0f}" for row in rows] for c, name in names.items() if c in counts}
    numbers[f"Crude {phrases.measure(about)}"] = [number(row["crude"]) for row in rows]
    last = result.description.times[-1:] or as_list(result.description.horizon)
    title = "Who was studied" + "".join(
        f", until {phrases.time_phrase(t, about.unit)}" for t in last
    )
    return _table(
        title, {"Arm": [phrases.where(about, row | {"term": "mean"}) for row in rows]}, numbers
    )


def balance_table(points: pd.DataFrame) -> Table:
    labels = {"Covariate": points["label"].tolist(), "For": points["heading"].tolist()}
    numbers = {
        name.capitalize(): [f"{gap:z.3f}" for gap in points[name]] for name in ("before", "after")
    }
    return _table("Balance: standardised differences, before and after weighting", labels, numbers)


def tipping_table(result: BoundsView, tipping: pd.DataFrame) -> Table:
    about, symbol = result.description, result.assumption.limit.symbol
    rows = _together(result, records(tipping, term := about.contrasts[0]))

    def cells(column: str) -> list[str]:
        return ["never" if math.isinf(r[column]) else phrases.factor(r[column]) for r in rows]

    interval = f"{phrases.percent(result.description.conf_level)} interval"
    return _table(
        f"Tipping points: the {symbol} at which the {term} reaches {phrases.null_of(about):g}",
        _row_labels(result, rows),
        {"Bound": cells("gamma"), interval: cells("gamma_conf")},
    )


def benchmark_table(result: BoundsView, benchmarks: pd.DataFrame) -> Table:
    """Each covariate's strengths, and if there is one contrast, the bounds that they would give."""
    about = result.description
    ranked = benchmarks.sort_values(["gamma", "treatment_odds"], ascending=False, kind="stable")
    rows = ranked.drop_duplicates("covariate").to_dict("records")
    symbol = result.assumption.along("outcome", about.outcome_range).limit.symbol

    def cells(name: str) -> list[str]:
        figures = ([phrases.factor(r[name + end]) for end in ("", "_low", "_high")] for r in rows)
        return [f"{size} ({low} to {high})" for size, low, high in figures]

    title = "Benchmarks: a confounder as strong as each covariate"
    numbers = {
        f"Outcome, {symbol}": cells("covariate_gamma"),
        "Treatment, Λ": cells("covariate_odds"),
    }
    if phrases.contrast_count(about) == 1:
        title += f", and the bounds on the {about.contrasts[0]} under both limits"
        numbers |= _ranges(result, rows)
    return _table(
        title, {"Covariate": [phrases.named(about, row["covariate"]) for row in rows]}, numbers
    )
