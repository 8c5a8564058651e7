import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

from boundfit.api.identified import estimate_effect
from boundfit.core.errors import InputError, NotEstimableError
from boundfit.estimators.functional.stages import stages_of
from boundfit.graph.identification import identify
from tests.estimators.functional.test_tables import identified_questions, mean, true_mean
from tests.graph.identification.models import TWELVE, random_model

BACK_DOOR = "C -> {A Y}; A -> Y"
FRONT_DOOR = "C -> {A M Y}; A -> M -> Y; A <-> Y"


def people(count, seed=0, skewed=False, set_to=None):
    rng = np.random.default_rng(seed)
    c, u = rng.normal(size=count), rng.normal(size=count)
    a = (rng.random(count) < expit(c + u)).astype(int) if set_to is None else set_to
    m = (
        a + c / 2 + rng.exponential(size=count) ** 2
        if skewed
        else rng.random(count) < expit(2 * a + c - 1)
    )
    y = rng.random(count) < expit(m + c / 2 + u - 1)
    return pd.DataFrame({"C": c, "A": a, "M": m * 1.0, "Y": y * 1, "Z": m * (2 + c) + u})


def test_saturated_regressions_give_the_enumerated_truth():
    checked = 0
    for model, setting, outcome, _ in identified_questions(120, seed=2):
        plan = stages_of(identify(model.graph, list(setting), outcome))
        if plan is None:
            continue
        formulas = {
            stage.response.node: ":".join(f"C({each.node})" for each in stage.given) or "1"
            for stage in plan[1]
        }
        fit = mean(model.frame(), model.graph, setting, outcome, weights="share", formulas=formulas)
        assert fit.estimate == pytest.approx(true_mean(model, setting, outcome), abs=1e-7)
        checked += len(formulas) > 1
    assert checked > 5


def test_the_back_door_estimate_is_standardisation_by_statsmodels():
    data = people(1000)
    fit = mean(data, BACK_DOOR)
    rows = data.rename(columns={"C": "x"})
    model = smf.logit("Y ~ A * x", rows).fit(disp=0)
    assert fit.models == {"Y": "logistic, Y ~ A * C"}
    assert fit.estimate == pytest.approx(model.predict(rows.assign(A=1)).mean())


def test_the_front_door_estimate_is_the_formula_with_statsmodels_fits():
    data = people(2000)
    rows = data.rename(columns={"C": "x"})
    mediator = smf.logit("M ~ A + x", rows).fit(disp=0).predict(rows.assign(A=1))
    outcome = smf.ols("Z ~ A + M * x", rows).fit()
    low, high = (outcome.predict(rows.assign(M=value)) for value in (0, 1))
    graph = FRONT_DOOR.replace("Y", "Z")
    fit = mean(data, graph, outcome="Z", formulas={"M": "A + C", "Z": "Z ~ A + M * C"})
    assert fit.estimate == pytest.approx((low + mediator * (high - low)).mean())


@pytest.mark.parametrize("skewed", [False, True])
def test_the_front_door_removes_the_bias_that_adjustment_leaves(skewed):
    data = people(20_000, skewed=skewed)
    truth = people(400_000, 1, skewed, set_to=1).Y.mean()
    assert mean(data, FRONT_DOOR).estimate == pytest.approx(truth, abs=0.012)
    assert mean(data, BACK_DOOR).estimate > truth + 0.03


@pytest.mark.parametrize("skewed", [False, True])
def test_the_bootstrap_spread_is_that_of_refitting_everything(skewed):
    data = people(400, skewed=skewed)
    call = {"treatment": {"A": 1}, "outcome": "Y", "formulas": {"M": "A + C", "Y": "A + M + C"}}
    fit = estimate_effect(data, FRONT_DOOR, seed=0, n_boot=1000, **call)
    rng = np.random.default_rng(1)
    refits = [
        estimate_effect(
            data, FRONT_DOOR, weights=rng.exponential(size=400), n_boot=0, **call
        ).estimate
        for _ in range(100)
    ]
    assert fit.replicates.std() == pytest.approx(np.std(refits), rel=0.2)
    assert fit.replicates.mean() == pytest.approx(fit.estimate, abs=0.2 * fit.replicates.std())


def test_a_dose_with_a_continuous_mediator():
    rng = np.random.default_rng(2)
    u = rng.normal(size=5000)
    a = rng.normal(u)
    m = rng.normal(2 * a)
    data = pd.DataFrame({"A": a, "M": m, "Y": rng.normal(3 * m + 5 * u)})
    graph = TWELVE["front-door"][0]
    fit = mean(data, graph, {"A": 1.5}, reference={"A": 0.5})
    assert fit.difference.estimate == pytest.approx(6, abs=0.25) and fit.ratio is None
    with pytest.raises(NotEstimableError, match="the data run only from"):
        mean(data, graph, {"A": 40})


def test_a_treatment_that_varies_in_time():
    rng = np.random.default_rng(3)
    u, first = rng.normal(size=8000), rng.integers(2, size=8000)
    marker = rng.normal(first + u)
    second = rng.random(8000) < expit(marker)
    data = pd.DataFrame({"A0": first, "L": marker, "A1": second})
    data["Y"] = rng.normal(first + 2 * second + marker + u)
    graph = "A0 -> L -> A1 -> Y; {A0 L} -> Y; L <-> Y"
    assert mean(data, graph, {"A0": 1, "A1": 1}).estimate == pytest.approx(4, abs=0.1)


def test_a_rare_level_works_and_a_covariate_that_sets_the_treatment_does_not():
    data = people(500).assign(site=["rare"] + ["north", "south"] * 249 + ["north"])
    graph = "{C site} -> {A Y}; A -> Y"
    fit = estimate_effect(data, graph, treatment={"A": 1}, outcome="Y", n_boot=100, seed=0)
    assert fit.conf_low < fit.estimate < fit.conf_high and np.isfinite(fit.replicates).all()
    with pytest.raises(NotEstimableError, match="'site' determines the treatment"):
        mean(data.assign(site=np.where(data.A, "yes", "no")), graph)


def test_a_mediator_that_only_the_treated_have_is_extrapolated_only_on_request():
    data = people(1000).assign(M=lambda frame: frame.M * frame.A)
    assert 0 < mean(data, FRONT_DOOR, {"A": 0}).estimate < 1
    with pytest.raises(NotEstimableError, match="predict at A = 0, M = 1"):
        mean(data, FRONT_DOOR)
    assert mean(data, FRONT_DOOR, method="regression").models["Y"] == "logistic, Y ~ A * C + M"


def test_units_and_awkward_names_change_nothing():
    data = people(500)
    odd = data.assign(C=data.C * 1e9 + 1e10).rename(
        columns={"C": "blood pressure", "M": 7, "A": "I"}
    )
    graph = '"blood pressure" -> {I 7 Y}; I -> 7 -> Y; I <-> Y'
    assert mean(odd, graph, {"I": 1}).estimate == pytest.approx(mean(data, FRONT_DOOR).estimate)


def test_a_ratio_formula_needs_discrete_data():
    napkin = TWELVE["napkin"][0]
    cells = random_model(napkin, np.random.default_rng(4)).frame()
    with pytest.raises(InputError, match="Regression cannot evaluate"):
        mean(cells, napkin, method="regression")
    with pytest.raises(NotEstimableError, match="'W' is continuous"):
        mean(cells.assign(W=np.linspace(0, 1, len(cells))), napkin)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formulas": "A + C"}, "text for each node"),
        ({"formulas": {"M": "A"}}, "nodes that are regressed are 'Y'"),
        ({"formulas": {"Y": "A"}}, "leaves out 'C'"),
        ({"formulas": {"Y": "A + C + M"}}, "'M'"),
        ({"formulas": {"Y": "M ~ A + C"}}, "'M'"),
        ({"family": "gamma"}, "above zero"),
        ({"family": "binomial", "method": "tables"}, "fits no model"),
    ],
)
def test_models_that_would_not_give_the_effect_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        mean(people(200), BACK_DOOR, **options)
