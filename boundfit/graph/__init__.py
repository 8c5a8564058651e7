"""Causal graphs with bounded edges. This part of the package knows nothing of data."""

from boundfit.graph.adjustment import AdjustmentSets, adjustment_sets, iter_adjustment_sets
from boundfit.graph.back_door import BackDoorCheck, check_back_door
from boundfit.graph.core import Graph
from boundfit.graph.edges import EdgeBounds, Ratio
from boundfit.graph.layout import Layout
from boundfit.graph.paths import Path
from boundfit.graph.propagation import Propagation, propagate
from boundfit.graph.reading import as_graph, parse_graph
from boundfit.graph.separation import is_separated, open_path
from boundfit.graph.signs import path_sign
from boundfit.graph.strength import ConfoundingStrength, confounding_strength

__all__ = [
    "AdjustmentSets",
    "BackDoorCheck",
    "ConfoundingStrength",
    "EdgeBounds",
    "Graph",
    "Layout",
    "Path",
    "Propagation",
    "Ratio",
    "adjustment_sets",
    "as_graph",
    "check_back_door",
    "confounding_strength",
    "is_separated",
    "iter_adjustment_sets",
    "open_path",
    "parse_graph",
    "path_sign",
    "propagate",
]
