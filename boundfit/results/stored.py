"""Results read back by `from_json`. They have their tables, but no rows or replicates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, NoReturn

import pandas as pd

from boundfit.core.arguments import one_of
from boundfit.core.errors import NotEstimableError
from boundfit.core.pages import PlotData, Summary
from boundfit.presentation.description import NO_EFFECT
from boundfit.results import documents
from boundfit.results.bounded import MOST_TIPPING_CONTRASTS, BoundsTable
from boundfit.results.effect import EffectResult

# What a fit has and its stored copy lacks.
NOT_STORED = {
    "model": "the fitted model",
    "diagnostics": "the diagnostics",
    "benchmark": "benchmarks",
    "negative_control": "a negative control",
    "counts": "the counts",
    "balance": "the balance",
    "time_lost": "the time lost",
    "confidence_band": "a simultaneous band",
    "sensitivity": "bounds at another limit",
    "at": "other shares",
    "coefficients": "the coefficients",
}


@dataclass(frozen=True, eq=False, repr=False)
class _Stored(EffectResult):
    _stored: documents.Document

    @property
    def versions(self) -> dict[str, str]:
        """The versions of boundfit, Python and the libraries that wrote it."""
        return dict(self._stored.versions)

    def tidy(self) -> pd.DataFrame:
        """The table that the fit's `tidy` gave."""
        return self._stored.table.copy()

    def tipping_point(
        self, null: Any = None, *, term: str | None = None, edge: str | None = None
    ) -> pd.DataFrame:
        """The fit's tipping points against no effect.

        Parameters
        ----------
        null
            Any value but no effect needs a refit.
        term
            One of the table's contrasts. By default all of them.
        edge
            Any but that of the main limit needs a refit.
        """
        if self.assumption.along(edge, self.description.outcome_range) is not self.assumption:
            self._needs_refit("a tipping point on the other edge")
        if (points := self._stored.tipping_points) is None:
            many = f" of more than {MOST_TIPPING_CONTRASTS} contrasts" * bool(self._stored.methods)
            self._needs_refit(f"tipping points{many}")
        terms = list(dict.fromkeys(points["term"]))
        terms = terms if term is None else [one_of(term, "term", terms)]
        if null is not None and (term is None or null != NO_EFFECT.get(term, 0)):
            self._needs_refit("a tipping point against another value")
        return points[points["term"].isin(terms)].reset_index(drop=True)

    def __getattr__(self, name: str) -> NoReturn:
        if name in NOT_STORED:
            self._needs_refit(NOT_STORED[name])
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def _needs_refit(self, wanted: str) -> NoReturn:
        seed = "" if self.seed is None else f", with seed={self.seed} for the same numbers"
        raise NotEstimableError(
            f"A stored result has no rows or replicates, so it cannot give {wanted}. "
            f"Refit it{seed}."
        )

    def _tipping_points(self) -> pd.DataFrame | None:
        return self._stored.tipping_points

    def _versions(self) -> dict[str, str]:
        return self.versions


class StoredBounds(_Stored, BoundsTable):
    """Bounds read back by `from_json`.

    It has the fit's summary, `tidy`, `tipping_point`, plots of its table, and `report`. Whatever
    needs the rows or the replicates says to refit.
    """

    @property
    def methods(self) -> list[str]:
        """The methods whose bounds depend on the limits."""
        return list(self._stored.methods)

    def _among(self, groups: Sequence[tuple[Any, ...]]) -> NoReturn:
        self._needs_refit(NOT_STORED["sensitivity"])


class StoredEffects(_Stored):
    """An identified effect, or effects under interference, read back by `from_json`.

    It has the fit's summary, `tidy`, any tipping points, its default plot, and `report`.
    """

    def _summary(self) -> Summary:
        assert self._stored.summary is not None
        return self._stored.summary

    def _plots(self) -> dict[str, Callable[..., PlotData]]:
        plot = self._stored.plot
        assert plot is not None
        return {plot.kind: lambda: plot}


def from_json(source: str | PathLike[str]) -> StoredBounds | StoredEffects:
    """Read a result that `to_json` stored, in this release or any earlier one.

    Parameters
    ----------
    source
        The file's name, or the JSON text itself.

    Returns
    -------
    StoredBounds or StoredEffects
        It prints the same summary, and has `tidy`, `tipping_point`, `plot` and `report`.

    Examples
    --------
    >>> from boundfit import confounding_bounds, simulate_antihistamine
    >>> children = simulate_antihistamine()
    >>> fit = confounding_bounds(children, treatment="antihistamine", outcome="asthma", bounds=2)
    >>> from_json(fit.to_json()).tidy().equals(fit.tidy())
    True
    """
    document = documents.read(source)
    kind = StoredBounds if document.kind == "bounds" else StoredEffects
    return kind(document.description, document.assumption, document)
