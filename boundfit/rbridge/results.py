"""Results as plain R lists, which carry what a follow-up call needs.

Nothing stays behind in Python, so a result works after `saveRDS`, from a cache, or on a worker. A
graph carries its text. Any other result with methods carries its pickle.
"""

import dataclasses
import inspect
import pickle
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Any

import pandas as pd

import boundfit
from boundfit.core.errors import InputError
from boundfit.data.stated_designs import StatedDesign
from boundfit.graph import AdjustmentSets, EdgeBounds, Graph, Layout, Path, parse_graph
from boundfit.graph.core import ROLES
from boundfit.graph.identification import Formula
from boundfit.limits.assumption import SourceOfGamma
from boundfit.rbridge.catalogue import OWNERS, r_classes
from boundfit.rbridge.spelling import summary_in_r
from boundfit.rsession.wire import Tagged, simple

BOUND_NAMES = [field.name for field in dataclasses.fields(EdgeBounds)]
_CARRIED = (*OWNERS, SourceOfGamma, StatedDesign, Layout, Path)
# Working parts, and parts that are costly to compute; coef() and diagnostics() fetch the latter.
_LEFT_OUT = {"studies", "fits", "comparisons", "two_phase", "model", "diagnostics"}
_OF_A_FORMULA = ("text", "latex")
_SAME_AS_TIDY = {"rows", "findings", "equations"}


def describe(item: Any, own_words: Collection[str]) -> Any:
    """One of our objects in terms that `wire.pack` can write."""
    if isinstance(item, set | frozenset):
        return tuple(sorted(item))
    if isinstance(item, Iterator):
        return list(item)
    if isinstance(item, tuple) and hasattr(item, "_asdict"):
        return item._asdict()
    printed = type(item).__repr__ is not object.__repr__ and not _has_default_repr(item)
    if not (printed or isinstance(item, _CARRIED)):
        return _fields(item) if dataclasses.is_dataclass(item) else str(item)
    fields = _graph_fields(item) if isinstance(item, Graph) else _fields(item)
    value: Any = None
    if isinstance(item, AdjustmentSets):
        value = list(item)
    elif hasattr(item, "__bool__") and not hasattr(item, "identified"):
        value = bool(item)
    about = {
        "classes": r_classes(type(item)),
        "value": value,
        "fields": fields,
        "text": summary_in_r(repr(item), own_words),
        "table": item.tidy() if hasattr(item, "tidy") else None,
        "state": _state(item, own_words),
    }
    return Tagged("result", about)


def revive(state: Mapping[str, Any], own_words: set[str]) -> Any:
    """The Python object behind an R result. Its `own_words` join those of the call."""
    state = simple(dict(state))
    if "graph" in state:
        return parse_graph(state["graph"])
    advice = "It still prints and tidies; for anything else, refit it."
    if state["version"] != boundfit.__version__:
        raise InputError(
            f"This result was made by boundfit {state['version']}, and this is "
            f"{boundfit.__version__}. {advice}"
        )
    try:
        item, words = pickle.loads(state["pickle"])
    # A changed library can make a pickle fail in any way.
    except Exception:
        raise InputError(
            f"This result is damaged, or was made with other Python libraries. {advice}"
        ) from None
    own_words.update(words)
    return item


def _state(item: Any, own_words: Collection[str]) -> dict[str, Any] | None:
    if isinstance(item, Graph):
        return {"graph": item.to_dagitty()}
    if not isinstance(item, _CARRIED):
        return None
    return {"version": boundfit.__version__, "pickle": pickle.dumps((item, sorted(own_words)))}


def _has_default_repr(item: Any) -> bool:
    """Whether it is a mere record, with the `repr` that `dataclass` writes."""
    return dataclasses.is_dataclass(item) and hasattr(type(item).__repr__, "__wrapped__")


def _fields(item: Any) -> dict[str, Any]:
    if isinstance(item, Formula):
        return {name: getattr(item, name) for name in _OF_A_FORMULA}
    if dataclasses.is_dataclass(item):
        names = [field.name for field in dataclasses.fields(item)]
    else:
        names = list(getattr(item, "__dict__", ()))
    computed = inspect.getmembers(type(item), lambda m: isinstance(m, property | cached_property))
    names += [name for name, _ in computed]
    hidden = _SAME_AS_TIDY | (_LEFT_OUT if isinstance(item, boundfit.EffectBounds) else set())
    shown = {name: getattr(item, name) for name in names if name[0] != "_" and name not in hidden}
    return {name: _as_vector(value) for name, value in shown.items()}


def _as_vector(value: Any) -> Any:
    return tuple(value) if type(value) is list else value


def _graph_fields(graph: Graph) -> dict[str, Any]:
    limits = [(*arrow, *dataclasses.astuple(bounds)) for arrow, bounds in graph.bounds.items()]
    pairs = ("directed", "bidirected", "undirected")
    return {
        "nodes": graph.nodes,
        "edges": pd.DataFrame(graph.edges, columns=["from", "link", "to"]),
        **{name: pd.DataFrame(getattr(graph, name), columns=["from", "to"]) for name in pairs},
        **{name: getattr(graph, name) for name in (*ROLES, "measured", "segregation_fault")},
        "bounds": pd.DataFrame(limits, columns=["from", "to", *BOUND_NAMES]),
        "layout": graph.layout,
    }
