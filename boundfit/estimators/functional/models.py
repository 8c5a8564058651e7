"""The regressions of a parametric g-formula, and the values that they give each mediator.

A discrete mediator has one logistic model for each level against the later ones. A continuous one
is its linear prediction plus a residual, from a few equal slices of the residuals' distribution.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array, group_sums
from boundfit.core.errors import ConvergenceError, NotEstimableError
from boundfit.core.families import FAMILIES, Family
from boundfit.data.columns import levels_of
from boundfit.data.formula import ModelFormula
from boundfit.data.rows import Rows
from boundfit.estimators.functional.cells import cell_text
from boundfit.estimators.functional.stages import BoundNode, Stage
from boundfit.estimators.functional.terms import (
    is_continuous,
)
from boundfit.models.features.extended import choose_features
from boundfit.models.features.search import STRICT, Problem, Search
from boundfit.models.features.shapes import Feature
from boundfit.models.glm import fit_glm

# For each regression, its response and the rows that it is fitted to.
Responses = Sequence[tuple[Array, Array]]


@dataclass(frozen=True)
class Prediction:
    """A model's means for some rows, as a function of the shifts of its coefficients."""

    family: Family
    eta: Array
    design: Array

    def __call__(self, shifts: Array) -> Array:
        with np.errstate(over="ignore"):
            return self.family.mean(self.eta[:, None] + self.design @ shifts)


class _Sliced(NamedTuple):
    """Some rows, the slice of each one's residual, and each slice's mean."""

    rows: Array
    slices: Array
    points: Array


@dataclass
class Branch:
    """The predictions for one stage, given earlier mediators; then a branch for each value."""

    predictions: list[Prediction] = field(default_factory=list)
    residuals: _Sliced | None = None
    branches: list["Branch"] = field(default_factory=list)


class Scenario(NamedTuple):
    """A branch's values of the treatments and mediators, and the rows that can reach it."""

    branch: Branch
    values: dict[BoundNode, Any]
    possible: Array


class StageModel:
    """The regressions of one stage, which share their terms."""

    def __init__(
        self, stage: Stage, terms: ModelFormula, family: Family, responses: Responses, rows: Rows
    ) -> None:
        self.stage, self.name = stage, stage.response.node
        self.terms, self.family, self.rows, self.responses = terms, family, rows, responses
        self.observed = terms.matrices(rows, [{}]).observed
        weights = rows.sampling.row_weights
        try:
            self.fits = [
                fit_glm(self.observed, y, weights * among, family) for y, among in responses
            ]
        except ConvergenceError:
            raise ConvergenceError(
                f"The regression {terms.text} ({family.description}) did not converge. Give it "
                "fewer terms with formulas=, or check its variables for extreme values."
            ) from None
        except NotEstimableError:
            raise NotEstimableError(
                f"The effect is not estimable: the regression {terms.text} predicts "
                f"{self.name!r} perfectly, so the data hold no other value of it to compare."
            ) from None

    def features(self, treatments: Sequence[str], stated: bool) -> list[Feature]:
        """What the terms lack: by the defaults' rule, or if they are `stated`, beyond doubt."""
        frame, sampling = self.rows.frame, self.rows.sampling
        given = [each.node for each in self.stage.given]
        labelled = [node for node in given if not is_continuous(frame[node])]
        search = Search.of(frame, sampling.frequency, given, labelled)
        found: list[Feature] = []
        for y, among in self.responses:
            problem = Problem(self.observed, y, sampling.row_weights * among, self.family, sampling)
            if stated:
                found += replace(search, focus=treatments).extend(problem, STRICT)
            else:
                found = choose_features(search, problem, treatments, found)
        return found

    def predict(self, scenarios: list[Scenario]) -> None:
        """Give each branch its predictions, which the data must determine where it is possible."""
        frame = pd.concat(map(self._frame, scenarios), ignore_index=True)
        design = self.terms.matrices(self.rows, [{}], frame).averaged
        needed = np.concatenate([scenario.possible for scenario in scenarios])
        for fit in self.fits:
            limits = np.where(needed, fit.limits(design), 0)
            if (unknown := np.isnan(limits) | (limits > 0) & (fit.family.limits[1] is None)).any():
                names = [name for name in frame if not is_continuous(self.rows.frame[name])]
                row = {name: frame[name].iloc[np.argmax(unknown)] for name in names or frame}
                raise NotEstimableError(
                    f"The effect is not estimable: the regression of {self.name!r} has no data "
                    f"from which to predict at {cell_text(row)}. Merge rare levels, or borrow "
                    "from other cells by giving it fewer terms with formulas=."
                )
            eta = np.select([limits > 0, limits < 0], [np.inf, -np.inf], design @ fit.coefficients)
            parts = (np.split(values, len(scenarios)) for values in (eta, design @ fit.transform))
            for scenario, *own in zip(scenarios, *parts, strict=True):
                scenario.branch.predictions.append(Prediction(self.family, *own))
            needed = needed & (limits <= 0)

    def _frame(self, scenario: Scenario) -> pd.DataFrame:
        frame = self.rows.frame
        columns = {
            each.node: pd.Series(scenario.values[each], frame.index, frame[each.node].dtype)
            if each in scenario.values
            else frame[each.node]
            for each in self.stage.given
        }
        return pd.DataFrame(columns, frame.index)


class Levels:
    """A discrete mediator's values and their probabilities."""

    def __init__(self, column: pd.Series) -> None:
        self.levels = levels_of(column)
        self.count = len(self.levels)
        self.family = FAMILIES["binomial"]
        matches = np.array([(column == level).to_numpy() for level in self.levels])
        at_or_after = np.cumsum(matches[::-1], axis=0)[::-1]
        self.responses = list(zip(matches[:-1].astype(float), at_or_after[:-1], strict=True))
        self.description = "logistic" if self.count == 2 else "continuation-ratio logistic"

    def values(self, scenario: Scenario) -> list[Any]:
        return self.levels

    def chances(self, branch: Branch, shifts: list[Array], _: Array) -> list[Array]:
        chances, left = [], np.ones((1, 1))
        for prediction, shift in zip(branch.predictions, shifts, strict=True):
            share = prediction(shift)
            chances.append(left * share)
            left = left * (1 - share)
        return [*chances, left]


class Slices:
    """A continuous mediator's values: its prediction plus the mean of each slice of residuals."""

    description = "linear"

    def __init__(self, column: pd.Series, count: int) -> None:
        self.y = column.to_numpy()
        self.count = count
        self.family = FAMILIES["gaussian"]
        self.responses = [(self.y, np.ones(len(self.y)))]

    def prepare(self, model: StageModel, treatments: Sequence[str], within_range: bool) -> None:
        """Each arm of these discrete `treatments` will have its own residuals."""
        self.model, self.treatments, self.within_range = model, treatments, within_range
        self.residuals = self.y - model.fits[0].eta
        if not self.residuals.std() > 1e-8 * self.y.std():
            raise NotEstimableError(
                f"The effect is not estimable: {model.name!r} is a linear function of its causes."
            )

    def values(self, scenario: Scenario) -> list[Any]:
        """For each slice, every row's value."""
        rows, arm = self.model.rows, np.ones(len(self.y), dtype=bool)
        for each in self.model.stage.given:
            if each.node in self.treatments and each.copy == 0:
                arm &= (rows.frame[each.node] == scenario.values[each]).to_numpy()
        if rows.sampling.frequency @ arm < self.count or not np.ptp(self.residuals[arm]) > 0:
            arm[:] = True
        scenario.branch.residuals = sliced = self._cut(np.flatnonzero(arm))
        ends = (self.y.min(), self.y.max()) if self.within_range else (-np.inf, np.inf)
        return [np.clip(scenario.branch.predictions[0].eta + p, *ends) for p in sliced.points]

    def _cut(self, rows: Array) -> _Sliced:
        """Slice the residuals at their quantiles, and at their mean."""
        residuals, weights = self.residuals[rows], self.model.rows.sampling.row_weights[rows]
        # Rounding keeps residuals that are equal in one slice.
        ranked = np.round(residuals / residuals.std(), 6)
        levels = np.arange(1, self.count - 1) / (self.count - 1)
        cuts = np.quantile(ranked, levels, weights=weights, method="inverted_cdf")
        cuts = np.sort(np.append(cuts, np.average(ranked, weights=weights)))
        slices = np.unique(np.searchsorted(cuts, ranked), return_inverse=True)[1]
        points = np.bincount(slices, weights * residuals) / np.bincount(slices, weights)
        return _Sliced(rows, slices, points)

    def chances(self, branch: Branch, shifts: list[Array], weights: Array) -> Iterator[Array]:
        """The weight of each value.

        A replicate moves the values, but later predictions are made only at the original ones. So
        a move is interpolated: it takes weight from the slice behind and gives it to the one ahead.
        """
        assert branch.residuals is not None
        rows, slices, points = branch.residuals
        totals = group_sums(slices, weights[rows])
        residuals = self.residuals[rows, None] - self.model.fits[0].design[rows] @ shifts[0]
        moves = group_sums(slices, weights[rows] * residuals) / totals - points[:, None]
        shares = totals / totals.sum(axis=0)
        slopes = np.zeros((len(points),) * 2)
        for at in range(len(points)):
            behind, ahead = max(at - 1, 0), min(at + 1, len(points) - 1)
            slopes[[behind, ahead], at] = [-1, 1] / (points[ahead] - points[behind])
        own = branch.predictions[0].design @ shifts[0]
        for common, rate in zip(shares + slopes @ (shares * moves), slopes @ shares, strict=True):
            yield common + rate * own
