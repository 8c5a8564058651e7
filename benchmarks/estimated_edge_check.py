"""How often `check_edge_bounds` contradicts A -> Y [lower=1, upper=2].

At a true ratio of 2 the bound holds exactly, in every subgroup, so each alarm is false. Run as
`python -m benchmarks.estimated_edge_check [runs]`.
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit

from boundfit.api.edge_check import check_edge_bounds

EDGE = "A -> Y [lower=1, upper=2]"
DESIGNS = {
    "no other parent": ("", 3_000),
    "no other parent, few people": ("", 300),
    "two binary parents": ("{S T} -> {A Y}", 3_000),
    "a continuous parent": ("X -> {A Y}", 3_000),
    "15 clusters": ("", 3_000),
}


def simulate(name: str, ratio: float, rng: np.random.Generator) -> pd.DataFrame:
    parents, count = DESIGNS[name]
    s, t = rng.integers(2, size=(2, count))
    x, site = rng.normal(size=count), rng.integers(15, size=count)
    frailty = (s + t - 1) * ("S" in parents) + np.tanh(x) * ("X" in parents)
    a = rng.binomial(1, expit(1.5 * frailty))
    risk = 0.15 * np.exp(0.4 * frailty) * ratio**a
    if "clusters" in name:
        risk = risk * rng.uniform(0.6, 1.4, (15, 2))[site, a]
    y = rng.binomial(1, risk)
    return pd.DataFrame({"A": a, "Y": y, "S": s, "T": t, "X": x, "site": site})


def main(runs: int = 300) -> None:
    rng = np.random.default_rng(0)
    error = np.sqrt(0.95 * 0.05 / runs)
    print(f"{runs:,} runs a cell (Monte Carlo error {error:.1%} at 5%).\n")
    print("| design | people | false alarms, ratio 2 | detected, ratio 3 |\n|---|---|---|---|")
    for name, (parents, count) in DESIGNS.items():
        graph, cluster = f"{EDGE}  {parents}", "site" if "clusters" in name else None
        rates = []
        for ratio in (2, 3):
            samples = (simulate(name, ratio, rng) for _ in range(runs))
            checks = (check_edge_bounds(d, graph, cluster=cluster) for d in samples)
            rates.append(np.mean([bool(check.contradicted) for check in checks]))
        print(f"| {name} | {count:,} | {rates[0]:.1%} | {rates[1]:.1%} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
