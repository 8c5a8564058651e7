"""The first tables that a reviewer looks for: who was studied, and how alike the arms are."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError
from boundfit.data.columns import is_labels, levels_of
from boundfit.data.follow_up import COMPETING, EVENT
from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.overlap import with_arms
from boundfit.estimators.survival.timeline import ProductLimit, arm_spells


def counts(study: Study) -> pd.DataFrame:
    study = with_arms(study)
    rows, follow_up, levels = study.rows, study.follow_up, study.treatment.labels
    cells = len(study.population.groups) * len(levels)
    cell = study.arms_within(study.subgroup)
    people = np.bincount(rows.merged_into, rows.given_frequency, len(cell))

    def summed(values: Any, weights: Array = people) -> Array:
        return np.bincount(cell + 1, weights * values, cells + 1)[1:]

    table = {"people": summed(1)}
    if study.outcome.per:
        table |= {
            "events": summed(rows.frame[study.outcome.name].to_numpy()),
            "person_time": summed(rows.extras["person_time"]),
        }
    elif study.outcome.kind != "continuous":
        table["events"] = summed(study.y)
    table["crude"] = summed(study.y, rows.sampling.row_weights) / summed(
        1, rows.sampling.row_weights
    )
    if follow_up is not None:
        if follow_up.competing:
            table["competing"] = summed(
                (follow_up.cause == COMPETING) & (follow_up.time <= follow_up.horizon)
            )
        since = 0 if follow_up.entry is None else follow_up.entry
        table["censored"] = summed(~follow_up.known)
        table["person_time"] = summed(
            np.maximum(np.minimum(follow_up.time, follow_up.horizon) - since, 0)
        )
        spells = arm_spells(study, np.array([0, follow_up.horizon]))
        crude = ProductLimit.of(spells, rows.sampling.row_weights, EVENT, COMPETING)
        table["crude"] = np.bincount(crude.moments.stratum, crude.steps, cells)
    table["crude"] = table.pop("crude")
    for name in table.keys() & {"people", "events", "competing", "censored"}:
        whole = np.rint(table[name])
        table[name] = whole.astype(int) if np.abs(table[name] - whole).max() < 1e-6 else table[name]
    keys = [(*group, level) for group in study.population.groups for level in levels]
    return pd.DataFrame(keys, columns=[*study.population.by, "level"]).assign(**table)


def balance(study: Study, weights: Array, covariates: pd.DataFrame) -> pd.DataFrame:
    """`weights` are each row's in its own arm; `covariates` has the rows before merging."""
    study = with_arms(study)
    if covariates.shape[1] == 0:
        raise InputError(
            "This fit has no covariates.", "Name those to compare, as in balance([...])."
        )
    rows, row = study.rows, study.rows.merged_into
    people = np.ones(len(row)) if rows.given_frequency is None else rows.given_frequency
    share = people / np.bincount(row, people)[row]
    before = people if study.matched else rows.sampling.row_weights[row] * share
    weights = weights[row] * share
    names, values, columns = zip(*_as_numbers(covariates), strict=True)
    numbers, binary = np.column_stack(columns), np.array([value is not None for value in values])
    treatment, found = study.treatment, []
    for group, keys in enumerate(study.population.groups):
        arms = [
            ((study.arm == level) & (study.subgroup == group))[row]
            for level in range(len(treatment.levels))
        ]
        means = [[_means(numbers[arm], each[arm]) for each in (before, weights)] for arm in arms]
        variances = [
            np.where(
                binary,
                mean * (1 - mean),
                _means((numbers[arm] - mean) ** 2, before[arm]) * _bessel(people @ arm),
            )
            for arm, (mean, _) in zip(arms, means, strict=True)
        ]
        for level in (level for level in range(len(arms)) if level != treatment.reference):
            own, other = variances[level], variances[treatment.reference]
            variance = {"treated": own, "untreated": other}.get(
                study.population.target, (own + other) / 2
            )
            spread = np.sqrt(
                np.where(variance > 0, variance, np.maximum((own + other) / 2, 1e-300))
            )
            gaps = np.subtract(means[level], means[treatment.reference]) / spread
            labels = treatment.labels[level], treatment.labels[treatment.reference]
            found += [(*keys, *labels, *each) for each in zip(names, values, *gaps, strict=True)]
    columns = (*study.population.by, "level", "reference", "covariate", "value", "before", "after")
    return pd.DataFrame(found, columns=columns, dtype=object).astype(
        {"before": float, "after": float}
    )


def _as_numbers(covariates: pd.DataFrame) -> Iterator[tuple[str, Any, Array]]:
    """A number as it is; and an indicator of each label, or of the second of two values."""
    for name, column in covariates.items():
        if not is_labels(column) and column.nunique() > 2:
            yield str(name), None, column.to_numpy(dtype=float)
            continue
        levels = levels_of(column)
        for level in levels[len(levels) == 2 :]:
            yield str(name), level, np.where(column.isna(), np.nan, column == level)


def _means(numbers: Array, weights: Array) -> Array:
    """Each column's, among the rows that have it."""
    return weights @ np.nan_to_num(numbers) / np.maximum(weights @ ~np.isnan(numbers), 1e-300)


def _bessel(people: float) -> float:
    return people / max(people - 1, 1)


def averaged(tables: list[pd.DataFrame], first: str) -> pd.DataFrame:
    """Over imputed frames. The numbers start at the column `first`."""
    keys = list(tables[0].columns[: list(tables[0]).index(first)])
    whole = pd.concat(tables)
    means = whole.groupby([whole[key].astype(str) for key in keys], sort=False)
    return (
        means.agg(
            dict.fromkeys(keys, "first") | dict.fromkeys(whole.columns[len(keys) :], "mean")
        ).reset_index(drop=True)
        if len(tables) > 1
        else tables[0]
    )
