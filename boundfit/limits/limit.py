"""The kinds of limit on unmeasured confounders, each with its formula and its words.

People who took a treatment keep their outcome. Had the others taken it, their mean would lie
between low(μ) and high(μ), where μ = μ_a(c) is that of people like them who did. The worst U has
two values, whose means are as far apart as the limit allows. Its higher value has a share p among
those who took the treatment, and q = 1 − p among the others. So one function of (p, q) gives both
ends; docs/limits.md has the proof.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from boundfit.core.arrays import Array

# Every kind of limit, by the name under which results store it.
LIMITS: dict[str, "Limit"] = {}
# Stands for an infinite limit. Its cube, which a skewness needs, is still a number.
HUGE = 1e60
# The hazard's lower bound has an infinite slope at a risk of 1.
_HIGHEST_RISK = 1 - 1e-9


class Tangent(NamedTuple):
    """A function near each μ. Its slope is what carries a doubly robust correction through it."""

    intercept: Array | float
    slope: Array | float

    def at(self, mean: Array) -> Array:
        return self.intercept + self.slope * mean


class Limit(ABC):
    """Defining a subclass registers it.

    Attributes
    ----------
    none
        Its size when there is no confounding.
    needs
        The outcomes for which it has a meaning: "event", "nonnegative" or "any".
    """

    name: ClassVar[str]
    noun: ClassVar[str]
    symbol: ClassVar[str] = "Γ"
    none: ClassVar[float] = 1.0
    needs: ClassVar[str] = "event"

    def __init_subclass__(cls) -> None:
        LIMITS[cls.name] = cls()

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[object, ...]:
        return _named, (self.name,)

    @abstractmethod
    def others(self, mean: Array, size: Array, p: Array, q: Array) -> Tangent:
        """The others' mean, leaving the outcome's range aside."""

    @abstractmethod
    def changes(self, measure: str) -> str:
        """What confounders change, for an outcome's "risk" or "mean"."""

    @property
    def is_factor(self) -> bool:
        return self.none == 1


def _named(name: str) -> Limit:
    return LIMITS[name]


def _mixed(mean: Array, low: Array, high: Array, rise: Array, p: Array, q: Array) -> Tangent:
    """From the means at U's two values, of which the higher moves `rise` times as fast."""
    slope = (p + q * rise) / (q + p * rise)
    return Tangent(p * low + q * high - slope * mean, slope)


class OutcomeRatio(Limit):
    """VanderWeele and Tan's: no value of U gives over Γ times the mean that another gives."""

    name, noun, needs = "outcome_ratio", "ratio", "nonnegative"

    def others(self, mean: Array, size: Array, p: Array, q: Array) -> Tangent:
        return Tangent(0.0, (p + q * size) / (q + p * size))

    def changes(self, measure: str) -> str:
        return f"the {measure}"


class NonEventRatio(Limit):
    name, noun, symbol = "non_event_ratio", "ratio for the event's absence", "Γ₋"

    def others(self, mean: Array, size: Array, p: Array, q: Array) -> Tangent:
        slope = (q + p * size) / (p + q * size)
        return Tangent(1 - slope, slope)

    def changes(self, measure: str) -> str:
        return "the chance of no event"


class OddsRatio(Limit):
    name, noun = "odds_ratio", "odds ratio"

    def others(self, mean: Array, size: Array, p: Array, q: Array) -> Tangent:
        # The root of q m + p Γm / (1 − m + Γm) = μ, in whichever form does not cancel.
        a, b = q * (size - 1), q + p * size - mean * (size - 1)
        root = np.sqrt(b * b + 4 * a * mean) + np.abs(b)
        low = np.where(b > 0, 2 * mean / root, root / np.maximum(2 * a, 1e-300))
        below = 1 + (size - 1) * low
        return _mixed(mean, low, size * low / below, size / below**2, p, q)

    def changes(self, measure: str) -> str:
        return "the odds"


class HazardRatio(Limit):
    name, noun = "hazard_ratio", "hazard ratio"

    def others(self, mean: Array, size: Array, p: Array, q: Array) -> Tangent:
        # For t = log(1 − m), log(q eᵗ + p e^Γt) is convex, so Newton's method finds the root.
        mean = np.minimum(mean, _HIGHEST_RISK)
        wanted = np.log1p(-mean)
        t = wanted / (q + p * size)
        for _ in range(200 * bool(np.any(p * q))):
            part = p * np.exp((size - 1) * t)
            gap = t + np.log(q + part) - wanted
            t = t - gap * (q + part) / (q + size * part)
            if np.abs(gap).max(initial=0) < 1e-7:
                break
        rise = size * np.exp((size - 1) * t)
        return _mixed(mean, -np.expm1(t), -np.expm1(size * t), rise, p, q)

    def changes(self, measure: str) -> str:
        return "the hazard"


class Difference(Limit):
    name, noun, symbol, none, needs = "mean_difference", "difference", "δ", 0.0, "any"

    def others(self, mean: Array, size: Array, p: Array, q: Array) -> Tangent:
        return Tangent((q - p) * size, 1.0)

    def changes(self, measure: str) -> str:
        return f"the {measure}"


class TreatmentOdds(Limit):
    """Tan's Λ. It sets p to 1 / (Λ + 1) for every limit, and by itself leaves the outcome free."""

    name, noun, symbol, needs = "treatment_odds", "odds ratio", "Λ", "any"

    def others(self, mean: Array, size: Array, p: Array, q: Array) -> Tangent:
        return Tangent((q - p) * HUGE, 1.0)

    def changes(self, measure: str) -> str:
        return "the odds of treatment"


RATIO, NON_EVENT_RATIO, ODDS_RATIO, HAZARD_RATIO, DIFFERENCE, TREATMENT_ODDS = LIMITS.values()
