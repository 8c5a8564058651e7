"""`confounding_bounds` on a frame that is never read whole: Dask's, or a wide one in memory."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boundfit.api.assembly import describe, require_free_names
from boundfit.api.suiting import planned
from boundfit.core.errors import BoundfitError, InputError, NotEstimableError
from boundfit.data.census import SAMPLE_ROWS, Census, Sifting, is_numbers
from boundfit.data.chunks import ChunkReader
from boundfit.data.columns import find_column, read_identifiers, require_frame
from boundfit.data.formula import PatsyFormula
from boundfit.data.frames import is_dask, loaded
from boundfit.data.layout import IMPUTATION_COLUMNS, matching_headers
from boundfit.data.partitions import Partitions
from boundfit.data.roles import Request, Roles
from boundfit.data.study import Study
from boundfit.estimators.partitioned.passes import Counts, StraysError
from boundfit.estimators.partitioned.standardise import standardise_by_partition
from boundfit.inference.effects import Standardised
from boundfit.inference.resampling import Inference
from boundfit.limits.assumption import Assumption
from boundfit.presentation.description import Description

# Rows times the columns used, beyond which a copy of them as numbers would be most of the memory.
MOST_VALUES_AT_ONCE = 2 * 10**8
# With fewer rows than this for each of a factor's levels, shrinking their effects is a real bias.
_ROWS_PER_LEVEL = 2000
_MOST_SAMPLES = 4
_IN_MEMORY = ("time", "entry", "strata", "design", "subset", "propensity")
_DESIGN = ("weights", "frequency", "cluster", "offset")

Assume = Callable[[Study], Assumption]
Partitioned = tuple[Study, Standardised, Description]


def fit_by_partition(
    data: Any, request: Request, inference: Inference, others: dict[str, Any], assume: Assume
) -> tuple[Any, Partitioned | None]:
    """The frame; and the sample, the fit and its description, unless it takes the usual route.

    `others` are the options that cannot run by partition. A small Dask frame is its own sample.
    """
    given = [name for name, value in others.items() if value is not None]
    given += [name for name in _IN_MEMORY if getattr(request, name) is not None]
    given += [
        r for r in _DESIGN if np.ndim(getattr(request, r)) or hasattr(getattr(request, r), "dask")
    ]
    if not is_dask(data):
        if given or not isinstance(request.formula, str | None):
            return data, None
        data = top = require_frame(data)
        if data.size <= MOST_VALUES_AT_ONCE and (request.formula or request.family):
            return data, None
    elif given:
        way_out = (
            "Name a column." if given[0] in _DESIGN else "Call .compute() on the columns used."
        )
        as_values = " as values" * (given[0] in _DESIGN)
        raise InputError(
            f"{given[0]}={as_values} cannot run by partition on a Dask frame.", way_out
        )
    else:
        top = data._meta
    try:
        partitions, sifting = _read_roles(data, top.iloc[:0], request, inference)
        if not is_dask(data) and not _gains(data, partitions, sifting):
            return data, None
        census = Census.of(partitions, sifting)
        if census.chances is not None:
            return data, _fit_from_samples(partitions, census, inference, assume)
    except BoundfitError:
        # In memory the usual route can do more, and its errors are about all the rows.
        if is_dask(data):
            raise
        return data, None
    return (census.sample(partitions) if is_dask(data) else data), None


def _fit_from_samples(
    partitions: Partitions, census: Census, inference: Inference, assume: Assume
) -> Partitioned:
    for _ in range(_MOST_SAMPLES):
        reader = ChunkReader.of(census, rows := census.sample(partitions))
        require_free_names(reader.sample)
        inference = planned(
            inference, assume(reader.sample), reader.sample.outcome, reader.sample.has_offset
        )
        try:
            return _described(
                reader, inference, *standardise_by_partition(partitions, reader, rows, inference)
            )
        except StraysError as strays:
            census = census.also(strays.args[0])
    raise NotEstimableError(
        "The model has more rare combinations of its terms than a sample can hold.",
        "Merge rare levels, or use fewer interactions.",
    )


def _gains(data: pd.DataFrame, partitions: Partitions, sifting: Sifting) -> bool:
    """Whether a frame in memory is too wide, or has too large a factor for the default."""
    if len(data) * len(partitions.headers) > MOST_VALUES_AT_ONCE:
        return True
    labels = (header for header, name in partitions.headers.items() if name in sifting.labelled)
    most = max((len(read_identifiers(data[header]).cat.categories) for header in labels), default=0)
    stated = sifting.roles.formula or sifting.roles.request.family
    return not stated and most * _ROWS_PER_LEVEL > len(data) > SAMPLE_ROWS


def _read_roles(
    data: Any, top: pd.DataFrame, request: Request, inference: Inference
) -> tuple[Partitions, Sifting]:
    """From the columns' names and types alone."""
    for name in IMPUTATION_COLUMNS.intersection(top.columns):
        raise InputError(
            f"{name!r} numbers imputations, which cannot be pooled by partition.",
            "If the frame holds only one, drop that column.",
        )
    roles = Roles.of(top, request)
    design = {
        role: find_column(top, getattr(request, role), role).name
        for role in _DESIGN
        if getattr(request, role) is not None
    }
    modelled = [roles.outcome, *roles.treatments, *roles.covariates]
    headers = {
        matching_headers(top.columns, name)[0]: name for name in [*modelled, *design.values()]
    }
    types = data.iloc[:1] if isinstance(data, pd.DataFrame) else top
    labelled = {
        n
        for header, n in headers.items()
        if n in modelled and not is_numbers(loaded(types[header]))
    }
    if isinstance(roles.formula, PatsyFormula):
        labelled |= roles.formula.labelled
    roles = replace(roles, request=replace(request, formula=roles.formula))
    partitions = Partitions(data, headers, inference.n_jobs, inference.progress)
    return partitions, Sifting(roles, design, frozenset([*labelled, *roles.by]))


def _described(
    reader: ChunkReader, inference: Inference, fit: Standardised, counts: Counts, units: int
) -> Partitioned:
    sample, census = reader.sample, reader.census
    note = (
        f"The estimates use every row. The model was chosen and checked on a sample of "
        f"{len(reader.sampled):,}, which the diagnostics and benchmarks describe."
    )
    about = describe([sample], [fit], inference, [note])
    missing = {**census.missing}
    for name, count in counts.unknown.items():
        missing[name] = missing.get(name, 0) + count
    about = replace(
        about,
        n=counts.rows,
        people=int(counts.people),
        n_given=int(census.starts[-1]),
        missing=missing,
        clusters=about.clusters and units,
        sizes=about.sizes and tuple(map(tuple, counts.sizes.astype(int).tolist())),
    )
    return sample, fit, about
