"""A hazard-ratio limit with competing events, which bounds no function of the risk alone.

The others' risk is highest if their hazard of the event is Γ times that of the people like them,
and every rival's is 1/Γ times. That is computed for a few factors, and interpolated between them.
"""

from dataclasses import dataclass

import numpy as np

from boundfit.core.arrays import Array

_LOGS = np.array([0.35, 0.8, 1.4, 2.2, 3.5, 6])


def log_factors(gamma: float) -> Array:
    """With the analysis's own, at which the bounds are then exact."""
    own = np.log(max(gamma, 1.001))
    logs = np.sort(np.append(_LOGS[np.abs(_LOGS - own) > 0.1], own))
    return np.concatenate([-logs[::-1], [0], logs])


@dataclass(frozen=True)
class RivalHazards:
    """The others' part of the risk at each of `logs`: the estimate, and (replicate, factor)."""

    logs: Array
    estimate: Array
    sums: Array

    def shifts(self, gamma: Array) -> tuple[Array, Array]:
        """How far the risk can fall and rise, as (Γ, replicate)."""
        from scipy.interpolate import PchipInterpolator

        estimate, logs = np.maximum(self.estimate, 1e-12), np.log(gamma)
        wanted = np.clip([-logs, logs], self.logs[0], self.logs[-1])
        curve = np.exp(PchipInterpolator(self.logs, np.log(estimate))(wanted))
        weights = np.stack(
            [np.interp(wanted, self.logs, each) for each in np.eye(len(estimate))], -1
        )
        moved = (
            curve[..., None] * (weights @ (self.sums / estimate).T)
            - self.sums[:, len(estimate) // 2]
        )
        beyond = (logs > self.logs[-1] + 1e-9)[:, None]
        return np.where(beyond, 1, -moved[0]), np.where(beyond, 1, moved[1])
