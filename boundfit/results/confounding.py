"""The result of `confounding_bounds`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

import pandas as pd

from boundfit.errors import NotEstimableError
from boundfit.estimation.study import Study
from boundfit.estimation.tally import Standardised
from boundfit.results.bounded import EffectBounds


@dataclass(frozen=True, eq=False, repr=False)
class ConfoundingBounds(EffectBounds):
    """Bounds on a causal effect, estimated from data.

    It keeps the columns that it used, and so does its pickle. A pickle serves for workers and
    caches, but is not a lasting format: store `to_json` instead.

    Attributes
    ----------
    studies, fits
        The checked data and the standardised model, for each imputed data set.
    family, stated
        The `family=` argument, and whether it or a formula stated the model.
    """

    studies: Sequence[Study]
    fits: Sequence[Standardised]
    family: Any = None
    stated: bool = False

    @property
    def n(self) -> int:
        """The number of rows used."""
        return len(self.studies[0].rows.kept)

    @property
    def seed(self) -> int | None:
        """The seed that was given or drawn. Passing it again gives the same numbers."""
        return self.description.seed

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
        """
        from boundfit.analysis.benchmark import benchmark

        return benchmark(self, covariates, times=times)

    def report(self, path: str | PathLike[str] | None = None, *, format: str | None = None) -> str:
        """A self-contained report, with a paragraph for a paper and no row of the data.

        Parameters
        ----------
        path
            A file to write it to.
        format
            "html" or "markdown". By default it follows the file's extension, or is "html".

        Returns
        -------
        str
            The report's text.
        """
        from boundfit.display.report import report

        return report(self, path, format=format)

    def to_json(self, path: str | PathLike[str] | None = None) -> str:
        """The numbers and settings, with no row of the data, in a format that `from_json` reads.

        Parameters
        ----------
        path
            A file to write it to.

        Returns
        -------
        str
            The JSON text.
        """
        from boundfit.results.stored import to_json

        return to_json(self, path)
