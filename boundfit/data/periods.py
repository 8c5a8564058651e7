"""Rows that are one person's periods of follow-up: joined if they have starts, or else refused."""

from dataclasses import replace

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError
from boundfit.data.design_checks import numeric_columns
from boundfit.data.follow_up import CENSORED, FollowUp
from boundfit.data.roles import Roles
from boundfit.data.rows import Rows

# Minus the log of a chance too small to be believed.
_SURPRISE = 10
_SAMPLE = 5_000


def as_people(roles: Roles, rows: Rows, follow_up: FollowUp) -> Rows | None:
    """Each person's last row, with the entry of their first; None if the rows are people already.

    A person is a cluster, if no cluster's rows overlap in time. Otherwise a person is a
    run of rows each of which starts when the last ended.
    """
    if "entry" not in rows.extras:
        return None
    row, cluster = rows.merged_into, rows.sampling.cluster
    start, stop, cause = rows.extras["entry"][row], rows.extras["time"][row], follow_up.cause[row]
    facts = rows.frame.drop(columns=[roles.outcome]).assign(**{"(weight)": rows.sampling.weight})
    facts = facts if cluster is None else facts.assign(**{"(cluster)": cluster})
    slack = 1e-7 * np.abs(stop).max()
    joins = None
    if cluster is not None:
        order = np.lexsort([start, cluster[row]])
        together = np.diff(cluster[row[order]]) == 0
        abut = np.abs(start[order[1:]] - stop[order[:-1]]) <= slack
        joins = together if together.any() and abut[together].mean() >= 0.5 else None
        if not together.any():
            return None
    if joins is None:
        order, kind = np.arange(len(row)), _kinds(facts)[row]
        joins = np.abs(start[1:] - stop[:-1]) <= slack
        if not _beyond_chance(joins, start, stop):
            _refuse_scattered_periods(
                start, stop, cause, _kinds(facts.drop(columns=roles.treatments))[row]
            )
            return None
        joins &= (cause[:-1] == CENSORED) | (kind[:-1] == kind[1:])
    before, after = order[:-1], order[1:]
    gap = start[after] - stop[before]
    faults = {
        "they overlap, or leave a gap": np.abs(gap) > slack,
        "one follows an event": cause[before] != CENSORED,
    } | {
        f"{name!r} changes between them": np.diff(pd.factorize(column)[0][row[order]]) != 0
        for name, column in facts.items()
    }
    for fault, found in faults.items():
        if (wrong := after[joins & found]).size:
            raise InputError(
                f"The rows are people's periods, but at row {rows.kept[wrong[0]] + 1:,} {fault}.",
                "Give each person one unbroken stretch, up to the first event, with the treatment "
                "and covariates as they were at its start."
                + " If that row is another person, name their ids with cluster=."
                * (cluster is None),
            )
    first, last = order[np.append(True, ~joins)], order[np.append(~joins, True)]
    entry, people = np.zeros((2, len(roles.data)))
    entry[rows.kept[last]] = start[first]
    people[rows.kept[last]] = 1 if rows.given_frequency is None else rows.given_frequency[last]
    joined = replace(roles, request=replace(roles.request, entry=entry, frequency=people)).rows()
    names = rows.design_names | {"periods": f"{len(row):,}"}
    left_out = rows.n_given - len(row)
    return replace(joined, design_names=names, n_given=len(last) + left_out, missing=rows.missing)


def _kinds(facts: pd.DataFrame) -> Array:
    return pd.util.hash_pandas_object(facts, index=False).to_numpy()


def _beyond_chance(joins: Array, start: Array, stop: Array) -> bool:
    """Whether rows start as the one before stopped more often than they do as any other did."""
    ends = np.sort(stop)
    chances = (np.searchsorted(ends, start, "right") - np.searchsorted(ends, start)) / len(stop)
    return bool(joins.sum() > 1.3 * chances.sum() + 4 * np.sqrt(chances.sum()) + 3)


def _refuse_scattered_periods(start: Array, stop: Array, cause: Array, kind: Array) -> None:
    """Periods in any order: nearly every censored row that could be is continued by one like it."""
    late = start > start.min()
    starts, stops = (
        pd.Series(kind[rows]).groupby([kind[rows], times[rows]]).size()
        for times, rows in ((start, late), (stop, cause == CENSORED))
    )
    continued = np.minimum(starts, stops.reindex(starts.index, fill_value=0)).sum()
    if late.sum() > _SURPRISE and (
        continued == late.sum() or (continued > late.sum() / 3 and len(starts) > 0.9 * late.sum())
    ):
        raise InputError(
            "Rows start where a row like them was censored, as one person's periods do.",
            "Name the column that tells people apart with cluster=.",
        )


def _has_start_column(data: pd.DataFrame, kept: Array, cluster: Array, time: Array) -> bool:
    """Whether some column holds, for each row, the time at which its cluster's last row ended."""
    chosen = np.flatnonzero(np.cumsum(np.bincount(cluster))[cluster] <= _SAMPLE)
    chosen = chosen[np.lexsort((time[chosen], cluster[chosen]))]
    follows = np.diff(cluster[chosen]) == 0
    ends, starts = time[chosen[:-1][follows]], numeric_columns(data, kept[chosen[1:][follows]])
    later = time[chosen[1:][follows]] > ends
    return len(ends) > 4 and later.all() and np.isclose(starts, ends[:, None]).all(axis=0).any()


def refuse_periods(data: pd.DataFrame, rows: Rows, time: Array, ended: Array, arm: Array) -> None:
    """One person's periods have at most one event, the last; or never share an end; or abut."""
    cluster, people = rows.sampling.cluster, rows.sampling.frequency
    if cluster is None:
        return
    sizes = np.bincount(cluster, people)
    surprise = 0.0
    if np.bincount(cluster, people * ended).max() == 1:
        risk = (np.bincount(arm + 1, people * ended) / np.bincount(arm + 1, people).clip(1))[
            arm + 1
        ]
        pairs = ((np.bincount(cluster, people * risk) ** 2).sum() - people @ risk**2) / 2
        latest = pd.Series(time).groupby(cluster).rank(ascending=False).to_numpy() == 1
        if latest[ended].all():
            surprise = pairs + np.log(sizes[cluster[ended]]).sum()
        elif not pd.Series(cluster).duplicated(keep="last").to_numpy()[ended].any():
            surprise = pairs
    moment, distinct = pd.factorize(time)
    if people.max() == 1 and pd.Index(cluster * len(distinct) + moment).is_unique:
        alike = np.bincount(moment)
        tie = alike @ (alike - 1) / len(time) ** 2
        surprise = max(surprise, tie * (sizes @ (sizes - 1)) / 2)
    given = rows.merged_into
    if surprise > _SURPRISE or _has_start_column(data, rows.kept, cluster[given], time[given]):
        raise InputError(
            f"The rows of each {rows.design_names['cluster']!r} look like one person's periods, "
            "but time= needs one row for each person. Name each period's start with entry=. Or "
            "give the treatment and covariates as they were at the start, the time from then to "
            "the first event or the end of follow-up, and how it ended."
        )
