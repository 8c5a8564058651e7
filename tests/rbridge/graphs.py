"""Random graphs with latent nodes, `<->` edges, marks and awkward names."""

from itertools import combinations

import numpy as np

from boundfit import Graph

NAMES = [
    *("A", "Y", "x1", "bmi.z", "blood pressure", "blood-pressure", "größe", "年齢", "1", "2.50"),
    *("NA", "NULL", "TRUE", "NaN", "Inf", "null", "dag", "graph", "latent", "pos", "length"),
    *('say "hi"', "it's", "a`b", "a;b", "a,b", "x -> y", "{c}", "[d]", "50%", "$e", "#f", "a\\b"),
    *(" padded ", "stop('x')", "constructor", "toString", "node", "Graph"),
]


def random_case(seed):
    """A graph with its treatment and outcome marked, and some covariates."""
    rng = np.random.default_rng(seed)
    nodes = [NAMES[at] for at in rng.choice(len(NAMES), rng.integers(3, 11), replace=False)]
    pairs, density = list(combinations(nodes, 2)), rng.uniform(0.15, 0.5)
    treatments = 1 + (len(nodes) > 4 and rng.random() < 0.15)
    *treatment, outcome = (
        nodes[at] for at in np.sort(rng.permutation(len(nodes))[: treatments + 1])
    )
    roles = {"latent": [], "adjusted": [], "selected": [], "covariate": [], "none": []}
    for node in nodes:
        if node not in (*treatment, outcome):
            roles[rng.choice(list(roles), p=[0.25, 0.04, 0.04, 0.33, 0.34])].append(node)
    graph = Graph(
        [pair for pair in pairs if rng.random() < density],
        [pair for pair in pairs if rng.random() < 0.06],
        nodes=nodes,
        exposure=treatment,
        outcome=outcome,
        **{role: roles[role] for role in ("latent", "adjusted", "selected")},
    )
    return graph, roles["covariate"] + roles["adjusted"]
