import numpy as np
import pytest
from matplotlib import pyplot

from boundfit import InputError, bounds_from_means
from boundfit.display.plots import plot_data
from boundfit.render.styling import RatioLocator, shown
from tests.presentation.fits import fit

PAPER = bounds_from_means(0.06, 0.25, 2, 0.5)


@pytest.mark.parametrize(
    ("name", "kind", "options", "scales"),
    [
        ("graph", "bounds", {}, ("log", "linear")),
        ("joint", "bounds", {"term": "difference"}, ("linear", "linear")),
        ("partly_observed", "bounds", {"term": "mean"}, ("linear", "linear")),
        ("no_gamma", "sensitivity", {}, ("log", "log")),
        ("no_intervals", "sensitivity", {"term": "difference"}, ("log", "linear")),
        ("joint", "sensitivity", {"method": ["sharp", "corollary1"]}, ("log", "log")),
        ("kappa", "contour", {"term": "difference"}, ("linear", "linear")),
        ("no_intervals", "contour", {}, ("linear", "linear")),
        ("dose", "dose", {"term": "ratio"}, ("linear", "log")),
        ("learner", "overlap", {}, ("linear", "linear")),
    ],
)
def test_each_picture_fits_its_figure_with_ratios_on_a_log_axis(name, kind, options, scales):
    ax = fit(name).plot(kind, **options)
    ax.figure.canvas.draw()
    assert (ax.get_xscale(), ax.get_yscale()) == scales
    drawn, page = ax.get_tightbbox(), ax.figure.bbox.padded(3)
    assert page.contains(*drawn.min)
    assert page.contains(*drawn.max)
    assert not ax.get_legend().get_window_extent().overlaps(ax.xaxis.label.get_window_extent())


def test_the_bars_are_the_papers_bounds_beside_their_names():
    ax = PAPER.plot()
    names = [label.get_text() for label in ax.get_yticklabels()]
    bars = {
        names[bar.get_ydata()[0]]: list(bar.get_xdata()) for bar in ax.lines if bar.get_lw() > 5
    }
    assert bars == {
        "Corollary 1": pytest.approx([0.06, 0.96]),
        "sharp": pytest.approx([0.12, 0.48]),
    }


def test_methods_differ_in_dash_and_tipping_points_are_dotted():
    ax = PAPER.plot("sensitivity")
    curves = [line for line in ax.lines if len(line.get_xdata()) > 2]
    assert len({line.get_linestyle() for line in curves}) == 2
    dots = [line.get_xydata()[0] for line in ax.lines if line.get_marker() == "o"]
    assert np.allclose(dots, [(0.24**-0.5, 1), (1 / 0.24, 1)])


def test_the_bold_contour_passes_through_the_e_value():
    result, axes = (
        bounds_from_means(0.0039, 0.001, None, 0.5),
        {"gammas": 20, "exposure_limits": 20},
    )
    ax, grid = result.plot("contour", **axes), plot_data(result, "contour", **axes).tables["grid"]
    (bold,) = (lines for lines in ax.collections if list(getattr(lines, "levels", ())) == [1])
    x, y = bold.get_paths()[0].vertices.T
    across, up = grid.drop_duplicates("x"), grid.drop_duplicates("y")
    height = np.interp(np.interp(7.263, across.gamma, across.x), np.sort(x), y[np.argsort(x)])
    assert np.interp(height, up.y, up.exposure_limit) == pytest.approx(7.263, rel=0.03)


def test_crowded_benchmarks_get_labels_that_are_apart_and_in_order():
    result = fit("plain")
    ax = result.plot("sensitivity", benchmarks=result.benchmark(times=np.linspace(1, 1.01, 6)))
    spots = np.array([label.xyann[0] for label in ax.texts])
    assert len(spots) == 7
    assert np.diff(spots).min() > 0.05
    assert 0 <= spots[0] < spots[-1] <= 1


def test_it_draws_on_the_callers_axes_and_opens_no_other_figure():
    _, axes = pyplot.subplots(1, 2)
    assert PAPER.plot(ax=axes[1]) is axes[1]
    assert (len(pyplot.get_fignums()), len(axes[0].lines)) == (1, 0)
    with pytest.raises(InputError, match="one matplotlib Axes"):
        PAPER.plot(ax=axes)


def test_a_refused_plot_leaves_no_figure_open():
    with pytest.raises(InputError):
        PAPER.plot("overlap")
    assert not pyplot.get_fignums()


def test_names_stay_text_and_long_ones_keep_their_ends():
    assert shown("cost in $ per $\x00") == r"cost in \$ per \$ "
    assert shown("a" * 100 + " = 2", 20).endswith("a = 2")
    assert shown("Risk ratio, treatment = 1 vs 0", 25, lines=2) == "Risk ratio,\ntreatment = 1 vs 0"


@pytest.mark.parametrize("limits", [(0.99, 1.02), (0.5, 2), (0.05, 1.1), (0.003, 12), (1e-6, 1e6)])
def test_a_ratio_axis_has_a_few_ticks_and_one_of_them_is_one(limits):
    ticks = [tick for tick in RatioLocator().tick_values(*limits) if limits[0] <= tick <= limits[1]]
    assert 3 <= len(ticks) <= 9
    assert np.isclose(ticks, 1).any()
