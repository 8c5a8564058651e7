"""The result of `estimate_effect`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from boundfit.arrays import Array
from boundfit.estimation.variables import Outcome
from boundfit.graph.identification import Formula, Identification

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Estimate(NamedTuple):
    """A number with its confidence limits, which are NaN if there was no bootstrap."""

    estimate: float
    conf_low: float
    conf_high: float


@dataclass(frozen=True, repr=False, eq=False)
class IdentifiedEffect:
    """E(Y | do(a)) by the formula that a graph gives, and its contrast with a reference.

    Parameters
    ----------
    identification
        The graph's verdict.
    formula
        The formula that was evaluated.
    outcome
        The outcome as analysed, with its event if it has one.
    settings
        The treatments' values: those asked for, and then the reference if there is one.
    means
        The outcome's mean under each setting.
    difference, ratio
        The first mean against the reference's. Both are None without a reference, and the ratio
        also is unless the outcome is never negative and both means are positive.
    method
        "tables" or "regression".
    models
        For each node that was regressed, the kind of model and its terms.
    notes
        What else a reader of the numbers should know.
    n
        The number of observations used.
    design
        The column behind each of `weights`, `frequency`, `cluster` and `strata` that was given.
    replicates
        The means in each bootstrap replicate, one column for each setting.
    conf_level, seed
        The intervals' level, and the seed that repeats them.
    """

    identification: Identification
    formula: Formula
    outcome: Outcome
    settings: tuple[Mapping[str, Any], ...]
    means: tuple[Estimate, ...]
    difference: Estimate | None
    ratio: Estimate | None
    method: str
    models: Mapping[str, str]
    notes: tuple[str, ...]
    n: int
    design: Mapping[str, str]
    replicates: Array
    conf_level: float
    seed: int

    @property
    def estimate(self) -> float:
        """The outcome's mean under `treatment`, whether or not there is a reference."""
        return self.means[0].estimate

    @property
    def conf_low(self) -> float:
        """The lower confidence limit of `estimate`."""
        return self.means[0].conf_low

    @property
    def conf_high(self) -> float:
        """The upper confidence limit of `estimate`."""
        return self.means[0].conf_high

    @property
    def interval(self) -> tuple[float, float]:
        """Both confidence limits of `estimate`."""
        return self.conf_low, self.conf_high

    def tidy(self) -> pd.DataFrame:
        """One row for each mean and contrast. An identified effect's bounds equal its estimate."""
        labels = [
            ", ".join(f"{node}={value}" for node, value in setting.items())
            if len(setting) > 1
            else next(iter(setting.values()))
            for setting in self.settings
        ]
        rows = [("mean", label, mean) for label, mean in zip(labels, self.means, strict=True)]
        contrasts = {"difference": self.difference, "ratio": self.ratio}
        rows += [(term, labels[0], found) for term, found in contrasts.items() if found]
        return pd.DataFrame(
            {
                "method": "identified",
                "term": term,
                "level": level,
                "reference": labels[1] if labels[1:] else None,
                **dict.fromkeys(["estimate", "lower", "upper"], found.estimate),
                "conf_low": found.conf_low,
                "conf_high": found.conf_high,
            }
            for term, level, found in rows
        )

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the mean under each setting, with its interval.

        Parameters
        ----------
        ax
            The matplotlib axes to draw on; by default, those of a new figure.
        """
        from boundfit.display.identified import plot_effect

        return plot_effect(self, ax)

    def __repr__(self) -> str:
        from boundfit.display.identified import effect_summary

        return effect_summary(self)
