"""Check the bounds on a graph's edges against data."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from boundfit.core.arguments import one_of
from boundfit.core.errors import GraphError
from boundfit.data.codes import refuse_coded_answers
from boundfit.data.columns import (
    column_or_values,
    require_frame,
)
from boundfit.data.layout import with_headers
from boundfit.data.roles import Request, Roles, columns_of_nodes
from boundfit.data.variables import natural_order
from boundfit.estimators.strength.tail_ratios import TailRisks, tail_risks
from boundfit.graph import Graph, as_graph
from boundfit.graph.edges import Pair
from boundfit.inference.resampling import Inference
from boundfit.results.edge_check import (
    COMPATIBLE,
    CONTRADICTED,
    NOT_CHECKED,
    EdgeCheck,
    Finding,
    hidden_influence,
)


class _Evidence(NamedTuple):
    risks: TailRisks
    people: int


def check_edge_bounds(
    data: pd.DataFrame,
    graph: Graph | str,
    *,
    weights: Any = None,
    frequency: Any = None,
    cluster: Any = None,
    missing: str = "raise",
    conf_level: float = 0.95,
) -> EdgeCheck:
    """Check each bounded edge whose ends, and whose effect's other parents, were all measured.

    For A → V it compares pr(V > v) between pairs of A's levels, at several thresholds, overall
    and within subgroups of V's other parents. A bound is contradicted if a ratio lies beyond it
    by more than sampling error. Data can contradict a bound, but can never confirm one.

    Parameters
    ----------
    data
        A data frame with a column named after each measured node that is needed. Labels need an
        order: use numbers, yes and no, or an ordered categorical.
    graph
        A graph with bounded edges, or its text.
    weights
        The column of sampling weights.
    frequency
        The column that says how many identical people each row stands for.
    cluster
        The column of clusters, whose people may be alike.
    missing
        "raise" to refuse missing values, or "drop" to check each edge on the rows that are
        complete for it. That is valid unless being missing depends on the edge's effect.
    conf_level
        If every bound is true, the least chance that none is called contradicted. It allows for
        all the edges, thresholds and subgroups together.

    Returns
    -------
    EdgeCheck
        It prints a summary, and has `contradicted`, `unchecked` and `tidy`.

    Examples
    --------
    >>> data = pd.DataFrame({"A": [0, 0, 1, 1], "Y": [0, 1, 0, 1], "n": [900, 100, 600, 400]})
    >>> check_edge_bounds(data, "A -> Y [lower=1, upper=2]", frequency="n").contradicted
    (('A', 'Y'),)
    """
    data, graph = require_frame(data), as_graph(graph)
    conf_level = Inference.checked(0, conf_level, 0, None, None).conf_level
    one_of(missing, "missing", ("raise", "drop"))
    design = {"weights": weights, "frequency": frequency, "cluster": cluster}
    design = {k: column_or_values(data, v, k) for k, v in design.items() if v is not None}
    if not graph.bounds:
        raise GraphError(
            "The graph has no bounded edge to check. Bound one, as in A -> Y [lower=1, upper=2]."
        )
    data = with_headers(data, graph.measured)
    found = {edge: _evidence(data, graph, edge, design, missing) for edge in graph.bounds}
    checked = [edge for edge, evidence in found.items() if not isinstance(evidence, str)]
    tail = (1 - conf_level) / max(sum(len(graph.bounds[edge].stated()) for edge in checked), 1)
    findings = (_findings(graph, edge, evidence, tail) for edge, evidence in found.items())
    return EdgeCheck(tuple(finding for edge in findings for finding in edge), conf_level)


def _evidence(
    data: pd.DataFrame,
    graph: Graph,
    edge: Pair,
    design: Mapping[str, Any],
    missing: str,
) -> _Evidence | str:
    """The risks that bear on an edge, or the reason why there are none."""
    cause, effect = edge
    others = [parent for parent in graph.parents(effect) if parent != cause]
    nodes = [cause, effect, *others]
    if latent := [node for node in nodes if node in graph.latent]:
        which = "" if latent[0] in edge else f", another parent of {effect},"
        return f"{latent[0]}{which} is latent"
    if reason := hidden_influence(graph, effect):
        return reason
    columns_of_nodes(data, nodes)
    request = Request(cause, effect, others, missing=missing, **design)
    rows = Roles.of(data, request).rows()
    for node in edge:
        refuse_coded_answers(rows.frame[node], "make the column an ordered categorical")
        if rows.frame[node].nunique() < 2:
            return f"{node} takes only one value"
        if natural_order(rows.frame[node]) is None:
            return f"the labels of {node} have no order; make it an ordered categorical"
    risks = tail_risks(rows, cause, effect, others)
    if risks is None:
        return f"too few people differ in {cause} while alike in any other parents of {effect}"
    return _Evidence(risks, rows.people)


def _findings(
    graph: Graph, edge: Pair, evidence: _Evidence | str, tail: float
) -> Iterator[Finding]:
    for bound, declared in graph.bounds[edge].stated().items():
        if isinstance(evidence, str):
            yield Finding(*edge, bound, declared, NOT_CHECKED, evidence)
            continue
        risks, upper_tail = evidence.risks, not bound.endswith("_neg")
        count = len(risks.groups)
        estimate, low, high = risks.ratios(upper_tail, tail / count)
        adverse = low if bound.startswith("upper") else -high
        limit = declared if bound.startswith("upper") else -declared
        worst = int(np.argmax(adverse))
        event = f"{edge[1]} {'>' if upper_tail else '≤'} {risks.thresholds[worst]}"
        yield Finding(
            *edge,
            bound,
            declared,
            CONTRADICTED if adverse[worst] > limit else COMPATIBLE,
            f"pr({event}) for {risks.groups[worst]}",
            estimate=float(estimate[worst]),
            conf_low=float(low[worst]),
            conf_high=float(high[worst]),
            comparisons=count,
            n=evidence.people,
        )
