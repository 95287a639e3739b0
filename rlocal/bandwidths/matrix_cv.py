r"""Bandwidth matrices by smoothed and by least-squares cross-validation.

Notes
-----
Let :math:`Q(V) = n^{-2} \sum_{i, j} \phi_V(X_i - X_j)`. Least-squares cross-validation is unbiased
for the integrated squared error, less a constant:

.. math:: LSCV(H) = Q(2H) - \frac{2}{n (n - 1)} \sum_{i \ne j} \phi_H(X_i - X_j).

It is noisy, and tied values can leave it with no minimum. Smoothed cross-validation takes the exact
squared bias of a pilot estimate with covariance :math:`G = g^2 I` instead:

.. math:: SCV(H) = n^{-1} |4 \pi H|^{-1/2} + Q(2H + 2G) - 2 Q(H + 2G) + Q(2G).

References
----------
- Duong, T. and Hazelton, M. L. (2005). Cross-validation bandwidth matrices for multivariate kernel
  density estimation. Scandinavian Journal of Statistics 32, 485-506.
- Bowman, A. (1984). An alternative method of cross-validation for the smoothing of kernel density
  estimates. Biometrika 71, 353-360.
"""

import math
from dataclasses import dataclass

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Floats
from rlocal._support.messages import SampleError
from rlocal.bandwidths.matrix_pilots import as_tensor, samse_sixth, scalar_pilot, solved_pilot
from rlocal.bandwidths.matrix_plug_in import PilotedSelector, PlugInMatrix
from rlocal.bandwidths.matrix_selector import (
    Criterion,
    MatrixSelector,
    integrated_variance,
    minimised,
    normal_scale,
    relative_sds,
)
from rlocal.bandwidths.pair_means import GaussianMeans, Pairs


def _sds(H: Floats) -> Floats:
    return np.sqrt(np.linalg.eigvalsh(H))


@dataclass(frozen=True)
class SmoothedCrossValidation(PilotedSelector):
    """Smoothed cross-validation."""

    @override
    def criterion(self, pairs: Pairs) -> Criterion:
        n, d = pairs.sizes
        g = self.pilot_bandwidth(pairs)
        V = 2 * g**2 * np.eye(d)
        table = pairs.table(_sds(V)[0], _sds(V + 2 * normal_scale(pairs.z, pairs.masses))[-1])
        constant, _ = table.mean(V)

        def scv(H: Floats) -> tuple[float, Floats]:
            variance, slope = integrated_variance(H, n)
            (twice, twice_slope), (once, once_slope) = table.mean(2 * H + V), table.mean(H + V)
            squared_bias = twice - 2 * once + constant
            if squared_bias < 0:  # only an approximate Q can make it so
                return variance, slope
            return variance + squared_bias, slope + 2 * (twice_slope - once_slope)

        return scv

    def pilot_bandwidth(self, pairs: Pairs) -> float:
        """The g that minimises the asymptotic mean squared error of the selected matrix."""
        n, d = pairs.sizes
        if not self.uses_samse(d):
            return scalar_pilot(pairs, is_convolved=True)
        C, psi = self.first_guess(pairs), as_tensor(samse_sixth(pairs, self.stages))
        alpha = (4 * np.trace(C @ C) + 10 * np.trace(C) ** 2) / (1024 * math.pi**2)
        beta = 3 / (16 * math.pi) * np.einsum("ab,cd,abcdee", C, C, psi)
        gamma = np.einsum("ac,bd,abijkl,cdijkl", C, C, psi, psi) / 4
        return solved_pilot(6 * alpha, 4 * beta, 2 * gamma, n, 8)

    def first_guess(self, pairs: Pairs) -> Floats:
        """The matrix at which that error is estimated."""
        return PlugInMatrix(stages=1).minimum(pairs)


class NoMinimumError(SampleError):
    """Least-squares cross-validation falls without end as the kernel narrows."""


def lscv(table: GaussianMeans, n: int) -> Criterion:
    """The least-squares criterion, from the means over all pairs of n rows."""

    def criterion(H: Floats) -> tuple[float, Floats]:
        (twice, twice_slope), (once, once_slope) = table.mean(2 * H), table.mean(H)
        own, own_slope = integrated_variance(H / 2, n)  # each row's pair with itself
        factor = 2 * n / (n - 1)
        return twice - factor * (once - own), 2 * twice_slope - factor * (
            once_slope - own_slope / 2
        )

    return criterion


@dataclass(frozen=True)
class LeastSquaresCrossValidation(MatrixSelector):
    """Least-squares cross-validation. It takes the local minimum below the plug-in matrix."""

    @override
    def criterion(self, pairs: Pairs) -> Criterion:
        """For kernels near the identity."""
        return lscv(pairs.table(1 / 1.25, 1.5), len(pairs.z))

    @override
    def minimum(self, pairs: Pairs, start: Floats | None = None) -> Floats:
        plug_in = PlugInMatrix(self.is_diagonal).minimum(pairs)
        H = plug_in if start is None else start
        # Short searches in units of the last kernel, as many rows are tabulated at one resolution.
        for _ in range(40):
            if relative_sds(H, plug_in)[0] < 1 / 100:
                break
            root = np.linalg.cholesky(H)
            criterion = self.criterion(type(pairs)(pairs.z @ np.linalg.inv(root).T))
            move = minimised(criterion, np.eye(len(H)), self.is_diagonal, reach=0.5)
            H = root @ move @ root.T
            if abs(np.log(_sds(move))).max() < 0.2:
                return H
        raise NoMinimumError(
            "Least-squares cross-validation has no minimum for these data: it falls as the kernel "
            "shrinks onto tied values. Use smoothed cross-validation (Hscv) or the plug-in (Hpi)."
        )
