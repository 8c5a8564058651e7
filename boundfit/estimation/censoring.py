"""Risk by a fixed time under right-censoring, by inverse probability of censoring weights.

Censoring follows a Cox model on the outcome model's terms, with its own baseline hazard and
coefficients in each arm. It is refitted under each replicate's weights.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from boundfit.arguments import real_number
from boundfit.arrays import Array
from boundfit.errors import ConvergenceError, InputError, NotEstimableError
from boundfit.estimation.basis import orthonormal_basis
from boundfit.estimation.columns import plain
from boundfit.estimation.quasi_newton import maximise
from boundfit.estimation.rows import Rows
from boundfit.estimation.sampling import Sampling
from boundfit.estimation.variables import Outcome

# A unit-variance normal prior on each standardised coefficient keeps the model finite when few are
# censored, and fades as their number grows.
_PRIOR_PRECISION = 1.0
_LEAST_PROBABILITY = 1e-3


@dataclass(frozen=True)
class FollowUp:
    """One value for each row. A row is `known` unless it was censored before the horizon."""

    horizon: float
    time: Array
    event_by_horizon: Array
    known: Array


def read_follow_up(rows: Rows, outcome: Outcome, y: Array, horizon: Any) -> FollowUp | None:
    time = rows.extras.get("time")
    if time is None and horizon is None:
        return None
    if time is None or horizon is None:
        raise InputError(
            "time= and horizon= go together: the column of follow-up times, and the time by which "
            "to give the risk."
        )
    if outcome.kind != "binary" or outcome.threshold is not None:
        raise InputError(
            f"With time=, the outcome {outcome.name!r} must say whether follow-up ended in the "
            "event. Name that value with event=, and leave out threshold= and outcome_range=."
        )
    if "offset" in rows.extras:
        raise InputError("time= and offset= cannot be used together: a risk has no time offset.")
    horizon, name = real_number(horizon, "horizon", 0), rows.design_names["time"]
    if time.min() < 0:
        raise InputError(f"time {name!r} cannot be negative, but holds {time.min():g}.")
    if horizon > time.max():
        raise NotEstimableError(
            f"The risk by {horizon:g} is not estimable: the longest follow-up in {name!r} is "
            f"{time.max():g}. Choose an earlier horizon, in the same units."
        )
    happened = (y == 1) & (time <= horizon)
    return FollowUp(plain(horizon), time, happened.astype(float), happened | (time >= horizon))


class CensoringWeights:
    """Called with (rows, replicates) weights: 1 / pr(followed this long), or 0 if censored."""

    def __init__(self, follow_up: FollowUp, design: Array, arm: Array, sampling: Sampling) -> None:
        self.known = follow_up.known
        self.arms = []
        for level in np.unique(arm):
            rows = np.flatnonzero(arm == level)
            if self.known[rows].all():
                continue
            if follow_up.time[rows].max() < follow_up.horizon:
                raise NotEstimableError(
                    f"The risk by {follow_up.horizon:g} is not estimable: follow-up in one arm "
                    f"ends at {follow_up.time[rows].max():g}. Choose an earlier horizon."
                )
            self.arms.append(_Cox(follow_up, design, rows, sampling))
        self.at_estimate = self(sampling.row_weights[:, None])[:, 0]
        if self.at_estimate.max() > 1 / _LEAST_PROBABILITY:
            raise NotEstimableError(
                f"The risk by {follow_up.horizon:g} is not estimable: some people had a chance of "
                f"only {1 / self.at_estimate.max():.1g} of being followed so long. Choose an "
                "earlier horizon."
            )

    def __call__(self, weights: Array) -> Array:
        inverse = np.ones_like(weights)
        for arm in self.arms:
            inverse[arm.rows] = arm.inverse_probability(weights[arm.rows].astype(float))
        inverse[~self.known] = 0
        return inverse


class _Cox:
    """The censoring times of one arm, with Breslow's ties.

    At a tied time, events come before censoring, so that without covariates the weighted risk is
    exactly Kaplan and Meier's.
    """

    def __init__(self, follow_up: FollowUp, design: Array, rows: Array, sampling: Sampling) -> None:
        time = np.minimum(follow_up.time[rows], follow_up.horizon)
        self.rows = rows = rows[np.lexsort((~follow_up.known[rows], time))]
        time, self.censored = np.sort(time), ~follow_up.known[rows]
        self.tie_starts = np.unique(time[self.censored], return_index=True)[1]
        # The first row at risk at each censoring time, and how many such times each row faced.
        self.first_at_risk = np.flatnonzero(self.censored)[self.tie_starts]
        self.faced = np.searchsorted(self.first_at_risk, np.arange(len(rows)), side="right")
        weights = sampling.row_weights[rows]
        self.unit = weights.sum() / sampling.frequency[rows].sum()
        rooted = np.column_stack([np.ones(len(rows)), design[rows]])
        basis = orthonormal_basis(rooted * np.sqrt(weights / weights.mean())[:, None])
        self.design = rooted @ basis.transform[:, 1:]
        self.information = weights @ self.censored / self.unit + _PRIOR_PRECISION
        self.start = np.zeros((self.design.shape[1], 1))
        self.start = self._coefficients(weights[:, None] / self.unit, 1e-8)

    def inverse_probability(self, weights: Array) -> Array:
        weights = weights / self.unit
        risk = np.exp(self.design @ self._coefficients(weights, 2e-3))
        hazard, at_risk = self._hazards(weights, risk)
        # The product-limit form, with each time's hazard taken at the mean risk of those left.
        mean_risk = at_risk / self._from_each_time(weights)
        steps = -np.log1p(-hazard * mean_risk) / mean_risk
        return np.exp(np.where(self.censored[:, None], 0, risk * self._accumulated(steps)))

    def _from_each_time(self, values: Array) -> Array:
        between = np.add.reduceat(values, self.first_at_risk, axis=0)
        return np.cumsum(between[::-1], axis=0)[::-1]

    def _accumulated(self, steps: Array) -> Array:
        return np.vstack([np.zeros(steps.shape[1]), np.cumsum(steps, axis=0)])[self.faced]

    def _hazards(self, weights: Array, risk: Array) -> tuple[Array, Array]:
        at_risk = self._from_each_time(weights * risk)
        return np.add.reduceat(weights[self.censored], self.tie_starts, axis=0) / at_risk, at_risk

    def _coefficients(self, weights: Array, tolerance: float) -> Array:
        root = np.sqrt(self.information)

        def score(weights: Array, position: Array) -> Array:
            coefficients = self.start + position / root
            risk = np.exp(self.design @ coefficients)
            expected = risk * self._accumulated(self._hazards(weights, risk)[0])
            gradient = self.design.T @ (weights * (self.censored[:, None] - expected))
            return (gradient - _PRIOR_PRECISION * coefficients) / root

        origin = np.zeros((len(self.start), weights.shape[1]))
        first = score(weights, origin)
        shifts, lagging = maximise(score, weights, first, origin + 1, tolerance, root / 4, 300)
        if len(lagging):
            raise ConvergenceError(
                "The censoring model did not converge. Use fewer terms, or check the covariates "
                "for extreme values."
            )
        return self.start + shifts / root
