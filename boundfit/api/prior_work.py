"""What a fitted model, a stated design or the user's propensity scores already settle."""

from dataclasses import replace
from typing import Any

import numpy as np

from boundfit.core.arguments import refuse_together
from boundfit.core.errors import InputError
from boundfit.core.families import read_family
from boundfit.data.columns import column_or_values
from boundfit.data.fitted_model import from_fitted_model, is_fitted_model
from boundfit.data.roles import Request
from boundfit.data.rows import read_weights
from boundfit.data.stated_designs import Matched, StatedDesign, Survey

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
        own = _without_the_design_s(own, data, request.design)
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


def _without_the_design_s(own: dict[str, Any], data: Any, design: Any) -> dict[str, Any]:
    """A model of a survey or of matches repeats their weights and clusters."""
    if not isinstance(design, Survey | Matched):
        return own
    if "weights" in own:
        stated = design.weights
        stated = None if stated is None else column_or_values(data, stated, "weights")
        if stated is None or not np.allclose(read_weights(stated, "weights"), data[own["weights"]]):
            raise InputError("The model's weights are not the design's. Give the design the same.")
    clusters = design.cluster if isinstance(design, Survey) else design.sets
    repeated = ["weights", *["cluster"] * (clusters is not None)]
    return {name: value for name, value in own.items() if name not in repeated}
