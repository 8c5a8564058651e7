from itertools import combinations, islice

import numpy as np
import pytest

from boundfit.core.errors import GraphError
from boundfit.graph import Graph, parse_graph
from boundfit.graph.identification import (
    fix,
    fixable_nodes,
    fixing_order,
    identify,
    induced_cadmg,
    induced_ccg,
    intrinsic_sets,
    is_intrinsic,
    is_reachable,
    kernel,
    project,
    reachable_sets,
)
from tests.graph.identification.models import (
    TWELVE,
    random_admg,
    random_chain_graph,
    random_model,
    random_question,
    tangled_graph,
)

FRONT_DOOR = TWELVE["front-door"][0]


def district_of(conditional, node):
    return next(set(district) for district in conditional.districts() if node in district)


def by_definition(graph):
    """Every reachable set with its conditional graph, by trying every fixing in every order."""
    start = induced_cadmg(graph)
    found = {frozenset(start.random): start}
    queue = [start]
    for current in queue:
        fixable = [
            node
            for node in current.random
            if district_of(current, node) & set(current.graph.descendants(node)) == {node}
        ]
        assert list(fixable_nodes(current)) == fixable
        for node in fixable:
            if (rest := frozenset(current.random) - {node}) and rest not in found:
                found[rest] = fix(current, node)
                queue.append(found[rest])
    return found


def test_reachable_and_intrinsic_sets_are_those_of_the_definition():
    rng = np.random.default_rng(0)
    for index in range(30):
        graph = (
            random_admg(rng, 5, 0.5, 0.4) if index % 2 else project(random_chain_graph(rng, (5, 6)))
        )
        reached = {nodes: cadmg for nodes, cadmg in by_definition(graph).items() if nodes}
        intrinsic = {nodes for nodes, cadmg in reached.items() if len(cadmg.districts()) == 1}
        assert sorted(map(sorted, reachable_sets(graph))) == sorted(map(sorted, reached))
        assert sorted(map(sorted, intrinsic_sets(graph))) == sorted(map(sorted, intrinsic))
        random = induced_cadmg(graph).random
        for size in range(1, len(random) + 1):
            for nodes in map(frozenset, combinations(random, size)):
                assert is_reachable(graph, nodes) == (nodes in reached)
                assert is_intrinsic(graph, nodes) == (nodes in intrinsic)


def test_a_kernel_is_what_fixing_leaves_and_is_the_effect_of_setting_the_rest():
    rng = np.random.default_rng(1)
    for _ in range(25):
        model = random_model(tangled_graph(rng, 6), rng)
        graph = project(model.graph)
        districts = model.p(graph.nodes)
        for block in graph.blocks():
            districts = districts / model.p(block, graph.parents(block))
        every = list(reachable_sets(graph))
        for nodes in [every[at] for at in rng.permutation(len(every))[:5]]:
            current, table = induced_cadmg(graph), districts
            for node in fixing_order(graph, nodes):
                district = district_of(current, node)
                blanket = {*district, *current.graph.parents(district)}
                margin = model.sum(set(current.random) - blanket, table)
                table = table / margin * model.sum([node], margin)
                current = fix(current, node)
            truth = model.truth([node for node in graph.nodes if node not in nodes], nodes)
            assert np.abs(table - truth).max() < 1e-10
            assert np.abs(model.value(kernel(graph, nodes)) - truth).max() < 1e-10


def test_an_effect_is_identified_exactly_when_its_districts_are_reachable():
    rng = np.random.default_rng(2)
    for _ in range(200):
        graph = project(random_chain_graph(rng, blocks=0.15))
        treatment, outcome = random_question(graph, rng)
        relevant = graph.without_nodes(treatment).anterior(outcome)
        districts = graph.subgraph(set(relevant) & set(induced_cadmg(graph).random)).districts()
        reachable = all(is_reachable(graph, district) for district in districts)
        assert identify(graph, treatment, outcome).identified == reachable


def test_the_induced_graphs_of_the_dyad():
    text = TWELVE["dyad front-door"][0]
    cadmg, ccg = induced_cadmg(text), induced_ccg(text)
    assert (cadmg.random, cadmg.fixed) == (("A1", "A2", "Y1", "Y2"), ("M1", "M2"))
    assert cadmg.graph == parse_graph("{M1 A2} -> Y1; {M2 A1} -> Y2; A1 <-> Y1; A2 <-> Y2")
    assert (ccg.random, ccg.fixed) == (("M1", "M2"), ("A1", "A2"))
    assert ccg.graph == parse_graph("A1 -> M1; A2 -> M2; M1 -- M2")
    assert repr(ccg).endswith("}\nFixed:   A1, A2")


def test_fixing_finds_an_order_or_says_why_there_is_none():
    assert fixing_order(FRONT_DOOR, "Y") == ("M", "A")
    assert fixing_order(FRONT_DOOR, ["M", "Y"]) is None
    assert fix(FRONT_DOOR, ["A", "M"]).graph == parse_graph("A; M -> Y")
    with pytest.raises(GraphError, match="'A' cannot be fixed"):
        fix(FRONT_DOOR, "A")
    with pytest.raises(GraphError, match="Only a reachable set"):
        kernel(FRONT_DOOR, ["M", "Y"])
    with pytest.raises(GraphError, match="fixed already"):
        fix(fix(FRONT_DOOR, "M"), "M")


def test_sets_come_one_by_one_where_there_are_too_many_to_list():
    graph = Graph(nodes=range(100))
    assert [len(nodes) for nodes in islice(reachable_sets(graph), 3)] == [100, 99, 99]
    assert len(list(intrinsic_sets(graph))) == 100
