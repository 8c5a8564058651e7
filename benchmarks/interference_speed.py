"""Speed and memory under interference, on one core: python -m benchmarks.interference_speed"""

import math
import random
import time
import tracemalloc

import networkx as nx
import numpy as np

from benchmarks.interference_worlds import World, graph_of, households
from boundfit.api.interference import interference_effects
from boundfit.estimators.interference.gibbs import Sampler
from boundfit.estimators.interference.network_effects import default_chains


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def plain_loop(neighbours, eta, theta, sweeps):
    y = [0] * len(eta)
    for _ in range(sweeps):
        for person, others in enumerate(neighbours):
            total = 0
            for other in others:
                total += y[other]
            y[person] = (
                1 if random.random() < 1 / (1 + math.exp(-eta[person] - theta * total)) else 0
            )
    return y


def gibbs():
    world = World(graph_of("regular", 800))
    eta = world.base + 0.5 * world.x[:, 0]
    neighbours = [list(world.graph[person]) for person in range(800)]
    loop = min(seconds(lambda: plain_loop(neighbours, eta.tolist(), 0.6, 200)) for _ in range(5))
    rates = {"plain Python loop": 800 * 200 / loop}
    sampler, rng = Sampler(world.ties), np.random.Generator(np.random.SFC64(0))
    for chains in (16, 64, 256):
        field = np.tile(eta[:, None, None], (1, chains, 1))

        def sweep(field=field):
            sampler.draw(0 * field, field, np.array([0.6]), rng, 200)

        default = " (the default)" if chains == default_chains(800) else ""
        rates[f"boundfit, {chains} chains{default}"] = (
            field.size * 200 / min(map(seconds, [sweep] * 5))
        )

    # G-computation also reweights every update, to get each person's risk under both treatments.
    ones = np.ones((800, 64, 1))
    switch = {"sign": ones, "own": 0.8 * ones, "pull": 0.2 * ones, "rng": rng}

    def average():
        sampler.risks(eta[:, None, None] * ones, np.array([0.6]), burn_in=0, sweeps=200, **switch)

    rates["64 chains, averaging both risks too"] = (
        ones.size * 200 / min(map(seconds, [average] * 5))
    )
    print("| Gibbs, 800 people of degree 4 | million updates a second | times the loop |")
    print("|---|---|---|")
    for name, rate in rates.items():
        print(f"| {name} | {rate / 1e6:.1f} | {rate / rates['plain Python loop']:.0f} |")


def whole_call(name, data, **options):
    def call():
        interference_effects(
            data, treatment="a", outcome="y", covariates="x", seed=0, n_jobs=1, **options
        )

    tracemalloc.start()
    taken = seconds(call)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"| {name} | {taken:.1f} | {peak / 1e6:,.0f} |", flush=True)


def main():
    gibbs()
    print("\n| effects and intervals | seconds | peak MB |\n|---|---|---|")
    rng = np.random.default_rng(0)
    for people in (10_000, 100_000):
        graph = graph_of("random", people)
        ties = nx.to_pandas_edgelist(graph)
        for name, model in {
            "auto-logistic": {"theta": 0.3},
            "auto-Gaussian": {"theta": 0.08, "gaussian": True},
            "front door": {"theta": 0.3, "mediated": True},
        }.items():
            data = next(World(graph, **model).samples(1, rng))
            mediator = "m" if "m" in data else None
            whole_call(
                f"{people:,} people, mean degree 6, {name}", data, network=ties, mediator=mediator
            )
    data = households(3000, [1, 2, 3, 4, 6], rng)
    whole_call(f"{len(data):,} people in 3,000 groups, with bounds", data, group="group", bounds=2)


if __name__ == "__main__":
    main()
