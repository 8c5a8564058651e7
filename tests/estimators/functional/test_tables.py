import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from boundfit.api.identified import estimate_effect
from boundfit.core.errors import BoundfitWarning, NotEstimableError
from boundfit.graph import Graph
from boundfit.graph.identification import identify
from tests.graph.identification.models import (
    TWELVE,
    random_chain_graph,
    random_model,
    random_question,
    tangled_graph,
)

FRONT_DOOR, NAPKIN = TWELVE["front-door"][0], TWELVE["napkin"][0]


def mean(data, graph, treatment=None, outcome="Y", **options):
    treatment = treatment or {"A": 1}
    return estimate_effect(data, graph, treatment=treatment, outcome=outcome, n_boot=0, **options)


def true_mean(model, setting, outcome):
    table = model.truth(setting, [outcome])
    index = [setting.get(node, slice(None) if node == outcome else 0) for node in model.graph.nodes]
    chances = table[
        tuple(
            min(i, n - 1) if isinstance(i, int) else i
            for i, n in zip(index, table.shape, strict=True)
        )
    ]
    return chances @ np.arange(len(chances))


def identified_questions(count, seed):
    rng = np.random.default_rng(seed)
    while count:
        graph = (
            tangled_graph(rng, rng.integers(5, 8)) if count % 3 else random_chain_graph(rng, (4, 6))
        )
        treatment, (outcome, *_) = random_question(graph, rng)
        formula = identify(graph, treatment, outcome).formula
        if formula and (count % 3 != 1 or "/" in formula.text):
            count -= 1
            model = random_model(graph, rng, most_levels=3 if len(graph.nodes) < 7 else 2)
            yield model, {node: int(rng.integers(2)) for node in treatment}, outcome, rng


def test_the_whole_distribution_gives_the_enumerated_truth():
    for model, setting, outcome, _ in identified_questions(90, seed=0):
        fit = mean(model.frame(), model.graph, setting, outcome, weights="share")
        assert fit.estimate == pytest.approx(true_mean(model, setting, outcome), abs=1e-10)


def test_with_empty_cells_the_answer_is_the_limit_of_filling_them_or_an_error():
    """How unneeded cells are filled cannot matter, and a cell that is named is empty."""
    met = Counter()
    for model, setting, outcome, rng in identified_questions(90, seed=1):
        cells = model.frame()
        present = cells.share.rank(ascending=False) <= rng.integers(8, 40)
        if not all({0, 1} <= set(cells[present][node]) for node in [*setting, outcome]):
            continue
        try:
            sparse = mean(cells[present], model.graph, setting, outcome, weights="share", event=0)
        except NotEstimableError as error:
            met["refused"] += 1
            if named := re.search(r"no row has (.*), a cell", str(error)):
                assert cells[present].query(named[1].replace(",", " and").replace("=", "==")).empty
            continue
        if not sparse.formula.arbitrary:
            met["estimated"] += 1
            filled = cells.assign(
                share=np.where(present, cells.share, 1e-13 * rng.random(len(cells)))
            )
            limit = mean(filled, model.graph, setting, outcome, weights="share", event=0)
            assert sparse.estimate == pytest.approx(limit.estimate, abs=1e-7)
    assert min(met["refused"], met["estimated"]) > 10


def test_a_needed_empty_cell_is_named_and_one_that_is_not_needed_is_harmless():
    rows = [(0, 0, 0), (0, 0, 1), (1, 0, 1), (1, 0, 0), (1, 0, 1), (1, 1, 1), (1, 1, 0)]
    data = pd.DataFrame(rows, columns=["A", "M", "Y"])
    with pytest.raises(NotEstimableError, match="no row has A = 0, M = 1, a cell in which"):
        mean(data, FRONT_DOOR)
    assert mean(data, FRONT_DOOR, {"A": 0}).estimate == pytest.approx(2 / 7 / 2 + 5 / 7 * 2 / 3)


def test_an_arbitrary_node_is_averaged_over_the_values_that_serve():
    model = random_model(NAPKIN, np.random.default_rng(2))
    cells = model.frame()
    untreated = cells.query("A == 0 and Z == 0").assign(Z=2)
    by_w = untreated.groupby("W").share.transform("sum")
    untreated["share"] *= untreated.W.map(cells.groupby("W").share.sum()) / by_w
    fit = mean(pd.concat([cells, untreated]), NAPKIN, weights="share")
    assert fit.estimate == pytest.approx(true_mean(model, {"A": 1}, "Y"), abs=1e-10)
    assert "'Z' without empty cells" in fit.notes[0]
    with pytest.raises(NotEstimableError, match=r"no row has W = (.), Z = \1"):
        mean(cells.query("W != Z"), NAPKIN, weights="share")


def test_a_continuous_outcome_enters_by_its_cell_means():
    rng = np.random.default_rng(3)
    data = pd.DataFrame({"A": rng.integers(2, size=300), "M": rng.integers(3, size=300)})
    data["Y"] = rng.normal(1e6 - data.M * data.A)
    cell_means = data.groupby(["A", "M"]).Y.mean().unstack()
    shares = data.A.value_counts(normalize=True), data.M[data.A == 1].value_counts(normalize=True)
    assert mean(data, FRONT_DOOR).estimate == pytest.approx(
        shares[0] @ cell_means @ shares[1], abs=1e-6
    )


def test_a_hundred_variables_with_small_factors_need_no_joint_table():
    rng = np.random.default_rng(4)
    stages = [f"X{index}" for index in range(50)]
    arrows = [*pairwise(["A", *stages, "Y"]), *((f"C{x}", v) for x in stages for v in (x, "A"))]
    data = {f"C{stage}": rng.integers(2, size=4000) for stage in stages}
    data["A"] = (rng.random(4000) < 0.3 + 0.4 * data["CX49"]).astype(int)
    for previous, stage in pairwise(["A", *stages]):
        copied = rng.random(4000) < (0.5 if stage == "X49" else 0.995)
        data[stage] = np.where(copied, data[previous], data[f"C{stage}"])
    data = pd.DataFrame(data).assign(Y=lambda frame: frame.X49)
    fit = estimate_effect(data, Graph(arrows), treatment={"A": 1}, outcome="Y", n_boot=50, seed=0)
    assert fit.formula.right.size > 50
    assert fit.estimate == pytest.approx(0.5 + 0.25 * 0.995**49, abs=0.03)


def test_many_covariates_cost_only_the_combinations_that_occur():
    rng = np.random.default_rng(5)
    site = rng.integers(6, size=600)
    data = pd.DataFrame(rng.integers(2, size=(6, 40))[site]).add_prefix("C")
    graph = Graph([("A", "Y"), *((column, node) for column in data for node in "AY")])
    data = data.assign(A=rng.integers(2, size=600), Y=rng.normal(site))
    treated = data.Y[data.A == 1].groupby(site[data.A == 1]).mean()
    assert mean(data, graph).estimate == pytest.approx(treated[site].mean())


def test_the_standard_error_of_small_cells_is_not_understated():
    rng = np.random.default_rng(6)
    data = pd.DataFrame({"C": np.repeat(np.arange(60), 6), "A": np.tile([0, 1], 180)})
    data = data.assign(C=data.C.astype("category"), Y=rng.normal(size=360))
    fit = estimate_effect(data, "C -> {A Y}; A -> Y", treatment={"A": 1}, outcome="Y", seed=0)
    cells = data[data.A == 1].groupby("C", observed=True).Y
    variance = (cells.var() / 3).sum() / 60**2 + cells.mean().var() / 360
    assert fit.replicates.std() == pytest.approx(np.sqrt(variance), rel=0.1)


def test_a_cell_of_one_person_brings_a_warning():
    data = pd.DataFrame({"C": [0, 0, 0, 1, 1], "A": [0, 1, 1, 0, 1], "Y": [1.5, 2, 3, 4, 5]})
    with pytest.warns(BoundfitWarning, match="only one observation has A = 1, C = 1"):
        estimate_effect(data, "C -> {A Y}; A -> Y", treatment={"A": 1}, outcome="Y", n_boot=20)
