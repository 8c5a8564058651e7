"""Randomly drawn worlds, with curves, jumps, interactions, skew and codes, and a known effect."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.studies import oracle_difference

Term = Callable[[pd.DataFrame], np.ndarray]
KINDS = ["normal", "uniform", "skewed", "age", "binary", "label", "code"]
POPULATION = 60_000


def draw_covariates(rng: np.random.Generator, kinds: list[str], size: int) -> pd.DataFrame:
    shared = rng.normal(size=size)

    def column(kind: str) -> np.ndarray:
        normal = 0.5 * shared + np.sqrt(0.75) * rng.normal(size=size)
        match kind:
            case "normal":
                return normal
            case "uniform":
                return rng.uniform(0, 10, size)
            case "skewed":
                return np.exp(5 + normal)
            case "age":
                return np.round(55 + 12 * normal)
            case "binary":
                return (normal > 0.3).astype(int)
            case "label":
                return np.array(list("abcd"))[rng.integers(4, size=size)]
        return rng.integers(1, 13, size)

    return pd.DataFrame({f"x{index}": column(kind) for index, kind in enumerate(kinds)})


def _score(people: pd.DataFrame, name: str, kind: str) -> np.ndarray:
    """A covariate on a scale of about one unit."""
    values = people[name].to_numpy()
    if kind == "label":
        return 2.0 * (values == "b") - 0.5
    centre, spread = {"uniform": (5, 3), "age": (55, 12), "code": (6.5, 3.5), "skewed": (5, 1)}.get(
        kind, (0.4, 0.5) if kind == "binary" else (0, 1)
    )
    return ((np.log(values) if kind == "skewed" else values) - centre) / spread


def _draw_term(rng: np.random.Generator, kinds: list[str], index: int) -> Term:
    name, kind, other = f"x{index}", kinds[index], int(rng.integers(len(kinds)))
    cut, effects = rng.uniform(-0.8, 0.8), rng.normal(size=13)
    if kind == "code":
        return lambda people: effects[people[name]]
    shapes = [
        lambda z, _: z,
        lambda z, partner: z * partner,
        lambda z, _: np.minimum((z - cut) ** 2, 6),
        lambda z, _: np.sin(2 * z + cut),
        lambda z, _: np.maximum(z - cut, 0),
        lambda z, _: 1.0 * (z > cut),
    ]
    shape = shapes[rng.integers(2 if kind in ("binary", "label") else len(shapes))]
    return lambda d: shape(_score(d, name, kind), _score(d, f"x{other}", kinds[other]))


@dataclass(frozen=True)
class Study:
    """Rows, and the true difference: in everybody, where g = 1, and in the overlap population."""

    data: pd.DataFrame
    population: pd.DataFrame
    covariates: list[str]
    levels: list[float]
    difference: float
    in_subgroup: float
    in_overlap: float
    oracle: float


def draw_study(seed: int, dose: bool = False, follow_up: bool = False, rows: int = 0) -> Study:
    """With `follow_up`, y counts events in a time whose logarithm is the column `log_time`."""
    rng = np.random.default_rng(seed)
    size = round(np.exp(rng.uniform(np.log(200), np.log(20_000))))
    size = rows or size
    kinds = list(rng.choice(KINDS, rng.integers(2, 9)))
    people = draw_covariates(rng, kinds, POPULATION + size)
    terms = np.column_stack([_draw_term(rng, kinds, at)(people) for at in range(len(kinds))])
    terms = (terms - terms.mean(axis=0)) / np.maximum(terms.std(axis=0), 1e-9)

    def index(weights: np.ndarray, low: float, high: float) -> np.ndarray:
        values = np.clip(terms @ weights, -4 * np.linalg.norm(weights), 4 * np.linalg.norm(weights))
        return values / values.std() * rng.uniform(low, high)

    weights = rng.normal(size=len(kinds))
    chosen = index(weights, 0.4, 1.1)
    prognosis = index(weights + 0.7 * rng.normal(size=len(kinds)), 0.4, 1.0)
    people["g"] = rng.binomial(1, 0.5, len(people))
    effect = rng.uniform(-0.5, 0.5) + rng.uniform(-0.3, 0.3, 2) @ [terms[:, 0], people["g"]]
    chance = expit(chosen + rng.uniform(-1, 0.5))
    levels, bend = [0, 1], 0.0
    people["a"] = rng.binomial(1, chance)
    if dose:
        levels, bend = [4, 6], rng.uniform(-0.3, 0.3)
        people["a"] = 5 + chosen + rng.normal(0, 1.5, len(people))
    family = "count" if follow_up else rng.choice(["binary", "binary", "gamma", "count", "normal"])
    base = logit(rng.uniform(0.08, 0.4))
    people["log_time"] = follow_up * (
        rng.normal(0, 0.5, len(people)) + 0.2 * terms[:, -1].clip(-3, 3)
    )

    def mean(treatment: np.ndarray | float) -> np.ndarray:
        amount = np.tanh((treatment - 5) / 3) * 1.5 if dose else treatment
        eta = prognosis + effect * amount + bend * np.abs(amount)
        if family == "binary":
            return expit(base + eta)
        return 20 + 2 * eta if family == "normal" else np.exp(0.7 * eta + people["log_time"].array)

    expected = np.asarray(mean(people["a"].to_numpy()))
    draws = {
        "binary": lambda: rng.binomial(1, expected),
        "gamma": lambda: rng.gamma(2, expected / 2),
        "count": lambda: rng.poisson(expected),
        "normal": lambda: np.maximum(rng.normal(expected, 2), 0),
    }
    people["y"] = draws[family]()
    gain = np.asarray(mean(levels[1]) - mean(levels[0]))
    known = people["a"], people["y"], chance, mean(levels[0]), mean(levels[1])
    return Study(
        people.iloc[:size],
        people.assign(y=expected if family != "binary" else people["y"]),
        [f"x{at}" for at in range(len(kinds))],
        levels,
        gain.mean(),
        gain[people["g"] == 1].mean(),
        np.average(gain, weights=chance * (1 - chance)),
        oracle_difference(*(np.asarray(each)[:size] for each in known)),
    )
