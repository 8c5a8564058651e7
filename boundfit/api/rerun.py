"""A fit's question and its frame, for a negative control or for columns that it did not use."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from boundfit.api.assembly import frames_of
from boundfit.core.arguments import as_list
from boundfit.core.errors import InputError
from boundfit.data.clock import DAYS_IN
from boundfit.data.columns import find_column, read_column, require_frame, take_rows
from boundfit.data.roles import Request
from boundfit.data.stated_designs import CaseControl
from boundfit.data.study import Study
from boundfit.inference.resampling import Inference
from boundfit.limits.assumption import Assumption
from boundfit.limits.limit import TREATMENT_ODDS
from boundfit.results.confounding import ConfoundingBounds

_DESIGN = (
    "treatment",
    "levels",
    "reference",
    "by",
    "weights",
    "frequency",
    "cluster",
    "strata",
    "design",
    "subset",
    "propensity",
    "missing",
)


@dataclass(frozen=True)
class Rerun:
    """An analysis but for its outcome. It refers to the caller's frame, but its pickle does not."""

    analyse: Callable[..., ConfoundingBounds]
    arguments: dict[str, Any]
    follow_up: dict[str, Any]
    by_partition: bool = False
    data: Any = None

    @classmethod
    def of(
        cls, analyse: Any, data: Any, request: Request, study: Study, inference: Inference
    ) -> "Rerun":
        target = study.population.target
        arguments = {name: getattr(request, name) for name in _DESIGN}
        arguments |= {name: getattr(inference, name) for name in ("n_boot", "conf_level", "seed")}
        arguments |= {
            "covariates": list(study.covariates),
            # Confounding is a fact about the study, whatever frame the effect is carried to.
            "target": "all" if target == "outside" else target,
        }
        follow_up = {name: getattr(request, name) for name in ("time", "entry", "offset")}
        if study.follow_up is not None:
            last, unit = study.follow_up.horizon, study.follow_up.unit
            follow_up["horizon"] = f"{last:f} {unit}" if unit in DAYS_IN else last
        if study.outcome.per:
            follow_up["outcome_range"] = 0, np.inf
        return cls(analyse, arguments, follow_up, data=data)

    def __reduce__(self) -> tuple[Any, ...]:
        return Rerun, (self.analyse, self.arguments, self.follow_up, self.by_partition)

    def frame(self, data: Any) -> Any:
        if data is None and self.data is None:
            raise InputError(
                "This fit keeps only the columns that it used.", "Give its frame again as data=."
            )
        return self.data if data is None else data

    def columns(self, study: Study, imputation: int, names: Any, data: Any) -> pd.DataFrame:
        """Read columns, for the rows used. By default, the covariates."""
        rows, by = study.rows, study.population.by
        names = (
            [name for name in study.covariates if name not in by]
            if names is None
            else as_list(names)
        )
        if self.by_partition or all(
            isinstance(name, Hashable) and name in rows.frame for name in names
        ):
            return pd.DataFrame(
                {name: find_column(rows.frame, name, "covariate") for name in names},
                rows.frame.index,
            ).take(rows.merged_into)
        frame = require_frame(frames_of(self.frame(data))[imputation])
        if len(frame) <= rows.kept.max():
            raise InputError("data= must be the frame that was fitted, with the same rows.")
        columns = (read_column(find_column(frame, name, "covariate")) for name in names)
        return pd.DataFrame({column.name: take_rows(column, rows.kept) for column in columns})

    def __call__(self, data: Any, **outcome: Any) -> ConfoundingBounds:
        """With no limit, but with all that Λ needs."""
        if isinstance(self.arguments["design"], CaseControl):
            raise InputError(
                "A case-control study was sampled on its own outcome, and on no other."
            )
        arguments = self.arguments | (self.follow_up if outcome["time"] is None else {})
        arguments |= {name: value for name, value in outcome.items() if value is not None}
        if arguments.get("offset") is not None:
            arguments |= {"family": "poisson"}
        fit = self.analyse(
            self.frame(data),
            bounds=Assumption(1.0, limit=TREATMENT_ODDS),
            **arguments,
        )
        return replace(fit, assumption=Assumption(None, limit=TREATMENT_ODDS))
