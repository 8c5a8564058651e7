"""The one resampling engine.

An estimator is a function of row weights: it takes (rows, replicates) weights and returns an array
with the replicates on its first axis. The point estimate is the call with the data's own weights.
Replicates are drawn in blocks whose size and random stream depend only on the rows and the seed,
so the numbers do not depend on where, or in what order, the blocks run.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from boundfit.core.arguments import flag, is_number, whole_number
from boundfit.core.arrays import Array
from boundfit.core.errors import InputError
from boundfit.core.parallel import run_tasks
from boundfit.data.sampling import Sampling

Estimator = Callable[[Array], Array]

MAX_REPLICATES = 1_000_000
# Rows times replicates from which more cores repay their start-up.
_LARGE_JOB = 2 * 10**7


@dataclass(frozen=True)
class Inference:
    """The checked inference arguments.

    Attributes
    ----------
    stream
        Tells apart resamplings that share a seed.
    refit
        Whether every replicate must have real weights, because another estimate shares them.
    tails
        Whether the limits will be percentiles even of first-order replicates, as Γ has its own.
    earlier
        An estimated Γ's first-order terms and replicates, which any others must follow.
    in_detail
        Whether a measured outcome is to be bounded by more than a ratio, which needs its
        residuals, and each prediction's distance from zero.
    """

    n_boot: int
    conf_level: float
    seed: int
    n_jobs: int | None = None
    progress: bool | None = None
    stream: int = 0
    refit: bool = False
    tails: bool = False
    earlier: tuple[Any, Array] | None = None
    in_detail: bool = False

    @property
    def may_linearise(self) -> bool:
        return self.n_boot > 0 and not self.refit

    @classmethod
    def checked(
        cls, n_boot: Any, conf_level: Any, seed: Any, n_jobs: Any, progress: Any
    ) -> "Inference":
        """Check the user's arguments, and draw a seed if there is none."""
        if not (is_number(conf_level) and 0.5 <= conf_level < 1):
            guess = 0.95
            if is_number(conf_level) and 50 <= conf_level < 100:
                guess = conf_level / 100
            raise InputError(
                f"conf_level must be at least 0.5 and below 1, not {conf_level!r}. "
                f"Did you mean {guess:g}?"
            )
        n_boot = whole_number(n_boot, "n_boot", 0, MAX_REPLICATES)
        if n_boot == 1:
            raise InputError("n_boot=1 gives no interval. Use 2,000, or 0 for no intervals.")
        if n_jobs is not None and not (is_number(n_jobs) and n_jobs == -1):
            n_jobs = whole_number(n_jobs, "n_jobs, unless it is -1 for all cores,", 1, 4096)
        # 31 bits, so that R can hold the seed as an integer.
        seed = secrets.randbits(31) if seed is None else whole_number(seed, "seed", 0)
        progress = None if progress is None else flag(progress, "progress")
        return cls(n_boot, float(conf_level), seed, n_jobs and int(n_jobs), progress)


def resample(estimator: Estimator, sampling: Sampling, inference: Inference) -> Array:
    """The estimator's value in each of `inference.n_boot` replicates."""
    if inference.n_boot == 0:
        return estimator(sampling.row_weights[:, None])[:0]
    rows = len(sampling.weight)
    size = _block_size(rows)
    counts = [min(size, inference.n_boot - done) for done in range(0, inference.n_boot, size)]
    blocks = run_tasks(
        _run_block,
        (estimator, sampling, inference),
        list(enumerate(counts)),
        n_jobs=inference.n_jobs,
        large=rows * inference.n_boot >= _LARGE_JOB,
        progress=inference.progress,
        label="Bootstrap",
        sizes=counts,
    )
    return np.concatenate(blocks)


def _block_size(rows: int) -> int:
    """Enough replicates to share each pass over the design, within 64 MB of weights."""
    size = min(max(2**19 // rows, 64), 512, max(2**24 // rows, 8))
    return 1 << (size.bit_length() - 1)


def _run_block(job: tuple[Estimator, Sampling, Inference], block: tuple[int, int]) -> Array:
    estimator, sampling, inference = job
    index, count = block
    seed = np.random.SeedSequence(inference.seed, spawn_key=(inference.stream, index))
    return estimator(sampling.draw(np.random.Generator(np.random.SFC64(seed)), count))
