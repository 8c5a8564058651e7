"""Identify p(Y | do(a)) in a segregated graph (Sherman and Shpitser, 2018).

Let Y* be the anterior of Y once the treatments are deleted. Its `<->` components D outside the
blocks, and its `--` components K inside them, give

    p(Y | do(a)) = Σ_{Y* \\ Y} Π_D Q[D] Π_K p(K | pa(K), nb(K)),

and the effect is identified exactly when every kernel Q[D] is. Without `--` this is the ID
algorithm, and without `<->` as well it is the g-formula.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from boundfit.core.errors import GraphError, listed
from boundfit.core.text import paragraph
from boundfit.graph.core import Graph
from boundfit.graph.edges import BIDIRECTED, DIRECTED, Edge, edge_key
from boundfit.graph.identification.expressions import Factor, FormulaTooLargeError, Sum, Term
from boundfit.graph.identification.kernels import Route, block_factor, kernel_along, route_to
from boundfit.graph.identification.masks import Mask, Numbering, beside, members, number, pieces
from boundfit.graph.identification.notation import GLUE, Formula, wrapped_formula
from boundfit.graph.identification.projection import check_projectable
from boundfit.graph.identification.simplify import SMALL_TABLE, Algebra
from boundfit.graph.names import Nodes
from boundfit.graph.reading import as_graph
from boundfit.graph.separation import find_open_path
from boundfit.graph.traversal import reach

# Each try at a shorter formula costs a pass over the graph, so large graphs get only a few.
_MOST_TRIALS = 4
_MOST_CANDIDATES = 30


@dataclass(frozen=True)
class _Plan:
    """The routes to the kernels that an effect needs. They decide it without any algebra."""

    nodes: Numbering
    treatment: Mask
    outcome: Mask
    relevant: Mask
    routes: list[Route]

    @property
    def blocked(self) -> list[Route]:
        return [route for route in self.routes if not route.arrives]

    def hiding(self, hidden: Mask) -> "_Plan":
        return _plan(self.nodes.hiding(hidden), self.treatment, self.outcome, self.relevant)

    def formula(self) -> Formula:
        nodes, algebra = self.nodes, Algebra(self.nodes)
        blocks = pieces(self.relevant & nodes.in_blocks, nodes.neighbours)
        terms = [kernel_along(algebra, route) for route in self.routes]
        terms.append(Term(tuple(block_factor(nodes, piece) for piece in blocks)))
        total = algebra.total(algebra.product(terms), self.relevant & ~self.outcome)
        return Formula(nodes.names, Factor(self.outcome), algebra.tidied(total), self.treatment)


def _plan(nodes: Numbering, treatment: Mask, outcome: Mask, relevant: Mask) -> _Plan:
    relevant &= nodes.visible
    districts = pieces(relevant & ~nodes.in_blocks, nodes.siblings)
    return _Plan(nodes, treatment, outcome, relevant, [route_to(nodes, d) for d in districts])


def _shortest_formula(graph: Graph, plan: _Plan) -> Formula:
    """The theorem's formula, unless ignoring some nodes or plain adjustment gives a shorter one."""
    formula = plan.formula()
    if formula.spare or formula.right.below or formula.right.depth > 1:
        formula = _without_spare_nodes(plan, formula)
        adjusted = _adjustment_formula(graph, plan, _MOST_CANDIDATES)
        if (
            adjusted is not None
            and adjusted.right.size < formula.right.size
            and adjusted.right.width <= max(formula.right.width, SMALL_TABLE)
        ):
            return adjusted
    return formula


def _adjustment_formula(graph: Graph, plan: _Plan, most_candidates: int) -> Formula | None:
    """Σ_c p(c) p(Y | a, c) for a minimal back-door set C, if there is one."""
    nodes = plan.nodes
    if plan.treatment & beside(plan.relevant, nodes.neighbours):
        return None
    acting = plan.treatment & beside(plan.relevant, nodes.parents)
    if acting & nodes.in_blocks:
        return None
    others = members(beside(plan.outcome, nodes.anterior) & ~acting & ~plan.outcome)
    candidates = [node for node in others if not nodes.anterior[node] & acting]
    treatment, outcome = nodes.named(acting), nodes.named(plan.outcome)
    given = {nodes.names[node] for node in candidates}

    def confounded() -> bool:
        return find_open_path(graph, treatment, outcome, given, cut=treatment) is not None

    if len(candidates) > most_candidates or confounded():
        return None
    # The outcome's own causes are tried last, so they are the ones that stay.
    for node in sorted(candidates, key=lambda node: plan.relevant >> node & 1):
        given.remove(nodes.names[node])
        if confounded():
            given.add(nodes.names[node])
    covariates = nodes.mask(given)
    right = Term((Factor(plan.outcome, acting | covariates),))
    if covariates:
        right = Term((Sum(covariates, Term((Factor(covariates), *right.above))),))
    return Formula(nodes.names, Factor(plan.outcome), right, plan.treatment)


def _without_spare_nodes(plan: _Plan, formula: Formula) -> Formula:
    """Treat as unmeasured the nodes for any value of which the formula holds, where that helps.

    An instrument above a front-door graph is such a node, and is better ignored. The napkin
    graph's is not: without it the effect is not identified.
    """
    tried = 0
    for _ in range(_MOST_TRIALS):
        if not (untried := formula.spare & ~tried):
            break
        nodes = plan.nodes
        needed = plan.relevant | plan.treatment
        needed |= nodes.in_blocks | beside(nodes.in_blocks, nodes.parents)
        first = untried & -untried
        tried |= first
        for chosen in dict.fromkeys([untried, first]):
            trial = plan.hiding(beside(chosen, nodes.anterior) & nodes.visible & ~needed)
            if not trial.blocked and (other := trial.formula()).right.size < formula.right.size:
                plan, formula = trial, other
                break
    return formula


@dataclass(frozen=True, repr=False)
class Identification:
    """Whether the graph identifies an effect: its `formula` if so, and what blocks it if not.

    Parameters
    ----------
    graph
        The graph, with its latent nodes.
    treatment, outcome
        The nodes set, and the nodes whose distribution is wanted.
    identified
        Whether the distribution of the measured nodes determines the effect.
    district
        If not, the first district among the outcome's causes whose kernel is not identified.
    hedge
        The larger set that this district cannot be parted from. It holds a treatment.
    edges_to_bound
        The edges, as (tail, kind, head), by which hidden causes reach the blocking districts.
        Without them the effect would be identified, so these are the edges to put limits on.
    """

    graph: Graph
    treatment: tuple[str, ...]
    outcome: tuple[str, ...]
    identified: bool
    district: tuple[str, ...] | None
    hedge: tuple[str, ...] | None
    edges_to_bound: tuple[Edge, ...]
    _plan: _Plan = field(compare=False)

    @cached_property
    def formula(self) -> Formula | None:
        """p(outcome | do(treatment)) in terms of the measured nodes; None if not identified."""
        return _shortest_formula(self.graph, self._plan) if self.identified else None

    @cached_property
    def adjustment_formula(self) -> Formula | None:
        """The back-door formula with a minimal set of covariates; None if no set suffices."""
        return _adjustment_formula(self.graph, self._plan, len(self.graph.nodes))

    def __bool__(self) -> bool:
        return self.identified

    def __repr__(self) -> str:
        return identification_summary(self)


def identify(
    graph: Graph | str, treatment: Nodes | None = None, outcome: Nodes | None = None
) -> Identification:
    """Find whether the measured nodes determine an effect, and by which formula.

    One routine covers the g-formula, the ID algorithm and its extension to segregated graphs.
    Latent nodes are projected out first. Every combination of values is assumed possible.

    Parameters
    ----------
    graph
        A DAG, ADMG, chain graph or segregated graph, or its text.
    treatment
        One node or several; by default, the graph's `[exposure]` nodes.
    outcome
        One node or several; by default, the graph's `[outcome]` nodes.

    Examples
    --------
    >>> identify("A -> M -> Y; A <-> Y", "A", "Y").formula.text
    "p(Y | do(a)) = Σ_m p(m | a) Σ_a' p(a') p(Y | a', m)"
    >>> identify("A -> Y; A <-> Y", "A", "Y").district
    ('Y',)
    """
    graph = as_graph(graph)
    treatment = _measured(graph, graph.exposure if treatment is None else treatment, "treatment")
    outcome = _measured(graph, graph.outcome if outcome is None else outcome, "outcome")
    if both := [node for node in treatment if node in outcome]:
        raise GraphError(f"{listed(both)} cannot be both a treatment and an outcome.")
    if graph.selected:
        raise GraphError(
            f"The graph selects on {listed(graph.selected)}, and identify does not correct for "
            "selection. Remove the [selected] mark if the data hold the whole population."
        )
    check_projectable(graph)

    upwards = (graph.parent_map, graph.neighbour_map) if graph.undirected else (graph.parent_map,)
    relevant = reach(outcome, *upwards, avoiding=set(treatment))
    involved = relevant | reach(treatment, *upwards, avoiding=relevant)
    nodes = number(graph, involved)
    nodes = nodes.hiding(nodes.mask(graph.latent))
    plan = _plan(nodes, nodes.mask(treatment), nodes.mask(outcome), nodes.mask(relevant))
    if not (blocked := plan.blocked):
        return Identification(graph, treatment, outcome, True, None, None, (), plan)
    district, hedge = nodes.named(blocked[0].target), nodes.named(blocked[0].sets[-1])
    edges = tuple(edge for route in blocked for edge in _confounding_edges(graph, nodes, route))
    return Identification(graph, treatment, outcome, False, district, hedge, edges, plan)


def _measured(graph: Graph, nodes: Nodes, role: str) -> tuple[str, ...]:
    names = graph.resolve(nodes, role)
    if not names:
        mark = "exposure" if role == "treatment" else role
        raise GraphError(f"Name at least one {role}, or mark a node as [{mark}] in the graph.")
    if latent := [name for name in names if name in graph.latent]:
        raise GraphError(f"The {role} {listed(latent)} is latent, but it must be measured.")
    return names


def _confounding_edges(graph: Graph, nodes: Numbering, route: Route) -> list[Edge]:
    """The edges into a blocked district that tie it to the rest of its hedge."""
    rest = route.sets[-1] & ~route.target

    def confounds(other: str) -> Mask:
        bit = nodes.bit.get(other, 0)
        hidden = bit & ~nodes.visible
        return (nodes.siblings[bit.bit_length() - 1] if hidden else bit) & rest

    edges: list[Edge] = []
    for node in members(route.target & beside(rest, nodes.siblings)):
        name = nodes.names[node]
        causes = [cause for cause in graph.parent_map[name] if not nodes.bit[cause] & nodes.visible]
        edges += [(cause, DIRECTED, name) for cause in causes if confounds(cause)]
        edges += [edge_key(s, BIDIRECTED, name) for s in graph.sibling_map[name] if confounds(s)]
    return edges


_MOST_NAMES_SHOWN = 8


def identification_summary(result: Identification) -> str:
    """The verdict, with the formula or with what blocks it and what would bound the effect."""
    effect = f"The effect of {_joined(result.treatment)} on {_joined(result.outcome)}"
    try:
        formula = result.formula
    except FormulaTooLargeError as error:
        return paragraph(f"{effect} is identified. {error}")
    if formula is not None:
        return f"{paragraph(f'{effect} is identified:')}\n\n{wrapped_formula(formula, '  ')}"
    return "\n".join(
        [
            paragraph(f"{effect} is not identified."),
            paragraph(_blocking_reason(result), "Blocked:"),
            paragraph(_bounding_advice(result), "Bounds:").replace(GLUE, " "),
        ]
    )


def _blocking_reason(result: Identification) -> str:
    """Which district stops identification, and why."""
    district, hedge = result.district or (), result.hedge or ()
    inside = set(district)
    others = [node for node in hedge if node not in inside]
    return (
        f"by the district {{{_joined(district, ', ')}}}. Hidden common causes tie it to "
        f"{_joined(others)}, which also affect{'s' if len(others) == 1 else ''} it."
    )


def _bounding_advice(result: Identification) -> str:
    """Which edges to put limits on, and the call that turns those limits into bounds."""
    edges = result.edges_to_bound
    opening = f"limits on {_joined([GLUE.join(edge) for edge in edges])} would bound the effect."
    if result.graph.undirected or len(result.treatment) > 1 or len(result.outcome) > 1:
        return (
            f"{opening} State the most that these causes could change the outcome's mean, as "
            "bounds= in confounding_bounds or, for groups, in interference_effects."
        )
    tail, kind, head = edges[0]
    action = "Write"
    if kind == BIDIRECTED:
        action = "Draw each <-> as two arrows from a latent node, such as U [latent], and write"
        tail, head = "U", tail if tail in (result.district or ()) else head
    example = f"{tail} -> {head} [lower=1, upper=2]".replace(" ", GLUE)
    onwards = "" if head in result.outcome else f", limit the arrows from {head} onwards too"
    return (
        f"{opening} {action} your own limits as in {example}{onwards}; "
        f"then call confounding_bounds(data,{GLUE}graph=...)."
    )


def _joined(names: Sequence[str], last: str = " and ") -> str:
    shown = list(names[:_MOST_NAMES_SHOWN])
    if rest := len(names) - len(shown):
        shown.append(f"{rest:,} more")
    return last.join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
