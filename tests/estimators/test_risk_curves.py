"""Risk curves against product-limit estimates by hand, and worlds whose curves are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression
from statsmodels.duration.survfunc import SurvfuncRight

import boundfit as bf
from benchmarks.limits import worst_risks
from benchmarks.survival_worlds import (
    COVARIATES,
    TIMES,
    WORLDS,
    World,
    crossing,
    heavy,
    shifting_dropout,
)
from boundfit.display.plots import plot_data
from boundfit.estimators.survival import learning
from tests.helpers import NUMBERS, assert_same_numbers, limits, rows, run

EVERYTHING = World(crossing, heavy, shifting_dropout, late=True)


def curves(data, **options):
    usual = {"outcome": "status", "event": 1, "time": "t", "entry": "entry", "horizon": TIMES}
    return run(data, **usual | options)


def by_arm(fit, column="estimate", method="unconfounded"):
    return rows(fit, method, "mean")[column].to_numpy().reshape(-1, 2).T


def aalen_johansen(data, times):
    """By its definition, one time after another."""
    weight = data.get("w", pd.Series(1.0, data.index))
    free, steps = 1.0, {}
    for time in np.unique(data.t[data.status > 0]):
        at_risk = weight[((data.entry < time) | (data.entry == 0)) & (data.t >= time)].sum()
        event, rival = (weight[(data.t == time) & (data.status == k)].sum() for k in (1, 2))
        steps[time] = free * event / at_risk
        free *= 1 - (event + rival) / at_risk
    return np.array([sum(step for at, step in steps.items() if at <= time) for time in times])


def in_steps(data, step):
    return data.assign(t=np.ceil(data.t / step) * step, entry=np.floor(data.entry / step) * step)


@settings(max_examples=25)
@given(
    st.integers(0, 999),
    st.sampled_from([2**-20, 2**-4, 0.5]),
    st.booleans(),
    st.booleans(),
    st.booleans(),
)
def test_without_covariates_it_is_aalen_and_johansens(seed, step, late, competing, weighted):
    world = replace(World(rival=heavy) if competing else World(), late=late)
    data = in_steps(world.draw(400, seed), step).assign(w=lambda d: 1 + weighted * (d.index % 3))
    fit = curves(data, weights="w", horizon=TIMES[1:])
    expected = [aalen_johansen(arm, TIMES[1:]) for _, arm in data.groupby("a")]
    np.testing.assert_allclose(by_arm(fit), expected, atol=1e-9)


def test_between_its_horizons_too_and_so_is_the_area():
    data = in_steps(EVERYTHING.draw(500, 0), 2**-6)
    fit = curves(data, horizon=3)
    drawn = plot_data(fit, "risk").tables["curves"].groupby("series")
    grid = np.arange(0, 1.75, 2**-6)
    for (_, arm), (_, line), lost in zip(
        data.groupby("a"), drawn, by_arm(fit.time_lost(1.75)), strict=True
    ):
        np.testing.assert_allclose(line.estimate, aalen_johansen(arm, line.time), atol=1e-9)
        assert lost == pytest.approx(aalen_johansen(arm, grid).sum() / 2**6)


def test_discrete_covariates_give_the_stratified_sum_whatever_the_dropout():
    data = World(dropout=shifting_dropout).draw(1500, 0).assign(g=lambda d: d.x > 0)
    cells = data.groupby(["a", "g"]).apply(aalen_johansen, TIMES).unstack()
    expected = [np.bincount(data.g) @ np.vstack(arm) / len(data) for arm in cells.to_numpy()]
    np.testing.assert_allclose(by_arm(curves(data, covariates="g")), expected, atol=1e-9)


@pytest.mark.parametrize("people", [2000, 30_000])
@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize("step", [2**-20, 0.5])
def test_its_error_is_greenwoods(people, late, step):
    data = in_steps(World(dropout=shifting_dropout, late=late).draw(people, 0), step)
    low, high = limits(curves(data, n_boot=4000), term="mean").reshape(-1, 2, 2).T
    for level, (_, arm) in enumerate(data.groupby("a")):
        known = SurvfuncRight(arm.t, arm.status, entry=arm.entry if late else None)
        errors = known.surv_prob_se[np.searchsorted(known.surv_times, TIMES, "right") - 1]
        np.testing.assert_allclose((high - low)[level] / 3.92, errors, rtol=0.09)


@pytest.mark.parametrize("name", WORLDS)
def test_the_default_finds_the_curves_and_a_hazard_ratio_s_bounds(name):
    world = WORLDS[name]
    fit = curves(world.draw(25_000, 1), covariates=COVARIATES, bounds=bf.elicit(hazard_ratio=2))
    np.testing.assert_allclose(by_arm(fit), world.truth(), atol=0.015)
    for gamma, table in {2: fit, 3: fit.sensitivity(3)}.items():
        for end, factor in {"lower": 1 / gamma, "upper": gamma}.items():
            moved = by_arm(table, end, "sharp") - by_arm(fit)
            np.testing.assert_allclose(moved, world.truth(factor) - world.truth(), atol=0.008)


def test_a_limit_on_risks_bounds_each_time():
    said = {"odds_ratio": 3, "treatment_odds": 2}
    fit = curves(EVERYTHING.draw(25_000, 1), covariates=COVARIATES, bounds=bf.elicit(**said))

    def highest(risks):
        low, high, share = worst_risks(risks, said, True)
        return share * low + (1 - share) * high

    moved = EVERYTHING.truth(limit=highest) - EVERYTHING.truth()
    np.testing.assert_allclose(by_arm(fit, "upper", "sharp") - by_arm(fit), moved, atol=0.003)


@pytest.mark.parametrize("wrong", ["event", "censoring"])
def test_one_hazard_may_be_wrong(wrong, monkeypatch):
    periods_of = learning.periods_of
    blind = {"event": 1, "censoring": 0}[wrong]
    monkeypatch.setattr(
        learning, "periods_of", lambda s, c, p: None if c == blind else periods_of(s, c, p)
    )
    world = World(crossing, dropout=lambda c, a, t: 2 * shifting_dropout(c, a, t))
    data = world.draw(60_000, 2)
    np.testing.assert_allclose(
        by_arm(curves(data, covariates=COVARIATES)), world.truth(), atol=0.012
    )
    assert np.abs(by_arm(curves(data)) - world.truth()).max() > 0.025


@pytest.mark.parametrize(
    "options",
    [
        {"formula": "status ~ a * x + g + z"},
        {"learner": "auto", "propensity_learner": "additive", "folds": 2},
        {"learner": HistGradientBoostingClassifier(max_iter=30), "folds": 2},
        {"learner": LinearRegression(), "folds": 2, "repeats": 2},
        {"weights": "w"},
        {"cluster": "home", "strata": "region"},
        {"target": EVERYTHING.draw(5000, 9)},
        {"imputations": 2},
    ],
    ids=lambda options: str(list(options)),
)
def test_other_models_and_designs_find_them_too(options):
    data = EVERYTHING.draw(12_000, 3).assign(
        home=lambda d: d.index // 2, region=lambda d: d.home % 3
    )
    options = ({} if "formula" in options else {"covariates": COVARIATES}) | options
    if "weights" in options:
        data = data.assign(w=1 + (data.x > 0))[(data.x <= 0) | (data.index % 2 == 0)]
    if options.pop("imputations", 0):
        data = [data, data.assign(z=data.z.mask(data.index < 500, 0))]
    fit = curves(data, n_boot=200, conf_level=0.999, **options)
    low, high = (by_arm(fit.confidence_band(), end) for end in NUMBERS[3:])
    assert (low < EVERYTHING.truth()).all() and (EVERYTHING.truth() < high).all()
    assert (high - low).max() < 0.11


def test_the_targets_and_subgroups_add_up_to_everybody():
    data = EVERYTHING.draw(5000, 4)

    def found(**options):
        return by_arm(curves(data, covariates=COVARIATES, **options), "upper", "sharp")

    arms = np.array([found(target=name) for name in ("untreated", "treated")])
    np.testing.assert_allclose(np.average(arms, 0, np.bincount(data.a)), found(), atol=0.003)
    subgroups = found(by="g").reshape(2, 2, -1)
    np.testing.assert_allclose(np.average(subgroups, 1, np.bincount(data.g)), found(), atol=0.01)
    np.testing.assert_allclose(found(target="overlap"), found(), atol=0.02)


@pytest.mark.parametrize("copies", [2, 20])
def test_copies_in_a_cluster_add_nothing_and_counted_copies_are_people(copies):
    data = EVERYTHING.draw(600, 5).assign(home=lambda d: d.index, n=copies)
    once = np.ptp(limits(curves(data, n_boot=2000, horizon=2)))
    repeated = pd.concat([data.assign(t=data.t + k * 1e-3) for k in range(copies)])
    for frame, options, shrinks in [
        (repeated, {"cluster": "home"}, 1),
        (repeated, {}, copies**0.5),
        (data, {"frequency": "n"}, copies**0.5),
    ]:
        width = np.ptp(limits(curves(frame, n_boot=2000, horizon=2, **options)))
        assert width * shrinks == pytest.approx(once, rel=0.1)


@settings(max_examples=8)
@given(
    st.integers(0, 999),
    st.sampled_from(
        [{"risk_ratio": 3}, {"hazard_ratio": 2, "treatment_odds": 2}, {"odds_ratio": 4}]
    ),
)
def test_curves_and_their_bounds_never_fall(seed, said):
    data = World(crossing, heavy, shifting_dropout).draw(300, seed)
    fit = curves(data, covariates=COVARIATES, horizon=None, bounds=bf.elicit(**said), n_boot=50)
    for table, columns in ((fit.tidy(), NUMBERS[:3]), (fit.confidence_band(), NUMBERS)):
        means = table[table.term == "mean"].groupby(["method", "level"])[columns]
        assert (means.diff().dropna() >= -1e-12).all(axis=None)
    drawn = plot_data(fit, "risk").tables["curves"].groupby("series")[NUMBERS]
    assert not (drawn.diff() < -1e-12).any(axis=None)


def test_the_order_of_rows_and_the_seed_move_no_estimate():
    data = EVERYTHING.draw(1500, 6)
    shuffled = curves(data.sample(frac=1, random_state=0), covariates=COVARIATES, seed=2)
    assert_same_numbers(shuffled, curves(data, covariates=COVARIATES), 1e-6)


def test_a_whole_curve_ends_when_some_people_could_not_be_followed():
    data = World().draw(3000, 0)
    end = 4 - 1.5 * (data.z > 0) - np.random.default_rng(0).random(len(data)) / 2
    data = data.assign(status=data.status * (data.t < end), t=np.minimum(data.t, end))
    assert 2 <= curves(data, covariates=COVARIATES, horizon=None).tidy().time.max() <= 2.6
    with pytest.raises(bf.NotEstimableError, match=r"no chance.*'z'"):
        curves(data, covariates=COVARIATES)


def test_nobody_at_risk_early_on_is_refused():
    data = World(late=True).draw(4000, 0)
    with pytest.raises(bf.NotEstimableError, match="nobody with a = 1 was being followed"):
        curves(data[(data.a == 0) | (data.entry > 0.4)])
    with pytest.raises(bf.NotEstimableError, match=r"so early.*'z'"):
        curves(data[(data.z < 0) | (data.entry > 1)], covariates=COVARIATES)
