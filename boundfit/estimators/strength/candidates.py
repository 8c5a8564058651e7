"""The estimated ratios that could be Γ in each arm and subgroup.

E(Y_a) needs only arm a's Γ, and a subgroup only its own. Each ratio is smooth where their maximum
is not, so each gives an ordinary interval for the effect, and the widest of those is valid.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from boundfit.core.arrays import Array
from boundfit.data.study import Study
from boundfit.estimators.strength.extremes import LOG_MAX, Maximum, Ratios, spread
from boundfit.limits.assumption import Candidates

# A ratio is kept if it is the largest in one of this many replicates, and then has one of the two
# largest of these percentiles. No other could set a limit.
_TRIED = 200
_PERCENTILES = [0.5, 0.7, 0.85, 0.95, 0.99]


def candidates(
    study: Study, imputed: Sequence[Ratios], conf_level: float, narrowed: float = 1.0
) -> dict[tuple[Any, ...], Candidates]:
    """By a level's label, and then any subgroup. Replicates are drawn in by `narrowed`."""
    found, ratios, labels = {}, imputed[0], study.treatment.labels
    if len(imputed) > 1:
        # Each imputed data set has a model of its own, so only their maxima can be pooled.
        gamma = Maximum.of(imputed, spread, conf_level)
        for at, label in enumerate(labels):
            own = gamma.in_arm(at)
            found[label,] = np.array([own.estimate]), own.draws[None]
    else:
        for group, inside in _contexts_of_subgroups(study, ratios).items():
            for at, label in enumerate(labels):
                found[label, *group] = _largest(ratios, at, inside)
    return {
        cell: Candidates(_gamma(at), _gamma(at[:, None] + (again - at[:, None]) / narrowed))
        for cell, (at, again) in found.items()
    }


def _gamma(logged: Array) -> Array:
    return np.exp(np.clip(logged, 0, LOG_MAX))


def _contexts_of_subgroups(study: Study, ratios: Ratios) -> dict[tuple[Any, ...], Array]:
    """Contexts that other covariates split may have been thinned, and so serve everybody."""
    contexts, by = ratios.model.profiles[0].contexts, study.population.by
    found = {(): np.arange(len(contexts))}
    for group in study.population.groups if contexts.size and {*contexts} <= {*by} else ():
        values = dict(zip(by, group, strict=True))
        inside = np.all([contexts[name] == values[name] for name in contexts], axis=0)
        found[group] = np.flatnonzero(inside) if inside.any() else found[()]
    return found


def _largest(ratios: Ratios, arm: int, contexts: Array) -> tuple[Array, Array]:
    """Log ratios, as (ratio,) and (ratio, replicate)."""
    changes, sets = ratios.changes * ratios.widening[arm], ratios.model.profiles
    tried = np.column_stack([np.zeros(len(changes)), changes[:, :_TRIED]])
    centres = [estimates[arm, contexts] for estimates in ratios.estimates]
    designs = [each.design[arm, contexts] for each in sets]
    moved = [
        centre[..., None] + design @ tried[each.columns]
        for centre, design, each in zip(centres, designs, sets, strict=True)
    ]
    context, draw = (
        spread([part[None] for part in moved])[0].argmax(axis=0),
        np.arange(tried.shape[1]),
    )
    ends = [
        pick(part[context, :, draw], axis=1) for part in moved for pick in (np.argmax, np.argmin)
    ]
    context, *ends = np.unique([context, *ends], axis=1)
    estimates, moves = np.zeros(len(context)), np.zeros((len(context), changes.shape[1]))
    for centre, design, each, high, low in zip(
        centres, designs, sets, ends[::2], ends[1::2], strict=True
    ):
        estimates += centre[context, high] - centre[context, low]
        moves += (design[context, high] - design[context, low]) @ changes[each.columns]
    replicates, kept = estimates[:, None] + moves, np.argmax(estimates, keepdims=True)
    if moves.size:
        kept = np.union1d(kept, np.argsort(np.quantile(replicates, _PERCENTILES, axis=1))[:, -2:])
    return estimates[kept], replicates[kept]
