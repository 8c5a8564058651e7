"""Each estimator's seeded table, so that no change moves a number unnoticed.

These say that the numbers are unchanged; other tests say that they are right. To accept a change,
run with UPDATE_SNAPSHOTS=1, and say why in the changelog.
"""

import os
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import boundfit as bf
from tests.helpers import NUMBERS
from tests.stress.test_option_pairs import DATA, result

TABLES = Path(__file__).parent / "tables"
SEEDED = {"n_boot": 20, "seed": 1}
MAIN = [
    ("bounds",),
    ("family",),
    ("formula", "weights"),
    ("dose",),
    ("offset", "cluster"),
    ("learner",),
    ("imputations",),
    ("censoring",),
    ("confounder",),
    ("graph",),
    ("overlap", "strata"),
    ("outside", "outcome_range"),
    ("by", "exposure_limit"),
]


def identified(graph, **options):
    settings = {"treatment": {"a": 1}, "reference": {"a": 0}}
    return bf.estimate_effect(DATA, graph, **settings, **SEEDED, **options)


def interference(**options):
    return bf.interference_effects(DATA, treatment="a", covariates="x", **SEEDED | options)


RING = nx.cycle_graph(len(DATA))
CALLS = {"-".join(names): lambda names=names: result(*names) for names in MAIN} | {
    "stratified": lambda: bf.confounding_bounds(
        DATA, treatment="a", outcome="y", covariates="g", bounds=2, **SEEDED
    ),
    "published": lambda: bf.bounds_from_means(0.3, 0.4, 3, 0.4),
    "identified-tables": lambda: identified("a -> b -> y; a <-> y", outcome="y"),
    "identified-regression": lambda: identified("x -> {a score}; a -> score", outcome="score"),
    "groups": lambda: interference(outcome="y", group="home", bounds=2, n_boot=200),
    "groups-mediator": lambda: interference(outcome="score", group="home", mediator="b"),
    "network": lambda: interference(outcome="y", network=RING, n_boot=None),
    "network-bootstrap": lambda: interference(outcome="score", network=RING),
}


@pytest.mark.parametrize("name", CALLS)
def test_the_table_is_as_it_was(name):
    table, file = CALLS[name]().tidy()[["method", "term", *NUMBERS]], TABLES / f"{name}.csv"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        table.to_csv(file, index=False, float_format="%.6g")
    pinned = pd.read_csv(file)
    assert table[["method", "term"]].to_numpy().tolist() == pinned.iloc[:, :2].to_numpy().tolist()
    # Replicates are in single precision, and processors round differently.
    np.testing.assert_allclose(table[NUMBERS], pinned[NUMBERS], rtol=1e-3, atol=1e-4)
