import contextlib
import json
import math
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boundfit.core.errors import GraphError
from boundfit.graph import EdgeBounds, Graph, Layout, parse_graph
from boundfit.graph.core import ROLES
from tests.graph.strategies import graphs

PLAIN = "U [latent]  A [exposure]  Y [outcome]  U -> A -> Y  U -> Y [lower=1, upper=2]"
FROM_THE_WEB = """dag {
bb="-0.5,-0.5,0.5,0.5"
"A" [exposure,pos="-0.3,0.2"]
U [unobserved,pos="0.000,-0.200"]
Y [outcome,pos="0.3,0.2"]
A -> Y [pos="0.0,0.4"]
U -> A
U -> Y [lower="1",upper="2"]
}
"""
FROM_GRAPHVIZ = """strict digraph "my study" {
    /* drawn
       sideways */
    rankdir=LR; label="A study"; fontname="Helvetica"
    graph [nodesep=0.5, splines=true]
    node [shape=box, style=filled, fillcolor="#eeeeee", label="\\N"]
    edge [color=gray40, arrowhead=vee]
    subgraph cluster_hidden { label="Hidden"; style=dashed; U [observed="no", shape=ellipse] }
    subgraph { rank=same; A [exposure, pos="1,2!"]; Y [outcome] }
    A, Y [penwidth=2]
    U -> A -> Y [dir=forward, style=dashed];
    U -> Y [lower=1, upper=2, constraint=false];
}"""
# Text that release 0.1.0 wrote or documented, with the graph that it read. It is never edited.
RELEASED = Path(__file__).parent / "stored_files" / "release_0.1.0.jsonl"


@pytest.mark.parametrize(
    "text",
    [
        FROM_THE_WEB,
        FROM_THE_WEB.replace("\n", "\r\n"),
        FROM_THE_WEB.replace("\n", "\r"),
        "\ufeff" + FROM_THE_WEB,
        FROM_THE_WEB.replace(" ", "\u00a0"),
        FROM_THE_WEB.replace("dag {", 'strict DAG "my study" {'),
        FROM_THE_WEB.replace('bb="-0.5,-0.5,0.5,0.5"', 'graph [bb="0,0,1,1"]'),
        "dag { U A Y  U -> A -> Y  U -> Y [lower=1 upper=2]  U [u] A [e] Y [o] {U A} {U A} }",
        "dag{U[u];A[e];Y[o];Y<-A<-U;U->Y[lower=1;upper=4/2]}",
        "U [Latent] A [EXPOSURE] Y [outcome] U -> {A -> Y}, U -> Y [Lower=1][upper=2e0]",
        PLAIN + "  # A -> Z\n // Z -> Y\n U -> Y [upper=2, lower=1.0]  U -> A [lower=0, upper=Inf]",
        "dag { A [exposure] U [latent] Y [outcome] A -> Y U -> A U -> Y [lower=1,upper=2] }",
        PLAIN.replace("[latent]", "[observed=no] /* A -> Z */ A [observed=yes]"),
        FROM_GRAPHVIZ,
    ],
)
def test_spellings_of_one_graph(text):
    assert parse_graph(text) == parse_graph(PLAIN)


def test_the_first_releases_text_keeps_its_meaning():
    for stored in map(json.loads, RELEASED.read_text(encoding="utf-8").splitlines()):
        graph = parse_graph(stored["text"])
        assert list(graph.nodes) == stored["nodes"]
        assert list(map(list, graph.edges)) == stored["edges"]
        assert [list(getattr(graph, r)) for r in ROLES] == [stored.get(r, []) for r in ROLES]
        bounds = [[*edge, bounds.stated()] for edge, bounds in graph.bounds.items()]
        assert bounds == stored.get("bounds", [])


@pytest.mark.parametrize(
    ("text", "nodes", "edges"),
    [
        ("dag { a b c }", 3, 0),
        ("dag { a b c; a -> b }", 3, 1),
        ("dag { a->x b->x x->y }", 4, 3),
        ("dag { x y z x -> y z -> x z -> y }", 3, 3),
        ("{heart rate} -> a; heart -> y", 4, 3),
        ("heart; rate -> a", 3, 1),
        ('"heart rate" -> a\n"smoking rate" -> y', 4, 2),
    ],
)
def test_spaces_still_part_what_cannot_be_one_name(text, nodes, edges):
    graph = parse_graph(text)
    assert (len(graph.nodes), len(graph.edges)) == (nodes, edges)


def test_names_that_dagitty_cannot_hold_are_written_under_others():
    graph = Graph([("node", "node.")], [("graph", "node")], latent="node")
    text = graph.to_dagitty()
    assert 'node.. [name="node", latent]' in text
    assert parse_graph(text) == graph


def test_the_layout_is_kept():
    layout = parse_graph(parse_graph(FROM_THE_WEB).to_dagitty()).layout
    positions = {"A": (-0.3, 0.2), "U": (0, -0.2), "Y": (0.3, 0.2)}
    assert layout == Layout(positions, {("A", "->", "Y"): (0, 0.4)}, (-0.5, -0.5, 0.5, 0.5))


def test_dagittys_other_attributes_are_carried():
    text = parse_graph('A [label="dose"]  A -> Y [beta=-0.5]').to_dagitty()
    assert text == 'dag {\n  A [label="dose"]\n  Y\n  A -> Y [beta="-0.5"]\n}'


def test_attributes_apply_to_each_edge_of_a_chain_or_group():
    graph = parse_graph("{a b} -> c -> d [upper=3]")
    assert graph.bounds == dict.fromkeys([("a", "c"), ("b", "c"), ("c", "d")], EdgeBounds(0, 3))


def test_names():
    graph = parse_graph(
        r'1 -> bmi.z -> größe -> "blood-pressure" -> "a \"b\" \c #d" -> dag -> node'
    )
    assert graph.nodes == ("1", "bmi.z", "größe", "blood-pressure", r'a "b" \c #d', "dag", "node")


def test_an_error_underlines_the_mistake():
    with pytest.raises(GraphError) as caught:
        parse_graph("dag {\r\n  U -> A\r\n\tU -> Y [lower=1, uper=2]\r\n}")
    assert str(caught.value) == (
        "line 3: unknown edge attribute 'uper'. Did you mean 'upper'?\n"
        "    U -> Y [lower=1, uper=2]\n"
        "                     ^^^^"
    )


@pytest.mark.parametrize(
    ("text", "message", "underlined"),
    [
        ("blood-pressure -> Y", 'double quotes: "blood-pressure"', "blood-pressure"),
        ("low dose [u]  low dose -> Y", 'double quotes: "low dose"', "low"),
        ("A -> low dose\nlow dose -> Y", 'double quotes: "low dose"', "low"),
        ("heart rate -> A\nsmoking rate -> Y", 'double quotes: "heart rate"', "heart"),
        ("A -> heart rate -> Y", 'double quotes: "heart rate"', "heart"),
        ("A -> heart rate -> Y; B -> pulse rate -> Y", 'double quotes: "heart rate"', "heart"),
        ("age -> Y; age\u00a0group -> A", 'double quotes: "age group"', "age"),
        ("A -> body mass index", 'double quotes: "body mass index"', "body"),
        ("U latent; U -> A", "U [latent]", "latent"),
        ("U, W [latent]; U -> W", "use braces", ","),
        ("digraph { a, b -> c }", "use braces", ","),
        ("x E\ny O\nz\n\nx y\nz x y", "older model code", "E"),
        ("dag {\nx E @1,2\ny O @-1,0\n\nx y\n}", "older model code", "E"),
        ("from,to\nx,y", "no arrow", "to"),
        ("0\t1\n0\t0", "no arrow", "1"),
        ("digraph { a -> b [dir=both] }", "Write the edge that you mean", "dir"),
        ("digraph { edge [dir=back]; a -> b }", "Write the edge that you mean", "dir"),
        ("digraph { a -> b [style=invis] }", "Write the edge that you mean", "style"),
        ("digraph { node [latent]; a -> b }", "to each node", "latent"),
        ("U [observed=maybe]", '"yes" or "no"', "maybe"),
        ("U [latent, observed=yes]", "given twice", "observed"),
        ('a [name="node"]; node -> a', "the same name", "name"),
        ("U [latnet]", "Did you mean 'latent'", "latnet"),
        ("U [latent=false]", "takes no value", "false"),
        ("U -> Y [latent]", "marks a node", "latent"),
        ("U [upper=2]", "after an arrow", "upper"),
        ("U -> Y upper=2", "after an arrow", "upper"),
        ("U -> Y [upper]", "needs a value", "upper"),
        ("U -> Y [upper=]", "expected a value", "="),
        ("U -> Y [upper=1,5]", "decimals with a point", "5"),
        ('U -> Y [upper="1,5"]', "must be a number", '"1,5"'),
        ("U -> Y [upper=nan]", "must be a number", "nan"),
        ("U -> Y [upper=1/0]", "must be a number", "1/0"),
        ("U -> Y [lower=1.2]", "write lower=1", "1.2"),
        ("U -> Y [lower=-1]", "between 0 and 1", "-1"),
        ("U -> Y [upper=0.5]", "write upper=1", "0.5"),
        ("U -> Y [upper=2, upper=3]", "given twice", "upper"),
        ("U -> Y [lower=1, upper=2, lower_neg=1]", "both signs", "lower_neg"),
        (
            "U -> Y [upper=2]\nU -> Y [lower=1]",
            "line 2: U -> Y has other bounds on line 1",
            "lower",
        ),
        ("U <-> Y [upper=2]", "latent node", "upper"),
        ("a -> b\nb -> c\nc -> a", "line 3: the arrows form a cycle", "->"),
        ("a -> a", "to itself", "->"),
        ("a -> b, c", "use braces", ","),
        ("a -> {}", "empty", "->"),
        ("a --> b", "an edge is written", "-->"),
        ("a → b", "an edge is written", "→"),
        ("a @-> b", "not supported", "@->"),
        ("“a b” -> c", "straight double quotes", "“"),
        ('"a -> b', "not closed", '"a -> b'),
        ('"" -> b', "cannot name a node", '""'),
        ("a [latent\na -> b", "not closed", "["),
        ("dag { a -> b", "never closed", "{"),
        ("dag { a -> b } c", "text goes on", "c"),
        ("dga { a -> b }", "starts with 'dag {'", "dga"),
        ("title\ndag my { a -> b }", "must come first", "dag"),
        ("dag { dag { a -> b } }", "must come first", "dag"),
        ("pag { a -> b }", "Draw the dag", "pag"),
        ('a [pos="1"]', "needs 2 numbers", '"1"'),
        ("x -> " * 40 + "a-b" + " -> y" * 40, "to itself", "->"),
    ],
)
def test_mistakes(text, message, underlined):
    with pytest.raises(GraphError) as caught:
        parse_graph(text)
    words, line, marks = str(caught.value).splitlines()
    assert message in words
    assert line[marks.index("^") : len(marks)] == underlined
    assert len(line) <= 80


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (b"A -> Y", "must be a string"),
        ("A ->", "text ends"),
        ("studies/asthma.dag", "looks like a file"),
        ("asthma.txt", "looks like a file"),
        ("{" * 100_000, "nested more than 20"),
        ('"' + '\\"' * 200_000, "not closed"),
        ("a" * 5_000_001, "the limit is"),
        (" -> ".join("{" + " ".join(f"{c}{i}" for i in range(999)) + "}" for c in "ab"), "edges"),
    ],
    ids=lambda value: value[:12],
)
def test_text_that_is_no_graph_or_too_large(text, message):
    with pytest.raises(GraphError, match=message):
        parse_graph(text)


@settings(max_examples=200)
@given(graphs())
def test_text_round_trips(graph):
    again = parse_graph(graph.to_dagitty())
    assert again == graph
    assert (again.nodes, again.layout) == (graph.nodes, graph.layout)


PIECES = [
    *'{}[]=,;"\\#-<>@ \n',
    *[
        "dag",
        "graph",
        "strict",
        "a",
        "b",
        "c",
        "->",
        "<-",
        "<->",
        "--",
        '"x y"',
        "1",
        "0.5",
        "1e999",
    ],
    *["lower", "upper", "lower_neg", "pos", "bb", "latent", "label", '"1,2"', "a -> b [", "=1"],
]


@settings(max_examples=1000)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=14).map(" ".join))
def test_any_text_gives_a_graph_that_round_trips_or_our_error(text):
    graph = Graph()
    with contextlib.suppress(GraphError):
        graph = parse_graph(text)
    assert parse_graph(graph.to_dagitty()) == graph


def test_numbers_are_written_as_dagitty_reads_them():
    graph = Graph([("a", "b")], bounds={("a", "b"): (1e-7, math.inf)})
    assert "[lower=0.0000001]" in graph.to_dagitty()
