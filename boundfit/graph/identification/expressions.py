"""Products, ratios and sums of conditional probabilities.

A variable is a node's number. A sum binds its variables, which inside it hide any outer variable
of the same node; that is the a' of the front-door formula.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from boundfit.core.errors import GraphError
from boundfit.graph.identification.masks import Mask

MOST_SYMBOLS = 10_000_000
MOST_NESTING = 40


class FormulaTooLargeError(GraphError):
    """The formula exists, but is too large to write down."""


@dataclass(slots=True, unsafe_hash=True)
class Factor:
    """p(`of` | `given`), or another function of those variables if `symbol` is not "p".

    The factor is unchanged by further conditioning on nodes that have none of `sources` in their
    anterior. By default nothing is known, so every node is a source.
    """

    of: Mask
    given: Mask = 0
    sources: Mask = field(default=-1, compare=False)
    symbol: str = "p"
    scope: Mask = field(init=False, compare=False)

    def __post_init__(self) -> None:
        self.scope = self.of | self.given


class Term(NamedTuple):
    """The product of `above` divided by the product of `below`."""

    above: tuple["Factor | Sum", ...] = ()
    below: tuple["Factor | Sum", ...] = ()

    @property
    def scope(self) -> Mask:
        """The free variables."""
        return scope_of(self.above + self.below)

    @property
    def size(self) -> int:
        """How many times a variable is written."""
        return sum(
            part.size if isinstance(part, Sum) else part.scope.bit_count()
            for part in self.above + self.below
        )

    @property
    def width(self) -> int:
        """The most variables in any one factor."""
        return max((factor.scope.bit_count() for factor in self.factors()), default=0)

    def factors(self) -> Iterator[Factor]:
        """Every factor, inside sums and below fraction lines too."""
        for part in self.above + self.below:
            yield from part.term.factors() if isinstance(part, Sum) else [part]

    @property
    def depth(self) -> int:
        """How deeply sums are nested."""
        return max((p.depth for p in self.above + self.below if isinstance(p, Sum)), default=0)


@dataclass(slots=True)
class Sum:
    """The sum of `term` over the variables `over`."""

    over: Mask
    term: Term
    scope: Mask = field(init=False, compare=False)
    size: int = field(init=False, compare=False)
    depth: int = field(init=False, compare=False)

    def __post_init__(self) -> None:
        self.scope = self.term.scope & ~self.over
        self.size = self.term.size + self.over.bit_count()
        self.depth = self.term.depth + 1
        # The limit on depth is also what keeps every walk over an expression shallow.
        if self.size > MOST_SYMBOLS or self.depth > MOST_NESTING:
            raise FormulaTooLargeError(
                f"The formula is too large to write down: it passes the limit of "
                f"{MOST_SYMBOLS:,} symbols or of {MOST_NESTING} nested sums."
            )

    def __hash__(self) -> int:
        return hash((self.over, self.scope, self.size))


Part = Factor | Sum


def scope_of(parts: Iterable[Part]) -> Mask:
    """The variables that are free in any of the parts."""
    scope = 0
    for part in parts:
        scope |= part.scope
    return scope
