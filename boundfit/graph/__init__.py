"""Causal graphs with bounded edges. This part of the package knows nothing of data."""

from boundfit.graph.core import Graph
from boundfit.graph.edges import EdgeBounds, Ratio
from boundfit.graph.layout import Layout
from boundfit.graph.paths import Path
from boundfit.graph.reading import as_graph, parse_graph
from boundfit.graph.separation import is_separated

__all__ = [
    "EdgeBounds",
    "Graph",
    "Layout",
    "Path",
    "Ratio",
    "as_graph",
    "is_separated",
    "parse_graph",
]
