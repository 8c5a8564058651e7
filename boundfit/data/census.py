"""A sample that stands for a partitioned frame, and that does not depend on the partitions.

One pass counts the rows in each cell of the treatment and the outcome, and finds the first row
with each label in each cell and each number's extremes. A second takes those rows, and draws
others by a hash of their position, with chances that favour the rare cells.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from boundfit.core.arguments import as_list, is_number
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError
from boundfit.data.columns import is_labels, read_numbers, refuse_missing
from boundfit.data.formula import MAX_ABSORBED
from boundfit.data.partitions import Partitions
from boundfit.data.roles import Roles

# A wide frame has a smaller sample, but one in which a model can have a term for every column.
SAMPLE_ROWS, _SAMPLE_VALUES, _ROWS_PER_COLUMN = 200_000, 15 * 10**6, 50
# A number with more values than this, which the model does not take as labels, is a measurement.
_FEW_VALUES = 200
# A numeric treatment's cells are the whole numbers below this.
_CODED_LEVELS = 12
# A row's place is its partition's number, shifted by this many bits, plus its position there.
_SHIFT = 36


def is_numbers(column: pd.Series) -> bool:
    """Whether each value can be read without seeing the others."""
    return column.dtype.kind in "iufMm" and not is_labels(column)


def hashed(values: pd.Index) -> Array:
    """Equal for equal values, whatever type a partition holds them in."""
    if values.dtype.kind not in "iuf":
        return pd.util.hash_array(values.astype(str).to_numpy(dtype=object), categorize=False)
    numbers = values.to_numpy(dtype=float) + 0.0
    keys = pd.util.hash_array(numbers)
    if values.dtype.kind != "f" and (long := np.abs(numbers) >= 2**53).any():
        keys[long] = hashed(values[long].astype(str))
    return keys


def uniform(positions: Array) -> Array:
    return (pd.util.hash_array(positions) >> 11) / 2.0**53


@dataclass(frozen=True)
class Sifting:
    """Which rows count, and their cells. `design` is the column of each role, such as "weights"."""

    roles: Roles
    design: dict[str, Hashable]
    labelled: frozenset[Hashable]

    def usable(self, chunk: pd.DataFrame) -> tuple[Array, Counter[Hashable]]:
        """The complete rows with any weight; each column's gaps, and under None the rows given."""
        columns, counted = dict(chunk.items()), np.ones(len(chunk), dtype=bool)
        for role, name in self.design.items():
            if role != "cluster":
                columns[name] = read_numbers(columns[name], role)
                counted &= (columns[name].to_numpy() != 0) | (role == "offset")
        absent = {name: gaps for name, column in columns.items() if (gaps := _gaps(column)).any()}
        counts: Counter[Hashable] = Counter(
            {name: int(counted @ (1 * g)) for name, g in absent.items()}
        )
        counts[None] = len(chunk)
        return counted & ~np.any([*absent.values(), ~counted], axis=0), counts

    def cells(self, chunk: pd.DataFrame) -> tuple[Array, Array]:
        """Each row's cell, and each cell's key."""
        request, outcome = self.roles.request, chunk[self.roles.outcome]
        if is_numbers(outcome):
            values = outcome.to_numpy(dtype=float)
            events = [value for value in as_list(request.event) if is_number(value)]
            kind = np.isin(values, events) if events else (values != 0) * (1 + (values != 1))
            outcome = pd.Series(kind if request.threshold is None else values > request.threshold)
        keys = np.zeros(len(chunk), dtype=np.uint64)
        for column in [outcome, *(chunk[name] for name in self.roles.treatments)]:
            if is_numbers(column):
                column = column.where(column.isin(range(_CODED_LEVELS)), -1)
            codes, values = pd.factorize(column)
            keys = keys * np.uint64(31) + hashed(values)[codes]
        return pd.factorize(keys)


def _gaps(column: pd.Series) -> Array:
    if column.dtype.kind == "f":
        return ~np.isfinite(column.to_numpy(dtype=float, na_value=np.nan))
    if column.dtype.kind in "iubMm" and not is_labels(column):
        return pd.isna(column.array)
    codes, values = pd.factorize(column)
    return np.array([*(isinstance(v, str) and not v.strip() for v in values), True])[codes]


@dataclass
class _Count:
    """What some rows hold. `firsts` and `extremes` give rows by their place."""

    rows: Counter[Hashable] = field(default_factory=Counter)
    cells: Counter[int] = field(default_factory=Counter)
    firsts: dict[Hashable, dict[tuple[int, int], int] | None] = field(default_factory=dict)
    extremes: dict[tuple[Hashable, int], tuple[float, int]] = field(default_factory=dict)
    clusters: int = 0

    def add(self, later: "_Count", sifting: Sifting) -> None:
        self.rows.update(later.rows)
        self.cells.update(later.cells)
        self.clusters += later.clusters
        for name, theirs in later.firsts.items():
            ours = self.firsts.get(name, {})
            both = None if ours is None or theirs is None else theirs | ours
            if both and len({value for value, _ in both}) > _most_values(name, sifting):
                both = None
            self.firsts[name] = both
        for key, extreme in later.extremes.items():
            self.extremes[key] = min(self.extremes.get(key, extreme), extreme)


def _most_values(name: Hashable, sifting: Sifting) -> int:
    return MAX_ABSORBED if name in sifting.labelled else _FEW_VALUES


def _count(sifting: Sifting, number: int, chunks: Iterator[pd.DataFrame]) -> _Count:
    total, cluster = _Count(), sifting.design.get("cluster")
    for chunk in chunks:
        usable, rows = sifting.usable(chunk)
        count, chunk = _Count(rows), chunk if usable.all() else chunk[usable]
        places, (cell, keys) = chunk.index.to_numpy() + (number << _SHIFT), sifting.cells(chunk)
        count.cells.update(dict(zip(keys.tolist(), np.bincount(cell).tolist(), strict=True)))
        for name, column in chunk.items() if len(chunk) else ():
            if name == cluster:
                count.clusters = column.nunique()
                if name not in sifting.roles.covariates:
                    continue
            if is_numbers(column):
                values = column.to_numpy(dtype=None if column.dtype.kind in "iuf" else "int64")
                for sign, at in (1, values.argmin()), (-1, values.argmax()):
                    count.extremes[name, sign] = sign * float(values[at]), int(places[at])
            count.firsts[name] = None
            if len(pd.unique(column.array[: 2 * _FEW_VALUES])) <= _most_values(name, sifting):
                codes, values = pd.factorize(column)
                first = np.full(len(values) * len(keys), -1)
                first[(codes * len(keys) + cell)[::-1]] = np.arange(len(chunk))[::-1]
                first = first[first >= 0]
                pairs = zip(
                    hashed(values)[codes[first]].tolist(), keys[cell[first]].tolist(), strict=True
                )
                count.firsts[name] = dict(zip(pairs, places[first].tolist(), strict=True))
        total.add(count, sifting)
    return total


@dataclass(frozen=True)
class Census:
    """The whole frame's counts, and the rule by which the sample is drawn.

    Attributes
    ----------
    starts
        The position of each partition's first row, and then the number of rows.
    chances
        Of being drawn, in each cell; None if the frame is so small that the sample is all of it.
    wanted
        The positions of the rows that are taken in any case.
    clusters
        At least their number.
    """

    sifting: Sifting
    starts: Array
    missing: dict[str, int]
    chances: dict[int, float] | None
    wanted: Array
    clusters: int

    @classmethod
    def of(cls, partitions: Partitions, sifting: Sifting) -> "Census":
        counts, total = partitions.map(_count, sifting, "Counting"), _Count()
        for count in counts:
            total.add(count, sifting)
        starts = np.cumsum([0, *(count.rows[None] for count in counts)])
        missing = {str(n): total.rows[n] for n in partitions.headers.values() if total.rows[n]}
        columns = len(partitions.headers)
        size = min(max(_SAMPLE_VALUES // columns, _ROWS_PER_COLUMN * columns), SAMPLE_ROWS)
        if starts[-1] <= size:
            return cls(sifting, starts, missing, None, starts[:0], total.clusters)
        refuse_missing(missing, total.cells.total(), starts[-1], sifting.roles.request.missing)
        for name in (name for name in sifting.labelled if total.firsts.get(name, {}) is None):
            raise InputError(
                f"{name!r} has more than {MAX_ABSORBED:,} labels.",
                "Merge rare ones, or if they are numbers or dates as text, convert the column.",
            )
        places = np.array(
            [
                *(place for _, place in total.extremes.values()),
                *(place for firsts in total.firsts.values() for place in (firsts or {}).values()),
            ],
            dtype=np.int64,
        )
        wanted = np.unique(starts[places >> _SHIFT] + places % 2**_SHIFT)
        return cls(sifting, starts, missing, _chances(total.cells, size), wanted, total.clusters)

    def also(self, positions: Array) -> "Census":
        return replace(self, wanted=np.union1d(self.wanted, positions))

    def sample(self, partitions: Partitions) -> pd.DataFrame:
        """The rows, indexed by their positions in the whole frame."""
        pieces = [piece for part in partitions.map(_draw, self, "Sampling") for piece in part]
        if not pieces:
            raise InputError("data has no rows.")
        sample = pd.concat(pieces)
        # Partitions whose categories differ are joined as plain values.
        labels = (name for name in sample if is_labels(pieces[0][name]))
        return sample.astype(dict.fromkeys(labels, "category"))

    def chance(self, rows: pd.DataFrame) -> Array:
        assert self.chances is not None
        cell, keys = self.sifting.cells(rows)
        chances = np.array([self.chances[key] for key in keys.tolist()])[cell]
        return np.where(rows.index.isin(self.wanted), 1.0, chances)


def _chances(cells: Counter[int], size: int) -> dict[int, float]:
    """Half of the sample is in proportion to the cells' sizes, and half is shared out equally."""
    return {
        key: min(size / 2 * (1 / cells.total() + 1 / len(cells) / n), 1) for key, n in cells.items()
    }


def _draw(census: Census, number: int, chunks: Iterator[pd.DataFrame]) -> list[pd.DataFrame]:
    pieces = []
    for chunk in chunks:
        chunk.index += census.starts[number]
        if census.chances is not None:
            usable = census.sifting.usable(chunk)[0]
            chunk = chunk if usable.all() else chunk[usable]
            chunk = chunk[uniform(chunk.index.to_numpy()) < census.chance(chunk)]
        pieces.append(chunk.copy())
    return pieces
