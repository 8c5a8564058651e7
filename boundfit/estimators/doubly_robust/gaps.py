"""Kinds of people that an arm lacks, and whether chance explains it.

Where a treatment grows ever rarer, every sample has a tail in which nobody took it. That is a
chance gap: the arm thins out before it ends. In a true gap the arm stops short, so that the trend
among its last members would have put many more beyond them.
"""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtri, softmax

from boundfit.core.arrays import Array
from boundfit.data.columns import is_labels, plain
from boundfit.data.study import Study
from boundfit.models.outcome.stratified import find_cells

# A gap is no accident if the arm would have had this many independent units in it.
EXPECTED_IN_GAP = 15
# The same, by the trend among the arm's last members; and the least part of them that it may be.
_EXPECTED_BY_TREND, _PART_BY_TREND = 7, 0.04
# The share of the target that may lie in one label, or in a range, that an arm lacks.
_LABEL_GAP, _RANGE_GAP = 0.02, 0.05
# The share of an outside target that may lie beyond an arm, however smoothly the arm ends.
_BEYOND_STUDY = 0.2
_GAP_ROWS = 2000


class Gap(NamedTuple):
    """A true gap: what is wrong, and which of the target's rows lie in it.

    `ends` gives a range's ends. They are people's own values, so only an error quotes them.
    """

    sentence: str
    rows: Array
    ends: str = ""


def count_units(study: Study, chosen: Array) -> float:
    sampling = study.rows.sampling
    if sampling.cluster is None:
        return float(sampling.frequency @ chosen)
    return float(np.count_nonzero(np.bincount(sampling.cluster[chosen])))


def covariate_gaps(study: Study) -> Iterator[Gap]:
    """Labels, combinations of a few labels, and ranges of one number."""
    population, frequency = study.population, study.rows.sampling.frequency
    averaged = (population.outside or study.rows).frame
    share = population.weights * population.member
    share /= share.sum()
    cells = find_cells(study)
    for level in range(len(study.treatment.levels)):
        chosen = (study.arm == level) & study.known
        least, took = EXPECTED_IN_GAP / max(count_units(study, chosen), 1), np.flatnonzero(chosen)
        people = frequency[took]
        others = share * (population.arm != level)
        found = [
            gap
            for name in study.covariates
            for gap in _gaps(study.rows.frame[name], averaged[name], took, people, others)
        ]
        if cells is not None:
            lacking = ~np.isin(cells.averaged, cells.study[took])
            rows = cells.averaged == np.bincount(cells.averaged, share * lacking).argmax()
            values = (f"{n} = {plain(averaged[n].iloc[rows.argmax()])}" for n in study.covariates)
            found.append(Gap(" and ".join(values), rows & lacking))
        for phrase, rows, ends in found:
            if share @ rows > max(_LABEL_GAP, least):
                nobody = f"nobody with {study.treatment.describe(level)} does"
                yield Gap(
                    f"{share @ rows:.0%} of the target has {phrase}, and {nobody}", rows, ends
                )


def _gaps(
    column: pd.Series, averaged: pd.Series, took: Array, people: Array, others: Array
) -> Iterator[Gap]:
    """Values that the arm lacks: each with a phrase in place of its sentence."""
    name, outside = column.name, not averaged.equals(column)
    most = _BEYOND_STUDY if outside else 1
    if is_labels(column):
        labels, codes = column.cat.categories, averaged.cat.codes.to_numpy()
        shares = np.bincount(codes, others, len(labels))
        shares[column.cat.codes.to_numpy()[took]] = 0
        for code in np.argsort(-shares)[: np.sum(shares > _LABEL_GAP)]:
            yield Gap(f"{name} = {plain(labels[code])}", codes == code)
        return
    seen, wanted = column.to_numpy(dtype=float)[took], averaged.to_numpy(dtype=float)
    low, high = seen.min(), seen.max()
    if low == high:
        yield Gap(f"{name} other than {plain(column.iloc[took[0]])}", wanted != low)
        return
    for sign, word, end in (1, "low", f"below {low:g}"), (-1, "high", f"above {high:g}"):
        rows = wanted < low if sign > 0 else wanted > high
        if (share := others @ rows) <= _RANGE_GAP:
            continue
        sides = sign * seen, people, sign * wanted, others
        if share > most or (stops_short(*sides) and stops_short(*sides, ranked=False)):
            yield Gap(f"a {word} {name}", rows, f" ({name} {end})")
    # An outside frame may rightly hold a few round values that nobody has exactly.
    if not outside:
        low, high = _widest_gap(seen, wanted)
        rows, middle = (low < wanted) & (wanted < high), (low + high) / 2
        # The widest of many spaces is wide by chance, so it must hold more of the target.
        if others @ rows > 2 * _RANGE_GAP and stops_short(
            np.abs(seen - middle), people, np.abs(wanted - middle), others
        ):
            yield Gap(f"a middling {name}", rows, f" ({name} between {low:g} and {high:g})")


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


def stops_short(
    seen: Array, people: Array, wanted: Array, share: Array, ranked: bool = True
) -> bool:
    """Whether a log-linear trend in the odds of being `seen` would put many below the lowest.

    The trend is in the values, or with `ranked` in their normal scores.
    """
    if ranked:
        which = np.unique(np.append(seen, wanted), return_inverse=True)[1]
        mass = np.bincount(which, np.append(people / people.sum(), share / share.sum())) / 2
        scores = ndtri(np.clip(np.cumsum(mass) - mass / 2, 1e-9, 1 - 1e-9))
        seen, wanted = np.split(scores[which], [len(seen)])
    reach = np.clip(120 / people.sum(), 0.25, 0.5)
    edge = np.quantile(seen, reach, weights=people, method="inverted_cdf")
    # A trend needs two values, however many people share the lowest.
    edge = max(edge, seen[seen > seen.min()].min(initial=seen.max()))
    last, near = seen <= edge, (wanted <= edge) & (share > 0)
    centre, count = np.average(seen[last], weights=people[last]), people[last].sum()
    beyond, distance = wanted[near] < seen.min(), wanted[near] - centre
    if not beyond.any():
        return False
    distance /= np.abs(distance).mean()

    def tilted(slope: float) -> Array:
        return softmax(np.log(share[near]) + slope * distance)

    slope = 0.0 if tilted(0) @ distance > 0 else 50.0
    if slope and tilted(slope) @ distance > 0:
        slope = brentq(lambda slope: tilted(slope) @ distance, 0, slope, xtol=1e-3)
    return bool(tilted(slope) @ beyond > max(_EXPECTED_BY_TREND / count, _PART_BY_TREND))


def propensity_gap(
    study: Study, level: int, row: Array, chance: Array, wanted: Array
) -> Gap | None:
    """People less likely to take a level than any who did. The arrays are for a split's pieces."""
    took = study.arm[row] == level
    gap = chance < chance[took].min()
    share = wanted @ gap / wanted.sum()
    if share <= max(2 * _RANGE_GAP, EXPECTED_IN_GAP / count_units(study, study.arm == level)):
        return None
    people = (study.rows.sampling.frequency / np.bincount(row))[row]
    if not stops_short(chance[took], people[took], chance, wanted * ~took):
        return None
    part = np.bincount(row, wanted * gap, len(study.y))
    return Gap(
        f"{share:.0%} of the target is less likely to have {study.treatment.describe(level)} than "
        f"anybody who had it{_most_different(study, part)}",
        part > 0,
    )


def _most_different(study: Study, part: Array) -> str:
    """The covariate whose distribution in a part of the study is furthest from the whole's."""
    excess = part / part.sum() - study.rows.sampling.row_weights / len(part)

    def distance(name: Hashable) -> float:
        column = study.rows.frame[name]
        sums = np.bincount(pd.factorize(column, sort=True)[0], excess)
        return np.abs(sums).sum() / 2 if is_labels(column) else np.abs(np.cumsum(sums)).max()

    name = max(study.covariates, key=distance, default=None)
    return "" if name is None else f"; they differ most in {name!r}"
