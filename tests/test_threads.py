import multiprocessing
import os
import subprocess
import sys

import numpy as np
import pytest

import rlocal as rl
from rlocal._loops.threads import for_each


def answers():
    rng = np.random.default_rng(0)
    x, z, noise = rng.normal(size=(3, 4000))
    data = {"x": x, "z": z, "y": np.sin(x) + z + noise}
    fits = rl.knn("y ~ .", data), rl.npreg("y ~ x", data), rl.npreg("y ~ .", data, [0.3, 0.3])
    return [fit.fitted().tolist() for fit in fits]


def test_the_number_of_threads_changes_no_digit():
    code = "from tests.test_threads import answers; print(answers())"
    for workers in ("1", "5"):
        environment = os.environ | {"NUMBA_NUM_THREADS": workers}
        printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
        is_same = printed.strip() == str(answers())
        assert is_same


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_forked_worker_gets_the_same_answers():
    expected = answers()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(answers).get(timeout=120) == expected


def test_an_error_in_any_task_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        for_each(lambda item: 1 / item, [3, 2, 1, 0, 4, 5])
