"""The default's bias in large studies, in standard errors.

    python -m benchmarks.large_bias rows runs [world ...] [--seed first]

Each estimate is set against the one from the true models, which shares its sampling error. So a few
runs show a bias that would otherwise take hundreds.
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import learner_worlds, wide_worlds
from benchmarks.default_coverage import call, difference, repeat
from benchmarks.random_worlds import draw_study
from benchmarks.studies import oracle_difference, print_header, print_row

NARROW = {
    "curves": learner_worlds.CURVES,
    "steps": learner_worlds.STEPS,
    "stripes": learner_worlds.STRIPES,
}
WORLDS = ["random", *NARROW, *wide_worlds.DESIGNS]


def draw(name: str, rows: int, seed: int) -> tuple[pd.DataFrame, list[str], float]:
    if name == "random":
        study = draw_study(seed, rows=rows)
        return study.data, study.covariates, study.oracle
    if world := NARROW.get(name):
        d = world.draw(np.random.default_rng(seed), rows)
        known = world.propensity(d), world.mean(d, 0), world.mean(d, 1)
        return d, learner_worlds.COVARIATES, oracle_difference(d.a, d.y, *known)
    data, oracle = wide_worlds.draw_wide(name, rows, seed)
    return data.rename(columns={"event": "y"}), wide_worlds.COVARIATES, oracle


def run(name: str, rows: int, seed: int) -> dict:
    data, covariates, oracle = draw(name, rows, seed)
    fit = call(data, seed, covariates=covariates, n_boot=200)
    found = difference(fit)
    error = (found.conf_high - found.conf_low) / 3.92
    gap = (found.estimate - oracle) / error
    return {"gap": gap, "error": error, "folds": fit.diagnostics.out_of_fold}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("rows", type=int)
    parser.add_argument("runs", type=int)
    parser.add_argument("worlds", nargs="*", default=WORLDS)
    parser.add_argument("--seed", type=int, default=1000)
    given = parser.parse_args()
    print_header("world", "bias", "its error", "root mean square", "cross-fitted", "refused")
    for name in given.worlds:
        runs = repeat(partial(run, name, given.rows), range(given.seed, given.seed + given.runs))
        gap = runs["gap"]
        sizes = (f"{size:.2f}" for size in (gap.mean(), gap.sem(), np.sqrt((gap**2).mean())))
        print_row(name, *sizes, *(f"{runs[share].mean():.0%}" for share in ("folds", "refused")))
