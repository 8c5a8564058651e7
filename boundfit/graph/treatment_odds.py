"""Tan's Λ, from the bounds on the arrows into a treatment with two values.

An arrow multiplies pr(A = 1) by a factor within its bounds, and pr(A = 0) by one within those for
the negation, so it moves the odds by at most their quotient. Changing A's unadjusted parents one at
a time, the odds given them all span at most the product r. The odds given the covariates and any
other nondescendants lie in that span, with or without U, so Λ ≤ r.
"""

import math
from collections.abc import Container

from boundfit.graph.cuts import Setting
from boundfit.graph.edges import UNBOUNDED
from boundfit.graph.ratios import reciprocal


def treatment_odds(setting: Setting, adjusted: Container[str]) -> float:
    graph = setting.graph
    if len(setting.treatment) > 1:
        return math.inf
    (treatment,), odds = setting.treatment, 1.0
    for parent in graph.parent_map[treatment]:
        # A parent with no other edge is noise, and an average over it keeps the others' bounds.
        alone = not graph.parent_map[parent] and len(graph.child_map[parent]) == 1
        if parent not in adjusted and not alone:
            edge = graph.bounds.get((parent, treatment), UNBOUNDED)
            odds *= max(
                edge.upper * reciprocal(edge.lower_neg), edge.upper_neg * reciprocal(edge.lower)
            )
    return odds
