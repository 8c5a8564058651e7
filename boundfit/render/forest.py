"""The forest plot: bounds and intervals by method, contrast and subgroup."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from boundfit.core.pages import PlotData
from boundfit.render.canvas import BLUE, GREY
from boundfit.render.styling import INK, METHOD_STYLES, key, legend_below, shown

_LABEL_WIDTH = 50
_BAR = 7


def size(data: PlotData) -> tuple[float, float]:
    rows = data.tables["rows"]
    longest = min(max(map(len, [*rows["heading"], *rows["label"]])), _LABEL_WIDTH)
    width = 3.9 + 0.08 * longest + 0.065 * max(map(len, rows["text"]))
    return max(width, 5.6), 1.45 + 0.27 * len(_lines(rows))


def _lines(rows: pd.DataFrame) -> list[tuple[str, Any]]:
    """From the top down, each line's label and its row, which a heading lacks."""
    lines: list[tuple[str, Any]] = []
    for heading, block in rows.groupby("heading", sort=False):
        if heading:
            lines.append((heading, None))
        lines += [(row.label, row) for row in block.itertuples()]
    return lines


def draw_bounds(data: PlotData, ax: Axes) -> None:
    rows, ends = _within_reach(data)
    lines = _lines(rows)
    if ends:
        ax.set_xlim(ends)
    if data.null is not None:
        ax.axvline(data.null, color=GREY, linewidth=0.8, zorder=1)
    for height, (_, row) in enumerate(lines):
        if row is not None:
            _draw_row(ax, height, row)
    ax.set_yticks(range(len(lines)), [shown(label, _LABEL_WIDTH) for label, _ in lines])
    for label, (_, row) in zip(ax.get_yticklabels(), lines, strict=True):
        label.set_fontweight("bold" if row is None else "normal")
    ax.set_ylim(len(lines) - 0.4, -0.6)
    if not data.log_axes:
        ax.locator_params("x", nbins=6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    dot = key(marker="o", linestyle="", markerfacecolor="white", markersize=5)
    entries = [
        (dot, data.labels["estimate"]),
        (key(GREY, linewidth=_BAR, solid_capstyle="butt"), data.labels["bounds"]),
        (key(GREY, linewidth=1.2), data.labels["interval"]),
    ]
    legend_below(ax, entries, columns=1)


def _within_reach(data: PlotData) -> tuple[pd.DataFrame, tuple[float, float] | None]:
    """The rows, with any end that has no limit running off the axis; and that axis's ends."""
    rows, columns = data.tables["rows"], ["estimate", "lower", "upper", "conf_low", "conf_high"]
    there, back = (np.log, np.exp) if data.log_axes else (np.positive, np.positive)
    with np.errstate(divide="ignore"):
        values = there(rows[columns].to_numpy(dtype=float))
    if not np.isinf(values).any():
        return rows, None
    seen = np.append(values[np.isfinite(values)], there([] if data.null is None else [data.null]))
    low, high, room = seen.min(), seen.max(), np.ptp(seen) or 1.0
    reached = back(np.clip(values, low - room, high + room))
    ends = float(back(low - room / 4)), float(back(high + room / 4))
    return rows.assign(**dict(zip(columns, reached.T, strict=True))), ends


def _draw_row(ax: Axes, height: int, row: Any) -> None:
    colour, level = METHOD_STYLES[row.method][0], [height, height]
    ax.plot([row.conf_low, row.conf_high], level, color=colour, linewidth=1.2, marker="|")
    if not row.point:
        ax.plot([row.lower, row.upper], level, color=colour, linewidth=_BAR, solid_capstyle="butt")
    ax.plot(row.estimate, height, "o", color=INK, markerfacecolor="white", markersize=5)
    if row.text:
        ax.annotate(
            row.text,
            (1, height),
            (8, 0),
            xycoords=ax.get_yaxis_transform(),
            textcoords="offset points",
            va="center",
            size="small",
        )


def draw_means(data: PlotData, ax: Axes) -> None:
    """A point and an interval for each setting of an identified effect."""
    rows = data.tables["rows"]
    ax.hlines(rows.index, rows["conf_low"], rows["conf_high"], color=BLUE)
    ax.plot(rows["estimate"], rows.index, "o", color=BLUE)
    ax.set_yticks(rows.index, [shown(label, 36, lines=4) for label in rows["label"]])
    ax.set_ylim(len(rows) - 0.5, -0.5)


def draw_balance(data: PlotData, ax: Axes) -> None:
    rows, labels = data.tables["rows"], data.labels
    ax.axvspan(-0.1, 0.1, color=GREY, alpha=0.1, linewidth=0)
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.hlines(rows.index, rows["before"], rows["after"], color=GREY, linewidth=0.6)
    styles: dict[str, Any] = {"before": {"color": GREY, "mfc": "white"}, "after": {"color": BLUE}}
    entries = [
        (ax.plot(rows[name], rows.index, "o", markersize=5, **style)[0], labels[name])
        for name, style in styles.items()
    ]
    ax.set_yticks(rows.index, [shown(label, _LABEL_WIDTH) for label in rows["label"]])
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    legend_below(ax, entries)
