"""What the words between square brackets mean."""

import re
from typing import Any

from boundfit.core.errors import GraphError, did_you_mean
from boundfit.graph.core import ROLES
from boundfit.graph.edges import BOUND_NAMES, checked_bound
from boundfit.graph.layout import coordinates
from boundfit.graph.names import BEYOND_DAGITTY

NOTES = ("label", "beta", "eps", "style")

_SYNONYMS = {
    "e": "exposure",
    "source": "exposure",
    "treatment": "exposure",
    "o": "outcome",
    "target": "outcome",
    "l": "latent",
    "u": "latent",
    "unobserved": "latent",
    "unmeasured": "latent",
    "hidden": "latent",
    "a": "adjusted",
    "s": "selected",
}
_ALLOWED = {
    "node": (*ROLES, "observed", "name", "pos", *NOTES),
    "edge": (*BOUND_NAMES, "pos", *NOTES),
    "graph": ("bb",),
}
# Graphviz's attributes that change only how a graph looks. `dir` and the arrowheads can turn an
# edge round, so they are not among them.
_STYLING = frozenset(
    """arrowsize bgcolor center charset class color colorscheme comment compound concentrate
    constraint decorate dpi fillcolor fixedsize fontcolor fontname fontsize forcelabels group
    headlabel headport height href id labelangle labeldistance labelfontcolor labelfontname
    labelfontsize labeljust labelloc layout len lhead lheight lp ltail lwidth margin minlen newrank
    nodesep ordering orientation outputorder overlap pad pencolor penwidth peripheries pin rank
    rankdir ranksep ratio regular samehead sametail sep shape size splines taillabel tailport
    tooltip url weight width xlabel xlp""".split()  # noqa: SIM905
)
_ARROW_ENDS = ("dir", "arrowhead", "arrowtail")
_DECIMAL = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?"
_NUMBER = re.compile(rf"({_DECIMAL}|\+?inf(?:inity)?)(?:\s*/\s*({_DECIMAL}))?", re.I | re.ASCII)
_LONGEST_NUMBER = 400


def role_named(word: str) -> str | None:
    """The role that a word stands for, if any."""
    name = _SYNONYMS.get(word.lower(), word.lower())
    return name if name in ROLES else None


def is_observed(mark: object) -> bool:
    """The meaning of DoWhy's `observed`, which networkx's DOT reader leaves in its quotes."""
    word = str(mark).strip('"').lower()
    if word not in ("yes", "true", "1", "no", "false", "0"):
        raise GraphError(f'observed must be "yes" or "no", not {mark!r:.40}.')
    return word in ("yes", "true", "1")


def is_styling(word: str, text: str | None, owner: str, dot: bool) -> bool:
    """Whether an attribute is Graphviz's, and can be passed over. `dot` is true in a digraph."""
    name, value = word.lower(), (text or "").lower()
    if text is None:
        return False
    if name in _ARROW_ENDS or (dot and owner == "edge" and name == "style"):
        if (
            value in ("back", "both")
            or "invis" in value
            or (value == "none" and name != "arrowtail")
        ):
            raise GraphError(
                f"with {name}={text[:20]} the picture does not show the arrow as it is written. "
                "Write the edge that you mean, as ->, <-, <-> or --, or remove it."
            )
        return name != "style"
    return (
        name in _STYLING or (dot and name in ("pos", "bb")) or (owner == "graph" and name in NOTES)
    )


def attribute_name(word: str, owner: str) -> str:
    """The standard name of an attribute of a "node", an "edge" or the "graph"."""
    name = role_named(word) or word.lower()
    if name in _ALLOWED[owner]:
        return name
    if name in ROLES:
        raise GraphError(
            f"{word!r} marks a node. Give it a statement of its own, as in U [{name}]."
        )
    if name in BOUND_NAMES:
        raise GraphError(f"{word!r} belongs in brackets after an arrow, as in U -> Y [{name}=1].")
    choices = [*_ALLOWED[owner], *(["unobserved", "unmeasured"] if owner == "node" else [])]
    hint = did_you_mean(word[:40], choices) or f" Known: {', '.join(_ALLOWED[owner])}."
    raise GraphError(f"unknown {owner} attribute {word[:40]!r}.{hint}")


def attribute_value(name: str, text: str | None) -> Any:
    """The meaning of the text after an attribute's `=`, which is None if there is no `=`."""
    if name in ROLES:
        # dagitty would read [latent=false] as latent.
        if text is not None and text.lower() not in ("1", "true"):
            raise GraphError(f"{name} takes no value. Write [{name}], or leave it out.")
        return True
    if text is None:
        raise GraphError(f"{name} needs a value, as in {name}=1.")
    if name in BOUND_NAMES:
        return checked_bound(name, _number(name, text))
    if name == "observed":
        return is_observed(text)
    if name == "name":
        if not BEYOND_DAGITTY.fullmatch(text):
            raise GraphError("name is only for a name that dagitty cannot hold. Use label.")
        return text
    if name in NOTES:
        if text.endswith("\\"):
            raise GraphError(f"a {name} cannot end in a backslash.")
        return text
    count = 4 if name == "bb" else 2
    try:
        return coordinates(text.split(","), count)
    except GraphError:
        example = ",".join("0" * count)
        raise GraphError(f'{name} needs {count} numbers in quotes: {name}="{example}".') from None


def _number(name: str, text: str) -> float:
    match = _NUMBER.fullmatch(text.strip()) if len(text) < _LONGEST_NUMBER else None
    if match is None or not (divisor := float(match[2] or 1)):
        raise GraphError(f"{name} must be a number such as 1.5, 2/3 or inf, not {text[:40]!r}.")
    return float(match[1]) / divisor
