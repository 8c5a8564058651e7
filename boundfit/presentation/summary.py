"""The one-screen summary of bounds on an effect, as text and as HTML."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from boundfit.core.pages import Summary
from boundfit.limits.methods import Method
from boundfit.presentation import phrases
from boundfit.presentation.description import TIME, Description
from boundfit.presentation.estimates import EstimateColumns, repeated
from boundfit.presentation.views import BoundsView

# With more contrasts than this, each gets one line of the narrowest method.
_FEW_CONTRASTS = 2
_MOST_LINES, _MOST_TIMES = 40, 4
_LONGEST_MODEL = 400


def summarise(result: BoundsView) -> Summary:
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
    few = _has_few_contrasts(about)
    tidy = at_few_times(about, tidy)
    terms = (*about.contrasts, "mean")
    tables = list(_full_tables(result, tidy) if few else _brief_tables(result, tidy, terms))
    if few:
        notes = [legend(result, set(tidy["method"]))]
    else:
        notes = [f"{legend(result, {phrases.narrowest(tidy['method'])})} tidy() has every row."]
    facts = [(label, text) for label, text in facts if text]
    if result.gamma is None:
        lead = [phrases.NO_CONCLUSION] if result.doubts else list(_tipping_sentences(result))
        return Summary(phrases.question(about), facts, lead, tables, notes)
    return Summary(phrases.question(about), facts, [], tables, [conclusion(result), *notes])


def conclusion(result: BoundsView) -> str:
    """What the bounds show, and what would overturn it."""
    if result.doubts:
        return phrases.NO_CONCLUSION
    if result.gamma is None:
        return " ".join(_tipping_sentences(result))
    about = result.description
    few = _has_few_contrasts(about)
    tipping = _tipping_sentences(result) if few or about.times else ()
    return " ".join([*verdicts(result, result.tidy(), few), *tipping])


def _has_few_contrasts(about: Description) -> bool:
    return phrases.contrast_count(about) <= _FEW_CONTRASTS and not about.times


def at_few_times(about: Description, table: pd.DataFrame) -> pd.DataFrame:
    """Of a whole curve, the rows at some evenly spread times, up to the last."""
    count = len(about.times)
    times = about.times[::-1][:: -(-count // _MOST_TIMES) if count > _MOST_TIMES + 1 else 1]
    return table[table[TIME].isin(times)] if times else table


def _layout(result: BoundsView) -> EstimateColumns:
    about = result.description
    return EstimateColumns(about.conf_level if about.n_boot else None, result.gamma is not None)


def records(tidy: pd.DataFrame, term: str, method: str | None = None) -> list[Any]:
    chosen = tidy[(tidy["term"] == term) & ((tidy["method"] == method) | (method is None))]
    return chosen.to_dict("records")


def _full_tables(result: BoundsView, tidy: pd.DataFrame) -> Iterator[list[list[str]]]:
    for term in result.description.contrasts:
        blocks: dict[str, list[list[str]]] = {}
        for row in records(tidy, term):
            label = phrases.method_name(row["method"], result.assumption)
            blocks.setdefault(phrases.where(result.description, row), []).append(
                _layout(result).line(label, row, repeated(row["method"] in phrases.POINT_METHODS))
            )
        for where, lines in blocks.items():
            title = ", ".join(filter(None, [phrases.term_name(result.description, term), where]))
            yield [_layout(result).header(title), *lines]
    yield from _brief_tables(result, tidy, ("mean",))


def _brief_tables(
    result: BoundsView, tidy: pd.DataFrame, terms: tuple[str, ...]
) -> Iterator[list[list[str]]]:
    method = phrases.narrowest(tidy["method"])
    for term in terms:
        rows = records(tidy, term, method)
        if term != terms[0] and len(rows) > _MOST_LINES // 4:
            return
        name = phrases.method_name(method, result.assumption)
        lines = [
            _layout(result).line(phrases.where(result.description, row), row)
            for row in rows[:_MOST_LINES]
        ]
        if len(rows) > _MOST_LINES:
            lines.append(_layout(result).line(f"and {len(rows) - _MOST_LINES:,} more", {}))
        yield [
            _layout(result).header(f"{phrases.term_name(result.description, term)} ({name})"),
            *lines,
        ]


def verdicts(result: BoundsView, tidy: pd.DataFrame, few: bool) -> Iterator[str]:
    about, method = result.description, phrases.narrowest(tidy["method"])
    rows, measure = records(tidy, about.contrasts[0], method), phrases.measure(about)
    null = phrases.null_of(about)
    if not few:
        ends = ("conf_low", "conf_high") if about.n_boot else ("lower", "upper")
        what = "times" if len(rows) == len(about.times) else "comparisons"
        higher, lower = sum(r[ends[0]] > null for r in rows), sum(r[ends[1]] < null for r in rows)
        counts = [
            (higher, "show", f"a higher {measure}"),
            (lower, "show", f"a lower {measure}"),
            (len(rows) - higher - lower, "allow", f"both a lower and a higher {measure}"),
        ]
        found = [f"{n:,} {verb}{'s' * (n == 1)} {how}" for n, verb, how in counts if n]
        tally = f"of the {len(rows):,} {what} {phrases.enumerated(found)}"
        if len(found) == 1:
            tally = ("all " + found[0].replace(" ", f" {what} ", 1)).replace("all 2 ", "both ")
        error = "allowing for" if about.n_boot else "before"
        yield f"Under this assumption, and {error} sampling error, {tally}."
        return
    for row in rows:
        where = phrases.where(result.description, row)
        opening = f"For {where}, under this assumption" if where else "Under this assumption"
        if row["lower"] <= null <= row["upper"]:
            yield f"{opening} the data allow both a lower and a higher {measure}."
            continue
        caveat = ", before sampling error"
        if about.n_boot:
            holds = not row["conf_low"] <= null <= row["conf_high"]
            caveat = (
                ", even allowing for sampling error"
                if holds
                else f", but the interval includes {phrases.no_effect(about)}"
            )
        setting = phrases.setting_phrase(about, row["level"])
        direction = "raises" if row["lower"] > null else "lowers"
        yield f"{opening} {setting} {direction} the {measure}{caveat}."


def _tipping_sentences(result: BoundsView) -> Iterator[str]:
    about = result.description
    one_curve = phrases.contrast_count(about) == len(about.times) <= _MOST_LINES
    if phrases.contrast_count(about) > _MOST_LINES // 4 and not one_curve:
        symbol = result.assumption.limit.symbol
        yield f"tipping_point() gives the {symbol} that would explain away each association."
        return
    points = result.tipping_point(term=about.contrasts[0])
    method = phrases.narrowest(result.methods)
    if about.times:
        rows = records(at_few_times(about, points), about.contrasts[0], method)
        found = [
            f"{phrases.factor(row['gamma'])} "
            + f"({phrases.factor(row['gamma_conf'])}) " * bool(about.n_boot)
            + phrases.where(about, row)
            for row in rows
        ]
        and_limit = f" (and its {phrases.percent(about.conf_level)} limit)" * bool(about.n_boot)
        yield (
            f"Tipping points, the {result.assumption.limit.symbol} at which the bound{and_limit} "
            f"reaches {phrases.no_effect(about)}: {'; '.join(found)}."
        )
        return
    for row in records(points, about.contrasts[0], method):
        where = phrases.where(result.description, row)
        text = phrases.tipping_clause(about, result.assumption, row)
        known = ", taking Γ as known" if result.assumption.origin == "estimated" else ""
        yield f"Tipping point{f' for {where}' if where else ''}{known}: {text}."


def legend(result: BoundsView, shown: set[str]) -> str:
    """What the columns and the `shown` methods mean."""
    about = result.description
    meanings = {method.value: method.meaning for method in Method if method.meaning}
    if result.assumption.exposure_limit is not None:
        meanings[Method.SHARP] = "'with κ' uses both limits"
    text = phrases.gamma_meaning(about, result.assumption)
    if result.gamma is not None:
        explained = "; ".join(meaning for name, meaning in meanings.items() if name in shown)
        text = f"The effect lies within the bounds: {explained}."
    if about.n_boot:
        text += (
            f" The {phrases.percent(about.conf_level)} limits add sampling error "
            f"({phrases.replicates(about)}, seed {about.seed})."
        )
    return text
