"""The log-linear model whose largest ratio of means is Γ.

An odds ratio is not Γ, so the link is always the log, whatever the study's own family. The
quasi-Poisson equations need only the mean to be right, so they suit events and measurements too.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from boundfit.core.arrays import Array
from boundfit.core.errors import listed
from boundfit.core.families import FAMILIES
from boundfit.data.columns import plain
from boundfit.data.study import Study
from boundfit.estimators.strength.profiles import Profiles
from boundfit.models.censoring import CensoringWeights
from boundfit.models.features.search import Problem
from boundfit.models.glm import GlmFit
from boundfit.models.outcome.regression import choose_scale
from boundfit.models.refit import Refitter

_MOST_NAMED_VALUES = 100


@dataclass(frozen=True)
class RatioModel:
    """A fit, and the profiles at which it is compared. Their effects add on the log scale."""

    study: Study
    fit: GlmFit
    profiles: Sequence[Profiles]
    censoring: CensoringWeights | None

    @classmethod
    def fitted(
        cls,
        study: Study,
        design: Array,
        offset: Array,
        profiles: Sequence[Profiles],
        censoring: CensoringWeights | None,
    ) -> "RatioModel":
        """`offset` is the formula's, on the scale of the study's family."""
        return cls(study, log_problem(study, design, offset, censoring).fit(), profiles, censoring)

    def log_ratios(self) -> list[Array]:
        """For each set of profiles, the log mean less the reference's: (arm, context, profile)."""
        return [p.design @ self.fit.coefficients[p.columns] + p.offset for p in self.profiles]

    def why_undetermined(self) -> str | None:
        """A phrase for the first ratio that the data leave open or make infinite."""
        null = np.abs(self.fit.basis.null) * self.fit.basis.scale[:, None]
        for profiles in self.profiles:
            if null[profiles.columns].sum() < 1e-9:
                continue
            for level, design in enumerate(profiles.design):
                rows = np.zeros((design[..., 0].size, len(self.fit.coefficients)))
                rows[:, profiles.columns] = design.reshape(len(rows), -1)
                if self.fit.basis.outside(rows).nnz:
                    return self._cause(profiles, level)
        return None

    def _cause(self, profiles: Profiles, level: int) -> str:
        study = self.study
        dose = any(study.treatment.continuous)
        in_arm = study.known & (dose | (study.arm == level))
        where = "" if dose else f"{study.treatment.describe(level)} and "
        for name in profiles.values:
            column, values = study.rows.frame[name], profiles.values[name].unique()
            for value in values if column.nunique() <= min(len(values), _MOST_NAMED_VALUES) else ():
                cell = in_arm & (column == value).to_numpy()
                who = f"{where}{name} = {plain(value)}"
                if not cell.any():
                    return f"nobody has {who}"
                if not study.y[cell].any():
                    people = int(study.rows.sampling.frequency @ cell)
                    what = "the event" if study.outcome.kind == "binary" else "an outcome above 0"
                    return (
                        f"of the {people:,} with {who}, nobody has {what}, so a ratio is infinite"
                    )
        return (
            f"the effect of {listed(profiles.values.columns)} at {study.treatment.describe(level)} "
            "cannot be told from those of the other terms, or rests on a group with no events"
        )

    def refitter(self) -> Callable[[Array], Array]:
        """From (rows, replicates) weights to (replicates, coefficients) changes in the fit."""
        refit = Refitter(self.fit, self.study.rows.sampling.frequency)
        censoring, transform = self.censoring, self.fit.transform

        def changes(weights: Array) -> Array:
            return (transform @ refit(weights * censoring(weights) if censoring else weights)).T

        return changes


def log_problem(
    study: Study, design: Array, offset: Array, censoring: CensoringWeights | None
) -> Problem:
    offset = offset + study.rows.extras.get("offset", 0.0)
    if offset.any() and not has_log_link(study):
        design, offset = np.column_stack([design, offset]), np.zeros_like(offset)
    sampling = study.rows.sampling
    weights = sampling.row_weights * (1 if censoring is None else censoring.at_estimate)
    return Problem(design, study.y, weights, FAMILIES["poisson"], sampling, offset)


def has_log_link(study: Study) -> bool:
    probe = np.array([0.25, 0.5])
    return np.allclose(
        choose_scale(study.outcome, study.y, study.family).family.link(probe), np.log(probe)
    )
