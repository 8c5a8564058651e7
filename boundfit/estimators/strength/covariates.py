"""The Γ of measured covariates: what it would be if they had been the unmeasured confounder."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from boundfit.core.errors import NotEstimableError
from boundfit.data.study import Study
from boundfit.estimators.strength.confounders import ArmCoding
from boundfit.estimators.strength.extremes import spread
from boundfit.estimators.strength.log_linear import RatioModel, log_problem
from boundfit.estimators.strength.profiles import columns_by_variable, formula_profiles
from boundfit.models.features.extended import extended
from boundfit.models.features.search import STRICT
from boundfit.models.features.shapes import products
from boundfit.models.outcome.regression import censoring_weights, feature_search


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
        self.by_variable = columns_by_variable(study)
        self.arms, self.levels = ArmCoding(study.treatment).for_rows(study.rows.frame)

    def has_terms(self, name: Hashable) -> bool:
        """False for a column that enters only through an offset."""
        return len(self.by_variable[name]) > 0 or self.study.rows.frame[name].nunique() == 1

    def __call__(self, names: Sequence[Hashable]) -> float:
        study, observed = self.study, self.matrices.observed
        values = study.rows.frame[list(names)].drop_duplicates()
        if len(values) == 1:
            return 0.0
        profiles = formula_profiles(study, self.by_variable, values)
        treated = np.concatenate([self.by_variable[name] for name in study.treatment.names])
        shared = ~np.isin(profiles.columns, treated)
        by_arm = products(observed[:, profiles.columns[shared]], self.arms)
        compared = products(profiles.design[..., shared], self.levels[:, None, None, :])
        design = np.hstack([observed, self.arms, by_arm])
        added = design.shape[1] - by_arm.shape[1] + np.arange(by_arm.shape[1])
        profiles = replace(
            profiles,
            columns=np.append(profiles.columns, added),
            design=np.concatenate([profiles.design, compared], axis=-1),
        )
        model = RatioModel.fitted(study, design, self.matrices.offset, [profiles], self.censoring)
        if cause := model.why_undetermined():
            raise NotEstimableError(cause)
        return float(spread(model.log_ratios()).max())
