"""The Python in the README and the manual runs and prints what is shown, and every link leads on.

A `text` block right after a `python` block is its output. A `pycon` block is a session.
"""

import doctest
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from vignettes.running import run_python, settled

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES = sorted({*MANUAL, *ROOT.glob("*.md"), *(ROOT / "vignettes").glob("*.md")})
BLOCK = re.compile(r"^```(python|pycon)\n(.*?)^```\n(?:\n?```text\n(.*?)^```)?", re.M | re.S)
FENCED = re.compile(r"^ *```.*?^ *```", re.M | re.S)


def steps(text):
    """Each piece of code, with the output shown for it, or None if none is."""
    for block in BLOCK.finditer(text):
        language, code, shown = block.groups()
        if language == "python":
            yield code, shown
        else:
            # A blank line ends an output for doctest, but a summary has blank lines of its own.
            session = re.sub(r"\n(?=\n)", "\n<BLANKLINE>", code)
            for example in doctest.DocTestParser().get_examples(session):
                yield example.source, example.want.replace("<BLANKLINE>", "")


def check(text):
    namespace = {"__name__": "__main__"}
    for code, shown in steps(text):
        printed = run_python(code, namespace)
        if shown is not None:
            assert settled(printed, shown) == shown, code


def runnable(path):
    code = "".join(code for code, _ in steps(path.read_text("utf-8")))
    marks = [pytest.mark.r] if re.search(r"\b(rbridge|rpy2)\b", code) else []
    return [pytest.param(path, id=path.name, marks=marks)] if code else []


@pytest.mark.filterwarnings("ignore:Port 8787 is already in use")
@pytest.mark.parametrize("path", [case for path in MANUAL for case in runnable(path)])
def test_a_page_shows_what_its_code_prints(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check(path.read_text("utf-8"))


@pytest.mark.parametrize(
    "page",
    [
        "```python\nprint(1)\n```\n\n```text\n2\n```\n",
        "```python\nx = 1\nx\n```\n```text\n2\n```\n",
        "```pycon\n>>> print('1\\n\\n2')\n1\n\n3\n```\n",
        "```pycon\n>>> 1\n```\n",
    ],
)
def test_wrong_output_is_caught(page):
    with pytest.raises(AssertionError):
        check(page)


def anchors(path):
    """The anchors that GitHub and GitLab give a page's headings."""
    found = set()
    for heading in re.findall(r"^#+ (.*)", FENCED.sub("", path.read_text("utf-8")), re.M):
        words = re.sub(r"\]\(.*?\)|[^\w -]", "", heading.lower()).replace(" ", "-")
        numbered = (f"{words}-{n}" if n else words for n in range(len(found) + 1))
        found.add(next(anchor for anchor in numbered if anchor not in found))
    return found


def broken_links(path):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", path.read_text("utf-8")))
    for link in map(urlsplit, re.findall(r"\]\(([^)\s]+)", prose)):
        target = path.parent / unquote(link.path) if link.path else path
        if not link.scheme and not (
            target.exists() and (not link.fragment or unquote(link.fragment) in anchors(target))
        ):
            yield link.geturl()


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_links_and_anchors_resolve(path):
    assert not list(broken_links(path))


def test_broken_links_are_caught(tmp_path):
    page = tmp_path / "page.md"
    links = "[a](#the-γ-limit) [b](page.md#the-γ-limit-1) [c](#limit) ![d](d.png) `[e](e.md)`"
    page.write_text(f"# The `Γ` limit\n\n## The Γ limit?\n\n{links}\n", "utf-8")
    assert list(broken_links(page)) == ["#limit", "d.png"]
