"""How often the regression's 95% intervals cover the truth. Usage: coverage [runs] [name ...].

Each data set is checked against three truths. With no confounding, it is the plain effect. If an
unmeasured confounder with Γ = 2 equals the treatment, the same data arise, and the truth lies
exactly at the lower or the upper edge of the sharp bounds.
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import expit

import boundfit as bf
from benchmarks.studies import print_header, print_row

COVARIATES = [f"x{j}" for j in range(5)]
SLOPES = np.array([0.4, -0.3, 0.2, 0.1, 0.0])
GAMMA = 2.0
FAMILIES = {"binary": "binomial", "rare": "binomial", "lognormal": "poisson"}


@dataclass(frozen=True)
class Scenario:
    outcome: str
    rows: int
    clusters: int = 0
    by_cluster: bool = False

    @property
    def name(self):
        where = "treated whole" if self.by_cluster else "treated within"
        clusters = f", {self.clusters} clusters {where}" if self.clusters else ""
        return f"{self.outcome}, n = {self.rows:,}{clusters}"

    def mean(self, a, index):
        eta = 0.3 * a + index
        if self.outcome in ("binary", "rare"):
            return expit(eta - (1.1 if self.outcome == "binary" else 3.25))
        return 30 + 3 * eta if self.outcome == "gaussian" else np.exp(eta)

    def people(self, rng, rows, clusters):
        """The covariates, the treatment, and the linear index of the outcome."""
        x = rng.normal(size=(rows, len(SLOPES)))
        a = rng.binomial(1, expit(0.5 * x[:, 0] + 0.3 * x[:, 1]))
        cluster = rng.integers(max(clusters, 1), size=rows)
        shared = rng.normal(0, 0.4, max(clusters, 1))[cluster] * bool(clusters)
        a = rng.integers(2, size=clusters)[cluster] if self.by_cluster else a
        data = pd.DataFrame(x, columns=COVARIATES).assign(a=a, cluster=cluster)
        return data, x @ SLOPES + shared

    def sample(self, rng):
        data, index = self.people(rng, self.rows, self.clusters)
        mean = self.mean(data["a"].to_numpy(), index)
        draw = {
            "binary": lambda: rng.binomial(1, mean),
            "rare": lambda: rng.binomial(1, mean),
            "poisson": lambda: rng.poisson(mean),
            "gaussian": lambda: rng.normal(mean, 4),
            "gamma": lambda: rng.gamma(2, mean / 2),
            "lognormal": lambda: mean * rng.lognormal(-0.5, 1, len(mean)),
        }
        return data.assign(y=draw[self.outcome]())

    def truth(self):
        rows = 2_000_000
        data, index = self.people(np.random.default_rng(0), rows, rows if self.clusters else 0)
        most = 1 if self.outcome in ("binary", "rare") else np.inf
        truths = []
        for pull in (1, 1 / GAMMA, GAMMA):
            treated = np.minimum(self.mean(1, index) * np.where(data["a"], 1, pull), most).mean()
            control = np.minimum(self.mean(0, index) / np.where(data["a"], pull, 1), most).mean()
            truths += [treated, treated - control, treated / control]
        return np.array(truths)

    def limits(self, seed):
        fit = bf.confounding_bounds(
            self.sample(np.random.default_rng([seed, self.rows])),
            treatment="a",
            outcome="y",
            covariates=COVARIATES,
            family=FAMILIES.get(self.outcome, self.outcome),
            cluster="cluster" if self.clusters else None,
            bounds=GAMMA,
            n_boot=1000,
            seed=seed,
            n_jobs=1,
        )
        treated = fit.tidy().query("level == 1").set_index("method")
        return treated.loc[["unconfounded", "sharp", "sharp"], ["conf_low", "conf_high"]].to_numpy()


def attempt(scenario, seed):
    try:
        return scenario.limits(seed)
    except bf.NotEstimableError:
        return None


def report(scenarios, default_runs, truths):
    runs = int(sys.argv[1]) if sys.argv[1:] else default_runs
    print(f"{runs:,} runs each; Monte Carlo error {100 * np.sqrt(0.0475 / runs):.2f} points\n")
    print("Each cell is the coverage, in %, of the treated mean / the difference / the ratio.\n")
    print_header("scenario", *truths, "refused")
    for scenario in scenarios:
        if sys.argv[2:] and not any(word in scenario.name for word in sys.argv[2:]):
            continue
        results = Parallel(-1)(delayed(attempt)(scenario, seed) for seed in range(runs))
        limits = np.array([result for result in results if result is not None])
        truth = scenario.truth()
        covered = ((limits[..., 0] <= truth) & (truth <= limits[..., 1])).mean(axis=0)
        cells = (" / ".join(f"{100 * c:.1f}" for c in three) for three in covered.reshape(-1, 3))
        print_row(scenario.name, *cells, runs - len(limits))


OUTCOMES = ("binary", "poisson", "gaussian", "gamma", "lognormal", "rare")
SCENARIOS = [
    *(Scenario(outcome, rows) for rows in (200, 2000) for outcome in OUTCOMES),
    *(
        Scenario(outcome, 1500, clusters, whole)
        for outcome in ("binary", "poisson")
        for clusters in (15, 100)
        for whole in (False, True)
    ),
]

if __name__ == "__main__":
    report(SCENARIOS, 2000, ["no confounding", "lower edge", "upper edge"])
