"""What results hand to the renderers: plain text and tables, with no statistics left to do."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Summary:
    """A title, labelled facts, tables whose first row is a header, and closing paragraphs."""

    title: str
    facts: list[tuple[str, str]]
    lead: list[str]
    tables: list[list[list[str]]]
    closing: list[str]


@dataclass(frozen=True, eq=False)
class PlotData:
    """Everything that a picture shows.

    Attributes
    ----------
    kind
        Which picture it is.
    labels
        Plain text: "x", "y" and "caption", and the legend's entries.
    tables
        The data frames that docs/plots.md lists for this kind.
    null
        Where the line of no effect goes, if there is one.
    log_axes
        The axes that are logarithmic: "", "x", "y" or "xy".
    """

    kind: str
    labels: dict[str, str]
    tables: dict[str, pd.DataFrame]
    null: float | None = None
    log_axes: str = ""


@dataclass(frozen=True)
class Table:
    """A table whose first `labels` columns are words, and whose others are numbers."""

    title: str
    header: list[str]
    rows: list[list[str]]
    labels: int
