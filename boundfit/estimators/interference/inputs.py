"""The door: from a frame with one row for each person to checked arrays."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arguments import as_list, one_of
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, listed
from boundfit.core.families import FAMILIES
from boundfit.data.columns import (
    column_or_values,
    complete_rows,
    find_column,
    is_labels,
    levels_of,
    read_column,
    read_identifiers,
    take_rows,
    without_unknown,
)
from boundfit.data.design_checks import refuse_inverse_propensities
from boundfit.data.estimability import check_covariates, check_events
from boundfit.data.formula import PatsyFormula, check_size
from boundfit.data.layout import with_headers
from boundfit.data.parsing import terms_from_columns
from boundfit.data.population import read_population
from boundfit.data.rows import Rows, read_rows, read_weights
from boundfit.data.study import Study, column_names, refuse_two_roles
from boundfit.data.variables import Treatment, code_outcome, code_treatment
from boundfit.estimators.interference.people import People
from boundfit.models.outcome.regression import Scale


@dataclass(frozen=True)
class Roles:
    """The columns' names. `peers` are the covariates of contacts that the models adjust for."""

    treatment: Hashable
    outcome: Hashable
    mediator: Hashable | None
    own: list[Hashable]
    peers: list[Hashable]

    @classmethod
    def checked(
        cls,
        data: pd.DataFrame,
        treatment: Any,
        outcome: Any,
        mediator: Any,
        covariates: Any,
        peer_covariates: Any,
    ) -> "Roles":
        given = {"treatment": treatment, "outcome": outcome, "mediator": mediator}
        names = {role: column_names(data, value, role) for role, value in given.items()}
        for role, found in names.items():
            if len(found) > 1 or not (found or role == "mediator"):
                raise InputError(f"{role}= must name one column, not {given[role]!r}.")
        own = column_names(data, covariates, "covariate")
        peers = (
            own
            if peer_covariates is None
            else column_names(data, peer_covariates, "peer covariate")
        )
        refuse_two_roles(**names, covariate=[*own, *peers])
        first = (next(iter(found), None) for found in names.values())
        return cls(next(first), next(first), next(first), own, peers)

    @property
    def covariates(self) -> list[Hashable]:
        return list(dict.fromkeys([*self.own, *self.peers]))


@dataclass(frozen=True)
class Community:
    """The people used, before their contacts are known.

    Attributes
    ----------
    missing
        How many values each column lacked.
    known
        Who has an outcome and any weight. The others' values in `study.y` mean nothing.
    """

    roles: Roles
    study: Study
    known: Array
    missing: dict[str, int]

    @property
    def treated(self) -> Array:
        return (self.study.arm != self.study.treatment.reference).astype(float)

    def mediator(self) -> tuple[Array, Scale]:
        """The mediator's values and model. Which of two labels counts as 1 changes no effect."""
        column = self.study.rows.frame[self.roles.mediator]
        levels = levels_of(column)
        if len(levels) == 2:
            return (column == levels[1]).to_numpy(dtype=float), Scale(FAMILIES["binomial"])
        if len(levels) < 2 or is_labels(column):
            raise InputError(
                f"The mediator {column.name!r} must be a measurement or have two values, but it "
                f"has {listed(levels)}."
            )
        return column.to_numpy(dtype=float), Scale(FAMILIES["gaussian"])

    def people(self, sum_over_contacts: Callable[[Array], Array], as_share: bool) -> People:
        rows, roles = self.study.rows, self.roles
        own = _covariate_columns(rows, roles.own)
        peers = own if roles.peers == roles.own else _covariate_columns(rows, roles.peers)
        check_size(len(self.known), len(own) + len(peers))
        return People.among(
            sum_over_contacts,
            treated=self.treated,
            outcome=np.where(self.known, self.study.y, np.nan),
            mediator=None if roles.mediator is None else self.mediator()[0],
            own=own,
            peers=peers,
            as_share=as_share,
        )


def read_sample(
    data: pd.DataFrame,
    roles: Roles,
    group: Any,
    weights: Any,
    missing: Any,
    reference: Any,
    **coding: Any,
) -> Community:
    """Read the columns; `coding` goes to `code_outcome`. Without a `group`, it is one network."""
    names = [roles.treatment, *([] if roles.mediator is None else [roles.mediator])]
    data = with_headers(data, [roles.outcome, *names, *roles.covariates])
    columns = [read_column(find_column(data, n, "column")) for n in [*names, *roles.covariates]]
    columns[0] = without_unknown(columns[0], [reference], missing)
    outcome = read_column(find_column(data, roles.outcome, "outcome"))
    outcome = without_unknown(outcome, as_list(coding.get("event")), missing)
    groups = None if group is None else read_identifiers(column_or_values(data, group, "group"))
    if weights is not None:
        columns.append(read_weights(column_or_values(data, weights, "weights"), "weights"))
    everything = [outcome, *columns, *([] if groups is None else [groups])]
    one_of(missing, "missing", ("raise", "drop"))
    lacking = complete_rows(dict(enumerate(everything)), "drop").missing
    by_column = ", ".join(f"{name!r} has {count:,}" for name, count in lacking.items())
    problem = f"Some values are missing or infinite: {by_column}. Impute them"
    keep = np.ones(len(data), dtype=bool)
    if groups is not None:
        if groups.name in [roles.outcome, *names, *roles.covariates]:
            raise InputError(f"{groups.name!r} holds the groups, so it can have no other role.")
        keep = _in_whole_groups(groups, columns)
        if lacking and missing == "raise":
            raise InputError(
                f'{problem}, or pass missing="drop" to use the {keep.sum():,} rows of '
                f"{len(keep):,} whose groups lack nothing but outcomes."
            )
        groups, outcome, *columns = (take_rows(c, keep) for c in [groups, outcome, *columns])
    elif lacking:
        raise InputError(
            f"{problem}: in a network nobody can be dropped, because they would still affect "
            "their neighbours."
        )
    known = outcome.notna().to_numpy()
    if not known.any():
        raise InputError(
            "No group with a known outcome has every member's treatment and covariates. Impute "
            "them, or leave out the emptiest column."
        )
    weight = None if weights is None else columns.pop()
    rows = read_rows(pd.DataFrame(index=outcome.index), columns, cluster=groups, merge=False)
    if groups is not None:
        rows = replace(rows, design_names={"cluster": str(groups.name)})
    if weight is not None:
        known = known & (weight.to_numpy() > 0)
        if not known.any():
            raise InputError(f"weights {weight.name!r} is zero for everybody with an outcome.")
        rows = replace(
            rows,
            sampling=replace(rows.sampling, weight=weight.to_numpy()),
            design_names=rows.design_names | {"weights": str(weight.name)},
        )
    described, values = code_outcome(take_rows(outcome, known), **coding)
    y = np.full(len(known), values.max())
    y[known] = values
    treatment = _two_levels(rows.frame[roles.treatment], reference)
    arm = treatment.arms(rows.frame)
    try:
        check_covariates(rows, treatment, roles.covariates, arm)
    except InputError as error:
        # There is no formula here in which to write the product instead.
        raise InputError(str(error).partition(", and write")[0] + ".") from None
    refuse_inverse_propensities(data, replace(rows, kept=np.flatnonzero(keep)), arm)
    check_events(rows, described, treatment, y, np.where(known, arm, -1))
    formula = PatsyFormula.of(terms_from_columns(roles.outcome, []))
    population = read_population(rows, treatment, roles.covariates, "all", [], "raise")
    covariates = tuple(roles.covariates)
    study = Study(rows, y, arm, described, treatment, covariates, formula, population, None)
    return Community(roles, study, known, lacking)


def _in_whole_groups(groups: pd.Series, columns: list[pd.Series]) -> Array:
    """Dropping one member would miscount the others' treated contacts, so the whole group goes."""
    codes = groups.cat.codes.to_numpy()
    incomplete = np.any([column.isna().to_numpy() for column in columns], axis=0)
    return (codes >= 0) & ~np.isin(codes, codes[incomplete])


def _two_levels(column: pd.Series, reference: Any) -> Treatment:
    if len(levels := levels_of(column)) > 2:
        raise InputError(
            f"The treatment {column.name!r} must have two values, treated and untreated, but it "
            f"has {listed(levels)}. Recode it."
        )
    treatment = code_treatment([column], reference=reference)
    treatment.require_untreated()
    return treatment


def _covariate_columns(rows: Rows, names: Sequence[Hashable]) -> dict[str, Array]:
    if not names:
        return {}
    formula = PatsyFormula.of(terms_from_columns("", [(name,) for name in names]))
    matrices = formula.matrices(rows, [{}])
    return dict(zip(matrices.names[1:], matrices.observed.T[1:], strict=True))
