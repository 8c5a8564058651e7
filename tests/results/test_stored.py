import json
import math
import pickle
from dataclasses import fields, replace
from pathlib import Path

import pandas as pd
import pytest

from boundfit import InputError, NotEstimableError, confounding_bounds
from boundfit.limits.assumption import Assumption
from boundfit.presentation.description import Description
from boundfit.results import bounded, documents
from boundfit.results.stored import from_json
from boundfit.results.stored_format import LABEL
from tests.presentation.fits import CALLS, children, fit

# Written by release 0.1.0. Users keep such files, so it is never edited or written again.
VERSION_1 = Path(__file__).parent / "stored_files" / "version1.json"


def strictly(text):
    return json.loads(text, parse_constant=pytest.fail)


@pytest.mark.parametrize("name", CALLS)
def test_a_result_comes_back_the_same(name):
    result = fit(name)
    text = result.to_json()
    strictly(text)
    loaded = from_json(text)
    assert repr(loaded) == repr(result)
    assert (loaded.description, loaded.assumption) == (result.description, result.assumption)
    pd.testing.assert_frame_equal(loaded.tidy(), result.tidy(), check_exact=True)
    pd.testing.assert_frame_equal(
        loaded.tipping_point(term="difference"),
        result.tipping_point(term="difference"),
        check_exact=True,
    )
    assert loaded.to_json() == text


def test_a_version_1_file_still_opens():
    loaded = pickle.loads(pickle.dumps(from_json(VERSION_1)))
    assert (loaded.gamma, loaded.assumption.exposure_limit, loaded.n, loaded.seed) == (
        2,
        3,
        1500,
        1,
    )
    assert loaded.description.groups == (("(0.0, 7.0]",), ("(7.0, inf]",))
    assert loaded.versions["boundfit"] == "0.1.0"
    written = strictly(VERSION_1.read_text(encoding="utf-8"))["table"]
    assert list(loaded.tidy().columns) == written["columns"]
    assert loaded.tidy().iloc[:, 1:].values.tolist() == [row[1:] for row in written["rows"]]
    assert math.inf in set(loaded.tipping_point()["gamma"])
    assert loaded.plot().get_xscale() == "log"


def test_what_version_1_lacks_is_kept_and_has_defaults():
    added = {"doubts": ("It misses a curve.",), "sizes": ((5, 1495),), "target": "overlap"}
    result = replace(fit("plain"), description=replace(fit("plain").description, **added))
    assert strictly(result.to_json())["format_version"] == 2
    assert from_json(result.to_json()).description == result.description
    old = from_json(VERSION_1).description
    assert (old.doubts, old.sizes) == ((), ())


def test_every_setting_has_a_place_in_the_format():
    assert {field.name for field in fields(Description)} == {
        *documents.DESCRIPTION_FIELDS,
        "horizon",
    }
    kept = {field.name for field in fields(Assumption)} - {"replicates", "in_cells", "one_time"}
    assert kept == {*documents.SOURCE_FIELDS, "gamma", "exposure_limit", "limit", "also"}


def test_its_size_does_not_grow_with_the_rows_or_the_replicates():
    call = {"treatment": "antihistamine", "outcome": "asthma", "covariates": "age", "bounds": 2}
    few = confounding_bounds(children()[:300], n_boot=20, seed=1, **call).to_json()
    many = confounding_bounds(children(), n_boot=200, seed=1, **call).to_json()
    assert few.count("\n") == many.count("\n")


@pytest.mark.parametrize(
    "label",
    [
        "NaN",
        True,
        2**70,
        0.1,
        -math.inf,
        ("blood", 1),
    ],
    ids=repr,
)
def test_a_label_keeps_its_type_and_its_text(label):
    again = LABEL.read(strictly(json.dumps(LABEL.write(label))))
    assert (again, type(again), str(again)) == (label, type(label), str(label))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_opens_after_an_editor_has_saved_it(tmp_path, encoding):
    file = tmp_path / "größe.json"
    text = fit("markup").to_json(file)
    assert file.read_text() == text
    file.write_text(
        json.dumps(json.loads(text), ensure_ascii=False, indent=4), encoding, newline="\r\n"
    )
    assert repr(from_json(str(file))) == repr(fit("markup"))


@pytest.mark.parametrize(
    "use",
    [
        lambda loaded: loaded.sensitivity([1, 2]),
        lambda loaded: loaded.tipping_point(0.8, term="ratio"),
        lambda loaded: loaded.benchmark(),
        lambda loaded: loaded.model,
        lambda loaded: loaded.plot("sensitivity"),
        lambda loaded: loaded.plot("contour"),
        lambda loaded: loaded.plot("overlap"),
    ],
)
def test_what_was_not_stored_says_to_refit(use):
    with pytest.raises(NotEstimableError, match="Refit it, with seed=1"):
        use(from_json(VERSION_1))


def test_a_result_with_very_many_contrasts_is_stored_without_tipping_points(monkeypatch):
    monkeypatch.setattr(bounded, "MOST_TIPPING_CONTRASTS", 7)
    loaded = from_json(fit("many_subgroups").to_json())
    assert repr(loaded) == repr(fit("many_subgroups"))
    with pytest.raises(NotEstimableError, match="Refit"):
        loaded.tipping_point()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda doc: doc.update(format_version=3), "version 3.*Upgrade"),
        (lambda doc: doc.update(format_version=0), "damaged"),
        (lambda doc: doc.pop("format"), "not a result"),
        (lambda doc: doc.pop("table"), "table is missing"),
        (lambda doc: doc["assumption"].update(gamma="two"), "in limits, expected a"),
        (lambda doc: doc["description"].update(reference=5), "a reference level"),
        (lambda doc: doc["description"].update(groups=[[]]), "every group"),
        (lambda doc: doc["table"]["rows"][0].pop(), "a list of 10"),
        (lambda doc: doc["table"]["rows"].pop(), "one row for each"),
        (lambda doc: doc["tipping_points"]["rows"].pop(), "one row for each"),
        (lambda doc: doc["table"]["rows"].reverse(), "one row for each"),
        (lambda doc: doc["description"].update(levels=["no", "yes"]), "one row for each"),
        (lambda doc: doc["description"].update(treatment=[]), "a name"),
        (lambda doc: doc["description"].update(conf_level=95), "between 0 and 1"),
        (lambda doc: doc["description"].update(sizes=[[2, 9], [9, 9]]), "no small cell"),
        (lambda doc: doc["assumption"].update(gamma=0.5), "at least 1"),
        (lambda doc: doc["assumption"].update(gamma=None), "one row for each"),
        (lambda doc: doc["table"]["rows"][3].__setitem__(6, "NaN"), "within its bounds"),
        (lambda doc: doc["table"]["columns"].reverse(), "the columns"),
    ],
)
def test_a_damaged_file_is_named(change, message):
    document = json.loads(VERSION_1.read_text(encoding="utf-8"))
    change(document)
    with pytest.raises(InputError, match=message):
        from_json(json.dumps(document))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('{"format": "boundfit-res', "not the whole JSON"),
        ("[" * 100_000, "not the whole JSON"),
        ("[1, 2]", "not a result"),
        ("absent.json", "Cannot read 'absent.json'"),
        (3, "name of a file"),
    ],
    ids=["cut short", "nested", "other JSON", "absent", "a number"],
)
def test_something_else_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        from_json(source)


def test_keys_that_a_later_release_adds_are_passed_over():
    document = json.loads(VERSION_1.read_text(encoding="utf-8"))
    document["description"]["added"] = document["added"] = 1
    assert repr(from_json(json.dumps(document))) == repr(from_json(VERSION_1))
