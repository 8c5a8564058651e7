"""The printed summary. To accept a change of wording, run with UPDATE_SNAPSHOTS=1."""

import os
from pathlib import Path

import pytest

from boundfit import bounds_from_means
from boundfit.results.stored import from_json
from tests.presentation.fits import CALLS, fit

SNAPSHOTS = Path(__file__).parent / "snapshots"
# Without a bootstrap, so that no change to the resampling can move a digit.
PINNED = ["plain", "no_gamma", "kappa", "subgroups", "three_levels", "joint", "dose", "survey"]


def check_snapshot(name, text):
    file = SNAPSHOTS / f"{name}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        file.write_text(f"{text}\n", encoding="utf-8")
    assert f"{text}\n" == file.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", PINNED)
def test_the_summary_of_a_fit(name):
    check_snapshot(name, repr(fit(name, n_boot=0)))


def test_the_summary_of_the_papers_example():
    check_snapshot("published", repr(bounds_from_means(0.06, 0.25, (1, 2), 0.5)))


def test_the_summary_with_intervals():
    stored = Path(__file__).parents[1] / "results" / "stored_files" / "version1.json"
    check_snapshot("intervals", repr(from_json(stored)))


@pytest.mark.parametrize("name", CALLS)
def test_every_summary_fits_the_terminal(name):
    lines = repr(fit(name)).splitlines()
    assert max(map(len, lines)) <= 80
    assert len(lines) < 70


@pytest.mark.parametrize(
    ("treated", "gamma", "said"),
    [
        (0.06, 2, "lowers the risk"),
        (0.6, 2, "raises the risk"),
        (0.06, 5, "both a lower and a higher risk"),
    ],
)
def test_the_verdict_follows_the_sharp_bounds(treated, gamma, said):
    assert said in " ".join(repr(bounds_from_means(treated, 0.25, gamma, 0.5)).split())


def test_without_a_gamma_the_tipping_point_comes_before_the_table():
    text = repr(fit("no_gamma"))
    assert text.index("Tipping point") < text.index("Risk ratio")
    assert "Corollary 1" not in text


def test_names_stay_text_in_a_notebook():
    html = fit("markup")._repr_html_()
    assert "&lt;b&gt;dose&lt;/b&gt;" in html
    assert "<i>" not in html
