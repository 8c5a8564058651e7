"""An outside target frame: who stands in for it while a classifier learns the density ratio.

The frame is fixed, so each fold can learn from all of it. The exception is a row with a twin, the
one person in the study who has the same covariates, as when the frame is a part of the study. It
follows that person's fold, since otherwise a flexible learner would recognise them.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import NotEstimableError
from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.folds import Split
from boundfit.models.learners.sample import Sample, draw_in_proportion

_FEWEST_ROWS = 50
_MOST_TO_STUDY = 5
# A pattern that this many people in the study share is a cell, not a point.
_CELL = 5


@dataclass(frozen=True)
class Target:
    """One value for each row of the target frame.

    Attributes
    ----------
    twin
        The twin's row in the study, or −1.
    copies
        How many rows it becomes in a training set.
    """

    frame: pd.DataFrame
    weights: Array
    twin: Array
    copies: Array

    @classmethod
    def of(cls, study: Study) -> "Target | None":
        outside = study.population.outside
        if outside is None:
            return None
        covariates, frame = (each.frame[list(study.covariates)] for each in (study.rows, outside))
        frequency = study.rows.sampling.frequency
        both = pd.concat([covariates, frame], ignore_index=True)
        pattern = pd.factorize(pd.util.hash_pandas_object(both, index=False))[0]
        own, wanted = pattern[: len(covariates)], pattern[len(covariates) :]
        alike = np.bincount(own, frequency, len(pattern))[wanted]
        example = np.empty(len(pattern), dtype=int)
        example[own] = np.arange(len(own))
        share = study.population.weights / study.population.weights.sum()
        if len(frame) < _FEWEST_ROWS and (alike < _CELL).any():
            raise NotEstimableError(
                f"The target frame has only {len(frame)} distinct rows, too few for a learner to "
                f"tell who in the study resembles them. Give {_FEWEST_ROWS} or more, or leave "
                "out learner=."
            )
        copies = np.where(
            alike >= _CELL, np.ceil(share * min(study.rows.people, 50_000)), 1
        ).astype(int)
        return cls(frame, share, np.where(alike == 1, example[wanted], -1), copies)

    def share_in(self, split: Split, fold: int) -> Array:
        """How much of each row this fold's models predict for."""
        if (self.twin < 0).all():
            return np.full(len(self.twin), 1 / split.count)
        twin_fold = split.fold[np.searchsorted(split.row, self.twin)]
        return np.where(self.twin < 0, 1 / split.count, twin_fold == fold)

    def beside(self, study: Sample, share: Array, rng: np.random.Generator) -> Sample:
        """The study as class 0 and the target, less the fold's `share`, as class 1."""
        rows = np.repeat(np.arange(len(share)), self.copies * (share < 1))
        weights = (self.weights * (1 - share) / self.copies)[rows]
        if len(rows) > (most := _MOST_TO_STUDY * len(study.y)):
            order = rng.permutation(len(rows))
            rows, weights = (
                rows[order[draw_in_proportion(weights[order], most, rng)]],
                np.ones(most),
            )
        cluster = study.cluster
        if cluster is not None:
            cluster = np.append(cluster, cluster.max() + 1 + np.arange(len(rows)))
        return replace(
            study,
            frame=pd.concat([study.frame, self.frame.take(rows)], ignore_index=True),
            y=np.repeat([0, 1], [len(study.y), len(rows)]),
            weights=np.append(study.weights, weights / weights.mean()),
            cluster=cluster,
        )


def can_transport(study: Study) -> bool:
    """Whether the target is the study's own, or has enough rows for a density ratio."""
    try:
        Target.of(study)
    except NotEstimableError:
        return False
    return True
