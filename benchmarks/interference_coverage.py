"""Coverage of 95% intervals and bias under interference: python -m benchmarks.interference_coverage

Arguments: the number of runs (1,000), then words that a scenario's name must contain.
"""

import sys
from functools import partial

import numpy as np

from benchmarks import interference_worlds as worlds
from benchmarks.interference_worlds import World, contrasts, graph_of
from boundfit.api.interference import interference_effects
from boundfit.core.errors import NotEstimableError


def in_dyads(runs, rng, count=1000, confounded=True, **options):
    samples = (worlds.dyads(count, rng, confounded) for _ in range(runs))
    return samples, contrasts(worlds.dyad_mean), {"group": "pair", "n_boot": 400, **options}


def in_households(runs, rng, count, sizes):
    samples = (worlds.households(count, sizes, rng) for _ in range(runs))
    truth = contrasts(partial(worlds.household_mean, sizes))
    return samples, truth, {"group": "group", "covariates": "x", "n_boot": 400}


def at_the_edge(runs, rng):
    """The true direct effect is the sharp lower bound itself."""
    samples = (worlds.extreme_dyads(500, rng) for _ in range(runs))
    truth = np.array([contrasts(worlds.extreme_dyad_mean)[0], np.nan, np.nan])
    return samples, truth, {"group": "pair", "bounds": worlds.EXTREME_GAMMA, "n_boot": 400}


def on_network(runs, rng, kind, people, options=None, **model):
    world = World(graph_of(kind, people), **model)
    batches = (world.samples(min(100, runs - done), rng) for done in range(0, runs, 100))
    samples = (sample for batch in batches for sample in batch)
    # Fewer chains than the default save time, and can only add noise that the intervals leave out.
    options = {"network": world.ties, "covariates": "x", "n_chains": 16, **(options or {})}
    return samples, world.true_effects(rng, chains=400), options


FRONT_DOOR = {"mediator": "m"}
HUBS = {"base": -1.5, "spill": 0.1, "theta": 0.2}
MEDIATED = {"base": -1.5, "own": 2.0, "spill": 0.0, "theta": 0.3, "mediated": True}
SCENARIOS = {
    "dyads, 1,000, randomised": partial(in_dyads, confounded=False),
    "dyads, 200, randomised": partial(in_dyads, count=200, confounded=False),
    "dyads, 1,000, confounded, front door": partial(in_dyads, **FRONT_DOOR),
    "dyads, 1,000, confounded, plain adjustment": in_dyads,
    "dyads, 500, confounded, truth at the sharp bound": at_the_edge,
    "groups, 300 of 1 to 6": partial(in_households, count=300, sizes=[1, 2, 3, 4, 6]),
    "groups, 25 of 5 to 40": partial(in_households, count=25, sizes=[5, 10, 20, 40]),
}
for size in (800, 2000):
    on = partial(on_network, people=size)
    SCENARIOS |= {
        f"network, {size:,}, regular, logistic": partial(on, kind="regular"),
        f"network, {size:,}, hubs, logistic": partial(on, kind="hubs", **HUBS),
        f"network, {size:,}, regular, Gaussian": partial(
            on, kind="regular", gaussian=True, theta=0.15
        ),
        f"network, {size:,}, hubs, Gaussian": partial(on, kind="hubs", gaussian=True, theta=0.04),
        f"network, {size:,}, hubs, confounded, front door": partial(
            on, kind="hubs", options=FRONT_DOOR, **MEDIATED
        ),
    }
on = partial(on_network, people=800)
SCENARIOS |= {
    "network, 150, hubs, logistic": partial(on_network, kind="hubs", people=150, **HUBS),
    "network, 800, clustered, logistic": partial(on, kind="clustered", spill=0.1, theta=0.35),
    "network, 800, regular, logistic, coding": partial(
        on, kind="regular", options={"method": "coding"}
    ),
    "network, 800, hubs, Gaussian, near the limit": partial(
        on, kind="hubs", gaussian=True, theta=0.075
    ),
    "network, 800, regular, confounded, front door": partial(
        on, kind="regular", options=FRONT_DOOR, **MEDIATED
    ),
    "network, 800, regular, confounded, continuous mediator": partial(
        on, kind="regular", options=FRONT_DOOR, **MEDIATED | {"theta": 0.1, "gaussian": True}
    ),
    "network, 800, regular, confounded, plain adjustment": partial(on, kind="regular", **MEDIATED),
}


def measure(name, runs):
    samples, truth, options = SCENARIOS[name](runs, np.random.default_rng(list(name.encode())))
    found = []
    for seed, sample in enumerate(samples):
        try:
            fit = interference_effects(sample, treatment="a", outcome="y", seed=seed, **options)
        except NotEstimableError:
            continue
        found.append(fit.tidy()[["estimate", "conf_low", "conf_high"]].to_numpy()[-3:].T)
    estimate, low, high = np.moveaxis(found, 1, 0)
    covered = 100 * ((low <= truth) & (truth <= high)).mean(axis=0)
    bias, noise = estimate.mean(axis=0) - truth, estimate.std(axis=0) / np.sqrt(len(found))
    known = np.flatnonzero(~np.isnan(truth))
    cells = [
        f"{len(found):,}" + (f" ({runs - len(found)} refused)" if len(found) < runs else ""),
        ", ".join(f"{covered[term]:.1f}" for term in known),
        ", ".join(f"{truth[term]:.3f}" for term in known),
        ", ".join(f"{bias[term]:+.4f} ({noise[term]:.4f})" for term in known),
    ]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main(runs=1000, *words):
    runs = int(runs)
    print("Each cell has the direct, spillover and overall effect, at half treated against none.")
    print(f"Coverage has a Monte Carlo error of {100 * np.sqrt(0.95 * 0.05 / runs):.1f} points.\n")
    print("| scenario | runs | coverage, % | truth | bias (its Monte Carlo error) |")
    print("|---|---|---|---|---|")
    for name in SCENARIOS:
        if all(word in name for word in words):
            measure(name, runs)


if __name__ == "__main__":
    main(*sys.argv[1:])
