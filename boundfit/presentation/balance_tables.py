"""The table of the picture of covariate balance."""

from typing import Any

import pandas as pd

from boundfit.core.pages import PlotData
from boundfit.presentation import phrases
from boundfit.presentation.description import untimed

_MOST_ROWS = 40


def balance_rows(fit: Any, covariates: Any, data: Any = None) -> pd.DataFrame:
    about, table = untimed(fit.description), fit.balance(covariates, data=data)
    rows = table.to_dict("records")
    return table[["before", "after"]].assign(
        heading=[phrases.where(about, row | {"term": "difference"}) for row in rows],
        label=[
            phrases.named(about, row["covariate"])
            if pd.isna(row["value"])
            else phrases.condition(about, row["covariate"], row["value"])
            for row in rows
        ],
    )


def balance(fit: Any, *, covariates: Any = None, data: Any = None) -> PlotData:
    """With several comparisons, each covariate shows its worst."""
    every = balance_rows(fit, covariates, data)
    worst = every.groupby("label", sort=False)[["before", "after"]].agg(
        lambda gaps: max(gaps, key=abs)
    )
    rows = worst.sort_values("before", key=abs, ascending=False, kind="stable")
    rows = rows[rows.abs().max(axis=1).rank(method="first", ascending=False) <= _MOST_ROWS]
    caption = "Balance: each covariate's standardised difference between the arms"
    caption += ", in the comparison where it is largest" * (len(every) > len(worst))
    caption += ". The shaded band is within 0.1 of none."
    caption += f" The {_MOST_ROWS} largest of {len(worst):,} are shown." * (len(rows) < len(worst))
    labels = {
        "x": "Standardised difference",
        "y": "",
        "before": "before weighting",
        "after": "after",
    }
    return PlotData("balance", labels | {"caption": caption}, {"rows": rows.reset_index()}, 0.0)
