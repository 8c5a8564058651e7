"""The same question, asked of an outcome that the treatment cannot affect."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from boundfit.core.errors import InputError
from boundfit.data.roles import Request
from boundfit.data.study import Study
from boundfit.inference.resampling import Inference
from boundfit.limits.assumption import Assumption
from boundfit.limits.limit import TREATMENT_ODDS
from boundfit.results.confounding import ConfoundingBounds

_DESIGN = ("treatment", "levels", "reference", "by", "weights", "frequency", "cluster", "strata")


@dataclass(frozen=True)
class Rerun:
    """An analysis but for its outcome. It refers to the caller's frame, but its pickle does not."""

    analyse: Callable[..., ConfoundingBounds]
    arguments: dict[str, Any]
    data: Any = None

    @classmethod
    def of(
        cls, analyse: Any, data: Any, request: Request, study: Study, inference: Inference
    ) -> "Rerun":
        target = study.population.target
        arguments = {name: getattr(request, name) for name in (*_DESIGN, "missing")}
        arguments |= {name: getattr(inference, name) for name in ("n_boot", "conf_level", "seed")}
        arguments |= {
            "covariates": list(study.covariates),
            # Confounding is a fact about the study, whatever frame the effect is carried to.
            "target": "all" if target == "outside" else target,
        }
        return cls(analyse, arguments, data)

    def __reduce__(self) -> tuple[Any, ...]:
        return Rerun, (self.analyse, self.arguments)

    def __call__(self, data: Any, **outcome: Any) -> ConfoundingBounds:
        """With no limit, but with all that Λ needs."""
        if data is None and self.data is None:
            raise InputError(
                "This fit keeps only the columns that it used.", "Give its frame again as data=."
            )
        arguments = self.arguments | {k: v for k, v in outcome.items() if v is not None}
        fit = self.analyse(
            self.data if data is None else data,
            bounds=Assumption(1.0, limit=TREATMENT_ODDS),
            **arguments,
        )
        return replace(fit, assumption=Assumption(None, limit=TREATMENT_ODDS))
