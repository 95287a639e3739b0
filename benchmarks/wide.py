"""Every feature at three sizes and on four shapes of data, beside its fastest peer."""

import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import rlocal as rl
from benchmarks.timing import R, Timing, in_python, milliseconds, surviving_failure

SMALL, SECONDS = 150, 0.06
# On few rows, rlocal may take as long as R or this long. On more, a peer this slow must be halved.
ALLOWANCE, WORTH_BEATING = 0.002, 0.01

SHAPES = {
    "clustered": lambda rng, n, p: (
        rng.normal(0, 3, (8, p))[rng.integers(8, size=n)] + rng.normal(0, 0.5, (n, p))
    ),
    "heavy-tailed": lambda rng, n, p: rng.standard_t(3, (n, p)),
    "tied": lambda rng, n, p: rng.poisson(9, (n, p)) * 1.0,
    "sorted": lambda rng, n, p: (
        np.sort(rng.gamma(4, size=(n, 1)), axis=0) + rng.normal(size=(n, p)) * (np.arange(p) > 0)
    ),
}


@dataclass
class Feature:
    """`ours` and the `peers` take the table, or what `prepare` makes of it; `r` is R's call.

    Answers must agree to `tolerance` on average, unless rlocal warns that R's is wrong.
    """

    name: str
    sizes: tuple[float, float]
    ours: Callable
    r: str = ""
    peers: dict[str, Callable] = field(default_factory=dict)
    tolerance: float = 1e-6
    prepare: Callable = lambda d: d
    r_setup: str = ""
    columns: int = 3


@cache
def table(shape: str, n: int, p: int) -> pd.DataFrame:
    """Numbers x1 to xp, a response y, classes g and a factor f as text, and m with gaps."""
    rng = np.random.default_rng(2)
    x, level = SHAPES[shape](rng, n, p), rng.integers(4, size=n)
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    y = np.sin(2 * z[:, 0]) + np.tanh(z[:, 1]) + level / 4 + rng.normal(0, 0.4, n)
    return pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(p)]).assign(
        y=y,
        g=np.where(y + rng.normal(0, 0.3, n) > np.median(y), "yes", "no"),
        f=np.array(["east", "north", "south", "west"])[level],
        m=np.where(rng.uniform(size=n) < 0.05, np.nan, x[:, -1]),
    )


class Cell(NamedTuple):
    shape: str
    seconds: float
    peer: str
    peer_seconds: float
    allowed: float

    def text(self) -> str:
        parts = [f"{milliseconds(self.seconds, 2)} ms"]
        if self.peer:
            parts.append(f"{float(f'{self.peer_seconds / self.seconds:.2g}'):g}x {self.peer}")
        if self.seconds > self.allowed:
            parts.append(f"**missed** ({self.shape})")
        return ", ".join(parts)


def _check(feature: Feature, ours: Timing, theirs: Timing, where: str) -> None:
    assert ours.values.shape == theirs.values.shape, where
    gap = np.nanmean(abs(ours.values - theirs.values)) / np.nanmean(abs(theirs.values))
    assert gap <= feature.tolerance, f"{where}: the answers differ by {gap:.2g}"


def measure(feature: Feature, shape: str, n: int, peers: dict[str, Any], r: R) -> Cell:
    """A peer that is far behind another is dropped from `peers`, and so from larger sizes."""
    data = table(shape, n, feature.columns)
    times = {}

    def seeded(given: Any) -> Any:
        rl.set_seed(1)
        return feature.ours(given)

    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        ours = Timing(0, seeded(prepared := feature.prepare(data)))
    differs = any(each.category is rl.DiffersFromRWarning for each in raised)
    seconds = in_python(feature.ours, prepared, SECONDS).seconds
    for name, peer in peers.items():
        try:
            theirs = (
                r(peer, data, SECONDS, feature.r_setup)
                if name == "R"
                else in_python(peer, prepared, SECONDS)
            )
        except RuntimeError:
            if not differs:
                raise
            continue
        if not differs:
            _check(feature, ours, theirs, f"{feature.name}, {shape}, {n}, {name}")
        times[name] = theirs.seconds
    peer = min(times, key=times.get, default="")
    best = times.get(peer, 0)
    for name in [name for name, taken in times.items() if taken > max(3 * best, 0.03)]:
        del peers[name]
    allowed = best / 2 if best > WORTH_BEATING else np.inf
    if n == SMALL and "R" in times:
        allowed = min(allowed, max(times["R"], ALLOWANCE))
    return Cell(shape, seconds, peer, best, allowed)


def _badness(cell: Cell) -> tuple[bool, float]:
    return cell.seconds > cell.allowed, cell.seconds / (cell.peer_seconds or 1)


def _row(feature: Feature, r: R) -> tuple[tuple, str]:
    """How bad it is, and its line. Each cell is the worst of the shapes."""
    sizes, by_shape = (SMALL, *map(int, feature.sizes)), []
    for shape in SHAPES:
        peers = ({"R": feature.r} if feature.r else {}) | feature.peers
        by_shape.append([measure(feature, shape, n, peers, r) for n in sizes])
    worst = [max(cells, key=_badness) for cells in zip(*by_shape, strict=True)]
    texts = [
        worst[0].text(),
        *(f"{n:,}: {cell.text()}" for n, cell in zip(sizes[1:], worst[1:], strict=True)),
    ]
    is_missed = any(_badness(cell)[0] for cell in worst)
    order = is_missed, bool(worst[-1].peer), _badness(worst[-1])[1]
    return order, f"| {feature.name} | {' | '.join(texts)} |"


def report(features: list[Feature], r: R) -> None:
    """The table comes worst first."""
    if features:
        print(f"\n| Feature | {SMALL} rows | More rows | Many rows |\n|---|---|---|---|")
    rows = []
    for feature in features:
        with surviving_failure(feature.name):
            start = time.perf_counter()
            rows.append(_row(feature, r))
            print(f"{rows[-1][1]} {time.perf_counter() - start:.0f} s", file=sys.stderr, flush=True)
    for _, line in sorted(rows, reverse=True):
        print(line)
