"""The second phase of a study: its measured rows, as a study in their own right."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.designs import Matrix
from boundfit.data.columns import take_rows
from boundfit.data.formula import ModelFormula
from boundfit.data.rows import Rows
from boundfit.data.sampling import Sampling
from boundfit.data.study import Study
from boundfit.estimators.strength.measurement import Measurement

# The most weights of the whole study that are held at once.
_BLOCK_VALUES = 2**23


@dataclass(frozen=True, kw_only=True)
class SecondPhase(Sampling):
    """The measured rows' sampling. A replicate redraws the whole study, and then reweights them."""

    whole: Sampling
    measurement: Measurement

    @classmethod
    def of(cls, whole: Sampling, measurement: Measurement) -> "SecondPhase":
        rows = measurement.rows
        cluster = None if whole.cluster is None else pd.factorize(whole.cluster[rows])[0]
        weight = whole.weight[rows] * measurement.inverse
        return cls(weight, whole.frequency[rows], cluster, whole=whole, measurement=measurement)

    @property
    def df(self) -> float:
        return min(super().df, self.whole.df)

    @property
    def inflation(self) -> float:
        return max(super().inflation, self.whole.inflation)

    def thinned(self, weights: Array) -> Array:
        """From the whole study's replicate weights to the measured rows'."""
        measurement = self.measurement
        factors = self._scale * measurement(weights)
        return (weights[measurement.rows] * factors).astype(weights.dtype)

    def in_whole(self, terms: Array) -> Array:
        """From how something moves with the measured rows' weights, to the whole study's."""
        return self.measurement.influence(self._scale * terms, self.whole.row_weights)

    def covariance(self, columns: Matrix) -> Callable[[Array], Array]:
        def of(slopes: Array) -> Array:
            return self.whole.covariance(self.in_whole(columns @ slopes.T))(np.eye(len(slopes)))

        return of

    @property
    def _scale(self) -> float:
        first, inverse = self.measurement.rows[0], self.measurement.inverse[0]
        return self.row_weights[0] / (self.whole.row_weights[first] * inverse)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        size = max(_BLOCK_VALUES // len(self.whole.weight), 8)
        counts = [min(size, count - done) for done in range(0, count, size)]
        return np.hstack([self.thinned(self.whole.draw(rng, part)) for part in counts])


def second_phase(study: Study, sampling: SecondPhase, formula: ModelFormula) -> Study:
    """The measured rows, with the confounders among the covariates of `formula`.

    Its population is the study's own, never an outside target, which lacks the confounders.
    """
    chosen = sampling.measurement.rows
    follow_up, population = study.follow_up, study.population
    if follow_up is not None:
        parts = ("time", "cause")
        follow_up = replace(follow_up, **{name: getattr(follow_up, name)[chosen] for name in parts})
    if population.outside is None:
        member, group = population.member[chosen], population.group[chosen]
    else:
        member, group = np.ones(len(chosen), dtype=bool), np.zeros(len(chosen), dtype=int)
        population = replace(population, target="all", by=(), groups=((),), outside=None)
    arm = study.arm[chosen]
    tilt, drift = (None if v is None else v[chosen] for v in (population.tilt, population.drift))
    weights = sampling.row_weights * (1 if tilt is None else tilt)
    return replace(
        study,
        rows=_some_rows(study.rows, chosen, sampling),
        y=study.y[chosen],
        arm=arm,
        covariates=(*study.covariates, *study.confounders),
        formula=formula,
        population=replace(
            population, member=member, arm=arm, group=group, weights=weights, tilt=tilt, drift=drift
        ),
        follow_up=follow_up,
    )


def _some_rows(rows: Rows, chosen: Array, sampling: Sampling) -> Rows:
    position = np.full(len(rows.frame), -1)
    position[chosen] = np.arange(len(chosen))
    merged_into = position[rows.merged_into]
    used = merged_into >= 0
    return replace(
        rows,
        frame=pd.DataFrame({name: take_rows(rows.frame[name], chosen) for name in rows.frame}),
        extras={role: values[chosen] for role, values in rows.extras.items()},
        sampling=sampling,
        kept=rows.kept[used],
        merged_into=merged_into[used],
        given_frequency=None if rows.given_frequency is None else rows.given_frequency[used],
    )
