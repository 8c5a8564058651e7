"""Coverage and width of the 95% sharp interval for a risk ratio, when Γ is estimated.

Truths come from enumeration. An effect lies exactly at the edge of its bounds only if U equals the
treatment, and then the study itself says nothing of Γ. So "edge" is how often the interval holds
the true lower bound, or the true upper bound, whichever is rarer. In the "outside study" rows the
effect really is at the edge: U equals the treatment, and Γ comes from other people.

Run as `python -m benchmarks.estimated_coverage [runs] [word]`, where the word picks scenarios.
"""

import itertools
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from boundfit.api.confounding import confounding_bounds
from boundfit.api.partly_observed import estimate_edge_bounds
from boundfit.core.errors import NotEstimableError

PEOPLE, REPLICATES = 4_000, 500
MODEL: dict[str, Any] = {"treatment": "a", "outcome": "y", "covariates": "c", "frequency": "n"}


@dataclass(frozen=True)
class Scenario:
    shape: str
    gamma: float
    share: float
    sampling: str
    # pr(U = 1 | A = 1), and pr(U = 0 | A = 0).
    agreement: float = 0.75

    def risk(self, a: Any, u: Any, c: Any) -> Any:
        acts = a if self.shape == "one arm" else 1
        # With a common outcome, Γ = 3 is an odds ratio of up to 21.
        base = 0.9 / max(self.gamma, 1.5) if self.shape == "common" else 0.15
        return base * 0.8 ** (1 - a) * 0.8 ** (1 - c) * self.gamma ** (u * acts)

    def table(self) -> pd.DataFrame:
        t = pd.DataFrame(itertools.product([0, 1], repeat=4), columns=["c", "a", "u", "y"])
        treated, risk = 0.4 + 0.2 * t.c, self.risk(t.a, t.u, t.c)
        p = 0.5 * np.where(t.a, treated, 1 - treated) * np.where(t.y, risk, 1 - risk)
        t["p"] = p * np.where(t.u == t.a, self.agreement, 1 - self.agreement)
        tilt = (1.5 * t.y + 0.3 * t.a + 0.5 * t.c * (1 - t.y)) * (self.sampling == "by outcome")
        level = brentq(lambda x: t.p @ expit(x + tilt) - self.share, -10, 10)
        return t.assign(measured=expit(level + tilt))

    def truth(self) -> tuple[float, float, float]:
        """The true risk ratio, and the sharp bounds that endless data would give."""
        t = self.table()
        means, lows, highs = [], [], []
        for arm in (0, 1):
            own = t[t.a == arm]
            fitted = t.c.map((own.p * own.y).groupby(own.c).sum() / own.p.groupby(own.c).sum())
            own_gamma = self.risk(arm, 1, 0) / self.risk(arm, 0, 0)
            factor = np.where(t.a == arm, 1, own_gamma)
            means.append(t.p @ self.risk(arm, t.u, t.c))
            lows.append(t.p @ (fitted / factor))
            highs.append(t.p @ np.minimum(fitted * factor, 1))
        return means[1] / means[0], lows[1] / highs[0], highs[1] / lows[0]


def scenarios() -> Iterator[Scenario]:
    shapes = ("both arms", "one arm", "common")
    grid = itertools.product(shapes, (1, 1.5, 3), (0.1, 0.4), ("random", "by outcome"))
    yield from (Scenario(*values) for values in grid if values[:2] != ("one arm", 1))
    for gamma, share in itertools.product((1, 1.5, 3), (0.1, 0.4)):
        yield Scenario("both arms", gamma, share, "outside study", agreement=1)


def analyse(scenario: Scenario, tables: list[pd.DataFrame], rng: np.random.Generator) -> Any:
    main, other = tables
    options = {**MODEL, "n_boot": REPLICATES, "seed": int(rng.integers(2**31))}
    counts = rng.multinomial(PEOPLE, main.p)
    if scenario.sampling == "outside study":
        validation = other.assign(n=rng.multinomial(int(PEOPLE * scenario.share), other.p))
        estimate = estimate_edge_bounds(validation, confounder="u", **options)
        return confounding_bounds(main.assign(n=counts), bounds=estimate, **options)
    measured = rng.binomial(counts, main.measured)
    data = pd.concat([main.assign(n=measured), main.assign(n=counts - measured, u=np.nan)])
    return confounding_bounds(data, confounder="u", **options)


def line(scenario: Scenario, runs: int, seed: int) -> str:
    rng = np.random.default_rng(seed)
    tables = [scenario.table(), replace(scenario, agreement=0.5).table()]
    ratio, lower, upper = scenario.truth()
    results = []
    for _ in range(runs):
        try:
            fit = analyse(scenario, tables, rng)
        except NotEstimableError:
            continue
        sharp, two_phase = (limits(fit, method) for method in ("sharp", "two_phase"))
        results.append([fit.gamma, *sharp, *two_phase])
    gamma, low, high, adjusted_low, adjusted_high = np.transpose(results)

    def covered(value: float) -> float:
        return float(np.mean((low <= value) & (value <= high)))

    two_phase = "– | –"
    if scenario.sampling != "outside study":
        holds = np.mean((adjusted_low <= ratio) & (ratio <= adjusted_high))
        two_phase = f"{holds:.1%} | {np.nanmedian(adjusted_high / adjusted_low):.2f}"
    return (
        f"| {scenario.shape} | {scenario.gamma:g} | {scenario.share:.0%} | {scenario.sampling} "
        f"| {np.median(gamma):.2f} | {covered(ratio):.1%} "
        f"| {min(covered(lower), covered(upper)):.1%} | {np.median(high / low):.2f} "
        f"| {upper / lower:.2f} | {two_phase} | {runs - len(results)} |"
    )


def limits(fit: Any, method: str) -> tuple[float, float]:
    table = fit.tidy()
    row = table[(table["method"] == method) & (table["term"] == "ratio")]
    return (row["conf_low"].item(), row["conf_high"].item()) if len(row) else (np.nan, np.nan)


def main(runs: int = 500, word: str = "") -> None:
    error = np.sqrt(0.95 * 0.05 / runs)
    print(
        f"{PEOPLE:,} people, {REPLICATES} replicates, {runs:,} runs a row (Monte Carlo error "
        f"{error:.1%} at 95%). A width is the median of the upper limit over the lower.\n"
    )
    print(
        "| U acts in | Γ | validated | sampling | median estimate | covers effect | covers edge "
        "| width | true bounds' width | two-phase covers | its width | refused |"
    )
    print("|---" * 12 + "|")
    for seed, scenario in enumerate(scenarios()):
        if word in repr(scenario):
            print(line(scenario, runs, seed), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]), *sys.argv[2:3])
