"""VanderWeele and Ding's E-value: the Γ = κ at which Γκ / (Γ + κ − 1) equals a risk ratio."""

import math


def distance_from_one(ratio: float) -> float:
    """A ratio or its inverse, whichever is at least 1."""
    return max(ratio, 1 / ratio)


def e_value_of(risk_ratio: float) -> float:
    """RR + √(RR (RR − 1)), after inverting a ratio below 1."""
    factor = distance_from_one(risk_ratio)
    return factor + math.sqrt(factor * (factor - 1))
