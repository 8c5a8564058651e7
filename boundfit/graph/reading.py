"""Read dagitty's graph text, and Graphviz's DOT, from which it comes.

    text       = [["strict"] kind [name] "{"] statement* ["}"]
    statement  = name "=" value | operand (link operand)* attributes
    operand    = name | ["subgraph" [name]] "{" statement* "}"
    attributes = ("[" (name ["=" value] [","])* "]")*

One pass over the tokens of a regular expression reads it, recursing only into braces.
"""

from itertools import pairwise
from typing import Any

from boundfit.core.errors import GraphError
from boundfit.graph.attributes import NOTES, attribute_name, attribute_value, is_styling
from boundfit.graph.core import ROLES, Graph
from boundfit.graph.edges import (
    BIDIRECTED,
    BOUND_NAMES,
    DIRECTED,
    KINDS,
    UNDIRECTED,
    Edge,
    EdgeBounds,
    edge_key,
)
from boundfit.graph.layout import Layout
from boundfit.graph.names import check_name
from boundfit.graph.structure import CycleError
from boundfit.graph.syntax_errors import (
    refuse_file_name,
    refuse_rows_of_names,
    refuse_spaced_names,
    unexpected,
)
from boundfit.graph.tokens import END, LINKS, PUNCTUATION, Tokens, is_bare_name, is_quoted, unquoted

MOST_EDGES = 250_000
MOST_NESTING = 20

_DOT_KINDS = ("digraph", "graph")
_GRAPH_KINDS = ("dag", "pdag", *_DOT_KINDS)

Attributes = dict[str, tuple[Any, int]]
"""Each attribute's value, with the index of the token that gave it."""


def parse_graph(text: str) -> Graph:
    """Read a graph from dagitty's syntax, with bounds as attributes of its arrows.

    Parameters
    ----------
    text
        The graph, as dagitty.net shows it under "Model code". The outer `dag { }` may be left
        out. An arrow may carry `lower`, `upper`, `lower_neg` and `upper_neg`.

    Raises
    ------
    GraphError
        With the line, and the mistake underlined.

    Examples
    --------
    >>> parse_graph("U [latent]  U -> A -> Y  U -> Y [lower=1, upper=2]").latent
    ('U',)
    """
    if not isinstance(text, str):
        raise GraphError(f"Graph text must be a string, not {type(text).__name__}.")
    refuse_file_name(text)
    return _Reader(text).graph()


def as_graph(graph: Graph | str) -> Graph:
    """The `Graph` that an argument stands for.

    Parameters
    ----------
    graph
        A `Graph`, or graph text.
    """
    if isinstance(graph, Graph):
        return graph
    if isinstance(graph, str):
        return parse_graph(graph)
    raise GraphError(
        f"graph must be a Graph or graph text, not {type(graph).__name__}. "
        "Graph.from_networkx converts a networkx graph."
    )


class _Reader:
    """One pass over the tokens, which gathers the nodes and edges with their attributes."""

    def __init__(self, text: str) -> None:
        self.source = Tokens(text)
        self.tokens = self.source.items
        self.at = 0
        self.names: dict[str, str] = {}
        self.nodes: dict[str, Attributes] = {}
        self.edges: dict[Edge, Attributes] = {}
        self.places: dict[Edge, int] = {}
        self.settings: Attributes = {}
        self.meanings: dict[tuple[str, str, str | None], tuple[str, Any] | None] = {}
        self.edges_drawn = 0
        self.mentions: dict[int, str] = {}
        self.starts: dict[int, bool] = {}
        self.last_alone: int | None = None
        # Only in DOT are `node`, `edge` and `subgraph` keywords; elsewhere they name nodes.
        self.dot = False

    def graph(self) -> Graph:
        has_header = self._header()
        refuse_rows_of_names(self.source, self.at)
        if has_header:
            self._group(depth=0)
        else:
            self._statements(depth=0)
        if self.tokens[self.at] != END:
            raise self.source.error(self.at, "the graph has ended, but the text goes on.")
        refuse_spaced_names(self.source, self.mentions, self.starts)
        self._restore_names()
        try:
            return self._build()
        except CycleError as error:
            assert error.cycle is not None
            arrows = pairwise(error.cycle.nodes)
            last = max(self.places[tail, DIRECTED, head] for tail, head in arrows)
            raise self.source.error(last, str(error)) from None

    def _header(self) -> bool:
        """Move to the opening brace of `dag {`, if the text starts that way."""
        if self.tokens[0] == END:
            raise GraphError('The graph text is empty. A small graph is "A -> Y".')
        start = int(self.tokens[0].lower() == "strict")
        kind = self.tokens[start].lower()
        brace = self._past_title(start)
        if self.tokens[brace] != "{" or kind not in (*_GRAPH_KINDS, "mag", "pag"):
            return False
        if kind not in _GRAPH_KINDS:
            raise self.source.error(
                start, f"the edges of a {kind} do not mean what a dag's do. Draw the dag itself."
            )
        self.at, self.dot = brace, kind in _DOT_KINDS
        return True

    def _past_title(self, kind: int) -> int:
        """The index after the word `dag` at `kind` and the title that may follow it."""
        return kind + 1 + (self.tokens[kind + 1] not in PUNCTUATION)

    def _group(self, depth: int) -> list[str]:
        opening = self.at
        if depth > MOST_NESTING:
            raise self.source.error(opening, f"braces are nested more than {MOST_NESTING} deep.")
        self.at += 1
        members = self._statements(depth)
        if self.tokens[self.at] != "}":
            raise self.source.error(opening, "this { is never closed.")
        self.at += 1
        return list(dict.fromkeys(members))

    def _statements(self, depth: int) -> list[str]:
        tokens = self.tokens
        members: list[str] = []
        while (token := tokens[self.at]) not in ("}", END):
            following = tokens[self.at + 1]
            if token == "," and members:
                self.at += 1
            elif following == "=" and token not in PUNCTUATION:
                self._attribute("graph", self.settings)
            elif following == "[" and token == "graph":
                self.at += 1
                self._merge(self.settings, self._attributes("graph"), "the graph")
            elif following == "[" and self.dot and token.lower() in ("node", "edge"):
                self._defaults(token.lower())
            elif following == "{" and self.at == 0 and token != "{":
                raise self.source.error(0, "a graph starts with 'dag {'.")
            elif token.lower() in _GRAPH_KINDS and tokens[self._past_title(self.at)] == "{":
                raise self.source.error(self.at, f"'{token} {{' must come first, and only once.")
            else:
                members += self._statement(depth)
        return members

    def _defaults(self, owner: str) -> None:
        self.at += 1
        for name, (_, place) in self._attributes(owner).items():
            if name not in NOTES:
                raise self.source.error(place, f"give {name} to each {owner}, not as a default.")

    def _statement(self, depth: int) -> list[str]:
        """The nodes in one statement."""
        start = self.at
        members, says_more = self._nodes_or_edges(depth)
        if depth == 0:
            self.starts[start] = not says_more and start in self.mentions
        listed = self.tokens[start - 1] == "," and start - 2 == self.last_alone
        # DOT would give the edge or the role to every name in the list, and dagitty to the last.
        if says_more and listed:
            advice = "to join several nodes, use braces: {A B} -> C. To part them, use a semicolon."
            raise self.source.error(start - 1, advice)
        self.last_alone = None if says_more else self.at - 1
        return members

    def _nodes_or_edges(self, depth: int) -> tuple[list[str], bool]:
        """A statement's nodes, and whether it gives them an edge or a role."""
        tokens = self.tokens
        members = left = self._operand(depth)
        if tokens[self.at] not in LINKS:
            attributes = self._attributes("node")
            for node in members if attributes else ():
                self._merge(self.nodes[node], attributes, node)
            return members, not attributes.keys() <= {"pos", *NOTES}
        edges = []
        members = list(members)
        while tokens[self.at] in LINKS:
            link = self.at
            self.at += 1
            right = self._operand(depth)
            edges += self._join(left, link, right)
            members += right
            left = right
        if tokens[self.at] == ",":
            self._refuse_list()
        attributes = self._attributes("edge")
        for edge in edges if attributes else ():
            self._describe(edge, attributes)
        return members, True

    def _refuse_list(self) -> None:
        """`A -> B, C` may be meant as two arrows, so a comma must lead on to another edge."""
        if self.tokens[self.at + 1] not in PUNCTUATION and self.tokens[self.at + 2] not in LINKS:
            raise self.source.error(self.at, "to join several nodes, use braces: A -> {B C}.")

    def _operand(self, depth: int) -> list[str]:
        if self.dot and self.tokens[self.at].lower() == "subgraph":
            self.at = self._past_title(self.at)
        token = self.tokens[self.at]
        if token == "{":
            return self._group(depth + 1)
        if token not in self.names:
            self.names[token] = self._name(token)
            self.nodes.setdefault(self.names[token], {})
        self.mentions[self.at] = self.names[token]
        self.at += 1
        return [self.names[token]]

    def _name(self, token: str) -> str:
        if not (is_bare_name(token) or is_quoted(token)):
            raise self.source.error(self.at, unexpected(token))
        name = unquoted(token)
        try:
            check_name(name)
        except GraphError as error:
            raise self.source.error(self.at, str(error)) from None
        return name

    def _join(self, left: list[str], link: int, right: list[str]) -> list[Edge]:
        self.edges_drawn += len(left) * len(right)
        if self.edges_drawn > MOST_EDGES:
            raise self.source.error(link, f"the graph has more than {MOST_EDGES:,} edges.")
        if not left or not right:
            raise self.source.error(link, "this edge has an empty { } at one end.")
        kind = self.tokens[link]
        if kind == "<-":
            left, kind, right = right, DIRECTED, left
        edges = [edge_key(tail, kind, head) for tail in left for head in right]
        for edge in edges:
            if edge[0] == edge[2]:
                raise self.source.error(link, f"this edge joins {edge[0]} to itself.")
            if edge not in self.edges:
                self.edges[edge] = {}
                self.places[edge] = link
        return edges

    def _attributes(self, owner: str) -> Attributes:
        tokens = self.tokens
        attributes: Attributes = {}
        while tokens[self.at] == "[":
            opening = self.at
            self.at += 1
            while (token := tokens[self.at]) != "]":
                if token == ",":
                    self.at += 1
                elif token in PUNCTUATION or tokens[self.at + 1] in LINKS:
                    raise self.source.error(opening, "this [ is not closed by a ].")
                else:
                    self._attribute(owner, attributes)
            self.at += 1
        return attributes

    def _attribute(self, owner: str, attributes: Attributes) -> None:
        start = self.at
        word, text = self.tokens[start], None
        self.at += 1
        if self.tokens[self.at] == "=":
            text = self.tokens[self.at + 1]
            if text in PUNCTUATION or (text[0] == '"' and not is_quoted(text)):
                raise self.source.error(self.at, "expected a value after this =.")
            self.at += 2
        if (owner, word, text) not in self.meanings:
            self.meanings[owner, word, text] = self._meaning(owner, start, text)
        if (meaning := self.meanings[owner, word, text]) is None:
            return
        name, value = meaning
        if attributes.setdefault(name, (value, start))[0] != value:
            raise self.source.error(start, f"{name} is given twice, with different values.")

    def _meaning(self, owner: str, start: int, text: str | None) -> tuple[str, Any] | None:
        """An attribute's name and value; None if it only styles a drawing."""
        place, word, text = start, unquoted(self.tokens[start]), text and unquoted(text)
        try:
            if self.tokens[start].isdigit() and self.tokens[start - 1] == ",":
                raise GraphError('write decimals with a point (1.5), and quote a pos="1,5".')
            if is_styling(word, text, owner, self.dot):
                return None
            name = attribute_name(word, owner)
            place = self.at - 1
            value = attribute_value(name, text)
            return ("latent", not value) if name == "observed" else (name, value)
        except GraphError as error:
            raise self.source.error(place, str(error)) from None

    def _describe(self, edge: Edge, attributes: Attributes) -> None:
        if edge[1] != DIRECTED and (bounds := [n for n in BOUND_NAMES if n in attributes]):
            advice = " Draw its cause as a latent node." if edge[1] == BIDIRECTED else ""
            raise self.source.error(
                attributes[bounds[0]][1], f"a {edge[1]} edge cannot have bounds.{advice}"
            )
        known = self.edges[edge]
        if not known:
            known.update(attributes)
            return
        old, new = _bounds_in(known), _bounds_in(attributes)
        if old and new and old != new:
            first, second = (min(at for _, at in each.values()) for each in (known, attributes))
            raise self.source.error(
                second, f"{' '.join(edge)} has other bounds on line {self.source.line(first)}."
            )
        self._merge(known, attributes, " ".join(edge))

    def _merge(self, known: Attributes, attributes: Attributes, owner: str) -> None:
        for name, (value, place) in attributes.items():
            old, first = known.setdefault(name, (value, place))
            if old != value:
                raise self.source.error(
                    place, f"{owner} has another {name} on line {self.source.line(first)}."
                )

    def _restore_names(self) -> None:
        """Undo the stand-ins that `to_dagitty` writes for the names that dagitty cannot hold."""
        names = {node: held["name"][0] for node, held in self.nodes.items() if "name" in held}
        if not names:
            return
        nodes = {names.get(node, node): held for node, held in self.nodes.items()}
        if len(nodes) < len(self.nodes):
            place = self.nodes[next(iter(names))]["name"][1]
            raise self.source.error(place, "two nodes would have the same name. Remove this.")

        def restored(edge: Edge) -> Edge:
            return edge_key(names.get(edge[0], edge[0]), edge[1], names.get(edge[2], edge[2]))

        self.nodes = nodes
        self.edges = {restored(edge): held for edge, held in self.edges.items()}
        self.places = {restored(edge): place for edge, place in self.places.items()}

    def _build(self) -> Graph:
        pairs: dict[str, list[tuple[str, str]]] = {kind: [] for kind in KINDS}
        bounds = {}
        made: dict[tuple[Any, ...], EdgeBounds] = {}
        for (tail, kind, head), attributes in self.edges.items():
            pairs[kind].append((tail, head))
            if attributes and (stated := _bounds_in(attributes)):
                if (key := tuple(stated.items())) not in made:
                    made[key] = self._edge_bounds(stated, attributes)
                bounds[tail, head] = made[key]
        roles: dict[str, Any] = {
            role: [node for node, held in self.nodes.items() if role in held and held[role][0]]
            for role in ROLES
        }
        return Graph(
            pairs[DIRECTED],
            pairs[BIDIRECTED],
            pairs[UNDIRECTED],
            nodes=self.nodes,
            bounds=bounds,
            layout=self._layout(),
            **roles,
        )

    def _edge_bounds(self, stated: dict[str, float], attributes: Attributes) -> EdgeBounds:
        try:
            return EdgeBounds(**stated)
        except GraphError as error:
            raise self.source.error(max(attributes[n][1] for n in stated), str(error)) from None

    def _layout(self) -> Layout:
        described: list[tuple[Any, Attributes]] = [*self.nodes.items(), *self.edges.items()]
        return Layout(
            {node: held["pos"][0] for node, held in self.nodes.items() if "pos" in held},
            {edge: held["pos"][0] for edge, held in self.edges.items() if "pos" in held},
            self.settings["bb"][0] if self.settings else None,
            {
                item: tuple((name, held[name][0]) for name in NOTES if name in held)
                for item, held in described
                if not held.keys().isdisjoint(NOTES)
            },
        )


def _bounds_in(attributes: Attributes) -> dict[str, float]:
    return {name: attributes[name][0] for name in BOUND_NAMES if name in attributes}
