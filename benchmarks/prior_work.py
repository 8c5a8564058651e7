"""Each way in from a finished analysis: its coverage with a hidden confounder at the limit, and its
speed against the same analysis from a frame.

    python -m benchmarks.prior_work coverage runs [word]
    python -m benchmarks.prior_work speed

The confounder is the treatment itself, so the true ratio of risks is at the lower sharp bound.
"""

import sys
import warnings
from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit

import boundfit as bf
from benchmarks.studies import best_time, print_header, print_row

GAMMA = 1.5
ROLES = {"treatment": "a", "outcome": "y"}


def population(size: int, rng: np.random.Generator, base: float = -1.4) -> pd.DataFrame:
    """In homes of five, which share something. `y0` and `y1` are each person's true risks."""
    x, old = rng.normal(size=size), rng.integers(2, size=size)
    home, chance = np.arange(size) // 5, expit(0.6 * x + 0.4 * old - 1.2)
    a, shared = rng.binomial(1, chance), rng.uniform(0.6, 1.4, home[-1] + 1)[home]
    seen = [
        shared * expit(base + 0.5 * np.clip(x, -2, 2) + 0.5 * old + 0.3 * k) / 1.5 for k in (0, 1)
    ]
    y0, y1 = seen[0] * GAMMA**a, seen[1] / GAMMA ** (1 - a)
    y = rng.binomial(1, np.where(a, y1, y0))
    return pd.DataFrame(
        {"x": x, "old": old, "a": a, "y": y, "y0": y0, "y1": y1, "home": home, "chance": chance}
    )


@cache
def everybody(base: float = -1.4) -> pd.DataFrame:
    return population(2_000_000, np.random.default_rng(0), base)


def truth(target: str, base: float) -> float:
    d = everybody(base)
    weights = {"all": 1, "treated": d.a, "overlap": d.chance * (1 - d.chance), "old": d.old}[target]
    return (weights * d.y1).sum() / (weights * d.y0).sum()


def with_scores(rng: np.random.Generator, size: int = 2000) -> pd.DataFrame:
    d = population(size, rng).assign(id=range(size))
    return d.assign(ps=smf.logit("a ~ x + old", d).fit(disp=False).predict())


def matches(d: pd.DataFrame, replacing: bool) -> pd.DataFrame:
    """Each treated person's nearest control on the score, as a row of its own."""
    treated, controls = d[d.a == 1], d[d.a == 0]
    gaps, chosen = np.abs(treated.ps.to_numpy()[:, None] - controls.ps.to_numpy()), []
    for row in gaps:
        chosen.append(row.argmin())
        if not replacing:
            gaps[:, chosen[-1]] = np.inf
    return pd.concat(
        [part.assign(pair=range(len(part))) for part in (treated, controls.iloc[chosen])]
    )


def few_treated(rng: np.random.Generator) -> pd.DataFrame:
    """With controls to spare, as matching without replacement needs."""
    d = with_scores(rng, 6000)
    return d[(d.a == 0) | (rng.random(len(d)) < 0.25)]


def cases_and_controls(rng: np.random.Generator, matched: bool) -> tuple[pd.DataFrame, object]:
    d = everybody(-4)
    cases, pool = (
        d[d.y.to_numpy() == 1].sample(600, random_state=rng),
        d.iloc[rng.integers(len(d), size=9000)].query("y == 0"),
    )
    if not matched:
        return pd.concat([cases, pool.head(1200)]), d.y.mean()
    controls = [
        pool[pool.old == old].head(2 * size) for old, size in cases.groupby("old").size().items()
    ]
    return pd.concat([cases, *controls]), d.groupby("old").y.mean().to_dict()


def surveyed(rng: np.random.Generator) -> pd.DataFrame:
    """Twenty strata of two clusters, with the high values of x sampled twice as often."""
    d = population(4000, rng).assign(stratum=lambda d: d.home % 20, psu=lambda d: d.home // 20 % 2)
    d = d.assign(w=1 + (d.x < 0))[lambda d: rng.random(len(d)) < 1 / d.w]
    signs = rng.choice([-1, 1], (20, 60))[d.stratum] * (2 * d.psu.to_numpy()[:, None] - 1)
    replicates = pd.DataFrame(d.w.to_numpy()[:, None] * (1 + signs / 2), d.index).add_prefix("rep")
    return d.join(replicates)


def _case_control(rng: np.random.Generator, matched: bool = False, spread: float = 1.0) -> tuple:
    data, risk = cases_and_controls(rng, matched)
    design = (
        bf.case_control(risk, matched_on="old")
        if matched
        else bf.case_control((risk / spread, risk * spread**2))
    )
    return data, ROLES | {"design": design, "covariates": ["x", "old"]}


ADJUSTED = ROLES | {"covariates": ["x", "old"]}
# Each way's target, and what gives its data and arguments.
WAYS: dict[str, tuple[str, Callable]] = {
    "a fitted model": (
        "all",
        lambda rng: (
            smf.glm(
                "y ~ a + bs(x, 3) + old", with_scores(rng), family=sm.families.Binomial()
            ).fit(),
            {"treatment": "a"},
        ),
    ),
    **{
        f"scores{' and covariates' * adjusted}, {target}": (
            target,
            lambda rng, adjusted=adjusted, target=target: (
                with_scores(rng),
                (ADJUSTED if adjusted else ROLES) | {"propensity": "ps", "target": target},
            ),
        )
        for adjusted in (False, True)
        for target in ("all", "treated", "overlap")
    },
    "matched": (
        "treated",
        lambda rng: (matches(few_treated(rng), False), ROLES | {"design": bf.matched("pair")}),
    ),
    "matched with replacement": (
        "treated",
        lambda rng: (matches(with_scores(rng), True), ROLES | {"design": bf.matched("pair")}),
    ),
    "case-control": ("all", _case_control),
    "case-control, a range of risks": ("all", partial(_case_control, spread=1.5)),
    "case-control, frequency matched": ("all", partial(_case_control, matched=True)),
    "survey": (
        "all",
        lambda rng: (
            surveyed(rng),
            ADJUSTED | {"design": bf.survey("w", cluster="psu", strata="stratum")},
        ),
    ),
    "survey, a subset": (
        "old",
        lambda rng: (
            surveyed(rng),
            ROLES
            | {
                "covariates": "x",
                "subset": "old",
                "design": bf.survey("w", cluster="psu", strata="stratum"),
            },
        ),
    ),
    "survey, replicate weights": (
        "all",
        lambda rng: (
            surveyed(rng),
            ADJUSTED | {"design": bf.survey("w", replicates="rep", method="fay")},
        ),
    ),
}


def ratio(fit: bf.EffectBounds) -> pd.Series:
    return fit.tidy().query("term == 'ratio'").iloc[-1]


def coverage(runs: int, word: str = "") -> None:
    print_header("way in", "covers", "mean lower bound over the truth", "refused")
    for name, (target, prepare) in ((name, way) for name, way in WAYS.items() if word in name):
        found, true = [], truth(target, -4 if "case" in name else -1.4)
        for seed in range(runs):
            data, options = prepare(np.random.default_rng([seed, len(name)]))
            try:
                found.append(
                    ratio(
                        bf.confounding_bounds(data, bounds=GAMMA, n_boot=500, seed=seed, **options)
                    )
                )
            except bf.BoundfitError:
                continue
        table = pd.DataFrame(found)
        covers = ((table.conf_low <= true) & (true <= table.conf_high)).mean()
        print_row(name, f"{covers:.1%}", f"{table.lower.mean() / true:.3f}", runs - len(found))
    for name in (name for name in ("a table of counts", "standard errors") if word in name):
        rng, risks, covered = np.random.default_rng(0), np.array([0.3, 0.2]), []
        true = risks[0] * (0.4 + 0.6 / GAMMA) / (risks[1] * (0.6 + 0.4 * GAMMA))
        for people in rng.multinomial(1000, [0.4, 0.6], runs):
            events = rng.binomial(people, risks)
            given, options = zip(events, people, strict=True), {}
            if name == "standard errors":
                given = events / people
                options = {
                    "share_treated": people[0] / 1000,
                    "standard_errors": np.sqrt(given * (1 - given) / people),
                }
            row = ratio(bf.bounds_from_means(*given, GAMMA, **options))
            covered.append(row.conf_low <= true <= row.conf_high)
        print_row(name, f"{np.mean(covered):.1%}", "", 0)


def speed() -> None:
    print_header("way in", "rows", "seconds", "from a frame", "ratio")
    for size in (2000, 200_000):
        d = with_scores(np.random.default_rng(0), size).assign(
            w=lambda d: 1 + d.old, psu=lambda d: d.home % 200, stratum=lambda d: d.home % 20
        )
        d["pair"] = d.groupby("a").cumcount().where(lambda rank, d=d: rank < d.a.sum())
        pairs, formula = d.dropna(), "y ~ a + x + old"
        plain, sampled = (
            {"treatment": "a", "formula": formula},
            {"cluster": "psu", "strata": "stratum"},
        )
        cases = {
            "a fitted model": (
                (smf.logit(formula, d).fit(disp=False), {"treatment": "a"}),
                (d, plain),
            ),
            "scores": ((d, ADJUSTED | {"propensity": "ps"}), (d, ADJUSTED)),
            "matched": (
                (pairs, plain | {"design": bf.matched("pair")}),
                (pairs, plain | {"cluster": "pair", "target": "treated"}),
            ),
            "case-control": (
                (d, plain | {"design": bf.case_control(0.05)}),
                (
                    d,
                    plain
                    | {
                        "weights": np.where(d.y, 0.05 / d.y.mean(), 0.95 / (1 - d.y.mean())),
                        "strata": "y",
                    },
                ),
            ),
            "survey": (
                (d, plain | {"design": bf.survey("w", **sampled)}),
                (d, plain | sampled | {"weights": "w"}),
            ),
        }
        for name, calls in cases.items():
            ours, usual = (
                best_time(partial(bf.confounding_bounds, data, bounds=2, **options), 7)
                for data, options in calls
            )
            print_row(name, f"{size:,}", f"{ours:.3g}", f"{usual:.3g}", f"{ours / usual:.2f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", bf.BoundfitWarning)
    job = {"coverage": coverage, "speed": speed}[sys.argv[1]]
    job(*(int(word) if word.isdigit() else word for word in sys.argv[2:]))
