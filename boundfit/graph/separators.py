"""The minimal sets of allowed nodes that separate two sets, one after another.

Every minimal separator lies among the ancestors of the two ends and the given nodes, and there
it is a vertex cut of the moral graph. That graph is kept as its cliques, one for each node with
its parents, so its size stays linear. Cliques that share a node which cannot be cut, or that a
`<->` joins, act as one.

The listing is Takata's: push the separator away from one end a node at a time, and leave the
nodes passed over in place, so that no set comes twice. Between two sets it does a linear-time
search for at most each node of the separators on its stack.
"""

from collections.abc import Container, Iterator, Sequence
from itertools import pairwise

from boundfit.graph.core import Graph
from boundfit.graph.edges import Pair
from boundfit.graph.traversal import components, reach

_Branch = tuple[frozenset[str], frozenset[str]]
"""A minimal separator, and those of its nodes that must stay."""


class Separators:
    """Iterate over the minimal separators, starting with the one next to `near`.

    `given` nodes are conditioned on but not listed, and `ignored` arrows count as absent.
    """

    def __init__(
        self,
        graph: Graph,
        near: Sequence[str],
        far: Sequence[str],
        *,
        given: set[str],
        allowed: set[str],
        ignored: Container[Pair],
    ) -> None:
        relevant = reach([*near, *far, *given], graph.parent_map)
        cuttable = allowed.difference(near, far, given)
        links = {n: [s for s in graph.sibling_map[n] if s in relevant] for n in relevant}
        fused = [*pairwise(near), *pairwise(far)]
        families: dict[str, list[str]] = {}
        for node in relevant.keys() - given:
            children = graph.child_map[node]
            heads = [c for c in children if c in relevant and (node, c) not in ignored]
            if node in cuttable:
                families[node] = [node, *heads]
            else:
                fused += [(node, head) for head in heads]
        for first, second in fused:
            links[first].append(second)
            links[second].append(first)
        pieces = components(relevant, links)
        clique_of = {node: index for index, piece in enumerate(pieces) for node in piece}
        self._near, self._far = clique_of[near[0]], clique_of[far[0]]
        self._cliques = {n: {clique_of[head] for head in heads} for n, heads in families.items()}
        self._members: list[set[str]] = [set() for _ in pieces]
        for node, cliques in self._cliques.items():
            for clique in cliques:
                self._members[clique].add(node)

    def __iter__(self) -> Iterator[frozenset[str]]:
        if self._near == self._far:
            return
        first: _Branch = (self._touched(self._members[self._near]), frozenset())
        stack = [iter([first])]
        while stack:
            if (branch := next(stack[-1], None)) is None:
                stack.pop()
            else:
                yield branch[0]
                stack.append(self._pushed(*branch))

    def _pushed(self, separator: frozenset[str], staying: frozenset[str]) -> Iterator[_Branch]:
        stay = set(staying)
        for node in sorted(separator - staying - self._members[self._far]):
            wall = set(separator).union(*(self._members[c] for c in self._cliques[node]))
            pushed = self._touched(wall)
            if stay <= pushed:
                yield pushed, frozenset(stay)
            stay.add(node)

    def _touched(self, wall: set[str]) -> frozenset[str]:
        """The nodes of a wall that can be reached from the far end without crossing it."""
        seen: set[str] = set()
        entered = {self._far}
        frontier = {self._far}
        while frontier:
            nodes = set().union(*map(self._members.__getitem__, frontier)) - seen
            seen |= nodes
            frontier = set().union(*map(self._cliques.__getitem__, nodes - wall)) - entered
            entered |= frontier
        return frozenset(seen & wall)
