"""The one loop over replicates and folds: in turn, or on joblib's workers."""

import gc
import os
import pickle
import random
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import compress, islice
from typing import Any, TypeVar

import numpy as np

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.progress import progress
from rlocal.random.stream import Stream, drawing_from, stream_for

Answer = TypeVar("Answer")
Work = Callable[[Any], Any]

_MOST_REPLICATES = 10**7
_TASK_SECONDS = 0.2
_TASK_BYTES = 2**22
_TASKS_PER_WORKER = 8  # are sent at a time
_IN_ORDER = (
    "The work draws random numbers of its own, so it ran in order, in this process. Otherwise the "
    "result would depend on the number of workers."
)


class _DrewOnWorkerError(Exception):
    """The work turned out to draw random numbers, after some of it had been sent out."""


@dataclass
class Runner:
    """`n_jobs` is joblib's, or None to stay in this process whatever its settings."""

    n_jobs: int | None = None
    notes: tuple[str, ...] = ()  # for the summary

    def map(self, work: Work, arguments: Iterable[Any], total: int, noun: str) -> list[Any]:
        """The answer for each argument. The arguments themselves are always made here, in order."""
        pending = iter(arguments)
        workers = self._workers()
        with progress(total, f"{noun.capitalize()}s", noun) as bar:
            if workers == 1 or total == 1:
                return _in_turn(work, pending, 0, noun, bar.update)
            first = next(pending)
            generators = _States(_live_generators(with_pythons=True))
            start = time.perf_counter()
            answers = _in_turn(work, [first], 0, noun, bar.update)
            seconds = time.perf_counter() - start
            if generators.have_drawn():
                self.notes = (_IN_ORDER,)
                return answers + _in_turn(work, pending, 1, noun, bar.update)
            n_bytes = max(sys.getsizeof(first), getattr(first, "nbytes", 0))
            size = min(_TASK_SECONDS / seconds, _TASK_BYTES / n_bytes, total / (2 * workers) + 1)
            try:
                for part in self._on_workers(work, pending, max(int(size), 1), workers, noun):
                    answers += part
                    bar.update(len(part))
            except _DrewOnWorkerError:
                generators.rewind()  # workers that are threads have drawn from these very ones
                raise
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
        import cloudpickle
        from joblib import Parallel, delayed

        stream = stream_for(None)
        done = 1
        # A worker need not search again for generators, unless each task brings its own.
        task = partial(_task, os.getpid(), b"numpy.random" in cloudpickle.dumps(work), work)
        # Large arrays reach the workers as mapped files, which "c" lets them change privately.
        with (
            _start_method_left_open(),
            Parallel(self._requested, batch_size=1, mmap_mode="c") as parallel,
        ):
            while batch := list(islice(pending, size * workers * _TASKS_PER_WORKER)):
                tasks = [
                    delayed(task)(batch[at : at + size], done + at, noun, stream.copy())
                    for at in range(0, len(batch), size)
                ]
                for answers in parallel(tasks):
                    if answers is None:
                        raise _DrewOnWorkerError
                    yield answers
                done += len(batch)


@contextmanager
def _start_method_left_open() -> Iterator[None]:
    """Starting joblib's workers would fix multiprocessing's start method, if the user has not."""
    import multiprocessing

    was_open = multiprocessing.get_start_method(allow_none=True) is None
    try:
        yield
    finally:
        if was_open:
            multiprocessing.set_start_method(None, force=True)


def run_job(job: Callable[[Runner], Answer], stream: Stream, n_jobs: int) -> tuple[Answer, Runner]:
    """Do a job that draws from `stream`, with the same outcome for any number of workers."""
    start = stream.copy()
    runner = Runner(n_jobs)
    with drawing_from(stream):
        try:
            return job(runner), runner
        except _DrewOnWorkerError:
            stream.state = start.state
            runner = Runner(notes=(_IN_ORDER,))
        return job(runner), runner


def gathered(batches: Iterator[Floats], count: int) -> Floats:
    """Batches of `count` replicates in all, as one matrix."""
    parts = []
    with progress(count, "Replicates", "replicate") as bar:
        for batch in batches:
            parts.append(batch)
            bar.update(len(batch))
    return np.concatenate(parts)


def replicate_count(R: Any) -> int:
    """Read ``R=``."""
    return checks.whole("R", R, 1, _MOST_REPLICATES)


def number_of_jobs(n_jobs: Any) -> int:
    """Read ``n_jobs=``."""
    count = checks.whole("n_jobs", n_jobs, -(2**15))
    if not count:
        raise ValueError("n_jobs=0 cannot be used. Give a number of workers, or -1 for all cores.")
    return count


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


def _task(
    caller: int,
    holds_generator: bool,
    work: Work,
    arguments: list[Any],
    first: int,
    noun: str,
    stream: Stream,
) -> Any:
    """The answers, or None if they drew random numbers. `caller` is the process that sent it."""
    if holds_generator or os.getpid() == caller:
        _generators_of_modules.cache_clear()
    with drawing_from(stream):
        generators = _States(_generators_of_modules(len(sys.modules)))
        answers = _in_turn(work, arguments, first, noun, lambda: None)
        return None if generators.have_drawn() else answers


def _live_generators(with_pythons: bool) -> list[Any]:
    """Every generator in this process, wherever the work may keep it."""
    kinds: set[type] = {*np.random.BitGenerator.__subclasses__()}
    if with_pythons:
        kinds.add(random.Random)
    alive = gc.get_objects()
    return list(compress(alive, map(kinds.__contains__, map(type, alive))))


@lru_cache(1)
def _generators_of_modules(n_modules: int) -> list[Any]:
    return _live_generators(with_pythons=False)  # a cluster's own threads draw from Python's


class _States:
    """Those of rlocal's stream and of some other generators, as they were when this was made."""

    def __init__(self, others: list[Any]) -> None:
        self._others = others
        self._stream = stream_for(None)
        self._before = self._states()

    def _states(self) -> bytes:
        others = [g.getstate() if type(g) is random.Random else g.state for g in self._others]
        return pickle.dumps((self._stream.state, others))

    def have_drawn(self) -> bool:
        """Whether any has moved since this was made."""
        return self._states() != self._before

    def rewind(self) -> None:
        """Put the others back as they were."""
        for generator, state in zip(self._others, pickle.loads(self._before)[1], strict=True):
            if type(generator) is random.Random:
                generator.setstate(state)
            else:
                generator.state = state
