"""How strong measured covariates are on each edge, had they been the unmeasured confounder.

One regression of the outcome, and one of the treatment, hold every covariate. A strength is the
largest of a covariate's contrasts, which chance alone makes positive. So it is shrunk by the part
of its χ² that noise would give, and its lower limit holds for all of the contrasts at once.
"""

import itertools
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import chdtri, ndtri

from boundfit.core.arrays import Array
from boundfit.core.families import FAMILIES, Family, read_family
from boundfit.data.follow_up import EVENT, FollowUp
from boundfit.data.study import Study
from boundfit.estimators.strength.confounders import ArmCoding
from boundfit.estimators.strength.log_linear import log_problem
from boundfit.estimators.strength.yardsticks import outer_fifths, side_by_side, yardstick
from boundfit.estimators.survival.hazards import Baseline
from boundfit.estimators.survival.timeline import RiskSets, Spells
from boundfit.inference.intervals import t_stretch
from boundfit.limits.limit import DIFFERENCE, HAZARD_RATIO, NON_EVENT_RATIO, ODDS_RATIO, Limit
from boundfit.models.glm import fit_glm
from boundfit.models.outcome.regression import censoring_weights

# A label has its own effect if it would be expected to hold this many events.
_FEWEST_EVENTS = 10
# A weak prior keeps an effect finite where a level has no events, or columns repeat each other.
_PRIOR_PRECISION = 0.1
_BRESLOW_ROUNDS = 5


@dataclass(frozen=True)
class Edge:
    """A regression on every covariate, whose effects are on the scale of one limit.

    Attributes
    ----------
    places, points
        Each covariate's columns in `design`, and their values where it is compared.
    covariances
        Of the effects: the sandwich, and the model's own.
    centre
        For the treatment's edge, the average row, from which Λ measures each value.
    """

    design: Array
    people: Array
    places: dict[Hashable, Array]
    points: dict[Hashable, Array]
    effects: Array
    covariances: tuple[Array, Array]
    df: float
    centre: Array | None = None

    def strength(self, names: Sequence[Hashable], conf_level: float, edges: int = 1) -> Array:
        """The size and its limits. The lower allows for being the largest of several `edges`."""
        used = np.concatenate([self.places[name] for name in names])
        if not len(used):
            return np.zeros(3)
        effects, sets = self.effects[used], side_by_side([self.points[name] for name in names])
        centres = [] if self.centre is None else [self.centre[used] * p.any(axis=0) for p in sets]
        if len(names) > 1:
            sets.append(outer_fifths(self.design[:, used], effects, self.people))
            centres += [] if self.centre is None else [self.centre[used]]
        contrasts = np.array([a - b for each in sets for a, b in itertools.combinations(each, 2)])
        if centres:
            contrasts = np.vstack([each - at for each, at in zip(sets, centres, strict=True)])
        covariance, alpha = self._covariance(used), (1 - conf_level) / edges
        sizes = np.abs(contrasts @ effects)
        errors = np.sqrt(np.einsum("ij,ij->i", contrasts @ covariance, contrasts))
        errors = errors * t_stretch(self.df, 1 - alpha / 2)
        # Scheffé's limit holds even for a contrast that the data chose. Bonferroni's can be less.
        together = np.sqrt(chdtri(len(used), alpha))
        if len(names) == 1:
            together = min(together, -ndtri(alpha / 2 / len(contrasts)))
        low = max((sizes - together * errors).max(), 0)
        high = (sizes + ndtri((1 + conf_level) / 2) * errors).max()
        chi_square = effects @ np.linalg.pinv(covariance, hermitian=True) @ effects
        signal = np.sqrt(max(1 - len(used) / max(chi_square, 1e-300), 0))
        return np.array([max(signal * sizes.max(), low), low, high])

    def _covariance(self, used: Array) -> Array:
        """The larger of the two in every direction, as a sandwich trusts a level with no events."""
        sandwich, own = (each[np.ix_(used, used)] for each in self.covariances)
        values, vectors = np.linalg.eigh(own - sandwich)
        return sandwich + vectors * np.maximum(values, 0) @ vectors.T


def outcome_edge(
    study: Study, names: Sequence[Hashable], limit: Limit, followed: Array | None
) -> Edge:
    """Log ratios on the limit's own scale, or differences, given the treatment.

    `followed` are the weights for censoring, where the fit has its own.
    """
    frame = study.rows.frame
    offset: Any = np.zeros(len(study.y))
    if study.formula.has_offset:
        offset = study.formula.matrices(study.rows, study.treatment.settings[:1]).offset
    arms = ArmCoding(study.treatment).for_rows(frame)[0]
    if study.follow_up and limit is HAZARD_RATIO:
        return _of_hazards(study, study.follow_up, names, arms)
    problem = log_problem(
        study, arms, offset, censoring_weights(study) if followed is None else None
    )
    weights = problem.weights * (1 if followed is None else followed)
    given, offset, family = problem.design, problem.offset, _family_of(limit)
    if family.name != "poisson":
        given, offset = np.column_stack([given, offset]), 0 * offset
    y = 1 - study.y if limit is NON_EVENT_RATIO else study.y
    return _fitted(study, names, y, weights, family, given, offset)


def _of_hazards(study: Study, follow_up: FollowUp, names: Sequence[Hashable], arms: Array) -> Edge:
    """Cox's model, as a Poisson regression whose offset is Breslow's baseline for each arm."""
    weights, relative = study.rows.sampling.row_weights, np.ones(len(study.y))
    spells = Spells.of(follow_up, np.array([0, follow_up.horizon]), study.arm + 1)
    moments = RiskSets(spells, EVENT)
    for _ in range(_BRESLOW_ROUNDS):
        baseline = Baseline.of(moments, EVENT, weights, relative[:, None], 0 * spells.ends)
        met = baseline.exit - baseline.entry
        offset = np.log(np.where(met > 0, met, 1))
        edge = _fitted(
            study, names, study.y, weights * (met > 0), FAMILIES["poisson"], arms, offset
        )
        relative = np.exp(edge.design @ edge.effects)
    return edge


def _family_of(limit: Limit) -> Family:
    if limit is HAZARD_RATIO:
        from statsmodels.genmod.families import Binomial, links

        return read_family(Binomial(links.CLogLog())) or FAMILIES["binomial"]
    return FAMILIES[{ODDS_RATIO: "binomial", DIFFERENCE: "gaussian"}.get(limit, "poisson")]


def treatment_edges(study: Study, names: Sequence[Hashable]) -> Iterator[Edge]:
    """Log odds of each level against the reference, or of a dose's two farthest levels."""
    treatment, weights = study.treatment, study.rows.sampling.row_weights
    nothing = np.empty((len(weights), 0)), np.zeros(len(weights))
    for at in np.flatnonzero(treatment.continuous):
        dose = study.rows.frame[treatment.names[at]].to_numpy(dtype=float)
        edge = _fitted(study, names, dose, weights, FAMILIES["gaussian"], *nothing, centred=True)
        # A shift in a normal dose's mean changes those odds by this much.
        variance = np.cov(dose - edge.design @ edge.effects, aweights=weights)
        scale = np.ptp([level[at] for level in treatment.levels]) / variance
        sandwich, own = (each * scale**2 for each in edge.covariances)
        yield replace(edge, effects=edge.effects * scale, covariances=(sandwich, own))
    for level in set(study.arm[study.arm >= 0].tolist()) - {treatment.reference}:
        took = 1.0 * (study.arm == level)
        compared = weights * np.isin(study.arm, [level, treatment.reference])
        yield _fitted(study, names, took, compared, FAMILIES["binomial"], *nothing, centred=True)


def _fitted(
    study: Study,
    names: Sequence[Hashable],
    y: Array,
    weights: Array,
    family: Family,
    given: Array,
    offset: Array,
    centred: bool = False,
) -> Edge:
    sampling = study.rows.sampling
    people = sampling.frequency * (weights > 0)
    weights = weights * people.sum() / weights.sum()
    share = min(people @ (y != y.min()), people @ (y != y.max())) / people.sum()
    fewest = _FEWEST_EVENTS / max(share, 1e-9)
    sticks = [yardstick(study.rows.frame[name], people, fewest) for name in names]
    design = np.hstack([stick.columns for stick in sticks])
    count, unit = design.shape[1], 1.0
    mean = np.average(y, weights=weights * np.exp(offset), keepdims=True)
    if family.name != "binomial":
        unit = float(np.std(y) if family.name == "gaussian" else mean[0]) or 1.0
    whole = np.column_stack([design, given, np.ones(len(y))])
    # The prior is one more row for each effect, whose outcome is the mean.
    usual = np.zeros(1) if family.name == "gaussian" else mean / unit
    start = family.link(usual)
    prior = np.repeat(_PRIOR_PRECISION / family.curvature(start, usual), count)
    fit = fit_glm(
        np.vstack([whole, np.eye(count, whole.shape[1])]),
        np.append(y / unit, usual.repeat(count)),
        np.append(weights, prior),
        family,
        np.append(offset, start.repeat(count)),
    )
    rows, real = fit.active[: len(y)], slice(int(fit.active[: len(y)].sum()))
    scores = np.zeros((len(y), fit.design.shape[1]))
    factors = fit.residual[real] * weights[rows] / sampling.row_weights[rows]
    scores[rows] = fit.design[real] * factors[:, None]
    transform = fit.transform[:count] * (unit if family.name == "gaussian" else 1)
    information = np.zeros(len(y))
    information[rows] = weights[rows] * fit.curvature[real]
    dispersion = weights[rows] @ fit.residual[real] ** 2 / information.sum()
    fewer = people.sum() / max(people.sum() - whole.shape[1], 1)
    sandwich = sampling.covariance(scores)(transform) * sampling.inflation**2
    ends = np.cumsum([stick.columns.shape[1] for stick in sticks])
    return Edge(
        design,
        weights,
        dict(zip(names, np.split(np.arange(count), ends[:-1]), strict=True)),
        {name: stick.points for name, stick in zip(names, sticks, strict=True)},
        fit.coefficients[:count] * (unit if family.name == "gaussian" else 1),
        (fewer * sandwich, fewer * dispersion * transform @ transform.T),
        sampling.df,
        np.average(design, axis=0, weights=information) if centred else None,
    )
