"""Bias and coverage of an estimated Γ, and of the two-phase estimate, under harder designs.

Every design has a true Γ of 2 and a continuous covariate. The true risk ratio comes from a
million simulated people. Run as `python -m benchmarks.estimated_designs [runs] [word]`.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.estimated_coverage import REPLICATES, limits
from boundfit.api.confounding import confounding_bounds
from boundfit.api.partly_observed import estimate_edge_bounds
from boundfit.core.errors import NotEstimableError

PEOPLE, GAMMA, CLUSTERS = 2_000, 2.0, 20
IDLE = [f"z{index}" for index in range(15)]


@dataclass(frozen=True)
class Design:
    name: str
    chance: Callable[[pd.DataFrame], Any] = lambda d: 0.25
    confounder: str = "binary"
    outcome: str = "binary"
    options: dict[str, Any] = field(default_factory=dict)

    def people(self, rng: np.random.Generator, count: int) -> tuple[pd.DataFrame, float]:
        """The data with U known for all, and its true ratio. U acts in the treated arm only."""
        x = rng.uniform(-1, 1, count)
        u = rng.random(count)
        if self.confounder != "continuous":
            steps = 1 if self.confounder == "binary" else 3
            u = np.floor(u * (steps + 1)) / steps
        site = rng.integers(CLUSTERS, size=count)
        a = rng.random(count) < expit(2 * u - 1 + 0.5 * x)
        base = 0.17 * np.exp(0.4 * x)
        treated = 0.8 * base * GAMMA**u
        mean = np.where(a, treated, base)
        if "cluster" in self.options:
            mean = mean * rng.uniform(0.5, 1.5, (CLUSTERS, 2))[site, u.astype(int)]
        d = pd.DataFrame({"x": x, "u": u, "a": a.astype(int), "site": site})
        if self.outcome == "skewed":
            d["y"] = mean * rng.lognormal(-0.5, 1, count)
        elif self.outcome == "censored":
            event = rng.exponential(-1 / np.log1p(-mean))
            censoring = rng.exponential(3 * np.exp(-0.5 * x))
            d["y"], d["t"] = (
                (event < np.minimum(censoring, 2)).astype(int),
                np.fmin(event, censoring),
            )
        else:
            d["y"] = (rng.random(count) < mean).astype(int)
        d[IDLE] = rng.normal(size=(count, len(IDLE)))
        d["w"] = rng.choice([1.0, 3.0], count)
        return d, treated.mean() / base.mean()


def by_outcome(d: pd.DataFrame) -> Any:
    return expit(-1.8 + 2 * d.y + 0.5 * d.a + d.x * (1 - 2 * d.y))


DESIGNS = [
    Design("random, 10%", lambda d: 0.1),
    Design("all cases, 10% of the rest", lambda d: np.where(d.y, 1, 0.1)),
    Design("by outcome, arm, and outcome × covariate", by_outcome),
    Design("the same, probabilities known", by_outcome, options={"sampling_probability": "p"}),
    Design("four levels of U", by_outcome, "four levels"),
    Design("continuous U", by_outcome, "continuous", options={"confounder_range": (0, 1)}),
    Design("skewed outcome, random", outcome="skewed"),
    Design(
        "skewed outcome, top 13% oversampled",
        lambda d: np.where(d.y > d.y.quantile(0.87), 0.8, 0.17),
        outcome="skewed",
    ),
    Design(
        "censored, by event", by_outcome, outcome="censored", options={"time": "t", "horizon": 1}
    ),
    Design("20 clusters", by_outcome, options={"cluster": "site"}),
    Design("strata and weights", by_outcome, options={"strata": "site", "weights": "w"}),
    Design("16 covariates, random 20%", lambda d: 0.2, options={"covariates": ["x", *IDLE]}),
]


def line(design: Design, runs: int, seed: int) -> str:
    rng = np.random.default_rng(seed)
    ratio = design.people(rng, 1_000_000)[1]
    model = {"treatment": "a", "outcome": "y", "covariates": "x", "confounder": "u"}
    results = []
    for run in range(runs):
        d = design.people(rng, PEOPLE)[0]
        d["p"] = design.chance(d)
        d["u"] = d.u.where(rng.random(PEOPLE) < d.p)
        options = {**model, **design.options, "n_boot": REPLICATES, "seed": run}
        try:
            found, fit = estimate_edge_bounds(d, **options), confounding_bounds(d, **options)
        except NotEstimableError:
            continue
        ends = [*limits(fit, "sharp"), *limits(fit, "two_phase")]
        results.append([found.gamma, found.conf_low, found.conf_high, *ends])
    gamma, low, high, *ends = np.transpose(results)
    sharp, two_phase = (np.mean((ends[i] <= ratio) & (ratio <= ends[i + 1])) for i in (0, 2))
    return (
        f"| {design.name} | {np.median(gamma):.2f} | {np.median(low):.2f} to {np.median(high):.2f} "
        f"| {np.mean(low > GAMMA):.1%} | {np.mean(high < GAMMA):.1%} | {sharp:.1%} "
        f"| {two_phase:.1%} | {runs - len(results)} |"
    )


def main(runs: int = 200, word: str = "") -> None:
    print(
        f"{PEOPLE:,} people, {REPLICATES} replicates, {runs:,} runs a row (Monte Carlo error "
        f"{np.sqrt(0.95 * 0.05 / runs):.1%} at 95%). Each limit for Γ may miss 2.5% of the time.\n"
    )
    print(
        "| design | median Γ | median limits | lower misses | upper misses | sharp covers "
        "| two-phase covers | refused |"
    )
    print("|---" * 8 + "|")
    for seed, design in enumerate(DESIGNS):
        if word in design.name:
            print(line(design, runs, seed), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]), *sys.argv[2:3])
