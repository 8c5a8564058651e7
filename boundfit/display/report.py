"""One self-contained report of a result, in HTML or Markdown. It holds no row of the data."""

import re
from os import PathLike
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from boundfit.arguments import one_of
from boundfit.bounds.assumption import Assumption
from boundfit.display import manuscript, phrases, report_tables
from boundfit.display.plots.sensitivity_tables import default_benchmarks
from boundfit.display.report_pictures import graph_picture, result_pictures
from boundfit.display.summary import conclusion, legend
from boundfit.errors import InputError
from boundfit.results.bounded import EffectBounds
from boundfit.results.files import checked_path, write_text
from boundfit.results.stored import StoredBounds, has_tipping_points, software_versions
from boundfit.results.withholding import covariates_with_small_cells, shareable

_TEMPLATES = {"html": "report.html.jinja", "markdown": "report.md.jinja"}
# Most Markdown viewers refuse an SVG that is written into the page.
_IMAGE_FORMATS = {"html": "svg", "markdown": "png"}
_EXTENSIONS = {".html": "html", ".htm": "html", ".md": "markdown", ".markdown": "markdown"}
# What CommonMark, GitHub or Pandoc read as markup anywhere, or at the start of a line.
_MARKUP = re.compile(r"[\\`*_\[\]<>|#~^$&@{}]|^[-+:](?!\d)|(?<=^\d)[.)] |(?<=^\d\d)[.)] ")


class ReportText(str):
    """The report's text, which a prompt echoes in one line, as most of it is encoded images."""

    def __repr__(self) -> str:
        return f"<a report of {len(self):,} characters>"


def report(
    result: EffectBounds, path: str | PathLike[str] | None = None, *, format: str | None = None
) -> str:
    format = _read_format(path, format)
    environment = Environment(
        loader=PackageLoader("boundfit.display"),
        autoescape=format == "html",
        finalize=None if format == "html" else _as_markdown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    contents = _contents(shareable(result), _IMAGE_FORMATS[format])
    text = environment.get_template(_TEMPLATES[format]).render(contents)
    if path is not None:
        write_text(path, text)
    return ReportText(text)


def _read_format(path: Any, format: Any) -> str:
    extension = "" if path is None else checked_path(path).suffix.lower()
    if format is not None:
        return one_of("markdown" if format == "md" else format, "format", _TEMPLATES)
    if extension and extension not in _EXTENSIONS:
        raise InputError(
            f"A report is HTML or Markdown, not {extension}. End the name in .html or .md, or "
            "give format=. A browser prints the HTML to PDF, and Pandoc turns Markdown into Word."
        )
    return _EXTENSIONS.get(extension, "html")


def _as_markdown(value: object) -> object:
    """Text on one line, with its markup escaped, unless the template has marked it safe."""
    if isinstance(value, Markup):
        return value
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))


def _limits_sentence(assumption: Assumption) -> str:
    if assumption.gamma is None:
        return "No value was given for it, so this report says how large it would have to be."
    return f"The bounds are those at {phrases.limits_phrase(assumption)}."


def _contents(result: EffectBounds, image_format: str) -> dict[str, Any]:
    about, assumption = result.description, result.assumption
    versions, benchmarks = software_versions(result), default_benchmarks(result)
    thin = [] if benchmarks is None else covariates_with_small_cells(result)
    if benchmarks is not None and thin:
        shown = ~benchmarks["covariate"].isin(thin)
        benchmarks = benchmarks[shown] if shown.any() else None
    tipping = result.tipping_point(term="ratio") if has_tipping_points(result) else None
    sensitivity = [] if tipping is None else [report_tables.tipping_table(result, tipping)]
    if benchmarks is not None:
        sensitivity.append(report_tables.benchmark_table(result, benchmarks))
    facts = [
        ("Data", phrases.data_phrase(about) or f"{about.n or 0:,} rows, all used"),
        ("Covariates", ", ".join(about.covariates) or "none"),
        ("Model", about.model),
        *(("Check", doubt) for doubt in about.doubts),
        *(("Note", note) for note in about.notes),
    ]
    if thin:
        reason = "as fewer than five people have one of the values"
        facts.append(("Note", f"Benchmarks for {phrases.enumerated(thin)} are withheld, {reason}."))
    settings = {
        "Seed": str(about.seed),
        "Bootstrap replicates": f"{about.n_boot:,}",
        "Confidence level": phrases.percent(about.conf_level),
        "Software": ", ".join(f"{name} {number}" for name, number in versions.items()),
    }
    graph = assumption.graph
    return {
        "title": phrases.question(about),
        "assumed": phrases.assumed(about, assumption),
        "conclusion": conclusion(result),
        "facts": facts,
        "meaning": f"{phrases.gamma_meaning(about)} {_limits_sentence(assumption)}",
        "statements": assumption.statements,
        "graph_lines": graph.splitlines() if graph else [],
        "graph_picture": graph_picture(graph, image_format) if graph else None,
        "tables": list(report_tables.effect_tables(result)),
        "legend": legend(result, set(result.tidy()["method"])),
        "sensitivity": sensitivity,
        "pictures": result_pictures(result, benchmarks, image_format),
        "stored": isinstance(result, StoredBounds),
        "methods": manuscript.methods_paragraph(result, versions.get("boundfit", "")),
        "results": manuscript.results_paragraph(result, tipping),
        "settings": list(settings.items()),
    }
