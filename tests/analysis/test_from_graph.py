import pandas as pd
import pytest

import boundfit as bf
from tests.helpers import assert_same_numbers, ends, rows, run

EXAMPLE_2 = """dag { A [exposure]  Y [outcome]  U [latent]  W [latent]
    W -> U %s  W -> A %s  U -> A %s  C -> U  C -> Y  A -> Y  U -> Y [lower=1, upper=2] }"""
UNSIGNED, SIGNED = EXAMPLE_2 % (("",) * 3), EXAMPLE_2 % (("[lower=1]",) * 3)


@pytest.fixture
def children():
    """Exactly the paper's standardised risks, with half treated."""
    events = {(0, 0): 20, (1, 0): 30, (0, 1): 4, (1, 1): 8}
    people = [(c, a, int(i < count)) for (c, a), count in events.items() for i in range(100)]
    return pd.DataFrame(people, columns=[*"CAY"])


def test_example_2_from_the_graph_alone(children):
    fit = bf.confounding_bounds(children, graph=UNSIGNED, seed=1, n_boot=50)
    assert fit.gamma == 2
    assert ends(fit, "corollary1", "difference") == pytest.approx([-0.47, -0.005])
    assert "signed" not in set(fit.tidy()["method"])
    by_hand = run(children, treatment="A", outcome="Y", covariates="C", n_boot=50)
    assert_same_numbers(fit, by_hand)
    assert "Adjusting for C was chosen" in " ".join(str(fit).split())


def test_signed_edges_give_the_papers_minus_0_19(children):
    fit = bf.confounding_bounds(children, graph=SIGNED, seed=1, n_boot=200)
    assert ends(fit, "signed", "difference") == pytest.approx([-0.33, -0.19])
    assert rows(fit.tipping_point(), "signed", "ratio")["gamma"].item() == float("inf")


def test_the_sign_follows_the_levels_own_order_and_not_the_reference(children):
    fit = bf.confounding_bounds(children, graph=SIGNED, reference=1, n_boot=0)
    assert ends(fit, "signed", "difference") == pytest.approx([0.19, 0.33])


def test_no_signed_rows_without_an_order_or_for_an_outside_frame(children):
    unordered = children.assign(A=children["A"].map({0: "placebo", 1: "drug"}))
    for data, target in ((unordered, "all"), (children, children)):
        fit = bf.confounding_bounds(data, graph=SIGNED, target=target, n_boot=0)
        assert "signed" not in set(fit.tidy()["method"])
        assert "no signed bounds" in " ".join(str(fit).split())


def test_the_lower_event_needs_bounds_of_its_own(children):
    with pytest.raises(bf.GraphError, match="lower_neg"):
        bf.confounding_bounds(children, graph=UNSIGNED, event=0)
    graph = SIGNED.replace("upper=2", "upper=2, lower_neg=0.8, upper_neg=1")
    fit = bf.confounding_bounds(children, graph=graph, event=0, n_boot=0)
    assert fit.gamma == pytest.approx(1.25)
    assert ends(fit, "signed", "difference")[0] == pytest.approx(0.19)


def test_an_outcome_without_an_order_is_not_guessed_at(children):
    children["Y"] = children["Y"].map({0: "well", 1: "asthma"})
    with pytest.raises(bf.InputError, match="ordered categorical"):
        bf.confounding_bounds(children, graph=UNSIGNED, event="asthma")
    children["Y"] = pd.Categorical(children["Y"], ["well", "asthma"], ordered=True)
    assert bf.confounding_bounds(children, graph=UNSIGNED, event="asthma", n_boot=0).gamma == 2


def test_whole_number_columns_match_their_nodes(children):
    graph = "dag { 1 [exposure] 2 [outcome] 0 -> 1 -> 2  0 -> 2 }"
    fit = bf.confounding_bounds(children.set_axis(range(3), axis=1), graph=graph, n_boot=0)
    assert (fit.gamma, fit.description.covariates) == (1, ("0",))


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (UNSIGNED.replace("W [latent]", ""), {}, "'W' is not a column"),
        (UNSIGNED, {"covariates": ["C", "M"]}, "'M'"),
        (UNSIGNED, {"by": "M"}, "'M'"),
        (UNSIGNED.replace("A -> Y", "A -> M -> Y"), {"formula": "Y ~ A + C + M"}, "'M'.*descend"),
        (UNSIGNED.replace("A -> Y", "A -> M -> Y"), {"by": "M"}, "'M'.*descend"),
        (UNSIGNED.replace(", upper=2", ""), {}, "Bound U -> Y"),
        (UNSIGNED, {"covariates": []}, "C -> Y"),
        (UNSIGNED, {"bounds": 2}, "together"),
    ],
)
def test_a_graph_that_does_not_suit_the_analysis_is_explained(children, graph, options, message):
    with pytest.raises(bf.InputError, match=message):
        bf.confounding_bounds(children.assign(M=children.index % 2), graph=graph, **options)
