r"""What the selectors of a bandwidth matrix share, and the simplest of them.

Notes
-----
A bandwidth matrix H is the covariance of the Gaussian kernel. With n rows of d variables, the
estimate's integrated variance is about

.. math:: v(H) = n^{-1} |4 \pi H|^{-1/2}.

For normal data with covariance S, that and the integrated squared bias are together least at the
normal scale matrix

.. math:: H = \{4 / (n (d + 2))\}^{2 / (d + 4)} S.

The other selectors start from it, and minimise their criteria for standardised data.

References
----------
Wand, M. P. and Jones, M. C. (1995). Kernel Smoothing. Chapman and Hall.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from rlocal._support.arrays import Floats
from rlocal.bandwidths.pair_means import Pairs, effective_size, pairs_of
from rlocal.bandwidths.selector import Selection
from rlocal.bandwidths.sphering import check_selectable, covariance, standardised

# A function of H that gives its value, and its derivative with respect to H.
Criterion: TypeAlias = Callable[[Floats], tuple[float, Floats]]

_WIDEST_MOVE = 12.0  # of the log of a standard deviation, in one search


def normal_scale(z: Floats, masses: Floats | None = None, order: int = 0) -> Floats:
    """The matrix that would be best for normal data, or for their density's derivatives."""
    n, d = effective_size(z, masses), z.shape[1] + 2 * order
    return (4 / (n * (d + 2))) ** (2 / (d + 4)) * covariance(z, masses)


def integrated_variance(H: Floats, n: float) -> tuple[float, Floats]:
    """v(H), and its derivative."""
    value = 1 / (n * math.sqrt(np.linalg.det(4 * math.pi * H)))
    return value, -value / 2 * np.linalg.inv(H)


def relative_sds(H: Floats, reference: Floats) -> Floats:
    """One kernel's sds over another's along their principal axes, from least to greatest."""
    inverse_root = np.linalg.inv(np.linalg.cholesky(reference))
    return np.sqrt(abs(np.linalg.eigvalsh(inverse_root @ H @ inverse_root.T)))


def minimised(
    criterion: Criterion, start: Floats, is_diagonal: bool = False, reach: float = _WIDEST_MOVE
) -> Floats:
    """The local minimum below `start`, with sds within a factor of about exp(reach) of its own.

    The search is over a Cholesky factor relative to the start's, with its diagonal as logs.
    """
    from scipy.optimize import minimize

    d = len(start)
    base = np.linalg.cholesky(np.diag(np.diag(start)) if is_diagonal else start)
    free = np.diag_indices(d) if is_diagonal else np.tril_indices(d)
    unit = integrated_variance(base @ base.T, 1)[0]
    unit = min(unit, abs(criterion(base @ base.T)[0]))

    def factor(parameters: Floats) -> Floats:
        lower = np.zeros((d, d))
        lower[free] = parameters
        scales = np.exp(np.diag(lower))
        np.fill_diagonal(lower, 1)
        return lower * scales

    def objective(parameters: Floats) -> tuple[float, Floats]:
        lower = factor(parameters)
        root = base @ lower
        value, slope = criterion(root @ root.T)
        by_entry = 2 * base.T @ slope @ root
        gradient = by_entry * np.diag(lower)
        np.fill_diagonal(gradient, (by_entry * lower).sum(axis=0))
        return value / unit, gradient[free] / unit

    # Each round is held to a box, lest a long step jump to another basin or a singular matrix.
    parameters = np.zeros(free[0].size)
    for _ in range(math.ceil(reach / 0.5)):
        box = [(each - 0.5, each + 0.5) for each in parameters]
        options = {"ftol": 1e-14, "gtol": 1e-8}
        found = minimize(
            objective, parameters, jac=True, method="L-BFGS-B", bounds=box, options=options
        ).x
        is_inside = abs(found - parameters).max() < 0.499
        parameters = found
        if is_inside:
            break
    root = base @ factor(parameters)
    return root @ root.T


@dataclass(frozen=True)
class NormalScale:
    """The normal scale matrix."""

    def select(
        self, data: Floats, names: Sequence[str] | None = None, masses: Floats | None = None
    ) -> Selection:
        """H, for data with a column for each variable. `names` are for messages."""
        check_selectable(data, names)
        return Selection(normal_scale(data, masses))


@dataclass(frozen=True)
class MatrixSelector(ABC):
    """The minimum of a criterion. The data are sphered, or only scaled if H `is_diagonal`."""

    is_diagonal: bool = False

    def select(
        self, data: Floats, names: Sequence[str] | None = None, masses: Floats | None = None
    ) -> Selection:
        """H, for data with a column for each variable. `names` are for messages."""
        standard = standardised(data, not self.is_diagonal, names, masses)
        return Selection(standard.restored(self.minimum(pairs_of(standard.z, masses))))

    def minimum(self, pairs: Pairs) -> Floats:
        """H, for the standardised data."""
        return minimised(
            self.criterion(pairs), normal_scale(pairs.z, pairs.masses), self.is_diagonal
        )

    @abstractmethod
    def criterion(self, pairs: Pairs) -> Criterion:
        """What is minimised."""
