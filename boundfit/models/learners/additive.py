"""A penalised additive model that chooses its own penalties, by empirical Bayes.

Each term's coefficients have a normal prior whose variance is estimated by MacKay's fixed point,
and drawn towards that of the other terms of its kind. Jumps, interactions and smooths are found
by score tests. Nothing is tuned by refitting, so a fit costs about twenty Newton steps.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import expit

from boundfit.core.arrays import Array, group_sums
from boundfit.core.families import Family
from boundfit.data.formula import MAX_COLUMNS
from boundfit.models.learners.proposals import MOST_TAKEN, Proposals, scores, strongest
from boundfit.models.learners.pursuit import Pursuit
from boundfit.models.learners.sample import Sample
from boundfit.models.learners.smooths import Smooth
from boundfit.models.learners.terms import (
    LINE,
    MOST_DUMMIES,
    AdditiveTerms,
    Codes,
    Lines,
    Product,
    fill,
    products,
    tiles,
    weighted_gram,
)

# More lines than this are screened, unless each has so many rows.
_MOST_LINES, _ROWS_PER_LINE = 500, 40
_MOST_CURVES = 20
_SEARCH_ROUNDS = 4
_SPARE_COLUMNS = _SEARCH_ROUNDS * MOST_TAKEN
_INTERCEPT_ROUNDS = 8
_MANY_ROWS = 10_000
_FAR = 30.0


@dataclass(frozen=True)
class Additive:
    """A fitted model, which gives η for the values of `as_numbers`.

    Attributes
    ----------
    intercepts
        For each factor with many levels, by position, what each level adds.
    root
        For a logistic model, a square root of the coefficients' posterior covariance.
    codes
        The numeric covariates that are also taken as labels.
    penalties
        Of each coefficient and then each intercept, for data whose weights sum to 1.
    """

    terms: AdditiveTerms
    coefficients: Array
    intercepts: dict[int, Array] = field(default_factory=dict)
    root: Array | None = None
    codes: Codes = field(default_factory=Codes)
    penalties: Array = field(default_factory=lambda: np.empty(0))

    def __call__(self, values: Array) -> Array:
        return np.concatenate([self._eta(self.codes(values[rows])) for rows in tiles(len(values))])

    def design(self, values: Array, more: Array) -> Array:
        """A column for each of `penalties`, and then `more`."""
        values = self.codes(values)
        dummies = [values[:, [at]] == np.arange(len(each)) for at, each in self.intercepts.items()]
        others = np.hstack([*dummies, more])
        design = self.terms(values, spare=others.shape[1])
        design[:, len(self.coefficients) :] = others
        return design

    def _eta(self, values: Array) -> Array:
        design = self.terms(values)
        eta = design @ self.coefficients
        for index, effects in self.intercepts.items():
            eta += effects[values[:, index].astype(int)]
        if self.root is None:
            return eta
        # Averaging over the posterior calibrates the probability where the data are thin.
        spread = design @ self.root
        return eta / np.sqrt(1 + np.pi / 8 * np.einsum("ij,ij->i", spread, spread))


def mean_of(eta: Array, family: Family) -> Array:
    if family.name == "gaussian":
        return eta.copy()
    eta = np.clip(eta, -_FAR, _FAR)
    return expit(eta) if family.name == "binomial" else np.exp(eta)


def _screened(lines: Lines, values: Array, sample: Sample) -> Lines:
    """Of very many lines, those that beat chance. More would pass selected noise off as signal."""
    count = len(lines.source)
    if count <= np.clip(len(values) / _ROWS_PER_LINE, _MOST_LINES, MAX_COLUMNS):
        return lines
    residual = sample.weights * (sample.y - np.average(sample.y, weights=sample.weights))
    strength = scores(lines(values), residual)
    kept = np.clip(np.sum(strength > 2 * np.log(count) - 4), 1, _MOST_LINES)
    return lines.only(np.sort(strongest(strength, kept)))


def fit_linear(values: Array, levels: Array, sample: Sample, family: Family) -> Additive:
    """Main effects, with just enough of a penalty to survive separation and collinearity."""
    fit = _Fit(values, levels, sample, family, AdditiveTerms(Lines.of(values, levels)))
    fit.penalties /= 8
    fit.iterate(25, adapt=False)
    return fit.model(calibrated=False)


def fit_additive(values: Array, levels: Array, sample: Sample, family: Family) -> Additive:
    fit, curved, strength = _fit_curves(values, levels, sample, family)
    codes = Codes.found(values, levels, fit.residual, fit.dispersion * fit.curvature)
    if codes.values:
        fit, curved, strength = _fit_curves(codes(values), codes.levels(levels), sample, family)
    ranked = curved[strongest(strength[curved], len(curved))]
    pursuit = Pursuit(fit.lines, ranked, sample, fit.residual)
    search = Proposals(
        fit.lines, fit.terms.lines.source, strength, curved, -1 if sample.for_weights else 1
    )
    # Products would take narrow bands piecemeal, but take a broad pattern in fewer columns.
    fit.grow(lambda: pursuit.propose(fit.residual, fit.curvature, only_narrow=True))
    fit.grow(lambda: search.propose(fit.terms.products, fit.residual, fit.score_test))
    fit.grow(lambda: pursuit.propose(fit.residual, fit.curvature, only_narrow=False))
    fit.iterate(8)
    if not sample.for_weights:
        # Shrinking a confounder's effect is bias, while noise in the outcome model averages out.
        fit.penalties /= 4
        fit.iterate(3, adapt=False)
    calibrated = family.name == "binomial" and not sample.for_residuals
    return replace(fit.model(calibrated), codes=codes)


def _fit_curves(
    values: Array, levels: Array, sample: Sample, family: Family
) -> tuple["_Fit", Array, Array]:
    """The fit without products, which lines have curves, and how promising each line is."""
    linear = AdditiveTerms(_screened(Lines.of(values, levels), values, sample))
    fit = _Fit(values, levels, sample, family, linear)
    strength = scores(fit.lines, fit.residual)
    curved = linear.lines.bendable(levels)
    # Steps with the lines alone are cheap, and leave fewer to take with the curves.
    if len(curved) > _MOST_CURVES or fit.many_rows:
        fit.iterate(3)
    if len(curved) > _MOST_CURVES:
        bends = np.minimum(np.abs(fit.lines[:, curved]), 3)
        strength[curved] += scores(bends - bends.mean(axis=0), fit.residual)
        curved = np.sort(curved[strongest(strength[curved], _MOST_CURVES)])
    degree = int(np.clip(len(values) ** 0.25 + 1.5, 4, 14))
    fit.extend(AdditiveTerms(linear.lines, tuple(curved), degree))
    fit.iterate(4)
    return fit, curved, strength


class _Fit:
    """Penalised Newton steps, with the penalties updated between them.

    The objective is the log-likelihood over its dispersion, so that weights, overdispersion and
    clusters all count as less information.
    """

    def __init__(
        self, values: Array, levels: Array, sample: Sample, family: Family, terms: AdditiveTerms
    ) -> None:
        self.values, self.sample, self.family = values, sample, family
        self.many_rows = len(values) >= _MANY_ROWS
        self.precision = np.float32 if self.many_rows else np.float64
        # These stay in double precision, so that a step cuts tied values as it will in predicting.
        self.lines = terms.lines(values)
        average = np.average(sample.y, weights=sample.weights, keepdims=True)
        self.coefficients = family.link(average)
        self._move_to(np.full(len(values), self.coefficients[0]))
        self.first_residual = self.residual
        # What one row tells about η, which sets the scale of the first penalties.
        self.unit = float(self.curvature.mean())
        self.penalties = np.empty(0)
        many = np.flatnonzero(levels > MOST_DUMMIES)
        self.codes = {int(index): values[:, index].astype(int) for index in many}
        self.intercepts = {index: np.zeros(levels[index]) for index in self.codes}
        self.factor_penalties = dict.fromkeys(self.codes, 4 * self.unit)
        self.extend(terms)

    def extend(self, terms: AdditiveTerms) -> None:
        """Take terms whose columns begin with the present ones."""
        self.term, self.kind = terms.groups()
        present, wanted = len(self.coefficients), 1 + len(self.term)
        if not terms.found:
            self.room: Array = terms(self.values, _SPARE_COLUMNS, self.precision)
            self.kept: tuple[Array, Array, Array] | None = None
        else:
            if wanted > self.room.shape[1]:
                wider: Array = np.empty(
                    (len(self.eta), wanted + _SPARE_COLUMNS), self.precision, "F"
                )
                wider[:, :present] = self.room[:, :present]
                self.room = wider
            fill(self.room[:, present:], terms.found[len(self.terms.found) :], self.lines)
        self.terms: AdditiveTerms = terms
        self.design = self.room[:, :wanted]
        self.coefficients = np.append(self.coefficients, np.zeros(wanted - present))
        self.design_effect = np.ones(len(self.kind))
        if self.sample.cluster is not None:
            columns = self.design[:, 1:]
            together = (group_sums(self.sample.cluster, columns, self.first_residual) ** 2).sum(0)
            apart = self.first_residual**2 @ columns**2 + 1e-300
            self.design_effect = np.maximum(self._by_term(together) / self._by_term(apart), 1)
        start = self.unit * self.design_effect * np.where(self.kind == LINE, 4, 40)
        self.penalties = np.append(self.penalties, start[len(self.penalties) :])

    def grow(self, propose: Callable[[], Sequence[Product | Smooth]]) -> None:
        for _ in range(_SEARCH_ROUNDS):
            if not (found := propose()):
                return
            self.extend(replace(self.terms, found=(*self.terms.found, *found)))
            self.iterate(2)

    def iterate(self, most: int, adapt: bool = True) -> None:
        for _ in range(most):
            penalty = np.append(0, self.penalties[self.term])
            hessian = self._information()
            hessian = hessian + np.diag(penalty + 1e-10 * np.trace(hessian) / len(hessian))
            self.inverse = np.linalg.inv(hessian)
            score = self.residual.astype(self.precision) @ self.design - penalty * self.coefficients
            step = self.inverse @ score
            self._step(step, penalty)
            gain = score @ step / self.dispersion + self._update_intercepts()
            if adapt:
                self._update_penalties(1 - (penalty * np.diag(self.inverse))[1:])
            if gain < (0.1 if adapt else 1e-6):
                return

    def score_test(self, chosen: Sequence[Product]) -> tuple[Array, Array]:
        """The products' scores, beyond what the present terms absorb, and their covariance."""
        parts = products(chosen, self.lines, self.precision)
        absorbed = (self.inverse @ self._crossed(parts, self.curvature)).astype(self.precision)
        for rows in tiles(len(parts)):
            parts[rows] -= (absorbed.T @ self.design[rows].T).T
        if self.sample.cluster is None:
            return self.residual.astype(self.precision) @ parts, weighted_gram(
                parts, self.residual**2
            )
        parts = group_sums(self.sample.cluster, parts, self.residual)
        return parts.sum(axis=0), parts.T @ parts

    def model(self, calibrated: bool) -> Additive:
        root = None
        if calibrated:
            root = np.linalg.cholesky((self.inverse + self.inverse.T) * (self.dispersion / 2))
        shrinkage = [np.full(len(e), self.factor_penalties[i]) for i, e in self.intercepts.items()]
        penalties = np.concatenate([[0], self.penalties[self.term], *shrinkage]) / len(self.eta)
        return Additive(self.terms, self.coefficients, self.intercepts, root, penalties=penalties)

    def _information(self) -> Array:
        """XᵀWX. With many rows it is most of the cost, so it is kept while η hardly moves."""
        if self.kept is None or not self.many_rows or np.std(self.eta - self.kept[1]) > 0.15:
            self.kept = weighted_gram(self.design, self.curvature), self.eta, self.curvature
        information, eta, curvature = self.kept
        if (known := len(information)) < self.design.shape[1]:
            border = self._crossed(self.design[:, known:], curvature)
            information = np.block([[information, border[:known]], [border.T]])
            self.kept = information, eta, curvature
        # Rounding must not make collinear columns indefinite. This only damps the steps.
        return information + np.diag(100 * np.finfo(self.precision).eps * np.diag(information))

    def _crossed(self, columns: Array, weights: Array) -> Array:
        weights = weights.astype(self.precision)[:, None]
        parts = (self.design[at].T @ (columns[at] * weights[at]) for at in tiles(len(weights)))
        return sum(parts, np.zeros((self.design.shape[1], columns.shape[1])))

    def _move_to(self, eta: Array) -> None:
        y, weights = self.sample.y, self.sample.weights
        self.eta, mean = eta, mean_of(eta, self.family)
        self.residual, self.curvature = weights * (y - mean), weights * self.family.slope(mean)
        information = self.curvature.sum()
        self.dispersion = self.residual @ self.residual / information + 1e-12
        if self.family.name == "binomial" and not (y % 1).any():
            self.dispersion = weights @ self.curvature / information

    def _step(self, step: Array, penalty: Array) -> None:
        change = (self.design @ step.astype(self.precision)).astype(float)

        def objective(size: float) -> float:
            eta = np.minimum(self.eta + size * change, 100)
            loss = self.sample.weights @ self.family.loss(eta, self.sample.y)
            return loss + penalty @ (self.coefficients + size * step) ** 2 / 2

        size = 1.0
        # Newton's step cannot overshoot far while it hardly changes the curvature.
        if np.abs(change).max() > 0.7:
            present = objective(0)
            size = next((s for s in 0.5 ** np.arange(30) if objective(s) <= present), 0)
        self.coefficients = self.coefficients + size * step
        self._move_to(self.eta + size * change)

    def _by_term(self, values: Array) -> Array:
        return np.bincount(self.term, values, len(self.kind))

    def _update_penalties(self, freedom: Array) -> None:
        freedom = self._by_term(np.maximum(freedom, 1e-9))
        size = self._by_term(self.coefficients[1:] ** 2) + 1e-300
        noise = self.dispersion * self.design_effect
        # Weighting by precision keeps one strong term from loosening all the others.
        precision = self.penalties / noise
        totals = [np.bincount(self.kind, precision * part)[self.kind] for part in (size, freedom)]
        variance = (size + totals[0] / totals[1]) / (freedom + 1)
        most = 10 * self.unit * len(self.eta) * self.design_effect
        self.penalties = np.clip(noise / variance, 1e-6 * self.unit, most)

    def _update_intercepts(self) -> float:
        gain = 0.0
        for index, codes in self.codes.items():
            parts = self.residual, self.curvature, self.dispersion
            step, penalty, own = _intercept_step(
                codes, self.intercepts[index], self.factor_penalties[index], *parts
            )
            self._move_to(self.eta + step[codes])
            self.factor_penalties[index] = max(penalty, 1e-3 * self.unit)
            gain += own
        return gain


def _intercept_step(
    codes: Array,
    effects: Array,
    penalty: float,
    residual: Array,
    curvature: Array,
    dispersion: float,
) -> tuple[Array, float, float]:
    """Move a factor's `effects` in place. Gives the step, the next penalty, and the gain."""
    information = np.bincount(codes, curvature, len(effects))
    score = np.bincount(codes, residual, len(effects)) - penalty * effects
    step = np.clip(score / (information + penalty), -1, 1)
    effects += step
    freedom = (information / (information + penalty)).sum()
    return step, dispersion * freedom / (effects @ effects + 1e-12), score @ step / dispersion


def with_intercepts_of_all(
    model: Additive, values: Array, sample: Sample, family: Family
) -> Additive:
    """A subsample's model, with its factors' effects learned from every row.

    A subsample has too few rows of each level, and shrinking a confounder's effects is bias. It
    also flattens the other terms on a curved link, so their common scale is learned again.
    """
    if not model.intercepts:
        return model
    coded, rest = model.codes(values), replace(model, root=None, intercepts={})(values)
    codes = {index: coded[:, index].astype(int) for index in model.intercepts}
    intercepts = {index: effects.copy() for index, effects in model.intercepts.items()}
    penalties, line = dict.fromkeys(intercepts, 1.0), np.array([0.0, 1.0])
    design = np.column_stack([np.ones(len(rest)), rest])

    def moments() -> tuple[Array, Array, float]:
        mean = mean_of(design @ line + sum(intercepts[at][codes[at]] for at in codes), family)
        residual, curvature = (
            sample.weights * (sample.y - mean),
            sample.weights * family.slope(mean),
        )
        return residual, curvature, residual @ residual / curvature.sum() + 1e-12

    for _ in range(_INTERCEPT_ROUNDS):
        for index, effects in intercepts.items():
            penalty = _intercept_step(codes[index], effects, penalties[index], *moments())[1]
            penalties[index] = penalty / (1 if sample.for_weights else 4)
        residual, curvature, _ = moments()
        line += np.linalg.lstsq(weighted_gram(design, curvature), residual @ design, 1e-8)[0]
    coefficients = line[1] * model.coefficients
    coefficients[0] += line[0]
    return replace(model, coefficients=coefficients, intercepts=intercepts)
