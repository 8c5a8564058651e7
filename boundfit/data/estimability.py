"""Refuse data on which a model would fit, and give a plausible but meaningless number."""

import math
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, NotEstimableError
from boundfit.data.columns import distinct_in_first, is_labels, levels_of, plain, rounding_step
from boundfit.data.labels import absent_label
from boundfit.data.parsing import quoted
from boundfit.data.population import named_subgroups
from boundfit.data.rows import Rows
from boundfit.data.variables import Outcome, Treatment

# Stored products are looked for in this many rows, and then confirmed in all.
_SAMPLE = 400
_MOST_DUMMIES = 30
_BEYOND_CHANCE = 10


def check_events(
    rows: Rows,
    outcome: Outcome,
    treatment: Treatment,
    y: Array,
    arm: Array,
    by: Sequence[Hashable] = (),
) -> None:
    """Each arm needs outcomes that are not all at one extreme, and two units in each subgroup."""
    if any(treatment.continuous):
        subsets = {"in the data": np.ones(len(y), dtype=bool)}
    else:
        levels = range(len(treatment.levels))
        subsets = {f"with {treatment.describe(level)}": arm == level for level in levels}
    subgroups = named_subgroups(rows.frame, by)
    for at_level, chosen in subsets.items():
        for where, inside in subgroups.items():
            _require_two_units(rows, chosen & inside, at_level + where)
        require_variation(outcome, y[chosen], at_level)


def _require_two_units(rows: Rows, chosen: Array, where: str) -> None:
    cluster = rows.sampling.cluster
    way_out = "Merge levels or subgroups, or choose others with levels=."
    if not chosen.any():
        raise NotEstimableError.because(
            f"nobody {where} has a known outcome",
            way_out,
        )
    if rows.sampling.frequency @ chosen < 2 or (
        cluster is not None and not np.ptp(cluster[chosen])
    ):
        raise NotEstimableError(
            f"Only one {'row' if cluster is None else 'cluster'} has people {where}, so sampling "
            "error is not estimable.",
            way_out,
        )


def require_variation(outcome: Outcome, y: Array, where: str) -> None:
    """Resampling outcomes that all lie at an extreme would give an interval of no width."""
    if np.ptp(y) == 0 and y[0] in outcome.range:
        what = f"{outcome.name!r} is {y[0]:g} for everybody {where}"
        if outcome.kind == "binary":
            what = f"{'everybody' if y[0] else 'nobody'} {where} has the event ({outcome.name!r})"
        raise NotEstimableError.because(
            f"{what}, so no interval or ratio would be honest",
            "Merge levels or subgroups, or use an exact method for tables with no events.",
        )


def check_covariates(
    rows: Rows,
    treatment: Treatment,
    covariates: Sequence[Hashable],
    arm: Array,
    target: str = "all",
) -> None:
    frame = rows.frame
    for name in treatment.names:
        _refuse_stored_products(rows, name, covariates)
    if any(treatment.continuous):
        return
    base = arm == treatment.reference
    for level in set(range(len(treatment.levels))) - {treatment.reference}:
        other = arm == level
        for name in covariates if base.any() and other.any() else ():
            if _disjoint(frame[name], base, other):
                value = plain(frame[name].iloc[np.argmax(base)])
                raise NotEstimableError.because(
                    f"{name!r} determines the treatment",
                    f"No row has {treatment.describe(level)} and {name} = {value}, and the arms "
                    f"share none of its range. Leave {name!r} out if it is not a confounder.",
                )
    if len(treatment.names) == 1 and target in ("all", "untreated"):
        _refuse_arms_as_dummies(rows, treatment.names[0], covariates)


def _refuse_arms_as_dummies(
    rows: Rows, treatment: Hashable, covariates: Sequence[Hashable]
) -> None:
    """Setting one arm's dummy would give the people of another arm both treatments at once."""
    treated, cluster = _indicated(rows.frame[treatment]), rows.sampling.cluster
    if treated is None:
        return

    def units(chosen: Array) -> float:
        people = float(rows.sampling.frequency @ chosen)
        return people if cluster is None else len(np.unique(cluster[chosen]))

    for name in covariates:
        marked = _indicated(rows.frame[name])
        if marked is None or (treated & marked).any():
            continue
        first, second, neither = units(treated), units(marked), units(~treated & ~marked)
        # The hypergeometric chance that two sets of these sizes share nobody.
        sizes = (first + neither, second + neither, neither, first + second + neither)
        logs = [math.lgamma(size + 1) for size in sizes]
        if logs[0] + logs[1] - logs[2] - logs[3] < -_BEYOND_CHANCE:
            raise NotEstimableError.because(
                f"nobody has both {treatment!r} and {name!r}",
                "If they are arms of one treatment, make one column that names each person's "
                f"arm. Otherwise leave out those with {name!r}, or in confounding_bounds pass "
                'target="overlap".',
            )


def _indicated(column: pd.Series) -> Array | None:
    """Who has the thing, if the column says only whether each person does."""
    if distinct_in_first(column, _SAMPLE) > 2 or len(levels := levels_of(column)) != 2:
        return None
    absent = next((v for v in levels if v in (0, "0")), absent_label(levels))
    return None if absent is None else (column != absent).to_numpy()


def refuse_determined_outcome(rows: Rows, covariates: Sequence[Hashable], y: Array) -> None:
    """A penalised model would fit such an event, and find an effect of nothing."""
    for name in covariates:
        if _disjoint(rows.frame[name], y == 0, y == 1):
            raise NotEstimableError.because(
                f"{name!r} predicts the outcome perfectly",
                "Leave it out if it is a consequence of the outcome, or tells people apart.",
            )


def _disjoint(column: pd.Series, first: Array, second: Array) -> bool:
    if is_labels(column):
        codes = column.cat.codes.to_numpy()
        return not np.isin(np.unique(codes[first]), codes[second]).any()

    def apart(rows: slice) -> bool:
        values = column.to_numpy()[rows]
        one, two = values[first[rows]], values[second[rows]]
        return not (len(one) and len(two)) or one.max() < two.min() or two.max() < one.min()

    return apart(slice(_SAMPLE)) and apart(slice(None))


def _refuse_stored_products(
    rows: Rows, treatment: Hashable, covariates: Sequence[Hashable]
) -> None:
    """A column computed from the treatment would stay as observed when the treatment is set."""
    frame = rows.frame
    sample = frame.iloc[:: max(len(frame) // _SAMPLE, 1)]
    doses = list(_codings(frame[treatment]))
    factors = [(name, coding) for name in covariates for coding in _codings(frame[name])]
    if not factors:
        return

    def values(part: pd.DataFrame, name: Hashable, coding: object) -> Array:
        return (part[name] if coding is None else part[name] == coding).to_numpy(dtype=float)

    candidates = np.column_stack([values(sample, *factor) for factor in factors])
    for dose in doses:
        sampled = values(sample, treatment, dose)
        for index in _possible_products(candidates, sampled):
            partners = _partners(candidates, index, sampled)
            if not len(partners) and not _power_of(candidates[:, index], sampled, "a"):
                continue
            stored, whole = factors[index][0], values(frame, treatment, dose)
            product = values(frame, *factors[index])
            # A rare value, or one level among many, can match by chance.
            rare = rows.sampling.frequency @ (product != 0) < min(_BEYOND_CHANCE, rows.people / 10)
            if rare or (factors[index][1] is not None and frame[stored].nunique() > 2):
                continue
            term = _power_of(product, whole, quoted(treatment)) if dose is None else None
            for other in partners:
                partner = factors[other]
                if partner[0] != stored and _is_product(product, whole, values(frame, *partner)):
                    term = f"{quoted(treatment)}:{quoted(partner[0])}"
            if term:
                raise InputError(
                    f"The covariate {stored!r} is computed from the treatment, and cannot follow "
                    "it when the treatment is set.",
                    f"Leave it out, and write {term} in formula=.",
                )


def _codings(column: pd.Series) -> Iterator[object]:
    """None for the numbers themselves, and each level for its indicator."""
    if not is_labels(column):
        yield None
    if is_labels(column) or distinct_in_first(column, _SAMPLE) <= 4:
        yield from levels_of(column)[:_MOST_DUMMIES]


def _possible_products(candidates: Array, dose: Array) -> Array:
    """A product is zero where the treatment is; a logarithm needs a treatment that never is."""
    return np.flatnonzero(~candidates[dose == 0].any(axis=0) & candidates.any(axis=0))


def _partners(candidates: Array, index: int, dose: Array) -> Array:
    """The columns whose product with the treatment, in the sample, explains this one."""

    def beyond_dose(values: Array) -> Array:
        return values - np.multiply.outer(dose, dose @ values / max(dose @ dose, 1e-300))

    stored, products = beyond_dose(candidates[:, index]), beyond_dose(dose[:, None] * candidates)
    total = float(stored @ stored)
    left = max(1e-4 * total, _round_off(candidates[:, index], total))
    sizes = np.einsum("ij,ij->j", products, products)
    return np.flatnonzero((stored @ products) ** 2 > (total - left) * sizes)


def _round_off(values: Array, total: float) -> float:
    """The most that rounding adds to a sum of squares, while it leaves the values recognisable."""
    return min(len(values) * rounding_step(values) ** 2 / 6, total / 4)


def _is_product(stored: Array, dose: Array, partner: Array) -> bool:
    """Whether stored = dose × (b + c partner), up to rounding, and is no mere copy of partner."""
    if np.ptp(partner[dose != 0]) == 0:
        return False
    # With only two values, being a linear function of the partner happens by chance.
    if len(np.unique(partner[dose != 0])) < 3:
        same = np.allclose(stored, dose * partner, atol=rounding_step(stored) / 2 + 1e-8)
        return same and _only_explains([dose * partner], [partner], stored)
    return _only_explains([dose, dose * partner], [partner, dose], stored)


def _power_of(stored: Array, dose: Array, name: str) -> str | None:
    if len(np.unique(dose)) < 4:
        return None
    forms = {f"I({name}**2)": dose**2, f"I({name}**3)": dose**3}
    if dose.min() >= 0:
        forms[f"sqrt({name})"] = np.sqrt(dose)
        forms[f"log({name})"] = np.log(dose) if dose.min() > 0 else np.log1p(dose)
    found = (text for text, form in forms.items() if _only_explains([dose, form], [dose], stored))
    return next(found, None)


def _only_explains(columns: list[Array], rivals: list[Array], values: Array) -> bool:
    """Whether `columns` give the values, exactly or up to rounding, and no one rival does."""
    total, step, left = values.var() * len(values), rounding_step(values), _left(columns, values)
    if left @ left <= 1e-6 * total:
        least = 1e-6 * total
    elif left @ left <= _round_off(values, total) and np.ptp(left) < 1.5 * step:
        least = len(values) * step**2 / 2
    else:
        return False
    return all(np.square(_left([rival], values)).sum() > least for rival in rivals)


def _left(columns: list[Array], values: Array) -> Array:
    centred = np.column_stack([column - column.mean() for column in columns])
    centred /= np.maximum(np.abs(centred).max(axis=0), 1e-300)
    values = values - values.mean()
    return values - centred @ np.linalg.lstsq(centred, values)[0]
