"""Ready matrices for the observed and counterfactual rows: the seam between formulas and fitting.

Python's formulas fill them through patsy. Anything else that is a `ModelFormula`, such as
R's own `model.matrix`, can bring its own.
"""

import ast
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from scipy import sparse

from boundfit.core.arrays import Array
from boundfit.core.designs import Matrix, SparseDesign, dense_part, left_times, with_dense_part
from boundfit.core.errors import BoundfitError, InputError, listed
from boundfit.data.columns import is_labels, levels_of, plain
from boundfit.data.literals import has_text, respelled
from boundfit.data.parsing import FUNCTIONS, Terms
from boundfit.data.rows import Rows

MAX_COLUMNS = 2_000
MAX_ABSORBED = 20_000
MAX_VALUES = 10**9
# A fit holds at least this many copies of its matrix at once.
_COPIES = 3
# Splines place their knots among at most this many people.
_MOST_FOR_KNOTS = 2_000_000
# A column is sparse if under this share of it is not zero. It takes many to repay the bookkeeping.
_RARE, _FEWEST_SPARSE, _FEWEST_SPARSE_VALUES = 0.1, 50, 10**6
_PLAIN = re.compile(r"_(column|labels)\d+_|C\(_labels\d+_\)")
_ROW_WISE_CALLS = {"C", "I", "log", "exp", "sqrt", "offset", "abs", "Treatment"}
_FROZEN_CALLS = {"bs", "cr", "cc", "te", "center", "standardize", "scale"}

Setting = Mapping[Hashable, Any]


@dataclass(frozen=True)
class ModelMatrices:
    """A design, and the same design with some columns of the data set to given values.

    Attributes
    ----------
    observed, offset
        For the rows that the model is fitted to.
    averaged
        For the rows that predictions are averaged over: `observed` itself, unless another frame
        is the target.
    changed
        The columns of `averaged` that depend on the setting. They are never sparse.
    counterfactual, counterfactual_offsets
        For each setting, the values of those columns, and the offset.
    sources
        The variables that each column depends on, if the formula can tell.
    """

    names: list[str]
    observed: Matrix
    offset: Array
    averaged: Matrix
    changed: Array
    counterfactual: list[Array]
    counterfactual_offsets: list[Array]
    sources: list[set[Hashable]] | None = None

    def __post_init__(self) -> None:
        dense, first = dense_part(self.observed)
        blocks = [(dense, np.arange(first, len(self.names)))]
        blocks += [(dense_part(self.averaged)[0], blocks[0][1])] * (
            self.averaged is not self.observed
        )
        for values, columns in blocks + [(block, self.changed) for block in self.counterfactual]:
            if not np.isfinite(values.sum()):
                bad = columns[~np.isfinite(values.sum(axis=0))]
                raise InputError(
                    f"The model's term {listed(self.names[index] for index in bad[:1])} is missing "
                    "or infinite in some rows, as a log is at zero. Change the term, or those rows."
                )
        if not all(np.isfinite(part).all() for part in [self.offset, *self.counterfactual_offsets]):
            raise InputError("The offset is missing or infinite in some rows, as a log is at zero.")

    def whole(self, setting: int, rows: Array | slice = slice(None)) -> Matrix:
        """Every column, under one setting."""
        chosen = self.averaged[rows]
        dense, first = dense_part(chosen)
        dense = np.array(dense)
        dense[:, self.changed - first] = self.counterfactual[setting][rows]
        return with_dense_part(chosen, dense)

    def moved(self, setting: int) -> Array:
        """What a setting adds to the `changed` columns."""
        dense, first = dense_part(self.averaged)
        return self.counterfactual[setting] - dense[:, self.changed - first]

    def totals(self, setting: int, weights: Any) -> Array:
        """`weights @ whole(setting)`, without forming that."""
        totals = left_times(weights, self.averaged)
        totals[..., self.changed] = weights @ self.counterfactual[setting]
        return totals


@runtime_checkable
class ModelFormula(Protocol):
    """A model of the outcome that can make its own matrices."""

    @property
    def text(self) -> str: ...

    @property
    def outcome(self) -> Hashable: ...

    @property
    def variables(self) -> tuple[Hashable, ...]:
        """The columns on the right-hand side."""

    @property
    def has_offset(self) -> bool: ...

    def matrices(
        self, rows: Rows, settings: Sequence[Setting], target: pd.DataFrame | None = None
    ) -> ModelMatrices:
        """Freeze any transforms on `rows`, and apply each setting to them, or to `target`."""


def check_size(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_VALUES:
        raise InputError(
            f"The model would have {columns:,} columns for {rows:,} distinct rows; the limits are "
            f"{MAX_COLUMNS:,} columns and {MAX_VALUES:,} values. Merge rare levels, or use fewer "
            "interactions."
        )
    try:
        # Memory that is never written costs nothing, but is refused if it could not be had.
        np.empty((_COPIES, rows, columns))
    except MemoryError:
        raise _too_little_memory(f"{columns:,} columns for {rows:,} distinct rows") from None


def _too_little_memory(size: str) -> InputError:
    return InputError(
        f"There is too little memory for a model with {size}. Merge rare levels, use fewer "
        "interactions, or use a machine with more."
    )


@dataclass(frozen=True)
class PatsyFormula(Terms):
    """Terms whose matrices patsy builds. If `sparse`, large factors and rare codes stay so."""

    sparse: bool = False

    @classmethod
    def of(cls, terms: Terms) -> "PatsyFormula":
        return cls(**vars(terms))

    @property
    def has_offset(self) -> bool:
        return any(map(_is_offset, self.terms))

    @property
    def labelled(self) -> set[Hashable]:
        """The variables that it takes as factors, whatever they hold."""
        written = " ".join(code for term in self.terms for code in term)
        return {self.variables[int(at)] for at in re.findall(r"_labels(\d+)_", written)}

    def matrices(
        self, rows: Rows, settings: Sequence[Setting], target: pd.DataFrame | None = None
    ) -> ModelMatrices:
        with self._own_errors():
            moved = {name for setting in settings for name in setting}
            return _Encoder(self, rows, moved).matrices(rows.frame, settings, target)

    @contextmanager
    def _own_errors(self) -> Iterator[None]:
        try:
            with np.errstate(all="ignore"):
                yield
        except BoundfitError:
            raise
        # A formula is the user's own code, so it can raise anything.
        except Exception as error:
            if isinstance(error.__cause__ or error, MemoryError):
                raise _too_little_memory(f"the terms {self.text!r}") from None
            reason = self.readable(str(getattr(error, "message", error)))
            if "outside the outermost knots" in reason:
                raise InputError(
                    "bs() cannot predict beyond the study's own values. Use cr(), which goes on as "
                    "a straight line, or keep the target's rows that the study covers."
                ) from None
            raise InputError(
                f"The formula {self.text!r} cannot be evaluated: {reason}. A formula can use "
                "columns, I(), C(), log(), bs(), cr(), center(), offset() and np; compute anything "
                "else as a column first."
            ) from None


@dataclass(frozen=True)
class FrozenFormula(PatsyFormula):
    """Its levels, knots and sparse columns are those of `sample`, whatever rows it is given."""

    sample: Any = None

    def matrices(
        self, rows: Rows, settings: Sequence[Setting], target: pd.DataFrame | None = None
    ) -> ModelMatrices:
        with self._own_errors():
            if "_encoder" not in vars(self):
                vars(self)["_encoder"] = _Encoder(self, self.sample, set(settings[0]))
            return vars(self)["_encoder"].matrices(rows.frame, settings, target)

    def __getstate__(self) -> dict[str, Any]:
        """patsy's own objects do not pickle, so each worker makes them again."""
        return {name: value for name, value in vars(self).items() if name != "_encoder"}


def _is_offset(term: tuple[str, ...]) -> bool:
    return len(term) == 1 and term[0].startswith("offset(")


def _calls(code: str) -> set[str]:
    nodes = ast.walk(ast.parse(code)) if "(" in code else ()
    return {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}


class _Encoder:
    """A formula with its levels and transforms frozen on some rows."""

    def __init__(self, formula: PatsyFormula, rows: Rows, moved: set[Hashable]) -> None:
        import patsy

        self.formula, self.frame, self.moved = formula, rows.frame, moved
        codes = {code for term in formula.terms for code in term}
        labelled = formula.labelled
        self.levels = {
            name: levels_of(rows.frame[name])
            for name in formula.variables
            if name in labelled or is_labels(rows.frame[name])
        }
        self.plain = self._plain_terms(moved)
        self.thin = self._sparse_terms() if formula.sparse else []
        for name, levels in self.levels.items():
            most = MAX_ABSORBED if self.thin and name == self.plain[self.thin[0]] else MAX_COLUMNS
            if len(levels) > most:
                raise InputError(
                    f"{name!r} has {len(levels):,} levels; the limit is {most:,}. Merge "
                    "rare levels, or pass it as cluster= if it identifies groups."
                )
        self.ordered = {n for n, c in rows.frame.items() if is_labels(c) and c.cat.ordered}
        training = rows.frame
        if any(_calls(code) & _FROZEN_CALLS for code in codes):
            # Knots and centres belong to people, so a merged row counts as often as it occurred.
            people = np.rint(rows.sampling.frequency * rows.sampling.stands_for)
            repeats = np.ceil(people * min(1, _MOST_FOR_KNOTS / people.sum())).astype(int)
            training = training.iloc[np.repeat(np.arange(len(training)), repeats)]
        # patsy is slow with many terms, and a number that enters once, as it is, needs no coding.
        self.numbers = [c for c, name in self.plain.items() if self.frame[name].dtype.kind == "f"]
        self.numbers = [c for c in self.numbers if c.startswith("_column") and c not in self.thin]
        apart = {(code,) for code in [*self.numbers, *self.thin]}
        coded = [term for term in formula.terms if term not in apart]
        factors = {c: patsy.EvalFactor(respelled(c, self._column)) for term in coded for c in term}
        self.terms = {term: patsy.Term([factors[code] for code in term]) for term in coded}
        terms, is_offset = self.terms.values(), list(map(_is_offset, coded))
        self.missing = patsy.NAAction(NA_types=[])
        namespace = self._namespace(training)
        self.design, self.offsets = patsy.design_matrix_builders(
            [[t for t, o in zip(terms, is_offset, strict=True) if o == kind] for kind in (0, 1)],
            lambda: iter([namespace]),
            patsy.EvalEnvironment([FUNCTIONS]),
            self.missing,
        )
        check_size(len(rows.frame), len(self.design.column_names) + len(self.numbers))
        self._refuse_terms_that_look_across_rows()
        self._refuse_text_that_matches_nothing()

    def matrices(
        self, fitted: pd.DataFrame, settings: Sequence[Setting], target: pd.DataFrame | None
    ) -> ModelMatrices:
        frame = fitted if target is None else target
        names, places, positions = self._layout()
        observed = averaged = self._whole(fitted, {}, places)
        if target is not None:
            averaged = self._whole(target, settings[0], places)
        terms = [
            term
            for term in self.design.terms
            if any(self._variables(factor.code) & self.moved for factor in term.factors)
        ]
        changed = np.concatenate([positions[:0], *(positions[self.design.slice(t)] for t in terms)])
        check_size(len(frame) * len(settings), len(changed))
        part = self.design.subset(terms)
        thin = [name for code in self.thin for name in self._sparse_names(code)]
        return ModelMatrices(
            names=[self.formula.readable(name) for name in [*thin, *names]],
            sources=[self._variables(name) for name in [*thin, *names]],
            observed=observed,
            offset=self._build(self.offsets, fitted, {}).sum(axis=1),
            averaged=averaged,
            changed=len(thin) + changed,
            counterfactual=[self._build(part, frame, setting) for setting in settings],
            counterfactual_offsets=[
                self._build(self.offsets, frame, setting).sum(axis=1) for setting in settings
            ],
        )

    def _plain_terms(self, moved: set[Hashable]) -> dict[str, Hashable]:
        """The terms that are one covariate, which no other term holds; and those covariates."""
        terms = self.formula.terms
        uses = Counter(name for term in terms for code in term for name in self._variables(code))
        alone = (term[0] for term in terms if len(term) == 1 and _PLAIN.fullmatch(term[0]))
        named = {code: name for code in alone for name in self._variables(code)}
        return {code: name for code, name in named.items() if uses[name] == 1 and name not in moved}

    def _sparse_terms(self) -> list[str]:
        """Those worth holding sparse, with the largest factor first; none for a small model."""
        widths = {}
        for code, name in self.plain.items():
            if name not in self.levels:
                some = self.frame[name].to_numpy()[:: len(self.frame) // 2000 + 1]
                widths[code] = int(np.mean(some != 0) < _RARE)
            # Without an intercept, patsy decides which factor has all its levels.
            elif len(self.levels[name]) > 1 / _RARE and () in self.formula.terms:
                widths[code] = len(self.levels[name]) - 1
        total = sum(widths.values())
        if total < _FEWEST_SPARSE or total * len(self.frame) < _FEWEST_SPARSE_VALUES:
            return []
        check_size(0, total - max(widths.values()))
        return sorted(filter(widths.get, widths), key=lambda code: -widths[code])

    def _sparse_names(self, code: str) -> list[str]:
        name = self.plain[code]
        if name in self.levels:
            return [f"{code}[T.{level}]" for level in self.levels[name][1:]]
        return [code + "[T.True]" * (self.frame[name].dtype == bool)]

    def _sparse_columns(self, code: str, frame: pd.DataFrame) -> tuple[Array, Array, Array]:
        """The values that are not zero, column after column; their rows; each column's count."""
        name = self.plain[code]
        if name not in self.levels:
            values = frame[name].to_numpy()
            rows = np.flatnonzero(values != 0)
            return values[rows].astype(float), rows, np.array([len(rows)])
        alias = f"_labels{self.formula.variables.index(name)}_"
        codes = self._namespace(frame)[alias].array.codes
        counts = np.bincount(codes, minlength=len(self.levels[name]))
        rows = np.argsort(codes, kind="stable")[counts[0] :]
        return np.ones(len(rows)), rows, counts[1:]

    def _layout(self) -> tuple[list[str], Array, Array]:
        """The dense columns' names; and the places of patsy's columns, then of the numbers'.

        The order is patsy's own: terms without numbers, then the others as they were written.
        """
        written = {term: at for at, term in enumerate(self.formula.terms)}
        first: dict[frozenset[Any], int] = {frozenset(): -1}
        ranks = np.empty(len(self.design.column_names))
        for codes, term in self.terms.items():
            if not _is_offset(codes):
                kinds = self.design.factor_infos
                numeric = frozenset(f for f in term.factors if kinds[f].type == "numerical")
                ranks[self.design.slice(term)] = first.setdefault(numeric, written[codes])
        order = np.argsort([*ranks, *(written[(code,)] for code in self.numbers)], kind="stable")
        names, places = [*self.design.column_names, *self.numbers], np.argsort(order)
        return [names[at] for at in order], places, places[: len(ranks)]

    def _whole(self, frame: pd.DataFrame, setting: Setting, places: Array) -> Matrix:
        coded = self._build(self.design, frame, setting)
        dense = np.empty((len(frame), len(places)), order="F")
        numbers = (frame[self.plain[code]].to_numpy() for code in self.numbers)
        for place, column in zip(places, [*coded.T, *numbers], strict=True):
            dense[:, place] = column
        if not self.thin:
            return dense
        blocks = [self._sparse_columns(code, frame) for code in self.thin]
        values, rows, counts = map(np.concatenate, zip(*blocks, strict=True))
        where = rows.astype(np.int32), np.append(0, np.cumsum(counts)).astype(np.int32)
        whole = sparse.csc_array((values, *where), (len(frame), len(counts))).tocsr()
        return SparseDesign(whole, np.ascontiguousarray(dense), len(blocks[0][2]))

    def _variables(self, code: str) -> set[Hashable]:
        return {self.formula.variables[position] for position in self.formula.positions_in(code)}

    def _column(self, alias: str) -> pd.Series | None:
        return next((self.frame[name] for name in self._variables(alias)), None)

    def _namespace(self, frame: pd.DataFrame, setting: Setting | None = None) -> "_Columns":
        return _Columns(self.formula.variables, self.levels, self.ordered, frame, setting or {})

    def _build(self, design: Any, frame: pd.DataFrame, setting: Setting) -> Array:
        import patsy

        if not design.factor_infos:
            return np.ones((len(frame), len(design.column_names)))
        namespace = self._namespace(frame, setting)
        return np.asarray(patsy.build_design_matrices([design], namespace, self.missing)[0])

    def _refuse_terms_that_look_across_rows(self) -> None:
        """A term such as `a - a.mean()` would be recomputed on the counterfactual rows."""
        factors = {**self.design.factor_infos, **self.offsets.factor_infos}
        for factor, info in factors.items():
            if _calls(factor.code) <= _ROW_WISE_CALLS | _FROZEN_CALLS:
                continue

            def evaluate(frame: pd.DataFrame, factor: Any = factor, info: Any = info) -> Array:
                values = factor.eval(info.state, self._namespace(frame))
                return np.asarray(getattr(values, "data", values) if info.categories else values)

            together = evaluate(self.frame)
            order = np.argsort(together.reshape(len(together), -1)[:, 0], kind="stable")
            for row in order[np.linspace(0, len(order) - 1, 5).astype(int)]:
                alone, among = evaluate(self.frame.iloc[[row]])[0], together[row]
                numeric = together.dtype.kind == "f"
                if not (np.allclose(alone, among, 1e-9, 0, True) if numeric else alone == among):
                    raise InputError(
                        f"The term {self.formula.readable(factor.code)} depends on other rows, so "
                        "it would change when the treatment is set. Use center() or "
                        "standardize(), which are frozen at the fit, or write the number itself."
                    )

    def _refuse_text_that_matches_nothing(self) -> None:
        """A comparison with a misspelt value is constant, so its term would just be left out."""
        for factor, info in self.design.factor_infos.items():
            if has_text(factor.code) and not factor.code.startswith("C(_labels"):
                values = np.asarray(factor.eval(info.state, self._namespace(self.frame)))
                if values.ndim and (values == values[0]).all():
                    raise InputError(
                        f"The term {self.formula.readable(factor.code)} is the same in every row "
                        "used. Check the spelling of its values, or leave it out."
                    )


@dataclass
class _Columns:
    """A frame's columns under their aliases, made only when patsy asks for one."""

    variables: tuple[Hashable, ...]
    levels: dict[Hashable, list[Any]]
    ordered: set[Hashable]
    frame: pd.DataFrame
    setting: Setting

    def __getitem__(self, alias: str) -> pd.Series:
        if not alias.startswith(("_column", "_labels")):
            raise KeyError(alias)
        name = self.variables[int(alias[7:-1])]
        column = self.frame.get(name)
        labelled = alias.startswith("_labels") or isinstance(self.setting.get(name), str)
        if labelled or (column is not None and is_labels(column)):
            levels = pd.Index(self.levels[name])
            if name in self.setting:
                codes = np.full(len(self.frame), self.levels[name].index(self.setting[name]))
            else:
                codes = levels.get_indexer(self.frame[name])
            if codes.min() < 0:
                unseen = plain(self.frame[name].iloc[codes.argmin()])
                raise InputError(
                    f"{name} = {unseen} is not among the study's {listed(self.levels[name])}."
                )
            ordered = name in self.ordered
            return pd.Series(pd.Categorical.from_codes(codes, levels, ordered))
        if name not in self.setting:
            return pd.Series(self.frame[name].to_numpy(), copy=False)
        dtype = bool if isinstance(self.setting[name], bool) else float
        return pd.Series(np.full(len(self.frame), self.setting[name], dtype=dtype))
