"""A table's layout: its headers, its empty rows, and the marks of a file that was misread."""

import re
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError
from boundfit.data.frames import loaded
from boundfit.data.labels import folded

# The imputation's number, as mice, Stata, ice, SAS and SPSS name it.
IMPUTATION_COLUMNS = frozenset({".imp", "_mi_m", "_mj", "_Imputation_", "Imputation_"})
_WRONG_SEPARATOR = "The file seems to have been read with the wrong separator (read_csv has sep=)."
_WRONG_HEADER = (
    "The file seems to have been read with the wrong header row (read_csv has skiprows=)."
)


def matching_headers(headers: Iterable[Hashable], name: Hashable) -> list[Hashable]:
    """The headers that are this name, or failing that those that differ by case or spaces."""
    headers = headers.tolist() if isinstance(headers, pd.Index) else list(headers)
    return [name] * headers.count(name) or [h for h in headers if folded(h) == folded(name)]


def with_headers(data: pd.DataFrame, names: Iterable[Hashable]) -> pd.DataFrame:
    """The frame, with the columns that `names` mean spelled as they are there."""
    spelled: dict[Hashable, Hashable] = {}
    for name in names:
        found = matching_headers(data.columns, name)
        if len(found) == 1 and (first := spelled.setdefault(found[0], name)) != name:
            raise InputError(
                f"{first!r} and {name!r} both name the column {found[0]!r}. Give each its own."
            )
    if all(header == name for header, name in spelled.items()):
        return data
    renamed = data.copy(deep=False)
    renamed.columns = [spelled.get(header, header) for header in data.columns]
    return renamed


def misreading(data: pd.DataFrame, name: Hashable) -> str:
    """A sentence, with a leading space, if an absent column's name is elsewhere in the table."""

    def among(cells: Iterable[Any]) -> bool:
        pieces = (piece for cell in cells for piece in re.split(r"[;,|\t]", str(cell)))
        return any(folded(piece.strip('"')) == folded(name) for piece in pieces)

    if among(header for header in data.columns if re.search(r"[;|\t]", str(header))):
        return f" {_WRONG_SEPARATOR}"
    # Under a title with fewer cells than the table, read_csv puts the first columns in the index.
    columns = [
        column for part in (data.head(10), data.index[:10].to_frame()) for _, column in part.items()
    ]
    top = (cell for column in columns for cell in loaded(column))
    return f" {_WRONG_HEADER}" if among(top) else ""


def refuse_misread_table(data: pd.DataFrame) -> None:
    """An analysis needs two named columns, and one row for each observation."""
    named = [header for header in data.columns if not re.fullmatch(r"Unnamed: \d+", str(header))]
    if len(named) < 2:
        split = data.shape[1] == 1 and data.index.nlevels == 1
        split = split and len(re.findall(r"[;,|\t]", str(data.columns[0]))) > 0
        raise InputError(
            f"The data has {f'only one named column, {named[0]!r}' if named else 'no named column'}"
            f". {_WRONG_SEPARATOR if split else _WRONG_HEADER}"
        )
    for name, numbers in ((h, loaded(data[h])) for h in named if h in IMPUTATION_COLUMNS):
        sizes = numbers.value_counts()
        if (sizes > 0).sum() > 1:
            # Stata's mlong style repeats only the incomplete rows.
            whole = "" if sizes.nunique() == 1 else " once each holds every row (mi convert flong)"
            raise InputError(
                f"The data stacks several imputations, numbered in {name!r}, so each person would "
                f"count several times. Split them into a list{whole}, leaving out number 0: "
                f"[part for m, part in df.groupby({name!r}) if int(m) > 0]. confounding_bounds and "
                "estimate_edge_bounds pool such a list; other functions take one at a time."
            )


def filled_rows(data: pd.DataFrame, suspect: Array | None = None) -> Array:
    """Which rows hold anything, as all but the `suspect` do. Spreadsheets leave empty ones."""
    empty = np.arange(len(data)) if suspect is None else np.flatnonzero(suspect)
    for _, column in data.items() if len(empty) else ():
        cells = loaded(column.iloc[empty])
        blank = cells.isna().to_numpy()
        if cells.dtype.kind == "O":
            blank = blank | np.array([isinstance(c, str) and not c.strip() for c in cells], bool)
        if not len(empty := empty[blank]):
            break
    filled = np.ones(len(data), dtype=bool)
    filled[empty] = False
    return filled
