"""The outcome model as statsmodels reports it, fitted only when a user asks to see it."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.designs import Matrix, as_dense
from boundfit.core.parallel import WARNING_FILTERS
from boundfit.data.formula import check_size
from boundfit.data.study import Study
from boundfit.models.basis import orthonormal_basis
from boundfit.models.outcome.regression import OutcomeModel, Scale


@dataclass(frozen=True)
class ReportedFit:
    """Called, gives the statsmodels result, on the user's own rows in their order."""

    study: Study
    scale: Scale
    names: list[str]
    design: Matrix
    offset: Array
    censoring: Array | None

    @classmethod
    def of(cls, model: OutcomeModel) -> "ReportedFit":
        matrices, censoring = model.matrices, model.censoring
        offset = matrices.offset + model.study.rows.extras.get("offset", 0.0)
        weights = None if censoring is None else censoring.at_estimate
        return cls(model.study, model.scale, matrices.names, matrices.observed, offset, weights)

    def __call__(self) -> Any:
        from statsmodels.genmod.generalized_linear_model import GLM
        from statsmodels.tools.sm_exceptions import ModelWarning

        rows, family = self.study.rows, self.scale.family
        known = self.study.known[rows.merged_into]
        used = rows.merged_into[known]
        frequency = None if rows.given_frequency is None else rows.given_frequency[known]
        weights = rows.sampling.weight * (1 if self.censoring is None else self.censoring)
        options: dict[str, Any] = {}
        if rows.sampling.cluster is not None or np.ptp(weights) > 0:
            # statsmodels' sandwich is not specified for frequencies, so it gets repeated rows.
            if frequency is not None:
                used, frequency = np.repeat(used, frequency.astype(int)), None
            options["cov_type"] = "HC0"
            if rows.sampling.cluster is not None:
                options = {
                    "cov_type": "cluster",
                    "cov_kwds": {"groups": rows.sampling.cluster[used]},
                }
        elif family.name in ("poisson", "binomial") and self.study.outcome.kind != "binary":
            options["scale"] = "X2"
        check_size(*self.design.shape)
        design = as_dense(self.design)
        kept = orthonormal_basis(design[self.study.known]).kept
        y = (self.study.y[used] - self.scale.origin) / self.scale.span
        with WARNING_FILTERS.held(), np.errstate(all="ignore"):
            # Separation is in the summary already, and weights are meant to be used so.
            warnings.simplefilter("ignore", ModelWarning)
            return GLM(
                pd.Series(y, name=str(self.study.outcome.name)),
                pd.DataFrame(design[np.ix_(used, kept)], columns=np.array(self.names)[kept]),
                family=family.for_statsmodels(),
                offset=self.offset[used] if self.offset.any() else None,
                freq_weights=frequency,
                var_weights=weights[used] / weights[used].mean(),
            ).fit(wls_method="qr", **options)
