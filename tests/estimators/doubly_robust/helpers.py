import numpy as np
import pandas as pd
from scipy.special import expit

from boundfit import confounding_bounds

COVARIATES = ["x", "z", "site"]


def cohort(size=600, seed=0):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"x": rng.normal(size=size), "z": rng.integers(2, size=size)})
    d["site"] = rng.choice(["east", "north", "west"], size)
    d["a"] = rng.binomial(1, expit(0.6 * d.x + 0.4 * d.z - 0.3))
    d["y"] = rng.binomial(1, expit(d.x + 0.5 * d.a + 0.4 * (d.site == "west") - 0.3))
    d["fold"] = rng.integers(3, size=size)
    d["w"] = rng.uniform(0.5, 3, size)
    return d


def fit(data, **options):
    defaults = {"treatment": "a", "outcome": "y", "covariates": COVARIATES, "bounds": 1.6}
    defaults |= {"learner": "linear", "propensity_learner": "linear", "repeats": 1}
    return confounding_bounds(data, **defaults | {"n_boot": 50, "seed": 1} | options)


def rows(result, method="unconfounded", term="difference"):
    table = result.tidy()
    return table[(table.method == method) & (table.term == term)]


def row(result, method="unconfounded", term="difference"):
    return rows(result, method, term).iloc[-1]
