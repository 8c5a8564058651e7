"""The tables of the pictures that vary the assumption: Γ alone, or Γ and κ."""

import math
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from boundfit.core.arguments import as_list, one_of, real_number
from boundfit.core.arrays import Array
from boundfit.core.errors import BoundfitError, InputError
from boundfit.core.pages import PlotData
from boundfit.limits.assumption import MAX_GAMMA
from boundfit.limits.conversions import e_value_of
from boundfit.limits.methods import Method
from boundfit.presentation import phrases
from boundfit.presentation.description import NO_EFFECT, NUMBERS
from boundfit.presentation.selection import MOST_SERIES, Selection, interval_label, read_methods
from boundfit.presentation.views import BoundsView, offers

MOST_BENCHMARKS = 8
_CURVE_POINTS, _GRID_POINTS = 50, 20
# An axis grows to take in a benchmark only up to the cube of what it needs anyway.
_BENCHMARK_REACH = 3
_GAMMA_AXIS = "Γ: the confounder's largest ratio with the outcome"


def sensitivity(
    result: BoundsView,
    *,
    term: str = "ratio",
    method: Any = None,
    level: Any = None,
    group: Any = None,
    gammas: Any = None,
    null: float | None = None,
    benchmarks: Any = None,
) -> PlotData:
    chosen = Selection.of(result, one_of(term, "term", NO_EFFECT), level, group)
    part, assumption = result._among(chosen.groups), result.assumption
    default = result.methods if len(chosen) == 1 else [phrases.narrowest(result.methods)]
    methods = read_methods(method, result.methods) or default
    chosen.refuse_more_than(MOST_SERIES, len(chosen) * len(methods), "curves")

    def named(table: pd.DataFrame) -> pd.DataFrame:
        rows = chosen.rows(table, methods)
        names = [phrases.method_name(name, assumption) for name in rows["method"]]
        series = [
            f"{where}, {name}" if where and len(methods) > 1 else where or name
            for where, name in zip(chosen.names(rows), names, strict=True)
        ]
        return rows.assign(series=series)

    tipping = named(part.tipping_point(null, term=term))
    null = float(tipping["null"].iloc[0])
    marks = _benchmarks(result, benchmarks)
    landmarks = [*tipping["gamma"], *tipping["gamma_conf"], result.gamma or 1]
    grid = _axis(gammas, "gammas", _far_end(landmarks, marks), _CURVE_POINTS)
    grid = np.union1d(grid, [value for value in landmarks if grid[0] <= value <= grid[-1]])
    tipping["text"] = [_tipping_text(result, row) for row in tipping.to_dict("records")]
    marks, key = _marks(result, marks, grid)
    seen = {
        name: tipping[name].between(grid[0], grid[-1]).any() for name in ("gamma", "gamma_conf")
    }
    kappa = assumption.exposure_limit
    name = phrases.bounds_name(methods[0], assumption) if len(methods) == 1 else "bounds"
    labels = {
        "x": _GAMMA_AXIS + ("" if kappa is None else f" (κ = {phrases.factor(kappa)})"),
        "y": chosen.quantity(),
        "bounds": name,
        "interval": interval_label(result.description),
        "tipping": f"bound reaches {null:g}" if seen["gamma"] else "",
        "tipping_conf": f"interval reaches {null:g}" if seen["gamma_conf"] else "",
        "benchmarks": key,
    }
    labels["caption"] = _sensitivity_caption(result, labels, marks)
    tables = {
        "curves": named(part.sensitivity(grid))[["series", "method", "gamma", *NUMBERS]],
        "tipping": tipping[["series", "gamma", "gamma_conf", "text"]],
        "marks": marks,
    }
    return PlotData("sensitivity", labels, tables, null, "xy" if term == "ratio" else "x")


def contour(
    result: BoundsView,
    *,
    term: str = "ratio",
    level: Any = None,
    group: Any = None,
    gammas: Any = None,
    exposure_limits: Any = None,
    null: float | None = None,
    benchmarks: Any = None,
) -> PlotData:
    chosen = Selection.of(result, one_of(term, "term", NO_EFFECT), level, group)
    part, about, assumption = result._among(chosen.groups), result.description, result.assumption
    if Method.SHARP not in result.methods:
        raise InputError("The 'contour' plot is of the sharp bounds, which need share_treated=.")
    if about.target == "outside":
        raise InputError(
            "There is no 'contour' plot for a target frame, to which κ does not carry over. Use "
            "the 'sensitivity' plot."
        )
    chosen.refuse_more_than(1, len(chosen), "comparisons")
    part = replace(part, assumption=replace(assumption, exposure_limit=None, bias_sign=None))
    tipping = chosen.rows(part.tipping_point(null, term=term), [Method.SHARP]).iloc[0]
    marks = _benchmarks(result, benchmarks)
    # The tipping curve turns where Γ = κ, which is at the E-value of its asymptote.
    corner = e_value_of(tipping["gamma"])
    far = _far_end([corner, result.gamma or 1, assumption.exposure_limit or 1], marks)
    across = _axis(gammas, "gammas", far, _GRID_POINTS)
    up = _axis(exposure_limits, "exposure_limits", far, _GRID_POINTS)
    rows = chosen.rows(part.sensitivity(across, exposure_limit=up), [Method.SHARP])
    null = float(tipping["null"])
    above = tipping["estimate"] > null
    end, limit = ("lower", "conf_low") if above else ("upper", "conf_high")
    grid = rows[["gamma", "exposure_limit"]].assign(
        bound=rows[end],
        limit=rows[limit],
        reached=(rows[end] <= null) if above else (rows[end] >= null),
    )
    marks, key = _marks(result, marks, across)
    labels = {
        "x": _GAMMA_AXIS,
        "y": "κ: its largest ratio between the arms",
        "contours": f"{end.capitalize()} bound: {phrases.uncapitalised(chosen.quantity())}",
        "tipping": f"bound reaches {null:g}",
        "tipping_conf": f"{interval_label(about)} reaches {null:g}" if about.n_boot else "",
        "benchmarks": key,
    }
    labels["caption"] = (
        f"{labels['contours']}, under limits on both of the confounder's links. In the shaded "
        f"region, confounding could account for the gap between the estimate and {null:g}."
    )
    if tipping["gamma_conf"] == 1:
        labels["tipping_conf"] = ""
        labels["caption"] += f" The interval includes {null:g} everywhere."
    assumed = [(result.gamma, assumption.exposure_limit)]
    point = pd.DataFrame(assumed, columns=["gamma", "exposure_limit"], dtype=float).dropna()
    return PlotData("contour", labels, {"grid": grid, "marks": marks, "assumed": point}, null, "xy")


def default_benchmarks(result: BoundsView) -> pd.DataFrame | None:
    """Each covariate's benchmark, or None for a result that has none to give."""
    if not (offers(result, "benchmark") and result.description.covariates):
        return None
    try:
        return cast(Any, result).benchmark()
    except BoundfitError:
        return None


def _benchmarks(result: BoundsView, given: Any) -> pd.DataFrame:
    """Labels and their Γ, strongest first."""
    if given is None:
        table = default_benchmarks(result)
    elif given is False or isinstance(given, pd.DataFrame):
        table = None if given is False else given
    elif offers(result, "benchmark"):
        table = cast(Any, result).benchmark(None if given is True else given)
    else:
        raise InputError("benchmarks= needs covariates, which published figures do not have.")
    if table is None:
        return pd.DataFrame({"label": pd.Series(dtype=str), "gamma": pd.Series(dtype=float)})
    if not {"covariate", "times", "gamma"} <= set(table.columns):
        raise InputError("A table passed as benchmarks= must come from the fit's benchmark().")
    rows = table[["covariate", "times", "gamma"]].drop_duplicates().itertuples(index=False)
    labelled = [(str(name) if k == 1 else f"{k:g} × {name}", gamma) for name, k, gamma in rows]
    marks = pd.DataFrame(labelled, columns=["label", "gamma"]).dropna()
    return marks.sort_values("gamma", ascending=False, kind="stable")


def _marks(result: BoundsView, benchmarks: pd.DataFrame, axis: Array) -> tuple[pd.DataFrame, str]:
    """What is marked on the Γ axis, and a legend's entry that tells of the benchmarks left off."""
    inside = benchmarks[benchmarks["gamma"].between(axis[0], axis[-1])]
    marks = inside.head(MOST_BENCHMARKS).assign(assumed=False)
    if result.gamma is not None and axis[0] <= result.gamma <= axis[-1]:
        word = "estimated" if result.assumption.origin == "estimated" else "assumed"
        own = pd.DataFrame({"label": [word], "gamma": [result.gamma], "assumed": [True]})
        marks = pd.concat([marks, own]) if len(marks) else own
    stronger = benchmarks[benchmarks["gamma"] > axis[-1]].itertuples(index=False)
    names = [f"{label} at {phrases.factor(gamma)}" for label, gamma in stronger]
    notes = [f"off the scale: {phrases.enumerated(names, 3)}"] if names else []
    if unmarked := len(benchmarks) - len(names) - (~marks["assumed"]).sum():
        notes.append(f"{unmarked} weaker not shown")
    key = f"benchmarks ({'; '.join(notes)})" if notes else "benchmarks" * bool(len(benchmarks))
    return marks.sort_values("gamma", kind="stable").reset_index(drop=True), key


def _far_end(landmarks: list[float], benchmarks: pd.DataFrame) -> float:
    needed = max([1.75, *filter(math.isfinite, landmarks)])
    near = benchmarks["gamma"][benchmarks["gamma"] <= needed**_BENCHMARK_REACH]
    return min(max([needed**1.25, *near**1.05]), MAX_GAMMA)


def _axis(given: Any, name: str, far: float, points: int) -> Array:
    """The values given; one is the far end, and two are both ends."""
    asked = [far] if given is None else as_list(given)
    values = np.unique([real_number(value, f"Each of {name}", 1) for value in asked])
    if len(values) > 2:
        return values
    if not len(values) or values[-1] == 1:
        raise InputError(f"{name} must reach above 1: give its far end, both ends, or each value.")
    low, high = (1.0, *values)[-2:]
    # Closer together at the low end, where the curves of a weak association turn.
    return np.append(low * (high / low) ** (np.linspace(0, 1, points)[:-1] ** 1.5), high)


def _tipping_text(result: BoundsView, row: Any) -> str:
    if math.isinf(row["gamma"]):
        return f"{row['series']}: bound never reaches {row['null']:g}"
    text = f"{row['series']}: tips at Γ = {phrases.factor(row['gamma'])}"
    if row["gamma_conf"] > 1:
        text += f" (interval, {phrases.factor(row['gamma_conf'])})"
    return text


def _sensitivity_caption(result: BoundsView, labels: dict[str, str], marks: pd.DataFrame) -> str:
    text = f"{labels['y']}, against Γ. Lines show the {labels['bounds']}"
    text += f", and the bands outside them the {labels['interval']}." if labels["interval"] else "."
    if labels["tipping"]:
        text += f" A filled dot is the tipping point, where the {labels['tipping']}."
    if labels["tipping_conf"]:
        text += f" An open dot is where the {labels['tipping_conf']}."
    if not marks["assumed"].all():
        text += " Dotted lines mark confounders as strong as measured covariates."
    if result.assumption.origin == "estimated":
        text += " Each Γ is taken as known here, without the uncertainty of its estimate."
    return text
