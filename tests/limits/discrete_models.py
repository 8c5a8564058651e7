"""Models with a hidden confounder, in which the truth is found by enumeration."""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from tests.helpers import ends, run


@dataclass
class Model:
    """pr(c, u, a) and the risk given (c, u, a)."""

    joint: np.ndarray
    risk: np.ndarray

    @property
    def gamma(self):
        return (self.risk.max(axis=1) / self.risk.min(axis=1)).max()

    @property
    def kappa(self):
        given_arm = self.joint / self.joint.sum(axis=1, keepdims=True)
        return (given_arm.max(axis=2) / given_arm.min(axis=2)).max()

    @property
    def limits(self):
        """The size of each, by its name in `elicit`."""
        low, high = self.risk.min(axis=1), self.risk.max(axis=1)
        return {
            "risk_ratio": self.gamma,
            "non_event_ratio": ((1 - low) / (1 - high)).max(),
            "odds_ratio": (high * (1 - low) / (low * (1 - high))).max(),
            "hazard_ratio": (np.log1p(-high) / np.log1p(-low)).max(),
            "mean_difference": (high - low).max(),
            "treatment_odds": self.kappa,
        }

    def true_means(self, arms=slice(None)):
        people = self.joint[:, :, arms].sum(axis=2)
        return np.einsum("cu,cua->a", people, self.risk) / people.sum()

    def cells(self):
        events = (self.joint * self.risk).sum(axis=1)
        mass = np.stack([self.joint.sum(axis=1) - events, events], axis=-1)
        cells = pd.DataFrame(itertools.product(*map(range, mass.shape)), columns=["c", "a", "y"])
        return cells.assign(w=mass.ravel())

    def analyse(self, **options):
        options = {"bounds": self.gamma, "formula": "y ~ C(a) * C(c)", "weights": "w"} | options
        return run(self.cells(), **options)


@st.composite
def discrete_models(draw):
    shape = tuple(draw(st.integers(least, 3)) for least in (1, 2, 2))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    joint = rng.gamma(draw(st.sampled_from([0.2, 1, 5])), size=shape) + 1e-4
    spread = draw(st.floats(1, 6))
    top = rng.uniform(0.05, 0.99, (shape[0], 1, shape[2]))
    return Model(joint / joint.sum(), top / spread ** rng.integers(0, 2, shape))


def assert_contains(fit, method, truth, slack=1e-7):
    contrasts = {"mean": truth, "difference": truth[1:] - truth[0], "ratio": truth[1:] / truth[0]}
    for term, values in contrasts.items():
        lower, upper = ends(fit, method, term).reshape(-1, 2).T
        assert (lower - slack <= values).all()
        assert (values <= upper + slack).all()
