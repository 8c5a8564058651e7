"""A result's numbers and settings as JSON, with no row of the data, and the result read back."""

import itertools
import json
import math
import platform
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from os import PathLike
from typing import Any, NoReturn

import pandas as pd

from boundfit.arguments import one_of
from boundfit.bounds.assumption import Assumption
from boundfit.errors import InputError, NotEstimableError
from boundfit.results import stored_format as spelt
from boundfit.results.bounded import NO_EFFECT, RESERVED_COLUMNS, EffectBounds
from boundfit.results.description import Description
from boundfit.results.files import read_bytes, write_text
from boundfit.results.stored_format import (
    COUNT,
    FACTOR,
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
from boundfit.results.withholding import FEWEST_PEOPLE, shareable

MAX_BYTES = 50_000_000
# Each tipping point is a search, so a result with more contrasts is stored without them.
MOST_TIPPING_CONTRASTS = 50
_LIBRARIES = ("numpy", "pandas", "scipy", "patsy", "statsmodels", "scikit-learn", "matplotlib")

DESCRIPTION_FIELDS = {
    "treatment": such_that(TEXTS, len, "a name"),
    "levels": such_that(LABELS, lambda levels: len(levels) > 1, "two or more levels"),
    "reference": WHOLE,
    "continuous": FLAG,
    "outcome": TEXT,
    "kind": spelt.one_of("binary", "count", "continuous"),
    "outcome_range": spelt.sequence(NUMBER, 2),
    "event": LABEL,
    "threshold": optional(NUMBER),
    "horizon": optional(NUMBER),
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
    "notes": TEXTS,
    "doubts": TEXTS,
    "sizes": spelt.sequence(
        spelt.sequence(such_that(COUNT, lambda size: size >= FEWEST_PEOPLE, "no small cell"))
    ),
}
ASSUMPTION_FIELDS = {
    "gamma": optional(FACTOR),
    "origin": TEXT,
    "statements": TEXTS,
    "exposure_limit": optional(FACTOR),
    "bias_sign": spelt.one_of(None, -1, 0, 1),
    "graph": optional(TEXT),
}
_DESCRIPTION = spelt.record(Description, DESCRIPTION_FIELDS, added=("doubts", "sizes"))
_ASSUMPTION = spelt.record(Assumption, ASSUMPTION_FIELDS)
_BOUNDING = ("corollary1", "sharp", "signed")
_METHOD = spelt.one_of("unconfounded", *_BOUNDING, "two_phase")
_VERSIONS = spelt.mapping(TEXT)


@dataclass(frozen=True, eq=False, repr=False)
class StoredBounds(EffectBounds):
    """A result read back by `from_json`.

    It has the fit's summary, `tidy`, `tipping_point`, plots of its table, and `report`. Whatever
    needs the rows or the replicates says to refit.

    Attributes
    ----------
    versions
        The versions of boundfit, Python and the libraries that wrote it.
    """

    versions: dict[str, str]
    _methods: tuple[str, ...]
    _tidy: pd.DataFrame
    _tipping_points: pd.DataFrame | None

    @property
    def n(self) -> int | None:
        """The number of rows used."""
        return self.description.n

    @property
    def seed(self) -> int | None:
        """The seed, which gives the same numbers in a refit."""
        return self.description.seed

    @property
    def methods(self) -> list[str]:
        """The methods whose bounds depend on Γ."""
        return list(self._methods)

    @property
    def model(self) -> NoReturn:
        """Not stored."""
        self.needs_refit("the fitted model")

    @property
    def diagnostics(self) -> NoReturn:
        """Not stored."""
        self.needs_refit("a learner's diagnostics")

    def tidy(self) -> pd.DataFrame:
        """The table that the fit's `tidy` gave."""
        return self._tidy.copy()

    def tipping_point(self, null: Any = None, *, term: str | None = None) -> pd.DataFrame:
        """The fit's tipping points against no effect.

        Parameters
        ----------
        null
            Any value but no effect needs a refit.
        term
            "ratio" or "difference". By default both.
        """
        terms = list(NO_EFFECT) if term is None else [one_of(term, "term", NO_EFFECT)]
        if self._tipping_points is None:
            self.needs_refit(f"tipping points of more than {MOST_TIPPING_CONTRASTS} contrasts")
        if null is not None and (term is None or null != NO_EFFECT[term]):
            self.needs_refit("a tipping point against another value")
        points = self._tipping_points
        return points[points["term"].isin(terms)].reset_index(drop=True)

    def sensitivity(self, gammas: Any, *, exposure_limit: Any = None) -> NoReturn:
        """Needs a refit, for any `gammas` and `exposure_limit`."""
        self.needs_refit("bounds at another Γ")

    def benchmark(self, covariates: Any = None, *, times: Any = 1) -> NoReturn:
        """Needs a refit, for any `covariates` and `times`."""
        self.needs_refit("benchmarks")

    def report(self, path: str | PathLike[str] | None = None, *, format: str | None = None) -> str:
        """The report, without the parts that need a refit.

        Parameters
        ----------
        path
            A file to write it to.
        format
            "html" or "markdown". By default it follows the file's extension, or is "html".
        """
        from boundfit.display.report import report

        return report(self, path, format=format)

    def to_json(self, path: str | PathLike[str] | None = None) -> str:
        """The JSON text again.

        Parameters
        ----------
        path
            A file to write it to.
        """
        return to_json(self, path)

    def needs_refit(self, wanted: str) -> NoReturn:
        """Raise the error for `wanted`, which is something that was not stored."""
        seed = "" if self.seed is None else f", with seed={self.seed} for the same numbers"
        raise NotEstimableError(
            f"A stored result has no rows or replicates, so it cannot give {wanted}. Refit it "
            f"with confounding_bounds{seed}."
        )


def software_versions(result: EffectBounds) -> dict[str, str]:
    """What computed the result."""
    from boundfit import __version__

    if isinstance(result, StoredBounds):
        return dict(result.versions)
    libraries = {name: version(name) for name in _LIBRARIES}
    return {"boundfit": __version__, "Python": platform.python_version(), **libraries}


def has_tipping_points(result: EffectBounds) -> bool:
    """Whether the whole table of tipping points is to be had, and quickly."""
    if isinstance(result, StoredBounds):
        return result._tipping_points is not None
    about = result.description
    return len(about.groups) * (len(about.levels) - 1) <= MOST_TIPPING_CONTRASTS


def to_json(result: EffectBounds, path: str | PathLike[str] | None = None) -> str:
    result = shareable(result)
    tidy, tipping = _tables(result.description)
    document = {
        "format": spelt.FORMAT,
        "format_version": spelt.VERSION,
        "versions": software_versions(result),
        "description": _DESCRIPTION.write(result.description),
        "assumption": _ASSUMPTION.write(result.assumption),
        "methods": result.methods,
        "table": tidy.write(result.tidy()),
        "tipping_points": tipping.write(
            result.tipping_point() if has_tipping_points(result) else None
        ),
    }
    text = json.dumps(document, allow_nan=False, indent=1) + "\n"
    if path is not None:
        write_text(path, text)
    return text


def from_json(source: str | PathLike[str]) -> StoredBounds:
    """Read a result that `to_json` stored, in this release or any earlier one.

    Parameters
    ----------
    source
        The file's name, or the JSON text itself.

    Returns
    -------
    StoredBounds
        It prints the same summary, and has `tidy`, `tipping_point`, `plot` and `report`.

    Examples
    --------
    >>> from boundfit import confounding_bounds, simulate_antihistamine
    >>> children = simulate_antihistamine()
    >>> fit = confounding_bounds(children, treatment="antihistamine", outcome="asthma", bounds=2)
    >>> from_json(fit.to_json()).tidy().equals(fit.tidy())
    True
    """
    document = _parse(source)
    if not (isinstance(document, dict) and document.get("format") == spelt.FORMAT):
        raise InputError("This JSON is not a result that boundfit's to_json() wrote.")
    try:
        stored_version = read_field(document, "format_version", WHOLE)
        require(stored_version >= 1, "a format version", stored_version)
        if stored_version == 1:
            return _read_version_1(document)
    except (spelt.DamagedError, OverflowError, RecursionError) as error:
        raise InputError(f"The stored result is damaged: {error}. Store the fit again.") from None
    raise InputError(
        f"This result has format version {stored_version}, and this boundfit reads up to version "
        f"{spelt.VERSION}. Upgrade boundfit."
    )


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


def _read_version_1(document: dict[str, Any]) -> StoredBounds:
    about = read_field(document, "description", _DESCRIPTION)
    require(0 <= about.reference < len(about.levels), "a reference level", about.reference)
    require(
        {len(group) for group in about.groups} == {len(about.by)},
        "a value of each by column in every group",
        about.groups,
    )
    require(not RESERVED_COLUMNS.intersection(about.by), "other by columns", about.by)
    require((about.n is None) == (about.n_given is None), "both counts of rows", about.n)
    assumption = read_field(document, "assumption", _ASSUMPTION)
    methods = read_field(document, "methods", spelt.sequence(_METHOD))
    require(methods and methods == _BOUNDING[: len(methods)], f"some of {_BOUNDING}", methods)
    tidy, tipping = (
        read_field(document, name, codec)
        for name, codec in zip(("table", "tipping_points"), _tables(about), strict=True)
    )
    tabled = ["unconfounded", *(methods if assumption.gamma else ())]
    tabled += ["two_phase"] * ("two_phase" in set(tidy["method"]))
    _require_rows(tidy, about, tabled, ("mean", *NO_EFFECT))
    _require_order(tidy, about)
    if tipping is not None:
        _require_rows(tipping, about, methods, NO_EFFECT)
        require(
            (tipping["gamma"] >= 1).all(), "tipping points of at least 1", tipping["gamma"].min()
        )
    versions = read_field(document, "versions", _VERSIONS)
    return StoredBounds(about, assumption, (), versions, methods, tidy, tipping)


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
