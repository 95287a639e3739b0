"""Running loops on all cores.

These are Python threads around loops that release the interpreter's lock. Unlike numba's own
`parallel=True`, they survive a fork and several callers at once.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

from rlocal._support.arrays import blocks

Item = TypeVar("Item")

WORKERS: int = numba.config.NUMBA_NUM_THREADS

# In operations of about a nanosecond.
_WORTH_A_THREAD = 1_000_000
_LONGEST_TASK = 100_000_000  # Ctrl-C is only seen between tasks


def for_each(task: Callable[[Item], object], items: Iterable[Item]) -> None:
    """Run `task` on every item, in threads if there are several."""
    pending = list(items)
    if len(pending) == 1:
        task(pending[0])
        return
    with ThreadPoolExecutor(WORKERS) as pool:
        list(pool.map(task, pending))


def for_blocks(task: Callable[[slice], object], length: int, cost_each: float) -> None:
    """Run `task` on slices that cover ``range(length)``, given each item's cost in nanoseconds."""
    cost = length * cost_each
    count = int(max(min(cost / _WORTH_A_THREAD, 4 * WORKERS), cost / _LONGEST_TASK, 1))
    for_each(task, blocks(length, -(-length // count)))
