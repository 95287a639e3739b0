"""The kernel density estimate, behind `density`, `bkde`, `kde2d`, `npudens` and the classifiers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rlocal._engine.duplicates import has_many_duplicates
from rlocal._engine.kernel_sums.boxes import suits_boxes
from rlocal._engine.kernel_sums.exact import log_total_weight, total_weight
from rlocal._engine.kernel_sums.grids import product_on_grid
from rlocal._engine.kernel_sums.unique_points import ProductKernel, Request, UniquePoints
from rlocal._engine.kernels import GAUSSIAN, Kernel
from rlocal._support.arrays import Floats, Ints
from rlocal.bandwidths.given_matrix import sds_and_correlation
from rlocal.bandwidths.kernel_data import KernelData
from rlocal.bandwidths.variable_kernels import NumericKernel
from rlocal.frames.columns.vectors import LARGEST

_MANY_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class KernelDensity:
    r"""A weighted sum of kernels, one centred on each observation.

    Attributes
    ----------
    data : KernelData
        The observations, their weights and each variable's kernel.
    bandwidths : ndarray
        One for each variable.
    correlation : ndarray or None
        That of a Gaussian kernel in the numeric variables. None gives a product kernel.

    Notes
    -----
    From observations :math:`X_1, \dots, X_n` of :math:`d` variables, the estimate at :math:`x` is

    .. math:: \hat f(x) = \sum_{i=1}^n w_i \prod_{j=1}^d k_j(x_j, X_{ij}),

    where :math:`w_i = 1 / n` unless there are weights. A numeric variable with bandwidth :math:`h`
    has :math:`k(x, X) = K((x - X) / h) / h`, for a symmetric density :math:`K`. So one variable
    gives Parzen's estimate,

    .. math:: \hat f(x) = \frac{1}{n h} \sum_{i=1}^n K\left(\frac{x - X_i}{h}\right).

    A factor with :math:`c` levels and bandwidth :math:`\lambda` has :math:`k = 1 - \lambda` at the
    same level and :math:`\lambda / (c - 1)` at any other (Aitchison and Aitken), or another of the
    kernels in `rlocal.bandwidths.variable_kernels`. With nearest-neighbour bandwidths, :math:`h` is
    the distance to a k-th neighbour: that of :math:`x`, or in the adaptive estimate of :math:`X_i`.

    A bandwidth matrix :math:`H` is the covariance of a Gaussian kernel, which can then lie along
    the data. The numeric variables' product becomes

    .. math:: |2 \pi H|^{-1/2} \exp\left(-\tfrac12 (x - X_i)^T H^{-1} (x - X_i)\right).

    With :math:`H = L D L^T`, for a unit triangular :math:`L` and a diagonal :math:`D`, that is a
    product kernel in :math:`L^{-1} x`, and so it is computed.

    The sums are exact, or to 1e-6 if they are large and in several variables. They are taken on the
    log scale, so with Gaussian kernels the log density is finite however far out a point is.

    References
    ----------
    - Parzen, E. (1962). On estimation of a probability density function and mode. *Annals of
      Mathematical Statistics*, 33, 1065-1076.
    - Aitchison, J. and Aitken, C. G. G. (1976). Multivariate binary discrimination by the kernel
      method. *Biometrika*, 63, 413-420.
    - Li, Q. and Racine, J. S. (2003). Nonparametric estimation of distributions with categorical
      and continuous data. *Journal of Multivariate Analysis*, 86, 266-292.
    - Silverman, B. W. (1986). *Density Estimation*. Chapman and Hall.

    Examples
    --------
    Parzen's sum as it is written, and as this class computes it:

    >>> from scipy.stats import norm
    >>> X, h, x = np.array([-1.0, 0.0, 2.0]), 0.5, 0.3
    >>> print(round(norm.pdf((x - X) / h).sum() / (X.size * h), 6))
    0.232027
    >>> estimate = KernelDensity.of_numbers([X], [h])
    >>> print(np.exp(estimate.log_density(np.array([[x]]))).round(6))
    [0.232027]
    """

    data: KernelData
    bandwidths: Floats
    correlation: Floats | None = None

    @classmethod
    def of(cls, data: KernelData, bandwidths: Floats) -> "KernelDensity":
        """With a bandwidth for each variable, or a matrix whose diagonal has their squares."""
        if bandwidths.ndim == 1:
            return cls(data, bandwidths)
        numeric = data.order[: len(data.numeric)]
        correlation = sds_and_correlation(bandwidths[np.ix_(numeric, numeric)])[1]
        return cls(data, np.sqrt(bandwidths.diagonal()), correlation if numeric.size > 1 else None)

    @classmethod
    def of_numbers(
        cls,
        variables: Sequence[Floats],
        bandwidths: Floats | Sequence[float],
        kernel: Kernel = GAUSSIAN,
        weights: Floats | None = None,
    ) -> "KernelDensity":
        """From an array for each numeric variable. The `bandwidths` are the kernel's sds, or H."""
        kernels = [NumericKernel("", "numeric", 1.0, kernel)] * len(variables)
        return cls.of(
            KernelData(kernels, variables, weights=weights), np.asarray(bandwidths, float)
        )

    @property
    def kernel(self) -> Kernel:
        """K, which the numeric variables share."""
        return self.data.numeric[0].kernel

    @property
    def sds(self) -> Floats:
        """The kernel's standard deviation in each numeric variable."""
        return self.bandwidths[self._numeric] * [kernel.sd for kernel in self.data.numeric]

    @property
    def H(self) -> Floats:
        """The bandwidth matrix of the numeric variables."""
        sds = self.sds
        return (
            np.diag(sds**2) if self.correlation is None else self.correlation * np.outer(sds, sds)
        )

    @property
    def _numeric(self) -> Ints:
        return self.data.order[: len(self.data.numeric)]

    @property
    def is_tilted(self) -> bool:
        """Whether the kernel's axes are not the variables' own."""
        return self.correlation is not None and bool(np.triu(self.correlation, 1).any())

    def scaled(self, factors: Floats | float) -> "KernelDensity":
        """The same with each bandwidth multiplied."""
        return replace(self, bandwidths=self.bandwidths * factors)

    @property
    def masses(self) -> Floats:
        """The sum of the w_i at each of the data's unique points."""
        counts = self.data.unique.counts
        return counts / self.data.n if self.data.weights is None else counts

    @cached_property
    def with_gaussian_kernel(self) -> "KernelDensity":
        """The estimate `of_numbers` with the same observations and bandwidths."""
        return self.of_numbers(self.data.values, self.bandwidths, GAUSSIAN, self.data.weights)

    def log_density(self, points: Floats) -> Floats:
        """The log of the estimate at each row of `points`, which hold numbers and factors' codes.

        A missing value gives NaN. An infinite one gives a density of 0, and so does a negative sum.
        """
        if not -LARGEST <= points.min(initial=0) <= points.max(initial=0) <= LARGEST:
            logs = np.where(np.isnan(points).any(axis=1), np.nan, -np.inf)
            rows = (abs(points) <= LARGEST).all(axis=1)
            logs[rows] = self.log_density(points[rows])
            return logs
        if self.is_tilted:
            return self._upright.log_density(self._sheared(points.T).T)
        sources = self._sources_for(len(points))
        has_factors = len(self.data.numeric) < len(self.data.kernels)
        queries = self.data.coordinates(points.T) if has_factors else np.asarray(points, float)
        request = Request.of_totals(sources, queries)
        logs = self._log_kernel_sums(sources, request)
        if self.data.weights is None:
            logs -= math.log(self.data.n)
        return logs

    def signed_density(self, points: Floats) -> Floats:
        """The estimate itself, which a kernel of higher order can make negative."""
        density, data = np.exp(self.log_density(points)), self.data
        at = np.flatnonzero((density == 0) & (abs(points) <= LARGEST).all(axis=1))
        if data.kernel_order > 2 and at.size:
            request = Request.of_totals(data.unique, data.coordinates(points[at].T))
            kernel, log_height = self._product_kernel(request.queries)
            totals = total_weight(data.unique, kernel, request, log_height)
            density[at] = totals / data.unique.counts.sum()
        return density

    def log_leave_one_out(self, positions: Ints | slice = slice(None)) -> Floats:
        """The log density at each observation, or those at `positions`, from the n - 1 others."""
        if self.data.weights is not None:
            raise NotImplementedError("Leave-one-out densities need unweighted observations.")
        if self.is_tilted:
            return self._upright.log_leave_one_out(positions)
        own = self.data.point_of[positions]
        request = Request.of_totals(self.data.unique, self.data.unique.columns.T[own])
        logs = self._log_kernel_sums(self.data.unique, request._replace(own=own))
        return logs - math.log(self.data.n - 1)

    def on_grid(self, across: Floats, up: Floats) -> Floats:
        """The estimate `of_numbers` in two variables, with a row for each value `across`."""
        if self.is_tilted:
            return np.exp(on_mesh(self.log_density, across, up))
        data = self.data
        weights = np.full(data.n, 1 / data.n) if data.weights is None else data.weights
        return product_on_grid(data.values, weights, self.kernel, self.bandwidths, [across, up])

    @cached_property
    def root(self) -> Floats:
        """The lower Cholesky factor of `H`."""
        return np.linalg.cholesky(self.H)

    def _sheared(self, variables: Sequence[Floats] | Floats) -> Floats:
        result, numeric = np.array(variables, float), self._numeric
        origin = np.array([self.data.values[j][0] for j in numeric])
        result[numeric] = sheared(result[numeric], self.root, origin)
        return result

    @cached_property
    def _upright(self) -> "KernelDensity":
        """The same estimate in the `_sheared` variables, where its kernel is a product."""
        data = self.data
        bandwidths = self.bandwidths.copy()
        bandwidths[self._numeric] = self.root.diagonal()
        variables = list(self._sheared(data.values))
        return KernelDensity(KernelData(data.kernels, variables, weights=data.weights), bandwidths)

    def _sources_for(self, n_queries: int) -> UniquePoints:
        """A sum through grids needs no sorted rows, and sorting many would take as long as it."""
        data = self.data
        if data.n >= _MANY_ROWS and len(data.numeric) > 1 and data.bwtype == "fixed":
            rows = data.unmerged()
            is_gridded = suits_boxes(rows, self._same_everywhere[0], n_queries)
            if is_gridded and not has_many_duplicates(rows.columns.T):
                return rows
        return data.unique

    def _log_kernel_sums(self, sources: UniquePoints, request: Request) -> Floats:
        """The engine sums kernels of height 1, so their true height is put back."""
        if not len(request.queries):
            return np.empty(0)
        varies = self.data.bwtype == "generalized_nn"
        kernel, log_height = (
            self._product_kernel(request.queries) if varies else self._same_everywhere
        )
        logs = log_total_weight(sources, kernel, request)
        logs += log_height
        return logs

    def _product_kernel(self, points: Floats) -> tuple[ProductKernel, Floats | float]:
        kernel = self.data.product_kernel(self.data.precisions(self.bandwidths), points)
        return kernel, self.data.log_peak(kernel)

    @cached_property
    def _same_everywhere(self) -> tuple[ProductKernel, Floats | float]:
        return self._product_kernel(np.empty((0, self.bandwidths.size)))


def on_mesh(function: Callable[[Floats], Floats], across: Floats, up: Floats) -> Floats:
    """A function of points in two variables, on a grid with a row for each value `across`."""
    mesh = np.array(np.meshgrid(across, up, indexing="ij"))
    return function(mesh.reshape(2, -1).T).reshape(mesh.shape[1:])


def sheared(variables: Floats, root: Floats, origin: Floats) -> Floats:
    """Each variable less its regression on those before it, under a covariance with this `root`.

    An `origin` among the data keeps an offset from costing digits.
    """
    residuals = np.subtract(variables, origin[:, None], order="C")
    slopes = root / root.diagonal()
    for j, k in zip(*np.tril_indices(len(root), -1), strict=True):
        residuals[j] -= slopes[j, k] * residuals[k]
    return residuals
