"""Write each effect in groups as Σ w(x, k) E[Y(x, k)], where k of a person's contacts are treated.

The net weight w depends only on the group's size. Its positive and negative parts are kept apart,
because a bound moves them in opposite directions.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, xlog1py, xlogy

from boundfit.core.arrays import Array
from boundfit.estimators.interference.people import People
from boundfit.estimators.interference.policies import Policies


@dataclass(frozen=True)
class SizeClass:
    """The people in groups of one size, and the treatments (x, k) at which to predict for them.

    Attributes
    ----------
    own, exposure : (cells,)
        x, and k as a count or share.
    weights : (2, quantities, cells)
        The positive part of w, then the negative part.
    """

    rows: Array
    own: Array
    exposure: Array
    weights: Array


@dataclass(frozen=True)
class EffectTerms:
    """The quantities are each share's three effects, then m(x, α) for each α and x.

    Attributes
    ----------
    received
        For each person, a code for the size and the (x, k) that they really had.
    received_weights : (2, quantities, codes)
        The parts of w at each of those.
    """

    classes: list[SizeClass]
    received: Array
    received_weights: Array


def effect_terms(people: People, policies: Policies, most_counts: int) -> EffectTerms:
    """Predict at up to `most_counts` values of k, and interpolate in groups that have more."""
    classes, received_weights = [], []
    received = np.empty(len(people.degree), dtype=int)
    codes = 0
    for contacts in np.unique(people.degree).astype(int):
        rows = np.flatnonzero(people.degree == contacts)
        scale = people.scale[rows[0]]
        net = _net_weights(contacts, policies)
        parts = np.maximum([net, -net], 0)
        counts = np.linspace(0, contacts, min(contacts + 1, most_counts))
        spread = [np.interp(np.arange(contacts + 1), counts, one) for one in np.eye(len(counts))]
        weights = (parts @ np.transpose(spread)).reshape(2, len(net), -1)
        own = np.repeat([0.0, 1.0], len(counts))
        needed = weights.any(axis=(0, 1))
        exposure = np.tile(counts * scale, 2)
        classes.append(SizeClass(rows, own[needed], exposure[needed], weights[..., needed]))

        cell = people.treated[rows] * (contacts + 1) + np.rint(people.exposure[rows] / scale)
        cells, which = np.unique(cell.astype(int), return_inverse=True)
        received[rows] = codes + which
        codes += len(cells)
        received_weights.append(parts.reshape(2, len(net), -1)[..., cells])
    return EffectTerms(classes, received, np.concatenate(received_weights, axis=-1))


def _net_weights(contacts: int, policies: Policies) -> Array:
    """w, as (quantity, x, k)."""
    treated = np.arange(contacts + 1)
    others = contacts - treated
    shares = np.array(policies.distinct)[:, None]
    ways = gammaln(contacts + 1) - gammaln(treated + 1) - gammaln(others + 1)
    binomial = np.exp(ways + xlogy(treated, shares) + xlog1py(others, -shares))
    means = binomial[:, None, None] * np.eye(2)[..., None]
    parts = policies.contrasts(means), means
    return np.concatenate([part.reshape(-1, 2, contacts + 1) for part in parts])
