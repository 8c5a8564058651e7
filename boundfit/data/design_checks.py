"""Refuse weights and strata that are not the sampling design that they are given as."""

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError
from boundfit.data.columns import is_labels
from boundfit.data.frames import loaded
from boundfit.data.rows import Rows

_SAMPLE = 5_000


def refuse_outcome_strata(rows: Rows, y: Array) -> None:
    stratum = rows.sampling.stratum
    if stratum is None or "weights" in rows.design_names or not np.ptp(y):
        return
    example = np.empty(stratum.max() + 1)
    example[stratum] = y
    if (example[stratum] == y).all():
        raise InputError(
            f"strata {rows.design_names['strata']!r} fixes the outcome, as in a case-control "
            "study, so the sample's risks are not the population's. Give "
            "design=case_control(risk), or weights=: one over the share of each that was sampled."
        )


def refuse_inverse_propensities(data: pd.DataFrame, rows: Rows, arm: Array) -> None:
    """Weights of 1 / pr(own treatment) make each arm as large as the study, or if stabilised as
    itself. Sampling weights can too, but do not depend on the treatment as these do.
    """
    weight, people = rows.sampling.weight, rows.sampling.frequency
    if not np.ptp(weight) or arm.max() < 1:
        return
    sizes, totals, squares = (np.bincount(arm + 1, people * weight**k)[1:] for k in range(3))
    if sizes.min() < 10:
        return
    means = totals / sizes
    errors = np.sqrt(np.maximum(squares / sizes - means**2, 0) / sizes)

    def sum_to(expected: Array | int) -> bool:
        return bool(
            (np.abs(totals / expected - 1) < np.minimum(0.05 + 3 * errors / means, 0.3)).all()
        )

    plain = weight.min() >= 1 and sum_to(rows.people)
    unequal = np.ptp(means) > 4 * np.linalg.norm(errors) + 0.2 * means.min()
    unequal &= np.ptp(sizes) > 0.4 * sizes.min() + 2 * np.sqrt(sizes.sum())
    overlap = weight.max() < 1 and means.sum() > 0.2 and sum_to(totals.mean())
    # For the treated, as for matches, one arm stands for itself, and some people for less.
    for_one_arm = weight.min() < 1 and any((weight[arm == a] == 1).all() for a in range(len(sizes)))
    if (
        for_one_arm
        or (plain and unequal)
        or ((plain or overlap or sum_to(sizes)) and _pull_both_ways(data, rows, arm))
    ):
        raise InputError(
            f"weights {rows.design_names['weights']!r} look like inverse probabilities of "
            "treatment, but weights= is for sampling weights. Leave them out, and give the "
            "scores as propensity=, their variables in covariates=, or matches as "
            "design=matched(). If they are sampling weights, multiply them by 10, which changes "
            "no result."
        )


def refuse_own_chances(data: pd.DataFrame, rows: Rows, arm: Array) -> None:
    """A score rises with a covariate in both arms; the chance of one's own treatment, in one."""
    if "propensity" not in rows.design_names or "propensity 2" in rows.extras or arm.max() != 1:
        return
    found, chance = _correlations(data, rows, arm, rows.extras["propensity"], ranked=True)
    # The score itself, and weights that were made from it, are no evidence.
    signs = np.sign(found).where(found.abs().gt(chance, axis=0)).loc[:, found.abs().min() < 0.97]
    if signs.prod(skipna=False).sum() < 0:
        raise InputError(
            f"propensity {rows.design_names['propensity']!r} is not the chance of one level: it "
            "rises with other columns in one arm, and falls in the other.",
            "Give everybody's chance of the same level, not of their own. If it is that, leave "
            "any weights out of the frame.",
        )


def _pull_both_ways(data: pd.DataFrame, rows: Rows, arm: Array) -> bool:
    """Whether some column goes with larger weights in one arm, and smaller ones in another."""
    found, chance = _correlations(data, rows, arm, 1 / rows.sampling.weight)
    strengths = found.div(chance, axis=0)
    return bool(((strengths.max() > 1) & (strengths.min() < -1)).any())


def _correlations(
    data: pd.DataFrame, rows: Rows, arm: Array, values: Array, ranked: bool = False
) -> tuple[pd.DataFrame, Array]:
    """As (arm, column); and for each arm, the size up to which one may be slight or chance."""
    chosen = slice(None, None, len(rows.kept) // _SAMPLE + 1)
    row = rows.merged_into[chosen]
    parts = [numeric_columns(data, rows.kept[chosen])]
    for _, column in rows.frame.items():
        if is_labels(column):
            levels = np.arange(min(len(column.cat.categories), 50))
            parts.append(column.cat.codes.to_numpy()[row, None] == levels)
    columns = pd.DataFrame(np.column_stack([*parts, values[row]]))
    arms = [part.rank() if ranked else part for _, part in columns.groupby(arm[row])]
    with np.errstate(all="ignore"):
        found = pd.DataFrame(
            part.iloc[:, :-1].loc[:, part.count() > 9].corrwith(part.iloc[:, -1]) for part in arms
        )
    return found, np.array([max(0.2, 3 / np.sqrt(len(part))) for part in arms])


def numeric_columns(data: pd.DataFrame, positions: Array) -> Array:
    columns = (loaded(column) for _, column in data.iloc[positions].items())
    numbers = [column.astype(float) for column in columns if column.dtype.kind in "biuf"]
    return np.column_stack([np.empty((len(positions), 0)), *numbers])
