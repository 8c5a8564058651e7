"""The three kinds of edge, and the bounds that an arrow may carry.

A -> V has bounds (lower, upper) if pr(V > v | a1, rest) / pr(V > v | a0, rest) lies between
them for all a1 > a0, all v and all values of V's other parents (VanderWeele and Tan,
Definition 3). The bounds for -V limit the same ratio for pr(V < v).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

from boundfit.core.errors import GraphError

DIRECTED, BIDIRECTED, UNDIRECTED = KINDS = ("->", "<->", "--")
BOUND_NAMES = ("lower", "upper", "lower_neg", "upper_neg")

Pair = tuple[str, str]
Edge = tuple[str, str, str]
"""Tail, kind and head, as in ("A", "->", "Y")."""


class Ratio(NamedTuple):
    """Limits on a ratio of probabilities, with 0 <= lower <= 1 <= upper <= inf.

    An end equals 1 only if it does so exactly, never through rounding, so it states a sign.
    """

    lower: float
    upper: float

    @property
    def sign(self) -> int | None:
        """+1 if the ratio is at least 1, -1 if at most 1, 0 if both, None if neither."""
        if self.lower == 1:
            return 0 if self.upper == 1 else 1
        return -1 if self.upper == 1 else None

    def __str__(self) -> str:
        return f"({_short(self.lower)}, {_short(self.upper)})"


def _short(bound: float) -> str:
    """Few digits, but never a "1" that would read as a sign which the bound does not have."""
    text = f"{bound:.4g}"
    return repr(bound) if text == "1" and bound != 1 else text


def checked_bound(name: str, value: object) -> float:
    """One of the four bounds as a float, on its own side of 1."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise GraphError(f"{name} must be a number, not {value!r}.")
    bound = float(value) + 0.0
    is_lower = name.startswith("lower")
    if 0 <= bound <= 1 if is_lower else bound >= 1:
        return bound
    rule = "lie between 0 and 1" if is_lower else "be at least 1"
    advice = ""
    if is_lower and bound > 1:
        advice = f" For an effect that only raises the probability, write {name}=1."
    elif 0 <= bound < 1:
        advice = f" For an effect that only lowers the probability, write {name}=1."
    raise GraphError(
        f"{name} must {rule}, not {bound:g}: bounds limit a ratio of probabilities and "
        f"always contain 1.{advice}"
    )


@dataclass(frozen=True, slots=True)
class EdgeBounds:
    """The bounds on an arrow A -> V. The default is no bounds at all.

    The bounds for -V are not the reciprocals of those for V. Only the sign carries over, and it
    is filled in: `lower=1` implies `upper_neg=1`, and so on.

    Parameters
    ----------
    lower, upper
        Limits on the factor by which raising A multiplies pr(V > v).
    lower_neg, upper_neg
        Limits on the factor by which raising A multiplies pr(V < v).
    """

    lower: float = 0.0
    upper: float = math.inf
    lower_neg: float = 0.0
    upper_neg: float = math.inf

    def __post_init__(self) -> None:
        lower, upper, lower_neg, upper_neg = (
            checked_bound(name, getattr(self, name)) for name in BOUND_NAMES
        )
        raises, lowers = 1 in (lower, upper_neg), 1 in (upper, lower_neg)
        if raises and lowers and not (lower == upper or lower_neg == upper_neg):
            raise GraphError(
                "these bounds give the edge both signs. lower_neg and upper_neg are for "
                "pr(V < v), which moves against pr(V > v): lower=1 goes with upper_neg=1, "
                "and upper=1 with lower_neg=1."
            )
        if raises:
            lower = upper_neg = 1.0
        if lowers:
            upper = lower_neg = 1.0
        for name, bound in zip(BOUND_NAMES, (lower, upper, lower_neg, upper_neg), strict=True):
            object.__setattr__(self, name, bound)

    @property
    def ratio(self) -> Ratio:
        """The bounds for V."""
        return Ratio(self.lower, self.upper)

    @property
    def ratio_neg(self) -> Ratio:
        """The bounds for -V."""
        return Ratio(self.lower_neg, self.upper_neg)

    @property
    def sign(self) -> int | None:
        """+1 for a positive edge, -1 for a negative one, 0 for no effect, None for no sign."""
        return self.ratio.sign

    def stated(self) -> dict[str, float]:
        """The fewest bounds, by name, from which the rest follow."""
        bounds = {name: getattr(self, name) for name in BOUND_NAMES}
        return {
            name: bound
            for name, bound in bounds.items()
            if 0 < bound < math.inf and not (bound == 1 and name.endswith("_neg"))
        }


UNBOUNDED = EdgeBounds()


def as_edge_bounds(bounds: Any, edge: Pair) -> EdgeBounds:
    """Take an `EdgeBounds` or a pair (lower, upper), naming the edge if it is neither."""
    if isinstance(bounds, EdgeBounds):
        return bounds
    try:
        if isinstance(bounds, str) or not isinstance(bounds, Sequence) or len(bounds) != 2:
            raise GraphError(f"give a pair (lower, upper) or an EdgeBounds, not {bounds!r}.")
        return EdgeBounds(*bounds)
    except GraphError as error:
        raise GraphError(f"Bounds on {edge[0]} -> {edge[1]}: {error}") from None


def edge_key(tail: str, kind: str, head: str) -> Edge:
    """The one spelling of an edge: the ends of `<->` and `--` go in alphabetical order."""
    return (head, kind, tail) if kind != DIRECTED and head < tail else (tail, kind, head)
