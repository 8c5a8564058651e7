"""Every public call, under its name in R. The dispatcher and R's wrappers both come from here."""

import inspect
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import boundfit
import boundfit.graph
import boundfit.graph.identification
from boundfit.graph import EdgeBounds, Graph
from boundfit.graph.identification import ConditionalGraph
from boundfit.results.bounded import EffectBounds
from boundfit.results.confounding import ConfoundingBounds
from boundfit.results.edge_bounds import EstimatedBounds
from boundfit.results.identified import IdentifiedEffect
from boundfit.results.interference import InterferenceEffects
from boundfit.results.stored import StoredBounds, StoredEffects
from boundfit.rsession.cross_checking import cross_check

# Under their own names, these would mask functions of base R or of dagitty.
RENAMED = {
    "ancestors": "ancestors_of",
    "children": "children_of",
    "descendants": "descendants_of",
    "fix": "fix_nodes",
    "kernel": "kernel_of",
    "neighbours": "neighbours_of",
    "ordered": "ordered_nodes",
    "parents": "parents_of",
}
# R has generics of its own for these, with methods in R/R/results.R and R/R/plots.R.
GENERICS = {"tidy": "tidy", "plot": "plot", "coefficients": "coef"}
PYTHON_ONLY = {
    "to_networkx": "networkx is Python's; in R, a graph's edges are the data frame graph$edges",
    "from_networkx": "networkx is Python's; in R, Graph() takes data frames of edges",
    "assumption": "it is how bounds= reads a result, and not a call for users",
}
OWNERS = (
    Graph,
    ConditionalGraph,
    EdgeBounds,
    ConfoundingBounds,
    EffectBounds,
    EstimatedBounds,
    IdentifiedEffect,
    InterferenceEffects,
    StoredBounds,
    StoredEffects,
)


@cache
def functions() -> dict[str, Callable[..., Any]]:
    """The functions, and the classes that users construct, by their Python names."""
    modules = (boundfit, boundfit.graph, boundfit.graph.identification)
    public = {name: getattr(module, name) for module in modules for name in module.__all__}
    found = {name: item for name, item in public.items() if inspect.isfunction(item)}
    return found | {"Graph": Graph, "EdgeBounds": EdgeBounds, "cross_check": cross_check}


@cache
def methods() -> dict[str, dict[type, Callable[..., Any]]]:
    """Each method that is a function in R, with the classes that have it."""
    found: dict[str, dict[type, Callable[..., Any]]] = {}
    for owner in OWNERS:
        for name, method in inspect.getmembers(owner, inspect.isfunction):
            if not name.startswith("_") and name not in GENERICS | PYTHON_ONLY:
                found.setdefault(name, {})[owner] = method
    return found


def r_name(name: str) -> str:
    return RENAMED.get(name, name)


def r_class(kind: type) -> str:
    """`InputError` is "boundfit_input_error"."""
    words = re.findall("[A-Z][^A-Z]*", kind.__name__.removeprefix("Boundfit"))
    return "_".join(["boundfit", *words]).lower()


def r_classes(kind: type) -> tuple[str, ...]:
    """The S3 classes of one of our classes and of its ancestors."""
    return tuple(
        r_class(base)
        for base in kind.__mro__
        if base.__module__.startswith("boundfit.") and base.__name__[0] != "_"
    )
