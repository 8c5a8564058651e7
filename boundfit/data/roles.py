"""What a call asks of a frame, and the one reading of which column plays which role."""

import itertools
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd

from boundfit.core.arguments import as_list, refuse_together
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, did_you_mean, listed
from boundfit.core.families import Family
from boundfit.data.columns import (
    column_or_values,
    find_column,
    levels_of,
    read_column,
    read_identifiers,
    read_numbers,
    without_unknown,
)
from boundfit.data.follow_up import with_blanks_censored
from boundfit.data.formula import ModelFormula, PatsyFormula
from boundfit.data.frames import is_foreign_column
from boundfit.data.layout import matching_headers, misreading, with_headers
from boundfit.data.parsing import parse_formula
from boundfit.data.rows import Rows, read_rows
from boundfit.data.variables import Outcome, code_outcome

Names = Hashable | Sequence[Hashable]
# A column's name, or one value for each row.
Column: TypeAlias = Hashable | Sequence[Any] | Array | pd.Series
# One of a column's values, or several.
Labels = Hashable | Sequence[Any]

# The name under which known sampling probabilities join a study's frame.
SAMPLING_PROBABILITY = "(sampling probability)"


@dataclass(frozen=True)
class Request:
    """The arguments that say how to read a frame. Each is checked when it meets the data.

    `fold` is `folds=` when that is a column. The `confounder` columns and `sampling_probability`
    may have missing values. `unbounded` says that no bound will be applied. A `design` can keep
    identical rows `apart`, and allow `lonely` units in strata.
    """

    treatment: Names = None
    outcome: Hashable = None
    covariates: Names = None
    by: Names = None
    confounder: Names = None
    mediator: Names = None
    formula: str | ModelFormula | None = None
    family: Family | None = None
    levels: Labels = None
    reference: Labels = None
    event: Labels = None
    censored: Labels = None
    threshold: float | None = None
    outcome_range: tuple[float, float] | None = None
    unbounded: bool = False
    horizon: Any = None
    time: Column = None
    entry: Column = None
    offset: Column = None
    fold: Column = None
    sampling_probability: Column = None
    weights: Column = None
    frequency: Column = None
    cluster: Column = None
    strata: Column = None
    target: str | pd.DataFrame = "all"
    missing: str = "raise"
    propensity: Any = None
    subset: Column = None
    design: Any = None
    apart: bool = False
    lonely: bool = False

    @property
    def family_name(self) -> str | None:
        return None if self.family is None else self.family.name

    def code_outcome(self, column: pd.Series) -> tuple[Outcome, Array]:
        counted = (
            self.time is not None
            and self.horizon is None
            and column.dtype.kind == "f"
            and column.min() > 2
        )
        return code_outcome(
            # Once the user has said which values are censoring, none is taken for a stray code.
            column if self.censored is None else column.astype("category"),
            event=self.event,
            threshold=self.threshold,
            outcome_range=self.outcome_range,
            measured=self.family_name not in (None, "binomial") or counted,
            unbounded=self.unbounded,
        )


@dataclass(frozen=True)
class Roles:
    """The columns' names, and the frame with its headers spelt as they are here.

    The `covariates` include the subgroups' columns.
    """

    data: pd.DataFrame
    request: Request
    formula: ModelFormula | None
    outcome: Hashable
    treatments: list[Hashable]
    mediators: list[Hashable]
    covariates: list[Hashable]
    by: list[Hashable]
    confounders: list[Hashable]

    @classmethod
    def of(cls, data: pd.DataFrame, request: Request) -> "Roles":
        treatments = column_names(data, request.treatment, "treatment")
        if not treatments:
            raise InputError("Name the treatment's column with treatment=.")
        by, formula = column_names(data, request.by, "by"), read_formula(data, request)
        if formula is not None:
            _require_in_formula(formula, {"treatment": treatments, "by column": by})
            refuse_two_roles(treatment=treatments, subgroup=by)
            outcome = formula.outcome
            covariates = [name for name in formula.variables if name not in treatments]
        elif request.outcome is None:
            raise InputError('Name the outcome with outcome=, or give a formula="y ~ ...".')
        else:
            outcome = find_column(data, request.outcome, "outcome").name
            covariates = [*dict.fromkeys(by + column_names(data, request.covariates, "covariate"))]
        mediators = column_names(data, request.mediator, "mediator")
        confounders = column_names(data, request.confounder, "confounder")
        refuse_two_roles(
            treatment=treatments,
            outcome=[outcome],
            mediator=mediators,
            covariate=covariates,
            confounder=confounders,
        )
        data = with_headers(data, [outcome, *treatments, *mediators, *covariates, *confounders])
        return cls(
            data, request, formula, outcome, treatments, mediators, covariates, by, confounders
        )

    def columns(self) -> list[pd.Series]:
        """The outcome, the treatments, the mediators and the covariates, with their gaps."""
        request, (status,) = self.request, self._read([self.outcome])
        if request.time is not None and not (request.horizon is None and request.outcome_range):
            status = with_blanks_censored(status, request.event, request.censored)
        endings = [*as_list(request.event), *as_list(request.censored)]
        levels = [
            v for each in [*as_list(request.levels), request.reference] for v in as_list(each)
        ]
        return [
            without_unknown(status, endings, request.missing),
            *(without_unknown(c, levels, request.missing) for c in self._read(self.treatments)),
            *self._read([*self.mediators, *self.covariates]),
        ]

    def rows(self) -> Rows:
        data, request = self.data, self.request
        numbers = {"offset": request.offset, "time": request.time, "entry": request.entry}
        several = isinstance(request.propensity, list | tuple) and len(request.propensity) != len(
            data
        )
        for at, scores in enumerate(request.propensity if several else [request.propensity]):
            numbers[f"propensity {at + 1}" if at else "propensity"] = scores
        extras = {
            role: read_numbers(column_or_values(data, given, role), role)
            for role, given in numbers.items()
            if given is not None
        }
        if hasattr(request.fold, "get_n_splits"):
            raise InputError(
                "folds takes a number, or a column of each row's fold, not a splitter."
            )
        if request.fold is not None:
            extras["folds"] = read_identifiers(column_or_values(data, request.fold, "folds"))
        incomplete = self._read(self.confounders)
        if (chances := request.sampling_probability) is not None:
            role = "sampling_probability"
            column = read_numbers(column_or_values(data, chances, role), role)
            incomplete.append(column.rename(SAMPLING_PROBABILITY))
        return read_rows(
            data,
            self.columns(),
            extras=extras,
            incomplete=incomplete,
            weights=request.weights,
            frequency=request.frequency,
            cluster=request.cluster,
            strata=request.strata,
            missing=request.missing,
            outcome=self.outcome if request.event is None and request.threshold is None else None,
            binomial=request.family_name == "binomial",
            merge=not request.apart,
            subset=None if request.subset is None else read_subset(data, request.subset),
            lonely=request.lonely,
        )

    def _read(self, names: Iterable[Hashable]) -> list[pd.Series]:
        return [read_column(find_column(self.data, name, "column")) for name in names]


def read_subset(data: pd.DataFrame, given: Any) -> Array:
    """A row for which it is not known is outside it."""
    if isinstance(given, str) and not matching_headers(data.columns, given):
        condition = given
        try:
            given = data.eval(condition, engine="python", local_dict={}, global_dict={})
        # It is the user's own code, so it can raise anything.
        except Exception as error:
            raise InputError(
                f"subset={given!r} is neither a column nor a condition on the columns: {error}."
            ) from None
        _refuse_negated_gaps(data, condition, given)
    values = read_column(column_or_values(data, given, "subset"))
    if not set(levels_of(values)) <= {0, 1}:
        raise InputError(f"subset must be true or false, but holds {listed(levels_of(values), 3)}.")
    return values.isin([1, True]).to_numpy()


def _refuse_negated_gaps(data: pd.DataFrame, condition: str, found: Any) -> None:
    """pandas takes a missing value to differ from everything, so a negation lets it in."""
    if not isinstance(found, pd.Series) or not re.search(r"!=|~|\bnot\b|\bFalse\b", condition):
        return
    for name in data.columns:
        written = rf"(?<![\w'\"]){re.escape(str(name))}(?![\w'\"])`?"
        if re.search(written, condition) and not re.search(rf"{written}\.(is|not)n", condition):
            gaps = read_column(find_column(data, name, "subset")).isna().to_numpy()
            if count := (gaps & found.isin([True]).to_numpy()).sum():
                raise InputError(
                    f"subset={condition!r} would take in {count:,} rows that lack {name!r}.",
                    f'Say what it must be, not what it is not; or add "and `{name}`.notna()".',
                )


def read_formula(data: pd.DataFrame, request: Request) -> ModelFormula | None:
    refuse_together(
        "put the covariates in the formula.", formula=request.formula, covariates=request.covariates
    )
    if request.formula is None or isinstance(request.formula, ModelFormula):
        return request.formula
    if request.outcome is not None:
        find_column(data, request.outcome, "outcome")
    return PatsyFormula.of(parse_formula(request.formula, data.columns, request.outcome))


def column_names(data: pd.DataFrame, given: Any, role: str) -> list[Hashable]:
    values = isinstance(given, pd.Series) or is_foreign_column(given)
    if isinstance(given, pd.DataFrame) or (values and role != "covariate"):
        raise InputError(f"Give the {role} as a column's name, not as its values.")
    return list(dict.fromkeys(find_column(data, name, role).name for name in as_list(given)))


def columns_of_nodes(
    data: pd.DataFrame, nodes: Iterable[str], error: type[InputError] = InputError
) -> dict[str, Hashable]:
    """The column of each of a graph's nodes, in a frame that `with_headers` has respelt."""
    by_text = {str(column): column for column in data.columns}
    for node in (nodes := list(nodes)):
        if node not in by_text:
            hint = f"{did_you_mean(node, by_text)} If it was not measured, mark it [latent]."
            raise error(
                f"The graph's node {node!r} is not a column of the data."
                + (misreading(data, node) or hint)
            )
    return {node: by_text[node] for node in nodes}


def refuse_two_roles(**roles: Sequence[Hashable]) -> None:
    for (first, names), (second, others) in itertools.combinations(roles.items(), 2):
        if both := [name for name in names if name in others]:
            raise InputError(
                f"{listed(both)} cannot be both the {first} and a {second}. Remove it from one."
            )


def _require_in_formula(formula: ModelFormula, roles: dict[str, list[Hashable]]) -> None:
    for role, names in roles.items():
        if absent := [name for name in names if name not in formula.variables]:
            raise InputError(
                f"The formula {formula.text!r} lacks the {role} {listed(absent)}. Add it."
            )
