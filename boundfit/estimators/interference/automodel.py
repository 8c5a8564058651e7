"""Auto-logistic and auto-Gaussian models of one network: their fit, and their means under a policy.

Given everybody else's, person i's log odds or mean is η_i + θ (Wy)_i. Pseudo-likelihood regresses
y on η's columns and Wy. Coding does so for a set of people with no ties among them, whose outcomes
are independent given the rest.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from boundfit.core.arrays import Array
from boundfit.core.errors import ConvergenceError, NotEstimableError
from boundfit.estimators.interference import equilibrium, sandwich
from boundfit.estimators.interference.gibbs import MAX_BURN_IN, Sampler, colour, times
from boundfit.estimators.interference.people import People
from boundfit.estimators.interference.regression import Regression, fit_regression, treatment_part
from boundfit.models.glm import newton
from boundfit.models.outcome.regression import Scale

METHODS = ("pseudo-likelihood", "coding")
_LEAST_SWEEPS = 40


@dataclass(frozen=True)
class NetworkFit:
    """A regression on one network, with the sampling variance of its coefficients.

    Attributes
    ----------
    root
        R R' is the coefficients' covariance.
    variance
        s², the residual variance of a linear model; None for a logistic one.
    loadings
        For a linear model, how much each person's residual moves the fit along each column of R.
    """

    regression: Regression
    root: Array
    variance: float | None
    loadings: Array | None


def with_variance(regression: Regression, ties: sparse.csr_array | None = None) -> NetworkFit:
    """Add the sandwich variance: the neighbour sandwich if there are `ties` among the rows."""
    fit, name = regression.fit, regression.of
    # The fit's own coordinates make the Hessian, the sandwich's bread, the identity.
    design, feedback, theta = fit.design, fit.transform[-1], float(fit.coefficients[-1])
    among = None if ties is None else ties[fit.active][:, fit.active]
    meat, factor, variance = np.eye(design.shape[1]), np.eye(design.shape[1]), None
    if fit.family.name == "gaussian":
        residual = fit.y - fit.eta
        variance = float(residual @ residual / (len(residual) - design.shape[1]))
        if not variance > 1e-18 * fit.y.var():
            raise NotEstimableError(
                f"The model predicts {name!r} perfectly. Check that no covariate is a copy of it."
            )
        factor = sandwich.unequal_variance_factor(design, residual, variance)
        meat *= variance
        if among is not None:
            meat = sandwich.gaussian_score_variance(design, feedback, variance, theta, among)
    elif among is not None:
        meat = sandwich.logistic_score_variance(design, feedback, fit.y, fit.eta, theta, among)
    if not np.linalg.eigvalsh(meat)[0] > 0:
        raise NotEstimableError(
            f"The neighbour sandwich for {name!r} is not positive definite, so it gives no "
            "interval. The network is too small or dense, or the dependence too strong, for this "
            'model. Use fewer covariates, or method="coding".'
        )
    root = factor @ np.linalg.cholesky(meat)
    loadings = None if variance is None else np.linalg.solve(root, design.T).T
    return NetworkFit(regression, fit.transform @ root, variance, loadings)


class Schedule(NamedTuple):
    """How many Gibbs sweeps to discard, and how many to average."""

    burn_in: int
    sweeps: int


class Moments(NamedTuple):
    """Each person's mean with their own treatment set to 0 and to 1, and their variance.

    The arrays are (person, chain, alternative). Only an auto-Gaussian model has the variance.
    """

    untreated: Array
    treated: Array
    variance: Array | None = None


@dataclass(frozen=True)
class AutoModel:
    """A fitted auto-model of the variable `name`, whose values are `response`."""

    name: str
    response: Array
    people: People
    ties: sparse.csr_array
    sampler: Sampler
    fitted: NetworkFit

    @classmethod
    def fit(
        cls,
        name: str,
        response: Array,
        scale: Scale,
        people: People,
        terms: dict[str, Array],
        ties: sparse.csr_array,
        method: str,
    ) -> "AutoModel":
        used = np.ones(len(response), dtype=bool)
        if method == "coding":
            # Starting from the least connected people gives a large set, whatever the outcomes.
            used = colour(ties, np.argsort(people.degree, kind="stable")) == 0
        around = ties @ response
        if scale.family.name == "binomial" and not response[used] @ around[used]:
            raise NotEstimableError(
                "The effects are not estimable: no two neighbours in the fit both have the event "
                f"({name!r}), so their dependence θ has no finite estimate. The event is too rare "
                "for a network of this size."
            )
        terms = terms | {f"contacts' {name} (θ)": around}
        regression = fit_regression(people, terms, response, scale, used, name)
        if scale.family.name == "gaussian":
            _require_stable(ties, regression.coefficients[-1], f"The auto-Gaussian fit of {name!r}")
        fitted = with_variance(regression, ties)
        return cls(name, response, people, ties, Sampler(ties), fitted)

    @property
    def gaussian(self) -> bool:
        return self.fitted.variance is not None

    @property
    def theta(self) -> Array:
        return self.fitted.regression.coefficients[-1]

    def exposure(self, assigned: Array) -> Array:
        return self.people.scale[:, None, None] * times(self.ties, assigned)

    def eta(self, coefficients: Array, assigned: Array) -> Array:
        """η for treatments given as (person, chain, 1)."""
        regression = self.fitted.regression
        slopes = regression.slopes(coefficients)[:-1]
        moving = treatment_part(slopes, assigned, self.exposure(assigned))
        return regression.base(coefficients)[:, None] + moving

    def _switch(self, coefficients: Array, assigned: Array) -> tuple[Array, Array]:
        """What treating a person adds to their own η, and what treating a neighbour adds to it."""
        slopes = self.fitted.regression.slopes(coefficients)[:-1]
        joint = slopes[2] if len(slopes) == 3 else 0.0
        own = slopes[0] + joint * self.exposure(assigned)
        return own, self.people.scale[:, None, None] * (slopes[1] + joint * assigned)

    def schedule(self, assigned: Array, rng: np.random.Generator, when: str) -> Schedule:
        """Run a pilot to see how fast the chains mix; refuse if they do not."""
        coefficients = self.fitted.regression.coefficients
        # In a Gaussian model the gap between two chains depends on neither η nor the noise.
        eta = np.zeros_like(assigned) if self.gaussian else self.eta(coefficients, assigned)
        met = self.sampler.burn_in(eta, self.theta, rng, 0.0 if self.gaussian else None)
        if met is None:
            raise ConvergenceError(
                f"Gibbs sampling of {self.name!r} mixes poorly {when}: chains that started from "
                f"all 0 and from all 1 had not met after {MAX_BURN_IN:,} sweeps. The dependence "
                f"between neighbours (θ = {self.theta[0]:.3g}) is so strong that the network has "
                "more than one lasting state, so no average would be reliable. Try other shares, "
                "or add covariates that explain why neighbours are alike."
            )
        # Uneven weights for switching a treatment are worth fewer sweeps than they cost.
        pull = self._switch(coefficients, assigned)[1]
        unevenness = np.exp(np.minimum(times(self.ties, pull**2) / 4, 3)).mean()
        sweeps = max(_LEAST_SWEEPS * unevenness, 3 * met)
        return Schedule(met + met // 2, 2 * round(sweeps / 2))

    def logistic_moments(
        self, coefficients: Array, assigned: Array, schedule: Schedule, rng: np.random.Generator
    ) -> Moments:
        own, pull = self._switch(coefficients, assigned)
        as_is, switched = self.sampler.risks(
            self.eta(coefficients, assigned),
            coefficients[-1],
            sign=1 - 2 * assigned,
            own=own,
            pull=pull,
            rng=rng,
            burn_in=schedule.burn_in,
            sweeps=schedule.sweeps,
        )
        treated = assigned == 1
        return Moments(np.where(treated, switched, as_is), np.where(treated, as_is, switched))

    def gaussian_moments(
        self, coefficients: Array, assigned: Array, rng: np.random.Generator
    ) -> Moments:
        """The mean is linear in each treatment, so `assigned` may hold probabilities."""
        people, chains, _ = assigned.shape
        probes = equilibrium.draw_probes(people, chains, rng)
        slopes = self.fitted.regression.slopes(coefficients)[:-1]
        eta = self.eta(coefficients, assigned)
        # Chains that share their treatments share their mean.
        distinct = slice(None) if np.ptp(assigned, axis=1).any() else slice(1)
        scale = self.people.scale[:, None]
        pulls = [scale, scale * assigned[:, distinct, 0]][: len(slopes) - 1]
        own = self._switch(coefficients, assigned)[0]
        mean, gain, echo = np.empty((3, *eta.shape))
        for theta in np.unique(coefficients[-1]):
            same = coefficients[-1] == theta
            mean[..., same] = equilibrium.spread_through(self.ties, theta, eta[:, distinct, same])
            diagonal, *returned = equilibrium.diagonals(self.ties, theta, probes, pulls)
            gain[..., same] = diagonal[..., None]
            echo[..., same] = sum(
                part[..., None] * slope[same]
                for part, slope in zip(returned, slopes[1:], strict=True)
            )
        direct = gain * own + echo
        untreated = mean - assigned * direct
        # G's diagonal is at least 1, though a probe's estimate of it need not be.
        return Moments(untreated, untreated + direct, self.fitted.variance * np.maximum(gain, 1))

    def refits(self, count: int, rng: np.random.Generator) -> Array:
        """The parametric bootstrap: coefficients refitted to `count` simulations of the network."""
        regression, fit = self.fitted.regression, self.fitted.regression.fit
        observed = self.people.treated[:, None, None]
        sweeps = 2 * self.schedule(observed, rng, "at the observed treatments").burn_in + 10
        eta = self.eta(regression.coefficients, observed)
        start = np.repeat(self.response[:, None, None], count, axis=1)
        if self.fitted.variance is None:
            drawn = self.sampler.draw(start, eta, self.theta, rng, sweeps)
        else:
            mean = equilibrium.spread_through(self.ties, self.theta[0], eta)
            spread = np.sqrt(self.fitted.variance)
            drawn = mean + self.sampler.draw(start - mean, 0 * eta, self.theta, rng, sweeps, spread)
        shifts = []
        for response in drawn[..., 0].T.astype(float):
            change = (self.ties @ (response - self.response))[fit.active]
            design = fit.design + np.outer(change, fit.transform[-1])
            known = response[fit.active], fit.weights, fit.eta + self.theta * change
            shifts.append(newton(design, *known, fit.family, np.zeros(design.shape[1]))[0])
        refitted = regression.coefficients + fit.transform @ np.transpose(shifts)
        if self.gaussian:
            _require_stable(self.ties, refitted[-1], f"A bootstrap replicate for {self.name!r}")
        return refitted


def _require_stable(ties: sparse.csr_array, thetas: Array, what: str) -> None:
    for theta in {thetas.min(), thetas.max()}:
        # No eigenvalue of W exceeds the largest degree.
        if abs(theta) * np.diff(ties.indptr).max() < 0.99:
            continue
        limit = equilibrium.stability_limit(ties, theta)
        if not theta / limit < 0.995:
            raise NotEstimableError(
                f"{what} has θ = {theta:.3g}, but on this network neighbours amplify each other "
                f"without limit from θ = {limit:.3g}, so the model has no mean. Add covariates "
                "that explain why neighbours are alike, or analyse an event with threshold=."
            )
