"""The way back to R, for the things that only R can do: its columns, formulas and dagitty."""

import warnings
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from boundfit.core.errors import BoundfitWarning, InputError
from boundfit.rsession.wire import Message, pack, simple, unpack

Callback = Callable[[Message], Message]

# Set while a call from R is under way.
CALLER: ContextVar[Callback | None] = ContextVar("caller", default=None)


def ask_r(task: str, through: Callback | None = None, **arguments: Any) -> Any:
    """R's answer to one of the tasks in R/R/call.R. R's errors and warnings come back as data."""
    callback = through or CALLER.get()
    if callback is None:
        raise InputError("This needs the R session that made it. Call it from R.")
    reply = unpack(callback(pack({"task": task, "arguments": arguments})))
    if "interrupted" in reply:
        raise KeyboardInterrupt
    if "error" in reply:
        raise InputError(simple(reply["error"]))
    for text in reply["warnings"].tolist():
        warnings.warn(text, BoundfitWarning, stacklevel=2)
    return reply["value"]
