"""Pictures of a result: `plot_data` makes a picture's tables, and `plot` draws them."""

from collections.abc import Callable
from inspect import signature
from typing import TYPE_CHECKING, Any

from boundfit.arguments import one_of
from boundfit.display.phrases import contrast_count
from boundfit.display.plots import fitted_tables, sensitivity_tables
from boundfit.display.plots.picture import MOST_SERIES, PlotData
from boundfit.errors import InputError, did_you_mean, listed
from boundfit.results.bounded import EffectBounds
from boundfit.results.stored import StoredBounds

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["PlotData", "plot", "plot_data"]

_KINDS: dict[str, Callable[..., PlotData]] = {
    "bounds": fitted_tables.bounds,
    "sensitivity": sensitivity_tables.sensitivity,
    "contour": sensitivity_tables.contour,
    "dose": fitted_tables.dose,
    "overlap": fitted_tables.overlap,
}


def plot_data(result: EffectBounds, kind: str | None = None, **options: Any) -> PlotData:
    """The tables and labels of a picture, for drawing with any library.

    Parameters
    ----------
    result
        Bounds from `confounding_bounds`, `bounds_from_means` or `from_json`.
    kind
        "bounds", "sensitivity", "contour", "dose" or "overlap". By default the bounds; a
        dose-response curve for a dose; or, with no Γ, the bounds against Γ.
    **options
        What that kind of plot takes; see docs/plots.md.

    Returns
    -------
    PlotData
        With `kind`, `labels`, `tables`, `null` and `log_axes`.
    """
    kind = _default_kind(result) if kind is None else one_of(kind, "kind", _KINDS)
    known = list(signature(_KINDS[kind]).parameters)[1:]
    for name in options:
        if name not in known:
            raise InputError(
                f"The {kind!r} plot has no option {name!r}.{did_you_mean(name, known)} It takes "
                f"{listed(known, 12)}. Style it through the axes that it returns."
            )
    return _KINDS[kind](result, **options)


def plot(
    result: EffectBounds, kind: str | None = None, *, ax: "Axes | None" = None, **options: Any
) -> "Axes":
    from boundfit.display.plots.drawing import draw

    return draw(plot_data(result, kind, **options), ax)


def _default_kind(result: EffectBounds) -> str:
    about = result.description
    if is_dose(result) and len(about.groups) <= MOST_SERIES:
        return "dose"
    few = contrast_count(about) <= MOST_SERIES
    refitted = not isinstance(result, StoredBounds)
    return "sensitivity" if result.gamma is None and few and refitted else "bounds"


def is_dose(result: EffectBounds) -> bool:
    about = result.description
    return about.continuous and len(about.treatment) == 1 and len(about.levels) > 2
