"""The result of `confounding_bounds`."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import pandas as pd

from boundfit.core.arguments import flag
from boundfit.core.errors import InputError, NotEstimableError
from boundfit.core.pages import PlotData
from boundfit.data.study import Study
from boundfit.inference.effects import Standardised
from boundfit.presentation.balance_tables import balance
from boundfit.presentation.risk_tables import risk
from boundfit.presentation.selection import MOST_SERIES
from boundfit.results import study_tables
from boundfit.results.benchmarks import benchmark, least_confounding
from boundfit.results.bounded import EffectBounds
from boundfit.results.curves import RiskCurves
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
    _rerun: Any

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

    def benchmark(
        self, covariates: Any = None, *, times: Any = 1, term: str | None = None
    ) -> pd.DataFrame:
        """How strong each covariate is on both edges, and the bounds under a confounder like it.

        Parameters
        ----------
        covariates
            Names of covariates, or a mapping from a label to a group of them. By default, each
            covariate by itself.
        times
            One or more multiples k: a confounder k times as strong as the covariate.
        term
            "ratio", "difference" or "mean". By default the ratio, if the outcome has one.

        Returns
        -------
        DataFrame
            One row for each covariate, multiple and comparison. After `covariate` and `times`:
            `covariate_gamma`, its strength on the scale of the fit's limit on the outcome, and
            `covariate_odds`, its Λ, each with `_low` and `_high` confidence limits; `gamma` and
            `treatment_odds` for that multiple; and the columns of `tidy` under those two limits.
        """
        return benchmark(self, self.studies, self.fits, covariates, times, term)

    def negative_control(
        self,
        outcome: Hashable,
        *,
        data: Any = None,
        event: Any = None,
        threshold: float | None = None,
        time: Any = None,
        horizon: Any = None,
        censored: Any = None,
        entry: Any = None,
        missing: str | None = None,
    ) -> pd.DataFrame:
        """The least confounding that explains the association with an outcome that has no effect.

        It takes the fit's treatment, covariates and design, and the default model.

        Parameters
        ----------
        outcome
            The column of an outcome that the treatment cannot affect.
        data
            The fit's frame, with that column. It is needed in R, and after pickling.
        event, threshold, time, horizon, censored, entry, missing
            As in `confounding_bounds`. Without `time`, it has the fit's follow-up and last horizon.

        Returns
        -------
        DataFrame
            After any `by` columns: `term`, `level`, `reference`, `estimate`, `conf_low` and
            `conf_high`; `gamma`, the least Γ for this outcome, or δ if it can be negative; and
            `treatment_odds`, the least Λ. Each has a `_conf` column that allows for sampling error.
        """
        if str(outcome) == self.description.outcome and event is None and threshold is None:
            raise InputError(
                f"{outcome!r} is the fit's own outcome.",
                "Name a column, or an event=, that the treatment cannot affect.",
            )
        coding = {"event": event, "threshold": threshold, "time": time, "horizon": horizon}
        coding |= {"outcome": outcome, "censored": censored, "entry": entry, "missing": missing}
        return least_confounding(self._rerun(data, **coding))

    def counts(self) -> pd.DataFrame:
        """Who was studied: one row for each subgroup and level, averaged over any imputations.

        Returns
        -------
        DataFrame
            After any `by` columns: `level`, `people` and, unless the outcome is measured, `events`.
            With follow-up, until the last horizon: any `competing` events, those `censored`, and
            `person_time`. Then `crude`, the unadjusted risk, mean or rate, which alone uses any
            weights. For a dose, a level has the people nearest to it.
        """
        if self._rerun.by_partition:
            raise NotEstimableError("A fit by partition keeps only a sample of its rows to count.")
        return study_tables.averaged([*map(study_tables.counts, self.studies)], "people")

    def balance(self, covariates: Any = None, *, data: Any = None) -> pd.DataFrame:
        """Each covariate's standardised difference between the arms, before and after weighting.

        The weights are those of the propensity scores and of any matching. An outcome model
        adjusts for what they leave.

        Parameters
        ----------
        covariates
            Any columns of the fit's frame. By default, its covariates.
        data
            That frame, for columns that the fit did not use. It is needed in R, and after pickling.

        Returns
        -------
        DataFrame
            After any `by` columns: `level`, `reference`, `covariate`, its `value` if it has labels
            or two values, `before` and `after`. Both are over the deviation before: the target
            arm's, or the root mean square of the two.
        """
        tables = []
        for at, (study, fit) in enumerate(zip(self.studies, self.fits, strict=True)):
            columns = self._rerun.columns(study, at, covariates, data)
            tables.append(study_tables.balance(study, fit.diagnostics._row_weights, columns))
        return study_tables.averaged(tables, "before")

    def time_lost(self, horizon: Any = None, *, survival: bool = False) -> EffectBounds:
        """The mean time lost to the event by a horizon, which is the area under the risk curve.

        Parameters
        ----------
        horizon
            A number in the units of the fit's times, up to its last; by default, that one.
        survival
            Give the restricted mean survival time instead: the horizon less the time lost.

        Returns
        -------
        EffectBounds
            It prints, and has `tidy`, `sensitivity`, `tipping_point`, `plot` and `report`.
        """
        return self._curves().time_lost(horizon, flag(survival, "survival"))

    def confidence_band(self) -> pd.DataFrame:
        """The table, with confidence limits that hold at all of its times at once.

        Returns
        -------
        DataFrame
            As `tidy`. Each subgroup, method, term and level has its own band.
        """
        return self._curves().band()

    def _curves(self) -> RiskCurves:
        if self.fits[0].curves is None:
            raise InputError(
                "This fit has no risk curves.",
                "They need time=, a treatment with levels, no family=, and a limit that was not "
                "estimated or elicited for one time.",
            )
        return RiskCurves(self, self.studies[0], self.fits)

    def _plots(self) -> dict[str, Callable[..., PlotData]]:
        plots = super()._plots() | {"balance": partial(balance, self)}
        if self.fits[0].curves is None:
            return plots
        curves = {"risk": partial(risk, self._curves())}
        one_picture = len(self.description.groups) == len(self.description.times)
        return (
            curves | plots
            if one_picture and len(self.description.levels) <= MOST_SERIES
            else plots | curves
        )

    def _withheld_benchmarks(self) -> list[str]:
        return covariates_with_small_cells(self.studies[0])
