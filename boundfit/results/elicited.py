"""The result of `elicit`: a Γ, with what was said and who said it."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from boundfit.core.arguments import is_number
from boundfit.core.errors import InputError
from boundfit.core.text import paragraph
from boundfit.data.columns import NO_WORDS
from boundfit.limits.assumption import Analysed, Assumption
from boundfit.presentation.phrases import event_phrase, factor


@dataclass(frozen=True)
class Statement:
    """One thing that was said, or one step that combines others, and the Γ that follows."""

    name: str | None
    source: str | None
    statement: str
    gamma: float


@dataclass(frozen=True)
class Subject:
    """The outcome that a statement is about. Whatever is None was not said, and is not checked.

    Attributes
    ----------
    measure
        "risk" or "mean".
    """

    measure: str | None = None
    outcome: str | None = None
    event: Any = None
    threshold: float | None = None
    horizon: float | None = None

    def conflict(self, other: "Subject") -> str | None:
        """The first field that both state, and that differs."""
        mine, theirs = vars(self), vars(other)
        stated = (key for key in mine if mine[key] is not None and theirs[key] is not None)
        return next((key for key in stated if _folded(mine[key]) != _folded(theirs[key])), None)


def _folded(value: Any) -> str:
    """The same text for 1, 1.0, True and "1", and for labels that differ only by case."""
    numeric = is_number(value) or isinstance(value, bool)
    return f"{float(value):.15g}" if numeric else str(value).strip().casefold()


@dataclass(frozen=True, repr=False)
class ElicitedBounds:
    """A limit on unmeasured confounding, from what experts or papers say. Pass it as `bounds=`.

    Attributes
    ----------
    statements
        Everything that was said, with its source. The last one gives Γ.
    subject
        The outcome that Γ belongs to.
    """

    statements: tuple[Statement, ...]
    subject: Subject

    @property
    def gamma(self) -> float:
        """Γ: the largest factor by which the confounders can change the risk or mean."""
        return self.statements[-1].gamma

    @property
    def sentence(self) -> str:
        """The assumption, in one plain sentence."""
        return elicited_sentence(self)

    def tidy(self) -> pd.DataFrame:
        """One row for each statement; the last one gives Γ.

        Returns
        -------
        DataFrame
            The confounder's `name`, the `source`, the `statement` and its `gamma`.
        """
        return pd.DataFrame([asdict(statement) for statement in self.statements])

    def assumption(self, outcome: Analysed | None, n_boot: int, seed: int) -> Assumption:
        """Γ as `confounding_bounds` takes it. An elicited Γ is the same in every replicate.

        Parameters
        ----------
        outcome
            The outcome as analysed, which must be the one that Γ was elicited for.
        n_boot, seed
            The bootstrap's size and seed, which only an estimated Γ needs.
        """
        if outcome is not None:
            _refuse_other_outcome(self.subject, outcome)
        return Assumption(self.gamma, "elicited", tuple(map(statement_text, self.statements)))

    def __repr__(self) -> str:
        return elicited_summary(self)


def _refuse_other_outcome(said: Subject, outcome: Analysed) -> None:
    name = str(outcome.column)
    measure = "mean" if outcome.event is None and outcome.threshold is None else "risk"
    if said.measure not in (None, measure):
        forms = {"mean": "mean_ratio= or means=", "risk": "risk_ratio= or risks="}[measure]
        raise InputError(
            f"Γ was elicited for a {said.measure}, but this analysis is of the {measure} of "
            f"{name!r}, which a confounder changes by another factor. Elicit it with {forms}."
        )
    analysed = Subject(measure, name, outcome.event, outcome.threshold, outcome.horizon)
    lacking = (
        key
        for key in ("event", "threshold", "horizon")
        if getattr(said, key) is not None and getattr(analysed, key) is None
    )
    if key := said.conflict(analysed) or next(lacking, None):
        raise InputError(
            f"Γ was elicited for {key}={getattr(said, key)!r}, but this analysis has "
            f"{key}={getattr(analysed, key)!r}. Γ belongs to one outcome: elicit it for this one."
        )
    absence = outcome.event is not None and _folded(outcome.event) in NO_WORDS | {"0"}
    if absence and said.outcome is not None and said.event is None:
        raise InputError(
            f"Γ was elicited for {name!r}, but this analysis is of its absence, "
            f"event={outcome.event!r}, which has another Γ. If the statement is about the absence, "
            f"give event={outcome.event!r} to elicit() too."
        )


def statement_text(statement: Statement) -> str:
    """ "For smoking: risk ratio 1.8, so Γ = 1.8 (its source)." """
    said = statement.statement
    opening = f"For {statement.name}: {said}" if statement.name else said[0].upper() + said[1:]
    source = f" ({statement.source})" if statement.source else ""
    return f"{opening}, so Γ = {factor(statement.gamma)}{source}."


def elicited_sentence(elicited: ElicitedBounds) -> str:
    about = elicited.subject
    changed = f"the {about.measure or 'risk or mean'}"
    if about != type(about)(about.measure):
        name = about.outcome or "the outcome"
        changed += f" of {event_phrase(name, about.event, about.threshold, about.horizon)}"
    return (
        "Among people with the same treatment and covariates, "
        f"{elicited.statements[-1].name or 'unmeasured confounders'} can change {changed} by at "
        f"most {factor(elicited.gamma)}-fold."
    )


def elicited_summary(elicited: ElicitedBounds) -> str:
    basis = [paragraph(statement_text(statement), "Basis:") for statement in elicited.statements]
    basis[1:] = [text.replace("Basis:", " " * 6, 1) for text in basis[1:]]
    title = f"Elicited limit on confounding: Γ = {factor(elicited.gamma)}"
    return "\n".join([title, paragraph(elicited.sentence, "Assumed:"), *basis])
