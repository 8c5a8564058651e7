"""Bounds on causal effects under a limit on unmeasured confounding."""
