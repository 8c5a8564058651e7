"""The arithmetic of bounds along arrows. docs/graph-proofs.md proves each formula."""

import math
from collections.abc import Container, Iterable, Mapping

from boundfit.graph.core import Graph
from boundfit.graph.edges import UNBOUNDED, EdgeBounds, Ratio

NO_EFFECT = Ratio(1.0, 1.0)
RISING, FALLING = Ratio(1.0, math.inf), Ratio(0.0, 1.0)

_BELOW_ONE, _ABOVE_ONE = math.nextafter(1, 0), math.nextafter(1, 2)


def reciprocal(bound: float) -> float:
    """1 / bound, with 1 / 0 infinite."""
    return 1 / bound if bound else math.inf


def fold(ratio: Ratio) -> float:
    """The largest factor, up or down, that the bounds allow."""
    return max(ratio.upper, reciprocal(ratio.lower))


def product(ratios: Iterable[Ratio]) -> Ratio:
    """The bounds on a product of ratios."""
    lower = upper = 1.0
    for low, high in ratios:
        lower *= low
        upper *= high
    return Ratio(lower, upper)


def step(edge: EdgeBounds, onward: Ratio) -> Ratio:
    """Bound the effect that passes along an arrow V -> W, given W's own effect `onward`."""
    p, q = onward
    raises, lowers = edge.lower == 1, edge.upper == 1
    if p == q or (raises and lowers):
        return NO_EFFECT
    lower, upper = _through(edge.lower, edge.upper, p, q)
    mirrored = _through(edge.lower_neg, edge.upper_neg, 1 / q, reciprocal(p))
    # An end is 1 when the signs say so and never otherwise, whatever the rounding.
    positive = (raises and p == 1) or (lowers and q == 1)
    negative = (raises and q == 1) or (lowers and p == 1)
    return Ratio(
        1.0 if positive else min(max(lower, mirrored[0]), _BELOW_ONE),
        1.0 if negative else max(min(upper, mirrored[1]), _ABOVE_ONE),
    )


def _through(low: float, high: float, p: float, q: float) -> tuple[float, float]:
    if p == 1:
        return low + (1 - low) / q, high if q == math.inf else min(high, q / (1 + (q - 1) / high))
    if q == 1:
        if p == 0:
            return float(high == 1), 1.0 if low == 1 else math.inf
        # Arranged so that nothing cancels when p is tiny.
        return p / (p + (1 - p) * (1 - 1 / high)), low + (1 - low) / p
    if low == 1:
        return p, q
    if high == 1:
        return 1 / q, reciprocal(p)
    return min(p, 1 / q), max(q, reciprocal(p))


def arrow_effects(graph: Graph, node: str, effects: Mapping[str, Ratio]) -> dict[str, Ratio]:
    """For each child of a node that is in `effects`, the bounds on what passes through it."""
    return {
        child: step(graph.bounds.get((node, child), UNBOUNDED), effects[child])
        for child in graph.child_map[node]
        if child in effects
    }


def total_effects(
    graph: Graph, targets: Mapping[str, Ratio], held: Container[str] = ()
) -> dict[str, Ratio]:
    """Bound each node's total effect on an event, in one pass against the arrows.

    `targets` says of each node in the event whether it makes the event likelier (`RISING`) or
    less likely (`FALLING`). Paths stop at `held` nodes. A node with no path is left out.
    """
    effects: dict[str, Ratio] = {}
    for node in reversed(graph.topological_order()):
        if node not in held:
            parts = list(arrow_effects(graph, node, effects).values())
            if node in targets:
                parts.append(targets[node])
            if parts:
                effects[node] = product(parts)
    return effects
