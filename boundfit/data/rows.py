"""The door: from a user's frame to complete, checked and merged rows with their sampling design."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, NotEstimableError
from boundfit.data.columns import (
    column_or_values,
    complete_rows,
    distinct_in_first,
    is_labels,
    read_identifiers,
    read_numbers,
    take_rows,
)
from boundfit.data.layout import filled_rows
from boundfit.data.proportions import is_share_of_trials, split_trials
from boundfit.data.sampling import Sampling


@dataclass(frozen=True)
class Rows:
    """The rows that an analysis uses. Identical ones are merged into one with a frequency.

    Attributes
    ----------
    frame
        The read columns, under the user's names.
    extras
        Other values for each row, such as the offset, by role.
    kept
        The positions, in the user's frame, of the rows used.
    merged_into
        For each of those, its row here.
    given_frequency
        For each of those, the user's own frequency, if any.
    n_given
        How many rows the user's frame has, other than empty ones.
    missing
        How many values each column lacked.
    design_names
        The column behind each extra, and each of weights, frequency, cluster and strata.
    """

    frame: pd.DataFrame
    extras: dict[str, Array]
    sampling: Sampling
    kept: Array
    merged_into: Array
    given_frequency: Array | None
    n_given: int
    missing: dict[str, int]
    design_names: dict[str, str]

    @property
    def people(self) -> int:
        return int(self.sampling.frequency.sum())


def read_rows(
    data: pd.DataFrame,
    columns: Sequence[pd.Series],
    *,
    extras: Mapping[str, pd.Series] | None = None,
    incomplete: Sequence[pd.Series] = (),
    weights: Any = None,
    frequency: Any = None,
    cluster: Any = None,
    strata: Any = None,
    missing: Any = "raise",
    merge: bool = True,
    outcome: Hashable = None,
    binomial: bool = False,
    subset: Array | None = None,
    lonely: bool = False,
) -> Rows:
    """Join read `columns` of `data` with the sampling design.

    `incomplete` columns join the frame too, but may have missing values. Rows with a weight or
    frequency of zero stand for nobody and are left out. If the `outcome` column is a share of the
    trials in `frequency`, a `binomial` model has each row as two: its events, and the rest.
    Rows outside the `subset` stay in the design. With `lonely`, a stratum may have one unit.
    """
    design = {}
    for role, given in {"weights": weights, "frequency": frequency}.items():
        if given is not None:
            design[role] = read_weights(column_or_values(data, given, role), role)
    for role, given in {"cluster": cluster, "strata": strata}.items():
        if given is not None:
            design[role] = read_identifiers(column_or_values(data, given, role))
    # Keys keep a role apart from a column that happens to have its name.
    needed: dict[tuple[bool, Hashable], pd.Series] = {(True, c.name): c for c in columns}
    needed |= {(False, role): column for role, column in {**(extras or {}), **design}.items()}
    used = needed | {(True, column.name): column for column in incomplete}

    counted = np.ones(len(data), dtype=bool)
    # In a frame of one column, a blank is a missing value.
    if data.shape[1] > 1:
        counted = filled_rows(data, reduce(or_, (pd.isna(c.array) for c in needed.values())))
    n_given = int(counted.sum())
    if not n_given:
        raise InputError("Every row of the data is empty.")
    for role in design.keys() & {"weights", "frequency"}:
        counted &= design[role].to_numpy() != 0
    if not counted.any():
        raise InputError("Every row has a weight or a frequency of zero.")
    if subset is not None and not (counted := counted & subset).any():
        raise InputError("No row with any weight is in subset=.")
    completeness = complete_rows(needed if counted.all() else _take(needed, counted), missing)
    kept = np.flatnonzero(counted)[completeness.complete]
    if len(kept) < len(data):
        used = _take(used, kept)
    empty_units = _empty_units(design, kept) if "strata" in design and len(kept) < n_given else None

    for role in ("frequency", "weights") if outcome is not None else ():
        share, trials = used[True, outcome], used.get((False, role))
        if trials is not None and is_share_of_trials(share, trials, role, binomial):
            row, y, split = split_trials(share.to_numpy(), trials.to_numpy())
            n_given, kept, used = n_given + len(row) - len(kept), kept[row], _take(used, row)
            used[True, outcome], used[False, role] = pd.Series(y, name=outcome), pd.Series(split)
    counts = used.pop((False, "frequency")).to_numpy() if frequency is not None else None
    merged_into = _distinct_rows(list(used.values())) if merge else np.arange(len(kept))
    distinct = int(merged_into.max()) + 1
    example = np.empty(distinct, dtype=int)
    example[merged_into] = np.arange(len(kept))
    used = {
        key: take_rows(column, example) if distinct < len(kept) or is_labels(column) else column
        for key, column in used.items()
    }
    roles = {str(role): column for (named, role), column in used.items() if not named}
    return Rows(
        frame=pd.DataFrame(
            {name: c for (named, name), c in used.items() if named},
            pd.RangeIndex(distinct),
            copy=False,
        ),
        extras={role: roles[role].to_numpy() for role in extras or {}},
        sampling=_sampling(
            roles, np.bincount(merged_into, counts).astype(float), empty_units, lonely
        ),
        kept=kept,
        merged_into=merged_into,
        given_frequency=counts,
        n_given=n_given,
        missing=completeness.missing,
        design_names={
            role: str(column.name) for role, column in {**(extras or {}), **design}.items()
        }
        | ({} if subset is None else {"subset": ""}),
    )


def _take(columns: dict[Any, pd.Series], rows: Array) -> dict[Any, pd.Series]:
    return {key: take_rows(column, rows) for key, column in columns.items()}


def read_weights(column: pd.Series, role: str) -> pd.Series:
    values = read_numbers(column, role)
    if (values < 0).any():
        raise InputError(f"{role} {column.name!r} cannot be negative, but holds {values.min():g}.")
    fractions = values[values % 1 > 0]
    if role == "frequency" and len(fractions):
        raise InputError(
            f"frequency {column.name!r} counts identical rows, but holds {fractions.iloc[0]:g}. "
            "For sampling weights, use weights=. For time at risk, use offset= with its log."
        )
    return values


def _distinct_rows(columns: list[pd.Series]) -> Array:
    """Number the distinct rows in order of first appearance."""
    rows = len(columns[0])
    key, span = np.zeros(rows, dtype=np.int64), 1
    # A measurement often tells all rows apart by itself, so the most varied column goes first.
    for column in sorted(columns, key=lambda column: -distinct_in_first(column, 200)):
        if is_labels(column):
            codes, count = column.cat.codes.to_numpy(), len(column.cat.categories)
        else:
            codes, distinct = pd.factorize(column.to_numpy())
            count = len(distinct)
        key *= count + 1
        key += codes
        span *= count + 1
        if span >= rows:
            key, distinct = pd.factorize(key)
            span = len(distinct)
            if span == rows:
                return key
    return pd.factorize(key)[0]


def _empty_units(design: dict[str, pd.Series], kept: Array) -> Array | None:
    """The sampled units with no row `kept`, for each stratum in order of first appearance."""
    stratum = design["strata"].cat.codes.to_numpy().astype(np.int64)
    units = design["frequency"].fillna(0).to_numpy() if "frequency" in design else 1.0
    units = units * (stratum >= 0)
    units[kept] = 0
    if "cluster" in design:
        cluster = design["cluster"].cat.codes.to_numpy()
        unit = pd.Series(stratum * len(stratum) + cluster)
        emptied = unit[(units > 0) & (cluster >= 0) & ~unit.isin(unit.iloc[kept])]
        units = np.bincount(emptied.drop_duplicates().index, minlength=len(stratum))
    empty = np.bincount(stratum + 1, units)[pd.unique(stratum[kept]) + 1]
    return empty if empty.any() else None


def _sampling(
    roles: dict[str, pd.Series], frequency: Array, empty_units: Array | None, may_be_lonely: bool
) -> Sampling:
    weight = roles["weights"].to_numpy() if "weights" in roles else np.ones(len(frequency))
    # Codes follow first appearance, so that relabelling clusters leaves the replicates alone.
    cluster, stratum = (
        pd.factorize(roles[role])[0] if role in roles else None for role in ("cluster", "strata")
    )
    sampling = Sampling(weight, frequency, cluster, stratum, empty_units)
    if cluster is not None and cluster.max() == 0:
        raise NotEstimableError(
            f"cluster {roles['cluster'].name!r} has one value, so sampling error is not estimable."
        )
    if stratum is None:
        return sampling
    strata = roles["strata"]
    if cluster is not None and (straddles := sampling.unit_strata[cluster] != stratum).any():
        clusters = roles["cluster"]
        raise InputError(
            f"Cluster {str(clusters[straddles].iloc[0])!r} of {clusters.name!r} lies in several "
            f"strata of {strata.name!r}. If clusters are numbered afresh in each stratum, give "
            "both to design=survey(...)."
        )
    lonely = sampling.stratum_sizes[stratum] < 2
    if lonely.any() and not may_be_lonely:
        raise NotEstimableError(
            f"Stratum {str(strata[lonely].iloc[0])!r} of {strata.name!r} has only one "
            f"{'row' if cluster is None else 'cluster'}, so its sampling error is not estimable. "
            "Merge it with a similar stratum, or see lonely= in survey(). For a subpopulation, "
            "keep every row, and give subset=."
        )
    return sampling
