"""Differences and their standard errors against R's survey, and MatchIt with marginaleffects.

    python -m benchmarks.prior_work_peers [Rscript]

Our error is the spread of the replicates, first with only the design's own factor, and then with
the correction for leverage that the intervals have.
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import boundfit as bf
from benchmarks.studies import print_header, print_row
from boundfit.inference.small_samples import Correction
from boundfit.limits.methods import Method

NHANES = {"design": bf.survey("WTMEC2YR", cluster="SDMVPSU", strata="SDMVSTRA"), "missing": "drop"}
STRATIFIED = {"design": bf.survey("pw", strata="stype", population="fpc")}
PAIRS = {"design": bf.matched("subclass", weights="weights")}


def linear(formula: str) -> dict:
    return {"formula": formula, "outcome": None, "family": "gaussian"}


def arguments(name: str, data: pd.DataFrame, folder: Path) -> dict:
    if "scale" in data:
        nhanes = name.startswith("nhanes")
        scale = np.loadtxt(folder / "scales.txt") if nhanes else data["scale"][0]
        design = bf.survey("WTMEC2YR" if nhanes else "pw", replicates="rep", scale=scale)
        return {"design": design, "missing": "drop"}
    return {
        "nhanes": NHANES,
        "nhanes, a subpopulation": NHANES | {"subset": "race == 3 and agecat != '(0,19]'"},
        "nhanes, adjusted": NHANES | linear("y ~ a + C(race)"),
        "apistrat": STRATIFIED,
        "apistrat, adjusted": STRATIFIED | linear("y ~ a + ell + mobility"),
        "apistrat, a subpopulation": STRATIFIED | {"subset": "ell < 30"},
        "apiclus1": {"design": bf.survey("pw", cluster="dnum", population="fpc")},
        "apiclus2": {"design": bf.survey("pw", cluster="dnum", population="fpc1")},
        "lalonde, pairs, adjusted": PAIRS | linear("y ~ a * (age + educ + re74 + re75)"),
        "lalonde, with replacement": {"design": bf.matched(weights="weights")},
    }.get(name, PAIRS)


def errors(fit: bf.ConfoundingBounds) -> tuple[float, list[float]]:
    corrected, plain = fit.comparisons[0], Correction(fit.studies[0].rows.sampling.inflation)
    arms = [[replace(arm, correction=plain) for arm in level] for level in corrected.arms]
    effects = [
        each.effects(Method.UNCONFOUNDED, only=("difference", 1))[0]
        for each in (replace(corrected, arms=arms), corrected)
    ]
    return effects[0].estimate, [effect.sampled[0].standard_error.item() for effect in effects]


if __name__ == "__main__":
    print_header("design", "R's estimate", "ours less R's", "our error over R's", "with leverage")
    with tempfile.TemporaryDirectory() as name:
        folder, rscript = Path(name), (sys.argv[1:] or ["Rscript"])[0]
        subprocess.run([rscript, Path(__file__).with_suffix(".R"), folder], check=True)
        for row in pd.read_csv(folder / "found.txt").itertuples():
            data = pd.read_csv(folder / f"{row.name}.csv")
            options = {"treatment": "a", "outcome": "y"} | arguments(row.name, data, folder)
            estimate, ours = errors(bf.confounding_bounds(data, n_boot=10_000, seed=1, **options))
            ratios = (f"{error / row.error:.3f}" for error in ours)
            print_row(row.name, f"{row.estimate:.6g}", f"{estimate - row.estimate:.1e}", *ratios)
