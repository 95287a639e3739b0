r"""Cross-validation of a product-kernel density's bandwidths.

Notes
-----
Write f_{-i} for the estimate without row i. Likelihood cross-validation ("cv.ml") maximises

.. math:: \sum_i \log \hat f_{-i}(X_i),

and least-squares cross-validation ("cv.ls") minimises an unbiased estimate of the integrated
squared error, less a term that is free of the bandwidths:

.. math:: \int \hat f^2 - \frac{2}{n} \sum_i \hat f_{-i}(X_i).

The integral is the mean over the rows of the estimate whose kernel is convolved with itself.

References
----------
- Silverman, B. W. (1986). *Density Estimation*. Chapman and Hall.
- Li, Q. and Racine, J. S. (2003). Nonparametric estimation of distributions with categorical and
  continuous data. *Journal of Multivariate Analysis*, 86, 266-292.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import cast

import numpy as np
from typing_extensions import override

from rlocal._engine.kernel_sums.direct import distance_moments
from rlocal._engine.kernel_sums.exact import log_total_weight, total_weight
from rlocal._engine.kernel_sums.unique_points import ProductKernel, Request
from rlocal._support.arrays import Bools, Floats, Ints
from rlocal._support.findings import Finding
from rlocal.bandwidths.copied_rows import CopiesLeftOut, original_rows
from rlocal.bandwidths.criteria import Criterion
from rlocal.bandwidths.joint_search import ManyBandwidths
from rlocal.bandwidths.kernel_data import KernelData
from rlocal.bandwidths.line_search import BetterOptimum, OneBandwidth
from rlocal.bandwidths.product_selectors import (
    check_varying,
    has_one_bandwidth,
    minimise,
    normal_reference,
)
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.bandwidths.selector import Selection, Starts

# A row's likelihood has this floor, so that one outlier cannot set a bandwidth.
LEAST_LOG_DENSITY = math.log(np.finfo(float).tiny)


@dataclass(frozen=True)
class SpikesOnTies(Finding):
    """The criterion rewards a spike on each tied value of these variables."""

    names: tuple[str, ...]


@dataclass(frozen=True)
class DensityCrossValidation:
    """The bandwidths that are best by "cv.ml" or "cv.ls", from `n_starts` or a default number.

    Either criterion can reward a spike on each tied value without limit. A bandwidth under half of
    its variable's rounding is such a spike, and the search is then made again above that rounding.
    """

    method: str = "cv.ml"
    n_starts: Starts = None

    def select(self, data: KernelData) -> Selection:
        """Search for them. Copies of a row count once."""
        check_varying(data)
        has_ties = data.numeric and len(data.unique) < data.n
        if not has_ties or (originals := original_rows(data.values)) is None:
            return self._search(data)
        optimum = self._search(data.keeping(originals))
        copies = CopiesLeftOut(data.n - originals.size)
        return optimum._replace(findings=(copies, *optimum.findings))

    def _criterion(self, data: KernelData) -> "DensityCriterion":
        """What it minimises."""
        return DensityCriterion(data, self.method)

    def _search(self, data: KernelData) -> Selection:
        criterion = self._criterion(data)
        optimum = minimise(criterion, self.n_starts)
        if optimum.findings and self._is_owed_to_heaps(data, found := optimum.findings[0]):
            optimum = Selection(np.array([cast(BetterOptimum, found).local]), start=1)
        numbers = data.unique.columns[: len(data.numeric)]
        roundings = np.array([SampleSummary(x[data.point_of]).rounding for x in numbers])
        if data.bwtype != "fixed":
            return optimum
        return without_spikes(data, optimum, roundings, partial(self._above, criterion))

    def _is_owed_to_heaps(self, data: KernelData, found: Finding | str) -> bool:
        """Whether a narrower optimum only fits heaps, as the distinct values prefer the wider."""
        if not isinstance(found, BetterOptimum) or found.best > found.local:
            return False
        distinct = self._criterion(data.keeping(np.unique(data.point_of, return_index=True)[1]))
        wide, narrow = (distinct(data.precisions(np.array([h]))) for h in (found.local, found.best))
        return wide < narrow

    def _above(self, criterion: Criterion, least: Floats) -> Selection:
        if not has_one_bandwidth(criterion.data):
            return search_above(criterion, self.n_starts, least)
        best = OneBandwidth(criterion, least[0]).best_local_minimum()
        reference = np.maximum(least, normal_reference(criterion.data.numeric))
        return Selection(reference if best is None else np.array([best]), start=1)


def is_at_limit(data: KernelData, optimum: Selection) -> Bools:
    """Which numeric variables have the smallest bandwidth that a search tries."""
    bws = optimum.bandwidths[data.order][: len(data.numeric)]
    return bws <= 0.0101 * np.array([variable.unit for variable in data.numeric])


def without_spikes(
    data: KernelData, optimum: Selection, roundings: Floats, above: Callable[[Floats], Selection]
) -> Selection:
    """Search again `above` the rounding of each numeric variable that has spikes."""
    sds = np.array([variable.sd for variable in data.numeric])
    least = np.zeros(sds.size)
    while True:
        is_fine = optimum.bandwidths[data.order][: sds.size] * sds < roundings / 2
        is_new = (is_fine | is_at_limit(data, optimum)) & (roundings > 0) & (least == 0)
        if not is_new.any():
            break
        least[is_new] = roundings[is_new]
        optimum = above(least)
    names = tuple(variable.name for variable in compress(data.numeric, least))
    return optimum._replace(findings=(SpikesOnTies(names),)) if names else optimum


def search_above(criterion: Criterion, n_starts: Starts, least: Floats) -> Selection:
    """An optimum above `least`. Where there is none, that is raised to the normal reference."""
    data = criterion.data
    reference = normal_reference(data.numeric)
    optimum = ManyBandwidths(criterion, least).search(n_starts)
    # Where most values are distinct, their spacing says nothing about how fine is too fine.
    is_stuck = (least > 0) & (optimum.bandwidths[data.order][: least.size] < reference / 10)
    if not is_stuck.any():
        return optimum
    least[is_stuck] = reference[is_stuck]
    return ManyBandwidths(criterion, least).search(n_starts)


class DensityCriterion(Criterion):
    """The least-squares criterion, or minus the mean log likelihood, with its gradient."""

    can_be_flat = False

    def __init__(self, data: KernelData, method: str) -> None:
        self.data = data
        self.is_likelihood = method == "cv.ml"
        self.at_points = Request.of_totals(data.unique, data.unique.columns.T.copy())
        self._others = self.at_points._replace(own=np.arange(len(data.unique)))
        self._total: float = data.n
        # Those of the unique points, and those of the left-out densities.
        self._proportions: Floats = data.unique.counts / data.n
        self._shares: Floats = self._proportions

    @override
    def __call__(self, precisions: Floats) -> float:
        kernel = self.data.product_kernel(precisions, self.at_points.queries)
        if self.is_likelihood:
            return -float(self._shares @ np.maximum(self._left_out(kernel), LEAST_LOG_DENSITY))
        if self.data.kernel_order == 2:
            densities = np.exp(self._left_out(kernel))
        else:  # some may be negative
            log_factor = self._of_totals(kernel, np.zeros(1))
            densities = total_weight(self.data.unique, kernel, self._others, log_factor)
        return self._integral(precisions) - 2 * float(self._shares @ densities)

    def _left_out(self, kernel: ProductKernel) -> Floats:
        """The log of f_{-i}(X_i)."""
        return self._of_totals(kernel, log_total_weight(self.data.unique, kernel, self._others))

    def _left_out_and_distances(self, kernel: ProductKernel) -> tuple[Floats, Floats]:
        log_totals, mean_distances = self.totals_and_distances(kernel, self._others)
        return self._of_totals(kernel, log_totals), mean_distances

    def _of_totals(self, kernel: ProductKernel, log_totals: Floats) -> Floats:
        return log_totals + self.data.log_peak(kernel) - math.log(self.data.n - 1)

    def _convolved(self, precisions: Floats) -> tuple[ProductKernel, float]:
        """The kernel convolved with itself, and the log of what makes its sum a density."""
        pairs = zip(self.data.in_order, precisions, strict=True)
        wider, polynomials, log_peaks = zip(*(v.convolved(p) for v, p in pairs), strict=True)
        return ProductKernel(np.array(wider), polynomials), sum(log_peaks) - math.log(self._total)

    def _integral(self, precisions: Floats) -> float:
        kernel, log_factor = self._convolved(precisions)
        totals = total_weight(self.data.unique, kernel, self.at_points, log_factor)
        return float(self._proportions @ totals)

    @override
    def with_gradient(self, precisions: Floats) -> tuple[float, Floats]:
        kernel = self.data.product_kernel(precisions, self.at_points.queries)
        logs, mean_distances = self._left_out_and_distances(kernel)
        pairs = zip(self.data.in_order, precisions, strict=True)
        log_slopes = [_derivative(v.log_peak, p) for v, p in pairs] - mean_distances
        if self.is_likelihood:
            value = -float(self._shares @ np.maximum(logs, LEAST_LOG_DENSITY))
            return value, -(self._shares * (logs > LEAST_LOG_DENSITY)) @ log_slopes
        densities = self._shares * np.exp(logs)
        integral, gradient = self._integral_and_gradient(precisions)
        return integral - 2 * float(densities.sum()), gradient - 2 * densities @ log_slopes

    def totals_and_distances(
        self, kernel: ProductKernel, request: Request
    ) -> tuple[Floats, Floats]:
        """At each unique point, the log total weight and each variable's weighted mean distance."""
        log_scales, sums = distance_moments(self.data.unique, kernel, request)
        return log_scales + np.log(sums[:, -1]), sums[:, :-1] / sums[:, -1:]

    def _integral_and_gradient(self, precisions: Floats) -> tuple[float, Floats]:
        kernel, log_factor = self._convolved(precisions)
        log_totals, mean_distances = self.totals_and_distances(kernel, self.at_points)
        terms = self._proportions * np.exp(log_totals + log_factor)

        def partial_derivative(j: int) -> float:
            variable, here = self.data.in_order[j], precisions[j]
            if variable.kind == "ordered":  # its polynomial moves with the precision too
                is_j = np.arange(precisions.size) == j
                return _derivative(lambda p: self._integral(np.where(is_j, p, precisions)), here)
            of_precision = _derivative(lambda p: variable.convolved(p)[0], here)
            of_peak = _derivative(lambda p: variable.convolved(p)[2], here)
            return float(terms @ (of_peak - of_precision * mean_distances[:, j]))

        return float(terms.sum()), np.array([partial_derivative(j) for j in range(precisions.size)])

    @override
    def of_rows(self, rows: Ints) -> Criterion:
        return type(self)(self.data.keeping(rows), "cv.ml" if self.is_likelihood else "cv.ls")

    @override
    def scale_at(self, value: float) -> float:
        return 1.0 if self.is_likelihood else max(abs(value), 1e-300)

    @override
    def objective(self, value: float) -> float:
        return -value * (self.data.n if self.is_likelihood else 1)


def _derivative(function: Callable[[float], float], at: float) -> float:
    step = 1e-5 * at or 1e-5
    return (function(at + step) - function(at - step)) / (2 * step)
