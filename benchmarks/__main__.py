"""Print a table of rlocal's times beside its peers'.

Usage: python -m benchmarks RSCRIPT RSCRIPT_FOR_KKNN [WORD ...]
"""

import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import rlocal as rl
from benchmarks import memory, neighbours, startup, workloads
from benchmarks.workloads import Workload


def best_time(function: Callable[[Any], Any], data: Any) -> tuple[float, Any]:
    """The least of the warm times in two seconds or five runs, and the answer.

    Slow calls get fewer runs: as many as start within ten seconds.
    """
    time.sleep(0.5)  # lets the previous side's idle threads stop spinning
    answer, times = function(data), []
    while sum(times) < (10 if len(times) < 5 else 2) and len(times) < 200:
        start = time.perf_counter()
        function(data)
        times.append(time.perf_counter() - start)
    return min(times), answer


def best_time_in_r(rscript: str, call: str, data: pd.DataFrame) -> tuple[float, Any]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        data.to_csv(path, index=False)
        script = Path(__file__).with_name("peers.R")
        printed = json.loads(subprocess.check_output([rscript, "--vanilla", script, path, call]))
    return printed["seconds"], printed["answer"]


def compare(workload: Workload, rscripts: tuple[str, str]) -> None:
    data = workload.make(np.random.default_rng(1))
    ours, answer = best_time(workload.ours, data)
    if isinstance(workload.peer, str):
        rscript = rscripts["kknn" in workload.peer]
        theirs, expected = best_time_in_r(rscript, workload.peer, data)
    else:
        theirs, expected = best_time(workload.peer, data)
    if workload.check:
        for found in (answer, expected):
            workload.check(data, found)
    else:
        answer, expected = (np.ravel(values).astype(float) for values in (answer, expected))
        tolerance = workload.rtol * np.abs(expected).max()
        np.testing.assert_allclose(answer, expected, 0, tolerance, err_msg=workload.name)
    verdict = "" if theirs / ours >= workload.target else ", missed"
    print(
        f"| {workload.name} | {1000 * ours:.4g} | {workload.peer_name} {1000 * theirs:.5g} "
        f"| {theirs / ours:.1f} | {workload.target:g}{verdict} |",
        flush=True,
    )


def main(rscript: str, rscript_for_kknn: str, *words: str) -> None:
    def is_chosen(name: str) -> bool:
        return not words or any(word in name for word in words)

    warnings.simplefilter("ignore", rl.DiffersFromRWarning)
    print("| Work | rlocal, ms | Peer, ms | Times as fast | Target |\n|---|---|---|---|---|")
    for workload in neighbours.WORKLOADS + workloads.WORKLOADS:
        if is_chosen(workload.name):
            compare(workload, (rscript, rscript_for_kknn))
    if is_chosen("start-up"):
        startup.report()
    if is_chosen("memory"):
        memory.report()


main(*sys.argv[1:])
