"""Ask R's dagitty the questions that boundfit answers about a graph, and compare."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from boundfit.core.errors import GraphError
from boundfit.core.text import paragraph
from boundfit.graph import Graph, adjustment_sets, as_graph, check_back_door, is_separated
from boundfit.graph.core import ROLES
from boundfit.graph.edges import DIRECTED
from boundfit.graph.names import BEYOND_DAGITTY, Nodes
from boundfit.graph.question import Question, ask, joined
from boundfit.rsession.embedded import callback
from boundfit.rsession.session import ask_r
from boundfit.rsession.wire import simple

# dagitty parses the graph afresh for every question, so larger jobs are sampled.
MOST_NODES = 1_000
_MOST_ANCESTRIES = 12
_SEPARATIONS = 18
_MOST_SETS = 200
_SAMPLED_SETS = 5
_MOST_PRINTED = 10
# R's dagitty reads these names back as numbers.
_NUMBERS = {"NA", "NaN", "Inf", "-Inf"}


class Answers(NamedTuple):
    """One question, and what each program says."""

    check: str
    question: str
    boundfit: str
    dagitty: str


class _Asked(NamedTuple):
    """A question for `ask_dagitty` in R/R/dagitty.R, with our own answer."""

    check: str
    question: str
    request: dict[str, Any]
    ours: Any


@dataclass(frozen=True, repr=False)
class CrossCheck:
    """Whether dagitty gives the same answers as boundfit about a graph.

    Attributes
    ----------
    differences
        A table with the columns `check`, `question`, `boundfit` and `dagitty`; empty if they agree.
    asked
        How many questions each check put.
    skipped
        What could not be compared, and why.
    version
        dagitty's version.
    """

    differences: pd.DataFrame
    asked: dict[str, int]
    skipped: tuple[str, ...]
    version: str

    @property
    def agrees(self) -> bool:
        """Whether every answer was the same."""
        return self.differences.empty

    @property
    def sentence(self) -> str:
        """The verdict, for a summary."""
        if self.agrees:
            return f"dagitty {self.version} agrees on {joined(self.asked)}."
        checks = joined(self.differences["check"].unique())
        return f"dagitty {self.version} disagrees on {checks}."

    def tidy(self) -> pd.DataFrame:
        """The table of differences."""
        return self.differences.copy()

    def __repr__(self) -> str:
        lines = [paragraph(" ".join([self.sentence, *self.skipped]))]
        for row in self.differences.head(_MOST_PRINTED).itertuples():
            text = f"{row.question}: boundfit says {row.boundfit}, and dagitty {row.dagitty}."
            lines.append(paragraph(text, " "))
        if len(self.differences) > _MOST_PRINTED:
            lines.append(f"tidy() has all {len(self.differences):,} differences.")
        return "\n".join(lines)


def cross_check(
    graph: Graph | str,
    *,
    treatment: Nodes | None = None,
    outcome: Nodes | None = None,
    covariates: Nodes | None = None,
) -> CrossCheck:
    """Compare boundfit with R's dagitty on parsing, ancestors, separation and adjustment.

    Separation is compared for a repeatable sample of questions, and in a graph of more than twelve
    nodes the ancestors are sampled too. dagitty does not condition on `[selected]` nodes, so they
    are given to it as adjusted for.

    Parameters
    ----------
    graph
        A graph, or its text. With `--` edges, which mean something else to dagitty, only parsing
        and ancestors are compared.
    treatment, outcome
        One node or several; by default, those marked `[exposure]` and `[outcome]`. Without them,
        adjustment is not compared.
    covariates
        The set whose validity is compared; by default, the nodes marked `[adjusted]`.

    Returns
    -------
    CrossCheck
        With `agrees`, and a table of any `differences`.

    Examples
    --------
    >>> cross_check("A <- C -> Y; A -> Y", treatment="A", outcome="Y").agrees  # doctest: +SKIP
    True
    """
    graph = as_graph(graph)
    if not 0 < len(graph.nodes) <= MOST_NODES:
        raise GraphError(
            f"A cross-check takes from 1 to {MOST_NODES:,} nodes, not {len(graph.nodes):,}."
        )
    rng = np.random.default_rng(0)
    named = any(nodes is not None for nodes in (treatment, outcome, covariates))
    marked = bool(graph.exposure and graph.outcome and not graph.undirected)
    question = ask(graph, treatment, outcome) if named or marked else None
    used = () if question is None else question.covariates(covariates)
    skipped = []
    if stand_ins := _stand_ins(graph):
        skipped.append(
            f"dagitty cannot hold a node named {joined(stand_ins)}, so it was given "
            f"{joined(stand_ins.values())}."
        )
        graph, used = _renamed(graph, stand_ins), _with(stand_ins, used)
        if question is not None:
            ends = _with(stand_ins, question.treatment), _with(stand_ins, question.outcome)
            question = ask(graph, *ends)
    questions = [*_parsing(graph), *_ancestors(graph, question, rng)]
    if graph.undirected:
        skipped.append("Nothing else was compared, as dagitty reads -- as an unknown direction.")
    else:
        questions += _separation(graph, rng)
        if question is None:
            skipped.append("Adjustment was not compared, as no treatment and outcome were given.")
        else:
            questions += [
                *_minimal_sets(question, skipped),
                *_validity(question, used, skipped),
            ]
    reply = ask_r("dagitty", callback(), questions=[asked.request for asked in questions])
    answers = [
        Answers(asked.check, asked.question, _worded(asked.ours), _worded(theirs))
        for asked, theirs in zip(questions, map(_read, questions, reply["answers"]), strict=True)
        if asked.ours != theirs
    ]
    return CrossCheck(
        pd.DataFrame(answers, columns=Answers._fields),
        dict(Counter(asked.check for asked in questions)),
        tuple(skipped),
        simple(reply["version"]),
    )


def _stand_ins(graph: Graph) -> dict[str, str]:
    def unused(name: str) -> str:
        return unused(f"{name}.") if name in graph.nodes else name

    return {n: unused(n) for n in graph.nodes if n in _NUMBERS or BEYOND_DAGITTY.fullmatch(n)}


def _with(stand_ins: dict[str, str], nodes: Iterable[str]) -> tuple[str, ...]:
    return tuple(stand_ins.get(node, node) for node in nodes)


def _renamed(graph: Graph, stand_ins: dict[str, str]) -> Graph:
    kinds = (graph.directed, graph.bidirected, graph.undirected)
    edges: list[Any] = [[_with(stand_ins, pair) for pair in pairs] for pairs in kinds]
    marks: dict[str, Any] = {n: _with(stand_ins, getattr(graph, n)) for n in ("nodes", *ROLES)}
    return Graph(*edges, **marks)


def _parsing(graph: Graph) -> Iterator[_Asked]:
    text = graph.to_dagitty()
    parts: dict[str, Iterable[Any]] = {"nodes": graph.nodes, "edges": map(_edge, graph.edges)}
    parts |= {role: getattr(graph, role) for role in ("exposure", "outcome", "latent", "adjusted")}
    for part, ours in parts.items():
        label = f"The {part}" if part in ("nodes", "edges") else f"The [{part}] nodes"
        yield _Asked("parsing", label, {"ask": part, "graph": text}, frozenset(ours))


def _ancestors(graph: Graph, question: Question | None, rng: Any) -> Iterator[_Asked]:
    first = () if question is None else question.treatment + question.outcome
    nodes = list(dict.fromkeys([*first, *_shuffled(graph.nodes, rng)]))[:_MOST_ANCESTRIES]
    text = graph.to_dagitty()
    for node in nodes:
        request = {"ask": "ancestors", "graph": text, "node": node}
        ours = frozenset(graph.ancestors(node))
        yield _Asked("ancestors", f"The ancestors of {node}", request, ours)


def _separation(graph: Graph, rng: Any) -> Iterator[_Asked]:
    free = [node for node in graph.nodes if node not in graph.selected]
    text = graph.with_roles(selected=[], adjusted=[]).to_dagitty()
    for x, y, given in dict.fromkeys(_separation_samples(graph, free, rng)):
        held = (*sorted(given), *graph.selected)
        request = {"ask": "separated", "graph": text, "node": x, "other": y, "given": held}
        label = f"Whether {x} and {y} are separated given {_worded(given)}"
        yield _Asked("separation", label, request, is_separated(graph, x, y, given))


def _separation_samples(
    graph: Graph, free: list[str], rng: Any
) -> Iterator[tuple[str, str, frozenset[str]]]:
    """Pairs with no edge, if possible, given sets that are likely to change the answer."""
    for turn in range(_SEPARATIONS if len(free) > 1 else 0):
        x, *others = _shuffled(free, rng)
        adjacent = {*graph.parents(x), *graph.children(x), *graph.siblings(x)}
        y = next((node for node in others if node not in adjacent), others[0])
        others.remove(y)
        some = set(others[: rng.integers(len(others) + 1)])
        parents = set(graph.parents([x, y])).intersection(others)
        given = [some, parents, parents.symmetric_difference(others[:1])][turn % 3]
        yield x, y, frozenset(given)


def _minimal_sets(question: Question, skipped: list[str]) -> Iterator[_Asked]:
    graph = question.graph
    sets = adjustment_sets(graph, question.treatment, question.outcome, limit=_MOST_SETS)
    check = "minimal adjustment sets"
    if not sets.complete:
        skipped.append(
            f"There are over {_MOST_SETS} minimal sets, so dagitty was asked only whether "
            f"{_SAMPLED_SETS} of them are valid."
        )
        yield from (_is_valid(question, check, nodes, True) for nodes in sets[:_SAMPLED_SETS])
        return
    held = {*graph.adjusted, *graph.selected}
    plain = graph.with_roles(
        selected=[], adjusted=held, latent=set(graph.latent).difference(held), **_roles(question)
    )
    request = {"ask": "sets", "graph": plain.to_dagitty(), "most": _MOST_SETS + 1}
    ours = frozenset(nodes.union(graph.selected) for nodes in sets)
    yield _Asked(check, "The minimal adjustment sets", request, ours)


def _validity(
    question: Question, covariates: Iterable[str], skipped: list[str]
) -> Iterator[_Asked]:
    """Of the covariates; and of them with the latent nodes, which is what the bounds rest on."""
    graph, ends = question.graph, (question.treatment, question.outcome)
    used = frozenset(covariates)
    hidden = set(graph.latent).difference(question.affected(), question.outcome)
    for nodes in dict.fromkeys([used, used | hidden]):
        verdict = check_back_door(graph, *ends, nodes)
        # dagitty uses the adjustment criterion, which only here admits more than the back door.
        if verdict.holds or (len(question.treatment) == 1 and not verdict.descendants):
            yield _is_valid(question, "whether the covariates suffice", nodes, verdict.holds)
        elif nodes == used:
            skipped.append(
                "The covariates fail the back-door criterion, and were not compared, as dagitty's "
                "criterion is wider for several treatments or a covariate that follows treatment."
            )


def _is_valid(question: Question, check: str, nodes: frozenset[str], ours: bool) -> _Asked:
    graph = question.graph
    plain = graph.with_roles(selected=[], adjusted=[], latent=[], **_roles(question))
    given = tuple(sorted(nodes.union(graph.selected)))
    request = {"ask": "valid", "graph": plain.to_dagitty(), "given": given}
    return _Asked(check, f"Whether {_worded(nodes)} is an adjustment set", request, ours)


def _roles(question: Question) -> dict[str, Any]:
    return {"exposure": question.treatment, "outcome": question.outcome}


def _shuffled(nodes: Any, rng: Any) -> list[str]:
    return [nodes[position] for position in rng.permutation(len(nodes))]


def _edge(edge: Iterable[str]) -> tuple[str, ...]:
    tail, link, head = edge
    return (tail, link, head) if link == DIRECTED else (min(tail, head), link, max(tail, head))


def _read(asked: _Asked, answer: Any) -> Any:
    """dagitty's answer in the form of ours. Its refusal is text, which equals no answer."""
    if isinstance(answer, dict):
        return f"fails ({simple(answer['error'])})"
    match asked.request["ask"]:
        case "valid" | "separated":
            return simple(answer)
        case "edges":
            return frozenset(map(_edge, zip(*(part.tolist() for part in answer), strict=True)))
        case "sets":
            return frozenset(frozenset(nodes.tolist()) for nodes in answer)
    return frozenset(answer.tolist())


def _worded(answer: Any) -> str:
    if isinstance(answer, bool):
        return "yes" if answer else "no"
    if isinstance(answer, frozenset):
        return "{" + ", ".join(sorted(map(_worded, answer))) + "}"
    return " ".join(answer) if isinstance(answer, tuple) else str(answer)
