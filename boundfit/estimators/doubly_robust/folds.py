"""Split a study's people into folds that keep clusters whole and are stratified by arm."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from boundfit.core.arguments import whole_number
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, NotEstimableError
from boundfit.data.columns import plain
from boundfit.data.study import Study

MAX_FOLDS = 100
MAX_REPEATS = 100
_DEFAULT_FOLDS = 5
# The people of a row that stands for more than this are assigned by one multinomial draw.
_MOST_DEALT = 20


@dataclass(frozen=True)
class Split:
    """The people of a merged row can lie in several folds. Each such part of a row is a piece.

    Attributes
    ----------
    row, fold, people
        For each piece, in the order of the rows: its row, its fold and its number of people.
    count
        The number of folds. With one, the models predict for the rows that they learn from.
    """

    row: Array
    fold: Array
    people: Array
    count: int

    @classmethod
    def whole(cls, study: Study) -> "Split":
        frequency = study.rows.sampling.frequency
        return cls(np.arange(len(frequency)), np.zeros(len(frequency), dtype=int), frequency, 1)

    def training(self, fold: int) -> Array:
        """How many of each row's people this fold's models learn from."""
        return np.bincount(self.row, self.people * ((self.fold != fold) | (self.count == 1)))


class Order(NamedTuple):
    """The order in which random choices meet the rows, and the clusters' codes in that order."""

    rows: Array
    cluster: Array | None

    @classmethod
    def as_given(cls, study: Study) -> "Order":
        return cls(np.arange(len(study.y)), study.rows.sampling.cluster)

    @classmethod
    def by_content(cls, study: Study) -> "Order":
        """One that does not depend on how the user's rows were sorted."""
        sampling = study.rows.sampling
        others = pd.DataFrame(dict(enumerate([sampling.weight, *study.rows.extras.values()])))
        parts = pd.concat([study.rows.frame, others], axis=1, ignore_index=True)
        key = pd.util.hash_pandas_object(parts, index=False).to_numpy()
        if sampling.cluster is None:
            return cls(np.lexsort([sampling.frequency, key]), None)
        totals = np.zeros(sampling.cluster.max() + 1, dtype=np.uint64)
        np.add.at(totals, sampling.cluster, key * sampling.frequency.astype(np.uint64))
        cluster = np.argsort(np.argsort(totals))[sampling.cluster]
        return cls(np.lexsort([key, cluster]), cluster)


def make_splits(
    study: Study, folds: Any, repeats: Any, order: Order, rng: np.random.Generator
) -> list[Split]:
    if "folds" in study.rows.extras:
        if repeats is not None and whole_number(repeats, "repeats", 1) > 1:
            raise InputError(
                "repeats= needs new splits, but folds= fixes them. Give folds= as a number."
            )
        splits = [_given_split(study)]
    else:
        units = int(study.rows.sampling.unit_counts.sum())
        count = min(_DEFAULT_FOLDS, units)
        if folds is not None:
            count = whole_number(folds, "folds", 2, MAX_FOLDS)
        if count > units:
            kind = "people" if study.rows.sampling.cluster is None else "clusters"
            raise InputError(f"folds={count} is more than the {units} {kind}. Use fewer folds.")
        if repeats is None:
            repeats = 5 if units < 500 else 3 if units < 2000 else 1
            repeats = repeats if study.rows.people < 20_000 else 1
        repeats = whole_number(repeats, "repeats", 1, MAX_REPEATS)
        splits = [_random_split(study, count, order, rng) for _ in range(repeats)]
    for split in splits:
        _require_arms_in_training(study, split)
    return splits


def _given_split(study: Study) -> Split:
    fold, labels = pd.factorize(study.rows.extras["folds"], sort=True)
    name, cluster = study.rows.design_names["folds"], study.rows.sampling.cluster
    if not 2 <= len(labels) <= MAX_FOLDS:
        raise InputError(
            f"folds {name!r} must have from 2 to {MAX_FOLDS} values, but has {len(labels):,}."
        )
    if cluster is not None:
        of_cluster = np.empty(cluster.max() + 1, dtype=int)
        of_cluster[cluster] = fold
        if (divided := np.flatnonzero(of_cluster[cluster] != fold)).size:
            pair = fold[divided[0]], of_cluster[cluster[divided[0]]]
            first, second = (plain(labels[index]) for index in pair)
            raise InputError(
                f"folds {name!r} divides a cluster of {study.rows.design_names['cluster']!r} "
                f"between folds {first!r} and {second!r}. Give each cluster one fold, or give "
                "folds= as a number."
            )
    return Split(np.arange(len(fold)), fold, study.rows.sampling.frequency, len(labels))


def _random_split(study: Study, count: int, order: Order, rng: np.random.Generator) -> Split:
    frequency, (rows, cluster) = study.rows.sampling.frequency, order
    if cluster is not None:
        fold = _deal(_cluster_keys(study, cluster, rng), count, rng)[cluster]
        return Split(np.arange(len(rows)), fold, frequency, count)
    # Events are spread too, so that every training set has its share of a rare outcome.
    extreme = np.where(study.known, study.y == study.outcome.range[0], 2)
    frequency = frequency[rows]
    few = frequency <= _MOST_DEALT
    people = np.repeat(rows[few], frequency[few].astype(int))
    fold = _deal([extreme[people], study.arm[people]], count, rng)
    pieces, sizes = np.unique(people * count + fold, return_counts=True)
    drawn = rng.multinomial(frequency[~few].astype(np.int64), np.full(count, 1 / count))
    pieces = np.append(pieces, (rows[~few, None] * count + np.arange(count))[drawn > 0])
    by_row = np.argsort(pieces, kind="stable")
    sizes = np.append(sizes, drawn[drawn > 0]).astype(float)
    return Split(pieces[by_row] // count, pieces[by_row] % count, sizes[by_row], count)


def _cluster_keys(study: Study, cluster: Array, rng: np.random.Generator) -> list[Array]:
    """Each cluster's rarest arm, and roughly how many people it has in that arm."""
    frequency, arm = study.rows.sampling.frequency, study.arm + 1
    rarity = np.argsort(np.argsort(np.bincount(arm, frequency)))[arm]
    rarest = np.full(cluster.max() + 1, rarity.max())
    np.minimum.at(rarest, cluster, rarity)
    sizes = np.bincount(cluster, frequency * (rarity == rarest[cluster]))
    return [sizes * rng.uniform(1, 2, len(sizes)), rarest]


def _deal(keys: list[Array], count: int, rng: np.random.Generator) -> Array:
    """Shuffle the units, sort them by the keys (the last key first), and deal them round."""
    shuffled = rng.permutation(len(keys[0]))
    order = shuffled[np.lexsort([key[shuffled] for key in keys])]
    fold = np.empty(len(order), dtype=int)
    fold[order] = np.arange(len(order)) % count
    return fold


def _require_arms_in_training(study: Study, split: Split) -> None:
    arm = np.where(study.known, study.arm, -1)[split.row]
    for level in range(len(study.treatment.levels)):
        if np.ptp(split.fold[arm == level]) == 0:
            raise NotEstimableError(
                f"Everybody with {study.treatment.describe(level)} and a known outcome is in one "
                "fold, so no other fold can predict for them. Spread each arm over the folds, or "
                "use formula= if the arm is very small."
            )
