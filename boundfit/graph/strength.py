"""From a graph with bounded edges to Γ, the strength of the confounding that is left.

Γ is the largest factor by which the unmeasured nodes U can change the mean outcome among people
with the same treatment and covariates. By VanderWeele and Tan's Proposition 2, bounds that hold
for every pr(Y > y) hold for the mean of a nonnegative Y, so propagation gives it.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from boundfit.core.errors import GraphError, listed
from boundfit.core.text import number, paragraph, table
from boundfit.graph.adjustment import back_door_set
from boundfit.graph.back_door import open_back_door
from boundfit.graph.bias_sign import bias_sign
from boundfit.graph.core import Graph
from boundfit.graph.covariate_choice import Choice, choose_covariates, without_idle_covariates
from boundfit.graph.cuts import Cut, Setting, best_cut
from boundfit.graph.edges import BIDIRECTED, DIRECTED, Edge, Pair, Ratio
from boundfit.graph.names import Nodes
from boundfit.graph.question import Question, ask, joined, selection_note
from boundfit.graph.ratios import FALLING, RISING, arrow_effects, fold, product, total_effects
from boundfit.graph.search import Budget
from boundfit.graph.traversal import reach
from boundfit.graph.treatment_odds import treatment_odds

if TYPE_CHECKING:
    import pandas

_SEARCH_WORK = 200_000
_TRIMMING_WORK = 60_000
_MOST_PRINTED = 15


@dataclass(frozen=True, repr=False)
class ConfoundingStrength:
    """The Γ that a graph's bounds imply, and what it rests on.

    Attributes
    ----------
    gamma
        The largest factor by which `latent` can change the mean outcome; possibly infinite.
    latent
        The unadjusted nodes that, with the covariates, block every back-door path. One may be
        a measured node that is no covariate, or "(A <-> M)" for the cause behind that edge.
    effects
        For each of them, the bounds on its effect on the outcome.
    covariates
        The covariates that were given or chosen.
    treatment
        The treatment's name, or a tuple of names for a joint treatment.
    outcome
        The outcome's name.
    lower_event
        Whether the outcome analysed is the event of a low value.
    bias_sign
        +1 if the adjusted mean is at least E(Y_a) at the treatment's highest level and at most
        E(Y_a) at its lowest, in every stratum; -1 for the reverse. None if that is unknown or
        there is no confounding. It says nothing of the levels between.
    edges_to_bound
        If Γ is infinite, edges (tail, kind, head) whose bounding would make it finite.
    optimal
        False if the search stopped at its limit of work. Γ is valid, but a smaller one may be.
    explanation
        All this in plain sentences.
    treatment_odds
        Λ, the largest factor by which `latent` can change the odds of a treatment that has two
        values; possibly infinite.
    structure
        The sentences of `explanation` that do not rest on the bounds' sizes.
    """

    gamma: float
    latent: tuple[str, ...]
    effects: tuple[Ratio, ...]
    covariates: tuple[str, ...]
    treatment: str | tuple[str, ...]
    outcome: str
    lower_event: bool
    bias_sign: int | None
    edges_to_bound: tuple[Edge, ...]
    optimal: bool
    explanation: str
    treatment_odds: float
    structure: str

    def tidy(self) -> "pandas.DataFrame":
        """A row for each node in `latent`: its effect's `lower` and `upper`, and its `gamma`."""
        import pandas

        rows = [(n, *e, fold(e)) for n, e in zip(self.latent, self.effects, strict=True)]
        return pandas.DataFrame(rows, columns=["node", "lower", "upper", "gamma"])

    def __repr__(self) -> str:
        treatment = self.treatment if isinstance(self.treatment, str) else joined(self.treatment)
        outcome = f"a low {self.outcome}" if self.lower_event else self.outcome
        title = f"Confounding of the effect of {treatment} on {outcome}: Γ = {number(self.gamma)}"
        rows = [
            [f"  {node[:40]}", str(effect), number(fold(effect))]
            for node, effect in zip(self.latent, self.effects, strict=True)
        ]
        if len(rows) > _MOST_PRINTED:
            rows[_MOST_PRINTED:] = [[f"  and {len(rows) - _MOST_PRINTED:,} more", "", ""]]
        shares = [table([["Unmeasured", "effect", "factor"], *rows])] if rows else []
        return "\n\n".join([paragraph(title), *shares, paragraph(self.explanation)])


def confounding_strength(
    graph: Graph | str,
    treatment: Nodes | None = None,
    outcome: str | None = None,
    covariates: Nodes | None = None,
    *,
    available: Iterable[object] | None = None,
    lower_event: bool = False,
) -> ConfoundingStrength:
    """Work out Γ, and the sign of the bias if it is known, from the bounds on a graph's edges.

    Parameters
    ----------
    graph
        A graph without `--` edges, or its text.
    treatment
        One node, or several for a joint treatment; by default, those marked `[exposure]`.
    outcome
        One node, which is nonnegative or stands for an event Y > y; by default, the one marked
        `[outcome]`.
    covariates
        Exactly the nodes adjusted for; every other node counts as unmeasured. By default the
        measured set with the smallest Γ is chosen, and it holds the `[adjusted]` nodes.
    available
        The only names that may be covariates, such as a data frame's columns.
    lower_event
        Whether the outcome analysed is the event of a low Y. That needs `lower_neg` and
        `upper_neg` on the arrows into Y.

    Examples
    --------
    >>> graph = "U [latent]  U -> A -> Y  U -> Y [lower=1, upper=2]"
    >>> confounding_strength(graph, "A", "Y").gamma
    2.0
    """
    question = ask(graph, treatment, outcome)
    graph = question.graph
    if lower_event not in (True, False):
        raise GraphError(f"lower_event must be True or False, not {lower_event!r}.")
    usable = set(graph.measured)
    if available is not None:
        usable &= {available} if isinstance(available, str) else set(map(str, available))
    named = _checked_covariates(question, covariates, usable)
    required = {*named, *graph.selected}
    allowed = usable if covariates is None else set()
    hidden = _hidden_causes(graph)
    setting = _setting(question, hidden, FALLING if lower_event else RISING)
    budget = Budget(_SEARCH_WORK)
    blocking = back_door_set(question, required, allowed)
    if blocking is not None:
        adjusted, cut = required | blocking, Cut(frozenset(), {}, 0)
        sign, sign_words = None, []
    else:
        _check_cut_exists(question, required)
        adjusted, cut = _search(question, setting, required, allowed, budget)
        sign, reason = bias_sign(setting, adjusted)
        sign_words = [reason]
    if covariates is None:
        named = graph.ordered(adjusted.difference(graph.selected).union(named))
    latent = setting.graph.ordered(cut.arrows)
    to_bound = _edges_to_bound(setting, adjusted, cut, hidden)
    odds = treatment_odds(setting, adjusted) if latent else 1.0
    before = [*_covariate_words(graph, named, covariates is None), *_blocking_words(graph, latent)]
    after = [*sign_words, *selection_note(graph)]
    sizes = _gamma_words(question, latent, cut.gamma, to_bound, lower_event)
    if latent and odds < math.inf:
        sizes.append(
            f"If {question.treatment[0]} has two values, its odds change at most {odds:.3g}-fold."
        )
    sentences = [*before, *sizes, *after]
    if budget.cut_short:
        sentences.append(
            "The search was heuristic, since the graph allows too many choices to compare: this "
            "Γ is valid, but a smaller one may be too."
        )
    return ConfoundingStrength(
        gamma=cut.gamma,
        latent=latent,
        effects=tuple(product(cut.arrows[node].values()) for node in latent),
        covariates=named,
        treatment=question.treatment if len(question.treatment) > 1 else question.treatment[0],
        outcome=setting.outcome,
        lower_event=bool(lower_event),
        bias_sign=sign,
        edges_to_bound=to_bound,
        optimal=not budget.cut_short,
        explanation=" ".join(sentences),
        treatment_odds=odds,
        structure=" ".join([*before, *after]),
    )


def _checked_covariates(
    question: Question, covariates: Nodes | None, usable: set[str]
) -> tuple[str, ...]:
    graph = question.graph
    if len(question.outcome) > 1:
        raise GraphError(f"Γ belongs to one outcome. Choose among {listed(question.outcome)}.")
    if latent := [node for node in question.treatment + question.outcome if node in graph.latent]:
        raise GraphError(
            f"The treatment and outcome must be measured; {listed(latent)} is [latent]."
        )
    names = question.measured_covariates(covariates)
    if absent := [node for node in names if node not in usable]:
        raise GraphError(f"Cannot adjust for {listed(absent)}: not among the available columns.")
    affected = question.affected()
    if descendants := [node for node in names if node in affected]:
        remedy = "Remove the mark [adjusted]" if covariates is None else "Leave it out"
        raise GraphError(
            f"Cannot adjust for {listed(descendants)}: a covariate must not descend from the "
            f"treatment, {joined(question.treatment)}. {remedy}."
        )
    if descendants := [node for node in graph.selected if node in affected]:
        raise GraphError(
            f"The study selects on {listed(descendants)}, which the treatment affects. Γ bounds "
            "confounding, and cannot bound the bias from such selection."
        )
    return names


def _check_cut_exists(question: Question, required: set[str]) -> None:
    """Refuse a graph in which no unmeasured nodes, however weak, would limit the bias."""
    graph = question.graph
    caused = reach([*question.outcome, *question.on_causal_paths()], graph.child_map)
    if any(node in caused for node in question.treatment):
        upstream = set(graph.nodes).difference(question.outcome, question.affected(), caused)
        raise GraphError(
            f"No adjustment, even for latent nodes, blocks {open_back_door(question, upstream)}: "
            "the outcome or a mediator affects a treatment. Try identify()."
        )
    if descendants := sorted(required.intersection(caused)):
        raise GraphError(f"Cannot condition on {listed(descendants)}, which the outcome affects.")


def _hidden_causes(graph: Graph) -> dict[str, Pair]:
    """A name that no node has for the cause behind each `<->` edge."""
    causes: dict[str, Pair] = {}
    for first, second in graph.bidirected:
        name = f"({first} <-> {second})"
        while name in graph or name in causes:
            name += "'"
        causes[name] = (first, second)
    return causes


def _setting(question: Question, hidden: dict[str, Pair], direction: Ratio) -> Setting:
    graph = question.graph
    if hidden:
        arrows = [(cause, node) for cause, pair in hidden.items() for node in pair]
        graph = Graph([*graph.directed, *arrows], nodes=graph.nodes, bounds=graph.bounds)
    mediators = graph.ordered(question.on_causal_paths())
    return Setting(graph, question.treatment, question.outcome[0], direction, mediators)


def _search(
    question: Question, setting: Setting, required: set[str], allowed: set[str], budget: Budget
) -> Choice:
    ends = [*question.treatment, *question.outcome]
    useful = allowed.intersection(setting.graph.ancestors([*ends, *required]))
    candidates = sorted(useful.difference(ends, required, question.affected()))
    if not candidates:
        return required, best_cut(setting, required, budget)
    full = choose_covariates(setting, required, candidates, budget)
    trimmed = without_idle_covariates(setting, required, full, Budget(_TRIMMING_WORK))
    # A covariate that Γ does not need may still be what makes the bias's sign known.
    loses_sign = bias_sign(setting, trimmed[0])[0] is None and bias_sign(setting, full[0])[0]
    chosen = full if loses_sign and full[1].cost <= trimmed[1].cost else trimmed
    # Or, as a parent of the treatment, what limits Λ.
    wider = chosen[0] | set(candidates).intersection(setting.graph.parents(question.treatment))
    if treatment_odds(setting, wider) < treatment_odds(setting, chosen[0]):
        cut, signs = (
            best_cut(setting, wider, budget),
            [bias_sign(setting, each)[0] for each in (wider, chosen[0])],
        )
        if cut.cost <= chosen[1].cost and (signs[0] or not signs[1]):
            return wider, cut
    return chosen


def _edges_to_bound(
    setting: Setting, adjusted: set[str], cut: Cut, hidden: dict[str, Pair]
) -> tuple[Edge, ...]:
    """The last edges of the paths along which nothing limits the effect."""
    if cut.gamma < math.inf:
        return ()
    graph, outcome = setting.graph, setting.outcome
    effects = total_effects(graph, {outcome: setting.direction}, adjusted.union(setting.treatment))
    parts = {node: arrow_effects(graph, node, effects) for node in effects} | cut.arrows
    unlimited = {
        node: [child for child, part in onward.items() if fold(part) == math.inf]
        for node, onward in parts.items()
    }
    tails = [node for node in reach(cut.arrows, unlimited) if outcome in unlimited[node]]
    return tuple(
        (hidden[node][0], BIDIRECTED, hidden[node][1])
        if node in hidden
        else (node, DIRECTED, outcome)
        for node in graph.ordered(tails)
    )


def _covariate_words(graph: Graph, covariates: tuple[str, ...], chosen: bool) -> list[str]:
    if chosen:
        return [f"Adjusting for {joined(covariates) or 'nothing'} was chosen to make Γ smallest."]
    sentences = [f"The analysis adjusts for {joined(covariates) or 'nothing'}."]
    if left_out := [node for node in graph.adjusted if node not in covariates]:
        sentences.append(f"That leaves out {joined(left_out)}, which the graph marks [adjusted].")
    return sentences


def _blocking_words(graph: Graph, latent: tuple[str, ...]) -> list[str]:
    names = joined(node if node in graph else f"the cause behind {node}" for node in latent)
    sentences = [f"Adding {names} would block every back-door path."] * bool(latent)
    if measured := sorted(set(latent).intersection(graph.measured)):
        sentences.append(f"Without adjustment, {joined(measured)} must count as unmeasured.")
    return sentences


def _gamma_words(
    question: Question,
    latent: tuple[str, ...],
    gamma: float,
    to_bound: tuple[Edge, ...],
    lower_event: bool,
) -> list[str]:
    if not latent:
        return ["No back-door path is left open, so Γ = 1."]
    (outcome,) = question.outcome
    quantity = f"the chance of a low {outcome}" if lower_event else f"the mean of {outcome}"
    if gamma < math.inf:
        return [
            f"By the edge bounds, that changes {quantity} at most {gamma:.3g}-fold.",
        ]
    sentences = [f"Nothing limits how much that changes {quantity}, so Γ is infinite."]
    low, high = ("lower_neg", "upper_neg") if lower_event else ("lower", "upper")
    if arrows := [" ".join(edge) for edge in to_bound if edge[1] == DIRECTED]:
        sentences.append(f"Bound {joined(arrows)}, with {low} above 0 and a finite {high}.")
    if arcs := [" ".join(edge) for edge in to_bound if edge[1] == BIDIRECTED]:
        sentences.append(
            f"Redraw {joined(arcs)} with a latent node as the common cause, and give its arrow "
            f"into {outcome} {low} and {high}."
        )
    return sentences
