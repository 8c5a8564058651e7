"""The learners that have names. Each fits on the logit or log scale, or averages outcomes, so that
its predictions stay within the outcome's range.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.families import Family, default_family
from boundfit.models.learners.additive import (
    Additive,
    fit_additive,
    fit_linear,
    mean_of,
    with_intercepts_of_all,
)
from boundfit.models.learners.sample import Constant, Model, OneAgainstRest, Sample
from boundfit.models.learners.terms import AdditiveTerms, Lines, as_numbers
from boundfit.models.learners.trees import Boosted, Flat, Predictor, boost, fit_forest

Fitter = Callable[[Array, Array, Sample, Family, np.random.Generator], Predictor]

# An additive model sees a third of the rows, within these limits. With fewer, the trees, which see
# them all, would be taken up only to mend its sampling error.
_ADDITIVE_ROWS = 100_000, 400_000
_ANY_EVIDENCE = -0.5


@dataclass(frozen=True)
class Named:
    """A built-in learner, which sees a subsample if it has `most_rows`."""

    name: str
    most_rows: float = math.inf

    def fit_mean(self, sample: Sample, span: tuple[float, float], seed: int) -> Model:
        least, most = span
        if np.ptp(sample.y) == 0:
            return Constant(sample.y[0])
        family = default_family(span)
        origin, unit = least, sample.y.mean() - least if math.isinf(most) else most - least
        if math.isinf(least):
            origin, unit = sample.y.mean(), sample.y.std()
        scaled = replace(sample, y=(sample.y - origin) / unit)
        rng = np.random.default_rng(seed)
        values, levels = as_numbers(sample.frame)
        values, thinned = _thinned(values, scaled, self.most_rows, rng)
        predictor = FITTERS[self.name](values, levels, thinned, family, rng)
        return Fitted(predictor, family, origin, unit, 2 * scaled.y.max())

    def fit_classes(self, sample: Sample, seed: int) -> Model:
        return OneAgainstRest.fitted(self, sample, seed)


@dataclass(frozen=True, repr=False)
class Fitted:
    """A model of (Y − origin) / unit. `ceiling` keeps a log link from running away."""

    predictor: Predictor
    family: Family
    origin: float
    unit: float
    ceiling: float

    def predict(self, frame: pd.DataFrame) -> Array:
        return self.mean(self.predictor(as_numbers(frame)[0]))

    def mean(self, eta: Array) -> Array:
        return self.origin + self.unit * np.minimum(mean_of(eta, self.family), self.ceiling)

    def __repr__(self) -> str:
        return f"<fitted {type(self.predictor).__name__.lower()} model>"


def additive_part(model: Fitted) -> Additive:
    part = model.predictor.start if isinstance(model.predictor, Boosted) else model.predictor
    assert isinstance(part, Additive)
    return part


def count_columns(model: Model) -> int:
    """Of the largest additive part in a model from "auto"."""
    if isinstance(model, OneAgainstRest):
        return max(map(count_columns, model.models))
    return len(additive_part(model).penalties) if isinstance(model, Fitted) else 0


def with_new_trees(model: Model, sample: Sample, seed: int) -> Model:
    """A model from "auto", with the same additive part, and trees grown afresh on `sample`."""
    if isinstance(model, OneAgainstRest):
        classes = enumerate(model.models, len(model.models) == 1)
        pairs = ((each, replace(sample, y=1.0 * (sample.y == at))) for at, each in classes)
        return OneAgainstRest([with_new_trees(*pair, seed) for pair in pairs])
    if not isinstance(model, Fitted):
        return model
    scaled = replace(sample, y=(sample.y - model.origin) / model.unit)
    # Trees that have helped with everybody need not prove it again in each fold.
    evidence = _ANY_EVIDENCE if isinstance(model.predictor, Boosted) else 1
    (values, levels), rng = as_numbers(sample.frame), np.random.default_rng(seed)
    trees = boost(additive_part(model), values, levels, scaled, model.family, rng, evidence)
    return replace(model, predictor=trees)


def _thinned(
    values: Array, sample: Sample, most: float, rng: np.random.Generator
) -> tuple[Array, Sample]:
    """A weighted subsample that keeps as many as it can of a rare class."""
    if len(values) <= most:
        return values, sample
    zero = (sample.y == 0).astype(int)
    sizes = np.bincount(zero)
    chance = np.minimum(most / len(sizes) / sizes[zero], 1)
    rows = np.flatnonzero(rng.random(len(values)) < chance)
    return values[rows], sample.take(rows, (sample.weights / chance)[rows])


def _additive(
    values: Array, levels: Array, sample: Sample, family: Family, rng: np.random.Generator
) -> Predictor:
    fewer, thinned = _thinned(values, sample, np.clip(len(values) / 3, *_ADDITIVE_ROWS), rng)
    model = fit_additive(fewer, levels, thinned, family)
    return model if fewer is values else with_intercepts_of_all(model, values, sample, family)


def _auto(
    values: Array, levels: Array, sample: Sample, family: Family, rng: np.random.Generator
) -> Predictor:
    additive = _additive(values, levels, sample, family, rng)
    # Trees would overfit the rows that they predict for, so they must earn cross-fitting.
    evidence = 2 if sample.for_residuals else 1
    return boost(additive, values, levels, sample, family, rng, evidence)


def _linear(
    values: Array, levels: Array, sample: Sample, family: Family, rng: np.random.Generator
) -> Predictor:
    return fit_linear(values, levels, sample, family)


def _boosting(
    values: Array, levels: Array, sample: Sample, family: Family, rng: np.random.Generator
) -> Predictor:
    level = family.link(np.average(sample.y, weights=sample.weights, keepdims=True))
    return boost(Flat(level[0]), values, levels, sample, family, rng, _ANY_EVIDENCE)


def _lasso(
    values: Array, levels: Array, sample: Sample, family: Family, rng: np.random.Generator
) -> Predictor:
    """The penalty is cross-validated by least squares, whose score has the same scale."""
    from sklearn.linear_model import Lasso, LassoCV
    from sklearn.model_selection import PredefinedSplit

    terms = AdditiveTerms(Lines.of(values, levels, most_dummies=int(levels.max())))
    lines, y, weights = terms.lines(values), sample.y, sample.weights
    if len(y) < 10 or not lines.size:
        return fit_linear(values, levels, sample, family)
    folds = PredefinedSplit(sample.parts(5, rng))
    penalty = LassoCV(eps=1e-2, tol=1e-3, cv=folds).fit(lines, y, sample_weight=weights).alpha_
    eta = np.repeat(family.link(np.average(y, weights=weights, keepdims=True)), len(y))
    lasso = Lasso(warm_start=True, tol=1e-3)
    for _ in range(25):
        mean = mean_of(eta, family)
        curvature = np.maximum(family.slope(mean), np.abs(y - mean) / 3 + 1e-9)
        lasso.set_params(alpha=penalty / np.mean(weights * curvature))
        lasso.fit(lines, eta + (y - mean) / curvature, sample_weight=weights * curvature)
        eta, previous = lasso.predict(lines), eta
        if np.abs(eta - previous).max() < 1e-2:
            break
    return Additive(terms, np.append(lasso.intercept_, lasso.coef_))


FITTERS: dict[str, Fitter] = {
    "auto": _auto,
    "additive": _additive,
    "linear": _linear,
    "lasso": _lasso,
    "forest": fit_forest,
    "boosting": _boosting,
}
