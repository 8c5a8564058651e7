"""An outcome that is each row's share of events, with its number of trials beside it."""

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError
from boundfit.data.columns import rounding_step


def is_share_of_trials(outcome: pd.Series, counts: pd.Series, role: str, binomial: bool) -> bool:
    """Whether to split each row into its events and the rest. Any other proportion is refused.

    Taken for identical people, the trials would vary far less than events do.
    """
    if outcome.dtype.kind != "f":
        return False
    y, trials = outcome.to_numpy(), counts.to_numpy()
    if y.min() < 0 or y.max() > 100 or (trials % 1).any() or trials.max() == 1:
        return False
    whole = 1 if y.max() <= 1 else 100
    inside = (y > 0) & (y < whole)
    y, trials, step = y[inside] / whole, trials[inside], rounding_step(y) / whole
    slack = trials * (step / 2 + 1e-7)
    if not len(y) or (np.abs(y * trials - np.rint(y * trials)) > slack).any():
        return False
    if role == "frequency" and whole == 1:
        if binomial:
            return True
        # Tenths are more often a score, and in a large cell any score is a whole number of events.
        likely = step < 0.1 or _beyond_chance(slack) or np.allclose(y * trials, np.rint(y * trials))
    else:
        likely = np.ptp(trials) > 0 and _beyond_chance(slack)
    if likely:
        scaled = "" if whole == 1 else " divide it by 100, and"
        raise InputError(
            f"The outcome {outcome.name!r} looks like a share of the trials in {counts.name!r}, "
            f"but {role}= does not mean trials. Give each row as two, with outcomes of 1 and 0 and "
            f"their counts in frequency=; or{scaled} pass the trials as frequency= with "
            'family="binomial". If each person really has that value, '
            + ("repeat the rows." if role == "frequency" else "divide the weights by their mean.")
        )
    return False


def _beyond_chance(slack: Array) -> bool:
    """Whether other numbers would rarely all lie this close to whole ones."""
    return np.log(np.minimum(2 * slack, 1)).sum() < np.log(1e-4)


def split_trials(share: Array, trials: Array) -> tuple[Array, Array, Array]:
    """For each row's events and non-events, if it has any: the row, the outcome and the count."""
    events = np.rint(share * trials)
    counts = np.column_stack([events, trials - events])
    row, side = np.nonzero(counts)
    return row, 1.0 - side, counts[row, side]
