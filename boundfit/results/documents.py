"""A result's numbers and settings as a JSON document, and each older format's way up to this one.

Files in every format must open in every later release. So fields are listed here by name, not read
off the classes; a new field needs a default, and a change of meaning needs a new version.
"""

import itertools
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from boundfit.core.errors import InputError
from boundfit.core.files import read_bytes
from boundfit.core.pages import PlotData, Summary
from boundfit.estimators.interference.policies import TERMS
from boundfit.limits.assumption import Assumption
from boundfit.limits.limit import LIMITS, RATIO
from boundfit.limits.methods import BOUNDING, Method
from boundfit.presentation.description import NUMBERS, RESERVED_COLUMNS, TIME, Description
from boundfit.results import stored_format as spelt
from boundfit.results.stored_format import (
    COUNT,
    FLAG,
    LABEL,
    LABELS,
    NUMBER,
    TEXT,
    TEXTS,
    WHOLE,
    Codec,
    optional,
    read_field,
    require,
    such_that,
)
from boundfit.results.withholding import FEWEST_PEOPLE

FORMAT, VERSION = "boundfit-result", 2
MAX_BYTES = 50_000_000
DESCRIPTION_FIELDS = {
    "treatment": such_that(TEXTS, len, "a name"),
    "levels": LABELS,
    "reference": WHOLE,
    "continuous": FLAG,
    "outcome": TEXT,
    "kind": spelt.one_of("binary", "count", "continuous"),
    "outcome_range": spelt.sequence(NUMBER, 2),
    "event": LABEL,
    "threshold": optional(NUMBER),
    "model": TEXT,
    "covariates": TEXTS,
    "target": spelt.one_of("all", "treated", "untreated", "overlap", "outside"),
    "by": LABELS,
    "groups": spelt.sequence(LABELS),
    "n": optional(COUNT),
    "people": optional(COUNT),
    "n_given": optional(COUNT),
    "missing": spelt.mapping(WHOLE),
    "design": spelt.mapping(TEXT),
    "clusters": optional(COUNT),
    "imputations": COUNT,
    "n_boot": COUNT,
    "conf_level": such_that(NUMBER, lambda level: 0 < level < 1, "a level between 0 and 1"),
    "seed": optional(WHOLE),
    "linearised": FLAG,
    "measure": spelt.one_of(None, "rate", "time lost", "restricted mean survival"),
    "unit": optional(TEXT),
    "labels": spelt.mapping(TEXT),
    "notes": TEXTS,
    "doubts": TEXTS,
    "sizes": spelt.sequence(
        spelt.sequence(such_that(COUNT, lambda size: size >= FEWEST_PEOPLE, "no small cell"))
    ),
}
_DESCRIPTION = spelt.record(
    Description,
    DESCRIPTION_FIELDS,
    added=("doubts", "sizes", "linearised", "measure", "unit", "labels"),
)
_METHOD = spelt.one_of(*(method.value for method in Method))
_VERSIONS = spelt.mapping(TEXT)
# The name of κ among the limits. Any other is that of a `Limit`.
_EXPOSURE = "exposure_ratio"
SOURCE_FIELDS = {
    "origin": TEXT,
    "statements": TEXTS,
    "bias_sign": spelt.one_of(None, -1, 0, 1),
    "graph": optional(TEXT),
}
_SOURCE = spelt.record(dict, SOURCE_FIELDS)
_TIMES = spelt.sequence(NUMBER)
_ROWS = spelt.sequence(TEXTS)


def _holds_estimates(rows: Sequence[Sequence[str]]) -> bool:
    return len({*map(len, rows)}) == 1 and "estimate" in rows[0][1:]


_SUMMARY = spelt.record(
    Summary,
    {
        "title": TEXT,
        "facts": such_that(
            spelt.sequence(spelt.sequence(TEXT, 2)), lambda f: "Assumed" in dict(f), "an assumption"
        ),
        "lead": TEXTS,
        "tables": such_that(
            spelt.sequence(such_that(_ROWS, _holds_estimates, "estimates")), len, "a table"
        ),
        "closing": TEXTS,
    },
)
# For each kind of picture: its table, that table's columns, and its other labels.
_PICTURES = {
    "identified": ("rows", ["label", "estimate", "conf_low", "conf_high"], []),
    "interference": ("curves", ["series", "share", *NUMBERS], ["bounds", "interval"]),
}


def _can_be_drawn(plot: PlotData) -> bool:
    name, columns, labels = _PICTURES[plot.kind]
    table = plot.tables.get(name, pd.DataFrame())
    complete = {*columns} <= {*table} and {"x", "y", "caption", *labels} <= {*plot.labels}
    return complete and {*table.get("series", ())} <= {*TERMS}


_PLOT_FIELDS = {
    "kind": spelt.one_of(*_PICTURES),
    "labels": spelt.mapping(TEXT),
    "tables": spelt.mapping(spelt.frame()),
    "null": optional(NUMBER),
    "log_axes": spelt.one_of(""),
}
_PLOT = such_that(spelt.record(PlotData, _PLOT_FIELDS), _can_be_drawn, "a whole picture")


@dataclass(frozen=True)
class Document:
    """`kind` "bounds" has `methods`. "effects" has its `summary` and `plot`, ready to show."""

    kind: str
    versions: dict[str, str]
    description: Description
    assumption: Assumption
    table: pd.DataFrame
    tipping_points: pd.DataFrame | None
    methods: tuple[str, ...] = ()
    summary: Summary | None = None
    plot: PlotData | None = None


def _parts(kind: str, about: Description) -> dict[str, Codec]:
    if kind == "effects":
        tables = {
            "table": spelt.frame("method", "term", *NUMBERS),
            "tipping_points": optional(spelt.frame("method", "term", "gamma")),
        }
        return tables | {"summary": _SUMMARY, "plot": _PLOT}
    tidy, tipping = _tables(about)
    return {"methods": spelt.sequence(_METHOD), "table": tidy, "tipping_points": tipping}


def write(document: Document) -> str:
    about, assumption = document.description, document.assumption
    limits = {limit.name: size for limit, size in assumption.sizes.items()}
    limits[_EXPOSURE] = assumption.exposure_limit
    stored = {
        "format": FORMAT,
        "format_version": VERSION,
        "kind": document.kind,
        "versions": document.versions,
        "description": _DESCRIPTION.write(about),
        "times": _TIMES.write(about.times if about.horizon is None else [about.horizon]),
        "limits": {kind: NUMBER.write(v) for kind, v in limits.items() if v is not None},
        "source": _SOURCE.write(assumption),
    }
    for name, codec in _parts(document.kind, about).items():
        stored[name] = codec.write(getattr(document, name))
    return json.dumps(stored, allow_nan=False, indent=1) + "\n"


def read(source: Any) -> Document:
    stored = _parse(source)
    if not (isinstance(stored, dict) and stored.get("format") == FORMAT):
        raise InputError("This JSON is not a result that boundfit's to_json() wrote.")
    try:
        version = read_field(stored, "format_version", WHOLE)
        require(version >= 1, "a format version", version)
        if version <= VERSION:
            return _read(_from_version_1(stored) if version == 1 else stored)
    except (spelt.DamagedError, OverflowError, RecursionError) as error:
        raise InputError(f"The stored result is damaged: {error}. Store the fit again.") from None
    raise InputError(
        f"This result has format version {version}, and this boundfit reads up to version "
        f"{VERSION}. Upgrade boundfit."
    )


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    """It held only bounds, with the horizon in its description and the limits in `assumption`."""
    about, source = (
        read_field(stored, name, spelt.OBJECT) for name in ("description", "assumption")
    )
    horizon = read_field(about, "horizon", spelt.AS_IT_IS)
    fields = {RATIO.name: "gamma", _EXPOSURE: "exposure_limit"}
    limits = {kind: read_field(source, name, spelt.AS_IT_IS) for kind, name in fields.items()}
    return stored | {
        "kind": "bounds",
        "times": [] if horizon is None else [horizon],
        "limits": {kind: value for kind, value in limits.items() if value is not None},
        "source": source,
    }


def _read(stored: dict[str, Any]) -> Document:
    kind = read_field(stored, "kind", spelt.one_of("bounds", "effects"))
    about, times = (
        read_field(stored, "description", _DESCRIPTION),
        read_field(stored, "times", _TIMES),
    )
    require(
        all(about.groups) or not about.by, "a value of each by column in every group", about.groups
    )
    if about.by[-1:] != (TIME,) or about.times != tuple(times):
        require(len(times) < 2, "the times of its table", times)
        about = replace(about, horizon=times[0] if times else None)
    require(not RESERVED_COLUMNS.intersection(about.by), "other by columns", about.by)
    assumption = _read_assumption(stored, about)
    parts = {name: read_field(stored, name, codec) for name, codec in _parts(kind, about).items()}
    document = Document(kind, read_field(stored, "versions", _VERSIONS), about, assumption, **parts)
    if kind == "bounds":
        _require_coherent_bounds(document)
    _require_order(document.table, about)
    return document


def _read_assumption(stored: dict[str, Any], about: Description) -> Assumption:
    limits = read_field(stored, "limits", spelt.mapping(NUMBER))
    # A limit that was passed over would leave the bounds without their assumption.
    least = {name: limit.none for name, limit in LIMITS.items()} | {_EXPOSURE: 1}
    require(limits.keys() <= least.keys(), f"limits among {[*least]}", limits)
    for name, size in limits.items():
        require(size >= least[name], f"a limit of at least {least[name]:g}", size)
    source = read_field(stored, "source", _SOURCE) | {"exposure_limit": limits.pop(_EXPOSURE, None)}
    assumption = Assumption.of({LIMITS[name]: size for name, size in limits.items()}, **source)
    return assumption.for_outcome(about.outcome_range)


def _require_coherent_bounds(document: Document) -> None:
    about, methods, tidy = document.description, document.methods, document.table
    require(len(about.levels) > 1, "two or more levels", about.levels)
    require(0 <= about.reference < len(about.levels), "a reference level", about.reference)
    require(
        {len(group) for group in about.groups} == {len(about.by)},
        "a value of each by column in every group",
        about.groups,
    )
    require((about.n is None) == (about.n_given is None), "both counts of rows", about.n)
    in_order = tuple(method.value for method in BOUNDING if method in methods)
    require(methods and methods == in_order, "methods that give bounds", methods)
    tabled = [Method.UNCONFOUNDED.value, *(methods if document.assumption.sizes else ())]
    tabled += {Method.TWO_PHASE.value} & set(tidy["method"])
    _require_rows(tidy, about, tabled, ("mean", *about.contrasts[::-1]))
    if (tipping := document.tipping_points) is not None:
        _require_rows(tipping, about, methods, about.contrasts[::-1])
        least, none = tipping["gamma"].min(), document.assumption.limit.none
        require((tipping["gamma"] >= none).all(), f"tipping points of at least {none:g}", least)


def _parse(source: Any) -> Any:
    text = source.lstrip("\ufeff \t\r\n") if isinstance(source, str) else ""
    contents = text if text.startswith(("{", "[")) else read_bytes(source, MAX_BYTES + 1)
    if len(contents) > MAX_BYTES:
        raise InputError(f"This is over {MAX_BYTES // 10**6} MB, which no stored result is.")
    try:
        return json.loads(contents)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"This is not the whole JSON text that to_json() wrote: {error}."
        ) from None


def _require_rows(
    table: pd.DataFrame, about: Description, methods: Iterable[str], terms: Iterable[str]
) -> None:
    """The rows must be the very ones that the description implies, in their order."""
    expected = (
        (*group, method, term, level, about.levels[about.reference])
        for group, method, term in itertools.product(about.groups, methods, terms)
        for index, level in enumerate(about.levels)
        if term == "mean" or index != about.reference
    )
    found = table.iloc[:, : len(about.by) + 4].itertuples(index=False, name=None)
    for wanted, row in itertools.zip_longest(expected, found):
        require(row == wanted, f"one row for each method and term, with {wanted} next", row)


def _require_order(tidy: pd.DataFrame, about: Description) -> None:
    """The conclusions are worded from these numbers, so they must make sense together."""
    for row in tidy.iloc[:, len(about.by) :].itertuples():
        numbers: list[Any] = [row.lower, row.estimate, row.upper]
        if about.n_boot:
            numbers = [row.conf_low, *numbers, row.conf_high]
        ordered = all(
            low <= high or math.isclose(low, high, abs_tol=1e-9)
            for low, high in itertools.pairwise(numbers)
        )
        require(
            ordered or math.isnan(row.estimate),
            "an estimate within its bounds and their interval",
            numbers,
        )


def _tables(about: Description) -> tuple[Codec, Codec]:
    """The layouts of `tidy` and of `tipping_point`."""
    term = spelt.one_of("mean", "difference", "ratio")
    keys = dict.fromkeys(about.by, LABEL)
    keys |= {"method": _METHOD, "term": term, "level": LABEL, "reference": LABEL}
    tidy = dict.fromkeys(["estimate", "lower", "upper", "conf_low", "conf_high"], NUMBER)
    tipping = dict.fromkeys(["null", "estimate", "gamma", "gamma_conf"], NUMBER)
    return spelt.table(keys | tidy), optional(spelt.table(keys | tipping))
