import io
import os
import signal
import sys
import threading
import time
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from joblib.externals.loky import get_reusable_executor
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_info, threadpool_limits

from boundfit import InputError, confounding_bounds
from boundfit.core import parallel
from tests.estimators.doubly_robust.helpers import cohort, fit

pytestmark = pytest.mark.usefixtures("_refitted")
REGRESSION = {"learner": None, "propensity_learner": None, "repeats": None}
ANALYSES = [REGRESSION, {"learner": "auto"}, {"learner": RandomForestClassifier(5, max_depth=3)}]


def run(function, shared, tasks, **options):
    defaults = {"n_jobs": None, "large": False, "progress": None, "label": "Working"}
    return parallel.run_tasks(function, shared, tasks, **defaults | options)


def nap(seconds, task):
    time.sleep(seconds)
    return os.getpid(), threading.get_ident()


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.tidy(), second.tidy(), check_exact=True)


@pytest.mark.parametrize("options", ANALYSES)
def test_n_jobs_never_changes_the_numbers(options):
    assert_same(*(fit(cohort(), n_boot=1200, n_jobs=n, **options) for n in (1, 3)))


@pytest.mark.parametrize("backend", ["multiprocessing", "loky"])
def test_other_processes_give_the_same_numbers(backend):
    learner = make_pipeline(FunctionTransformer(lambda frame: frame), LogisticRegression())
    analyses = [REGRESSION | {"family": "binomial"}, {"learner": learner, "folds": 2}]
    try:
        # joblib shares large arrays read-only, and here every array counts as large.
        with joblib.parallel_config(backend=backend, n_jobs=2, max_nbytes=0):
            assert os.getpid() not in {process for process, _ in run(nap, 0, range(4))}
            remote = [fit(cohort(), n_boot=1200, **options) for options in analyses]
    finally:
        get_reusable_executor().shutdown()
    for found, options in zip(remote, analyses, strict=True):
        assert_same(found, fit(cohort(), n_boot=1200, **options))


def test_a_small_job_stays_on_this_thread_unless_joblib_is_told_otherwise():
    assert len(set(run(nap, 0.02, range(4)))) == 1
    with joblib.parallel_config(n_jobs=2):
        assert len(set(run(nap, 0.05, range(4)))) == 2


def test_tasks_get_one_thread_of_each_library_and_the_callers_limits_return():
    def threads(*_):
        return {library["num_threads"] for library in threadpool_info()}

    with threadpool_limits(2):
        before = threads()
        assert run(threads, None, range(6), n_jobs=2) == [{1}] * 6
        assert threads() == before


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "progress", "seconds", "shown"),
    [
        (Terminal, None, 0.4, True),
        (Terminal, None, 0, False),
        (Terminal, False, 0.4, False),
        (io.StringIO, None, 0.4, False),
        (io.StringIO, True, 0, True),
    ],
)
def test_progress_shows_in_a_terminal_after_a_delay(monkeypatch, stream, progress, seconds, shown):
    monkeypatch.setattr(parallel, "PROGRESS_DELAY", 0.2)
    monkeypatch.setattr(sys, "stderr", stream())
    run(nap, seconds, [0], progress=progress)
    # The bar reads 0/1, so it came while the first task was still running.
    assert ("0/1" in sys.stderr.getvalue()) == shown
    assert bool(sys.stderr.getvalue()) == shown


def wait_until(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def press_ctrl_c_soon():
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()


@pytest.fixture
def _keyboard():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.usefixtures("_keyboard")
@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    "long",
    [REGRESSION | {"n_boot": 10**6}, {"learner": RandomForestClassifier(50), "repeats": 100}],
)
def test_ctrl_c_stops_promptly_and_leaves_no_workers(long, n_jobs):
    data = cohort(5000)
    fit(data, progress=False)
    before, start = set(threading.enumerate()), time.monotonic()
    press_ctrl_c_soon()
    with pytest.raises(KeyboardInterrupt):
        fit(data, n_jobs=n_jobs, **long)
    wait_until(lambda: set(threading.enumerate()) <= before)
    assert time.monotonic() - start < 4


@pytest.fixture(scope="module")
def client():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
        options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
        with (
            LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
            Client(cluster) as client,
        ):
            yield client


def note(path):
    with open(path, "a") as log:
        print(os.getpid(), file=log)


def arrive(path, values):
    note(path)
    return Cargo(path, values)


class Cargo:
    """Notes the process wherever it is packed or unpacked."""

    def __init__(self, path, values):
        self.path, self.values = path, values

    def __reduce__(self):
        note(self.path)
        return arrive, (self.path, self.values)


def unload(cargo, task):
    time.sleep(0.1)
    return os.getpid()


class Mortal(LogisticRegression):
    """Notes each fit, and ends the worker that starts the fourth."""

    def __init__(self, log=None, parent=None):
        super().__init__()
        self.log, self.parent = log, parent

    def fit(self, x, y):
        note(self.log)
        marker = self.log.with_suffix(".killed")
        if os.getpid() != self.parent and len(self.log.read_text().split()) >= 4:
            try:
                marker.touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)
            except FileExistsError:
                pass
        return super().fit(x, y)


@pytest.mark.parametrize("options", ANALYSES)
def test_a_cluster_gives_the_same_numbers(client, options):
    with joblib.parallel_config(backend="dask"):
        remote = fit(cohort(), n_boot=1200, **options)
    assert_same(remote, fit(cohort(), n_boot=1200, **options))


def test_a_cluster_takes_a_small_job_and_each_worker_gets_the_data_once(client, tmp_path):
    log = tmp_path / "log"
    with joblib.parallel_config(backend="dask"):
        workers = set(run(unload, Cargo(log, np.zeros(2_000_000)), range(30)))
    assert workers == set(client.run(os.getpid).values())
    assert Counter(map(int, log.read_text().split())) == Counter([os.getpid(), *workers])
    wait_until(lambda: not client.cluster.scheduler.tasks)


def test_an_error_on_a_worker_is_still_our_own(client):
    with joblib.parallel_config(backend="dask"), pytest.raises(InputError, match="be fitted"):
        fit(cohort(), learner=LogisticRegression(C=-1))


@pytest.mark.usefixtures("_keyboard")
def test_ctrl_c_withdraws_the_work_from_a_cluster(client):
    with joblib.parallel_config(backend="dask"):
        press_ctrl_c_soon()
        with pytest.raises(KeyboardInterrupt):
            run(nap, 0.2, range(1000))
        wait_until(lambda: not client.cluster.scheduler.tasks, 3)
        assert len(run(nap, 0, range(4))) == 4


def test_a_worker_that_is_killed_midway_changes_nothing(client, tmp_path):
    log = tmp_path / "log"
    options = {"learner": Mortal(log, os.getpid()), "n_boot": 1200}
    with joblib.parallel_config(backend="dask"):
        remote = fit(cohort(), **options)
    assert log.with_suffix(".killed").exists()
    assert str(os.getpid()) not in log.read_text().split()
    assert_same(remote, fit(cohort(), **options))


@pytest.mark.parametrize("options", [{}, {"family": "binomial", "weights": "w"}])
def test_calls_in_threads_leave_the_warning_filters_as_they_were(options):
    data = cohort(400).assign(w=lambda d: 1 + d.index % 3)

    def call(_):
        asked = {"treatment": "a", "outcome": "y", "covariates": "x", "n_boot": 20}
        return confounding_bounds(data, **asked | options).model

    call(0)
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(call, range(24)))
    assert warnings.filters == before
