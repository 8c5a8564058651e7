"""Learners against DoubleML: the same estimate, the time with a sensitivity curve, and NHEFS.

Both get the same folds and learners, and two cores. DoubleML is timed serially and on two warm
processes, and the faster counts. Its intervals are normal; ours take 2,000 replicates.
"""

import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import causaldata
import doubleml
import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from benchmarks.learner_worlds import COVARIATES, CURVES
from boundfit import confounding_bounds

FOLDS = 5
POINTS = 20
NHEFS_COVARIATES = [
    *("sex", "race", "age", "education", "smokeintensity", "smokeyrs", "exercise", "active"),
    "wt71",
]
CASES = [
    ("logistic", LogisticRegression(), 10_000),
    ("forest", RandomForestClassifier(100, min_samples_leaf=20, random_state=0), 5_000),
    ("boosting", HistGradientBoostingClassifier(max_depth=3, random_state=0), 10_000),
]


def study(size: int) -> pd.DataFrame:
    d = pd.get_dummies(CURVES.draw(np.random.default_rng(0), size), drop_first=True, dtype=float)
    return d.assign(fold=np.arange(size) % FOLDS)


def ours(d: pd.DataFrame, learner: Any, n_jobs: int) -> float:
    fit = confounding_bounds(
        d,
        treatment="a",
        outcome="y",
        covariates=d.columns.drop(["a", "y", "fold"]),
        learner=learner,
        propensity_learner=learner,
        folds="fold",
        seed=1,
        n_jobs=n_jobs,
    )
    curve = fit.sensitivity(np.linspace(1, 3, POINTS))
    return curve[curve.term == "difference"].estimate.iloc[0]


def theirs(d: pd.DataFrame, learner: Any, n_jobs: int | None) -> float:
    model = doubleml.DoubleMLIRM(
        doubleml.DoubleMLData(d.drop(columns="fold"), "y", "a"),
        learner,
        learner,
        ps_processor_config=doubleml.utils.PSProcessorConfig(clipping_threshold=1e-12),
        draw_sample_splitting=False,
    )
    folds = [(np.flatnonzero(d.fold != k), np.flatnonzero(d.fold == k)) for k in range(FOLDS)]
    model.set_sample_splitting(folds).fit(n_jobs_cv=n_jobs)
    for strength in np.linspace(0, 0.2, POINTS):
        model.sensitivity_analysis(cf_y=strength, cf_d=strength)
    return model.coef[0]


def timed(call: Callable[[], float], times: int = 1) -> tuple[float, float]:
    runs = []
    for _ in range(times):
        start = time.perf_counter()
        value = call()
        runs.append(time.perf_counter() - start)
    return min(runs), value


def share_outside(d: pd.DataFrame, learner: Any) -> float:
    """On one core, the share of the time that is not in the learner's own methods."""
    inside = []

    def clocked(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            seconds, result = timed(partial(method, *arguments))
            inside.append(seconds)
            return result

        return call

    kind = type(learner)
    methods = {name: clocked(getattr(kind, name)) for name in ("fit", "predict_proba")}
    total, _ = timed(partial(ours, d, type("Clocked", (kind,), methods)(**learner.get_params()), 1))
    return 1 - sum(inside) / total


def main() -> None:
    warnings.simplefilter("ignore")
    theirs(study(500), LogisticRegression(), 2)
    ours(study(500), LogisticRegression(), 2)
    print("| learner | rows | gap in estimates | boundfit | DoubleML | faster | outside learners |")
    print("|---" * 7 + "|")
    for name, learner, size in CASES:
        d, times = study(size), 1 if name == "forest" else 2
        own, estimate = timed(partial(ours, d, learner, 2), times)
        peer, expected = min(timed(partial(theirs, d, learner, n), times) for n in (None, 2))
        print(
            f"| {name} | {size:,} | {abs(estimate - expected):.0e} | {own:.2f} s | {peer:.2f} s | "
            f"{peer / own:.1f}x | {share_outside(d, learner):.0%} |",
            flush=True,
        )
    print('\n| "auto" on | rows | time | difference | standard error |\n' + "|---" * 5 + "|")
    nhefs = causaldata.nhefs_complete.load_pandas().data.rename(columns={"qsmk": "a", "death": "y"})
    large = CURVES.draw(np.random.default_rng(0), 100_000)
    for name, d, names in [("NHEFS", nhefs, NHEFS_COVARIATES), ("simulated", large, COVARIATES)]:
        asked = {"treatment": "a", "outcome": "y", "covariates": names, "seed": 1}
        seconds, fit = timed(partial(confounding_bounds, d, learner="auto", **asked))
        found = fit.tidy().query("term == 'difference'").iloc[0]
        error = (found.conf_high - found.conf_low) / (2 * 1.96)
        print(f"| {name} | {len(d):,} | {seconds:.1f} s | {found.estimate:.4f} | {error:.4f} |")


if __name__ == "__main__":
    main()
