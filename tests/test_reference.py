"""docs/reference.md is what the docstrings give today, and leaves nothing out."""

import inspect
import re

import pytest

import boundfit
from boundfit.rbridge import catalogue
from docs import reference

SHOWN = reference.PAGE.read_text("utf-8")
ENTRIES = dict(re.findall(r"^#{3,4} `(.+)`\n((?s:.*?))(?=^#|\Z)", SHOWN, re.MULTILINE))


def test_the_reference_is_up_to_date():
    assert reference.page() == SHOWN, "Run `make reference`."


def test_it_has_every_export_and_every_call_that_r_has():
    assert {*boundfit.__all__, *catalogue.functions()} <= set(ENTRIES)
    assert set(catalogue.methods()) <= {name.partition(".")[2] for name in ENTRIES}


def test_it_describes_every_parameter_of_every_function():
    lacking = [
        f"{name}({parameter})"
        for name, function in catalogue.functions().items()
        for parameter in inspect.signature(function).parameters
        if f"`{parameter}`" not in ENTRIES[name]
    ]
    assert not lacking


def test_a_public_name_without_a_docstring_is_refused(monkeypatch):
    monkeypatch.setattr(boundfit.e_value, "__doc__", None)
    with pytest.raises(ValueError, match="e_value is public"):
        reference.page()
