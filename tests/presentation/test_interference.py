import networkx as nx
import numpy as np
import pytest
from matplotlib import pyplot

from benchmarks import interference_worlds as worlds
from boundfit.api.interference import interference_effects
from boundfit.core.errors import InputError

GROUPS = worlds.households(200, [2, 3, 5], np.random.default_rng(0))


def fit(data=GROUPS, **options):
    return interference_effects(data, **{"treatment": "a", "outcome": "y", "seed": 0} | options)


def words(result):
    assert max(map(len, repr(result).splitlines())) <= 80
    return " ".join(repr(result).split())


def test_a_summary_of_groups_states_the_design_the_assumption_and_the_bounds():
    result = fit(group="group", covariates="x", bounds=1.5, n_boot=200)
    sharp = result.tidy().iloc[6]
    for phrase in [
        "Effect of a (1 vs 0) on the risk of y = 1",
        "200 groups by group, of 2 to 5 people",
        "with their product; adjusted for x",
        "at most 1.5-fold",
        "50% treated vs 0%",
        f"sharp {sharp['conf_low']:.3f} {sharp['lower']:.3f} {sharp['upper']:.3f}",
        "200 resamplings of whole groups",
    ]:
        assert phrase in words(result)
    assert "Caution" not in words(result)
    assert "95%" not in words(fit(group="group", n_boot=0))


def test_a_summary_of_a_network_reports_the_simulation_error_apart():
    world = worlds.World(worlds.graph_of("hubs", 400), theta=0.2, mediated=True)
    nx.set_edge_attributes(world.graph, 2, "weight")
    data = next(world.samples(1, np.random.default_rng(0)))
    text = words(fit(data, network=world.graph, mediator="m"))
    for phrase in [
        "weights are not used",
        "auto-logistic by pseudo-likelihood, m on own a",
        "acts only through own m",
        "95% high simulation error",
        "neighbour sandwich",
    ]:
        assert phrase in text


def test_a_share_that_no_group_comes_near_is_flagged():
    rng = np.random.default_rng(0)
    data = worlds.households(30, [40], rng).assign(a=rng.integers(2, size=1200))
    assert "with 0% treated, 100% of people" in words(fit(data, group="group", n_boot=0))
    assert "Caution" not in words(fit(data, group="group", n_boot=0, reference_share=0.45))


def test_the_plot_draws_the_tables_numbers_against_the_share():
    result = fit(GROUPS.rename(columns={"y": "$y_$"}), outcome="$y_$", group="group", bounds=1.2)
    ax = result.plot(shares=[0.8, 0.2], terms="overall", ax=pyplot.subplots()[1])
    table = result.at([0.2, 0.8]).tidy().query("method == 'sharp' and term == 'overall'")
    assert ax.lines[-1].get_xydata() == pytest.approx(table[["share", "estimate"]].to_numpy())
    bars = [np.array(bar.get_segments())[..., 1] for bar in ax.collections]
    assert np.hstack(bars) == pytest.approx(table[["lower", "upper", "conf_low", "conf_high"]])
    ax.figure.canvas.draw()
    labels = [text.get_text() for text in result.plot().get_legend().get_texts()]
    assert labels == ["direct", "spillover", "overall", "sharp bounds, Γ = 1.2", "95% interval"]
    with pytest.raises(InputError, match="Did you mean 'spillover'"):
        result.plot(terms="spill over")
