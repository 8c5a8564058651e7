"""The kinds of row in a table of bounds. Each knows its words."""

from enum import StrEnum


class Method(StrEnum):
    """The value is what `tidy` shows. `label` and `meaning` are for summaries."""

    label: str
    meaning: str

    UNCONFOUNDED = "unconfounded", "no confounding", ""
    COROLLARY1 = "corollary1", "Corollary 1", "Corollary 1 is VanderWeele and Tan's bound"
    SHARP = "sharp", "sharp", "sharp is the narrowest that the assumption allows"
    BOUNDED = "bounded", "bounded", "bounded is valid, though narrower bounds may hold"
    SIGNED = "signed", "signed", "signed adds the direction of the bias"
    TWO_PHASE = (
        "two_phase",
        "two-phase",
        "two-phase adjusts for the confounder where it was measured",
    )
    FRONT_DOOR = "front_door", "front door", ""
    IDENTIFIED = "identified", "identified", ""

    def __new__(cls, value: str, label: str = "", meaning: str = "") -> "Method":
        method = str.__new__(cls, value)
        method._value_, method.label, method.meaning = value, label, meaning
        return method

    @property
    def is_point(self) -> bool:
        return self not in (Method.COROLLARY1, Method.SHARP, Method.BOUNDED, Method.SIGNED)

    @property
    def is_as_published(self) -> bool:
        """Then it uses Γ alone, without the outcome's range, so that it can be checked by hand."""
        return self is Method.COROLLARY1


BOUNDING = tuple(method for method in Method if not method.is_point)
