"""The delta method for effects on a network: from the coefficients' covariance to intervals.

Coefficients are moved in directions of one standard error each, which are uncorrelated, so an
effect's variance is the sum of its squared slopes. Only the first direction moves θ.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from boundfit.core.arrays import Array
from boundfit.estimators.interference.automodel import AutoModel, NetworkFit
from boundfit.estimators.interference.equilibrium import stability_limit
from boundfit.inference.intervals import satterthwaite
from boundfit.inference.small_samples import effective_units

# From each model's alternative coefficients to the effects, as (share, term, alternative).
Effect = Callable[[list[Array]], Array]

_SMALL_STEP = 1e-3
# A risk whose standard error is below this is straight enough within its interval.
_STRAIGHT = 0.01
# This many standard errors from its limit, θ bends an effect too little to matter.
_FAR_FROM_LIMIT = 20
# An interval follows θ for at most this part of the way to its limit, where effects are infinite.
_MOST_OF_THE_WAY = 0.8


class Reach(NamedTuple):
    """The standard error, and how far the interval extends on each side of the estimate."""

    error: Array
    below: Array
    above: Array


class DeltaMethod:
    """`others` are the plain regressions of a front door, whose errors are independent."""

    def __init__(self, auto: AutoModel, others: Sequence[NetworkFit], effect: Effect) -> None:
        self.auto, self.models, self.effect = auto, [auto.fitted, *others], effect
        self.ends = np.cumsum([model.root.shape[1] for model in self.models])
        rotation, triangle = np.linalg.qr(auto.fitted.root[-1:].T, "complete")
        self.theta_error = abs(triangle[0, 0])
        self.turn = np.eye(self.ends[-1])
        self.turn[: len(rotation), : len(rotation)] = rotation * np.sign(triangle[0, 0])

    def reach(self, conf_level: float) -> Reach:
        # A Gibbs chain is a step function of its coefficients, so it needs a whole standard error.
        step = _SMALL_STEP if self.auto.gaussian else 1.0
        steps = step * np.eye(self.ends[-1])
        up, down = np.split(self._moved_by(np.hstack([steps, -steps])), 2, axis=-1)
        gradient = (up - down) / (2 * step)
        slopes = np.split(gradient @ self.turn.T, self.ends[:-1], axis=-1)
        variances = [(slope**2).sum(axis=-1) for slope in slopes]
        dfs = list(map(_variance_df, self.models, slopes))
        critical = stdtrit(satterthwaite(variances, dfs), (1 + conf_level) / 2)
        error = np.sqrt(sum(variances))
        if self.auto.gaussian and min(room := self._room()) < _FAR_FROM_LIMIT:
            return Reach(error, *self._along_theta(np.where(error > 0, critical, 1), room))
        below, above = critical * error, critical * error
        if not self.auto.gaussian and (bent := error > _STRAIGHT).any():
            curved = self._along(gradient[bent].T * (critical[bent] / error[bent]), bent)
            below[bent], above[bent] = np.maximum(below[bent], curved)
        return Reach(error, below, above)

    def _along(self, steps: Array, chosen: Array) -> Array:
        """How far the `chosen` effects really fall and rise over a step along their own gradients.

        Risks are curved in the coefficients, so a tangent alone is too short on one side.
        """
        values = self._moved_by(np.hstack([0 * steps[:, :1], -steps, steps]))[chosen]
        down, up = np.split(values[:, 1:] - values[:, :1], 2, axis=1)
        return np.array([-np.diag(down), np.diag(up)])

    def _moved_by(self, steps: Array) -> Array:
        moves = np.split(self.turn @ steps, self.ends[:-1])
        coefficients = [
            model.regression.coefficients + model.root @ move
            for model, move in zip(self.models, moves, strict=True)
        ]
        # Alternatives with exactly the same θ share their Gaussian solves.
        coefficients[0][-1] = self.auto.theta + self.theta_error * steps[0]
        return self.effect(coefficients)

    def _room(self) -> tuple[float, float]:
        """How many standard errors θ lies from its lower limit, and from its upper one."""
        theta, largest = self.auto.theta[0], self.auto.people.degree.max()
        # No eigenvalue of W exceeds the largest degree.
        if (1 / largest - abs(theta)) / self.theta_error >= _FAR_FROM_LIMIT:
            return np.inf, np.inf
        lowest, highest = (stability_limit(self.auto.ties, side) for side in (-1, 1))
        return (theta - lowest) / self.theta_error, (highest - theta) / self.theta_error

    def _along_theta(self, critical: Array, room: tuple[float, float]) -> tuple[Array, Array]:
        """The extremes of each effect over the coefficients within `critical` standard errors.

        An auto-Gaussian effect grows like 1 / (limit − θ), so a tangent understates its upper
        end. This follows the curve in θ, and is linear only in the other directions. For an
        effect that is linear in all of them it is the usual interval.
        """
        from scipy.interpolate import PchipInterpolator

        down, up = np.minimum(critical.max(), _MOST_OF_THE_WAY * np.array(room))
        nodes = np.append(-down * np.array([1, 0.6]), up * np.array([0, 0.4, 0.7, 0.9, 1]))
        steps = np.tile(_SMALL_STEP * np.eye(self.ends[-1]), len(nodes))
        steps[0] = np.repeat(nodes, self.ends[-1])
        values = self._moved_by(steps).reshape(*critical.shape, len(nodes), -1)
        centres = values[..., 0] - values[..., nodes == 0, 0]
        errors = np.linalg.norm(values[..., 1:] - values[..., :1], axis=-1) / _SMALL_STEP
        fine = np.linspace(-down, up, 201)
        centre, error = (PchipInterpolator(nodes, y, axis=-1)(fine) for y in (centres, errors))
        left = critical[..., None] ** 2 - fine**2
        slack = np.where(left >= 0, error * np.sqrt(np.maximum(left, 0)), -np.inf)
        return (slack - centre).max(axis=-1), (slack + centre).max(axis=-1)


def _variance_df(model: NetworkFit, slopes: Array) -> Array | float:
    """How many people's squared residuals each effect's variance, in effect, rests on."""
    if model.loadings is None:
        return np.inf
    flat = slopes.reshape(-1, slopes.shape[-1])
    shares = (model.loadings @ (slope / max(np.abs(slope).max(), 1e-300)) for slope in flat)
    counts = [effective_units(share**2) if share.any() else 1 for share in shares]
    return np.reshape(counts, slopes.shape[:-1])
