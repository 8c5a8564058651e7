"""The result of `interference_effects`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arguments import as_list, one_of, real_number
from boundfit.core.errors import BoundfitError, InputError, NotEstimableError
from boundfit.core.pages import PlotData, Summary
from boundfit.estimators.interference.group_effects import GroupEstimator
from boundfit.estimators.interference.network_effects import NetworkEstimator
from boundfit.estimators.interference.policies import TERMS, Contrast, Effects, Policies, bounded
from boundfit.estimators.interference.structure import Design
from boundfit.limits.assumption import Assumption
from boundfit.presentation.interference import policy_plot, summarise
from boundfit.results.effect import EffectResult
from boundfit.results.grids import on_grid, read_grid

_PLOTTED_SHARES = tuple(step / 10 for step in range(11))
_NEAR_SHARE = 0.1


@dataclass(frozen=True, repr=False, eq=False)
class InterferenceEffects(EffectResult):
    """Direct, spillover and overall effects of treating each person with some probability.

    Attributes
    ----------
    design
        The groups, or the network.
    """

    design: Design
    _estimator: GroupEstimator | NetworkEstimator = field(repr=False)
    _policies: Policies
    _effects: Effects

    @property
    def shares(self) -> tuple[float, ...]:
        """The probabilities of treatment whose effects are reported."""
        return self._policies.shares

    @property
    def reference_share(self) -> float:
        """The probability of treatment that they are compared with."""
        return self._policies.reference

    @property
    def unsupported_shares(self) -> tuple[float, ...]:
        """On a network whose neighbours' outcomes are dependent, the shares far from the one seen.

        A policy's effect then builds up over the whole network, which was observed only once.
        """
        estimator, seen = self._estimator, self.design.treated
        if not isinstance(estimator, NetworkEstimator) or seen is None:
            return ()
        theta, error = estimator.auto.theta[0], estimator.standard_errors[estimator.auto.name][-1]
        far = (share for share in self._policies.distinct if abs(share - seen) > _NEAR_SHARE)
        return tuple(far) if abs(theta) > 2 * error else ()

    @property
    def models(self) -> dict[str, str]:
        """The kind of model of each variable: the outcome, then any mediator and the treatment."""
        regressions = self._estimator.regressions
        return {name: model.scale.description for name, model in regressions.items()}

    def tidy(self) -> pd.DataFrame:
        """One row for each method, share and term ("direct", "spillover" or "overall").

        The effects are differences of means. `method` is "unconfounded" or "front_door", and with
        `bounds=` also "corollary1" and "sharp". `lower` and `upper` are the bounds, and equal
        `estimate` for a point. A network's table also has `std_error` and `simulation_error`.
        """
        return self._table.copy()

    @cached_property
    def _table(self) -> pd.DataFrame:
        return self._tables(self.assumption, self._effects.contrasts)[0]

    def _tables(self, assumption: Assumption, contrasts: Sequence[Contrast]) -> list[pd.DataFrame]:
        """The table at each of the assumption's sizes, or the one without bounds."""
        points, by_method, tables = self._effects.methods, {}, []
        if assumption.gamma is not None:
            methods = contrasts[0].comparison.methods(assumption)
            by_method = {method: bounded(contrasts, method, assumption) for method in methods}
        for at in range(assumption.count):
            both = points | {method: found[at] for method, found in by_method.items()}
            parts = [
                pd.DataFrame(
                    {"method": name.value} | self._keys | {k: v.ravel() for k, v in part.items()}
                )
                for name, part in both.items()
            ]
            tables.append(pd.concat(parts, ignore_index=True))
        return tables

    @property
    def _keys(self) -> dict[str, Any]:
        return {
            "term": TERMS * len(self.shares),
            "share": np.repeat(self.shares, len(TERMS)),
            "reference_share": self.reference_share,
        }

    def means(self) -> pd.DataFrame:
        """The estimated mean outcome at each share: if untreated, if treated, and of everyone.

        `extrapolated` is the part of the population that would have more, or fewer, treated
        contacts than anybody in the data.
        """
        shares = np.array(self._policies.distinct)
        estimator = self._estimator
        weights = estimator.sampling.weight if isinstance(estimator, GroupEstimator) else None
        untreated, treated = self._effects.means.T
        return pd.DataFrame(
            {
                "share": shares,
                "untreated": untreated,
                "treated": treated,
                "everyone": (1 - shares) * untreated + shares * treated,
                "extrapolated": [estimator.people.extrapolated(share, weights) for share in shares],
            }
        )

    def coefficients(self) -> pd.DataFrame:
        """Each model's coefficients; on a network, with their sandwich standard errors.

        Terms that others determine are left out.
        """
        errors = {}
        if isinstance(self._estimator, NetworkEstimator):
            errors = self._estimator.standard_errors
        tables = [
            pd.DataFrame(
                {"model": name, "term": model.names, "estimate": model.fit.coefficients}
                | ({"std_error": errors[name]} if errors else {})
            ).iloc[model.fit.basis.kept]
            for name, model in self._estimator.regressions.items()
        ]
        return pd.concat(tables, ignore_index=True)

    def at(self, share: Any, *, reference_share: float | None = None) -> "InterferenceEffects":
        """The same analysis, with the same random numbers, for other policies.

        Parameters
        ----------
        share
            The probability of treatment; or several.
        reference_share
            That of the policy to compare with; by default, as before.
        """
        reference = self.reference_share if reference_share is None else reference_share
        policies = Policies.checked(share, reference)
        if self.gamma is not None:
            self._in_groups(policies)
        effects = self._estimator.effects(policies)
        about = replace(self.description, linearised=effects.linear)
        return replace(self, description=about, _policies=policies, _effects=effects)

    def sensitivity(self, gammas: Any = None, *, treatment_odds: Any = None) -> pd.DataFrame:
        """`tidy()` at each of several limits, with a `gamma` column. It needs groups.

        Parameters
        ----------
        gammas
            Sizes of the main limit, such as Γ. By default, the fit's.
        treatment_odds
            One or more values of Λ, each of which is paired with every one of those.
        """
        assumption, grid = read_grid(self.description, self.assumption, gammas, treatment_odds)
        tables = self._tables(on_grid(assumption, grid), self._contrasts)
        points = pd.DataFrame(grid).to_dict("records")
        labelled = (table.assign(**point) for table, point in zip(tables, points, strict=True))
        return pd.concat(labelled, ignore_index=True)

    def tipping_point(
        self, null: Any = None, *, term: str | None = None, edge: str | None = None
    ) -> pd.DataFrame:
        """The limit at which each bound, and each confidence limit, first reaches no effect.

        Parameters
        ----------
        null
            Another difference to reach, in place of 0.
        term
            "direct", "spillover" or "overall". By default all three. It needs groups.
        edge
            "outcome" or "treatment": whose limit to vary. By default, the main one.

        Returns
        -------
        DataFrame
            `method`, `term`, `share`, `reference_share`, `null`, `estimate`; `gamma`, at which the
            bound reaches `null`; and `gamma_conf`, at which the interval does.
        """
        contrasts = self._contrasts
        assumption = self.assumption.along(edge, self.description.outcome_range)
        null = 0.0 if null is None else real_number(null, "null")
        keys = pd.DataFrame(self._keys)
        keys = keys if term is None else keys[keys["term"] == one_of(term, "term", TERMS)]
        rows = [
            (
                method.value,
                *key,
                null,
                *contrasts[at].tipping(method, assumption, null),
            )
            for method in contrasts[0].comparison.methods(assumption)
            for at, *key in keys.itertuples()
        ]
        return pd.DataFrame(
            rows, columns=["method", *keys, "null", "estimate", "gamma", "gamma_conf"]
        )

    @cached_property
    def _contrasts(self) -> Sequence[Contrast]:
        """An outcome of either sign needs more sums for its bounds than for its estimates."""
        estimator = self._in_groups(self._policies)
        if estimator.can_bound:
            return self._effects.contrasts
        detailed = replace(estimator, inference=replace(estimator.inference, in_detail=True))
        return detailed.effects(self._policies).contrasts

    def _in_groups(self, policies: Policies) -> GroupEstimator:
        """The estimator, refused unless it can bound these policies' effects."""
        estimator = self._estimator
        if not isinstance(estimator, GroupEstimator) or len(estimator.models) > 1:
            raise InputError("Bounds need group=, and no mediator=.")
        estimator.require_in_range(policies)
        return estimator

    def _tipping_points(self) -> pd.DataFrame | None:
        try:
            return self.tipping_point() if len(self.shares) <= len(_PLOTTED_SHARES) else None
        except BoundfitError:
            return None

    def _summary(self) -> Summary:
        return summarise(self)

    def _plots(self) -> dict[str, Callable[..., PlotData]]:
        return {"interference": self._policy_plot}

    def _policy_plot(self, shares: Any = None, terms: Any = TERMS) -> PlotData:
        chosen = [one_of(term, "terms", TERMS) for term in as_list(terms) or TERMS]
        if shares is not None:
            return policy_plot(self.at(shares), chosen)
        try:
            return policy_plot(self.at(_PLOTTED_SHARES), chosen)
        except NotEstimableError:
            # The model cannot reach some of those shares, but it has reached its own.
            return policy_plot(self, chosen)
