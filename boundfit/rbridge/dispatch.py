"""The one door for calls from R, through either reticulate or rpy2.

Errors, warnings and interrupts go back as data, for R to raise as its own conditions: neither
bridge carries them across faithfully.
"""

import inspect
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from boundfit.core.errors import BoundfitError, BoundfitWarning, InputError, listed
from boundfit.estimators.survival.choice import has_curves
from boundfit.graph import Graph, as_graph
from boundfit.rbridge import catalogue
from boundfit.rbridge.arguments import Reader
from boundfit.rbridge.pictures import picture
from boundfit.rbridge.results import describe
from boundfit.rbridge.spelling import in_r
from boundfit.results.confounding import ConfoundingBounds
from boundfit.results.interference import InterferenceEffects
from boundfit.rsession.session import CALLER, Callback
from boundfit.rsession.wire import Message, pack, simple, unpack


def dispatch(message: Message, callback: Callback) -> list[bytearray]:
    """Answer one call. `callback` takes questions back to R while it runs."""
    reader = Reader("")
    token = CALLER.set(callback)
    try:
        with _own_warnings() as caught:
            request = unpack(message)
            reader.call = simple(request["call"])
            value = _call(reader, request["object"], request["arguments"] or {})
            reply = {"value": value, "warnings": _texts(caught, reader)}
            return pack(reply, partial(describe, own_words=reader.own_words))
    except KeyboardInterrupt:
        return pack({"interrupted": True})
    except BoundfitError as error:
        classes = catalogue.r_classes(type(error))
        return pack({"error": in_r(str(error), reader.own_words), "classes": classes})
    # An exception that escaped would reach R as a traceback, or through rpy2 as NA.
    except Exception as error:
        text = f"boundfit failed unexpectedly, with {type(error).__name__}: {error}"
        return pack({"error": text, "classes": ("boundfit_internal_error", "boundfit_error")})
    finally:
        CALLER.reset(token)


@contextmanager
def _own_warnings() -> Iterator[list[str]]:
    """Collect this thread's warnings, and pass on those of others.

    `catch_warnings` restores the filters that it found, which may be another thread's passing ones.
    This takes out only the filter that it put in.
    """
    caught: list[str] = []
    thread: int | None = threading.get_ident()
    usual, filters = warnings.showwarning, warnings.filters

    def show(message: Any, *where: Any, **options: Any) -> None:
        if threading.get_ident() == thread:
            caught.append(str(message))
        else:
            usual(message, *where, **options)

    # A comment matches every message, and tells this filter from any other.
    mark = f"(?#{id(caught)})"
    warnings.filterwarnings("always", mark, BoundfitWarning)
    warnings.showwarning = show
    try:
        yield caught
    finally:
        thread = None
        if warnings.showwarning is show:
            warnings.showwarning = usual
        held: Any
        for held in (filters, warnings.filters):
            for entry in [entry for entry in held if getattr(entry[1], "pattern", None) == mark]:
                held.remove(entry)


def _texts(caught: list[str], reader: Reader) -> Iterator[str]:
    """Lazy, so that it also has the warnings from describing the value, which is written first."""
    yield from dict.fromkeys(in_r(text, reader.own_words) for text in caught)


def _call(reader: Reader, owner: Any, given: dict[str, Any]) -> Any:
    name = reader.call
    if name in catalogue.functions():
        function = catalogue.functions()[name]
        return _with_empty_lists(function(**reader.arguments(given, function)), function)
    item = reader.value(owner)
    if name == "picture":
        return picture(item, reader.own_words, **reader.arguments(given, picture))
    if name == "coefficients":
        return _coefficients(item)
    if name == "covariance":
        return _regression(item).cov_params()
    if name == "diagnostics":
        return _diagnostics(item)
    if (owners := catalogue.methods().get(name)) is None:
        raise InputError(
            f"Python's boundfit has no {name}. Install it and the R package from one copy of the "
            "source."
        )
    if Graph in owners and not isinstance(item, tuple(owners)):
        item = as_graph(item)
    if not (isinstance(item, catalogue.OWNERS) and hasattr(item, name)):
        kinds = " or ".join(map(catalogue.r_class, owners))
        raise InputError(f"{catalogue.r_name(name)} needs a result of class {kinds}.")
    method = getattr(item, name)
    if others := given.keys() - inspect.signature(method).parameters.keys():
        raise InputError(f"For this result, {name} does not take {listed(sorted(others))}.")
    return _with_empty_lists(method(**reader.arguments(given, method)), method)


def _with_empty_lists(value: Any, function: Any) -> Any:
    """No sets at all is `list()`, and not the `character()` of one empty set."""
    sets = str(inspect.signature(function).return_annotation).startswith("tuple[tuple")
    return list(value) if sets else value


def _coefficients(item: Any) -> Any:
    if isinstance(item, InterferenceEffects):
        return item.coefficients()
    return _regression(item).params.rename_axis("term").reset_index(name="estimate")


def _regression(item: Any) -> Any:
    """The statsmodels result of the model that the user stated."""
    if not isinstance(item, ConfoundingBounds) or len(item.studies) > 1:
        raise InputError("This needs a result of confounding_bounds, fitted to one data frame.")
    if item.studies[0].follow_up and has_curves(item.studies[0]):
        raise InputError(
            'With time=, only family="binomial" fits a regression that has coefficients.'
        )
    if not item.studies[0].stated:
        raise InputError(
            "This fit states no regression, so it has no coefficients. For them, pass family= or a "
            "formula, and no learner=. The effects are in tidy()."
        )
    return item.model


def _diagnostics(item: Any) -> Any:
    if not (isinstance(item, catalogue.OWNERS) and hasattr(item, "diagnostics")):
        raise InputError("diagnostics needs a result of confounding_bounds.")
    return item.diagnostics
