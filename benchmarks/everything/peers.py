"""What other Python packages take for the nearest job, by case. Each gives seconds."""

import warnings
from functools import partial

import networkx as nx

from benchmarks.bootstrap_speed import LOOPS, loop_time
from benchmarks.everything.cases import WIDE
from benchmarks.studies import best_time

FEW = [f"x{j}" for j in range(5)]


def loop(formula, family="binomial"):
    def seconds(inputs):
        return loop_time(inputs["d"], "a", formula, family, next(iter(LOOPS[family].values())))

    return seconds


def timed(job):
    return lambda inputs: best_time(partial(job, inputs), 2)


def delta_method(inputs):
    import marginaleffects
    import statsmodels.formula.api as smf

    data = inputs["d"][["event", "a", *FEW]]
    model = smf.logit(f"event ~ a + {' + '.join(FEW)}", data).fit(disp=0)
    for comparison in ("difference", "ratioavg"):
        marginaleffects.avg_comparisons(model, variables="a", comparison=comparison)


def closed_form(inputs):
    import sensemakr
    import statsmodels.formula.api as smf

    model = smf.ols(f"weight ~ a + {' + '.join(FEW)}", inputs["d"]).fit()
    sensemakr.Sensemakr(model, treatment="a")


def boosting(inputs):
    import doubleml
    from sklearn.ensemble import HistGradientBoostingClassifier as Boosting

    data = doubleml.DoubleMLData(inputs["d"][["event", "a", *FEW]], "event", "a")
    doubleml.DoubleMLIRM(data, Boosting(), Boosting()).fit().sensitivity_analysis()


def separation(inputs):
    graph = nx.DiGraph(inputs["g"].directed)
    sets = {inputs["x"]}, set(inputs["others"]), set(inputs["given"])
    return best_time(partial(nx.is_d_separator, graph, *sets))


PEERS = {
    "main call": {
        "statsmodels loop": loop(f"event ~ a + {' + '.join(FEW)}"),
        "marginaleffects, no bootstrap": timed(delta_method),
    },
    "wide": {"statsmodels loop": loop("event ~ a + " + " + ".join(f"x{j}" for j in range(WIDE)))},
    "rare outcome": {"statsmodels loop": loop(f"rare ~ a + {' + '.join(FEW)}")},
    "linear": {
        "statsmodels loop": loop(f"weight ~ a + {' + '.join(FEW)}", "gaussian"),
        "PySensemakr, no bootstrap": timed(closed_form),
    },
    "20 subgroups": {"statsmodels loop": loop(f"event ~ a * region + {' + '.join(FEW)}")},
    "learner": {"DoubleML, boosting": timed(boosting)},
    "is_separated": {"networkx": separation},
}


def peer_times(name, inputs):
    with warnings.catch_warnings(action="ignore"):
        return {peer: seconds(inputs) for peer, seconds in PEERS.get(name, {}).items()}
