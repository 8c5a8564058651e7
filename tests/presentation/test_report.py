import base64
import re
import warnings
from dataclasses import replace
from functools import cache
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib import pyplot

import boundfit
from boundfit import InputError
from boundfit.core.text import number
from boundfit.results.stored import from_json
from tests.presentation.fits import MARKUP_NAME, children, fit


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.pieces = [], [], []
        self.feed(html)
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.pieces.append(data)

    @property
    def picture_texts(self):
        images = (base64.b64decode(address.partition(",")[2]) for address in self.addresses)
        return [" ".join(ElementTree.fromstring(image).itertext()) for image in images]


@cache
def page(name):
    return Page(fit(name).report())


def test_the_report_has_every_part_and_every_number():
    result, text = fit("graph"), page("graph").text
    for part in (
        "Effect of antihistamine (1 vs 0)",
        "by at most 2-fold",
        " ".join(result.assumption.statements[0].split()),
        "U -> asthma",
        "Tipping points",
        "Benchmarks",
        "Methods. We estimated",
        "Seed 1",
        f"boundfit {boundfit.__version__}",
    ):
        assert part in text
    for row in result.tidy().itertuples():
        assert f"{number(row.conf_low)} to {number(row.conf_high)}" in text


@pytest.mark.parametrize(
    ("name", "pictures"),
    [("graph", 6), ("learner", 5), ("dose", 7), ("outside", 5), ("many_subgroups", 2)],
)
def test_the_pictures_that_suit_lie_inside_the_file(name, pictures):
    assert len(page(name).picture_texts) == pictures
    assert all(address.startswith("data:image/svg+xml;") for address in page(name).addresses)
    assert not {"script", "link"} & set(page(name).tags)
    assert not pyplot.get_fignums()


def test_names_stay_text_in_html_and_in_its_pictures():
    marked = page("markup")
    assert MARKUP_NAME in marked.text
    assert "1. <i>dust</i>" in marked.text
    assert not {"i", "a"} & set(marked.tags)
    # The first picture is of the covariates' balance.
    assert all("<b>dose</b>" in text and "$x^$" in text for text in marked.picture_texts[1:])


def test_names_stay_text_in_markdown(tmp_path):
    text = fit("markup").report(tmp_path / "report.MD")
    assert (tmp_path / "report.MD").read_text(encoding="utf-8") == text
    assert r"\<b\>dose\</b\> \$x\^\$ \| \*a\*\_b\_ 吸烟" in text
    assert r"\[Panel\](page.html) \& co" in text
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        assert len({len(re.findall(r"(?<!\\)\|", line)) for line in table.splitlines()}) == 1
    used = re.findall(r"!\[.*\]\[([\w-]+)\]", text)
    assert used == re.findall(r"^\[([\w-]+)\]: data:image/png;", text, re.MULTILINE)
    assert len(used) == len(set(used)) == 5


def test_no_value_of_a_row_is_in_it():
    shown = " ".join([page("survey").text, *page("survey").picture_texts])
    values = children()[["gappy", "weight"]].dropna().to_numpy().ravel()
    assert not any(f"{value:.8f}"[:7] in shown for value in values)


def test_a_stored_result_reports_the_same_whatever_the_users_style():
    stored = from_json(fit("plain").to_json())
    with pyplot.style.context("dark_background"):
        styled = stored.report()
    assert styled == stored.report()
    assert "Refit for the benchmarks" in styled
    assert len(Page(styled).addresses) == 1


@pytest.mark.parametrize("format", ["html", "markdown"])
def test_no_setting_of_the_process_changes_even_for_a_moment(monkeypatch, format):
    def settings():
        return id(warnings.filters), list(warnings.filters), dict.copy(matplotlib.rcParams)

    stored, draw, seen = from_json(fit("graph").to_json()), matplotlib.figure.Figure.draw, []
    monkeypatch.setattr(
        matplotlib.figure.Figure, "draw", lambda *given: [seen.append(settings()), draw(*given)]
    )
    before = settings()
    stored.report(format=format)
    boundfit.parse_graph("A -> Y")._repr_svg_()
    assert seen
    assert all(during == before for during in seen)


def test_doubts_are_facts_to_check():
    result = fit("no_intervals")
    result = replace(result, description=replace(result.description, doubts=("Age <curves>.",)))
    assert "Check Age <curves>." in Page(from_json(result.to_json()).report()).text


@pytest.mark.parametrize(
    ("path", "format", "message"),
    [
        ("report.pdf", None, "not .pdf"),
        ("report.html", "docx", "format must be one of"),
        ("absent/report.html", None, "Cannot write"),
    ],
)
def test_a_bad_destination_is_named(tmp_path, path, format, message):
    with pytest.raises(InputError, match=message):
        from_json(fit("no_intervals").to_json()).report(tmp_path / path, format=format)
    assert not list(tmp_path.iterdir())
