"""Read a network in any of its forms, and match its nodes to the rows of the data.

The result is W: a sparse, symmetric matrix of zeros and ones with an empty diagonal, whose rows
are the data's rows.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, listed
from boundfit.data.columns import column_or_values, plain

_END_NAMES = (("source", "target"), ("from", "to"), ("ego", "alter"))
_TWO_WAY = "The models need ties that run both ways, since each end affects the other."


@dataclass(frozen=True)
class Network:
    """W, and whether the ties came with weights, which are not used."""

    ties: sparse.csr_array
    weighted: bool = False


def read_network(network: Any, data: pd.DataFrame, id: Any = None) -> Network:
    """Read `network=`. People are named by the `id` column, or else by the data's index."""
    import networkx

    if isinstance(network, networkx.Graph):
        return _from_graph(network, _Roster(data, id))
    if isinstance(network, pd.DataFrame):
        return _from_frame(network, _Roster(data, id))
    if isinstance(network, list | tuple) and all(_is_pair(pair) for pair in network):
        return _from_frame(pd.DataFrame(network, columns=[0, 1]), _Roster(data, id))
    if isinstance(network, np.ndarray) and network.shape[1:] == (2,):
        return _from_frame(pd.DataFrame(network), _Roster(data, id))
    if sparse.issparse(network) or isinstance(network, np.ndarray):
        return _from_matrix(network, data, id)
    raise InputError(
        "network must be a networkx graph, a data frame with one row for each tie, or a sparse "
        f"adjacency matrix, not a {type(network).__name__}."
    )


def _is_pair(item: Any) -> bool:
    return isinstance(item, list | tuple) and len(item) == 2


def _key(value: Any) -> str:
    """An id as text, so that 7, 7.0 and "7" are one person."""
    if isinstance(value, tuple):
        return f"({', '.join(map(_key, value))})"
    return str(plain(value)).strip()


def _keys(values: Iterable[Any], where: str) -> pd.Index:
    column = pd.Series(list(values), dtype=object)
    keys = pd.Index([_key(value) for value in column], dtype=object)
    absent = int((column.isna().to_numpy() | (keys == "")).sum())
    if absent:
        raise InputError(f"{where} has {absent:,} missing ids. Fill them in, or drop those rows.")
    return keys


def _refuse_duplicates(keys: pd.Index, where: str, way_out: str) -> None:
    if keys.has_duplicates:
        repeated = keys[keys.duplicated()].unique()
        raise InputError(f"{where} has duplicate ids: {listed(repeated)}. {way_out}")


class _Roster:
    """The people in the data, by id."""

    def __init__(self, data: pd.DataFrame, id: Any) -> None:
        column = data.index if id is None else column_or_values(data, id, "id")
        self.place = "the data's index" if id is None else f"column {column.name!r}"
        self.hint = " If the ids are in a column, name it with id=." if id is None else ""
        sentence_start = self.place[0].upper() + self.place[1:]
        self.keys = _keys(column, sentence_start)
        _refuse_duplicates(self.keys, sentence_start, f"Give each person one row.{self.hint}")

    def rows(self, keys: pd.Index) -> Array:
        rows = self.keys.get_indexer(keys)
        if (rows < 0).any():
            raise InputError(
                f"The network has unknown ids, which are not in {self.place}: "
                f"{listed(keys[rows < 0].unique())}. Add their rows to the data, or remove them "
                f"from the network.{self.hint}"
            )
        return rows

    def rows_of_everyone(self, nodes: Iterable[Any]) -> Array:
        """Match the nodes of a network that lists isolated people too."""
        keys = _keys(nodes, "The network")
        _refuse_duplicates(keys, "The network", "Merge the nodes that are one person.")
        rows = self.rows(keys)
        if len(rows) < len(self.keys):
            raise InputError(
                f"Some ids in {self.place} are missing from the network: "
                f"{listed(self.keys.delete(rows))}. If these people have no ties, add them as "
                "isolated nodes (networkx has add_nodes_from); otherwise drop their rows."
            )
        return rows


def _from_graph(graph: Any, roster: _Roster) -> Network:
    row = dict(zip(graph, roster.rows_of_everyone(graph).tolist(), strict=True))
    edges = list(graph.edges(data="weight", default=1))
    ends = np.array([(row[one], row[other]) for one, other, _ in edges], dtype=int).reshape(-1, 2)
    ties = _symmetric(ends[:, 0], ends[:, 1], roster.keys, directed=graph.is_directed())
    return Network(ties, _weighted([weight for _, _, weight in edges]))


def _from_frame(frame: pd.DataFrame, roster: _Roster) -> Network:
    if len(frame) == frame.shape[1] > 2 and {*map(_key, frame.index)} == {*map(_key, frame)}:
        tails, heads = _nonzero(frame.to_numpy())
        ends = (
            roster.rows_of_everyone(frame.index)[tails],
            roster.rows_of_everyone(frame.columns)[heads],
        )
        return Network(_symmetric(*ends, roster.keys, directed=True))
    names = [str(name).strip().casefold() for name in frame.columns]
    named = [[names.index(end) for end in ends] for ends in _END_NAMES if set(ends) <= set(names)]
    if len(names) != 2 and not named:
        raise InputError(
            f"The network's frame has the columns {listed(frame.columns)}. Keep only the two that "
            'hold the ends of each tie, or name those "source" and "target".'
        )
    rows = []
    for position in named[0] if named else (0, 1):
        # Each distinct id is turned into text once, however many ties it has.
        codes, distinct = pd.factorize(frame.iloc[:, position], use_na_sentinel=False)
        where = f"Column {frame.columns[position]!r} of the network"
        if absent := int(pd.isna(distinct)[codes].sum()):
            raise InputError(
                f"{where} has {absent:,} missing ids. Drop those rows: people with no ties need "
                "no row."
            )
        rows.append(roster.rows(_keys(distinct, where))[codes])
    weights = frame.iloc[:, names.index("weight")] if named and "weight" in names else []
    return Network(_symmetric(rows[0], rows[1], roster.keys, directed=False), _weighted(weights))


def _from_matrix(matrix: Any, data: pd.DataFrame, id: Any) -> Network:
    people = len(data)
    if matrix.shape != (people, people):
        raise InputError(
            f"The network's matrix has the shape {matrix.shape}, but the data has {people:,} "
            "rows. It needs one row and one column for each person."
        )
    tails, heads = _nonzero(matrix)
    if id is None:
        index = data.index
        if index.dtype.kind in "iu" and _numbers_rows(index) and not index.is_monotonic_increasing:
            raise InputError(
                "The data's rows have been reordered, so the matrix could follow either their "
                "index or their present order. Pass id=data.index for the first, or "
                "data.reset_index(drop=True) for the second."
            )
        keys = pd.Index([_key(label) for label in index])
        return Network(_symmetric(tails, heads, keys, directed=True))
    roster = _Roster(data, id)
    numbers = pd.to_numeric(roster.keys, errors="coerce")
    if not _numbers_rows(numbers):
        raise InputError(
            f"A matrix has no names, so the ids in {roster.place} must be its row numbers, from "
            f"0 or from 1. If its rows are in the order of the data's rows, leave out id=."
        )
    row = np.argsort(numbers)
    return Network(_symmetric(row[tails], row[heads], roster.keys, directed=True))


def _numbers_rows(ids: pd.Index) -> bool:
    ordered = np.sort(ids.to_numpy())
    return ordered[0] in (0, 1) and bool((np.diff(ordered) == 1).all())


def _nonzero(matrix: Any) -> tuple[Array, Array]:
    if matrix.dtype.kind not in "biuf":
        raise InputError("The network's matrix must hold the numbers 0 and 1.")
    entries = sparse.coo_array(matrix)
    odd = (entries.data != 0) & (entries.data != 1)
    if odd.any():
        raise InputError(
            f"The network's matrix must hold only 0 and 1, but holds {entries.data[odd][0]:g}. "
            "The models do not weight ties: pass (matrix > 0) to count each one alike."
        )
    return entries.row[entries.data != 0], entries.col[entries.data != 0]


def _weighted(weights: Iterable[Any]) -> bool:
    values = list(weights)
    if any(isinstance(weight, Real) and not float(weight) > 0 for weight in values):
        raise InputError(
            "Some ties of the network have a weight that is zero, negative or missing. The models "
            "do not weight ties, so remove those that are not real ones."
        )
    return any(weight != 1 for weight in values)


def _symmetric(tails: Array, heads: Array, keys: pd.Index, directed: bool) -> sparse.csr_array:
    """W from the rows at each tie's ends. A tie listed twice is one tie."""
    if not len(tails):
        raise InputError(
            "The network has no ties, so nobody affects anybody else. Use confounding_bounds."
        )
    if (tails == heads).any():
        raise InputError(
            f"The network ties {listed(keys[tails[tails == heads]].unique())} to themselves. "
            "Remove those ties; in a matrix, they are the diagonal."
        )
    ends = tails.astype(np.int32), heads.astype(np.int32)
    given = sparse.csr_array((np.ones(len(tails), dtype=bool), ends), (len(keys), len(keys)))
    if directed and (one_way := (given > given.T).tocoo()).nnz:
        raise InputError(
            f"The network has {one_way.nnz:,} one-way ties, such as from {keys[one_way.row[0]]!r} "
            f"to {keys[one_way.col[0]]!r}. {_TWO_WAY} Use graph.to_undirected(), or "
            "matrix.maximum(matrix.T), to count a tie that either end reports."
        )
    ties = sparse.csr_array(given + given.T, dtype=float)
    ties.sort_indices()
    return ties
