"""The rows of a design at which the log mean outcome is compared, to find its extremes."""

import itertools
import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, listed
from boundfit.data.columns import is_labels, plain
from boundfit.data.formula import ModelMatrices
from boundfit.data.study import Study
from boundfit.estimators.strength.confounders import MAX_LEVELS, ArmCoding, Confounder
from boundfit.models.features.shapes import Feature, products

MAX_PROFILES = 2_000
# Contexts times profiles. Past it, rows at the extremes and evenly between them stand for all.
_GRID_ROWS = 10_000
_LEAST_CONTEXTS = 20
_CURVE_POINTS = 41


@dataclass(frozen=True)
class Profiles:
    """Values of some variables, compared within each arm and each context of other covariates.

    Attributes
    ----------
    values
        One row for each profile. The first is the reference.
    shape
        How many values each variable takes, if the profiles are all their combinations.
    columns, design, offset
        The design's columns that matter; their values less the reference's, as (arm, context,
        profile, column); and the same for the offset.
    contexts
        Their values, with no columns if no covariate changes the effect.
    """

    values: pd.DataFrame
    shape: tuple[int, ...]
    columns: Array
    design: Array
    contexts: pd.DataFrame
    offset: Array | float = 0.0

    def describe(self, profile: int) -> str:
        values = ((name, plain(self.values[name].iloc[profile])) for name in self.values)
        return ", ".join(f"{k} = {f'{v:.4g}' if isinstance(v, float) else v}" for k, v in values)


def default_profiles(
    study: Study, confounders: Sequence[Confounder], features: Sequence[Feature], width: int
) -> list[Profiles]:
    """One set for each confounder, or one for all if they interact.

    Their columns, and then the features', end a design of this `width`.
    """
    frame, settings = study.rows.frame, study.treatment.settings
    levels = ArmCoding(study.treatment).for_rows(frame)[1]
    sizes = [c.coded(pd.Series(c.values)).shape[1] * levels.shape[1] for c in confounders]
    sizes += [feature(frame.iloc[:1]).shape[1] for feature in features]
    columns = np.split(np.arange(width - sum(sizes), width), np.cumsum(sizes)[:-1])
    names = [confounder.name for confounder in confounders]
    used = {name for f in features if set(names) & set(f.variables) for name in f.variables}
    partners = tuple(name for name in study.covariates if name in used and name not in names)
    contexts = frame[list(partners)].drop_duplicates() if partners else frame.iloc[:1, :0]
    joint = any(len(set(names) & set(feature.variables)) > 1 for feature in features)
    contexts = _representatives(contexts, _LEAST_CONTEXTS if joint else _GRID_ROWS // _CURVE_POINTS)
    profiles = []
    for members in [confounders] if joint else [[each] for each in confounders]:
        own = [at for at, f in enumerate(features) if any(c.name in f.variables for c in members)]
        values = pd.DataFrame({members[0].name: members[0].values})
        counts: tuple[int, ...] = (len(values),)
        if own:
            values, counts = every_combination(frame, members, MAX_LEVELS)
        shape = len(settings), len(contexts), len(values), -1
        coded = (confounder.coded(values[confounder.name]) for confounder in members)
        blocks = [products(each, levels[:, None, None, :]).repeat(shape[1], 1) for each in coded]
        grid = contexts.iloc[np.arange(shape[1]).repeat(shape[2])].reset_index(drop=True)
        grid = grid.join(pd.concat([values] * shape[1], ignore_index=True))
        blocks += [np.reshape([features[at](grid, s) for s in settings], shape) for at in own]
        design = np.concatenate(blocks, axis=-1)
        design -= design[:, :, :1]
        parts = [*(names.index(c.name) for c in members), *(len(names) + at for at in own)]
        positions = np.concatenate([columns[part] for part in parts])
        profiles.append(Profiles(values, counts, positions, design, contexts))
    return profiles


def columns_by_variable(study: Study, matrices: ModelMatrices) -> dict[Hashable, Array]:
    """The design's columns that depend on each variable of the formula."""
    frame, names = study.rows.frame, study.formula.variables
    if matrices.sources is not None:
        return {name: np.flatnonzero([name in each for each in matrices.sources]) for name in names}
    return {
        name: study.formula.matrices(study.rows, [{name: plain(frame[name].iloc[0])}]).changed
        for name in names
    }


def every_combination(
    frame: pd.DataFrame, confounders: Sequence[Confounder], most: int = _CURVE_POINTS
) -> tuple[pd.DataFrame, tuple[int, ...]]:
    """Each level, or points along the range, of each confounder with those of all the others."""
    curves = sum(confounder.continuous for confounder in confounders)
    levels = math.prod(len(c.values) for c in confounders if not c.continuous)
    points = int(np.clip((MAX_PROFILES / levels) ** (1 / max(curves, 1)) - 1e-9, 3, most))
    if levels * points**curves > MAX_PROFILES:
        raise InputError(
            f"The confounders {listed(c.name for c in confounders)} have over {MAX_PROFILES:,} "
            "combinations. Leave them out of the formula, so that their effects multiply."
        )
    axes = [_axis(frame[confounder.name], confounder, points) for confounder in confounders]
    grid = zip(confounders, zip(*itertools.product(*axes), strict=True), strict=True)
    values = {c.name: pd.Series(column, dtype=frame[c.name].dtype) for c, column in grid}
    return pd.DataFrame(values), tuple(map(len, axes))


def _axis(column: pd.Series, confounder: Confounder, points: int) -> Collection[object]:
    if not confounder.continuous:
        return confounder.values
    even = np.linspace(confounder.values[0], confounder.values[1], points)
    if confounder.range_given:
        return even
    # Observed values suit any term, C(u) included.
    seen = np.unique(column)
    return seen if len(seen) <= points else np.unique(seen[np.searchsorted(seen[:-1], even)])


def formula_profiles(
    study: Study,
    by_variable: Mapping[Hashable, Array],
    values: pd.DataFrame,
    shape: tuple[int, ...],
) -> Profiles:
    """Compare `values` through the study's formula, wherever covariates change their effect."""
    frame, settings = study.rows.frame, study.treatment.settings
    columns = np.unique(np.concatenate([by_variable[name] for name in values]))
    used = set(columns.tolist())
    partners = [
        n for n in study.covariates if not used.isdisjoint(by_variable[n]) and n not in values
    ]
    contexts = frame[partners].drop_duplicates() if partners else frame.iloc[:1, :0]
    contexts = _representatives(contexts, max(_GRID_ROWS // len(values), _LEAST_CONTEXTS))
    grid = frame.loc[contexts.index.repeat(len(values)), list(study.covariates)]
    grid = grid.reset_index(drop=True)
    for name in values:
        grid[name] = values[name].array.take(np.tile(np.arange(len(values)), len(contexts)))
    matrices = study.formula.matrices(study.rows, settings, grid)
    axes = (len(settings), len(contexts), len(values))
    design = np.array([matrices.whole(level)[:, columns] for level in range(len(settings))])
    design, offset = design.reshape(*axes, -1), np.reshape(matrices.counterfactual_offsets, axes)
    return Profiles(
        values,
        shape,
        columns,
        design - design[:, :, :1],
        contexts,
        offset - offset[:, :, :1],
    )


def _representatives(frame: pd.DataFrame, most: int) -> pd.DataFrame:
    """About `most` rows: the extremes in many directions, and others spread between them."""
    if len(frame) <= most:
        return frame
    frame = frame.sort_values(list(frame.columns))
    blocks = [pd.get_dummies(frame[n]) if is_labels(frame[n]) else frame[n] for n in frame]
    points = np.column_stack(blocks).astype(float)
    points = (points - points.mean(axis=0)) / np.maximum(points.std(axis=0), 1e-300)
    # The directions are fixed, so that the choice depends on the values alone.
    oblique = np.random.default_rng(0).normal(size=(min(most // 4, 100), points.shape[1]))
    chosen = set(np.linspace(0, len(frame) - 1, most // 2).astype(int))
    for direction in np.vstack([np.eye(points.shape[1]), oblique]):
        along = points @ direction
        chosen |= {along.argmin(), along.argmax()}
    return frame.iloc[sorted(chosen)]
