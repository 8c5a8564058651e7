"""The result of `elicit`: limits, with what was said and who said it."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Any

import pandas as pd

from boundfit.core.arguments import is_number
from boundfit.core.errors import InputError
from boundfit.core.text import paragraph
from boundfit.data.columns import NO_WORDS
from boundfit.limits.assumption import Analysed, Assumption
from boundfit.limits.limit import HAZARD_RATIO, NON_EVENT_RATIO, RATIO, TREATMENT_ODDS, Limit
from boundfit.presentation.phrases import among, event_phrase, limited, limits_phrase


@dataclass(frozen=True)
class Statement:
    """One thing that was said, or one step that combines others, and the limits that follow."""

    name: str | None
    source: str | None
    statement: str
    limits: Assumption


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
    horizon: Any = None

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
        Everything that was said, with its source. The last one gives the limits.
    subject
        The outcome that they belong to.
    """

    statements: tuple[Statement, ...]
    subject: Subject

    @property
    def gamma(self) -> float:
        """The size of the limit on the outcome, such as Γ; or Λ, if that is the only one."""
        return next(iter(self.limits.values()))

    @property
    def limits(self) -> dict[str, float]:
        """The size of each limit by its name, such as "odds_ratio" or "treatment_odds"."""
        return {limit.name: size for limit, size in self.statements[-1].limits.sizes.items()}

    @property
    def sentence(self) -> str:
        """The assumption, in one plain sentence."""
        return elicited_sentence(self)

    def tidy(self) -> pd.DataFrame:
        """One row for each statement; the last one gives the limits.

        Returns
        -------
        DataFrame
            The confounder's `name`, the `source`, the `statement` and its `gamma`; then the
            size of each limit but a ratio of risks or means, under its name.
        """
        rows = [
            {"name": each.name, "source": each.source, "statement": each.statement}
            | {"gamma": each.limits.gamma}
            | {limit.name: size for limit, size in each.limits.sizes.items() if limit is not RATIO}
            for each in self.statements
        ]
        return pd.DataFrame(rows)

    def assumption(self, outcome: Analysed | None, n_boot: int, seed: int) -> Assumption:
        """The limits as `confounding_bounds` takes them, which are the same in every replicate.

        Parameters
        ----------
        outcome
            The outcome as analysed, which must be the one that Γ was elicited for.
        n_boot, seed
            The bootstrap's size and seed, which only an estimated Γ needs.
        """
        sizes = self.statements[-1].limits.sizes
        if outcome is not None:
            _refuse_other_outcome(self.subject, outcome, sizes.keys())
        said = tuple(map(statement_text, self.statements))
        return Assumption.of(
            sizes, origin="elicited", statements=said, one_time=self.statements[-1].limits.one_time
        )

    def __repr__(self) -> str:
        return elicited_summary(self)


def _refuse_other_outcome(said: Subject, outcome: Analysed, limits: Set[Limit]) -> None:
    name = str(outcome.column)
    measure = "mean" if outcome.event is None and outcome.threshold is None else "risk"
    if said.measure not in (None, measure):
        forms = {
            "mean": "mean_ratio=, means= or mean_difference=",
            "risk": "risk_ratio= or risks=",
        }[measure]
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
    # Odds and differences are the same for an event and its absence, which has no hazard.
    one_sided = HAZARD_RATIO in limits or (limits & {RATIO, NON_EVENT_RATIO} and said.outcome)
    if absence and one_sided and said.event is None:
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
    return f"{opening}, so {limits_phrase(statement.limits)}{source}."


def elicited_sentence(elicited: ElicitedBounds) -> str:
    about, last = elicited.subject, elicited.statements[-1]

    def changed(limit: Limit) -> str:
        text = limit.changes(about.measure or "risk or mean")
        if about == type(about)(about.measure) or limit in (TREATMENT_ODDS, NON_EVENT_RATIO):
            return text
        name = about.outcome or "the outcome"
        return f"{text} of {event_phrase(name, about.event, about.threshold, about.horizon)}"

    who = last.name or "unmeasured confounders"
    changes = limited(last.limits.sizes, changed, named=False)
    return f"{among(last.limits.limit).capitalize()}, {who} can change {changes}."


def elicited_summary(elicited: ElicitedBounds) -> str:
    basis = [paragraph(statement_text(statement), "Basis:") for statement in elicited.statements]
    basis[1:] = [text.replace("Basis:", " " * 6, 1) for text in basis[1:]]
    title = f"Elicited limit on confounding: {limits_phrase(elicited.statements[-1].limits)}"
    return "\n".join([title, paragraph(elicited.sentence, "Assumed:"), *basis])
