"""The measured covariates that give the smallest Γ, when no set removes all confounding.

Adjusting for a node closes the paths through it, and does harm only by linking its parents.
Deleting the candidates closes those paths and links nothing, so it gives a floor under Γ. If
the cut found then survives adjusting for them all, it is the best. Otherwise some candidate
has one parent on the outcome side and another that is confounded, and the search tries both
adjusting for it and leaving it alone.
"""

from collections.abc import Sequence

from boundfit.graph.cuts import Cut, Setting, best_cut
from boundfit.graph.search import Attempt, Budget, cheapest
from boundfit.graph.traversal import reach

_Decided = tuple[frozenset[str], frozenset[str]]
"""The candidates that are adjusted for, and those that are left alone."""

Choice = tuple[set[str], Cut]


def choose_covariates(
    setting: Setting, required: set[str], candidates: Sequence[str], budget: Budget
) -> Choice:
    """The best set found, which holds `required`, and its cut."""

    def attempt(decided: _Decided) -> Attempt[_Decided, Choice]:
        adjusted, left = decided
        undecided = [node for node in candidates if node not in adjusted and node not in left]
        relaxed = best_cut(setting, required | adjusted, budget, removed=undecided)
        everything = required.union(adjusted, undecided)
        colliders = _colliders(setting, relaxed, everything, undecided)
        if not colliders:
            return Attempt((everything, relaxed), relaxed.cost, relaxed.cost)
        trials = [everything, everything.difference(colliders)]
        choices = [(trial, best_cut(setting, trial, budget)) for trial in trials]
        choice = min(choices, key=lambda tried: tried[1].cost)
        cases = [(adjusted | {colliders[0]}, left), (adjusted, left | {colliders[0]})]
        return Attempt(choice, choice[1].cost, relaxed.cost, cases)

    nothing: frozenset[str] = frozenset()
    return cheapest((nothing, nothing), attempt, budget)


def without_idle_covariates(
    setting: Setting, required: set[str], choice: Choice, budget: Budget
) -> Choice:
    """Drop the covariates that Γ does not need, for as long as the budget lasts."""
    graph = setting.graph
    covariates, cut = choice
    side = cut.side - covariates
    below = covariates.intersection(graph.children(side))
    covariates = required | covariates.intersection([*below, *graph.parents(side | below)])
    for node in sorted(covariates - required):
        if budget.work <= 0:
            break
        trial = best_cut(setting, covariates - {node}, budget)
        if trial.cost <= cut.cost:
            covariates, cut = covariates - {node}, trial
    return covariates, cut


def _colliders(setting: Setting, cut: Cut, adjusted: set[str], undecided: list[str]) -> list[str]:
    """The undecided nodes whose adjustment would spoil the cut."""
    graph = setting.graph
    side = cut.side - adjusted
    beyond = (node for node in graph.nodes if node not in side and node not in adjusted)
    confounded = set(reach(beyond, graph.child_map, avoiding=adjusted))
    return [
        node
        for node in undecided
        if not side.isdisjoint(graph.parent_map[node])
        and not confounded.isdisjoint(graph.parent_map[node])
    ]
