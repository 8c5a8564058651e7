"""Coverage of the regression's intervals for each population feature. Usage: as `coverage`.

There is no unmeasured confounding, and the effect varies with the covariates, so that each
population has its own truth.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

import boundfit as bf
from benchmarks.coverage import report

ROWS = 1000
FORMULA = "y ~ a * (x + g)"


def risk(data, a):
    return expit(
        -1 + 0.6 * data["x"] + 0.4 * data["g"] + a * (0.5 + 0.4 * data["x"] - 0.3 * data["g"])
    )


def people(rng, rows):
    data = pd.DataFrame({"x": rng.normal(size=rows), "g": rng.integers(2, size=rows)})
    return data.assign(a=rng.binomial(1, expit(0.6 * data["x"] - 0.3 * data["g"])))


def observe(rng, data):
    return data.assign(y=rng.binomial(1, risk(data, data["a"])))


OUTSIDE = people(np.random.default_rng(1), 300).assign(x=lambda data: 0.7 * data["x"] + 0.5)


def survey(rng):
    """Fifteen strata of two clusters, which differ in x; the upper strata are oversampled."""
    cluster = np.arange(990) // 33
    stratum = cluster // 2
    data = people(rng, len(cluster))
    data["x"] += stratum / 7 - 1 + rng.normal(0, 0.3, 30)[cluster]
    data = observe(rng, data.assign(cluster=cluster, stratum=stratum, w=3 - stratum / 7))
    return data, {"weights": "w", "cluster": "cluster", "strata": "stratum"}


def imputed(rng):
    """A third of outcomes are missing at random, and drawn five times from a bootstrapped fit."""
    from boundfit.core.families import FAMILIES
    from boundfit.models.glm import fit_glm

    data = observe(rng, people(rng, ROWS))
    known = rng.random(ROWS) < expit(0.8 + 0.7 * data["x"].to_numpy())
    base = np.column_stack([np.ones(ROWS), data[["x", "g"]]])
    design, y = np.hstack([base, base * data[["a"]].to_numpy()]), data["y"].to_numpy(float)
    frames = []
    for _ in range(5):
        fit = fit_glm(design, y, known * rng.exponential(size=ROWS), FAMILIES["binomial"])
        drawn = rng.binomial(1, expit(design @ fit.coefficients))
        frames.append(data.assign(y=np.where(known, y, drawn)))
    return frames, {}


def censored(rng):
    """About 30% are censored before the horizon, more of them treated and at high risk."""
    data = people(rng, ROWS)
    event = rng.exponential(-1 / np.log1p(-risk(data, data["a"])))
    dropout = rng.exponential(2.5 / np.exp(0.5 * data["x"] + 0.3 * data["a"]))
    data = data.assign(t=np.minimum(event, dropout), y=event <= dropout)
    return data, {"time": "t", "horizon": 1}


@dataclass(frozen=True)
class Feature:
    name: str

    def sample(self, rng):
        if special := {"survey": survey, "imputed": imputed, "censored": censored}.get(self.name):
            return special(rng)
        data = people(rng, ROWS)
        if self.name == "dose":
            data["a"] = 0.5 + 0.3 * data["x"] + rng.normal(0, 0.6, ROWS)
        options = {
            "treated": {"target": "treated"},
            "untreated": {"target": "untreated"},
            "outside frame": {"target": OUTSIDE},
            "subgroup": {"by": "g"},
            "joint": {"treatment": ["a", "g"], "levels": [(0, 0), (1, 1)]},
            "dose": {"levels": [0, 1]},
        }
        return observe(rng, data), options[self.name]

    def truth(self):
        rng = np.random.default_rng(0)
        data = people(rng, 2_000_000)
        weights = np.ones(len(data))
        if self.name == "survey":
            stratum = rng.integers(15, size=len(data))
            data["x"] += stratum / 7 - 1 + rng.normal(0, 0.3, len(data))
            weights = 3 - stratum / 7
        elif self.name == "outside frame":
            data, weights = OUTSIDE, None
        elif chosen := {"treated": "a == 1", "untreated": "a == 0", "subgroup": "g == 1"}.get(
            self.name
        ):
            weights = data.eval(chosen)
        control, treated = (
            np.average(risk(data.assign(g=a) if self.name == "joint" else data, a), weights=weights)
            for a in (0, 1)
        )
        return np.array([treated, treated - control, treated / control])

    def limits(self, seed):
        data, options = self.sample(np.random.default_rng([seed, 7]))
        options = {"treatment": "a", "formula": FORMULA, "n_boot": 1000, "n_jobs": 1} | options
        table = bf.confounding_bounds(data, seed=seed, **options).tidy()
        return table[["conf_low", "conf_high"]].to_numpy()[-3:]


if __name__ == "__main__":
    names = "treated, untreated, outside frame, subgroup, joint, dose, survey, imputed, censored"
    report([Feature(name) for name in names.split(", ")], 1000, ["coverage"])
