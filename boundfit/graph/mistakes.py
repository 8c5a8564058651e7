"""Mistakes in graph text that deserve words of their own."""

import re
from collections.abc import Iterable
from itertools import pairwise

from boundfit.errors import GraphError
from boundfit.graph.names import quoted
from boundfit.graph.tokens import END, PUNCTUATION, Tokens, is_bare_name

_FILE_NAME = re.compile(r'[^\s<>{}"]{1,300}\.(?:txt|dag|dagitty|dot|gv)', re.IGNORECASE)


def refuse_file_name(text: str) -> None:
    """A file's name would otherwise be read as a graph of one node."""
    if _FILE_NAME.fullmatch(text.strip()):
        raise GraphError(f"{text!r} looks like a file's name. Read the file and pass its text.")


def refuse_spaced_names(source: Tokens, lone_words: Iterable[int]) -> None:
    """Catch `A -> blood pressure` with `blood pressure -> Y`, which dagitty reads as no path.

    Each use of such a name leaves one word as a statement by itself. Once is ordinary dagitty,
    and harmless; twice beside the same word is a name that lacks its quotes.
    """
    places: dict[str, set[int]] = {}
    for index in lone_words:
        for first, second in pairwise(range(max(index - 1, 0), index + 2)):
            words = source.items[first], source.items[second]
            if all(map(is_bare_name, words)):
                places.setdefault(" ".join(words), set()).add(first)
    repeated = next((name for name, starts in places.items() if len(starts) > 1), None)
    if repeated is not None and source.text.count(repeated) > 1:
        message = f"a name with a space needs double quotes: {quoted(repeated[:40])}."
        raise source.error(min(places[repeated]), message)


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
