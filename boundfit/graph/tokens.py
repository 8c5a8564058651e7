"""Graph text as a list of tokens, and errors that underline one of them."""

import re
import unicodedata
from itertools import islice

from boundfit.core.errors import GraphError
from boundfit.graph.edges import KINDS

MOST_CHARACTERS = 5_000_000
END = ""
LINKS = frozenset([*KINDS, "<-"])
PUNCTUATION = frozenset([*LINKS, *"{}[],=", END])

_WORD = r"[\w.\u0300-\u036f]"
_TOKEN = re.compile(
    rf"""
    ((?:[\s;\ufeff]++|(?:\#|//)[^\r\n]*+|/\*(?:[^*/]++|\*(?!/)|/(?!\*))*+\*/)*+)  # space, comments
    (   {_WORD}++(?:[-+/]{_WORD}++)*+             # a word; with - + or / in it, a value only
      | <->|<-@?+(?!-)|--?+>|--@?+|@->|@--|@-@    # edges, with those that are refused by name
      | "(?:[^"\\\r\n]++|\\"|\\\r?+\n|\\)*+"?     # quoted text, in which only \" is an escape
      | [-+]{_WORD}++(?:[-+]\d++)?+               # a signed number
      | .
      | \Z
    )""",
    re.VERBOSE,
)
_BARE_NAME = re.compile(rf"{_WORD}+")
_CONTINUATION = re.compile(r"\\\r?\n")
_LINE_BREAK = re.compile(r"\r\n?|\n")
_SHOWN = 72


def is_bare_name(token: str) -> bool:
    """Whether a token can name a node without quotes."""
    return _BARE_NAME.fullmatch(token) is not None


def is_quoted(token: str) -> bool:
    """Whether a token is text in double quotes, with the closing one in place."""
    return len(token) > 1 and token[0] == token[-1] == '"' and token[-2] != "\\"


def unquoted(token: str) -> str:
    """The text that a token stands for."""
    if not is_quoted(token):
        return token
    return _CONTINUATION.sub("", token[1:-1]).replace('\\"', '"')


class Tokens:
    """The tokens of a text, and the gap before each. Places are worked out only for an error."""

    def __init__(self, text: str) -> None:
        if len(text) > MOST_CHARACTERS:
            raise GraphError(
                f"The graph text has {len(text):,} characters; the limit is {MOST_CHARACTERS:,}."
            )
        self.text = text
        self.gaps, self.items = zip(*_TOKEN.findall(text), ("", END), ("", END), strict=True)

    def line(self, index: int) -> int:
        """The line, counted from 1, of the token at `index`."""
        return len(_LINE_BREAK.findall(self.text, 0, self._span(index)[0])) + 1

    def error(self, index: int, message: str) -> GraphError:
        """An error that gives the token's line and underlines it there."""
        start, end = self._span(index)
        before = _LINE_BREAK.split(self.text[max(start - _SHOWN, 0) : start])[-1].lstrip()
        token = _LINE_BREAK.split(self.text[start:end][: _SHOWN // 2])[0]
        after = _LINE_BREAK.split(self.text[start + len(token) :][:_SHOWN])[0]
        if len(before) + len(token) > _SHOWN - 12:
            before = "..." + before[len(before) + len(token) - _SHOWN + 15 :]
        shown = "".join(c if c.isprintable() else " " for c in (before + token + after)[:_SHOWN])
        underline = " " * _width(before) + "^" * max(_width(token), 1)
        return GraphError(
            f"line {self.line(index)}: {message}\n    {shown.rstrip()}\n    {underline}"
        )

    def _span(self, index: int) -> tuple[int, int]:
        if self.items[index] == END:
            end = len(self.text.rstrip())
            return end, end
        return next(islice(_TOKEN.finditer(self.text), index, None)).span(2)


def _width(text: str) -> int:
    """The columns that text takes up in a terminal."""
    return sum(
        1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c)
    )
