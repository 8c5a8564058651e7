"""The checked arrays that both designs share: who is treated, and what their contacts are like."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from boundfit.core.arrays import Array

# Other functions of the number of contacts treated, and of the number of contacts.
BENDS: dict[str, Callable[[Array, Array], Array]] = {
    "any": lambda treated, contacts: 1.0 * (treated > 0.5),
    "share": lambda treated, contacts: treated / np.maximum(contacts, 1),
    "number": lambda treated, contacts: treated,
    "squared share": lambda treated, contacts: (treated / np.maximum(contacts, 1)) ** 2,
    "all": lambda treated, contacts: 1.0 * (treated > np.maximum(contacts - 0.5, 0)),
}


def of_contacts(name: object) -> str:
    return f"contacts' {name}"


@dataclass(frozen=True)
class People:
    """One value, or one row, for each person. Contacts are neighbours, or the rest of the group.

    Attributes
    ----------
    treated
        0 or 1.
    outcome
        NaN for a group's member who counts only as a contact.
    degree
        The number of contacts.
    scale
        What each contact counts for: 1 in a count, or 1 / degree in a share.
    exposure
        The count, or share, of contacts who are treated.
    background
        The columns that no treatment changes: a constant, the degree, and the person's and their
        contacts' covariates.
    background_names
        One for each of those columns.
    as_share, bends
        Whether the exposure is a share, and the other functions of it that the models have.
    switch
        What a unit of own treatment, and then of exposure, adds to the background; if anything.
    """

    treated: Array
    outcome: Array
    mediator: Array | None
    degree: Array
    scale: Array
    exposure: Array
    background: Array
    background_names: tuple[str, ...]
    as_share: bool = False
    bends: tuple[str, ...] = ()
    switch: Array | None = None

    @classmethod
    def among(
        cls,
        sum_over_contacts: Callable[[Array], Array],
        *,
        treated: Array,
        outcome: Array,
        mediator: Array | None,
        own: dict[str, Array],
        peers: dict[str, Array],
        as_share: bool,
    ) -> "People":
        """Summarise each person's contacts: their treatments, and the covariates in `peers`."""
        degree = sum_over_contacts(np.ones(len(treated)))
        scale = 1 / np.maximum(degree, 1) if as_share else np.ones(len(degree))
        # With the degree among the columns, no covariate's zero changes the fit.
        columns = [("intercept", np.ones(len(degree))), ("number of contacts", degree)]
        if as_share:
            columns.append(("no contacts", degree == 0))
        columns += own.items()
        columns += [(of_contacts(name), scale * sum_over_contacts(v)) for name, v in peers.items()]
        names, values = zip(*columns, strict=True)
        exposure = scale * sum_over_contacts(treated)
        background = np.column_stack(values)
        return cls(treated, outcome, mediator, degree, scale, exposure, background, names, as_share)

    def exposures(self, exposure: Array, contacts: Array) -> list[Array]:
        """An exposure, and then each of its bends."""
        treated = exposure * contacts if self.as_share else exposure
        return [exposure, *(BENDS[name](treated, contacts) for name in self.bends)]

    @property
    def contacts(self) -> tuple[int, float, int]:
        """The fewest, the mean and the most."""
        return int(self.degree.min()), float(self.degree.mean()), int(self.degree.max())

    def extrapolated(self, share: float, weights: Array | None = None) -> float:
        """The part of the population whose exposure, at this share, lies beyond all fitted."""
        tied, degree = self.degree > 0, self.degree.astype(int)
        fitted = self.exposure[tied & ~np.isnan(self.outcome)]
        fewest = np.ceil(fitted.min() / self.scale - 1e-9)
        most = np.floor(fitted.max() / self.scale + 1e-9)
        below = np.where(fewest > 0, bdtr(np.clip(fewest - 1, 0, degree), degree, share), 0)
        above = 1 - bdtr(np.minimum(most, degree), degree, share)
        return float(np.average((below + above) * tied, weights=weights))
