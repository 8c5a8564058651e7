"""A path through a graph, as a value that prints."""

from collections.abc import Sequence
from dataclasses import dataclass

from boundfit.graph.edges import DIRECTED

_MOST_SHOWN = 12


@dataclass(frozen=True, repr=False)
class Path:
    """Nodes and the edges between them, which print as `A <- U -> Y`.

    Parameters
    ----------
    nodes
        The nodes, in order.
    links
        Between each node and the next, "->", "<-", "<->" or "--".
    """

    nodes: tuple[str, ...]
    links: tuple[str, ...]

    def __repr__(self) -> str:
        steps = [f"{link} {node}" for link, node in zip(self.links, self.nodes[1:], strict=True)]
        if len(steps) > _MOST_SHOWN:
            half = _MOST_SHOWN // 2
            steps[half:-half] = [f"... ({len(steps) - _MOST_SHOWN:,} more) ..."]
        return " ".join([self.nodes[0], *steps])


def directed_path(nodes: Sequence[str]) -> Path:
    """The path along arrows from the first node to the last."""
    return Path(tuple(nodes), (DIRECTED,) * (len(nodes) - 1))
