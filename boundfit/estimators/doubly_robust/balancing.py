"""What lets one additive fit stand in for cross-fitting.

A mean of predictions errs by dᵀ(β̂ − β), where d is the imbalance that the propensity weights leave
in the outcome model's own columns X. Adding X H⁻¹ d to the weights, with H the penalised Hessian,
cancels most of that. It also puts the model's uncertainty into each person's influence, so that
the interval widens where an arm has to extrapolate. The residuals are not out of fold, so their
leverages are kept for the small-sample correction.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import blas, solve_triangular

from boundfit.core.arrays import Array
from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.crossfit import CrossFit
from boundfit.estimators.doubly_robust.positivity import Weighting
from boundfit.inference.small_samples import leverages
from boundfit.models.learners.additive import Additive
from boundfit.models.learners.builtin import Fitted
from boundfit.models.learners.terms import as_numbers, tiles, weighted_gram

# Nobody carries more than this share of an arm's weight, over the root of the number of people.
_HEAVIEST = 0.4


@dataclass(frozen=True)
class Balance:
    """One value for each row of the study.

    Attributes
    ----------
    residual, information
        Y less its prediction, at the level taken; and the weighted slope of that prediction.
    extra
        What each cell adds to the row's weight ω, as (subgroup, level, row).
    leverage
        For each independent unit.
    """

    residual: Array
    information: Array
    extra: Array
    leverage: Array


def truncated(study: Study, weighting: Weighting) -> Weighting:
    """Weights within a limit that rises with the data (Ionides). Balancing makes up the rest."""
    population, sampling = study.population, study.rows.sampling
    took, others = (
        study.arm == weighting.level,
        population.member & (population.arm != weighting.level),
    )
    people = sampling.frequency @ took
    fewer = min(people, (population.outside or study.rows).sampling.frequency @ others)
    usual = np.average(weighting.odds[took], weights=sampling.row_weights[took])
    most = usual * max(_HEAVIEST * people / np.sqrt(max(fewer, 1)), 2)
    return replace(weighting, odds=np.minimum(weighting.odds, most))


def balance(study: Study, job: CrossFit, model: Fitted, weightings: list[Weighting]) -> Balance:
    additive, population = model.predictor, study.population
    assert isinstance(additive, Additive)
    shape = len(population.groups), len(weightings)

    def predicted(values: Array, arm: Array, group: Array) -> tuple[Array, Array, Array]:
        """The columns, with a free mean for each level in each subgroup; the mean; its slope."""
        cells = (group * shape[1] + arm)[:, None] == np.arange(shape[0] * shape[1])
        columns = additive.design(np.vstack([arm, values.T]).T, cells)
        mean = model.mean(columns[:, : len(coefficients)] @ coefficients)
        return columns, mean, model.family.slope((mean - model.origin) / model.unit)

    coefficients = np.concatenate([additive.coefficients, *additive.intercepts.values()])
    group, compared = weightings[0].group, study.arm >= 0
    values = as_numbers(job.covariates)[0]
    design, mean, slope = predicted(values, np.maximum(study.arm, 0), group)
    row_weights = study.rows.sampling.row_weights
    weights = row_weights * compared
    information = weights * slope
    hessian = weighted_gram(design, information)
    penalties = np.append(additive.penalties * weights.sum(), np.zeros(shape[0] * shape[1]))
    hessian += np.diag(penalties + 1e-10 * np.trace(hessian) / len(hessian))
    root = np.linalg.cholesky(hessian)
    whitened = blas.dtrsm(1, root, design, side=1, lower=True, trans_a=True, overwrite_b=True)

    wanted = population.weights * population.member
    if job.target is not None:
        wanted, values = wanted * row_weights.sum() / wanted.sum(), as_numbers(job.target.frame)[0]
    groups = np.arange(shape[0])[:, None]
    extra = np.empty((*shape, len(mean)))
    for level, weighting in enumerate(weightings):
        others, needed = np.flatnonzero(population.arm != level), np.zeros((shape[0], len(root)))
        for rows in (others[tile] for tile in tiles(len(others))):
            arm = np.full(len(rows), level)
            columns, _, moves = predicted(values[rows], arm, population.group[rows])
            needed += (population.group[rows] == groups) * (wanted[rows] * moves) @ columns
        standing_in = (group == groups) * (information * weighting.odds)
        imbalance = solve_triangular(root, needed.T, lower=True) - (standing_in @ whitened).T
        extra[:, level] = (whitened @ imbalance).T * compared
    residual = (study.y - mean) * compared
    leverage = leverages(whitened, weights * residual, information, study.rows.sampling)
    return Balance(residual, information, extra, leverage)
