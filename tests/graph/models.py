"""Random discrete causal models, with the truth about them by enumeration."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

from boundfit.graph import EdgeBounds, Graph

generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)


def random_arrows(rng, nodes, density):
    return [pair for pair in itertools.combinations(nodes, 2) if rng.random() < density]


def some(rng, items, share):
    return [item for item in items if rng.random() < share]


def subsets(items):
    items = list(items)
    for size in range(len(items) + 1):
        yield from map(set, itertools.combinations(items, size))


@dataclass
class Model:
    """`tables[v]` is pr(v | parents), with an axis for every node. `graph` may hide some."""

    nodes: list
    tables: dict
    graph: Graph

    def axis(self, node):
        return self.nodes.index(node)

    def levels(self, node):
        return self.tables[node].shape[self.axis(node)]

    def values(self, node):
        shape = [self.levels(node) if other == node else 1 for other in self.nodes]
        return np.arange(self.levels(node)).reshape(shape)

    def joint(self, do=()):
        """The joint table. Each node in `do` is set, and its axis gives the value set."""
        factors = [
            np.ones_like(self.values(node)) if node in do else table
            for node, table in self.tables.items()
        ]
        return math.prod(factors)

    def margin(self, table, kept):
        summed = tuple(i for i, node in enumerate(self.nodes) if node not in kept)
        return table.sum(axis=summed, keepdims=True)

    def mean(self, quantity, given, do=()):
        joint = self.joint(do)
        return self.margin(joint * quantity, given) / self.margin(joint, given)


def ratio_range(table, axis):
    """The least and greatest ratio of a later slice to an earlier one, and 1."""
    slices = np.moveaxis(table, axis, 0)
    ratios = [high / low for low, high in itertools.combinations(slices, 2)]
    return min(1.0, *(r.min() for r in ratios)), max(1.0, *(r.max() for r in ratios))


def random_model(rng, nodes, arrows, *, signed=0.7, kept=0.9, hidden=(), most_levels=4):
    """A model whose graph states, for the share `kept` of its arrows, their exact bounds.

    Each of the `hidden` pairs has a common cause that the graph shows only as `<->`.
    """
    causes = [f"hidden{index}" for index in range(len(hidden))]
    everything = [*causes, *nodes]
    links = [*arrows, *((c, node) for c, pair in zip(causes, hidden, strict=True) for node in pair)]
    levels = {node: int(rng.integers(2, most_levels + 1)) for node in everything}
    tables, bounds = {}, {}
    for index, node in enumerate(everything):
        parents = [tail for tail, head in links if head == node]
        shape = [levels[other] if other in parents else 1 for other in everything]
        shape[index] = levels[node] - 1
        floor, ceiling = [(0.001, 0.999), (0.3, 0.6), (0.02, 0.1)][rng.integers(3)]
        survival = floor + (ceiling - floor) * rng.beta(0.4, 0.4, shape)
        survival += rng.uniform(0, 1e-4, shape)
        for parent in some(rng, parents, signed):
            sign = rng.choice([1, 1, -1])
            survival = sign * np.sort(sign * survival, axis=everything.index(parent))
        survival = -np.sort(-survival, axis=index)
        tables[node] = -np.diff(survival, axis=index, prepend=1, append=0)
        for parent in some(rng, [p for p in parents if p not in causes], kept):
            axis = everything.index(parent)
            negated = ratio_range(1 - survival, axis) if rng.random() < 0.7 else ()
            bounds[parent, node] = EdgeBounds(*ratio_range(survival, axis), *negated)
    return Model(everything, tables, Graph(arrows, hidden, nodes=nodes, bounds=bounds))


def random_study(rng, *, signed=0.7, treatments=("A",), most_levels=3):
    """A model with causes, treatments, a possible mediator and Y, and some covariates."""
    causes = [f"X{index}" for index in range(rng.integers(2, 6))]
    nodes = [*causes, *treatments, "M", "Y"]
    arrows = random_arrows(rng, nodes, rng.uniform(0.3, 0.6))
    hidden = some(rng, random_arrows(rng, nodes[:-1], 0.1)[:1], 0.5)
    model = random_model(rng, nodes, arrows, signed=signed, hidden=hidden, most_levels=most_levels)
    return model, some(rng, causes, 0.35)


def random_bounded_graph(rng, size, density):
    """Causes, A, M and Y, with arbitrary bounds on most arrows and no model behind them."""
    nodes = [*(f"X{index}" for index in range(size)), "A", "M", "Y"]
    arrows = random_arrows(rng, nodes, density)
    bounds = {
        arrow: (rng.choice([1, rng.uniform(0.2, 1)]), rng.choice([1, *rng.uniform(1, 4, 2)]))
        for arrow in some(rng, arrows, 0.9)
    }
    return Graph(arrows, nodes=nodes, bounds=bounds, exposure="A", outcome="Y")
