"""A frame that is too large to read whole: Dask's partitions, or runs of a pandas frame's rows."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from boundfit.core.parallel import compute_with_progress, parcel_for_dask, run_tasks
from boundfit.data.frames import is_dask, loaded

# The most values of a partition that are worked on at once, and the most rows.
_CHUNK_VALUES, _CHUNK_ROWS = 2 * 10**7, 2**17


@dataclass(frozen=True)
class Partitions:
    """`headers` leads from each column that is used to the name that the call gave it."""

    data: Any
    headers: dict[Hashable, Hashable]
    n_jobs: int | None
    progress: bool | None

    def map(
        self,
        function: Callable[[Any, int, Iterator[pd.DataFrame]], Any],
        shared: Any,
        label: str,
        regroup: Callable[[Any, Sequence[Any]], Any] | None = None,
        shards: int = 0,
    ) -> tuple[list[Any], list[Any]]:
        """`function(shared, number, chunks)` for each partition in order, and any shards.

        With `regroup`, the function gives a result and then `shards` pieces. The pieces of one
        number, from all the partitions, meet in `regroup(shared, pieces)`.
        """
        job = _OnPartition(function, shared, self.headers, regroup)
        if not is_dask(self.data):
            size = _chunk_rows(len(self.headers))
            runs = [self.data.iloc[at : at + size] for at in range(0, len(self.data), size)]
            options: dict[str, Any] = {"n_jobs": self.n_jobs, "progress": self.progress}
            found = run_tasks(_call, job, [*enumerate(runs)], large=False, label=label, **options)
            if regroup is None:
                return found, []
            results, *pieces = zip(*found, strict=True)
            return list(results), [regroup(shared, each) for each in pieces]
        parts = self.data[list(self.headers)].to_delayed()
        with parcel_for_dask(_call, job) as run:
            tasks = [run(number, part) for number, part in enumerate(parts)]
            groups = [run(None, [task[1 + at] for task in tasks]) for at in range(shards)]
            results = tuple(task[0] for task in tasks) if regroup else tuple(tasks)
            found = compute_with_progress([*results, *groups], label, self.progress)
        return found[: len(tasks)], found[len(tasks) :]


def _chunk_rows(columns: int) -> int:
    return min(max(_CHUNK_VALUES // columns, 1), _CHUNK_ROWS)


@dataclass(frozen=True)
class _OnPartition:
    function: Callable[[Any, int, Iterator[pd.DataFrame]], Any]
    shared: Any
    headers: dict[Hashable, Hashable]
    regroup: Any

    def chunks(self, part: pd.DataFrame) -> Iterator[pd.DataFrame]:
        """Each is indexed by its rows' positions in the partition."""
        size = _chunk_rows(len(self.headers))
        for start in range(0, len(part), size):
            rows = part.iloc[start : start + size]
            columns = {name: loaded(rows[header]) for header, name in self.headers.items()}
            chunk = pd.DataFrame(columns, copy=False)
            chunk.index = pd.RangeIndex(start, start + len(rows))
            yield chunk


def _call(job: _OnPartition, task: tuple[int | None, Any]) -> Any:
    number, content = task
    if number is None:
        return job.regroup(job.shared, content)
    return job.function(job.shared, number, job.chunks(content))
