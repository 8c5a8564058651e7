"""Time the graph algorithms on large graphs, and against R's dagitty.

Run as `python -m benchmarks.graph_speed`. The comparison needs `Rscript`, with dagitty, on the
path. Times are the best of three, in processor time.
"""

import itertools
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from boundfit.core.errors import GraphError
from boundfit.graph import (
    Graph,
    adjustment_sets,
    confounding_strength,
    is_separated,
    parse_graph,
    propagate,
)

MOST_SETS = 20
GRAPHS_PER_SIZE = 3
BRIDGES = ["bridge1", "bridge2", "bridge3"]

DAGITTY = """
library(dagitty)
best <- function(call) min(replicate(3, {
  runs <- 0; start <- proc.time()
  repeat {
    call(); runs <- runs + 1
    spent <- sum((proc.time() - start)[1:2])
    if (spent > 0.05) break
  }
  spent / runs
}))
arguments <- commandArgs(TRUE)
for (file in arguments[-1]) {
  graph <- dagitty(paste(readLines(file), collapse = "\\n"))
  x <- exposures(graph); given <- grep("^bridge", names(graph), value = TRUE); y <- "far"
  separated <- function() dseparated(graph, x, y, given)
  sets <- function() adjustmentSets(graph, max.results = as.integer(arguments[1]))
  cat(best(separated), best(sets), as.integer(separated()), length(sets()), "\\n")
}
"""


def seconds(call: Callable[[], object]) -> float:
    """The least processor time that one call takes."""
    times = []
    for _ in range(3):
        runs, start = 0, time.process_time()
        while (spent := time.process_time() - start) < 0.05 or not runs:
            call()
            runs += 1
        times.append(spent / runs)
    return min(times)


def random_graph(nodes: int, edges: int, seed: int, latent: int = 0) -> Graph:
    """A DAG with bounds on every arrow, in which every node is an ancestor of the outcome."""
    rng = np.random.default_rng(seed)
    treatment, outcome = nodes * 3 // 4, nodes - 1
    causes = rng.choice(treatment, 6, replace=False).tolist()
    arrows = {(treatment, outcome), *zip(causes, [treatment, outcome] * 3, strict=True)}
    hidden = rng.choice(treatment, latent, replace=False).tolist()
    arrows.update(itertools.product(hidden, (treatment, outcome)))
    arrows.update((node, int(rng.integers(node + 1, nodes))) for node in range(outcome))
    while len(arrows) < edges:
        tail, head = sorted(rng.integers(nodes, size=2).tolist())
        if tail != head:
            arrows.add((tail, head))
    lowers = rng.choice([1, 1, 0.5, 0.8], len(arrows))
    uppers = rng.uniform(1.01, 2, len(arrows)).round(2)
    bounds = dict(zip(sorted(arrows), zip(lowers, uppers, strict=True), strict=True))
    return Graph(
        bounds,
        nodes=range(nodes),
        exposure=treatment,
        outcome=outcome,
        latent=hidden,
        bounds=bounds,
    )


def ladder(rungs: int) -> Graph:
    """A graph with 2 ** rungs directed paths from A to Y."""
    layers = [["A"], *([f"L{i}", f"R{i}"] for i in range(rungs)), ["Y"]]
    arrows = [arrow for pair in itertools.pairwise(layers) for arrow in itertools.product(*pair)]
    return Graph(arrows, exposure="A", outcome="Y", bounds=dict.fromkeys(arrows, (1, 1.5)))


def bridged_graph(nodes: int, edges: int, seed: int) -> Graph:
    """Two random DAGs, which end in A and in `far`, and share only a few of their earliest causes.

    Those bridges separate the two ends, and a search from either must cover its half to learn so.
    Every back-door path from A to Y crosses both halves.
    """
    rng, size = np.random.default_rng(seed), (nodes - len(BRIDGES) - 1) // 2
    arrows = [("A", "Y"), ("far", "Y")]
    for half, end in enumerate(["A", "far"]):
        inner = random_graph(size, (edges - 2 * len(BRIDGES) - 2) // 2, 2 * seed + half)
        name = {node: f"{end}{node}" for node in inner.nodes} | {inner.outcome[0]: end}
        arrows += [(name[tail], name[head]) for tail, head in inner.directed]
        arrows += [(bridge, name[str(rng.integers(size // 4))]) for bridge in BRIDGES]
    return Graph(arrows, exposure="A", outcome="Y", bounds=dict.fromkeys(arrows, (1, 1.1)))


def ends_separated(graph: Graph | str) -> bool:
    return is_separated(graph, "A", "far", BRIDGES)


def report_scale() -> None:
    print("| graph | parse | separation | propagation | first adjustment set |")
    print("|---|---|---|---|---|")
    for nodes in 5_000, 25_000:
        graph = bridged_graph(nodes, 4 * nodes, seed=0)
        calls = [
            partial(parse_graph, graph.to_dagitty()),
            partial(ends_separated, graph),
            partial(propagate, random_graph(nodes, 4 * nodes, seed=0)),
            partial(adjustment_sets, graph, limit=1),
        ]
        times = " | ".join(f"{seconds(call):.3f} s" for call in calls)
        print(f"| {nodes:,} nodes, {4 * nodes:,} edges | {times} |")
    print(f"| ladder with 2^100 paths | | | {seconds(partial(propagate, ladder(100))):.3f} s | |")


def report_strength() -> None:
    print("\n| confounding_strength, 50 latent nodes | covariates | time | proved best |")
    print("|---|---|---|---|")
    for nodes, edges in [(70, 250), (200, 800), (1_000, 4_000)]:
        graph = random_graph(nodes, edges, seed=1, latent=50)
        for covariates, how in [([], "none"), (None, "chosen")]:
            call = partial(confounding_strength, graph, covariates=covariates)
            name = f"{nodes:,} nodes, {edges:,} edges"
            print(f"| {name} | {how} | {seconds(call):.3f} s | {call().optimal} |")


def report_refusals() -> None:
    def refuse(text: str) -> None:
        try:
            parse_graph(text)
        except GraphError:
            return
        raise AssertionError("The text was accepted.")

    group = "{" + " ".join(f"n{i}" for i in range(10_000)) + "}"
    texts = {
        "50 million characters": "a -> b " * 7_200_000,
        "a million nested braces": "{" * 1_000_000,
        "groups that make 100 million edges": f"{group} -> {group}",
    }
    print("\n| refused text | time |\n|---|---|")
    for name, text in texts.items():
        print(f"| {name} | {seconds(partial(refuse, text)):.3f} s |")


def dagitty_results(graphs: list[Graph]) -> np.ndarray:
    """For each graph, dagitty's two times, its verdict on separation and its count of sets."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "times.R")
        script.write_text(DAGITTY)
        files = [Path(folder, f"{index}.txt") for index in range(len(graphs))]
        for file, graph in zip(files, graphs, strict=True):
            file.write_text(graph.to_dagitty() + "\n")
        output = subprocess.check_output(["Rscript", script, str(MOST_SETS), *files], text=True)
    return np.loadtxt(output.splitlines(), ndmin=2)


def report_dagitty() -> None:
    print(
        f"\n| nodes | task (up to {MOST_SETS} sets) | dagitty | boundfit | ratio | with parsing |"
    )
    print("|---|---|---|---|---|---|")
    for nodes in (30, 100, 500):
        drawn = [bridged_graph(nodes, 2 * nodes, seed) for seed in range(GRAPHS_PER_SIZE)]
        graphs = [Graph(g.directed, exposure=g.exposure, outcome=g.outcome) for g in drawn]
        theirs = dagitty_results(graphs)
        tasks = {
            "separation": ends_separated,
            "adjustment sets": partial(adjustment_sets, limit=MOST_SETS),
        }
        for column, (task, call) in enumerate(tasks.items()):
            counts = [len(call(graph)) if column else call(graph) for graph in graphs]
            assert counts == theirs[:, 2 + column].tolist(), "The answers differ."
            ours = np.mean([seconds(partial(call, graph)) for graph in graphs])
            parsing = np.mean([seconds(partial(call, graph.to_dagitty())) for graph in graphs])
            peer = theirs[:, column].mean()
            print(
                f"| {nodes} | {task} | {peer * 1e3:.2f} ms | {ours * 1e3:.3f} ms "
                f"| {peer / ours:.0f}x | {peer / parsing:.1f}x |"
            )


if __name__ == "__main__":
    report_scale()
    report_strength()
    report_refusals()
    if shutil.which("Rscript"):
        report_dagitty()
    else:
        print("\nRscript is not on the path, so dagitty was not timed.")
