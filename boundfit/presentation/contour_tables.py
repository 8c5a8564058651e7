"""The tables of the contour plot, which varies the limits on both of a confounder's edges.

Each axis runs from no confounding to no limit. So an assumption about one edge alone lies on the
far side of the picture, and no benchmark is off the scale.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arguments import refuse_together
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError
from boundfit.core.pages import PlotData
from boundfit.limits.assumption import Assumption
from boundfit.limits.conversions import e_value_of
from boundfit.limits.limit import TREATMENT_ODDS, Limit
from boundfit.limits.methods import Method
from boundfit.presentation import phrases
from boundfit.presentation.selection import Selection, interval_label
from boundfit.presentation.sensitivity_tables import (
    MOST_BENCHMARKS,
    axis_label,
    benchmark_marks,
    read_axis,
)
from boundfit.presentation.views import BoundsView

_POINTS = 24
# What stands for no limit, as a multiple of the axis's middle.
_FAR = 1e6
_ROUND = np.outer(10.0 ** np.arange(-12, 13), [1, 2, 5]).ravel()
_ROUND_FACTORS = [1.01, 1.02, 1.05, 1.1, 1.2, 1.5, 2, 3, 5, 10, 20, 100, 1000]
_TICK_GAP = 0.09


@dataclass(frozen=True)
class _Axis:
    """A size lies at s / (s + `middle`), where s is its logarithm, or itself for a difference."""

    limit: Limit
    middle: float
    values: Array

    @classmethod
    def of(cls, limit: Limit, tipping: float, given: Any, name: str, own: float) -> "_Axis":
        """The tipping curve turns near the E-value of its asymptote, which is put in the middle."""
        if limit.is_factor:
            middle = math.log(e_value_of(max(tipping, 1.03))) if tipping < math.inf else 1.0
        else:
            middle = next((2.5 * v for v in (tipping, own) if 0 < v < math.inf), 1.0)
        places = np.linspace(0, 1, _POINTS)[:-1]
        sizes = middle * places / (1 - places)
        values = np.append(
            np.exp(sizes[sizes < math.log(_FAR)]) if limit.is_factor else sizes, np.inf
        )
        if given is not None:
            values = read_axis(given, name, limit, _POINTS)
        return cls(
            limit, middle, np.union1d(values, [own] if values[0] <= own <= values[-1] else [])
        )

    @property
    def finite(self) -> Array:
        far = _FAR * (1 if self.limit.is_factor else self.middle)
        return np.where(np.isinf(self.values), max(far, self.values[-2]), self.values)

    def place(self, sizes: Any) -> Array:
        sizes = np.asarray(sizes, dtype=float)
        return 1 - self.middle / ((np.log(sizes) if self.limit.is_factor else sizes) + self.middle)

    def holds(self, sizes: pd.Series) -> pd.Series:
        return sizes.between(self.values[0], self.values[-1])

    def ticks(self) -> list[tuple[float, str]]:
        low, high = self.values[[0, -1]]
        gap, kept = _TICK_GAP * np.ptp(self.place([low, high])), [low]
        for size in _ROUND_FACTORS if self.limit.is_factor else _ROUND:
            if np.diff(self.place([kept[-1], size, high])).min() > gap:
                kept.append(size)
        sizes = [*kept, high]
        words = ["no limit" if math.isinf(size) else phrases.factor(size) for size in sizes]
        return list(zip(self.place(sizes), words, strict=True))


def contour(
    result: BoundsView,
    *,
    term: str | None = None,
    level: Any = None,
    group: Any = None,
    gammas: Any = None,
    treatment_odds: Any = None,
    exposure_limits: Any = None,
    null: float | None = None,
    benchmarks: Any = None,
) -> PlotData:
    chosen, about = Selection.of(result, term, level, group), result.description
    part, assumption = (
        result._among(chosen.groups),
        result.assumption.along("outcome", about.outcome_range),
    )
    if result.methods == [Method.COROLLARY1]:
        raise InputError("The 'contour' plot is of the sharp bounds, which need share_treated=.")
    chosen.refuse_more_than(1, len(chosen), "comparisons")
    refuse_together(
        "each is the other axis.", treatment_odds=treatment_odds, exposure_limits=exposure_limits
    )
    kappa = treatment_odds is None and (
        exposure_limits is not None or assumption.exposure_limit is not None
    )
    name, given = (
        ("exposure_limit", exposure_limits) if kappa else ("treatment_odds", treatment_odds)
    )
    own = assumption.exposure_limit if kappa else assumption.also.get(TREATMENT_ODDS)
    assumed = [math.inf if size is None else size for size in (assumption.gamma, own)]

    def narrowest(table: pd.DataFrame) -> pd.DataFrame:
        return chosen.rows(table, [phrases.narrowest(table["method"])])

    free = replace(part, assumption=Assumption(None, limit=assumption.limit))
    tipping, odds = (
        narrowest(free.tipping_point(null, term=chosen.term, edge=edge)).iloc[0]
        for edge in ("outcome", "treatment")
    )
    across = _Axis.of(assumption.limit, tipping["gamma"], gammas, "gammas", assumed[0])
    option = "exposure_limits" if kappa else name
    up = _Axis.of(TREATMENT_ODDS, odds["gamma"], given, option, assumed[1])
    rows = narrowest(
        replace(part, assumption=assumption).sensitivity(across.finite, **{name: up.finite})
    )
    null, above = float(tipping["null"]), tipping["estimate"] > tipping["null"]
    end, limit = ("lower", "conf_low") if above else ("upper", "conf_high")

    def placed(table: pd.DataFrame) -> pd.DataFrame:
        table = table[across.holds(table["gamma"]) & up.holds(table[name])].reset_index(drop=True)
        return table.assign(x=across.place(table["gamma"]), y=up.place(table[name]))

    sizes = {
        "gamma": np.tile(across.values, len(up.values)),
        name: up.values.repeat(len(across.values)),
    }
    reached = (rows[end] <= null) if above else (rows[end] >= null)
    grid = pd.DataFrame(sizes).assign(bound=rows[end], limit=rows[limit], reached=reached)
    # A covariate's Λ is a κ too, since it holds in both directions.
    every = benchmark_marks(result, benchmarks).rename(columns={"treatment_odds": name})
    marks = placed(every)
    marks = marks.iloc[np.lexsort([-marks["x"] - marks["y"], -marks["x"] * marks["y"]])]
    marks = marks.assign(label=marks["label"].where(np.arange(len(marks)) < MOST_BENCHMARKS, ""))
    point = placed(
        pd.DataFrame([assumed], columns=["gamma", name]).head(int(result.gamma is not None))
    )
    off = len(every) - len(marks)
    labels = {
        "x": axis_label(about, assumption.limit),
        "y": "κ: its largest ratio between the arms"
        if kappa
        else axis_label(about, TREATMENT_ODDS),
        "contours": f"{end.capitalize()} bound: {phrases.uncapitalised(chosen.quantity())}",
        "tipping": f"bound reaches {null:g}",
        "tipping_conf": f"{interval_label(about)} reaches {null:g}" if about.n_boot else "",
        "assumed": "estimated" if assumption.origin == "estimated" else "assumed",
        "benchmarks": "measured covariates" * bool(len(every))
        + f" ({off} off the scale)" * bool(off),
    }
    everywhere = tipping["gamma_conf"] == assumption.limit.none
    labels["tipping_conf"] *= not everywhere
    labels["caption"] = _caption(result, labels, null, everywhere, len(point) > 0)
    ticks = [
        (axis, *tick) for axis, each in {"x": across, "y": up}.items() for tick in each.ticks()
    ]
    tables = {
        "grid": placed(grid),
        "marks": marks.reset_index(drop=True),
        "assumed": point,
        "ticks": pd.DataFrame(ticks, columns=["axis", "at", "label"]),
    }
    return PlotData("contour", labels, tables, null)


def _caption(
    result: BoundsView, labels: dict[str, str], null: float, everywhere: bool, shown: bool
) -> str:
    text = (
        f"{labels['contours']}, under limits on both of the confounder's links. In the shaded "
        f"region, confounding could account for the gap between the estimate and {null:g}."
    )
    if everywhere:
        text += f" The interval includes {null:g} everywhere."
    if result.gamma is not None:
        text += " A diamond marks the assumption." if shown else " The assumption is off the scale."
    if labels["benchmarks"]:
        text += " Dots mark confounders as strong as measured covariates."
    if result.assumption.origin == "estimated":
        text += " Each Γ is taken as known here, and as the same in both arms."
    return text
