"""The result of `confounding_bounds`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from boundfit.core.errors import NotEstimableError
from boundfit.data.study import Study
from boundfit.inference.effects import Standardised
from boundfit.results.benchmarks import benchmark
from boundfit.results.bounded import EffectBounds
from boundfit.results.withholding import covariates_with_small_cells


@dataclass(frozen=True, eq=False, repr=False)
class ConfoundingBounds(EffectBounds):
    """Bounds on a causal effect, estimated from data.

    It keeps the columns that it used, and so does its pickle. A pickle serves for workers and
    caches, but is not a lasting format: store `to_json` instead.

    Attributes
    ----------
    studies, fits
        The checked data and the standardised model, for each imputed data set.
    """

    studies: Sequence[Study]
    fits: Sequence[Standardised]

    @cached_property
    def model(self) -> Any:
        """A regression's statsmodels result, or a table of learners; a list for imputations."""
        models = [fit.reported() for fit in self.fits]
        return models if len(models) > 1 else models[0]

    @property
    def diagnostics(self) -> Any:
        """The overlap, the effective sample sizes and the losses, and any doubts."""
        return self.fits[0].diagnostics

    @property
    def doubts(self) -> tuple[str, ...]:
        """How the model failed its checks. With any, no confident conclusion is drawn."""
        try:
            found = self.diagnostics.doubts
        except NotEstimableError as error:
            found = (f"The model could not be checked. {error}",)
        return tuple(dict.fromkeys([*self.description.doubts, *found]))

    def benchmark(self, covariates: Any = None, *, times: Any = 1) -> pd.DataFrame:
        """The Γ of each measured covariate, and the bounds under a confounder like it.

        Parameters
        ----------
        covariates
            Names of covariates, or a mapping from a label to a group of them. By default, each
            covariate by itself.
        times
            One or more multiples k: a confounder k times as strong as the covariate.

        Returns
        -------
        DataFrame
            `covariate`, `times`, `covariate_gamma` and `gamma`, then the columns of `tidy` at that
            `gamma`, which is taken as known.
        """
        return benchmark(self, self.studies, covariates, times)

    def _withheld_benchmarks(self) -> list[str]:
        return covariates_with_small_cells(self.studies[0])
