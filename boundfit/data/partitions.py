"""A frame that is too large to read whole: Dask's partitions, or runs of a pandas frame's rows."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import pandas as pd

from boundfit.core.parallel import compute_with_progress, parcel_for_dask, run_tasks
from boundfit.data.frames import is_dask, loaded

# The most values of a partition that are worked on at once, and the most rows.
_CHUNK_VALUES, _CHUNK_ROWS = 6 * 10**6, 2**14


# A term can be large, so few are held at once: a frame in memory's, and those that Dask hands back.
_RUNS, _MOST_GATHERED = 4, 20

OnPartition = Callable[[Any, int, Iterator[pd.DataFrame]], Any]
OnShard = Callable[[Any, Sequence[Any]], Any]


@dataclass(frozen=True)
class Partitions:
    """`headers` leads from each column that is used to the name that the call gave it."""

    data: Any
    headers: dict[Hashable, Hashable]
    n_jobs: int | None
    progress: bool | None

    def map(self, function: OnPartition, shared: Any, label: str) -> list[Any]:
        """`function(shared, number, chunks)` for each partition, in order."""
        return self._run(_Work(function, shared, self.headers, None), label, False, 0)

    def total(
        self, function: OnPartition, shared: Any, label: str, regroup: OnShard, shards: int
    ) -> Any:
        """The sum of what the partitions give, and of what their shards give.

        The function gives a term of the sum and then `shards` pieces. The pieces of one number,
        from all the partitions, meet in `regroup(shared, pieces)`, which gives another term.
        """
        work = _Work(function, shared, self.headers, regroup)
        return reduce(add, self._run(work, label, True, shards))

    def _run(self, work: "_Work", label: str, summed: bool, shards: int) -> list[Any]:
        if not is_dask(self.data):
            size = -(-len(self.data) // _RUNS)
            runs = [self.data.iloc[at : at + size] for at in range(0, len(self.data), size)]
            options: dict[str, Any] = {"n_jobs": self.n_jobs, "progress": self.progress}
            found = run_tasks(_call, work, [*enumerate(runs)], large=False, label=label, **options)
            if not summed:
                return found
            own, *pieces = zip(*found, strict=True)
            return [*own, *(_call(work, (None, each)) for each in pieces)]
        parts = self.data[list(self.headers)].to_delayed()
        with parcel_for_dask(_call, work) as run:
            tasks = [run(number, part) for number, part in enumerate(parts)]
            if summed:
                terms = [task[0] for task in tasks]
                terms += [run(None, [task[1 + at] for task in tasks]) for at in range(shards)]
                size = -(-len(terms) // _MOST_GATHERED)
                tasks = [reduce(add, terms[at : at + size]) for at in range(0, len(terms), size)]
            return compute_with_progress(tasks, label, self.progress)


def in_chunks(frame: pd.DataFrame, columns: int | None = None) -> Iterator[pd.DataFrame]:
    """Runs of rows, of which so many `columns` will be used."""
    size = min(max(_CHUNK_VALUES // (columns or frame.shape[1]), 1), _CHUNK_ROWS)
    return (frame.iloc[start : start + size] for start in range(0, len(frame), size))


@dataclass(frozen=True)
class _Work:
    function: OnPartition
    shared: Any
    headers: dict[Hashable, Hashable]
    regroup: Any

    def chunks(self, part: pd.DataFrame) -> Iterator[pd.DataFrame]:
        """Each is indexed by its rows' positions in the partition."""
        start = 0
        for rows in in_chunks(part, len(self.headers)):
            columns = {name: loaded(rows[header]) for header, name in self.headers.items()}
            chunk = pd.DataFrame(columns, copy=False)
            chunk.index = pd.RangeIndex(start, start := start + len(rows))
            yield chunk


def _call(job: _Work, task: tuple[int | None, Any]) -> Any:
    number, content = task
    if number is None:
        return job.regroup(job.shared, content)
    return job.function(job.shared, number, job.chunks(content))
