"""The sign of the bias that unmeasured confounding leaves.

Given the covariates, the covariance of A and Y_a is a sum with one term for each unadjusted
nondescendant of A, and each term has the sign of the node's paths to A times that of its paths
to Y. Conditioning ties together the unadjusted ancestors of the covariates, so each tied group
gives a single term, whose sign is known only if it acts through one member.
docs/graph-proofs.md has the proof.
"""

from collections.abc import Mapping

from boundfit.graph.core import Graph
from boundfit.graph.cuts import Setting
from boundfit.graph.edges import Ratio
from boundfit.graph.question import joined
from boundfit.graph.ratios import NO_EFFECT, RISING, arrow_effects, total_effects
from boundfit.graph.signs import sign_conflict
from boundfit.graph.traversal import components, reach


def bias_sign(setting: Setting, adjusted: set[str]) -> tuple[int | None, str]:
    """+1 if adjustment overstates the effect of raising A, -1 if it understates it; and why."""
    graph = setting.graph
    if len(setting.treatment) > 1:
        return None, "The sign of the bias is not worked out for a joint treatment."
    (treatment,) = setting.treatment
    ends = [{treatment: RISING}, {setting.outcome: setting.direction}]
    effects = [
        total_effects(graph, ends[0], adjusted),
        total_effects(graph, ends[1], adjusted | {treatment}),
    ]
    unknown = "The sign of the bias is unknown, because"
    tied = reach(graph.ordered(adjusted), graph.parent_map).keys() - adjusted
    sources = [node for node in graph.nodes if node not in tied]
    for group in _tied_groups(graph, tied, adjusted):
        exits = [[n for n in group if _leaves(graph, n, tied, towards)] for towards in effects]
        if all(exits):
            acting = graph.ordered({*exits[0], *exits[1]})
            if len(acting) > 1:
                return None, f"{unknown} the covariates can tie {joined(acting)} together."
            sources += acting
    products: dict[int, str] = {}
    for node in sources:
        signs = [towards.get(node, NO_EFFECT).sign for towards in effects]
        if 0 in signs:
            continue
        for sign, towards, end in zip(signs, effects, ends, strict=True):
            if sign is None:
                return None, f"{unknown} {sign_conflict(graph, node, towards, end)[1]}."
        products.setdefault(1 if signs[0] == signs[1] else -1, node)
    if not products:
        return None, "The edges with bounds (1, 1) leave no bias."
    if len(products) > 1:
        return None, f"{unknown} {joined(products.values())} push it opposite ways."
    (sign,) = products
    way, errs = ("the same way", "too high") if sign == 1 else ("opposite ways", "too low")
    return sign, (
        f"Every unmeasured common cause moves {treatment} and the outcome {way}, so the adjusted "
        f"difference between the highest and lowest levels of {treatment} is {errs}, "
        "if it errs at all."
    )


def _tied_groups(graph: Graph, tied: set[str], adjusted: set[str]) -> list[list[str]]:
    """The covariates' unadjusted ancestors, in groups that are independent given them."""
    links: dict[str, list[str]] = {node: [] for node in graph.ordered(tied | adjusted)}
    for child in links:
        for parent in graph.parent_map[child]:
            if parent in tied:
                links[child].append(parent)
                links[parent].append(child)
    return [[node for node in group if node in tied] for group in components(links, links)]


def _leaves(graph: Graph, node: str, tied: set[str], effects: Mapping[str, Ratio]) -> bool:
    """Whether a tied node acts on the end of `effects` other than through the tied nodes."""
    parts = arrow_effects(graph, node, effects)
    return any(child not in tied and part.sign != 0 for child, part in parts.items())
