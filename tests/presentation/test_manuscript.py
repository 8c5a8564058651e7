import re
from dataclasses import replace

import pytest

from boundfit import bounds_from_means, elicit
from boundfit.core.text import number
from boundfit.presentation.manuscript import methods_paragraph, results_paragraph
from tests.presentation.fits import CALLS, fit


def paragraphs(result):
    tipping = result.tipping_point(term="ratio")
    return f"{methods_paragraph(result, '1.0')} {results_paragraph(result, tipping)}"


def test_the_results_of_the_papers_example():
    result = bounds_from_means(0.06, 0.25, 2, 0.5)
    result = replace(result, description=replace(result.description, treatment=("drug",)))
    assert results_paragraph(result, result.tipping_point()) == (
        "The standardised risk was 6.00% for drug = 1 and 25.0% for drug = 0. "
        "Comparing drug = 1 with drug = 0, and assuming no unmeasured confounding, the risk ratio "
        "was 0.240 and the risk difference -0.190. At Γ = 2, the sharp bounds were 0.120 to 0.480 "
        "for the ratio and -0.330 to -0.0975 for the difference; Corollary 1 gave 0.0600 to 0.960 "
        "for the ratio. The bounds imply a lower risk, before sampling error. The sharp bound "
        "reaches a ratio of 1 at Γ = 4.17."
    )


def test_each_subgroup_is_quoted_with_its_own_numbers():
    result = fit("subgroups")
    passages = paragraphs(result).split("Comparing")[1:]
    rows = result.tidy().query("method == 'sharp' and term == 'ratio'")
    for passage, row in zip(passages, rows.itertuples(), strict=True):
        assert f"where band = {row.band}" in passage
        bounds, limits = (row.lower, row.upper), (row.conf_low, row.conf_high)
        assert "{} to {} (95% CI {} to {})".format(*map(number, bounds + limits)) in passage


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("no_gamma", "found the tipping point"),
        ("no_intervals", "Sampling error was not assessed"),
        ("kappa", "more than 3 times as common"),
        ("many_subgroups", "each of the 8 comparisons"),
        ("count", "the mean of visits among the treated"),
        ("survey", "40 clusters of school"),
        ("survey", "left out for missing values"),
        ("graph", "Signed bounds add"),
        ("partly_observed", "include the uncertainty in Γ"),
        ("partly_observed", "two-phase estimate of the ratio"),
        ("learner", "cross-fitted"),
        ("markup", "expert opinion"),
    ],
)
def test_a_feature_is_mentioned_when_it_was_used_and_only_then(name, said):
    assert said in paragraphs(fit(name))
    assert said not in paragraphs(fit("plain"))


@pytest.mark.parametrize("name", CALLS)
def test_no_gap_is_left_in_a_sentence(name):
    text = paragraphs(fit(name))
    assert not any(gap in text for gap in ("None", " nan", "  ", " .", " ,", "()"))


@pytest.mark.parametrize("name", ["plain", "many_subgroups"])
def test_doubts_are_stated_in_place_of_a_conclusion(name):
    result = fit(name)
    doubted = replace(
        result, description=replace(result.description, doubts=("It misses a curve",))
    )
    conclusion = re.compile("The bounds (imply|allow)|Under this assumption")
    assert conclusion.search(paragraphs(result))
    assert not conclusion.search(paragraphs(doubted))
    assert "failed a check. It misses a curve. The figures" in paragraphs(doubted)


@pytest.mark.parametrize(
    ("said", "quoted"),
    [
        ({"risk_ratio": 2, "treatment_odds": 3}, False),
        ({"risks": (0.1, 0.2)}, True),
        ({"risk_ratio": 2, "name": "frailty"}, True),
        ({"risk_ratio": 2, "source": "a registry"}, True),
    ],
)
def test_an_elicited_statement_is_quoted_if_it_says_more_than_the_limits(said, quoted):
    text = paragraphs(bounds_from_means(0.06, 0.25, elicit(**said), 0.5))
    assert (", so Γ = 2" in text) == quoted
    assert text.count("expert opinion") == 1
