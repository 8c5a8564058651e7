"""Mistakes in graph text that deserve words of their own."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from boundfit.core.errors import GraphError
from boundfit.graph.attributes import role_named
from boundfit.graph.names import quoted
from boundfit.graph.tokens import END, LINKS, PUNCTUATION, Tokens, is_bare_name, is_quoted

_FILE_NAME = re.compile(r'[^\s<>{}"]{1,300}\.(?:txt|dag|dagitty|dot|gv)', re.IGNORECASE)


def refuse_file_name(text: str) -> None:
    """A file's name would otherwise be read as a graph of one node."""
    if _FILE_NAME.fullmatch(text.strip()):
        raise GraphError(f"{text!r} looks like a file's name. Read the file and pass its text.")


def refuse_rows_of_names(source: Tokens, start: int) -> None:
    """Lists and matrices of edges have no arrows, and would be read as nodes with no edges.

    `start` is the token after any header. One row, as in `dag { a b c }`, is then a list of nodes.
    """
    tokens = source.items
    if "[" in tokens or not LINKS.isdisjoint(tokens):
        return
    rows: dict[int, int] = {}
    line = 0
    for index in range(start + 1, len(tokens)):
        if _ends_statement(source.gaps[index]):
            line += 1
        elif _is_name(tokens[index]) and (_is_name(tokens[index - 1]) or tokens[index - 1] == ","):
            rows.setdefault(line, index)
    if len(rows) > bool(start):
        raise source.error(
            min(rows.values()),
            "this has rows of names and no arrow, like dagitty's older model code. Write each "
            "edge as x -> y and each role as x [exposure]; R's dagitty() converts the older code.",
        )


def refuse_spaced_names(
    source: Tokens, names: Mapping[int, str], starts: Mapping[int, bool]
) -> None:
    """Catch `heart rate -> A`, which dagitty reads as a node `heart` and an arrow from `rate`.

    One space ends a statement only if the words on both sides are also named apart from each other.
    `names` has the node at each token that is one. `starts` has the first token of each outer
    statement, and whether that statement is a name and no more.
    """
    tokens, gaps = source.items, source.gaps
    spaced = {
        index: (names[index - 1], name)
        for index, name in names.items()
        if len(gaps[index]) == 1
        and not _ends_statement(gaps[index])
        and index - 1 in names
        and is_bare_name(tokens[index - 1] + tokens[index])
    }
    if not spaced:
        return
    mentions, phrases = Counter(names.values()), Counter(spaced.values())
    links = [index for index, token in enumerate(tokens) if token in LINKS] or [0]
    on_one_line = not any(map(_ends_statement, gaps[links[0] : links[-1]]))
    for index in filter(starts.__contains__, spaced):
        phrase = spaced[index]
        apart = [mentions[word] > phrases[phrase] for word in phrase]
        alone = starts.get(index - 1, False), starts[index]
        if all(alone):
            if not apart[1] and len(phrase[1]) > 1 and role_named(phrase[1]) == "latent":
                raise source.error(index, f"a role goes in brackets: {phrase[0][:40]} [latent].")
        # Text such as `a -> x b -> x` has nothing but spaces between its edges.
        elif not (any(apart) if on_one_line and not any(alone) else all(apart)):
            raise _needs_quotes(source, index, spaced)


def _needs_quotes(source: Tokens, index: int, spaced: Collection[int]) -> GraphError:
    first = last = index
    while first in spaced:
        first -= 1
    while last + 1 in spaced:
        last += 1
    name = quoted(" ".join(source.items[first : last + 1])[:60])
    return source.error(
        first,
        f"a name with a space needs double quotes: {name}. If these are separate nodes, put a "
        "semicolon between them.",
    )


def _ends_statement(gap: str) -> bool:
    return ";" in gap or "\n" in gap or "\r" in gap


def _is_name(token: str) -> bool:
    return is_bare_name(token) or is_quoted(token)


def unexpected(token: str) -> str:
    """Say what is wrong with a token that stands where a node's name should."""
    if token == END:
        return "the text ends where a node's name should follow."
    if token[0] == '"':
        return "this quotation mark is not closed on its line."
    if token in "'‘’“”„`":
        return 'names go in straight double quotes, as in "blood pressure".'
    if "@" in token and len(token) > 1:
        return f"{token} edges are not supported; use ->, <-> or --."
    if token in PUNCTUATION:
        return f"expected a node's name here, not {token}."
    if token in ("-->", "-", "<", ">", *"→←↔–—−"):
        return "an edge is written ->, <-, <-> or --, with no space inside."
    if len(token) > 1:
        return f"a name with -, + or / needs double quotes: {quoted(token[:40])}."
    return f"unexpected {token!r}. A name that holds it needs double quotes."
