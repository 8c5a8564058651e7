"""What every result that holds an effect can do."""

import platform
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from inspect import signature
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

from boundfit.core.arguments import one_of
from boundfit.core.errors import InputError, did_you_mean, listed
from boundfit.core.files import write_text
from boundfit.core.pages import PlotData, Summary
from boundfit.core.version import VERSION
from boundfit.limits.assumption import Assumption
from boundfit.presentation.description import Description
from boundfit.render.summaries import as_html, as_text
from boundfit.results import documents
from boundfit.results.withholding import require_no_small_cell

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LIBRARIES = ("numpy", "pandas", "scipy", "patsy", "statsmodels", "scikit-learn", "matplotlib")


@dataclass(frozen=True, eq=False, repr=False)
class EffectResult(ABC):
    """One table of effects, which prints, plots, reports and stores itself.

    Attributes
    ----------
    description
        The question, the data and the model.
    assumption
        The limit on unmeasured confounding, if there is one, and where it came from.
    """

    description: Description
    assumption: Assumption

    @property
    def gamma(self) -> float | None:
        """The size of the main limit, such as Γ, or None if no limit was given."""
        return self.assumption.gamma

    @property
    def limits(self) -> dict[str, float]:
        """The size of each limit by its name, such as "odds_ratio", with the main one first."""
        return {limit.name: size for limit, size in self.assumption.sizes.items()}

    @property
    def n(self) -> int | None:
        """The number of rows used."""
        return self.description.n

    @property
    def seed(self) -> int | None:
        """The seed that was given or drawn. Passing it again gives the same numbers."""
        return self.description.seed

    @property
    def doubts(self) -> tuple[str, ...]:
        """How the model failed its checks. With any, no confident conclusion is drawn."""
        return self.description.doubts

    @abstractmethod
    def tidy(self) -> pd.DataFrame:
        """The table."""

    def plot(self, kind: str | None = None, *, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw the result, and return the matplotlib axes.

        Parameters
        ----------
        kind
            For bounds: "bounds", "sensitivity", "contour", "dose", "risk", "overlap" or "balance".
            By default the bounds; the curves for a dose or over time; or, with no limit, the bounds
            against Γ. Other results have one picture.
        ax
            Axes to draw on.
        **options
            What that kind of plot takes, such as `term="difference"`; see docs/plots.md.
        """
        from boundfit.render.drawing import draw

        return draw(self._plot_data(kind, **options), ax)

    def report(self, path: str | PathLike[str] | None = None, *, format: str | None = None) -> str:
        """A self-contained report, with a paragraph for a paper and no row of the data.

        Parameters
        ----------
        path
            A file to write it to.
        format
            "html" or "markdown". By default it follows the file's extension, or is "html".

        Returns
        -------
        str
            The report's text.
        """
        from boundfit.render.report import write_report

        return write_report(self._shareable()._report, path, format)

    def to_json(self, path: str | PathLike[str] | None = None) -> str:
        """The numbers and settings, with no row of the data, in a format that `from_json` reads.

        Parameters
        ----------
        path
            A file to write it to.

        Returns
        -------
        str
            The JSON text.
        """
        text = documents.write(self._shareable()._document())
        if path is not None:
            write_text(path, text)
        return text

    def __repr__(self) -> str:
        return as_text(self._summary())

    def _repr_html_(self) -> str:
        return as_html(self._summary())

    @abstractmethod
    def _summary(self) -> Summary: ...

    @abstractmethod
    def _plots(self) -> dict[str, Callable[..., PlotData]]:
        """Each kind of picture, with the default first."""

    def _plot_data(self, kind: str | None = None, **options: Any) -> PlotData:
        plots = self._plots()
        kind = next(iter(plots)) if kind is None else one_of(kind, "kind", plots)
        known = list(signature(plots[kind]).parameters)
        for name in options.keys() - known:
            raise InputError(
                f"The {kind!r} plot has no option {name!r}.{did_you_mean(name, known)} It takes "
                f"{listed(known, 12) or 'none'}. Style it through the axes that it returns."
            )
        return plots[kind](**options)

    def _shareable(self) -> "EffectResult":
        require_no_small_cell(self.description)
        return self

    def _tipping_points(self) -> pd.DataFrame | None:
        """Those against no effect, if there are any and they are quick to find."""
        return None

    def _versions(self) -> dict[str, str]:
        libraries = {name: version(name) for name in _LIBRARIES}
        return {"boundfit": VERSION, "Python": platform.python_version(), **libraries}

    def _report(self, image_format: str) -> dict[str, Any]:
        from boundfit.presentation.report import summary_report

        pages = self.tidy(), self._summary(), self._plot_data(), self._versions()
        return summary_report(self.description, self.assumption, *pages, image_format)

    def _document(self) -> documents.Document:
        return self._stored_as("effects", summary=self._summary(), plot=self._plot_data())

    def _stored_as(self, kind: str, **parts: Any) -> documents.Document:
        shared = self._versions(), self.description, self.assumption, self.tidy()
        return documents.Document(kind, *shared, self._tipping_points(), **parts)
