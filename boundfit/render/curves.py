"""Curves: the bounds against Γ, a dose or time, and the overlap of propensities."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from boundfit.core.pages import PlotData
from boundfit.render.canvas import BLUE, COLOURS, GREEN, GREY, VERMILION
from boundfit.render.styling import (
    DASHES,
    INK,
    METHOD_STYLES,
    draw_marks,
    key,
    legend_below,
    shown,
)

_LIGHT, _DARK = 0.16, 0.3
_MARKERS = "os^Dvp"
_MOST_DOTS = 25
Entries = list[tuple[Artist, str]]

_POLICY_STYLES = {"direct": (BLUE, "o"), "spillover": (VERMILION, "s"), "overall": (GREEN, "D")}


def draw_sensitivity(data: PlotData, ax: Axes) -> None:
    curves, labels, null = data.tables["curves"], data.labels, data.null or 0.0
    tipping = data.tables["tipping"]
    low, high = curves["gamma"].min(), curves["gamma"].max()
    by_method = curves["method"].nunique() == len(tipping)
    ax.axhline(null, color=GREY, linewidth=0.8, zorder=1)
    entries: Entries = []
    for index, point in enumerate(tipping.itertuples()):
        curve = curves[curves["series"] == point.series]
        colour, dashes = COLOURS[index], DASHES[index]
        if by_method:
            colour, dashes = METHOD_STYLES[curve["method"].iloc[0]]
        for end, limit in (("lower", "conf_low"), ("upper", "conf_high")):
            ax.plot(curve["gamma"], curve[end], color=colour, linestyle=dashes, linewidth=1.6)
            _band(ax, curve["gamma"], curve[end], curve[limit], colour, _LIGHT)
        for gamma, face in ((point.gamma_conf, "white"), (point.gamma, colour)):
            if low <= gamma <= high:
                ax.plot(gamma, null, "o", color=colour, mfc=face, zorder=4, clip_on=False)
        entries.append((key(colour, linestyle=dashes, linewidth=1.6), point.text))
    ax.set_xlim(low, high)
    draw_marks(ax, data.tables["marks"])
    entries += [
        (key(linewidth=1.6), "" if by_method else labels["bounds"]),
        (key(marker="o", linestyle=""), labels["tipping"]),
        (key(marker="o", linestyle="", markerfacecolor="white"), labels["tipping_conf"]),
        (Patch(color=GREY, alpha=_LIGHT, linewidth=0), labels["interval"]),
        (key(GREY, linestyle=(0, (1, 2))), labels["benchmarks"]),
    ]
    legend_below(ax, entries)


def draw_dose(data: PlotData, ax: Axes) -> None:
    labels, series = data.labels, data.tables["curves"].groupby("series", sort=False)
    entries: Entries = []
    for index, (name, curve) in enumerate(series):
        colour, doses = COLOURS[index], curve["dose"]
        marker = _MARKERS[index] if len(curve) <= _MOST_DOTS else ""
        style = {"linestyle": DASHES[index], "marker": marker, "markersize": 3.5}
        _band(ax, doses, curve["conf_low"], curve["conf_high"], colour, _LIGHT)
        if labels["bounds"]:
            _band(ax, doses, curve["lower"], curve["upper"], colour, _DARK)
            edges = curve[["lower", "upper"]].to_numpy()
            ax.plot(doses, edges, color=colour, linestyle=DASHES[index], linewidth=0.6)
        ax.plot(doses, curve["estimate"], color=colour, **style)
        entries.append((key(colour, **style), name))
    shade = GREY if len(series) > 1 else BLUE
    entries += [
        (key(shade), labels["estimate"]),
        (Patch(color=shade, alpha=_LIGHT + _DARK, linewidth=0), labels["bounds"]),
        (Patch(color=shade, alpha=_LIGHT, linewidth=0), labels["interval"]),
    ]
    if data.null is not None:
        ax.axhline(data.null, color=GREY, linewidth=0.8, zorder=1)
        ring: dict[str, Any] = {"marker": "o", "linestyle": "", "markerfacecolor": "white"}
        ax.plot(data.tables["reference"]["dose"], [data.null], color=INK, **ring)
        entries.append((key(**ring), "reference"))
    legend_below(ax, entries)


def draw_risk(data: PlotData, ax: Axes) -> None:
    labels, at_risk = data.labels, data.tables["at_risk"]
    entries: Entries = []

    def write(text: str, x: float, line: int, **style: Any) -> None:
        """In the table under the axis's label, at a time; or before it, if `x` is NaN."""
        place = ("axes fraction", "axes fraction") if np.isnan(x) else ax.get_xaxis_transform()
        offset = -20 * np.isnan(x), -46 - 13 * line
        ax.annotate(
            text,
            (np.nan_to_num(x), 0),
            offset,
            place,
            "offset points",
            size="small",
            va="top",
            annotation_clip=False,
            **style,
        )

    write(labels["at_risk"], np.nan, 0, ha="right", weight="bold")
    for index, (name, curve) in enumerate(data.tables["curves"].groupby("series", sort=False)):
        colour, times = COLOURS[index], curve["time"]
        _band(ax, times, curve["conf_low"], curve["conf_high"], colour, _LIGHT)
        if labels["bounds"]:
            _band(ax, times, curve["lower"], curve["upper"], colour, _DARK)
        ax.plot(times, curve["estimate"], color=colour, linestyle=DASHES[index], linewidth=1.5)
        entries.append((key(colour, linestyle=DASHES[index], linewidth=1.5), str(name)))
        write(shown(name, 22), np.nan, index + 1, ha="right", color=colour)
        for row in at_risk[at_risk["series"] == name].to_dict("records"):
            write(row["text"], row["time"], index + 1, ha="center", color=colour)
    entries += [
        (Patch(color=GREY, alpha=_LIGHT + _DARK, linewidth=0), labels["bounds"]),
        (Patch(color=GREY, alpha=_LIGHT, linewidth=0), labels["interval"]),
    ]
    ax.set_xticks(at_risk["time"].unique())
    ax.set(xlim=(times.min(), times.max()), ylim=(0, None))
    ax.xaxis.set_major_formatter("{x:,.10g}")
    ax.yaxis.set_major_formatter(lambda risk, _: f"{100 * risk:.3g}%")
    kept = [(handle, shown(text, 44, lines=2)) for handle, text in entries if text]
    ax.legend(*zip(*kept, strict=True), loc="upper left", frameon=False, fontsize="small")


def draw_overlap(data: PlotData, ax: Axes) -> None:
    bins = data.tables["bins"].sort_values(["own", "low"], ascending=[False, True], kind="stable")
    entries: Entries = []
    styles = zip(cycle(COLOURS), cycle(DASHES))
    for (name, arm), (colour, dashes) in zip(
        bins.groupby("series", sort=False), styles, strict=False
    ):
        heights = np.where(arm["own"], arm["share"], -arm["share"])
        # Each bin goes up from the axis and back, in case empty bins were left out of the table.
        x = np.repeat(arm[["low", "high"]].to_numpy(), 2)
        y = np.outer(heights, [0, 1, 1, 0]).ravel()
        # The other arms lie over one another, so they share the ink.
        alpha = _DARK if arm["own"].any() else _DARK / (bins["series"].nunique() - 1) ** 2
        ax.fill_between(x, y, color=colour, alpha=alpha, linewidth=0)
        ax.plot(x, y, color=colour, linestyle=dashes, linewidth=0.9)
        entries.append((Patch(facecolor=(colour, alpha), edgecolor=colour, linestyle=dashes), name))
    ax.axhline(0, color=INK, linewidth=0.8)
    ax.set_xlim(0, bins["high"].max())
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * abs(share):.3g}%")
    legend_below(ax, entries[: 2 * len(COLOURS)], columns=3, width=28)


def _band(ax: Axes, x: Any, one: Any, other: Any, colour: str, alpha: float) -> None:
    if one.notna().any() and other.notna().any():
        ax.fill_between(x, one, other, color=colour, alpha=alpha, linewidth=0)


def draw_policies(data: PlotData, ax: Axes) -> None:
    """A curve for each effect, with a thin bar for its interval and a thick one for its bounds."""
    curves = data.tables["curves"].sort_values("share", kind="stable")
    styles = {"bounds": ("lower", "upper", 4.5, 0.45), "interval": ("conf_low", "conf_high", 1, 1)}
    bars = {data.labels[name]: style for name, style in styles.items() if data.labels[name]}
    ax.axhline(0, color=GREY, linewidth=0.8)
    # The effects stand a little apart at each share, so that their bars do not hide each other.
    gap = min(np.diff(curves["share"].unique()), default=0.1) / 6 if bars else 0
    handles, count = [], curves["series"].nunique()
    for place, (term, rows) in enumerate(curves.groupby("series", sort=False)):
        shares = rows["share"] + gap * (place - (count - 1) / 2)
        colour, marker = _POLICY_STYLES[str(term)]
        for low, high, width, opacity in bars.values():
            ax.vlines(shares, rows[low], rows[high], color=colour, linewidth=width, alpha=opacity)
        handles += ax.plot(
            shares, rows["estimate"], color=colour, marker=marker, markersize=4, label=term
        )
    for label, (_, _, width, opacity) in bars.items():
        handles.append(Line2D([], [], color=GREY, linewidth=width, alpha=opacity, label=label))
    ax.legend(handles=handles, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
