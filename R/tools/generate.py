"""Write R's wrappers, their help pages and NAMESPACE from the Python signatures and docstrings.

Run `make r-wrappers` after changing a public call. Examples are written in examples.R, and R's own
wording for an argument in help.toml.
"""

import inspect
import json
import math
import re
import textwrap
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from boundfit.graph import Graph
from boundfit.rbridge import catalogue
from boundfit.rbridge.spelling import in_r

ROOT = Path(__file__).resolve().parents[1]
NOTICE = "Written by tools/generate.py from the Python package. Do not edit."
WORDING = tomllib.loads((ROOT / "tools" / "help.toml").read_text("utf-8"))
WRITTEN_IN_R = ["boundfit_available", "diagnostics", "glance", "tidy"]
SYMBOLS = {"Γ": r"\Gamma", "Λ": r"\Lambda", "κ": r"\kappa", "α": r"\alpha", "≤": r"\le"}
SYMBOLS |= {"≥": r"\ge", "→": r"\to", "₀": "_0", "−": "-", "∞": r"\infty"}
NO_DEFAULT = inspect.Parameter.empty


@dataclass(frozen=True)
class Call:
    """A Python function, or a method with the parameters that it has in any class."""

    name: str
    defaults: dict[str, Any]
    sections: dict[str, str]
    parameters: dict[str, str]
    is_method: bool = False

    @property
    def r_name(self) -> str:
        return catalogue.r_name(self.name)

    def signature(self, opening: str, closing: str, width: int) -> str:
        items = [n if d is NO_DEFAULT else f"{n} = {r_value(d)}" for n, d in self.defaults.items()]
        if len(line := f"{opening}({', '.join(items)}){closing}") <= width:
            return line
        return f"{opening}(\n  " + ",\n  ".join(items) + f"\n){closing}"


def r_value(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str):
        return json.dumps(value)
    if isinstance(value, int | float):
        return "Inf" if value == math.inf else f"{value:g}"
    return "NULL"


def read_call(name: str, variants: list[Callable[..., Any]], first: dict[str, str]) -> Call:
    defaults = dict.fromkeys(first, NO_DEFAULT)
    described = dict(first)
    for variant in variants:
        for parameter in list(inspect.signature(variant).parameters.values())[len(first) :]:
            defaults.setdefault(parameter.name, parameter.default)
        for names, text in entries(sections_of(variant).get("Parameters", "")):
            for one in names.split(", "):
                described.setdefault(one, text)
    described = WORDING["undocumented"] | described | WORDING["everywhere"]
    described |= WORDING.get(name, {})
    if lacking := [parameter for parameter in defaults if parameter not in described]:
        raise SystemExit(f"Describe {lacking} in the docstring of {name}.")
    parameters = {parameter: described[parameter] for parameter in defaults}
    return Call(name, defaults, sections_of(variants[0]), parameters, bool(first))


def sections_of(function: Callable[..., Any]) -> dict[str, str]:
    opening, *rest = re.split(r"^(\w+)\n-{3,}\n", inspect.getdoc(function) or "", flags=re.M)
    return {"": opening.strip(), **dict(zip(rest[::2], rest[1::2], strict=True))}


def entries(section: str) -> list[tuple[str, str]]:
    found = re.findall(r"^(\S.*)\n((?: +.*\n?)*)", section + "\n", flags=re.M)
    return [(heading, " ".join(text.split())) for heading, text in found]


def calls() -> Iterator[Call]:
    for name, function in sorted(catalogue.functions().items()):
        yield read_call(name, [function], {})
    for name, owners in sorted(catalogue.methods().items()):
        classes = " or ".join(f"`{catalogue.r_class(owner)}`" for owner in owners)
        first = {"x": f"A result of class {classes}."}
        if Graph in owners:
            first = {"graph": "A graph, its text, or a dagitty object."}
        yield read_call(name, list(owners.values()), first)


def wrapper(call: Call) -> str:
    method = ", method = TRUE" if call.is_method else ""
    body = f'call_python("{call.name}", environment(){method})'
    if "path" in call.defaults and call.is_method:
        body = f"text <- {body}\n  if (is.null(path)) text else invisible(text)"
    return f"{call.signature(f'{call.r_name} <- function', ' {', 100)}\n  {body}\n}}\n"


def rd(text: str) -> str:
    """Docstring prose as Rd, in R's spelling."""
    text = " ".join(text.split())
    for python, r in WORDING["phrases"].items():
        text = text.replace(python, r)
    text = re.sub(r"\bNone\b(?! of)", "NULL", in_r(text))

    def piece(part: str, is_code: bool) -> str:
        part = re.sub(r"([\\%{}])", r"\\\1", part)
        if is_code:
            return rf"\verb{{{part}}}"
        return "".join(rf"\eqn{{{SYMBOLS[c]}}}{{{c}}}" if c in SYMBOLS else c for c in part)

    return "".join(piece(part, at % 2 == 1) for at, part in enumerate(text.split("`")))


def page(call: Call, example: str) -> str:
    paragraphs = call.sections[""].split("\n\n")
    value = WORDING["values"].get(call.name) or " ".join(
        text for _, text in entries(call.sections.get("Returns", ""))
    )
    arguments = [f"\\item{{{name}}}{{{rd(text)}}}" for name, text in call.parameters.items()]
    title = re.split(r"(?<=[a-z`])[.:;] ", " ".join(paragraphs[0].split()))[0].rstrip(".")
    parts = {
        "name": call.r_name,
        "alias": call.r_name,
        "title": rd(title),
        "description": "\n\n".join(map(filled, map(rd, paragraphs))),
        "usage": call.signature(call.r_name, "", 80),
        "arguments": "\n".join(map(filled, arguments)),
        "value": filled(rd(value)),
        "seealso": r"\link{boundfit-package} for data, formulas and errors; \link{results}.",
        "examples": "\\dontshow{if (boundfit_available()) withAutoprint(\\{ # examplesIf}\n"
        + example.replace("\\", "\\\\").replace("%", "\\%")
        + "\n\\dontshow{\\}) # examplesIf}",
    }
    short = ("name", "alias", "title")
    blocks = [
        f"\\{tag}{{{text}}}" if tag in short else f"\\{tag}{{\n{text}\n}}"
        for tag, text in parts.items()
        if text
    ]
    return "\n".join([f"% {NOTICE}", *blocks, ""])


def filled(text: str) -> str:
    """Lines that break outside markup, so that no \\verb is split."""
    glued = re.sub(r"\\verb\{(?:\\.|[^\\}])*\}", lambda found: found[0].replace(" ", "\0"), text)
    lines = textwrap.fill(glued, 100, break_long_words=False, break_on_hyphens=False)
    return lines.replace("\0", " ")


def examples() -> dict[str, str]:
    """Each block of examples.R, under every name in its heading."""
    text = (ROOT / "tools" / "examples.R").read_text("utf-8")
    _, *blocks = re.split(r"^# (.*) ----\n", text, flags=re.M)
    pairs = zip(blocks[::2], blocks[1::2], strict=True)
    return {name: code.strip() for names, code in pairs for name in names.split(", ")}


def namespace(public: list[Call]) -> str:
    sources = "".join((ROOT / "R" / name).read_text("utf-8") for name in ("results.R", "plots.R"))
    found = re.findall(r"^`?([\w.$]+?)\.((?:summary\.)?boundfit_\w+)`? <- function", sources, re.M)
    spelled = {"autoplot": "ggplot2::autoplot", "$": '"$"'}
    lines = [f"S3method({spelled.get(generic, generic)},{kind})" for generic, kind in found]
    lines += [f"export({name})" for name in [*(call.r_name for call in public), *WRITTEN_IN_R]]
    lines += ["importFrom(generics,glance,tidy)", "importFrom(stats,coef,confint,vcov)"]
    return "\n".join([f"# {NOTICE}", *sorted(lines), ""])


def generated() -> dict[Path, str]:
    """Every generated file, with its text."""
    public, shown = list(calls()), examples()
    if lacking := [call.r_name for call in public if call.r_name not in shown]:
        raise SystemExit(f"Add an example of {lacking} to R/tools/examples.R.")
    files = {ROOT / "man" / f"{call.r_name}.Rd": page(call, shown[call.r_name]) for call in public}
    files[ROOT / "R" / "wrappers.R"] = "\n".join([f"# {NOTICE}\n", *map(wrapper, public)])
    return files | {ROOT / "NAMESPACE": namespace(public)}


def left_over(files: dict[Path, str]) -> list[Path]:
    """Generated pages whose function has gone."""
    pages = (ROOT / "man").glob("*.Rd")
    return [path for path in pages if path not in files and NOTICE in path.read_text("utf-8")]


if __name__ == "__main__":
    written = generated()
    for path in left_over(written):
        path.unlink()
    for path, text in written.items():
        path.write_text(text, "utf-8")
