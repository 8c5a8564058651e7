"""One set of checks, over every kind of result that holds an effect."""

import json
import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import boundfit as bf
from boundfit.core.text import number
from boundfit.display.plots import plot_data
from boundfit.models.refit import Refitter
from tests.helpers import NUMBERS
from tests.pinned.test_pinned_tables import CALLS, DATA, interference

BOUNDED = ["bounds", "stratified", "published", "groups"]
KINDS = [*BOUNDED, "identified-tables", "identified-regression", "groups-mediator", "network"]
STORED = Path(__file__).parent / "stored_files"


@cache
def fit(kind):
    return CALLS[kind]()


@pytest.mark.parametrize("kind", KINDS)
def test_it_tidies_prints_plots_and_reports(kind):
    result = fit(kind)
    table = result.tidy()
    assert {"method", "term", *NUMBERS} <= set(table)
    shown = number(table["estimate"].iloc[-1 if kind.startswith("identified") else 2])
    for text in (str(result), result._repr_html_(), result.report(format="markdown")):
        assert shown in text
    assert result.plot().get_xlabel().split()[0] == plot_data(result).labels["x"].split()[0]
    table["estimate"] = 0
    assert pickle.loads(pickle.dumps(result)).tidy()["estimate"].any()


@pytest.mark.parametrize("kind", KINDS)
def test_it_is_stored_whole(kind):
    result, stored = fit(kind), bf.from_json(fit(kind).to_json())
    assert str(stored) == str(result)
    pd.testing.assert_frame_equal(stored.tidy(), result.tidy())
    assert stored.to_json() == result.to_json()
    assert stored.plot().get_xlabel() == result.plot().get_xlabel()
    assert number(result.tidy()["estimate"].iloc[0]) in stored.report()
    with pytest.raises(bf.NotEstimableError, match="Refit"):
        stored.sensitivity([2])


@pytest.mark.parametrize("kind", BOUNDED)
def test_bounds_follow_gamma_without_a_refit(kind, monkeypatch):
    result, stored = fit(kind), bf.from_json(fit(kind).to_json())
    monkeypatch.delattr(Refitter, "__call__")
    same = result.sensitivity([result.gamma]).drop(columns="gamma")
    pd.testing.assert_frame_equal(same, result.tidy())
    points = result.tipping_point()
    pd.testing.assert_frame_equal(stored.tipping_point(), points, check_dtype=False)
    for point in points.query("1 < gamma < inf").itertuples():
        row = result.sensitivity([point.gamma]).query(
            "method == @point.method and term == @point.term"
        )
        assert np.abs(row[["lower", "upper"]].to_numpy() - point.null).min() < 2e-3


@pytest.mark.parametrize("name", ["version2_bounds", "version2_groups", "version2_identified"])
def test_a_file_of_version_2_opens_whole(name):
    text = (STORED / f"{name}.json").read_text(encoding="utf-8")
    stored = bf.from_json(text)
    again = json.loads(stored.to_json())
    assert not any(
        again["description"].pop(name) for name in ("linearised", "measure", "unit", "labels")
    )
    assert again == json.loads(text)
    assert str(stored).startswith("Effect of a")


def test_migration_keeps_all_of_a_file_of_version_1():
    old = json.loads((STORED / "version1.json").read_text(encoding="utf-8"))
    new = json.loads(bf.from_json(STORED / "version1.json").to_json())
    assert all(new[key] == old[key] for key in ("versions", "methods", "table", "tipping_points"))
    limits = {"gamma": "outcome_ratio", "exposure_limit": "exposure_ratio"}
    assert old["assumption"] == new["source"] | {k: new["limits"].get(v) for k, v in limits.items()}
    about = new["description"] | {"horizon": next(iter(new["times"]), None)}
    assert old["description"].items() <= about.items()


def test_a_limit_of_an_unknown_kind_is_never_passed_over():
    document = json.loads(fit("bounds").to_json())
    document["limits"]["selection_odds"] = 2
    with pytest.raises(bf.InputError, match="limits among"):
        bf.from_json(json.dumps(document))


def test_weighted_groups_equal_repeated_ones():
    copies = 1 + DATA["home"] % 3
    repeated = DATA.loc[DATA.index.repeat(copies)]
    repeated["home"] = repeated["home"] * 3 + repeated.groupby(level=0).cumcount()
    options = {"outcome": "y", "group": "home", "bounds": 2, "family": "binomial", "n_boot": 0}
    weighted = interference(weights=copies.to_numpy(), **options).tidy()
    expected = bf.interference_effects(repeated, treatment="a", covariates="x", **options).tidy()
    np.testing.assert_allclose(weighted[NUMBERS], expected[NUMBERS], atol=1e-7)
    assert not np.allclose(
        weighted["estimate"], interference(**options).tidy()["estimate"], atol=1e-3
    )


def test_a_tiny_arm_is_not_shared():
    data = DATA.assign(a=(DATA.index % 200 == 0).astype(int), score=DATA["score"])
    found = bf.estimate_effect(data, "a -> score", treatment={"a": 1}, outcome="score", n_boot=0)
    with pytest.raises(bf.NotEstimableError, match="fewer than 5"):
        found.to_json()


@pytest.mark.parametrize(
    "change",
    [
        lambda document: document["plot"]["labels"].pop("bounds"),
        lambda document: document["plot"]["tables"].clear(),
        lambda document: document["summary"]["tables"].clear(),
        lambda document: document["table"]["rows"][0].__setitem__(4, 99),
        lambda document: document["table"]["rows"][0].__setitem__(4, "NA"),
    ],
)
def test_edited_effects_are_refused(change):
    document = json.loads((STORED / "version2_groups.json").read_text(encoding="utf-8"))
    change(document)
    with pytest.raises(bf.InputError, match="damaged"):
        bf.from_json(json.dumps(document))
