"""Build the vignettes from vignettes/source: `python -m vignettes.build [NAME ...]`.

A source is Markdown, with these additions:

- A `python` or `r` block is run, and what it prints is put after it.
- A picture right after a block, as in `![What it shows](figures/name.png)`, is that block's plot.
- A block marked `hidden` is run but not shown. It names figures for the prose, and asserts what
  the prose says of them.
- `{{ risk:.1% }}` in the prose is a field of a Python f-string, and `{{r nrow(data) }}` is R's.
"""

import contextlib
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib import pyplot
from matplotlib.figure import Figure
from PIL import Image, PngImagePlugin

from vignettes.running import run_python

HERE = Path(__file__).resolve().parent
SOURCES = {path.stem: path for path in sorted((HERE / "source").glob("*.md"))}
DOTS_PER_INCH = 110
STEP = re.compile(
    r"^```(?P<language>python|r)(?P<hidden> hidden)?\n(?P<code>(?s:.*?))^```\n(?(hidden)\n?)"
    r"(?P<picture>\n!\[[^]]+\]\((?P<figure>figures/[\w-]+\.png)\)\n)?"
    r"|\{\{(?P<r>r)? (?P<field>.+?) \}\}",
    re.MULTILINE,
)


class Outcome(NamedTuple):
    """What a step printed, and the words on its plot."""

    printed: str
    labels: str = ""


def in_r(step: re.Match[str]) -> bool:
    return "r" in (step["language"], step["r"])


def needs_r(name: str) -> bool:
    return any(map(in_r, STEP.finditer(SOURCES[name].read_text("utf-8"))))


def build(name: str, folder: Path) -> None:
    """Write one vignette, and its pictures, into a folder."""
    source = SOURCES[name].read_text("utf-8")
    (folder / "figures").mkdir(exist_ok=True)
    namespace = {"__name__": "__main__"}

    def replace(step: re.Match[str]) -> str:
        outcome = next(from_r) if in_r(step) else _python_step(step, namespace, folder)
        if step["figure"]:
            _shrink(folder / step["figure"], outcome.labels)
        return _shown(step, outcome.printed)

    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        from_r = iter(_r_steps(list(filter(in_r, STEP.finditer(source))), folder))
        page = STEP.sub(replace, source)
    notice = f"<!-- Built from source/{name}.md by `make vignettes`. Edit that file. -->"
    (folder / f"{name}.md").write_text(f"{notice}\n\n{page}", "utf-8")


def _python_step(step: re.Match[str], namespace: dict[str, Any], folder: Path) -> Outcome:
    if step["field"]:
        # Prose takes a true minus sign, which also cannot be mistaken for the start of a list.
        return Outcome(eval(f"f'''{{{step['field']}}}'''", namespace).replace("-", "−"))
    printed = run_python(step["code"], namespace)
    figures = [pyplot.figure(number) for number in pyplot.get_fignums()]
    if len(figures) != bool(step["figure"]):
        raise ValueError(f"A block draws one plot if a picture follows it, or none:\n{step[0]}")
    if not figures:
        return Outcome(printed)
    figures[0].savefig(folder / step["figure"], dpi=DOTS_PER_INCH)
    pyplot.close("all")
    return Outcome(printed, _labels(figures[0]))


def _labels(figure: Figure) -> str:
    texts = list(figure.texts)
    legends = list(figure.legends)
    for axes in figure.axes:
        texts += [axes.title, axes.xaxis.label, axes.yaxis.label, *axes.texts]
        legends += filter(None, [axes.get_legend()])
    texts += [text for legend in legends for text in legend.get_texts()]
    return "\n".join(text.get_text() for text in texts)


def _r_steps(steps: list[re.Match[str]], folder: Path) -> list[Outcome]:
    """All of a page's R steps, run in one R session."""
    if not steps:
        return []
    asked = [
        {
            "code": step["code"] or f"cat({step['field']})",
            "figure": step["figure"] and str(folder / step["figure"]),
            "dpi": DOTS_PER_INCH,
        }
        for step in steps
    ]
    Path("steps.json").write_text(json.dumps(asked), "utf-8")
    subprocess.run(["Rscript", HERE / "running.R", "steps.json", "outcomes.json"], check=True)
    return [Outcome(**outcome) for outcome in json.loads(Path("outcomes.json").read_text("utf-8"))]


def _shrink(path: Path, labels: str) -> None:
    """Keep the plot's words in the file: pixels differ between machines, so tests compare those."""
    notes = PngImagePlugin.PngInfo()
    notes.add_itxt("Description", labels)
    with Image.open(path) as picture:
        small = picture.convert("RGB").quantize(256, method=Image.Quantize.MAXCOVERAGE)
    small.save(path, pnginfo=notes, optimize=True)


def _shown(step: re.Match[str], printed: str) -> str:
    if step["field"]:
        return printed
    if step["hidden"]:
        return ""
    lines = "\n".join(line.rstrip() for line in printed.strip("\n").splitlines())
    output = f"\n```text\n{lines}\n```\n" if lines else ""
    return f"```{step['language']}\n{step['code']}```\n{output}{step['picture'] or ''}"


if __name__ == "__main__":
    matplotlib.use("Agg")
    if unknown := set(sys.argv[1:]).difference(SOURCES):
        sys.exit(f"There is no vignette {unknown.pop()!r}. Choose from: {', '.join(SOURCES)}.")
    for chosen in sys.argv[1:] or SOURCES:
        print(f"Building vignettes/{chosen}.md", flush=True)
        build(chosen, HERE)
