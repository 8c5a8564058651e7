"""Node names: what may be one, and how one is written."""

import re
from collections.abc import Collection, Iterable
from numbers import Integral

from boundfit.core.errors import GraphError

Nodes = str | int | Iterable[str | int]
"""One node or several. A whole number stands for its digits, as a column's name may."""

# dagitty refuses its own keywords, even in quotes, and trips on JavaScript's.
BEYOND_DAGITTY = re.compile(
    r"graph|node|constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to(Locale)?String"
    r"|valueOf|__(proto|(define|lookup)[GS]etter)__"
)
_BARE = re.compile(r"[0-9A-Za-z_.]+")
_UNWRITABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]|\\\Z")


def as_name(node: object) -> str:
    """The text that names a node."""
    if isinstance(node, str) or (isinstance(node, Integral) and not isinstance(node, bool)):
        return str(node)
    raise GraphError(f"A node's name must be text or a whole number, not {node!r}.")


def as_names(nodes: object) -> tuple[str, ...]:
    """One node or several as a tuple of names, without repeats."""
    if isinstance(nodes, str) or not isinstance(nodes, Iterable):
        return (as_name(nodes),)
    names = map(as_name, nodes)
    # A set's order changes from run to run, and no result may depend on that.
    return tuple(sorted(names) if isinstance(nodes, set | frozenset) else dict.fromkeys(names))


def check_name(name: str) -> None:
    """Refuse a name that graph text could not hold."""
    if not name.strip() or _UNWRITABLE.search(name):
        raise GraphError(
            f"{name!r} cannot name a node: a name is not blank, holds no tab, line break or "
            "other control character, and does not end in a backslash."
        )


def quoted(text: str) -> str:
    """Text in double quotes, escaped as dagitty does it."""
    return '"' + text.replace('"', '\\"') + '"'


def written(name: str) -> str:
    """A name as graph text spells it."""
    return name if _BARE.fullmatch(name) and name != "graph" else quoted(name)


def stand_ins(nodes: Collection[str]) -> dict[str, str]:
    """For each name that dagitty cannot hold, one that it can and that no other node has."""

    def unused(name: str) -> str:
        return unused(f"{name}.") if name in nodes else name

    return {node: unused(node) for node in nodes if BEYOND_DAGITTY.fullmatch(node)}
