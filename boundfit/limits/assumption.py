"""The limit on unmeasured confounding, in the one form that the bounds take."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from boundfit.core.arguments import as_list, is_number, one_of, real_number
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, listed
from boundfit.limits.limit import DIFFERENCE, RATIO, TREATMENT_ODDS, Limit
from boundfit.limits.methods import Method

MAX_GAMMA = 1e12
_RULE = "bounds must be a number Γ ≥ 1, or a pair with 0 < Λ_L ≤ 1 ≤ Λ_H (Γ is then Λ_H / Λ_L)"


class Candidates(NamedTuple):
    """The estimated ratios that could be one arm's Γ, as (ratio,) and (ratio, replicate)."""

    estimates: Array
    replicates: Array


@dataclass(frozen=True)
class Assumption:
    """The limits on confounding, and where they came from.

    Attributes
    ----------
    gamma, limit
        The size and the kind of the main limit, which curves and tipping points vary. The size is
        None when no limit was given, and infinite when only the bias's sign is known.
    also
        The sizes of any other limits.
    origin
        "given", "elicited", "estimated" or "graph".
    statements
        Plain sentences that justify the limits, with their sources.
    replicates
        For an estimated Γ, its value in each bootstrap replicate. Their upper tail is what
        widens the intervals.
    in_cells
        For an estimated Γ, the smaller one that a level needs, by its label and any subgroup.
    exposure_limit
        κ, the limit on the confounder's link to the treatment that E-values use.
    bias_sign
        +1 if confounding can only raise S^a at the treatment's higher level and lower it at the
        other; −1 for the reverse.
    graph
        The graph that gave the limits or the covariates, as dagitty text.
    one_time
        Whether it holds only for the risk by the horizon, and not along the curve.
    """

    gamma: float | None
    origin: str = "given"
    statements: tuple[str, ...] = ()
    replicates: Array | None = field(default=None, compare=False, repr=False)
    exposure_limit: float | None = None
    bias_sign: int | None = None
    graph: str | None = None
    limit: Limit = RATIO
    one_time: bool = field(default=False, compare=False)
    also: Mapping[Limit, Any] = field(default_factory=dict, hash=False)
    in_cells: Mapping[tuple[Any, ...], Candidates] = field(
        default_factory=dict, compare=False, repr=False
    )

    @classmethod
    def of(cls, sizes: Mapping[Limit, float], **source: Any) -> "Assumption":
        """The first of `sizes` is the main limit."""
        (limit, size), *others = sizes.items() or [(RATIO, None)]
        return cls(size, limit=limit, also=dict(others), **source)

    @property
    def sizes(self) -> dict[Limit, Any]:
        """Every limit that was given, with the main one first."""
        main = {} if self.gamma is None else {self.limit: self.gamma}
        return main | dict(self.also)

    @property
    def count(self) -> int:
        """How many assumptions `at` has made of it."""
        return np.asarray(self.gamma).size

    @property
    def is_ratio_alone(self) -> bool:
        return self.limit is RATIO and not self.also

    def methods(self, sharp: bool = True) -> list[Method]:
        finite = not np.isinf(np.asarray(self.gamma, dtype=float)).any()
        published = [Method.COROLLARY1] * (self.limit is RATIO and finite)
        signed = [Method.SIGNED] * bool(self.bias_sign)
        return [*published, Method.SHARP if sharp else Method.BOUNDED, *signed]

    def at(
        self, sizes: Any, exposure_limit: Any = None, treatment_odds: Any = None
    ) -> "Assumption":
        """The same at each of some known sizes of the main limit, with a κ or a Λ for each."""
        kappa = self.exposure_limit if exposure_limit is None else exposure_limit
        also = {**self.also, **({} if treatment_odds is None else {TREATMENT_ODDS: treatment_odds})}
        values: Any = np.asarray(sizes, dtype=float)
        known: dict[str, Any] = {"replicates": None, "in_cells": {}}
        return replace(self, gamma=values, exposure_limit=kappa, also=also, **known)

    def for_outcome(self, span: tuple[float, float]) -> "Assumption":
        """With no limit given, an outcome of either sign gets its tipping point in Λ."""
        return replace(self, limit=TREATMENT_ODDS) if span[0] < 0 and self.gamma is None else self

    def along(self, edge: Any, span: tuple[float, float]) -> "Assumption":
        """The same, with a limit on the "outcome" or the "treatment" as the main one."""
        if edge is None:
            return self
        on_treatment = one_of(edge, "edge", ("outcome", "treatment")) == "treatment"
        if on_treatment == (self.limit is TREATMENT_ODDS):
            return self
        limit = TREATMENT_ODDS if on_treatment else usual_limit(span)
        also = self.sizes
        return replace(self, gamma=also.pop(limit, None), limit=limit, also=also, in_cells={})

    def in_arms(self, group: tuple[Any, ...], labels: Sequence[Any]) -> list[Candidates]:
        """For each level in one subgroup; empty unless Γ was estimated for each."""
        found = [
            self.in_cells.get((label, *group), self.in_cells.get((label,))) for label in labels
        ]
        return [each for each in found if each] if all(found) else []


NO_CONFOUNDING = Assumption(1.0)


def usual_limit(span: tuple[float, float]) -> Limit:
    """The limit on the outcome that suits its range."""
    return RATIO if span[0] >= 0 else DIFFERENCE


def read_size(given: Any, limit: Limit) -> float:
    if limit is RATIO:
        return read_gamma(given)
    size = real_number(given, f"{limit.name} ({limit.symbol})", limit.none)
    if limit.is_factor and size > MAX_GAMMA:
        raise InputError(f"{limit.name}={size:g} sets no limit. Give at most {MAX_GAMMA:g}.")
    return size


@dataclass(frozen=True)
class Analysed:
    """The outcome as analysed. Γ belongs to this, and to no other event or threshold.

    Γ compares people with the same `treatment`, at its `levels`, and `covariates`. These are empty
    if they are not known, and have no part in whether two outcomes are equal.
    """

    column: Any
    event: Any = None
    threshold: float | None = None
    horizon: float | tuple[float, ...] | None = None
    treatment: tuple[Any, ...] = field(default=(), compare=False)
    levels: tuple[Any, ...] = field(default=(), compare=False)
    covariates: tuple[Any, ...] = field(default=(), compare=False)

    def refuse_other_columns(self, treatment: Collection[str], covariates: Collection[str]) -> None:
        """Refuse a Γ that was found among people who were alike in other columns."""
        roles = {
            "treatment": (treatment, self.treatment),
            "covariates": (covariates, self.covariates),
        }
        for role, (theirs, ours) in roles.items() if self.treatment else ():
            if set(theirs) != set(map(str, ours)):
                raise InputError(
                    f"This Γ was found with the {role} {listed(theirs) or '(none)'}, but the "
                    f"analysis has {listed(ours) or '(none)'}. Γ compares people with the same "
                    "treatment and covariates, by= included, and can be larger with others. Find "
                    "it again with the analysis's columns, under the same names."
                )


@runtime_checkable
class SourceOfGamma(Protocol):
    """Elicited or estimated bounds, which `bounds=` accepts."""

    def assumption(self, outcome: Analysed | None, n_boot: int, seed: int) -> Assumption:
        """Refuse an outcome that Γ does not belong to; draw `n_boot` replicates if it has any."""


def read_assumption(
    bounds: Any, outcome: Analysed | None = None, n_boot: int = 0, seed: int = 0
) -> Assumption:
    """Read the `bounds=` argument."""
    if bounds is None:
        return Assumption(None)
    if isinstance(bounds, Assumption):
        return replace(bounds, gamma=read_size(bounds.gamma, bounds.limit))
    if isinstance(getattr(bounds, "assumption", None), Assumption):
        raise InputError(
            "bounds= takes Γ, not the result of an analysis. Pass the bounds=, graph= or "
            "confounder= that gave that result; or its .gamma, to take that number as known."
        )
    if isinstance(bounds, SourceOfGamma):
        found = bounds.assumption(outcome, n_boot, seed)
        return replace(found, one_time=found.one_time or found.origin == "estimated")
    # A graph's `confounding_strength`, if its nodes are named as the columns are.
    treatment = getattr(bounds, "treatment", ()) if hasattr(bounds, "gamma") else ()
    if outcome is not None and treatment and set(treatment) == set(map(str, outcome.treatment)):
        outcome.refuse_other_columns(treatment, bounds.covariates)
    return Assumption(read_gamma(getattr(bounds, "gamma", bounds)))


def read_gamma(bounds: Any) -> float:
    """Γ from a number or a pair (Λ_L, Λ_H)."""
    values = as_list(bounds)
    if len(values) not in (1, 2) or not all(map(is_number, values)):
        raise InputError(f"{_RULE}, not {bounds!r}. For a doubling at most, write bounds=2.")
    low, high = map(float, values if len(values) == 2 else (1, *values))
    if not (0 < low <= 1 <= high and high / low <= MAX_GAMMA):
        raise InputError(f"{_RULE}, not {bounds!r}. {_nearest_meaning(low, high, len(values))}")
    return high / low


def _nearest_meaning(low: float, high: float, count: int) -> str:
    if math.isnan(low) or math.isnan(high):
        return "Give the largest risk ratio that you think possible, such as bounds=2."
    if count == 1 and 0 < high < 1:
        return f"For a confounder that lowers the outcome, write bounds=({high:g}, 1)."
    if min(low, high) <= 0 or max(low, high) / min(low, high, 1) > MAX_GAMMA:
        finite = high if 1 < high < MAX_GAMMA else 2
        return (
            "A ratio of 0 or infinity sets no limit, and none is negative. For a confounder that "
            f"only raises the outcome, write bounds=(1, {finite:g})."
        )
    nearest = f"bounds=({min(low, high, 1):g}, {max(low, high, 1):g})"
    if low > high:
        return f"Did you mean {nearest}?"
    return f"The reference level has a ratio of 1 against itself. Did you mean {nearest}?"


def read_exposure_limit(given: Any, target: str, limit: Limit) -> float:
    if limit is not RATIO:
        raise InputError(
            "exposure_limit= goes only with a limit on a ratio of risks or means.",
            "Limit the confounder's link to the treatment with treatment_odds= instead.",
        )
    if target == "outside":
        raise InputError(
            "exposure_limit= does not carry over to a target frame: it limits how the confounder "
            "differs between the study's arms, not between populations. Leave it out."
        )
    return real_number(given, "exposure_limit, a ratio,", 1)
