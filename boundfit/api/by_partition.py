"""`confounding_bounds` on a frame that is never read whole: Dask's, or a wide one in memory."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boundfit.api.assembly import describe, require_free_names
from boundfit.core.errors import InputError, NotEstimableError
from boundfit.data.census import Census, Sifting, is_numbers
from boundfit.data.chunks import ChunkReader
from boundfit.data.columns import find_column
from boundfit.data.formula import PatsyFormula
from boundfit.data.frames import MOST_VALUES_AT_ONCE, as_pandas, is_dask, loaded
from boundfit.data.layout import IMPUTATION_COLUMNS, matching_headers
from boundfit.data.partitions import Partitions
from boundfit.data.roles import Request, Roles
from boundfit.data.study import Study
from boundfit.estimators.partitioned.passes import StraysError, TooFewError
from boundfit.estimators.partitioned.standardise import standardise_by_partition
from boundfit.inference.effects import Standardised
from boundfit.inference.resampling import Inference
from boundfit.presentation.description import Description

_MOST_SAMPLES = 4
_DESIGN = ("weights", "frequency", "cluster", "offset")

Partitioned = tuple[Study, Standardised, Description]


def fit_by_partition(
    data: Any, request: Request, inference: Inference, others: dict[str, Any]
) -> tuple[Any, Partitioned | None]:
    """The frame; and the sample, the fit and its description, unless it takes the usual route.

    `others` are the options that cannot run by partition. A small Dask frame is its own sample.
    """
    given = [name for name, value in others.items() if value is not None]
    given += [name for name in ("time", "strata") if getattr(request, name) is not None]
    given += [
        r for r in _DESIGN if np.ndim(getattr(request, r)) or hasattr(getattr(request, r), "dask")
    ]
    if not is_dask(data):
        if given or not isinstance(request.formula, str | None):
            return data, None
        data = top = as_pandas(data, "data")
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
    partitions, sifting = _read_roles(data, top.iloc[:0], request, inference)
    if not is_dask(data) and len(data) * len(partitions.headers) <= MOST_VALUES_AT_ONCE:
        return data, None
    census = Census.of(partitions, sifting)
    if census.chances is None:
        return (census.sample(partitions) if is_dask(data) else data), None
    for _ in range(_MOST_SAMPLES):
        reader = ChunkReader.of(census, census.sample(partitions))
        require_free_names(reader.sample)
        try:
            return data, _fit(partitions, reader, inference)
        except StraysError as strays:
            census = census.also(strays.args[0])
        except TooFewError:
            if is_dask(data):
                raise
            return data, None
    raise NotEstimableError(
        "The model has more rare combinations of its terms than a sample can hold.",
        "Merge rare levels, or use fewer interactions.",
    )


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


def _fit(partitions: Partitions, reader: ChunkReader, inference: Inference) -> Partitioned:
    fit, counts, units = standardise_by_partition(partitions, reader, inference)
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
