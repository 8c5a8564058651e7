"""Sampling designs that `design=` takes. Each turns itself into weights, clusters and strata."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, listed
from boundfit.data.columns import (
    column_or_values,
    find_column,
    levels_of,
    read_identifiers,
    read_numbers,
)
from boundfit.data.roles import Request, Roles, column_names
from boundfit.data.rows import Rows, read_weights
from boundfit.data.sampling import Replicated, Sampling
from boundfit.data.variables import Outcome, code_treatment, match_level

# Sets with more people than this, on average, are subclasses, whose people are resampled.
_LARGEST_SET = 20


@dataclass(frozen=True)
class StatedDesign:
    """How the rows were sampled. Pass it as `design=`."""

    def _request(self, roles: Roles) -> Request:
        """With the design as its weights, clusters and strata."""
        return roles.request

    def _rows(self, roles: Roles, rows: Rows, outcome: Outcome, y: Array) -> Rows:
        """With whatever those leave out. `roles` are as the user gave them."""
        return rows

    def _notes(self) -> list[str]:
        return []

    def _alternatives(self) -> list["StatedDesign"]:
        """Other designs that it could be, whose results the bounds must hold too."""
        return []


@dataclass(frozen=True)
class Survey(StatedDesign):
    """The arguments of `survey`. `scales` is None where it follows from the replicates' number."""

    weights: Any
    cluster: Any
    strata: Any
    population: Any
    lonely: str
    replicates: Any
    method: str | None
    scales: tuple[float, ...] | None

    def _request(self, roles: Roles) -> Request:
        data, cluster, strata = roles.data, self.cluster, self.strata
        if cluster is not None and strata is not None:
            outer, inner = (
                _codes(data, *each) for each in ((strata, "strata"), (cluster, "cluster"))
            )
            cluster = np.where(inner < 0, np.nan, outer * len(data) + inner)
        if strata is None and self.population is not None:
            strata = np.zeros(len(data))
        apart = self.replicates is not None
        return replace(
            roles.request,
            weights=self.weights,
            cluster=cluster,
            strata=strata,
            apart=apart,
            lonely=True,
        )

    def _rows(self, roles: Roles, rows: Rows, outcome: Outcome, y: Array) -> Rows:
        names = _names(
            roles.data, rows, weights=self.weights, cluster=self.cluster, strata=self.strata
        )
        sampling = rows.sampling
        if self.replicates is not None:
            sampling = self._replicated(roles.data, rows)
            names["replicates"] = f"{sampling.deviations.shape[1]:,}"
        elif self.population is not None or (sampling.stratum_sizes < 2).any():
            sampling = replace(sampling, unsampled=self._unsampled(roles.data, rows))
        return replace(rows, sampling=sampling, design_names=names)

    def _notes(self) -> list[str]:
        finite = "The intervals are for a finite population, and shrink to nothing for a census."
        return [finite] * (self.population is not None)

    def _unsampled(self, data: pd.DataFrame, rows: Rows) -> Array:
        """The share of each stratum's variance that is kept."""
        sizes, kept = rows.sampling.stratum_sizes, np.ones(len(rows.sampling.stratum_sizes))
        assert rows.sampling.stratum is not None
        stratum = rows.sampling.stratum[rows.merged_into]
        if self.population is not None:
            column = read_numbers(
                column_or_values(data, self.population, "population"), "population"
            )
            given = pd.Series(column.to_numpy()[rows.kept]).groupby(stratum)
            whole = given.first().to_numpy()
            shares = whole if whole.max() <= 1 else sizes / whole
            if (given.nunique(dropna=False) > 1).any() or not ((shares >= 0) & (shares <= 1)).all():
                raise InputError(
                    f"population {column.name!r} must be the same throughout a stratum: its number "
                    "of clusters or people, no fewer than were sampled; or the share sampled."
                )
            kept = 1 - shares
        lonely = (sizes < 2) & (kept > 0)
        if lonely.any() and self.lonely == "refuse":
            name = column_or_values(data, self.strata, "strata").iloc[rows.kept[lonely[stratum]][0]]
            raise InputError(
                f"Stratum {str(name)!r} has one cluster, so its sampling error is not estimable.",
                'Merge it with a similar stratum, or give survey() lonely="adjust" or "certain".',
            )
        return np.where(lonely & (self.lonely == "certain"), 0, kept)

    def _replicated(self, data: pd.DataFrame, rows: Rows) -> Replicated:
        names = self.replicates
        if isinstance(names, str):
            pattern = re.compile(re.escape(names) + r"[._]?\d+", re.I)
            names = [name for name in data.columns if pattern.fullmatch(str(name).strip())]
        if len(names) < 2:
            raise InputError(
                f"replicates={self.replicates!r} must name two or more columns, or their stem."
            )
        columns = (
            read_numbers(find_column(data, name, "replicates"), "replicates") for name in names
        )
        values, weight = np.column_stack(list(columns))[rows.kept], rows.sampling.weight[:, None]
        if np.isnan(values).any():
            raise InputError(
                f"The replicate weights {listed(names, 2)} have missing values. Fill them in."
            )
        # They are either whole weights or factors on them, and average whichever is nearer.
        usual = values.mean(axis=1, keepdims=True)
        if np.abs(usual / weight - 1).mean() <= np.abs(usual - 1).mean():
            values = values / weight
        if abs(np.average(values.mean(axis=1), weights=weight[:, 0]) - 1) > 0.25:
            raise InputError(
                f"The replicate weights {listed(names, 2)} average neither the weights nor 1."
            )
        count = len(names)
        scales = self.scales or (replicate_scale(self.method, values),)
        if len(scales) not in (1, count):
            raise InputError(
                f"scale= has {len(scales)} values for {count} replicates. Give 1 or {count}."
            )
        # Every estimate is a ratio to the total weight, which a replicate so keeps exactly.
        values = values / np.average(values, axis=0, weights=rows.sampling.row_weights)
        deviations = (values - 1) * np.sqrt(scales)
        # Under any method, the replicates give a unit's own weight a relative variance near 1.
        variance = np.quantile((deviations**2).sum(axis=1), 0.75)
        if self.scales is None and not 0.55 < variance < 2.5:
            raise InputError(
                f"The replicate weights {listed(names, 2)} do not look like those of "
                f"method={self.method!r}: they give {variance:.2g} times the usual variance.",
                "Check the survey's guide, and give its method, or its multiplier as scale=.",
            )
        return Replicated(rows.sampling.weight, rows.sampling.frequency, deviations=deviations)


def replicate_scale(method: str | None, factors: Array) -> float:
    count = factors.shape[1]
    # Fay's replicates move every weight by the same share, which plain ones do by all of it.
    moved = float(np.median(np.abs(factors - 1))) if method == "fay" else 1.0
    usual = {
        "bootstrap": 1 / (count - 1),
        "jackknife": (count - 1) / count,
        "successive": 4 / count,
    }
    return usual.get(str(method), 1 / count / moved**2)


@dataclass(frozen=True)
class CaseControl(StatedDesign):
    """The arguments of `case_control`. `risks` are by the level of `matched_on`, or under None."""

    risks: Mapping[Any, tuple[float, float]]
    matched_on: Any
    place: float = 0.5

    def _request(self, roles: Roles) -> Request:
        request = roles.request
        if any(given is not None for given in (request.time, request.offset, request.confounder)):
            raise InputError(
                "A case-control design takes no time=, offset= or confounder=. Give weights=."
            )
        if self.matched_on is None or roles.formula is not None:
            return request
        return replace(request, covariates=[*roles.covariates, self.matched_on])

    def _rows(self, roles: Roles, rows: Rows, outcome: Outcome, y: Array) -> Rows:
        if outcome.kind != "binary":
            raise InputError(
                f"In a case-control study, {outcome.name!r} must say who is a case. Give event=."
            )
        whole, whole_y = (rows, y) if roles.request.subset is None else self._everybody(roles)
        (level, whole_level), risks = self._by_level(rows, whole)
        cases, controls = (
            np.bincount(whole_level, whole.sampling.frequency * (whole_y == each), len(risks))
            for each in (1, 0)
        )
        if min(cases.sum(), controls.min()) < 2 or not cases.all():
            raise InputError(
                "Each level that was matched on needs a case and two controls. Merge some."
            )
        weight = np.where(y == 1, 1, (cases * (1 - risks) / (risks * controls))[level])
        stratum, kinds = pd.factorize(np.where(y == 1, -1, level))
        people = rows.sampling.frequency
        outside = np.append(controls, cases.sum())[kinds] - np.bincount(stratum, people)
        sampling = Sampling(weight, people, None, stratum, outside if outside.any() else None)
        return replace(rows, sampling=sampling)

    def _everybody(self, roles: Roles) -> tuple[Rows, Array]:
        """The risk is the whole population's, so the weights come from beyond any subset."""
        request = replace(roles.request, subset=None, propensity=None, fold=None, missing="drop")
        kept = column_names(roles.data, self.matched_on, "matched_on")
        whole = replace(roles, request=request, treatments=[], covariates=kept).rows()
        return whole, request.code_outcome(whole.frame[roles.outcome])[1]

    def _notes(self) -> list[str]:
        low, high = np.transpose(list(self.risks.values()))
        risk = f"{low.min():.3g}" + f" to {high.max():.3g}" * bool(high.max() > low.min())
        by = f", by {self.matched_on}" * (self.matched_on is not None)
        over = " The bounds and intervals span that range; the estimate is at its geometric mean."
        text = f"Cases and controls are weighted to a population whose risk is {risk}{by}."
        return [text + over * bool(self._alternatives())]

    def _alternatives(self) -> list[StatedDesign]:
        ranged = any(low < high for low, high in self.risks.values())
        return [replace(self, place=place) for place in (0, 1) if ranged]

    def _by_level(self, rows: Rows, whole: Rows) -> tuple[list[Array], Array]:
        """The level of each of their rows, and each level's risk."""
        risks = {key: low * (high / low) ** self.place for key, (low, high) in self.risks.items()}
        if self.matched_on is None:
            alike = [np.zeros(len(each.frame), dtype=int) for each in (rows, whole)]
            return alike, np.array([risks[None]])
        role = "matched_on, which the model must hold,"
        columns = [find_column(each.frame, self.matched_on, role) for each in (rows, whole)]
        levels, name = levels_of(columns[1]), columns[1].name
        given = {match_level(key, levels, "risk", name): risk for key, risk in risks.items()}
        if lacking := [level for level in levels if level not in given]:
            raise InputError(
                f"risk has no value for {name} = {listed(lacking)}. Give one for each."
            )
        codes = [pd.Index(levels).get_indexer(column) for column in columns]
        return codes, np.array([given[level] for level in levels])


@dataclass(frozen=True)
class Matched(StatedDesign):
    """The arguments of `matched`."""

    sets: Any
    weights: Any
    person: Any

    def _request(self, roles: Roles) -> Request:
        data, request = roles.data, roles.request
        sets = None if self.sets is None else _codes(data, self.sets, "sets")
        # People who found no match may be left in the frame.
        stated = (
            None
            if self.weights is None
            else read_weights(column_or_values(data, self.weights, "weights"), "weights").to_numpy()
        )
        used = (
            np.ones(len(data))
            * (True if sets is None else sets >= 0)
            * (True if stated is None else stated > 0)
        )
        rows = replace(roles, request=replace(request, weights=used)).rows()
        treatment = code_treatment(
            [rows.frame[name] for name in roles.treatments], request.levels, request.reference
        )
        treatment.require_untreated()
        arm = treatment.arms(rows.frame)[rows.merged_into]
        if len(treatment.levels) != 2 or arm.min() < 0:
            raise InputError(
                "A matched design compares two treatments. Keep the rows that had either."
            )
        treated, weights = arm != treatment.reference, np.zeros(len(data))
        focal = treated != (request.target == "untreated")
        share = None if sets is None else _share_in_set(sets[rows.kept], treated)
        if stated is not None:
            weights[rows.kept] = stated[rows.kept]
        elif share is not None:
            share_focal = np.where(request.target == "untreated", 1 - share, share)
            weights[rows.kept] = np.where(focal, 1, share_focal / (1 - share_focal))
        else:
            weights[rows.kept] = 1
        person = self._people(data, rows.kept, focal)
        once = ~pd.Series(person).duplicated().to_numpy()
        weights[rows.kept] = np.bincount(person, weights[rows.kept])[person] * once
        large = sets is not None and len(once) > _LARGEST_SET * len(set(sets[rows.kept]))
        cluster = None if large or not once.all() else sets
        whole = [_is_even(weights[rows.kept][once & (treated == each)]) for each in (False, True)]
        if not any(whole):
            return self._by_propensity(request, rows, weights, share, treated, cluster)
        target = request.target if isinstance(request.target, str) else "a frame"
        target = ("treated" if whole[1] else "untreated") if target == "all" else target
        if not whole[target == "treated"] or target not in ("treated", "untreated"):
            raise InputError(
                f"These matches stand for the {'treated' if whole[1] else 'untreated'}.",
                "Leave out target=.",
            )
        return replace(request, weights=weights, cluster=cluster, target=target)

    def _rows(self, roles: Roles, rows: Rows, outcome: Outcome, y: Array) -> Rows:
        names = _names(
            roles.data,
            rows,
            weights=None,
            cluster=None,
            propensity=None,
            sets=self.sets,
            matching=self.weights,
        )
        if "cluster" in rows.design_names:
            names["cluster"] = names.pop("sets")
        return replace(
            rows, design_names=names, n_given=len(rows.kept) + sum(rows.missing.values())
        )

    def _notes(self) -> list[str]:
        return [
            "The cohort was matched. The limit is on what the matching and any covariates leave, "
            "and the intervals take the matches as given."
        ]

    def _people(self, data: pd.DataFrame, kept: Array, focal: Array) -> Array:
        """Without ids, a match's repeats are the rows alike in every other column, unless the
        people whom they were matched to are often alike too.
        """
        if self.person is not None:
            return pd.factorize(_codes(data, self.person, "person")[kept])[0]
        own = [name for name in (self.sets, self.weights) if np.ndim(name) == 0 and name in data]
        own += [name for name, column in data.items() if _numbers_rows(column)]
        facts = data.iloc[kept].drop(columns=own)
        person = pd.factorize(pd.util.hash_pandas_object(facts, index=False, categorize=False))[0]
        again = pd.Series(person).duplicated().to_numpy()
        ours, theirs = again[focal].mean(), again[~focal].mean()
        # Repeats in the focal arm change the target, so they count only beside a column of ids.
        reused = ours > 3 * theirs + 0.02 and any(
            column.dtype.kind != "f" and column.is_unique for _, column in facts[~focal].items()
        )
        apart = np.where(focal, not reused, theirs <= 3 * ours)
        return pd.factorize(np.where(apart, -1 - np.arange(len(kept)), person))[0]

    def _by_propensity(
        self,
        request: Request,
        rows: Rows,
        weights: Array,
        share: Array | None,
        treated: Array,
        sets: Array | None,
    ) -> Request:
        """Weights that vary in both arms stand for everybody, whose real arms the bounds need."""
        implied = (
            None if share is None else weights[rows.kept] * np.where(treated, share, 1 - share)
        )
        if implied is None or not all(_is_even(implied[treated == each]) for each in (False, True)):
            raise InputError(
                "The matching weights vary in both arms, but are not those of full matching.",
                "Name the matched sets, or give the propensity scores as propensity= instead.",
            )
        scores = np.full(len(weights), 0.5)
        scores[rows.kept] = share
        return replace(request, weights=1.0 * (weights > 0), cluster=sets, propensity=scores)


def _codes(data: pd.DataFrame, given: Any, role: str) -> Array:
    return (
        read_identifiers(column_or_values(data, given, role)).cat.codes.to_numpy().astype(np.int64)
    )


def _names(data: pd.DataFrame, rows: Rows, **given: Any) -> dict[str, str]:
    """The user's own names, in place of those of the columns that were made from them."""
    kept = {role: name for role, name in rows.design_names.items() if role not in given}
    return kept | {
        role: str(column_or_values(data, v, role).name)
        for role, v in given.items()
        if v is not None
    }


def _share_in_set(sets: Array, treated: Array) -> Array:
    share = (np.bincount(sets, treated) / np.bincount(sets).clip(1))[sets]
    if not ((share > 0) & (share < 1)).all():
        raise InputError(
            f"{len(set(sets[share % 1 == 0])):,} matched sets have people from only one arm.",
            "Leave out those sets, which missing values or subset= can also cause.",
        )
    return share


def _numbers_rows(column: pd.Series) -> bool:
    return column.dtype.kind in "iu" and bool((column.diff().iloc[1:] == 1).all())


def _is_even(weights: Sequence[float] | Array) -> bool:
    return bool(np.ptp(weights) <= 1e-3 * np.max(weights))
