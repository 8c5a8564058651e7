"""Bounds on causal effects under a limit on unmeasured confounding."""

from boundfit.analysis.confounding import confounding_bounds
from boundfit.analysis.published import bounds_from_means
from boundfit.datasets import simulate_antihistamine
from boundfit.errors import (
    BoundfitError,
    BoundfitWarning,
    ConvergenceError,
    GraphError,
    InputError,
    NotEstimableError,
)
from boundfit.results.bounded import EffectBounds
from boundfit.results.confounding import ConfoundingBounds

__version__ = "0.1.0"

__all__ = [
    "BoundfitError",
    "BoundfitWarning",
    "ConfoundingBounds",
    "ConvergenceError",
    "EffectBounds",
    "GraphError",
    "InputError",
    "NotEstimableError",
    "bounds_from_means",
    "confounding_bounds",
    "simulate_antihistamine",
]
