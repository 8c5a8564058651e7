"""The result of `interference_effects`."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from boundfit.arguments import as_list, one_of
from boundfit.bounds.assumption import Assumption, read_gamma
from boundfit.errors import InputError
from boundfit.interference.group_effects import GroupEstimator
from boundfit.interference.network_effects import NetworkEstimator
from boundfit.interference.policies import TERMS, Effects, Policies
from boundfit.results.description import Description

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PLOTTED_SHARES = tuple(step / 10 for step in range(11))
_NEAR_SHARE = 0.1


@dataclass(frozen=True)
class Design:
    """Who can affect whom.

    Attributes
    ----------
    exposure
        "share" or "count".
    contacts
        The fewest, the mean and the most contacts that a person has.
    groups, ties
        The number of groups, or of ties in the network; the other is None.
    bends
        The other functions of the contacts treated that the models have.
    treated
        On a network, the share who were treated.
    unmeasured
        How many people count as contacts but have no outcome.
    method, chains
        On a network, how the auto-model was fitted, and the number of simulations.
    weighted
        Whether the network's ties came with weights, which are not used.
    """

    exposure: str
    contacts: tuple[int, float, int]
    groups: int | None = None
    unmeasured: int = 0
    ties: int | None = None
    method: str | None = None
    chains: int | None = None
    weighted: bool = False
    bends: tuple[str, ...] = ()
    treated: float | None = None

    @classmethod
    def of_groups(cls, estimator: GroupEstimator, exposure: str) -> "Design":
        people = estimator.people
        unmeasured = int(np.isnan(people.outcome).sum())
        groups = int(estimator.groups.max()) + 1
        return cls(exposure, people.contacts, groups, unmeasured, bends=people.bends)

    @classmethod
    def of_network(
        cls, estimator: NetworkEstimator, exposure: str, method: str, weighted: bool
    ) -> "Design":
        return cls(
            exposure,
            estimator.people.contacts,
            ties=estimator.auto.ties.nnz // 2,
            method=method,
            chains=estimator.chains,
            weighted=weighted,
            treated=float(estimator.people.treated.mean()),
        )


@dataclass(frozen=True, repr=False, eq=False)
class InterferenceEffects:
    """Direct, spillover and overall effects of treating each person with some probability.

    Attributes
    ----------
    about
        The question, the data and the inference.
    design
        The groups, or the network.
    assumption
        The limit on unmeasured confounding, if one was given.
    """

    about: Description
    design: Design
    assumption: Assumption
    _estimator: GroupEstimator | NetworkEstimator = field(repr=False)
    _policies: Policies
    _effects: Effects

    @classmethod
    def estimated(
        cls,
        about: Description,
        design: Design,
        assumption: Assumption,
        estimator: GroupEstimator | NetworkEstimator,
        policies: Policies,
    ) -> "InterferenceEffects":
        return cls(about, design, assumption, estimator, policies, estimator.effects(policies))

    @property
    def n(self) -> int:
        """The number of people used."""
        return len(self._estimator.people.treated)

    @property
    def gamma(self) -> float | None:
        """The Γ used; None if no bounds were asked for."""
        return self.assumption.gamma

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
        rows = {
            "term": TERMS * len(self.shares),
            "share": np.repeat(self.shares, len(TERMS)),
            "reference_share": self.reference_share,
        }
        tables = [
            pd.DataFrame({"method": method} | rows | {n: c.ravel() for n, c in columns.items()})
            for method, columns in self._effects.methods.items()
        ]
        return pd.concat(tables, ignore_index=True)

    def means(self) -> pd.DataFrame:
        """The estimated mean outcome at each share: if untreated, if treated, and of everyone.

        `extrapolated` is the part of the population that would have more, or fewer, treated
        contacts than anybody in the data.
        """
        shares = np.array(self._policies.distinct)
        untreated, treated = self._effects.means.T
        return pd.DataFrame(
            {
                "share": shares,
                "untreated": untreated,
                "treated": treated,
                "everyone": (1 - shares) * untreated + shares * treated,
                "extrapolated": [self._estimator.people.extrapolated(share) for share in shares],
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
        return replace(self, _policies=policies, _effects=self._estimator.effects(policies))

    def sensitivity(self, gammas: Any) -> pd.DataFrame:
        """`tidy()` for each Γ, with a `gamma` column. It needs groups, and no mediator.

        Parameters
        ----------
        gammas
            The values of Γ, each at least 1.
        """
        estimator = self._estimator
        if not isinstance(estimator, GroupEstimator) or len(estimator.models) > 1:
            raise InputError("Bounds need group=, and no mediator=.")
        if self.about.outcome_range[0] < 0:
            raise InputError(
                f"The outcome {self.about.outcome!r} has negative values, but the bounds limit "
                "ratios of means. Analyse the level instead of the change, or use threshold=."
            )
        tables = []
        for gamma in map(read_gamma, as_list(gammas) or [gammas]):
            effects = replace(estimator, gamma=gamma).effects(self._policies)
            tables.append(replace(self, _effects=effects).tidy().assign(gamma=gamma))
        return pd.concat(tables, ignore_index=True)

    def plot(self, *, shares: Any = None, terms: Any = TERMS, ax: "Axes | None" = None) -> "Axes":
        """Draw the effects, with their intervals and any sharp bounds, against the share treated.

        Parameters
        ----------
        shares
            Where to evaluate them; by default, from 0 to 1 in steps of a tenth.
        terms
            Which of "direct", "spillover" and "overall" to draw.
        ax
            The matplotlib axes to draw on; by default, those of a new figure.
        """
        from boundfit.display.interference import plot_effects

        chosen = [one_of(term, "terms", TERMS) for term in as_list(terms) or [terms]]
        return plot_effects(self.at(_PLOTTED_SHARES if shares is None else shares), chosen, ax)

    def __repr__(self) -> str:
        from boundfit.display.interference import summary

        return summary(self)
