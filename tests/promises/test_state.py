"""No result depends on what came before it or after it, and no call leaves anything behind."""

import copy
import io
import multiprocessing
import pickle
import re
import subprocess
import sys
import time
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rlocal as rl
from rlocal.sklearn import KNNRegressor
from tests.promises import drawing_module
from tests.promises.entries import MODELS, table_of
from tests.reference.twins import mean_of

CARS, X = rl.data("mtcars"), np.sqrt(np.arange(40))
only_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")


def printed_by(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not done.stderr
    return done.stdout.split()


def drawn_in_forks():
    context = multiprocessing.get_context("fork")
    draws = context.SimpleQueue()
    for _ in range(3):
        with warnings.catch_warnings(action="ignore"):
            (worker := context.Process(target=lambda: draws.put(rl.runif(1)[0]))).start()
        worker.join()
    return [*(draws.get() for _ in range(3)), rl.runif(1)[0]]


@only_linux
def test_forked_workers_draw_other_numbers_and_the_same_after_a_seed():
    rl.set_seed(1)
    first = drawn_in_forks()
    assert len(set(first)) == 4
    assert first[-1] == rl.runif(1, seed=1)
    rl.set_seed(1)
    assert drawn_in_forks() == first


@only_linux
def test_so_they_do_without_a_seed():
    code = "import os, rlocal as rl; os.fork(); os.write(1, b'%r ' % float(rl.runif(1)[0]))"
    assert len(set(printed_by(f"import warnings; warnings.simplefilter('ignore'); {code}"))) == 2


@pytest.mark.parametrize("name", ["always", "at_times", "by_python"])
def test_a_modules_own_generator_is_not_copied_to_repeat_itself(name):
    def run(n_jobs):
        drawing_module.reset()
        return rl.boot(X, getattr(drawing_module, name), 200, seed=1, n_jobs=n_jobs).t

    assert_array_equal(run(2), run(1))


def test_a_seed_argument_gives_the_same_whatever_came_before():
    fit = rl.knn("mpg ~ wt", CARS, 3)

    def run():
        return *rl.boot(X, mean_of, 9, seed=1).t[:, 0], rl.cv(fit, seed=1).error

    expected = run()
    rl.set_seed(7, sample_kind="Rounding")
    assert run() == expected


POWER = 1


def raised(x):
    return x**POWER


def test_a_formulas_function_keeps_the_globals_of_its_fit(monkeypatch):
    fit = rl.npreg("mpg ~ raised(wt)", CARS)
    before = fit.predict(CARS), rl.cv(fit, 2, seed=1).error
    monkeypatch.setitem(globals(), "POWER", 2)
    for same in (fit, pickle.loads(pickle.dumps(fit))):
        assert_array_equal(same.predict(CARS), before[0])
        assert rl.cv(same, 2, seed=1).error == before[1]


@pytest.mark.parametrize("wrap", [lambda f: f, np.vectorize])
def test_a_wrapped_function_and_a_later_pickle_are_held_to_the_fit_too(wrap):
    power, shift = 1, np.zeros(1)
    g = wrap(lambda x: x**power + shift[0])  # noqa: F841
    fit = rl.knn("mpg ~ g(wt)", CARS, 3)
    before = fit.predict(CARS)
    power = 2
    assert_array_equal(fit.predict(CARS), before)
    shift += 1
    for same in (fit, pickle.loads(pickle.dumps(fit))):
        with pytest.raises(ValueError, match="no longer gives"):
            same.predict(CARS)


def test_functions_that_are_made_in_a_loop_keep_their_own_value():
    results, new = [], CARS[["wt", "hp"]][:3]
    for tau in (0.1, 0.9):

        def loss(y, z):
            return np.maximum(tau * (y - z), (tau - 1) * (y - z))  # noqa: B023

        def metric(u, v):
            return abs(u - v) @ [tau, 1 - tau]  # noqa: B023

        fit = rl.knn("mpg ~ wt + hp", CARS, 7, loss=loss, metric=metric)
        wrapped = KNNRegressor(7, loss=loss, metric=metric).fit(CARS[["wt", "hp"]], CARS["mpg"])
        b = rl.boot(X, lambda d, i: np.quantile(d[i], tau), 9)  # noqa: B023
        results.append((fit, wrapped, b, fit.predict(new), rl.empinf(b)))
    fit, wrapped, b, predicted, influence = results[0]
    assert_array_equal(fit.predict(new), predicted)
    assert_allclose(wrapped.predict(new), predicted)
    assert_array_equal(rl.empinf(b), influence)
    assert b.update(R=5).t0 == b.t0


def test_a_change_that_cannot_be_kept_out_is_refused():
    settings = {"by": 1.0}

    def times(x):
        return x * settings["by"]

    fits = (
        rl.knn("mpg ~ times(wt)", CARS, 3),
        rl.knn("mpg ~ wt", CARS, 3, metric=lambda u, v: times(abs(u - v).sum())),
        rl.knn("mpg ~ wt", CARS, loss=lambda y, z: abs(times(y) - z)),
    )
    b = rl.boot(X, lambda d, i: times(d[i].max()), 9)
    settings["by"] = 2.0
    for use in (*(lambda fit=fit: fit.predict(CARS) for fit in fits), lambda: rl.empinf(b)):
        with pytest.raises(ValueError, match="has been changed since"):
            use()


@pytest.mark.parametrize("role", ["metric", "loss"])
@pytest.mark.parametrize("method", [None, "kfold", "boot632+"])
def test_an_error_in_the_users_function_during_a_refit_is_raised(role, method):
    calls = []

    def gap(a, b):
        calls.append(1)
        if len(calls) > limit[0]:
            raise ValueError("the user's own")
        return np.sum(abs(a - b)) if role == "metric" else abs(a - b)

    limit = [np.inf]
    fit = rl.knn("mpg ~ wt", CARS, 3, **{role: gap})
    fit.predict(CARS)
    limit[0] = len(calls) + (len(calls) // 2 if method == "kfold" else 2 * len(calls))
    with pytest.raises(ValueError, match="the user's own"):
        rl.boot(fit, 20) if method is None else rl.cv(fit, method=method)


SECRETS = b"diagnosis", b"confidential", b"left out", np.float64(1234.5678).tobytes()


def with_secrets():
    data = table_of().assign(diagnosis="confidential", w=1.0)
    data.index = [f"left out {j}" if j % 6 == 0 else f"row {j}" for j in range(60)]
    data.iloc[::6, :3] = 1234.5678
    return data


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_pickle_holds_only_what_the_fit_uses(name):
    data = with_secrets()
    kept = data[data["x"] < 1000]
    fit = MODELS[name](kept).update(data=data, subset=data["x"] < 1000)
    stored = pickle.dumps((fit, rl.boot(fit, 2, seed=1)))
    assert not [secret for secret in SECRETS if secret in stored]
    loaded, b = pickle.loads(stored)
    assert_array_equal(loaded.update().predict(kept), fit.predict(kept))
    assert_array_equal(rl.boot(loaded, 2, seed=1).t, b.t)


def test_a_loaded_model_refuses_what_it_no_longer_has():
    data = with_secrets()
    outside = data["z"].to_numpy()  # noqa: F841
    fit = rl.loess("y ~ scale(x) + outside", data, weights="w", subset="x < 1000")
    others = (
        rl.knn("y ~ . - z", data[["x", "y", "z"]], 3, subset="x < 1000"),
        rl.npreg("y ~ x", data, subset="x < 1000", newdata=data[1:3]),
        rl.boot("y ~ x", data, 5, strata="f", subset="x < 1000"),
    )
    stored = pickle.dumps((fit, *others))
    assert not [secret for secret in SECRETS if secret in stored]
    loaded, *loaded_others = pickle.loads(stored)
    assert_array_equal(loaded.update(span=0.9).fitted(), fit.update(span=0.9).fitted())
    assert_array_equal(loaded.update(span=0.9).rows, fit.rows)
    assert_array_equal(loaded_others[0].update().fitted(), others[0].fitted())
    assert_array_equal(loaded_others[1].update().mean, others[1].mean)
    z = np.arange(len(data))  # noqa: F841 - a namesake of the column must not take its place
    for model in (loaded, loaded_others[0]):
        with pytest.raises(ValueError, match=r"pickled model.*no column 'z'"):
            model.update("y ~ x + z")
    for subset in (None, "x > 0", [0, 1, 2]):
        with pytest.raises(ValueError, match="pickled model keeps only the rows"):
            loaded.update(subset=subset)
    assert len(copy.deepcopy(fit).update("y ~ z", subset="x > 0 & x < 1000").rows) < 50


def test_a_pickle_from_another_version_says_so(monkeypatch):
    stored = pickle.dumps(rl.knn("mpg ~ wt", CARS, 3))
    written = rl.__version__
    monkeypatch.setattr(rl, "__version__", "9.9")
    with pytest.warns(UserWarning, match=f"written by rlocal {written}.*9.9"):
        pickle.loads(stored)


@pytest.mark.slow
def test_threads_follow_the_cores_that_the_process_may_use(monkeypatch):
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib counts this as it does a CPU quota
    search = "import rlocal as rl; rl.get_knn(rl.rnorm(90_000).reshape(-1, 3), 5)"
    count = "import threading; print(sum('rlocal_' in t.name for t in threading.enumerate()))"
    assert printed_by(f"{search}; {count}") == ["0"]
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    assert printed_by(f"{search}; {count}") == ["1"]


@pytest.mark.parametrize("stream", [io.StringIO(), None])
def test_no_bar_is_drawn_where_nobody_watches(stream, monkeypatch):
    monkeypatch.setattr("rlocal._support.progress._PATIENCE", 0)
    monkeypatch.setattr("sys.stderr", stream)
    assert rl.boot(X, mean_of, 99).R == rl.boot(X, "mean", 99).R
    assert stream is None or not stream.getvalue()


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_long_call_without_a_bar_shows_a_clock_and_clears_it(monkeypatch):
    monkeypatch.setattr("rlocal._support.progress._PATIENCE", 0)
    monkeypatch.setattr("rlocal._support.progress._TICK", 0.01)
    monkeypatch.setattr("sys.stderr", screen := Terminal())

    def until_shown(x):
        for _ in range(500):
            if "lm: " not in screen.getvalue():
                time.sleep(0.01)
        return x

    rl.lm("mpg ~ until_shown(wt)", CARS)
    assert re.fullmatch(r"(\rlm: \d+ s)+\r +\r", screen.getvalue())


@pytest.mark.slow
def test_a_bootstrap_leaves_the_start_method_open():
    code = """
import multiprocessing, rlocal as rl
for n_jobs in (1, 2):
    rl.boot(range(9), lambda d, i: d[i].mean(), 9, n_jobs=n_jobs)
    print(multiprocessing.get_start_method(allow_none=True))
"""
    assert printed_by(code) == ["None", "None"]


def test_a_thread_that_outlives_the_main_one():
    code = """
import threading, numpy as np, rlocal as rl
def late():
    threading.main_thread().join()
    print(len(rl.get_knn(np.random.default_rng(0).normal(size=(20_000, 3)), 3).nn_index))
threading.Thread(target=late).start()
"""
    assert printed_by(code) == ["20000"]


def test_bandwidths_bring_their_subset_to_the_fit():
    bws = rl.npregbw("mpg ~ wt", CARS, subset="am == 1")
    assert len(rl.npreg(bws, regtype="ll").mean) == 13
    assert len(rl.npreg(bws, data=CARS).mean) == 32
