"""The report's tables, as cells of plain text."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from boundfit.core.pages import Table
from boundfit.core.text import number
from boundfit.presentation import phrases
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
    for term in ("ratio", "difference", "mean"):
        rows = _together(result, records(tidy, term))
        estimates = [number(row["estimate"]) if _is_point(row) else "" for row in rows]
        yield _table(
            phrases.term_name(result.description, term),
            _row_labels(result, rows),
            {"Estimate": estimates, **_ranges(result, rows)},
        )


def tipping_table(result: BoundsView, tipping: pd.DataFrame) -> Table:
    rows = _together(result, records(tipping, "ratio"))

    def cells(column: str) -> list[str]:
        return ["never" if math.isinf(r[column]) else phrases.factor(r[column]) for r in rows]

    interval = f"{phrases.percent(result.description.conf_level)} interval"
    return _table(
        "Tipping points: the Γ at which the ratio reaches 1",
        _row_labels(result, rows),
        {"Bound": cells("gamma"), interval: cells("gamma_conf")},
    )


def benchmark_table(result: BoundsView, benchmarks: pd.DataFrame) -> Table:
    """Each covariate's Γ, and if there is one contrast, the bounds that it would give."""
    about, method = result.description, phrases.narrowest(benchmarks["method"])
    ranked = benchmarks.sort_values("gamma", ascending=False, kind="stable")
    rows = list({row["covariate"]: row for row in records(ranked, "ratio", method)}.values())
    title = "Benchmarks (point estimates, which chance alone raises above 1): "
    title += "a confounder as strong as each covariate"
    numbers = {"Γ": [phrases.factor(row["gamma"]) for row in rows]}
    if phrases.contrast_count(about) == 1:
        title += f", and the {phrases.bounds_name(method, result.assumption)} on the ratio"
        numbers |= _ranges(result, rows)
    return _table(title, {"Covariate": [str(row["covariate"]) for row in rows]}, numbers)
