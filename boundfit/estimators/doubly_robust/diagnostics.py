"""What a reviewer asks of a learner: overlap, effective sample sizes, and out-of-fold losses."""

import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.text import number, paragraph, table
from boundfit.data.study import Study
from boundfit.estimators.doubly_robust.crossfit import CrossFit
from boundfit.estimators.doubly_robust.positivity import Weighting
from boundfit.estimators.doubly_robust.scores import Pieces
from boundfit.models.learners.builtin import Named

_OVERLAP_BINS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Diagnostics:
    """Checks of a fit: its overlap, its losses, and for a stated model what it lacks.

    Attributes
    ----------
    overlap
        Binned propensities, with the columns `level` (whose propensity), `arm` (the level that the
        people took), `low`, `high`, and `share` (of that arm's weight). For a dose, the arms are
        the people who are nearest to each of up to five levels.
    doubts
        Sentences that say why the fit supports no confident conclusion; empty if it does.
    out_of_fold
        Whether the predictions were cross-fitted.
    """

    overlap: pd.DataFrame
    doubts: tuple[str, ...]
    out_of_fold: bool
    _weights: pd.DataFrame
    _plain_losses: Callable[[], pd.DataFrame]
    _row_weights: Array
    _counted: str = "people"

    @cached_property
    def _table(self) -> pd.DataFrame:
        return self._weights.join(self._plain_losses().add_suffix("_regression"))

    def tidy(self) -> pd.DataFrame:
        """One row for each level. The first call fits the plain regressions.

        Returns
        -------
        pandas.DataFrame
            `people` took the `level`, and count as `effective_size` once weighted; the heaviest
            has the share `largest_weight`. `propensity_min` and `propensity_max` are among them,
            and `raised` is how many propensities were too small to use. `unmatched` is the share
            of the target below their propensities. `outcome_loss` is their mean squared error,
            and `propensity_loss` everybody's log loss for taking the level; each has a column
            beside it, ending in `_regression`, for a main-effects regression on the same folds.
            For a table of counts, `people` and `effective_size` are in units of person-time.
        """
        return self._table.copy()

    def __repr__(self) -> str:
        return summary(self._table, self.doubts, self.out_of_fold, self._counted)


def diagnose(
    study: Study,
    job: CrossFit,
    pieces: Pieces,
    weightings: list[Weighting],
    doubts: tuple[str, ...],
) -> tuple[Diagnostics, pd.DataFrame]:
    """The diagnostics, and their columns that need no further fit."""
    table = pd.DataFrame([_weights(study, job, pieces, each) for each in weightings])
    table = table.join(_losses(study, job, pieces))
    overlap = pd.DataFrame(
        _overlap(study, pieces), columns=["level", "arm", "low", "high", "share"]
    )
    folded = job.splits[0].count > 1
    weights = np.sum([pieces.weights(study, each) for each in weightings], axis=0)
    shown, counted = _as_users_count(study, table)
    losses = _PlainLosses(study, job)
    return Diagnostics(overlap, doubts, folded, shown, losses, weights, counted), table


def _as_users_count(study: Study, table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """A table of counts is fitted as short stretches of time, whose number means nothing."""
    rows, given = study.rows, len(study.rows.kept)
    if not study.outcome.per or len(rows.frame) <= given:
        return table, "people"
    time = rows.extras["person_time"][:given]
    times = np.array([time @ (study.arm[:given] == level) for level in range(len(table))])
    effective = table["effective_size"] * times / table["people"]
    return table.assign(people=times, effective_size=effective), "units of person-time"


def _weights(
    study: Study, job: CrossFit, pieces: Pieces, weighting: Weighting
) -> dict[str, object]:
    level, frequency = weighting.level, study.rows.sampling.frequency
    took = study.arm == level
    own = pieces.propensity[took[pieces.row], level]
    each = pieces.weights(study, weighting) / frequency
    each = each / (frequency @ each)
    return {
        "level": job.labels[level],
        "people": int(frequency @ took),
        "effective_size": 1 / (frequency @ each**2),
        "largest_weight": each.max(),
        "propensity_min": own.min(),
        "propensity_max": own.max(),
        "raised": int(np.ceil(weighting.raised - 1e-9)),
        "unmatched": weighting.unmatched,
    }


def _losses(study: Study, job: CrossFit, pieces: Pieces) -> pd.DataFrame:
    weights = study.rows.sampling.row_weights[pieces.row] * pieces.share
    losses = []
    for level in range(len(job.labels)):
        took, chance = study.arm[pieces.row] == level, pieces.propensity[:, level]
        errors = (study.y[pieces.row] - pieces.outcome[:, level]) ** 2
        surprise = -np.log(np.maximum(np.where(took, chance, 1 - chance), 1e-15))
        known = weights * took * job.censoring[pieces.row]
        losses.append((np.average(errors, weights=known), np.average(surprise, weights=weights)))
    return pd.DataFrame(losses, columns=["outcome_loss", "propensity_loss"])


@dataclass(frozen=True)
class _PlainLosses:
    study: Study
    job: CrossFit

    def __call__(self) -> pd.DataFrame:
        plain = Named("linear")
        job = replace(
            self.job,
            outcome_learner=plain,
            propensity_learner=plain,
            pooled=True,
            target=None,
            scores=None,
        )
        return _losses(self.study, job, Pieces.of(self.study, job.predictions()))


def _overlap(study: Study, pieces: Pieces) -> Iterator[tuple[object, ...]]:
    labels, arm = study.treatment.labels, study.arm[pieces.row]
    weights: Array = study.rows.sampling.row_weights[pieces.row] * pieces.share * (arm >= 0)
    for level, label in enumerate(labels):
        chance = pieces.propensity[:, level]
        # Bins from 0 to 1 would put all of a rare level's propensities in the first.
        top = next(top for top in (0.05, 0.1, 0.2, 0.5, np.inf) if chance.max() <= top)
        edges = np.linspace(0, min(top, 1), _OVERLAP_BINS + 1)
        slots = np.maximum(arm, 0) * _OVERLAP_BINS + np.searchsorted(edges[1:-1], chance, "right")
        sums = np.bincount(slots, weights, len(labels) * _OVERLAP_BINS).reshape(len(labels), -1)
        for taken, shares in zip(labels, sums / sums.sum(axis=1, keepdims=True), strict=True):
            for low, high, share in zip(edges[:-1], edges[1:], shares, strict=True):
                yield label, taken, low, high, share


def overlap_note(study: Study, table: pd.DataFrame) -> str:
    """About the arm that weighting costs most."""
    table, counted = _as_users_count(study, table)
    level = int((table["effective_size"] / table["people"]).argmin())
    worst = table.iloc[level]
    least = table["propensity_min"].min()
    return (
        f"The smallest propensity for a treatment taken is {least:#.2g}. "
        f"Once weighted, the {worst['people']:,.0f} {counted} with "
        f"{study.treatment.describe(level)} count as {worst['effective_size']:,.0f}; "
        "see .diagnostics."
    )


def cautions(
    study: Study, table: pd.DataFrame, weightings: list[Weighting], unmatched: float
) -> Iterator[str]:
    """Signs of poor overlap, such as more than this share `unmatched`, which merit a warning."""
    population = study.population
    wanted = (population.outside or study.rows).sampling.frequency @ population.member
    for weighting, row in zip(weightings, table.itertuples(), strict=True):
        setting = study.treatment.describe(weighting.level)
        if row.raised:
            yield (
                f"For {row.raised:,} of the people with {setting}, the learned propensity was too "
                f"near 0 to use, and was raised to {weighting.floor:#.2g}."
            )
        if population.target == "overlap":
            continue
        if row.people >= 50 and row.effective_size < min(row.people / 10, 100):
            yield (
                f"Overlap is poor: one of the {row.people:,} people with {setting} carries "
                f"{row.largest_weight:.0%} of their weight, so the interval may be unreliable."
            )
        elif row.unmatched > max(unmatched, 10 / row.people, 50 / wanted):
            yield (
                f"Overlap is poor: for {row.unmatched:.0%} of the target, almost nobody with "
                f"{setting} is alike, so the estimate extrapolates beyond the data."
            )


_LONGEST_LABEL = 22


def summary(tidy: pd.DataFrame, doubts: tuple[str, ...], out_of_fold: bool, counted: str) -> str:
    rows = tidy.to_dict("records")
    overlap = [
        ["Overlap", counted.split()[-1], "effective", "heaviest", "propensities"],
        *(_overlap_line(row) for row in rows),
    ]
    losses = [
        [
            "Out-of-fold loss" if out_of_fold else "In-sample loss",
            "outcome",
            "regression",
            "treatment",
            "regression",
        ],
        *(_loss_line(row) for row in rows),
    ]
    legend = (
        f"Effective is the number of unweighted {counted} that would be as informative; heaviest "
        "is the largest share of the arm's weight; propensities are for the level taken. Losses "
        "are squared error for the outcome and log loss for the treatment, each beside a "
        "main-effects regression's on the same rows. Lower is better."
    )
    raised = int(tidy["raised"].sum())
    verdicts = [f"Propensities too near 0 to use, and raised: {raised:,}."] if raised else []
    for name, loss in {"outcome": "outcome_loss", "treatment": "propensity_loss"}.items():
        own, plain = (tidy["people"] @ tidy[column] for column in (loss, f"{loss}_regression"))
        if out_of_fold and own > 1.02 * plain:
            verdicts.append(f'The {name}\'s learner predicts worse than the regression ("linear").')
    closing = " ".join([*doubts, *verdicts]) or "No propensity was too near 0 to use."
    return "\n\n".join([table(overlap), table(losses), paragraph(legend), paragraph(closing)])


def _label(row: dict[Any, Any]) -> str:
    text = " ".join(str(row["level"]).split())
    return textwrap.indent(text if len(text) <= _LONGEST_LABEL else f"{text[:19]}...", "  ")


def _overlap_line(row: dict[Any, Any]) -> list[str]:
    return [
        _label(row),
        f"{row['people']:,.0f}",
        f"{row['effective_size']:,.0f}",
        f"{row['largest_weight']:.1%}",
        f"{row['propensity_min']:.3f} to {row['propensity_max']:.3f}",
    ]


def _loss_line(row: dict[Any, Any]) -> list[str]:
    columns = [f"{of}_loss{by}" for of in ("outcome", "propensity") for by in ("", "_regression")]
    return [_label(row), *(number(row[column], 4) for column in columns)]
