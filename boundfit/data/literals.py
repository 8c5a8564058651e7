"""Spell the values in a formula's term as its columns were read, so that they still match.

The text "20" is read as a number, a date as days, and a label without its outer spaces.
"""

import ast
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from boundfit.data.columns import levels_of, plain, read_column
from boundfit.data.labels import folded

_MATCHING_METHODS = {"isin", "eq", "ne", "lt", "le", "gt", "ge", "between", "map", "replace"}


def has_text(code: str) -> bool:
    return '"' in code or "'" in code


def respelled(code: str, column_of: Callable[[str], pd.Series | None]) -> str:
    """`column_of` gives the read column behind a name in the code, if it is one."""
    if "(" not in code:
        return code
    tree, changed = ast.parse(code), False
    for subject, values in _matches(tree):
        column = column_of(subject.id) if isinstance(subject, ast.Name) else None
        for node in () if column is None else _constants(values):
            read = _as_read(node.value, column)
            changed |= read != node.value
            node.value = read
    return ast.unparse(tree) if changed else code


def _matches(tree: ast.AST) -> Iterator[tuple[ast.AST, list[Any]]]:
    """Each expression that is matched against values, with those values."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
            yield from ((side, sides) for side in sides)
        elif isinstance(node, ast.Call) and node.args:
            if ast.unparse(node.func) in ("C", "np.isin"):
                yield node.args[0], [*node.args[1:], *node.keywords]
            elif isinstance(node.func, ast.Attribute) and node.func.attr in _MATCHING_METHODS:
                yield node.func.value, node.args[: 2 if node.func.attr == "between" else 1]


def _constants(nodes: list[Any]) -> Iterator[ast.Constant]:
    for node in nodes:
        if isinstance(node, ast.Constant):
            yield node
        elif isinstance(node, ast.List | ast.Tuple | ast.Set):
            yield from _constants(node.elts)
        elif isinstance(node, ast.Dict):
            yield from _constants(node.keys)
        elif isinstance(node, ast.keyword):
            yield from _constants([node.value])
        elif isinstance(node, ast.Call) and ast.unparse(node.func) == "Treatment":
            yield from _constants([*node.args, *node.keywords])


def _as_read(value: Any, column: pd.Series) -> Any:
    if column.dtype.kind != "f":
        same = (v for v in levels_of(column) if folded(v) == folded(value))
        return next((v for v in same if isinstance(v, str | int | float)), value)
    if not isinstance(value, str):
        return value
    read = read_column(pd.Series([value], name=column.name))
    return plain(read[0]) if read.dtype.kind == "f" and not read.hasnans else value
