"""Branch and bound within a budget of work, so that a search is quick and repeatable."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

State = TypeVar("State")
Answer = TypeVar("Answer")


@dataclass
class Budget:
    """The work left, counted in nodes and edges visited, and whether a search was cut short."""

    work: int
    cut_short: bool = False


@dataclass(frozen=True)
class Attempt(Generic[State, Answer]):
    """A valid answer with its cost, a floor under all costs here, and the cases to try next."""

    answer: Answer
    cost: int
    floor: int
    cases: Sequence[State] = ()


def cheapest(
    root: State, attempt: Callable[[State], Attempt[State, Answer]], budget: Budget
) -> Answer:
    """The cheapest answer found, going depth first into the most promising case."""
    best = attempt(root)
    stack = [best]
    while stack:
        parent = stack.pop()
        if parent.floor >= best.cost:
            continue
        if budget.work <= 0:
            budget.cut_short = True
            break
        children = list(map(attempt, parent.cases))
        best = min(best, *children, key=lambda tried: tried.cost) if children else best
        stack += sorted(children, key=lambda tried: -tried.floor)
    return best.answer
