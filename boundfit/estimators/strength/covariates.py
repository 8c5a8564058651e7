"""The Γ of measured covariates: what it would be if they had been the unmeasured confounder."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from boundfit.core.errors import NotEstimableError
from boundfit.data.study import Study
from boundfit.estimators.strength.confounders import ArmCoding
from boundfit.estimators.strength.extremes import spread
from boundfit.estimators.strength.log_linear import RatioModel, log_problem
from boundfit.estimators.strength.profiles import Profiles, columns_by_variable, formula_profiles
from boundfit.models.basis import orthonormal_basis
from boundfit.models.features.extended import extended
from boundfit.models.features.search import STRICT
from boundfit.models.features.shapes import products
from boundfit.models.glm import GlmFit
from boundfit.models.outcome.regression import censoring_weights, feature_search
from boundfit.models.refit import widened


class CovariateStrength:
    """Called with some covariates, gives log Γ over the combinations of them that occur.

    The study's own terms are refitted with a log link, and the covariates' terms may differ
    between the arms. Unless they are stated, they gain the features that they clearly lack.
    """

    def __init__(self, study: Study) -> None:
        self.censoring = censoring_weights(study)
        if not study.stated:
            plain = study.formula.matrices(study.rows, study.treatment.settings[:1])
            problem = log_problem(study, plain.observed, plain.offset, self.censoring)
            # Each covariate's terms get their own effect in each arm below.
            features = feature_search(study).without(study.treatment.names).extend(problem, STRICT)
            study = replace(study, formula=extended(study.formula, features))
        self.study = study
        self.matrices = study.formula.matrices(study.rows, study.treatment.settings[:1])
        self.by_variable = columns_by_variable(study, self.matrices)
        arms, levels = ArmCoding(study.treatment).for_rows(study.rows.frame)
        # The covariates' own terms stand for one of the arms.
        both = np.vstack([arms, levels])
        others = orthonormal_basis(np.column_stack([np.ones(len(both)), both])).kept[1:] - 1
        self.every_arm, self.arms, self.levels = arms, arms[:, others], levels[:, others]

    def has_terms(self, name: Hashable) -> bool:
        """False for a column that enters only through an offset."""
        return len(self.by_variable[name]) > 0 or self.study.rows.frame[name].nunique() == 1

    def __call__(self, names: Sequence[Hashable]) -> float:
        study, observed = self.study, self.matrices.observed
        values = study.rows.frame[list(names)].drop_duplicates()
        if len(values) == 1:
            return 0.0
        profiles = self._profiles(values)
        treated = np.concatenate([self.by_variable[name] for name in study.treatment.names])
        shared = ~np.isin(profiles.columns, treated)
        by_arm = products(observed[:, profiles.columns[shared]], self.arms)
        compared = products(profiles.design[..., shared], self.levels[:, None, None, :])
        added = observed.shape[1] + self.every_arm.shape[1] + np.arange(by_arm.shape[1])
        profiles = replace(
            profiles,
            columns=np.append(profiles.columns, added),
            design=np.concatenate([profiles.design, compared], axis=-1),
        )
        if (fit := self._without_arms) is not None and (wider := widened(fit, by_arm)):
            model = RatioModel(study, wider, [profiles], self.censoring)
        else:
            design = np.hstack([observed, self.every_arm, by_arm])
            model = RatioModel.fitted(
                study, design, self.matrices.offset, [profiles], self.censoring
            )
        if cause := model.why_undetermined():
            raise NotEstimableError(cause)
        return float(spread(model.log_ratios()).max())

    def _profiles(self, values: pd.DataFrame) -> Profiles:
        """Columns that hold no other variable can be read off the rows that have these values."""
        study, sources = self.study, self.matrices.sources
        columns = np.unique(np.concatenate([self.by_variable[name] for name in values]))
        if (
            sources is None
            or study.formula.has_offset
            or any(sources[c] - {*values} for c in columns)
        ):
            return formula_profiles(study, self.by_variable, values)
        rows = self.matrices.observed[np.ix_(values.index, columns)]
        shape = len(study.treatment.settings), 1, *rows.shape
        return Profiles(values, (len(values),), columns, np.broadcast_to(rows - rows[0], shape))

    @cached_property
    def _without_arms(self) -> GlmFit | None:
        """The fit in which no covariate's effect differs between the arms, to start from."""
        design, offset = np.hstack([self.matrices.observed, self.every_arm]), self.matrices.offset
        problem = log_problem(self.study, design, offset, self.censoring)
        try:
            return problem.fit() if problem.design is design else None
        except NotEstimableError:
            return None
