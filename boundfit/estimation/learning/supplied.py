"""A user's scikit-learn estimator as a learner: cloned, seeded, weighted, and given its columns."""

import threading
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from boundfit.arguments import as_list
from boundfit.arrays import Array
from boundfit.errors import InputError, listed
from boundfit.estimation.columns import is_labels
from boundfit.estimation.learning.sample import (
    Constant,
    Model,
    OneAgainstRest,
    Sample,
    draw_in_proportion,
)

Form = Callable[[pd.DataFrame], Any]

_MOST_DUMMY_CELLS = 5 * 10**8
# liblinear and libsvm draw from one generator for the whole process.
_GLOBAL_GENERATOR = threading.Lock()


@dataclass(frozen=True)
class Supplied:
    """A private copy of an estimator, with what was found out about it once.

    Attributes
    ----------
    argument
        The argument that gave it, for messages.
    forms
        The ways to present the covariates, in the order in which they are tried.
    weight_keyword
        How `fit` takes weights, or None if it does not.
    config
        scikit-learn's settings, which other threads and processes do not inherit.
    takes_turns
        Whether two fits at once would disturb each other's random numbers.
    """

    estimator: Any
    argument: str
    name: str
    classifies: bool
    forms: tuple[Form, ...]
    weight_keyword: str | None
    config: dict[str, Any]
    takes_turns: bool

    @classmethod
    def of(cls, given: Any, argument: str) -> "Supplied":
        if isinstance(given, type):
            raise InputError(f"{argument} needs an instance: write {given.__name__}().")
        if not all(hasattr(given, method) for method in ("fit", "predict", "get_params")):
            raise InputError(
                f'{argument} must be "auto" or a scikit-learn estimator with fit and predict, '
                f"not a {type(given).__name__}."
            )
        estimator = clone(given)
        name, keyword = _name(estimator), _weight_keyword(estimator)
        classifies = hasattr(estimator, "predict_proba") or (
            hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)
        )
        forms = _forms(estimator)
        if classifies and not hasattr(estimator, "predict_proba"):
            estimator, name = CalibratedClassifierCV(estimator, cv=3), f"calibrated {name}"
            keyword = keyword if keyword == "sample_weight" else None
        config = sklearn.get_config() | {"enable_metadata_routing": False}
        return cls(
            estimator, argument, name, classifies, forms, keyword, config, _shares_generator(given)
        )

    def fit_mean(self, sample: Sample, span: tuple[float, float], seed: int) -> Model:
        return self._fit(sample, seed, column=1)

    def fit_classes(self, sample: Sample, seed: int) -> Model:
        if self.classifies:
            return self._fit(sample, seed, column=slice(None))
        return OneAgainstRest.fitted(self, sample, seed)

    def left_out(self, frame: pd.DataFrame) -> list[str]:
        """The covariates that a pipeline's first step drops, where its selection can be read."""
        first = self.estimator
        while isinstance(first, Pipeline):
            first = first.steps[0][1]
        if not isinstance(first, ColumnTransformer) or first.remainder != "drop":
            return []
        frame = self.forms[0](frame.iloc[:1])
        used = [
            name
            for _, _, columns in first.transformers
            for name in as_list(columns(frame) if callable(columns) else columns)
        ]
        readable = all(isinstance(name, str) for name in used)
        return [name for name in frame.columns if readable and name not in used]

    def _fit(self, sample: Sample, seed: int, column: int | slice) -> Model:
        keywords = {}
        if sample.weighted and self.weight_keyword:
            keywords[self.weight_keyword] = sample.weights
        elif sample.weighted:
            rows = draw_in_proportion(sample.weights, len(sample.y), np.random.default_rng(seed))
            if self.classifies:
                classes, examples = np.unique(sample.y, return_index=True)
                rows = np.append(rows, examples[~np.isin(classes, sample.y[rows])])
            sample = sample.take(rows)
        if np.ptp(sample.y) == 0:
            return Constant(sample.y[0])
        y = sample.y.astype(int) if self.classifies else sample.y
        failures = []
        lock = _GLOBAL_GENERATOR if self.takes_turns else nullcontext()
        for form in self.forms:
            estimator, features = _seeded(self.estimator, seed), form(sample.frame)
            try:
                with sklearn.config_context(**self.config), lock:
                    estimator.fit(features, y, **keywords)
            except Exception as error:
                failures.append(error)
            else:
                return FittedEstimator(estimator, form, column if self.classifies else None, self)
        raise self.failure("be fitted", failures[0], sample.frame) from None

    def failure(self, action: str, error: Exception, frame: pd.DataFrame) -> InputError:
        cause = " ".join(str(error).split())[:400].rstrip(".")
        return InputError(
            f"{self.argument} ({self.name}) could not {action} on {len(frame):,} rows of "
            f'{listed(frame.columns)}: {type(error).__name__}: {cause}. Correct it, or use "auto".'
        )


@dataclass(frozen=True, repr=False)
class FittedEstimator:
    """A fitted clone, as `estimator`. A classifier predicts probabilities, never labels."""

    estimator: Any
    form: Form
    column: int | slice | None
    source: Supplied

    def predict(self, frame: pd.DataFrame) -> Array:
        features = self.form(frame)
        try:
            with sklearn.config_context(**self.source.config):
                if self.column is None:
                    values = np.asarray(self.estimator.predict(features), float).reshape(len(frame))
                else:
                    values = np.asarray(self.estimator.predict_proba(features), float)
                    values = values[:, self.column]
            return np.asarray_chkfinite(values)
        except Exception as error:
            raise self.source.failure("predict", error, frame) from None

    def __repr__(self) -> str:
        return f"<fitted {self.source.name}>"


def _parts(estimator: Any) -> Iterator[Any]:
    yield estimator
    yield from estimator.get_params().values()


def _inner(estimator: Any) -> Any:
    """The estimator that a pipeline ends in, or that a search tunes."""
    if isinstance(estimator, Pipeline):
        return estimator.steps[-1][1]
    return estimator.estimator if type(estimator).__name__.endswith("SearchCV") else None


def _name(estimator: Any) -> str:
    if (inner := _inner(estimator)) is None:
        return type(estimator).__name__
    return f"{_name(inner)} in a {type(estimator).__name__}"


def _weight_keyword(estimator: Any) -> str | None:
    if (inner := _inner(estimator)) is None:
        wrapped = [part for part in _parts(estimator) if hasattr(part, "predict")]
        takes = all(has_fit_parameter(part, "sample_weight") for part in wrapped)
        return "sample_weight" if takes else None
    keyword = _weight_keyword(inner)
    if keyword and isinstance(estimator, Pipeline):
        return f"{estimator.steps[-1][0]}__{keyword}"
    return keyword


def _seeded(estimator: Any, seed: int) -> Any:
    """A clone in which every step or splitter that has no seed has this one."""
    estimator = clone(estimator)
    for part in _parts(estimator):
        if getattr(part, "random_state", 0) is None:
            part.random_state = seed
    return estimator


def _shares_generator(estimator: Any) -> bool:
    return any(
        type(part).__module__.startswith("sklearn.svm")
        or getattr(part, "solver", "") == "liblinear"
        for part in _parts(estimator)
    )


def _forms(estimator: Any) -> tuple[Form, ...]:
    """An estimator that picks or encodes columns gets them as they are; any other gets dummies."""
    parts = list(_parts(estimator))
    selected_types = " ".join(
        f"{columns.dtype_include} {columns.dtype_exclude}"
        for part in parts
        if isinstance(part, ColumnTransformer)
        for _, _, columns in part.transformers
        if isinstance(columns, make_column_selector)
    ).casefold()
    if "categor" not in selected_types and ("object" in selected_types or "str" in selected_types):
        return _as_text, _with_dummies, _as_array
    if any(
        isinstance(part, ColumnTransformer)
        or type(part).__name__.endswith("Encoder")
        or getattr(part, "categorical_features", None) is not None
        for part in parts
    ):
        return _as_given, _with_dummies, _as_array
    return _with_dummies, _as_given, _as_array


def _as_given(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.copy(deep=False)
    frame.columns, frame.index = frame.columns.map(str), pd.RangeIndex(len(frame))
    return frame


def _as_text(frame: pd.DataFrame) -> pd.DataFrame:
    frame = _as_given(frame)
    return frame.astype({name: object for name, column in frame.items() if is_labels(column)})


def _with_dummies(frame: pd.DataFrame) -> pd.DataFrame:
    frame = _as_given(frame)
    sizes = {
        name: len(kind.categories)
        for name, kind in frame.dtypes.items()
        if isinstance(kind, pd.CategoricalDtype)
    }
    if sum(sizes.values()) * len(frame) > _MOST_DUMMY_CELLS:
        widest = max(sizes, key=sizes.__getitem__)
        raise InputError(
            f"The covariate {widest!r} has {sizes[widest]:,} levels, too many for dummies. Use "
            '"auto", or a pipeline that encodes it.'
        )
    if sizes:
        frame = pd.get_dummies(frame, prefix_sep="=", drop_first=True)
    return pd.DataFrame(frame.to_numpy(dtype=float), columns=frame.columns, copy=False)


def _as_array(frame: pd.DataFrame) -> Array:
    return _with_dummies(frame).to_numpy(copy=True)
