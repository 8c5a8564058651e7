"""Time and memory with a million sparse rows, and with a frame that a Dask cluster cannot hold.

python -m benchmarks.large factor|codes [--default] [--rows 1000000] [--seed 0]
python -m benchmarks.large dask FOLDER [--default] [--rows 50000000] [--kill SECONDS]

Memory is the whole process's peak, with the frame. The Dask case writes Parquet files to FOLDER if
it is empty, and prints every digit, so that a run in which a worker is killed can be compared.
"""

import argparse
import os
import resource
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import boundfit as bf

FILE_ROWS = 500_000


def with_outcomes(data: pd.DataFrame, risk: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """Confounded by `risk`. The treatment does nothing, so every interval should hold 0."""
    data["a"] = rng.binomial(1, expit(risk - 0.5)).astype("int8")
    data["y"] = rng.binomial(1, expit(risk - 2.5)).astype("int8")
    return data


def measurements(
    rows: int, count: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray]:
    x = rng.normal(size=(count, rows))
    return pd.DataFrame(x.T, copy=False).add_prefix("x"), np.linspace(-0.3, 0.3, count) @ x


def hospitals(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    data, risk = measurements(rows, 20, rng)
    sizes = rng.lognormal(0, 0.7, 5000)
    hospital = rng.choice(5000, rows, p=sizes / sizes.sum())
    data["hospital"] = pd.Categorical(hospital)
    return with_outcomes(data, risk + rng.normal(0, 0.5, 5000)[hospital], rng)


def codes(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    (data, risk), flags = measurements(rows, 3, rng), np.zeros((500, rows), dtype="int8")
    for flag, effect in zip(flags, rng.normal(0, 0.2, 500), strict=True):
        flag[:] = rng.random(rows) < 0.02
        risk += effect * flag
    coded = pd.DataFrame(flags.T, copy=False).add_prefix("code")
    return with_outcomes(pd.concat([data, coded], axis=1), risk, rng)


def analyse(data: pd.DataFrame, default: bool) -> None:
    names = [name for name in data.columns if name not in ("a", "y")]
    model = {"covariates": names} if default else {"formula": "y ~ a + " + " + ".join(names)}
    start = time.perf_counter()
    fit = bf.confounding_bounds(data, treatment="a", outcome="y", bounds=2, seed=1, **model)
    table = fit.tidy().query("term == 'difference'").set_index("method").iloc[:, 3:]
    print(table.to_string(float_format="{:.17g}".format))
    print(f"{time.perf_counter() - start:.1f} s; {peak():.2f} GB")
    str(fit)
    print(f"With the summary and its check: {time.perf_counter() - start:.1f} s; {peak():.2f} GB")


def peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def on_dask(folder: Path, rows: int, default: bool, kill: float | None) -> None:
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    folder.mkdir(exist_ok=True)
    for number in range(0 if any(folder.iterdir()) else rows // FILE_ROWS):
        rng = np.random.default_rng(number)
        data = with_outcomes(*measurements(FILE_ROWS, 20, rng), rng)
        data.to_parquet(folder / f"{number:04}.parquet", compression=None, use_dictionary=False)
    options = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "1.9GB"}
    with LocalCluster(dashboard_address=None, **options) as cluster, Client(cluster) as client:
        if kill is not None:
            victim = next(iter(client.run(os.getpid).values()))
            threading.Timer(kill, os.kill, [victim, signal.SIGKILL]).start()
        analyse(dd.read_parquet(folder), default)
        print("Workers' peaks, GB:", *(f"{gb:.2f}" for gb in client.run(peak).values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["factor", "codes", "dask"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--default", action="store_true")
    parser.add_argument("--rows", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kill", type=float)
    asked = parser.parse_args()
    if asked.case == "dask":
        on_dask(asked.folder, asked.rows or 50_000_000, asked.default, asked.kill)
        return
    draw = hospitals if asked.case == "factor" else codes
    analyse(draw(asked.rows or 1_000_000, np.random.default_rng(asked.seed)), asked.default)


if __name__ == "__main__":
    main()
