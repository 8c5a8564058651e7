"""Look for the jumps and interactions that an additive model lacks, by score tests.

Every candidate is scored at once by a matrix product. The best few are scored again beyond what
the model could already absorb, and are then taken one at a time while they beat chance.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from boundfit.core.arrays import Array
from boundfit.models.learners.boxes import Boxes
from boundfit.models.learners.terms import LineShape, Product, products, tiles

ScoreTest = Callable[[Sequence[Product]], tuple[Array, Array]]

# Products are sought among this many of the strongest lines.
_MOST_PARTNERS = 60
_SHORTLIST = 30
MOST_TAKEN = 12
# With fewer rows, boxes and smooths would seldom repay the search for them.
FEWEST_FOR_DETAIL = 4_000


def scores(columns: Array, residual: Array) -> Array:
    """Each column's squared score statistic."""
    return (residual @ columns) ** 2 / np.maximum(residual**2 @ columns**2, 1e-300)


def strongest(values: Array, count: int) -> Array:
    return np.argsort(-values, kind="stable")[:count]


def _best(
    candidates: dict[Product, float], taken: Sequence[Product], score_test: ScoreTest
) -> list[Product]:
    """One at a time, each beyond the last, while they clear their hurdles."""
    if not (chosen := [product for product in candidates if product not in taken]):
        return []
    score, covariance = score_test(chosen)
    hurdles = np.array([candidates[product] for product in chosen])
    least, found = 1e-3 * np.diag(covariance) + 1e-18, []
    for _ in range(min(MOST_TAKEN, len(chosen))):
        excess = score**2 / np.maximum(np.diag(covariance), least) - hurdles
        best = int(excess.argmax())
        if excess[best] <= 0:
            break
        found.append(chosen[best])
        slope = covariance[best] / max(covariance[best, best], least[best])
        score, hurdles[best] = score - slope * score[best], np.inf
        covariance = covariance - np.outer(slope, covariance[best])
    return found


class Proposals:
    """`source` is each line's covariate; `curved` are the lines that can bend or jump.

    A candidate's χ² may fall short of the largest that chance gives by `allowance`.
    """

    def __init__(
        self, lines: Array, source: Array, strength: Array, curved: Array, allowance: float
    ) -> None:
        self.lines, self.source, self.allowance = lines, source, allowance
        self.orders = {int(line): np.argsort(lines[:, line]) for line in curved}
        self.rises = {line: np.diff(lines[at, line]) > 0 for line, at in self.orders.items()}
        self.shapes = [LineShape(int(line)) for line in strongest(strength, _MOST_PARTNERS)]
        self.plain = len(self.shapes)
        for line, order in self.orders.items():
            self.shapes.append(self._standardised(LineShape(line, "bend")))
            quartiles = lines[order[len(order) * np.arange(1, 4) // 4], line]
            cuts = np.unique(quartiles[quartiles < lines[order[-1], line]])
            self.shapes += [self._standardised(LineShape(line, "step", cut)) for cut in cuts]
        self.columns = products([(shape,) for shape in self.shapes], lines, np.float32)

    def propose(
        self, taken: Sequence[Product], residual: Array, score_test: ScoreTest
    ) -> list[Product]:
        if not self.shapes or not residual.any():
            return []
        residual = residual / np.abs(residual).max()
        candidates = self._extensions(taken, residual) | self._jumps(taken, residual)
        found = _best(candidates, taken, score_test)
        if boxes := self._boxes(found, residual):
            found = _best(candidates | boxes, taken, score_test)
        return found

    def _standardised(self, shape: LineShape) -> LineShape:
        values = shape(self.lines)
        return shape._replace(centre=values.mean(), scale=max(values.std(), 0.25))

    def _extensions(self, taken: Sequence[Product], residual: Array) -> dict[Product, float]:
        """The best products of a shape with another, or with a term taken, and their hurdles."""
        stems = [product for product in taken if len(product) < 3]
        grown = products(stems, self.lines, np.float32)
        score, variance = np.zeros((2, len(self.shapes) + len(stems), len(self.shapes)))
        for rows in tiles(len(residual)):
            right = self.columns[rows]
            left = np.hstack([right, grown[rows]])
            left *= residual[rows, None].astype(np.float32)
            score += left.T @ right
            variance += (left**2).T @ right**2
        statistics = score**2 / (variance + 1e-20)
        stems = [*((shape,) for shape in self.shapes), *stems]
        source = self.source[[shape.line for shape in self.shapes]]
        allowed = np.array([source != self.source[stem[0].line] for stem in stems])
        allowed &= np.array([source != self.source[stem[-1].line] for stem in stems])
        allowed[: len(source)] &= np.triu(allowed[: len(source)])
        # Products of two lines are few and common, so they face a hurdle of their own.
        hurdles = np.full(allowed.shape, self._hurdle(allowed.sum() / 2))
        plain = slice(self.plain)
        hurdles[plain, plain] = self._hurdle(allowed[plain, plain].sum())
        excess = np.where(allowed, statistics - hurdles, -np.inf).ravel()
        best = strongest(excess, _SHORTLIST)
        pairs = zip(*np.unravel_index(best[excess[best] > -4], allowed.shape), strict=True)
        return {tuple(sorted([*stems[i], self.shapes[j]])): hurdles[i, j] for i, j in pairs}

    def _jumps(self, taken: Sequence[Product], residual: Array) -> dict[Product, float]:
        """The best step in each curve, and the best place to move each step in a product to."""
        found: dict[Product, float] = {}
        places: list[tuple[int, Product]] = [(line, ()) for line in self.orders]
        for product in taken:
            steps = [shape for shape in product if shape.form == "step" and len(product) > 1]
            places += [
                (step.line, tuple(s for s in product if s != step))
                for step in steps
                if step.line in self.orders
            ]
        for line, others in dict.fromkeys(places):
            order = self.orders[line]
            terms = (residual * products([others], self.lines)[:, 0])[order]
            # Smooth terms leave a running sum of residuals that peaks at a jump.
            running = np.abs(np.cumsum(terms - terms.mean()))[:-1] * self.rises[line]
            cut = self.lines[order[running.argmax()], line]
            step = self._standardised(LineShape(line, "step", cut))
            found[tuple(sorted([*others, step]))] = self._hurdle(30 * len(places))
        return found

    def _boxes(self, found: Sequence[Product], residual: Array) -> dict[Product, float]:
        pairs = [product for product in found if len(product) == 2]
        # A line that cannot bend is an indicator, and so a step already.
        seeds = [p for p in pairs if all(s.form == "step" or s.line not in self.orders for s in p)]
        if not seeds or len(residual) < FEWEST_FOR_DETAIL:
            return {}
        grown = (box for seed in seeds for box in self._grower.around(seed, residual))
        return {box: (len(box) - 1) * self._hurdle(10 * len(self.shapes)) for box in grown}

    @cached_property
    def _grower(self) -> Boxes:
        return Boxes(self.lines, sorted({shape.line for shape in self.shapes}))

    def _hurdle(self, candidates: float) -> float:
        return max(2 * np.log(candidates + 1) - self.allowance, 1.0)
