"""Least-squares lines in a window that slides along sorted rows, in linear time.

A window is the end of one block of rows and the start of the next. Its moments are pooled from
those two, so nothing is ever subtracted, and a far row leaves no trace once it has passed.
"""

from rlocal._engine.loops.compiler import inline_step, loop
from rlocal._support.arrays import Floats

# The total weight, the means of x and y, and the centred sums of x² and xy.
Moments = tuple[float, float, float, float, float]


@inline_step
def _pooled(a: Moments, b: Moments) -> Moments:
    total = a[0] + b[0]
    share, dx, dy = b[0] / total, b[1] - a[1], b[2] - a[2]
    between = a[0] * share * dx
    return (
        total,
        a[1] + share * dx,
        a[2] + share * dy,
        a[3] + b[3] + between * dx,
        a[4] + b[4] + between * dy,
    )


@inline_step
def _store(moments: Moments, out: Floats, at: int) -> None:
    out[at, 0], out[at, 1], out[at, 2], out[at, 3], out[at, 4] = moments


@inline_step
def _line_at(x: float, weight: float, window: Moments, flat: float) -> tuple[float, float]:
    """The fit and the leverage of a row."""
    offset = x - window[1]
    lever = offset / window[3] if window[3] > flat else 0.0
    return window[2] + lever * window[4], weight * (1 / window[0] + lever * offset)


@loop
def fill_running_lines(
    x: Floats,
    y: Floats,
    weights: Floats,
    size: int,
    flat: float,
    windows: Floats,
    fitted: Floats,
    leverages: Floats,
) -> None:
    """The line of the `size` rows round each row. It is level unless their x² exceeds `flat`."""
    n, half, nothing = x.size, size // 2, (0.0, 0.0, 0.0, 0.0, 0.0)
    whole = nothing
    for first in range(0, n - size + 1, size):
        whole = head = nothing
        for i in range(first + size - 1, first - 1, -1):
            whole = _pooled(whole, (weights[i], x[i], y[i], 0.0, 0.0))
            _store(whole, windows, i - first)
        for i in range(first + half if first else 0, first + half + 1):
            fitted[i], leverages[i] = _line_at(x[i], weights[i], whole, flat)
        for last in range(first + size, min(first + 2 * size - 1, n)):
            head = _pooled(head, (weights[last], x[last], y[last], 0.0, 0.0))
            held, i = windows[last - size + 1 - first], last - size + 1 + half
            whole = _pooled((held[0], held[1], held[2], held[3], held[4]), head)
            fitted[i], leverages[i] = _line_at(x[i], weights[i], whole, flat)
    for i in range(n - size + half + 1, n):
        fitted[i], leverages[i] = _line_at(x[i], weights[i], whole, flat)


@inline_step
def _updated(
    moments: tuple[float, float, float], x: float, weight: float
) -> tuple[float, float, float]:
    """The total weight, mean and centred sum of squares with a row added, or with one removed."""
    before, mean, squares = moments
    after = before + weight
    new_mean = (before * mean + weight * x) / after
    with_row, without, centre = (after, before, new_mean) if weight > 0 else (before, after, mean)
    if without > 0:
        squares += with_row * weight * (x - centre) / without * (x - centre)
    return after, new_mean, squares


@loop
def fill_updated_leverages(x: Floats, weights: Floats, size: int, out: Floats) -> None:
    """The leverages as Friedman's (1984) updating formulas round them."""
    moments, half = (0.0, 0.0, 0.0), size // 2
    for i in range(size):
        moments = _updated(moments, x[i], weights[i])
    for i in range(x.size):
        if half < i < x.size - half:
            moments = _updated(moments, x[i - half - 1], -weights[i - half - 1])
            moments = _updated(moments, x[i + half], weights[i + half])
        total, mean, squares = moments
        out[i] = weights[i] * (1 / total + (x[i] - mean) ** 2 / squares)
