"""A formula with features added, and the rule by which the defaults choose them.

Choosing by the outcome alone would miss a feature that matters little to it but much to the
treatment, and that is a confounder's shape all the same. So the treatment's features join the
outcome's (Belloni, Chernozhukov and Hansen's double selection).
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from boundfit.core.designs import with_columns
from boundfit.core.errors import NotEstimableError
from boundfit.core.families import FAMILIES
from boundfit.data.formula import FrozenFormula, ModelFormula, ModelMatrices, PatsyFormula, Setting
from boundfit.data.rows import Rows
from boundfit.models.features.search import LENIENT, Problem, Search
from boundfit.models.features.shapes import Feature

# The treatment's features need this much evidence, since each one costs the estimate precision.
_FOR_TREATMENT = 0.05
_MOST_LEVELS_MODELLED = 4


@dataclass(frozen=True)
class Extended:
    """The features' columns come last, in their order."""

    base: ModelFormula
    features: Sequence[Feature]

    @property
    def text(self) -> str:
        return " + ".join([self.base.text, *dict.fromkeys(each.name for each in self.features)])

    @property
    def outcome(self) -> Hashable:
        return self.base.outcome

    @property
    def variables(self) -> tuple[Hashable, ...]:
        return self.base.variables

    @property
    def has_offset(self) -> bool:
        return self.base.has_offset

    def matrices(
        self, rows: Rows, settings: Sequence[Setting], target: pd.DataFrame | None = None
    ) -> ModelMatrices:
        base = self.base.matrices(rows, settings, target)
        frame = rows.frame if target is None else target
        blocks = [feature(rows.frame) for feature in self.features]
        averaged = observed = with_columns(base.observed, blocks)
        if target is not None:
            averaged = with_columns(base.averaged, (f(frame, settings[0]) for f in self.features))
        owners = [f for f, b in zip(self.features, blocks, strict=True) for _ in range(b.shape[1])]
        moved = [f for f in self.features if any(name in settings[0] for name in f.variables)]
        changed = len(base.names) + np.flatnonzero([owner in moved for owner in owners])
        return replace(
            base,
            names=[*base.names, *(name for each in self.features for name in each.column_names)],
            sources=base.sources and [*base.sources, *(set(each.variables) for each in owners)],
            observed=observed,
            averaged=averaged,
            changed=np.append(base.changed, changed).astype(int),
            counterfactual=[
                np.hstack([block, *(feature(frame, setting) for feature in moved)])
                for block, setting in zip(base.counterfactual, settings, strict=True)
            ],
        )


def extended(formula: ModelFormula, features: Sequence[Feature]) -> ModelFormula:
    return Extended(formula, tuple(features)) if features else formula


def choose_features(
    search: Search,
    problem: Problem,
    treatments: Sequence[Hashable],
    given: Sequence[Feature] = (),
    by: Sequence[Hashable] = (),
) -> list[Feature]:
    """A curve for each dose, the shapes that predict a treatment, and then the outcome's own."""
    given = [
        *given,
        *_dose_curves(search, problem, treatments, by),
        *_of_treatment(search, problem, treatments),
    ]
    search = replace(search, focus=[*treatments, *search.focus], curved=treatments)
    return search.extend(problem, LENIENT, given)


def _dose_curves(
    search: Search, problem: Problem, names: Sequence[Hashable], by: Sequence[Hashable]
) -> Iterator[Feature]:
    """One in each subgroup. An interval that followed a test of them would cover too little."""
    subgroups = [v.plain for v in filter(None, map(search.variables.get, by)) if v.plain]
    degree = 2 + sum(problem.room >= size for size in (20, 200, 2000))
    for variable in filter(None, map(search.variables.get, names)):
        if variable.numeric:
            curve = variable.curve(degree)
            yield Feature((curve,))
            yield from (Feature((shape, curve)) for shape in subgroups)


def _of_treatment(search: Search, problem: Problem, names: Sequence[Hashable]) -> Iterator[Feature]:
    others = replace(search.without(names), focus=())
    if not others.variables:
        return
    frame, weights = search.frame, problem.sampling.row_weights
    blocks = [np.ones((len(frame), 1))]
    for variable in others.variables.values():
        assert variable.plain is not None
        column = frame[variable.name]
        blocks.append(column.to_frame() if variable.numeric else variable.plain.columns(column))
    design = np.hstack(blocks)
    for variable in filter(None, map(search.variables.get, names)):
        assert variable.plain is not None
        for response in variable.plain.columns(frame[variable.name]).T[:_MOST_LEVELS_MODELLED]:
            family = FAMILIES["binomial" if np.isin(response, (0, 1)).all() else "gaussian"]
            model = Problem(design, response.copy(), weights, family, problem.sampling)
            # Covariates that determine the treatment are for the checks of overlap to report.
            with suppress(NotEstimableError):
                yield from others.extend(model, _FOR_TREATMENT)


def kept_sparse(formula: ModelFormula) -> ModelFormula:
    """The same model, for a caller that can take a `SparseDesign`."""
    if isinstance(formula, Extended):
        return replace(formula, base=kept_sparse(formula.base))
    return replace(formula, sparse=True) if isinstance(formula, PatsyFormula) else formula


def frozen(formula: ModelFormula, sample: Rows) -> ModelFormula:
    """The same model, coded for any rows as it is for the `sample`."""
    if isinstance(formula, Extended):
        return replace(formula, base=frozen(formula.base, sample))
    return replace(FrozenFormula(**vars(formula)), sparse=True, sample=sample)
