"""The contour plot: the bound nearer to the null, over the limits on both edges."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from boundfit.core.pages import PlotData
from boundfit.render.canvas import BLUE, GREY, VERMILION
from boundfit.render.styling import INK, RatioLocator, key, legend_below, shown, spread_apart

_SHADE = 0.12
_DASHED = (0, (4, 2))


def draw_contour(data: PlotData, ax: Axes) -> None:
    grid, labels, null = data.tables["grid"], data.labels, data.null or 0.0
    bound, limit = (grid.pivot(index="y", columns="x", values=name) for name in ("bound", "limit"))
    x, y = bound.columns.to_numpy(), bound.index.to_numpy()
    for axis, ticks in data.tables["ticks"].groupby("axis"):
        getattr(ax, f"set_{axis}ticks")(ticks["at"], ticks["label"])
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
    marks = data.tables["marks"]
    ax.plot(marks["x"], marks["y"], "o", color=INK, markersize=3.5, clip_on=False, zorder=4)
    _label_points(ax, marks[marks["label"] != ""])
    for point in data.tables["assumed"].itertuples():
        ax.plot(point.x, point.y, "D", color=INK, mfc="white", mew=1.5, clip_on=False, zorder=5)
        entries.append((key(marker="D", linestyle="", mfc="white", mew=1.5), labels["assumed"]))
    entries.append((key(marker="o", linestyle="", markersize=3.5), labels["benchmarks"]))
    legend_below(ax, entries, columns=1, width=75)


def _label_points(ax: Axes, marks: Any) -> None:
    """To the right of each, moved apart in height, with a line back to it."""
    marks, (low, high) = marks.sort_values("y"), ax.get_ylim()
    heights = spread_apart((marks["y"].to_numpy() - low) / (high - low), 0.045) + 0.015
    for mark, height in zip(marks.itertuples(), heights, strict=True):
        ax.annotate(
            shown(mark.label, 18),
            (mark.x, mark.y),
            (mark.x + 0.03 * np.ptp(ax.get_xlim()), low + height * (high - low)),
            arrowprops={"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "relpos": (0, 0.5)},
            va="center",
            size="small",
            bbox={"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5},
        )


def _levels(values: Any, null: float) -> list[float]:
    """Round values within the surface's range, apart from the null, which has its own line."""
    # The corner with no limit on either edge can be all but infinite.
    low, high = values.quantile([0, 0.8] if values.iloc[0] < values.iloc[-1] else [0.2, 1])
    locator = RatioLocator() if 0 < 4 * low < high else MaxNLocator(8, steps=[1, 2, 2.5, 5, 10])
    ticks = locator.tick_values(low, high)
    return [tick for tick in ticks if low < tick < high and not np.isclose(tick, null, atol=0)]
