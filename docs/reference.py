"""Write docs/reference.md from the signatures and docstrings: `python -m docs.reference`."""

import inspect
import re
import textwrap
import typing
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import boundfit
import boundfit.display.plots
import boundfit.graph
import boundfit.graph.identification
import boundfit.rbridge
from boundfit.estimators.doubly_robust.diagnostics import Diagnostics
from boundfit.rbridge import catalogue
from R.tools.generate import entries, sections_of

PAGE = Path(__file__).with_suffix(".md")
MODULES = (
    boundfit,
    boundfit.graph,
    boundfit.graph.identification,
    boundfit.display.plots,
    boundfit.rbridge,
)
# Users get one as an attribute, so no function's signature leads to it.
REACHED_BY_ATTRIBUTE = (Diagnostics,)
# Only the package itself calls these.
PLUMBING = {
    "NotEstimableError.because",
    "ElicitedBounds.assumption",
    "EstimatedBounds.assumption",
}
OPENING = """\
<!-- Built from the docstrings by `make reference`. Edit those. -->

# Reference

Every public function, class and method. A name is listed under the first module that exports it,
and arguments after `*` are keywords. In R, the help pages have the same text.
"""


def public() -> dict[str, dict[str, Any]]:
    """What each module exports; then the classes that users are given but need not import."""
    seen: dict[str, Any] = {}
    groups = {}
    for module in MODULES:
        names = [n for n in _offered(module.__name__, module.__all__) if n not in seen]
        names.sort(key=lambda name: (name[0].isupper(), name))
        groups[f"`{module.__name__}`"] = {name: getattr(module, name) for name in names}
        seen |= groups[f"`{module.__name__}`"]
    returned = [kind for item in seen.values() for kind in _returned(item)]
    others = {kind.__name__: kind for kind in [*returned, *REACHED_BY_ATTRIBUTE]}
    return groups | {"Other results": {n: others[n] for n in sorted(others) if n not in seen}}


def _offered(owner: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if name[0] != "_" and f"{owner}.{name}" not in PLUMBING]


def _returned(item: Any) -> list[Any]:
    hint = inspect.signature(item).return_annotation if inspect.isfunction(item) else None
    return [kind for kind in (hint, *typing.get_args(hint)) if _is_ours(kind)]


def _is_ours(item: Any) -> bool:
    return inspect.isclass(item) and item.__module__.startswith("boundfit.")


def _link(name: str) -> str:
    return f"[`{name}`](#{name.lower().replace('.', '')})"


def _prose(text: str) -> str:
    """One line of Markdown. Outside code, nothing may be read as a tag, emphasis or a column."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = [re.sub(r"([<*\\]|(?<!\w)_)", r"\\\1", part) for part in parts[::2]]
    return "`".join(parts)


def _table(headings: tuple[str, str], rows: list[tuple[str, str]]) -> str:
    lines = [headings, ("---", "---"), *rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines
    )


def _bare(parameter: inspect.Parameter) -> inspect.Parameter:
    """Without its type, or a default too long to read."""
    default = ... if len(repr(parameter.default)) > 40 else parameter.default
    return parameter.replace(annotation=parameter.empty, default=default)


def _signature(name: str, call: Callable[..., Any]) -> str:
    given = inspect.signature(call).parameters.values()
    bare = [_bare(one) for one in given if one.name != "self"]
    text = f"{name}{inspect.Signature(bare)}".replace("=Ellipsis", "=...")
    if len(text) > 96:
        arguments = textwrap.fill(text[len(name) + 1 : -1], 92, break_on_hyphens=False)
        text = f"{name}(\n{textwrap.indent(arguments, '    ')}\n)"
    return f"```text\n{text}\n```"


def _docstring(item: Any, name: str, classes: set[str]) -> Iterator[str]:
    sections = sections_of(item)
    if not sections[""] or sections[""].startswith(f"{name}("):
        raise ValueError(f"{name} is public, so it needs a docstring.")
    for title, text in sections.items():
        if title in ("Parameters", "Attributes"):
            rows = [(re.sub(r"[*\w]+", r"`\g<0>`", names), _prose(t)) for names, t in entries(text)]
            yield _table((title.removesuffix("s"), "Meaning"), rows)
        elif title in ("Returns", "Yields", "Raises"):
            for kind, meaning in entries(text):
                shown = _link(kind) if kind in classes else f"`{kind}`"
                yield f"**{title}** {shown}. {_prose(meaning)}".strip()
        elif title == "Examples":
            shown = re.sub(r" *# doctest:.*", "", text.strip())
            yield f"Example:\n\n```text\n{shown}\n```"
        else:
            yield from [f"**{title}**"] if title else []
            for paragraph in text.strip("\n").split("\n\n"):
                yield paragraph if paragraph.startswith("    ") else _prose(paragraph)


def _members(kind: type, listed: set[type]) -> dict[str, Any]:
    """Its methods and properties, with those of any ancestor that has no entry of its own."""
    found: dict[str, Any] = {}
    for base in filter(_is_ours, reversed(kind.__mro__)):
        if base is kind or base not in listed:
            found |= {name: vars(base)[name] for name in _offered(base.__name__, vars(base))}
    return found


def _class(name: str, kind: type, classes: dict[str, type]) -> Iterator[str]:
    if kind in catalogue.functions().values():
        yield _signature(name, kind)
    yield from _docstring(kind, name, set(classes))
    if parents := [base.__name__ for base in kind.__bases__ if base in classes.values()]:
        yield f"It is a kind of {_link(parents[0])}."
    members = _members(kind, set(classes.values()))
    properties = [
        (f"`{label}`", " ".join(_docstring(item, f"{name}.{label}", set(classes))))
        for label, item in members.items()
        if isinstance(item, property | cached_property)
    ]
    if properties:
        yield _table(("Property", "Meaning"), properties)
    for label, item in members.items():
        if inspect.isfunction(item) or isinstance(item, classmethod | staticmethod):
            method = getattr(kind, label)
            yield f"#### `{name}.{label}`"
            yield _signature(label, method)
            yield from _docstring(method, f"{name}.{label}", set(classes))


def page() -> str:
    """The text of docs/reference.md."""
    groups = public()
    classes = {n: item for items in groups.values() for n, item in items.items() if _is_ours(item)}
    index = [(title, ", ".join(map(_link, items))) for title, items in groups.items()]
    blocks = [OPENING.strip(), _table(("Module", "Names"), index)]
    for title, items in groups.items():
        blocks.append(f"## {title}")
        for name, item in items.items():
            blocks.append(f"### `{name}`")
            if name in classes:
                blocks += _class(name, item, classes)
            else:
                blocks += [_signature(name, item), *_docstring(item, name, set(classes))]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
