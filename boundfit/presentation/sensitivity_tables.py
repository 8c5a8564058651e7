"""The tables of the picture that varies the main limit, and the benchmarks that pictures mark."""

import math
from typing import Any, cast

import numpy as np
import pandas as pd

from boundfit.core.arguments import as_list, real_number
from boundfit.core.arrays import Array
from boundfit.core.errors import BoundfitError, InputError
from boundfit.core.pages import PlotData
from boundfit.limits.assumption import MAX_GAMMA
from boundfit.limits.limit import TREATMENT_ODDS, Limit
from boundfit.presentation import phrases
from boundfit.presentation.description import NUMBERS, Description
from boundfit.presentation.selection import MOST_SERIES, Selection, interval_label, read_methods
from boundfit.presentation.views import BoundsView, offers

MOST_BENCHMARKS = 8
_CURVE_POINTS = 50


def sensitivity(
    result: BoundsView,
    *,
    term: str | None = None,
    method: Any = None,
    level: Any = None,
    group: Any = None,
    gammas: Any = None,
    null: float | None = None,
    benchmarks: Any = None,
) -> PlotData:
    chosen, assumption = Selection.of(result, term, level, group), result.assumption
    part, term, limit = result._among(chosen.groups), chosen.term, assumption.limit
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
    marks = benchmark_marks(result, benchmarks)
    marks = marks.assign(gamma=marks["treatment_odds" if limit is TREATMENT_ODDS else "gamma"])
    marks = marks[["label", "gamma"]].sort_values("gamma", ascending=False, kind="stable")
    landmarks = [*tipping["gamma"], *tipping["gamma_conf"], result.gamma or limit.none]
    far = _far_end(limit, landmarks, marks)
    grid = read_axis(gammas, "gammas", limit, _CURVE_POINTS, far)
    grid = np.union1d(grid, [value for value in landmarks if grid[0] <= value <= grid[-1]])
    tipping["text"] = [_tipping_text(result, row) for row in tipping.to_dict("records")]
    marks, key = _marks(result, marks, grid)
    seen = {
        name: tipping[name].between(grid[0], grid[-1]).any() for name in ("gamma", "gamma_conf")
    }
    held = phrases.limits_phrase(assumption, main=False)
    name = phrases.bounds_name(methods[0], assumption) if len(methods) == 1 else "bounds"
    labels = {
        "x": axis_label(result.description, limit) + f" ({held})" * bool(held),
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
    return PlotData(
        "sensitivity", labels, tables, null, "x" * limit.is_factor + "y" * (term == "ratio")
    )


def default_benchmarks(result: BoundsView) -> pd.DataFrame | None:
    """Each covariate's benchmark, or None for a result that has none to give."""
    if not (offers(result, "benchmark") and result.description.covariates):
        return None
    try:
        return cast(Any, result).benchmark()
    except BoundfitError:
        return None


def benchmark_marks(result: BoundsView, given: Any) -> pd.DataFrame:
    """Labels, with their strength on each edge."""
    if given is None:
        table = default_benchmarks(result)
    elif given is False or isinstance(given, pd.DataFrame):
        table = None if given is False else given
    elif offers(result, "benchmark"):
        table = cast(Any, result).benchmark(None if given is True else given)
    else:
        raise InputError("benchmarks= needs covariates, which published figures do not have.")
    columns = ["covariate", "times", "gamma", "treatment_odds"]
    if table is None:
        table = pd.DataFrame(columns=columns, dtype=float)
    if not {*columns} <= set(table.columns):
        raise InputError("A table passed as benchmarks= must come from the fit's benchmark().")
    rows = table[columns].drop_duplicates().dropna()
    pairs = zip(rows["covariate"], rows["times"], strict=True)
    labels = [f"{k:g} × " * (k != 1) + phrases.named(result.description, name) for name, k in pairs]
    return rows.assign(label=pd.Series(labels, rows.index, str))[["label", *columns[2:]]]


def axis_label(about: Description, limit: Limit) -> str:
    what = limit.changes(phrases.limited_measure(about))
    what += ", in person-time" * (limit is TREATMENT_ODDS and about.measure == "rate")
    kind = "factor" if limit.is_factor else "difference"
    return f"{limit.symbol}: the confounder's largest {kind} in {what}"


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


def _far_end(limit: Limit, landmarks: list[float], benchmarks: pd.DataFrame) -> float:
    needed, marked = max(filter(math.isfinite, [limit.none, *landmarks])), benchmarks["gamma"]
    if not limit.is_factor:
        return max([1.25 * needed, *1.05 * marked]) or 1.0
    return min(max([max(needed, 1.75) ** 1.25, *marked**1.05]), MAX_GAMMA)


def read_axis(given: Any, name: str, limit: Limit, points: int, far: float = 0.0) -> Array:
    """The values given; one is the far end, and two are both ends."""
    asked, none = [far] if given is None else as_list(given), limit.none
    values = np.unique([real_number(value, f"Each of {name}", none) for value in asked])
    if len(values) > 2:
        return values
    if not len(values) or values[-1] == none:
        raise InputError(
            f"{name} must reach above {none:g}: give its far end, both ends, or each value."
        )
    low, high = (none, *values)[-2:]
    # Closer together at the low end, where the curves of a weak association turn.
    steps = np.linspace(0, 1, points)[:-1] ** 1.5
    return np.append(
        low * (high / low) ** steps if limit.is_factor else low + (high - low) * steps, high
    )


def _tipping_text(result: BoundsView, row: Any) -> str:
    if math.isinf(row["gamma"]):
        return f"{row['series']}: bound never reaches {row['null']:g}"
    limit = result.assumption.limit
    text = f"{row['series']}: tips at {limit.symbol} = {phrases.factor(row['gamma'])}"
    if row["gamma_conf"] > limit.none:
        text += f" (interval, {phrases.factor(row['gamma_conf'])})"
    return text


def _sensitivity_caption(result: BoundsView, labels: dict[str, str], marks: pd.DataFrame) -> str:
    symbol = result.assumption.limit.symbol
    text = f"{labels['y']}, against {symbol}. Lines show the {labels['bounds']}"
    text += f", and the bands outside them the {labels['interval']}." if labels["interval"] else "."
    if labels["tipping"]:
        text += f" A filled dot is the tipping point, where the {labels['tipping']}."
    if labels["tipping_conf"]:
        text += f" An open dot is where the {labels['tipping_conf']}."
    if not marks["assumed"].all():
        text += " Dotted lines mark confounders as strong as measured covariates on this edge."
    if result.assumption.origin == "estimated":
        text += " Each Γ is taken as known here, without the uncertainty of its estimate."
    return text
