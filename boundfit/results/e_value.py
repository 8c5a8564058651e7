"""The result of `e_value`."""

from dataclasses import dataclass

import pandas as pd

from boundfit.core.text import paragraph, table
from boundfit.presentation.phrases import factor


@dataclass(frozen=True, repr=False)
class EValue:
    """How strong a confounder would have to be to explain a ratio away.

    Attributes
    ----------
    estimate, interval
        The E-value of the ratio, and of its interval; the second is None if no limit was given.
    scale, ratio, conf_low, conf_high, null
        What was asked.
    limit
        The point of the interval that is nearest to `null`.
    risk_ratio, limit_risk_ratio
        `ratio` and `limit` as risk ratios.
    bias_needed
        The factor between `risk_ratio` and `null`, which confounding would have to supply.
    baseline_risk
        The risk at which the ratio was converted: 0 for a risk ratio or a rare outcome, and None
        for a common outcome whose risk is unknown.
    """

    estimate: float
    interval: float | None
    scale: str
    ratio: float
    conf_low: float | None
    conf_high: float | None
    null: float
    limit: float | None
    risk_ratio: float
    limit_risk_ratio: float | None
    bias_needed: float
    baseline_risk: float | None

    def tidy(self) -> pd.DataFrame:
        """One row for the estimate, and one for the interval if a limit was given.

        Returns
        -------
        DataFrame
            `term`, "estimate" or "interval"; the `ratio` on the scale given, which for an interval
            is its point nearest to the null; that as a `risk_ratio`; and its `e_value`.
        """
        rows = [("estimate", self.ratio, self.risk_ratio, self.estimate)]
        if self.limit and self.limit_risk_ratio and self.interval:
            rows.append(("interval", self.limit, self.limit_risk_ratio, self.interval))
        return pd.DataFrame(rows, columns=["term", "ratio", "risk_ratio", "e_value"])

    def __repr__(self) -> str:
        return e_value_summary(self)


def e_value_summary(result: EValue) -> str:
    title = f"E-value for the {result.scale} {result.ratio:g}"
    if result.conf_low and result.conf_high:
        title += f" ({result.conf_low:g} to {result.conf_high:g})"
    rows = [["", result.scale, "as risk ratio", "E-value"]]
    for term, *values in result.tidy().itertuples(index=False):
        rows.append([term, f"{values[0]:g}", *map(factor, values[1:])])
    if result.scale == "risk ratio":
        rows = [row[:2] + row[3:] for row in rows]
    texts = [_meaning(result), _conversion(result)]
    return "\n\n".join([title, table(rows), *map(paragraph, filter(None, texts))])


def _meaning(result: EValue) -> str:
    null = f"{result.null:g}"
    if result.estimate == 1:
        return f"The estimate is {null} already, with no confounding."
    text = (
        f"To move the estimate to {null}, a confounder would need risk ratios of "
        f"{factor(result.estimate)} with both the treatment (κ) and the outcome (Γ), or more with "
        f"one and less with the other. Neither could be below {factor(result.bias_needed)}."
    )
    if result.interval is None:
        return text
    if result.interval == 1:
        return f"{text} The interval includes {null} even with no confounding."
    return f"{text} To move the interval there, {factor(result.interval)} with both would do."


def _conversion(result: EValue) -> str:
    if result.scale == "risk ratio":
        return ""
    if result.baseline_risk is None:
        return (
            "The outcome is taken as common, and the risk ratio is an approximation for risks of "
            "about 20% to 80%. Otherwise give baseline_risk=, or say that it is rare."
        )
    if result.baseline_risk == 0:
        return f"The outcome is taken as rare, so the {result.scale} stands for the risk ratio."
    return f"The risk ratio is that at a baseline risk of {100 * result.baseline_risk:g}%."
