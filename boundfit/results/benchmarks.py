"""Measured covariates as yardsticks for an unmeasured confounder."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arguments import as_list, is_number
from boundfit.core.errors import (
    InputError,
    NotEstimableError,
    did_you_mean,
    listed,
    warn,
)
from boundfit.data.study import Study
from boundfit.estimators.strength.covariates import CovariateStrength
from boundfit.estimators.strength.extremes import LOG_MAX
from boundfit.limits.assumption import MAX_GAMMA
from boundfit.results.bounded import EffectBounds

_COLUMNS = ["covariate", "times", "covariate_gamma", "gamma"]


def benchmark(
    fit: EffectBounds,
    studies: Sequence[Study],
    covariates: Any,
    times: Any,
) -> pd.DataFrame:
    """The Γ of measured covariates, and the bounds under a confounder some times as strong.

    A covariate's Γ is the largest ratio of means between two of its observed values, in any arm
    and given the other covariates, from the fit's terms with a log link. A confounder k times as
    strong has k times its effect on the log scale, so its Γ is the covariate's to the power k:
    that of k such covariates together.
    """
    multiples = _read_times(times)
    if clash := set(_COLUMNS).intersection(fit.description.by):
        raise InputError(f"by={listed(clash)} is also a column of the benchmarks. Rename it.")
    strengths = [CovariateStrength(study) for study in studies]
    rows, failures = [], []
    for label, names in _read_groups(covariates, strengths[0]).items():
        try:
            log_gamma = float(np.mean([strength(names) for strength in strengths]))
            if log_gamma * max(*multiples, 1) >= LOG_MAX:
                raise NotEstimableError(f"its Γ, or that of a multiple, exceeds {MAX_GAMMA:g}")
        except NotEstimableError as error:
            failures.append(f"{label!r} gives no benchmark: {str(error).rstrip('.')}.")
        else:
            rows += [(label, k, math.exp(log_gamma), math.exp(k * log_gamma)) for k in multiples]
    if failures:
        message = " ".join(failures[:6]) + " Merge rare levels, or choose other covariates."
        if covariates is not None or not rows:
            raise NotEstimableError(message)
        warn(message)
    keys = pd.DataFrame(rows, columns=_COLUMNS)
    table = fit.sensitivity(keys["gamma"]).drop(columns="gamma")
    keys = keys.loc[keys.index.repeat(len(table) // len(keys))].reset_index(drop=True)
    return pd.concat([keys, table], axis=1)


def _read_times(given: Any) -> list[float]:
    values = as_list(given)
    if not (values and all(is_number(value) and 0 < value < math.inf for value in values)):
        raise InputError(f"times must be numbers above 0, such as [1, 2, 3], not {given!r}.")
    return list(dict.fromkeys(map(float, values)))


def _read_groups(given: Any, strength: CovariateStrength) -> dict[str, Sequence[Hashable]]:
    available = [name for name in strength.study.covariates if strength.has_terms(name)]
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
