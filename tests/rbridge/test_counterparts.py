"""These need no R: they read its sources."""

import inspect
import re
import runpy
import subprocess
import sys

import pytest

import boundfit
import boundfit.graph.identification
from boundfit.rbridge import catalogue
from boundfit.rsession.embedded import r_sources

SOURCES = r_sources()
WRAPPERS = (SOURCES / "R" / "wrappers.R").read_text("utf-8")
FORMALS = {
    name: re.findall(r"(?:^|,)\s*(\w+)", formals)
    for name, formals in re.findall(r"^(\w+) <- function\((.*?)\) \{$", WRAPPERS, re.M | re.S)
}
NAMESPACE = (SOURCES / "NAMESPACE").read_text("utf-8")


def test_generated_files_are_fresh():
    generator = runpy.run_path(str(SOURCES / "tools" / "generate.py"))
    files = generator["generated"]()
    stale = [p for p, text in files.items() if not p.exists() or p.read_text("utf-8") != text]
    assert stale + generator["left_over"](files) == [], "Run `make r-wrappers`."


@pytest.mark.parametrize("module", [boundfit, boundfit.graph, boundfit.graph.identification])
def test_every_function_and_argument_is_in_r(module):
    for name in module.__all__:
        if inspect.isfunction(function := getattr(module, name)):
            assert FORMALS[catalogue.r_name(name)] == list(inspect.signature(function).parameters)
            assert f"export({catalogue.r_name(name)})" in NAMESPACE


def test_every_method_of_a_graph_or_a_returned_result_is_in_r():
    returned = {inspect.signature(f).return_annotation for f in catalogue.functions().values()}
    classes = [kind for kind in returned if getattr(kind, "__module__", "").startswith("boundfit")]
    assert {boundfit.Graph, boundfit.ConfoundingBounds} <= set(classes)
    internal = {"require", "needs_refit"}
    for kind in classes:
        for name, method in inspect.getmembers(kind, inspect.isfunction):
            if name in catalogue.GENERICS:
                assert f"S3method({catalogue.GENERICS[name]},boundfit_result)" in NAMESPACE
            elif not (name.startswith("_") or name in internal or name in catalogue.PYTHON_ONLY):
                arguments = list(inspect.signature(method).parameters)[1:]
                assert set(arguments) <= set(FORMALS[catalogue.r_name(name)])


def test_the_versions_match():
    assert f"\nVersion: {boundfit.__version__}\n" in (SOURCES / "DESCRIPTION").read_text("utf-8")


def test_without_r_the_bridge_says_what_to_install():
    code = """
import sys
sys.modules["rpy2"] = None
import boundfit, boundfit.rbridge as bridge
assert boundfit.is_separated("A -> C <- Y", "A", "Y")
for call in (bridge.expose, lambda: bridge.cross_check("A -> Y")):
    try:
        call()
    except bridge.RUnavailableError as error:
        print(error)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.count("conda install -c conda-forge r-base r-dagitty") == 2
