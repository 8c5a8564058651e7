"""boundfit's R functions, attached to the R session that rpy2 embeds."""

import atexit
from functools import cache
from typing import Any

from boundfit.rsession import embedded


def expose() -> None:
    """Attach boundfit's R functions to the R session that rpy2 embeds.

    They are those of the R package, which need not be installed, and they call this Python.

    Examples
    --------
    >>> expose()  # doctest: +SKIP
    >>> from rpy2 import robjects  # doctest: +SKIP
    >>> robjects.r("print(e_value(1.8))")  # doctest: +SKIP
    """
    embedded.require_main_thread()
    embedded.require("generics")
    embedded.package()["attach_embedded"](embedded.package(), str(embedded.r_sources()), _door())


@cache
def _door() -> Any:
    """The function that R calls. The cache holds it, since R would abort if it were collected."""
    from boundfit.rbridge.dispatch import dispatch

    def door(message: Any, answer: Any) -> Any:
        return embedded.to_r(dispatch(embedded.from_r(message), embedded.as_callback(answer)))

    atexit.register(_release)
    return embedded.r().rternalize(door)


def _release() -> None:
    embedded.package()["detach_embedded"]()
    _door.cache_clear()
    embedded.package.cache_clear()
