"""The weights that let one arm stand for the target, and the checks that it can.

A doubly robust interval does not widen where an arm has nobody at all: the outcome model's guess
goes uncorrected there. So a large gap is refused, and a small one is reported.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from boundfit.arrays import Array
from boundfit.errors import NotEstimableError, listed
from boundfit.estimation.columns import is_labels, plain
from boundfit.estimation.plausibility import require_variation
from boundfit.estimation.population import subgroups
from boundfit.estimation.study import Study

# A gap is no accident if the arm would have had this many independent units in it.
_EXPECTED_IN_GAP = 15
# The share of the target that may lie in one label, beyond a range, or below every propensity.
_LABEL_GAP, _RANGE_GAP, _PROPENSITY_GAP = 0.02, 0.1, 0.2
_MOST_IMPOSSIBLE = 0.05
_GAP_ROWS = 2000
_WAY_OUT = (
    "Restrict the data or the target to people who could have had either treatment, or use "
    "formula= to extrapolate by a stated model."
)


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
    """

    level: int
    group: Array
    odds: Array
    raised: float
    floor: float
    unmatched: float


def study_groups(study: Study) -> Array:
    population = study.population
    if population.outside is None:
        return population.group
    groups, group = subgroups(study.rows.frame, population.by)
    position = {values: index for index, values in enumerate(population.groups)}
    return np.array([position.get(values, -1) for values in groups])[group]


def check_support(study: Study, group: Array) -> None:
    """Before any fit: each arm must have events in each subgroup, and span the target."""
    population, sampling = study.population, study.rows.sampling
    for level in range(len(study.treatment.levels)):
        took = (study.arm == level) & study.known
        for index in range(len(population.groups)):
            where = f"with {study.treatment.describe(level)}{population.describe(index)}"
            chosen = took & (group == index)
            if _units(study, chosen) < 2:
                unit = "people" if sampling.cluster is None else "clusters"
                raise NotEstimableError(
                    f"The effect is not estimable: fewer than two {unit} {where} have a known "
                    "outcome. Merge levels or subgroups."
                )
            require_variation(study.outcome, study.y[chosen], where)
        share = population.weights * population.member
        share /= share.sum()
        least = _EXPECTED_IN_GAP / _units(study, took)
        for name in study.covariates:
            for gap, size, allowed in _gaps(study, name, took, share):
                if size > max(allowed, least):
                    raise NotEstimableError(
                        f"The effect is not estimable (positivity fails): {size:.0%} of the target "
                        f"has {gap}, and nobody with {study.treatment.describe(level)} does. "
                        + _WAY_OUT
                    )


def _units(study: Study, chosen: Array) -> float:
    sampling = study.rows.sampling
    if sampling.cluster is None:
        return float(sampling.frequency @ chosen)
    return float(np.count_nonzero(np.bincount(sampling.cluster[chosen])))


def _gaps(
    study: Study, name: Hashable, took: Array, share: Array
) -> Iterator[tuple[str, float, float]]:
    """Values that the arm lacks: a phrase, the target's share there, and the share allowed."""
    column, averaged = study.rows.frame[name], (study.population.outside or study.rows).frame
    if is_labels(column):
        labels = column.cat.categories
        shares = np.bincount(averaged[name].cat.codes, share, len(labels))
        shares[column.cat.codes.to_numpy()[took]] = 0
        yield f"{name} = {plain(labels[shares.argmax()])}", shares.max(), _LABEL_GAP
        return
    seen, wanted = column.to_numpy()[took], averaged[name].to_numpy()
    low, high = seen.min(), seen.max()
    if low == high:
        yield f"{name} other than {plain(low)}", share @ (wanted != low), _LABEL_GAP
    else:
        yield f"{name} below {low:g}", share @ (wanted < low), _RANGE_GAP
        yield f"{name} above {high:g}", share @ (wanted > high), _RANGE_GAP
        # An outside frame may rightly hold a few round values that nobody has exactly.
        if study.population.outside is None:
            low, high = _widest_gap(seen, wanted)
            between = (low < wanted) & (wanted < high)
            yield f"{name} between {low:g} and {high:g}", share @ between, _RANGE_GAP


def _widest_gap(seen: Array, wanted: Array) -> tuple[float, float]:
    """The neighbouring values of `seen` with the most of `wanted` between them."""

    def among(values: Array) -> Array:
        starts, ends = (np.searchsorted(some, values, side) for side in ("right", "left"))
        at = int(np.argmax(ends[1:] - starts[:-1]))
        return values[at : at + 2]

    some = np.sort(wanted[:: len(wanted) // _GAP_ROWS + 1])
    sampled = np.append(seen[:: len(seen) // _GAP_ROWS + 1], [seen.min(), seen.max()])
    low, high = among(np.unique(sampled))
    low, high = among(np.unique(seen[(low <= seen) & (seen <= high)]))
    return low, high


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
    if population.outside is None:
        classes = np.unique(study.arm[population.member])
        others = propensity[:, classes[classes != level]].sum(axis=1)
        wanted = weights * population.member[row]
    else:
        others = density_ratio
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

    gap = own < own[took].min()
    unmatched = float(wanted @ gap / wanted.sum())
    if population.outside is not None:
        _require_target_within_study(study, weights, density_ratio, row)
    if unmatched > max(_PROPENSITY_GAP, _EXPECTED_IN_GAP / _units(study, study.arm == level)):
        name = _most_different(study, np.bincount(row, wanted * gap, len(study.y)))
        raise NotEstimableError(
            f"The effect is not estimable (positivity fails): {unmatched:.0%} of the target is "
            f"less likely to have {study.treatment.describe(level)} than anybody who had "
            f"it. They differ most in {name!r}. {_WAY_OUT}"
        )
    return Weighting(level, group, odds, float(people @ impossible), float(floor), unmatched)


def _require_target_within_study(study: Study, weights: Array, ratio: Array, row: Array) -> None:
    """A density ratio averages 1, less the share of the target that the study has nobody like."""
    sampling = study.rows.sampling
    terms = np.bincount(row, weights * np.minimum(ratio, study.rows.people)) / weights.sum()
    missed = 1 - terms.sum()
    if missed - 2 * np.sqrt(terms**2 @ (1 / sampling.frequency)) > _PROPENSITY_GAP:
        raise NotEstimableError(
            f"The effect is not estimable (positivity fails): about {missed:.0%} of the target "
            f"frame is like nobody in the study, in its mix of {listed(study.covariates)}. "
            + _WAY_OUT
        )


def _most_different(study: Study, part: Array) -> Hashable:
    """The covariate whose distribution in a part of the study is furthest from the whole's."""
    excess = part / part.sum() - study.rows.sampling.row_weights / len(part)

    def distance(name: Hashable) -> float:
        column = study.rows.frame[name]
        sums = np.bincount(pd.factorize(column, sort=True)[0], excess)
        return np.abs(sums).sum() / 2 if is_labels(column) else np.abs(np.cumsum(sums)).max()

    return max(study.covariates, key=distance)
