"""The kernel Q[D] of a set D that `<->` edges connect: whether it is identified, and by what.

Start from D's district S, whose kernel is a product of conditional probabilities. Then repeat:
sum out of Q[S] the members that are not D's ancestors within S, and keep the chain-rule factors
of D's district among those left. This reaches D exactly when fixing does (Tian and Pearl's
algorithm, run on the districts of a segregated graph).
"""

from itertools import groupby, pairwise
from typing import NamedTuple

from boundfit.graph.identification.expressions import Factor, Term
from boundfit.graph.identification.masks import Mask, Numbering, beside, closure, members
from boundfit.graph.identification.simplify import Algebra


class Route(NamedTuple):
    """Ever smaller sets on the way to `target`: a district, its ancestors, a district, ..."""

    target: Mask
    sets: list[Mask]

    @property
    def arrives(self) -> bool:
        """Whether the target's kernel is identified."""
        return self.sets[-1] == self.target


def route_to(nodes: Numbering, target: Mask) -> Route:
    """Shrink the district around `target` for as long as that is possible."""
    if not beside(target, nodes.siblings) & ~target:
        return Route(target, [target])
    sets = [closure(target, nodes.siblings, beside(target, nodes.anterior))]
    while (ancestors := closure(target, nodes.parents, sets[-1])) != sets[-1]:
        sets += [ancestors, closure(target, nodes.siblings, ancestors)]
    return Route(target, sets)


def district_factors(nodes: Numbering, district: Mask) -> list[Factor]:
    """p(v | its Markov blanket among its predecessors), for each member v of a district."""
    factors = []
    grown: list[tuple[Mask, Mask, Mask]] = []
    for node in members(district):
        inside = itself = 1 << node
        parents, siblings = nodes.parents[node], nodes.siblings[node]
        apart = []
        for piece in grown:
            if piece[2] & itself:
                inside, parents, siblings = (
                    inside | piece[0],
                    parents | piece[1],
                    siblings | piece[2],
                )
            else:
                apart.append(piece)
        grown = [*apart, (inside, parents, siblings)]
        factors.append(Factor(itself, (inside | parents) ^ itself, itself | siblings & ~inside))
    return factors


def block_factor(nodes: Numbering, piece: Mask) -> Factor:
    """p(a connected part of a block | its parents and neighbours)."""
    around = beside(piece, nodes.parents) | beside(piece, nodes.neighbours)
    return Factor(piece, around & ~piece, piece)


def kernel_along(algebra: Algebra, route: Route) -> Term:
    """Q[target], for a route that arrives."""
    factors = district_factors(algebra.nodes, route.sets[0])
    if len(route.sets) == 1:
        return Term(tuple(factors))
    # The kernel is kept as a chain of conditionals, one for each run of members.
    chain = [(factor.of, Term((factor,))) for factor in factors]
    last_set = {
        node: step
        for step, (kept, later) in enumerate(pairwise([*route.sets, 0]))
        for node in members(kept ^ later)
    }
    for step in range(1, len(route.sets), 2):
        chain = _shrunk(algebra, chain, route.sets[step - 1] ^ route.sets[step], step, last_set)
    return algebra.product(term for _, term in chain)


def _shrunk(
    algebra: Algebra,
    chain: list[tuple[Mask, Term]],
    summed: Mask,
    step: int,
    last_set: dict[int, int],
) -> list[tuple[Mask, Term]]:
    """Sum the chain down to the route's set at `step`, and keep the next set's conditionals.

    Neighbouring members that leave the route together share one conditional, which keeps the
    chain short.
    """
    kept = [index for index, (heads, _) in enumerate(chain) if not heads & summed]
    shrunk = []
    for leaves, group in groupby(kept, key=lambda at: last_set[chain[at][0].bit_length() - 1]):
        if leaves == step:
            continue
        run = list(group)
        if not any(chain[index][1].scope & summed for index in run):
            shrunk += [chain[index] for index in run]
            continue
        through = _margin(algebra, chain[: run[-1] + 1], summed)
        before = _margin(algebra, chain[: run[0]], summed)
        conditional = algebra.product([through, Term(before.below, before.above)])
        shrunk.append((sum(chain[index][0] for index in run), conditional))
    return shrunk


def _margin(algebra: Algebra, chain: list[tuple[Mask, Term]], summed: Mask) -> Term:
    """The sum of a chain's product. A summed conditional that nothing later needs gives one."""
    terms, needed, over = [], 0, 0
    for heads, term in reversed(chain):
        if heads & needed or not heads & summed:
            terms.append(term)
            needed |= term.scope
            over |= heads & summed
    return algebra.total(algebra.product(terms), over)
