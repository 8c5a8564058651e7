"""What a fitted model, a stated design or the user's propensity scores already settle."""

from dataclasses import replace
from typing import Any

from boundfit.core.arguments import refuse_together
from boundfit.core.errors import InputError
from boundfit.core.families import read_family
from boundfit.data.fitted_model import from_fitted_model, is_fitted_model
from boundfit.data.roles import Request
from boundfit.data.stated_designs import StatedDesign

_OF_A_MODEL = ("outcome", "covariates", "time", "event", "threshold")


def with_what_was_done(
    data: Any, request: Request, learning: dict[str, Any]
) -> tuple[Any, Request]:
    given = vars(request) | learning
    if is_fitted_model(data):
        data, own = from_fitted_model(data)
        for name in (name for name in [*own, *learning, *_OF_A_MODEL] if given[name] is not None):
            raise InputError(f"{name}= has no use with a fitted model, which settles that.")
        own["family"] = read_family(own["family"])
        request, given = replace(request, **own), given | own
    if not isinstance(design := request.design, StatedDesign | None):
        raise InputError("design must be the result of survey(), case_control() or matched().")
    for name in ("weights", "cluster", "strata"):
        refuse_together(
            "the design says how rows were sampled.", design=design, **{name: given[name]}
        )
    for name in ("formula", "family", "offset", "propensity_learner", "confounder"):
        others = {"propensity": request.propensity, name: given[name]}
        refuse_together("the scores go alone, or with covariates=.", **others)
    return data, request
