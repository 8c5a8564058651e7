"""Covariates as columns of a regression, with the values at which their effects are compared.

A covariate's extremes say more about its tails than its strength. So a number enters by its rank,
and is compared at stated percentiles; and labels that are too rare to estimate are pooled.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from boundfit.core.arrays import Array
from boundfit.data.columns import is_labels

PERCENTILES = np.array([0.1, 0.5, 0.9])
_FEW_VALUES, _MOST_LEVELS = 5, 50


class Yardstick(NamedTuple):
    """A covariate's columns in each row, and at each of the values that are compared."""

    columns: Array
    points: Array


def yardstick(column: pd.Series, people: Array, fewest: float) -> Yardstick:
    """A label needs `fewest` people to have an effect of its own."""
    codes, values = pd.factorize(column, sort=True)
    sizes = np.bincount(codes, people, len(values))
    if not is_labels(column) and len(values) > _FEW_VALUES:
        ends = np.cumsum(sizes) / sizes.sum()
        scores = ndtri(np.clip(ends - sizes / sizes.sum() / 2, 1e-3, 1 - 1e-3))
        compared = np.searchsorted(ends, PERCENTILES)
        if compared[0] < compared[-1]:
            # A line that may bend at the median, so that a U shape counts too.
            scores = scores - scores[compared[1]]
            bent = np.column_stack([np.minimum(scores, 0), np.maximum(scores, 0)])
            bent = (
                bent[:, bent[compared].any(axis=0)] if len(set(compared)) == 3 else scores[:, None]
            )
            return Yardstick(bent[codes], bent[np.unique(compared)])
    commonest = np.argsort(-sizes, kind="stable")
    kept = int(np.clip((sizes >= fewest).sum(), 1, _MOST_LEVELS))
    if kept > 1 and sizes[commonest[kept:]].sum() < fewest:
        # What is left is too rare even when pooled, so it joins the smallest level.
        kept -= 1
    level = np.minimum(np.argsort(commonest), kept)
    points = np.eye(level.max() + 1)[:, 1:]
    return Yardstick(points[level[codes]], points)


def outer_fifths(columns: Array, effects: Array, people: Array) -> Array:
    """The mean columns of the people for whom they add least, and of those for whom most."""
    order = np.argsort(columns @ effects, kind="stable")
    ends, weights = np.cumsum(people[order]) / people.sum(), people[order] / people.sum()
    parts = np.clip([0.2 - (ends - weights), ends - 0.8], 0, weights)
    return parts @ columns[order] / 0.2


def side_by_side(point_sets: Sequence[Array]) -> list[Array]:
    """Each covariate's points among the columns of them all, with the others' at zero."""
    ends = np.cumsum([points.shape[1] for points in point_sets])
    return [
        np.pad(points, [(0, 0), (end - points.shape[1], ends[-1] - end)])
        for points, end in zip(point_sets, ends, strict=True)
    ]
