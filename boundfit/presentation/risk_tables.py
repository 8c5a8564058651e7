"""The tables of the picture of risk curves."""

from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.errors import InputError
from boundfit.core.pages import PlotData
from boundfit.data.follow_up import round_times
from boundfit.limits.methods import Method
from boundfit.presentation import phrases
from boundfit.presentation.selection import MOST_SERIES, Selection, read_methods

_POINTS, _MOST_TICKS = 400, 8
# Fewer people at risk than this are not counted out, as the picture is made to be shared.
_FEWEST_SHOWN = 5


def risk(
    curves: Any, *, method: str | None = None, level: Any = None, group: Any = None
) -> PlotData:
    """`curves` is a fit's `RiskCurves`."""
    about, fit = curves.description, curves.fit
    chosen = Selection.of(curves, "mean", level, group, means=True)
    chosen.refuse_more_than(MOST_SERIES, len(chosen), "curves")
    offered = list(dict.fromkeys(fit.tidy()["method"]))
    if len(methods := read_methods(method or phrases.narrowest(offered), offered)) > 1:
        raise InputError("The 'risk' plot has room for one method.")
    shown, span = Method(methods[0]), (curves.start, curves.follow_up.horizon)
    times, ticks = np.linspace(*span, _POINTS), round_times(*span, _MOST_TICKS)
    lines, counts = [], []
    for values in chosen.groups:
        for label in chosen.levels:
            arm = about.groups.index(values), about.levels.index(label)
            where = phrases.group_phrase(about, values) * (len(chosen.groups) > 1)
            name = ", ".join(filter(None, [where, phrases.setting_phrase(about, label)]))
            lines.append(curves.drawn(*arm, shown, times).assign(series=name))
            for time, people in zip(ticks, curves.at_risk(*arm, ticks), strict=True):
                few = 0 < people < _FEWEST_SHOWN
                counts.append((name, time, f"<{_FEWEST_SHOWN}" if few else f"{people:,.0f}"))
    quantity = (
        f"Cumulative incidence of {phrases.outcome_name(about)}{phrases.target_phrase(about)}"
    )
    if len(chosen.groups) == 1:
        quantity += phrases.group_clause(about, chosen.groups[0])
    limits = (
        f"{phrases.bounds_name(shown, fit.assumption)} at {phrases.limits_phrase(fit.assumption)}"
    )
    labels = {
        "x": (about.unit or "time").capitalize(),
        "y": quantity,
        "bounds": limits * (not shown.is_point),
        "interval": f"{phrases.percent(about.conf_level)} simultaneous band" * bool(about.n_boot),
        "at_risk": "At risk",
    }
    shading = {
        "bounds": "Darker shading: the {}.",
        "interval": "Lighter shading: a {}, from an arm's fifth event.",
    }
    labels["caption"] = " ".join(
        [
            f"{quantity}. Lines assume no unmeasured confounding.",
            *(text.format(labels[name]) for name, text in shading.items() if labels[name]),
        ]
    )
    tables = {
        "curves": pd.concat(lines, ignore_index=True),
        "at_risk": pd.DataFrame(counts, columns=["series", "time", "text"]),
    }
    return PlotData("risk", labels, tables)
