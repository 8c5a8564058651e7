"""An R session inside Python, through rpy2, running the R package's own sources."""

import threading
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from boundfit.core.errors import BoundfitError
from boundfit.rsession.session import CALLER, Callback
from boundfit.rsession.wire import Message

_HOW_TO_INSTALL = (
    "The easiest way to get them all is\n"
    "    conda install -c conda-forge r-base r-dagitty r-generics r-ggplot2 r-jsonlite rpy2\n"
    "With an R of your own, run\n"
    "    python -m pip install rpy2\n"
    '    Rscript -e \'install.packages(c("dagitty", "generics", "ggplot2", "jsonlite"))\''
)
# Sourced rather than loaded, since reticulate must never start inside rpy2: Python hangs at exit.
_LOAD = """function(root) {
  package <- new.env(parent = baseenv())
  for (file in list.files(file.path(root, "R"), full.names = TRUE)) {
    eval(parse(file, encoding = "UTF-8", keep.source = FALSE), package)
  }
  package
}"""


class RUnavailableError(BoundfitError):
    """R, rpy2 or an R package is not installed, or R is out of this thread's reach."""


def callback() -> Callback:
    """The way to R: back to the caller if the call came from R, or else to the embedded session."""
    if CALLER.get() is None:
        require_main_thread()
    return CALLER.get() or as_callback(package()["answer_python"])


def r_sources() -> Path:
    """The R package's folder. A checkout's comes first: an editable install's copy goes stale."""
    here = Path(__file__).resolve().parent
    checkout = here.parents[1] / "R"
    return checkout if (checkout / "R" / "wire.R").is_file() else here / "R"


def require_main_thread() -> None:
    if threading.current_thread() is not threading.main_thread():
        raise RUnavailableError(
            "R can be called only from Python's main thread. Make this call there, or in a "
            "process of its own."
        )


@cache
def r() -> Any:
    try:
        from rpy2 import rinterface

        rinterface.initr()
    # Without R, rpy2 fails in several ways, depending on how far it gets.
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        raise RUnavailableError(
            f"This needs R and rpy2, which could not be started ({error}). {_HOW_TO_INSTALL}"
        ) from None
    return rinterface


def require(name: str) -> None:
    if not r().baseenv["requireNamespace"](name, quietly=True)[0]:
        raise RUnavailableError(f"This needs the R package {name}. {_HOW_TO_INSTALL}")


@cache
def package() -> Any:
    require("jsonlite")
    return r().evalr(_LOAD, envir=r().baseenv)(str(r_sources()))


def to_r(message: Message) -> Any:
    return r().ListSexpVector([r().ByteSexpVector(blob) for blob in message])


def from_r(message: Any) -> Message:
    # Copied, since R frees its memory when the call ends.
    return [bytearray(np.asarray(blob)) for blob in message]


def as_callback(function: Any) -> Callback:
    return lambda message: from_r(function(to_r(message)))
