"""Sums in groups, in the form that the bounds need.

A piece is one treatment (x, k) for a run of people with like predictions, in groups of one size.
The treatment that people really had is a further piece, which moves from the bounded sum to the
known one.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from boundfit.core.arrays import Array
from boundfit.estimators.interference.group_terms import EffectTerms, SizeClass
from boundfit.inference.binning import assign_bins
from boundfit.limits.inequalities import Arm


@dataclass(frozen=True)
class GroupPieces:
    """Sums over them are (mass then total, piece, replicate).

    Attributes
    ----------
    classes
        Each size's people in the order of their runs, and each one's run.
    received
        For each person, the piece of the treatment that they had; None if nothing is bounded.
    weights, column
        The parts of w as (2, quantities, columns), and each piece's column.
    known
        Which pieces are for a treatment received.
    """

    classes: list[tuple[SizeClass, Array]]
    received: Array | None
    weights: Array
    column: Array
    known: Array

    @classmethod
    def of(cls, terms: EffectTerms, runs: Array, with_received: bool) -> "GroupPieces":
        classes, columns, width = [], [], 0
        for size in terms.classes:
            rows = size.rows[np.argsort(runs[size.rows], kind="stable")]
            run = np.unique(runs[rows], return_inverse=True)[1]
            classes.append((replace(size, rows=rows), run))
            columns.append(np.repeat(width + np.arange(len(size.own)), run[-1] + 1))
            width += len(size.own)
        received, span = None, runs.max() + 1
        if with_received:
            pairs, received = np.unique(terms.received * span + runs, return_inverse=True)
            columns.append(width + pairs // span)
        weights = np.concatenate([*(s.weights for s in terms.classes), terms.received_weights], -1)
        column = np.concatenate(columns)
        return cls(classes, received, weights, column, column >= width)

    def totals(self, sums: Array) -> Array:
        """Each quantity with no confounding, as (quantity, replicate)."""
        by_column = np.zeros((self.weights.shape[-1], sums.shape[-1]))
        np.add.at(by_column, self.column[~self.known], sums[1, ~self.known])
        return (self.weights[0] - self.weights[1]) @ by_column

    def signed(self, part: int, quantity: int) -> Array:
        """Each piece's weight in the bounded sum."""
        return self.weights[part, quantity, self.column] * np.where(self.known, -1, 1)

    def arm(self, sums: Array, part: int, quantity: int) -> Arm:
        weights, (mass, total) = self.signed(part, quantity), sums[..., 0]
        own, used = -(weights * total) @ self.known, (weights != 0) & (mass > 0)
        weights, mass, total = (values[None, used] for values in (weights, mass, total))
        return Arm(np.array([own]), weights * mass, (total / mass)[0], weights * total)


@dataclass(frozen=True)
class PieceBins:
    """Called with the pieces' sums, gives each arm's by bin, with the known sum first."""

    adder: Any
    fitted: Array
    quantities: int

    @classmethod
    def of(cls, pieces: GroupPieces, sums: Array, quantities: int, bins: int) -> "PieceBins":
        mass, total = sums[..., 0]
        slot = assign_bins(total / np.maximum(mass, 1e-300), bins)
        fitted = np.bincount(slot, total, bins) / np.maximum(np.bincount(slot, mass, bins), 1e-300)
        places, blocks = (1 + slot, np.arange(len(slot))), []
        for part, quantity in np.ndindex(2, quantities):
            weights = pieces.signed(part, quantity)
            block = sparse.csr_array((weights, places), (bins + 1, len(slot)))
            blocks += [sparse.csr_array(-(weights * pieces.known)[None]), block[1:]]
        return cls(sparse.vstack(blocks, format="csr"), fitted, quantities)

    @property
    def size(self) -> int:
        return 2 * self.adder.shape[0]

    def __call__(self, sums: Array) -> Array:
        return np.vstack([self.adder @ part for part in sums])

    def arm(self, binned: Array, part: int, quantity: int) -> Arm:
        shape = 2, 2, self.quantities, len(self.fitted) + 1, binned.shape[1]
        mass, total = binned.reshape(shape)[:, part, quantity]
        return Arm(total[0], mass[1:].T, self.fitted, total[1:].T)
