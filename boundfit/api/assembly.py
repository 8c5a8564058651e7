"""From one frame, or several imputed ones, to the parts of a result."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from boundfit.core.errors import BoundfitError, InputError, MissingValuesError, listed
from boundfit.data.codes import code_notes
from boundfit.data.population import beyond_range, subgroups
from boundfit.data.roles import Request
from boundfit.data.rows import Rows
from boundfit.data.study import Study, read_study
from boundfit.data.variables import Outcome, Treatment
from boundfit.estimators.survival.choice import has_curves
from boundfit.inference.effects import Comparison, Standardised
from boundfit.inference.resampling import Inference
from boundfit.presentation.description import RESERVED_COLUMNS, TIME, Description

MAX_IMPUTATIONS = 1_000
_KNOWN_SCORES = (
    "The intervals take the propensity scores as known. If they were estimated, that is usually "
    "cautious, but for this target it need not be.",
    "The intervals take the propensity scores as known, which is cautious if they came from a "
    "right model of these rows.",
)
_OFFSET = "The means are counts for each row. For rates, give its person-time as time= instead."


def frames_of(data: Any) -> list[Any]:
    if not isinstance(data, list | tuple):
        return [data]
    if not 0 < len(data) <= MAX_IMPUTATIONS:
        raise InputError(f"Give from 1 to {MAX_IMPUTATIONS:,} imputed frames, not {len(data):,}.")
    return list(data)


def read_studies(data: Any, request: Request) -> list[Study]:
    frames = frames_of(data)
    studies = []
    for number, frame in enumerate(frames, 1):
        try:
            studies.append(read_study(frame, request))
        except BoundfitError as error:
            if len(frames) == 1:
                raise
            original = " If it is the data before imputation, leave it out of the list instead."
            advice = original if isinstance(error, MissingValuesError) else ""
            raise type(error)(f"In imputed frame {number}: {error}{advice}") from None
        if request.horizon is None and (follow_up := studies[0].follow_up):
            request = replace(request, horizon=follow_up.times)
        for what, value in _shared_facts(studies[-1]).items():
            if value != _shared_facts(studies[0])[what]:
                raise InputError(
                    f"Imputed frames 1 and {number} differ in {what}. A list must hold completed "
                    "copies of one data set, without the incomplete original, and with each "
                    "imputed value rounded to a possible one."
                )
    require_free_names(studies[0])
    return studies


def require_free_names(study: Study) -> None:
    reserved = RESERVED_COLUMNS | (
        {TIME} if study.follow_up and study.follow_up.over_time else set()
    )
    if clash := reserved.intersection(study.population.by):
        raise InputError(f"by={listed(clash)} is also a column of the result. Rename it.")


def _shared_facts(study: Study) -> dict[str, Any]:
    return {
        # Each imputed frame may have been matched by itself.
        "their number of rows": study.matched or study.rows.n_given,
        "their missing values": study.matched or study.rows.missing,
        "the outcome's values": (study.outcome.range, study.outcome.event),
        "the treatment's levels": study.treatment,
        "their subgroups": study.population.groups,
    }


def share_replicates(inference: Inference, imputations: int) -> list[Inference]:
    """Imputed data sets share the replicates between them, each with a stream of its own."""
    each = max(math.ceil(inference.n_boot / imputations), 2) if inference.n_boot else 0
    return [replace(inference, n_boot=each, stream=index) for index in range(imputations)]


def all_alike(
    standardise: Callable[[Any, Inference], Standardised],
    studies: Sequence[Any],
    inferences: Sequence[Inference],
) -> list[Standardised]:
    """A fit to each imputed data set. To be pooled, all are linearised or all are refitted."""
    fits = list(map(standardise, studies, inferences))
    if all(fit.linear for fit in fits):
        return fits
    return [
        standardise(study, replace(inference, refit=True)) if fit.linear else fit
        for fit, study, inference in zip(fits, studies, inferences, strict=True)
    ]


def compare(
    studies: Sequence[Study], fits: Sequence[Standardised], inference: Inference
) -> list[Comparison]:
    study = studies[0]
    taken = study.population.arm[study.population.member]
    return [
        Comparison(
            arms=list(zip(*(fit.arms[group] for fit in fits), strict=True)),
            reference=study.treatment.reference,
            outcome_range=study.outcome.range,
            conf_level=inference.conf_level,
            max_df=study.rows.sampling.df,
            two_arms=len(study.treatment.levels) == 2 and bool((taken >= 0).all()),
            event=study.outcome.kind == "binary",
            pooled=study.pooled,
        )
        for group in range(len(fits[0].arms))
    ]


def describe(
    studies: Sequence[Study],
    fits: Sequence[Standardised],
    inference: Inference,
    notes: Sequence[str] = (),
) -> Description:
    study = studies[0]
    all_notes = [*_study_notes(study), *(note for fit in fits for note in fit.notes), *notes]
    about = describe_rows(
        study.rows,
        study.outcome,
        inference,
        **treatment_facts(study.treatment),
        model=fits[0].description,
        covariates=tuple(map(str, study.covariates)),
        target=study.population.target,
        by=study.population.by,
        groups=study.population.groups,
        imputations=len(studies),
        linearised=fits[0].linear,
        notes=tuple(dict.fromkeys(all_notes)),
        sizes=tuple(map(tuple, np.min([_sizes(each) for each in studies], axis=0).tolist())),
    )
    if (follow_up := study.follow_up) is None:
        return about
    if not follow_up.over_time:
        return replace(about, horizon=follow_up.horizon, unit=follow_up.unit)
    return replace(
        about,
        unit=follow_up.unit,
        by=(*about.by, TIME),
        groups=tuple((*group, time) for group in about.groups for time in follow_up.times),
        sizes=tuple(sizes for sizes in about.sizes for _ in follow_up.times),
    )


def describe_rows(rows: Rows, outcome: Outcome, inference: Inference, **facts: Any) -> Description:
    """What every analysis says of its rows, its outcome and its intervals, and its own `facts`."""
    clusters = rows.sampling.cluster
    shared: dict[str, Any] = {
        "outcome": str(outcome.name),
        "kind": outcome.kind,
        "outcome_range": outcome.range,
        "event": outcome.event,
        "threshold": outcome.threshold,
        "n": len(rows.kept),
        "people": rows.people,
        "n_given": rows.n_given,
        "missing": rows.missing,
        "design": rows.design_names,
        "clusters": None if clusters is None else int(clusters.max()) + 1,
        "n_boot": inference.n_boot,
        "conf_level": inference.conf_level,
        "seed": inference.seed,
    }
    if outcome.per:
        shared |= {"measure": "rate", "unit": outcome.per, "people": len(rows.kept)}
    return Description(**shared | facts)


def treatment_facts(treatment: Treatment) -> dict[str, Any]:
    return {
        "treatment": tuple(map(str, treatment.names)),
        "levels": tuple(treatment.labels),
        "reference": treatment.reference,
        "continuous": any(treatment.continuous),
    }


def _sizes(study: Study) -> list[list[int]]:
    if any(study.treatment.continuous):
        return []
    groups, group = subgroups(study.rows.frame, study.population.by)
    counted, sizes = (
        study.known & (study.arm >= 0),
        np.zeros((len(groups), len(study.treatment.levels))),
    )
    np.add.at(sizes, (group[counted], study.arm[counted]), study.rows.sampling.frequency[counted])
    return [sizes[groups.index(values)].astype(int).tolist() for values in study.population.groups]


def _study_notes(study: Study) -> list[str]:
    notes = [*code_notes(study.rows.frame), *study.design._notes()]
    if "propensity" in study.rows.design_names:
        notes.append(_KNOWN_SCORES[study.population.target == "all"])
    if not study.known.all():
        censored = int(study.rows.sampling.frequency @ ~study.known)
        how = "Censoring may depend on the treatment and covariates, in any pattern over time."
        if not has_curves(study):
            how = "The others stand for them, by proportional hazards of censoring in each arm."
        notes.append(f"{censored:,} people were censored early. {how}")
    if study.follow_up and study.follow_up.entry is not None:
        late, start = study.follow_up.entry > 0, study.follow_up.entry.min()
        notes.append(
            f"{int(study.rows.sampling.frequency @ late):,} people entered late. The risks are for "
            f"people with the study's covariates, followed from {start:.3g}."
        )
    if study.has_offset and study.outcome.kind == "count":
        notes.append(_OFFSET)
    if study.follow_up and study.follow_up.competing:
        notes.append(
            f"The risks are cumulative incidences, with {study.outcome.name} = "
            f"{listed(study.follow_up.competing)} as a competing event. If that is only the end of "
            "follow-up, name it in censored=."
        )
    if (outside := study.population.outside) is not None:
        weighted = [
            name for role, name in outside.design_names.items() if role in ("weights", "frequency")
        ]
        notes.append(
            f"The target frame is taken as fixed: {len(outside.kept):,} of its {outside.n_given:,} "
            f"rows, {f'weighted by {listed(weighted)}' if weighted else 'unweighted'}. The limits "
            "must also cover unmeasured differences between it and the study."
        )
        for name in outside.frame.select_dtypes(float):
            if beyond := outside.sampling.frequency @ beyond_range(
                outside.frame[name], study.rows.frame[name]
            ):
                notes.append(
                    f"{beyond:,.0f} in the target frame lie beyond the study's range of {name}."
                )
    return notes
