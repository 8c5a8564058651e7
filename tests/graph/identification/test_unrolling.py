import networkx
import pytest

from boundfit.core.errors import GraphError
from boundfit.graph import parse_graph
from boundfit.graph.identification import identify, unroll
from tests.graph.identification.models import TWELVE

UNIT = "A -> M -> Y; A <-> Y"


@pytest.mark.parametrize("between", ["M -- M; A -> Y", ["M--M", "Y <- A"], "M -- M,\nA -> Y"])
def test_a_dyad(between):
    assert unroll(UNIT, between=between) == parse_graph(TWELVE["dyad front-door"][0])


def test_a_group_with_a_shared_cause_keeps_roles_and_bounds():
    graph = unroll(
        "A [exposure]; U [latent]; U -> A; U -> Y [lower=1, upper=2]",
        3,
        between="A -> Y",
        shared="U",
    )
    assert graph.parents("Y1") == ("A2", "A3", "U")
    assert (graph.exposure, graph.latent) == (("A1", "A2", "A3"), ("U",))
    assert graph.edge_bounds("U", "Y3").upper == 2


def test_a_network_joins_contacts_only():
    network = networkx.Graph([("ann", "bo"), ("bo", "cy")])
    network.add_node("di")
    graph = unroll("A -> Y", network, between="Y -- Y")
    assert graph.blocks() == (("Y_ann", "Y_bo", "Y_cy"),) and "Y_di" in graph
    assert unroll("A -> Y", [(1, 2)], between="A -> Y") == parse_graph("{A1 A2} -> {Y1 Y2}")
    one_way = unroll("A -> Y", networkx.DiGraph([(1, 2)]), between="A -> Y")
    assert one_way.children("A2") == ("Y2",) and one_way.children("A1") == ("Y1", "Y2")


def test_the_network_front_door_is_identified():
    graph = unroll(UNIT, networkx.cycle_graph(200), between="M -- M; A -> Y")
    assert identify(graph, [f"A{unit}" for unit in range(200)], "Y7").identified


def test_names_that_end_in_digits_are_kept_apart():
    assert unroll("X1 -> Y", 2).nodes == ("X1_1", "X1_2", "Y_1", "Y_2")
    with pytest.raises(GraphError, match="both be named 'A_b_c'"):
        unroll("A -> A_b", [("c", "b_c")])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"units": 0}, "at least one unit"),
        ({"units": 2.5}, "whole number"),
        ({"units": "ab"}, "list of pairs"),
        ({"units": [(1, 1)]}, "to itself"),
        ({"units": 10**6, "between": "A -> Y"}, "would pass"),
        ({"between": "a -> Y"}, "Did you mean 'A'"),
        ({"between": "A -> M -> Y"}, "single edges"),
        ({"between": [("A", "Y")]}, "must be text"),
        ({"between": "A -> Y", "shared": "A"}, "is shared"),
        ({"between": "Y -> Y"}, "cycle"),
    ],
)
def test_bad_requests_are_refused(arguments, message):
    with pytest.raises(GraphError, match=message):
        unroll(UNIT, **arguments)
