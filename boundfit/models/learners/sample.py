"""What every learner is given, and what it gives back."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array


@dataclass(frozen=True)
class Sample:
    """Training data, with one row for each person.

    Attributes
    ----------
    frame
        The covariates, as read columns.
    y
        Numbers, or classes from 0 with none unused.
    weights
        Scaled to a mean of 1.
    cluster
        Rows that share a value are not independent.
    for_weights
        Whether the predictions will be inverted into weights, where noise costs more.
    for_residuals
        Whether the model will predict for these same rows, so that it must not overfit them.
    """

    frame: pd.DataFrame
    y: Array
    weights: Array
    cluster: Array | None = None
    for_weights: bool = False
    for_residuals: bool = False

    def take(self, rows: Array, weights: Array | None = None) -> "Sample":
        weights = self.weights[rows] if weights is None else weights
        cluster = None if self.cluster is None else self.cluster[rows]
        frame, y = self.frame.take(rows), self.y[rows]
        return replace(self, frame=frame, y=y, weights=weights / weights.mean(), cluster=cluster)

    @property
    def weighted(self) -> bool:
        return bool(np.ptp(self.weights) > 1e-12)

    def parts(self, count: int, rng: np.random.Generator) -> Array:
        """Each row's part in a random split that keeps clusters whole, if there are enough."""
        if self.cluster is not None:
            distinct, cluster = np.unique(self.cluster, return_inverse=True)
            if len(distinct) >= count:
                return rng.permutation(len(distinct))[cluster] % count
        return rng.permutation(len(self.y)) % count


class Model(Protocol):
    """A fitted learner. It predicts a mean for each row, or a probability for each class."""

    def predict(self, frame: pd.DataFrame) -> Array: ...


class Learner(Protocol):
    """A way to fit a mean within a range, or the probabilities of classes."""

    @property
    def name(self) -> str: ...

    def fit_mean(self, sample: Sample, span: tuple[float, float], seed: int) -> Model: ...

    def fit_classes(self, sample: Sample, seed: int) -> Model: ...


@dataclass(frozen=True)
class Constant:
    """The model for a sample in which nothing varies."""

    value: float

    def predict(self, frame: pd.DataFrame) -> Array:
        return np.full(len(frame), self.value)


@dataclass(frozen=True)
class OneAgainstRest:
    """Class probabilities from a model of each class's indicator; two classes need only one."""

    models: list[Model]

    @classmethod
    def fitted(cls, learner: Learner, sample: Sample, seed: int) -> "OneAgainstRest":
        count = int(sample.y.max()) + 1
        indicators = [
            replace(sample, y=(sample.y == index).astype(float), for_weights=True)
            for index in range(int(count == 2), count)
        ]
        return cls([learner.fit_mean(each, (0.0, 1.0), seed) for each in indicators])

    def predict(self, frame: pd.DataFrame) -> Array:
        chances = np.clip(np.column_stack([model.predict(frame) for model in self.models]), 0, 1)
        if len(self.models) == 1:
            return np.column_stack([1 - chances, chances])
        return chances / np.maximum(chances.sum(axis=1, keepdims=True), 1e-300)


def draw_in_proportion(weights: Array, count: int, rng: np.random.Generator) -> Array:
    """Positions, each drawn as often as its weight says, to the nearest whole number."""
    ends = np.cumsum(weights)
    points = (np.arange(count) + rng.random()) * (ends[-1] / count)
    return np.minimum(np.searchsorted(ends, points), len(weights) - 1)
