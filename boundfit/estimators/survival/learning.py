"""Learn a study's hazards: of the event, of competing events, of censoring and of entry."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.designs import as_dense
from boundfit.core.parallel import WARNING_FILTERS, run_tasks
from boundfit.data.follow_up import CENSORED, COMPETING, EVENT
from boundfit.data.formula import ModelMatrices, check_size
from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.crossfit import CrossFit
from boundfit.estimators.doubly_robust.scores import Pieces
from boundfit.estimators.survival.hazards import (
    Baseline,
    Hazard,
    Periods,
    RelativeHazard,
    periods_of,
)
from boundfit.estimators.survival.incidence import Leaving, Process
from boundfit.estimators.survival.timeline import ProductLimit, RiskSets, Spells
from boundfit.models.learners.builtin import Named
from boundfit.models.learners.sample import Learner

_TILE = 100_000


class _Role(NamedTuple):
    """What one hazard is of. Those of the `outcome` are also predicted for the target."""

    name: str
    spells: Spells
    cause: int
    outcome: bool


@dataclass(frozen=True)
class HazardLearning:
    """`learner` is for the outcome's hazards; with None, no hazard depends on more than strata.

    A `stated` study's learner sees its formula's columns. Censoring and entry are always additive.
    The rows have these `weights` in the baselines.
    """

    study: Study
    job: CrossFit
    pieces: Pieces
    spells: Spells
    learner: Learner | None
    weights: Array

    def process(self) -> tuple[Process, pd.DataFrame]:
        """And a table of the fitted models."""
        roles = [
            _Role("event", self.spells, EVENT, True),
            _Role("competing event", self.spells, COMPETING, True),
            _Role("censoring", self.spells, CENSORED, False),
            _Role("entry", self.spells.until_entry(), EVENT, False),
        ]
        roles = [
            role
            for role in roles[: 3 + self.spells.start.any()]
            if role.spells.ended_by(role.cause).any()
        ]
        with WARNING_FILTERS.held():
            found = run_tasks(
                HazardLearning._learn,
                self,
                roles,
                n_jobs=self.job.inference.n_jobs,
                large=self.job.covariates.size >= 20_000,
                progress=self.job.inference.progress,
                label="Hazards",
            )
        hazards, weights = (
            {r.name: each[0] for r, each in zip(roles, found, strict=True)},
            self.weights,
        )
        leaving = {
            role.name: Leaving(
                hazards[role.name], ProductLimit.of(role.spells, weights, role.cause).ties
            )
            for role in roles
            if not role.outcome
        }
        causes = [role for role in roles if role.outcome]
        process = Process(
            [hazards[role.name] for role in causes],
            ProductLimit.of(self.spells, weights, *(role.cause for role in causes)),
            leaving.get("censoring"),
            leaving.get("entry"),
        )
        models = [record for _, records in found for record in records]
        return process, pd.DataFrame(models, columns=["repeat", "fold", "predicts", "model"])

    def _learn(self, role: _Role) -> tuple[Hazard, list[tuple[Any, ...]]]:
        sampling, row = self.study.rows.sampling, self.pieces.row
        period = periods_of(role.spells, role.cause, sampling.frequency) if self.learner else None
        modelled, period = period is not None, 0 * role.spells.ends if period is None else period
        outside, levels = self.study.population.outside, len(self.job.labels) * role.outcome
        own = np.ones((len(row), period.max() + 1), np.float32)
        others = [
            np.ones((len(outside.frame) if outside else len(row), own.shape[1]), np.float32)
        ] * levels
        records: list[tuple[Any, ...]] = []
        if modelled:
            with joblib.parallel_config(backend="sequential"):
                others, records = self._predict(role, period, own, [0 * each for each in others])
        spells = role.spells.take(row)
        weights = self.weights[row] * self.pieces.share
        baseline = Baseline.of(RiskSets(spells, role.cause), role.cause, weights, own, period)
        struck = np.where(
            spells.ended_by(role.cause), np.searchsorted(spells.ends, spells.stop), -1
        )
        return Hazard(baseline, period, own, others, struck), records

    def _predict(
        self, role: _Role, period: Array, own: Array, others: list[Array]
    ) -> tuple[list[Array], list[tuple[Any, ...]]]:
        """Fill in the relative hazards, from each fold's model."""
        study, job, sampling = self.study, self.job, self.study.rows.sampling
        learner = self.learner if role.outcome and self.learner else Named("additive")
        features = self._columns if role.outcome and study.stated else self._covariates
        moments = RiskSets(role.spells, role.cause)
        rows = Periods.of(moments, role.cause, sampling.row_weights, period, job.order.rows)
        records, before, folds = [], 0, sum(split.count for split in job.splits)
        for repeat, split in enumerate(job.splits):
            for fold in range(split.count):
                seen = (split.training(fold) / sampling.frequency)[rows.row]
                seed = int(
                    np.random.default_rng([job.inference.seed, repeat, fold]).integers(2**31)
                )
                model = RelativeHazard.fitted(
                    learner,
                    features,
                    rows._replace(weight=rows.weight * seen),
                    job.order.cluster,
                    seed,
                )
                records.append((repeat, fold, role.name, model))
                held = before + np.flatnonzero(split.fold == fold)
                row, outside = self.pieces.row[held], study.population.outside is not None
                if outside or not others:
                    own[held] = _in_tiles(model, features, row, None)
                for level, each in enumerate(others):
                    if outside:
                        each += _in_tiles(model, features, np.arange(len(each)), level) / folds
                        continue
                    each[held] = _in_tiles(model, features, row, level)
                    took = held[study.arm[row] == level]
                    own[took] = each[took]
            before += len(split.row)
        return others, records

    def _covariates(self, rows: Array, level: int | None = None) -> pd.DataFrame:
        """Of the study's rows as they are, or of the target's at a level."""
        target = self.job.target
        frame = (self.job.covariates if level is None or target is None else target.frame).take(
            rows
        )
        arm = np.maximum(self.study.arm[rows], 0) if level is None else np.full(len(rows), level)
        return replace(self.job, pooled=True).with_arm(frame, arm)

    def _columns(self, rows: Array, level: int | None = None) -> pd.DataFrame:
        matrices = self._matrices
        columns = matrices.observed[rows] if level is None else matrices.whole(level, rows)
        return pd.DataFrame(as_dense(columns)).rename(columns=str)

    @cached_property
    def _matrices(self) -> ModelMatrices:
        study, outside = self.study, self.study.population.outside
        found = study.formula.matrices(
            study.rows, study.treatment.settings, outside and outside.frame
        )
        check_size(*found.observed.shape)
        return found


def _in_tiles(
    model: RelativeHazard, features: Callable[..., pd.DataFrame], rows: Array, level: int | None
) -> Array:
    tiles = np.array_split(rows, len(rows) // _TILE + 1)
    return np.vstack([model.predict(features(tile, level)) for tile in tiles])
