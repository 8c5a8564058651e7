"""Outcome models' means and scores, as functions of the linear predictor η.

The four named families have kernels of their own, which work in place and in either precision,
because the bootstrap spends most of its time in them. Any other statsmodels family runs through
its own link and variance.
"""

from typing import Any

import numpy as np

from boundfit.core.arguments import one_of
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError


class Family:
    """A linear model, and the interface of the others. `mean` and `residual` overwrite η."""

    name = "gaussian"
    description = "linear"
    # The outcome's values that η reaches only in the limit: at −∞, then at +∞.
    limits: tuple[float | None, float | None] = (None, None)
    single_precision = True

    def towards(self, y: Array) -> Array:
        """−1 or +1 where y is at one of the `limits`, and otherwise 0."""
        low, high = (np.nan if limit is None else limit for limit in self.limits)
        return np.subtract(y == high, y == low, dtype=float)

    def events(self, y: Array, people: Array) -> float:
        """The people who inform a fit: the fewer of those off each limit."""
        towards = self.towards(y)
        return min(people @ (towards != -1), people @ (towards != 1))

    def link(self, mean: Array) -> Array:
        return mean

    def mean(self, eta: Array) -> Array:
        return eta

    def slope(self, mean: Array) -> Array:
        """dμ/dη."""
        return np.ones_like(mean)

    def residual(self, eta: Array, y: Array) -> Array:
        """The log-likelihood's derivative in η."""
        return np.subtract(y, self.mean(eta), out=eta)

    def sway(self, eta: Array) -> Array:
        """What a unit of y adds to that derivative."""
        return self.residual(eta.copy(), np.ones(1)) - self.residual(eta.copy(), np.zeros(1))

    def curvature(self, eta: Array, y: Array) -> Array:
        """Minus its second derivative."""
        return self.slope(self.mean(eta.copy()))

    def loss(self, eta: Array, y: Array) -> Array:
        """Minus the log-likelihood, up to a constant."""
        return (y - eta) ** 2 / 2

    def for_statsmodels(self) -> Any:
        from statsmodels.genmod import families

        return getattr(families, self.name.capitalize())()


class Logistic(Family):
    name = "binomial"
    description = "logistic"
    limits = (0.0, 1.0)

    def link(self, mean: Array) -> Array:
        return np.log(mean / (1 - mean))

    def mean(self, eta: Array) -> Array:
        np.exp(np.negative(eta, out=eta), out=eta)
        eta += 1
        return np.reciprocal(eta, out=eta)

    def slope(self, mean: Array) -> Array:
        return mean * (1 - mean)

    def loss(self, eta: Array, y: Array) -> Array:
        return np.log1p(np.exp(-np.abs(eta))) + np.maximum(eta, 0) - y * eta


class LogLinear(Family):
    name = "poisson"
    description = "log-linear (quasi-Poisson)"
    limits: tuple[float | None, float | None] = (0.0, None)

    def link(self, mean: Array) -> Array:
        return np.log(mean)

    def mean(self, eta: Array) -> Array:
        return np.exp(eta, out=eta)

    def slope(self, mean: Array) -> Array:
        return mean

    def loss(self, eta: Array, y: Array) -> Array:
        return np.exp(eta) - y * eta


class LogGamma(LogLinear):
    name = "gamma"
    description = "gamma with a log link"
    limits = (None, None)

    def residual(self, eta: Array, y: Array) -> Array:
        np.divide(y, self.mean(eta), out=eta)
        eta -= 1
        return eta

    def curvature(self, eta: Array, y: Array) -> Array:
        return y * np.exp(-eta)

    def loss(self, eta: Array, y: Array) -> Array:
        return y * np.exp(-eta) + eta

    def for_statsmodels(self) -> Any:
        from statsmodels.genmod import families

        return families.Gamma(families.links.Log())


class Borrowed(Family):
    """Any statsmodels family, fitted by Fisher scoring."""

    single_precision = False

    def __init__(self, family: Any) -> None:
        from statsmodels.genmod.families import links

        self.family = family
        self.name = type(family).__name__.lower()
        self.description = f"{type(family).__name__} with a {type(family.link).__name__} link"
        if isinstance(family.link, links.Logit | links.LogLog):
            self.limits = (0.0, 1.0)
        elif isinstance(family.link, links.Log) and self.name not in ("gamma", "inversegaussian"):
            self.limits = (0.0, None)

    def link(self, mean: Array) -> Array:
        return self.family.link(mean)

    def mean(self, eta: Array) -> Array:
        eta[...] = self.family.link.inverse(eta)
        return eta

    def slope(self, mean: Array) -> Array:
        return 1 / self.family.link.deriv(mean)

    def residual(self, eta: Array, y: Array) -> Array:
        mean = self.mean(eta)
        return (y - mean) * self.slope(mean) / self.family.variance(mean)

    def curvature(self, eta: Array, y: Array) -> Array:
        mean = self.mean(eta.copy())
        return self.slope(mean) ** 2 / self.family.variance(mean)

    def loss(self, eta: Array, y: Array) -> Array:
        mean = self.mean(eta.copy())
        possible = (mean >= 0) & (mean <= (1 if self.name == "binomial" else np.inf))
        deviance = self.family.resid_dev(y, mean) ** 2 / 2
        return np.where(possible | (self.name == "gaussian"), deviance, np.inf)

    def for_statsmodels(self) -> Any:
        return self.family


FAMILIES = {family.name: family for family in (Logistic(), LogLinear(), Family(), LogGamma())}
_NATIVE_LINKS = {"binomial": "Logit", "poisson": "Log", "gaussian": "Identity", "gamma": "Log"}


def read_family(given: Any) -> Family | None:
    """A family from its name or from a statsmodels family; None if none was given."""
    if given is None:
        return None
    if isinstance(given, str):
        return FAMILIES[one_of(given.strip().lower().removeprefix("quasi"), "family", FAMILIES)]
    from statsmodels.genmod import families

    if isinstance(given, type) and issubclass(given, families.Family):
        # statsmodels would warn about the family's own default link.
        given = given(check_link=False)
    if not isinstance(given, families.Family):
        raise InputError(
            'family must be "binomial", "poisson", "gaussian", "gamma" or a statsmodels family, '
            f"not {given!r}."
        )
    name = type(given).__name__.lower()
    native = _NATIVE_LINKS.get(name) == type(given.link).__name__
    return FAMILIES[name] if native else Borrowed(given)


def default_family(span: tuple[float, float]) -> Family:
    """The one whose predictions stay within an outcome's range."""
    least, most = span
    return FAMILIES["gaussian" if np.isinf(least) else "poisson" if np.isinf(most) else "binomial"]
