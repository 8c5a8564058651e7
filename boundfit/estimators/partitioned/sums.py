"""What one chunk adds to an estimate: sums, their slopes, and their first-order terms.

A model is learned on a sample, and moved by a Newton step θ = H⁻¹ Σ scores over every row. Sums,
slopes, scores and H all add over chunks, so one pass gives the step, the sums after it, and their
covariance.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from boundfit.core.arrays import Array, summing_matrix
from boundfit.core.designs import Matrix, along, gram, scaled
from boundfit.data.study import Study
from boundfit.estimators.residual_sums import Carried, ResidualSums
from boundfit.inference.binning import bin_count, bin_edges, slot_terms
from boundfit.inference.linearised import FirstOrder
from boundfit.inference.small_samples import power_sums

# The estimate is capped within this many times as many bins as the replicates are.
FINER = 32


class Level(NamedTuple):
    """One treatment level's predictions in a chunk.

    Attributes
    ----------
    mean, slopes
        μ for each row averaged over; and from sparse weights on those rows, their sum of dμ/dθ.
    odds, own_mean, own_slopes
        For a doubly robust estimate: ω, and the same two for the study's rows.
    """

    mean: Array
    slopes: Callable[[Any], Array]
    odds: Array | None = None
    own_mean: Any = None
    own_slopes: Any = None


class Evaluated(NamedTuple):
    """A model in one chunk.

    `strays` are the rows that contradict what the sample showed. `mean` is each row's prediction,
    and `sway` what a unit of its outcome adds to its residual.
    """

    levels: Sequence[Level]
    design: Matrix
    residual: Array
    curvature: Array
    loss: float = 0.0
    strays: Array = np.empty(0, dtype=int)
    mean: Any = None
    sway: Any = None


@dataclass(frozen=True)
class Grid:
    """For each level: the bins of the replicates and of the estimate, and each subgroup's mean."""

    bins: int
    coarse: list[Array]
    fine: list[Array]
    centres: list[Array]

    @classmethod
    def of(cls, study: Study, sample: Iterable[tuple[Study, Evaluated]], in_detail: bool) -> "Grid":
        parts = []
        for chunk, found in sample:
            population, means = chunk.population, [level.mean for level in found.levels]
            parts.append(
                np.array([population.group, population.weights, *means])[:, population.member]
            )
        group, weights, *means = np.hstack(parts)
        group, bins = (
            group.astype(int),
            bin_count(study.outcome.range, len(study.population.groups) * len(means), in_detail),
        )
        return cls(
            bins,
            [bin_edges(mean, bins) for mean in means],
            [bin_edges(mean, FINER * bins if bins > 1 else 1) for mean in means],
            [np.bincount(group, weights * mean) / np.bincount(group, weights) for mean in means],
        )


@dataclass
class Totals:
    """Everything here adds over chunks.

    Attributes
    ----------
    sums, slopes
        As (level, weight then weighted mean, subgroup, slot), and then for each of θ.
    fine
        As (level, weight then weighted mean then |weight| then that times μ, subgroup, fine bin).
    score, hessian, spread, loss
        Of the model. `spread` is the sum of the squared residuals, each over its curvature.
    products, powers, units
        Of the independent units' first-order terms: their products, their `power_sums` for each
        level and subgroup, and their number.
    """

    sums: Any = 0.0
    slopes: Any = 0.0
    fine: Any = 0.0
    score: Any = 0.0
    hessian: Any = 0.0
    spread: float = 0.0
    loss: float = 0.0
    products: Any = 0.0
    powers: Any = 0.0
    units: float = 0.0
    residuals: ResidualSums | None = None

    def __add__(self, other: "Totals") -> "Totals":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Totals(*(b if a is None else a if b is None else a + b for a, b in pairs))


def chunk_totals(study: Study, found: Evaluated, grid: Grid) -> tuple[Totals, Matrix]:
    """The chunk's totals but for the units', and each row's first-order terms."""
    population, weights = study.population, study.rows.sampling.row_weights
    groups, slots, inside = len(population.groups), grid.bins + 1, population.outside is None
    # A target frame is fixed, so each chunk holds a part of it as large as its own weight.
    wanted = population.weights * population.member
    wanted = wanted if inside else wanted * weights.sum() / wanted.sum()
    shape, finer = (len(found.levels), 2, groups * slots), FINER * grid.bins
    sums, fine = np.zeros(shape), np.zeros((shape[0], 4, groups * finer))
    slopes = np.zeros((*shape, found.design.shape[1]))
    group = study.subgroup
    tilt = population.member * (1.0 if population.tilt is None else population.tilt)
    entries = []
    for at, level in enumerate(found.levels):

        def place(mean: Array, group: Array, own: Any, at: int = at) -> tuple[Array, Array]:
            coarse = np.where(own, 0, 1 + np.searchsorted(grid.coarse[at], mean))
            return group * slots + coarse, group * finer + np.searchsorted(grid.fine[at], mean)

        own, mean = population.arm == at, level.mean
        coarse, exact = place(mean, population.group, own)
        seen = own & (level.odds is not None)
        value = np.where(seen, study.y, mean) if inside else mean
        slopes[at, 1] = level.slopes(summing_matrix(coarse, shape[2], wanted * ~seen))
        others = wanted * ~own
        fine[at, [0, 2]] = np.bincount(exact, others, groups * finer)
        fine[at, [1, 3]] = np.bincount(exact, others * mean, groups * finer)
        terms = [(coarse, tilt), (shape[2] + coarse, tilt * value)] * inside
        if not inside:
            sums[at] = [np.bincount(coarse, part, shape[2]) for part in (wanted, wanted * mean)]
        if population.drift is not None:
            drift = population.drift * (mean - grid.centres[at][group])
            terms.append((shape[2] + group * slots, drift))
        if level.odds is not None:
            odds = level.odds * (study.arm == at) * (group >= 0)
            coarse, exact = place(level.own_mean, np.maximum(group, 0), False)
            correction, reach = odds * (study.y - level.own_mean), weights * odds
            terms.append((shape[2] + coarse, correction))
            slopes[at, 1] -= level.own_slopes(summing_matrix(coarse, shape[2], reach))
            for row, part in enumerate([weights * correction, reach, reach * level.own_mean], 1):
                fine[at, row] += np.bincount(exact, part, groups * finer)
        entries.append(terms)
    direct = slot_terms(entries, len(weights), 2 * shape[2])
    everybody, by_group = np.ones(len(weights), dtype=bool), (groups, slots)
    totals = Totals(
        (sums + (weights @ direct).reshape(shape)).reshape(*shape[:2], *by_group),
        slopes.reshape(*shape[:2], *by_group, -1),
        fine.reshape(shape[0], 4, groups, finer),
        (weights * found.residual) @ found.design,
        gram(found.design, weights * found.curvature),
        float(weights @ (found.residual**2 / np.maximum(found.curvature, 1e-300))),
        found.loss,
    )
    scores = scaled(found.design, everybody, found.residual)
    return totals, FirstOrder.beside_scores(direct, scores)


def carried(study: Study, found: Evaluated, gradients: Array) -> Carried:
    """The model's step adds to each row's ω, by the `gradients` of the others' sums."""
    weights = [
        found.sway * along(found.design, own, study.subgroup)
        + (0 if level.odds is None else level.odds)
        for level, own in zip(found.levels, gradients, strict=True)
    ]
    return Carried(study, found.mean, [level.mean for level in found.levels], weights)


def unit_totals(terms: Matrix, weights: Array, counts: Array, probes: Array) -> Totals:
    """`probes` turn the terms into influence on each mean, and then into shares of weight."""
    influence, shares = np.split(weights / counts * (terms @ probes.T).T, 2)
    powers = [power_sums(*pair, counts) for pair in zip(influence, shares, strict=True)]
    products = sparse.csr_array(gram(terms, weights**2 / counts))
    return Totals(products=products, powers=np.array(powers), units=float(counts.sum()))
