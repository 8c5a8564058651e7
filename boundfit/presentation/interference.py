"""The summary and the plot of direct, spillover and overall effects."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Protocol

import pandas as pd

from boundfit.core.pages import PlotData, Summary
from boundfit.core.text import number
from boundfit.estimators.interference.structure import Design
from boundfit.limits.assumption import Assumption
from boundfit.limits.limit import TREATMENT_ODDS, Limit
from boundfit.limits.methods import Method
from boundfit.presentation.description import Description
from boundfit.presentation.estimates import EstimateColumns, repeated
from boundfit.presentation.phrases import (
    bounds_name,
    enumerated,
    limited,
    limits_phrase,
    measure,
    narrowest,
    outcome_phrase,
    question,
    term_name,
)

_MOST_SHARES_SHOWN = 5
_MOST_COVARIATES_SHOWN = 8
# Extrapolation is worth a note when it concerns more than this part of the population.
_EXTRAPOLATED = 0.1


class PoliciesView(Protocol):
    @property
    def description(self) -> Description: ...
    @property
    def assumption(self) -> Assumption: ...

    @property
    def design(self) -> Design: ...
    @property
    def gamma(self) -> float | None: ...
    @property
    def shares(self) -> tuple[float, ...]: ...
    @property
    def reference_share(self) -> float: ...
    @property
    def unsupported_shares(self) -> tuple[float, ...]: ...
    @property
    def models(self) -> dict[str, str]: ...
    def tidy(self) -> pd.DataFrame: ...
    def means(self) -> pd.DataFrame: ...
    def coefficients(self) -> pd.DataFrame: ...


def summarise(result: PoliciesView) -> Summary:
    """The question, the design, the models, the numbers and what they mean."""
    about, effects = result.description, result.tidy()
    facts = [("Design", _design(result)), ("Model", _models(result)), ("Assumed", _assumed(result))]
    facts += [("Check", doubt) for doubt in about.doubts]
    tables = [
        _table(result, effects[effects["share"] == share], share)
        for share in result.shares[:_MOST_SHARES_SHOWN]
    ]
    rest = len(result.shares) - _MOST_SHARES_SHOWN
    meaning = (
        "Direct: being treated oneself, with the others at that share. Spillover: the others' "
        "treatment, for someone untreated. Overall: the whole policy."
    )
    closing = [f"... and {rest} more shares; tidy() holds them all."] * (rest > 0)
    closing += [f"{meaning} {_uncertainty(result)}".strip(), *_cautions(result), *about.notes]
    return Summary(question(about), facts, [], tables, closing)


def _percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def _design(result: PoliciesView) -> str:
    about, design = result.description, result.design
    fewest, mean, most = design.contacts
    if design.groups is None:
        degrees = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,} (mean {mean:.1f})"
        weights = "; the ties' weights are not used" if design.weighted else ""
        return f"one network of {design.ties:,} ties, {degrees} a person{weights}"
    sizes = f"{most + 1:,}" if fewest == most else f"{fewest + 1:,} to {most + 1:,}"
    parts = [f"{design.groups:,} groups by {about.design['cluster']}, of {sizes} people"]
    if "weights" in about.design:
        parts.append(f"sampling weights {about.design['weights']}")
    if about.missing:
        lacking = ", ".join(f"{name} {count:,}" for name, count in about.missing.items())
        parts.append(f"{about.n:,} of {about.n_given:,} rows used (missing: {lacking})")
    if design.unmeasured:
        lack = " or weight" * ("weights" in about.design)
        parts.append(f"{design.unmeasured:,} people with no outcome{lack} still count as contacts")
    return "; ".join(parts)


def _models(result: PoliciesView) -> str:
    about, design = result.description, result.design
    outcome, *others = result.models
    # The first model is the one that the treatment enters.
    first = others[0] if others else outcome
    kind = result.models[first]
    exposure = "share" if design.exposure == "share" else "number"
    terms = f"own {about.treatment[0]} and the {exposure} of contacts treated"
    coefficients = result.coefficients().set_index("model").loc[[first]]
    if design.bends:
        terms += f", curved ({enumerated(design.bends)})"
    if coefficients["term"].str.startswith(f"{about.treatment[0]} ×").any():
        terms += ", with their product"
    if design.method:
        kind = f"auto-{'Gaussian' if kind == 'linear' else kind} by {design.method}"
        theta = coefficients.iloc[-1]
        terms += (
            f"; dependence between contacts θ = {number(theta['estimate'])} "
            f"(standard error {number(theta['std_error'], 2)})"
        )
    text = f"{kind}, {first} on {terms}"
    if others:
        text += f"; {result.models[outcome]}, {outcome} on {first}, both of those and all products"
    covariates = list(about.covariates[:_MOST_COVARIATES_SHOWN])
    if rest := len(about.covariates) - len(covariates):
        covariates.append(f"{rest:,} more")
    return text + (f"; adjusted for {', '.join(covariates)}" if covariates else "")


def _assumed(result: PoliciesView) -> str:
    about = result.description
    reach = "their own group" if result.design.groups else "others only along the ties"
    text = f"people affect {'only ' if result.design.groups else ''}{reach}; "
    if len(result.models) > 1:
        mediator = list(result.models)[1]
        return text + (
            f"own {about.treatment[0]} acts only through own {mediator}; unmeasured confounders "
            f"act only on one person's {about.treatment[0]} and {about.outcome}"
        )
    if result.gamma is None:
        return text + "no unmeasured confounding"
    personal = limited(result.assumption.sizes, partial(_in_groups, about), named=False)
    return text + f"all members' unmeasured confounders together change {personal}"


def _in_groups(about: Description, limit: Limit) -> str:
    if limit is TREATMENT_ODDS:
        return "the odds of any one pattern of treatment in the group against another"
    return limit.changes(measure(about)).replace("the ", "a person's ", 1)


def _table(result: PoliciesView, effects: pd.DataFrame, share: float) -> list[list[str]]:
    about, bounded = result.description, result.gamma is not None
    layout = EstimateColumns(
        None if effects["conf_low"].isna().all() else about.conf_level, bounded
    )
    simulated = bool(result.design.chains)
    policy = f"{_percent(share)} treated vs {_percent(result.reference_share)}"
    rows = [layout.header(f"{term_name(about, 'difference')}, {policy}")]
    rows[0] += ["simulation error"] * simulated
    for term, methods in effects.groupby("term", sort=False):
        for row in methods.to_dict("records"):
            method = Method(row["method"])
            label = f"{term}" + f", {method.label}" * bounded
            rows.append(layout.line(label, row, repeated(method.is_point)))
            rows[-1] += [number(row["simulation_error"], 1)] if simulated else []
    return rows


def _uncertainty(result: PoliciesView) -> str:
    about, design = result.description, result.design
    if result.tidy()["conf_low"].isna().all():
        return ""
    if design.groups:
        source = "a linearised bootstrap" if about.linearised else f"{about.n_boot:,} resamplings"
        return f"Intervals are from {source} of whole groups."
    source = (
        f"{about.n_boot:,} simulations of the fitted network"
        if about.n_boot
        else "the neighbour sandwich"
    )
    return (
        f"Intervals are from {source}, for these people and ties. They leave out the simulation "
        f"error of n_chains={design.chains}."
    )


def _cautions(result: PoliciesView) -> Iterator[str]:
    means = result.means()
    worst = means.loc[means["extrapolated"].idxmax()]
    if worst["extrapolated"] > _EXTRAPOLATED:
        yield (
            f"Caution: with {_percent(worst['share'])} treated, {worst['extrapolated']:.0%} of "
            "people would have fewer or more treated contacts than anybody in the data, so that "
            "part rests on the model's form alone."
        )
    if unsupported := result.unsupported_shares:
        yield (
            f"Caution: outcomes depend on neighbours' outcomes, and this network was seen only "
            f"with {result.design.treated:.0%} treated. Effects that involve "
            f"{enumerated([*map(_percent, unsupported)], 4)} treated are an extrapolation that the "
            "data cannot support. Under real contagion, which spreads over time and can die out, "
            "they can lie far outside these intervals."
        )


def policy_plot(result: PoliciesView, terms: Sequence[str]) -> PlotData:
    """The effects against the share treated, with their intervals and any sharp bounds."""
    about, rows = result.description, result.tidy()
    labels = {"bounds": "", "interval": ""}
    if result.gamma is not None:
        method, assumption = narrowest(rows["method"]), result.assumption
        rows = rows[rows["method"] == method]
        labels["bounds"] = f"{bounds_name(method, assumption)}, {limits_phrase(assumption)}"
    if rows["conf_low"].notna().any():
        labels["interval"] = f"{_percent(about.conf_level)} interval"
    marks = {"bounds": "the inner ranges", "interval": "the outer ones"}
    shown = [f"{mark} the {labels[name]}" for name, mark in marks.items() if labels[name]]
    labels |= {
        "x": f"Share treated (against {_percent(result.reference_share)})",
        "y": f"Difference in {outcome_phrase(about)}",
        "caption": f"{'; '.join(['Lines show the estimates', *shown])}.",
    }
    labels["caption"] = " ".join([labels["caption"], *_cautions(result)])
    rows = rows[rows["term"].isin(terms)].rename(columns={"term": "series"})
    return PlotData("interference", labels, {"curves": rows.reset_index(drop=True)}, 0.0)
