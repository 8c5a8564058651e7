"""What the words between square brackets mean."""

import re
from typing import Any

from boundfit.errors import GraphError, did_you_mean
from boundfit.graph.core import ROLES
from boundfit.graph.edges import BOUND_NAMES, checked_bound
from boundfit.graph.layout import coordinates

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
    "a": "adjusted",
    "s": "selected",
}
_ALLOWED = {
    "node": (*ROLES, "pos", *NOTES),
    "edge": (*BOUND_NAMES, "pos", *NOTES),
    "graph": ("bb",),
}
_DECIMAL = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?"
_NUMBER = re.compile(rf"({_DECIMAL}|\+?inf(?:inity)?)(?:\s*/\s*({_DECIMAL}))?", re.I | re.ASCII)
_LONGEST_NUMBER = 400


def attribute_name(word: str, owner: str) -> str:
    """The standard name of an attribute of a "node", an "edge" or the "graph"."""
    name = _SYNONYMS.get(word.lower(), word.lower())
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
