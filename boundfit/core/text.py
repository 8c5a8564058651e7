"""Numbers, paragraphs and tables for an 80-column terminal."""

import math
import re
import textwrap
from collections.abc import Callable, Sequence

WIDTH = 80


def number(value: float, digits: int = 3) -> str:
    """Write `digits` significant digits, with an exponent only for extreme sizes."""
    if math.isnan(value):
        return ""
    if math.isinf(value):
        return "inf" if value > 0 else "-inf"
    if value == 0:
        return "0"
    exponent = math.floor(math.log10(abs(float(f"{value:.{digits}g}"))))
    if not -5 < exponent < 7:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(digits - 1 - exponent, 0)}f}"


def paragraph(text: str, label: str = "") -> str:
    """Wrap text, hanging it under a label such as "Model:" if one is given."""
    indent = f"{label} ".ljust(9) if label else ""
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=indent,
        subsequent_indent=" " * len(indent),
        break_on_hyphens=False,
    )


def table(rows: Sequence[Sequence[str]]) -> str:
    """Align the first column left and the others right. An empty row is a blank line."""
    filled = [row for row in rows if row]
    widths = [max(map(len, column)) for column in zip(*filled, strict=True)]

    def line(row: Sequence[str]) -> str:
        cells = [cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=True)]
        return "  ".join([row[0].ljust(widths[0]), *cells]).rstrip()

    return "\n".join(line(row) if row else "" for row in rows)


def wrapped(wrap: Callable[[str], str], text: str) -> str:
    """Text wrapped by `wrap`, with no break inside "Γ = 2" or "1 vs 0"."""
    glued = re.sub(" (=|vs) ", "\N{NO-BREAK SPACE}\\1\N{NO-BREAK SPACE}", text)
    return wrap(glued).replace("\N{NO-BREAK SPACE}", " ")


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."
