"""One self-contained page, in HTML or Markdown, with its pictures inside it."""

import base64
import re
from collections.abc import Callable
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.colors import same_color
from matplotlib.figure import Figure
from matplotlib.text import Text

from boundfit.core.arguments import one_of
from boundfit.core.errors import InputError
from boundfit.core.files import checked_path, write_text
from boundfit.render import images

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


def write_report(contents: Callable[[str], dict[str, Any]], path: Any, format: Any) -> str:
    """`contents` gives the template's values, with its pictures in the format that it is given."""
    format = _read_format(path, format)
    environment = Environment(
        loader=PackageLoader("boundfit.render"),
        autoescape=format == "html",
        finalize=None if format == "html" else _as_markdown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    text = environment.get_template(_TEMPLATES[format]).render(contents(_IMAGE_FORMATS[format]))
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


def address(paint: Callable[[Axes], object], size: tuple[float, float], image_format: str) -> str:
    figure = Figure(figsize=size, layout="constrained")
    ax = figure.add_subplot(facecolor="white")
    ax.spines[["top", "right"]].set_visible(False)
    paint(ax)
    _black_on_white(ax)
    if image_format == "svg":
        media_type, image = "image/svg+xml", images.svg(figure, tight=True).encode()
    else:
        media_type, image = "image/png", images.png(figure, tight=True)
    return f"data:{media_type};base64,{base64.b64encode(image).decode()}"


def _black_on_white(ax: Axes) -> None:
    """The page is white, whatever the user's style. Their fonts are kept."""
    for text in ax.findobj(Text):
        text.set_usetex(False)
        if same_color(text.get_color(), matplotlib.rcParams["text.color"]):
            text.set_color("black")
    ax.spines[:].set_color("black")
    ax.tick_params(which="both", colors="black")
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set_color("black")
