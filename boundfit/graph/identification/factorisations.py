"""The factorisations that DAGs, undirected graphs, chain graphs, ADMGs and segregated graphs
impose on the distribution of their measured nodes.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, count

from boundfit.core.errors import InputError, did_you_mean, listed
from boundfit.graph.core import Graph
from boundfit.graph.identification import kinds
from boundfit.graph.identification.expressions import Factor, Term
from boundfit.graph.identification.fixing import family, kernel_formula
from boundfit.graph.identification.masks import Mask, Numbering, members, number, pieces
from boundfit.graph.identification.notation import Formula, wrapped_formula
from boundfit.graph.identification.projection import project


@dataclass(frozen=True, repr=False)
class Factorisation:
    """The joint distribution as a product, and then each factor that has a form of its own.

    Parameters
    ----------
    kind
        "dag", "undirected", "chain", "nested" or "segregated".
    equations
        The first gives the joint distribution; each other gives a factor of an earlier one.
    """

    kind: str
    equations: tuple[Formula, ...]

    @property
    def text(self) -> str:
        """The equations as plain text, one a line."""
        return "\n".join(equation.text for equation in self.equations)

    @property
    def latex(self) -> str:
        """The equations as LaTeX, without dollar signs."""
        lines = r" \\ ".join(equation.latex for equation in self.equations)
        return rf"\begin{{gathered}} {lines} \end{{gathered}}" if self.equations[1:] else lines

    def __repr__(self) -> str:
        return factorisation_summary(self)

    def __str__(self) -> str:
        return self.text

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex}$"


class _Equations:
    """Writes each factorisation of one graph."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.nodes: Numbering = number(graph)
        self.joint = Factor(self.nodes.visible)
        self.blocks = pieces(self.nodes.in_blocks, self.nodes.neighbours)
        self.labels = count(1)

    def chain(self) -> Iterator[Formula]:
        yield self._product(self.joint, pieces(self.nodes.visible, self.nodes.neighbours), "p")
        yield from map(self._block, self.blocks)

    def undirected(self) -> Iterator[Formula]:
        potentials = self._potentials(kinds.cliques(self.graph))
        yield Formula(self.nodes.names, self.joint, Term(potentials, (Factor(0, symbol="Z"),)))

    def nested(self) -> Iterator[Formula]:
        return self._districts(self.joint)

    def segregated(self) -> Iterator[Formula]:
        nodes = self.nodes
        outside = nodes.visible & ~nodes.in_blocks
        yield self._product(self.joint, filter(None, [outside, nodes.in_blocks]), "q")
        if outside:
            yield from self._districts(family(nodes, outside, "q"))
        if self.blocks:
            yield self._product(family(nodes, nodes.in_blocks, "q"), self.blocks, "p")
            yield from map(self._block, self.blocks)

    def _product(self, left: Factor, parts: Iterable[Mask], symbol: str) -> Formula:
        factors = tuple(family(self.nodes, part, symbol) for part in parts)
        return Formula(self.nodes.names, left, Term(factors))

    def _districts(self, left: Factor) -> Iterator[Formula]:
        districts = pieces(left.of, self.nodes.siblings)
        if len(districts) > 1 or left.symbol == "p":
            yield self._product(left, districts, "q")
        for district in districts:
            yield kernel_formula(self.nodes, district)

    def _block(self, block: Mask) -> Formula:
        """One potential for each clique of the augmented block that is not among its parents."""
        nodes = self.nodes
        left = family(nodes, block, "p")
        lines = list(combinations(nodes.named(left.given), 2))
        for node in members(block):
            around = nodes.named(nodes.parents[node] | nodes.neighbours[node])
            lines += [(nodes.names[node], other) for other in around]
        cliques = kinds.cliques(Graph(undirected=lines))
        potentials = self._potentials(clique for clique in cliques if nodes.mask(clique) & block)
        label = self.blocks.index(block) + 1 if self.blocks[1:] else ""
        normaliser = Factor(left.given, symbol=f"Z{label}")
        return Formula(nodes.names, left, Term(potentials, (normaliser,)))

    def _potentials(self, cliques: Iterable[tuple[str, ...]]) -> tuple[Factor, ...]:
        masks = sorted(map(self.nodes.mask, cliques))
        return tuple(Factor(mask, symbol=f"ψ{next(self.labels)}") for mask in masks)


_Kind = tuple[str, Callable[[Graph], kinds.Verdict], Callable[[_Equations], Iterator[Formula]]]
_KINDS: dict[str, _Kind] = {
    "dag": ("a DAG", kinds.is_dag, _Equations.chain),
    "undirected": ("an undirected graph", kinds.is_undirected, _Equations.undirected),
    "chain": ("a chain graph", kinds.is_chain_graph, _Equations.chain),
    "nested": ("an ADMG", kinds.is_admg, _Equations.nested),
    "segregated": ("a segregated graph", kinds.is_segregated, _Equations.segregated),
}


def factorise(graph: Graph | str, kind: str | None = None) -> Factorisation:
    """How the distribution of a graph's measured nodes factorises.

    The nested factorisation is shown for the whole graph; `kernel` gives it for any other
    reachable set.

    Parameters
    ----------
    graph
        A segregated graph or its text. Latent nodes are projected out first.
    kind
        "dag", "undirected", "chain", "nested" or "segregated"; by default, the first of these
        that suits the graph.

    Examples
    --------
    >>> factorise("A -> M -> Y")
    p(A, M, Y) = p(A) p(M | A) p(Y | M)
    """
    graph = project(graph)
    if kind is None:
        kind = next(name for name, (_, suits, _) in _KINDS.items() if suits(graph))
    if not isinstance(kind, str) or kind not in _KINDS:
        raise InputError(
            f"kind must be one of {listed(_KINDS)}, not {kind!r}.{did_you_mean(kind, _KINDS)}"
        )
    needed, suits, write = _KINDS[kind]
    suits(graph).require(f"The {kind} factorisation needs the measured nodes to form {needed}")
    return Factorisation(kind, tuple(write(_Equations(graph))))


_ENOUGH_LINES = 25


def factorisation_summary(factorisation: Factorisation) -> str:
    """The first equations of a factorisation."""
    shown: list[str] = []
    for equation in factorisation.equations:
        if sum(text.count("\n") + 1 for text in shown) >= _ENOUGH_LINES:
            rest = len(factorisation.equations) - len(shown)
            shown.append(f"... and {rest:,} more; .text and .latex hold every equation.")
            break
        shown.append(wrapped_formula(equation))
    return "\n".join(shown)
