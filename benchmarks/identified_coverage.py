"""Bias and coverage of `estimate_effect`, in simulations whose truth is found by enumeration.

Run with a number, as in `python -m benchmarks.identified_coverage 2000`, for that many dyad runs.
"""

import sys
import warnings
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from boundfit.api.identified import estimate_effect
from boundfit.core.errors import BoundfitWarning, NotEstimableError
from boundfit.graph import parse_graph
from boundfit.graph.identification import unroll

REPLICATES = 500
DYAD = unroll("A -> M -> Y; A <-> Y", 2, between="M -- M; A -> Y")
DYAD_UNCONFOUNDED = parse_graph("{A1 A2} -> Y1")
FRONT_DOOR = parse_graph("C -> {A M Y}; A -> M -> Y; A <-> Y")
BACK_DOOR = parse_graph("C -> {A Y}; A -> Y")
BOTH, NEITHER = {"A1": 1, "A2": 1}, {"A1": 0, "A2": 0}

Simulate = Callable[[np.random.Generator], pd.DataFrame]


def chance(value: Any, probability: Any) -> Any:
    return np.where(value == 1, probability, 1 - probability)


def dyad_distribution(setting: dict[str, int] | None = None) -> pd.DataFrame:
    """Hidden U confounds each person's A and Y; mediators affect each other; A spills over."""
    names = ["U1", "U2", "A1", "A2", "M1", "M2", "Y1", "Y2"]
    d = pd.DataFrame(product([0, 1], repeat=8), columns=names)
    block = np.exp(d.M1 * (2 * d.A1 - 1) + d.M2 * (2 * d.A2 - 1) + 0.8 * d.M1 * d.M2)
    p = block / block.groupby([d.A1, d.A2]).transform("mean") / 16
    for own, other in ("12", "21"):
        a, u = d[f"A{own}"], d[f"U{own}"]
        p *= chance(a, expit(2 * u - 1)) if setting is None else a == setting[f"A{own}"]
        p *= chance(d[f"Y{own}"], expit(-2 + 1.5 * d[f"M{own}"] + 0.5 * d[f"A{other}"] + 2 * u))
    return d.assign(p=p).groupby(names[2:], as_index=False).p.sum()


def dyad_truth(setting: dict[str, int]) -> float:
    table = dyad_distribution(setting)
    return float(table.Y1 @ table.p)


def dyads(count: int) -> Simulate:
    table = dyad_distribution()
    return lambda rng: table.assign(count=rng.multinomial(count, table.p))


def people(
    rng: np.random.Generator, count: int, continuous: bool, set_to: int | None = None
) -> pd.DataFrame:
    """A front-door model with a continuous covariate; its M and Y are binary or continuous."""
    c, u = rng.normal(size=count), rng.integers(2, size=count)
    a = rng.random(count) < expit(2 * u - 1 + 0.5 * c) if set_to is None else np.full(count, set_to)
    if continuous:
        m = a + 0.5 * c + rng.exponential(size=count)
        y = m + 0.5 * c + 2 * u + rng.normal(size=count)
    else:
        m = rng.random(count) < expit(2 * a - 1 + 0.5 * c)
        y = rng.random(count) < expit(-2 + 1.5 * m + 0.5 * c + 2 * u)
    return pd.DataFrame({"C": c, "A": a.astype(int), "M": m * 1.0, "Y": y * 1.0})


def binary_truth(set_to: int) -> float:
    c, weights = np.polynomial.hermite_e.hermegauss(60)
    risks = sum(
        chance(m, expit(2 * set_to - 1 + 0.5 * c)) * expit(-2 + 1.5 * m + 0.5 * c + 2 * u) / 2
        for m, u in product([0, 1], repeat=2)
    )
    return float(weights @ risks / weights.sum())


def row(label: str, simulate: Simulate, runs: int, truths: tuple[float, float], **call: Any) -> str:
    """The difference's bias, with its simulation error, and three intervals' coverage."""
    rng = np.random.default_rng(7)
    targets = np.array([truths[0], truths[0] - truths[1], truths[0] / truths[1]])
    found, refused = [], 0
    for run in range(runs):
        try:
            fit = estimate_effect(simulate(rng), n_boot=REPLICATES, seed=run, n_jobs=1, **call)
        except NotEstimableError:
            refused += 1
        else:
            found.append([fit.means[0], fit.difference, fit.ratio or [np.nan] * 3])
    estimates, lows, highs = np.moveaxis(np.array(found), -1, 0)
    errors = estimates[:, 1] - targets[1]
    covered = 100 * ((lows <= targets) & (targets <= highs)).mean(axis=0)
    shares = ["" if np.isnan(estimates[:, i]).all() else f"{covered[i]:.1f}" for i in range(3)]
    bias = f"{errors.mean():+.4f} ± {errors.std() / np.sqrt(len(errors)):.4f}"
    return f"| {label} | {runs} | {refused} | {targets[1]:.4f} | {bias} | {' | '.join(shares)} |"


def main(runs: int = 1000) -> None:
    warnings.simplefilter("ignore", BoundfitWarning)
    print(
        "| setting | runs | refused | true difference | bias | mean, % | difference, % | ratio, % |"
    )
    print("|---|---|---|---|---|---|---|---|")
    truths = dyad_truth(BOTH), dyad_truth(NEITHER)
    call = {"treatment": BOTH, "reference": NEITHER, "outcome": "Y1", "frequency": "count"}
    for label, count, graph, times in [
        ("1,000 dyads, front-door", 1000, DYAD, runs),
        ("200 dyads, front-door", 200, DYAD, runs),
        ("1,000 dyads, plain comparison", 1000, DYAD_UNCONFOUNDED, runs // 5),
    ]:
        print(row(label, dyads(count), times, truths, graph=graph, **call), flush=True)
    call = {"treatment": {"A": 1}, "reference": {"A": 0}, "outcome": "Y"}
    for kind, truths in [
        ("binary", (binary_truth(1), binary_truth(0))),
        ("continuous", (3.0, 2.0)),
    ]:

        def simulate(rng: np.random.Generator, kind: str = kind) -> pd.DataFrame:
            return people(rng, 500, kind == "continuous")

        for name, graph, times in [
            ("front-door regression", FRONT_DOOR, runs * 2 // 5),
            ("plain adjustment", BACK_DOOR, runs // 20),
        ]:
            label = f"500 people, {kind} M and Y, {name}"
            print(row(label, simulate, times, truths, graph=graph, **call), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
