"""Studies with a confounder whose effect is known."""

import itertools

import numpy as np
import pandas as pd
from scipy.special import expit

MODEL = {"treatment": "a", "outcome": "y", "confounder": "u"}


def table(risk, levels=(0, 1), share=lambda d: 1.0, people=80_000):
    """Expected counts, where `risk` and `share` are functions of a frame of c, a and u."""
    d = pd.DataFrame(itertools.product([0, 1], [0, 1], levels, [0, 1]), columns=list("cauy"))
    chance = np.where(d.y, risk(d), 1 - risk(d))
    return d.assign(n=np.rint(people * share(d) * chance / (4 * len(levels))))


def hide(d, chance):
    """Split each row of a table into its measured and unmeasured people."""
    measured = np.rint(d.n * chance)
    parts = [d.assign(n=measured, p=chance), d.assign(n=d.n - measured, u=np.nan, p=chance)]
    return pd.concat(parts, ignore_index=True)


def cohort(n=3000, seed=0, share=0.5):
    """People in whom u doubles the risk in both arms; `full` is u before it was hidden."""
    rng = np.random.default_rng(seed)
    x, sex, u = rng.uniform(-1, 1, n), rng.integers(2, size=n), rng.integers(2, size=n)
    a = rng.binomial(1, expit(1.5 * u - 0.7 + x / 2))
    y = rng.binomial(1, 0.2 * 0.7**a * 2.0**u * np.exp(0.3 * x + 0.2 * sex))
    d = pd.DataFrame({"x": x, "sex": sex, "a": a, "y": y, "full": u})
    return d.assign(u=d.full.where(rng.random(n) < share), site=rng.integers(30, size=n))


def row(fit, method, term="ratio"):
    return fit.tidy().query("method == @method and term == @term").iloc[-1]
