"""A simulated study whose true effect is known."""

import itertools

import numpy as np
import pandas as pd

from boundfit.core.arguments import whole_number
from boundfit.core.arrays import Array


def _reactivity(pollution: Array, boy: Array) -> Array:
    return 0.2 + 0.3 * pollution + 0.1 * boy


def _antihistamine(pollution: Array, reactive: Array) -> Array:
    return 0.24 + 0.2 * pollution + 0.4 * reactive


def _asthma(treated: Array | int, reactive: Array, boy: Array) -> Array:
    return np.where(treated, 0.03692, 0.21139) * (1 + reactive) * (0.9 + 0.2 * boy)


def simulate_antihistamine(
    n: int = 5000, *, seed: int | None = 0, hidden: bool = False
) -> pd.DataFrame:
    """Simulate the antihistamine study of VanderWeele and Tan's Example 2.

    Air pollution and sex raise bronchial reactivity, which doubles the risk of asthma and, like
    pollution, makes treatment likelier. So Γ is 2, and the standardised risks are the paper's:
    0.06 with antihistamine and 0.25 without.

    Parameters
    ----------
    n
        The number of children.
    seed
        The random seed.
    hidden
        Also give the unmeasured columns, `pollution` and `reactivity`.

    Returns
    -------
    DataFrame
        With `sex`, `antihistamine` and `asthma`. Its `attrs["truth"]` holds the true risks with
        everybody treated and untreated, and their difference and ratio.
    """
    n = whole_number(n, "n", 1, 10**8)
    rng = np.random.default_rng(None if seed is None else whole_number(seed, "seed", 0))
    pollution, boy = rng.integers(0, 2, (2, n))
    reactive = rng.binomial(1, _reactivity(pollution, boy))
    treated = rng.binomial(1, _antihistamine(pollution, reactive))
    asthma = rng.binomial(1, _asthma(treated, reactive, boy))
    sex = pd.Categorical.from_codes(boy, ["girl", "boy"])
    children = pd.DataFrame({"sex": sex, "antihistamine": treated, "asthma": asthma})
    if hidden:
        children = children.assign(pollution=pollution, reactivity=reactive)
    with_it, without = _true_risk(1), _true_risk(0)
    children.attrs["truth"] = {
        "treated": with_it,
        "untreated": without,
        "difference": with_it - without,
        "ratio": with_it / without,
    }
    return children


def _true_risk(treated: int) -> float:
    pollution, boy = np.array(list(itertools.product((0, 1), repeat=2))).T
    # The risk is linear in reactivity, so its probability can stand for it.
    return float(_asthma(treated, _reactivity(pollution, boy), boy).mean())
