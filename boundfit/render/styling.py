"""What the pictures share: ratio axes, legends, users' text, and the marks on a Γ axis."""

import math
import textwrap
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import Locator, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import offset_copy

from boundfit.core import text as prose
from boundfit.render.canvas import BLUE, GREEN, GREY, PURPLE, VERMILION, literal

INK = "#222222"
# Methods differ in dash as well as in colour, so that they can be told apart in grey.
METHOD_STYLES: dict[str, tuple[str, Any]] = {
    "unconfounded": (GREY, "solid"),
    "corollary1": (VERMILION, (0, (5, 2))),
    "sharp": (BLUE, "solid"),
    "bounded": (BLUE, "solid"),
    "signed": (GREEN, (0, (6, 1.5, 1, 1.5))),
    "two_phase": (PURPLE, "solid"),
}
DASHES: tuple[Any, ...] = (
    "solid",
    (0, (5, 2)),
    (0, (6, 1.5, 1, 1.5)),
    (0, (1, 1.2)),
    (0, (10, 2)),
    (0, (4, 1.2, 1, 1.2, 1, 1.2)),
)
# The least gap between two labels of marks, as a share of the axis.
_MARK_GAP = 0.055


def shown(text: object, width: int = 30, lines: int = 1) -> str:
    """A label, wrapped and cut short, in which no character is markup or a control code."""
    printable = "".join(letter if letter.isprintable() else " " for letter in str(text))
    if len(printable) <= width:
        return literal(printable)
    if lines == 1:
        # Labels in a list tend to differ at their ends.
        kept = width // 2 - 1
        return literal(f"{printable[:kept]}…{printable[-kept:]}")
    wrapped = prose.wrapped(partial(textwrap.fill, width=width), printable).split("\n")
    if len(wrapped) > lines:
        rest = " ".join(wrapped[lines - 1 :])
        wrapped[lines - 1 :] = [rest[: width - 1] + "…"]
    return literal("\n".join(wrapped))


class RatioLocator(Locator):
    """Round numbers on a log axis, however little or much it spans."""

    def __call__(self) -> Sequence[float]:
        assert self.axis is not None
        return self.tick_values(*sorted(self.axis.get_view_interval()))

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        decades = math.log10(vmax) - math.log10(vmin)
        if decades < 0.55:
            return MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]).tick_values(vmin, vmax)
        if decades > 4:
            return LogLocator(numticks=7).tick_values(vmin, vmax)
        steps = (1, 1.5, 2, 3, 5, 7) if decades < 1.1 else (1, 2, 5) if decades < 2.6 else (1, 3)
        powers = range(math.floor(math.log10(vmin)), math.ceil(math.log10(vmax)) + 1)
        return [step * 10.0**power for power in powers for step in steps]


def make_ratio_axis(ax: Axes, which: str) -> None:
    ax.set(**{f"{which}scale": "log"})
    axis = getattr(ax, f"{which}axis")
    axis.set_major_locator(RatioLocator())
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())


def key(colour: str = INK, **style: Any) -> Line2D:
    """A legend's sample of a line or a dot."""
    return Line2D([], [], color=colour, **style)


def legend_below(
    ax: Axes, entries: Sequence[tuple[Artist, str]], columns: int = 2, width: int = 48
) -> None:
    """A legend under the x label, where it hides no data. Entries with no text are left out."""
    kept = [(handle, shown(text, width, lines=3)) for handle, text in entries if text]
    drop = 24 + 12 * len(ax.get_xlabel().split("\n"))
    ax.legend(
        *zip(*kept, strict=True),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=offset_copy(ax.transAxes, ax.figure.figure, y=-drop, units="points"),
        ncols=columns,
        frameon=False,
        fontsize="small",
        handlelength=2.4,
        columnspacing=1.4,
    )


def draw_marks(ax: Axes, marks: pd.DataFrame) -> None:
    """Vertical lines on the Γ axis, with labels above that are moved apart where they crowd."""
    scaled = ax.xaxis.get_transform().transform(np.append(ax.get_xlim(), marks["gamma"]))
    spots = spread_apart((scaled[2:] - scaled[0]) / (scaled[1] - scaled[0]), _MARK_GAP)
    for mark, spot in zip(marks.itertuples(), spots, strict=True):
        colour = INK if mark.assumed else GREY
        dashes = "solid" if mark.assumed else (0, (1, 2))
        ax.axvline(mark.gamma, color=colour, linewidth=0.9, linestyle=dashes, zorder=1.5)
        ax.annotate(
            shown(mark.label, 18),
            (mark.gamma, 1),
            (spot, 1.06),
            xycoords=ax.get_xaxis_transform(),
            textcoords=ax.transAxes,
            arrowprops={
                "arrowstyle": "-",
                "color": colour,
                "linewidth": 0.6,
                "relpos": (0, 0),
                "patchA": None,
                "shrinkA": 0,
                "shrinkB": 0,
            },
            annotation_clip=False,
            rotation=40,
            ha="left",
            va="bottom",
            size="small",
            color=colour,
            weight="bold" if mark.assumed else "normal",
        )


def spread_apart(spots: Any, gap: float) -> Any:
    """Ascending positions in [0, 1], moved apart to both sides alike, but kept inside."""
    steps = gap * np.arange(len(spots))
    rightwards = np.maximum.accumulate(spots - steps)
    leftwards = np.minimum.accumulate((spots - steps)[::-1])[::-1]
    return np.clip((rightwards + leftwards) / 2, 0, 1 - steps[-1:]) + steps
