"""A summary as text for a terminal, or as HTML for a notebook."""

from html import escape

from boundfit.core.pages import Summary
from boundfit.core.text import WIDTH, paragraph, table, wrapped


def as_text(parts: Summary) -> str:
    head = [paragraph(parts.title), *(paragraph(text, f"{label}:") for label, text in parts.facts)]
    rows = [row for block in parts.tables for row in [*_indented(block), []]]
    blocks = ["\n".join(head), *map(_prose, parts.lead), _fitted(rows[:-1])]
    return "\n\n".join([*blocks, *map(_prose, parts.closing)]).replace("\N{NO-BREAK SPACE}", " ")


def _prose(text: str) -> str:
    return wrapped(paragraph, text)


def _indented(block: list[list[str]]) -> list[list[str]]:
    return [block[0], *([f"  {row[0]}", *row[1:]] for row in block[1:])]


def _fitted(rows: list[list[str]]) -> str:
    """The table, with any label that is too long for it on a line of its own."""
    room = WIDTH - max(map(len, table([["", *row[1:]] for row in rows if row]).splitlines()))
    short = [[row[0] if len(row[0]) <= room else "", *row[1:]] if row else [] for row in rows]
    lines = zip(rows, table(short).split("\n"), strict=True)
    return "\n".join(
        f"{paragraph(row[0])}\n{line}" if row and len(row[0]) > room else line
        for row, line in lines
    )


def as_html(parts: Summary) -> str:
    facts = "".join(f"<br><b>{label}:</b> {escape(text)}" for label, text in parts.facts)
    rows = [
        "<tr>"
        + "".join(
            f'<{tag} style="text-align:{"right" if column else "left"}">{escape(cell)}</{tag}>'
            for column, cell in enumerate(row)
        )
        + "</tr>"
        for block in parts.tables
        for tag, row in zip(["th"] + ["td"] * len(block), block, strict=False)
    ]
    lead, closing = (
        "".join(f"<p>{escape(t)}</p>" for t in ts) for ts in (parts.lead, parts.closing)
    )
    # The classes keep Jupyter from reading a user's dollar signs as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(parts.title)}</b>{facts}</p>'
        f"{lead}<table>{''.join(rows)}</table>{closing}</div>"
    )
