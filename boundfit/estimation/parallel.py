"""Run independent tasks through joblib, with a progress bar for long runs."""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

PROGRESS_DELAY = 2.0
# Each worker holds a block of weights, and memory traffic limits what more of them would gain.
_MOST_DEFAULT_WORKERS = 8


def run_tasks(
    function: Callable[[Shared, Task], Result],
    shared: Shared,
    tasks: Sequence[Task],
    *,
    n_jobs: int | None,
    large: bool,
    progress: bool | None,
    label: str,
    sizes: Sequence[int] | None = None,
) -> list[Result]:
    """`function(shared, task)` for each task, in order.

    With `n_jobs=None`, only a `large` job uses several cores. `sizes` is what each task adds to
    the progress bar.
    """
    import joblib

    if n_jobs is None:
        n_jobs = min(joblib.cpu_count(), _MOST_DEFAULT_WORKERS) if large else 1
    sizes = sizes or [1] * len(tasks)
    results = []
    # One BLAS thread a task keeps sums in the same order whatever n_jobs is.
    with _thread_pools().limit(limits=1), _progress_bar(sum(sizes), label, progress) as bar:
        parallel = joblib.Parallel(n_jobs, prefer="threads", return_as="generator")
        finished = parallel(joblib.delayed(function)(shared, task) for task in tasks)
        for result, size in zip(finished, sizes, strict=True):
            results.append(result)
            bar.update(size)
    return results


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _progress_bar(total: int, label: str, progress: bool | None) -> Any:
    from tqdm import tqdm

    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(
        total=total,
        desc=label,
        unit="",
        leave=False,
        delay=0 if progress else PROGRESS_DELAY,
        disable=not (watched if progress is None else progress),
    )
