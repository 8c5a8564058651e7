"""Fit each learner without one fold, and predict for that fold."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.parallel import WARNING_FILTERS, run_tasks
from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.folds import Order, Split
from boundfit.estimators.doubly_robust.transport import Target
from boundfit.inference.resampling import Inference
from boundfit.models.censoring import CensoringWeights
from boundfit.models.learners.builtin import count_columns, with_new_trees
from boundfit.models.learners.sample import Learner, Model, Sample

# A learner sees each person of a merged row, up to this many or the rows that the user gave.
MOST_PEOPLE = 200_000
_ARM = "(treatment)"
# With this many people, and this many for each column, an additive part needs no folds.
_FEWEST_TO_KEEP, _PEOPLE_TO_KEEP_A_COLUMN = 10_000, 50


class Task(NamedTuple):
    """One fit. `levels` are those whose outcome it models."""

    repeat: int
    fold: int
    role: str
    levels: tuple[int, ...] = ()


@dataclass(frozen=True)
class Predictions:
    """One split's out-of-fold predictions, with one row for each of its pieces.

    Attributes
    ----------
    outcome
        μ_a(c), (pieces, levels).
    propensity
        π_a(c), (pieces, levels + 1). The last column is for any level that is not compared.
    density_ratio, target_outcome
        With an outside target: its density over the study's, and μ_a(c) for each of its rows.
    models
        Without folds, the model that each task fitted.
    """

    split: Split
    outcome: Array
    propensity: Array
    density_ratio: Array
    target_outcome: Array
    models: dict[Task, Model]


@dataclass(frozen=True)
class CrossFit:
    """All that the fits need. Each array has one value for each row of the study.

    Attributes
    ----------
    censoring
        Each person's inverse probability of being followed long enough.
    outcome_learner
        None if only the propensities are wanted.
    pooled
        Whether one outcome model takes the treatment as a covariate, rather than one for each arm.
    kept
        By role, models fitted to everybody, of which a fold fits only the trees again.
    scores
        The user's propensities, which are then not learned.
    """

    covariates: pd.DataFrame
    y: Array
    arm: Array
    weight: Array
    censoring: Array
    order: Order
    outcome_range: tuple[float, float]
    labels: list[Any]
    most_people: int
    target: Target | None
    splits: list[Split]
    outcome_learner: Learner | None
    propensity_learner: Learner
    pooled: bool
    inference: Inference
    kept: dict[str, Model] = field(default_factory=dict)
    scores: Array | None = None

    @classmethod
    def of(cls, study: Study, censoring: CensoringWeights | None, **choices: Any) -> "CrossFit":
        """`choices` are the order, the target, the splits, the learners and the inference."""
        weight = study.rows.sampling.weight
        return cls(
            # A copy holds the columns in one block, from which each fold is quicker to take.
            covariates=study.rows.frame[list(study.covariates)].copy(),
            y=study.y,
            arm=study.arm,
            weight=weight / weight.max(),
            censoring=np.ones(len(study.y)) if censoring is None else censoring.at_estimate,
            outcome_range=study.outcome.range,
            labels=study.treatment.labels,
            most_people=max(MOST_PEOPLE, len(study.rows.kept)),
            scores=study.scores,
            **choices,
        )

    def keeping(self, models: dict[Task, Model], units: float) -> "CrossFit":
        kept = {
            task.role: model
            for task, model in models.items()
            if units > max(_FEWEST_TO_KEEP, _PEOPLE_TO_KEEP_A_COLUMN * count_columns(model))
        }
        return replace(self, kept=kept)

    def predictions(self) -> list[Predictions]:
        levels, rows = len(self.labels), 0 if self.target is None else len(self.target.frame)
        found = [
            Predictions(
                split,
                np.zeros((len(split.row), levels)),
                np.zeros((len(split.row), levels + 1))
                if self.scores is None
                else self.scores[split.row],
                np.ones(len(split.row) if rows else 0),
                np.zeros((rows, levels)),
                {},
            )
            for split in self.splits
        ]
        for task, (inside, outside, model) in self._run(_predict):
            into = found[task.repeat]
            if model is not None:
                into.models[task] = model
            held = np.flatnonzero(into.split.fold == task.fold)
            if task.role == "outcome":
                into.outcome[held[:, None], list(task.levels)] = inside
                into.target_outcome[:, task.levels] += outside
            elif task.role == "treatment":
                into.propensity[held, : inside.shape[1]] = inside
            else:
                into.density_ratio[held] = inside
        return found

    def models(self) -> pd.DataFrame:
        """The fitted folds. Keeping them can take gigabytes, so the same fits are made again."""
        records = [
            (*task[:3], self.labels[task.levels[0]] if len(task.levels) == 1 else None, model)
            for task, model in self._run(_fitted_model)
        ]
        columns = ["repeat", "fold", "predicts", "level", "model"]
        return pd.DataFrame(records, columns=columns, dtype=object).astype(
            {"repeat": int, "fold": int}
        )

    def _run(self, function: Any) -> list[tuple[Task, Any]]:
        levels = tuple(range(len(self.labels)))
        roles = [("treatment", ())] * (self.scores is None) + [("target", ())] * bool(self.target)
        sets = [levels] if self.pooled else [(level,) for level in levels]
        # The longest fits go first, so that no core is left with one at the end.
        tasks = [
            Task(repeat, fold, *role)
            for role in [*roles, *(("outcome", each) for each in sets if self.outcome_learner)]
            for repeat, split in enumerate(self.splits)
            for fold in range(split.count)
        ]
        with WARNING_FILTERS.held():
            results = run_tasks(
                function,
                self,
                tasks,
                n_jobs=self.inference.n_jobs,
                large=self.covariates.size >= 20_000,
                progress=self.inference.progress,
                label="Cross-fitting" if self.splits[0].count > 1 else "Fitting",
            )
        return list(zip(tasks, results, strict=True))

    def fit(self, task: Task) -> tuple[Model, float]:
        """The model, and for a target the factor that turns its odds into a density ratio."""
        split = self.splits[task.repeat]
        key = (self.inference.stream, task.repeat, task.fold, *task.levels[:1])
        rng = np.random.default_rng([self.inference.seed, len(task.role), *key])
        seed, people = int(rng.integers(2**31)), split.training(task.fold)
        if task.role == "outcome":
            people *= np.isin(self.arm, task.levels) & (self.censoring > 0)
            frame = self.with_arm(self.covariates, self.arm)
            sample = self._sample(frame, self.y, people, self.weight * self.censoring)
        else:
            classes = np.where(self.arm < 0, len(self.labels), self.arm)
            sample = self._sample(self.covariates, classes, people, self.weight)
        # A target's odds depend on the size of the fold, so its model is always fitted again.
        if task.role != "target" and task.role in self.kept:
            return with_new_trees(self.kept[task.role], sample, seed), 1.0
        if task.role == "outcome":
            assert self.outcome_learner is not None
            return self.outcome_learner.fit_mean(sample, self.outcome_range, seed), 1.0
        if self.target is None or task.role == "treatment":
            return self.propensity_learner.fit_classes(sample, seed), 1.0
        held = self.target.share_in(split, task.fold) * (split.count > 1)
        both = self.target.beside(sample, held, rng)
        return self.propensity_learner.fit_classes(both, seed), len(sample.y) / both.y.sum()

    def outcomes(self, model: Model, frame: pd.DataFrame, levels: tuple[int, ...]) -> Array:
        settings = (self.with_arm(frame, np.full(len(frame), level)) for level in levels)
        return np.column_stack([model.predict(setting) for setting in settings])

    def with_arm(self, frame: pd.DataFrame, arm: Array) -> pd.DataFrame:
        if not self.pooled:
            return frame
        labels: list[Hashable] = list(range(len(self.labels)))
        treatment = pd.Series(pd.Categorical.from_codes(arm, labels), frame.index, name=_ARM)
        return pd.concat([treatment, frame], axis=1)

    def _sample(self, frame: pd.DataFrame, y: Array, people: Array, weight: Array) -> Sample:
        copies = np.ceil(people * min(self.most_people / people.sum(), 1)).astype(int)
        rows = np.repeat(self.order.rows, copies[self.order.rows])
        whole = Sample(
            frame, y, weight, self.order.cluster, for_residuals=self.splits[0].count == 1
        )
        return whole.take(rows, weight[rows] * (people[rows] / copies[rows]))


def _fitted_model(job: CrossFit, task: Task) -> Model:
    with joblib.parallel_config(backend="sequential"):
        return job.fit(task)[0]


def _predict(job: CrossFit, task: Task) -> tuple[Array, Array, Model | None]:
    """For the fold's pieces; the fold's share of those for an outside target; any model kept."""
    split = job.splits[task.repeat]
    held = job.covariates.take(split.row[split.fold == task.fold])
    outside = np.zeros((len(job.target.frame) if job.target else 0, len(task.levels)))
    # A forest on several threads adds its trees in any order, which changes the last digit.
    with joblib.parallel_config(backend="sequential"):
        model, odds_to_ratio = job.fit(task)
        kept = model if split.count == 1 else None
        if task.role == "treatment":
            return model.predict(held), outside, kept
        if task.role == "target":
            study, target = model.predict(held).T
            return odds_to_ratio * target / np.maximum(study, 1e-300), outside, kept
        if job.target is not None:
            share = job.target.share_in(split, task.fold)
            if (rows := np.flatnonzero(share)).size:
                means = job.outcomes(model, job.target.frame.take(rows), task.levels)
                outside[rows] = share[rows, None] * means
        return job.outcomes(model, held, task.levels), outside, kept
