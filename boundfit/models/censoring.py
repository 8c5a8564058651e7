"""Risk by a fixed time under right-censoring, by inverse probability of censoring weights.

Censoring has proportional hazards in the outcome model's terms, with its own baseline and
coefficients in each arm. It is refitted under each replicate's weights.
"""

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array, summing_matrix
from boundfit.core.errors import ConvergenceError, NotEstimableError
from boundfit.data.columns import is_labels
from boundfit.data.follow_up import FollowUp
from boundfit.data.sampling import Sampling
from boundfit.models.basis import orthonormal_basis
from boundfit.models.quasi_newton import maximise

# A unit-variance normal prior on each standardised coefficient keeps the model finite when few are
# censored, and fades as their number grows.
_PRIOR_PRECISION = 1.0
# No more than this share of people may have less than this chance of reaching the horizon.
MOST_LOST, LEAST_PROBABILITY = 0.02, 0.01
_MOST_STEPS = 300


class CensoringWeights:
    """Called with (rows, replicates) weights: 1 / pr(followed this long), or 0 if censored.

    Attributes
    ----------
    at_estimate
        That, at the data's own weights.
    to_horizon
        Each row's chance of escaping censoring until the horizon, whatever became of it.
    """

    def __init__(self, follow_up: FollowUp, design: Array, arm: Array, sampling: Sampling) -> None:
        self.known = follow_up.known
        self.arms = []
        self.to_horizon = np.ones(len(arm))
        for level in np.unique(arm):
            rows = np.flatnonzero(arm == level)
            if self.known[rows].all():
                continue
            if follow_up.time[rows].max() < follow_up.horizon:
                raise NotEstimableError(
                    f"The risk by {follow_up.horizon:g} is not estimable: follow-up in one arm "
                    f"ends at {follow_up.time[rows].max():g}.",
                    "Choose an earlier horizon.",
                )
            model = _Hazards(follow_up, design, rows, sampling)
            self.arms.append(model)
            self.to_horizon[model.rows] = model.to_horizon
        self.at_estimate = self(sampling.row_weights[:, None])[:, 0]

    def __call__(self, weights: Array) -> Array:
        inverse = np.ones_like(weights)
        for arm in self.arms:
            inverse[arm.rows] = arm.inverse_probability(weights[arm.rows].astype(float))
        return inverse

    def influence(self, terms: Array, weights: Array) -> Array:
        """How Σ wᵢ termsᵢ / pr(followed) moves with each weight, as the model is refitted too."""
        influence = terms * self.at_estimate[:, None]
        for arm in self.arms:
            influence[arm.rows] += arm.through_refit(influence[arm.rows], weights[arm.rows, None])
        return influence

    def require_follow_up(self, weights: Array, where: str, covariates: pd.DataFrame) -> None:
        """Among people who cannot reach the horizon only events are seen; no weight mends that."""
        lost = self.to_horizon < LEAST_PROBABILITY
        share = weights @ lost / weights.sum()
        if share > MOST_LOST:
            raise NotEstimableError(
                f"The risk by the horizon is not estimable: {share:.0%} of people{where} had "
                f"almost no chance of being followed so long{most_to_blame(lost, covariates)}.",
                "Choose an earlier horizon, or keep only those who entered early enough to reach "
                "it.",
            )


def most_to_blame(lost: Array, covariates: pd.DataFrame) -> str:
    links = {name: _share_explained(lost, column) for name, column in covariates.items()}
    return f", above all by their {max(links, key=links.__getitem__)!r}" if links else ""


def _share_explained(flag: Array, column: pd.Series) -> float:
    groups = column if is_labels(column) else column.rank(pct=True).round(1)
    return float(pd.Series(flag).groupby(groups, observed=True).transform("mean").var())


class _Hazards:
    """The censoring times of one arm, under proportional hazards for grouped times.

    A person at risk escapes censoring at time k with probability exp(−λ_k risk). This is exact
    when many times tie, as at yearly visits, and tends to Cox's model when none do. At a tied time
    events come first, so that without covariates the weighted risk is Kaplan and Meier's,
    or with competing events Aalen and Johansen's.
    """

    def __init__(self, follow_up: FollowUp, design: Array, rows: Array, sampling: Sampling) -> None:
        time = np.minimum(follow_up.time[rows], follow_up.horizon)
        self.rows = rows = rows[np.lexsort((~follow_up.known[rows], time))]
        time, self.censored = np.sort(time), ~follow_up.known[rows]
        times, tie_starts, self.tie = np.unique(time[self.censored], True, True)
        # The first row at risk at each censoring time, and how many such times each row escaped.
        first_at_risk = np.flatnonzero(self.censored)[tie_starts]
        faced = np.searchsorted(first_at_risk, np.arange(len(rows)), side="right")
        self.escaped = faced - self.censored
        self.by_time = summing_matrix(self.tie, len(times), np.ones(len(self.tie)))
        self.by_last_escape = summing_matrix(self.escaped - 1, len(times), np.ones(len(rows)))
        weights = sampling.row_weights[rows, None]
        self.unit = weights.sum() / sampling.frequency[rows].sum()
        rooted = np.column_stack([np.ones(len(rows)), design[rows]])
        basis = orthonormal_basis(rooted * np.sqrt(weights / weights.mean()))
        self.design = rooted @ basis.transform[:, 1:]
        self.information = weights[self.censored].sum() / self.unit + _PRIOR_PRECISION
        self.start = np.zeros((self.design.shape[1], 1))
        self.start = self._coefficients(weights / self.unit, 1e-7)
        risk = np.exp(self.design @ self.start)
        self.to_horizon = np.exp(-risk[:, 0] * self._baseline(weights, risk).sum())

    def inverse_probability(self, weights: Array) -> Array:
        risk = np.exp(self.design @ self._coefficients(weights / self.unit, 2e-3))
        hazard = risk * self._accumulated(self._baseline(weights, risk))
        return np.exp(np.where(self.censored[:, None], -np.inf, hazard))

    def through_refit(self, terms: Array, weights: Array) -> Array:
        """What each weight adds to Σ wᵢ termsᵢ through the log λ's and the coefficients.

        The information is diagonal in the former, so they are eliminated first.
        """
        design, censored = self.design, self.censored
        risk = np.exp(design @ self.start)
        baseline = self._baseline(weights, risk)
        hazard, total = baseline[self.tie] * risk[censored], risk * self._accumulated(baseline)
        pull = _pull(hazard)
        bend = weights[censored] * pull * (pull + hazard - 1)

        def at_risk(values: Array) -> Array:
            sums = self.by_last_escape @ (weights * risk * values)
            return baseline * np.cumsum(sums[::-1], axis=0)[::-1]

        own = at_risk(np.ones(1)) + self.by_time @ bend
        cross = at_risk(design) + self.by_time @ (bend * design[censored])
        curvature, score = weights * total, -total
        curvature[censored] += bend
        score[censored] += pull
        information = design.T @ (curvature * design) - cross.T @ (cross / own)
        information += _PRIOR_PRECISION * self.unit * np.eye(len(information))
        by_time = at_risk(terms) / own
        slopes = (weights * total * design).T @ terms - cross.T @ by_time
        by_covariate = np.linalg.solve(information, slopes)
        by_time -= cross @ by_covariate / own
        moves = (score * design) @ by_covariate - risk * self._accumulated(baseline * by_time)
        moves[censored] += pull * by_time[self.tie]
        return moves

    def _accumulated(self, baseline: Array) -> Array:
        return np.vstack([np.zeros(baseline.shape[1]), np.cumsum(baseline, axis=0)])[self.escaped]

    def _baseline(self, weights: Array, risk: Array) -> Array:
        """Each λ_k at its best. Its equation is convex, so Newton's method climbs to the root."""
        exposure = weights * risk
        staying = np.cumsum((self.by_last_escape @ exposure)[::-1], axis=0)[::-1]
        weights, risk, leaving = (values[self.censored] for values in (weights, risk, exposure))
        baseline = self.by_time @ weights / (staying + self.by_time @ leaving / 2)
        for _ in range(_MOST_STEPS):
            hazard = baseline[self.tie] * risk
            pull = _pull(hazard)
            slope = self.by_time @ (leaving * pull * (1 - pull - hazard) / hazard) - staying
            step = (baseline * staying - self.by_time @ (weights * pull)) / slope
            baseline += step
            # Convergence is quadratic, so the error left is about the square of this step.
            if not (np.abs(step) > 1e-5 * baseline).any():
                break
        return baseline

    def _coefficients(self, weights: Array, tolerance: float) -> Array:
        root = np.sqrt(self.information)

        def score(weights: Array, position: Array) -> Array:
            coefficients = self.start + position / root
            risk = np.exp(self.design @ coefficients)
            baseline = self._baseline(weights, risk)
            residual = -risk * self._accumulated(baseline)
            residual[self.censored] += _pull(baseline[self.tie] * risk[self.censored])
            return (self.design.T @ (weights * residual) - _PRIOR_PRECISION * coefficients) / root

        origin = np.zeros((len(self.start), weights.shape[1]))
        first = score(weights, origin)
        shifts, lagging = maximise(
            score, weights, first, origin + 1, tolerance, root / 4, _MOST_STEPS
        )
        if len(lagging):
            raise ConvergenceError(
                "The censoring model did not converge, as happens when a covariate such as the "
                "year of entry fixes the end of follow-up.",
                "Choose an earlier horizon, or use fewer terms.",
            )
        return self.start + shifts / root


def _pull(hazard: Array) -> Array:
    """The slope of log(1 − exp(−hazard)) in log(hazard): a censored person's score."""
    hazard = np.clip(hazard, 1e-300, 700)
    return hazard / np.expm1(hazard)
