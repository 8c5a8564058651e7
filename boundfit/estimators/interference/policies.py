"""Policies that treat each person independently with one probability, and their contrasts.

m(x, α) is the mean outcome of a person whose treatment is set to x while each of the others is
treated with probability α, and m(α) = α m(1, α) + (1 − α) m(0, α). Against the reference α₀:

    direct = m(1, α) − m(0, α);  spillover = m(0, α) − m(0, α₀);  overall = m(α) − m(α₀)
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from boundfit.core.arguments import as_list, is_number
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError
from boundfit.inference.effects import Comparison
from boundfit.limits.assumption import Assumption
from boundfit.limits.methods import Method

TERMS = ("direct", "spillover", "overall")
MAX_SHARES = 101
_DIFFERENCE = "difference", 1
_COLUMNS = "estimate", "lower", "upper", "conf_low", "conf_high"


@dataclass(frozen=True)
class Policies:
    """The shares α to report, and the reference α₀."""

    shares: tuple[float, ...]
    reference: float

    @classmethod
    def checked(cls, share: Any, reference_share: Any) -> "Policies":
        shares = as_list(share)
        if not 1 <= len(shares) <= MAX_SHARES:
            raise InputError(f"share must hold from 1 to {MAX_SHARES} values, not {len(shares):,}.")
        distinct = dict.fromkeys(_probability(value, "share") for value in shares)
        return cls(tuple(distinct), _probability(reference_share, "reference_share"))

    @property
    def distinct(self) -> list[float]:
        return sorted({self.reference, *self.shares})

    def contrasts(self, means: Array) -> Array:
        """From m(x, α) as (distinct α, x, ...) to the effects as (share, term, ...)."""
        at = dict(zip(self.distinct, means, strict=True))
        everyone = {share: (1 - share) * mean[0] + share * mean[1] for share, mean in at.items()}
        return np.array(
            [
                [
                    at[share][1] - at[share][0],
                    at[share][0] - at[self.reference][0],
                    everyone[share] - everyone[self.reference],
                ]
                for share in self.shares
            ]
        )


def _probability(value: Any, name: str) -> float:
    if not (is_number(value) and 0 <= value <= 1):
        guess = f" Did you mean {value / 100:g}?" if is_number(value) and 1 < value <= 100 else ""
        raise InputError(f"{name} must be a number from 0 to 1, not {value!r}.{guess}")
    return float(value)


class Contrast(NamedTuple):
    """One effect in groups: `weight` times the difference between a comparison's two arms."""

    weight: float
    comparison: Comparison

    def tipping(self, method: Method, assumption: Assumption, null: float) -> list[float]:
        found = self.comparison.tipping(method, assumption, _DIFFERENCE, null / (self.weight or 1))
        return [self.weight * found[0], *found[1:]]


def bounded(
    contrasts: Sequence[Contrast], method: Method, assumption: Assumption
) -> list[dict[str, Array]]:
    """For each Γ, the table's numeric columns by name, each as (share, term)."""
    rows = []
    for weight, comparison in contrasts:
        (effect,) = comparison.effects(method, assumption, only=_DIFFERENCE)
        rows.append(
            weight * np.array(np.broadcast_arrays(effect.estimate, *effect.bounds, *effect.limits))
        )
    values = np.transpose(rows, (2, 1, 0)).reshape(len(rows[0][0]), len(_COLUMNS), -1, len(TERMS))
    return [dict(zip(_COLUMNS, columns, strict=True)) for columns in values]


class Effects(NamedTuple):
    """What an estimator reports.

    Attributes
    ----------
    means
        m(x, α), as (distinct α, x).
    methods
        For each method, the table's numeric columns by name, each as (share, term).
    contrasts
        In groups, the sums from which each effect's bounds follow.
    """

    means: Array
    methods: dict[Method, dict[str, Array]]
    contrasts: Sequence[Contrast] = ()

    @property
    def linear(self) -> bool:
        return any(contrast.comparison.arms[0][0].linear for contrast in self.contrasts)
