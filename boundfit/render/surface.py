"""The contour plot: the bound nearer to the null, over Γ and κ."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from boundfit.core.pages import PlotData
from boundfit.render.canvas import BLUE, GREY, VERMILION
from boundfit.render.styling import INK, RatioLocator, draw_marks, key, legend_below

_SHADE = 0.12
_DASHED = (0, (4, 2))


def draw_contour(data: PlotData, ax: Axes) -> None:
    grid, labels, null = data.tables["grid"], data.labels, data.null or 0.0
    bound, limit = (
        grid.pivot(index="exposure_limit", columns="gamma", values=name)
        for name in ("bound", "limit")
    )
    x, y = bound.columns.to_numpy(), bound.index.to_numpy()
    ax.set(xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))
    entries: list[tuple[Artist, str]] = [(key(BLUE, linewidth=0.8), labels["contours"])]
    if levels := _levels(grid["bound"], null):
        lines = ax.contour(x, y, bound, levels, colors=BLUE, linewidths=0.8, linestyles="solid")
        ax.clabel(lines, fmt="%g", fontsize="small")
    reached = grid["bound"][grid["reached"]]
    if len(reached) and (reached != null).any():
        span = [min(reached.min(), null), max(reached.max(), null)]
        ax.contourf(x, y, bound, span, colors=VERMILION, alpha=_SHADE, zorder=0)
    for values, name, width, dashes in (
        (bound, "tipping", 2.0, "solid"),
        (limit, "tipping_conf", 1.4, _DASHED),
    ):
        if values.min(axis=None) < null < values.max(axis=None):
            ax.contour(
                x, y, values, [null], colors=VERMILION, linewidths=width, linestyles=[dashes]
            )
            entries.append((key(VERMILION, linewidth=width, linestyle=dashes), labels[name]))
    draw_marks(ax, data.tables["marks"])
    for point in data.tables["assumed"].itertuples():
        ax.plot(point.gamma, point.exposure_limit, "D", color=INK, zorder=4)
        entries.append((key(marker="D", linestyle=""), "assumed Γ and κ"))
    entries.append((key(GREY, linestyle=(0, (1, 2))), labels["benchmarks"]))
    legend_below(ax, entries, columns=1, width=75)


def _levels(values: Any, null: float) -> list[float]:
    """Round values within the surface's range, apart from the null, which has its own line."""
    low, high = values.min(), values.max()
    locator = RatioLocator() if 0 < 4 * low < high else MaxNLocator(8, steps=[1, 2, 2.5, 5, 10])
    ticks = locator.tick_values(low, high)
    # A line that only clips the far corner has no room for its label.
    low, high = values.quantile([0.02, 0.98])
    return [tick for tick in ticks if low < tick < high and not np.isclose(tick, null, atol=0)]
