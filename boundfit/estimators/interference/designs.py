"""Fit the models of each design, and hand back what can estimate the effects of any policy."""

from functools import partial

import numpy as np
from scipy import sparse

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, NotEstimableError
from boundfit.core.families import FAMILIES
from boundfit.estimators.interference.automodel import AutoModel, with_variance
from boundfit.estimators.interference.flexible import (
    TermMaker,
    choose_bends,
    lacking_in_groups,
    with_features,
)
from boundfit.estimators.interference.group_effects import GroupEstimator
from boundfit.estimators.interference.inputs import Community
from boundfit.estimators.interference.network_effects import (
    FrontDoor,
    NetworkEstimator,
    default_chains,
)
from boundfit.estimators.interference.people import People
from boundfit.estimators.interference.regression import (
    Regression,
    fit_regression,
    mediated_terms,
    treatment_terms,
)
from boundfit.estimators.misfit import lack
from boundfit.inference.resampling import Inference
from boundfit.models.outcome.regression import Scale, choose_scale


def fit_groups(
    sample: Community,
    *,
    as_share: bool,
    interaction: bool,
    stated: bool,
    inference: Inference,
) -> GroupEstimator:
    sampling = sample.rows.sampling
    groups = sampling.cluster
    assert groups is not None

    def sum_over_others(values: Array) -> Array:
        return np.bincount(groups, values)[groups] - values

    people = sample.people(sum_over_others, as_share)
    if not people.degree.any():
        raise NotEstimableError(
            "Every group has one person, so nobody affects anybody else. Check that group= names "
            "the households or classes, and not the people."
        )
    treatment, outcome = str(sample.treatment.names[0]), str(sample.outcome.name)
    own = partial(treatment_terms, name=treatment, interaction=interaction)
    regressed: dict[str, tuple[TermMaker, Array, Scale]] = {
        outcome: (own, people.outcome, choose_scale(sample.outcome, sample.y, sample.family))
    }
    if sample.mediator_name is not None:
        mediator = str(sample.mediator_name)
        through = partial(mediated_terms, treatment=treatment, mediator=mediator)
        regressed = {
            outcome: (through, *regressed[outcome][1:]),
            mediator: (own, *sample.mediator()),
        }

    def fitted(people: People, name: str) -> Regression:
        terms, y, scale = regressed[name]
        weights = sampling.row_weights
        return fit_regression(
            people, terms(people), y, scale, weights * ~np.isnan(y), name, weights > 0
        )

    # The plain models go first, since their errors name what the data lack.
    models = [fitted(people, name) for name in reversed(regressed)][::-1]
    doubts = []
    if stated:
        for name, parts in regressed.items():
            doubts += lack(name, lacking_in_groups(people, *parts, sampling, treatment))
    else:
        people = choose_bends(people, *regressed[outcome], sampling)
        models = [
            fitted(with_features(people, *parts, sampling, treatment, len(regressed) == 1), name)
            for name, parts in regressed.items()
        ]
    span = sample.outcome.range
    return GroupEstimator(people, sampling, tuple(models), span, inference, tuple(doubts))


def fit_network(
    sample: Community,
    ties: sparse.csr_array,
    *,
    as_share: bool,
    interaction: bool,
    method: str,
    chains: int | None,
    inference: Inference,
    intervals: bool,
) -> NetworkEstimator:
    people = sample.people(ties.dot, as_share)
    treatment, outcome = str(sample.treatment.names[0]), str(sample.outcome.name)
    terms = treatment_terms(people, treatment, interaction)
    scale = _network_scale(sample)
    chains = chains or default_chains(len(people.outcome))
    if sample.mediator_name is None:
        auto = AutoModel.fit(outcome, people.outcome, scale, people, terms, ties, method)
        return NetworkEstimator(auto, None, chains, inference, intervals)
    mediator = str(sample.mediator_name)
    auto = AutoModel.fit(mediator, *sample.mediator(), people, terms, ties, method)
    terms = mediated_terms(people, treatment, mediator)
    of_outcome = fit_regression(people, terms, people.outcome, scale, sample.known, outcome)
    logistic = Scale(FAMILIES["binomial"])
    of_treatment = fit_regression(people, {}, people.treated, logistic, sample.known, treatment)
    door = FrontDoor(with_variance(of_outcome), with_variance(of_treatment))
    return NetworkEstimator(auto, door, chains, inference, intervals)


def _network_scale(sample: Community) -> Scale:
    allowed = ["binomial", "gaussian"] if sample.outcome.kind == "binary" else ["gaussian"]
    chosen = sample.family or FAMILIES[allowed[0]]
    if chosen not in [FAMILIES[name] for name in allowed]:
        raise InputError(
            'On a network, family must be "binomial" (auto-logistic) for an outcome with two '
            f'values, or "gaussian" (auto-Gaussian), not {chosen.description}. Leave it out, or '
            "analyse an event with threshold=."
        )
    return Scale(chosen)
