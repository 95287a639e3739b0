"""The peak memory of large calls, each in a process of its own with its data."""

import subprocess
import sys

_VECTOR = "x = np.random.default_rng(1).normal(size=10**6)"
CALLS = {
    "boot of 'mean': n = 1e6, R = 2000": (_VECTOR, "rl.boot(x, 'mean', 2000)"),
    "boot of a function: the same": (_VECTOR, "rl.boot(x, lambda x, i: x[i].mean(), 2000)"),
}
_MEASURE = """
import re, time
import numpy as np, rlocal as rl
{}
start = time.perf_counter()
{}
seconds = time.perf_counter() - start
# Linux's own count: ru_maxrss would inherit the peak of the process that started this one.
print(seconds, int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024)
"""


def report() -> None:
    print("\n| Work | Seconds | Peak, MB (target 1,000) |\n|---|---|---|")
    for name, code in CALLS.items():
        printed = subprocess.check_output(
            [sys.executable, "-c", _MEASURE.format(*code)], stderr=subprocess.DEVNULL
        )
        seconds, peak = map(float, printed.split())
        print(f"| {name} | {seconds:.0f} | {peak:.0f} |", flush=True)
