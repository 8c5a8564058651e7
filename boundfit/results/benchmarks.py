"""Measured covariates, and negative controls, as yardsticks for an unmeasured confounder."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from boundfit.core.arguments import as_list, is_number
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, did_you_mean, listed
from boundfit.data.study import Study
from boundfit.estimators.strength.covariates import outcome_edge, treatment_edges
from boundfit.estimators.strength.extremes import LOG_MAX
from boundfit.estimators.strength.profiles import columns_by_variable
from boundfit.inference.effects import Standardised
from boundfit.inference.intervals import between_imputations
from boundfit.limits.assumption import Assumption
from boundfit.limits.limit import TREATMENT_ODDS
from boundfit.limits.methods import Method
from boundfit.presentation.phrases import narrowest
from boundfit.presentation.selection import read_term
from boundfit.results.bounded import EffectBounds

_OWN = [f"covariate_{edge}{end}" for edge in ("gamma", "odds") for end in ("", "_low", "_high")]
_COLUMNS = ["covariate", "times", *_OWN, "gamma", "treatment_odds"]


def benchmark(
    fit: EffectBounds,
    studies: Sequence[Study],
    fits: Sequence[Standardised],
    covariates: Any,
    times: Any,
    term: Any,
) -> pd.DataFrame:
    """Measured covariates' strengths, and the bounds under a confounder some times as strong.

    One that is k times as strong has k times each effect on the log scale, or k times δ.
    """
    about, multiples = fit.description, _read_times(times)
    term, limit = (
        read_term(about, term, means=True),
        fit.assumption.along("outcome", about.outcome_range).limit,
    )
    if clash := set(_COLUMNS).intersection(about.by):
        raise InputError(f"by={listed(clash)} is also a column of the benchmarks. Rename it.")
    available = _with_terms(studies[0])
    groups, found = _read_groups(covariates, available), []
    for study, own_fit in zip(studies, fits, strict=True):
        edges = (
            [outcome_edge(study, available, limit, own_fit.followed)],
            list(treatment_edges(study, available)),
        )
        found.append(
            [
                [
                    np.max([edge.strength(names, about.conf_level, len(each)) for edge in each], 0)
                    for each in edges
                ]
                for names in groups.values()
            ]
        )
    own = _pooled(np.array(found), about.conf_level).repeat(len(multiples), axis=0)
    keys = pd.DataFrame([(label, k) for label in groups for k in multiples], columns=_COLUMNS[:2])
    sizes = np.column_stack([*own.swapaxes(0, 1), own[..., 0] * keys[["times"]].to_numpy()])
    logged = [limit.is_factor] * 3 + [True] * 3 + [limit.is_factor, True]
    keys[_COLUMNS[2:]] = np.where(logged, np.exp(np.minimum(sizes, LOG_MAX)), sizes)
    grid = {name: keys[name].to_numpy() for name in _COLUMNS[-2:]}
    table = fit._on_grid(Assumption(None, limit=limit), grid).drop(columns=list(grid))
    table = table[(table["method"] == narrowest(table["method"])) & (table["term"] == term)]
    keys = keys.loc[keys.index.repeat(len(table) // len(keys))]
    return pd.concat([part.reset_index(drop=True) for part in (keys, table)], axis=1)


def _pooled(found: Array, conf_level: float) -> Array:
    """From (imputation, covariate, edge, size then limits), by Rubin's rules."""
    size, low, high = np.moveaxis(found.mean(axis=0), -1, 0)
    deviations = between_imputations(np.moveaxis(found[..., 0], 0, -1))
    between = ndtri((1 + conf_level) / 2) * np.sqrt((deviations**2).mean(axis=-1))
    low, high = size - np.hypot(size - low, between), size + np.hypot(high - size, between)
    return np.stack([size, np.maximum(low, 0), high], axis=-1)


def _with_terms(study: Study) -> list[Hashable]:
    """The covariates, but for any that enters only through an offset."""
    if not study.formula.has_offset:
        return list(study.covariates)
    matrices = study.formula.matrices(study.rows, study.treatment.settings[:1])
    columns = columns_by_variable(study, matrices)
    return [name for name in study.covariates if len(columns[name])]


def least_confounding(control: EffectBounds) -> pd.DataFrame:
    """A negative control's association, and its tipping point on each edge."""
    about = control.description
    term, tidy = about.contrasts[0], control.tidy()
    table = tidy[(tidy["term"] == term) & (tidy["method"] == Method.UNCONFOUNDED)]
    table = table.drop(columns=["method", "lower", "upper"]).reset_index(drop=True)
    for edge, name in {"outcome": "gamma", "treatment": TREATMENT_ODDS.name}.items():
        points = control.tipping_point(term=term, edge=edge)
        points = points[points["method"] == narrowest(points["method"])]
        table[[name, f"{name}_conf"]] = points[["gamma", "gamma_conf"]].to_numpy()
    return table


def _read_times(given: Any) -> list[float]:
    values = as_list(given)
    if not (values and all(is_number(value) and 0 < value < math.inf for value in values)):
        raise InputError(f"times must be numbers above 0, such as [1, 2, 3], not {given!r}.")
    return list(dict.fromkeys(map(float, values)))


def _read_groups(given: Any, available: list[Hashable]) -> dict[str, Sequence[Hashable]]:
    if not available:
        raise InputError(
            "The fit has no covariates to compare a confounder with. Give some with covariates=."
        )
    if isinstance(given, Mapping):
        groups = {str(label): as_list(names) for label, names in given.items()}
    else:
        members = map(as_list, available if given is None else as_list(given))
        groups = {" + ".join(map(str, names)): names for names in members}
    if not (groups and all(groups.values())):
        raise InputError(f"Name one or more covariates to benchmark, among {listed(available)}.")
    for names in groups.values():
        for name in names:
            if not isinstance(name, Hashable) or name not in available:
                hint = did_you_mean(name, available) or f" They are {listed(available)}."
                raise InputError(f"{name!r} is not one of the fit's covariates.{hint}")
    return {label: list(dict.fromkeys(names)) for label, names in groups.items()}
