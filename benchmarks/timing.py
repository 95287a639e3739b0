"""Timing a call in Python or in R. Each gives its best warm time and its answer."""

import json
import subprocess
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl

COMPARED = 10_000  # values of an answer


@contextmanager
def surviving_failure(name: str) -> Iterator[None]:
    """A row whose answers disagree is marked in its table, and the long run goes on."""
    try:
        yield
    except Exception:
        traceback.print_exc()
        print(f"| {name} | **failed** |")


def milliseconds(seconds: float, digits: int = 3) -> str:
    return f"{float(f'{1000 * seconds:.{digits}g}'):,g}"


class Timing(NamedTuple):
    seconds: float
    answer: Any

    @property
    def values(self) -> np.ndarray:
        return np.ravel(self.answer)[:COMPARED].astype(float)


def in_python(function: Callable[[Any], Any], data: Any, seconds: float) -> Timing:
    """The least time of the runs that start within some `seconds`, after one to warm up."""
    time.sleep(seconds / 4)  # lets the previous side's idle threads stop spinning
    answer, times = function(data), []
    while sum(times) < seconds * (2 if len(times) < 3 else 1) and len(times) < 200:
        start = time.perf_counter()
        function(data)
        times.append(time.perf_counter() - start)
    return Timing(min(times), answer)


class R:
    """Both installations of R, kept running. A call sees the table as `d`."""

    def __init__(self, rscript: str, rscript_for_kknn: str) -> None:
        script, pipe = Path(__file__).with_name("peers.R"), subprocess.PIPE
        self.sessions = [
            subprocess.Popen([program, "--vanilla", script], stdin=pipe, stdout=pipe, text=True)
            for program in (rscript, rscript_for_kknn)
        ]
        self._sent: dict[tuple[int, int], pd.DataFrame] = {}  # held, so that no id is used again

    def __call__(self, call: str, data: pd.DataFrame, seconds: float, setup: str = "") -> Timing:
        session = self.sessions[which := "kknn" in setup + call]
        with tempfile.TemporaryDirectory() as folder:
            path = f"{folder}/d.csv"
            if (which, id(data)) not in self._sent:
                pl.from_pandas(self._sent.setdefault((which, id(data)), data)).write_csv(path)
            request = {"table": str(id(data)), "path": path, "setup": setup, "call": call}
            print(json.dumps(request | {"seconds": seconds}), file=session.stdin, flush=True)
            found = json.loads(session.stdout.readline())
        if "error" in found:
            raise RuntimeError(found["error"])
        return Timing(found["seconds"], np.array(found["answer"], float))
