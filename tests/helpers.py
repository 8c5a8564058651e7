"""Small frames and look-ups that the tests of the main call share."""

import numpy as np
import pandas as pd

import boundfit as bf

NUMBERS = ["estimate", "lower", "upper", "conf_low", "conf_high"]


def run(data, **options):
    """The main call on columns a and y, quick and seeded."""
    defaults = {"treatment": "a", "n_boot": 0, "seed": 1}
    if "formula" not in options:
        defaults["outcome"] = "y"
    if not options.keys() & {"graph", "confounder"}:
        defaults["bounds"] = 2
    return bf.confounding_bounds(data, **defaults | options)


def rows(fit, method, term):
    table = fit if isinstance(fit, pd.DataFrame) else fit.tidy()
    return table[(table["method"] == method) & (table["term"] == term)]


def means(fit):
    return rows(fit, "unconfounded", "mean")["estimate"].tolist()


def ends(fit, method, term):
    return rows(fit, method, term)[["lower", "upper"]].to_numpy().ravel()


def limits(fit, method="unconfounded", term="difference"):
    return rows(fit, method, term)[["conf_low", "conf_high"]].to_numpy().ravel()


def assert_same_numbers(first, second, tolerance=1e-7):
    np.testing.assert_allclose(
        first.tidy()[NUMBERS], second.tidy()[NUMBERS], rtol=tolerance, atol=tolerance
    )
