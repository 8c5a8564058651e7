"""The unmeasured nodes that give the smallest Γ for given covariates, as a minimum cut.

Call a set T of unadjusted nodes an outcome side if, among the ancestors of A, Y and C,

1. it holds Y and the mediators, and no parent of A;
2. it holds every unadjusted child of its members;
3. it holds every unadjusted ancestor of a covariate that is a child of a member, where the
   paths from those ancestors pass no other covariate.

The unadjusted parents U of T then complete C to a back-door set, and Γ is the product over U of
the largest factor by which each can move Y along its arrows into T (docs/graph-proofs.md).

Each rule says that one node's being in T forces another's. If every u moved Y mostly one way,
log Γ would be a sum over the arrows from U into T, and the best T a minimum cut. Where a u has
arrows of both kinds, counting one direction gives a floor, and branching closes the gap.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from boundfit.graph.core import Graph
from boundfit.graph.edges import Ratio
from boundfit.graph.ratios import arrow_effects, fold, product, reciprocal, total_effects
from boundfit.graph.search import Attempt, Budget, cheapest
from boundfit.graph.traversal import reach

# Costs are whole multiples of 2^-40 in log Γ, since a maximum flow in floats can be wrong.
_SCALE = 2**40
_UNBOUNDED_COST = 2**80
_INSIDE, _OUTSIDE = 0, 1
_FLOW_WORK = 8

_Forced = tuple[tuple[str, ...], tuple[str, ...]]
"""Nodes put inside and outside the outcome side."""


@dataclass(frozen=True)
class Setting:
    """What stays the same throughout a search. The graph has only arrows."""

    graph: Graph
    treatment: tuple[str, ...]
    outcome: str
    direction: Ratio
    mediators: tuple[str, ...]


@dataclass(frozen=True)
class Cut:
    """An outcome side and, for each of its unadjusted parents, the effect through each arrow."""

    side: frozenset[str]
    arrows: dict[str, dict[str, Ratio]]
    cost: int

    @property
    def gamma(self) -> float:
        """The product of the parents' strengths."""
        return math.prod(
            (fold(product(parts.values())) for parts in self.arrows.values()), start=1.0
        )


def best_cut(
    setting: Setting, adjusted: set[str], budget: Budget, removed: Iterable[str] = ()
) -> Cut:
    """The cheapest cut found. One must exist. `removed` nodes count as not in the graph."""
    problem = _Problem(setting, adjusted, set(removed), budget)
    return cheapest(
        ((setting.outcome, *setting.mediators), setting.treatment), problem.solve, budget
    )


def _cost(factor: float) -> int:
    return _UNBOUNDED_COST if factor == math.inf else math.ceil(math.log(factor) * _SCALE)


class _Problem:
    """Which nodes force which into the outcome side, and what each arrow into it would cost."""

    def __init__(
        self, setting: Setting, adjusted: set[str], removed: set[str], budget: Budget
    ) -> None:
        graph = setting.graph
        held = adjusted.union(removed, setting.treatment)
        ends = [setting.outcome, *setting.treatment, *graph.ordered(adjusted)]
        nodes = [node for node in reach(ends, graph.parent_map) if node not in removed]
        above_covariates = reach(adjusted, graph.parent_map, avoiding=held)
        self.forces: dict[str, list[str]] = {node: [] for node in nodes}
        self.forced_by: dict[str, list[str]] = {node: [] for node in nodes}
        for child in nodes:
            for parent in graph.parent_map[child]:
                if parent not in held:
                    self._add_rule(parent, child)
                    if child in above_covariates:
                        self._add_rule(child, parent)
        effects = total_effects(graph, {setting.outcome: setting.direction}, held)
        self.parts = {node: arrow_effects(graph, node, effects) for node in effects}
        self.costs = {
            node: {
                child: (_cost(part.upper), _cost(reciprocal(part.lower)))
                for child, part in parts.items()
            }
            for node, parts in self.parts.items()
        }
        self.budget = budget
        self.size = len(nodes) + sum(map(len, self.forces.values()))
        budget.work -= len(graph.nodes) + len(graph.directed)

    def _add_rule(self, member: str, forced: str) -> None:
        self.forces[member].append(forced)
        self.forced_by[forced].append(member)

    def solve(self, forced: _Forced) -> Attempt[_Forced, Cut]:
        """The minimum cut when each node counts only its dearer direction."""
        self.budget.work -= self.size
        inside, outside = reach(forced[0], self.forces), reach(forced[1], self.forced_by)
        directions = {
            node: int(down > up)
            for node, costs in self.costs.items()
            for up, down in [_totals(cost for child, cost in costs.items() if child not in outside)]
        }
        side = self._minimum_cut(set(inside), set(outside), directions)
        arrows, cost, floor = {}, 0, 0
        cases: list[_Forced] = []
        for node, costs in self.costs.items():
            if node in side or not (crossing := [child for child in costs if child in side]):
                continue
            arrows[node] = {child: self.parts[node][child] for child in crossing}
            totals = _totals(costs[child] for child in crossing)
            cost += max(totals)
            floor += totals[directions[node]]
            if cost > floor and not cases:
                doubtful = next(c for c in costs if c not in inside and c not in outside)
                cases = [((*forced[0], doubtful), forced[1]), (forced[0], (*forced[1], doubtful))]
        return Attempt(Cut(side, arrows, cost), cost, floor, cases)

    def _minimum_cut(
        self, inside: set[str], outside: set[str], directions: dict[str, int]
    ) -> frozenset[str]:
        """The smallest outcome side among the cheapest."""
        free = [node for node in self.forces if node not in inside and node not in outside]
        if not free:
            return frozenset(inside)
        import networkx

        place: dict[str, str | int] = {node: node for node in free}
        place |= dict.fromkeys(inside, _INSIDE) | dict.fromkeys(outside, _OUTSIDE)
        capacities: dict[tuple[str | int, str | int], float] = {}
        for node, costs in self.costs.items():
            for child, cost in costs.items():
                if place[node] not in (_INSIDE, place[child]) and place[child] != _OUTSIDE:
                    arc = place[node], place[child]
                    capacities[arc] = capacities.get(arc, 0) + cost[directions[node]]
        for node in free:
            rules = (other for other in self.forces[node] if other not in inside)
            capacities.update(((other, node), math.inf) for other in rules)
        self.budget.work -= _FLOW_WORK * len(capacities)
        network = networkx.DiGraph()
        network.add_nodes_from([_OUTSIDE, _INSIDE])
        network.add_weighted_edges_from(((*arc, c) for arc, c in capacities.items()), "capacity")
        flow = networkx.algorithms.flow.boykov_kolmogorov
        _, (_, joining) = networkx.minimum_cut(network, _OUTSIDE, _INSIDE, flow_func=flow)
        return frozenset(inside | joining - {_INSIDE})


def _totals(costs: Iterable[tuple[int, int]]) -> tuple[int, int]:
    total_up = total_down = 0
    for up, down in costs:
        total_up += up
        total_down += down
    return total_up, total_down
