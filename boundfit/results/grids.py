"""The limits at which a sensitivity table is wanted."""

import math
from typing import Any

import numpy as np

from boundfit.core.arguments import as_list
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError
from boundfit.limits.assumption import Assumption, read_exposure_limit, read_size
from boundfit.limits.limit import TREATMENT_ODDS
from boundfit.presentation.description import Description

MAX_POINTS = 10_000


def read_grid(
    about: Description, assumption: Assumption, gammas: Any, odds: Any, exposure_limit: Any = None
) -> tuple[Assumption, dict[str, Array]]:
    """The assumption to vary, and every combination of the values, with the first the fastest."""
    if odds is not None:
        assumption = assumption.along("outcome", about.outcome_range)
        if gammas is None and assumption.gamma is None:
            assumption, gammas, odds = (
                assumption.along("treatment", about.outcome_range),
                odds,
                None,
            )
    limit = assumption.limit
    axes = {"gamma": [read_size(size, limit) for size in as_list(gammas)]}
    if gammas is None and assumption.gamma is not None:
        axes["gamma"] = [assumption.gamma]
    if odds is not None:
        axes["treatment_odds"] = [read_size(size, TREATMENT_ODDS) for size in as_list(odds)]
    if kappas := as_list(exposure_limit):
        axes["exposure_limit"] = [read_exposure_limit(k, about.target, limit) for k in kappas]
    if not 0 < math.prod(map(len, axes.values())) <= MAX_POINTS:
        raise InputError(
            f"Give from 1 to {MAX_POINTS:,} values of {limit.symbol}, or of the limits together."
        )
    columns = np.meshgrid(*axes.values(), indexing="ij")
    return assumption, {name: column.ravel("F") for name, column in zip(axes, columns, strict=True)}


def on_grid(assumption: Assumption, grid: dict[str, Array]) -> Assumption:
    return assumption.at(grid["gamma"], grid.get("exposure_limit"), grid.get("treatment_odds"))
