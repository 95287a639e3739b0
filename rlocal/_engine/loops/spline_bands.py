"""Cubic B-splines, and least squares on rows that have four neighbouring entries.

A row is its four `entries` and the column at which it `starts`. Row j of a `triangle` holds the
four entries from the diagonal on, and then the rotated response.
"""

import math

from rlocal._engine.loops.compiler import inline_step, loop
from rlocal._support.arrays import Floats, Ints


@loop
def fill_basis(knots: Floats, points: Floats, starts: Ints, order: int, out: Floats) -> None:
    """The derivative of an `order` of the four B-splines at each point, by de Boor's recurrence."""
    for i in range(points.size):
        x, left = points[i], starts[i] + 3
        out[i, 0] = 1.0
        for degree in range(1, 4):
            carried = 0.0
            for k in range(degree):
                low, high = knots[left + k + 1 - degree], knots[left + k + 1]
                share = out[i, k] / (high - low)
                if degree > 3 - order:
                    out[i, k], carried = carried - degree * share, degree * share
                else:
                    out[i, k], carried = carried + (high - x) * share, (x - low) * share
            out[i, degree] = carried


@inline_step
def _rotation(kept: float, removed: float) -> tuple[float, float]:
    """The cosine and sine of the Givens rotation that moves all of `removed` into `kept`."""
    length = math.sqrt(kept * kept + removed * removed)
    return (kept / length, removed / length) if length > 0 else (1.0, 0.0)


@loop
def triangulate(
    starts: Ints, entries: Floats, y: Floats, scales: Floats, row: Floats, triangle: Floats
) -> float:
    """Rotate scaled rows, in order of their starts, into a triangle of zeros.

    Returns the sum of squares that no coefficients can explain.
    """
    unexplained = 0.0
    for i in range(starts.size):
        for k in range(4):
            row[k] = scales[i] * entries[i, k]
        response = scales[i] * y[i]
        for k in range(4):
            j = starts[i] + k
            cos, sin = _rotation(triangle[j, 0], row[k])
            for column in range(4 - k):
                held, new = triangle[j, column], row[k + column]
                triangle[j, column], row[k + column] = (
                    cos * held + sin * new,
                    cos * new - sin * held,
                )
            held = triangle[j, 4]
            triangle[j, 4], response = cos * held + sin * response, cos * response - sin * held
        unexplained += response * response
    return unexplained


@loop
def back_substitute(triangle: Floats, coefficients: Floats, roots: Floats) -> None:
    """Solve Rc = z, and find a triangular root of each 4 by 4 diagonal block of (R'R)^-1.

    Both outputs start as zeros, with three spare rows. This is Hutchinson and de Hoog's (1985)
    recurrence, on roots so that leverages near 1 keep their digits.
    """
    for j in range(len(triangle) - 1, -1, -1):
        root, diagonal = roots[j], triangle[j, 0]
        # The next block without its last row. Rotations fold its last column into the others.
        for a in range(3):
            root[a + 1, 0] = roots[j + 1, a, 3]
            for b in range(3):
                root[a + 1, b + 1] = roots[j + 1, a, b]
        for b in range(3, 0, -1):
            cos, sin = _rotation(root[b, b], root[b, 0])
            for a in range(1, b + 1):
                held, spare = root[a, b], root[a, 0]
                root[a, b], root[a, 0] = cos * held + sin * spare, cos * spare - sin * held
            root[b, 0] = 0.0
        root[0, 0], rest = 1 / diagonal, triangle[j, 4]
        for a in range(1, 4):
            rest -= triangle[j, a] * coefficients[j + a]
            for b in range(a, 4):
                root[0, b] -= triangle[j, a] * root[a, b] / diagonal
        coefficients[j] = rest / diagonal


@loop
def fill_products(starts: Ints, entries: Floats, coefficients: Floats, out: Floats) -> None:
    """Each row times the coefficients."""
    for i in range(starts.size):
        total = 0.0
        for k in range(4):
            total += entries[i, k] * coefficients[starts[i] + k]
        out[i] = total


@loop
def fill_quadratic_forms(starts: Ints, entries: Floats, roots: Floats, out: Floats) -> None:
    """Each row's b'(R'R)^-1 b."""
    for i in range(starts.size):
        total = 0.0
        for b in range(4):
            part = 0.0
            for a in range(b + 1):
                part += entries[i, a] * roots[starts[i], a, b]
            total += part * part
        out[i] = total
