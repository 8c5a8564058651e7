"""E(Y | do(a)) from a formula, with a regression for the outcome and for each mediator.

Each row is carried through every value that the mediators could take, and the outcome's
predictions are averaged with those values' probabilities.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, NotEstimableError, listed
from boundfit.core.families import FAMILIES, Family, default_family
from boundfit.data.estimability import check_covariates
from boundfit.data.rows import Rows
from boundfit.data.variables import Outcome, code_treatment
from boundfit.estimators.functional.models import (
    Branch,
    Levels,
    Responses,
    Scenario,
    Slices,
    StageModel,
)
from boundfit.estimators.functional.stages import BoundNode, Stage
from boundfit.estimators.functional.terms import (
    checked_formulas,
    default_terms,
    given_terms,
    is_continuous,
)
from boundfit.estimators.misfit import lack
from boundfit.inference.small_samples import Correction, GlmInfluence
from boundfit.models.features.extended import Extended
from boundfit.models.refit import Refitter

MOST_BRANCHES = 1000
MOST_VALUES = 10**8
# Slices for each of one, two, three, and more continuous mediators.
_SLICES = (24, 12, 7, 4)
# A chain of linear models needs only the means, which any slices keep.
_SLICES_IF_LINEAR = 2


class Regressions:
    """Called with (rows, replicates) weights, gives the means as (replicates, settings).

    `nodes` are the names that `formulas` may be checked against. Unless `borrow` is set, default
    terms do not extrapolate to a combination of treatments and mediators that nobody has.

    Attributes
    ----------
    estimates
        The means at the data's own weights.
    """

    def __init__(
        self,
        stages: list[Stage],
        rows: Rows,
        outcome: Outcome,
        y: Array,
        settings: Sequence[Mapping[str, Any]],
        formulas: Any,
        family: Family | None,
        nodes: Sequence[str],
        borrow: bool,
    ) -> None:
        frame, sampling = rows.frame, rows.sampling
        formulas = checked_formulas(formulas, [stage.response.node for stage in stages])
        family, family_given = _outcome_family(family, outcome, y), family is not None
        _check_overlap(stages, rows, settings)
        self.mediators = _mediators(stages, frame)
        strict = [] if borrow else [*settings[0], *(stage.response.node for stage in stages)]
        fitted, self.models, doubts = [], {}, []
        for stage, mediator in zip(stages, [*self.mediators, None], strict=True):
            name, given = stage.response.node, [each.node for each in stage.given]
            responses = mediator.responses if mediator else [(y, np.ones(len(y)))]
            own = mediator.family if mediator else family
            if name in formulas:
                terms = given_terms(formulas[name], name, given, nodes)
            else:
                counts = _counts(responses, own, sampling.frequency)
                terms = default_terms(rows, name, given, settings[0], counts, strict)
            model = StageModel(stage, terms, own, responses, rows)
            stated = name in formulas or family_given
            features = model.features([node for node in given if node in settings[0]], stated)
            if stated:
                doubts += lack(name, [feature.words for feature in features])
            elif features:
                model = StageModel(stage, Extended(terms, features), own, responses, rows)
            fitted.append(model)
            self.models[name] = f"{(mediator or own).description}, {model.terms.text}"
        linear = not formulas and all(
            model.family is FAMILIES["gaussian"] and not isinstance(model.terms, Extended)
            for model in fitted
        )
        curved = any(isinstance(model.terms, Extended) for model in fitted)
        discrete = [node for node in settings[0] if not is_continuous(frame[node])]
        arms = [] if linear or formulas or family_given else discrete
        for model, mediator in zip(fitted, self.mediators, strict=False):
            if isinstance(mediator, Slices):
                mediator.count = _SLICES_IF_LINEAR if linear else mediator.count
                mediator.prepare(model, arms, curved)
        _check_size(self.mediators, fitted, len(settings))

        self.refitters = [[Refitter(fit, sampling.frequency) for fit in m.fits] for m in fitted]
        weights = sampling.row_weights[:, None]
        still = [[np.zeros((fit.design.shape[1], 1)) for fit in model.fits] for model in fitted]
        self.trees = self._grown(fitted, settings, still, weights)
        self.estimates = self._means(still, weights)[0]

        # The outcome's model has the most terms, so its leverages set the small-sample correction.
        count = len(still[-1][0])
        nudges = 1e-3 * (self.refitters[-1][0].standard_error or 1) * np.eye(count)
        moved = self._means([*still[:-1], [nudges]], np.broadcast_to(weights, (len(y), count)))
        influence = GlmInfluence(fitted[-1].fits[0], sampling)
        inflations, dfs, _ = zip(*map(influence, (moved - self.estimates).T), strict=True)
        self.correction = Correction(max(inflations), min(dfs))
        self.respects_range = family.limits[0] is not None
        self.doubts = tuple(doubts)
        self.notes = [
            f"The residuals of {model.name!r} are taken to have one distribution "
            f"{'in each arm' if arms else 'for everybody'}."
            for model, mediator in zip(fitted, self.mediators, strict=False)
            if isinstance(mediator, Slices) and mediator.count > _SLICES_IF_LINEAR
        ]

    def __call__(self, weights: Array) -> Array:
        shifts = [[refit(weights) for refit in refitters] for refitters in self.refitters]
        return self._means(shifts, weights)

    def _grown(
        self,
        models: list[StageModel],
        settings: Sequence[Mapping[str, Any]],
        still: list[list[Array]],
        weights: Array,
    ) -> list[Branch]:
        """For each setting, the tree of the mediators' values with its predictions."""
        everybody = np.ones(len(weights), dtype=bool)
        scenarios = [
            Scenario(Branch(), {BoundNode(n, 0): value for n, value in setting.items()}, everybody)
            for setting in settings
        ]
        trees = [scenario.branch for scenario in scenarios]
        for model, mediator, shifts in zip(models, self.mediators, still, strict=False):
            model.predict(scenarios)
            parents, scenarios = scenarios, []
            for parent in parents:
                (branch, values, possible), taken = parent, mediator.values(parent)
                chances = mediator.chances(branch, shifts, weights)
                for value, chance in zip(taken, chances, strict=True):
                    branch.branches.append(child := Branch())
                    known = values | {model.stage.response: value}
                    scenarios.append(Scenario(child, known, possible & (chance[:, 0] > 0)))
        models[-1].predict(scenarios)
        return trees

    def _means(self, shifts: list[list[Array]], weights: Array) -> Array:
        def expected(branch: Branch, depth: int) -> Array:
            if not branch.branches:
                return branch.predictions[0](shifts[depth][0])
            chances = self.mediators[depth].chances(branch, shifts[depth], weights)
            total = np.zeros(weights.shape)
            for chance, below in zip(chances, branch.branches, strict=True):
                total += chance * expected(below, depth + 1)
            return total

        totals = [np.einsum("ij,ij->j", weights, expected(tree, 0)) for tree in self.trees]
        return np.stack(totals, axis=1) / weights.sum(axis=0, dtype=float)[:, None]


def _mediators(stages: list[Stage], frame: pd.DataFrame) -> list[Levels | Slices]:
    columns = [frame[stage.response.node] for stage in stages[:-1]]
    continuous = list(map(is_continuous, columns))
    slices = _SLICES[min(sum(continuous), len(_SLICES)) - 1]
    return [
        Slices(column, slices) if measured else Levels(column)
        for column, measured in zip(columns, continuous, strict=True)
    ]


def _check_size(mediators: list[Levels | Slices], models: list[StageModel], settings: int) -> None:
    branches = math.prod(mediator.count for mediator in mediators)
    if branches > MOST_BRANCHES or (
        mediators and settings * branches * models[-1].observed.size > MOST_VALUES
    ):
        raise NotEstimableError(
            f"The mediators {listed(model.name for model in models[:-1])} would take each row "
            f"through {branches:,} combinations, which is too many. Merge levels or mediators."
        )
    for model in models:
        if model.fits and model.rows.people <= model.fits[0].design.shape[1]:
            raise NotEstimableError(
                f"The regression of {model.name!r} has as many coefficients as observations. "
                "Give it fewer terms with formulas=."
            )


def _check_overlap(stages: list[Stage], rows: Rows, settings: Sequence[Mapping[str, Any]]) -> None:
    """Refuse a covariate that determines a treatment, for the estimate would be extrapolation."""
    modelled = {stage.response.node for stage in stages}.union(settings[0])
    for node in settings[0]:
        if is_continuous(rows.frame[node]):
            continue
        given = [stage.given for stage in stages if BoundNode(node, 0) in stage.given]
        covariates = list({v.node: 0 for each in given for v in each if v.node not in modelled})
        if covariates:
            levels = code_treatment([rows.frame[node]])
            for setting in settings:
                arm = replace(levels, reference=levels.levels.index((setting[node],)))
                check_covariates(rows, arm, covariates, arm.arms(rows.frame))


def _outcome_family(family: Family | None, outcome: Outcome, y: Array) -> Family:
    if family is None:
        return default_family(outcome.range)
    suits = {
        "binomial": (y.min() >= 0 and y.max() <= 1, "from 0 to 1"),
        "poisson": (y.min() >= 0, "that are not negative"),
        "gamma": (y.min() > 0, "above zero"),
    }
    fine, need = suits.get(family.name, (True, ""))
    if not fine:
        raise InputError(
            f"The {family.name} family needs values {need}, but {outcome.name!r} runs from "
            f"{y.min():g} to {y.max():g}. Choose another family."
        )
    return family


def _counts(responses: Responses, family: Family, frequency: Array) -> list[Array]:
    """Each row's observations: for logistic models, those on each side of each response."""
    if family.name != "binomial" or not responses:
        return [frequency]
    return [frequency * side * among for y, among in responses for side in (y, 1 - y)]
