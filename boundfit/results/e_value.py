"""The result of `e_value`."""

from dataclasses import dataclass

import pandas as pd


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
        from boundfit.display.quoted import e_value_summary

        return e_value_summary(self)
