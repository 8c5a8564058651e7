"""Draw a picture's tables with matplotlib."""

from matplotlib.axes import Axes

from boundfit.core.errors import InputError
from boundfit.core.pages import PlotData
from boundfit.render import curves, forest, surface
from boundfit.render.canvas import axes_or_new
from boundfit.render.styling import make_ratio_axis, shown

_DRAWERS = {
    "bounds": forest.draw_bounds,
    "sensitivity": curves.draw_sensitivity,
    "contour": surface.draw_contour,
    "dose": curves.draw_dose,
    "risk": curves.draw_risk,
    "overlap": curves.draw_overlap,
    "balance": forest.draw_balance,
    "identified": forest.draw_means,
    "interference": curves.draw_policies,
}
_SIZES = {
    "sensitivity": (7.2, 5.4),
    "contour": (6.4, 5.8),
    "dose": (6.4, 4.4),
    "risk": (7.0, 5.6),
    "identified": (6.4, 2.2),
    "interference": (7.6, 4.2),
}


def figure_size(data: PlotData) -> tuple[float, float]:
    if data.kind == "bounds":
        return forest.size(data)
    if data.kind == "balance":
        return 6.4, 1.5 + 0.24 * len(data.tables["rows"])
    return _SIZES.get(data.kind, (6.4, 4.0))


def draw(data: PlotData, ax: Axes | None = None) -> Axes:
    if not isinstance(ax, Axes | None):
        raise InputError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
    ax = axes_or_new(ax, figure_size(data))
    for axis in data.log_axes:
        make_ratio_axis(ax, axis)
    ax.set_xlabel(shown(data.labels["x"], 60, lines=3))
    ax.set_ylabel(shown(data.labels["y"], 40, lines=3))
    _DRAWERS[data.kind](data, ax)
    return ax
