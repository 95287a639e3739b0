"""The one loop over replicates and folds: in turn, or on joblib's workers."""

import random
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from rlocal._support import checks
from rlocal._support.progress import progress
from rlocal.random.stream import Stream, drawing_from, stream_for

Answer = TypeVar("Answer")
Work = Callable[[Any], Any]

_TASK_SECONDS, _TASK_BYTES = 0.2, 2**22
_TASKS_PER_WORKER = 8  # are sent at a time
_IN_ORDER = (
    "The work draws random numbers of its own, so it ran in order, in this process. Otherwise the "
    "result would depend on the number of workers."
)


class _DrewOnWorkerError(Exception):
    """The work turned out to use R's stream, after some of it had been sent out."""


@dataclass
class Runner:
    """`n_jobs` is joblib's, or None to stay in this process whatever its settings."""

    n_jobs: int | None = None
    was_held_back: bool = False

    @property
    def notes(self) -> tuple[str, ...]:
        """For the summary."""
        return (_IN_ORDER,) * self.was_held_back

    def map(self, work: Work, arguments: Iterable[Any], total: int, noun: str) -> list[Any]:
        """The answer for each argument. The arguments themselves are always made here, in order."""
        pending, workers = iter(arguments), self._workers()
        with progress(total, f"{noun.capitalize()}s", noun) as bar:
            if workers == 1 or total == 1:
                return _in_turn(work, pending, 0, noun, bar.update)
            first = next(pending)
            before, start = _random_states(work), time.perf_counter()
            answers = _in_turn(work, [first], 0, noun, bar.update)
            seconds = time.perf_counter() - start
            if _random_states(work) != before:
                self.was_held_back = True
                return answers + _in_turn(work, pending, 1, noun, bar.update)
            size = min(
                _TASK_SECONDS / seconds, _TASK_BYTES / _bytes(first), total / (2 * workers) + 1
            )
            for part in self._on_workers(work, pending, max(int(size), 1), workers, noun):
                answers += part
                bar.update(len(part))
        return answers

    @property
    def _requested(self) -> int | None:
        """The default of 1 gives way to ``joblib.parallel_config``."""
        return None if self.n_jobs == 1 else self.n_jobs

    def _workers(self) -> int:
        # A backend can only have been chosen, as Dask's is, if joblib has been imported.
        if self.n_jobs is None or (self.n_jobs == 1 and "joblib" not in sys.modules):
            return 1
        from joblib import effective_n_jobs

        return effective_n_jobs(self._requested)

    def _on_workers(
        self, work: Work, pending: Iterator[Any], size: int, workers: int, noun: str
    ) -> Iterator[list[Any]]:
        from joblib import Parallel, delayed

        stream, done = stream_for(None), 1
        with Parallel(self._requested, batch_size=1) as parallel:
            while batch := list(islice(pending, size * workers * _TASKS_PER_WORKER)):
                tasks = [
                    delayed(_task)(work, batch[at : at + size], done + at, noun, stream.copy())
                    for at in range(0, len(batch), size)
                ]
                for answers in parallel(tasks):
                    if answers is None:
                        raise _DrewOnWorkerError
                    yield answers
                done += len(batch)


def run_job(job: Callable[[Runner], Answer], stream: Stream, n_jobs: int) -> tuple[Answer, Runner]:
    """Do a job that draws from `stream`, with the same outcome for any number of workers."""
    start, runner = stream.copy(), Runner(n_jobs)
    with drawing_from(stream):
        try:
            return job(runner), runner
        except _DrewOnWorkerError:
            stream.state, runner = start.state, Runner(was_held_back=True)
        return job(runner), runner


def number_of_jobs(n_jobs: Any, parallel: Any = "no", ncpus: Any = 1) -> int:
    """Read ``n_jobs=``, or R's two arguments for it."""
    count, ncpus = checks.whole("n_jobs", n_jobs, -(2**15)), checks.whole("ncpus", ncpus)
    if not count:
        raise ValueError("n_jobs=0 cannot be used. Give a number of workers, or -1 for all cores.")
    is_parallel = checks.option("parallel", parallel, ("no", "multicore", "snow")) != "no"
    return ncpus if is_parallel and count == 1 else count


def _in_turn(
    work: Work, arguments: Iterable[Any], first: int, noun: str, tick: Callable[[], Any]
) -> list[Any]:
    answers: list[Any] = []
    for argument in arguments:
        try:
            answers.append(work(argument))
        except Exception as error:
            vars(error)["resample"] = argument
            error.add_note(
                f"This failed on {noun} {first + len(answers)}, counting from 0. What it was given "
                "is this error's `resample`: at a prompt, that is sys.last_value.resample."
            )
            raise
        tick()
        del argument  # or it would stay in memory while the next is made
    return answers


def _task(work: Work, arguments: list[Any], first: int, noun: str, stream: Stream) -> Any:
    """The answers, or None if they drew from R's stream."""
    with drawing_from(own := stream.copy()):
        answers = _in_turn(work, arguments, first, noun, lambda: None)
    return answers if np.array_equal(own.state, stream.state) else None


def _random_states(work: Work) -> tuple[Any, ...]:
    """R's, NumPy's and Python's, and those of any generators that the work holds."""
    import cloudpickle

    held = cloudpickle.dumps(work)
    return (
        stream_for(None).state.tobytes(),
        cloudpickle.dumps(np.random.get_state()),  # noqa: NPY002
        random.getstate(),
        held if b"numpy.random" in held or b"Random" in held else None,
    )


def _bytes(argument: Any) -> int:
    return max(sys.getsizeof(argument), getattr(argument, "nbytes", 0))
