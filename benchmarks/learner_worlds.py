"""Simulated studies for the learners, with the true means and sharp bounds of each."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

Function = Callable[[pd.DataFrame], np.ndarray]
COVARIATES = ["x1", "x2", "x3", "x4", "x5", "x6", "site"]
SITES = ["north", "east", "south", "west"]


def covariates(rng: np.random.Generator, size: int) -> pd.DataFrame:
    """Normal, uniform, skewed, binary and labelled columns. x6 is noise, correlated with x1."""
    x1, x2, noise = rng.normal(size=(3, size))
    return pd.DataFrame(
        {
            "x1": x1,
            "x2": x2,
            "x3": rng.uniform(-2, 2, size),
            "x4": rng.lognormal(0, 0.7, size),
            "x5": rng.integers(2, size=size),
            "x6": 0.5 * x1 + noise,
            "site": pd.Categorical.from_codes(rng.integers(4, size=size), SITES),
        }
    )


@dataclass(frozen=True)
class World:
    """pr(A = 1 | c) and E(Y | a, c), for a binary outcome or a gamma-distributed one."""

    propensity: Function
    mean: Callable[[pd.DataFrame, int], np.ndarray]
    binary: bool = True

    def draw(self, rng: np.random.Generator, size: int) -> pd.DataFrame:
        d = covariates(rng, size)
        d["a"] = rng.binomial(1, self.propensity(d))
        mean = np.where(d.a == 1, self.mean(d, 1), self.mean(d, 0))
        d["y"] = rng.binomial(1, mean) if self.binary else rng.gamma(4, mean / 4)
        return d

    def truth(self, gamma: float) -> dict[str, float]:
        """The effect with no confounding, and where confounding of strength Γ takes it furthest."""
        d = covariates(np.random.default_rng(0), 2_000_000)
        treated, most = self.propensity(d), 1 if self.binary else np.inf

        def moved(level: int, factor: float) -> float:
            took, mean = treated if level else 1 - treated, self.mean(d, level)
            return float(np.mean(took * mean + (1 - took) * np.minimum(mean * factor, most)))

        return {
            "difference": moved(1, 1) - moved(0, 1),
            "ratio": moved(1, 1) / moved(0, 1),
            "upper": moved(1, gamma) - moved(0, 1 / gamma),
            "lower": moved(1, 1 / gamma) - moved(0, gamma),
        }


def _curves(d: pd.DataFrame) -> np.ndarray:
    shared = 0.5 * (d.x1**2 - 1) + 0.6 * np.sin(2 * d.x3) + 0.4 * d.x1 * d.x2 + 0.4 * np.log(d.x4)
    return shared.to_numpy()


def _steps(d: pd.DataFrame) -> np.ndarray:
    """Corners, jumps and a three-way term, which no additive model can fit."""
    shared = 0.7 * d.x1.abs() + 0.8 * ((d.x2 > 0) & (d.x3 > 0)) + 0.4 * d.x5 * np.tanh(d.x1 * d.x3)
    return (shared + 0.4 * (d.site == "west") - 0.85).to_numpy()


def _stripes(d: pd.DataFrame) -> np.ndarray:
    """Bands across two covariates, with no trace in either."""
    return (np.tanh(3 * np.sin(3 * (d.x1 + d.x3))) + 0.5 * d.x2).to_numpy()


STRIPES = World(
    lambda d: expit(-0.4 + _stripes(d)), lambda d, a: expit(-0.9 + _stripes(d) + 0.4 * a)
)
CURVES = World(
    lambda d: 0.05 + 0.9 * expit(-0.3 + _curves(d) + 0.3 * (d.site == "east").to_numpy()),
    lambda d, a: expit(-0.9 + _curves(d) + (0.3 * d.x5 + a * (0.5 + 0.3 * d.x2)).to_numpy()),
)
STEPS = World(
    lambda d: expit(-0.4 + 1.2 * _steps(d)),
    lambda d, a: 5 + 2.5 * _steps(d) + (0.4 * np.tanh(d.x2) + a * (0.5 + 0.5 * d.x5)).to_numpy(),
    binary=False,
)
