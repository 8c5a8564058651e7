"""Run independent tasks through joblib, on threads, processes or Dask, with a progress bar.

Each task gets one thread of every numerical library, wherever it runs, so that its sums are taken
in the same order and the numbers do not depend on the number of workers.
"""

import pickle
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property, lru_cache
from typing import Any, TypeVar

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

PROGRESS_DELAY = 2.0
# Each worker holds a block of weights, and memory traffic limits what more of them would gain.
_MOST_DEFAULT_WORKERS = 8
# Two threads that changed a setting at once could each restore the other's value.
_DASK_SETTINGS = threading.Lock()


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

    With `n_jobs=None`, only a `large` job uses several cores, unless `joblib.parallel_config` says
    otherwise. A Dask cluster takes every job. `sizes` is what each task adds to the progress bar.
    """
    import joblib
    from joblib.parallel import BACKENDS, get_active_backend

    backend, configured = get_active_backend()
    default = min(joblib.cpu_count(), _MOST_DEFAULT_WORKERS) if large else 1
    n_jobs = n_jobs or configured or default
    sizes = sizes or [1] * len(tasks)
    job, results = _Job(function, shared), []
    with ExitStack() as stack:
        stack.enter_context(_BLAS.held())
        bar = stack.enter_context(_progress_bar(sum(sizes), label, progress))
        run: Callable[..., Result] = job
        arguments: tuple[Any, ...] = ()
        if hasattr(backend, "client"):
            run, arguments = _run_parcel, (stack.enter_context(_sent(job, backend.client)),)
            arguments += (_StaysHere(job),)
        stack.callback(job.stop)
        # multiprocessing cannot send a lambda, and forks a process that may have threads running.
        if isinstance(backend, BACKENDS.get("multiprocessing", ())):
            backend = stack.enter_context(joblib.parallel_config("loky"))["backend"]
        return_as = "generator" if backend.supports_return_generator else "list"
        parallel = joblib.Parallel(n_jobs, prefer="threads", return_as=return_as)
        finished = parallel(joblib.delayed(run)(*arguments, task) for task in tasks)
        for result, size in zip(finished, sizes, strict=True):
            results.append(result)
            bar.update(size)
    return results


class _Job:
    """A function with its data. Once `stopped`, it starts no further task."""

    def __init__(self, function: Callable[[Any, Any], Any], shared: Any) -> None:
        self.function, self.shared, self.stopped = function, shared, False

    def __call__(self, task: Any) -> Any:
        if self.stopped:
            return None
        # OpenMP's limit belongs to the calling thread, and BLAS's to the whole process.
        with _BLAS.held(), _thread_pools("openmp", len(sys.modules)).limit(limits=1):
            return self.function(self.shared, task)

    def stop(self) -> None:
        """After Ctrl-C or an error, joblib would still run the tasks that it has handed out."""
        self.stopped = True


class _Parcel:
    """A job that travels between workers as bytes, and is unpacked once on each."""

    def __init__(self, packed: bytes) -> None:
        self.packed = packed

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (self.packed,)

    @cached_property
    def job(self) -> _Job:
        return pickle.loads(self.packed)


class _StaysHere:
    """Arrives on a worker as None. joblib runs the tasks itself if a cluster has one thread."""

    def __init__(self, job: _Job) -> None:
        self.job = job

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()


def _run_parcel(parcel: _Parcel, here: _StaysHere | None, task: Any) -> Any:
    return (here or parcel).job(task)


@contextmanager
def _sent(job: _Job, client: Any) -> Iterator[Any]:
    """The job as a future. Unlike scattered data, it outlives the workers that hold it."""
    import dask

    quiet = {"distributed.admin.large-graph-warning-threshold": sys.maxsize}
    with _DASK_SETTINGS, dask.config.set(quiet):
        future = client.submit(_Parcel, _packed(job), pure=False)
    try:
        yield future
    finally:
        # This frees the data, and withdraws any task that is still waiting for it.
        future.cancel()


@contextmanager
def parcel_for_dask(function: Callable[[Any, Any], Any], shared: Any) -> Iterator[Any]:
    """Gives `run(*task)`, the delayed `function(shared, task)`. `shared` travels once."""
    import dask

    job = _Job(function, shared)
    with ExitStack() as stack:
        parcel: Any = None
        if (client := _dask_client()) is not None:
            parcel = stack.enter_context(_sent(job, client))
        elif dask.config.get("scheduler", "threads") not in ("threads", "sync", "synchronous"):
            parcel = _Parcel(_packed(job))
        here = _StaysHere(job)
        yield lambda *task: dask.delayed(_run_parcel, pure=False)(parcel, here, task)


def compute_with_progress(tasks: list[Any], label: str, progress: bool | None) -> list[Any]:
    """On the cluster if there is one, which repeats the work of a worker that dies."""
    import dask
    from dask.callbacks import Callback

    wanted = {task.key for task in tasks}
    with _progress_bar(len(tasks), label, progress) as bar:
        if (client := _dask_client()) is None:
            with Callback(posttask=lambda key, *_: bar.update(key in wanted)):
                return list(dask.compute(*tasks))
        from distributed import as_completed

        futures = client.compute(tasks)
        try:
            found = {}
            for future, result in as_completed(futures, with_results=True):
                found[future.key] = result
                bar.update(1)
            return [found[future.key] for future in futures]
        finally:
            client.cancel(futures)


def _dask_client() -> Any:
    try:
        return sys.modules["distributed"].get_client()
    except (KeyError, ValueError):
        return None


def _packed(job: _Job) -> bytes:
    import cloudpickle

    return cloudpickle.dumps(job)


@lru_cache(maxsize=2)
def _thread_pools(kind: str, modules_loaded: int) -> Any:
    """The search for libraries is slow, so it is repeated only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api=kind)


class _Shared:
    """A change to the whole process, made by the first thread to enter and undone by the last."""

    def __init__(self, change: Callable[[], AbstractContextManager[Any]]) -> None:
        self._change, self._lock = change, threading.Lock()
        self._holders, self._undo = 0, ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._undo.enter_context(self._change())
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._undo.close()


@contextmanager
def _filters_restored() -> Iterator[None]:
    """Libraries swap the warning filters as they work, and in threads put back each other's.

    scikit-learn then finds its filters gone, and warns of a mistake that nobody made.
    """
    with warnings.catch_warnings():
        show = warnings.showwarning

        def unless_spurious(message: Any, *details: Any, **named: Any) -> None:
            if "sklearn.utils.parallel.delayed" not in str(message):
                show(message, *details, **named)

        warnings.showwarning = unless_spurious
        yield


_BLAS = _Shared(lambda: _thread_pools("blas", len(sys.modules)).limit(limits=1))
WARNING_FILTERS = _Shared(_filters_restored)


@contextmanager
def _progress_bar(total: int, label: str, progress: bool | None) -> Iterator[Any]:
    from tqdm import tqdm

    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    with tqdm(
        total=total,
        desc=label,
        unit="",
        leave=False,
        miniters=0,
        delay=0 if progress else PROGRESS_DELAY,
        disable=not (watched if progress is None else progress),
    ) as bar:
        # tqdm draws only when it is updated, and a first task can take minutes.
        timer = threading.Timer(PROGRESS_DELAY + 0.05, bar.update, [0])
        if not bar.disable:
            timer.start()
        try:
            yield bar
        finally:
            timer.cancel()
