"""What all plots share: a colour-blind-safe palette and plain axes."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's palette.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, _ = COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
)
GREY = "#555555"


def axes_or_new(ax: "Axes | None", size: tuple[float, float] = (6.4, 4.0)) -> "Axes":
    """The caller's axes, or those of a new figure `size` inches large."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    _, new = pyplot.subplots(figsize=size, layout="constrained")
    new.spines[["top", "right"]].set_visible(False)
    return new


def literal(text: object) -> str:
    """Keep a user's name from being read as matplotlib's mathematical markup."""
    return str(text).replace("$", r"\$")
