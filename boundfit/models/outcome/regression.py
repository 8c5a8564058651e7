"""The regression of a study's outcome: its family, its fit, and what it can predict."""

import itertools
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from boundfit.core.arrays import Array
from boundfit.core.designs import Matrix, scaled
from boundfit.core.errors import InputError, NotEstimableError, listed
from boundfit.core.families import Family, default_family
from boundfit.data.columns import plain
from boundfit.data.formula import ModelMatrices, Setting
from boundfit.data.population import named_subgroups
from boundfit.data.sampling import Sampling
from boundfit.data.study import Study
from boundfit.data.variables import Outcome
from boundfit.models.censoring import CensoringWeights
from boundfit.models.features.extended import kept_sparse
from boundfit.models.features.search import Problem, Search
from boundfit.models.glm import GlmFit
from boundfit.models.outcome.stratified import Stratified, follow_up_strata

# An η this far out stands for one that tends to infinity.
_FAR = 60.0


@dataclass(frozen=True)
class Scale:
    """The model is for (Y − origin) / span, which keeps predictions within an outcome's range."""

    family: Family
    origin: float = 0.0
    span: float = 1.0

    def slope(self, mean: Array) -> Array:
        """dμ/dη."""
        return self.span * self.family.slope((mean - self.origin) / self.span)

    @property
    def description(self) -> str:
        if (self.origin, self.span) == (0, 1):
            return self.family.description
        if self.family.name == "binomial":
            return f"logistic between {self.origin:g} and {self.origin + self.span:g}"
        return f"{self.family.description} above {self.origin:g}"


def choose_scale(outcome: Outcome, y: Array, family: Family | None) -> Scale:
    (least, most), name = outcome.range, outcome.name
    chosen = family or default_family(outcome.range)
    within_range = family is None or (chosen.name == "binomial" and math.isfinite(least))
    if least < 0 and chosen.name != "gaussian" and not within_range:
        raise InputError(f'{name!r} has negative values, so use family="gaussian".')
    if family is None and chosen.name == "poisson":
        return Scale(chosen, least)
    if chosen.name == "binomial":
        if math.isinf(most):
            raise InputError(
                f'family="binomial" needs an outcome with two values, but {name!r} has more. '
                "Use threshold= or event= for an event, or outcome_range= for a proportion."
            )
        return Scale(chosen, least, most - least)
    if chosen.name in ("gamma", "inversegaussian") and y.min() <= 0:
        raise InputError(
            f"The {chosen.name} family needs a positive outcome, but {name!r} has zeros. "
            'family="poisson" has a log link too, and allows them.'
        )
    return Scale(chosen)


@dataclass(frozen=True)
class OutcomeModel:
    """A study's fitted regression, with its matrices under some settings."""

    study: Study
    scale: Scale
    matrices: ModelMatrices
    settings: Sequence[Setting]
    fit: GlmFit
    censoring: CensoringWeights | None

    @classmethod
    def fitted(cls, study: Study, dense: bool = False) -> "OutcomeModel":
        scale = choose_scale(study.outcome, study.y, study.family)
        settings, outside = study.treatment.settings, study.population.outside
        censoring = censoring_weights(study)
        formula = study.formula if dense or censoring else kept_sparse(study.formula)
        matrices = formula.matrices(study.rows, settings, outside and outside.frame)
        fit = _problem(study, scale, matrices, censoring).fit()
        return cls(study, scale, matrices, settings, fit, censoring)

    def linear_predictor(self, setting: int, wanted: Array) -> Array:
        """η under one setting, refused unless the data determine it for the `wanted` rows."""
        matrices, fit = self.matrices, self.fit
        averaged = self.study.population.outside or self.study.rows
        unchanged = fit.coefficients.copy()
        unchanged[matrices.changed] = 0
        eta = matrices.averaged @ unchanged + averaged.extras.get("offset", 0.0)
        eta += matrices.counterfactual[setting] @ fit.coefficients[matrices.changed]
        eta += matrices.counterfactual_offsets[setting]
        if fit.basis.null.size:
            limits = fit.limits(matrices.whole(setting, wanted))
            if np.isnan(limits).any():
                row = np.flatnonzero(wanted)[np.argmax(np.isnan(limits))]
                raise NotEstimableError.because(*self._why_not(setting, averaged.frame, row))
            eta[wanted] = np.where(limits == 0, eta[wanted], _FAR * limits)
        return np.where(wanted, eta, fit.eta[0])

    def mean(self, eta: Array) -> Array:
        with np.errstate(all="ignore"):
            return self.scale.origin + self.scale.span * self.scale.family.mean(eta.copy())

    def fitted_means(self) -> Array:
        """Each row's, at the treatment that it had. A separated row is fitted exactly."""
        means = self.study.y.copy()
        means[self.fit.active] = self.mean(self.fit.eta)
        return means

    @property
    def problem(self) -> Problem:
        return replace(
            _problem(self.study, self.scale, self.matrices, self.censoring), fitted=self.fit
        )

    def scores(self) -> Matrix:
        return weight_scores(self.fit, self.censoring, self.study.rows.sampling)

    def unseen_events(self, setting: int) -> Callable[[Array], list[Array]]:
        """How predictions would move with one more event, or one fewer, among the separated rows.

        No weights can give such rows an event, so replicates alone would take their mean as
        certain. The function returned takes each row's share of an average, and picks the
        person who most sways it.
        """
        fit, study = self.fit, self.study
        separated = study.known & ~fit.active
        if not separated.any():
            return lambda share: []
        sampling, y = study.rows.sampling, study.y[separated]
        weights = sampling.row_weights[separated]
        seen = fit.basis.outside(self.matrices.observed[separated])
        predicted = fit.basis.outside(self.matrices.whole(setting))
        # A linear regression among the separated rows spreads one person's outcome over the others.
        rooted = sparse.csr_array(seen.multiply(np.sqrt(weights)[:, None]))
        each = np.sqrt(weights) / sampling.frequency[separated]
        extremes = np.unique(y)
        events = [study.y[study.known & (study.y != end)].mean() - end for end in extremes]

        def moves(share: Array) -> list[Array]:
            sway = _least_squares(rooted.T, share @ predicted) * each
            people = [np.argmax(np.where(y == end, sway, -np.inf)) for end in extremes]
            alone = (each * (np.arange(len(y)) == person) for person in people)
            return [
                event * np.maximum(predicted @ _least_squares(rooted, outcome), 0)
                for event, outcome in zip(events, alone, strict=True)
            ]

        return moves

    def notes(self) -> tuple[str, ...]:
        if isinstance(self.study.formula, Stratified):
            return ()
        separated = self.study.known & ~self.fit.active
        if separated.any():
            people = int(self.study.rows.sampling.frequency[separated].sum())
            return (
                f"The model fits {people:,} people's outcomes exactly (separation). Some "
                "coefficients are infinite, but the standardised means exist.",
            )
        aliased = np.setdiff1d(np.arange(len(self.matrices.names)), self.fit.basis.kept)
        names = listed(self.matrices.names[index] for index in aliased)
        return (f"Left out, as other terms determine them: {names}.",) if names else ()

    def _why_not(self, setting: int, averaged: pd.DataFrame, row: int) -> tuple[str, str]:
        """Name the smallest combination of this row's covariates that nobody at the setting has."""
        values, frame = self.settings[setting], self.study.rows.frame
        described = " and ".join(f"{name} = {value}" for name, value in values.items())
        at_setting = self.study.known.copy()
        for name, value in values.items():
            at_setting &= (frame[name] == value).to_numpy()
        alike = {
            name: (frame[name] == averaged[name].iloc[row]).to_numpy()
            for name in self.study.covariates
            if name not in values
        }
        few_values = [
            name for name in alike if frame[name].dtype.kind != "f" or frame[name].nunique() <= 50
        ]
        for size in (1, 2, 3) if at_setting.any() else ():
            for names in itertools.combinations(few_values[:30], size):
                if not np.all([at_setting, *(alike[name] for name in names)], axis=0).any():
                    cell = " and ".join(f"{n} = {plain(averaged[n].iloc[row])}" for n in names)
                    return (
                        f"no row has {described} and {cell}, and the model needs that cell",
                        "Merge levels, drop the interaction or covariate, or leave out those rows.",
                    )
        parts = self.fit.basis.outside(self.matrices.whole(setting, np.array([row]))).toarray()[0]
        direction = np.abs(self.fit.basis.null @ parts) * self.fit.basis.scale
        terms = itertools.compress(self.matrices.names, direction > 1e-6 * direction.max())
        cause = "separate the outcomes perfectly" if self.fit.receding.shape[0] else "are collinear"
        return (
            f"the terms {listed(terms)} {cause}, so the data do not determine every prediction at "
            + described,
            "Leave one of them out.",
        )


def weight_scores(fit: GlmFit, censoring: CensoringWeights | None, sampling: Sampling) -> Matrix:
    """How a fit's position moves with each row's weight."""
    scores = scaled(fit.design, fit.active, fit.residual)
    return scores if censoring is None else censoring.influence(scores, sampling.row_weights)


def _least_squares(matrix: Any, right: Array) -> Array:
    """The shortest solution."""
    from scipy.sparse.linalg import lsqr

    return lsqr(matrix, right, atol=1e-12, btol=1e-12, iter_lim=20 * min(matrix.shape) + 100)[0]


def _problem(
    study: Study, scale: Scale, matrices: ModelMatrices, censoring: CensoringWeights | None
) -> Problem:
    sampling = study.rows.sampling
    weights = sampling.row_weights * (1 if censoring is None else censoring.at_estimate)
    y = (study.y - scale.origin) / scale.span
    offset = matrices.offset + study.rows.extras.get("offset", 0.0)
    return Problem(matrices.observed, y, weights, scale.family, sampling, offset)


def feature_search(study: Study, labelled: Sequence[Hashable] = ()) -> Search:
    """Among the treatment and the covariates."""
    treatment, rows = study.treatment, study.rows
    discrete = itertools.compress(treatment.names, np.logical_not(treatment.continuous))
    names = [*treatment.names, *study.covariates]
    return Search.of(rows.frame, rows.sampling.frequency, names, [*discrete, *labelled])


def regression_problem(study: Study) -> tuple[Search, Problem]:
    """The study's own regression, and the features that it might lack."""
    matrices = kept_sparse(study.formula).matrices(study.rows, study.treatment.settings[:1])
    scale = choose_scale(study.outcome, study.y, study.family)
    problem = _problem(study, scale, matrices, censoring_weights(study))
    return feature_search(study, study.population.by), problem


def censoring_weights(study: Study) -> CensoringWeights | None:
    """The censoring model, on the terms of the outcome's; None if nobody is censored early."""
    if study.follow_up is None or study.known.all():
        return None
    design, strata = np.empty((len(study.y), 0)), follow_up_strata(study)
    if strata is None:
        design = study.formula.matrices(study.rows, study.treatment.settings[:1]).observed
        strata = study.arm
    censoring = CensoringWeights(study.follow_up, design, strata, study.rows.sampling)
    covariates = study.rows.frame[list(study.covariates)]
    for where, inside in named_subgroups(study.rows.frame, study.population.by).items():
        censoring.require_follow_up(study.rows.sampling.row_weights * inside, where, covariates)
    return censoring
