"""Data and timing helpers that several benchmarks share."""

import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

NHEFS_TERMS = (
    "qsmk + sex + race + age + I(age**2) + C(education) + smokeintensity + I(smokeintensity**2) + "
    "smokeyrs + I(smokeyrs**2) + C(exercise) + C(active) + wt71 + I(wt71**2) + qsmk:smokeintensity"
)


def nhefs() -> pd.DataFrame:
    from causaldata import nhefs_complete

    return nhefs_complete.load_pandas().data


def cohort(rows: int, covariates: int, seed: int = 0) -> pd.DataFrame:
    """Normal covariates x0, x1, ..., two treatments, and an outcome for each family."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, covariates))
    index = x @ rng.normal(size=covariates) * 0.7 / np.sqrt(covariates)
    a = rng.binomial(1, expit(index))
    eta = 0.4 * a + 0.5 * index + 0.3 * x[:, 0]
    return pd.DataFrame(x, columns=[f"x{j}" for j in range(covariates)]).assign(
        a=a,
        arm=a + rng.binomial(1, 0.4, rows),
        event=rng.binomial(1, expit(eta - 1.2)),
        count=rng.poisson(np.exp(eta)),
        cost=rng.gamma(2, np.exp(eta) / 2),
        weight=70 + 5 * eta + rng.normal(0, 8, rows),
    )


def oracle_difference(a, y, chance, untreated, treated) -> float:
    """The doubly robust estimate from the true propensities and means."""
    weights = np.where(a == 1, 1 / chance, -1 / (1 - chance))
    return float(
        np.mean(treated - untreated + weights * (y - np.where(a == 1, treated, untreated)))
    )


def best_time(job: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of a few wall times, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))
