"""A limit on what unmeasured confounders do to the outcome, and the bounds that follow from it.

People who took a treatment keep their outcome. Had the others taken it, their mean would lie
between low(μ) and high(μ), where μ = μ_a(c) is that of people like them who did. A limit is that
pair of functions, of which `low` must be convex and `high` concave.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from boundfit.core.arrays import Array
from boundfit.limits.inequalities import Arm, Bounds
from boundfit.limits.methods import Method

# Every kind of limit, by the name under which results store it.
LIMITS: dict[str, "Limit"] = {}


class Tangent(NamedTuple):
    """A function near each μ. Its slope is what carries a doubly robust correction through it."""

    intercept: Array | float
    slope: Array

    def at(self, total: Array, mass: Array | float = 1.0) -> Array:
        """The function's sum over people with this total of μ, and this weight."""
        sloped = self.slope * total
        return sloped + self.intercept * mass if np.any(self.intercept) else sloped


class Limit(ABC):
    """Its size is Γ ≥ 1, where 1 is no confounding. Defining a subclass registers it."""

    name: ClassVar[str]
    methods: ClassVar[tuple[Method, ...]] = (Method.SHARP,)
    takes_exposure_limit: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        LIMITS[cls.name] = cls()

    def __reduce__(self) -> tuple[object, ...]:
        return _named, (self.name,)

    @abstractmethod
    def low(self, mean: Array, gamma: Array) -> Tangent: ...

    @abstractmethod
    def high(self, mean: Array, gamma: Array) -> Tangent: ...

    @abstractmethod
    def changes(self, measure: str) -> str:
        """What confounders change at most Γ-fold, for an outcome's "risk" or "mean"."""

    def loose(self, standardised: Array, gamma: Array) -> Bounds:
        """Move everybody. For a ratio, this is VanderWeele and Tan's Theorem 2."""
        return Bounds(*(end(standardised, gamma).at(standardised) for end in (self.low, self.high)))

    def sharp(self, arm: Arm, gamma: Array | float, span: tuple[float, float]) -> Bounds:
        """Move only the others, within the outcome's range. Γ may differ between replicates."""
        gamma = np.asarray(gamma)[..., None]

        def moved(tangent: Tangent, end: float, beyond: np.ufunc) -> Array:
            sums = tangent.at(arm.total, arm.mass)
            if (capped := beyond(tangent.at(arm.fitted), end)).any():
                np.multiply(end, arm.mass, out=sums, where=capped)
            return arm.own + sums @ np.ones(sums.shape[-1])

        return Bounds(
            lower=moved(self.low(arm.fitted, gamma), span[0], np.less),
            upper=moved(self.high(arm.fitted, gamma), span[1], np.greater),
        )

    def bounds(
        self, method: Method, arm: Arm, gammas: Array, span: tuple[float, float], sign: int
    ) -> Array:
        """The lower and upper bound, as (2, Γ, replicate). `sign` is that of this arm's bias."""
        least, most = span
        standardised = np.clip(arm.standardised, least, most)
        if method.is_point:
            return np.array([standardised * np.ones_like(gammas)] * 2)
        loose = self.loose(standardised, gammas)
        if method.is_as_published:
            return np.array(loose)
        lower, upper = np.stack([self.sharp(arm, gamma, span) for gamma in gammas], axis=1)
        # The true bounds obey these limits; a doubly robust estimate of them can stray.
        floor = standardised if sign < 0 else np.maximum(loose.lower, least)
        ceiling = standardised if sign > 0 else np.minimum(loose.upper, most)
        return np.array(
            [np.clip(lower, floor, standardised), np.clip(upper, standardised, ceiling)]
        )


def _named(name: str) -> Limit:
    return LIMITS[name]


class RatioLimit(Limit):
    """VanderWeele and Tan's: no value of U gives over Γ times the mean that another gives."""

    name = "outcome_ratio"
    methods = (Method.COROLLARY1, Method.SHARP)
    takes_exposure_limit = True

    def low(self, mean: Array, gamma: Array) -> Tangent:
        return Tangent(0.0, 1 / gamma)

    def high(self, mean: Array, gamma: Array) -> Tangent:
        return Tangent(0.0, gamma)

    def changes(self, measure: str) -> str:
        return f"the {measure}"


RATIO = LIMITS[RatioLimit.name]
