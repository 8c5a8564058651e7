"""The tables of the pictures that show a fit as it stands: bounds, dose and overlap."""

from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arguments import flag, is_number, one_of
from boundfit.core.errors import InputError, listed
from boundfit.core.pages import PlotData
from boundfit.data.variables import match_level
from boundfit.limits.methods import Method
from boundfit.presentation import phrases
from boundfit.presentation.description import NO_EFFECT, NUMBERS
from boundfit.presentation.selection import MOST_SERIES, Selection, interval_label, read_methods
from boundfit.presentation.views import BoundsView

MOST_ROWS = 120


def bounds(
    result: BoundsView,
    *,
    term: str | None = None,
    method: Any = None,
    level: Any = None,
    group: Any = None,
    numbers: bool = True,
) -> PlotData:
    tidy = result.tidy()
    numbers = flag(numbers, "numbers")
    chosen = Selection.of(result, term, level, group, means=True)
    term = chosen.term
    offered = list(dict.fromkeys(tidy["method"]))
    default = offered if len(chosen) <= MOST_SERIES else [phrases.narrowest(offered)]
    methods = read_methods(method, offered) or default
    chosen.refuse_more_than(MOST_ROWS, len(chosen) * len(methods), "rows")
    rows = chosen.rows(tidy, methods)
    rows["heading"] = chosen.names(rows)
    rows["label"] = [phrases.method_name(name, result.assumption) for name in rows["method"]]
    rows = rows.iloc[np.argsort(pd.factorize(rows["heading"])[0], kind="stable")]
    if len(methods) == 1 and len(chosen) > 1:
        rows = rows.assign(label=rows["heading"], heading="")
    rows["point"] = rows["method"].isin(phrases.POINT_METHODS)
    rows["text"] = [phrases.figures(row) if numbers else "" for row in rows.to_dict("records")]
    labels = {"x": chosen.quantity(), "y": "", **_band_labels(result, methods)}
    labels["caption"] = _caption(labels["x"], labels, "Thick bars", "thin lines", "Dots")
    columns = ["heading", "label", "method", "point", *NUMBERS, "text"]
    tables = {"rows": rows[columns].reset_index(drop=True)}
    return PlotData("bounds", labels, tables, NO_EFFECT.get(term), "x" * (term == "ratio"))


def dose(
    result: BoundsView, *, term: str = "mean", method: str | None = None, group: Any = None
) -> PlotData:
    about, tidy = result.description, result.tidy()
    if not all(map(is_number, about.levels)):
        raise InputError(
            f"The 'dose' plot needs one numeric treatment, but the levels are "
            f"{listed(about.levels)}. Use the 'bounds' plot."
        )
    chosen = Selection.of(result, term, None, group, means=True)
    if len(chosen.levels) < 2:
        raise InputError(f"A curve of {term}s needs three or more doses. Refit with more levels=.")
    if len(chosen.groups) > MOST_SERIES:
        raise InputError(
            f"The 'dose' plot has room for {MOST_SERIES} subgroups, not {len(chosen.groups)}. "
            "Choose with group=."
        )
    offered = list(dict.fromkeys(tidy["method"]))
    method = phrases.narrowest(offered) if method is None else one_of(method, "method", offered)
    rows = chosen.rows(tidy, [method]).rename(columns={"level": "dose"})
    rows["series"] = rows["subgroup"] if len(chosen.groups) > 1 else ""
    labels = {"x": phrases.named(about, about.treatment[0]), "y": chosen.quantity(contrast=False)}
    labels |= _band_labels(result, [method])
    subject = f"{labels['y']}, by {labels['x']}"
    labels["caption"] = _caption(subject, labels, "Dark bands", "light bands", "Lines")
    reference = [] if term == "mean" else [about.levels[about.reference]]
    tables = {
        "curves": rows[["series", "dose", *NUMBERS]].sort_values("dose", kind="stable"),
        "reference": pd.DataFrame({"dose": np.array(reference, dtype=float)}),
    }
    tables["curves"] = tables["curves"].reset_index(drop=True)
    return PlotData("dose", labels, tables, NO_EFFECT.get(term), "y" * (term == "ratio"))


def overlap(result: BoundsView, *, level: Any = None) -> PlotData:
    about, diagnostics = result.description, getattr(result, "diagnostics", None)
    if diagnostics is None:
        raise InputError("Published figures have no propensities, so there is no 'overlap' plot.")
    binned = diagnostics.overlap
    offered = [value for value in about.levels if (binned["level"] == value).any()]
    others = [value for value in offered if value != about.levels[about.reference]]
    if level is None:
        level = (others or offered)[0]
    level = match_level(level, offered, "level", about.treatment[0])
    rows = binned[binned["level"] == level]
    setting = phrases.setting_phrase(about, level)
    bins = rows[["low", "high", "share"]].assign(
        series=[phrases.setting_phrase(about, arm) for arm in rows["arm"]],
        own=rows["arm"] == level,
    )
    labels = {
        "x": f"Estimated probability of {setting}",
        "y": "Share of the arm",
        "caption": (
            f"Overlap: the estimated probability of {setting}, among those who had it (above) and "
            "those who did not (below). Where only one side has people, the estimate rests on "
            "the outcome model alone."
        ),
    }
    columns = ["series", "own", "low", "high", "share"]
    return PlotData("overlap", labels, {"bins": bins[columns].reset_index(drop=True)})


def _band_labels(result: BoundsView, methods: list[str]) -> dict[str, str]:
    """The legend's entries; those for what is not drawn are empty."""
    bounded = [method for method in methods if method not in phrases.POINT_METHODS]
    name = phrases.bounds_name(bounded[0], result.assumption) if len(bounded) == 1 else "bounds"
    estimate = "estimate with no unmeasured confounding"
    if Method.TWO_PHASE in methods:
        estimate = "estimate" if len(methods) > 1 else "two-phase estimate"
    return {
        "estimate": estimate,
        "bounds": f"{name} at {phrases.limits_phrase(result.assumption)}" if bounded else "",
        "interval": interval_label(result.description),
    }


def _caption(subject: str, labels: dict[str, str], inner: str, outer: str, centre: str) -> str:
    marks = {"estimate": centre, "bounds": inner.lower(), "interval": outer}
    shown = [f"{mark} show the {labels[key]}" for key, mark in marks.items() if labels[key]]
    return f"{subject}. {'; '.join(shown)}."
