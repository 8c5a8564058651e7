"""What a picture is made from, and the options that choose its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from boundfit.core.arguments import as_list, one_of
from boundfit.core.errors import InputError, did_you_mean, listed
from boundfit.data.variables import match_level
from boundfit.presentation import phrases
from boundfit.presentation.description import Description
from boundfit.presentation.views import BoundsView

# As many curves as the palette has colours.
MOST_SERIES = 6


@dataclass(frozen=True)
class Selection:
    """The term, levels and subgroups to show."""

    about: Description
    term: str
    levels: list[Any]
    groups: list[tuple[Any, ...]]

    @classmethod
    def of(
        cls, result: BoundsView, term: Any, level: Any, group: Any, means: bool = False
    ) -> "Selection":
        about = result.description
        term = read_term(about, term, means)
        return cls(about, term, _levels(about, term, level), _groups(about, group))

    def __len__(self) -> int:
        return len(self.levels) * len(self.groups)

    def rows(self, table: pd.DataFrame, methods: Sequence[str]) -> pd.DataFrame:
        """The chosen rows, with their subgroup and contrast as text.

        `by` columns are left out, so that their names cannot clash with a picture's own.
        """
        wanted = table["method"].isin(methods) & table["level"].isin(self.levels)
        chosen = table[wanted & (table["term"] == self.term)]
        records = chosen.to_dict("records")
        groups = [tuple(row[name] for name in self.about.by) for row in records]
        rows = chosen.drop(columns=list(self.about.by)).assign(
            subgroup=[phrases.group_phrase(self.about, group) for group in groups],
            contrast=[self._contrast(row["level"]) for row in records],
        )
        kept = set(self.groups)
        return rows.loc[[group in kept for group in groups]].reset_index(drop=True)

    def names(self, rows: pd.DataFrame) -> list[str]:
        """What tells each row's subgroup and contrast from the others; empty for the only one."""
        varying = {"subgroup": len(self.groups) > 1, "contrast": len(self.levels) > 1}
        columns = [name for name, varies in varying.items() if varies]
        return [", ".join(values) for values in rows[columns].to_numpy()]

    def quantity(self, *, contrast: bool = True) -> str:
        """An axis label, with whatever all the rows share."""
        about = self.about
        link = phrases.outcome_link(about) if self.term == "mean" else "for"
        text = f"{phrases.term_name(about, self.term)} {link} {phrases.outcome_name(about)}"
        if contrast and len(self.levels) == 1:
            text += f", {self._contrast(self.levels[0])}"
        elif not contrast and self.term != "mean":
            text += f" vs {phrases.setting_phrase(about, about.levels[about.reference])}"
        if len(self.groups) == 1 and about.by:
            text += f",{phrases.group_clause(about, self.groups[0])}"
        return text + phrases.target_phrase(about)

    def refuse_more_than(self, most: int, count: int, what: str) -> None:
        if count > most:
            hints = [f"level={self.levels[0]!r}"] * (len(self.levels) > 1)
            if len(self.groups) > 1:
                shown = map(phrases.value_text, self.groups[0])
                hints.append(f"group={dict(zip(self.about.by, shown, strict=True))!r}")
            raise InputError(
                f"This plot would have {count:,} {what}, and has room for {most}. Choose with "
                f"{' or '.join(hints)}, say."
            )

    def _contrast(self, level: Any) -> str:
        text = phrases.setting_phrase(self.about, level)
        reference = phrases.level_phrase(self.about, self.about.levels[self.about.reference])
        return text if self.term == "mean" else f"{text} vs {reference}"


def read_term(about: Description, given: Any, means: bool = False) -> str:
    """By default the ratio, if the outcome has one."""
    if given == "ratio" and given not in about.contrasts:
        raise InputError(f'{about.outcome!r} can be negative, so use term="difference".')
    terms = [*about.contrasts, *["mean"] * means]
    return terms[0] if given is None else one_of(given, "term", terms)


def _levels(about: Description, term: str, given: Any) -> list[Any]:
    reference = about.levels[about.reference]
    offered = [level for level in about.levels if term == "mean" or level != reference]
    asked = [match_level(v, about.levels, "level", about.treatment[0]) for v in as_list(given)]
    if term != "mean" and reference in asked:
        raise InputError(f"level={reference!r} is the reference. Choose from {listed(offered)}.")
    return [level for level in offered if not asked or level in asked]


def _groups(about: Description, given: Any) -> list[tuple[Any, ...]]:
    groups = list(about.groups)
    if given is None:
        return groups
    if not about.by:
        raise InputError("group= chooses among the subgroups of by=, and this result has none.")
    if not isinstance(given, Mapping) and len(about.by) > 1:
        raise InputError(f"group= must map any of {listed(about.by)} to the values to show.")
    names = [str(name) for name in about.by]
    for name, values in given.items() if isinstance(given, Mapping) else [(names[0], given)]:
        if str(name) not in names:
            hint = did_you_mean(name, names)
            raise InputError(f"group= has {name!r}, but by= was {listed(about.by)}.{hint}")
        column = names.index(str(name))
        known = list(dict.fromkeys(group[column] for group in about.groups))
        asked = [match_level(value, known, "group", name) for value in as_list(values)]
        groups = [group for group in groups if group[column] in asked]
    if not groups:
        raise InputError(f"No subgroup matches group={given!r}.")
    return groups


def read_methods(given: Any, offered: Sequence[str]) -> list[str]:
    asked = [one_of(method, "method", offered) for method in as_list(given)]
    return [method for method in offered if method in asked]


def interval_label(about: Description) -> str:
    """Empty if there are no intervals."""
    return f"{phrases.percent(about.conf_level)} confidence interval" if about.n_boot else ""
