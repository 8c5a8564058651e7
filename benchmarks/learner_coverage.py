"""Coverage of `learner="auto"` under nonlinear confounding, beside a main-effects regression.

    python -m benchmarks.learner_coverage [runs at 1,000 rows] [runs at 10,000 rows]

The sharp interval is scored against an effect that lies exactly at each edge of the bounds.
"""

import sys
import warnings

import numpy as np
import pandas as pd

from benchmarks.learner_worlds import COVARIATES, CURVES, STEPS, World
from boundfit import BoundfitWarning, confounding_bounds

GAMMA = 1.5
WORLDS = {"curves, binary": CURVES, "steps, gamma": STEPS}


def covers(row: pd.Series, truth: float) -> bool:
    return bool(row.conf_low <= truth <= row.conf_high)


def run(world: World, truth: dict[str, float], size: int, seed: int) -> dict[str, float]:
    data = world.draw(np.random.default_rng([size, seed]), size)
    asked = {"treatment": "a", "outcome": "y", "covariates": COVARIATES, "bounds": GAMMA}
    asked |= {"n_boot": 500, "seed": seed, "n_jobs": 1}
    learned, plain = (
        confounding_bounds(data, **model, **asked).tidy().set_index(["method", "term"])
        for model in ({"learner": "auto"}, {"family": "binomial" if world.binary else "poisson"})
    )
    learned, plain = (dict(table.iterrows()) for table in (learned, plain))
    difference, sharp = learned["unconfounded", "difference"], learned["sharp", "difference"]
    return {
        "error": difference.estimate - truth["difference"],
        "difference": covers(difference, truth["difference"]),
        "ratio": covers(learned["unconfounded", "ratio"], truth["ratio"]),
        "sharp, lower edge": covers(sharp, truth["lower"]),
        "sharp, upper edge": covers(sharp, truth["upper"]),
        "main effects": covers(plain["unconfounded", "difference"], truth["difference"]),
    }


def main(small: int = 1000, large: int = 400) -> None:
    warnings.simplefilter("ignore", BoundfitWarning)
    print(
        "| world | rows | runs | bias / SD | difference | ratio | sharp, lower edge "
        "| sharp, upper edge | main effects | Monte Carlo SE |\n" + "|---" * 10 + "|"
    )
    for size, runs in {1_000: small, 10_000: large}.items():
        for name, world in WORLDS.items() if runs else ():
            truth = world.truth(GAMMA)
            results = pd.DataFrame([run(world, truth, size, seed) for seed in range(runs)])
            error = results.pop("error")
            cells = [name, f"{size:,}", f"{runs:,}", f"{error.mean() / error.std():.2f}"]
            cells += [f"{share:.1%}" for share in [*results.mean(), np.sqrt(0.95 * 0.05 / runs)]]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
