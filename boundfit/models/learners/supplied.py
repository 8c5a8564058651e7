"""A user's scikit-learn estimator as a learner: cloned, seeded, weighted, and given its columns."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, listed
from boundfit.data.columns import is_labels
from boundfit.models.learners.omissions import omitted_columns
from boundfit.models.learners.sample import (
    Constant,
    Model,
    OneAgainstRest,
    Sample,
    draw_in_proportion,
)

Form = Callable[[pd.DataFrame], Any]

_MOST_DUMMY_CELLS = 5 * 10**8
_ROWS_CHECKED, _MOST_SCALINGS = 2_000, 200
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

    def _fit(self, sample: Sample, seed: int, column: int | slice) -> Model:
        keywords = {}
        if sample.weighted and self.weight_keyword:
            keywords[self.weight_keyword] = sample.weights
        elif sample.weighted:
            rows = draw_in_proportion(sample.weights, len(sample.y), np.random.default_rng(seed))
            if self.classifies:
                classes, examples = np.unique(sample.y, return_index=True)
                rows = np.append(rows, examples[~np.isin(classes, sample.y[rows])])
            sample = sample.take(rows, np.ones(len(rows)))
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
                self._refuse_omissions(estimator, form, sample.frame, features)
                if not self.classifies:
                    return FittedEstimator(estimator, form, None, self)
                model = FittedEstimator(estimator, form, slice(None), self)
                return replace(model, column=column, class_factors=_class_factors(model, sample))
        raise self.failure("be fitted", failures[0], sample.frame) from None

    def _refuse_omissions(
        self, fitted: Any, form: Form, frame: pd.DataFrame, features: Any
    ) -> None:
        with sklearn.config_context(**self.config):
            omitted = omitted_columns(fitted, features)
        if omitted:
            names = (_with_dummies if form is _as_array else form)(frame.iloc[:1]).columns
            raise InputError(
                f"The pipeline in {self.argument}= leaves out {listed(names[omitted])}, so it "
                "would not adjust for every covariate. Select them all, or give its "
                'ColumnTransformer remainder="passthrough".'
            )

    def failure(self, action: str, error: Exception, frame: pd.DataFrame) -> InputError:
        cause = " ".join(str(error).split())[:400].rstrip(".")
        return InputError(
            f"{self.argument} ({self.name}) could not {action} on {len(frame):,} rows of "
            f'{listed(frame.columns)}: {type(error).__name__}: {cause}. Correct it, or use "auto".'
        )


@dataclass(frozen=True, repr=False)
class FittedEstimator:
    """A fitted clone, as `estimator`. A classifier predicts probabilities, never labels.

    `class_factors`, if there are any, multiply those probabilities, which then sum to 1 again.
    """

    estimator: Any
    form: Form
    column: int | slice | None
    source: Supplied
    class_factors: Array | None = None

    def predict(self, frame: pd.DataFrame) -> Array:
        features = self.form(frame)
        try:
            with sklearn.config_context(**self.source.config):
                if self.column is None:
                    values = np.asarray(self.estimator.predict(features), float).reshape(len(frame))
                else:
                    values = np.asarray(self.estimator.predict_proba(features), float)
                    if self.class_factors is not None:
                        values = _rescaled(values, self.class_factors)
                    values = values[:, self.column]
            return np.asarray_chkfinite(values)
        except Exception as error:
            raise self.source.failure("predict", error, frame) from None

    def __repr__(self) -> str:
        return f"<fitted {self.source.name}>"


def _class_factors(model: FittedEstimator, sample: Sample) -> Array | None:
    """Undo class weights, priors or resampling, wherever in the estimator they are.

    Each multiplies a class's odds by a constant, so the probabilities no longer average to the
    classes' shares. If they miss by over two standard errors, these factors make them do so.
    """
    classes = sample.y.astype(int)
    shares = np.bincount(classes, sample.weights) / sample.weights.sum()

    def average(chances: Array, weights: Array) -> Array:
        return np.average(chances, axis=0, weights=weights)

    some = sample.take(np.arange(0, len(classes), math.ceil(len(classes) / _ROWS_CHECKED)))
    gap = average(model.predict(some.frame), some.weights) - shares
    if np.all(gap**2 <= 4 * shares * (1 - shares) * np.mean(some.weights**2) / len(some.y)):
        return None
    chances, factors = model.predict(sample.frame), np.ones(len(shares))
    for _ in range(_MOST_SCALINGS):
        step = shares / np.maximum(average(_rescaled(chances, factors), sample.weights), 1e-12)
        factors = np.maximum(factors * step / (factors * step).max(), 1e-12)
        if np.allclose(step, 1, atol=1e-6, rtol=0):
            break
    return factors


def _rescaled(chances: Array, factors: Array) -> Array:
    return chances * factors / (chances @ factors)[:, None]


def _parts(setting: Any) -> Iterator[Any]:
    """An estimator and all that it holds, down to the candidates in a search's grid."""
    yield setting
    if hasattr(setting, "get_params") and not isinstance(setting, type):
        setting = setting.get_params(deep=False)
    if isinstance(setting, dict | list | tuple):
        for part in setting.values() if isinstance(setting, dict) else setting:
            yield from _parts(part)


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
        return "sample_weight" if _all_take_weights(estimator) else None
    grid = getattr(estimator, "param_grid", getattr(estimator, "param_distributions", None))
    keyword = _weight_keyword(inner) if _all_take_weights(grid) else None
    if keyword and isinstance(estimator, Pipeline):
        return f"{estimator.steps[-1][0]}__{keyword}"
    return keyword


def _all_take_weights(setting: Any) -> bool:
    predictors = (part for part in _parts(setting) if hasattr(part, "predict"))
    return all(has_fit_parameter(part, "sample_weight") for part in predictors)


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
        or (isinstance(part, str) and part == "liblinear")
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
    """Every covariate keeps its position: a factor's dummies after the first go at the end."""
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
        blocks = [
            pd.get_dummies(frame[[name]], prefix_sep="=", drop_first=sizes[name] > 1)
            if name in sizes
            else frame[[name]]
            for name in frame.columns
        ]
        frame = pd.concat([b.iloc[:, :1] for b in blocks] + [b.iloc[:, 1:] for b in blocks], axis=1)
    return pd.DataFrame(frame.to_numpy(dtype=float), columns=frame.columns, copy=False)


def _as_array(frame: pd.DataFrame) -> Array:
    return _with_dummies(frame).to_numpy(copy=True)
