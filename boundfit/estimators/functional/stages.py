"""Read a formula as a parametric g-formula: rows of the data, then mediators, then the outcome.

Variables whose factors multiply to their observed joint distribution are taken from each row. In
the front-door formula those are the covariates and a', so neither needs a model.
"""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import count
from typing import NamedTuple

from boundfit.graph import Graph, is_separated
from boundfit.graph.identification import Formula, Identification
from boundfit.graph.identification.expressions import Sum, Term
from boundfit.graph.identification.masks import Mask, members


class BoundNode(NamedTuple):
    """A node as one sum binds it. Outside all sums, `copy` is 0."""

    node: str
    copy: int


class Stage(NamedTuple):
    """One regression. A given variable is a treatment, an earlier stage's, or the row's own."""

    response: BoundNode
    given: tuple[BoundNode, ...]


_Conditional = tuple[list[BoundNode], list[BoundNode]]


def stages_of(identification: Identification) -> tuple[Formula, list[Stage]] | None:
    """The formula that needs fewest regressions, and those with the outcome's last.

    There are none for a formula that is a ratio.
    """
    formula = identification.formula
    assert formula is not None
    stages = _stages(identification.graph, formula)
    if (stages is None or len(stages) > 1) and identification.adjustment_formula:
        formula = identification.adjustment_formula
        stages = _stages(identification.graph, formula)
    return None if stages is None else (formula, stages)


def _stages(graph: Graph, formula: Formula) -> list[Stage] | None:
    conditionals = _in_order(formula)
    if conditionals is None:
        return None
    (outcome,) = (BoundNode(formula.names[node], 0) for node in members(formula.left.of))
    rows = {node: BoundNode(node, 0) for node in formula.arbitrary}
    stages = []

    def ignores(heads: list[BoundNode], others: list[str], given: list[BoundNode]) -> bool:
        nodes, conditions = ([each.node for each in side] for side in (heads, given))
        return not others or is_separated(graph, nodes, others, conditions)

    def from_rows(heads: list[BoundNode], given: list[BoundNode]) -> bool:
        return (
            outcome not in heads
            and not any(head.node in rows for head in heads)
            and all(rows.get(each.node) == each for each in given)
            and ignores(heads, [node for node, each in rows.items() if each not in given], given)
        )

    for heads, given in conditionals:
        if from_rows(heads, given):
            rows |= {head.node: head for head in heads}
            continue
        for position, head in enumerate(heads):
            needed = given + heads[:position]
            for each in list(needed) if len(heads) > 1 else ():
                rest = [other for other in needed if other != each]
                needed = rest if ignores([head], [each.node], rest) else needed
            if from_rows([head], needed):
                rows[head.node] = head
            else:
                stages.append(Stage(head, tuple(needed)))
    return sorted(stages, key=lambda stage: stage.response == outcome)


def _in_order(formula: Formula) -> list[_Conditional] | None:
    """The factors of a sum of products, each after those that it is conditioned on."""
    copies = count(1)

    def flattened(term: Term, copy_of: dict[int, int]) -> Iterator[_Conditional | None]:
        def variables(mask: Mask) -> list[BoundNode]:
            return [BoundNode(formula.names[node], copy_of.get(node, 0)) for node in members(mask)]

        if term.below:
            yield None
        for part in term.above:
            if isinstance(part, Sum):
                bound = dict.fromkeys(members(part.over), next(copies))
                yield from flattened(part.term, copy_of | bound)
            else:
                yield variables(part.of), variables(part.given)

    found = list(flattened(formula.right, {}))
    conditionals = list(filter(None, found))
    if len(conditionals) < len(found):
        return None
    source = {head: index for index, (heads, _) in enumerate(conditionals) for head in heads}
    needs = {
        index: [source[each] for each in given if each in source]
        for index, (_, given) in enumerate(conditionals)
    }
    try:
        return [conditionals[index] for index in TopologicalSorter(needs).static_order()]
    except CycleError:
        return None
