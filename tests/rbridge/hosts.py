"""Run R code under either host, each in a process of its own."""

import importlib.util
import os
import shutil
import subprocess
import sys

import pytest

_PRESENT = bool(shutil.which("Rscript") and importlib.util.find_spec("rpy2"))
# `make test-r` sets the variable, so that a broken environment fails rather than skips.
_SKIPPED = not (_PRESENT or os.environ.get("BOUNDFIT_REQUIRE_R"))
NEEDS_R = [pytest.mark.r, pytest.mark.skipif(_SKIPPED, reason="needs R; run `make test-r`")]
HOSTS = ["reticulate", "rpy2"]

_EMBEDDING = """
import boundfit.rbridge
boundfit.rbridge.expose()
from rpy2 import robjects
robjects.r["source"]("script.R")
assert "reticulate" not in robjects.r("loadedNamespaces()")
"""


def command(host, code, folder):
    """What to run in `folder`, from where only the installed boundfit can be found."""
    if host == "reticulate":
        code = "library(boundfit, warn.conflicts = FALSE)\n" + code
    (folder / "script.R").write_text(code, "utf-8")
    return ["Rscript", "script.R"] if host == "reticulate" else [sys.executable, "-c", _EMBEDDING]


def run(host, code, folder, **variables):
    """The output of R code, which must end in a clean and silent exit."""
    done = subprocess.run(
        command(host, code, folder),
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout
