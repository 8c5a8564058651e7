"""The one-screen summary of bounds on an effect, as text and as HTML."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd

from boundfit.display import phrases
from boundfit.display.text import WIDTH, number, paragraph, table
from boundfit.results.bounded import EffectBounds

# With more contrasts than this, each gets one line of the narrowest method.
_FEW_CONTRASTS = 2
_MOST_LINES = 40
_LONGEST_MODEL = 400
_MEANINGS = {
    "corollary1": "Corollary 1 is VanderWeele and Tan's bound",
    "sharp": "sharp is the narrowest that Γ allows",
    "signed": "signed adds the direction of the bias",
    "two_phase": "two-phase adjusts for the confounder where it was measured",
}


@dataclass(frozen=True)
class Summary:
    """A title, labelled facts, tables whose first row is a header, and closing paragraphs."""

    title: str
    facts: list[tuple[str, str]]
    lead: list[str]
    tables: list[list[list[str]]]
    closing: list[str]


def summary(result: EffectBounds) -> str:
    parts = summarise(result)
    head = [paragraph(parts.title), *(paragraph(text, f"{label}:") for label, text in parts.facts)]
    rows = [row for block in parts.tables for row in [*_indented(block), []]]
    blocks = ["\n".join(head), *map(_prose, parts.lead), _fitted(rows[:-1])]
    return "\n\n".join([*blocks, *map(_prose, parts.closing)])


def _prose(text: str) -> str:
    return phrases.wrapped(paragraph, text)


def _indented(block: list[list[str]]) -> list[list[str]]:
    return [block[0], *([f"  {row[0]}", *row[1:]] for row in block[1:])]


def _fitted(rows: list[list[str]]) -> str:
    """The table, with any label that is too long for it on a line of its own."""
    room = WIDTH - max(map(len, table([["", *row[1:]] for row in rows if row]).splitlines()))
    short = [[row[0] if len(row[0]) <= room else "", *row[1:]] if row else [] for row in rows]
    lines = zip(rows, table(short).split("\n"), strict=True)
    return "\n".join(
        f"{paragraph(row[0])}\n{line}" if row and len(row[0]) > room else line
        for row, line in lines
    )


def summary_html(result: EffectBounds) -> str:
    parts = summarise(result)
    facts = "".join(f"<br><b>{label}:</b> {escape(text)}" for label, text in parts.facts)
    rows = [
        "<tr>"
        + "".join(
            f'<{tag} style="text-align:{"right" if column else "left"}">{escape(cell)}</{tag}>'
            for column, cell in enumerate(row)
        )
        + "</tr>"
        for block in parts.tables
        for tag, row in zip(["th"] + ["td"] * len(block), block, strict=False)
    ]
    lead, closing = (
        "".join(f"<p>{escape(t)}</p>" for t in ts) for ts in (parts.lead, parts.closing)
    )
    # The classes keep Jupyter from reading a user's dollar signs as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(parts.title)}</b>{facts}</p>'
        f"{lead}<table>{''.join(rows)}</table>{closing}</div>"
    )


def summarise(result: EffectBounds) -> Summary:
    about, assumption, tidy = result.description, result.assumption, result.tidy()
    model = about.model
    if len(model) > _LONGEST_MODEL:
        model = model[:_LONGEST_MODEL].rpartition(" + ")[0] + " + ..."
    facts = [
        ("Data", phrases.data_phrase(about)),
        ("Model", model),
        ("Assumed", phrases.assumed(about, assumption)),
        ("Source", " ".join(assumption.statements)),
        *(("Note", note) for note in about.notes),
        *(("Check", doubt) for doubt in result.doubts),
    ]
    few = phrases.contrast_count(about) <= _FEW_CONTRASTS
    tables = list(_full_tables(result, tidy) if few else _brief_tables(result, tidy))
    if few:
        notes = [legend(result, set(tidy["method"]))]
    else:
        notes = [f"{legend(result, {phrases.narrowest(tidy['method'])})} tidy() has every row."]
    facts = [(label, text) for label, text in facts if text]
    if result.gamma is None:
        lead = [phrases.NO_CONCLUSION] if result.doubts else list(_tipping_sentences(result))
        return Summary(phrases.question(about), facts, lead, tables, notes)
    return Summary(phrases.question(about), facts, [], tables, [conclusion(result), *notes])


def conclusion(result: EffectBounds) -> str:
    """What the bounds show, and what would overturn it."""
    if result.doubts:
        return phrases.NO_CONCLUSION
    if result.gamma is None:
        return " ".join(_tipping_sentences(result))
    few = phrases.contrast_count(result.description) <= _FEW_CONTRASTS
    tipping = _tipping_sentences(result) if few else ()
    return " ".join([*verdicts(result, result.tidy(), few), *tipping])


def _cells(result: EffectBounds, label: str, values: list[str]) -> list[str]:
    """A row of (limit, bound, estimate, bound, limit), without the columns that would be empty."""
    shown = [bool(result.description.n_boot), result.gamma is not None]
    wanted = [*shown, True, *shown[::-1]]
    return [label, *(value for value, keep in zip(values, wanted, strict=True) if keep)]


def _header(result: EffectBounds, title: str) -> list[str]:
    level = phrases.percent(result.description.conf_level)
    return _cells(result, title, [f"{level} low", "lower", "estimate", "upper", f"{level} high"])


def _line(result: EffectBounds, label: str, row: Any, estimate: bool = False) -> list[str]:
    point = row["method"] in phrases.POINT_METHODS
    lower, upper = (math.nan, math.nan) if point else (row["lower"], row["upper"])
    centre = row["estimate"] if point or estimate else math.nan
    values = [row["conf_low"], lower, centre, upper, row["conf_high"]]
    return _cells(result, label, [number(value) for value in values])


def records(tidy: pd.DataFrame, term: str, method: str | None = None) -> list[Any]:
    chosen = tidy[(tidy["term"] == term) & ((tidy["method"] == method) | (method is None))]
    return chosen.to_dict("records")


def _full_tables(result: EffectBounds, tidy: pd.DataFrame) -> Iterator[list[list[str]]]:
    for term in ("ratio", "difference"):
        blocks: dict[str, list[list[str]]] = {}
        for row in records(tidy, term):
            label = phrases.method_name(row["method"], result.assumption)
            blocks.setdefault(phrases.where(result.description, row), []).append(
                _line(result, label, row)
            )
        for where, lines in blocks.items():
            title = ", ".join(filter(None, [phrases.term_name(result.description, term), where]))
            yield [_header(result, title), *lines]
    yield from _brief_tables(result, tidy, ("mean",))


def _brief_tables(
    result: EffectBounds,
    tidy: pd.DataFrame,
    terms: tuple[str, ...] = ("ratio", "difference", "mean"),
) -> Iterator[list[list[str]]]:
    method = phrases.narrowest(tidy["method"])
    for term in terms:
        rows = records(tidy, term, method)
        if term != terms[0] and len(rows) > _MOST_LINES // 4:
            return
        name = phrases.method_name(method, result.assumption)
        lines = [
            _line(result, phrases.where(result.description, row), row, estimate=True)
            for row in rows[:_MOST_LINES]
        ]
        if len(rows) > _MOST_LINES:
            lines.append(_cells(result, f"and {len(rows) - _MOST_LINES:,} more", [""] * 5))
        yield [_header(result, f"{phrases.term_name(result.description, term)} ({name})"), *lines]


def verdicts(result: EffectBounds, tidy: pd.DataFrame, few: bool) -> Iterator[str]:
    about, method = result.description, phrases.narrowest(tidy["method"])
    rows, measure = records(tidy, "ratio", method), phrases.measure(about)
    if not few:
        ends = ("conf_low", "conf_high") if about.n_boot else ("lower", "upper")
        higher, lower = sum(r[ends[0]] > 1 for r in rows), sum(r[ends[1]] < 1 for r in rows)
        counts = [
            (higher, "show", f"a higher {measure}"),
            (lower, "show", f"a lower {measure}"),
            (len(rows) - higher - lower, "allow", f"both a lower and a higher {measure}"),
        ]
        found = [f"{n:,} {verb}{'s' * (n == 1)} {what}" for n, verb, what in counts if n]
        tally = f"of the {len(rows):,} comparisons {phrases.enumerated(found)}"
        if len(found) == 1:
            tally = "all " + found[0].replace(" ", " comparisons ", 1)
        error = "allowing for" if about.n_boot else "before"
        yield f"Under this assumption, and {error} sampling error, {tally}."
        return
    for row in rows:
        where = phrases.where(result.description, row)
        opening = f"For {where}, under this assumption" if where else "Under this assumption"
        if row["lower"] <= 1 <= row["upper"]:
            yield f"{opening} the data allow both a lower and a higher {measure}."
            continue
        caveat = ", before sampling error"
        if about.n_boot:
            holds = not row["conf_low"] <= 1 <= row["conf_high"]
            caveat = (
                ", even allowing for sampling error"
                if holds
                else ", but the interval includes a ratio of 1"
            )
        setting = phrases.setting_phrase(about, row["level"])
        direction = "raises" if row["lower"] > 1 else "lowers"
        yield f"{opening} {setting} {direction} the {measure}{caveat}."


def _tipping_sentences(result: EffectBounds) -> Iterator[str]:
    about = result.description
    if phrases.contrast_count(about) > _MOST_LINES // 4:
        yield "tipping_point() gives the Γ that would explain away each of these associations."
        return
    points = result.tipping_point(term="ratio")
    method = phrases.narrowest(result.methods)
    for row in records(points, "ratio", method):
        where = phrases.where(result.description, row)
        text = phrases.tipping_clause(about, result.assumption, row)
        known = ", taking Γ as known" if result.assumption.origin == "estimated" else ""
        yield f"Tipping point{f' for {where}' if where else ''}{known}: {text}."


def legend(result: EffectBounds, shown: set[str]) -> str:
    """What the columns and the `shown` methods mean."""
    about = result.description
    meanings = dict(_MEANINGS)
    if result.assumption.exposure_limit is not None:
        meanings["sharp"] = "'with κ' uses both limits"
    text = phrases.gamma_meaning(about)
    if result.gamma is not None:
        explained = "; ".join(meaning for name, meaning in meanings.items() if name in shown)
        text = f"The effect lies within the bounds: {explained}."
    if about.n_boot:
        text += (
            f" The {phrases.percent(about.conf_level)} limits add sampling error "
            f"({about.n_boot:,} bootstrap replicates, seed {about.seed})."
        )
    return text
