"""The whole call with intervals, beside what people use for the same job; one thread, warm.

    python -m benchmarks.peer_speed [case ...] [--design linear] [--seed 0] [--rows 1000 ...]

Times are processor times. Each side's best counts, of as many turns as fit in a few seconds.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import boundfit as bf
from benchmarks.bootstrap_speed import LOOPS, loop_time
from benchmarks.studies import NHEFS_TERMS, cohort, nhefs, print_header, print_row
from benchmarks.wide_worlds import COVARIATES, DESIGNS, draw_wide

TERMS = " + ".join(["a", *COVARIATES])
SITES = 500
MOST_TURNS, ENOUGH_SECONDS = 5, 4

Call = Callable[[pd.DataFrame], object]


def ours(data: pd.DataFrame, **options: Any) -> pd.DataFrame:
    usual = {"treatment": "a", "bounds": 2, "seed": 1, "n_jobs": 1}
    return bf.confounding_bounds(data, **usual | options).tidy()


def delta_method(data: pd.DataFrame) -> None:
    import marginaleffects

    model = smf.logit(f"event ~ {TERMS}", data).fit(disp=0)
    marginaleffects.avg_comparisons(model, variables="a")


def omitted_variable(data: pd.DataFrame) -> None:
    import sensemakr

    sensemakr.Sensemakr(smf.ols(f"weight ~ {TERMS}", data).fit(), treatment="a")


def absorbed_factor(data: pd.DataFrame) -> None:
    import pyfixest

    pyfixest.feglm(f"event ~ {TERMS} | site", data, family="logit")


def double_ml(learner: Any, data: pd.DataFrame) -> None:
    import doubleml

    columns = doubleml.DoubleMLData(data, "event", "a", COVARIATES)
    doubleml.DoubleMLIRM(columns, learner, learner).fit().sensitivity_analysis()


class Case(NamedTuple):
    options: dict[str, Any]
    peer: str
    call: Call
    rows: tuple[int, ...]


def learning(peer_learner: Any, rows: tuple[int, ...], **options: Any) -> Case:
    options |= {"outcome": "event", "covariates": COVARIATES}
    return Case(options, "DoubleML", partial(double_ml, peer_learner), rows)


def supplied(learner: Any) -> Case:
    return learning(learner, (10_000, 100_000), learner=learner, propensity_learner=learner)


CASES = {
    "formula": Case(
        {"formula": f"event ~ {TERMS}"}, "marginaleffects", delta_method, (50_000, 500_000)
    ),
    "linear": Case(
        {"formula": f"weight ~ {TERMS}", "family": "gaussian"},
        "PySensemakr",
        omitted_variable,
        (50_000,),
    ),
    "factor": Case(
        {"formula": f"event ~ {TERMS} + C(site)"}, "pyfixest", absorbed_factor, (50_000,)
    ),
    "default": learning(
        HistGradientBoostingClassifier(), (1_000, 10_000, 20_000, 80_000, 300_000, 1_000_000)
    ),
    "logistic": supplied(LogisticRegression()),
    "boosting": supplied(HistGradientBoostingClassifier()),
}


def seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def best_in_turns(*calls: Callable[[], object]) -> np.ndarray:
    """Taking turns spreads any other load on the machine over both sides."""
    turns: list[list[float]] = []
    while len(turns) < MOST_TURNS and np.sum(turns) < ENOUGH_SECONDS:
        turns.append([seconds(call) for call in calls])
    return np.min(turns, axis=0)


def share_outside(data: pd.DataFrame, options: dict[str, Any]) -> float:
    """The share of our time that is not in the learner's own fit and predict."""
    inside = []

    def clocked(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            start = time.process_time()
            result = method(*arguments)
            inside.append(time.process_time() - start)
            return result

        return call

    kind = type(options["learner"])
    methods = {name: clocked(getattr(kind, name)) for name in ("fit", "predict_proba")}
    learner = type("Clocked", (kind,), methods)(**options["learner"].get_params())
    options = options | {"learner": learner, "propensity_learner": learner}
    total = seconds(partial(ours, data, **options))
    return 1 - sum(inside) / total


def report(name: str, rows: int, own: float, peer: str, theirs: float, outside: str = "") -> None:
    print_row(
        name, f"{rows:,}", f"{own:.3g}", peer, f"{theirs:.3g}", f"{theirs / own:.3g}", outside
    )


def compare(name: str, data: pd.DataFrame, more: dict[str, Any]) -> None:
    case = CASES[name]
    options = case.options | more
    calls = partial(ours, **options), case.call
    # The first call pays for imports. Dropping sites keeps enough people in each.
    few = data[data["site"] < SITES * 2000 / len(data)]
    for call in calls:
        call(few)
    own, theirs = best_in_turns(*(partial(call, data) for call in calls))
    outside = f"{share_outside(data, options):.0%}" if "learner" in options else ""
    report(name, len(data), own, case.peer, theirs, outside)


def compare_on_nhefs() -> None:
    data = nhefs().astype({"education": int, "exercise": int, "active": int})
    formula = f"death ~ {NHEFS_TERMS}"
    (own,) = best_in_turns(partial(ours, data, treatment="qsmk", formula=formula))
    loops = (loop_time(data, "qsmk", formula, "binomial", f) for f in LOOPS["binomial"].values())
    report("nhefs", len(data), own, "statsmodels loop", min(loops))


def time_a_report(seed: int) -> None:
    """Its peer is the allowance: three fits and a second."""
    data = cohort(5000, 105, seed)
    call = partial(bf.confounding_bounds, data, treatment="a", outcome="event", bounds=2, n_jobs=1)
    call(covariates="x0").report()
    for name, model in {"default": {}, "logistic": {"family": "binomial"}}.items():
        fit = partial(call, covariates=list(data.columns[:105]), **model)
        once, own = (
            min(seconds(fit) for _ in range(3)),
            min(seconds(fit().report) for _ in range(3)),
        )
        report(f"report, {name}", len(data), own, "three fits and a second", 3 * once + 1)


def main() -> None:
    names = [*CASES, "nhefs", "report"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=names, help=", ".join(names))
    parser.add_argument("--design", choices=DESIGNS, default="linear")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rows", type=int, nargs="+", help="in place of each case's own sizes")
    parser.add_argument("--n-boot", type=int, help="in place of the default")
    asked = parser.parse_args()
    if unknown := set(asked.cases).difference(names):
        parser.error(f"unknown cases: {', '.join(sorted(unknown))}")
    more = {} if asked.n_boot is None else {"n_boot": asked.n_boot}
    print_header("case", "rows", "boundfit, s", "peer", "peer, s", "ratio", "outside learners")
    for name in asked.cases:
        if name == "nhefs":
            compare_on_nhefs()
            continue
        if name == "report":
            time_a_report(asked.seed)
            continue
        for rows in asked.rows or CASES[name].rows:
            data = draw_wide(asked.design, rows, asked.seed).data
            sites = np.random.default_rng([asked.seed, SITES]).integers(SITES, size=rows)
            compare(name, data.assign(site=sites), more)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
