"""Bounds on a total effect from the bounds on edges.

Both results bound pr(Y > y | do(a1), x) / pr(Y > y | do(a0), x) for all a1 > a0, all y and any
nondescendants X of A. Where X blocks every back-door path, that is the observed ratio too.

VanderWeele and Tan's Theorem 1 multiplies the bounds on A's own edges, and needs all paths from
each child to Y to have one sign. The tight bounds also use the sizes of the later edges, need
no signs, and are never wider.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from boundfit.core.errors import GraphError
from boundfit.core.text import paragraph, table
from boundfit.graph.adjustment import back_door_set
from boundfit.graph.back_door import check_back_door
from boundfit.graph.core import Graph
from boundfit.graph.edges import Ratio
from boundfit.graph.names import Nodes, as_name
from boundfit.graph.paths import Path
from boundfit.graph.question import Question, ask, joined, selection_note
from boundfit.graph.ratios import (
    FALLING,
    NO_EFFECT,
    RISING,
    arrow_effects,
    product,
    total_effects,
)
from boundfit.graph.signs import sign_conflict

if TYPE_CHECKING:
    import pandas

_MOST_PRINTED = 15


@dataclass(frozen=True)
class PathFactor:
    """What one arrow out of the source adds to the bounds.

    Attributes
    ----------
    child
        The arrow's head.
    sign
        The one sign of the child's paths to the target, or None.
    theorem1
        The arrow's bounds, which are those for -child if `sign` is -1; None without a sign.
    tight
        The bounds on all that passes along the arrow.
    """

    child: str
    sign: int | None
    theorem1: Ratio | None
    tight: Ratio


@dataclass(frozen=True, repr=False)
class Propagation:
    """Bounds on the factor by which raising the source multiplies the target's probability.

    Attributes
    ----------
    source, target
        The nodes asked about.
    event
        The event whose probability is bounded, such as "Y > t".
    theorem1
        The published bounds (lower, upper), or None if the theorem does not apply.
    tight
        Bounds (lower, upper) that always apply and are never wider.
    factors
        One `PathFactor` for each arrow out of the source that leads to the target.
    reason, stopping_paths
        If the theorem does not apply, why, and the unsigned path or two opposed paths at fault.
    adjustment_set
        Nodes given which the bounds hold for the observed ratio; None if no measured set serves.
    explanation
        The answer's grounds, in words.
    """

    source: str
    target: tuple[str, ...]
    event: str
    theorem1: Ratio | None
    tight: Ratio
    factors: tuple[PathFactor, ...]
    reason: str | None
    stopping_paths: tuple[Path, ...]
    adjustment_set: tuple[str, ...] | None
    explanation: str

    @property
    def sign(self) -> int | None:
        """+1 or -1 if all directed paths have that sign, 0 if there is no effect, else None."""
        return self.tight.sign

    def tidy(self) -> "pandas.DataFrame":
        """A row of `method`, `lower` and `upper` for each kind of bounds that applies."""
        import pandas

        methods = {"theorem1": self.theorem1, "tight": self.tight}
        rows = [(method, *bounds) for method, bounds in methods.items() if bounds is not None]
        return pandas.DataFrame(rows, columns=["method", "lower", "upper"])

    def __repr__(self) -> str:
        rows = [["", "Theorem 1", "tight"]]
        for factor in self.factors[:_MOST_PRINTED]:
            arrow = f"  {self.source} -> {'-' if factor.sign == -1 else ''}{factor.child}"
            rows.append([_clipped(arrow), str(factor.theorem1 or "none"), str(factor.tight)])
        if len(self.factors) > _MOST_PRINTED:
            rows.append([f"  and {len(self.factors) - _MOST_PRINTED:,} more", "", ""])
        rows.append(["Bounds", str(self.theorem1 or "none"), str(self.tight)])
        title = f"Factor by which raising {self.source} multiplies pr({self.event}), for any t"
        return "\n\n".join([paragraph(title), table(rows), paragraph(self.explanation)])


def _clipped(label: str, width: int = 32) -> str:
    return label if len(label) <= width else f"  ...{label[5 - width :]}"


def propagate(
    graph: Graph | str,
    source: str | None = None,
    target: Nodes | Mapping[str, int] | None = None,
    *,
    given: Nodes | None = None,
) -> Propagation:
    """Bound the total effect of one node on another, from the bounds on the edges.

    Parameters
    ----------
    graph
        A graph without `--` edges, or its text.
    source
        The node that is raised; by default, the one marked `[exposure]`.
    target
        A node Y, for the events Y > t; by default, the one marked `[outcome]`. Several nodes
        stand for any function that rises with each. A mapping gives each node's direction, +1
        or -1, so `{"Y": -1}` asks about the events Y < t.
    given
        Nodes to condition on, which must meet the back-door criterion. By default a minimal
        measured set is found. The bounds do not depend on it.

    Examples
    --------
    >>> result = propagate("A -> V [lower=1, upper=3]  V -> Y [lower=1, upper=4]", "A", "Y")
    >>> print(result.theorem1, result.tight)
    (1, 3) (1, 2)
    """
    question = ask(graph, source, target)
    if len(question.treatment) > 1:
        raise GraphError(
            f"propagate raises one source at a time, not {joined(question.treatment)}."
        )
    graph, (source,) = question.graph, question.treatment
    targets = _directions(target) if isinstance(target, Mapping) else {}
    targets = dict.fromkeys(question.outcome, RISING) | targets
    effects = total_effects(graph, targets)
    factors = tuple(
        PathFactor(
            child, effects[child].sign, _published(graph, source, child, effects[child]), part
        )
        for child, part in arrow_effects(graph, source, effects).items()
    )
    unsigned = next((factor.child for factor in factors if factor.theorem1 is None), None)
    paths, reason = (
        ((), None) if unsigned is None else sign_conflict(graph, unsigned, effects, targets)
    )
    adjustment_set = _adjustment_set(question, given)
    return Propagation(
        source=source,
        target=question.outcome,
        event=_event(targets),
        theorem1=None if reason else product(filter(None, (f.theorem1 for f in factors))),
        tight=effects.get(source, NO_EFFECT),
        factors=factors,
        reason=reason,
        stopping_paths=paths,
        adjustment_set=adjustment_set,
        explanation=" ".join(
            [*_grounds(question, factors, reason), *_scope(question, adjustment_set)]
        ),
    )


def _directions(target: Mapping[str, int]) -> dict[str, Ratio]:
    for node, direction in target.items():
        if direction not in (1, -1):
            raise GraphError(
                f"The direction of target {node!r} must be 1 or -1, not {direction!r}."
            )
    return {as_name(node): RISING if way == 1 else FALLING for node, way in target.items()}


def _event(targets: Mapping[str, Ratio]) -> str:
    if len(targets) == 1:
        ((node, direction),) = targets.items()
        return f"{node} {'>' if direction == RISING else '<'} t"
    arguments = (node if direction == RISING else f"-{node}" for node, direction in targets.items())
    return f"G({', '.join(arguments)}) > t"


def _published(graph: Graph, source: str, child: str, onward: Ratio) -> Ratio | None:
    bounds = graph.edge_bounds(source, child)
    if 0 in (bounds.sign, onward.sign):
        return NO_EFFECT
    return {1: bounds.ratio, -1: bounds.ratio_neg, None: None}[onward.sign]


def _adjustment_set(question: Question, given: Nodes | None) -> tuple[str, ...] | None:
    graph = question.graph
    if given is not None:
        check = check_back_door(graph, question.treatment, question.outcome, given)
        if not check:
            raise GraphError(f"{check.explanation} Leave out given= to have a set found.")
        return graph.resolve(given)
    excluded = question.affected().union(question.outcome)
    if excluded.intersection(graph.selected):
        return None
    adjusted = set(graph.adjusted).difference(excluded, graph.latent)
    found = back_door_set(question, adjusted.union(graph.selected), set(graph.measured))
    return None if found is None else graph.ordered(found | adjusted)


def _grounds(question: Question, factors: tuple[PathFactor, ...], reason: str | None) -> list[str]:
    source, target = question.treatment[0], joined(question.outcome)
    if not factors:
        return [f"No directed path leads from {source} to {target}, so there is no effect."]
    sentences = ["G is any function that rises with each argument."] * (len(question.outcome) > 1)
    if reason:
        sentences.append(f"Theorem 1 does not apply, because {reason}.")
    else:
        arrows = joined(f"{source} -> {factor.child}" for factor in factors)
        sentences.append(f"Theorem 1 rests on the bounds of {arrows}.")
        if negated := [factor.child for factor in factors if factor.sign == -1]:
            sentences.append(
                f"Raising {joined(negated)} makes the event less likely, so lower_neg and "
                "upper_neg are used there."
            )
    return [*sentences, "The tight bounds also use the sizes of any later edges."]


def _scope(question: Question, adjustment_set: tuple[str, ...] | None) -> list[str]:
    selected = question.graph.selected
    if adjustment_set is None:
        cause = f"selection by {joined(selected)} or confounding" if selected else "confounding"
        return [
            "The bounds are for the causal ratio in the whole population only: no set of "
            f"measured nondescendants removes {cause} from the observed one."
        ]
    strata = f"within levels of {joined(adjustment_set)}" if adjustment_set else "unadjusted"
    return [
        f"The bounds hold for the causal ratio, and for the observed ratio {strata}.",
        *selection_note(question.graph),
    ]
