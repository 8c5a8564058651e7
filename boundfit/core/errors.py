"""The one family of errors, and the one warning, that boundfit raises."""

import inspect
import itertools
import traceback
import warnings
from collections.abc import Iterable
from difflib import get_close_matches


class BoundfitError(ValueError):
    """Base of every error that boundfit raises on purpose."""

    def __init__(self, cause: str, way_out: str = "") -> None:
        # The parts are kept, for a caller that knows a better way out or quotes only the cause.
        super().__init__(f"{cause} {way_out}" if way_out else cause)
        self.cause, self.way_out = cause, way_out


class InputError(BoundfitError):
    """An argument or a column cannot be used as it stands."""


class MissingValuesError(InputError):
    """A column that is needed has gaps."""


class GraphError(InputError):
    """A graph, or its text, is malformed or does not suit the question."""


class NotEstimableError(BoundfitError):
    """The input is well formed, but the data or the graph cannot answer the question."""

    @classmethod
    def because(cls, reason: str, way_out: str = "") -> "NotEstimableError":
        error = cls(f"The effect is not estimable: {reason}.", way_out)
        error.cause = reason
        return error


class ConvergenceError(NotEstimableError):
    """A fit, or a bootstrap replicate of it, did not converge."""


class BoundfitWarning(UserWarning):
    """A result is valid, but rests on little data or on a choice worth a second look."""


def did_you_mean(word: object, choices: Iterable[object]) -> str:
    """A sentence, with a leading space, that offers the nearest choice; empty if none is near."""
    by_folded_text = {str(choice).casefold(): choice for choice in choices}
    nearest = get_close_matches(str(word).strip().casefold(), by_folded_text, n=1)
    return f" Did you mean {by_folded_text[nearest[0]]!r}?" if nearest else ""


def listed(items: Iterable[object], most: int = 6) -> str:
    """Quote items for a message, cut short after `most` of them."""
    return cut_short([repr(item) for item in items], most)


def cut_short(shown: list[str], most: int, between: str = ", ") -> str:
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return between.join(shown[:most]) + rest


def warn(message: str) -> None:
    """Warn at the user's own line, however deep the call has gone."""
    modules = (
        frame.f_globals.get("__name__", "")
        for frame, _ in traceback.walk_stack(inspect.currentframe())
    )
    ours = itertools.takewhile(lambda name: name.startswith(("boundfit.", "contextlib")), modules)
    warnings.warn(message, BoundfitWarning, stacklevel=1 + len(list(ours)))
