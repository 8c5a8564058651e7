"""Any frame gives a coherent table or our own error, and what should not matter does not."""

import inspect

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import boundfit as bf
from benchmarks.studies import cohort
from tests.helpers import limits, run

pytestmark = pytest.mark.filterwarnings("ignore::boundfit.BoundfitWarning")

MAKERS = {
    "binary": lambda rng, n: rng.integers(2, size=n),
    "rare": lambda rng, n: rng.random(n) < 0.08,
    "count": lambda rng, n: rng.poisson(1.5, n),
    "normal": lambda rng, n: rng.normal(size=n),
    "skewed": lambda rng, n: rng.lognormal(0, 3, n),
    "huge": lambda rng, n: 1e15 * rng.random(n),
    "tiny": lambda rng, n: 1e-15 * rng.random(n),
    "constant": lambda rng, n: np.ones(n),
    "labels": lambda rng, n: rng.choice(["no", "yes", "é b"], n, p=[0.5, 0.45, 0.05]),
    "category": lambda rng, n: pd.Categorical(rng.integers(4, size=n), range(6)),
    "gappy": lambda rng, n: pd.array(rng.choice([0, 1, None], n, p=[0.45, 0.45, 0.1]), "Int64"),
    "empty": lambda rng, n: np.full(n, np.nan),
    "dates": lambda rng, n: pd.to_datetime(rng.integers(10**9, size=n), unit="s"),
    "mixed": lambda rng, n: rng.choice(np.array([1, "1", 2.5, "x", None, True], dtype=object), n),
}
USUAL = {"a": ["binary", "count"], "y": ["binary", "rare", "count", "skewed"], "w": ["skewed"]}
OPTIONS = {
    "covariates": [["x"], ["x", "z"], ["z"]],
    "family": ["gaussian", "gamma", "poisson"],
    "threshold": [0.5],
    "weights": ["w"],
    "frequency": ["z"],
    "cluster": ["z"],
    "strata": ["x"],
    "by": ["z"],
    "target": ["treated"],
    "levels": [[0, 1]],
    "offset": ["x"],
    "bounds": [1, 50, None],
}


@st.composite
def frames(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows = rng.choice([1, 4, 12, 40, 150, 150])
    kinds = {name: USUAL.get(name, MAKERS) if rng.random() < 0.9 else MAKERS for name in "ayxzw"}
    return pd.DataFrame({n: MAKERS[rng.choice(list(k))](rng, rows) for n, k in kinds.items()})


@st.composite
def options(draw):
    names = draw(st.sets(st.sampled_from(list(OPTIONS)), max_size=3))
    chosen = {name: draw(st.sampled_from(OPTIONS[name])) for name in sorted(names)}
    return {"covariates": ["x", "z"], "missing": "drop", "n_boot": 30} | chosen


def check_any_call(data, arguments):
    before = data.copy(deep=True)
    try:
        fit = run(data, **arguments)
    except bf.BoundfitError:
        return
    finally:
        pd.testing.assert_frame_equal(data, before)
    table = fit.tidy()
    ordered = table[["conf_low", "lower", "estimate", "upper", "conf_high"]].to_numpy()
    assert not np.isnan(ordered).any()
    assert (ordered[:, 1:] >= ordered[:, :-1] - 1e-9 * np.abs(ordered[:, :-1])).all()
    assert fit.description.outcome in str(fit)


@settings(max_examples=400)
@given(frames(), options())
def test_a_regression_gives_a_coherent_table_or_our_own_error(data, arguments):
    check_any_call(data, arguments)


@settings(max_examples=60)
@given(frames(), st.sampled_from([{"learner": "auto", "repeats": 1}, {"confounder": "z"}]))
def test_so_do_learners_and_partly_observed_confounders(data, arguments):
    check_any_call(data, {"covariates": "x", "missing": "drop", "n_boot": 30} | arguments)


@pytest.mark.parametrize("name", list(inspect.signature(bf.confounding_bounds).parameters)[1:])
def test_an_argument_of_any_type_gives_a_result_or_our_own_error(name):
    data = cohort(60, 1).rename(columns={"event": "y", "x0": "x"})
    for odd in (
        -1,
        np.nan,
        "",
        "a",
        "?",
        True,
        [],
        [None],
        [[1]],
        (1, "x"),
        {"a": 1},
        np.ones(3),
        len,
    ):
        check_any_call(data, {"n_boot": 10, name: odd})


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from([*"ax+*:()-~^1`'., ", "**2", "I(", "C(", "bs(", "log("]), max_size=8)
)
def test_any_formula_gives_a_result_or_our_own_error(pieces):
    data = cohort(60, 1).rename(columns={"event": "y", "x0": "x"})
    check_any_call(data, {"n_boot": 10, "formula": "y ~ a + " + "".join(pieces)})


@settings(max_examples=10)
@given(st.integers(0, 2**32), st.sampled_from(["event", "count", "cost"]))
def test_order_names_units_and_labels_do_not_matter(seed, outcome):
    rng = np.random.default_rng(seed)
    data = cohort(500, 2, seed).assign(site=rng.integers(4, size=500).astype(str))
    data["site"] = "s" + data["site"]
    fit = run(data, outcome=outcome, covariates=["x0", "x1", "site"], n_boot=4000)
    changed = data.assign(
        x0=data["x0"] * 10.0 ** rng.integers(-8, 8),
        x1=data["x1"] + 1e4,
        site=data["site"].map(dict(zip(["s0", "s1", "s2", "s3"], "dbca", strict=True))),
        a=data["a"].map({0: "placebo", 1: "drug"}),
    )
    names = {"x0": "C", "x1": 7, "site": "a site", "a": "y", outcome: "a"}
    other = run(
        changed.sample(frac=1, random_state=rng).rename(columns=names),
        treatment="y",
        outcome="a",
        covariates=["a site", 7, "C"],
        n_boot=4000,
    )
    first, second = (f.tidy().query("term != 'mean'") for f in (fit, other))
    np.testing.assert_allclose(first[["lower", "upper"]], second[["lower", "upper"]], atol=1e-7)
    assert limits(other) == pytest.approx(limits(fit), abs=0.08 * np.ptp(limits(fit)))
