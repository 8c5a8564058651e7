"""Cohorts whose risk curves are known, for the benchmarks and the tests of time to event."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

COVARIATES = ["x", "z", "g"]
TIMES = [0.5, 1, 1.5, 2, 3]
# Hazards are constant within each of these steps.
STEP, STEPS = 0.05, 80
MIDDLES = STEP * (np.arange(STEPS) + 0.5)
Hazard = Callable[[dict, np.ndarray, np.ndarray], np.ndarray]


def usual(c, a, t):
    return 0.16 * np.exp(0.5 * c["x"] + 0.3 * c["g"] - 0.3 * a) + 0 * t


def crossing(c, a, t):
    return 0.16 * np.exp(
        np.where(t < 1, 1, -0.6) * (0.7 * a + 0.6 * c["x"]) + 0.2 * c["z"] ** 2 - 0.2
    )


def rare_dropout(c, a, t):
    return 0.08 + 0 * (c["x"] + t)


def shifting_dropout(c, a, t):
    """The frail leave early and the well leave late, more so if treated."""
    return 0.18 * np.exp(np.where(t < 0.8, 1, -0.7) * (0.5 + 0.4 * a) * np.tanh(c["x"]) * 1.5)


def none(c, a, t):
    return 0 * (c["x"] + t)


def heavy(c, a, t):
    return 0.3 * np.exp(0.5 * c["x"] - 0.4 * c["z"] + 0.3 * a) * np.sqrt(t + 0.3)


@dataclass(frozen=True)
class World:
    event: Hazard = usual
    rival: Hazard = none
    dropout: Hazard = rare_dropout
    late: bool = False

    def draw(self, rows: int, seed: int) -> pd.DataFrame:
        rng = np.random.default_rng([seed, rows])
        size = rows * (1 + self.late)
        c = {
            "x": rng.uniform(-1.7, 1.7, size),
            "z": rng.uniform(-1.7, 1.7, size),
            "g": rng.integers(2, size=size),
        }
        a = rng.binomial(1, chance(c))
        times = np.array(
            [_first(rng, hazard, c, a) for hazard in (self.dropout, self.event, self.rival)]
        )
        entry = (
            rng.uniform(0, 2, size)
            * (rng.random(size) < expit(0.4 + 0.6 * c["z"] + 0.3 * a))
            * self.late
        )
        data = pd.DataFrame(
            c | {"a": a, "t": times.min(axis=0), "status": times.argmin(axis=0), "entry": entry}
        )
        return data[data.t > data.entry].head(rows).reset_index(drop=True)

    def truth(self, factor: float = 1.0, limit: Callable | None = None) -> np.ndarray:
        """Each arm's risks at `TIMES`, for the covariates of those who enter.

        The people who took the other arm have their event's hazard times `factor` and their
        rivals' over it, or their risk changed by `limit`.
        """
        people = _population(self)
        c, found = {name: people[name].to_numpy()[:, None] for name in COVARIATES}, []
        for a in (0, 1):
            other = (people.a != a).to_numpy()[:, None]
            event = self.event(c, a, MIDDLES) * np.where(other, factor, 1)
            total = event + self.rival(c, a, MIDDLES) / np.where(other, factor, 1)
            falls = -np.diff(np.exp(-STEP * total.cumsum(axis=1)), prepend=1)
            risks = (falls * event / total).cumsum(axis=1)[
                :, np.rint(np.divide(TIMES, STEP)).astype(int) - 1
            ]
            found.append(np.where(other, limit(risks) if limit else risks, risks).mean(axis=0))
        return np.array(found)


def chance(c):
    return expit(0.6 * c["x"] - 0.4 * c["g"] + 0.2 * c["z"] ** 2)


@cache
def _population(world: World) -> pd.DataFrame:
    return world.draw(200_000, 10**6)


def _first(rng: np.random.Generator, hazard: Hazard, c: dict, a: np.ndarray) -> np.ndarray:
    """When it strikes, or the end of the study."""
    left, time = rng.exponential(size=len(a)), np.zeros(len(a))
    for middle in MIDDLES:
        rate = np.maximum(hazard(c, a, np.array(middle)), 1e-12)
        time += np.clip(left / rate, 0, STEP)
        left -= rate * STEP
    return np.where(left > 0, STEP * STEPS, time)


WORLDS = {
    "crossing hazards": World(crossing),
    "dropout": World(dropout=shifting_dropout),
    "competing risks": World(rival=heavy),
    "late entry": World(late=True),
}
