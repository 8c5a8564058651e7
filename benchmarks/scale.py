"""Time and peak memory of the main call on large data, each case in a fresh process.

Memory is the whole process's peak, which includes Python, the libraries and the caller's frame.
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd

import boundfit as bf
from benchmarks.studies import cohort, print_header, print_row


def discrete(rows):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({f"x{j}": rng.integers(2 + j, size=rows) for j in range(4)})
    data["x4"] = pd.Categorical.from_codes(rng.integers(5, size=rows), list("abcde"))
    data["a"] = rng.binomial(1, 0.3 + 0.1 * data["x1"])
    return data.assign(event=rng.binomial(1, 0.1 + 0.05 * data["a"] + 0.03 * data["x2"]))


def measure(kind, rows, n_boot, n_jobs):
    data = discrete(rows) if kind == "discrete" else cohort(rows, 18)
    options = {
        "covariates": list(data.filter(like="x")),
        "family": "binomial",
        "bounds": 2,
        "seed": 1,
    }
    bf.confounding_bounds(data[:2000], treatment="a", outcome="event", n_boot=2, **options)
    start = time.perf_counter()
    fit = bf.confounding_bounds(
        data, treatment="a", outcome="event", n_boot=n_boot, n_jobs=n_jobs, **options
    )
    fit.tidy()
    seconds = time.perf_counter() - start
    fit.sensitivity(np.linspace(1, 4, 50))
    curve = time.perf_counter() - start - seconds
    return seconds, curve, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


if __name__ == "__main__":
    print_header("covariates", "rows", "replicates", "cores", "fit, s", "50 values of Γ, s", "GB")
    for kind, rows, n_boot, n_jobs in [
        ("continuous", 100_000, 2000, 1),
        ("continuous", 100_000, 2000, None),
        ("continuous", 1_000_000, 200, None),
        ("continuous", 1_000_000, 2000, None),
        ("discrete", 10_000_000, 2000, None),
    ]:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            seconds, curve, memory = pool.submit(measure, kind, rows, n_boot, n_jobs).result()
        cores = n_jobs or "default"
        print_row(
            kind, f"{rows:,}", n_boot, cores, f"{seconds:.2f}", f"{curve:.2f}", f"{memory:.2f}"
        )
