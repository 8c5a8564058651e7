"""Small fits of every shape that summaries, plots, reports and stored results have to handle."""

from functools import cache

import numpy as np
import pandas as pd

from boundfit import confounding_bounds, elicit, simulate_antihistamine

MARKUP_NAME = "<b>dose</b> $x^$ | *a*_b_ 吸烟"
GRAPH = """dag {
    antihistamine [exposure]; asthma [outcome]; U [latent]
    sex -> U; sex -> asthma; antihistamine -> asthma
    U -> antihistamine [lower=1]; U -> asthma [lower=1, upper=2]
}"""


@cache
def children():
    data = simulate_antihistamine(1500, seed=2, hidden=True)
    rng = np.random.default_rng(0)
    age = rng.uniform(2, 12, len(data))
    return data.assign(
        age=age,
        band=pd.cut(age, [0, 7, np.inf]),
        born=pd.Categorical(np.where(age > 7, pd.Timestamp(2010, 1, 1), pd.Timestamp(2015, 1, 1))),
        older=age > 7,
        drug=rng.choice(["placebo", "low", "high"], len(data)),
        visits=rng.poisson(1 + data["antihistamine"]),
        school=rng.integers(0, 40, len(data)),
        weight=rng.uniform(1, 3, len(data)),
        gappy=np.where(rng.random(len(data)) < 0.1, np.nan, age),
        tested=data["reactivity"].where(rng.random(len(data)) < 0.5),
        **{MARKUP_NAME: data["antihistamine"]},
    )


CALLS = {
    "plain": {},
    "no_gamma": {"bounds": None},
    "no_intervals": {"n_boot": 0},
    "kappa": {"exposure_limit": 3},
    "subgroups": {"by": "band"},
    "many_subgroups": {"by": ["sex", "born", "pollution"]},
    "three_levels": {"treatment": "drug"},
    "joint": {"treatment": ["antihistamine", "older"]},
    "dose": {"treatment": "age", "levels": [3, 5.5, 8, 11], "bounds": 1.2},
    "count": {"outcome": "visits", "target": "treated"},
    "survey": {"covariates": "gappy", "missing": "drop", "weights": "weight", "cluster": "school"},
    "outside": {"target": pd.DataFrame({"sex": ["boy", "boy", "girl"]})},
    "graph": {"bounds": None, "graph": GRAPH},
    "partly_observed": {"bounds": None, "confounder": "tested"},
    "learner": {"learner": "linear"},
    "markup": {
        "treatment": MARKUP_NAME,
        "bounds": elicit(risk_ratio=2, name="1. <i>dust</i>", source="[Panel](page.html) & co"),
    },
}


@cache
def fit(name, n_boot=100):
    call = {"treatment": "antihistamine", "outcome": "asthma", "covariates": "sex", "bounds": 2}
    return confounding_bounds(children(), **{**call, "n_boot": n_boot, "seed": 1, **CALLS[name]})
