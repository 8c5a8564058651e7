"""Time `identify` against y0 on the same random graphs, and alone on graphs of 2,000 nodes.

Both packages start from a graph that is already built, and both build the formula.
"""

import inspect
import sys
import time
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from y0.algorithm.identify import identify_outcomes
from y0.dsl import Variable
from y0.graph import NxMixedGraph

from boundfit.graph import Graph
from boundfit.graph.identification import identify

Question = tuple[Graph, str, str]


def names_of(size: int) -> list[str]:
    return [f"V{index}" for index in range(size)]


def random_question(rng: np.random.Generator, size: int, arcs_a_node: float) -> Question:
    """Each node has up to two parents among the six before it, and the last is the outcome.

    The treatment is one of its earliest causes, and is confounded, but not with its own children:
    so no edge or two can settle the question.
    """
    names = names_of(size)
    arrows = [
        (names[parent], names[child])
        for child in range(1, size)
        for parent in rng.integers(max(child - 6, 0), child, 2)
    ]
    arcs = [rng.choice(names, 2, replace=False).tolist() for _ in range(int(arcs_a_node * size))]
    graph = Graph(arrows, arcs, nodes=names)
    causes = set(graph.ancestors(names[-1]))
    for name in names[: size // 3]:
        confounded = causes.intersection(graph.sibling_map[name])
        if name in causes and confounded and confounded.isdisjoint(graph.child_map[name]):
            return graph, name, names[-1]
    return random_question(rng, size, arcs_a_node)


def seconds(call: Callable[[], object], repeats: int) -> float:
    """The least processor time of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def against_y0(size: int, count: int, identified: bool) -> str:
    rng = np.random.default_rng(size)
    questions: list[Question] = []
    while len(questions) < count:
        question = random_question(rng, size, 0.3 if identified else 0.8)
        if identify(*question).identified == identified:
            questions.append(question)
    theirs = [
        (
            NxMixedGraph.from_str_edges(graph.nodes, graph.directed, graph.bidirected),
            Variable(treatment),
            Variable(outcome),
        )
        for graph, treatment, outcome in questions
    ]
    verdicts: list[bool] = []
    ours = seconds(lambda: [identify(*question).formula for question in questions], 3)
    y0 = seconds(
        lambda: verdicts.extend(identify_outcomes(*each) is not None for each in theirs),
        3 if size < 200 else 1,
    )
    assert set(verdicts) == {identified}
    each = 1000 / count
    verdict = "identified" if identified else "refused"
    return (
        f"| {size} | {count} {verdict} | {ours * each:.3f} | {y0 * each:.2f} | {y0 / ours:.0f}x |"
    )


def large_questions(size: int) -> dict[str, Question]:
    names = names_of(size)
    first, last = names[0], names[-1]
    links = list(pairwise(names))
    rng = np.random.default_rng(size)
    return {
        "a chain": (Graph(links), first, last),
        "a front-door chain": (Graph(links, [(first, last)]), first, last),
        "one district, refused": (Graph(links, links), first, last),
        "two interleaved districts": (
            Graph(links, zip(names, names[2:], strict=False)),
            first,
            last,
        ),
        "one block": (Graph(links[:1], undirected=links[1:]), first, last),
        "back-door, all covariates": (
            Graph([(first, last), *((c, v) for c in names[1:-1] for v in (first, last))]),
            first,
            last,
        ),
        "random, 0.3 <-> a node": random_question(rng, size, 0.3),
        "random, 0.8 <-> a node": random_question(rng, size, 0.8),
    }


def alone(label: str, question: Question) -> str:
    start = time.process_time()
    result = identify(*question)
    decided = time.process_time()
    symbols = f"{result.formula.right.size:,}" if result.formula else "not identified"
    return f"| {label} | {decided - start:.3f} | {time.process_time() - decided:.3f} | {symbols} |"


def main() -> None:
    print("| nodes | questions | boundfit, ms each | y0, ms each | faster by |")
    print("|---|---|---|---|---|")
    for size, count in [(10, 200), (50, 30), (200, 6)]:
        for identified in (True, False):
            print(against_y0(size, count, identified), flush=True)
    print("\n| 2,000 nodes, with 50 stack frames to use | verdict, s | formula, s | symbols |")
    print("|---|---|---|---|")
    questions = large_questions(2000)
    sys.setrecursionlimit(len(inspect.stack()) + 50)
    for label, question in questions.items():
        print(alone(label, question), flush=True)


if __name__ == "__main__":
    main()
