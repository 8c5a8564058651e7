"""Bounds on an effect, and what they would be under any other limits."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arguments import real_number
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError
from boundfit.core.pages import PlotData, Summary
from boundfit.inference.curves import never_falling
from boundfit.inference.effects import Comparison, Effect
from boundfit.limits.assumption import Assumption
from boundfit.limits.methods import Method
from boundfit.presentation import phrases
from boundfit.presentation.description import KEYS, NO_EFFECT, NUMBERS
from boundfit.presentation.plot_kinds import KINDS, default_kind
from boundfit.presentation.selection import read_term
from boundfit.presentation.summary import summarise
from boundfit.results.documents import Document
from boundfit.results.effect import EffectResult
from boundfit.results.grids import on_grid, read_grid
from boundfit.results.number_needed import number_needed
from boundfit.results.withholding import without_small_cells

# Values of Γ times replicates that are held at once.
_CHUNK_VALUES = 2**17


# Each tipping point is a search, so a result with more contrasts is shared without them.
MOST_TIPPING_CONTRASTS = 50


class BoundsTable(EffectResult):
    """How a table of bounds on means, differences and ratios is worded, drawn and stored."""

    @property
    @abstractmethod
    def methods(self) -> list[str]:
        """The methods whose bounds depend on the limits."""

    @abstractmethod
    def tipping_point(self, null: Any = None, *, term: str | None = None) -> pd.DataFrame: ...

    @abstractmethod
    def _among(self, groups: Sequence[tuple[Any, ...]]) -> "EffectBounds": ...

    def number_needed(self) -> pd.DataFrame:
        """The number needed to treat: one over the risk difference.

        Returns
        -------
        DataFrame
            The columns of `tidy`, with `direction` in place of `term`: treating so many people
            gives one event "fewer", or one "more". Where the interval of the difference spans 0,
            there is a row for each, which runs to infinity; what lies in the other is NaN.
        """
        if phrases.measure(self.description) != "risk":
            raise InputError(
                f"A number needed to treat is of a risk, not a {phrases.measure(self.description)}."
            )
        return number_needed(self.tidy())

    def _summary(self) -> Summary:
        return summarise(self)

    def _plots(self) -> dict[str, Callable[..., PlotData]]:
        return {kind: partial(KINDS[kind], self) for kind in [default_kind(self), *KINDS]}

    def _withheld_benchmarks(self) -> list[str]:
        return []

    def _report(self, image_format: str) -> dict[str, Any]:
        from boundfit.presentation.report import bounds_report

        parts = self._tipping_points(), self._withheld_benchmarks(), self._versions()
        return bounds_report(self, *parts, image_format)

    def _document(self) -> Document:
        return self._stored_as("bounds", methods=tuple(self.methods))


@dataclass(frozen=True, eq=False, repr=False)
class EffectBounds(BoundsTable):
    """Bounds on means, differences and ratios under a limit on unmeasured confounding.

    Attributes
    ----------
    comparisons
        For each subgroup, the sums from which every bound follows.
    two_phase
        The same for the estimate that adjusts for a partly observed confounder, if there is one.
    """

    comparisons: Sequence[Comparison]
    two_phase: Sequence[Comparison] = field(default=(), kw_only=True)

    @property
    def methods(self) -> list[str]:
        """The methods whose bounds depend on the limits."""
        return self._methods(self.assumption)

    def _methods(self, assumption: Assumption) -> list[str]:
        return [method.value for method in self.comparisons[0].methods(assumption)]

    def tidy(self) -> pd.DataFrame:
        """The table: one row for each subgroup, method, term and level.

        Returns
        -------
        DataFrame
            After any `by` columns: `method`, `term`, `level`, `reference`; `estimate`, the value
            with no unmeasured confounding; the bounds `lower` and `upper`; and the confidence
            limits `conf_low` and `conf_high`.
        """
        return self._table.copy()

    def sensitivity(
        self, gammas: Any = None, *, treatment_odds: Any = None, exposure_limit: Any = None
    ) -> pd.DataFrame:
        """The table at each of several limits, without refitting.

        Parameters
        ----------
        gammas
            Sizes of the fit's main limit: that on the outcome if it has one, such as Γ or δ, and
            otherwise Λ. They are taken as known, even if the fit's own Γ was estimated. By default,
            the fit's.
        treatment_odds
            One or more values of Λ, each of which is paired with every size of the limit on the
            outcome. By default, the fit's.
        exposure_limit
            The same for κ.

        Returns
        -------
        DataFrame
            The columns of `tidy`, then `gamma` for the main limit's size, and `treatment_odds` or
            `exposure_limit` if it was given here.
        """
        assumption, grid = read_grid(
            self.description, self.assumption, gammas, treatment_odds, exposure_limit
        )
        return self._on_grid(assumption, grid)

    def _on_grid(self, assumption: Assumption, grid: dict[str, Array]) -> pd.DataFrame:
        size = max(_CHUNK_VALUES // max(self.description.n_boot, 1), 1)
        chunks = (
            {name: column[start : start + size] for name, column in grid.items()}
            for start in range(0, len(grid["gamma"]), size)
        )
        return pd.concat([self._tabulate(assumption, each) for each in chunks], ignore_index=True)

    def tipping_point(
        self, null: Any = None, *, term: str | None = None, edge: str | None = None
    ) -> pd.DataFrame:
        """The limit at which each bound, and each confidence limit, first reaches no effect.

        Parameters
        ----------
        null
            Another value to reach, in place of a ratio of 1 and a difference of 0.
        term
            "ratio" or "difference". By default both, but `null` needs one.
        edge
            "outcome" to vary the limit on the outcome, or "treatment" to vary Λ, while any other
            is held. By default, the fit's main limit.

        Returns
        -------
        DataFrame
            After any `by` columns: `method`, `term`, `level`, `reference`, `null`, `estimate`;
            `gamma`, the size of that limit at which the bound reaches `null`; and `gamma_conf`, at
            which the interval does. These are 1, or 0 for δ, if it is reached with no confounding,
            and infinite if it never is.
        """
        about = self.description
        assumption = self.assumption.along(edge, about.outcome_range)
        term = term or (about.contrasts[0] if len(about.contrasts) == 1 else None)
        nulls = NO_EFFECT if term is None else {term: NO_EFFECT[read_term(about, term)]}
        if null is not None:
            if term is None:
                raise InputError('Say what null= is a value of: term="ratio" or "difference".')
            nulls = {term: real_number(null, "null", 1e-300 if term == "ratio" else -np.inf)}
        rows = [
            (
                *group,
                *self._keys(method, *row),
                nulls[row[0]],
                *comparison.tipping(Method(method), assumption, row, nulls[row[0]]),
            )
            for group, comparison in zip(self.description.groups, self.comparisons, strict=True)
            for method in self._methods(assumption)
            for row in comparison.terms()
            if row[0] in nulls
        ]
        columns = [*self.description.by, *KEYS, "null", "estimate", "gamma", "gamma_conf"]
        return pd.DataFrame(rows, columns=columns)

    def _among(self, groups: Sequence[tuple[Any, ...]]) -> "EffectBounds":
        comparisons = dict(zip(self.description.groups, self.comparisons, strict=True))
        about = replace(self.description, groups=tuple(groups))
        return EffectBounds(about, self.assumption, [comparisons[group] for group in groups])

    def _shareable(self) -> "EffectBounds":
        about = replace(self.description, doubts=self.doubts)
        if (kept := without_small_cells(about, self.comparisons, self.two_phase)) is None:
            return replace(self, description=about)
        about, (comparisons, two_phase) = kept
        return EffectBounds(about, self.assumption, comparisons, two_phase=two_phase)

    def _tipping_points(self) -> pd.DataFrame | None:
        few = phrases.contrast_count(self.description) <= MOST_TIPPING_CONTRASTS
        return self.tipping_point() if few else None

    @cached_property
    def _table(self) -> pd.DataFrame:
        return self._tabulate(self.assumption, None)

    def _tabulate(self, assumption: Assumption, grid: dict[str, Array] | None) -> pd.DataFrame:
        """The table at an assumption, or at each point of a grid in turn."""
        assumption = on_grid(assumption, grid) if grid else assumption
        keys, numbers = [], []
        for index, group in enumerate(self.description.groups):
            for method, effect in self._effects(index, assumption):
                keys.append((*group, *self._keys(method, effect.term, effect.level)))
                columns: list[Any] = [effect.estimate, *effect.bounds, *effect.limits]
                numbers.append(np.broadcast_arrays(*columns, grid["gamma"] if grid else 1)[:-1])
        values = np.array(numbers).transpose(2, 0, 1)
        if times := self.description.times:
            shape = len(values), len(self.description.groups) // len(times), len(times), -1
            means = np.reshape([key[-3] == "mean" for key in keys], (*shape[1:], 1))
            curves = values.reshape(*shape, len(NUMBERS))
            values = np.where(means, never_falling(curves, 2), curves).reshape(values.shape)
        names = [*self.description.by, *KEYS]
        table = dict(zip(names, map(list, zip(*keys * len(values), strict=True)), strict=True))
        table |= zip(NUMBERS, values.reshape(-1, len(NUMBERS)).T, strict=True)
        return pd.DataFrame(table | {k: np.repeat(v, len(keys)) for k, v in (grid or {}).items()})

    def _effects(self, group: int, assumption: Assumption) -> Iterator[tuple[str, Effect]]:
        comparison, about = self.comparisons[group], self.description
        candidates = assumption.in_arms(about.groups[group], about.levels)
        found = {Method.UNCONFOUNDED: comparison.effects(Method.UNCONFOUNDED)}
        for method in comparison.methods(assumption) if assumption.gamma is not None else ():
            found[method] = comparison.effects(method, assumption, candidates=candidates)
        if self.two_phase:
            found[Method.TWO_PHASE] = self.two_phase[group].effects(Method.TWO_PHASE)
        return ((method.value, effect) for method, effects in found.items() for effect in effects)

    def _keys(self, method: str, term: str, level: int) -> tuple[Any, ...]:
        levels = self.description.levels
        return method, term, levels[level], levels[self.description.reference]
