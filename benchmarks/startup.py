"""The cost of importing rlocal and of each first call, in multiples of importing pandas."""

import compileall
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import rlocal

FIRST_CALLS = {
    "knn": 'rl.knn("Species ~ .", iris).predict(iris)',
    "knn, with a tree": 'rl.knn("Species ~ .", pd.concat([iris] * 40).assign(u=range(6000)))',
    "density": 'rl.density("~ Sepal.Length", iris, method="SJ")',
    "npreg": 'rl.npreg("Sepal.Length ~ Petal.Length", iris)',
    "naive_bayes": 'rl.naive_bayes("Species ~ .", iris, kernel=True).predict(iris)',
    "boot": 'rl.boot(iris["Sepal.Length"].to_numpy(), lambda x, i: x[i].mean(), 999).ci()',
}
_TIMER = "import time; {}; start = time.perf_counter(); {}; print(time.perf_counter() - start)"


def _seconds(setup: str, statement: str, cache: str, repeats: int = 3) -> float:
    command = [sys.executable, "-c", _TIMER.format(setup, statement)]
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    return min(float(subprocess.check_output(command, env=environment)) for _ in range(repeats))


def report() -> None:
    compileall.compile_dir(Path(rlocal.__file__).parent, quiet=1)  # as installing does
    pandas, ours = (_seconds("pass", f"import {name}", "", 5) for name in ("pandas", "rlocal"))
    print(f"\nimport pandas: {pandas:.2f} s")
    print("\n| First call | After installing (target 10) | In a later process (target 2) |")
    print(f"|---|---|---|\n| `import rlocal` (target 1.5) | | {ours / pandas:.1f} |")
    setup = 'import pandas as pd, rlocal as rl; iris = rl.data("iris")'
    for name, statement in FIRST_CALLS.items():
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = _seconds(setup, statement, cache, 1), _seconds(setup, statement, cache)
        print(f"| {name} | {cold / pandas:.1f} | {warm / pandas:.1f} |", flush=True)
