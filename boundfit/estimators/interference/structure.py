"""Who can affect whom, in the words and figures that a summary needs."""

from dataclasses import dataclass

import numpy as np

from boundfit.estimators.interference.group_effects import GroupEstimator
from boundfit.estimators.interference.network_effects import NetworkEstimator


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
        groups = len(estimator.sampling.unit_counts)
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
