"""Time and peak memory at the usual large sizes and at ten times those, under a memory cap.

Each call runs in a process of its own, and the peak includes its data. This needs Linux.
"""

import subprocess
import sys

CAP = 10 * 2**30
# By name: the usual rows, the columns, and the call on the table `d` or its matrix of columns.
CALLS = {
    "`knn`, 1,000 predictions": (10**6, 10, "rl.knn('g ~ . - y', d, 5).predict(d[:1000])"),
    "`knn`, choosing k": (10**5, 3, "rl.knn('g ~ . - y', d)"),
    "`knn`, identical rows": (10**5, 3, "rl.knn('g ~ x0', d.assign(x0=1.0)).predict()"),
    "`get_knnx`, a fifth as queries": (10**6, 3, "rl.get_knnx(d.iloc[:, :3], d.iloc[::5, :3])"),
    "`daisy`": (2000, 10, "rl.daisy(d)"),
    "`density`, SJ": (10**6, 10, "rl.density('~ x0', d, 'SJ')"),
    "`density`, 100 predictions": (10**6, 10, "rl.density('~ . - y - g', d).predict(d[:100])"),
    "`naive_bayes`, kernel": (10**6, 10, "rl.naive_bayes('g ~ . - y', d, kernel=True).predict()"),
    "`kda`, 100 predictions": (10**6, 10, "rl.kda('g ~ . - y', d).predict(d[:100])"),
    "`npreg`, with its search": (10**6, 1, "rl.npreg('y ~ x0', d)"),
    "`npreg`, 100 predictions": (10**6, 10, "rl.npreg('y ~ . - g', d, [1] * 10, exdat=d[:100])"),
    "`npregbw`": (1000, 3, "rl.npregbw('y ~ . - g', d)"),
    "`lowess`": (10**6, 1, "rl.lowess(d.x0, d.y)"),
    "`boot`, a formula, R = 20": (10**6, 10, "rl.boot('y ~ . - g', d, 20)"),
    '`boot`, `"mean"`, R = 2000': (10**5, 1, "rl.boot(d.x0, 'mean', 2000)"),
    "`boot`, a function, R = 2000": (
        10**5,
        1,
        "rl.boot(d.x0.values, lambda x, i: x[i].mean(), 2000)",
    ),
}
_MEASURE = """
import re, resource, time
import numpy as np, pandas as pd, rlocal as rl
resource.setrlimit(resource.RLIMIT_AS, ({cap}, {cap}))
for n in (min({n}, 2000), {n}):  # the first run loads the compiled loops
    rng = np.random.default_rng(1)
    d = pd.DataFrame(rng.normal(size=({p}, n)).T, copy=False).add_prefix("x")
    d = d.assign(y=np.sin(d.x0) + rng.normal(size=n), g=lambda d: pd.Categorical(d.y > 0))
    start = time.perf_counter()
    {call}
seconds = time.perf_counter() - start
# ru_maxrss would inherit the peak of the process that started this one.
print(seconds, int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024)
"""


def _measured(n: int, p: int, call: str) -> str:
    code = _MEASURE.format(cap=CAP, n=n, p=p, call=call)
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    if done.returncode:
        return done.stderr.strip().splitlines()[-1]
    seconds, peak = map(float, done.stdout.split())
    return f"{seconds:.2g} s, {peak:,.0f} MB"


def report() -> None:
    print("\n| Work | Rows by columns | At that size | At ten times the rows |\n|---|---|---|---|")
    for name, (n, p, call) in CALLS.items():
        print(
            f"| {name} | {n:,} x {p} | {_measured(n, p, call)} | {_measured(10 * n, p, call)} |",
            flush=True,
        )
