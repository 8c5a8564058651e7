"""Between scales: odds and hazard ratios as risk ratios, and those as E-values."""

import itertools
import math
from collections.abc import Sequence


def risk_ratio_at(ratio: float, scale: str, baseline_risk: float) -> float:
    """The risk ratio that an odds ("or") or hazard ("hr") ratio gives at one reference risk.

    It is the ratio itself at a risk of 0, and moves towards 1 as the risk rises. So its value at
    the lowest risk of any stratum is a limit for all of them. Hazards are taken as proportional.
    """
    if baseline_risk == 0:
        return ratio
    if scale == "or":
        return ratio / (1 - baseline_risk + baseline_risk * ratio)
    return -math.expm1(ratio * math.log1p(-baseline_risk)) / baseline_risk


def risk_ratio_if_common(ratio: float, scale: str) -> float:
    """VanderWeele's approximations for a common outcome whose baseline risk is unknown."""
    root = math.sqrt(ratio)
    if scale == "or":
        return root
    return math.expm1(-math.log(2) * root) / math.expm1(-math.log(2) / root)


def largest_factor(spans: Sequence[tuple[float, float]]) -> float:
    """The most that one group's mean can exceed another's, given each one's (least, most).

    A group is never compared with itself, so an interval's own width does not count.
    """
    return max(most / least for (_, most), (least, _) in itertools.permutations(spans, 2))


def largest_gap(spans: Sequence[tuple[float, float]]) -> float:
    """The same as a difference."""
    return max(most - least for (_, most), (least, _) in itertools.permutations(spans, 2))


def distance_from_one(ratio: float) -> float:
    """A ratio or its inverse, whichever is at least 1."""
    return max(ratio, 1 / ratio)


def e_value_of(risk_ratio: float) -> float:
    """VanderWeele and Ding's RR + √(RR (RR − 1)): the Γ = κ at which Γκ / (Γ + κ − 1) is RR."""
    factor = distance_from_one(risk_ratio)
    return factor + math.sqrt(factor * (factor - 1))
