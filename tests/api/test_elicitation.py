import itertools
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit

from boundfit import InputError, bounds_from_means, confounding_bounds, simulate_antihistamine
from boundfit.api.elicitation import elicit
from boundfit.limits.assumption import Analysed


@pytest.mark.parametrize(
    ("said", "gamma"),
    [
        ({"risk_ratio": 2}, 2),
        ({"risk_ratio": 0.4}, 2.5),
        ({"risk_ratio": 1.8, "conf_low": 1.3, "conf_high": 2.5}, 2.5),
        ({"risk_ratio": 1.1, "conf_low": 0.5, "conf_high": 1.6}, 2),
        ({"risk_ratio": [0.8, 1.4, 2]}, 2.5),
        ({"risk_ratio": [0.8, 2], "conf_low": [0.5, 1.5], "conf_high": [1.1, 3]}, 6),
        ({"odds_ratio": 6, "baseline_risk": 0.4}, 2),
        ({"odds_ratio": 1 / 6, "baseline_risk": 0.8}, 2),
        ({"odds_ratio": 6, "baseline_risk": (0.7, 0.4)}, 2),
        ({"odds_ratio": 6, "baseline_risk": 0}, 6),
        ({"hazard_ratio": 2, "baseline_risk": 0.5}, 1.5),
        ({"risks": (0.15, 0.05)}, 3),
        ({"risks": {"never": 0.1, "former": 0.15, "current": 0.25}}, 2.5),
        ({"means": np.array([72, 80])}, 80 / 72),
        ({"mean_ratio": 1.1, "confounder_range": (2, 5)}, 1.331),
        ({"risk_ratio": 0.5, "per": 10, "confounder_range": [20, 50]}, 8),
        # Odds of 1/4 become 9/4.
        ({"odds_ratio": 3, "confounder_range": (0, 2), "baseline_risk": 0.2}, 9 / 13 / 0.2),
        ({"bounds": (0.5, 2)}, 4),
        ({"confounders": [2, (0.5, 1), elicit(risk_ratio=1.5)]}, 6),
        ({"experts": [2, (0.4, 1), elicit(risk_ratio=1.5)]}, 2.5),
        ({"experts": {"A": elicit(confounders=[2, 2]), "B": 3}}, 4),
    ],
)
def test_each_form_gives_its_gamma(said, gamma):
    assert elicit(**said).gamma == pytest.approx(gamma)


@given(
    st.sampled_from(["odds_ratio", "hazard_ratio"]),
    st.lists(st.floats(0.1, 10), min_size=1, max_size=3),
    st.lists(st.floats(0.01, 0.9), min_size=1, max_size=4),
)
def test_a_converted_ratio_is_the_largest_risk_ratio_in_any_stratum(form, ratios, baselines):
    groups, strata = np.array([1, *ratios]), np.array(baselines)[:, None]
    risks = 1 - (1 - strata) ** groups
    if form == "odds_ratio":
        risks = expit(logit(strata) + np.log(groups))
    truth = (risks.max(axis=1) / risks.min(axis=1)).max()
    assert elicit(**{form: ratios}, baseline_risk=min(baselines)).gamma == pytest.approx(truth)


@given(st.lists(st.floats(0.01, 1), min_size=8, max_size=8))
def test_the_product_limits_confounders_that_interact(values):
    risks = np.reshape(values, (2, 2, 2))
    each = [(risks.max(axis) / risks.min(axis)).max() for axis in range(3)]
    assert elicit(confounders=each).gamma >= risks.max() / risks.min() * (1 - 1e-12)


def test_the_envelope_holds_every_experts_bounds():
    opinions = [1.2, (0.5, 1), (0.8, 1.3)]
    envelope = bounds_from_means(0.3, 0.2, elicit(experts=opinions), 0.4).tidy()
    each = [bounds_from_means(0.3, 0.2, opinion, 0.4).tidy() for opinion in opinions]
    assert list(envelope["lower"]) == list(np.min([table["lower"] for table in each], axis=0))
    assert list(envelope["upper"]) == list(np.max([table["upper"] for table in each], axis=0))


def test_a_fit_takes_the_gamma_and_keeps_every_source():
    said = elicit(
        experts={"Panel A": elicit(risks=(0.1, 0.2), source="a registry"), "Panel B": 1.5},
        name="reactivity",
        outcome="asthma",
    )
    call = {"treatment": "antihistamine", "outcome": "asthma", "n_boot": 20, "seed": 1}
    children = simulate_antihistamine(500)
    fit = confounding_bounds(children, bounds=said, **call)
    pd.testing.assert_frame_equal(fit.tidy(), confounding_bounds(children, bounds=2, **call).tidy())
    assert fit.assumption.origin == "elicited"
    assert list(said.tidy()["source"][:2]) == ["Panel A: a registry", "Panel B"]
    assert "(Panel A: a registry)" in fit.assumption.statements[0]


@pytest.mark.parametrize(
    ("said", "analysed", "message"),
    [
        ({"mean_ratio": 1.11}, Analysed("weight", threshold=100), "elicited for a mean"),
        ({"risk_ratio": 2}, Analysed("weight"), "mean_ratio="),
        ({"bounds": 2, "outcome": "death"}, Analysed("stroke", 1), "outcome='death'"),
        ({"bounds": 2, "event": "dead"}, Analysed("state", "alive"), "event='alive'"),
        ({"bounds": 2, "threshold": 90}, Analysed("weight", threshold=100), "threshold=90"),
        ({"bounds": 2, "horizon": 5}, Analysed("death", 1), "horizon=None"),
        ({"bounds": 2, "outcome": "death"}, Analysed("death", 0), "its absence"),
        ({"experts": [elicit(risks=(0.1, 0.2)), 3]}, Analysed("weight"), "elicited for a risk"),
    ],
)
def test_another_outcome_is_refused(said, analysed, message):
    with pytest.raises(InputError, match=message):
        elicit(**said).assumption(analysed, 0, 0)


def test_the_same_event_is_recognised_however_it_is_typed():
    for said, analysed in itertools.product([1, 1.0, True, "1"], repeat=2):
        elicited = elicit(risk_ratio=2, outcome="death", event=said)
        assert elicited.assumption(Analysed("death", analysed), 0, 0).gamma == 2


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ({}, "Say what is known"),
        ({"risk_ratio": 2, "risks": (0.1, 0.2)}, "cannot be used together"),
        ({"treatment_odds": 2, "prevalence": (0.1, 0.2)}, "each gives Λ"),
        ({"prevalence": (0, 0.2)}, "prevalence"),
        ({"prevalence": (20, 40)}, "prevalence"),
        ({"treatment_odds": 2, "conf_high": 3}, "has no use"),
        ({"confounders": [2, elicit(mean_difference=1)]}, "one scale"),
        ({"hazard_ratio": 2, "baseline_risk": 1}, "below 1"),
        ({"risk_ratio": 2, "baseline_risk": 0.1}, "no use with risk_ratio="),
        ({"risks": (0.1, 0.2), "conf_low": 1}, "no use with risks="),
        ({"risk_ratio": math.nan}, "must be a ratio"),
        ({"risk_ratio": "1.5 (1.2-1.9)"}, "must be a ratio"),
        ({"risk_ratio": []}, "from 1 to 200"),
        ({"risk_ratio": 2, "conf_low": 1.5}, "Give both"),
        ({"risk_ratio": 2, "conf_low": 2.5, "conf_high": 3}, "outside its interval"),
        ({"risk_ratio": 2, "per": 5}, "lowest and highest values"),
        ({"risk_ratio": 2, "confounder_range": (5, 1)}, "lowest and highest values"),
        ({"risk_ratio": 2, "per": 0, "confounder_range": (1, 5)}, "above 0"),
        ({"risk_ratio": 2, "confounder_range": (0, 50_000)}, "same units"),
        ({"risk_ratio": [2, 3], "confounder_range": (0, 5)}, "one number"),
        ({"risks": (5, 12)}, "For 5%, write 0.05"),
        ({"risks": (0, 0.1)}, "sets no limit"),
        ({"risks": 0.1}, "from 2 to"),
        ({"means": (1, 2), "threshold": 3}, "describe a risk"),
        ({"bounds": 2, "source": 2019}, "must be text"),
        ({"bounds": elicit(bounds=2)}, "a number or a pair"),
        ({"experts": [2, 0.5]}, "In experts="),
        ({"confounders": [1e7, 1e7]}, "sets no limit"),
        ({"confounders": [elicit(risk_ratio=2), elicit(mean_ratio=2)]}, "different outcomes"),
        ({"experts": [elicit(experts=[2] * 150)] * 2}, "too many statements"),
    ],
)
def test_bad_input_is_named(said, message):
    with pytest.raises(InputError, match=message):
        elicit(**said)


def test_the_assumption_is_said_back():
    smoking = elicit(odds_ratio=6, baseline_risk=0.4, name="smoking", source="a cohort study")
    both = elicit(confounders={"smoking": smoking, "poverty": 1.2}, outcome="death", horizon=10)
    assert pickle.loads(pickle.dumps(both)) == both
    assert repr(both) == (
        "Elicited limit on confounding: Γ = 2.4\n"
        "Assumed: Among people with the same treatment and covariates, smoking and\n"
        "         poverty together can change the risk of death by time 10 by at most\n"
        "         2.4-fold.\n"
        "Basis:   For smoking: odds ratio 6, where the reference group's risk is nowhere\n"
        "         below 40%, so Γ = 2 (a cohort study).\n"
        "         For poverty: a limit stated outright, so Γ = 1.2.\n"
        "         For smoking and poverty together: 2 × 1.2, if each holds at every level\n"
        "         of the others, so Γ = 2.4."
    )


@pytest.mark.parametrize(
    ("said", "limits"),
    [
        ({"odds_ratio": 0.5}, {"odds_ratio": 2}),
        ({"hazard_ratio": 1.5, "conf_low": 1.1, "conf_high": 2}, {"hazard_ratio": 2}),
        (
            {"mean_difference": -0.1, "per": 5, "confounder_range": (20, 40)},
            {"mean_difference": 0.4},
        ),
        ({"prevalence": (0.9, 0.6)}, {"treatment_odds": 4}),
        ({"risk_ratio": 2, "non_event_ratio": 0.8}, {"outcome_ratio": 2, "non_event_ratio": 1.25}),
        ({"confounders": [elicit(odds_ratio=2), 1.5]}, {"outcome_ratio": 3}),
        ({"confounders": [elicit(mean_difference=2)] * 2}, {"mean_difference": 4}),
        ({"confounders": [elicit(risk_ratio=2, treatment_odds=3), 2]}, {"outcome_ratio": 4}),
        (
            {
                "experts": [
                    elicit(risk_ratio=2, treatment_odds=3),
                    elicit(bounds=4, treatment_odds=2),
                ]
            },
            {"outcome_ratio": 4, "treatment_odds": 3},
        ),
    ],
)
def test_each_figure_gives_a_limit_on_its_own_scale(said, limits):
    assert elicit(**said).limits == pytest.approx(limits)
