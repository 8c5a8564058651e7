"""The minimal sets of measured nodes that remove all confounding.

They follow the adjustment criterion, which is complete: no member descends from a node on a
causal path, and the set blocks every other path. With one treatment, and no `[adjusted]` or
`[selected]` node that it affects, these are exactly the minimal back-door sets.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from numbers import Real

from boundfit.core.errors import InputError
from boundfit.core.text import paragraph
from boundfit.graph.back_door import open_back_door
from boundfit.graph.core import Graph
from boundfit.graph.names import Nodes
from boundfit.graph.question import Question, ask, joined, selection_note
from boundfit.graph.separators import Separators
from boundfit.graph.traversal import reach

_MOST_PRINTED = 20


class AdjustmentSets(list[frozenset[str]]):
    """A list of the minimal adjustment sets, smallest first, that prints its meaning.

    An empty list means that none exists; a list of one empty set, that none is needed.

    Attributes
    ----------
    complete
        False if the list stopped at its limit.
    explanation
        The answer in words.
    """

    def __init__(self, sets: Iterable[frozenset[str]], complete: bool, explanation: str) -> None:
        super().__init__(sets)
        self.complete = complete
        self.explanation = explanation

    def __repr__(self) -> str:
        lines = [paragraph(self.explanation)]
        for nodes in filter(None, self[:_MOST_PRINTED]):
            lines.append(paragraph("{" + ", ".join(sorted(nodes)) + "}", " "))
        if len(self) > _MOST_PRINTED:
            lines.append(paragraph(f"and {len(self) - _MOST_PRINTED:,} more", " "))
        return "\n".join(lines)


def adjustment_sets(
    graph: Graph | str,
    treatment: Nodes | None = None,
    outcome: Nodes | None = None,
    *,
    limit: int | None = 1000,
) -> AdjustmentSets:
    """List the minimal sets of measured nodes whose adjustment gives the total effect.

    Parameters
    ----------
    graph
        A graph without `--` edges, or its text. Its `[adjusted]` nodes are in every set. Its
        `[selected]` nodes are conditioned on but not listed, and the effect is then the one
        among the people selected.
    treatment, outcome
        One node or several; by default, those marked `[exposure]` and `[outcome]`.
    limit
        The most sets to find, since there can be exponentially many; None for all.

    Returns
    -------
    AdjustmentSets
        A list of frozensets. `[]` means that none exists, and one empty set that none is needed.

    Examples
    --------
    >>> adjustment_sets("A <- C -> Y  A -> Y", "A", "Y") == [{"C"}]
    True
    """
    most = _checked_limit(limit)
    question = ask(graph, treatment, outcome)
    found = _all_sets(question)
    sets = sorted(islice(found, most), key=lambda nodes: (len(nodes), sorted(nodes)))
    complete = next(found, None) is None
    return AdjustmentSets(sets, complete, _explanation(question, sets, complete))


def iter_adjustment_sets(
    graph: Graph | str, treatment: Nodes | None = None, outcome: Nodes | None = None
) -> Iterator[frozenset[str]]:
    """Give the sets of `adjustment_sets` lazily, starting with the one nearest the outcome.

    Parameters
    ----------
    graph
        A graph without `--` edges, or its text.
    treatment, outcome
        One node or several; by default, those marked `[exposure]` and `[outcome]`.
    """
    return _all_sets(ask(graph, treatment, outcome))


def back_door_set(question: Question, given: set[str], allowed: set[str]) -> frozenset[str] | None:
    """A minimal set of allowed nondescendants that, with `given`, blocks every back-door path.

    It is the one nearest the outcome, and None if there is none.
    """
    graph, treatment = question.graph, question.treatment
    separators = Separators(
        graph,
        question.outcome,
        treatment,
        given=given,
        allowed=allowed - question.affected(),
        ignored={(node, child) for node in treatment for child in graph.child_map[node]},
    )
    return next(iter(separators), None)


def _checked_limit(limit: object) -> int | None:
    if limit is None or limit == float("inf"):
        return None
    if isinstance(limit, Real) and float(limit) >= 1 and float(limit).is_integer():
        return min(int(float(limit)), 2**62)
    raise InputError(f"limit must be a whole number of at least 1, or None, not {limit!r}.")


def _forbidden(question: Question) -> set[str]:
    return set(reach(question.on_causal_paths(), question.graph.child_map))


def _all_sets(question: Question) -> Iterator[frozenset[str]]:
    graph = question.graph
    adjusted = question.measured_covariates(None)
    given = {*adjusted, *graph.selected}
    forbidden = _forbidden(question)
    if given & forbidden:
        return iter(())
    causal = question.on_causal_paths()
    separators = Separators(
        graph,
        question.outcome,
        question.treatment,
        given=given,
        allowed=set(graph.nodes).difference(graph.latent, forbidden),
        ignored={(a, c) for a in question.treatment for c in graph.child_map[a] if c in causal},
    )
    return (separator.union(adjusted) for separator in separators)


def _explanation(question: Question, sets: list[frozenset[str]], complete: bool) -> str:
    effect = f"the effect of {joined(question.treatment)} on {joined(question.outcome)}"
    if not sets:
        return f"No adjustment set exists for {effect}. {_obstacle(question)}".rstrip()
    if sets == [frozenset()]:
        opening = f"No adjustment is needed for {effect}."
    elif not complete:
        opening = f"The first {len(sets):,} minimal adjustment sets for {effect}; there are more."
    elif len(sets) == 1:
        opening = f"There is one minimal adjustment set for {effect}."
    else:
        opening = f"There are {len(sets):,} minimal adjustment sets for {effect}."
    return " ".join([opening, *selection_note(question.graph)])


def _obstacle(question: Question) -> str:
    graph = question.graph
    forbidden = _forbidden(question)
    for role in ("selected", "adjusted"):
        if harmful := [node for node in getattr(graph, role) if node in forbidden]:
            return (
                f"Conditioning on {joined(harmful)}, marked [{role}], distorts the effect: it "
                "lies on a causal path or descends from a node that does."
            )
    fixed = {*graph.adjusted, *graph.selected}
    relevant = reach([*question.treatment, *question.outcome, *fixed], graph.parent_map)
    best = fixed | (relevant.keys() - {*graph.latent, *question.outcome, *question.affected()})
    path = open_back_door(question, best)
    if path is None:
        return f"Conditioning on {joined(sorted(fixed))} opens a path that no measured node blocks."
    return f"No measured set blocks every path; {path} is one that stays open."
