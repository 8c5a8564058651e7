"""Hide one real covariate of NHEFS from 75% of the rows, and bound the effect of quitting.

The bounds should contain the estimate that adjusts for every covariate in every row. Run as
`python -m benchmarks.estimated_nhefs [hidings]`.
"""

import sys
import time

import numpy as np
from causaldata import nhefs_complete

from boundfit import NotEstimableError, confounding_bounds

TERMS = {
    "sex": "sex",
    "race": "race",
    "age": "age + I(age**2)",
    "education": "C(education)",
    "smokeintensity": "smokeintensity + I(smokeintensity**2) + qsmk:smokeintensity",
    "smokeyrs": "smokeyrs + I(smokeyrs**2)",
    "exercise": "C(exercise)",
    "active": "C(active)",
    "wt71": "wt71 + I(wt71**2)",
}


def formula(outcome: str, without: str | None = None) -> str:
    return f"{outcome} ~ qsmk + " + " + ".join(v for k, v in TERMS.items() if k != without)


def main(hidings: int = 20) -> None:
    data = nhefs_complete.load_pandas().data
    rng = np.random.default_rng(0)
    print(f"{hidings} random hidings a row; Γ and the sharp bounds on the ratio are medians.\n")
    print("| outcome | hidden | fully adjusted | Γ | bounds | contain it | refused |")
    print("|---" * 7 + "|")
    for outcome in ("death", "wt82"):
        full = confounding_bounds(data, treatment="qsmk", formula=formula(outcome), n_boot=0)
        adjusted = full.tidy().query("term == 'ratio'")["estimate"].item()
        for hidden in TERMS:
            model = {"treatment": "qsmk", "formula": formula(outcome, hidden), "confounder": hidden}
            results = []
            for _ in range(hidings):
                kept = rng.permutation(len(data)) < len(data) / 4
                partial = data.assign(**{hidden: data[hidden].where(kept)})
                try:
                    fit = confounding_bounds(partial, **model, n_boot=0)
                except NotEstimableError:
                    continue
                sharp = fit.tidy().query("method == 'sharp' and term == 'ratio'")
                results.append([fit.gamma, sharp["lower"].item(), sharp["upper"].item()])
            gamma, lower, upper = np.reshape(results, (-1, 3)).T
            inside = np.sum((lower <= adjusted) & (adjusted <= upper))
            print(
                f"| {outcome} | {hidden} | {adjusted:.3f} | {np.median(gamma):.3g} "
                f"| {np.median(lower):.3f} to {np.median(upper):.3f} | {inside} of {len(results)} "
                f"| {hidings - len(results)} |",
                flush=True,
            )
    partial = data.assign(sex=data["sex"].where(kept))
    for label, source in {"Γ given": {"bounds": 2}, "Γ estimated": {"confounder": "sex"}}.items():
        start = time.process_time()
        confounding_bounds(partial, treatment="qsmk", formula=formula("death", "sex"), **source)
        print(
            f"\n{label}, 2,000 replicates: {time.process_time() - start:.2f} s of processor time."
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
