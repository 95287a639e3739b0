"""Running loops on all cores.

These are Python threads around loops that release the interpreter's lock. Unlike numba's own
`parallel=True`, they survive a fork and several callers at once.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent import futures
from contextlib import suppress
from functools import cache, lru_cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from rlocal._support.arrays import blocks
from rlocal._support.process_wide import ProcessWide

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# In operations of about a nanosecond.
_WORTH_A_THREAD = 300_000
_WORTH_A_TASK = 2_000_000  # beyond one for each thread, which evens out their loads
_LONGEST_TASK = 100_000_000  # Ctrl-C is only seen between tasks


@cache
def workers() -> int:
    """The number of threads. Unlike numba's count of cores, joblib's heeds a container's quota."""
    try:
        from joblib import cpu_count
    except RuntimeError:  # the main thread has ended, after which Python gives no helpers anyway
        return 1
    return int(os.environ.get("NUMBA_NUM_THREADS") or cpu_count())


@cache
def _helpers(process: int) -> futures.Executor:
    """Starting a thread takes as long as many a loop. A forked process needs its own."""
    return futures.ThreadPoolExecutor(max(workers() - 1, 1), "rlocal")


@lru_cache(1)
def _libraries(n_modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import can load another."""
    return ThreadpoolController()


# After even a tiny call, BLAS's threads spin for a while, and take the cores that our loops need.
one_blas_thread = ProcessWide(lambda: _libraries(len(sys.modules)).limit(limits=1, user_api="blas"))


def for_each(
    task: Callable[[Item], object], items: Iterable[Item], in_threads: bool = True
) -> None:
    """Run `task` on every item. The calling thread works too, so it never waits for a free one."""
    pending = deque(items)

    def work() -> None:
        try:
            while True:
                try:
                    item = pending.popleft()
                except IndexError:
                    return
                task(item)
        finally:
            pending.clear()  # an error or Ctrl-C stops the other threads as well

    wanted = min(workers(), len(pending)) - 1 if in_threads and len(pending) > 1 else 0
    helpers = []
    for _ in range(wanted):
        with suppress(RuntimeError):  # Python gives no helper once the main thread has ended
            helpers.append(_helpers(os.getpid()).submit(work))
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()


def mapped(
    task: Callable[[Item], Answer], items: Sequence[Item], in_threads: bool = True
) -> list[Answer]:
    """The answers of `task`, in the order of the items."""
    if len(items) < 2:
        return [task(item) for item in items]
    answers: dict[int, Answer] = {}
    for_each(lambda at: answers.update({at: task(items[at])}), range(len(items)), in_threads)
    return [answers[at] for at in range(len(items))]


def for_blocks(task: Callable[[slice], object], length: int, cost_each: float) -> None:
    """Run `task` on slices that cover ``range(length)``, given each item's cost in nanoseconds."""
    cost = length * cost_each
    if length and cost < 2 * _WORTH_A_THREAD:
        task(slice(0, length))
        return
    for_balance = min(cost // (_WORTH_A_TASK * workers()), 4) * workers()
    count = int(max(min(cost / _WORTH_A_THREAD, workers()), for_balance, cost / _LONGEST_TASK, 1))
    for_each(task, blocks(length, -(-length // count)))
