"""The gap between our estimate and DoubleML's, with the same folds and learners."""

import warnings
from typing import Any

import doubleml
import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from benchmarks.learner_worlds import CURVES
from benchmarks.studies import print_header, print_row
from boundfit import confounding_bounds

FOLDS = 5
CASES = [
    ("logistic", LogisticRegression(), 10_000),
    ("forest", RandomForestClassifier(100, min_samples_leaf=20, random_state=0), 5_000),
    ("boosting", HistGradientBoostingClassifier(max_depth=3, random_state=0), 10_000),
]


def study(size: int) -> pd.DataFrame:
    d = pd.get_dummies(CURVES.draw(np.random.default_rng(0), size), drop_first=True, dtype=float)
    return d.assign(fold=np.arange(size) % FOLDS)


def ours(d: pd.DataFrame, learner: Any) -> float:
    fit = confounding_bounds(
        d,
        treatment="a",
        outcome="y",
        covariates=d.columns.drop(["a", "y", "fold"]),
        learner=learner,
        propensity_learner=learner,
        folds="fold",
        n_boot=0,
    )
    return fit.tidy().query("term == 'difference'").estimate.iloc[0]


def theirs(d: pd.DataFrame, learner: Any) -> float:
    model = doubleml.DoubleMLIRM(
        doubleml.DoubleMLData(d.drop(columns="fold"), "y", "a"),
        learner,
        learner,
        ps_processor_config=doubleml.utils.PSProcessorConfig(clipping_threshold=1e-12),
        draw_sample_splitting=False,
    )
    folds = [(np.flatnonzero(d.fold != k), np.flatnonzero(d.fold == k)) for k in range(FOLDS)]
    return model.set_sample_splitting(folds).fit().coef[0]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_header("learner", "rows", "gap in estimates")
    for name, learner, size in CASES:
        d = study(size)
        print_row(name, f"{size:,}", f"{abs(ours(d, learner) - theirs(d, learner)):.0e}")
