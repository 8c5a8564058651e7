"""Propensity scores that the user estimated."""

import numpy as np

from boundfit.core.arrays import Array
from boundfit.core.errors import InputError
from boundfit.data.rows import Rows
from boundfit.data.variables import Treatment

# Scores whose mean is this far from the share treated, or on which its slope is outside this range,
# are of something else.
_MOST_MISCALIBRATED, _SLOPES = 0.15, (0.4, 1.8)


def read_scores(rows: Rows, treatment: Treatment, arm: Array) -> Array | None:
    """As (rows, levels + 1). The last column is for any level that is not compared."""
    roles = [role for role in rows.extras if role.startswith("propensity")]
    if not roles:
        return None
    name, levels = rows.design_names.get("propensity", "the matches"), len(treatment.levels)
    scores = np.column_stack([rows.extras[role] for role in roles])
    if any(treatment.continuous) or len(roles) not in (levels, int(levels == 2 and arm.min() >= 0)):
        raise InputError(
            "propensity= needs one column for a treatment with two values, or else one for each "
            f"level in the order {treatment.labels}. A continuous treatment cannot take it."
        )
    if not ((scores > 0) & (scores < 1)).all() or scores.sum(axis=1).max() > 1.01:
        raise InputError(
            f"propensity {name!r} must hold probabilities between 0 and 1, but runs from "
            f"{scores.min():.3g} to {scores.max():.3g}.",
            "Give the scores themselves, not their logits or the weights. Leave out any of 0 or 1.",
        )
    if len(roles) == 1:
        # It is the chance of whichever level it predicts.
        scores, people = np.hstack([1 - scores, scores]), rows.sampling.frequency
        fits = [people @ np.log(scores[np.arange(len(arm)), own]) for own in (arm, 1 - arm)]
        scores = scores if fits[0] >= fits[1] else scores[:, ::-1]
    for level in reversed(range(levels)):
        _require_chance_of(rows, scores[:, level], arm == level, name, treatment.describe(level))
    return np.column_stack([scores, np.maximum(1 - scores.sum(axis=1), 0) * (arm.min() < 0)])


def _require_chance_of(rows: Rows, scores: Array, took: Array, name: str, level: str) -> None:
    people = rows.sampling.frequency
    shares = people / people.sum()
    centred, error = scores - shares @ scores, np.sqrt(0.25 / people.sum())
    spread = np.sqrt(shares @ centred**2)
    low, high = shares @ (centred * took) + np.array([-3, 3]) * (error * spread + 1e-9)
    sloped = _SLOPES[0] * spread**2 <= high and low <= _SLOPES[1] * spread**2
    if not sloped or abs(shares @ (scores - took)) > _MOST_MISCALIBRATED + 3 * error:
        means = (np.average(scores[rows], weights=people[rows]) for rows in (took, ~took))
        raise InputError(
            f"propensity {name!r} is not the chance of {level}, which {shares @ took:.0%} had: it "
            f"averages {next(means):.2f} among them and {next(means):.2f} among the others.",
            "Give each person's chance of one and the same level. After matching, use matched().",
        )
