"""Segregated graphs: their kinds, projections, factorisations and identified effects."""

from boundfit.graph.identification.effects import Identification, identify
from boundfit.graph.identification.factorisations import Factorisation, factorise
from boundfit.graph.identification.fixing import (
    ConditionalGraph,
    fix,
    fixable_nodes,
    fixing_order,
    induced_cadmg,
    induced_ccg,
    intrinsic_sets,
    is_intrinsic,
    is_reachable,
    kernel,
    reachable_sets,
)
from boundfit.graph.identification.kinds import (
    Verdict,
    augmented_graph,
    cliques,
    is_admg,
    is_chain_graph,
    is_dag,
    is_segregated,
    is_undirected,
)
from boundfit.graph.identification.notation import Formula
from boundfit.graph.identification.projection import is_block_safe, project
from boundfit.graph.identification.unrolling import unroll

__all__ = [
    "ConditionalGraph",
    "Factorisation",
    "Formula",
    "Identification",
    "Verdict",
    "augmented_graph",
    "cliques",
    "factorise",
    "fix",
    "fixable_nodes",
    "fixing_order",
    "identify",
    "induced_cadmg",
    "induced_ccg",
    "intrinsic_sets",
    "is_admg",
    "is_block_safe",
    "is_chain_graph",
    "is_dag",
    "is_intrinsic",
    "is_reachable",
    "is_segregated",
    "is_undirected",
    "kernel",
    "project",
    "reachable_sets",
    "unroll",
]
