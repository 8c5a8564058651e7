"""Pearl's back-door criterion."""

from dataclasses import dataclass

from boundfit.core.text import paragraph
from boundfit.graph.core import Graph
from boundfit.graph.names import Nodes
from boundfit.graph.paths import Path
from boundfit.graph.question import Question, ask, joined, selection_note
from boundfit.graph.separation import find_open_path


@dataclass(frozen=True, repr=False)
class BackDoorCheck:
    """Whether covariates meet the back-door criterion. It is true or false as `holds` is.

    Attributes
    ----------
    holds
        Whether they do.
    open_path
        A back-door path that they leave open, or None.
    descendants
        The covariates and `[selected]` nodes that descend from the treatment.
    explanation
        The verdict in words.
    """

    holds: bool
    open_path: Path | None
    descendants: tuple[str, ...]
    explanation: str

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        return paragraph(self.explanation)


def check_back_door(
    graph: Graph | str,
    treatment: Nodes | None = None,
    outcome: Nodes | None = None,
    covariates: Nodes | None = None,
) -> BackDoorCheck:
    """Check that covariates block every back-door path and do not descend from the treatment.

    Parameters
    ----------
    graph
        A graph without `--` edges, or its text. Its `[selected]` nodes count as covariates.
    treatment, outcome
        One node or several; by default, those marked `[exposure]` and `[outcome]`.
    covariates
        The nodes adjusted for, which may be latent; by default, those marked `[adjusted]`.

    Examples
    --------
    >>> check_back_door("A <- C -> Y  A -> Y", "A", "Y").open_path
    A <- C -> Y
    """
    question = ask(graph, treatment, outcome)
    names = question.covariates(covariates)
    given = {*names, *question.graph.selected}
    descendants = question.graph.ordered(given & question.affected())
    path = open_back_door(question, given)
    faults = [] if path is None else [f"the path {path} is open"]
    if descendants:
        faults.append(f"{joined(question.treatment)} affects {joined(descendants)}")
    adjusting = f"Adjusting for {joined(names) or 'nothing'}"
    effect = f"the effect of {joined(question.treatment)} on {joined(question.outcome)}"
    if faults:
        sentences = [f"{adjusting} fails the back-door criterion for {effect}: {joined(faults)}."]
        if question.graph.selected:
            sentences.append(f"The study also conditions on {joined(question.graph.selected)}.")
    else:
        sentences = [f"{adjusting} meets the back-door criterion for {effect}."]
        if latent := sorted(set(names).intersection(question.graph.latent)):
            sentences.append(f"But the data lack {joined(latent)}.")
        sentences += selection_note(question.graph)
    return BackDoorCheck(not faults, path, descendants, " ".join(sentences))


def open_back_door(question: Question, given: set[str]) -> Path | None:
    """An open path to the outcome that uses no arrow out of a treatment node."""
    treatment = question.treatment
    return find_open_path(
        question.graph, treatment, set(question.outcome), given, cut=set(treatment)
    )
