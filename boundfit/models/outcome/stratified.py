"""The paper's own estimator: a mean in each cell of a few discrete covariates, and their sum."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.data.formula import PatsyFormula
from boundfit.data.parsing import quoted, terms_from_columns
from boundfit.data.study import Study

# Combinations of the covariates' values, whether or not they occur.
_MOST_CELLS = 200
_FEW_CELLS = 8
# With more than a few cells, the smallest arm needs this many people for each.
_PEOPLE_PER_CELL = 10
_MOST_VALUES = 5 * 10**7


class CovariateCells(NamedTuple):
    """The combination of covariates in each of the study's rows, and in each of the target's."""

    study: Array
    averaged: Array
    size: int


@dataclass(frozen=True)
class Stratified(PatsyFormula):
    """An indicator for each combination of the treatment and the covariates."""


def find_cells(study: Study) -> CovariateCells | None:
    """None unless the covariates have few combinations, for the people that there are."""
    frames = [each.frame for each in (study.rows, study.population.outside) if each is not None]
    codes, count = np.zeros(sum(map(len, frames)), dtype=int), 1
    for name in study.covariates:
        if frames[0][name].iloc[:5000].nunique() * count > _MOST_CELLS:
            return None
        own, values = pd.factorize(pd.concat([frame[name] for frame in frames]))
        codes, count = codes * len(values) + own, count * len(values)
    if count > _MOST_CELLS:
        return None
    smallest = np.bincount(study.arm + 1, study.rows.sampling.frequency)[1:].min(initial=math.inf)
    if len(np.unique(codes)) > max(_FEW_CELLS, smallest / _PEOPLE_PER_CELL):
        return None
    return CovariateCells(codes[: len(frames[0])], codes[-len(frames[-1]) :], count)


def stratified(study: Study) -> Study | None:
    """The study with a saturated model, if each arm has two units in each cell of the target."""
    treatment, sampling = study.treatment, study.rows.sampling
    if any(treatment.continuous) or (cells := find_cells(study)) is None:
        return None
    columns = cells.size * math.prod(study.rows.frame[name].nunique() for name in treatment.names)
    if columns > 2 * _MOST_CELLS or columns * len(study.y) > _MOST_VALUES:
        return None
    needed = cells.averaged[study.population.member]
    for level in range(len(treatment.levels)):
        took = (study.arm == level) & study.known
        cell, units = cells.study[took], sampling.frequency[took]
        if sampling.cluster is not None:
            cell, units = np.unique([cell, sampling.cluster[took]], axis=1)[0], None
        if np.bincount(cell, units, cells.size)[needed].min() < 2:
            return None
    names = (*treatment.names, *study.covariates)
    terms = terms_from_columns(study.outcome.name, [names], names)
    text = f"{quoted(study.outcome.name)} ~ {' * '.join(map(quoted, names))}"
    return replace(study, formula=Stratified(text, terms.outcome, names, terms.terms[1:]))


def follow_up_strata(study: Study) -> Array | None:
    """A stratified study's cells in each arm, if each can have its own curve of censoring."""
    if not (isinstance(study.formula, Stratified) and study.follow_up):
        return None
    strata = study.rows.frame.groupby(list(study.formula.variables), observed=True).ngroup()
    ends = pd.Series(np.where(study.known, 0, study.follow_up.time)).groupby(strata).max()
    longest = pd.Series(study.follow_up.time).groupby(strata).max()
    return strata.to_numpy() if ((longest >= study.follow_up.horizon) | (ends == 0)).all() else None
