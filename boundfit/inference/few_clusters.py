"""Bell and McCaffrey's correction of a variance that rests on few, or unequal, groups.

A fit is drawn towards each group's own outcomes, so residuals understate the variance. With H_g
the group's part of the Hessian (whose total is I), its score is scaled by (I − H_g)^(−1/2). The
degrees of freedom are Satterthwaite's, for independent residuals.
"""

from collections.abc import Sequence

import numpy as np

from boundfit.core.arrays import Array, group_sums
from boundfit.core.errors import NotEstimableError
from boundfit.data.sampling import Sampling
from boundfit.inference.small_samples import Correction
from boundfit.models.glm import GlmFit

# Below this total leverage, scaling a group's score would change it by under half a percent.
_LIGHT = 0.01


class _GroupScores:
    def __init__(self, fit: GlmFit, groups: Array) -> None:
        self.groups = groups
        self.design = np.zeros((len(groups), fit.design.shape[1]))
        scores = np.zeros_like(self.design)
        curvature, residual = fit.weights * fit.curvature, fit.weights * fit.residual
        self.design[fit.active] = fit.design * np.sqrt(curvature)[:, None]
        scores[fit.active] = fit.design * residual[:, None]
        self.scores = group_sums(groups, scores)
        self.heavy = np.flatnonzero(np.bincount(groups, (self.design**2).sum(axis=1)) > _LIGHT)
        order = np.argsort(groups, kind="stable")
        starts = np.searchsorted(groups[order], [self.heavy, self.heavy + 1]).T
        members = (self.design[order[start:end]] for start, end in starts)
        self.stretches = [_stretch(rows) for rows in members]

    def parts(self, gradient: Array) -> tuple[Array, Array, Array]:
        """Each group's corrected influence; its variance; and what the fit takes from it."""
        directions = np.tile(gradient, (len(self.scores), 1))
        for group, (axes, extra) in zip(self.heavy, self.stretches, strict=True):
            directions[group] += (extra * (axes @ gradient)) @ axes
        loadings = np.einsum("ij,ij->i", self.design, directions[self.groups])
        return (
            np.einsum("ij,ij->i", self.scores, directions),
            np.bincount(self.groups, loadings**2),
            group_sums(self.groups, self.design, loadings),
        )


def _stretch(rows: Array) -> tuple[Array, Array]:
    """(I − H_g)^(−1/2) − I, as axes and what it adds along each."""
    _, lengths, axes = np.linalg.svd(rows, full_matrices=False)
    left = 1 - lengths**2
    # A direction that only this group informs has no residual to scale.
    return axes, np.where(left > 1e-8, np.maximum(left, 1e-8) ** -0.5, 0) - 1


def correct_for_few_clusters(
    fits: Sequence[GlmFit], sampling: Sampling, gradients: Array, shifts: Array
) -> list[Correction]:
    """For each estimate with a row in `gradients`, given the replicates' `shifts` from the fits.

    Both are in the fits' own coordinates, one fit after another.
    """
    variances, dfs = corrected_variances(fits, np.asarray(sampling.cluster), gradients)
    shortfall = variances / np.maximum((gradients @ shifts).var(axis=1, ddof=1), 1e-300)
    return list(map(Correction, np.sqrt(np.maximum(shortfall, 1)), np.minimum(dfs, sampling.df)))


def corrected_variances(
    fits: Sequence[GlmFit], groups: Array, gradients: Array
) -> tuple[Array, Array]:
    """Each estimate's variance, and its degrees of freedom."""
    models = [_GroupScores(fit, groups) for fit in fits]
    ends = np.cumsum([fit.design.shape[1] for fit in fits])[:-1]
    variances, dfs = np.zeros(len(gradients)), np.ones(len(gradients))
    for index in np.flatnonzero(gradients.any(axis=1)):
        length = np.linalg.norm(gradients[index])
        slopes = np.split(gradients[index] / length, ends)
        influences, owns, takens = zip(*map(_GroupScores.parts, models, slopes), strict=True)
        own, taken = sum(owns), np.hstack(takens)
        kept = own - (taken**2).sum(axis=1)
        squares = (kept**2 - (own - kept) ** 2).sum() + ((taken.T @ taken) ** 2).sum()
        # The residuals show all of the variance, except in directions that one group alone informs.
        if not kept.sum() > 0.5:
            raise NotEstimableError(
                "The effects' sampling error is not estimable: they rest on a pattern of "
                "treatments or covariates that only one group has. Use fewer terms, as with "
                "interaction=False, or n_boot=0 for estimates without intervals."
            )
        variances[index] = length**2 * np.sum(sum(influences) ** 2) / kept.sum()
        dfs[index] = max(kept.sum() ** 2 / max(squares, 1e-300), 1)
    return variances, dfs
