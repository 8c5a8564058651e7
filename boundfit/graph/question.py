"""The checks and wording that every question about a treatment and an outcome shares."""

from collections.abc import Iterable
from dataclasses import dataclass

from boundfit.core.errors import GraphError, listed
from boundfit.graph.core import Graph
from boundfit.graph.names import Nodes
from boundfit.graph.reading import as_graph
from boundfit.graph.traversal import reach

_MOST_NAMED = 12


@dataclass(frozen=True)
class Question:
    """A graph without `--` edges, and the disjoint treatment and outcome nodes in it."""

    graph: Graph
    treatment: tuple[str, ...]
    outcome: tuple[str, ...]

    def affected(self) -> set[str]:
        """The treatment and its descendants."""
        return set(reach(self.treatment, self.graph.child_map))

    def on_causal_paths(self) -> set[str]:
        """The nodes after the treatment on its directed paths to the outcome."""
        causes = reach(self.outcome, self.graph.parent_map, avoiding=set(self.treatment))
        return self.affected().intersection(causes)

    def covariates(self, covariates: Nodes | None) -> tuple[str, ...]:
        """The names of the covariates, which by default are the `[adjusted]` nodes."""
        graph = self.graph
        names = graph.adjusted if covariates is None else graph.resolve(covariates, "covariate")
        what = "[adjusted]" if covariates is None else "a covariate"
        for nodes, role in ((names, what), (graph.selected, "[selected]")):
            if clash := [node for node in nodes if node in self.treatment + self.outcome]:
                raise GraphError(f"{listed(clash)} cannot be both {role} and treatment or outcome.")
        return names

    def measured_covariates(self, covariates: Nodes | None) -> tuple[str, ...]:
        """As `covariates`, but none may be latent."""
        names = self.covariates(covariates)
        if latent := set(names).intersection(self.graph.latent):
            raise GraphError(
                f"Cannot adjust for {listed(sorted(latent))}, which the graph marks [latent]. "
                "Leave it out or, if it was measured, remove the mark."
            )
        return names


def ask(graph: Graph | str, treatment: Nodes | None, outcome: Nodes | None) -> Question:
    """Check a question at the door, taking a missing treatment or outcome from the roles."""
    graph = as_graph(graph)
    if graph.undirected:
        first, second = graph.undirected[0]
        raise GraphError(
            f"Back-door paths and edge bounds need every effect to have a direction, but the "
            f"graph has {first} -- {second}. Direct that edge, or use identify()."
        )
    treated = _nodes_or_role(graph, treatment, "treatment", "exposure")
    outcomes = _nodes_or_role(graph, outcome, "outcome", "outcome")
    if both := [node for node in treated if node in outcomes]:
        raise GraphError(f"{listed(both)} cannot be both treatment and outcome.")
    return Question(graph, treated, outcomes)


def _nodes_or_role(graph: Graph, nodes: Nodes | None, what: str, role: str) -> tuple[str, ...]:
    names = getattr(graph, role) if nodes is None else graph.resolve(nodes, what)
    if not names:
        raise GraphError(f"There is no {what}. Name one, or mark a node [{role}] in the graph.")
    return names


def joined(items: Iterable[object]) -> str:
    """Items as a sentence lists them: "A, B and C"."""
    words = list(map(str, items))
    if len(words) > _MOST_NAMED:
        words[_MOST_NAMED - 1 :] = [f"{len(words) - _MOST_NAMED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def selection_note(graph: Graph) -> list[str]:
    """The sentence, if one is needed, that says whom an answer is about."""
    if not graph.selected:
        return []
    return [f"This is for the people selected by {joined(graph.selected)}, not for everyone."]
