"""Every pair of the main call's options works, or is refused by name; none is ignored."""

import inspect
import itertools
from functools import cache

import numpy as np
import pandas as pd
import pytest

import boundfit as bf

ROWS = 600


def study(seed=0):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, ROWS))
    u, g, b = rng.integers(2, size=(3, ROWS))
    a = rng.binomial(1, 0.35 + 0.3 * u)
    data = pd.DataFrame(
        {"x": x, "z": z, "g": g, "a": a, "b": b, "arm": a + rng.integers(2, size=ROWS)}
    )
    return data.assign(
        y=rng.binomial(1, 0.2 * (1 + 0.5 * u) * (1 + 0.4 * a) * (1 + 0.2 * np.tanh(x))),
        score=rng.uniform(2, 6, ROWS) + u + a,
        u=np.where(rng.random(ROWS) < 0.7, u, np.nan),
        v=np.where(rng.random(ROWS) < 0.7, u + rng.normal(size=ROWS), np.nan),
        chance=0.7 - 0.1 * g,
        w=rng.uniform(0.5, 2, ROWS),
        f=rng.integers(1, 4, ROWS),
        t=rng.uniform(0, 5, ROWS),
        since=lambda d: d.t * (d.index % 3 == 0) / 2,
        score_of_a=0.5 + 0.1 * (u - 0.5) + 0.05 * np.tanh(x),
        sampled=0.3,
        log_t=rng.normal(0, 0.1, ROWS),
        home=np.arange(ROWS) // 5,
        region=np.arange(ROWS) // 200,
        **{f"rep{at}": rng.exponential(size=ROWS) for at in range(40)},
    )


DATA = study()
BASE = {"treatment": "a", "outcome": "y", "covariates": ["x", "z", "g"], "n_boot": 20, "seed": 1}
GRAPH = """dag { U [latent]  U -> a  {x z g} -> {a y score}  {a b arm} -> {y score}
    U -> {y score} [lower=1, upper=3, lower_neg=0.7, upper_neg=1] }"""
# The first argument of each is the one under test; the others are what it needs.
OPTIONS = {
    "imputations": {"data": [DATA, DATA.assign(x=study(1)["x"])]},
    "joint treatment": {"treatment": ["a", "b"]},
    "three levels": {"treatment": "arm"},
    "dose": {"levels": [-0.5, 0.5], "treatment": "z", "covariates": ["x", "g"]},
    "measurement": {"outcome": "score"},
    "formula": {"formula": "~ a * b * g + arm + x + I(x**2) + z", "covariates": None},
    "reference": {"reference": 1},
    "event": {"event": 0},
    "threshold": {"threshold": 5, "outcome": "score"},
    "outcome_range": {"outcome_range": (1, 9), "outcome": "score"},
    "censoring": {"time": "t", "horizon": 2, "censored": 0},
    "curves": {"horizon": [1.5, 2], "time": "t", "entry": "since", "censored": 0},
    "bounds": {"bounds": 1.7},
    "elicited": {"bounds": bf.elicit(risk_ratio=1.4)},
    "treatment odds": {"bounds": bf.elicit(treatment_odds=1.4)},
    "difference": {"bounds": bf.elicit(mean_difference=0.1, treatment_odds=2)},
    "graph": {"graph": GRAPH},
    "confounder": {"confounder": "u"},
    "sampling_probability": {"sampling_probability": "chance", "confounder": "u"},
    "confounder_range": {"confounder_range": (0, 1), "confounder": "v"},
    "exposure_limit": {"exposure_limit": 1.5},
    "family": {"family": "gaussian"},
    "offset": {"offset": "log_t", "family": "poisson"},
    "learner": {"learner": "linear", "propensity_learner": "linear", "folds": 2, "repeats": 1},
    "weights": {"weights": "w"},
    "frequency": {"frequency": "f"},
    "cluster": {"cluster": "home"},
    "strata": {"strata": "region"},
    "scores": {"propensity": "score_of_a"},
    "survey": {"design": bf.survey("w", cluster="home", strata="region", population="sampled")},
    "replicates": {"design": bf.survey("w", replicates="rep", method="bootstrap")},
    "case-control": {"design": bf.case_control((0.05, 0.1))},
    "subset": {"subset": "home % 4 > 0"},
    "treated": {"target": "treated"},
    "overlap": {"target": "overlap"},
    "outside": {"target": study(2).query("x > -1")},
    "by": {"by": "g"},
    "missing": {"missing": "drop", "data": DATA.assign(x=DATA["x"].mask(DATA.index < 30))},
    "conf_level": {"conf_level": 0.8},
}
# These never change a number, or are tested with R.
ELSEWHERE = {"n_jobs", "progress", "cross_check", "labels"}
PAIRS = [
    (first, second)
    for first, second in itertools.combinations(OPTIONS, 2)
    if not OPTIONS[first].keys() & OPTIONS[second].keys()
]

ESTIMATED = ["confounder", "sampling_probability", "confounder_range"]
LIMITS = ["bounds", "elicited", "treatment odds", "difference"]
TIMED = ["censoring", "curves"]
DESIGNS = ["survey", "replicates", "case-control"]
MEASURED = ["measurement", "outcome_range"]
# Every other pair must work.
REFUSED = {
    ("joint treatment", "reference"): "one value for each",
    ("three levels", "formula"): "determines the treatment",
    **{("formula", name): "positivity fails" for name in TIMED},
    ("dose", "learner"): "is continuous",
    ("dose", "treated"): "is continuous",
    ("measurement", "event"): "not a value of",
    **{("event", name): "both the event and censoring" for name in TIMED},
    **{(name, "offset"): "no time offset" for name in TIMED},
    **dict.fromkeys([("dose", "curves"), ("curves", "family")], "only one horizon"),
    **{("curves", name): "belongs to one time" for name in ESTIMATED},
    **{
        (name, "scores"): "go alone"
        for name in ["formula", "family", "offset", "learner", *ESTIMATED]
    },
    **{
        (name, "scores"): "one for each level"
        for name in ("joint treatment", "three levels", "dose")
    },
    **dict.fromkeys(
        itertools.product(["weights", "cluster", "strata"], DESIGNS), "the design says"
    ),
    **{(name, "case-control"): "takes no" for name in [*TIMED, *ESTIMATED]},
    **{(name, "case-control"): "who is a case" for name in MEASURED},
    ("offset", "case-control"): "takes no",
    ("exposure_limit", "outside"): "does not carry over",
    **dict.fromkeys(itertools.product([*MEASURED, "threshold"], TIMED), "must say whether"),
    **{(name, "elicited"): "elicited for a risk" for name in MEASURED},
    **{("event", name): "a label or a threshold" for name in ("threshold", "outcome_range")},
    **{(name, "learner"): "finds its own form" for name in ("formula", "family", "offset")},
    **{(name, "exposure_limit"): "goes only with" for name in ("treatment odds", "difference")},
    **dict.fromkeys(itertools.product([*LIMITS, "graph"], ESTIMATED), "each gives Γ"),
}


@cache
def result(*names):
    arguments = {"data": DATA, **BASE}
    for name in names:
        arguments |= OPTIONS[name]
    if not arguments.keys() & {"bounds", "graph", "confounder"}:
        arguments["bounds"] = 2
    return bf.confounding_bounds(**arguments)


def test_every_argument_is_among_the_options():
    covered = {*BASE, *ELSEWHERE, *itertools.chain(*OPTIONS.values())}
    assert covered == set(inspect.signature(bf.confounding_bounds).parameters)


@pytest.mark.filterwarnings("ignore::boundfit.BoundfitWarning")
@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_a_pair_works_or_is_refused_by_name(first, second):
    alone = [result(name).tidy() for name in (first, second)]
    if reason := REFUSED.get((first, second)):
        with pytest.raises(bf.BoundfitError, match=reason):
            result(first, second)
        return
    both = result(first, second)
    table = both.tidy()
    # A limit that is given takes the place of the graph's, whose covariates are the same.
    only_checked = first in LIMITS and second == "graph"
    assert not any(table.equals(other) for other in alone[only_checked:])
    numbers = table[["conf_low", "lower", "upper", "conf_high"]].to_numpy()
    assert (np.diff(numbers) >= 0).all()
    assert np.isfinite(numbers).all()
    assert max(map(len, str(both).splitlines())) <= 80
