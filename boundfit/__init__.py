"""Bounds on causal effects under a limit on unmeasured confounding."""

from boundfit.api.confounding import confounding_bounds
from boundfit.api.designs import case_control, matched, survey
from boundfit.api.e_value import e_value
from boundfit.api.edge_check import check_edge_bounds
from boundfit.api.elicitation import elicit
from boundfit.api.identified import estimate_effect
from boundfit.api.interference import interference_effects
from boundfit.api.partly_observed import estimate_edge_bounds
from boundfit.api.published import bounds_from_means
from boundfit.core.errors import (
    BoundfitError,
    BoundfitWarning,
    ConvergenceError,
    GraphError,
    InputError,
    NotEstimableError,
)
from boundfit.core.version import VERSION
from boundfit.data.stated_designs import StatedDesign
from boundfit.datasets import simulate_antihistamine
from boundfit.graph import (
    EdgeBounds,
    Graph,
    adjustment_sets,
    check_back_door,
    confounding_strength,
    is_separated,
    open_path,
    parse_graph,
    path_sign,
    propagate,
)
from boundfit.graph.identification import identify, project, unroll
from boundfit.results.bounded import EffectBounds
from boundfit.results.confounding import ConfoundingBounds
from boundfit.results.e_value import EValue
from boundfit.results.edge_bounds import EstimatedBounds
from boundfit.results.edge_check import EdgeCheck
from boundfit.results.effect import EffectResult
from boundfit.results.elicited import ElicitedBounds
from boundfit.results.identified import IdentifiedEffect
from boundfit.results.interference import InterferenceEffects
from boundfit.results.stored import StoredBounds, StoredEffects, from_json

__version__ = VERSION

__all__ = [
    "BoundfitError",
    "BoundfitWarning",
    "ConfoundingBounds",
    "ConvergenceError",
    "EValue",
    "EdgeBounds",
    "EdgeCheck",
    "EffectBounds",
    "EffectResult",
    "ElicitedBounds",
    "EstimatedBounds",
    "Graph",
    "GraphError",
    "IdentifiedEffect",
    "InputError",
    "InterferenceEffects",
    "NotEstimableError",
    "StatedDesign",
    "StoredBounds",
    "StoredEffects",
    "adjustment_sets",
    "bounds_from_means",
    "case_control",
    "check_back_door",
    "check_edge_bounds",
    "confounding_bounds",
    "confounding_strength",
    "e_value",
    "elicit",
    "estimate_edge_bounds",
    "estimate_effect",
    "from_json",
    "identify",
    "interference_effects",
    "is_separated",
    "matched",
    "open_path",
    "parse_graph",
    "path_sign",
    "project",
    "propagate",
    "simulate_antihistamine",
    "survey",
    "unroll",
]
