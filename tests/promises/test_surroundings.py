"""Threads, forks, other processes and a read-only machine all get the same answers."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

import pytest

import rlocal as rl
from rlocal._engine.loops.threads import for_each, one_blas_thread
from tests.promises.entries import ENTRIES, numbers_of, table_of

ROOT = Path(__file__).parents[2]
# Large enough to be shared among threads.
THREADED = "knn", "knn, weighted", "bayes_knn", "npreg", "density, joint", "kda", "boot, median"
QUICK_TO_COMPILE = ("boot",)
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]


def digest(names, n):
    data = table_of(n=n)
    return sha256(b"".join(numbers_of(ENTRIES[name](data)).tobytes() for name in names)).hexdigest()


def started(names, n, cwd=ROOT, **variables):
    code = f"from {__name__} import digest, rl; print(digest({names}, {n}), rl.__file__)"
    environment = {name: v for name, v in (os.environ | variables).items() if v is not None}
    return subprocess.Popen(
        [sys.executable, "-W", "ignore", "-c", code],
        cwd=cwd,
        env=environment,
        stdout=subprocess.PIPE,
        text=True,
    )


def printed(process):
    return process.communicate()[0].strip().split(maxsplit=1)


@pytest.mark.parametrize("workers", ["1", "5"])
def test_the_number_of_threads_changes_no_digit(workers):
    process = started(THREADED, 4000, NUMBA_NUM_THREADS=workers, OPENBLAS_NUM_THREADS=workers)
    assert printed(process)[0] == digest(THREADED, 4000)


def test_nor_in_naive_bayes_on_many_rows():
    names = "naive_bayes", "naive_bayes, kernel"
    assert printed(started(names, 70_000, NUMBA_NUM_THREADS="1"))[0] == digest(names, 70_000)


def test_several_threads_call_everything_at_once():
    calls = [(ENTRIES, 60), (THREADED, 2000)] * 3
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda call: digest(*call), calls))
    assert found == [digest(*call) for call in calls[:2]] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_a_worker_that_is_forked_while_another_thread_holds_a_lock():
    expected, names = digest((*THREADED, "npreg, mixed"), 1500), (*THREADED, "npreg, mixed")
    with warnings.catch_warnings(action="ignore"), one_blas_thread._lock:
        pool = multiprocessing.get_context("fork").Pool(1)
    with pool:
        assert pool.apply_async(digest, (names, 1500)).get(timeout=120) == expected


def test_two_processes_compile_into_one_cache_at_once(tmp_path):
    def start():
        return started(QUICK_TO_COMPILE, 60, NUMBA_CACHE_DIR=str(tmp_path))

    found = [printed(process)[0] for process in [start(), start()]]
    assert list(tmp_path.rglob("*.nbc"))
    assert [*found, printed(start())[0]] == [digest(QUICK_TO_COMPILE, 60)] * 3


def test_nothing_is_writable(tmp_path):
    for package in ("rlocal", "tests"):
        shutil.copytree(
            ROOT / package,
            tmp_path / package,
            ignore=shutil.ignore_patterns("__pycache__", "values"),
        )
    # A file where each folder would go stops even root, whom permissions do not.
    for folder in [path.parent for path in tmp_path.rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    (home := tmp_path / "home").touch()
    before = sorted(tmp_path.rglob("*"))
    process = started(
        QUICK_TO_COMPILE, 60, tmp_path, HOME=str(home), XDG_CACHE_HOME=None, NUMBA_CACHE_DIR=None
    )
    assert printed(process) == [
        digest(QUICK_TO_COMPILE, 60),
        str(tmp_path / "rlocal" / "__init__.py"),
    ]
    assert sorted(tmp_path.rglob("*")) == before


def test_an_error_in_any_task_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        for_each(lambda item: 1 / item, [3, 2, 1, 0, 4, 5])


def test_threads_that_share_the_global_stream_lose_no_draw():
    with ThreadPoolExecutor(4) as pool:
        drawn = [draw for part in pool.map(rl.runif, [50] * 200) for draw in part]
    assert sorted(drawn) == sorted(rl.runif(10_000, seed=0))
