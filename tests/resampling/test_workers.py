import _thread
import os
import signal
import threading
import time

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rlocal as rl

X = np.sqrt(np.arange(40))


def summary_text(result):
    return " ".join(result.summary().as_text().split())


def with_process():
    return lambda d, i: (d[i].mean(), os.getpid())


@pytest.mark.parametrize("options", [{}, {"simple": True}, {"sim": "balanced"}])
def test_replicates_do_not_depend_on_the_workers(options):
    alone = rl.boot(X, with_process(), 45, seed=1, **options)
    shared = rl.boot(X, with_process(), 45, seed=1, parallel="snow", ncpus=2, **options)
    assert_array_equal(shared.t[:, 0], alone.t[:, 0])
    assert {*shared.t[:, 1]} > {os.getpid()}


def test_simulations_series_and_folds_do_not_either():
    fit = rl.knn("Species ~ .", rl.data("iris"))
    for run in (
        lambda **k: rl.boot(X, np.mean, 30, "parametric", ran_gen=lambda d, _: rl.rexp(9), **k).t,
        lambda **k: rl.tsboot(X, np.std, 30, 4, "geom", **k).t,
        lambda **k: rl.boot(fit, 6, **k).t,
        lambda **k: rl.cv(fit, **k).predictions,
    ):
        assert_array_equal(run(n_jobs=2, seed=1), run(seed=1))


@pytest.mark.parametrize("when", [lambda i: True, lambda i: i[0] == 3])
def test_a_statistic_that_draws_runs_in_order(when):
    def noisy(d, i):
        return d[i].mean() + (rl.rnorm(1)[0] if when(i) else 0)

    shared = rl.boot(X, noisy, 200, seed=1, n_jobs=2)
    assert_array_equal(shared.t, rl.boot(X, noisy, 200, seed=1).t)
    assert "ran in order" in summary_text(shared)


def test_a_statistic_with_its_own_generator_is_not_copied_to_repeat_itself():
    own = np.random.default_rng(1)
    b = rl.boot(X, lambda d, i: own.normal(), 40, n_jobs=2)
    assert_array_equal(b.t[:, 0], np.random.default_rng(1).normal(size=41)[1:])


def test_an_error_on_a_worker_names_its_replicate():
    with pytest.raises(ZeroDivisionError, match="failed on replicate") as caught:
        rl.boot(X, lambda d, i: 1 / int(i[0] - 7), 300, seed=1, n_jobs=2)
    assert caught.value.resample[0] == 7


def test_an_interrupt_stops_the_workers(tmp_path, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    def slow(d, i):
        (tmp_path / str(hash(i.tobytes()))).touch()
        time.sleep(0.05)
        return d[i].mean()

    def interrupt_once_under_way():
        while len([*tmp_path.iterdir()]) < 5:
            time.sleep(0.01)
        _thread.interrupt_main()

    threading.Thread(target=interrupt_once_under_way, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        rl.boot(X, slow, 5000, n_jobs=2)
    done = len([*tmp_path.iterdir()])
    time.sleep(0.3)
    assert len([*tmp_path.iterdir()]) == done < 200


@pytest.mark.filterwarnings("ignore")
@pytest.mark.slow
def test_a_dask_cluster_that_loses_a_worker(tmp_path):
    from dask.distributed import Client, LocalCluster

    here, marker = os.getpid(), tmp_path / "killed"

    def fatal_once(d, i):
        if os.getpid() != here and i[0] % 5 == 0 and not marker.exists():
            marker.touch()
            os._exit(1)
        return d[i].mean(), os.getpid()

    settings = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        shared = rl.boot(X, fatal_once, 49, seed=1)
    assert marker.exists()
    assert_array_equal(shared.t[:, 0], rl.boot(X, with_process(), 49, seed=1).t[:, 0])
    assert here not in shared.t[1:, 1]
