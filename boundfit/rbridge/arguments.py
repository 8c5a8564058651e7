"""From the arguments that R users write to those that the Python functions take."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arguments import as_list, is_number, one_of
from boundfit.core.errors import InputError, did_you_mean, listed
from boundfit.data.clock import DAYS_IN
from boundfit.data.columns import plain, require_frame
from boundfit.data.stated_designs import StatedDesign
from boundfit.graph import EdgeBounds, Graph, as_graph
from boundfit.rbridge.formulas import RFormula
from boundfit.rbridge.frames import RFrame
from boundfit.rbridge.results import BOUND_NAMES, revive
from boundfit.rsession.wire import Matrix, Tagged, Vector, simple

# Elsewhere a vector's names are an accident, as those of `quantile(age)` are.
_KEYED_BY_NAMES = {
    ("estimate_effect", "treatment"),
    ("estimate_effect", "reference"),
    ("elicit", "confounders"),
    ("elicit", "experts"),
    ("propagate", "target"),
    ("picture", "group"),
    ("confounding_bounds", "labels"),
    ("case_control", "risk"),
}
# A design can find its columns by their stems, or compare them all.
_ANY_COLUMN = "(every column)"
_PAIRS = ("directed", "bidirected", "undirected", "units")
_FAMILIES = {
    "binomial": ("Binomial", "logit"),
    "poisson": ("Poisson", "log"),
    "gaussian": ("Gaussian", "identity"),
    "gamma": ("Gamma", "log"),
    "inverse.gaussian": ("InverseGaussian", None),
}
_LINKS = {
    "logit": "Logit",
    "probit": "Probit",
    "cauchit": "Cauchy",
    "cloglog": "CLogLog",
    "identity": "Identity",
    "log": "Log",
    "sqrt": "Sqrt",
    "inverse": "InversePower",
    "1/mu^2": "InverseSquared",
}
# Words that are respelled for R unless the user's own text has them.
_RESPELLED = {"True", "False"}


class Reader:
    """Reads one call's arguments, noting the user's `own_words` that must not be respelled."""

    def __init__(self, call: str) -> None:
        self.call = call
        self.own_words: set[str] = set()

    def arguments(self, given: dict[str, Any], function: Callable[..., Any]) -> dict[str, Any]:
        parameters = inspect.signature(function).parameters
        treatments = simple(given.get("treatment"))
        arguments = {}
        for name, value in given.items():
            if value is None and name in parameters and parameters[name].default == ():
                continue
            arguments[name] = self._argument(name, value, treatments)
        if "graph" in arguments and isinstance(arguments["graph"], list):
            arguments["graph"] = _joined(arguments["graph"])
        if self.call == "parse_graph":
            arguments["text"] = _joined(arguments["text"])
        if "data" in arguments:
            # A fit that is run again needs its own columns too.
            rerun = getattr(getattr(function, "__self__", None), "_rerun", None)
            wanted = set(
                _names_in(
                    [
                        *arguments.values(),
                        getattr(rerun, "arguments", None),
                        getattr(rerun, "follow_up", None),
                    ]
                )
            )
            self._fetch_frames(arguments, parameters.keys(), given.get("time"), wanted)
        return arguments

    def value(self, value: Any) -> Any:
        if isinstance(value, Vector):
            self.own_words.update(_RESPELLED.intersection(value.levels))
            return simple(value)
        if isinstance(value, dict):
            return {name: self.value(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, Matrix):
            return self.value(Vector("number", value.values.ravel(), []))
        if not isinstance(value, Tagged) or value.kind == "frame":
            return value
        if value.kind == "result":
            return revive(value.fields, self.own_words)
        fields = simple(value.fields)
        if value.kind == "family":
            return _family(**fields)
        return RFormula(**fields | {"variables": tuple(as_list(fields["variables"]))})

    def _argument(self, name: str, value: Any, treatments: Any) -> Any:
        if name == "network":
            return _network(value) if isinstance(value, Matrix) else self.value(value)
        if name in _PAIRS:
            return _pairs(value if isinstance(value, Matrix) else self.value(value))
        if (self.call, name) == ("Graph", "bounds") and isinstance(value, pd.DataFrame):
            return _edge_bounds(value)
        if (self.call, name) in _KEYED_BY_NAMES:
            return self.value(_keyed(value))
        if name in ("levels", "reference") and isinstance(treatments, list):
            if isinstance(value, pd.DataFrame):
                return value.to_dict("records") if name == "levels" else value.iloc[0].to_dict()
            return self.value([*map(_keyed, value)] if isinstance(value, list) else _keyed(value))
        return self.value(value)

    def _fetch_frames(
        self, arguments: dict[str, Any], parameters: Any, time: Any, wanted: set[str]
    ) -> None:
        graph = None
        if arguments.get("graph") is not None:
            graph = arguments["graph"] = as_graph(arguments["graph"])
            wanted.update(graph.nodes)
        by_row_name = arguments.get("network") is not None and arguments.get("id") is None
        fetched: list[RFrame] = []

        def fetch(value: Any) -> Any:
            if isinstance(value, list):
                return [fetch(item) for item in value]
            if not isinstance(value, Tagged):
                return value
            if arguments.get("weights") is not None and not fetched:
                # Inverse propensities are told from sampling weights by the columns behind them.
                wanted.update(value.fields["numbers"].tolist())
            if _ANY_COLUMN in wanted or isinstance(arguments.get("subset"), str):
                wanted.update(value.fields["names"].tolist())
            fetched.append(RFrame.fetch(value, wanted, by_row_name))
            self.own_words.update(n for n in value.fields["names"].tolist() if n.startswith("X_"))
            for vector in fetched[-1].vectors.values():
                self.own_words.update(_RESPELLED.intersection(vector.levels))
            return fetched[-1].frame

        arguments["data"] = fetch(arguments["data"])
        studied = list(fetched)
        if "target" in arguments:
            arguments["target"] = fetch(arguments["target"])
        for frame in fetched:
            frame.count_durations(fetched[0], arguments.get("time"), arguments.get("entry"))
        formulas = [arguments.get("formula"), *(arguments.get("formulas") or {}).values()]
        for formula in filter(None, formulas):
            _settle_formula(formula, studied)
        if studied and "event" in parameters:
            _settle_outcome(arguments, studied[0], graph)
            _settle_levels(arguments, studied[0], graph)
            _settle_horizon(arguments, studied[0], time)


def _joined(lines: Any) -> Any:
    """Graph text as `readLines` gives it, or a graph that has been read already."""
    if isinstance(lines, Graph):
        return lines.to_dagitty()
    several = isinstance(lines, list) and all(isinstance(line, str) for line in lines)
    return "\n".join(lines) if several else lines


def _keyed(value: Any) -> Any:
    if not (isinstance(value, Vector) and value.names):
        return value
    if "" in value.names or len(set(value.names)) < len(value.names):
        raise InputError(f"Give every value a name of its own, not {listed(value.names)}.")
    return dict(zip(value.names, value.tolist(), strict=True))


def _names_in(value: Any) -> Iterator[str]:
    """Every text that could name a column."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, StatedDesign):
        yield _ANY_COLUMN
    elif isinstance(value, Graph):
        yield from value.nodes
    elif isinstance(value, RFormula):
        yield from map(str, (value.outcome, *value.variables))
    elif isinstance(value, dict):
        yield from _names_in([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            if not isinstance(item, float | int):
                yield from _names_in(item)


def _settle_formula(formula: RFormula, frames: list[RFrame]) -> None:
    """A formula is R's code, so its names are exact."""
    columns = require_frame(frames[0].frame).columns
    for name in formula.variables:
        if name not in columns:
            raise InputError(
                f"The formula names {name!r}, which is not a column of the data."
                + (did_you_mean(name, columns) or f" The columns are {listed(columns)}.")
            )
        for frame in reversed(frames):
            if originals := frame.originals(name, formula.text):
                formula.originals.setdefault(name, {}).update(originals)


def _settle_outcome(arguments: dict[str, Any], data: RFrame, graph: Graph | None) -> None:
    formula = arguments.get("formula")
    outcome = formula.outcome if isinstance(formula, RFormula) else arguments.get("outcome")
    if outcome is None and graph is not None and len(graph.outcome) == 1:
        (outcome,) = graph.outcome
    for name in arguments.keys() & {"event", "censored", "threshold", "outcome_range"}:
        arguments[name] = data.as_held(outcome, arguments[name])
    timed = arguments.get("time") is not None
    if any(arguments.get(name) is not None for name in ("threshold", "outcome_range")):
        data.refuse_codes_as_numbers(outcome)
    elif arguments.get("event") is None:
        arguments["event"] = data.default_event(outcome, as_list(arguments.get("censored")), timed)
    if timed and arguments.get("censored") is None:
        arguments["censored"] = data.default_censored(outcome, as_list(arguments.get("event")))


def _settle_horizon(arguments: dict[str, Any], data: RFrame, time: Any) -> None:
    """A plain number is in the units of a difftime, which a duration in Python does not keep."""
    as_values = isinstance(time, Vector) and time.kind == "duration"
    unit = time.unit if as_values else data.unit(arguments.get("time"))
    named = [name for name, days in DAYS_IN.items() if unit and np.isclose(unit, 86_400 * days)]

    def duration(horizon: Any) -> Any:
        if not (unit and is_number(horizon) and 0 <= horizon < np.inf):
            return horizon
        size = np.format_float_positional(horizon)
        return f"{size} {named[0]}" if named else pd.Timedelta(seconds=horizon * unit)

    if (given := arguments.get("horizon")) is not None:
        arguments["horizon"] = (
            [*map(duration, given)] if isinstance(given, list) else duration(given)
        )


def _settle_levels(arguments: dict[str, Any], data: RFrame, graph: Graph | None) -> None:
    given = arguments.get("treatment")
    names = list(given) if isinstance(given, dict) else as_list(given)
    names = names or list(graph.exposure if graph else ())

    def labelled(level: Any) -> Any:
        if isinstance(level, dict):
            return {name: data.as_held(name, value) for name, value in level.items()}
        if len(as_list(level)) != len(names):
            return level
        values = list(map(data.as_held, names, as_list(level)))
        return values if len(values) > 1 else values[0]

    if isinstance(given, dict):
        arguments["treatment"] = labelled(given)
    if arguments.get("levels") is not None:
        arguments["levels"] = [labelled(level) for level in as_list(arguments["levels"])]
    if arguments.get("reference") is not None:
        arguments["reference"] = labelled(arguments["reference"])


def _pairs(value: Any) -> Any:
    """Pairs of nodes from a data frame or a matrix of two columns, or from a lone pair."""
    if isinstance(value, Matrix) and value.values.shape[1] == 2:
        value = pd.DataFrame(value.values)
    if isinstance(value, pd.DataFrame):
        if {"from", "to"} <= set(value.columns) and "link" not in value.columns:
            value = value[["from", "to"]]
        return [tuple(map(plain, row)) for row in value.itertuples(index=False)]
    if isinstance(value, Matrix):
        raise InputError("A matrix of pairs needs two columns, with one row for each pair.")
    lone = isinstance(value, list) and value and not isinstance(value[0], list)
    return [value] if lone else value


def _edge_bounds(table: pd.DataFrame) -> dict[Any, EdgeBounds]:
    known = ["from", "to", *BOUND_NAMES]
    if not {"from", "to"} <= set(table.columns) <= set(known):
        raise InputError(
            f"bounds needs the columns 'from' and 'to', and any of {listed(BOUND_NAMES)}, but has "
            f"{listed(table.columns)}."
        )
    if table.duplicated(["from", "to"]).any():
        raise InputError("bounds has two rows for one arrow. Keep one.")
    return {
        (plain(row.pop("from")), plain(row.pop("to"))): EdgeBounds(**row)
        for row in table.to_dict("records")
    }


def _network(matrix: Matrix) -> Any:
    """An adjacency matrix, whose names are people's ids if it has any; or a list of ties."""
    rows, columns = matrix.values.shape
    names = matrix.row_names or matrix.column_names
    if rows != columns or not names:
        return matrix.values
    if matrix.column_names not in ([], names) or len(set(names)) < rows:
        raise InputError(
            "The network's matrix must have the same distinct ids, in the same order, as its row "
            "and column names; or no names, if it follows the order of the data's rows."
        )
    import networkx
    from scipy import sparse

    ties = sparse.csr_array(matrix.values)
    ties.eliminate_zeros()
    graph = networkx.from_scipy_sparse_array(ties, create_using=networkx.DiGraph)
    return networkx.relabel_nodes(graph, dict(enumerate(names)))


def _family(family: str, link: str) -> Any:
    """The counterpart of one of `glm`'s families, with its link."""
    name = one_of(family.lower().removeprefix("quasi"), "family", _FAMILIES)
    class_name, usual_link = _FAMILIES[name]
    if link == usual_link:
        return name
    from statsmodels.genmod import families

    link_class = getattr(families.links, _LINKS[one_of(link, "The family's link", _LINKS)])
    return getattr(families, class_name)(link_class(), check_link=False)
