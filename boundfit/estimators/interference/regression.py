"""Regressions on a person's own treatment a, their exposure e to others', and their background.

Coefficients always have a last axis of alternatives (replicates, or steps away from the fit), and
so does every prediction.
"""

from dataclasses import dataclass

import numpy as np

from boundfit.core.arrays import Array
from boundfit.core.errors import NotEstimableError, listed
from boundfit.estimators.interference.people import People
from boundfit.models.glm import GlmFit, fit_glm
from boundfit.models.outcome.regression import Scale

# A linear predictor this far from zero gives a mean of 0 or 1, to single precision.
_CERTAIN = 40.0


@dataclass(frozen=True)
class Regression:
    """A fit whose columns are the background, then the terms that a policy changes.

    Attributes
    ----------
    of
        The name of the variable that it predicts.
    design
        Every column, as observed.
    offset
        Far from zero for people whose background alone settles their outcome, and otherwise 0.
    switch
        What a unit of own treatment, and then of exposure, adds to the background; if anything.
    """

    of: str
    fit: GlmFit
    scale: Scale
    background: Array
    design: Array
    offset: Array
    names: tuple[str, ...]
    switch: Array | None = None

    @property
    def coefficients(self) -> Array:
        return self.fit.coefficients[:, None]

    def base(self, coefficients: Array, rows: Array | slice = slice(None)) -> Array:
        """The background's part of the linear predictor, as (person, alternative)."""
        own = coefficients[: self.background.shape[1]]
        return self.background[rows] @ own + self.offset[rows, None]

    def slopes(self, coefficients: Array) -> Array:
        """The coefficients of the other terms."""
        return coefficients[self.background.shape[1] :]

    def predict(self, eta: Array) -> Array:
        """The mean for a linear predictor, which is overwritten."""
        with np.errstate(over="ignore"):
            mean = self.fit.family.mean(eta)
        origin, span = self.scale.origin, self.scale.span
        return mean if (origin, span) == (0, 1) else origin + span * mean


def treatment_terms(people: People, name: str, interaction: bool) -> dict[str, Array]:
    """The columns a, e and perhaps a e, under the treatment's name. e is several if it bends."""
    names = [f"contacts' {name}", *(f"contacts' {name} ({bend})" for bend in people.bends)]
    exposures = dict(zip(names, people.exposures(people.exposure, people.degree), strict=True))
    products = {f"{name} × {other}": people.treated * e for other, e in exposures.items()}
    return {name: people.treated} | exposures | (products if interaction else {})


def mediated_terms(people: People, treatment: str, mediator: str) -> dict[str, Array]:
    """Every product of a, e and the mediator: averaging out a confounder bends any simpler form."""
    assert people.mediator is not None
    terms = treatment_terms(people, treatment, interaction=True)
    products = {f"{mediator} × {name}": people.mediator * term for name, term in terms.items()}
    return terms | {mediator: people.mediator} | products


def treatment_part(slopes: Array, own: Array | float, *exposures: Array) -> Array:
    """What `treatment_terms` add to the linear predictor."""
    total, joint = slopes[0] * own, slopes[1 + len(exposures) :]
    for at, exposure in enumerate(exposures):
        spill = slopes[1 + at] + joint[at] * own if len(joint) else slopes[1 + at]
        total = total + spill * exposure
    return total


def mediated_line(slopes: Array, own: Array | float, *exposures: Array) -> tuple[Array, Array]:
    """What `mediated_terms` add, as an intercept and a slope in the mediator."""
    middle = len(slopes) // 2
    return (
        treatment_part(slopes[:middle], own, *exposures),
        slopes[middle] + treatment_part(slopes[middle + 1 :], own, *exposures),
    )


def fit_regression(
    people: People,
    terms: dict[str, Array],
    response: Array,
    scale: Scale,
    weights: Array,
    of: str,
    wanted: Array | bool = True,
) -> Regression:
    """Fit the rows with weight; refuse a model that cannot predict for everybody `wanted`."""
    used = weights > 0
    design = np.column_stack([people.background, *terms.values()])
    if used.sum() <= design.shape[1]:
        raise NotEstimableError(
            f"The effects are not estimable: the model of {of!r} has {design.shape[1]} terms but "
            f"only {used.sum():,} people to fit them to. Use fewer covariates."
        )
    y = np.where(used, (response - scale.origin) / scale.span, 0)
    fit = fit_glm(design, y, weights.astype(float), scale.family)
    null = (fit.basis.null * fit.basis.scale[:, None])[people.background.shape[1] :]
    if names := [name for name, row in zip(terms, null, strict=True) if (abs(row) > 1e-6).any()]:
        cause = (
            f"{of!r} never varies in some combination of them, so their coefficients are infinite"
            if fit.receding.shape[0]
            else "some combination of them never occurs, as when contacts always share a "
            "treatment, or a covariate determines them"
        )
        raise NotEstimableError(
            f"The effects are not estimable: in the model of {of!r}, the data cannot separate the "
            f"terms {listed(names)}. The cause is that {cause}. Use fewer covariates or terms, or "
            "more data."
        )
    limits = np.where(fit.active | ~np.asarray(wanted), 0, fit.limits(design))
    if np.isnan(limits).any():
        raise NotEstimableError(
            f"The effects are not estimable: some people ({np.isnan(limits).sum():,}) have "
            f"covariates unlike any that the model of {of!r} is fitted to. Merge rare levels."
        )
    offset = np.where(limits == 0, 0, _CERTAIN * limits - design @ fit.coefficients)
    columns = (*people.background_names, *terms)
    return Regression(of, fit, scale, people.background, design, offset, columns, people.switch)
