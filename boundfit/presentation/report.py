"""What a report holds. It has no row of the data."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from boundfit.core.errors import NotEstimableError
from boundfit.core.pages import PlotData, Summary, Table
from boundfit.core.text import number
from boundfit.limits.assumption import Assumption
from boundfit.presentation import manuscript, phrases, report_tables
from boundfit.presentation.balance_tables import balance_rows
from boundfit.presentation.description import Description
from boundfit.presentation.report_pictures import graph_picture, picture_of, suitable_plots
from boundfit.presentation.sensitivity_tables import default_benchmarks
from boundfit.presentation.summary import conclusion, legend
from boundfit.presentation.views import BoundsView, offers


def _limits_sentence(assumption: Assumption) -> str:
    if assumption.gamma is None:
        return "No value was given for it, so this report says how large it would have to be."
    return f"The bounds are those at {phrases.limits_phrase(assumption)}."


def bounds_report(
    result: BoundsView,
    tipping: pd.DataFrame | None,
    withheld: Sequence[str],
    versions: dict[str, str],
    image_format: str,
) -> dict[str, Any]:
    """`withheld` are the covariates whose benchmarks could give away a few people's outcomes."""
    about, assumption = result.description, result.assumption
    benchmarks = default_benchmarks(result)
    thin = [] if benchmarks is None else list(withheld)
    if benchmarks is not None and thin:
        shown = ~benchmarks["covariate"].isin(thin)
        benchmarks = benchmarks[shown] if shown.any() else None
    tipping = None if tipping is None else tipping[tipping["term"] == about.contrasts[0]]
    sensitivity = [] if tipping is None else [report_tables.tipping_table(result, tipping)]
    if benchmarks is not None:
        sensitivity.append(report_tables.benchmark_table(result, benchmarks))
    data_tables, data_plots = _of_the_study(result, withheld)
    passed = "No fault was found in the overlap of the arms, or in the model."
    facts = [
        ("Data", phrases.data_phrase(about) or f"{about.n or 0:,} rows, all used"),
        (
            "Covariates",
            ", ".join(phrases.named(about, name) for name in about.covariates) or "none",
        ),
        ("Model", about.model),
        *(("Check", doubt) for doubt in about.doubts),
        *[("Check", passed)] * bool(data_plots and not about.doubts),
        *(("Note", note) for note in about.notes),
    ]
    if thin:
        reason = "as fewer than five people have one of the values"
        facts.append(("Note", f"Benchmarks for {phrases.enumerated(thin)} are withheld, {reason}."))
    return _shared(about, assumption, versions, image_format) | {
        "title": phrases.question(about),
        "assumed": phrases.assumed(about, assumption),
        "conclusion": conclusion(result),
        "facts": facts,
        "data_tables": data_tables,
        "data_pictures": [picture_of(each, image_format) for each in data_plots],
        "meaning": f"{phrases.gamma_meaning(about, assumption)} {_limits_sentence(assumption)}",
        "tables": list(report_tables.effect_tables(result)),
        "legend": legend(result, set(result.tidy()["method"])),
        "sensitivity": sensitivity,
        "pictures": [picture_of(each, image_format) for each in suitable_plots(result, benchmarks)],
        "bounded": True,
        "needs_refit": not offers(result, "sensitivity"),
        "methods": manuscript.methods_paragraph(result, versions.get("boundfit", "")),
        "results": manuscript.results_paragraph(result, tipping),
    }


def _of_the_study(result: Any, withheld: Sequence[str]) -> tuple[list[Table], list[PlotData]]:
    """The counts, the balance and the overlap, of a fit that has them."""
    tables, plots = [], []
    if offers(result, "counts"):
        about, study = result.description, result.studies[0]
        shown = [
            name for name in study.covariates if name not in about.by and str(name) not in withheld
        ]
        with suppress(NotEstimableError):
            tables.append(report_tables.counts_table(result, result.counts()))
        # A fit that could not be checked says so among its doubts.
        with suppress(NotEstimableError):
            if shown:
                plots.append(result._plot_data("balance", covariates=shown))
                tables.append(report_tables.balance_table(balance_rows(result, shown)))
            if about.covariates or study.scores is not None:
                plots.append(result._plot_data("overlap"))
    return tables, plots


def summary_report(
    about: Description,
    assumption: Assumption,
    table: pd.DataFrame,
    summary: Summary,
    plot: PlotData,
    versions: dict[str, str],
    image_format: str,
) -> dict[str, Any]:
    """For an identified effect or one under interference, whose summary says all that there is."""
    facts = dict(summary.facts)
    tables = [Table(header[0], ["", *header[1:]], rows, 1) for header, *rows in summary.tables]
    if len(table) > sum(len(each.rows) for each in tables):
        cells = table.map(lambda value: value if isinstance(value, str) else number(value))
        tables.append(Table("Every row", list(cells.columns), cells.to_numpy().tolist(), 2))
        summary = replace(
            summary, closing=[text for text in summary.closing if "tidy()" not in text]
        )
    return _shared(about, assumption, versions, image_format) | {
        "title": summary.title,
        "assumed": facts["Assumed"],
        "conclusion": phrases.NO_CONCLUSION if about.doubts else "",
        "facts": [fact for fact in summary.facts if fact[0] != "Assumed"],
        "data_tables": [],
        "data_pictures": [],
        "meaning": "",
        "tables": tables,
        "legend": " ".join(summary.closing),
        "sensitivity": [],
        "pictures": [picture_of(plot, image_format)],
        "bounded": assumption.gamma is not None,
        "needs_refit": False,
        "methods": manuscript.methods_from(summary, versions.get("boundfit", "")),
        "results": manuscript.results_from(summary, about),
    }


def _shared(
    about: Description, assumption: Assumption, versions: dict[str, str], image_format: str
) -> dict[str, Any]:
    graph = assumption.graph
    return {
        "statements": assumption.statements,
        "graph_lines": graph.splitlines() if graph else [],
        "graph_picture": graph_picture(graph, image_format) if graph else None,
        "settings": [
            ("Seed", str(about.seed)),
            ("Bootstrap replicates", "linearised" if about.linearised else f"{about.n_boot:,}"),
            ("Confidence level", phrases.percent(about.conf_level)),
            ("Software", ", ".join(f"{name} {number}" for name, number in versions.items())),
        ],
    }
