"""The summary and the plot of direct, spillover and overall effects."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from boundfit.display.canvas import BLUE, GREEN, GREY, VERMILION, axes_or_new, literal
from boundfit.display.phrases import (
    METHODS,
    enumerated,
    factor,
    measure,
    outcome_phrase,
    question,
    term_name,
)
from boundfit.display.text import number, paragraph, table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from boundfit.results.interference import InterferenceEffects

_STYLES = {"direct": (BLUE, "o"), "spillover": (VERMILION, "s"), "overall": (GREEN, "D")}
_MOST_SHARES_SHOWN = 5
_MOST_COVARIATES_SHOWN = 8
# Extrapolation is worth a note when it concerns more than this part of the population.
_EXTRAPOLATED = 0.1


def summary(result: "InterferenceEffects") -> str:
    """The question, the design, the models, the numbers and what they mean."""
    lines = [
        paragraph(question(result.about)),
        paragraph(_design(result), "Design:"),
        paragraph(_models(result), "Model:"),
        paragraph(_assumed(result), "Assumed:"),
        *(paragraph(doubt, "Check:") for doubt in result.about.doubts),
    ]
    effects = result.tidy()
    for share in result.shares[:_MOST_SHARES_SHOWN]:
        heading = f"With {_percent(share)} treated, against {_percent(result.reference_share)}:"
        lines += ["", heading, _table(result, effects[effects["share"] == share])]
    if (rest := len(result.shares) - _MOST_SHARES_SHOWN) > 0:
        lines.append(f"... and {rest} more shares; tidy() holds them all.")
    meaning = (
        "Direct: being treated oneself, with the others at that share. Spillover: the others' "
        "treatment, for someone untreated. Overall: the whole policy."
    )
    notes = [meaning, _uncertainty(result), *_cautions(result), *result.about.notes]
    return "\n".join([*lines, "", *(paragraph(note) for note in notes if note)])


def _percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def _design(result: "InterferenceEffects") -> str:
    about, design = result.about, result.design
    fewest, mean, most = design.contacts
    if design.groups is None:
        degrees = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,} (mean {mean:.1f})"
        weights = "; the ties' weights are not used" if design.weighted else ""
        return f"one network of {design.ties:,} ties, {degrees} a person{weights}"
    sizes = f"{most + 1:,}" if fewest == most else f"{fewest + 1:,} to {most + 1:,}"
    parts = [f"{design.groups:,} groups by {about.design['cluster']}, of {sizes} people"]
    if about.missing:
        lacking = ", ".join(f"{name} {count:,}" for name, count in about.missing.items())
        parts.append(f"{about.n:,} of {about.n_given:,} rows used (missing: {lacking})")
    if design.unmeasured:
        parts.append(f"{design.unmeasured:,} people with no outcome still count as contacts")
    return "; ".join(parts)


def _models(result: "InterferenceEffects") -> str:
    about, design = result.about, result.design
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


def _assumed(result: "InterferenceEffects") -> str:
    about = result.about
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
    return text + (
        f"all members' unmeasured confounders together change a person's {measure(about)} by at "
        f"most {factor(result.gamma)}-fold"
    )


def _table(result: "InterferenceEffects", effects: pd.DataFrame) -> str:
    level = _percent(result.about.conf_level)
    headings = {"conf_low": f"{level} low", "lower": "lower", "estimate": "estimate"}
    headings |= {"upper": "upper", "conf_high": f"{level} high"}
    if result.gamma is None:
        del headings["lower"], headings["upper"]
    if effects["conf_low"].isna().all():
        del headings["conf_low"], headings["conf_high"]
    if result.design.chains:
        headings["simulation_error"] = "simulation error"
    rows = [[term_name(result.about, "difference"), *headings.values()]]
    for term, methods in effects.groupby("term", sort=False):
        if result.gamma is not None:
            rows.append([f"  {term}", *[""] * len(headings)])
        for effect in methods.to_dict("records"):
            bounded = effect["method"] in ("corollary1", "sharp")
            hidden = ["estimate"] if bounded else ["lower", "upper"]
            label = f"  {term}" if result.gamma is None else f"    {METHODS[effect['method']]}"
            cells = [
                "" if name in hidden else number(effect[name], 1 if "error" in name else 3)
                for name in headings
            ]
            rows.append([label, *cells])
    return table(rows)


def _uncertainty(result: "InterferenceEffects") -> str:
    about, design = result.about, result.design
    if result.tidy()["conf_low"].isna().all():
        return ""
    if design.groups:
        return f"Intervals are from {about.n_boot:,} resamplings of whole groups."
    source = (
        f"{about.n_boot:,} simulations of the fitted network"
        if about.n_boot
        else "the neighbour sandwich"
    )
    return (
        f"Intervals are from {source}, for these people and ties. They leave out the simulation "
        f"error of n_chains={design.chains}."
    )


def _cautions(result: "InterferenceEffects") -> Iterator[str]:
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


def plot_effects(result: "InterferenceEffects", terms: Sequence[str], ax: "Axes | None") -> "Axes":
    """A curve for each effect, with a thin bar for its interval and a thick one for its bounds."""
    from matplotlib.lines import Line2D
    from matplotlib.ticker import PercentFormatter

    ax = axes_or_new(ax, (7.6, 4.2))
    effects = result.tidy().sort_values("share")
    bars = {}
    if result.gamma is not None:
        effects = effects[effects["method"] == "sharp"]
        bars[f"sharp bounds, Γ = {factor(result.gamma)}"] = ("lower", "upper", 4.5, 0.45)
    if effects["conf_low"].notna().any():
        bars[f"{_percent(result.about.conf_level)} interval"] = ("conf_low", "conf_high", 1.0, 1.0)
    ax.axhline(0, color=GREY, linewidth=0.8)
    # The effects stand a little apart at each share, so that their bars do not hide each other.
    gap = min(np.diff(sorted(result.shares)), default=0.1) / 6 if bars else 0
    handles = []
    for place, term in enumerate(terms):
        rows = effects[effects["term"] == term]
        shares = rows["share"] + gap * (place - (len(terms) - 1) / 2)
        colour, marker = _STYLES[term]
        for low, high, width, opacity in bars.values():
            ax.vlines(shares, rows[low], rows[high], color=colour, linewidth=width, alpha=opacity)
        handles += ax.plot(
            shares, rows["estimate"], color=colour, marker=marker, markersize=4, label=term
        )
    for label, (_, _, width, opacity) in bars.items():
        handles.append(Line2D([], [], color=GREY, linewidth=width, alpha=opacity, label=label))
    ax.legend(handles=handles, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set_xlabel(f"Share treated (against {_percent(result.reference_share)})")
    ax.set_ylabel(literal(f"Difference in {outcome_phrase(result.about)}"))
    return ax
