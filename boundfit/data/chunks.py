"""Read each chunk of a partitioned frame as its sample was read, so that their sums add up."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import BoundfitError, InputError
from boundfit.data.census import Census, hashed, is_numbers
from boundfit.data.columns import read_column, read_identifiers, read_numbers
from boundfit.data.population import members
from boundfit.data.rows import Rows, read_weights
from boundfit.data.sampling import Sampling
from boundfit.data.study import Study, read_study


@dataclass(frozen=True)
class PartSampling(Sampling):
    """Weights on one scale in every chunk, and clusters that other chunks may share."""

    keys: Array | None = None

    @cached_property
    def row_weights(self) -> Array:
        return self.weight * self.frequency


@dataclass(frozen=True)
class ChunkReader:
    """Called with a chunk, gives it as a study; or None if it has no usable row.

    Attributes
    ----------
    sample
        Weighted to stand for the whole frame.
    spellings
        For each column of labels, from its values as they are stored to them as they were read.
    unknown
        For each of those, the stored values that were read as missing.
    unit
        What a sampling weight is divided by.
    sampled
        The positions, in the whole frame, of the rows that the sample used.
    """

    census: Census
    sample: Study
    spellings: dict[Hashable, pd.Series]
    unknown: dict[Hashable, pd.Index]
    unit: float
    sampled: Array

    @classmethod
    def of(cls, census: Census, rows: pd.DataFrame) -> "ChunkReader":
        request = census.sifting.roles.request
        try:
            study = read_study(rows, request)
        except BoundfitError as error:
            raise type(error)(f"In a sample of {len(rows):,} rows: {error}") from None
        if study.rows.n_given != len(rows):
            raise InputError(
                f"{study.outcome.name!r} is a share of trials, which cannot be read by partition.",
                "Give the events and the others a row each, with their frequency=.",
            )
        sampling, unit = study.rows.sampling, float(study.rows.sampling.weight.mean())
        given = study.rows.given_frequency
        people = (1 if given is None else given) / census.chance(rows)[study.rows.kept]
        stood_for = np.bincount(study.rows.merged_into, people) / sampling.frequency
        sampling = replace(
            sampling, weight=sampling.weight / unit * stood_for, stands_for=stood_for
        )
        population = study.population
        if population.outside is None:
            population = replace(population, weights=sampling.row_weights)
        study = replace(study, rows=replace(study.rows, sampling=sampling), population=population)
        spellings, unknown = {}, {}
        columns = replace(census.sifting.roles, data=rows).columns()
        gaps = {column.name: column.isna().to_numpy() for column in columns}
        for name, read in study.rows.frame.items():
            if not is_numbers(rows[name]):
                stored = pd.Index(rows[name].astype(object).iloc[study.rows.kept])
                spelling = read.iloc[study.rows.merged_into].set_axis(stored)
                spellings[name] = spelling[~stored.duplicated()]
                unknown[name] = pd.Index(rows[name][gaps[name]].astype(object).unique())
        return cls(census, study, spellings, unknown, unit, rows.index.to_numpy()[study.rows.kept])

    def __call__(
        self, chunk: pd.DataFrame, stands_for: Array | None = None
    ) -> tuple[Study | None, dict[str, int]]:
        """The study, whose `rows.kept` are the chunk's own index; and counts of unknown labels."""
        sample, design = self.sample, self.census.sifting.design
        usable, unknown = self.census.sifting.usable(chunk)[0], {}
        places = {name: self._places(chunk[name]) for name in self.spellings}
        for name, place in places.items():
            if (lacking := usable & (place < 0)).any():
                unknown[str(name)], values = int(lacking.sum()), chunk[name][lacking].astype(object)
                for value in values[~values.isin(self.unknown[name])]:
                    raise InputError(
                        f"{name!r} holds {value!r}, which the count of the frame did not find.",
                        "Give it one type in every partition, and the same rows at each reading.",
                    )
        for place in places.values():
            usable &= place >= 0
        if not usable.any():
            return None, unknown
        chunk = chunk if usable.all() else chunk[usable]
        columns = {
            name: self.spellings[name].iloc[places[name][usable]].reset_index(drop=True)
            if name in places
            else read_column(chunk[name])
            for name in sample.rows.frame
        }
        frame, extras = pd.DataFrame(columns, copy=False), {}
        if "offset" in design:
            extras["offset"] = read_numbers(chunk[design["offset"]], "offset").to_numpy()
        kept = chunk.index.to_numpy()
        sampling = self._sampling(chunk)
        if stands_for is not None:
            sampling = replace(sampling, weight=sampling.weight * stands_for[usable])
        rows = Rows(frame, extras, sampling, kept, kept, None, 0, {}, {})
        arm, population = sample.treatment.arms(frame), sample.population
        if population.outside is None:
            population = replace(
                population,
                member=members(population.target, arm, sample.treatment),
                arm=arm,
                group=population.group_of(frame),
                weights=rows.sampling.row_weights,
            )
        y = self._outcome(frame)
        return replace(sample, rows=rows, y=y, arm=arm, population=population), unknown

    def _places(self, column: pd.Series) -> Array:
        codes, values = pd.factorize(column)
        return np.append(self.spellings[column.name].index.get_indexer(values.astype(object)), -1)[
            codes
        ]

    def _outcome(self, frame: pd.DataFrame) -> Array:
        outcome = self.sample.outcome
        column = frame[outcome.name]
        if outcome.kind == "binary" and outcome.threshold is None:
            events = self.sample.rows.frame[outcome.name][self.sample.y == 1].unique()
            return column.isin(events).to_numpy(dtype=float)
        values = column.astype(float).to_numpy()
        return values if outcome.threshold is None else 1.0 * (values > outcome.threshold)

    def _sampling(self, chunk: pd.DataFrame) -> PartSampling:
        design = self.census.sifting.design
        weight, frequency = (
            read_weights(chunk[design[role]], role).to_numpy()
            if role in design
            else np.ones(len(chunk))
            for role in ("weights", "frequency")
        )
        if "cluster" not in design:
            return PartSampling(weight / self.unit, frequency)
        names = chunk[design["cluster"]]
        cluster, values = pd.factorize(names if is_numbers(names) else read_identifiers(names))
        return PartSampling(
            weight / self.unit, frequency, cluster, keys=hashed(pd.Index(values.to_numpy()))
        )
