"""The sampling designs that `design=` takes."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from boundfit.api.published_figures import read_risk
from boundfit.core.arguments import as_list, one_of, real_number, refuse_together
from boundfit.core.errors import InputError
from boundfit.data.stated_designs import CaseControl, Matched, StatedDesign, Survey

_METHODS = ("bootstrap", "brr", "fay", "jackknife", "successive")


def survey(
    weights: Any = None,
    *,
    cluster: Any = None,
    strata: Any = None,
    population: Any = None,
    lonely: str = "refuse",
    replicates: Any = None,
    method: str | None = None,
    scale: Any = None,
) -> StatedDesign:
    """A complex survey: its strata and clusters, or its replicate weights.

    Parameters
    ----------
    weights
        The column of sampling weights.
    cluster
        The column of first-stage clusters. Their ids may start afresh in each stratum.
    strata
        The column of strata.
    population
        For a finite population, the column of each stratum's number of clusters, or of people if
        there are none; or of the share of them that was sampled.
    lonely
        For a stratum with one cluster: "refuse"; "adjust", which compares it with the whole
        sample; or "certain", which gives it no sampling error.
    replicates
        The columns of replicate weights, or the stem of their names, such as "pwgtp" for pwgtp1,
        pwgtp2 and so on. They may be whole weights, or factors on `weights`.
    method
        How those were made: "bootstrap", "brr", "fay", "jackknife" (without strata) or
        "successive" (differences, as in the American Community Survey).
    scale
        In place of `method`, the factor on each replicate's squared deviation, or one for each,
        as for a stratified jackknife.

    Returns
    -------
    StatedDesign
        Pass it as `design=`, with `subset=` for a subpopulation.

    Examples
    --------
    >>> design = survey("WTMEC2YR", cluster="SDMVPSU", strata="SDMVSTRA")
    """
    for name, value in {"cluster": cluster, "strata": strata, "population": population}.items():
        refuse_together(
            "replicate weights hold the whole design.", replicates=replicates, **{name: value}
        )
    refuse_together("each gives the replicates' scale.", method=method, scale=scale)
    if (replicates is None) != (method is None and scale is None):
        raise InputError(
            "replicates= goes with method= or scale=, which the survey's manual gives."
        )
    scales = None if scale is None else tuple(real_number(v, "scale", 0) for v in as_list(scale))
    return Survey(
        weights,
        cluster,
        strata,
        population,
        one_of(lonely, "lonely", ("refuse", "adjust", "certain")),
        replicates if isinstance(replicates, str | None) else as_list(replicates),
        method and one_of(method, "method", _METHODS),
        scales,
    )


def case_control(risk: Any, *, matched_on: Any = None, sets: Any = None) -> StatedDesign:
    """A case-control study, which is weighted to the population that it came from.

    Parameters
    ----------
    risk
        The outcome's risk in that population, or a range (low, high). With `matched_on`, a mapping
        from each of its levels to one of those.
    matched_on
        The column on which controls were frequency matched. It is adjusted for.
    sets
        Individually matched sets, which are refused: they need a risk for each set.

    Returns
    -------
    StatedDesign
        Pass it as `design=`.

    Examples
    --------
    >>> design = case_control({"young": 0.01, "old": (0.03, 0.05)}, matched_on="age_band")
    """
    if sets is not None:
        raise InputError(
            "Individually matched sets hide the population's risks, which the bounds need.",
            "Group what they were matched on into bands, and give matched_on= with each band's "
            "risk; or give the conditional odds ratio to e_value().",
        )
    risk = risk.to_dict() if isinstance(risk, pd.Series) and matched_on is not None else risk
    if isinstance(risk, Mapping) != (matched_on is not None):
        raise InputError(
            "matched_on= goes with a risk for each of its levels, which the matching hides.",
            'Write it as in risk={"young": 0.01, "old": 0.04}.',
        )
    given = risk if isinstance(risk, Mapping) else {None: risk}
    return CaseControl({level: _risk_range(each) for level, each in given.items()}, matched_on)


def _risk_range(given: Any) -> tuple[float, float]:
    ends = [read_risk(end, "risk") for end in as_list(given)]
    if len(ends) not in (1, 2) or not 0 < ends[0] <= ends[-1] < 1:
        raise InputError(
            f"risk must be a number between 0 and 1, or a range (low, high), not {given!r}."
        )
    return ends[0], ends[-1]


def matched(sets: Any = None, *, weights: Any = None, person: Any = None) -> StatedDesign:
    """A cohort that was matched, as by MatchIt. The effect is among those who were found matches.

    Parameters
    ----------
    sets
        The column of matched pairs or sets. Rows that have none are left out.
    weights
        The column of matching weights. By default, each set's controls share its treated people's.
    person
        With replacement, the column that tells a control's repeated rows to be one person. By
        default they are the rows that are alike in every other column, row numbers apart.

    Returns
    -------
    StatedDesign
        Pass it as `design=`.

    Examples
    --------
    >>> design = matched("subclass", weights="weights")
    """
    return Matched(sets, weights, person)
