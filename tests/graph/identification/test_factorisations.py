import numpy as np
import pytest

from boundfit.core.errors import GraphError, InputError
from boundfit.graph.identification import factorise, project
from boundfit.graph.identification.masks import members
from tests.graph.identification.models import TWELVE, random_chain_graph, random_model


@pytest.mark.parametrize(
    ("text", "kind", "lines"),
    [
        ("A -> M -> Y", "dag", ["p(A, M, Y) = p(A) p(M | A) p(Y | M)"]),
        ("A -- B -- C", "undirected", ["p(A, B, C) = ψ1(A, B) ψ2(B, C) / Z"]),
        (
            "A -> X -- Y <- B",
            "chain",
            [
                "p(A, B, X, Y) = p(A) p(B) p(X, Y | A, B)",
                "p(X, Y | A, B) = ψ1(A, X) ψ2(B, Y) ψ3(X, Y) / Z(A, B)",
            ],
        ),
        (
            TWELVE["front-door"][0],
            "nested",
            [
                "p(A, M, Y) = q(A, Y | M) q(M | A)",
                "q(A, Y | M) = p(A) p(Y | A, M)",
                "q(M | A) = p(M | A)",
            ],
        ),
        (
            TWELVE["block mediator"][0],
            "segregated",
            [
                "p(A, M1, M2, Y) = q(A, Y | M2) q(M1, M2 | A)",
                "q(A, Y | M2) = p(A) p(Y | A, M2)",
                "q(M1, M2 | A) = p(M1, M2 | A)",
                "p(M1, M2 | A) = ψ1(A, M1) ψ2(M1, M2) / Z(A)",
            ],
        ),
    ],
)
def test_each_kind_of_graph_has_its_own_factorisation(text, kind, lines):
    result = factorise(text)
    assert (result.kind, repr(result).splitlines()) == (kind, lines)


def test_a_factorisation_that_does_not_suit_the_graph_is_refused():
    assert factorise("A -> Y", "nested").text.startswith("p(A, Y) = q(A) q(Y | A)\n")
    with pytest.raises(GraphError, match="form a DAG, but it has the edge A <-> Y"):
        factorise("U [latent]; U -> {A Y}", "dag")
    with pytest.raises(InputError, match="Did you mean 'nested'"):
        factorise("A -> Y", "Nested")


def test_the_segregated_factorisation_holds_in_random_models():
    rng = np.random.default_rng(0)
    for _ in range(60):
        model = random_model(random_chain_graph(rng, (4, 7)), rng)
        names = project(model.graph).topological_order()
        kernels = {}
        for equation in reversed(factorise(model.graph, "segregated").equations):
            left = equation.left
            of, given = ([names[node] for node in members(m)] for m in (left.of, left.given))
            if left.symbol == "p" and equation.right.below:
                cliques = [[names[n] for n in members(f.of)] for f in equation.right.above]
                assert has_potentials_on(model, model.p(of, given), [*cliques, given])
                continue
            value = model.value(equation, kernels.__getitem__)
            rest = [node for node in names if node not in of]
            assert np.abs(value - model.truth(rest, of)).max() < 1e-10
            kernels[left] = value


def has_potentials_on(model, table, cliques):
    """Whether a table's logarithm is a sum of functions of the cliques."""
    rest = np.log(table)
    for clique in cliques:
        others = [node for node in model.graph.nodes if node not in clique]
        rest = rest - rest.mean(model.axes(others), keepdims=True)
    return np.abs(rest).max() < 1e-10
