import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

import boundfit as bf
from tests.helpers import assert_same_numbers, ends, limits, rows, run

EXAMPLE_2 = """dag { A [exposure]  Y [outcome]  U [latent]  W [latent]
    W -> U %s  W -> A %s  U -> A %s  C -> U  C -> Y  A -> Y  U -> Y [lower=1, upper=2] }"""
UNSIGNED, SIGNED = EXAMPLE_2 % (("",) * 3), EXAMPLE_2 % (("[lower=1]",) * 3)
ROLES = {"treatment": "A", "outcome": "Y", "covariates": "C"}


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


TEXTBOOK = "dag { A [exposure]  Y [outcome]  U [latent]  U -> A %s  U -> Y %s  C -> {A Y}  A -> Y }"


def test_a_graph_without_bounds_picks_the_covariates_for_a_limit_that_is_given(children):
    fit = bf.confounding_bounds(children, graph=TEXTBOOK % ("", ""), bounds=2, seed=1, n_boot=50)
    assert_same_numbers(fit, run(children, treatment="A", outcome="Y", covariates="C", n_boot=50))
    unlimited = bf.confounding_bounds(children, graph=TEXTBOOK % ("", ""), n_boot=0)
    assert unlimited.tipping_point().equals(run(children, **ROLES).tipping_point())


def test_signs_alone_give_one_side(children):
    fit = bf.confounding_bounds(children, graph=TEXTBOOK % (("[lower=1]",) * 2), n_boot=0)
    assert ends(fit, "signed", "difference") == pytest.approx([0.03 - 0.625, -0.19])


@pytest.mark.parametrize("on_outcome", ["", "[lower=1, upper=2]"])
def test_bounds_on_the_arrow_into_the_treatment_give_lambda(children, on_outcome):
    graph = TEXTBOOK % ("[lower=1, upper=1.5, lower_neg=0.5, upper_neg=1]", on_outcome)
    fit = bf.confounding_bounds(children, graph=graph, n_boot=0)
    said = bf.elicit(treatment_odds=3, risk_ratio=2 if on_outcome else None)
    assert fit.limits == said.limits
    expected = ends(run(children, bounds=said, **ROLES), "sharp", "ratio")
    assert ends(fit, "sharp", "ratio") == pytest.approx(expected)


@given(st.integers(0, 2**32))
def test_no_two_causes_of_the_treatment_exceed_the_graph_s_lambda(seed):
    rng = np.random.default_rng(seed)
    chance, people = rng.uniform(0.05, 0.95, (2, 2)), rng.dirichlet(np.ones(4)).reshape(2, 2)
    text = "U [latent]  V [latent]  U -> V  {U V} -> Y  A -> Y"
    for name, table in {"U": chance, "V": chance.T}.items():
        up, down = table[1] / table[0], (1 - table[1]) / (1 - table[0])
        sizes = [f(1, *ratios) for ratios in (up, down) for f in (min, max)]
        text += "  {} -> A [lower={}, upper={}, lower_neg={}, upper_neg={}]".format(name, *sizes)
    shift = np.abs(logit(chance) - logit(np.sum(people * chance))).max()
    assert np.exp(shift) <= bf.confounding_strength(text, "A", "Y").treatment_odds < np.inf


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
    unlimited = bf.confounding_bounds(children, graph=UNSIGNED, event=0, n_boot=0)
    assert unlimited.gamma is None
    assert "lower_neg" in str(unlimited)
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
        (UNSIGNED, {"covariates": []}, "C -> Y"),
        (UNSIGNED, {"covariates": [], "bounds": 2}, "C -> Y"),
    ],
)
def test_a_graph_that_does_not_suit_the_analysis_is_explained(children, graph, options, message):
    with pytest.raises(bf.InputError, match=message):
        bf.confounding_bounds(children.assign(M=children.index % 2), graph=graph, **options)


def test_an_offset_that_the_treatment_affects_is_refused_in_any_form():
    rng = np.random.default_rng(0)
    d = pd.DataFrame({"A": rng.integers(2, size=2000), "area": rng.uniform(1, 2, 2000)})
    d["T"] = rng.uniform(1, 2, 2000) * (1 + d["A"])
    d = d.assign(Y=rng.poisson(d["T"] * d["area"]), log_t=np.log(d["T"]))
    call = {"graph": "A [e]; Y [o]; A -> T -> Y <- area", "family": "poisson", "n_boot": 0}
    for offset in ("T", "log_t", np.log(d["T"]).to_numpy()):
        with pytest.raises(bf.GraphError, match=r"holds 'T'.*descend.*Leave it out"):
            bf.confounding_bounds(d, offset=offset, **call)
    for offset in (None, np.log(d["area"])):
        fit = bf.confounding_bounds(d, offset=offset, **call)
        assert ends(fit, "sharp", "ratio") == pytest.approx([2, 2], rel=0.06)


def test_covariates_keep_the_order_in_which_they_were_given(children):
    graph = UNSIGNED.replace("C -> U", "B -> Y  C -> U")
    data = children.assign(B=children.index % 2)
    for order in (("B", "C"), ("C", "B")):
        fit = bf.confounding_bounds(
            data, graph=graph, covariates=order, family="binomial", n_boot=0
        )
        assert fit.description.covariates == order


@pytest.mark.parametrize("target", ["all", "treated"])
def test_no_interval_excludes_what_the_unconfounded_one_holds(children, target):
    call = {"graph": SIGNED, "family": "binomial", "target": target, "seed": 1, "n_boot": 300}
    fit = bf.confounding_bounds(children, **call)
    for table in (fit.tidy(), fit.sensitivity([1, 1.01, 1.05, 1.5, 10])):
        plain = table[table["method"] == "unconfounded"]
        both = table.merge(plain, on=["term", "level"], suffixes=("", "_plain"))
        assert set(both["method"]) == {"unconfounded", "corollary1", "sharp", "signed"}
        assert (both["conf_low"] <= both["conf_low_plain"]).all()
        assert (both["conf_high"] >= both["conf_high_plain"]).all()
    just_outside = limits(fit, term="ratio")[1] * 1.001
    points = fit.tipping_point(just_outside, term="ratio")
    assert points["gamma_conf"].to_list()[2] == float("inf")
    assert limits(fit, "signed", "ratio")[1] == limits(fit, term="ratio")[1]


def test_a_graphs_gamma_is_for_the_covariates_that_it_was_found_with(children):
    call = {"treatment": "A", "outcome": "Y", "bounds": bf.confounding_strength(UNSIGNED)}
    assert run(children, covariates="C", **call).gamma == 2
    with pytest.raises(bf.InputError, match="covariates 'C', but the analysis has"):
        run(children, **call)
