"""Counts with person-time, read as rates: each row's own, weighted by its time at risk."""

import math
from dataclasses import replace

import numpy as np

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, listed
from boundfit.data.clock import Clock
from boundfit.data.columns import plain
from boundfit.data.roles import Request
from boundfit.data.rows import Rows
from boundfit.data.sampling import Sampling
from boundfit.data.variables import Outcome

PER = 1_000
# Up to this many values, none of them large, could be causes of an event.
_FEW_VALUES = 10
_STRETCHES, _SPARSEST = 200, 3


def gives_rates(request: Request, outcome: Outcome) -> bool:
    counted = outcome.kind != "binary" or request.family_name == "poisson"
    return request.time is not None and request.horizon is None and counted


def as_rates(
    rows: Rows, outcome: Outcome, y: Array, clock: Clock, request: Request
) -> tuple[Rows, Outcome, Array]:
    values, name = np.unique(y), rows.design_names["time"]
    stated = request.family is not None or request.outcome_range is not None
    if not stated and len(values) <= min(_FEW_VALUES, len(rows.kept) / 10):
        raise InputError(
            f"{outcome.name!r} holds {listed(map(plain, values))}, which may be causes or counts.",
            "For risks, name the event with event=. For rates, give outcome_range=(0, math.inf).",
        )
    if (y % 1).any() or y.min() < 0 or "offset" in rows.extras or request.censored is not None:
        raise InputError(
            f"With time= and no event, the outcome {outcome.name!r} must count events in that "
            "person-time, and there is no offset= or censored=."
        )
    time, entry = clock.read(rows.extras["time"], rows.extras.get("entry"))
    if (time := time if entry is None else time - entry).min() <= 0:
        raise InputError(
            f"time {name!r} is person-time, so it must be positive, but holds {time.min():g}.",
            "Leave out the rows that have none.",
        )
    per = f"person-{clock.unit}" if clock.unit not in (None, "age") else f"units of {name}"
    rate = Outcome(outcome.name, "continuous", (0.0, np.inf), per=f"{PER:,} {per}")
    sampling, rows = rows.sampling, replace(rows, extras=rows.extras | {"person_time": time})
    if not _is_table(rows, outcome):
        return (
            replace(rows, sampling=replace(sampling, weight=sampling.weight * time)),
            rate,
            PER * y / time,
        )
    # Each event is a unit, among so many short stretches without one that the counts are Poisson.
    unit, struck = (time / np.maximum(y, 1)).min() / _STRETCHES, np.flatnonzero(y)
    row, quiet = np.append(np.arange(len(y)), struck), time / unit - y
    people = np.append(np.rint(quiet), y[struck])
    split = replace(
        rows,
        frame=rows.frame.take(row).reset_index(drop=True),
        extras={role: values[row] for role, values in rows.extras.items()},
        sampling=Sampling(np.append(quiet, y[struck]) / people, people),
    )
    return split, rate, (np.arange(len(row)) >= len(y)) * PER / unit


def _is_table(rows: Rows, outcome: Outcome) -> bool:
    """Whether each row is the only one of its kind, in a cross of the treatment and covariates."""
    cells = rows.frame.drop(columns=[outcome.name])
    return (
        rows.design_names.keys() <= {"time", "entry"}
        and math.prod(cells.nunique().tolist()) <= _SPARSEST * len(rows.kept)
        and len(cells.drop_duplicates()) == len(rows.kept)
        and cells.nunique().max() <= max(len(rows.kept) / 2, 2)
    )
