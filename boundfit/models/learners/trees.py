"""The built-in trees: boosting from any starting model, and a random forest."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from boundfit.core.arrays import Array
from boundfit.core.families import Family
from boundfit.models.learners.additive import mean_of
from boundfit.models.learners.sample import Sample
from boundfit.models.learners.terms import edges_below, tiles

# From the values of `as_numbers` to η.
Predictor = Callable[[Array], Array]

_MOST_ROUNDS = 20
_BINS = 63
_FEWEST_TO_VALIDATE = 50
_MANY_ROWS = 10_000


@dataclass(frozen=True)
class Ordering:
    """Replaces a factor's codes by their levels' shrunken means, so that a split can group them."""

    means: dict[int, Array]

    @classmethod
    def of(cls, values: Array, levels: Array, y: Array, weights: Array) -> "Ordering":
        excess, means = weights * (y - np.average(y, weights=weights)), {}
        for index in np.flatnonzero(levels > 2):
            codes, count = values[:, index].astype(int), levels[index]
            sizes = np.bincount(codes, weights, count) + 20 * weights.mean()
            means[int(index)] = np.bincount(codes, excess, count) / sizes
        return cls(means)

    def __call__(self, values: Array) -> Array:
        values = values.copy(order="F")
        for index, means in self.means.items():
            values[:, index] = means[values[:, index].astype(int)]
        return values


@dataclass(frozen=True)
class Binning:
    """A few values for each column, which spares every round of trees its weighted quantiles."""

    ordering: Ordering
    edges: list[Array]

    @classmethod
    def of(cls, values: Array, ordering: Ordering, rng: np.random.Generator) -> "Binning":
        some = np.sort(ordering(values[rng.permutation(len(values))[:5000]]), axis=0)
        quantiles = some[np.linspace(0, len(some) - 1, _BINS).astype(int)]
        return cls(ordering, [np.unique(column) for column in quantiles.T])

    def __call__(self, values: Array) -> Array:
        binned = self.ordering(values)
        for column, edges in zip(binned.T, self.edges, strict=True):
            for rows in tiles(len(column)):
                column[rows] = edges_below(edges, column[rows])
        return binned


@dataclass(frozen=True)
class Flat:
    eta: float

    def __call__(self, values: Array) -> Array:
        return np.full(len(values), self.eta)


@dataclass(frozen=True)
class Boosted:
    """η is that of `start`, plus what each round of trees adds."""

    start: Predictor
    binning: Binning
    rounds: list[Any]

    def __call__(self, values: Array) -> Array:
        binned = self.binning(values)
        return self.start(values) + sum(_step(trees, binned) for trees in self.rounds)


def _step(trees: Any, binned: Array) -> Array:
    return np.clip(trees.predict(binned), -2, 2)


def boost(
    start: Predictor,
    values: Array,
    levels: Array,
    sample: Sample,
    family: Family,
    rng: np.random.Generator,
    evidence: float,
) -> Predictor:
    """Add rounds of trees, each a Newton step, while they lower a held-out loss.

    The first, short, round must lower it by `evidence` standard errors.
    """
    from sklearn.ensemble import HistGradientBoostingRegressor

    y, weights, size = sample.y, sample.weights, len(values)
    if size < _FEWEST_TO_VALIDATE:
        return start
    held, eta = sample.parts(4, rng) == 0, start(values)
    ordering = Ordering.of(values, levels, y - mean_of(eta, family), weights * ~held)
    binning = Binning.of(values, ordering, rng)
    binned = binning(values)
    training, rounds = binned[~held], list[Any]()
    for _ in range(_MOST_ROUNDS):
        mean = mean_of(eta, family)
        # The floor keeps a surprising outcome from becoming a huge working response.
        curvature = np.maximum(family.slope(mean), family.slope(mean).mean() / 5)
        # What an additive fit leaves is intricate, and small steps in it are lost in the noise.
        bold = bool(rounds) and size > _MANY_ROWS and not isinstance(start, Flat)
        trees = HistGradientBoostingRegressor(
            learning_rate=0.3 if bold else 0.15,
            max_iter=int(np.clip(size**0.25, 5, 20)) if rounds else 4,
            max_leaf_nodes=31 if bold else int(np.clip(size**0.28, 4, 31)),
            min_samples_leaf=int(np.clip(size**0.5, 10, 200)),
            l2_regularization=20 * curvature.mean(),
            early_stopping=False,
            random_state=int(rng.integers(2**31)),
        ).fit(training, ((y - mean) / curvature)[~held], (weights * curvature)[~held])
        proposed = eta + _step(trees, binned)
        gains = (weights * (family.loss(eta, y) - family.loss(proposed, y)))[held]
        if not gains.sum() > evidence * np.sqrt(gains @ gains):
            break
        rounds.append(trees)
        eta, evidence = proposed, 0
    return Boosted(start, binning, rounds) if rounds else start


@dataclass(frozen=True)
class Forest:
    """A forest's mean, moved a little towards the average so that it is never 0 or 1."""

    forest: Any
    ordering: Ordering
    family: Family
    average: float

    def __call__(self, values: Array) -> Array:
        people = 3 * self.forest.min_samples_leaf
        mean = self.forest.predict(self.ordering(values))
        return self.family.link((people * mean + self.average) / (people + 1))


def fit_forest(
    values: Array, levels: Array, sample: Sample, family: Family, rng: np.random.Generator
) -> Predictor:
    from sklearn.ensemble import RandomForestRegressor

    y, weights = sample.y, sample.weights
    ordering = Ordering.of(values, levels, y, weights)
    forest = RandomForestRegressor(
        100,
        min_samples_leaf=max(int(len(y) ** 0.35), 5),
        max_features=math.ceil(values.shape[1] / 2),
        max_samples=min(len(y), 50_000),
        random_state=int(rng.integers(2**31)),
    ).fit(ordering(values), y, weights)
    return Forest(forest, ordering, family, float(np.average(y, weights=weights)))
