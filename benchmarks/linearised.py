"""First-order replicates against refitted ones, just past the size at which they take over.

python -m benchmarks.linearised [--runs 300] [--seed 0] [case ...]

The gap is the largest over every limit of every row, in standard errors, against 20,000 refits.
Coverage is of the unconfounded difference, at sizes on each side of the switch.
"""

import argparse
import warnings
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import expit

import boundfit as bf
from benchmarks.studies import print_header, print_row

PLAIN = {"formula": "y ~ a + x + z"}
CASES = {
    "logistic": PLAIN,
    "rare event": {"formula": "rare ~ a + x + z"},
    "linear": {"formula": "score ~ a + x + z", "family": "gaussian"},
    "skewed cost": {"formula": "cost ~ a + x + z"},
    "40 columns": {"formula": "y ~ a + z + x * C(code)"},
    "a level for each 100": {"formula": "rare ~ a + x + z + C(site)"},
    "dose": {"formula": "y ~ dose + a + x + z", "treatment": "dose", "levels": [-1, 1]},
    "weights": PLAIN | {"weights": "w"},
    "clusters": PLAIN | {"cluster": "home"},
    "strata": PLAIN | {"strata": "code", "weights": "w"},
    "subgroups": {"formula": "y ~ a * z + x", "by": "z"},
    "treated": PLAIN | {"target": "treated"},
    "overlap": PLAIN | {"target": "overlap"},
    "censoring": {
        "formula": "died ~ a + x + z",
        "family": "binomial",
        "time": "time",
        "horizon": 1,
    },
    "default": {"outcome": "y", "covariates": ["x", "z"]},
    "confounder": PLAIN | {"confounder": "u", "bounds": None},
    "groups": {"outcome": "y", "covariates": "x", "group": "home"},
}


def draw(rows: int, seed: int) -> pd.DataFrame:
    """The treatment, and the dose, change no outcome."""
    rng = np.random.default_rng([seed, rows])
    x, z, u, home = rng.normal(size=rows), *rng.integers(2, size=(2, rows)), np.arange(rows) // 4
    eta = 0.6 * x + 0.4 * z + 0.4 * u + 0.3 * rng.normal(size=rows)[home]
    death, leaving = rng.exponential(2 * np.exp(-eta)), rng.exponential(2 * np.exp(-0.4 * x))
    return pd.DataFrame({"x": x, "z": z, "home": home}).assign(
        a=rng.binomial(1, expit(0.6 * x - 0.5)),
        dose=0.5 * x + rng.normal(size=rows),
        u=np.where(rng.random(rows) < expit(x / 2), u, np.nan),
        y=rng.binomial(1, expit(eta - 1)),
        rare=rng.binomial(1, expit(eta - 4)),
        score=50 + 3 * eta + rng.normal(0, 3, rows),
        cost=rng.gamma(0.7, np.exp(eta)),
        died=(death < leaving).astype(int),
        time=np.minimum(death, leaving),
        w=rng.lognormal(0, 0.5, rows),
        code=rng.integers(19, size=rows),
        site=rng.integers(rows // 100, size=rows),
    )


def fit(data: pd.DataFrame, options: dict, **more: int) -> bf.EffectResult:
    call = bf.interference_effects if "group" in options else bf.confounding_bounds
    return call(data, **{"treatment": "a", "bounds": 2, "seed": 1, "n_jobs": 1} | options | more)


def switch(options: dict, seed: int) -> int:
    """The first size, in steps of a fifth, that is linearised."""
    rows = 400
    while True:
        try:
            if fit(draw(rows, seed), options, n_boot=2).description.linearised:
                return rows
        except bf.BoundfitError:
            pass
        rows = int(rows * 1.2)


def gap(data: pd.DataFrame, options: dict, refits: int = 20_000) -> float:
    linear = fit(data, options, n_boot=refits).tidy()
    with patch("boundfit.inference.linearised.FEWEST_DF", np.inf):
        refitted = fit(data, options, n_boot=refits).tidy()
    gaps = []
    for limit, bound in ("conf_low", "lower"), ("conf_high", "upper"):
        error = (refitted[limit] - refitted[bound]).abs() / 1.96
        gaps.append(((linear[limit] - refitted[limit]).abs() / error).max())
    return max(gaps)


def coverage(rows: int, options: dict, runs: int, seed: int) -> str:
    covered = []
    for run in range(runs):
        table = fit(draw(rows, seed + 1 + run), options, n_boot=400).tidy()
        found = table.query("method == 'unconfounded' and term in ['difference', 'spillover']")
        covered += [*((found["conf_low"] <= 0) & (found["conf_high"] >= 0))]
    return f"{np.mean(covered):.1%}" if runs else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    print_header("case", "switch, rows", "largest gap", "covered at 0.7 times", "at 1.3 times")
    for name in asked.cases:
        options = CASES[name]
        rows = switch(options, asked.seed)
        sides = (coverage(int(k * rows), options, asked.runs, asked.seed) for k in (0.7, 1.3))
        print_row(name, f"{rows:,}", f"{gap(draw(rows, asked.seed), options):.2f}", *sides)


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        main()
