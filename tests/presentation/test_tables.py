import subprocess
import sys

import numpy as np
import pytest

from boundfit import InputError, bounds_from_means, elicit
from boundfit.display.plots import plot_data
from tests.presentation.fits import fit

NUMBERS = ["estimate", "lower", "upper", "conf_low", "conf_high"]
PAPER = bounds_from_means(0.06, 0.25, 2, 0.5)


@pytest.mark.parametrize(
    ("name", "kind"), [("plain", "bounds"), ("no_gamma", "sensitivity"), ("dose", "dose")]
)
def test_the_default_kind_suits_the_result(name, kind):
    assert plot_data(fit(name)).kind == kind


@pytest.mark.parametrize("term", ["ratio", "difference", "mean"])
def test_each_row_of_the_forest_is_the_tables_row_under_its_own_heading(term):
    result = fit("subgroups")
    data, tidy = plot_data(result, "bounds", term=term), result.tidy().query("term == @term")
    rows = data.tables["rows"]
    assert len(rows) == len(tidy)
    for row in tidy.itertuples():
        heading = f"band = {row.band}" + (f", antihistamine = {row.level}" * (term == "mean"))
        drawn = rows[(rows["heading"] == heading) & (rows["method"] == row.method)]
        assert list(drawn[NUMBERS].iloc[0]) == [getattr(row, name) for name in NUMBERS]
    assert data.log_axes == ("x" if term == "ratio" else "")


def test_many_comparisons_show_the_narrowest_method_and_can_be_chosen_among():
    result = fit("many_subgroups")
    assert set(plot_data(result).tables["rows"]["method"]) == {"sharp"}
    chosen = plot_data(result, group={"sex": "BOY", "pollution": 1}, method="corollary1")
    wanted = result.tidy().query(
        "sex == 'boy' and pollution == 1 and term == 'ratio' and method == 'corollary1'"
    )
    assert list(chosen.tables["rows"]["upper"]) == list(wanted["upper"])


def test_the_curves_follow_the_closed_forms_through_their_tipping_points():
    data = plot_data(PAPER, "sensitivity")
    loose = data.tables["curves"].query("method == 'corollary1'")
    assert np.allclose(loose["upper"], 0.24 * loose["gamma"] ** 2)
    assert list(data.tables["tipping"]["gamma"]) == pytest.approx([0.24**-0.5, 1 / 0.24])
    for point in data.tables["tipping"].itertuples():
        on_curve = data.tables["curves"].set_index(["series", "gamma"])["upper"]
        assert on_curve[point.series, point.gamma] == pytest.approx(1)
    assert data.tables["marks"].values.tolist() == [["assumed", 2, True]]


def test_a_chosen_subgroups_curve_is_its_own():
    result = fit("subgroups")
    data = plot_data(result, "sensitivity", group="(7.0, inf]", gammas=[1, 1.5, 2], method="sharp")
    table = result.sensitivity([1, 1.5, 2]).query("method == 'sharp' and term == 'ratio'")
    wanted = table[table["band"].map(str) == "(7.0, inf]"]
    assert np.allclose(data.tables["curves"][NUMBERS], wanted[NUMBERS])
    assert "where band = (7.0, inf]" in data.labels["y"]


def test_another_null_moves_the_line_and_the_tipping_point():
    data = plot_data(PAPER, "sensitivity", null=0.6, method="sharp")
    assert (data.null, data.tables["tipping"]["gamma"].item()) == pytest.approx((0.6, 2.5))


def test_benchmarks_are_marked_and_none_is_left_off_silently():
    result = fit("plain")
    strength = result.benchmark()["gamma"].iloc[0]
    marks = plot_data(result, "sensitivity").tables["marks"].set_index("label")["gamma"]
    assert marks.to_dict() == {"sex": strength, "assumed": 2}
    assert len(plot_data(result, "sensitivity", benchmarks=False).tables["marks"]) == 1
    multiples = result.benchmark(times=[2, 20])
    data = plot_data(result, "sensitivity", benchmarks=multiples, gammas=5)
    assert "2 × sex" in set(data.tables["marks"]["label"])
    assert "off the scale: 20 × sex" in data.labels["benchmarks"]
    crowd = result.benchmark(times=np.linspace(0.1, 1, 10))
    assert "2 weaker" in plot_data(result, "sensitivity", benchmarks=crowd).labels["benchmarks"]


@pytest.mark.parametrize(("treated", "control"), [(0.003, 0.001), (0.001, 0.003)])
def test_the_contours_are_ding_and_vanderweeles_factor(treated, control):
    result = bounds_from_means(treated, control, None, 0.5)
    grid = plot_data(result, "contour", gammas=20, exposure_limits=20).tables["grid"]
    gamma, kappa = grid["gamma"], grid["exposure_limit"]
    factor = gamma * kappa / (gamma + kappa - 1)
    assert np.allclose(grid["bound"], 3 / factor if treated > control else factor / 3)
    assert (grid["reached"] == (factor >= 3)).all()
    assert 0 < grid["reached"].mean() < 1


def test_the_contours_do_not_depend_on_the_fits_own_kappa():
    axes = {"gammas": [1, 2, 8], "exposure_limits": [1, 3, 8]}
    limited, free = (plot_data(fit(name), "contour", **axes) for name in ("kappa", "plain"))
    assert limited.tables["grid"].equals(free.tables["grid"])
    assert limited.tables["assumed"][["gamma", "exposure_limit"]].values.tolist() == [[2, 3]]


@pytest.mark.parametrize(
    "said",
    [
        {"risk_ratio": 2.9},
        {"risk_ratio": 3.1},
        {"treatment_odds": 3.1},
        {"odds_ratio": 9, "treatment_odds": 2},
    ],
)
def test_the_assumption_lies_where_the_contours_agree_with_the_verdict(said):
    result = bounds_from_means(0.003, 0.001, elicit(**said), 0.5)
    tables = plot_data(result, "contour").tables
    there = tables["grid"].merge(tables["assumed"])
    assert there["bound"].item() == pytest.approx(result.tidy()["lower"].iloc[-1], rel=1e-4)
    assert there["reached"].item() == ("both a lower and" in " ".join(str(result).split()))


def test_a_dose_curve_has_every_dose_and_a_ratio_marks_its_reference():
    result = fit("dose")
    curves = plot_data(result).tables["curves"]
    means = result.tidy().query("method == 'sharp' and term == 'mean'")
    assert list(curves["dose"]) == [3, 5.5, 8, 11]
    assert np.array_equal(curves[NUMBERS], means[NUMBERS])
    assert list(plot_data(result, term="ratio").tables["reference"]["dose"]) == [3]


def test_overlap_shows_one_propensity_in_each_arm():
    bins = plot_data(fit("learner"), "overlap").tables["bins"]
    assert np.allclose(bins.groupby("series")["share"].sum(), 1)
    centre = (bins["share"] * (bins["low"] + bins["high"]) / 2).groupby(bins["own"]).sum()
    assert centre[True] > centre[False]
    assert set(bins[bins["own"]]["series"]) == {"antihistamine = 1"}


@pytest.mark.parametrize(
    ("name", "kind", "options", "message"),
    [
        ("plain", "countour", {}, "Did you mean 'contour'"),
        ("plain", None, {"trem": "ratio"}, "no option 'trem'. Did you mean 'term'"),
        ("plain", "bounds", {"gammas": 3}, "no option 'gammas'"),
        ("plain", "bounds", {"method": "signed"}, "method must be one of"),
        ("plain", "bounds", {"level": 0}, "is the reference"),
        ("plain", "bounds", {"level": 7}, "not a value"),
        ("plain", "bounds", {"group": "boy"}, "has none"),
        ("plain", "bounds", {"numbers": "no"}, "True or False"),
        ("plain", "sensitivity", {"term": "mean"}, "term must be one of"),
        ("plain", "sensitivity", {"gammas": 1}, "must reach above 1"),
        ("plain", "sensitivity", {"gammas": [0.5, 2]}, "gammas"),
        ("plain", "sensitivity", {"benchmarks": "sx"}, "Did you mean 'sex'"),
        ("plain", "contour", {"exposure_limits": []}, "must reach above 1"),
        ("three_levels", "dose", {}, "one numeric treatment"),
        ("three_levels", "contour", {}, "Choose with level="),
        ("subgroups", "contour", {}, "Choose with group="),
        ("subgroups", "bounds", {"group": {"bnad": 1}}, "Did you mean 'band'"),
        ("many_subgroups", "sensitivity", {}, "8 curves, and has room for 6"),
        ("many_subgroups", "bounds", {"group": "boy"}, "must map"),
        ("outside", "contour", {"exposure_limits": 3}, "target frame"),
    ],
)
def test_bad_options_are_named(name, kind, options, message):
    with pytest.raises(InputError, match=message):
        plot_data(fit(name), kind, **options)


def test_published_figures_say_what_they_lack():
    with pytest.raises(InputError, match="share_treated="):
        plot_data(bounds_from_means(0.06, 0.25), "contour")
    with pytest.raises(InputError, match="needs covariates"):
        plot_data(PAPER, "sensitivity", benchmarks=True)


def test_the_tables_need_no_matplotlib():
    script = (
        "import sys, boundfit; from boundfit.display.plots import plot_data;"
        "plot_data(boundfit.bounds_from_means(0.1, 0.2)); sys.exit('matplotlib' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
