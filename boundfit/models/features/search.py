"""Find the features that a fitted GLM lacks, by score tests.

Each round screens every curve and product cheaply, tests the most promising beyond what the model
can absorb, takes them one at a time while they beat chance, and refits.
"""

import itertools
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from boundfit.core.arrays import Array, group_sums
from boundfit.core.designs import Matrix, dense_coordinates, summed, with_columns
from boundfit.core.errors import NotEstimableError
from boundfit.core.families import Family
from boundfit.data.sampling import Sampling
from boundfit.models.features.shapes import Feature, Variable
from boundfit.models.glm import MOST_LEVERAGE, GlmFit, fit_glm

# The chance of taking a needless feature of each kind: to accuse a model, and to build one.
STRICT, LENIENT = 0.004, 0.3
_ROUNDS = 6
_CURVES_A_ROUND, _PRODUCTS_A_ROUND = 5, 8
_MOST_SCREENED = 400
_SCREEN_ROWS = 32_768
# A best cut is worth about this many independent tests.
_CUTS = 50
# The events, or people, that each added column needs.
_PER_COLUMN = 4
# A feature that moves log means this far apart has found a corner with almost no events.
_ALL_BUT_SEPARATED = 8


@dataclass(frozen=True)
class Problem:
    """A regression, as arrays with one value for each row, and its fit if that is known."""

    design: Matrix
    y: Array
    weights: Array
    family: Family
    sampling: Sampling
    offset: Array | None = None
    fitted: GlmFit | None = None

    def fit(self) -> GlmFit:
        return self.fitted or fit_glm(self.design, self.y, self.weights, self.family, self.offset)

    def with_columns(self, blocks: Iterable[Array]) -> "Problem":
        return replace(self, design=with_columns(self.design, blocks), fitted=None)

    @property
    def room(self) -> float:
        """How many more columns the data can carry."""
        people = self.sampling.frequency * (self.weights > 0)
        return self.family.events(self.y, people) / _PER_COLUMN


class Evidence(NamedTuple):
    """For some columns: the p-value, which of them are new, and their orthonormal basis."""

    p: float
    kept: Array
    basis: Array


class Residuals:
    """A fit's residuals and columns, each scaled by the root of the row's information."""

    def __init__(self, fit: GlmFit, sampling: Sampling) -> None:
        self.sampling = sampling
        self.root, self.error = np.zeros((2, len(fit.active)))
        root, score = np.sqrt(fit.weights * fit.curvature), fit.weights * fit.residual
        self.root[fit.active], self.error[fit.active] = root, score / np.maximum(root, 1e-150)
        self.design, self.rows = fit.design, slice(None) if fit.active.all() else fit.active
        # What has been absorbed since the fit, which is orthogonal to it.
        self.added = np.empty((len(self.root), 0))
        self.between: Array | None = None
        self.spare = max(sampling.frequency @ fit.active - fit.design.shape[1], 1)
        self.dispersion = self.error @ self.error / self.spare
        # Rounding is no evidence against a model that fits exactly.
        self.dispersion += 1e-12 * np.mean((root * fit.eta) ** 2) + 1e-300

    def test(self, columns: Array) -> Evidence:
        """An F test, with the larger of the model's variance and the sandwich's."""
        scaled = columns * self.root[:, None]
        lengths = np.einsum("ij,ij->j", scaled, scaled)
        root = self.root[self.rows, None]
        fitted = self.design @ ((root * scaled[self.rows]).T @ self.design).T
        fitted *= root
        scaled[self.rows] -= fitted
        del fitted
        if self.added.size:
            scaled -= self.added @ (self.added.T @ scaled)
        kept, transform = _new_columns(scaled.T @ scaled, lengths)
        basis = scaled @ transform
        if not len(kept):
            return Evidence(1.0, kept, basis)
        score, sampling = self.error @ basis, self.sampling
        if sampling.cluster is None:
            parts = basis * (self.error / np.sqrt(sampling.frequency))[:, None]
        else:
            # The signal itself would otherwise count as noise, when clusters are few.
            error = self._unshrunk(self.error - basis @ score, basis, sampling.cluster)
            parts = group_sums(sampling.cluster, basis, error)
            parts *= np.sqrt(len(parts) / sampling.df)
        sandwich = parts.T @ parts
        variance = max(np.trace(sandwich), len(kept) * self.dispersion)
        df = np.trace(sandwich) ** 2 / np.sum(sandwich**2) if sandwich.any() else len(kept)
        p = fdtrc(df, min(sampling.df, self.spare), score @ score / variance)
        return Evidence(float(p), kept, basis)

    def _unshrunk(self, error: Array, added: Array, cluster: Array) -> Array:
        """Restore each cluster's mean residual, which columns that vary between clusters absorb."""
        size = np.maximum(np.bincount(cluster, self.root**2), 1e-300)
        if self.between is None:
            sums = summed(self.design, cluster[self.rows], self.root[self.rows] ** 2)
            self.between = np.sum(dense_coordinates(sums) ** 2, axis=1)
            self.between.resize(len(size), refcheck=False)
        fitted = group_sums(cluster, np.hstack([self.added, added]), self.root)
        leverage = np.minimum((self.between + np.sum(fitted**2, axis=1)) / size, MOST_LEVERAGE)
        mean = np.bincount(cluster, self.root * error) / size
        return error + self.root * (mean * leverage / (1 - leverage))[cluster]

    def absorb(self, evidence: Evidence) -> None:
        self.error = self.error - evidence.basis @ (self.error @ evidence.basis)
        self.added = np.hstack([self.added, evidence.basis])


def _new_columns(gram: Array, lengths: Array) -> tuple[Array, Array]:
    """Those that earlier ones leave unexplained, and what makes them orthonormal (Gram–Schmidt)."""
    kept, transform = [], np.empty((len(gram), 0))
    for index, unit in enumerate(np.eye(len(gram))):
        direction = unit - transform @ (gram[index] @ transform)
        left = direction @ gram @ direction
        if left > 1e-6 * (direction**2 @ lengths):
            kept.append(index)
            transform = np.column_stack([transform, direction / np.sqrt(left)])
    return np.array(kept, dtype=int), transform


@dataclass
class Search:
    """The features of some variables.

    Attributes
    ----------
    focus
        The variables whose products face a hurdle of their own, such as the treatment.
    curved
        Variables that were given a curve.
    guarded
        Variables whose every feature needs strong evidence.
    apart
        Variables of which no feature may hold two.
    alone
        Variables that no feature may hold.
    finite
        Variables whose features may not separate the outcomes.
    required
        If any, variables of which every feature must hold one.
    """

    frame: pd.DataFrame
    variables: dict[Hashable, Variable]
    focus: Collection[Hashable] = ()
    curved: Collection[Hashable] = ()
    guarded: Collection[Hashable] = ()
    apart: Collection[Hashable] = ()
    alone: Collection[Hashable] = ()
    finite: Collection[Hashable] = ()
    required: Collection[Hashable] = ()

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        people: Array,
        names: Iterable[Hashable],
        labelled: Collection[Hashable] = (),
    ) -> "Search":
        variables = {name: Variable(frame[name], people, name in labelled) for name in names}
        return cls(frame, {name: each for name, each in variables.items() if each.plain})

    def without(self, names: Collection[Hashable]) -> "Search":
        return replace(self, variables={n: v for n, v in self.variables.items() if n not in names})

    def extend(
        self, problem: Problem, level: float, given: Sequence[Feature] = ()
    ) -> list[Feature]:
        """The `given` features that the data can carry, then those that beat chance at `level`."""
        growth = _Growth(self, problem)
        growth.take([(feature, np.inf) for feature in given])
        for _ in range(_ROUNDS):
            residuals, ranked = growth.residuals, []
            for feature, tests in self._candidates(residuals, growth.taken):
                tests *= _CUTS if any(name in self.guarded for name in feature.variables) else 1
                hurdle = min(level / tests, 0.05)
                if (p := residuals.test(feature(self.frame)).p) < hurdle:
                    # A jump mimics any curve at less cost, so it waits until the curves are in.
                    # One with as many degrees as there are codes ties with them, but for rounding.
                    kind, strength = feature.shapes[0].kind, round(np.log(p / hurdle + 1e-300), 6)
                    ranked.append(((kind == "jump", strength, kind != "codes"), feature, hurdle))
            if not growth.take([entry[1:] for entry in sorted(ranked, key=lambda e: e[0])]):
                break
        return growth.taken

    def _allows(self, names: Sequence[Hashable]) -> bool:
        return (
            len(set(names)) == len(names)
            and sum(name in self.apart for name in names) < 2
            and not any(name in self.alone for name in names)
            and (not self.required or any(name in self.required for name in names))
        )

    def _candidates(
        self, residuals: Residuals, taken: Sequence[Feature]
    ) -> Iterator[tuple[Feature, float]]:
        """The most promising features, each with the number of tests that it is the best of."""
        residual = residuals.error * residuals.root
        variance = residuals.root**2 * residuals.dispersion
        numeric = [v for v in self.variables.values() if v.numeric and self._allows([v.name])]
        if len(numeric) > _CURVES_A_ROUND:
            numeric.sort(key=lambda v: (v.name not in self.focus, -v.roughness(residual, variance)))
        for variable in numeric[:_CURVES_A_ROUND]:
            # A dose has a curve already, and a needless addition to it would move the estimate.
            tests = len(numeric) * (_CUTS if variable.name in self.curved else 1)
            yield from ((Feature((shape,)), 4 * tests) for shape in variable.curves())
            yield Feature((variable.jump(residual),)), _CUTS * tests
        plains = [Feature((v.plain,)) for v in self.variables.values() if v.plain]
        # Numbers that are taken as labels may have entered the model as a line.
        yield from (
            (Feature((v.plain,)), len(plains))
            for v in self.variables.values()
            if v.plain and v.numbered and self._allows([v.name])
        )
        stems = [Feature(f.shapes) for f in taken if len(f.shapes) < 3]
        # A variable can bend differently in each arm, with no bend in the two together.
        stems += [Feature((next(variable.curves()),)) for variable in numeric[:_CURVES_A_ROUND]]
        if len(plains) > _MOST_SCREENED:
            rows, root = residuals.rows, residuals.root[:, None]
            columns = ((root * plain(self.frame))[rows] for plain in plains)
            strength = [np.abs(each.T @ residuals.design).sum() for each in columns]
            plains = [plains[at] for at in np.argsort(strength)[-_MOST_SCREENED:]]
        stems = plains + stems
        promise = self._screen(stems, plains, residual, variance) if plains else np.empty((0, 0))
        pairs: dict[bool, list[tuple[float, int, int]]] = {True: [], False: []}
        for (left, stem), (right, other) in itertools.product(enumerate(stems), enumerate(plains)):
            names = stem.variables + other.variables
            if left > right and self._allows(names):
                focal = any(name in self.focus for name in names)
                pairs[focal].append((-promise[left, right], left, right))
        for found in pairs.values():
            for _, left, right in sorted(found)[:_PRODUCTS_A_ROUND]:
                yield Feature(plains[right].shapes + stems[left].shapes), len(found)

    def _screen(
        self, stems: Sequence[Feature], plains: Sequence[Feature], residual: Array, variance: Array
    ) -> Array:
        """Roughly how far each product's χ² exceeds its mean. `stems` start with `plains`."""
        widths = [stem(self.frame.iloc[:1]).shape[1] for stem in stems]
        width = sum(widths[: len(plains)])
        scores, spreads = np.zeros((2, sum(widths), width))
        for start in range(0, len(residual), _SCREEN_ROWS):
            rows = slice(start, start + _SCREEN_ROWS)
            frame = self.frame.iloc[rows]
            columns = np.hstack([stem(frame) for stem in stems])
            columns -= variance[rows] @ columns / (variance[rows].sum() + 1e-300)
            scores += (columns * residual[rows, None]).T @ columns[:, :width]
            columns *= columns
            spreads += (columns * variance[rows, None]).T @ columns[:, :width]
        starts = np.cumsum([0, *widths[:-1]])
        excess = np.add.reduceat(scores**2 / (spreads + 1e-300) - 1, starts)
        excess = np.add.reduceat(excess, starts[: len(plains)], axis=1)
        return excess / np.sqrt(np.outer(widths, widths[: len(plains)]))


class _Growth:
    """A model as it gains features."""

    def __init__(self, search: Search, problem: Problem) -> None:
        self.search, self.problem, self.room = search, problem, problem.room
        self.fit = problem.fit()
        self.residuals = Residuals(self.fit, problem.sampling)
        self.taken: list[Feature] = []

    def take(self, candidates: Sequence[tuple[Feature, float]]) -> bool:
        """Add, in turn, each feature whose p-value is still below its hurdle."""
        chosen = []
        for feature, hurdle in candidates:
            evidence = self.residuals.test(Feature(feature.shapes)(self.search.frame))
            if evidence.p < hurdle and 0 < len(evidence.kept) <= self.room:
                chosen.append(Feature(feature.shapes, evidence.kept))
                self.residuals.absorb(evidence)
                self.room -= len(evidence.kept)
        if not chosen:
            return False
        added = self._add(chosen) or any([self._add([feature]) for feature in chosen])  # noqa: C419
        self.residuals = Residuals(self.fit, self.problem.sampling)
        return added

    def _add(self, features: list[Feature]) -> bool:
        """Refit, unless that separates outcomes other than those of a covariate's own codes."""
        problem = self.problem.with_columns(feature(self.search.frame) for feature in features)
        try:
            fit = problem.fit()
        except NotEstimableError:
            return False
        shape, *others = (shape for feature in features for shape in feature.shapes)
        harmless = not others and shape.kind == "codes" and shape.variable not in self.search.finite
        if fit.active.sum() < self.fit.active.sum() and not harmless:
            return False
        bounded = any(each.variable in self.search.finite for each in (shape, *others))
        if bounded and np.ptp(fit.eta - self.fit.eta) > _ALL_BUT_SEPARATED:
            return False
        self.problem, self.fit = problem, fit
        self.taken += features
        return True
