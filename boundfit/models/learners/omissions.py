"""Find the columns that a user's pipeline never hands to a step that learns.

Predictions alone cannot tell: a lasso or a tree may be given a column and make no use of it. So
each column is perturbed, and is omitted if nothing changes in what the learning steps receive.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import _safe_indexing

from boundfit.core.arrays import Array
from boundfit.data.columns import is_labels

_ROWS = 16
_COLUMNS_AT_ONCE = 100


def omitted_columns(fitted: Any, features: Any) -> list[int]:
    """Their positions in `features`, the frame or array that the estimator was fitted to."""
    pipelines = list(_pipelines(fitted))
    if not pipelines:
        return []
    frame = pd.DataFrame(features)
    varying = np.flatnonzero(frame.nunique() > 1)
    omitted: list[int] = []
    for start in range(0, len(varying), _COLUMNS_AT_ONCE):
        positions = varying[start : start + _COLUMNS_AT_ONCE]
        probe: Any = _perturbed(frame, positions)
        probe = probe if isinstance(features, pd.DataFrame) else probe.to_numpy()
        changes = [found for each in pipelines if (found := _changes(each, probe)) is not None]
        if changes and not (received := np.any(changes, axis=0)).all():
            # An ensemble may have other members, which are no pipelines and see every column.
            predict = getattr(fitted, "predict_proba", fitted.predict)
            omitted += positions[~(received | _changed(predict(probe)))].tolist()
    return omitted


def _pipelines(held: Any) -> Iterator[Pipeline]:
    """The outermost fitted pipelines in a search, a calibrator, an ensemble or any wrapper."""
    if isinstance(held, Pipeline):
        yield held
    elif isinstance(held, list | tuple):
        for item in held:
            yield from _pipelines(item)
    elif hasattr(held, "predict") or hasattr(held, "predict_proba"):
        # A fitted attribute's name ends in an underscore; the others are then only templates.
        attributes = getattr(held, "__dict__", {})
        learnt = [value for name, value in attributes.items() if name.endswith("_")]
        yield from _pipelines(learnt or list(attributes.values()))


def _perturbed(frame: pd.DataFrame, positions: Array) -> pd.DataFrame:
    """A block of rows, and then a copy for each position with other values in that column."""
    block = np.linspace(0, len(frame) - 1, _ROWS).astype(int)
    probe = frame.iloc[np.tile(block, len(positions) + 1)].reset_index(drop=True)
    for number, position in enumerate(positions, 1):
        column = frame.iloc[:, position]
        if is_labels(column) or column.dtype == object:
            values = column.value_counts().loc[lambda counts: counts > 0].index[:_ROWS].to_numpy()
        else:
            values = np.unique(column)
        spread = values[np.linspace(0, len(values) - 1, _ROWS).round().astype(int)]
        if np.all(spread == column.to_numpy()[block]):
            spread = spread[::-1]
        probe.iloc[number * _ROWS : (number + 1) * _ROWS, position] = spread
    return probe


def _changes(pipeline: Pipeline, probe: Any) -> Array | None:
    try:
        return np.any([_changed(table) for table in _received(pipeline, probe)], axis=0)
    except Exception:
        # Its wrapper gives it something other than the covariates, as stacking does its last step.
        return None


def _received(step: Any, table: Any) -> Iterator[Any]:
    """What each learner in `step` receives. A feature selector learns, and so counts as one."""
    if isinstance(step, Pipeline):
        for _, part in step.steps[:-1]:
            if _selects(part):
                yield from _received(part, table)
                return
            table = part.transform(table) if hasattr(part, "transform") else table
        yield from _received(step.steps[-1][1], table)
    elif isinstance(step, ColumnTransformer):
        for _, part, columns in step.transformers_:
            if part != "drop":
                yield from _received(part, _safe_indexing(table, columns, axis=1))
    elif isinstance(step, FeatureUnion):
        for _, part in step.transformer_list:
            yield from _received(part, table)
    elif pipelines := list(_pipelines(step)):
        for pipeline in pipelines:
            yield from _received(pipeline, table)
    else:
        yield table


def _selects(step: Any) -> bool:
    parts = step.get_params().values() if hasattr(step, "get_params") else ()
    return any(isinstance(part, SelectorMixin) for part in (step, *parts))


def _changed(table: Any) -> Array:
    """Whether each later block of rows differs from the first."""
    values = table.toarray() if sparse.issparse(table) else np.asarray(table)
    blocks = values.reshape(len(values) // _ROWS, -1)
    if blocks.dtype.kind == "f":
        return ~np.isclose(blocks[1:], blocks[0], rtol=1e-12, atol=0, equal_nan=True).all(axis=1)
    return (blocks[1:] != blocks[0]).any(axis=1)
