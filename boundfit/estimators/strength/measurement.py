"""Who had the confounder measured, and the weights that make them stand for everybody.

Measurement may depend on anything in the analysis but the confounder itself. Each combination of
arm and event has its own rate, and a logistic model lets that rate vary with the outcome's value,
the covariates, and their products.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError, NotEstimableError, listed
from boundfit.core.families import FAMILIES
from boundfit.data.columns import is_labels, plain
from boundfit.data.formula import check_size
from boundfit.data.roles import SAMPLING_PROBABILITY
from boundfit.data.study import Study
from boundfit.models.basis import orthonormal_basis
from boundfit.models.glm import GlmFit, fit_glm

# Each standardised slope gets this many imaginary people, half of them measured. That is a prior
# of unit precision, which keeps the model finite in sparse data and fades as the data grow.
_PRIOR_PEOPLE = 4.0
# Designs cut a measured outcome at round quantiles, so the bands do too.
_BAND_COUNTS = (2, 4, 5, 10, 20)
_MEASURED_PER_BAND = 20
# Chance does not explain a group in which nobody was measured and so many were expected to be.
_EXPECTED_BUT_ABSENT = 10
_NOTABLE_SHARE = 0.05


@dataclass(frozen=True)
class Measurement:
    """Called with (rows, replicates) weights, gives the measured rows' inverse probabilities.

    Attributes
    ----------
    rows
        The positions of the rows where every confounder is known.
    inverse
        Their inverse probabilities, at the data's own weights.
    basis
        "complete" if every row is measured, "known" or "estimated".
    unreached
        The share of people whose covariates gave them no visible chance of being measured.
    """

    rows: Array
    inverse: Array
    basis: str
    unreached: float = 0.0
    update: "_Update | None" = None

    def __call__(self, weights: Array) -> Array:
        return self.inverse[:, None] if self.update is None else self.update(weights)

    def influence(self, terms: Array, weights: Array) -> Array:
        """How Σ wᵢ termsᵢ / pr(measured), over the measured rows, moves with each row's weight."""
        terms, influence = terms * self.inverse[:, None], np.zeros((len(weights), terms.shape[1]))
        if self.update is None:
            influence[self.rows] = terms
            return influence
        return self.update.influence(terms, self.inverse, weights[self.rows])


def read_measurement(study: Study, design: Array) -> Measurement:
    """`design` holds the treatment's and covariates' terms, for every row."""
    frame = study.rows.frame
    measured = frame[list(study.confounders)].notna().all(axis=1).to_numpy()
    rows = np.flatnonzero(measured)
    if not len(rows):
        raise NotEstimableError(
            f"Γ is not estimable: no row has a value for all of {listed(study.confounders)}. "
            "If none was measured, state Γ with bounds=."
        )
    cell, rate = _cells(study, measured)
    if SAMPLING_PROBABILITY in frame:
        return Measurement(rows, 1 / _known_probabilities(study, rows), "known")
    if measured.all():
        return Measurement(rows, np.ones(len(rows)), "complete")
    return _estimated(study, design, measured, cell, rate)


def _known_probabilities(study: Study, rows: Array) -> Array:
    chance = study.rows.frame[SAMPLING_PROBABILITY].to_numpy()[rows]
    wrong = chance[~((chance > 0) & (chance <= 1))]
    if len(wrong):
        found = "is missing" if np.isnan(wrong[0]) else f"is {wrong[0]:g}"
        hint = "For weights give their reciprocals, and for percentages divide by 100."
        raise InputError(
            f"sampling_probability must be above 0 and at most 1 wherever "
            f"{listed(study.confounders)} is known, but {found} in such a row. "
            + (hint if wrong[0] > 1 else "Correct it, or leave it out to have it estimated.")
        )
    return chance


def _cells(study: Study, measured: Array) -> tuple[Array, Array]:
    """Each row's combination of arm and event, and the share measured there, which is not 0."""
    people = study.rows.sampling.frequency
    cell = _crossed(study.arm, study.known, study.y * (study.outcome.kind == "binary"))
    rate = (np.bincount(cell, people * measured) / np.bincount(cell, people))[cell]
    compared = (study.arm >= 0) | any(study.treatment.continuous)
    if (compared & (rate == 0)).any():
        raise _nobody_measured(study, cell == cell[np.argmax(compared & (rate == 0))])
    return cell, rate


def _estimated(
    study: Study, design: Array, measured: Array, cell: Array, rate: Array
) -> Measurement:
    sampling = study.rows.sampling
    people, weights = sampling.frequency, sampling.row_weights
    rank, band = _outcome_bands(study, float(people @ measured))
    band = _crossed(cell, band)
    expected = np.bincount(band, people * rate) * (np.bincount(band, measured) == 0)
    if expected.max() >= _EXPECTED_BUT_ABSENT:
        raise _nobody_measured(study, band == np.argmax(expected))

    rows, uncertain = np.flatnonzero(measured), (rate > 0) & (rate < 1)
    if not uncertain.any():
        return Measurement(rows, np.ones(len(rows)), "estimated")
    terms = [design, np.log(sampling.weight), *map(study.rows.extras.get, ("offset", "time"))]
    everybody = np.column_stack([term for term in terms if term is not None])
    covariates = everybody[uncertain]
    rank = rank[uncertain, None]
    cells = _indicators(cell[uncertain])
    check_size(len(cells), 2 * covariates.shape[1] + band.max())
    slopes = [_indicators(band[uncertain]), rank, rank**2, covariates, rank * covariates]
    person = weights.sum() / people.sum()
    fit = _penalised_logistic(cells, slopes, measured[uncertain], weights[uncertain] / person)
    eta = np.full(len(cell), np.inf)
    eta[uncertain] = fit.eta[: len(cells)]

    beyond = np.zeros(len(cell), dtype=bool)
    for code in np.unique(band[uncertain & measured]):
        beyond |= _beyond_reach(study, everybody, eta, measured, band == code)
    share = float(weights @ beyond / weights.sum())
    directions = np.zeros((len(cell), fit.design.shape[1]), np.float32)
    directions[uncertain] = fit.design[: len(cells)]
    residual = (measured - FAMILIES["binomial"].mean(eta.copy())) / person
    members = _indicators(cell) * (uncertain & ~beyond)[:, None]
    update = _Update(rows, eta[rows], directions, residual, members, weights)
    return Measurement(rows, 1 + np.exp(-eta[rows]), "estimated", share, update)


def _beyond_reach(
    study: Study, covariates: Array, eta: Array, measured: Array, band: Array
) -> Array:
    """A band's rows that are less likely to be measured than any that was, if there are many.

    Covariates at which nobody was measured do not bias Γ. Covariates at which only people with
    some outcomes were measured do, and no weights can undo that, so they are refused.
    """
    people, weights = study.rows.sampling.frequency, study.rows.sampling.row_weights
    beyond = band & (eta < eta[band & measured].min())
    share = (people @ beyond) / (people @ band)
    # A model with many terms finds an empty corner by chance.
    least = _EXPECTED_BUT_ABSENT + covariates.shape[1]
    if share < _NOTABLE_SHARE or share * (people @ (band & measured)) < least:
        return np.zeros_like(band)
    design = np.column_stack([np.ones(len(eta)), covariates])
    transform = orthonormal_basis(design[band]).transform
    score = design @ (transform @ (eta[band] @ design[band] @ transform / band.sum()))
    peers = measured & (study.arm == study.arm[np.argmax(band)])
    stranded = peers & (score < score[band & measured].min() - 1e-6)
    if weights @ stranded > _NOTABLE_SHARE * (weights @ peers):
        raise NotEstimableError(
            f"Γ is not estimable: {listed(study.confounders)} is known for none of "
            f"{int(people @ beyond):,} people with {_traits(study, beyond)}, though it is for "
            "others with the same covariates and another outcome, and no weights can undo that. "
            "Set it to missing wherever people with only some outcomes could be measured."
        )
    return beyond


def _penalised_logistic(
    cells: Array, slopes: list[Array], measured: Array, people: Array
) -> GlmFit:
    """The cells' rates are free. The prior's rows follow the data's, and no row is separated."""
    design = np.column_stack([cells, *slopes])
    basis = orthonormal_basis(design * np.sqrt(people / people.mean())[:, None])
    design = design @ basis.transform
    prior = np.eye(design.shape[1])[cells.shape[1] :]
    # A response just inside (0, 1) keeps a row with a fitted chance near 0 or 1 in the fit.
    response = np.append(np.clip(measured, 1e-12, 1 - 1e-12), np.full(len(prior), 0.5))
    weights = np.append(people, np.full(len(prior), _PRIOR_PEOPLE))
    return fit_glm(np.vstack([design, prior]), response, weights, FAMILIES["binomial"])


class _Update:
    """Re-estimate the inverse probabilities under a replicate's weights.

    One Newton step from the full fit is as good as a refit to first order, and costs one pass over
    the rows. Rescaling each cell to its own total then makes it exact for the cells' rates.
    """

    def __init__(
        self,
        rows: Array,
        eta: Array,
        directions: Array,
        residual: Array,
        members: Array,
        weights: Array,
    ) -> None:
        self.rows, self.eta, self.directions = rows, eta[:, None], directions[rows]
        members = members[:, members[rows].any(axis=0)]
        self.members = members[rows]
        scores = directions * residual[:, None].astype(np.float32)
        self.summed = np.hstack([scores, members], dtype=np.float32).T
        self.score, totals = np.split(self.summed @ weights, [directions.shape[1]])
        self.calibration = (weights[rows] * (1 + np.exp(-eta))) @ self.members / totals

    def __call__(self, weights: Array) -> Array:
        score, totals = np.split(self.summed @ weights, [len(self.score)])
        step = (score - self.score[:, None]).astype(np.float32)
        inverse = 1 + np.exp(np.minimum(-self.eta - self.directions @ step, 30))
        reached = self.members.T @ (weights[self.rows] * inverse)
        return inverse * (1 + self.members @ (self.calibration[:, None] * totals / reached - 1))

    def influence(self, terms: Array, inverse: Array, weights: Array) -> Array:
        """The slopes of the above. The arguments are for the measured rows."""
        reached = (weights * inverse) @ self.members
        means = (self.members.T * weights) @ terms / reached[:, None]
        terms = terms - inverse[:, None] * (self.members @ means)
        by_score = -(self.directions.T * (weights * (1 - 1 / inverse))) @ terms
        slopes = np.vstack([by_score, self.calibration[:, None] * means])
        influence = (self.summed.T @ slopes.astype(np.float32)).astype(float)
        influence[self.rows] += terms
        return influence


def _crossed(*columns: Array) -> Array:
    """Number the combinations of values that occur."""
    codes = np.zeros(len(columns[0]), dtype=int)
    for column in columns:
        own = pd.factorize(column)[0]
        codes = pd.factorize(codes * (own.max() + 1) + own)[0]
    return codes


def _indicators(codes: Array) -> Array:
    return (codes[:, None] == np.unique(codes)).astype(float)


def _outcome_bands(study: Study, measured: float) -> tuple[Array, Array]:
    """Each row's centred rank and its band, by the outcome's own column rather than its event."""
    column, people = study.rows.frame[study.outcome.name], study.rows.sampling.frequency
    if is_labels(column):
        return study.y - 0.5, column.cat.codes.to_numpy()
    value = np.unique(column.to_numpy(), return_inverse=True)[1]
    shares = np.bincount(value, people) / people.sum()
    rank = (np.cumsum(shares) - shares / 2)[value]
    room = measured / _MEASURED_PER_BAND / len(np.unique(study.arm))
    count = max(count for count in _BAND_COUNTS if count <= max(room, 2))
    return rank - 0.5, value if len(shares) <= count else (rank * count).astype(int)


def _traits(study: Study, group: Array) -> str:
    row, name = int(np.argmax(group)), study.outcome.name
    values = study.rows.frame[name][group]
    if not study.known[row]:
        traits = ["follow-up that was censored before the horizon"]
    elif values.nunique() == 1:
        traits = [f"{name} = {plain(values.iloc[0])}"]
    elif is_labels(values):
        traits = [f"{name} among {listed(values.unique())}"]
    else:
        traits = [f"{name} from {values.min():.4g} to {values.max():.4g}"]
    if study.arm[row] >= 0:
        traits.insert(0, study.treatment.describe(study.arm[row]))
    return " and ".join(traits)


def _nobody_measured(study: Study, group: Array) -> NotEstimableError:
    return NotEstimableError(
        f"Γ is not estimable: {listed(study.confounders)} is known for none of the "
        f"{int(study.rows.sampling.frequency @ group):,} people with {_traits(study, group)}, so "
        "nobody can stand for them. Measure it in some of them, or state Γ with bounds=."
    )
