"""Which studies get risk curves, and which of those get one for each cell of their covariates."""

import numpy as np
import pandas as pd

from boundfit.core.errors import InputError, NotEstimableError
from boundfit.data.follow_up import CENSORED
from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.transport import can_transport
from boundfit.models.outcome.stratified import CovariateCells, find_cells, stratified


class ReachError(NotEstimableError):
    """Some people could not be followed to the horizon. All could to the time `reached`."""

    reached = 0.0


def has_curves(study: Study) -> bool:
    """Otherwise the risk by one horizon is a regression, with censoring weights."""
    if (follow_up := study.follow_up) is None:
        return False
    obstacle = None
    if any(study.treatment.continuous):
        obstacle = "a continuous treatment", "Group it with pandas.cut"
    elif study.family is not None or study.formula.has_offset:
        obstacle = "family= or an offset", "Leave it out"
    elif not can_transport(study) and own_curves(study) is None:
        obstacle = "so small a target frame", "Give 50 or more rows"
    if obstacle and (follow_up.over_time or follow_up.entry is not None):
        raise InputError(
            f"With {obstacle[0]}, there can be only one horizon, and no delayed entry.",
            f"{obstacle[1]}, or give one horizon= as a number, without entry=.",
        )
    return obstacle is None


def own_curves(study: Study) -> CovariateCells | None:
    """The cells of a few discrete covariates, if each can have its own curve in each arm."""
    population, follow_up = study.population, study.follow_up
    assert follow_up is not None
    if len(study.covariates) == len(population.by):
        return CovariateCells(
            np.maximum(study.subgroup, 0), population.group, len(population.groups)
        )
    if (
        study.scores is not None
        or stratified(study) is None
        or (cells := find_cells(study)) is None
    ):
        return None
    rows = pd.DataFrame(
        {"time": follow_up.time, "lost": follow_up.time * (follow_up.cause == CENSORED)}
    )
    ends = (
        rows[study.arm >= 0].groupby([cells.study[study.arm >= 0], study.arm[study.arm >= 0]]).max()
    )
    reached = ((ends["time"] >= follow_up.horizon) | (ends["lost"] < ends["time"])).all()
    # A few early entrants would carry a cell's whole curve.
    thin = follow_up.entry is not None and len(ends) * 100 > study.rows.people
    return cells if reached and not thin else None
