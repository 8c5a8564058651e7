"""Each kind of limit: coverage with the truth at a bound, benchmarks of noise, and a curve's cost.

    python -m benchmarks.limits coverage runs rows [word]
    python -m benchmarks.limits noise runs
    python -m benchmarks.limits curves

Some model attains each sharp bound, so "covers" is how often the interval holds the true lower
bound, and how often the true upper one. Those are found here by quadrature and bisection.
"""

import sys
import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

import boundfit as bf
from benchmarks.studies import best_time, print_header, print_row

# For each limit on an event: the higher of U's two risks, from the lower.
HIGHER = {
    "risk_ratio": lambda low, size: low * size,
    "non_event_ratio": lambda low, size: 1 - (1 - low) / size,
    "odds_ratio": lambda low, size: size * low / (1 - low + size * low),
    "hazard_ratio": lambda low, size: 1 - (1 - low) ** size,
    "mean_difference": lambda low, size: low + size,
}
EVENT_LIMITS = [
    {"risk_ratio": 1.5},
    {"risk_ratio": 2, "non_event_ratio": 1.2},
    {"odds_ratio": 2},
    {"hazard_ratio": 2},
    {"mean_difference": 0.1},
    {"treatment_odds": 1.5},
    {"risk_ratio": 2, "treatment_odds": 2},
    {"odds_ratio": 3, "treatment_odds": 2},
    {"hazard_ratio": 3, "prevalence": (0.2, 0.4)},
]
NODES, NODE_WEIGHTS = np.polynomial.legendre.leggauss(60)


def odds_of(said: dict) -> float:
    if "prevalence" in said:
        low, high = sorted(said["prevalence"])
        return max(high / low, (1 - low) / (1 - high))
    return said.get("treatment_odds", np.inf)


def worst_risks(risk: np.ndarray, said: dict, upper: bool) -> tuple[np.ndarray, np.ndarray, float]:
    """U's lower and higher risk, as far apart as the limits allow; and the higher's share."""
    share = np.clip(1 / (1 + odds_of(said)), 1e-7, None)
    share = share if upper else 1 - share
    least, most = np.zeros_like(risk), risk.copy()
    for _ in range(60):
        low = (least + most) / 2
        ceilings = [HIGHER[name](low, said[name]) for name in HIGHER if name in said]
        short = (1 - share) * low + share * np.min([*ceilings, np.ones_like(low)], axis=0) < risk
        least, most = np.where(short, low, least), np.where(short, most, low)
    return most, (risk - (1 - share) * most) / share, share


@dataclass(frozen=True)
class World:
    """x is uniform on (−2, 2). A measurement's error is gamma, with a scale that varies."""

    outcome: str

    def chance(self, x):
        return expit(0.7 * x - 0.2)

    def mean(self, x, a):
        if self.outcome == "event":
            return expit(-1 + 0.6 * x + 0.2 * x**2 + 0.5 * a)
        return np.exp(0.5 * x + 0.3 * a) if self.outcome == "cost" else x + 0.3 * x**2 + 0.5 * a

    def scale(self, x, a):
        return self.mean(x, a) if self.outcome == "cost" else np.exp(0.4 * x + 0.2 * a)

    def shape(self, x):
        return np.exp(1 + x) if self.outcome == "changing skew" else 2 + 0 * x

    def draw(self, rows: int, seed: int) -> pd.DataFrame:
        rng = np.random.default_rng(seed)
        x, noise = rng.uniform(-2, 2, rows), rng.normal(size=rows)
        a = rng.binomial(1, self.chance(x))
        shape, mean = self.shape(x), self.mean(x, a)
        y = mean + self.scale(x, a) * (rng.gamma(shape) / shape - 1) * self._unit(shape)
        y = rng.binomial(1, mean) if self.outcome == "event" else y
        return pd.DataFrame({"x": x, "z": noise, "a": a, "y": y})

    def _unit(self, shape):
        return 1 if self.outcome == "cost" else np.sqrt(shape)

    def _others(self, x, a: int, said: dict, upper: bool):
        mean, odds, sign = self.mean(x, a), odds_of(said), 1 if upper else -1
        if self.outcome == "event":
            low, high, share = worst_risks(mean, said, upper)
            return share * low + (1 - share) * high
        if "mean_difference" in said:
            return mean + sign * said["mean_difference"] * (1 - 2 / (odds + 1))
        # The far 1 / (Λ + 1) of the distribution has the weight Λ, and the rest 1 / Λ.
        shape = self.shape(x)
        cut = stats.gamma.ppf((odds if upper else 1) / (odds + 1), shape)
        beyond = (stats.gamma.sf if upper else stats.gamma.cdf)(cut, shape + 1)
        error = beyond * odds + (1 - beyond) / odds - 1
        return mean + self.scale(x, a) * self._unit(shape) * error

    def bounds(self, said: dict) -> np.ndarray:
        """On the difference."""
        x = 2 * NODES

        def end(a: int, upper: bool) -> float:
            took = self.chance(x) if a else 1 - self.chance(x)
            means = took * self.mean(x, a) + (1 - took) * self._others(x, a, said, upper)
            return NODE_WEIGHTS @ means / 2

        return np.array([end(1, False) - end(0, True), end(1, True) - end(0, False)])


CASES = [
    *(("event", said) for said in EVENT_LIMITS),
    ("change", {"mean_difference": 0.5}),
    ("change", {"mean_difference": 1, "treatment_odds": 2}),
    ("change", {"treatment_odds": 2}),
    ("change", {"treatment_odds": 5}),
    ("cost", {"treatment_odds": 2}),
    ("changing skew", {"treatment_odds": 2}),
]
MODELS = {
    "default": {"outcome": "y", "covariates": ["x", "z"]},
    "formula": {"formula": "y ~ a + x + I(x**2) + z"},
}


def analyse(data: pd.DataFrame, said: dict, model: str, seed: int = 0, n_boot: int = 500):
    return bf.confounding_bounds(
        data, treatment="a", bounds=bf.elicit(**said), n_boot=n_boot, seed=seed, **MODELS[model]
    )


def described(outcome: str, said: dict) -> str:
    return f"{outcome}: " + ", ".join(f"{name} {size}" for name, size in said.items())


def coverage(runs: int, rows: int, word: str = "") -> None:
    print_header("outcome and limits", "model", "covers lower", "covers upper", "width over true")
    for outcome, said in (case for case in CASES if word in described(*case)):
        world = World(outcome)
        truth = world.bounds(said)
        for model in MODELS:
            fits = (analyse(world.draw(rows, seed), said, model, seed) for seed in range(runs))
            found = pd.concat([fit.tidy().query("term == 'difference'").tail(1) for fit in fits])
            covers = (((found.conf_low <= end) & (end <= found.conf_high)).mean() for end in truth)
            width = (found.upper - found.lower).mean() / np.ptp(truth)
            print_row(
                described(outcome, said), model, *(f"{c:.1%}" for c in covers), f"{width:.3f}"
            )


NOISES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "lognormal": lambda rng, n: rng.lognormal(0, 2, n),
    "Cauchy": lambda rng, n: rng.standard_cauchy(n),
    "binary": lambda rng, n: rng.binomial(1, 0.5, n),
    "binary, 1%": lambda rng, n: rng.binomial(1, 0.01, n),
    "count": lambda rng, n: rng.poisson(1, n),
    "95% zeros": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.05),
    "5 labels": lambda rng, n: rng.integers(5, size=n).astype(str),
    "60 uneven labels": lambda rng, n: np.minimum(rng.geometric(0.08, n), 60).astype(str),
}


def noise(runs: int, rows: int = 2000) -> None:
    print_header("outcome", "noise", "median Γ", "holds 1", "median Λ", "holds 1")
    for outcome in ("event", "rare event", "cost"):
        tables = []
        for seed in range(runs):
            rng = np.random.default_rng([seed, 1])
            data = World(outcome.removeprefix("rare ")).draw(rows, seed)
            data["y"] *= rng.random(rows) < (0.15 if outcome == "rare event" else 1)
            data = data.assign(**{name: draw(rng, rows) for name, draw in NOISES.items()})
            # Benchmarks have their own regressions, so the quickest fit serves.
            family = "poisson" if outcome == "cost" else "binomial"
            fit = bf.confounding_bounds(
                data, treatment="a", outcome="y", covariates=["x", *NOISES], family=family, n_boot=0
            )
            tables.append(fit.benchmark(list(NOISES)))
        for name, found in pd.concat(tables).groupby("covariate", sort=False):
            cells = [
                cell
                for edge in ("covariate_gamma", "covariate_odds")
                for cell in (
                    f"{found[edge].median():.2f}",
                    f"{(found[f'{edge}_low'] == 1).mean():.1%}",
                )
            ]
            print_row(outcome, name, *cells)


def curves() -> None:
    sizes = (1000, 10_000, 500_000)
    print_header(
        "a 50-point curve's time over the fit's", *(f"{m}, {n:,}" for m in MODELS for n in sizes)
    )
    for outcome, said in CASES[:-1]:
        cells = []
        for model, rows in ((model, rows) for model in MODELS for rows in sizes):
            fit = partial(analyse, World(outcome).draw(rows, 0), said, model, n_boot=2000)
            repeats = 1 if rows > 10**5 else 3
            fits: list = []
            fitting = best_time(lambda fit=fit, fits=fits: fits.append(fit()), repeats)
            grid = np.linspace(0, 0.5, 50) if "mean_difference" in said else np.linspace(1, 4, 50)
            curve = best_time(lambda fits=fits, grid=grid: fits.pop().sensitivity(grid), repeats)
            cells.append(f"{curve / fitting:.2f}")
        print_row(described(outcome, said), *cells)


if __name__ == "__main__":
    warnings.simplefilter("ignore", bf.BoundfitWarning)
    job = {"coverage": coverage, "noise": noise, "curves": curves}[sys.argv[1]]
    job(*(int(word) if word.isdigit() else word for word in sys.argv[2:]))
