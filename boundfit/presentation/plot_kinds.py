"""Which pictures a table of bounds has, and which of them is its default."""

from collections.abc import Callable

from boundfit.core.pages import PlotData
from boundfit.presentation import contour_tables, fitted_tables, sensitivity_tables
from boundfit.presentation.phrases import contrast_count
from boundfit.presentation.selection import MOST_SERIES
from boundfit.presentation.views import BoundsView, offers

KINDS: dict[str, Callable[..., PlotData]] = {
    "bounds": fitted_tables.bounds,
    "sensitivity": sensitivity_tables.sensitivity,
    "contour": contour_tables.contour,
    "dose": fitted_tables.dose,
    "overlap": fitted_tables.overlap,
}


def default_kind(result: BoundsView) -> str:
    about = result.description
    if is_dose(result) and len(about.groups) <= MOST_SERIES:
        return "dose"
    few = contrast_count(about) <= MOST_SERIES
    refitted = offers(result, "sensitivity")
    return "sensitivity" if result.gamma is None and few and refitted else "bounds"


def is_dose(result: BoundsView) -> bool:
    about = result.description
    return about.continuous and len(about.treatment) == 1 and len(about.levels) > 2
