"""A graph as dagitty's text."""

from decimal import Decimal

from boundfit.graph.core import ROLES, Graph
from boundfit.graph.edges import DIRECTED, UNBOUNDED, Edge
from boundfit.graph.layout import NO_LAYOUT, Layout, Point
from boundfit.graph.names import quoted, stand_ins, written

_MOST_PRINTED = 40


def to_dagitty(graph: Graph) -> str:
    """Every node and then every edge, one a line, with the layout."""
    box = [] if graph.layout.box is None else [f"bb={_point(graph.layout.box)}"]
    aliases = stand_ins(graph.nodes)
    nodes = _node_statements(graph, graph.layout, aliases)
    return _braced(graph, [*box, *nodes.values(), *_edge_statements(graph, graph.layout, aliases)])


def summary(graph: Graph) -> str:
    """The text without the layout and the nodes that need no line, cut short if it is long."""
    linked = {node for tail, _, head in graph.edges for node in (tail, head)}
    statements = [
        statement
        for node, statement in _node_statements(graph, NO_LAYOUT, {}).items()
        if node not in linked or statement != written(node)
    ] + _edge_statements(graph, NO_LAYOUT, {})
    if len(statements) > _MOST_PRINTED:
        statements[_MOST_PRINTED // 2 :] = [
            f"... {len(graph.nodes):,} nodes and {len(graph.edges):,} edges in all; "
            "to_dagitty() gives the whole text"
        ]
    return _braced(graph, statements)


def _braced(graph: Graph, statements: list[str]) -> str:
    # dagitty allows `--` only in a "pdag".
    kind = "pdag" if graph.undirected else "dag"
    return "\n".join([f"{kind} {{", *(f"  {statement}" for statement in statements), "}"])


def _node_statements(graph: Graph, layout: Layout, aliases: dict[str, str]) -> dict[str, str]:
    roles: dict[str, list[str]] = {
        node: [f"name={quoted(node)}"] if node in aliases else [] for node in graph.nodes
    }
    for role in ROLES:
        for node in getattr(graph, role):
            roles[node].append(role)
    return {
        node: written(aliases.get(node, node))
        + _bracketed(held, layout.positions.get(node), layout, node)
        for node, held in roles.items()
    }


def _edge_statements(graph: Graph, layout: Layout, aliases: dict[str, str]) -> list[str]:
    statements = []
    for edge in graph.edges:
        tail, kind, head = edge
        bounds = graph.bounds.get((tail, head), UNBOUNDED) if kind == DIRECTED else UNBOUNDED
        stated = [f"{name}={_number(bound)}" for name, bound in bounds.stated().items()]
        attributes = _bracketed(stated, layout.bends.get(edge), layout, edge)
        tail, head = written(aliases.get(tail, tail)), written(aliases.get(head, head))
        statements.append(f"{tail} {kind} {head}{attributes}")
    return statements


def _bracketed(first: list[str], position: Point | None, layout: Layout, item: str | Edge) -> str:
    attributes = first + ([] if position is None else [f"pos={_point(position)}"])
    attributes += [f"{name}={quoted(text)}" for name, text in layout.notes.get(item, ())]
    return f" [{', '.join(attributes)}]" if attributes else ""


def _point(point: Point) -> str:
    return quoted(",".join(map(_number, point)))


def _number(value: float) -> str:
    """Digits that read back as the same float. dagitty misreads an exponent."""
    return format(Decimal(repr(value)), "f").removesuffix(".0")
