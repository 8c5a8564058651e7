"""Replicates without refitting, where the data are so many that refitting changes nothing.

A replicate is then its first-order term, Σ (w*ᵢ − wᵢ) uᵢ, which is close to normal. So replicates
are drawn from the covariance of the u's, in one pass over the rows. They come in opposite pairs
with exactly that covariance, so that a few hundred leave no Monte Carlo error to speak of.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag, lapack, solve_triangular

from boundfit.core.arrays import Array
from boundfit.core.designs import Matrix, SparseDesign, as_dense, dense_part, with_columns
from boundfit.data.sampling import Sampling
from boundfit.inference.resampling import Inference
from boundfit.inference.small_samples import Correction
from boundfit.models.glm import GlmFit, absorbed_in

# The criterion, which benchmarks/linearised.py tests from both sides.
FEWEST_PEOPLE, FEWEST_IN_SUBGROUP = 2000, 1000
FEWEST_DF = 100
MOST_SKEWNESS = 0.1
MOST_INFLATION = 1.03
FEWEST_EVENTS, EVENTS_PER_COLUMN = 1000, 20
# A covariance of more sums than this, in one subgroup, costs more to factor than it saves.
MOST_SUMS = 2500
_FEWEST_PAIRS = 200


def near_linear(
    sampling: Sampling,
    corrections: Iterable[Correction],
    fits: Iterable[GlmFit] = (),
    subgroup: Array | None = None,
) -> bool:
    """Whether no few units carry any estimate, and each fit has events enough for its columns.

    `subgroup` is each row's, or −1 if the target lacks it.
    """
    sizes = None if subgroup is None else np.bincount(subgroup + 1, sampling.frequency)[1:]
    return (
        sampling.frequency.sum() >= FEWEST_PEOPLE
        and (sizes is None or sizes.min() >= FEWEST_IN_SUBGROUP)
        and all(is_slight(correction, sampling.inflation) for correction in corrections)
        and all(_has_events_enough(fit, sampling) for fit in fits)
    )


def is_slight(correction: Correction, inflation: float = 1.0) -> bool:
    """`inflation` is the design's own."""
    return (
        correction.df >= FEWEST_DF
        and abs(correction.skewness) <= MOST_SKEWNESS
        and correction.inflation <= MOST_INFLATION * inflation
    )


def events_needed(design: Matrix) -> int:
    """A factor's levels bend a mean over them all very little, so only their leverage counts."""
    return FEWEST_EVENTS + EVENTS_PER_COLUMN * (design.shape[1] - absorbed_in(design))


def _has_events_enough(fit: GlmFit, sampling: Sampling) -> bool:
    return fit.family.events(fit.y, sampling.frequency[fit.active]) >= events_needed(fit.design)


@dataclass(frozen=True)
class FirstOrder:
    """How some sums move with each row's weight: by `columns @ slopes.T`, as (rows, sums)."""

    columns: Matrix
    slopes: Any

    @classmethod
    def of(cls, direct: Any, scores: Matrix, slopes: Array) -> "FirstOrder":
        """A row's own sparse terms in the sums; and its scores, in which the sums have `slopes`."""
        whole = with_own_terms(slopes)
        return cls(cls.beside_scores(direct, scores), whole)

    def after(self, direct: Any) -> "FirstOrder":
        """With some further sums first, in which the rows have these sparse terms."""
        own = sparse.eye_array(direct.shape[1])
        slopes = sparse.block_diag([own, self.slopes], format="csr")
        return FirstOrder(self.beside_scores(direct, self.columns), slopes)

    @staticmethod
    def beside_scores(direct: Any, scores: Matrix) -> SparseDesign:
        dense, first = dense_part(scores)
        return SparseDesign(
            sparse.hstack([direct, scores.sparse], "csr") if first else direct, dense
        )


def with_own_terms(slopes: Array) -> sparse.csr_array:
    return sparse.hstack([sparse.eye_array(len(slopes), format="csr"), sparse.csr_array(slopes)])


def deviations(
    terms: FirstOrder, sampling: Sampling, inference: Inference, subgroups: Array | None = None
) -> Array:
    """Each replicate less the estimate, as (replicates, sums).

    They follow any that were drawn `earlier` from the same rows, as shared weights would.
    """
    if inference.earlier is None:
        return draw_by_subgroup(
            sampling.covariance(terms.columns), terms.slopes, inference, subgroups
        )
    other, drawn = inference.earlier
    covariance = sampling.covariance(with_columns(terms.columns, [other.columns]))

    def given_earlier(slopes: Array) -> Array:
        joint, size = covariance(block_diag(slopes, other.slopes)), len(slopes)
        along = joint[:size, size:] @ np.linalg.pinv(joint[size:, size:], 1e-10, hermitian=True)
        rest = joint[:size, :size] - along @ joint[size:, :size]
        return drawn @ along.T + normal_draws(rest, inference)

    return _by_subgroup(given_earlier, terms.slopes, subgroups)


def draw_by_subgroup(
    covariance: Callable[[Array], Array], slopes: Any, inference: Inference, subgroups: Array | None
) -> Array:
    return _by_subgroup(lambda own: normal_draws(covariance(own), inference), slopes, subgroups)


def _by_subgroup(draw: Callable[[Array], Array], slopes: Any, subgroups: Array | None) -> Array:
    """`subgroups` holds each sum's. No interval spans two, so each is drawn by itself."""
    if subgroups is None:
        return draw(as_dense(slopes))
    order = np.argsort(subgroups.ravel(), kind="stable")
    blocks = order.reshape(subgroups.max() + 1, -1)
    return np.hstack([draw(as_dense(slopes[block])) for block in blocks])[:, np.argsort(order)]


def normal_draws(covariance: Array, inference: Inference) -> Array:
    """As many as match the covariance, or `n_boot` where their percentiles will be used."""
    scale = np.sqrt(np.maximum(np.diag(covariance), 0))
    scale[scale == 0] = 1
    factor, order, rank, _ = lapack.dpstrf(covariance / scale / scale[:, None], tol=1e-14)
    root = np.triu(factor)[:rank, np.argsort(order)] * scale
    pairs = max(_FEWEST_PAIRS, len(scale) + len(scale) // 8)
    if inference.tails:
        pairs = -(-inference.n_boot // 2)
    key = inference.seed, 2, inference.stream, inference.earlier is None
    normal = np.random.default_rng(key).standard_normal((pairs, rank))
    if rank < pairs:
        spread = np.linalg.cholesky(normal.T @ normal / (pairs - 0.5))
        root = solve_triangular(spread, root, lower=True, trans="T")
    drawn = normal @ root
    return np.vstack([drawn, -drawn])[: inference.n_boot if inference.tails else None]
