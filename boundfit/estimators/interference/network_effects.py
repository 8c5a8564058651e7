"""G-computation on one network, with intervals by the delta method or a parametric bootstrap.

Each chain draws everybody's treatment from the policy, and gives every person's mean with their
own treatment set to 0 and to 1. Chains are independent, so their spread is the simulation error.
All shares, and all alternative coefficients, reuse the same random numbers.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import stdtrit

from boundfit.core.arrays import Array
from boundfit.core.parallel import run_tasks
from boundfit.estimators.interference.automodel import AutoModel, Moments, NetworkFit, Schedule
from boundfit.estimators.interference.delta import DeltaMethod, Effect, Reach
from boundfit.estimators.interference.people import People
from boundfit.estimators.interference.policies import Effects, Policies
from boundfit.estimators.interference.regression import Regression, mediated_line
from boundfit.inference.resampling import Inference
from boundfit.limits.methods import Method

LEAST_CHAINS = 16
# People times chains, for the estimate and for its slopes, which need less precision.
_ESTIMATE_SIZE = 51_200
_SLOPE_SIZE = 1_600
# People times chains times alternatives in one task, which keeps memory near 200 MB.
_TASK_SIZE = 2**21
_REFITS_IN_A_TASK = 32
_PILOT, _CHAINS, _REFITS, _NORMALS = range(4)


@dataclass(frozen=True)
class FrontDoor:
    """The regressions that carry a mediator's auto-model through to the outcome."""

    outcome: NetworkFit
    treatment: NetworkFit


class _Task(NamedTuple):
    """Some chains at one share, under one set of alternative coefficients for each model."""

    share: float
    schedule: Schedule | None
    batch: int
    chains: int
    coefficients: list[Array]


def default_chains(people: int) -> int:
    return max(LEAST_CHAINS, _ESTIMATE_SIZE // people)


@dataclass(frozen=True)
class NetworkEstimator:
    """`inference.n_boot` is 0 for the delta method, and `intervals` is False for neither."""

    auto: AutoModel
    front_door: FrontDoor | None
    chains: int
    inference: Inference
    intervals: bool

    @property
    def models(self) -> list[NetworkFit]:
        door = self.front_door
        return [self.auto.fitted, *([door.outcome, door.treatment] if door else [])]

    @property
    def people(self) -> People:
        return self.auto.people

    @property
    def regressions(self) -> dict[str, Regression]:
        """The outcome's first, then any mediator's and the treatment's."""
        auto, *others = (model.regression for model in self.models)
        return {model.of: model for model in [*others[:1], auto, *others[1:]]}

    @property
    def standard_errors(self) -> dict[str, Array]:
        return {model.regression.of: np.linalg.norm(model.root, axis=1) for model in self.models}

    def effects(self, policies: Policies) -> Effects:
        schedules = {share: self._schedule(share) for share in policies.distinct}
        centre = [model.regression.coefficients for model in self.models]
        means = self._means(schedules, centre, self.chains)[..., 0]
        by_chain = policies.contrasts(means)
        estimate = by_chain.mean(axis=-1)
        noise = by_chain.std(axis=-1, ddof=1) / np.sqrt(self.chains)
        noise[noise < 1e-9 * np.abs(estimate)] = 0
        effect = partial(self._alternatives, policies, schedules)
        if not self.intervals:
            reach = Reach(*np.full((3, *estimate.shape), np.nan))
        elif self.inference.n_boot:
            reach = self._bootstrap(effect)
        else:
            reach = DeltaMethod(self.auto, self.models[1:], effect).reach(self.inference.conf_level)
        most = 1 if self.models[bool(self.front_door)].variance is None else np.inf
        columns = {
            "estimate": estimate,
            "lower": estimate,
            "upper": estimate,
            "conf_low": np.maximum(estimate - reach.below, -most),
            "conf_high": np.minimum(estimate + reach.above, most),
            "std_error": reach.error,
            "simulation_error": noise,
        }
        method = Method.FRONT_DOOR if self.front_door else Method.UNCONFOUNDED
        return Effects(means.mean(axis=-1), {method: columns})

    def _bootstrap(self, effect: Effect) -> Reach:
        """Refit the auto-model to simulated networks. Plain regressions get normal draws."""
        n_boot = self.inference.n_boot
        counts = _pieces(n_boot, _REFITS_IN_A_TASK)
        refits = run_tasks(
            NetworkEstimator._refit,
            self,
            list(enumerate(counts)),
            n_jobs=self.inference.n_jobs,
            large=n_boot * len(self.auto.response) > 10**7,
            progress=self.inference.progress,
            label="Bootstrap",
            sizes=counts,
        )
        rng = self._rng(_NORMALS)
        others = [
            model.regression.coefficients
            + model.root @ rng.standard_normal((model.root.shape[1], n_boot))
            for model in self.models[1:]
        ]
        error = effect([np.hstack(refits), *others]).std(axis=-1, ddof=1)
        reach = error * stdtrit(n_boot - 1, (1 + self.inference.conf_level) / 2)
        return Reach(error, reach, reach)

    def _refit(self, task: tuple[int, int]) -> Array:
        index, count = task
        return self.auto.refits(count, self._rng(_REFITS, index))

    def _rng(self, *key: int) -> np.random.Generator:
        seed = np.random.SeedSequence(self.inference.seed, spawn_key=key)
        return np.random.Generator(np.random.SFC64(seed))

    @property
    def _few_chains(self) -> int:
        return -(-_SLOPE_SIZE // len(self.auto.response))

    def _assign(self, share: float, chains: int, rng: np.random.Generator) -> Array:
        return (rng.random((len(self.auto.response), chains, 1)) < share).astype(float)

    def _schedule(self, share: float) -> Schedule | None:
        if self.auto.gaussian:
            return None
        rng = self._rng(_PILOT)
        assigned = self._assign(share, self._few_chains, rng)
        return self.auto.schedule(assigned, rng, f"at share={share:g}")

    def _alternatives(
        self, policies: Policies, schedules: dict[float, Schedule | None], coefficients: list[Array]
    ) -> Array:
        """The effects under other coefficients, as (share, term, alternative)."""
        return policies.contrasts(self._means(schedules, coefficients, self._few_chains).mean(2))

    def _means(
        self, schedules: dict[float, Schedule | None], coefficients: list[Array], chains: int
    ) -> Array:
        """m(x, α), as (α, x, chain, alternative)."""
        people, alternatives = len(self.auto.response), coefficients[0].shape[1]
        room = max(_TASK_SIZE // people // (4 if self.auto.gaussian else 1), 2)
        batches = _pieces(chains, room)
        width = max(room // batches[0], 1)
        starts = range(0, alternatives, width)
        tasks = [
            _Task(share, schedule, batch, count, [c[:, at : at + width] for c in coefficients])
            for share, schedule in schedules.items()
            for batch, count in enumerate(batches)
            for at in starts
        ]
        done = iter(
            run_tasks(
                NetworkEstimator._run,
                self,
                tasks,
                n_jobs=self.inference.n_jobs,
                large=people * chains * alternatives > _TASK_SIZE / 4,
                progress=self.inference.progress,
                label="G-computation",
            )
        )
        return np.array(
            [np.block([[next(done) for _ in starts] for _ in batches]) for _ in schedules]
        )

    def _run(self, task: _Task) -> Array:
        rng = self._rng(_CHAINS, task.batch)
        own, *others = task.coefficients
        assigned = self._assign(task.share, task.chains, rng)
        if task.schedule is not None:
            moments = self.auto.logistic_moments(own, assigned, task.schedule, rng)
        else:
            # Without a mediator all is linear in each treatment, so its probability is enough.
            assigned = assigned if self.front_door else np.full_like(assigned, task.share)
            moments = self.auto.gaussian_moments(own, assigned, rng)
        if self.front_door is None:
            return np.array([mean.mean(axis=0, dtype=float) for mean in moments[:2]])
        return _through_mediator(self.front_door, moments, self.auto.exposure(assigned), *others)


def _through_mediator(
    door: FrontDoor, mediator: Moments, exposure: Array, of_outcome: Array, of_treatment: Array
) -> Array:
    """The mean of Σ_a′ p(a′ | C) E[Y | a′, e, M, C], with M drawn under each own treatment."""
    outcome, treatment = door.outcome.regression, door.treatment.regression
    propensity = treatment.predict(treatment.base(of_treatment))[:, None]
    base = outcome.base(of_outcome)[:, None]
    totals = np.zeros((2, *mediator.treated.shape[1:]))
    for natural, chance in enumerate((1 - propensity, propensity)):
        intercept, slope = mediated_line(outcome.slopes(of_outcome), natural, exposure)
        intercept = intercept + base
        if mediator.variance is None:
            without, with_ = (outcome.predict(intercept + slope * value) for value in (0, 1))
            risks = [without + mean * (with_ - without) for mean in mediator[:2]]
        else:
            nodes, weights = hermegauss(1 if outcome.fit.family.name == "gaussian" else 12)
            spread = np.sqrt(mediator.variance)
            risks = [
                sum(
                    weight * outcome.predict(intercept + slope * (mean + spread * node))
                    for node, weight in zip(nodes, weights / weights.sum(), strict=True)
                )
                for mean in mediator[:2]
            ]
        totals += [(chance * risk).mean(axis=0) for risk in risks]
    return totals


def _pieces(total: int, most: int) -> list[int]:
    return [min(most, total - done) for done in range(0, total, most)]
