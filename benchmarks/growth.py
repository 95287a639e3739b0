"""Every public function on ten times the rows, and on many levels, classes and columns.

Each call, with its printout and its notebook output, runs in a forked process under a memory cap.
Where the call or its output takes some seconds, it is sent Ctrl-C. This needs Linux.
"""

import io
import multiprocessing
import re
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import rlocal as rl
from tests.promises.entries import MODELS, OTHERS, table_of

CAP, PATIENCE, TO_STOP = 8 * 2**30, 4.0, 2.0  # bytes and seconds
ROWS, LEVELS, CLASSES, COLUMNS = 5000, 1000, 500, 2000
LONGEST_OUTPUT = 10**6  # characters

CALLS = MODELS | OTHERS
OF_ALL_COLUMNS = {
    "knn": lambda d: rl.knn("g ~ . - y", d),
    "bayes_knn": lambda d: rl.bayes_knn("g ~ . - y", d),
    "kknn": lambda d: rl.kknn("y ~ .", d, d),
    "knn3": lambda d: rl.knn3("g ~ . - y", d),
    "train": lambda d: rl.train("g ~ . - y", d, "knn", trControl=rl.trainControl("cv", 3)),
    "daisy": rl.daisy,
    "naive_bayes": lambda d: rl.naive_bayes("g ~ . - y", d),
    "naive_bayes, kernel": lambda d: rl.naive_bayes("g ~ . - y", d, kernel=True),
    "naiveBayes": lambda d: rl.naiveBayes("g ~ . - y", d),
    "kda": lambda d: rl.kda("g ~ . - y", d),
    "density": lambda d: rl.density("~ . - g - f", d),
    "Hpi": lambda d: rl.Hpi(d.select_dtypes("number")),
    "npreg": lambda d: rl.npreg("y ~ .", d),
    "npudens": lambda d: rl.npudens("~ .", d),
    "npcdens": lambda d: rl.npcdens("y ~ .", d),
    "loess": lambda d: rl.loess("y ~ . - g - f", d),
    "lm": lambda d: rl.lm("y ~ .", d),
    "boot, mean": lambda d: rl.boot(d.select_dtypes("number"), "mean", 99),
    "boot, formula": lambda d: rl.boot("y ~ .", d, 9),
    "scale": lambda d: rl.scale(d.select_dtypes("number")),
    "preProcess": lambda d: rl.preProcess(d),
}


class Outcome(NamedTuple):
    kind: str
    seconds: float
    megabytes: float = 0
    detail: str = ""


DONE, REFUSED, STOPPED, FAULT = "Done", "Refused", "Shows progress, and stops", "Faults"


class _Terminal(io.StringIO):
    def isatty(self) -> bool:
        return True


def _output_size(result: Any) -> int:
    html = getattr(result, "_repr_html_", str)()
    return max(len(repr(result)), len(html or ""))


def _watch() -> float:
    """Clear the terminal, and time a step from now."""
    sys.stderr = _Terminal()
    signal.setitimer(signal.ITIMER_REAL, PATIENCE)
    return time.perf_counter()


def _outcome(call: Callable, data: pd.DataFrame) -> Outcome:
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    start, kind, detail = time.perf_counter(), DONE, ""
    try:
        step_start = _watch()
        result = call(data)
        step_start = _watch()
        if (size := _output_size(result)) > LONGEST_OUTPUT:
            kind, detail = FAULT, f"{size:,} characters of output"
    except KeyboardInterrupt:
        kind, detail = (STOPPED, "") if sys.stderr.getvalue() else (FAULT, "no progress is shown")
        if time.perf_counter() - step_start > PATIENCE + TO_STOP:
            kind, detail = FAULT, "Ctrl-C is heard late"
    except ValueError as error:
        kind, detail = REFUSED, str(error)
    except Exception as error:
        kind, detail = FAULT, repr(error)
    signal.setitimer(signal.ITIMER_REAL, 0)
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
    return Outcome(kind, time.perf_counter() - start, peak, detail)


def measured(call: Callable, data: pd.DataFrame) -> Outcome:
    forking = multiprocessing.get_context("fork")
    answers, sender = forking.Pipe(False)
    process = forking.Process(target=lambda: sender.send(_outcome(call, data)))
    process.start()
    has_answered = answers.poll(2 * PATIENCE + TO_STOP)
    outcome = answers.recv() if has_answered else Outcome(FAULT, np.inf, 0, "Ctrl-C is not heard")
    process.kill()
    process.join()
    return outcome


def _with_levels(name: str, count: int) -> pd.DataFrame:
    codes = np.random.default_rng(1).permutation(ROWS) % count
    return table_of(n=ROWS).assign(**{name: pd.Categorical(codes.astype(str))})


def tables() -> dict[str, tuple[pd.DataFrame, dict[str, Callable]]]:
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(200, COLUMNS))).add_prefix("v")
    return {
        f"{ROWS:,} rows": (table_of(n=ROWS), CALLS),
        f"{10 * ROWS:,} rows": (table_of(n=10 * ROWS), CALLS),
        f"{LEVELS:,} levels": (_with_levels("f", LEVELS), CALLS),
        f"{CLASSES:,} classes": (_with_levels("g", CLASSES), CALLS),
        f"{COLUMNS:,} columns": (table_of(n=200).join(noise), OF_ALL_COLUMNS),
    }


def report() -> None:
    """From a new process, as a forked one counts its parent's memory."""
    command = [sys.executable, "-W", "ignore", "-c", f"import {__name__} as g; g.print_table()"]
    print(subprocess.check_output(command, text=True), end="")


def print_table() -> None:
    for call in CALLS.values():  # loads the code once for all the processes
        _output_size(call(table_of()))
    kinds = DONE, REFUSED, STOPPED, FAULT
    print(f"\n| Data | {' | '.join(kinds)} | Median | Most memory |\n{'|---' * 7}|")
    for title, (data, calls) in tables().items():
        outcomes = {name: measured(call, data) for name, call in calls.items()}
        cells = [str(sum(each.kind == kind for each in outcomes.values())) for kind in kinds]
        median = np.median([each.seconds for each in outcomes.values()])
        name, most = max(outcomes.items(), key=lambda item: item[1].megabytes)
        cells += [f"{1000 * median:.0f} ms", f"{most.megabytes:,.0f} MB ({name})"]
        print(f"| {title} | {' | '.join(cells)} |", flush=True)
        for name, outcome in outcomes.items():
            if outcome.kind != DONE or outcome.seconds > 1:
                print(f"{title}, {name}: {outcome}", file=sys.stderr)
