"""The default models in groups: how the exposure bends, and the features of the covariates.

One treated contact may be enough, or each may add less than the last. A straight line in the share
treated would then misplace the mean with no treated contacts, on which the spillover rests. So
the bends that the data can carry are fitted without a test.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array, group_sums
from boundfit.core.errors import NotEstimableError
from boundfit.data.sampling import Sampling
from boundfit.estimators.interference.people import BENDS, People, of_contacts
from boundfit.models.features.extended import choose_features
from boundfit.models.features.search import STRICT, Problem, Residuals, Search
from boundfit.models.outcome.regression import Scale

# For each column that a bend adds, and on each side of one that is a step.
_GROUPS_PER_COLUMN = 10

TermMaker = Callable[[People], dict[str, Array]]


def _problem(
    people: People, terms: TermMaker, y: Array, scale: Scale, sampling: Sampling
) -> Problem:
    """`y` is NaN for those who count only as contacts."""
    used = ~np.isnan(y)
    design = np.column_stack([people.background, *terms(people).values()])
    y = np.where(used, (y - scale.origin) / scale.span, 0)
    return Problem(design, y, sampling.row_weights * used, scale.family, sampling)


def choose_bends(
    people: People, terms: TermMaker, y: Array, scale: Scale, sampling: Sampling
) -> People:
    """Add each bend whose every column is new, and rests on enough groups and events."""
    problem, groups = _problem(people, terms, y, scale, sampling), sampling.cluster
    assert groups is not None
    fit, room = problem.fit(), min(problem.room, (groups.max() + 1) / _GROUPS_PER_COLUMN)
    for name in BENDS:
        bent = replace(people, bends=(*people.bends, name))
        moving, values = len(terms(bent)), bent.exposures(bent.exposure, bent.degree)[-1]
        sides = (values == 0, values != 0) if np.isin(values, (0, 1)).all() else ()
        cells = [side & (people.treated == own) for side in sides for own in (0, 1)]
        if moving > room or any(len(np.unique(groups[c])) < _GROUPS_PER_COLUMN for c in cells):
            continue
        try:
            richer = _problem(bent, terms, y, scale, sampling).fit()
        except NotEstimableError:
            continue
        new = richer.design.shape[1] - fit.design.shape[1]
        if new == moving - len(terms(people)) and richer.active.sum() == fit.active.sum():
            people, fit = bent, richer
    return people


def _search(people: People, treatment: str) -> Search:
    """The exposure enters products as a line; its curves are the bends."""
    columns = dict(zip(people.background_names[1:], people.background.T[1:], strict=True))
    exposure = of_contacts(treatment)
    frame = pd.DataFrame(columns | {treatment: people.treated, exposure: people.exposure})
    search = Search.of(frame, np.ones(len(frame)), frame.columns)
    if (variable := search.variables.get(exposure)) is not None:
        variable.straighten()
        variable.numeric = False
    return replace(search, focus=[treatment, exposure], apart=[treatment, exposure])


def with_features(
    people: People,
    terms: TermMaker,
    y: Array,
    scale: Scale,
    sampling: Sampling,
    treatment: str,
    modifiers: bool,
) -> People:
    """Add the covariates' features to the background, and the contacts' mean of each.

    With `modifiers`, a feature may hold the treatment or the exposure.
    """
    search, moving = _search(people, treatment), [treatment, of_contacts(treatment)]
    search = search if modifiers else replace(search, alone=moving)
    features = choose_features(search, _problem(people, terms, y, scale, sampling), moving)
    if not features:
        return people
    shared = [
        feature
        for feature in features
        if all(n not in moving and of_contacts(n) in search.frame for n in feature.variables)
    ]
    peers, groups = [feature(search.frame) for feature in shared], sampling.cluster
    assert groups is not None
    peers = [people.scale[:, None] * (group_sums(groups, own)[groups] - own) for own in peers]

    def columns(setting: dict) -> Array:
        return np.hstack([people.background, *(f(search.frame, setting) for f in features), *peers])

    names = [name for feature in features for name in feature.column_names]
    names += [of_contacts(name) for feature in shared for name in feature.column_names]
    switch = np.array([columns({name: 1.0}) - columns({name: 0.0}) for name in moving])
    return replace(
        people,
        background=columns({}),
        background_names=(*people.background_names, *names),
        switch=switch if switch.any() else None,
    )


def lacking_in_groups(
    people: People, terms: TermMaker, y: Array, scale: Scale, sampling: Sampling, treatment: str
) -> Sequence[str]:
    """What a stated model is shown to lack, in words."""
    problem = _problem(people, terms, y, scale, sampling)
    words = [feature.words for feature in _search(people, treatment).extend(problem, STRICT)]
    residuals, bent = (
        Residuals(problem.fit(), problem.sampling),
        replace(people, bends=tuple(BENDS)),
    )
    bends = bent.exposures(people.exposure, people.degree)[1:]
    if min(residuals.test(bend[:, None]).p for bend in bends) < STRICT / len(bends):
        words.insert(0, "a curve in the contacts treated")
    return words
