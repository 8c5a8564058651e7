"""Risk curves: their coverage, their agreement with R, and their speed.

    python -m benchmarks.survival coverage runs rows [word]
    python -m benchmarks.survival peer rows [Rscript]
    python -m benchmarks.survival scale rows

"Pointwise" is the mean over five times, with the worst time in brackets. "At a bound" is for the
difference under a hazard ratio of 1.5, at whichever true bound is missed more often. `peer` needs
an R with riskRegression.
"""

import resource
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import boundfit as bf
from benchmarks.studies import best_time, print_header, print_row
from benchmarks.survival_worlds import COVARIATES, TIMES, WORLDS

GAMMA = 1.5
ROLES = {"treatment": "a", "outcome": "status", "event": 1, "time": "t"}


def holds(table: pd.DataFrame, method: str, term: str, truth: np.ndarray) -> np.ndarray:
    rows = table[(table["method"] == method) & (table["term"] == term)]
    return ((rows.conf_low <= truth) & (truth <= rows.conf_high)).to_numpy()


def coverage(runs: int, rows: int, word: str = "") -> None:
    columns = "risk", "difference", "ratio", "at a bound"
    print_header(
        "world", *(f"{c}: {kind}" for c in columns for kind in ("pointwise", "band")), "refused"
    )
    for name, world in ((name, world) for name, world in WORLDS.items() if word in name):
        risks, low, high = (world.truth(factor) for factor in (1, 1 / GAMMA, GAMMA))
        truths = [
            ("unconfounded", "mean", risks.T.ravel()),
            ("unconfounded", "difference", risks[1] - risks[0]),
            ("unconfounded", "ratio", risks[1] / risks[0]),
            ("sharp", "difference", low[1] - high[0]),
            ("sharp", "difference", high[1] - low[0]),
        ]
        found, options = [], {"entry": "entry", "horizon": TIMES, "covariates": COVARIATES, **ROLES}
        for seed in range(runs):
            try:
                fit = bf.confounding_bounds(
                    world.draw(rows, seed),
                    bounds=bf.elicit(hazard_ratio=GAMMA),
                    n_boot=500,
                    seed=seed,
                    n_jobs=1,
                    **options,
                )
            except bf.NotEstimableError:
                continue
            tables = fit.tidy(), fit.confidence_band()
            found.append(
                [
                    [holds(table, *truth).reshape(len(TIMES), -1) for table in tables]
                    for truth in truths
                ]
            )
        cells = []
        for each in zip(*found, strict=True):
            pointwise, band = np.swapaxes(each, 0, 1)
            cells.append(
                (
                    pointwise.mean(),
                    pointwise.mean(axis=0).min(),
                    band.all(axis=1).mean(axis=0).min(),
                )
            )
        cells[3:] = [np.min(cells[3:], axis=0)]
        shown = (
            text
            for mean, worst, band in cells
            for text in (f"{mean:.1%} ({worst:.1%})", f"{band:.1%}")
        )
        print_row(name, *shown, runs - len(found))


def cohort(rows: int) -> pd.DataFrame:
    """Eight covariates, and hazards that are proportional."""
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=(rows, 5)), rng.integers(2, size=(rows, 3))])
    slopes = rng.normal(0, 0.25, (4, 8))
    a = rng.binomial(1, expit(x @ slopes[0]))
    rates = np.exp(x @ slopes[1:].T + np.outer(a, [0.2, -0.4, 0.1])) * [0.05, 0.06, 0.04]
    times = rng.exponential(1 / rates)
    return (
        pd.DataFrame(x)
        .add_prefix("x")
        .assign(a=a, t=times.min(axis=1), status=times.argmin(axis=1))
    )


def analyse(data: pd.DataFrame, **model: object) -> pd.DataFrame:
    model = model or {"covariates": list(data.filter(like="x"))}
    return bf.confounding_bounds(
        data, horizon=range(1, 11), bounds=2, seed=1, **ROLES, **model
    ).tidy()


PEER = """
suppressMessages({library(riskRegression); library(survival); library(prodlim)})
d <- read.csv(commandArgs(TRUE)[1]); d$a <- factor(d$a)
terms <- paste0("x", 0:7)
seconds <- system.time({
  event <- do.call(CSC, list(reformulate(c("a", terms), "Hist(t, status)"), quote(d)))
  leaving <- reformulate(c("a", terms), "Surv(t, status == 0)")
  censor <- do.call(coxph, list(leaving, quote(d), x = TRUE))
  treatment <- do.call(glm, list(reformulate(terms, "a"), "binomial", quote(d)))
  fit <- if (commandArgs(TRUE)[3] == "robust") {
    ate(event, treatment, censor, data = d, times = 1:10, cause = 1, verbose = FALSE)
  } else {
    ate(event, "a", data = d, times = 1:10, cause = 1, verbose = FALSE)
  }
})[["elapsed"]]
found <- fit$diffRisk[estimator == fit$estimator[1]]
write.csv(data.frame(found[, c("estimate", "se")], seconds), commandArgs(TRUE)[2])
"""


def peer(rows: int, rscript: str = "Rscript") -> None:
    data = cohort(rows)
    models = {
        "default": {},
        "formula": {"formula": "status ~ a + " + " + ".join(data.filter(like="x"))},
    }
    print_header(
        "ate",
        "model",
        "its seconds",
        "ours",
        "ratio",
        "largest gap, in our errors",
        "our error over its",
    )
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "data.csv"), Path(folder, "found.csv")
        data.to_csv(given, index=False)
        # Its doubly robust estimate takes a minute for 2,000 people.
        for kind in ("g-formula", "robust")[: 1 + (rows <= 2000)]:
            subprocess.run([rscript, "-e", PEER, given, found, kind], check=True)
            theirs = pd.read_csv(found)
            for name, model in models.items():
                seconds = best_time(lambda model=model: analyse(data, **model), 2)
                ours = analyse(data, **model).query(
                    "method == 'unconfounded' and term == 'difference'"
                )
                ours_error = (ours.conf_high - ours.conf_low).to_numpy() / 3.92
                gap = np.abs(ours.estimate.to_numpy() - theirs.estimate) / ours_error
                errors = ours_error / theirs.se
                sizes = (
                    theirs.seconds[0],
                    seconds,
                    theirs.seconds[0] / seconds,
                    gap.max(),
                    errors.mean(),
                )
                print_row(kind, name, *(f"{size:.3g}" for size in sizes))


def scale(rows: int) -> None:
    data, start = cohort(rows), time.perf_counter()
    analyse(data)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{rows:,} people: {time.perf_counter() - start:.1f} s, {peak:.2f} GB")


if __name__ == "__main__":
    warnings.simplefilter("ignore", bf.BoundfitWarning)
    job = {"coverage": coverage, "peer": peer, "scale": scale}[sys.argv[1]]
    job(*(int(word) if word.isdigit() else word for word in sys.argv[2:]))
