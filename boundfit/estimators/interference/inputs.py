"""From a frame with one row for each person to checked arrays."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arguments import one_of
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, listed
from boundfit.core.families import FAMILIES, Family
from boundfit.data.columns import (
    column_or_values,
    complete_rows,
    is_labels,
    levels_of,
    read_identifiers,
    take_rows,
)
from boundfit.data.design_checks import refuse_inverse_propensities
from boundfit.data.estimability import check_covariates, check_events
from boundfit.data.formula import PatsyFormula, check_size
from boundfit.data.parsing import terms_from_columns
from boundfit.data.roles import Request, Roles, column_names
from boundfit.data.rows import Rows, read_rows, read_weights
from boundfit.data.variables import Outcome, Treatment, code_treatment
from boundfit.estimators.interference.people import People
from boundfit.models.outcome.regression import Scale


@dataclass(frozen=True)
class Community:
    """The people used, before their contacts are known.

    Attributes
    ----------
    own, peers
        The covariates of a person, and those of their contacts, that the models adjust for.
    known
        Who has an outcome and any weight. The others' values in `y` mean nothing.
    """

    rows: Rows
    outcome: Outcome
    y: Array
    known: Array
    treatment: Treatment
    arm: Array
    mediator_name: Hashable
    own: list[Hashable]
    peers: list[Hashable]
    family: Family | None

    @property
    def covariates(self) -> list[Hashable]:
        return list(dict.fromkeys([*self.own, *self.peers]))

    @property
    def treated(self) -> Array:
        return (self.arm != self.treatment.reference).astype(float)

    def mediator(self) -> tuple[Array, Scale]:
        """The mediator's values and model. Which of two labels counts as 1 changes no effect."""
        column = self.rows.frame[self.mediator_name]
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
        own = _covariate_columns(self.rows, self.own)
        peers = own if self.peers == self.own else _covariate_columns(self.rows, self.peers)
        check_size(len(self.known), len(own) + len(peers))
        return People.among(
            sum_over_contacts,
            treated=self.treated,
            outcome=np.where(self.known, self.y, np.nan),
            mediator=None if self.mediator_name is None else self.mediator()[0],
            own=own,
            peers=peers,
            as_share=as_share,
        )


def read_sample(data: pd.DataFrame, request: Request, peer_covariates: Any) -> Community:
    """The request's clusters are the groups. Without them, it is one network."""
    named: dict[str, Any] = {}
    for role in ("treatment", "outcome", "mediator"):
        found = column_names(data, given := getattr(request, role), role)
        if len(found) > 1 or not (found or role == "mediator"):
            raise InputError(f"{role}= must name one column, not {given!r}.")
        named[role] = next(iter(found), None)
    peers = own = column_names(data, request.covariates, "covariate")
    if peer_covariates is not None:
        peers = column_names(data, peer_covariates, "peer covariate")
    roles = Roles.of(data, replace(request, covariates=[*own, *peers], **named))
    data, group, weights, missing = roles.data, request.cluster, request.weights, request.missing
    outcome, *columns = roles.columns()
    names = [column.name for column in [outcome, *columns]]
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
        if groups.name in names:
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
    rows = replace(rows, n_given=len(data), missing=lacking)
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
    described, values = request.code_outcome(take_rows(outcome, known))
    y = np.full(len(known), values.max())
    y[known] = values
    treatment = _two_levels(rows.frame[named["treatment"]], request.reference)
    arm = treatment.arms(rows.frame)
    try:
        check_covariates(rows, treatment, roles.covariates, arm)
    except InputError as error:
        # There is no formula here in which to write the product instead.
        raise InputError(error.cause, "Leave it out.") from None
    refuse_inverse_propensities(data, replace(rows, kept=np.flatnonzero(keep)), arm)
    check_events(rows, described, treatment, y, np.where(known, arm, -1))
    return Community(
        rows, described, y, known, treatment, arm, named["mediator"], own, peers, request.family
    )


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
