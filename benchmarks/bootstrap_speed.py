"""The whole call, with 2,000 replicates, against statsmodels loops on ready arrays; one thread.

Each loop resamples rows, refits from the full fit's coefficients and standardises. The fastest loop
for each model counts. It runs for a few seconds, and its time is scaled to 2,000 replicates.
"""

import time
import warnings

import numpy as np
import patsy
import statsmodels.api as sm
from threadpoolctl import threadpool_limits

import boundfit as bf
from benchmarks.studies import NHEFS_TERMS, best_time, cohort, nhefs, print_header, print_row

REPLICATES = 2000
GAMMA = sm.families.Gamma(sm.families.links.Log())
INVERSE_LINKS = {
    "binomial": lambda eta: 1 / (1 + np.exp(-eta)),
    "poisson": np.exp,
    "gamma": np.exp,
    "gaussian": lambda eta: eta,
}


def newton(model):
    return lambda y, x, start: model(y, x, check_rank=False).fit(start_params=start, disp=0).params


def irls(family):
    return lambda y, x, start: sm.GLM(y, x, family=family).fit(start_params=start).params


LOOPS = {
    "binomial": {"Logit": newton(sm.Logit), "GLM": irls(sm.families.Binomial())},
    "poisson": {"Poisson": newton(sm.Poisson), "GLM": irls(sm.families.Poisson())},
    "gamma": {
        "GLM": irls(GAMMA),
        "GLM, Newton": lambda y, x, start: (
            sm.GLM(y, x, family=GAMMA).fit(start, method="newton", max_start_irls=0).params
        ),
    },
    "gaussian": {
        "OLS": lambda y, x, start: sm.OLS(y, x, hasconst=True).fit().params,
        "OLS, QR": lambda y, x, start: sm.OLS(y, x, hasconst=True).fit(method="qr").params,
    },
}


def loop_time(data, treatment, formula, family, fit):
    y, x = patsy.dmatrices(formula, data)
    counterfactual = [
        np.asarray(patsy.build_design_matrices([x.design_info], data.assign(**{treatment: a}))[0])
        for a in sorted(data[treatment].unique())
    ]
    y, x = np.asarray(y)[:, 0], np.asarray(x)
    start = fit(y, x, None)
    rng = np.random.default_rng(0)
    began, done = time.perf_counter(), 0
    while done < 5 or (time.perf_counter() - began < 2 and done < REPLICATES):
        rows = rng.integers(len(y), size=len(y))
        coefficients = fit(y[rows], x[rows], start)
        for matrix in counterfactual:
            INVERSE_LINKS[family](matrix @ coefficients)[rows].mean()
        done += 1
    return (time.perf_counter() - began) / done * REPLICATES


def cases():
    real = nhefs().astype({"education": int, "exercise": int, "active": int})
    yield "NHEFS, linear", real, "qsmk", f"wt82 ~ {NHEFS_TERMS}", "gaussian"
    yield "NHEFS, Poisson", real, "qsmk", f"wt82 ~ {NHEFS_TERMS}", "poisson"
    yield "NHEFS, gamma", real, "qsmk", f"wt82 ~ {NHEFS_TERMS}", "gamma"
    terms = " + ".join(f"x{j}" for j in range(18))
    yield "100,000 × 20, logistic", cohort(100_000, 18), "a", f"event ~ a + {terms}", "binomial"
    data = cohort(20_000, 18)
    outcomes = {"poisson": "count", "gamma": "cost", "gaussian": "weight"}
    for family, outcome in outcomes.items():
        yield f"20,000 × 20, {family}", data, "a", f"{outcome} ~ a + {terms}", family
    yield "20,000 × 21, three levels", data, "arm", f"event ~ C(arm) + {terms}", "binomial"
    sites = data.assign(site=np.random.default_rng(1).integers(200, size=len(data)))
    yield "20,000 rows, 200-level factor", sites, "a", "event ~ a + x0 + x1 + C(site)", "binomial"


def compare(name, data, treatment, formula, family):
    def call():
        options = {"family": family, "bounds": 2, "seed": 1, "n_jobs": 1}
        return bf.confounding_bounds(data, treatment=treatment, formula=formula, **options).tidy()

    ours = best_time(call, 5 if len(data) < 5000 else 2)
    with warnings.catch_warnings(action="ignore"):
        peers = {
            n: loop_time(data, treatment, formula, family, f) for n, f in LOOPS[family].items()
        }
    best = min(peers, key=peers.get)
    print_row(name, f"{ours:.3g}", f"{peers[best]:.3g} ({best})", f"{peers[best] / ours:.1f}")


if __name__ == "__main__":
    print_header("model", "boundfit, s", "best statsmodels loop, s", "ratio")
    with threadpool_limits(1):
        for case in cases():
            compare(*case)
