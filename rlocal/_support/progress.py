"""Progress bars, and a clock for any long call that has none."""

import os
import sys
import threading
import time
from collections.abc import Callable
from functools import cache, wraps
from typing import Any
from weakref import WeakSet

_PATIENCE = 3  # seconds before anything appears
_TICK = 0.25
_bars: WeakSet[Any] = WeakSet()


def _is_watched() -> bool:
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel.")
    return is_notebook or (hasattr(sys.stderr, "isatty") and sys.stderr.isatty())


@cache
def _bar_class(process: int) -> Any:
    """A forked process needs a lock of its own."""
    from tqdm import tqdm

    class Bar(tqdm):
        monitor_interval = 0  # or tqdm leaves a thread running

    Bar.set_lock(threading.RLock())  # tqdm's own would fix multiprocessing's start method
    return Bar


def progress(total: int, description: str, unit: str) -> Any:
    """A bar in a terminal or a notebook that shows once the work has taken a while, then clears."""
    bar = _bar_class(os.getpid())(
        total=total,
        desc=description,
        unit=unit,
        delay=_PATIENCE,
        leave=False,
        miniters=0,
        disable=not _is_watched(),
    )
    if not bar.disable:
        _bars.add(bar)
    return bar


def _is_bar_drawn() -> bool:
    return any(not bar.disable and bar.last_print_t >= bar.start_t + bar.delay for bar in [*_bars])


class _Clock:
    """Shows how long the outermost call has run. Its thread ends once no call is running."""

    def __init__(self) -> None:
        self.call: tuple[str, float] | None = None
        self._lock, self._is_ticking, self._text = threading.Lock(), False, ""

    def start(self, name: str) -> None:
        with self._lock:
            self.call = name, time.monotonic()
            if not self._is_ticking:
                threading.Thread(target=self._tick, daemon=True).start()
                self._is_ticking = True

    def stop(self) -> None:
        with self._lock:
            self.call = None
            if self._text:
                print(f"\r{' ' * len(self._text)}\r", end="", file=sys.stderr, flush=True)
                self._text = ""

    def _tick(self) -> None:
        while True:
            time.sleep(_TICK)
            with self._lock:
                if self.call is None:
                    self._is_ticking = False
                    return
                name, start = self.call
                if (seconds := time.monotonic() - start) >= _PATIENCE and not _is_bar_drawn():
                    self._text = f"{name}: {seconds:.0f} s"
                    print(f"\r{self._text}", end="", file=sys.stderr, flush=True)


_clock_of = cache(lambda process: _Clock())


class Waiting:
    """A context in which work that takes a while, and draws no bar, shows its name and its time."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._clock: _Clock | None = None

    def __enter__(self) -> None:
        clock = _clock_of(os.getpid())
        is_main = threading.current_thread() is threading.main_thread()
        if clock.call is None and is_main and _is_watched():
            self._clock = clock
            clock.start(self._name)

    def __exit__(self, *exception: object) -> None:
        if self._clock:
            self._clock.stop()


def shows_waiting(method: Callable[..., Any]) -> Callable[..., Any]:
    """The method, run within `Waiting`."""

    @wraps(method)
    def waited(*args: Any, **kwargs: Any) -> Any:
        with Waiting(method.__name__):
            return method(*args, **kwargs)

    return waited
