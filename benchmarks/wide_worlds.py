"""Studies of any size with 20 numeric covariates. The seed draws the coefficients too."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.studies import oracle_difference

COVARIATES = [f"x{j}" for j in range(20)]


def _linear(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Normal covariates, for which main effects are right."""
    return z, z


def _curved(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Squares, waves, corners and products, beside lines."""
    bent = [np.minimum(z[:2] ** 2, 6), np.sin(2 * z[2:4]), np.abs(z[4:6]), z[6:8] * z[8:10]]
    return z, np.vstack([*bent, z[8:14]])


def _claims(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An age, skewed costs, counts of visits, and diagnoses from common to rare."""
    age, costs, visits = np.round(60 + 12 * z[:1]), np.exp(6 + z[1:4]), np.floor(np.exp(z[4:7]))
    diagnoses = z[7:] > np.linspace(0, 2, 13)[:, None]
    terms = [age, age > 65, z[1:4], np.minimum(visits, 4), diagnoses, diagnoses[:2] * z[0]]
    return np.vstack([age, costs, visits, diagnoses]), np.vstack(terms)


def _tangled(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Boxes, a ridge and a four-way term, which products of two or three cannot fit."""
    boxes = (z[:3] > 0.3) & (z[3:6] < 0.5) & (z[6:9] > -0.6) & (z[9:12] < 0.9)
    ridge = np.abs(z[12] + z[13] - z[14])
    return z, np.vstack([boxes, ridge, np.maximum(z[15], z[16]), np.tanh(z[16:].prod(axis=0))])


def _rippled(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Waves that cross two covariates, and leave no trace in either."""
    return z, np.vstack([np.sin(3 * (z[:2] + z[2:4])), np.sin(3 * z[4] * z[5]), z[6:8]])


def _woven(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A chequerboard, rings, hard bands across unlike scales, and a wave across a skewed cost."""
    x = np.vstack([z[:4], 50 + 10 * z[4], 3 * z[5], np.exp(z[6] / 2), z[7:]])
    board, rings = np.sin(2.5 * z[0]) * np.cos(3.5 * z[1]), np.cos(4 * np.hypot(z[2], z[3] - 0.5))
    bands = (z[4] - 0.6 * z[5]) % 1.4 < 0.5
    return x, np.vstack([board, rings, bands, np.sin(2 * z[6] - 3 * z[7]), z[8:10]])


def _knotted(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A parity of four, five conditions at once, a slab across six, and a wave across three."""
    x = np.vstack([z[:4], z[4:6] > -0.3, z[6:]])
    rule = (x[4] * x[5] > 0) & (z[6] < 0.8) & (z[7] > -1) & (z[8] < 0.4)
    slab = np.abs([1, -1, 0.5, 1, -0.7, 0.8] @ z[9:15]) < 1
    wave = np.cos(2 * z[15] + 1.5 * z[16] - 2 * z[17])
    return x, np.vstack([np.sign(z[:4].prod(axis=0)), rule, slab, wave, z[18:]])


def _folded(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A spiral, curved bands, a sawtooth in one subgroup, and a saturating product of four."""
    x = np.vstack([z[:6], z[6] > 0.2, np.round(40 + 9 * z[7]), z[8:]])
    spiral = np.sin(2 * np.arctan2(z[0], z[1]) + 3 * np.hypot(z[0], z[1]))
    bands, teeth = np.cos(3 * z[2] + z[3] ** 2), ((z[4] + 0.7 * z[5]) % 2 - 1) * x[6]
    product = np.arctan(2 * z[7] * z[8] * (z[9] - 0.5) * z[10])
    return x, np.vstack([spiral, bands, teeth, product, z[11:13]])


DESIGNS = {
    "linear": _linear,
    "curved": _curved,
    "claims": _claims,
    "tangled": _tangled,
    "rippled": _rippled,
    "woven": _woven,
    "knotted": _knotted,
    "folded": _folded,
}


class WideStudy(NamedTuple):
    """The rows, and the difference in the risk of `event` as the true models estimate it."""

    data: pd.DataFrame
    oracle: float


def draw_wide(design: str, rows: int, seed: int) -> WideStudy:
    rng = np.random.default_rng(seed)
    chosen, apart = rng.normal(size=(2, 40))
    normal = 0.4 * rng.normal(size=rows) + np.sqrt(0.84) * rng.normal(size=(20, rows))
    x, terms = DESIGNS[design](normal)
    terms = (terms - terms.mean(axis=1, keepdims=True)) / terms.std(axis=1, keepdims=True)

    def index(weights: np.ndarray) -> np.ndarray:
        values = weights[: len(terms)] @ terms
        return 0.8 * values / values.std()

    chance, eta = expit(index(chosen) - 0.3), index(chosen + 0.7 * apart) - 1.2
    a = rng.binomial(1, chance)
    data = pd.DataFrame(x.T, columns=COVARIATES).assign(
        a=a,
        event=rng.binomial(1, expit(eta + 0.4 * a)),
        weight=70 + 5 * eta + 2 * a + rng.normal(0, 8, rows),
    )
    return WideStudy(data, oracle_difference(a, data.event, chance, expit(eta), expit(eta + 0.4)))
