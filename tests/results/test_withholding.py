from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from boundfit import NotEstimableError, from_json
from tests.helpers import NUMBERS, run


def study(sizes, shift=0, **description):
    """A model of each cell's own mean. `shift` moves the outcomes in cells of under five."""
    rng = np.random.default_rng(0)
    cells = [(f"s{g}", a, n) for g, row in enumerate(sizes) for a, n in enumerate(row)]
    d = pd.DataFrame([cell for cell in cells for _ in range(cell[2])], columns=["site", "a", "n"])
    d["y"] = rng.uniform(10, 20, len(d)) + d["a"] + shift * (d["n"] < 5)
    by = {"by": "site"} if len(sizes) > 1 else {}
    fit = run(d, family="gaussian", **by)
    return replace(fit, description=replace(fit.description, sizes=sizes, **description))


@pytest.mark.parametrize(
    ("sizes", "groups", "levels"),
    [
        (((30, 5), (30, 2), (30, 30)), [("s0",), ("s2",)], (0, 1)),
        (((30, 4, 30),), [()], (0, 2)),
        (((30, 3, 30), (30, 3, 30), (4, 30, 30)), [("s0",), ("s1",)], (0, 2)),
    ],
)
def test_a_shared_file_does_not_depend_on_a_small_cells_outcomes(sizes, groups, levels):
    fit, other = study(sizes), study(sizes, shift=700)
    assert other.tidy()["estimate"].max() > 700
    assert fit.report() == other.report()
    assert "fewer than five people in an arm are withheld" in fit.report(format="markdown")
    stored = from_json(other.to_json())
    assert (list(stored.description.groups), stored.description.levels) == (groups, levels)
    assert "withheld" in str(stored)
    assert not stored.description.sizes
    keys = [*fit.description.by, "method", "term", "level"]
    expected = stored.tidy()[keys].merge(fit.tidy(), on=keys)
    np.testing.assert_allclose(stored.tidy()[NUMBERS], expected[NUMBERS], atol=1e-7)


def test_sentences_about_a_withheld_cell_go_with_it_but_a_doubt_remains():
    texts = ("The mean is 17 where site = s1.", "It is 18 where site = s10.")
    about = from_json(study(((9, 9), (9, 2)), notes=texts, doubts=texts[:1]).to_json()).description
    assert texts[1] in about.notes
    assert len(about.doubts) == 1
    assert "17" not in " ".join(about.notes + about.doubts)


def test_nothing_is_written_if_every_comparison_is_withheld(tmp_path):
    fit = study(((30, 3),))
    for write, name in ((fit.to_json, "a.json"), (fit.report, "a.html")):
        with pytest.raises(NotEstimableError, match="fewer than 5 people"):
            write(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_covariate_with_a_rare_label_has_no_benchmark_in_the_report():
    rng = np.random.default_rng(0)
    d = pd.DataFrame({"a": np.arange(200) % 2, "x": rng.random(200), "y": rng.uniform(1, 2, 200)})
    d = d.assign(job=np.where(d.index < 2, "judge", "other"), y=d["y"] * (1 + 76 * (d.index < 2)))
    fit = run(d, covariates=["job", "x"], family="poisson")
    assert set(fit.benchmark()["covariate"]) == {"job", "x"}
    text = fit.report(format="markdown")
    assert "Benchmarks for job are withheld" in text
    assert "| x |" in text
    assert "| job |" not in text
