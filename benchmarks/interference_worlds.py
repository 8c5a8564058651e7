"""Simulated groups and networks with known effects, written without boundfit's own samplers.

The true effects are (direct, spillover, overall) at a share of one half, against nobody treated.
"""

import itertools
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit


def contrasts(mean, share=0.5, reference=0.0):
    """The three effects, from a function that gives m(x, α)."""
    untreated, treated = mean(0, share), mean(1, share)
    baseline = mean(0, reference)
    everyone = baseline + (reference and reference * (mean(1, reference) - baseline))
    overall = untreated + share * (treated - untreated) - everyone
    return np.array([treated - untreated, untreated - baseline, overall])


def dyad_mediators(a1, a2):
    """p(m1, m2 | a), as a 2 by 2 table."""
    m1, m2 = np.ogrid[:2, :2]
    weight = np.exp(m1 * (2 * a1 - 1) + m2 * (2 * a2 - 1) + 0.8 * m1 * m2)
    return weight / weight.sum()


def dyad_risk(m, partner_treated, u):
    return expit(-2 + 1.5 * m + 0.5 * partner_treated + 2 * u)


def dyads(count, rng, confounded=True):
    """Pairs whose mediators affect each other, and in which U hides behind each treatment."""
    u = rng.integers(2, size=(count, 2))
    a = (rng.random((count, 2)) < (expit(2 * u - 1) if confounded else 0.5)).astype(int)
    tables = np.array([[dyad_mediators(a1, a2).ravel() for a2 in (0, 1)] for a1 in (0, 1)])
    cell = (rng.random((count, 1)) > tables[a[:, 0], a[:, 1]].cumsum(axis=1)[:, :3]).sum(axis=1)
    m = np.column_stack(np.divmod(cell, 2))
    y = rng.random((count, 2)) < dyad_risk(m, a[:, ::-1], u)
    columns = {"a": a, "m": m, "y": y.astype(int), "pair": np.repeat(np.arange(count), 2)}
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()})


def dyad_mean(own, share):
    return sum(
        (share if other else 1 - share)
        * dyad_mediators(own, other)[m].sum()
        * dyad_risk(m, other, u)
        / 2
        for other, m, u in itertools.product((0, 1), repeat=3)
    )


EXTREME_GAMMA = 1.5


def extreme_dyad_risk(own, other):
    return 0.2 + 0.2 * own + 0.1 * other


def extreme_dyads(count, rng):
    """Pairs whose hidden confounder is their two treatments, each a fair coin."""
    a = rng.integers(2, size=(count, 2))
    y = rng.random(a.shape) < extreme_dyad_risk(a, a[:, ::-1])
    return pd.DataFrame({"pair": np.repeat(np.arange(count), 2), "a": a.ravel(), "y": y.ravel()})


def extreme_dyad_mean(own, share):
    """The three quarters who had other treatments have the least risk if treated, else the most."""
    moved = 1 / 4 + 3 / 4 * (1 / EXTREME_GAMMA if own else EXTREME_GAMMA)
    return moved * extreme_dyad_risk(own, share)


def household_risk(own, share_treated, x, frailty):
    return (
        expit(-1 + 0.7 * own + 0.9 * share_treated - 0.5 * own * share_treated + 0.5 * x) * frailty
    )


def households(count, sizes, rng):
    """Groups of unequal size, with a measured confounder x and a frailty that members share."""
    group = np.repeat(np.arange(count), rng.choice(sizes, count))
    x = rng.integers(2, size=len(group))
    uptake = rng.normal(size=count)[group]
    a = (rng.random(len(group)) < expit(x - 0.5 + uptake)).astype(int)
    others = np.bincount(group)[group] - 1
    exposure = (np.bincount(group, a)[group] - a) / np.maximum(others, 1)
    frailty = rng.choice([0.7, 1.3], count)[group]
    y = rng.random(len(group)) < household_risk(a, exposure, x, frailty)
    return pd.DataFrame({"group": group, "x": x, "a": a, "y": y.astype(int)})


def household_mean(sizes, own, share):
    from scipy.stats import binom

    def in_size(size):
        k = np.arange(size)
        risk = np.mean([household_risk(own, k / max(size - 1, 1), x, 1) for x in (0, 1)], axis=0)
        return binom.pmf(k, size - 1, share) @ risk

    return np.average([in_size(size) for size in sizes], weights=sizes)


def graph_of(kind, people, seed=1):
    if kind == "regular":
        return nx.random_regular_graph(4, people, seed=seed)
    if kind == "hubs":
        return nx.barabasi_albert_graph(people, 2, seed=seed)
    if kind == "clustered":
        return nx.watts_strogatz_graph(people, 6, 0.1, seed=seed)
    return nx.fast_gnp_random_graph(people, 6 / (people - 1), seed=seed)


@dataclass
class World:
    """An auto-model on a fixed network, with η = base + own a + spill Wa + 0.5 x.

    With `mediated`, it is the model of m, and y depends on m, Wa, x and a confounder of a.
    """

    graph: nx.Graph
    base: float = -2.0
    own: float = 0.8
    spill: float = 0.2
    theta: float = 0.6
    gaussian: bool = False
    mediated: bool = False

    def __post_init__(self):
        self.n = len(self.graph)
        self.ties = sparse.csr_array(
            nx.to_scipy_sparse_array(self.graph, range(self.n), weight=None, dtype=float)
        )
        self.x = np.random.default_rng(0).normal(size=(self.n, 1))
        colours = pd.Series(nx.greedy_color(self.graph)).sort_index().to_numpy()
        classes = [np.flatnonzero(colours == colour) for colour in np.unique(colours)]
        self.classes = [(rows, self.ties[rows]) for rows in classes]

    def sweeps(self, a, rng, count):
        """Yield the state and each person's conditional mean after each of `count` sweeps."""
        eta = self.base + self.own * a + self.spill * (self.ties @ a) + 0.5 * self.x
        state, mean = np.zeros((2, *eta.shape))
        for _ in range(count):
            for rows, ties in self.classes:
                linear = eta[rows] + self.theta * (ties @ state)
                if self.gaussian:
                    mean[rows], state[rows] = linear, linear + rng.normal(size=linear.shape)
                else:
                    mean[rows] = expit(linear)
                    state[rows] = rng.random(linear.shape) < mean[rows]
            yield state, mean

    def outcome_risk(self, m, a, u):
        exposure = (self.ties @ a) / np.maximum(self.ties.sum(axis=1), 1)[:, None]
        return expit(
            -2 + (0.5 if self.gaussian else 1.5) * m + 0.5 * exposure + 0.3 * self.x + 2 * u
        )

    def samples(self, count, rng, burn_in=50):
        u = rng.integers(2, size=(self.n, count))
        odds = 0.5 * self.x + (2 * u - 1 if self.mediated else 0)
        a = (rng.random((self.n, count)) < expit(odds)).astype(float)
        *_, (state, _) = self.sweeps(a, rng, burn_in)
        columns = {"a": a, "y": state}
        if self.mediated:
            y = rng.random(a.shape) < self.outcome_risk(state, a, u)
            columns = {"a": a, "m": state, "y": y.astype(float)}
        for run in range(count):
            yield pd.DataFrame({"x": self.x[:, 0]} | {k: v[:, run] for k, v in columns.items()})

    def true_effects(self, rng, chains=200, burn_in=30, sweeps=20):
        """By brute force: at a share of one half, m(x, ½) is the mean among people with a = x."""

        def outcomes(a):
            states = itertools.islice(self.sweeps(a, rng, burn_in + sweeps), burn_in, None)
            if self.mediated:
                return (
                    sum(self.outcome_risk(m, a, u) for m, _ in states for u in (0, 1)) / 2 / sweeps
                )
            return sum(mean for _, mean in states) / sweeps

        # Each person is treated in exactly half of the chains.
        half = rng.integers(2, size=(self.n, chains // 2))
        a = np.hstack([half, 1 - half]).astype(float)
        found = outcomes(a)
        means = {(x, 0.5): found[a == x].mean() for x in (0, 1)}
        means[0, 0.0] = outcomes(0 * a).mean()
        return contrasts(lambda x, share: means[x, share])
