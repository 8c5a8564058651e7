"""`interference_effects`: direct, spillover and overall effects, in groups or on a network."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boundfit.api.assembly import describe_rows, treatment_facts
from boundfit.api.suiting import planned, suited
from boundfit.core.arguments import flag, one_of, refuse_together, whole_number
from boundfit.core.errors import InputError, NotEstimableError
from boundfit.core.families import read_family
from boundfit.data.codes import code_notes
from boundfit.data.columns import require_frame
from boundfit.data.layout import filled_rows
from boundfit.data.roles import Request
from boundfit.data.study import as_analysed
from boundfit.estimators.interference.automodel import METHODS
from boundfit.estimators.interference.designs import fit_groups, fit_network
from boundfit.estimators.interference.group_effects import GroupEstimator
from boundfit.estimators.interference.inputs import Community, read_sample
from boundfit.estimators.interference.network_effects import NetworkEstimator
from boundfit.estimators.interference.networks import read_network
from boundfit.estimators.interference.policies import Policies
from boundfit.estimators.interference.structure import Design
from boundfit.inference.resampling import Inference
from boundfit.limits.assumption import Assumption, read_assumption
from boundfit.presentation.description import Description
from boundfit.results.interference import InterferenceEffects

MAX_CHAINS = 100_000
_GROUP_REPLICATES = 2000


def interference_effects(
    data: pd.DataFrame,
    *,
    treatment: Any,
    outcome: Any,
    covariates: Any = None,
    group: Any = None,
    network: Any = None,
    id: Any = None,
    mediator: Any = None,
    share: Any = 0.5,
    reference_share: float = 0.0,
    bounds: Any = None,
    reference: Any = None,
    event: Any = None,
    threshold: float | None = None,
    outcome_range: Any = None,
    family: Any = None,
    exposure: str | None = None,
    interaction: bool | None = None,
    peer_covariates: Any = None,
    method: str | None = None,
    n_chains: int | None = None,
    weights: Any = None,
    missing: str = "raise",
    n_boot: int | None = None,
    conf_level: float = 0.95,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> InterferenceEffects:
    """Estimate direct, spillover and overall effects when people affect each other.

    Let m(x, α) be the mean outcome of a person whose treatment is set to x while each of the others
    is treated with probability α, and m(α) = α m(1, α) + (1 − α) m(0, α). The direct effect is
    m(1, α) − m(0, α), the spillover m(0, α) − m(0, α₀), and the overall effect m(α) − m(α₀).

    Parameters
    ----------
    data
        One row for each person.
    treatment
        A column with two values.
    outcome
        The outcome's column.
    covariates
        The columns to adjust for, both a person's own and their contacts'.
    group
        A column of independent groups, such as households, of any sizes. People affect only their
        own group, and whole groups are resampled. Give this or `network`.
    network
        Who is tied to whom: a networkx graph, a frame with one row for each tie, or a sparse
        adjacency matrix whose rows are in the order of `data`.
    id
        The column that holds the network's node names; by default, the index of `data`.
    mediator
        A binary or continuous column that carries all of the effect of a person's own treatment.
        The effects then come from the front-door formula, which allows hidden confounding of each
        person's own treatment and outcome.
    share
        α, the probability of treatment under the policy; or several.
    reference_share
        α₀, that of the policy to compare with.
    bounds
        For groups: Γ, a pair (Λ_L, Λ_H), or any limits from `elicit`. They are on all members'
        unmeasured confounders together.
    reference
        The treatment's value that means untreated; by default, the lower one.
    event
        The outcome's label that counts, if it has labels.
    threshold
        Analyse the risk that the outcome is above this value.
    outcome_range
        For groups: the least and the most that the outcome could be.
    family
        For groups: "binomial", "poisson", "gaussian", "gamma" or a statsmodels family. By default
        the model is logistic for a binary outcome, linear for one with negative values, and
        otherwise log-linear; and it finds its own curves and interactions, which naming `family`
        or `exposure` turns off. On a network it is "binomial" (auto-logistic) for a binary outcome,
        and otherwise "gaussian" (auto-Gaussian).
    exposure
        How contacts' treatments and covariates enter the models: as a "share" (their mean, the
        default for groups) or a "count" (their sum, the default on a network).
    interaction
        Whether the effect of a person's own treatment varies with their exposure, on the model's
        scale. By default it does in groups, and does not on a network.
    peer_covariates
        The contacts' columns to adjust for, if not `covariates`; an empty list for none.
    method
        On a network: "pseudo-likelihood" (the default), or "coding", which fits only a set of
        people with no ties among them and is less precise.
    n_chains
        On a network: the number of independent simulations. More of them lessen the simulation
        error. By default there are 51,200 divided by the number of people, and at least 16.
    weights
        For groups: the column of sampling weights. One of 0 still counts as a contact.
    missing
        "raise", or for groups "drop": a person with no outcome then still counts as a contact, and
        a group in which any other value is missing is left out whole.
    n_boot
        The number of bootstrap replicates; 0 for no intervals. For groups the default is 2,000. On
        a network the default is the neighbour sandwich, and a number asks for a parametric
        bootstrap instead.
    conf_level
        The intervals' level.
    seed
        Makes the simulations and the intervals repeatable.
    n_jobs
        The number of cores to use; by default, all of them for a large job.
    progress
        Whether to show a progress bar; by default, for a long job only.

    Examples
    --------
    >>> fit = interference_effects(
    ...     df, treatment="vaccine", outcome="flu", covariates="age", group="household", bounds=1.5
    ... )  # doctest: +SKIP
    >>> fit.tidy()  # doctest: +SKIP
    """
    filled = filled_rows(data := require_frame(data))
    data = data if filled.all() else require_frame(data[filled])
    grouped = _check_design(group, network, id, method, n_chains, bounds, outcome_range)
    refuse_together("one network is not a sample of its people.", network=network, weights=weights)
    refuse_together(
        "the front-door formula already allows for hidden confounding of a person's treatment.",
        mediator=mediator,
        bounds=bounds,
    )
    policies = Policies.checked(share, reference_share)
    replicates = (_GROUP_REPLICATES if grouped else 0) if n_boot is None else n_boot
    inference = Inference.checked(replicates, conf_level, seed, n_jobs, progress)
    stated = family is not None or exposure is not None
    if exposure is None:
        exposure = "share" if grouped else "count"
    interaction = None if interaction is None else flag(interaction, "interaction")
    model: dict[str, Any] = {
        "as_share": one_of(exposure, "exposure", ("share", "count")) == "share",
        "interaction": grouped if interaction is None else bool(interaction),
        "inference": inference,
    }
    request = Request(
        treatment=treatment,
        outcome=outcome,
        covariates=covariates,
        mediator=mediator,
        family=read_family(family),
        reference=reference,
        event=event,
        threshold=threshold,
        outcome_range=outcome_range,
        unbounded=bounds is None,
        weights=weights,
        cluster=group,
        missing=missing,
    )
    sample = read_sample(data, request, peer_covariates)
    assumption = _group_assumption(bounds, sample, inference)
    if assumption.gamma is not None:
        model["inference"] = planned(inference, assumption, sample.outcome)
    estimator: GroupEstimator | NetworkEstimator
    if grouped:
        try:
            estimator = fit_groups(sample, stated=stated, **model)
        except NotEstimableError as error:
            if len(sample.known) == len(data):
                raise
            raise NotEstimableError(
                f"{error} Only {len(sample.known):,} of {len(data):,} rows are left, since a "
                "missing treatment or covariate drops its whole group. Impute those values."
            ) from None
        if assumption.gamma is not None:
            estimator.require_in_range(policies)
        design = Design.of_groups(estimator, exposure)
    else:
        read = read_network(network, data, id)
        method = METHODS[0] if method is None else one_of(method, "method", METHODS)
        chains = None if n_chains is None else whole_number(n_chains, "n_chains", 2, MAX_CHAINS)
        estimator = fit_network(
            sample, read.ties, method=method, chains=chains, intervals=n_boot != 0, **model
        )
        design = Design.of_network(estimator, exposure, method, read.weighted)
    effects = estimator.effects(policies)
    about = replace(_describe(sample, estimator), linearised=effects.linear)
    return InterferenceEffects(about, assumption, design, estimator, policies, effects)


def _check_design(
    group: Any, network: Any, id: Any, method: Any, n_chains: Any, bounds: Any, outcome_range: Any
) -> bool:
    """Whether the people are in groups. An option of the other design is refused."""
    refuse_together("people are in groups or in one network.", group=group, network=network)
    if group is None and network is None:
        raise InputError(
            "Say who can affect whom, with group= (a column of households, say) or network=."
        )
    for name, value in {"id": id, "method": method, "n_chains": n_chains}.items():
        refuse_together(f"{name}= is only for a network.", group=group, **{name: value})
    for name, value in {"bounds": bounds, "outcome_range": outcome_range}.items():
        refuse_together(
            "bounds need independent groups. On a network, mediator= allows hidden confounding.",
            network=network,
            **{name: value},
        )
    return group is not None


def _group_assumption(bounds: Any, sample: Community, inference: Inference) -> Assumption:
    analysed = as_analysed(sample.outcome, sample.treatment, sample.covariates)
    assumption = read_assumption(bounds, analysed, 0, inference.seed)
    if assumption.origin == "estimated":
        raise InputError(
            "This Γ was estimated for one person's own confounder, but in groups Γ must cover all "
            f"members' confounders together. If you judge that it does, pass the number: "
            f"bounds={assumption.gamma:.3g}."
        )
    return suited(assumption, sample.outcome)


def _describe(sample: Community, estimator: GroupEstimator | NetworkEstimator) -> Description:
    return describe_rows(
        sample.rows,
        sample.outcome,
        estimator.inference,
        **treatment_facts(sample.treatment),
        model=next(iter(estimator.regressions.values())).scale.description,
        covariates=tuple(map(str, sample.covariates)),
        doubts=estimator.doubts if isinstance(estimator, GroupEstimator) else (),
        sizes=(tuple(np.bincount(sample.arm[sample.known], minlength=2).tolist()),),
        notes=tuple(code_notes(sample.rows.frame)),
    )
