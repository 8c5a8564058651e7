"""Coverage of each population feature with a learner.

    python -m benchmarks.learner_populations [runs] [learner] [part of a feature's name]

Each study has about 1,500 people. The default learner is "linear", which is cheap. The effect
varies with x and z, so a wrong target or a lost weight shows as bias.
"""

import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from boundfit import BoundfitWarning, confounding_bounds

SIZE = 1500
Generator = np.random.Generator
# The data, the arguments, and the true difference for each row of the table.
Case = tuple[Any, dict[str, Any], list[float]]


def people(rng: Generator, size: int = SIZE) -> pd.DataFrame:
    return pd.DataFrame({"x": rng.normal(size=size), "z": rng.integers(2, size=size)})


def propensity(d: pd.DataFrame) -> Any:
    return expit(0.6 * d.x + 0.5 * d.z - 0.5)


def risk(d: pd.DataFrame, dose: Any, shift: Any = 0) -> Any:
    return expit(-1 + 0.5 * d.x + 0.4 * d.z + dose * (0.3 + 0.6 * d.x + 0.4 * d.z) + shift)


def observe(rng: Generator, d: pd.DataFrame) -> pd.DataFrame:
    a = rng.binomial(1, propensity(d))
    return d.assign(a=a, y=rng.binomial(1, risk(d, a)))


NODES, MASSES = np.polynomial.hermite_e.hermegauss(40)
GRID = pd.DataFrame({"x": np.tile(NODES, 2), "z": np.repeat([0, 1], 40)})


def average(values: Any, weights: Any = 1.0) -> float:
    """Over the distribution of `people`, by quadrature."""
    return float(np.average(values, weights=np.tile(MASSES, 2) * weights))


def effect(weights: Any = 1.0, dose: float = 1) -> float:
    return average(risk(GRID, dose) - risk(GRID, 0), weights)


def everyone(rng: Generator) -> Case:
    return observe(rng, people(rng)), {}, [effect()]


def treated(rng: Generator) -> Case:
    return observe(rng, people(rng)), {"target": "treated"}, [effect(propensity(GRID))]


def untreated(rng: Generator) -> Case:
    return observe(rng, people(rng)), {"target": "untreated"}, [effect(1 - propensity(GRID))]


def outside_frame(rng: Generator) -> Case:
    target = people(rng, 600).assign(x=lambda d: d.x + 0.5)
    truth = np.mean(risk(target, 1) - risk(target, 0))
    return observe(rng, people(rng)), {"target": target}, [truth]


def subgroups(rng: Generator) -> Case:
    return observe(rng, people(rng)), {"by": "z"}, [effect(GRID.z == z) for z in (0, 1)]


def weights(rng: Generator) -> Case:
    """Sampling depends on the outcome, so the fits need the weights too."""
    d = observe(rng, people(rng, 3 * SIZE))
    chance = 0.15 + 0.3 * d.y * d.a + 0.25 * (d.x > 0)
    return d.assign(w=1 / chance)[rng.random(len(d)) < chance], {"weights": "w"}, [effect()]


def clustered(rng: Generator, d: pd.DataFrame, treated_whole: bool) -> tuple[pd.DataFrame, float]:
    """Fifty clinics, each with its own baseline and effect."""
    d = d.assign(clinic=np.arange(len(d)) % 50)
    baseline, extra = rng.choice([-0.4, 0.4], (2, 50))[:, d.clinic]
    d["a"] = d.clinic // 10 % 2 if treated_whole else rng.binomial(1, propensity(d))
    d["y"] = rng.binomial(1, risk(d, d.a, baseline + d.a * extra))
    pairs = [(one, two) for one in (-0.4, 0.4) for two in (-0.4, 0.4)]
    return d, np.mean([average(risk(GRID, 1, b + e) - risk(GRID, 0, b)) for b, e in pairs])


def treated_clusters(rng: Generator) -> Case:
    d, truth = clustered(rng, people(rng), treated_whole=True)
    return d, {"cluster": "clinic"}, [truth]


def strata_clusters_and_weights(rng: Generator) -> Case:
    """z = 1 is half of the population, and ten of the fifty sampled clinics."""
    d = people(rng).assign(z=lambda d: 1 * (d.index % 50 < 10))
    d, truth = clustered(rng, d, treated_whole=False)
    d = d.assign(w=1 + 3 * d.z, stratum=d.clinic // 5)
    return d, {"cluster": "clinic", "strata": "stratum", "weights": "w"}, [truth]


def dosed(rng: Generator, doses: np.ndarray) -> tuple[pd.DataFrame, list[float]]:
    d = people(rng)
    chances = softmax(np.outer(0.6 * d.x + 0.5 * d.z, doses), axis=1)
    d["a"] = (rng.random((SIZE, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    d["y"] = rng.binomial(1, risk(d, doses[d.a]))
    return d, [effect(dose=dose) for dose in doses[1:]]


def six_doses(rng: Generator) -> Case:
    d, truths = dosed(rng, np.linspace(0, 1, 6))
    return d, {}, truths


def joint_treatment(rng: Generator) -> Case:
    d, truths = dosed(rng, np.array([0, 0.2, 0.5, 1]))
    return d.assign(first=d.a // 2, second=d.a % 2), {"treatment": ["first", "second"]}, truths


def imputed_frames(rng: Generator) -> Case:
    """A third of the outcomes are missing, and are drawn from a bootstrapped logistic model."""
    from sklearn.linear_model import LogisticRegression

    d = observe(rng, people(rng))
    missing = (rng.random(SIZE) < 0.2 + 0.3 * d.a).to_numpy()
    x = np.column_stack([d.x, d.z, d.a, d.a * d.x, d.a * d.z])
    frames = []
    for _ in range(5):
        redrawn = rng.exponential(size=(~missing).sum())
        model = LogisticRegression(C=1e4).fit(x[~missing], d.y[~missing], redrawn)
        frames.append(d.assign(y=d.y.mask(missing, rng.binomial(1, model.predict_proba(x)[:, 1]))))
    return frames, {"folds": 3}, [effect()]


def censoring(rng: Generator) -> Case:
    d = observe(rng, people(rng))
    event = rng.exponential(-1 / np.log1p(-risk(d, d.a)))
    lost = rng.exponential(np.exp(0.9 - 0.4 * d.x - 0.4 * d.a))
    d = d.assign(t=np.minimum(event, lost), y=event <= lost)
    return d, {"time": "t", "horizon": 1}, [effect()]


FEATURES = [
    *(everyone, treated, untreated, outside_frame, subgroups, weights, treated_clusters),
    *(strata_clusters_and_weights, six_doses, joint_treatment, imputed_frames, censoring),
]


def run(feature: Callable[[Generator], Case], learner: str, seed: int) -> np.ndarray:
    data, options, truth = feature(np.random.default_rng([FEATURES.index(feature), seed]))
    asked = {"treatment": "a", "outcome": "y", "covariates": ["x", "z"], "repeats": 1}
    asked |= {"learner": learner, "propensity_learner": learner, "n_boot": 300, "seed": seed}
    table = confounding_bounds(data, n_jobs=1, **asked | options).tidy()
    table = table[(table.method == "unconfounded") & (table.term == "difference")]
    covered = (table.conf_low <= truth) & (table.conf_high >= truth)
    return np.array([table.estimate - truth, covered])


def main(runs: str = "600", learner: str = "linear", only: str = "") -> None:
    warnings.simplefilter("ignore", BoundfitWarning)
    print(f"{runs} runs each; Monte Carlo SE {np.sqrt(0.95 * 0.05 / int(runs)):.1%}\n")
    print("| feature | largest bias / SD | coverage |\n|---|---|---|")
    for feature in (feature for feature in FEATURES if only in feature.__name__):
        errors, covered = np.stack([run(feature, learner, seed) for seed in range(int(runs))], 1)
        bias = np.abs(errors.mean(axis=0) / errors.std(axis=0)).max()
        name = feature.__name__.replace("_", " ")
        print(f"| {name} | {bias:.2f} | {covered.mean():.1%} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
