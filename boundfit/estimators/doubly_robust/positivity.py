"""The weights that let one arm stand for the target, and the checks that it can."""

from dataclasses import dataclass

import numpy as np

from boundfit.core.arrays import Array
from boundfit.core.errors import NotEstimableError, listed
from boundfit.data.estimability import refuse_determined_outcome, require_variation
from boundfit.data.population import members
from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.gaps import Gap, count_units, covariate_gaps, propensity_gap

_MOST_IMPOSSIBLE = 0.05
# The share of an outside target that may be like nobody in the study.
_MOST_UNLIKE = 0.2


@dataclass(frozen=True)
class Weighting:
    """How the people at one level stand for the rest of the target.

    Attributes
    ----------
    group
        Each row's subgroup, or −1 if the target lacks it.
    odds
        For each piece that took the level, ω = pr(in the target, A ≠ a | c) / π_a(c); else 0.
    raised, floor
        How many people's propensities were too small to use, and what they were raised to.
    unmatched
        The share of the target whose propensity is below that of everybody at the level.
    gap
        Those people, if chance does not explain them.
    """

    level: int
    group: Array
    odds: Array
    raised: float
    floor: float
    unmatched: float
    gap: Gap | None


def check_support(study: Study, group: Array) -> None:
    """Before any fit: each arm must have events in each subgroup, and span the target."""
    population, sampling = study.population, study.rows.sampling
    for level in range(len(study.treatment.levels)):
        took = (study.arm == level) & study.known
        for index in range(len(population.groups)):
            where = f"with {study.treatment.describe(level)}{population.describe(index)}"
            chosen = took & (group == index)
            if count_units(study, chosen) < 2:
                unit = "people" if sampling.cluster is None else "clusters"
                raise NotEstimableError(
                    f"The effect is not estimable: fewer than two {unit} {where} have a known "
                    "outcome. Merge levels or subgroups."
                )
            require_variation(study.outcome, study.y[chosen], where)
    if study.outcome.kind == "binary":
        refuse_determined_outcome(study.rows, study.covariates, study.y)
    for gap in covariate_gaps(study):
        refuse_gap(study, gap)


def refuse_gap(study: Study, gap: Gap | None) -> None:
    """Beyond a true gap the outcome model's guess would go uncorrected."""
    if gap is None or study.population.target == "overlap":
        return
    way_out = 'Use target="overlap" for the effect among people who could have had either treatment'
    if study.population.outside is not None:
        way_out = "Keep the target's rows that both arms cover, or use" + way_out.removeprefix(
            "Use"
        )
    raise NotEstimableError(
        f"The effect is not estimable (positivity fails): {gap.sentence}{gap.ends}. {way_out}."
    )


def odds_of_others(
    study: Study, level: int, row: Array | slice, propensity: Array, density_ratio: Array
) -> Array:
    """pr(in the target, A ≠ a | c), which over π_a(c) is ω."""
    population = study.population
    if population.outside is not None:
        return density_ratio
    # The last class, −1, is any level that is not compared.
    classes = np.arange(-1, len(study.treatment.levels))
    wanted = members(population.target, classes, study.treatment) & (classes != level)
    others = propensity[:, classes[wanted]].sum(axis=1)
    return others if population.tilt is None else others * population.tilt[row]


def weigh(
    study: Study,
    level: int,
    group: Array,
    row: Array,
    share: Array,
    propensity: Array,
    density_ratio: Array,
) -> Weighting:
    """The arrays after `group` have one value for each piece."""
    population, sampling = study.population, study.rows.sampling
    took, own = study.arm[row] == level, propensity[:, level]
    weights, people = sampling.row_weights[row] * share, sampling.frequency[row] * share
    others = odds_of_others(study, level, row, propensity, density_ratio)
    if population.outside is None:
        wanted = population.weights[row] * share * population.member[row]
    else:
        wanted = weights * np.minimum(density_ratio, study.rows.people)

    # Nobody can stand for more than the whole study. The floor is Ionides's: √n times the mean.
    count = people @ took
    typical = weights @ took / weights.sum()
    impossible = took & (own * count < typical * np.maximum(others, 1e-9) / 2)
    if people @ impossible > _MOST_IMPOSSIBLE * count:
        raise NotEstimableError(
            f"The propensity learner gives almost no chance of {study.treatment.describe(level)} "
            f"to {people @ impossible / count:.0%} of the people who had it, so it is overfitted "
            'or positivity fails. Leave out propensity_learner=, as "auto" is calibrated.'
        )
    floor = typical / np.sqrt(count)
    odds = np.zeros(len(row))
    np.divide(others, own, out=odds, where=took & ~impossible)
    odds[impossible] = np.minimum(others[impossible], 1) / floor

    unmatched = float(wanted @ (own < own[took].min()) / wanted.sum())
    gap = propensity_gap(study, level, row, own, wanted)
    if population.outside is not None:
        gap = _unlike_anybody(study, weights, density_ratio, row) or gap
    return Weighting(level, group, odds, float(people @ impossible), float(floor), unmatched, gap)


def _unlike_anybody(study: Study, weights: Array, ratio: Array, row: Array) -> Gap | None:
    """A density ratio averages 1, less the share of the target that the study has nobody like."""
    sampling = study.rows.sampling
    terms = np.bincount(row, weights * np.minimum(ratio, study.rows.people)) / weights.sum()
    missed = 1 - terms.sum()
    if missed - 2 * np.sqrt(terms**2 @ (1 / sampling.frequency)) <= _MOST_UNLIKE:
        return None
    mix = f"in its mix of {listed(study.covariates)}"
    return Gap(
        f"about {missed:.0%} of the target frame is like nobody in the study, {mix}", row[:0]
    )
