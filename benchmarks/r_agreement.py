"""Compare boundfit with dagitty on random graphs with latent nodes, `<->` and awkward names.

Run as `python -m benchmarks.r_agreement [GRAPHS]`, where rpy2 and dagitty are installed.
"""

import sys
from collections import Counter

from boundfit.rbridge import cross_check
from tests.rbridge.graphs import random_case


def main(graphs: int) -> None:
    asked: Counter[str] = Counter()
    differing: Counter[str] = Counter()
    for seed in range(graphs):
        graph, covariates = random_case(seed)
        result = cross_check(graph, covariates=covariates)
        asked.update(result.asked)
        differing.update(result.differences["check"])
        if not result.agrees:
            print(f"Graph {seed}:\n{graph}\n{result}\n", file=sys.stderr)
    print(f"| check, on {graphs:,} graphs | questions | disagreements |\n|---|---|---|")
    for check, count in asked.items():
        print(f"| {check} | {count:,} | {differing[check]:,} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
