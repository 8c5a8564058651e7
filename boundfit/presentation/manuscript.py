"""The paragraphs for a paper's methods and results."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from boundfit.core.pages import Summary
from boundfit.limits.assumption import Assumption
from boundfit.limits.limit import TREATMENT_ODDS
from boundfit.limits.methods import Method
from boundfit.presentation import phrases
from boundfit.presentation.description import NUMBERS, Description
from boundfit.presentation.summary import at_few_times, records, verdicts
from boundfit.presentation.views import BoundsView

# With more contrasts than this, the paragraph counts them and leaves each to the table.
_MOST_SPELT_OUT = 4
# A note's advice on how to call boundfit has no place in a paper.
_CLAUSES = re.compile(r"(?<=\.) (?=[A-Z])|; (?=see )")
_ADVICE = re.compile(r"\w=|\.diagnostics|\w\(\)")
_FIGURE = re.compile(r"\d[\d.]*")
_ORIGINS = {
    "elicited": ", a limit taken from expert opinion or published studies",
    "estimated": ", a limit estimated from data in which they were measured",
    "graph": ", a limit derived from bounds on the edges of a causal graph",
}
_DESIGN = {
    "weights": "Rows were weighted by the sampling weights {}.",
    "frequency": "Each row stood for the number of people in {}.",
    "replicates": "Sampling error came from {} replicate weights.",
    "offset": "The model had the offset {}.",
}


def methods_paragraph(result: BoundsView, version: str) -> str:
    sentences = [*_estimation(result), *_assumption(result), *_inference(result)]
    return " ".join([*sentences, f"The analysis used boundfit {version}."])


def _estimation(result: BoundsView) -> Iterator[str]:
    about = result.description

    def listing(columns: Sequence[Any]) -> str:
        return phrases.enumerated([phrases.named(about, name) for name in columns])

    by = about.by[:-1] if about.times else about.by
    adjusted = f", standardised over {listing(about.covariates)}" * bool(about.covariates)
    within = f", within subgroups of {listing(by)}" * bool(by)
    # The covariates have just been named.
    model = re.split(", from |, stratified by ", about.model)[0]
    yield (
        f"We estimated {phrases.outcome_phrase(about)}{phrases.target_phrase(about)} under each "
        f"level of {listing(about.treatment)}{adjusted}{within} (model: {model})."
    )
    if about.n and about.n_given and about.n < about.n_given:
        reason = "missing values" if about.missing else "no weight"
        reason = (
            "being outside the subset" if "subset" in about.design and not about.missing else reason
        )
        yield f"Of {about.n_given:,} rows, {about.n_given - about.n:,} were left out for {reason}."
    yield from (
        text.format(phrases.named(about, about.design[r]))
        for r, text in _DESIGN.items()
        if r in about.design
    )
    for note in (note for note in about.notes if note != phrases.WITHHELD):
        yield from (_sentence(part) for part in _CLAUSES.split(note) if not _ADVICE.search(part))
    if about.imputations > 1:
        yield f"Results were pooled over {about.imputations} imputed data sets by Rubin's rules."


def _assumption(result: BoundsView) -> Iterator[str]:
    about, assumption = result.description, result.assumption
    limit, origin = assumption.limit, _ORIGINS.get(assumption.origin, "")
    if assumption.gamma is None:
        yield (
            f"We then found the tipping point: the smallest {phrases.size_noun(limit)}, "
            f"{limit.symbol}, by which unmeasured confounders would have to change "
            f"{phrases.changed(about, assumption)}, {phrases.among(limit)}, for bounds on the "
            f"effect to reach {phrases.no_effect(about)}."
        )
    for each, size in assumption.sizes.items():
        if change := phrases.changes(about, Assumption(size, limit=each)):
            among = phrases.among(each)
            yield f"We assumed that, {among}, unmeasured confounders change {change}{origin}."
            origin = ", on the same basis" * bool(origin)
    yield from (_sentence(text) for text in assumption.statements if not _only_restates(text))
    limits = {limit, *assumption.also}
    if TREATMENT_ODDS in limits:
        yield "Λ is the parameter of Tan's marginal sensitivity model."
    if limits == {TREATMENT_ODDS} or assumption.gamma == math.inf:
        yield "The strength of their association with the outcome was not limited."
    if assumption.exposure_limit is None:
        narrower = "the sharp bounds, the narrowest that the assumption allows"
        if Method.BOUNDED in result.methods:
            narrower = "bounds that hold under the assumption, though narrower ones may"
        if TREATMENT_ODDS not in limits:
            yield "The strength of their association with the treatment was not limited."
    else:
        narrower = (
            "narrower bounds that also use κ, through Ding and VanderWeele's bounding factor "
            "within each level of the covariates"
        )
        yield (
            "We assumed that no level of them is more than "
            f"{phrases.factor(assumption.exposure_limit)} times as common in one arm as in "
            "another (κ)."
        )
    published = "VanderWeele and Tan's bounds (their Corollary 1), and "
    yield f"We computed {published * (Method.COROLLARY1 in result.methods)}{narrower}."
    if Method.SIGNED in result.methods:
        yield "Signed bounds add the direction of the bias, which the graph's edges imply."
    if (result.tidy()["method"] == Method.TWO_PHASE).any():
        yield "A two-phase estimate adjusts for the confounders in the rows that have them."


def _only_restates(statement: str) -> bool:
    """Such as "Risk ratio 2, so Γ = 2.", with no confounder, source or conversion to tell of."""
    parts = re.fullmatch(r"(?!For )([^()]*), so ([^()]*)\.", statement)
    return bool(parts and _FIGURE.findall(parts[1]) == _FIGURE.findall(parts[2]))


def _inference(result: BoundsView) -> Iterator[str]:
    about = result.description
    if not about.n_boot:
        yield "Sampling error was not assessed."
        return
    design = ""
    if "cluster" in about.design:
        design += f" of the {about.clusters:,} clusters of {about.design['cluster']}"
    if "strata" in about.design:
        design += f" within strata of {about.design['strata']}"
    source = "the first-order terms" if about.linearised else f"{about.n_boot:,} replicates"
    yield (
        f"The {phrases.percent(about.conf_level)} confidence intervals (CI) cover the effect "
        f"itself, by Imbens and Manski's method, and come from {source} of a "
        f"weighted bootstrap{design}."
    )
    if result.assumption.origin == "estimated":
        yield "They include the uncertainty in Γ."


def results_paragraph(result: BoundsView, tipping: pd.DataFrame | None) -> str:
    about, tidy = result.description, result.tidy()
    sentences = [f"The analysis included {phrases.counted(about)}."] if about.people else []
    if phrases.WITHHELD in about.notes:
        sentences.append(phrases.WITHHELD)
    if about.doubts:
        sentences += ["The model failed a check.", *map(_sentence, about.doubts)]
        sentences.append("The figures rest on that model, so we draw no conclusion from them.")
    whole, tidy = tidy, at_few_times(about, tidy)
    tipping = None if tipping is None else at_few_times(about, tipping)
    count = len(records(tidy, about.contrasts[0], Method.UNCONFOUNDED))
    if count > _MOST_SPELT_OUT + bool(about.times):
        count = phrases.contrast_count(about)
        sentences.append(f"The table gives each of the {count:,} comparisons.")
        if result.gamma is not None and not about.doubts:
            sentences += verdicts(result, whole, few=False)
        return " ".join(sentences)
    method = phrases.narrowest(tidy["method"])
    for index in range(count):
        sentences += _contrast(result, tidy, method, index)
        if tipping is not None:
            point = records(tipping, about.contrasts[0], phrases.narrowest(result.methods))[index]
            clause = phrases.tipping_clause(about, result.assumption, point)
            sentences.append(f"{clause[0].upper()}{clause[1:]}.")
    return " ".join(sentences)


def _sentence(text: str) -> str:
    return f"{text.rstrip('.')}."


def _contrast(result: BoundsView, tidy: pd.DataFrame, method: str, index: int) -> Iterator[str]:
    about, measure = result.description, phrases.measure(result.description)

    def each(method: str) -> list[tuple[str, str]]:
        rows = ((term, records(tidy, term, method)[index]) for term in about.contrasts)
        return [(term, _figures(result, row)) for term, row in rows]

    row = records(tidy, about.contrasts[0], method)[index]
    group = phrases.group_clause(about, tuple(row[name] for name in about.by))
    reference = phrases.setting_phrase(about, row["reference"])
    estimates = " and ".join(
        f"the {measure} {term} {'was ' * (at == 0)}{figures}"
        for at, (term, figures) in enumerate(each(Method.UNCONFOUNDED))
    )
    alike = [
        each
        for each in records(tidy, "mean", Method.UNCONFOUNDED)
        if all(each[name] == row[name] for name in about.by)
    ]
    means = {each["level"]: _figures(result, each, measure == "risk") for each in alike}
    absolute = " and ".join(
        f"{means[level]} for {phrases.setting_phrase(about, level)}"
        for level in (row["level"], row["reference"])
    )
    yield f"The standardised {measure}{group} was {absolute}."
    yield (
        f"Comparing {phrases.setting_phrase(about, row['level'])} with {reference}"
        f"{group}, and assuming no unmeasured confounding, "
        f"{estimates}."
    )
    if result.gamma is None:
        return
    ranges, published = " and ".join(f"{text} for the {term}" for term, text in each(method)), ""
    if Method.COROLLARY1 in result.methods:
        published = f"; Corollary 1 gave {each(Method.COROLLARY1)[0][1]} for the ratio"
    yield (
        f"At {phrases.limits_phrase(result.assumption)}, the "
        f"{phrases.bounds_name(method, result.assumption)} were {ranges}{published}."
    )
    if (tidy["method"] == Method.TWO_PHASE).any():
        yield f"The two-phase estimate of the ratio was {each(Method.TWO_PHASE)[0][1]}."
    if not about.doubts:
        yield _meaning(result, row)


def _figures(result: BoundsView, row: Any, in_percent: bool = False) -> str:
    level, text = phrases.percent(result.description.conf_level), phrases.figures(row)
    if in_percent:
        text = phrases.figures(row | {name: 100 * row[name] for name in NUMBERS})
        text = re.sub(r"(?<=\d)(?=[ )]|$)", "%", text)
    return text.replace("(", f"({level} CI ")


def _meaning(result: BoundsView, row: Any) -> str:
    measure, null = phrases.measure(result.description), phrases.null_of(result.description)
    if row["lower"] <= null <= row["upper"]:
        return f"The bounds allow both a lower and a higher {measure}."
    text = f"The bounds imply a {'higher' if row['lower'] > null else 'lower'} {measure}"
    if not result.description.n_boot:
        return f"{text}, before sampling error."
    if row["conf_low"] <= null <= row["conf_high"]:
        return f"{text}, but their interval includes {phrases.no_effect(result.description)}."
    return f"{text}, even allowing for sampling error."


def methods_from(summary: Summary, version: str) -> str:
    facts = [f"{label}: {text}" for label, text in summary.facts if label not in ("Note", "Check")]
    opening = f"We estimated the {phrases.uncapitalised(summary.title)}"
    sentences = [opening, *facts, *summary.closing, f"The analysis used boundfit {version}"]
    return " ".join(map(_sentence, sentences))


def results_from(summary: Summary, about: Description) -> str:
    """Each row of the tables, with its interval in brackets."""
    level, sentences = phrases.percent(about.conf_level), []
    for header, *rows in summary.tables:
        found = []
        for label, *cells in rows:
            values = dict(zip(header[1:], cells, strict=True))
            text = values["estimate"] or f"{values.get('lower')} to {values.get('upper')}"
            if low := values.get(f"{level} low"):
                text += f" ({level} CI {low} to {values.get(f'{level} high')})"
            found.append(f"{label} {text}")
        sentences.append(f"{header[0]}: {'; '.join(found)}.")
    return " ".join([*sentences, *about.doubts, *[phrases.NO_CONCLUSION] * bool(about.doubts)])
