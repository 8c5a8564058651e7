"""What may leave in a shared file: a result without its cells of very few people.

The cells are taken out of the result before anything is made from it, so that no table, sentence,
tipping point or picture can give them away.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from boundfit.core.errors import NotEstimableError
from boundfit.data.columns import is_labels
from boundfit.data.study import Study
from boundfit.inference.effects import Comparison
from boundfit.presentation.description import Description
from boundfit.presentation.phrases import WITHHELD

FEWEST_PEOPLE = 5
_WITHHELD_DOUBT = "The model failed its check in a subgroup or level that is withheld."


def require_no_small_cell(about: Description) -> None:
    if (np.array(about.sizes) < FEWEST_PEOPLE).any():
        raise NotEstimableError(
            f"Every comparison has an arm of fewer than {FEWEST_PEOPLE} people, whose outcomes a "
            "shared file could give away, so there is nothing to write. Merge small subgroups or "
            "levels, or choose a larger reference=. print() and tidy() still show everything."
        )


def without_small_cells(
    about: Description, *tables: Sequence[Comparison]
) -> tuple[Description, list[list[Comparison]]] | None:
    """The description and each of `tables` with fewer comparisons; None if no cell is small."""
    small = np.array(about.sizes) < FEWEST_PEOPLE
    if not small.any():
        return None
    groups, levels = _largest_table(small, about.reference)
    if not groups:
        require_no_small_cell(about)
    reference, hidden = levels.index(about.reference), list(_conditions(about, groups, levels))

    def is_safe(text: str) -> bool:
        return not any(all(_says(text, part) for part in parts) for parts in hidden)

    def kept(comparisons: Sequence[Comparison]) -> list[Comparison]:
        return [
            replace(each, arms=[each.arms[level] for level in levels], reference=reference)
            for group, each in enumerate(comparisons)
            if group in groups
        ]

    description = replace(
        about,
        groups=tuple(about.groups[group] for group in groups),
        levels=tuple(about.levels[level] for level in levels),
        reference=reference,
        notes=(*filter(is_safe, about.notes), WITHHELD),
        doubts=tuple(dict.fromkeys(d if is_safe(d) else _WITHHELD_DOUBT for d in about.doubts)),
        # Taken from the total, the sizes that are left would give those that are not.
        sizes=(),
    )
    return description, list(map(kept, tables))


def _largest_table(small: np.ndarray, reference: int) -> tuple[list[int], list[int]]:
    """Subgroups and levels with no small cell. Levels go, worst first, where that saves more."""
    others = [int(i) for i in np.argsort(small.sum(axis=0), kind="stable") if i != reference]
    choices = [sorted([reference, *others[:count]]) for count in range(len(others), 0, -1)]
    tables = [(np.flatnonzero(~small[:, each].any(axis=1)).tolist(), each) for each in choices]
    return max(tables, key=lambda table: len(table[0]) * (len(table[1]) - 1))


def _conditions(about: Description, groups: list[int], levels: list[int]) -> Iterator[list[str]]:
    """For each subgroup and level that goes, the words by which a sentence would name it."""
    for index, group in enumerate(about.groups):
        if index not in groups:
            yield [f"{name} = {value}" for name, value in zip(about.by, group, strict=True)]
    for index, level in enumerate(about.levels):
        if index not in levels:
            joint = len(about.treatment) > 1
            yield str(level).split(", ") if joint else [f"{about.treatment[0]} = {level}"]


def _says(text: str, condition: str) -> bool:
    pattern = " ?= ?".join(re.escape(side.strip()) for side in condition.split("="))
    return re.search(rf"{pattern}(?!\w)", text) is not None


def covariates_with_small_cells(study: Study) -> list[str]:
    """Those with a rare label. Their benchmark can be the ratio of its mean to another label's."""
    names = []
    for name in study.covariates:
        codes, values = study.rows.frame[name].factorize()
        labelled = len(values) == 2 or is_labels(study.rows.frame[name])
        if labelled and np.bincount(codes, study.rows.sampling.frequency).min() < FEWEST_PEOPLE:
            names.append(str(name))
    return names
