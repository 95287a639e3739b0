"""How near the two main loops come to the machine's limit, and whether AVX2 vectorises them."""

import inspect
import os
import re
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
from joblib import cpu_count
from threadpoolctl import threadpool_limits

import rlocal as rl
from benchmarks.timing import in_python

# For one pair in three Gaussian variables: 9 for the gaps, 4 to mask and sum, 20 for the exp.
OPERATIONS_PER_PAIR = 33


def multiply_adds(dtype: type) -> float:
    """A second, in NumPy's BLAS on one core, times the cores. Its threaded rate is erratic."""
    square = np.ones((2048, 2048), dtype)
    with threadpool_limits(1):
        return cpu_count() * 2048**3 / in_python(lambda a: a @ a, square, 2).seconds


def search_rate(n: int, dimension: int) -> float:
    rng = np.random.default_rng(1)
    points = rng.normal(size=(n, dimension)), rng.normal(size=(n // 10, dimension))
    return n * (n // 10) * dimension / in_python(lambda p: rl.get_knnx(*p), points, 2).seconds


def pair_rate(n: int) -> float:
    """With so wide a kernel that no pair is skipped, and too few pairs for the fast transform."""
    data = pd.DataFrame(np.random.default_rng(1).uniform(size=(n, 3)), columns=list("abc"))
    return n * n / in_python(rl.density("~ .", data, 1).predict, data, 2).seconds


def print_instructions() -> None:
    from rlocal._engine.loops import kernel_moments, screening

    rl.get_knnx(*[np.random.default_rng(1).normal(size=(900, 99))] * 2)
    rl.npudens("~ .", {"a": [0, 1], "b": [1, 0]}, [1, 1])
    for loop in (screening.shortlist, kernel_moments.moments):
        (code,) = inspect.getclosurevars(loop).nonlocals["compiled"].inspect_asm().values()
        packed, scalar = (
            len(re.findall(form, code)) for form in (r"vfmadd\d+p.*ymm", r"vfmadd\d+s")
        )
        print(
            f"`{loop.__name__}` for AVX2: {packed} multiply-adds of 256 bits, and {scalar} scalar "
            "ones"
        )


def report() -> None:
    single, double = multiply_adds(np.float32), multiply_adds(np.float64)
    print("\n| Loop | Billions a second | Of the matrix product's rate |\n|---|---|---|")
    print(
        f"| NumPy's product, single and double precision | {single / 1e9:.0f} and "
        f"{double / 1e9:.0f} multiply-adds | |"
    )
    for n, dimension in ((50_000, 32), (20_000, 256)):
        rate = search_rate(n, dimension)
        print(
            f"| Search, {n:,} x {dimension} | {rate / 1e9:.0f} multiply-adds | {rate / single:.0%} "
            "|"
        )
    rate = pair_rate(7000)
    share = rate * OPERATIONS_PER_PAIR / double
    print(
        f"| Gaussian sum in three variables | {rate / 1e9:.2f} pairs | {share:.0%} |\n", flush=True
    )
    with tempfile.TemporaryDirectory() as cache:
        haswell = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": cache}
        code = f"import {__name__} as machine; machine.print_instructions()"
        subprocess.run([sys.executable, "-c", code], env=os.environ | haswell, check=True)
