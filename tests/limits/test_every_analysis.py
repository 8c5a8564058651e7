"""Each limit with each estimator, target and design, and in every follow-up call."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import boundfit as bf
from benchmarks.limits import CASES, World, described
from tests.helpers import NUMBERS, ends, limits, rows, run

LAMBDA = {"treatment_odds": 2}
FORMULA = {"formula": "y ~ a + x + I(x**2) + z"}
DEFAULT = {"covariates": ["x", "z"]}
SOME = [
    ("event", {"odds_ratio": 3} | LAMBDA),
    ("event", {"hazard_ratio": 2}),
    ("change", {"mean_difference": 1} | LAMBDA),
    ("change", LAMBDA),
]


def bounded(fit, term="difference"):
    return ends(fit, fit.methods[-1], term)


def assert_near(found, truth):
    assert np.ptp(found) == pytest.approx(np.ptp(truth), rel=0.06)
    assert found == pytest.approx(truth, abs=0.08)


@pytest.mark.parametrize(("outcome", "said"), CASES, ids=[described(*case) for case in CASES])
def test_the_default_finds_the_true_bounds(outcome, said):
    world = World(outcome)
    fit = run(world.draw(12_000, 1), bounds=bf.elicit(**said), n_boot=100, **DEFAULT)
    assert_near(bounded(fit), world.bounds(said))
    low, high = limits(fit, fit.methods[-1])
    assert low < bounded(fit)[0] < bounded(fit)[1] < high


@pytest.mark.parametrize(("outcome", "said"), SOME)
@pytest.mark.parametrize(
    "options",
    [
        FORMULA,
        DEFAULT | {"learner": "additive"},
        DEFAULT | {"cluster": "home", "strata": "region"},
        DEFAULT | {"weights": "w"},
        FORMULA | {"weights": "w"},
        FORMULA | {"partitions": 3},
        DEFAULT | {"partitions": 3},
        DEFAULT | {"imputations": 2},
    ],
    ids=str,
)
def test_so_does_every_other_estimator_and_design(outcome, said, options, monkeypatch):
    monkeypatch.setattr("boundfit.data.census.SAMPLE_ROWS", 4000)
    world, options = World(outcome), dict(options)
    data = world.draw(20_000, 2).assign(home=lambda d: d.index // 4, region=lambda d: d.home % 2)
    if "weights" in options:
        data = data.assign(w=1 + (data.x > 0))[(data.x <= 0) | (data.index % 2 == 0)]
    if count := options.pop("partitions", 0):
        data = dd.from_pandas(data, npartitions=count)
    if count := options.pop("imputations", 0):
        data = [data.assign(z=data.z + k * (data.index < 9)) for k in range(count)]
    assert_near(
        bounded(run(data, bounds=bf.elicit(**said), n_boot=50, **options)), world.bounds(said)
    )


@pytest.mark.parametrize(("outcome", "said"), SOME)
@pytest.mark.parametrize("model", [DEFAULT, {"formula": "y ~ a * z + x + I(x**2)"}])
def test_the_targets_and_subgroups_add_up_to_everybody(outcome, said, model):
    data = World(outcome).draw(6000, 3).assign(z=lambda d: 1 * (d.z + d.x > 0.5))

    def means(**options):
        return bounded(run(data, bounds=bf.elicit(**said), **model, **options), "mean")

    whole, arms = means(), np.array([means(target=name) for name in ("untreated", "treated")])
    assert np.bincount(data.a) @ arms / len(data) == pytest.approx(whole, abs=0.02)
    subgroups = means(by="z").reshape(2, -1)
    assert np.bincount(data.z) @ subgroups / len(data) == pytest.approx(whole, abs=0.02)
    # Nobody in a target frame keeps an outcome, and the overlap has other people.
    assert (np.diff(means(target=data[["x", "z"]]))[::2] > 1.3 * np.diff(whole)[::2]).all()
    assert np.diff(means(target="overlap"))[::2] == pytest.approx(np.diff(whole)[::2], rel=0.25)


@pytest.mark.parametrize(("outcome", "said"), SOME)
def test_the_follow_up_calls_use_the_limits(outcome, said):
    data = World(outcome).draw(1500, 4)
    fit = run(data, bounds=bf.elicit(**said), n_boot=200, **DEFAULT)
    pd.testing.assert_frame_equal(fit.sensitivity().drop(columns="gamma"), fit.tidy())
    tipping = fit.tipping_point(term="difference").iloc[-1]
    there = rows(fit.sensitivity([tipping.gamma, tipping.gamma_conf]), tipping.method, "difference")
    assert [there.lower.iloc[0], there.conf_low.iloc[1]] == pytest.approx([0, 0], abs=1e-7)
    for again in (bf.from_json(fit.to_json()), pickle.loads(pickle.dumps(fit))):
        assert str(again) == str(fit)
        assert again.assumption == fit.assumption
    assert len(str(fit).splitlines()) <= 30
    assert "Corollary 1 gave" not in fit.report(format="markdown")


def test_the_tipping_point_on_each_edge_holds_the_other():
    fit = run(World("event").draw(1500, 4), bounds=bf.elicit(risk_ratio=3, **LAMBDA), **DEFAULT)
    odds = fit.tipping_point(term="ratio", edge="treatment").gamma.iloc[-1]
    assert ends(fit.sensitivity(treatment_odds=odds), "sharp", "ratio")[0] == pytest.approx(1)
    grid = rows(fit.sensitivity([2, 3], treatment_odds=[2, 4]), "sharp", "ratio")
    assert grid[["gamma", "treatment_odds"]].to_numpy().tolist() == [[2, 2], [3, 2], [2, 4], [3, 4]]
    assert grid.lower.iloc[1] == pytest.approx(ends(fit, "sharp", "ratio")[0])


@pytest.mark.parametrize("model", [DEFAULT, FORMULA])
def test_the_units_of_an_outcome_of_either_sign_only_scale_a_difference(model):
    data = World("change").draw(1500, 5)
    first, second = (
        rows(run(d, bounds=bf.elicit(**LAMBDA), n_boot=200, **model), "sharp", "difference")[
            NUMBERS
        ]
        for d in (data, data.assign(y=1000 * (data.y - 50)))
    )
    np.testing.assert_allclose(second / 1000, first, atol=2e-3)


def test_an_outcome_of_either_sign_needs_no_limit_but_refuses_a_ratio():
    data = World("change").draw(1500, 5)
    assert "at Λ = " in " ".join(str(run(data, bounds=None, **DEFAULT)).split())
    with pytest.raises(bf.InputError, match="a ratio of means limits nothing"):
        run(data, bounds=2, **DEFAULT)
    with pytest.raises(bf.InputError, match="elicited for a risk"):
        run(data, bounds=bf.elicit(odds_ratio=2), **DEFAULT)


def test_an_odds_ratio_holds_whichever_label_is_the_event():
    data, limit = World("event").draw(1500, 6), bf.elicit(odds_ratio=3, **LAMBDA)
    ill, well = (bounded(run(data, bounds=limit, event=event, **FORMULA)) for event in (1, 0))
    assert ill == pytest.approx(-well[::-1])


@pytest.mark.parametrize(("outcome", "said"), SOME)
def test_groups_that_do_not_interfere_get_bounds_like_people_s(outcome, said):
    data = World(outcome).draw(4000, 7).assign(home=lambda d: d.index // 2)
    call = {"treatment": "a", "outcome": "y", "group": "home", "n_boot": 50, "seed": 1, **DEFAULT}
    fit = bf.interference_effects(data, bounds=bf.elicit(**said), **call)
    table = fit.tidy()
    direct = table[(table.term == "direct") & (table.method != "unconfounded")].iloc[-1]
    truth = World(outcome).bounds(said)
    # Fewer people keep their outcome, as the whole group must have taken the allocation.
    assert 1 < (direct.upper - direct.lower) / np.ptp(truth) < 2.2
    assert direct.conf_low < direct.lower and direct.upper < direct.conf_high
