"""Multiply and sum expressions, leaving them as a person would write them.

The rules are the chain rule, the law of total probability, and the independences of the ordered
Markov property that each factor carries as its `sources`.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from operator import attrgetter

from boundfit.graph.identification.expressions import Factor, Part, Sum, Term, scope_of
from boundfit.graph.identification.masks import Mask, Numbering, beside, members

# Summing a variable out may make a table this wide, or as wide as one already beside it. A wider
# one would shorten the formula but need more data.
SMALL_TABLE = 4
# These keep the search for a shorter formula from costing more than the formula itself.
_MOST_FACTORS_JOINED = 6
_HOSTS_TRIED = 20

_by_scope = attrgetter("scope")


class Algebra:
    """Arithmetic on the conditional probabilities of one graph."""

    def __init__(self, nodes: Numbering) -> None:
        self.nodes = nodes

    def product(self, terms: Iterable[Term]) -> Term:
        """The product of terms, with all that can be cancelled."""
        above: list[Part] = []
        below: list[Part] = []
        for term in terms:
            above += term.above
            below += term.below
        if below:
            over, under = Counter(above), Counter(below)
            above = list((over - under).elements())
            below = [part for part in (under - over).elements() if not self._divide(above, part)]
        return Term(tuple(above), tuple(below))

    def total(self, term: Term, over: Mask) -> Term:
        """The sum of a term over some of its variables."""
        if not over:
            return term
        outside, groups = _split(term, over)
        return self.product([outside, *(self._total(group, linking) for linking, group in groups)])

    def tidied(self, term: Term, summed: Mask = 0) -> Term:
        """The term in causal order, with factors joined where no larger table is needed."""
        return Term(self._gathered(term.above, summed), self._gathered(term.below, summed))

    def _total(self, term: Term, over: Mask) -> Term:
        """Sum a term that no summed variable could be moved out of."""
        term, over = _flattened(term, over)
        for index, part in enumerate(term.above):
            if isinstance(part, Sum):
                rest = Term(term.above[:index] + term.above[index + 1 :], term.below)
                if private := over & part.scope & ~rest.scope:
                    inner = self.total(part.term, part.over | private)
                    return self.total(self.product([rest, inner]), over & ~private)
        term, over = self._eliminated(term, over)
        if not over:
            return term
        outside, groups = _split(term, over)
        sums = [Sum(linking, self.tidied(group, linking)) for linking, group in groups]
        return Term((*outside.above, *sums), outside.below)

    def _eliminated(self, term: Term, over: Mask) -> tuple[Term, Mask]:
        """Sum out each variable whose factors join into one small conditional probability."""
        factors = {key: p for key, p in enumerate(term.above) if isinstance(p, Factor)}
        sums = [part for part in term.above if isinstance(part, Sum)]
        stuck = scope_of(sums) | scope_of(term.below)
        widest = max([SMALL_TABLE, *(factor.scope.bit_count() for factor in factors.values())])
        before = 0
        while over != before and over & ~stuck:
            before = over
            holders = _holders(factors, over & ~stuck)
            for node in sorted(holders, reverse=True):
                keys = [key for key in holders[node] if key in factors]
                joint = self._joint([factors[key] for key in keys], 1 << node, widest)
                if joint is None:
                    continue
                over ^= 1 << node
                del holders[node]
                for key in keys:
                    del factors[key]
                if heads := joint.of ^ 1 << node:
                    factors[keys[0]] = Factor(heads, joint.given, joint.sources)
                    for other in members(joint.scope & over):
                        if other in holders:
                            holders[other].add(keys[0])
        return Term((*factors.values(), *sums), term.below), over

    def _joint(self, factors: list[Factor], summed: Mask, widest: int) -> Factor | None:
        """The product of the factors that hold a variable, if it is one small factor."""
        if scope_of(factors).bit_count() > widest + 1:
            return None
        factors.sort(key=lambda factor: (not factor.of & summed, factor.of))
        joint: Factor | None = factors[0]
        for factor in factors[1:]:
            joint = joint and self._chained(joint, factor)
        return joint if joint and joint.of & summed else None

    def _chained(self, first: Factor, second: Factor) -> Factor | None:
        """p(x | g) p(y | x, g) = p(x, y | g), where either may leave out what it ignores."""
        if second.of & first.scope:
            return None
        given = (first.given | second.given) & ~first.of
        if self._ignores(first, given) and self._ignores(second, given | first.of):
            return Factor(first.of | second.of, given, first.sources | second.sources)
        return None

    def _divide(self, above: list[Part], part: Part) -> bool:
        """Apply p(x, y | g) / p(x | g) = p(y | x, g) to one of `above`, if one allows it."""
        if isinstance(part, Sum):
            return False
        for index, joint in enumerate(above):
            if (
                isinstance(joint, Factor)
                and not (part.of & ~joint.of or part.given & ~joint.given)
                and self._ignores(part, joint.given)
            ):
                rest = joint.of ^ part.of
                quotient = [Factor(rest, joint.given | part.of, joint.sources)] if rest else []
                above[index : index + 1] = quotient
                return True
        return False

    def _ignores(self, factor: Factor, given: Mask) -> bool:
        added = given & ~factor.given
        return not added or not beside(added, self.nodes.anterior) & factor.sources

    def _gathered(self, parts: tuple[Part, ...], summed: Mask) -> tuple[Part, ...]:
        if len(parts) < 2:
            return parts
        ordered = sorted(parts, key=_by_scope)
        factors = [part for part in ordered if isinstance(part, Factor)]
        hosts = [part.scope for part in ordered]
        widest = sorted(hosts, key=int.bit_count)[-_HOSTS_TRIED:]
        gathered: list[Factor] = []
        for factor in factors:
            for back in range(1, min(len(gathered), _MOST_FACTORS_JOINED) + 1):
                first = gathered[-back]
                # p(c) p(m | a, c) stays apart: p(c, m | a) would hide that c ignores a.
                if factor.given & ~first.scope & ~summed:
                    continue
                joint = self._chained(first, factor)
                if joint and _inside_one(joint.scope, hosts, widest):
                    gathered[-back] = joint
                    break
            else:
                gathered.append(factor)
        gathered.sort(key=_by_scope)
        return (*gathered, *(part for part in ordered if isinstance(part, Sum)))


def _inside_one(scope: Mask, hosts: list[Mask], widest: list[Mask]) -> bool:
    """Whether a set lies in one of the next few sorted `hosts`, or in one of the `widest`."""
    start = bisect_left(hosts, scope)
    return any(host & scope == scope for host in hosts[start : start + _HOSTS_TRIED] + widest)


def _holders(factors: dict[int, Factor], among: Mask) -> dict[int, set[int]]:
    """The factors that hold each variable, for the variables that few factors hold."""
    if len(factors) > _MOST_FACTORS_JOINED:
        more_than = [0] * (_MOST_FACTORS_JOINED + 1)
        for factor in factors.values():
            carry = factor.scope
            for count, seen in enumerate(more_than):
                more_than[count], carry = seen | carry, seen & carry
                if not carry:
                    break
        among &= ~more_than[-1]
    holders: dict[int, set[int]] = {}
    for key, factor in factors.items():
        for node in members(factor.scope & among):
            holders.setdefault(node, set()).add(key)
    return holders


def _flattened(term: Term, over: Mask) -> tuple[Term, Mask]:
    """Merge into the outer sum each inner one whose variables clash with no other."""
    taken = term.scope
    above: list[Part] = []
    below = list(term.below)
    for part in term.above:
        if isinstance(part, Sum) and not part.over & taken:
            taken |= part.over
            over |= part.over
            above += part.term.above
            below += part.term.below
        else:
            above.append(part)
    return Term(tuple(above), tuple(below)), over


def _split(term: Term, over: Mask) -> tuple[Term, list[tuple[Mask, Term]]]:
    """The parts without a summed variable, and the groups of parts that those variables link."""
    outside: tuple[list[Part], list[Part]] = ([], [])
    groups: list[tuple[Mask, tuple[list[Part], list[Part]]]] = []
    seen = 0
    for side, parts in enumerate(term):
        for part in reversed(parts):
            linking = part.scope & over
            if not linking:
                outside[side].append(part)
                continue
            home = None
            wanted, index = linking & seen, len(groups)
            while wanted:
                index -= 1
                if groups[index][0] & wanted:
                    variables, sides = groups.pop(index)
                    wanted &= ~variables
                    linking |= variables
                    if home is not None:
                        sides[0].extend(home[0])
                        sides[1].extend(home[1])
                    home = sides
            home = home or ([], [])
            home[side].append(part)
            groups.append((linking, home))
            seen |= linking
    return _term(outside), [(linking, _term(sides)) for linking, sides in groups]


def _term(sides: tuple[list[Part], list[Part]]) -> Term:
    return Term(tuple(sorted(sides[0], key=_by_scope)), tuple(sorted(sides[1], key=_by_scope)))
