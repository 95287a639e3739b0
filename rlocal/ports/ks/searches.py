"""The searches at whose stopping points ks's matrices lie. Both vary the entries of H's root.

References
----------
Nash, J. C. (1990). Compact Numerical Methods for Computers. Linear Algebra and Function
Minimisation. Adam Hilger.
"""

from collections.abc import Callable

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.progress import progress
from rlocal.bandwidths.matrix_selector import Criterion
from rlocal.bandwidths.sphering import matrix_power

_TOLERANCE = 2.0**-26
_DIFFERENCE = 1e-3
_MOST_GRADIENTS, _MOST_EVALUATIONS = 100, 500


class OfRoot:
    """A criterion as a function of the distinct entries of the symmetric root of H."""

    def __init__(self, criterion: Criterion, start: Floats, is_diagonal: bool = False) -> None:
        self._criterion, self._d = criterion, len(start)
        self._free = np.diag_indices(self._d) if is_diagonal else np.triu_indices(self._d)
        self.start = matrix_power(start, 0.5)[self._free]

    def _root(self, entries: Floats) -> Floats:
        root = np.zeros((self._d, self._d))
        root[self._free] = root.T[self._free] = entries
        return root

    def matrix(self, entries: Floats) -> Floats:
        """H."""
        root = self._root(entries)
        return root @ root

    def value(self, entries: Floats) -> float:
        """The criterion, which is infinite where H is singular to rounding."""
        try:
            return self._criterion(self.matrix(entries))[0]
        except (np.linalg.LinAlgError, ValueError, ZeroDivisionError):
            return np.inf

    def differences(self, entries: Floats) -> Floats:
        """The gradient, by central differences."""
        moves = _DIFFERENCE * np.eye(entries.size)
        changes = [self.value(entries + move) - self.value(entries - move) for move in moves]
        return np.array(changes) / (2 * _DIFFERENCE)

    def gradient(self, entries: Floats) -> Floats:
        """The gradient, from the criterion's own derivative."""
        root = self._root(entries)
        half = self._criterion(root @ root)[1] @ root
        by_entry = half + half.T
        return (2 * by_entry - np.diag(by_entry.diagonal()))[self._free]


def variable_metric(objective: OfRoot, gradient: Callable[[Floats], Floats]) -> Floats:
    """H by Nash's BFGS, which backtracks, and restarts whenever it stalls."""
    point = objective.start
    value, slope = objective.value(point), gradient(point)
    n_gradients, age = 1, 0  # `age` counts the updates of the inverse Hessian
    with progress(_MOST_GRADIENTS, "Bandwidth matrix", "step") as bar:
        while n_gradients < _MOST_GRADIENTS and np.isfinite(slope).all():
            if age == 0:
                inverse = np.eye(point.size)
            step, lower = _backtracked(objective, point, value, slope, -inverse @ slope)
            has_stalled = abs(lower - value) <= _TOLERANCE * (abs(value) + _TOLERANCE)
            point, value = point + step, lower
            if has_stalled:
                if age == 0:
                    break
                age = 0
                continue
            change = gradient(point) - slope
            slope, n_gradients = slope + change, n_gradients + 1
            bar.update()
            curvature, predicted = step @ change, inverse @ change
            age = age + 1 if curvature > 0 and age < 2 * point.size else 0
            if age:
                cross = np.outer(step, predicted)
                own = (1 + change @ predicted / curvature) * np.outer(step, step)
                inverse = inverse + (own - cross - cross.T) / curvature
    return objective.matrix(point)


def _backtracked(
    objective: OfRoot, point: Floats, value: float, slope: Floats, step: Floats
) -> tuple[Floats, float]:
    """The first of ever shorter steps that lowers the value enough, or else no step."""
    while slope @ step < 0 and (10 + (point + step) != 10 + point).any():
        lower = objective.value(point + step)
        if lower <= value + 1e-4 * (slope @ step):
            return step, lower
        step = 0.2 * step
    return 0 * step, value


def simplex_search(objective: OfRoot) -> Floats:
    """H by Nelder and Mead's search, with R's choices of when to contract and when to stop."""
    start = objective.start
    vertices = np.vstack([start, start + 0.1 * abs(start).max() * np.eye(start.size)])
    values = np.array([*map(objective.value, vertices)])
    tolerance = _TOLERANCE * (abs(values[0]) + _TOLERANCE)
    n_evaluations, best, size = len(vertices), 0, 10 * abs(vertices - start).sum()
    with progress(_MOST_EVALUATIONS, "Bandwidth matrix", "step") as bar:
        while n_evaluations <= _MOST_EVALUATIONS:
            best = best if values[best] == values.min() else int(values.argmin())
            worst, answer = int(values.argmax()), vertices[best].copy()
            if values[worst] <= values[best] + tolerance:
                break
            centre = (vertices.sum(axis=0) - vertices[worst]) / start.size
            reflection = 2 * centre - vertices[worst]
            reflected, before = objective.value(reflection), values[worst]
            is_best = reflected < values[best]
            if reflected < before:
                vertices[worst], values[worst] = reflection, reflected
            trial = 2 * reflection - centre if is_best else (vertices[worst] + centre) / 2
            if (tried := objective.value(trial)) < values[worst]:
                vertices[worst], values[worst] = trial, tried
            n_evaluations += 2
            if not values[worst] < before:
                vertices = (vertices + answer) / 2
                # Nash gives up if that leaves the simplex no smaller than after the last shrink,
                # or ten times its first size.
                if size <= (size := abs(vertices - answer).sum()):
                    break
                values = np.array([*map(objective.value, vertices)])
                n_evaluations += start.size
            bar.update(2)
    return objective.matrix(answer)
