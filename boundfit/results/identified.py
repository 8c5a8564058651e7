"""The result of `estimate_effect`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.pages import PlotData, Summary
from boundfit.data.variables import Outcome
from boundfit.graph.identification import Formula, Identification
from boundfit.graph.identification.notation import unbroken
from boundfit.limits.methods import Method
from boundfit.presentation import phrases
from boundfit.presentation.estimates import EstimateColumns
from boundfit.results.effect import EffectResult

_WIDEST_LABEL = 36


class Estimate(NamedTuple):
    """A number with its confidence limits, which are NaN if there was no bootstrap."""

    estimate: float
    conf_low: float
    conf_high: float


@dataclass(frozen=True, repr=False, eq=False)
class IdentifiedEffect(EffectResult):
    """E(Y | do(a)) by the formula that a graph gives, and its contrast with a reference.

    Parameters
    ----------
    identification
        The graph's verdict.
    formula
        The formula that was evaluated.
    outcome
        The outcome as analysed, with its event if it has one.
    settings
        The treatments' values: those asked for, and then the reference if there is one.
    means
        The outcome's mean under each setting.
    difference, ratio
        The first mean against the reference's. Both are None without a reference, and the ratio
        also is unless the outcome is never negative and both means are positive.
    method
        "tables" or "regression".
    models
        For each node that was regressed, the kind of model and its terms.
    replicates
        The means in each bootstrap replicate, one column for each setting.
    """

    identification: Identification
    formula: Formula
    outcome: Outcome
    settings: tuple[Mapping[str, Any], ...]
    means: tuple[Estimate, ...]
    difference: Estimate | None
    ratio: Estimate | None
    method: str
    models: Mapping[str, str]
    replicates: Array

    @property
    def notes(self) -> tuple[str, ...]:
        """What else a reader of the numbers should know."""
        return self.description.notes

    @property
    def design(self) -> Mapping[str, str]:
        """The column behind each of `weights`, `frequency`, `cluster` and `strata`."""
        return self.description.design

    @property
    def conf_level(self) -> float:
        """The intervals' level."""
        return self.description.conf_level

    @property
    def estimate(self) -> float:
        """The outcome's mean under `treatment`, whether or not there is a reference."""
        return self.means[0].estimate

    @property
    def conf_low(self) -> float:
        """The lower confidence limit of `estimate`."""
        return self.means[0].conf_low

    @property
    def conf_high(self) -> float:
        """The upper confidence limit of `estimate`."""
        return self.means[0].conf_high

    @property
    def interval(self) -> tuple[float, float]:
        """Both confidence limits of `estimate`."""
        return self.conf_low, self.conf_high

    def tidy(self) -> pd.DataFrame:
        """One row for each mean and contrast. An identified effect's bounds equal its estimate."""
        labels = self.description.levels
        rows = [("mean", label, mean) for label, mean in zip(labels, self.means, strict=True)]
        contrasts = {"difference": self.difference, "ratio": self.ratio}
        rows += [(term, labels[0], found) for term, found in contrasts.items() if found]
        return pd.DataFrame(
            {
                "method": Method.IDENTIFIED.value,
                "term": term,
                "level": level,
                "reference": labels[1] if labels[1:] else None,
                **dict.fromkeys(["estimate", "lower", "upper"], found.estimate),
                "conf_low": found.conf_low,
                "conf_high": found.conf_high,
            }
            for term, level, found in rows
        )

    def _summary(self) -> Summary:
        about, labels = self.description, self._labels()
        means = "" if about.kind == "binary" else " and cell means"
        models = self.models.values() or [f"none; the formula uses observed frequencies{means}"]
        facts = [("Formula", unbroken(self.formula)), *(("Model", model) for model in models)]
        if about.design:
            facts.append(("Design", ", ".join(f"{k} {name!r}" for k, name in about.design.items())))
        facts.append(("Assumed", "the graph is right: it lacks no edge and no common cause"))
        facts += [("Check", doubt) for doubt in about.doubts]
        if max(map(len, labels)) > _WIDEST_LABEL:
            names = ["treatment", "reference"][: len(labels)]
            facts += [("Setting", f"{n} is {text}") for n, text in zip(names, labels, strict=True)]
            labels = names
        found = [*zip(labels, self.means, strict=True)]
        found += [
            (k, v) for k, v in {"difference": self.difference, "ratio": self.ratio}.items() if v
        ]
        layout = EstimateColumns(about.conf_level if about.n_boot else None)
        table = [layout.header(phrases.term_name(about, "mean"))]
        table += [layout.line(label, each._asdict()) for label, each in found]
        title = (
            f"Effect of {phrases.enumerated(about.treatment, 8)} on "
            f"{phrases.outcome_phrase(about)}, {about.n:,} observations"
        )
        return Summary(title, facts, [], [table], [" ".join(about.notes)] * bool(about.notes))

    def _plots(self) -> dict[str, Callable[..., PlotData]]:
        return {"identified": self._means_plot}

    def _means_plot(self) -> PlotData:
        about = self.description
        quantity = f"{phrases.term_name(about, 'mean')} of {phrases.outcome_name(about)}"
        quantity += f", with {phrases.percent(about.conf_level)} intervals" * bool(about.n_boot)
        rows = pd.DataFrame(self.means).assign(label=self._labels())
        return PlotData("identified", {"x": quantity, "y": "", "caption": ""}, {"rows": rows})

    def _labels(self) -> list[str]:
        return [", ".join(f"{k} = {v}" for k, v in setting.items()) for setting in self.settings]
