"""What dagitty keeps about a drawing. No analysis reads it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

from boundfit.core.errors import GraphError
from boundfit.graph.edges import Edge, edge_key
from boundfit.graph.names import as_name

Point = tuple[float, ...]


def coordinates(values: Iterable[Any], count: int) -> Point:
    """Exactly `count` finite numbers."""
    try:
        point = tuple(map(float, values))
    except (TypeError, ValueError):
        point = ()
    if len(point) != count or not all(map(math.isfinite, point)):
        raise GraphError(f"expected {count} coordinates, not {values!r}.")
    return point


@dataclass(frozen=True)
class Layout:
    """Where a graph's nodes and edges are drawn. As in dagitty, y grows downwards.

    Parameters
    ----------
    positions
        The point (x, y) of each node that has one.
    bends
        For an edge such as ("A", "->", "Y"), the control point of its curve.
    box
        The drawing's left, top, right and bottom.
    notes
        For a node or an edge, dagitty's `label`, `beta`, `eps` and `style`, as (name, text)
        pairs. They are only carried, to be written back.
    """

    positions: Mapping[str, Point] = field(default_factory=dict)
    bends: Mapping[Edge, Point] = field(default_factory=dict)
    box: Point | None = None
    notes: Mapping[str | Edge, tuple[tuple[str, str], ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        positions = {as_name(node): coordinates(at, 2) for node, at in self.positions.items()}
        bends = {edge_key(*edge): coordinates(at, 2) for edge, at in self.bends.items()}
        object.__setattr__(self, "positions", MappingProxyType(positions))
        object.__setattr__(self, "bends", MappingProxyType(bends))
        object.__setattr__(self, "box", None if self.box is None else coordinates(self.box, 4))
        object.__setattr__(self, "notes", MappingProxyType(dict(self.notes)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Layout, (dict(self.positions), dict(self.bends), self.box, dict(self.notes))

    def restricted(self, kept: Iterable[str | Edge]) -> "Layout":
        """The layout of just these nodes and edges."""
        items = set(kept)
        return Layout(
            {node: at for node, at in self.positions.items() if node in items},
            {edge: at for edge, at in self.bends.items() if edge in items},
            self.box,
            {item: notes for item, notes in self.notes.items() if item in items},
        )


NO_LAYOUT = Layout()
