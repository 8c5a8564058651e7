"""What Python's functions are given for what R users write, seen in the embedded session."""

import inspect

import numpy as np
import pandas as pd
import pytest

import boundfit as bf
from boundfit.core.families import FAMILIES
from boundfit.data.clock import in_unit
from boundfit.data.formula import PatsyFormula
from boundfit.data.parsing import parse_formula
from boundfit.data.roles import Request
from boundfit.data.study import read_study
from boundfit.rbridge import catalogue
from boundfit.rsession import embedded
from tests.rbridge.hosts import NEEDS_R

pytestmark = NEEDS_R


@pytest.fixture
def received(monkeypatch):
    """Call confounding_bounds from R; get its Python arguments, or what `use` makes of them."""

    def call(arguments, use=dict):
        seen = []

        def spy(**given):
            seen.append(use(given))

        spy.__signature__ = inspect.signature(bf.confounding_bounds)
        monkeypatch.setitem(catalogue.functions(), "confounding_bounds", spy)
        bf.rbridge.expose()
        embedded.r().evalr(f"confounding_bounds({arguments})")
        return seen[0]

    return call


@pytest.mark.parametrize("horizon", ["as.difftime(1826, units = 'days')", "1826 / 7"])
@pytest.mark.parametrize("time", ["'t'", "as.difftime(c(2, NA), units = 'weeks')"])
def test_follow_up_and_horizon_are_durations(received, time, horizon):
    data = "data.frame(t = as.difftime(c(2, NA), units = 'weeks'))"
    given = received(f"{data}, time = {time}, horizon = {horizon}")
    times = given["data"]["t"] if time == "'t'" else pd.Series(given["time"])
    assert times.dtype.kind == "m"
    assert times.tolist() == [pd.Timedelta(days=14), pd.NaT]
    assert in_unit(given["horizon"], "days") == pytest.approx(1826)


def test_a_horizon_keeps_its_units_beside_plain_numbers(received):
    given = received("data.frame(t = 1:2), time = 't', horizon = as.difftime(261, units = 'weeks')")
    assert given["horizon"] == pd.Timedelta(weeks=261)
    assert given["data"]["t"].dtype == float


STATUS = "haven::labelled(c(0, 1, 2, NA), c(alive = 0, relapse = 1, death = 2))"


@pytest.mark.parametrize(
    ("status", "arguments", "event", "censored"),
    [
        ("0:3", "event = 1:2, censored = c(0, NA)", [1, 2], [0, np.nan]),
        ("c('a', 'b', '', NA)", "event = 'a', censored = c('', NA)", "a", ["", np.nan]),
        ("c('a', NA)", "event = 'a', censored = NA", "a", np.nan),
        (STATUS, "event = 1:2, censored = c(0, NA)", ["relapse", "death"], ["alive", np.nan]),
        (STATUS, "event = 1", "relapse", "alive"),
        (STATUS, "event = 0", "alive", None),
        ("haven::labelled(0:2, c(other = 0, cancer = 1, Censored = 2))", "event=1", "cancer", None),
        ("haven::labelled(0:1, c(Yes = 0, No = 1))", "event = NULL", None, None),
        ("factor(c('dead', 'lost'))", "censored = 'lost'", None, "lost"),
    ],
)
def test_events_and_censoring_values_arrive_whole(received, status, arguments, event, censored):
    given = received(f"list2DF(list(y = {status})), outcome = 'y', time = 't', {arguments}")
    np.testing.assert_equal([given["event"], given["censored"]], [event, censored])


def test_the_columns_that_pythons_checks_need_are_fetched(received):
    text = r".imp,_mi_m, TREATED,note\n1,2,3,a\n,,,b\n,,,"
    data = received(f"read.csv(text = '{text}'), treatment = 'treated'")["data"]
    assert data.loc[0, [".imp", "_mi_m", "TREATED"]].tolist() == [1, 2, 3]
    assert data.isna().all(axis=1).tolist() == [False, False, True]
    weighted = received("data.frame(w = 1:2, age = c(30, 40)), weights = 'w'")["data"]
    assert weighted["age"].tolist() == [30, 40]


@pytest.mark.parametrize("settings", [[{}], [{"x": 2.0}, {"x": 3.5}], [{"g": "q"}, {"a": 1}]])
@pytest.mark.parametrize("outside", [False, True])
def test_a_formula_answers_any_setting_as_patsys_does(received, settings, outside):
    text = "y ~ a + g + x + a:x + offset(x)"

    def both(given):
        request = Request(treatment="a", formula=given["formula"], family=FAMILIES["gaussian"])
        rows = read_study(given["data"], request).rows
        grid = rows.frame.iloc[[5, 0, 5]].reset_index(drop=True) if outside else None
        patsy = PatsyFormula.of(parse_formula(text, given["data"].columns))
        return [formula.matrices(rows, settings, grid) for formula in (given["formula"], patsy)]

    data = "data.frame(y = sqrt(1:30), a = 0:1, g = c('p', 'q', 'r'), x = (1:30 * 7) %% 11)"
    ours, theirs = received(f"{data}, formula = {text}", both)
    assert ours.names == ["(Intercept)", "a", "gq", "gr", "x", "a:x"]
    order = [theirs.names.index(n) for n in ("Intercept", "a", "g[T.q]", "g[T.r]", "x", "a:x")]
    assert {order[column] for column in ours.changed} == set(theirs.changed)
    np.testing.assert_allclose(ours.counterfactual_offsets, theirs.counterfactual_offsets)
    for setting in range(len(settings)):
        np.testing.assert_allclose(ours.whole(setting), theirs.whole(setting)[:, order])
