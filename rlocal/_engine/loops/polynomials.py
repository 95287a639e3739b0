"""Weighted least-squares polynomials, by making the powers orthogonal one after another."""

import math

import numpy as np

from rlocal._engine.loops.compiler import loop, step, summing_step
from rlocal._engine.loops.vector_math import decay, dot
from rlocal._support.arrays import Floats, Ints

_UNDETERMINED = 1e-9  # the fraction of a power that the lower ones leave unexplained


@summing_step
def _take_off(values: Floats, multiple: float, other: Floats) -> None:
    for i in range(values.size):
        values[i] -= multiple * other[i]


@step
def _scale(values: Floats, factor: float) -> None:
    for i in range(values.size):
        values[i] *= factor


@step
def _orthonormal(u: Floats, basis: Floats, terms: Floats) -> int:
    """Fill in the rows of `basis` after the first, which is the roots of the weights.

    Each is a polynomial in u times those roots, and `terms` gets its coefficients. Returns how many
    are determined.
    """
    for power in range(len(terms)):
        values, own = basis[power, : u.size], terms[power]
        for j in range(own.size):
            own[j] = terms[power - 1, j - 1] if power and j else 1.0 * (power == j)
        for i in range(u.size if power else 0):
            values[i] = u[i] * basis[power - 1, i]
        size = dot(values, values)
        for earlier in range(2 * power):  # twice, which removes what rounding left
            overlap = dot(values, basis[earlier % power])
            _take_off(values, overlap, basis[earlier % power])
            _take_off(own, overlap, terms[earlier % power])
        left = dot(values, values)
        if not left > _UNDETERMINED**2 * size:
            return power
        _scale(values, 1 / math.sqrt(left))
        _scale(own, 1 / math.sqrt(left))
    return len(terms)


@loop
def fit_polynomials(
    x: Floats,
    roots: Floats,
    y: Floats,
    centres: Floats,
    units: Floats,
    starts: Ints,
    stops: Ints,
    precision: float,
    work: Floats,
    terms: Floats,
    coefficients: Floats,
    ranks: Ints,
    sums: Floats,
) -> None:
    """For each run of points, a polynomial in u = (x - centre) / unit.

    A point's weight is its root squared, times exp(-precision u²). `sums` gets the weighted
    residual sum of squares; and if a row's own weight is 1, the fit's variance at the centre and
    the leverage there. `coefficients` and `sums` must start as zeros.
    """
    for q in range(centres.size):
        first, size = starts[q], stops[q] - starts[q]
        u, kernel, rest, basis = work[0, :size], work[1, :size], work[2, :size], work[3:]
        for i in range(size):
            u[i] = (x[first + i] - centres[q]) / units[q]
            kernel[i] = precision / 2 * u[i] * u[i]
        decay(kernel, 0.0)
        for i in range(size):
            basis[0, i] = roots[first + i] * kernel[i]
            rest[i] = basis[0, i] * y[first + i]
        ranks[q] = _orthonormal(u, basis, terms)
        for i in range(size):
            u[i] = 0.0  # from here on, each point's fraction in the fit at the centre
        for power in range(ranks[q]):
            along = dot(rest, basis[power])
            _take_off(rest, along, basis[power])
            _take_off(coefficients[q], -along, terms[power])
            _take_off(u, -terms[power, 0], basis[power])
            sums[q, 2] += terms[power, 0] ** 2
        for i in range(size):
            u[i] *= kernel[i]
        sums[q, 0], sums[q, 1] = dot(rest, rest), dot(u, u)


@loop
def bin_pairs(x: Floats, y: Floats, low: float, step: float, level: float, cells: Floats) -> None:
    """For each cell of a grid, add up 1 and y - level, and their fractions for its upper node."""
    last, per_step = len(cells) - 1.0, 1 / step
    for i in range(x.size):
        position = min(max((x[i] - low) * per_step + 1, 0.0), last)
        cell, fraction = cells[np.uint64(np.int64(position))], position - np.int64(position)
        cell[0] += 1
        cell[1] += y[i] - level
        cell[2] += fraction
        cell[3] += (y[i] - level) * fraction


@loop
def merge_cells(x: Floats, y: Floats, low: float, per_cell: float, cells: Floats) -> None:
    """For each cell from `low` up, add up its rows, their x above `low`, and their y."""
    for i in range(x.size):
        cell = cells[int((x[i] - low) * per_cell)]
        cell[0] += 1
        cell[1] += x[i] - low
        cell[2] += y[i]
