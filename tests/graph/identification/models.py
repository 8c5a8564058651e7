"""Discrete chain-graph models with hidden nodes, whose every distribution is found by enumeration.

A distribution is an array with one axis for each node of the graph, in the graph's order.
"""

from dataclasses import dataclass
from functools import reduce
from itertools import combinations, product

import networkx
import numpy as np
import pandas as pd

from boundfit.graph import Graph, as_graph
from boundfit.graph.identification.expressions import Sum
from boundfit.graph.identification.masks import members

TWELVE = {
    "bow": ("A -> Y; A <-> Y", ["A"], ["Y"]),
    "front-door": ("A -> M -> Y; A <-> Y", ["A"], ["Y"]),
    "napkin": ("W -> Z -> A -> Y; W <-> A; W <-> Y", ["A"], ["Y"]),
    "verma": ("A -> B -> C -> D; B <-> D", ["C"], ["D"]),
    "dyad front-door": (
        "A1 -> M1; A2 -> M2; M1 -- M2; M1 -> Y1; M2 -> Y2; A1 -> Y2; A2 -> Y1;A1 <-> Y1; A2 <-> Y2",
        ["A1", "A2"],
        ["Y2"],
    ),
    "dyad bow": ("{A1 A2} -> {Y1 Y2}; A1 <-> Y1; A2 <-> Y2", ["A2"], ["Y2"]),
    "dyad spillover": ("{A1 A2} -> {Y1 Y2}; A1 <-> Y1; A2 <-> Y2", ["A1"], ["Y2"]),
    "contagion": ("A1 -> Y1; A2 -> Y2; Y1 -- Y2", ["A1"], ["Y2"]),
    "split block": ("C -> Y; Y -- A; A -- W", ["A"], ["Y"]),
    "block mediator": ("A -> M1; M1 -- M2; M2 -> Y; A <-> Y", ["A"], ["Y"]),
    "bow into block": ("A -> X; A <-> X; X -> Y1; Y1 -- Y2", ["A"], ["Y2"]),
    "chain": ("A -- Y1; Y1 -- Y2", ["A"], ["Y1", "Y2"]),
}


@dataclass
class Model:
    """Each block, and each other node, has a positive weight that depends on its parents."""

    graph: Graph
    weights: dict[tuple[str, ...], np.ndarray]

    def axes(self, nodes):
        return tuple(self.graph.nodes.index(node) for node in nodes)

    def margin(self, table, kept):
        others = [node for node in self.graph.nodes if node not in kept]
        return table.sum(self.axes(others), keepdims=True)

    def intervened(self, treatment):
        """Every node's distribution under each setting of the treatments, which are clamped."""
        table = 1.0
        for block, weight in self.weights.items():
            free = self.axes(node for node in block if node not in treatment)
            table = table * weight / weight.sum(free, keepdims=True)
        return table

    def truth(self, treatment, outcome):
        return self.margin(self.intervened(treatment), [*treatment, *outcome])

    def p(self, of, given=()):
        joint = self.intervened(())
        return self.margin(joint, [*of, *given]) / self.margin(joint, given)

    def sum(self, nodes, table):
        return table.sum(self.axes(nodes), keepdims=True)

    def value(self, formula, function=None):
        """A formula's right side, read literally. `function` gives any factor other than p."""

        def part(each):
            if isinstance(each, Sum):
                return self.sum(named(each.over), term(each.term))
            if each.symbol != "p":
                return function(each)
            return self.p(named(each.of), named(each.given))

        def named(mask):
            return [formula.names[node] for node in members(mask)]

        def term(each):
            above, below = (reduce(np.multiply, map(part, side), 1.0) for side in each)
            return above / below

        return term(formula.right)

    def frame(self):
        """One row for each combination of the measured nodes, with its probability as `share`."""
        measured = self.graph.measured
        joint = self.intervened(()).sum(self.axes(self.graph.latent))
        cells = pd.DataFrame(product(*map(range, joint.shape)), columns=list(measured))
        return cells.assign(share=joint.ravel())


def with_causes(graph):
    """The graph with a latent node for each <-> edge."""
    graph = as_graph(graph)
    causes = {f"H_{first}_{second}": (first, second) for first, second in graph.bidirected}
    arrows = [(cause, node) for cause, pair in causes.items() for node in pair]
    drawn = graph.without_edges(bidirected=graph.bidirected).with_edges(arrows)
    return drawn.with_roles(latent=[*graph.latent, *causes])


def random_model(graph, rng, most_levels=2):
    """Random potentials on the cliques of each block's augmented graph."""
    graph = with_causes(graph)
    levels = {node: rng.integers(2, most_levels + 1) for node in graph.nodes}
    lines = networkx.Graph(graph.undirected)
    lines.add_nodes_from(graph.nodes)
    weights = {}
    for block in sorted(map(graph.ordered, networkx.connected_components(lines))):
        augmented = networkx.Graph(lines.subgraph(block))
        augmented.add_edges_from(arrow for arrow in graph.directed if arrow[1] in block)
        augmented.add_edges_from(combinations(graph.parents(block), 2))
        weights[block] = 1.0
        for clique in sorted(map(sorted, networkx.find_cliques(augmented))):
            shape = [levels[node] if node in clique else 1 for node in graph.nodes]
            weights[block] = weights[block] * np.exp(rng.normal(size=shape))
    return Model(graph, weights)


def random_chain_graph(rng, measured=(4, 8), hidden=(1, 4), blocks=0.25):
    """A chain graph whose latent nodes are block-safe. Some of them have parents."""
    names = [f"V{index}" for index in range(rng.integers(measured[0], measured[1] + 1))]
    groups = [[names[0]]]
    for name in names[1:]:
        if rng.random() < blocks:
            groups[-1].append(name)
        else:
            groups.append([name])
    lines = [(g[rng.integers(at)], g[at]) for g in groups for at in range(1, len(g))]
    lines += [pair for group in groups for pair in combinations(group, 2) if rng.random() < 0.3]
    density = rng.uniform(0.2, 0.6)
    arrows = [
        pair
        for earlier, later in combinations(groups, 2)
        for pair in product(earlier, later)
        if rng.random() < density
    ]
    alone = [group[0] for group in groups if len(group) == 1]
    latent = [f"H{index}" for index in range(rng.integers(hidden[0], hidden[1] + 1))]
    for index, cause in enumerate(latent):
        children = rng.permutation(alone)[: rng.choice([2, 2, 2, 3])].tolist()
        arrows += [(cause, child) for child in children]
        first = min(map(names.index, children), default=0)
        if first and rng.random() < 0.2:
            arrows.append((names[rng.integers(first)], cause))
        elif index and rng.random() < 0.1:
            arrows.append(("H", cause))
    latent += ["H"] * any(tail == "H" for tail, _ in arrows)
    order = rng.permutation(names).tolist() + latent
    return Graph(arrows, undirected=lines, nodes=order, latent=latent)


def random_admg(rng, size, arrows=0.35, arcs=0.2):
    names = [f"V{index}" for index in range(size)]
    pairs = list(combinations(names, 2))
    return Graph(
        [pair for pair in pairs if rng.random() < arrows],
        [pair for pair in pairs if rng.random() < arcs],
        nodes=rng.permutation(names).tolist(),
    )


def random_question(graph, rng):
    """One or two treatments and one or two outcomes, the last of them late in the graph."""
    names = sorted(graph.measured)
    last = names.pop(rng.choice([-1, -1, -2]))
    names = rng.permutation(names).tolist()
    return names[: rng.choice([1, 1, 2])], [last, *names[2 : rng.choice([2, 2, 3])]]


def tangled_graph(rng, size):
    """A chain with confounding across its links, which often needs ratios and nested sums."""
    names = [f"V{index}" for index in range(size)]
    arrows = [(names[at - rng.choice([1, 1, 1, min(at, 2)])], names[at]) for at in range(1, size)]
    far = [(a, b) for i, a in enumerate(names) for b in names[i + 2 :]]
    arrows += [pair for pair in far if rng.random() < 0.04]
    arcs = [far[at] for at in rng.permutation(len(far))[: rng.integers(2, 6)]]
    unconfounded = [node for node in names[:-1] if not any(node in arc for arc in arcs)]
    lines = [(node, f"N{node}") for node in unconfounded if rng.random() < 0.2]
    return Graph(arrows, arcs, lines, nodes=names)
