"""The tables behind each picture."""

from typing import Any

from boundfit.core.pages import PlotData
from boundfit.results.effect import EffectResult

__all__ = ["PlotData", "plot_data"]


def plot_data(result: EffectResult, kind: str | None = None, **options: Any) -> PlotData:
    """The tables and labels of a picture, for drawing with any library.

    Parameters
    ----------
    result
        Any result that holds an effect.
    kind, **options
        As for its `plot`; see docs/plots.md.

    Returns
    -------
    PlotData
        With `kind`, `labels`, `tables`, `null` and `log_axes`.
    """
    return result._plot_data(kind, **options)
