"""The calls to time, written so that Python and R can both evaluate them, and their inputs."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from benchmarks.graph_speed import random_graph
from benchmarks.studies import cohort

ROWS, NODES = 5000, 100
WIDE = 100
FEW = 'c("x0", "x1", "x2", "x3", "x4")'
MAIN = 'treatment="a", bounds=2, seed=1, n_jobs=1'
ONE = 'treatment="a", outcome="event", covariates=c("x0", "x1"), seed=1, n_jobs=1'
FRONT_DOOR = '"a -> m -> far; a <-> far"'
EDGES = '"u -> a; u -> event [lower=0.2, upper=3]; a -> event [lower=1, upper=3]"'


@dataclass(frozen=True)
class Case:
    """`d` is a frame, `ties` its network, `text` a graph's text, `g` that graph, `fit` a fit."""

    name: str
    call: str
    r_peer: str = ""


def main_call(name, outcome="event", covariates=FEW, more="", model=', family="binomial"'):
    more += model
    return Case(
        name, f'confounding_bounds(d, outcome="{outcome}", covariates={covariates}, {MAIN}{more})'
    )


CASES = [
    main_call("the default", model=""),
    main_call("main call"),
    main_call("wide", covariates="c({})".format(", ".join(f'"x{j}"' for j in range(WIDE)))),
    main_call("300 uneven levels", covariates='c("x0", "site")'),
    main_call("rare outcome", outcome="rare"),
    main_call("linear", outcome="weight", model=', family="gaussian"'),
    main_call("many clusters", more=', cluster="home"'),
    main_call("censoring", more=', time="cost", horizon=1'),
    main_call("risk curves", more=', time="cost", horizon=c(0.5, 1, 2)', model=""),
    Case(
        "both edges",
        f"confounding_bounds(d, bounds=elicit(odds_ratio=3, treatment_odds=2), {ONE})",
    ),
    Case("propensity scores", f'confounding_bounds(d, outcome="event", propensity="ps", {MAIN})'),
    main_call("case-control", more=", design=case_control(0.05)", model=""),
    main_call("survey", more=', design=survey("cost", cluster="site", strata="region")', model=""),
    main_call("20 subgroups", more=', by="region"'),
    main_call("learner", model=', learner="auto"'),
    Case("partly observed U", f'confounding_bounds(d, confounder="partial", {ONE})'),
    Case("estimate_edge_bounds", f'estimate_edge_bounds(d, confounder="partial", {ONE})'),
    Case("check_edge_bounds", f"check_edge_bounds(d, {EDGES})"),
    Case(
        "estimate_effect",
        f'estimate_effect(d, {FRONT_DOOR}, treatment=c(a=1), outcome="far", seed=1)',
    ),
    Case("interference, groups", f'interference_effects(d, group="home", {ONE})'),
    Case("interference, network", f'interference_effects(d, network=ties, id="id", {ONE})'),
    Case("sensitivity", f"sensitivity(fit, c{tuple(np.linspace(1, 3, 50).round(3).tolist())})"),
    Case("tipping_point", "tipping_point(fit)"),
    Case("benchmark", "benchmark(fit)"),
    Case("plot", "plot(fit)"),
    Case("report", "report(fit)"),
    Case("to_json, from_json", "from_json(to_json(fit))"),
    Case("bounds_from_means", "tidy(bounds_from_means(0.06, 0.25, 2, 0.5))"),
    Case("e_value", "e_value(3.9, 1.8, 8.7)"),
    Case("elicit", "elicit(odds_ratio=2, baseline_risk=0.1)"),
    Case("simulate_antihistamine", "simulate_antihistamine(rows)"),
    Case("parse_graph", "parse_graph(text)", "dagitty::dagitty(text)"),
    Case(
        "is_separated",
        "is_separated(g, x, others, given)",
        "dagitty::dseparated(dag, x, others, given)",
    ),
    Case("open_path", "open_path(g, x, y)"),
    Case(
        "check_back_door", "check_back_door(g, x, y, given)", "dagitty::isAdjustmentSet(dag, given)"
    ),
    Case(
        "adjustment_sets",
        "adjustment_sets(g, limit=20)",
        "dagitty::adjustmentSets(dag, max.results=20)",
    ),
    Case("path_sign", "path_sign(g, c(x, y))"),
    Case("propagate", "propagate(g, x, y)"),
    Case("confounding_strength", "confounding_strength(g, covariates=given)"),
    Case("project", "project(g)"),
    Case("identify", "identify(g, x, y)"),
    Case("unroll", 'unroll("A -> M -> Y", units, between="A -> Y; Y -- Y")'),
]
FIT = CASES[0].call


def write_inputs(folder, scale):
    rows, rng = ROWS * scale, np.random.default_rng(scale)
    data = cohort(rows, WIDE, seed=scale)
    u = rng.binomial(1, 0.3 + 0.2 * data["a"] + 0.2 * data["event"])
    m = rng.binomial(1, 0.3 + 0.4 * data["a"])
    sizes = 1 / np.arange(1, 301)
    data.assign(
        id=range(rows),
        ps=LogisticRegression().fit(xs := data.filter(like="x"), data["a"]).predict_proba(xs)[:, 1],
        rare=rng.binomial(1, expit(-4.8 + 0.5 * data["x0"])),
        site=np.char.add("s", rng.choice(300, rows, p=sizes / sizes.sum()).astype(str)),
        region=np.char.add("r", rng.integers(20, size=rows).astype(str)),
        home=rng.integers(rows // 4, size=rows),
        u=u,
        partial=np.where(rng.random(rows) < 0.3, u, np.nan),
        m=m,
        far=rng.binomial(1, 0.2 + 0.3 * m + 0.2 * u),
    ).round(6).to_csv(folder / "d.csv", index=False)
    ties = nx.gnm_random_graph(rows, 3 * rows, seed=scale).edges
    pd.DataFrame(list(ties), columns=["source", "target"]).to_csv(folder / "ties.csv", index=False)
    graph = random_graph(NODES * scale, 8 * NODES * scale, seed=scale, latent=5)
    (x,), (y,) = graph.exposure, graph.outcome
    given = [node for node in graph.parents(x) if node not in graph.latent]
    excluded = {*graph.parents(x), *graph.descendants(x), x}
    return {
        "text": graph.to_dagitty(),
        "x": x,
        "y": y,
        "given": given,
        "others": [node for node in graph.nodes if node not in excluded][:5],
        "rows": rows,
        "units": int(10 * scale**0.5),
    }
