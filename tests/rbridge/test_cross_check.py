import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import boundfit as bf
from boundfit.graph import separation
from boundfit.rbridge import RUnavailableError, cross_check, expose
from boundfit.rsession import cross_checking, embedded
from tests.rbridge.graphs import random_case
from tests.rbridge.hosts import NEEDS_R

pytestmark = NEEDS_R

STUDY = """
    antihistamine [exposure]; asthma [outcome]; U [latent]
    {U sex} -> antihistamine -> asthma; sex -> asthma; U -> asthma [lower=1, upper=2]
"""


def differences(seeds):
    for seed in seeds:
        graph, covariates = random_case(seed)
        yield from cross_check(graph, covariates=covariates).differences.itertuples()


def test_dagitty_agrees_on_random_graphs():
    assert list(differences(range(200))) == []


def test_a_fault_in_separation_is_found(monkeypatch):
    search = separation.find_open_path

    def ignoring_colliders(graph, starts, ends, given):
        causes = graph.ancestors([*starts, *ends])
        return search(graph, starts, ends, set(given).intersection(causes))

    monkeypatch.setattr(separation, "find_open_path", ignoring_colliders)
    assert {row.check for row in differences(range(15))} == {"separation"}


@pytest.mark.parametrize(
    ("owner", "name", "faulty", "check"),
    [
        (bf.Graph, "ancestors", lambda graph, nodes: (), "ancestors"),
        (bf.Graph, "to_dagitty", lambda graph: "dag { A -> Y; C -> A; Y -> C2; C }", "parsing"),
        (
            cross_checking,
            "adjustment_sets",
            lambda graph, *ends, limit: bf.adjustment_sets("A -> Y", *ends),
            "minimal adjustment sets",
        ),
        (
            cross_checking,
            "check_back_door",
            lambda graph, a, y, nodes: bf.check_back_door("A -> Y", a, y),
            "whether the covariates suffice",
        ),
    ],
)
def test_each_other_check_can_fail(monkeypatch, owner, name, faulty, check):
    monkeypatch.setattr(owner, name, faulty)
    result = cross_check("A <- C -> Y; A -> Y", treatment="A", outcome="Y")
    assert not result.agrees
    assert check in set(result.tidy()["check"])
    assert check in result.sentence


def test_another_thread_gets_a_refusal_and_never_a_verdict():
    assert cross_check(STUDY).agrees
    expose()
    from_r = "tryCatch(format(cross_check('A -> Y')), boundfit_error = conditionMessage)"
    with ThreadPoolExecutor(1) as pool:
        for call in (lambda: cross_check(STUDY), expose):
            with pytest.raises(RUnavailableError, match="main thread"):
                pool.submit(call).result()
        said = pool.submit(lambda: embedded.r().evalr(from_r)[0]).result()
    assert said.startswith(("dagitty cannot run here", cross_check("A -> Y").sentence))
    assert cross_check(STUDY).agrees


def test_names_are_data_and_never_code():
    from rpy2 import rinterface

    name = '"); marker <<- 1; c("'
    assert cross_check(bf.Graph([(name, "Y")]), treatment=name, outcome="Y").agrees
    assert "marker" not in rinterface.globalenv


def test_it_says_what_was_not_compared():
    assert "unknown direction" in repr(pickle.loads(pickle.dumps(cross_check("A -> B -- C"))))
    assert "Adjustment was not compared" in cross_check("A -> B").skipped[0]
    assert "given node." in cross_check("node -> B").skipped[0]
    routes = "; ".join(f"A <- B{i} <- C{i} -> Y" for i in range(8))
    many = cross_check(routes, treatment="A", outcome="Y")
    assert many.agrees
    assert "over 200 minimal sets" in many.skipped[0]


def test_an_analysis_reports_the_check_or_stops(monkeypatch):
    children = bf.simulate_antihistamine()
    fit = bf.confounding_bounds(children, graph=STUDY, cross_check=True, n_boot=0)
    assert "agrees on parsing" in " ".join(repr(fit).split())
    monkeypatch.setattr(cross_checking, "is_separated", lambda *question: True)
    with pytest.raises(bf.GraphError, match="dagitty disagrees"):
        bf.confounding_bounds(children, graph=STUDY, cross_check=True, n_boot=0)
