"""Whether a stated regression lacks something that moves its estimates.

Any model is wrong given enough data, so evidence alone is no failure. It fails if adding what it
lacks moves a mean or a difference by more than half a standard error.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from boundfit.core.arrays import Array
from boundfit.core.designs import dense_part
from boundfit.core.errors import InputError, NotEstimableError, cut_short
from boundfit.data.columns import is_labels, levels_of
from boundfit.data.formula import ModelMatrices
from boundfit.data.parsing import quoted
from boundfit.data.study import Study
from boundfit.inference.small_samples import GlmInfluence
from boundfit.models.features.extended import extended, kept_sparse
from boundfit.models.features.search import STRICT, Residuals
from boundfit.models.outcome.regression import OutcomeModel, feature_search

_WORD = re.compile(r"[\w.]+")
_MATERIAL = 0.5
_MOST_NAMED = 4
_WAY_OUT = "or use covariates= without formula= and family=, which finds its own form."


def require_subgroup_effects(study: Study) -> None:
    """With one coefficient for all subgroups, their effects would differ only by the link."""
    if not study.population.by:
        return
    frame, treatment = study.rows.frame, study.treatment
    treated = kept_sparse(study.formula).matrices(study.rows, treatment.settings).changed
    for name in study.population.by:
        settings = [{name: value} for value in levels_of(frame[name])[:2]]
        moved = kept_sparse(study.formula).matrices(study.rows, settings).changed
        if len(settings) > 1 and not np.isin(moved, treated).any():
            term = f"{quoted(treatment.names[0])} * factor({quoted(name)})"
            raise InputError(
                f"by={name!r} asks for each subgroup's own effect, but the formula gives them all "
                f"one. Write {term} in it."
            )


def lines_and_factors(study: Study, matrices: ModelMatrices) -> Iterator[str]:
    """A note of how the covariates entered, since a code can pass for a number in a formula."""
    kinds: dict[str, list[str]] = {"straight lines": [], "factors": []}
    # Every other row, say, could miss the levels of a column that cycles.
    rows = np.random.default_rng(0).choice(len(study.y), min(len(study.y), 2000), replace=False)
    (dense, first), holding = dense_part(matrices.observed), defaultdict(list)
    for at, text in enumerate(matrices.names):
        for word in set(_WORD.findall(text)) if ":" not in text else ():
            holding[word].append(at)
    for name in study.covariates:
        column, text = study.rows.frame[name], str(name)
        values = (column.cat.codes if is_labels(column) else column).to_numpy()[rows]
        own = holding[text]
        if not _WORD.fullmatch(text):
            word = re.compile(rf"(?<![\w.]){re.escape(text)}(?![\w.])")
            own = [at for at, n in enumerate(matrices.names) if ":" not in n and word.search(n)]
        entered = dense[rows, own[0] - first] if len(own) == 1 and own[0] >= first else values[:0]
        if len(own) == 1 and matrices.names[own[0]] == text:
            entered = values
        if len(np.unique(entered)) > 2:
            if (
                entered is values
                or is_labels(column)
                or np.corrcoef(values, entered)[0, 1] ** 2 > 1 - 2e-9
            ):
                kinds["straight lines"].append(str(name))
        elif is_labels(column) or len(own) >= len(np.unique(values)) - 1 >= 2:
            kinds["factors"].append(str(name))
    if any(kinds.values()):
        yield " ".join(
            f"As {kind}: {cut_short(names, 12)}." for kind, names in kinds.items() if names
        )


def misfit(model: OutcomeModel, odds: Array | None) -> Iterator[str]:
    """A sentence if the model fails. `odds` are the propensity weights ω, as (level, row)."""
    study = model.study
    search, problem = feature_search(study, study.population.by), model.problem
    features = replace(search, focus=study.treatment.names).extend(problem, STRICT)
    means, gradients = _standardised(model)
    influence = GlmInfluence(model.fit, study.rows.sampling)
    errors = np.apply_along_axis(influence.standard_error, -1, _with_differences(model, gradients))
    if features:
        words = lacking(feature.words for feature in features)
        try:
            richer = replace(study, formula=extended(study.formula, features))
            moves = _standardised(OutcomeModel.fitted(richer))[0] - means
        except NotEstimableError:
            yield f"The model lacks {words}. Add what it lacks, {_WAY_OUT}"
            return
        if (size := np.max(np.abs(_with_differences(model, moves)) / errors)) > _MATERIAL:
            yield (
                f"The model lacks {words}, which would move an estimate by {size:.1f} "
                f"standard errors. Add what it lacks, {_WAY_OUT}"
            )
            return
    if odds is not None and (size := _weighted_residuals(model, odds, errors)) > _MATERIAL:
        yield (
            f"Weighting the model's residuals by propensity scores moves an estimate by {size:.1f} "
            f"standard errors, so it lacks curves or interactions. Add some, {_WAY_OUT}"
        )


def lacking(words: Iterable[str]) -> str:
    return cut_short(list(dict.fromkeys(words)), _MOST_NAMED, "; ")


def lack(response: str, words: Sequence[str]) -> list[str]:
    """The doubt, if there is one, about one of several stated models."""
    sentence = (
        f"The model of {response} lacks {lacking(words)}, so the estimates may be biased. The "
        "default model finds its own form."
    )
    return [sentence] if words else []


def _shares(model: OutcomeModel) -> Array:
    """Each row's share of each subgroup of the target."""
    population = model.study.population
    inside = population.member & (population.group == np.arange(len(population.groups))[:, None])
    return inside * population.weights / (inside @ population.weights)[:, None]


def _standardised(model: OutcomeModel) -> tuple[Array, Array]:
    """The means, as (subgroup, level), and their slopes in the fit's coordinates."""
    shares, means, gradients = _shares(model), [], []
    for level in range(len(model.settings)):
        mean = model.mean(model.linear_predictor(level, model.study.population.member))
        slope = model.scale.slope(mean)
        means.append(shares @ mean)
        gradients.append(model.matrices.totals(level, shares * slope) @ model.fit.transform)
    return np.stack(means, axis=1), np.stack(gradients, axis=1)


def _with_differences(model: OutcomeModel, values: Array) -> Array:
    """Along the levels' axis: the means, then each one less the reference's."""
    reference = model.study.treatment.reference
    differences = np.delete(values - values[:, [reference]], reference, axis=1)
    return np.concatenate([values, differences], axis=1)


def _weighted_residuals(model: OutcomeModel, odds: Array, errors: Array) -> float:
    """The largest doubly robust correction of a difference that beats chance, in standard errors.

    It finds many slight faults that share a direction, where no one of them stands out.
    """
    study, fit, population = model.study, model.fit, model.study.population
    residuals, residual = Residuals(fit, study.rows.sampling), np.zeros(len(study.y))
    residual[fit.active] = fit.weights * (study.y[fit.active] - model.mean(fit.eta))
    reference, largest = study.treatment.reference, 0.0
    others = np.delete(np.arange(len(odds)), reference)
    for group in range(len(population.groups)):
        inside = population.group == group
        for position, level in enumerate(others):
            weights = inside * (odds[level] - odds[reference])
            if residuals.test(weights[:, None]).p < STRICT / len(others) / len(population.groups):
                move = weights @ residual / (population.weights @ (inside & population.member))
                largest = max(largest, abs(move) / errors[group, len(odds) + position])
    return largest
