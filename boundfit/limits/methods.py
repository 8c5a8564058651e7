"""The kinds of row in a table of bounds. Each knows its words, and its bounds on one arm's mean."""

from enum import StrEnum

import numpy as np

from boundfit.core.arrays import Array
from boundfit.limits import inequalities
from boundfit.limits.inequalities import Arm


class Method(StrEnum):
    """The value is what `tidy` shows. `label` and `meaning` are for summaries."""

    label: str
    meaning: str

    UNCONFOUNDED = "unconfounded", "no confounding", ""
    COROLLARY1 = "corollary1", "Corollary 1", "Corollary 1 is VanderWeele and Tan's bound"
    SHARP = "sharp", "sharp", "sharp is the narrowest that Γ allows"
    SIGNED = "signed", "signed", "signed adds the direction of the bias"
    TWO_PHASE = (
        "two_phase",
        "two-phase",
        "two-phase adjusts for the confounder where it was measured",
    )
    FRONT_DOOR = "front_door", "front door", ""

    def __new__(cls, value: str, label: str = "", meaning: str = "") -> "Method":
        method = str.__new__(cls, value)
        method._value_, method.label, method.meaning = value, label, meaning
        return method

    @property
    def is_point(self) -> bool:
        return self not in (Method.COROLLARY1, Method.SHARP, Method.SIGNED)

    @property
    def is_as_published(self) -> bool:
        """Then it ignores κ and the outcome's range, so that a reader can check it by hand."""
        return self is Method.COROLLARY1

    def bounds(self, arm: Arm, gammas: Array, span: tuple[float, float], sign: int) -> Array:
        """The lower and upper bound, as (2, Γ, replicate). `sign` is that of this arm's bias."""
        least, most = span
        standardised = np.clip(arm.standardised, least, most)
        loose = inequalities.theorem2(
            standardised, np.ones_like(gammas) if self.is_point else gammas
        )
        if self.is_point or self.is_as_published:
            return np.array(loose)
        lower, upper = np.stack([inequalities.sharp(arm, gamma, span) for gamma in gammas], axis=1)
        # The true bounds obey these limits; a doubly robust estimate of them can stray.
        floor = standardised if sign < 0 else np.maximum(loose.lower, least)
        ceiling = standardised if sign > 0 else np.minimum(loose.upper, most)
        return np.array(
            [np.clip(lower, floor, standardised), np.clip(upper, standardised, ceiling)]
        )
