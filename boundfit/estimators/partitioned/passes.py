"""Passes over the partitions, from a model of the sample to the arms of the whole frame."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import add
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
from scipy import sparse

from boundfit.core.arrays import Array
from boundfit.core.designs import Matrix, SparseDesign, summed
from boundfit.core.errors import ConvergenceError, NotEstimableError
from boundfit.core.families import Family
from boundfit.data.chunks import ChunkReader, PartSampling
from boundfit.data.partitions import Partitions, in_chunks
from boundfit.data.study import Study
from boundfit.estimators.partitioned.sums import (
    Evaluated,
    Grid,
    Totals,
    carried,
    chunk_totals,
    unit_totals,
)
from boundfit.estimators.residual_sums import WIDTH, ScaleModel, unshrunk
from boundfit.inference.effects import ArmEstimate
from boundfit.inference.linearised import (
    MOST_SUMS,
    FirstOrder,
    draw_by_subgroup,
    is_slight,
    with_own_terms,
)
from boundfit.inference.resampling import Inference
from boundfit.inference.small_samples import Correction, from_power_sums
from boundfit.limits.inequalities import Arm
from boundfit.models.basis import solve
from boundfit.models.glm import absorbed_in

_MOST_PASSES = 30
# A step's square, as a share of the residuals' own, below which its first-order term is exact.
_LAST_STEP = 1e-7
_LONGEST_STEP = 2.0
_CLUSTERS_IN_A_SHARD = 200_000
# In units of one person's information, which leaves next to nothing unbalanced.
_RIDGE = 0.01
_MOST_STRAYS = 5_000


class ChunkModel(Protocol):
    """A model whose coefficients can be moved. One that `iterates` is moved until it converges."""

    @property
    def family(self) -> Family: ...

    @property
    def iterates(self) -> bool: ...

    def __call__(self, study: Study, positions: Array) -> tuple[Study, Evaluated]:
        """The chunk with its target's weights, and the model there."""

    def moved(self, step: Array) -> "ChunkModel": ...

    def events_needed(self, design: Matrix) -> int: ...


class StraysError(Exception):
    """The sample lacks a kind of row. `args[0]` holds the positions of some."""


@dataclass
class Counts:
    """How many rows and people were used, and what they were like."""

    rows: int = 0
    people: float = 0.0
    off_limits: Any = 0.0
    sizes: Any = 0.0
    unknown: Counter[str] = field(default_factory=Counter)
    strays: list[int] = field(default_factory=list)

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*map(add, vars(self).values(), vars(other).values()))


class _Found(NamedTuple):
    totals: Totals
    counts: Counts

    def __add__(self, other: Any) -> "_Found":
        return _Found(*map(add, self, other))


@dataclass(frozen=True)
class _Pass:
    reader: ChunkReader
    model: ChunkModel
    grid: Grid
    probes: Array | None
    shards: int
    scale: ScaleModel | None
    gradients: Array


def estimate_by_partition(
    partitions: Partitions,
    reader: ChunkReader,
    rows: pd.DataFrame,
    model: ChunkModel,
    inference: Inference,
) -> tuple[list[list[ArmEstimate]], Counts, int]:
    """For each subgroup, one estimate for each level; the counts; and the independent units."""

    def in_sample() -> Iterator[tuple[Study, Evaluated]]:
        """Its `rows`, weighted to stand for the whole frame."""
        for chunk in in_chunks(rows):
            if (study := reader(chunk, 1 / reader.census.chance(chunk))[0]) is not None:
                yield model(study, study.rows.kept)

    grid, totals = Grid.of(reader.sample, in_sample(), inference.in_detail), Totals()
    for study, found in in_sample():
        totals += chunk_totals(study, found, grid)[0]
        absorbed, needed = absorbed_in(found.design), model.events_needed(found.design)
    # A learner's columns can repeat each other, and a rare level can have no information at all.
    ridge = sparse.eye_array(len(totals.score)) * (0 if model.iterates else _RIDGE)
    if inference.n_boot and totals.sums[:, :, 0].size > MOST_SUMS:
        raise NotEstimableError("There are too many levels for one covariance.", _WAY_OUT)
    shards = -(-reader.census.clusters // _CLUSTERS_IN_A_SHARD)

    def solved(totals: Totals, right: Array) -> Array:
        return solve(totals.hessian + ridge, right, absorbed)

    best, step = np.inf, np.zeros(len(totals.score))
    for number in range(1, _MOST_PASSES + 1):
        slopes = solved(totals, totals.slopes.reshape(totals.sums.size, -1).T).T
        # A first step is never the last, so its pass needs no covariance.
        first = model.iterates and number == 1
        probes = None if first else _probes(totals.sums, slopes)
        # Of the others' sums, for each level and subgroup.
        gradients = slopes.reshape(totals.slopes.shape)[:, 1, :, 1:].sum(axis=2)
        scale = None
        if probes is not None and inference.in_detail:
            scale = _scale_model(reader, rows, model, gradients)
            probes = np.pad(probes, [(0, 0), (gradients[..., 0].size * WIDTH, 0)])
        job = _Pass(reader, model, grid, probes, 0 if first else shards, scale, gradients)
        totals, counts = partitions.total(
            _in_partition, job, f"Pass {number}", _in_shard, job.shards
        )
        if counts.strays:
            raise StraysError(np.sort(counts.strays)[:_MOST_STRAYS])
        if totals.loss > best + 1e-12 * abs(best):
            step = step / 2
            model = model.moved(-step)
            continue
        best, step = totals.loss, solved(totals, totals.score)
        if not model.iterates or (not first and totals.score @ step <= _LAST_STEP * totals.spread):
            break
        if model.family.name != "gaussian":
            # A rare level can overshoot without limit while the whole loss still falls.
            longest = max(np.abs(found.design @ step).max() for _, found in in_sample())
            step = step * min(_LONGEST_STEP / longest, 1)
        model = model.moved(step)
    else:
        raise ConvergenceError(
            "The outcome model did not converge by partition.", "Use fewer terms."
        )
    units, moves = totals.units, totals.slopes @ step
    inflation = np.sqrt((units + 1) / max(units - 1, 1))
    corrections = [from_power_sums(each, units, inflation, units - 1) for each in totals.powers]
    residuals = totals.residuals
    before = 0 if residuals is None else residuals.sums.size
    drawn = np.empty((0, before + totals.sums.size))
    if inference.n_boot:
        if min(counts.off_limits) < needed or not all(is_slight(c, inflation) for c in corrections):
            raise NotEstimableError(
                "Too few people, events or clusters carry some estimate for first-order intervals.",
                _WAY_OUT,
            )
        slopes = solved(totals, totals.slopes.reshape(totals.sums.size, -1).T).T
        products, subgroups = totals.products, np.indices(totals.sums.shape)[2].ravel()
        whole = with_own_terms(slopes)
        if residuals is not None:
            whole = sparse.block_diag([sparse.eye_array(before), whole], format="csr")
            subgroups = np.append(residuals.subgroups, subgroups)
        drawn = draw_by_subgroup(lambda own: own @ (own @ products).T, whole, inference, subgroups)
    arms = _arms(totals, moves, drawn[:, before:], corrections, grid)
    if residuals is not None:
        arms = residuals.added_to(arms, drawn[:, :before])
    return arms, counts, int(units)


_WAY_OUT = (
    "Refitting cannot run by partition: merge small subgroups, pass n_boot=0 for no intervals, or "
    "call .compute() on the columns used."
)


def _scale_model(
    reader: ChunkReader, rows: pd.DataFrame, model: ChunkModel, gradients: Array
) -> ScaleModel:
    study = reader(rows, 1 / reader.census.chance(rows))[0]
    assert study is not None
    study, found = model(study, study.rows.kept)
    inflation = unshrunk(found.design.shape[1], reader.census.starts[-1])
    return ScaleModel.fitted(carried(study, found, gradients), inflation)


def _probes(sums: Array, slopes: Array) -> Array:
    """From a unit's terms to its influence on each mean, and then to its share of each's weight."""
    levels, _, groups, _ = sums.shape
    influence, share = np.zeros((2, levels, groups, *sums.shape))
    for level, group in np.ndindex(levels, groups):
        mass, total = sums[level, :, group].sum(axis=-1)
        influence[level, group, level, :, group] = np.array([[-total / mass], [1]]) / mass
        share[level, group, level, 0, group] = 1 / mass
    direct = np.vstack([part.reshape(levels * groups, -1) for part in (influence, share)])
    return np.hstack([direct, direct @ slopes])


def _in_partition(job: _Pass, number: int, chunks: Iterator[pd.DataFrame]) -> Any:
    totals, counts = Totals(), Counts()
    pieces: list[list[tuple[Array, SparseDesign]]] = [[] for _ in range(job.shards)]
    for chunk in chunks:
        study, unknown = job.reader(chunk)
        counts.unknown.update(unknown)
        if study is None:
            continue
        positions = job.reader.census.starts[number] + study.rows.kept
        study, found = job.model(study, positions)
        counts += _counted(study, job.model.family, found.strays[:_MOST_STRAYS])
        if len(found.strays):
            continue
        own, terms = chunk_totals(study, found, job.grid)
        if job.scale is not None and job.probes is not None:
            own.residuals = job.scale.sums(carried(study, found, job.gradients))
            terms = FirstOrder.beside_scores(own.residuals.terms, terms)
        sampling, totals = study.rows.sampling, totals + own
        assert isinstance(sampling, PartSampling)
        if job.probes is None:
            continue
        if sampling.cluster is None or sampling.keys is None:
            totals += unit_totals(terms, sampling.row_weights, sampling.frequency, job.probes)
            continue
        terms, shard = (
            summed(terms, sampling.cluster, sampling.row_weights),
            sampling.keys % job.shards,
        )
        for at, held in enumerate(pieces):
            held.append((sampling.keys[shard == at], terms[shard == at]))
    return _Found(totals, counts), *pieces


def _in_shard(job: _Pass, pieces: Sequence[Sequence[tuple[Array, SparseDesign]]]) -> _Found:
    """The totals of some clusters, whose rows lay in any of the partitions."""
    held = [piece for partition in pieces for piece in partition if len(piece[0])]
    if not held or job.probes is None:
        return _Found(Totals(), Counts())
    cluster = pd.factorize(np.concatenate([keys for keys, _ in held]))[0]
    terms = SparseDesign(
        sparse.vstack([terms.sparse for _, terms in held], format="csr"),
        np.vstack([terms.dense for _, terms in held]),
    )
    ones = np.ones(cluster.max() + 1)
    return _Found(
        unit_totals(summed(terms, cluster, np.ones(len(cluster))), ones, ones, job.probes), Counts()
    )


def _counted(study: Study, family: Family, strays: Array) -> Counts:
    sampling, population, (least, most) = study.rows.sampling, study.population, study.outcome.range
    people, group = sampling.frequency, study.subgroup
    sizes = np.zeros((len(population.groups) + 1, len(study.treatment.levels) + 1))
    np.add.at(sizes, (group, study.arm), people)
    ends = (
        np.nan if at is None else end for at, end in zip(family.limits, (least, most), strict=True)
    )
    off_limits = np.array([people @ (study.y != end) for end in ends])
    return Counts(len(people), people.sum(), off_limits, sizes[:-1, :-1], Counter(), [*strays])


def _arms(
    totals: Totals, moves: Array, drawn: Array, corrections: list[Correction], grid: Grid
) -> list[list[ArmEstimate]]:
    levels, _, groups, _ = totals.sums.shape
    sums = totals.sums + moves + np.vstack([np.zeros(moves.size), drawn]).reshape(-1, *moves.shape)

    def estimate(level: int, group: int) -> ArmEstimate:
        cell = sums[:, level, :, group]
        weight = cell[:, :1].sum(axis=-1, keepdims=True)
        mass, total, reach, means = totals.fine[level, :, group] / weight[0]
        fine = means / np.maximum(reach, 1e-300)
        bins = np.searchsorted(grid.coarse[level], fine)
        fitted = np.bincount(bins, means, grid.bins) / np.maximum(
            np.bincount(bins, reach, grid.bins), 1e-300
        )
        shares, moved = cell / weight, moves[level, 1, group, 1:] / weight[0, 0]
        binned, replicates = (
            Arm(shares[rows, 1, 0], shares[rows, 0, 1:], fitted, shares[rows, 1, 1:])
            for rows in (slice(1), slice(1, None))
        )
        # The last step's part has no weight, and lies in the replicates' bins.
        mass, total = np.append(mass, 0 * moved), np.append(total, moved)
        exact = Arm(binned.own, mass[None], np.append(fine, fitted), total[None])
        return ArmEstimate(exact, binned, replicates, corrections[level * groups + group], True)

    return [[estimate(level, group) for level in range(levels)] for group in range(groups)]
