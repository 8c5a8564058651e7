from itertools import pairwise

import pandas as pd

from boundfit.api.identified import estimate_effect
from boundfit.graph import Graph
from boundfit.graph.identification import factorise, identify, unroll
from tests.graph.identification.models import TWELVE

TRIAL = pd.DataFrame({"A": [0, 0, 1, 1], "Y": ["no", "yes"] * 2, "count": [30, 10, 10, 30]})


def trial(data=TRIAL, treatment="A", **options):
    return estimate_effect(
        data,
        Graph([(treatment, "Y")]),
        treatment={treatment: 1},
        reference={treatment: 0},
        outcome="Y",
        frequency="count",
        **options,
    )


def test_a_refusal_says_what_blocks_the_effect_and_what_would_bound_it():
    assert repr(identify("U [latent]; U -> {A M}; A -> M -> Y", "A", "Y")).splitlines() == [
        "The effect of A on Y is not identified.",
        "Blocked: by the district {M}. Hidden common causes tie it to A, which also",
        "         affects it.",
        "Bounds:  limits on U -> M would bound the effect. Write your own limits as in",
        "         U -> M [lower=1, upper=2], limit the arrows from M onwards too; then",
        "         call confounding_bounds(data, graph=...).",
    ]


def test_an_effects_summary():
    assert repr(trial(n_boot=0)).splitlines() == [
        "Effect of A on the risk of Y = yes, 80 observations",
        "Formula: p(Y | do(a)) = p(Y | a)",
        "Model:   none; the formula uses observed frequencies",
        "Design:  frequency 'count'",
        "Assumed: the graph is right: it lacks no edge and no common cause",
        "",
        "Risk          estimate",
        "  A = 1          0.750",
        "  A = 0          0.250",
        "  difference     0.500",
        "  ratio           3.00",
    ]


def test_summaries_fit_a_screen():
    names = [f"variable_{index}" for index in range(300)]
    group = unroll("A -> M -> Y; A <-> Y", 30, between="M -- M; A -> Y")
    long = "a treatment whose name is really much longer than any name should ever be"
    results = [
        *(identify(*question) for question in TWELVE.values()),
        identify(Graph(pairwise(names), pairwise(names)), names[0], names[-1]),
        identify(group, [f"A{unit + 1}" for unit in range(30)], "Y1"),
        factorise(group),
        trial(TRIAL.rename(columns={"A": long}), long, seed=0),
    ]
    for result in results:
        lines = repr(result).splitlines()
        assert max(map(len, lines)) <= 80 and len(lines) < 70


def test_the_plot_shows_each_mean_with_its_interval():
    fit = trial(TRIAL.rename(columns={"A": "$A$"}), "$A$", seed=0)
    ax = fit.plot()
    assert list(ax.lines[0].get_xdata()) == [mean.estimate for mean in fit.means]
    assert tuple(ax.collections[0].get_segments()[0][:, 0]) == fit.interval
    assert ax.get_yticklabels()[0].get_text() == r"\$A\$ = 1"
