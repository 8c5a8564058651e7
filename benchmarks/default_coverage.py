"""The default call, and the check of a stated model, where the truth is known.

    python -m benchmarks.default_coverage {random,right,check,gaps} [runs] [first seed]

"random" draws a new world for each run. "right" compares the default with a main-effects
regression where that is right. "check" counts the stated models that are flagged, and "gaps" the
samples that are refused for want of overlap.
"""

import sys
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import boundfit as bf
from benchmarks.random_worlds import draw_study
from benchmarks.studies import print_header, print_row

COVARIATES = ["x1", "x2", "x3", "x4", "site"]
QUESTIONS = ["two arms", "by=", 'target="overlap"', "a dose", "an offset", "estimate_effect"]
RIGHT = {
    "200 rows": {"size": 200},
    "1,000 rows": {},
    "10,000 rows": {"size": 10_000},
    "2% risk in 2,000 rows": {"size": 2000, "base": -4.5},
    "a tenth treated": {"treated": -2.5},
    "15 clusters, treated within": {"size": 600, "clusters": 15},
    "15 clusters, treated whole": {"size": 600, "clusters": 15, "whole": True},
    "counts in 15 clusters": {"size": 600, "clusters": 15, "family": "poisson"},
    "gamma costs, 200 rows": {"size": 200, "family": "gamma"},
    "weak overlap": {"size": 2000, "slope": 2.0},
    "discrete covariates, 2% risk": {"size": 2000, "base": -4.5, "covariates": ["x4", "site"]},
}


def repeat(run: Callable[[int], dict], seeds: range) -> pd.DataFrame:
    def quietly(seed: int) -> dict:
        warnings.simplefilter("ignore", bf.BoundfitWarning)
        try:
            return run(seed) | {"refused": False}
        except bf.BoundfitError:
            return {"refused": True}

    return pd.DataFrame(map(quietly, seeds)).astype(float)


def difference(fit: bf.ConfoundingBounds | bf.IdentifiedEffect) -> pd.Series:
    return fit.tidy().query("term == 'difference'").iloc[-1]


def scored(row: pd.Series, truth: float) -> dict:
    return {
        "covered": row.conf_low <= truth <= row.conf_high,
        "width": row.conf_high - row.conf_low,
        "error": row.estimate - truth,
    }


def call(data: pd.DataFrame, seed: int, **options: object) -> bf.ConfoundingBounds:
    usual = {"treatment": "a", "outcome": "y", "n_boot": 500, "seed": seed, "n_jobs": 1}
    return bf.confounding_bounds(data, **usual | options)


def main_effects(data: pd.DataFrame) -> str:
    return "binomial" if data["y"].nunique() == 2 else "poisson"


def in_random_world(question: str, seed: int) -> dict:
    study = draw_study(seed, question == "a dose", question == "an offset")
    options, truth = {
        "a dose": ({"levels": study.levels}, study.difference),
        "an offset": ({"offset": "log_time"}, study.difference),
        "by=": ({"by": "g"}, study.in_subgroup),
        'target="overlap"': ({"target": "overlap"}, study.in_overlap),
    }.get(question, ({}, study.difference))
    ask = partial(call, study.data, seed, covariates=study.covariates, **options)
    if question == "estimate_effect":
        graph = "a -> y; " + "; ".join(f"{name} -> a; {name} -> y" for name in study.covariates)
        settings = {"treatment": {"a": 1}, "reference": {"a": 0}, "outcome": "y", "seed": seed}
        ask = partial(bf.estimate_effect, study.data, graph, n_boot=500, n_jobs=1, **settings)
    found = scored(difference(ask()), truth) | {"rows": len(study.data)}
    plain = difference(ask(family=main_effects(study.data)))
    return found | {"main effects": scored(plain, truth)["covered"]}


def random_worlds(seeds: range) -> None:
    print_header("question", "covered", "under 1,000 rows", "over 5,000", "refused", "main effects")
    for question in QUESTIONS:
        runs = repeat(partial(in_random_world, question), seeds)
        parts = runs, runs.query("rows < 1000"), runs.query("rows > 5000")
        shares = [*(part["covered"] for part in parts), runs["refused"], runs["main effects"]]
        print_row(question, *(f"{share.mean():.1%}" for share in shares))


def right_world(
    seed: int,
    size: int = 1000,
    base: float = -1.0,
    treated: float = -0.3,
    slope: float = 0.5,
    clusters: int = 0,
    whole: bool = False,
    family: str = "binomial",
    covariates: list[str] = COVARIATES,
) -> tuple[pd.DataFrame, dict, float]:
    """Rows whose main-effects regression is right, that regression's options, and the effect."""
    rng = np.random.default_rng(seed)
    total = size + 50_000
    x1, x2 = rng.normal(size=(2, total)) * ("x1" in covariates)
    people = pd.DataFrame({"x1": x1, "x2": x2, "x3": rng.uniform(-1, 1, total)})
    people["x4"], site = rng.binomial(1, 0.4, total), rng.integers(3, size=total)
    people["site"] = pd.Categorical.from_codes(site, ["north", "east", "west"])
    people["unit"] = np.arange(total) % max(clusters, 1)
    people["a"] = rng.binomial(1, expit(treated + slope * x1 - 0.3 * x2 + 0.4 * people["x4"]))
    if whole:
        people["a"] = people["unit"] % 2
    eta = base + 0.5 * x1 + 0.3 * x2 + 0.3 * people["x4"].to_numpy() - 0.2 * (site == 1)
    if clusters:
        shared = rng.normal(0, 0.3, total)
        eta += np.append(shared[people["unit"][:size]], shared[size:])
    link = expit if family == "binomial" else np.exp
    mean = link(eta + 0.4 * people["a"].to_numpy())[:size]
    draws = {"binomial": partial(rng.binomial, 1), "poisson": rng.poisson}
    y = draws[family](mean) if family in draws else rng.gamma(2, mean / 2)
    options = {"covariates": covariates, "cluster": "unit" if clusters else None}
    return people.iloc[:size].assign(y=y), options, np.mean((link(eta + 0.4) - link(eta))[size:])


def beside_regression(design: dict, seed: int) -> dict:
    data, options, truth = right_world(seed, **design)
    stated = call(data, seed, family=main_effects(data), **options)
    plain = scored(difference(stated), truth)
    found = scored(difference(call(data, seed, **options)), truth)
    found |= {f"plain {name}": value for name, value in plain.items()}
    return found | {"flagged": bool(stated.diagnostics.doubts)}


def right_models(seeds: range) -> None:
    print_header("design", "covered", "regression", "width ratio", "refused", "regression flagged")
    for name, design in RIGHT.items():
        runs = repeat(partial(beside_regression, design), seeds)
        means = runs.mean()
        print_row(
            name,
            *(f"{means[column]:.1%}" for column in ("covered", "plain covered")),
            f"{means['width'] / means['plain width']:.2f}",
            *(f"{means[column]:.1%}" for column in ("refused", "flagged")),
        )


def stated_in_random_world(dose: bool, seed: int) -> dict:
    """The bias is the same regression's error in the world's whole population."""
    study = draw_study(seed, dose)
    options = {"covariates": study.covariates, "family": main_effects(study.data)}
    fit = call(study.data, seed, levels=study.levels, **options)
    limit = difference(call(study.population, seed, levels=study.levels, n_boot=0, **options))
    error = scored(difference(fit), 0)["width"] / 3.92
    bias = abs(limit.estimate - study.difference) / error
    return {"bias": bias, "flagged": bool(fit.diagnostics.doubts)}


def checks(seeds: range) -> None:
    print_header("treatment", "bias in standard errors", "models", "flagged")
    for name, dose in {"two arms": False, "a dose": True}.items():
        runs = repeat(partial(stated_in_random_world, dose), seeds).dropna()
        for low, high in (0, 1), (1, 2), (2, 3), (2, np.inf):
            flagged = runs["flagged"][runs["bias"].between(low, high)]
            print_row(name, f"{low} to {high}", len(flagged), f"{flagged.mean():.1%}")


OVERLAPS = {
    "real: log odds 2x": lambda x, z: expit(2 * x),
    "real: log odds 3x": lambda x, z: expit(3 * x),
    "real: log odds 2x + 2z − 2": lambda x, z: expit(2 * x + 2 * z - 2),
    "real: log odds 1 − 1.5x²": lambda x, z: expit(1 - 1.5 * x**2),
    "gap: none where x > 1": lambda x, z: 0.5 * (x < 1),
    "gap: none where x, z > 0": lambda x, z: 0.5 * ((x < 0) | (z < 0)),
    "gap: none where x + z > 1": lambda x, z: 0.5 * (x + z < 1),
}


def with_overlap(chance: Callable, size: int, target: str, seed: int) -> dict:
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, size))
    a = rng.binomial(1, chance(x, z))
    data = pd.DataFrame({"x": x, "z": z, "a": a, "y": rng.normal(20 + a + x + z / 2)})
    fit = call(data, seed, covariates=["x", "z"], target=target)
    return scored(difference(fit), 1) | {"doubted": bool(fit.diagnostics.doubts)}


def gaps(seeds: range) -> None:
    print_header("overlap", "rows", "refused", "doubted", "covered", 'with target="overlap"')
    for name, chance in OVERLAPS.items():
        for size in 500, 5000:
            runs, way_out = (
                repeat(partial(with_overlap, chance, size, target), seeds).reindex(
                    columns=["refused", "doubted", "covered"]
                )
                for target in ("all", "overlap")
            )
            shares = [*runs.mean(), way_out["covered"].fillna(0).mean()]
            print_row(name, f"{size:,}", *(f"{share:.1%}" for share in shares))


if __name__ == "__main__":
    tables = {"random": random_worlds, "right": right_models, "check": checks, "gaps": gaps}
    count, first = [*map(int, sys.argv[2:]), *(1000, 1_000_000)[len(sys.argv) - 2 :]]
    tables[sys.argv[1]](range(first, first + count))
