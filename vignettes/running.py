"""Run a page's code as a notebook would, and compare what it prints with what the page shows."""

import ast
import contextlib
import io
import re
import warnings
from decimal import Decimal
from typing import Any

from matplotlib.artist import Artist

from boundfit import BoundfitWarning

VERSION = re.compile(r"\b\d+\.\d+\.\d+\b")
NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")


def run_python(code: str, namespace: dict[str, Any]) -> str:
    """What the code prints, then the value of a last expression. Only our warnings are allowed."""
    module = ast.parse(code)
    last = module.body.pop() if isinstance(module.body[-1], ast.Expr) else None
    with contextlib.redirect_stdout(io.StringIO()) as printed, warnings.catch_warnings():
        warnings.simplefilter("always", BoundfitWarning)
        warnings.showwarning = _show_warning
        exec(compile(module, "<page>", "exec"), namespace)
        if isinstance(last, ast.Expr):
            value = eval(compile(ast.Expression(last.value), "<page>", "eval"), namespace)
            if value is not None and not isinstance(value, Artist):
                print(repr(value))
    return printed.getvalue()


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    print(f"{category.__name__}: {message}")


def settled(fresh: str, shown: str) -> str:
    """The shown text if the fresh one says the same, or else the fresh one.

    Machines and libraries differ in rounding, so a decimal may be off by one in its last digit.
    Spacing and version numbers may differ too. Words and whole numbers may not.
    """
    new, old = (NUMBER.split(" ".join(VERSION.sub("", text).split())) for text in (fresh, shown))
    same = new[::2] == old[::2] and all(map(_close, new[1::2], old[1::2]))
    return shown if same else fresh


def _close(first: str, second: str) -> bool:
    one, other = Decimal(first), Decimal(second)
    last_digit = min(int(number.as_tuple().exponent) for number in (one, other))
    return abs(one - other) <= (Decimal(10) ** last_digit if last_digit < 0 else 0)
