"""Linear-time walks over adjacency maps. None recurses, and none depends on hash order."""

from collections.abc import Container, Iterable, Mapping, Sequence

Adjacency = Mapping[str, Sequence[str]]


def reach(
    starts: Iterable[str], *steps: Adjacency, avoiding: Container[str] = ()
) -> dict[str, str | None]:
    """The starts and all that the steps lead to, nearest first, each with the node before it."""
    came_from: dict[str, str | None] = dict.fromkeys(starts)
    queue = list(came_from)
    for node in queue:
        for step in steps:
            for other in step[node]:
                if other not in came_from and other not in avoiding:
                    came_from[other] = node
                    queue.append(other)
    return came_from


def trail(came_from: Mapping[str, str | None], node: str) -> list[str]:
    """The nodes from `node` back to the start that `reach` found it from."""
    nodes = [node]
    while (previous := came_from[nodes[-1]]) is not None:
        nodes.append(previous)
    return nodes


def components(nodes: Iterable[str], step: Adjacency) -> list[list[str]]:
    """The connected pieces of a symmetric adjacency map that hold the given nodes."""
    seen: set[str] = set()
    pieces = []
    for node in nodes:
        if node not in seen:
            piece = list(reach([node], step)) if step[node] else [node]
            seen.update(piece)
            pieces.append(piece)
    return pieces


def sorted_pieces(pieces: Sequence[Sequence[str]], children: Adjacency) -> list[str]:
    """Order the nodes, piece by piece, so that arrows point forwards.

    Pieces on or after a cycle are left out, so a short result means that there is one.
    """
    piece_of = {node: index for index, piece in enumerate(pieces) for node in piece}
    waiting = [0] * len(pieces)
    for heads in children.values():
        for head in heads:
            waiting[piece_of[head]] += 1
    ready = [index for index, count in enumerate(waiting) if not count]
    order = []
    for index in ready:
        for node in pieces[index]:
            order.append(node)
            for child in children[node]:
                later = piece_of[child]
                waiting[later] -= 1
                if not waiting[later]:
                    ready.append(later)
    return order


def cycle_among(
    stuck: Sequence[str], parents: Adjacency, neighbours: Adjacency | None = None
) -> list[str]:
    """A cycle with an arrow on it, among the nodes that `sorted_pieces` left out.

    The cycle runs forwards, and its first node is repeated at its end.
    """
    inside = set(stuck)
    lines = [] if neighbours is None else [neighbours]
    entry: dict[str, tuple[str, str]] = {}
    tail = stuck[0]
    while tail not in entry:
        piece = reach([tail], *lines)
        arrow = next((p, node) for node in piece for p in parents[node] if p in inside)
        entry.update(dict.fromkeys(piece, arrow))
        tail = arrow[0]
    backwards = [entry[tail][0]]
    while len(backwards) == 1 or backwards[-1] != backwards[0]:
        parent, head = entry[backwards[-1]]
        backwards += [*trail(reach([head], *lines), backwards[-1])[1:], parent]
    return backwards[::-1]
