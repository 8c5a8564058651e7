"""The committed vignettes are what their sources give today."""

import pytest
from PIL import Image

from vignettes import build
from vignettes.running import settled

NAMES = [
    pytest.param(name, marks=[pytest.mark.r] if build.needs_r(name) else [])
    for name in build.SOURCES
]
STALE = "Run `make vignettes`, and read what changed."


def labels(path):
    with Image.open(path) as picture:
        return picture.info["Description"]


@pytest.mark.parametrize("name", NAMES)
def test_a_vignette_shows_what_its_code_gives(name, tmp_path):
    build.build(name, tmp_path)
    shown = (build.HERE / f"{name}.md").read_text("utf-8")
    assert settled((tmp_path / f"{name}.md").read_text("utf-8"), shown) == shown, STALE
    pictures = sorted((tmp_path / "figures").iterdir())
    assert pictures
    for picture in pictures:
        committed = labels(build.HERE / "figures" / picture.name)
        assert settled(labels(picture), committed) == committed, STALE


def test_every_picture_is_used_and_they_are_small():
    sources = "".join(path.read_text("utf-8") for path in build.SOURCES.values())
    pictures = list((build.HERE / "figures").iterdir())
    used = [step["figure"] for step in build.STEP.finditer(sources) if step["figure"]]
    assert sorted(used) == sorted(f"figures/{path.name}" for path in pictures)
    assert sum(path.stat().st_size for path in pictures) < 1_500_000


def built(source, folder, monkeypatch):
    (folder / "source.md").write_text(source, "utf-8")
    monkeypatch.setitem(build.SOURCES, "page", folder / "source.md")
    build.build("page", folder)
    return (folder / "page.md").read_text("utf-8").split("\n\n", 1)[1]


def test_output_and_fields_are_filled_in_and_hidden_blocks_left_out(tmp_path, monkeypatch):
    source = "```python\nprint(2)\n```\n\n```python hidden\nx = -1 / 8\n```\n\nIt is {{ x:.1% }}\n"
    page = built(source, tmp_path, monkeypatch)
    assert page == "```python\nprint(2)\n```\n\n```text\n2\n```\n\nIt is −12.5%\n"


def test_a_false_claim_stops_the_build(tmp_path, monkeypatch):
    with pytest.raises(AssertionError):
        built("```python hidden\nassert 1 > 2\n```\n", tmp_path, monkeypatch)


def test_a_picture_needs_a_plot(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="draws one plot"):
        built("```python\nx = 1\n```\n\n![A plot](figures/a.png)\n", tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("fresh", "same"),
    [
        ("ratio  0.685 to 1.50 in 1,566, by dagitty 0.3.10", True),
        ("ratio 0.684 to 1.49 in 1,566, by dagitty 0.3.4", True),
        ("ratio 0.686 to 1.50 in 1,566, by dagitty 0.3.4", False),
        ("ratio -0.684 to 1.50 in 1,566, by dagitty 0.3.4", False),
        ("ratio 0.7 to 1.50 in 1,566, by dagitty 0.3.4", False),
        ("ratio 0.684 to 1.50 in 1,567, by dagitty 0.3.4", False),
        ("ratio 0.684 to nan in 1,566, by dagitty 0.3.4", False),
        ("risk 0.684 to 1.50 in 1,566, by dagitty 0.3.4", False),
    ],
)
def test_only_last_digits_spacing_and_versions_may_differ(fresh, same):
    shown = "ratio 0.684 to 1.50 in 1,566, by dagitty 0.3.4"
    assert settled(fresh, shown) == (shown if same else fresh)
