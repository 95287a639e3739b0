r"""Choosing a kernel regression's bandwidths by cross-validation or the corrected AIC.

Notes
-----
Write m_{-i} for the fit without row i. Least-squares cross-validation ("cv.ls") minimises

.. math:: \frac{1}{n} \sum_i (y_i - \hat m_{-i}(X_i))^2.

With the mean squared residual and the smoother matrix L, the corrected AIC ("cv.aic") is

.. math:: \log \hat\sigma^2 + \frac{n + \mathrm{tr} L}{n - \mathrm{tr} L - 2}.

A local line reaches an isolated row by extrapolation, and that one error can outweigh all the
others and force a straight line through a curve. So where the neighbours hardly determine a slope,
and it moves m_{-i} by more than the response's standard deviation, m_{-i} is their weighted mean.

A copy of a row, as in a bootstrap resample, would predict it perfectly. So where there are more
copies than chance would give, m_{-i} leaves out row i's copies too, and the trace counts their
weights with its own. A few copies count as separate rows if that raises the error by under 1%.

References
----------
- Li, Q. and Racine, J. S. (2004). Cross-validated local linear nonparametric regression.
  *Statistica Sinica*, 14, 485-512.
- Hurvich, C. M., Simonoff, J. S. and Tsai, C. L. (1998). Smoothing parameter selection in
  nonparametric regression using an improved Akaike information criterion. *Journal of the Royal
  Statistical Society B*, 60, 271-293.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from typing_extensions import override

from rlocal._engine.copies import copy_labels
from rlocal._engine.kernel_sums.direct import (
    NEGLIGIBLE,
    KeptWeights,
    direct_moments,
    distance_moments,
)
from rlocal._engine.kernel_sums.local_fit import LINEAR_CUTOFF
from rlocal._engine.kernel_sums.unique_points import Moments, ProductKernel, Request
from rlocal._support.arrays import Bools, Floats, Ints
from rlocal._support.findings import Finding
from rlocal.bandwidths.criteria import CLEARLY_BETTER, Criterion
from rlocal.bandwidths.kernel_data import RegressionData
from rlocal.bandwidths.product_selectors import check_enough_rows, check_varying, minimise
from rlocal.bandwidths.selector import Selection, Starts
from rlocal.regression.kernel_regression import LocalFit
from rlocal.regression.local_sums import LocalSums, local_sums, regression_request

_UNUSABLE = 1e10
_ENOUGH_POINTS = 2**15  # to see a difference of 1% in the criterion
_ROUNDING = 1e-14  # a local variance, over the squared offset, that plain normal equations lose
_MATERIAL = 0.05  # of the squared error, and of the response's standard deviation
_MANY_COPIES = 0.25  # of the rows, where a resample has 37%
_WIDENINGS = 1.2 ** np.arange(1, 17)


class LinesWithOwnBandwidths(Finding):
    """The left-out local lines do not all have the same bandwidths."""


@dataclass(frozen=True)
class IsolatedRows(Finding):
    """Some rows are so far from all the others that they are predicted from the nearest."""

    count: int


class IllConditionedCriterion(Finding):
    """Some rows' neighbours hardly determine a slope, and wider bandwidths fit clearly worse."""


@dataclass(frozen=True)
class CopiedRows(Finding):
    """So many rows are copies of an earlier one that each was judged apart from its copies."""

    count: int


class RegressionTask(NamedTuple):
    """What a regression's bandwidths are chosen for: its data, and the degree of its fit."""

    data: RegressionData
    degree: int


@dataclass(frozen=True)
class RegressionCrossValidation:
    """The bandwidths that are best by "cv.ls" or "cv.aic", from `n_starts` or a default number."""

    method: str = "cv.ls"
    n_starts: Starts = None

    def select(self, task: RegressionTask, /) -> Selection:
        """Search for them."""
        data, degree = task
        fewest_rows = 2 if self.method == "cv.ls" else 5 + len(data.numeric) * degree
        check_enough_rows(data, self.method, fewest_rows)
        check_varying(data)
        criterion = self.criterion(data, degree)
        optimum = minimise(criterion, self.n_starts)
        if 0 < criterion.n_copies < _MANY_COPIES * data.n and data.weights is None:
            plain = RegressionCriterion(data, degree, self.method, joins_copies=False)
            usual = minimise(plain, self.n_starts)
            best, other = (criterion(data.precisions(each.bandwidths)) for each in (optimum, usual))
            if other - best <= CLEARLY_BETTER * criterion.scale_at(best):  # they do no harm
                criterion, optimum = plain, usual
        at_optimum = criterion.findings(data.precisions(optimum.bandwidths))
        return optimum._replace(findings=(*optimum.findings, *at_optimum))

    def criterion(self, data: RegressionData, degree: int) -> "RegressionCriterion":
        """What it minimises."""
        return RegressionCriterion(data, degree, self.method)


class Batch(NamedTuple):
    """The rows with a given number of copies, merged by the unique point at which they lie.

    The counts in `data` are divided by that number, so leaving out one leaves out all the copies.
    `offsets` are these rows' mean responses less those of all the rows at their `points`.
    """

    data: RegressionData
    request: Request
    points: Ints
    counts: Floats
    offsets: Floats
    scatter: Floats

    def only(self, at: Ints) -> "Batch":
        """Some of its points."""
        by_point = self.points[at], self.counts[at], self.offsets[at], self.scatter[at]
        return Batch(self.data, self.request.only(at), *by_point)

    def fit(self, moments: Moments, no_slopes: Bools | bool = False) -> LocalFit:
        """The fits at its points, without any slope that is both hardly determined and wild."""
        x = self.request.queries[:, : len(self.request.features) - 1]
        fit = LocalFit(moments, x, no_slopes)
        if x.size and (is_unsure := fit.is_ill_conditioned(_ROUNDING)).any():
            is_wild = is_unsure & (abs(fit.shift) > self.data.y.std())
            if is_wild.any():
                return LocalFit(moments, x, no_slopes | is_wild)
        return fit


def _batches(whole: Batch, sizes: Ints) -> Iterator[Batch]:
    """Split the rows by the `sizes` of their sets of copies."""
    data = whole.data
    deviations = data.y - data.level - data.means[data.point_of]
    for size in np.unique(sizes).tolist():
        rows = sizes == size
        points, point_of = np.unique(data.point_of[rows], return_inverse=True)
        counts = np.bincount(point_of) * 1.0
        offsets = np.bincount(point_of, deviations[rows]) / counts
        scatter = np.bincount(point_of, (deviations[rows] - offsets[point_of]) ** 2) * 1.0
        scaled = copy(data)
        scaled.unique = replace(data.unique, counts=data.unique.counts / size)
        yield Batch(scaled, whole.request.only(points), points, counts, offsets, scatter)


class RegressionCriterion(Criterion):
    """Either criterion, with its gradient.

    One fit serves all the rows at a unique point. Leaving out a row whose response is e above
    their mean lowers that fit by e times the leverage.
    """

    data: RegressionData
    searches_onward = True

    def __init__(
        self, data: RegressionData, degree: int, method: str, joins_copies: bool = True
    ) -> None:
        self.data = data
        self.degree, self.method = degree, method
        self._leaves_out = method == "cv.ls"
        self.cutoff = LINEAR_CUTOFF if degree else NEGLIGIBLE
        points, counts = np.arange(len(data.unique)), data.unique.counts
        request = regression_request(data, degree, data.unique.columns.T.copy())
        if self._leaves_out:
            request = request._replace(own=points)
        self._batches = [Batch(data, request, points, counts, 0 * counts, 1.0 * data.scatter)]
        self._in_trace = counts  # how often each unique point's leverage counts
        self.n_copies, self._joins_copies = 0, joins_copies
        if joins_copies:
            self._allow_for_copies()

    def _allow_for_copies(self) -> None:
        data = self.data
        labels = copy_labels([*data.values, data.y]) if len(data.unique) < data.n else None
        if labels is not None:
            sizes = np.bincount(labels)[labels]
            self._in_trace = np.bincount(data.point_of, sizes) * 1.0
            self.n_copies = data.n - int(labels.max()) - 1
            if self._leaves_out:
                self._batches = list(_batches(self._batches[0], sizes))

    @override
    def __call__(self, precisions: Floats) -> float:
        fits = ((batch, *self._fit(batch, precisions)) for batch in self._batches)
        return sum(self._score(batch, kernel, fit)[0] for batch, kernel, _, fit in fits)

    def _fit(self, batch: Batch, precisions: Floats) -> tuple[ProductKernel, LocalSums, LocalFit]:
        kernel = self.data.product_kernel(precisions, batch.request.queries)
        sums = local_sums(batch.data, kernel, batch.request, self.cutoff)
        return kernel, sums, batch.fit(sums.moments, no_slopes=sums.is_empty)

    def _score(
        self, batch: Batch, kernel: ProductKernel, fit: LocalFit
    ) -> tuple[float, Floats, Floats]:
        """A batch's part of the criterion, and its derivatives in each fit and leverage."""
        n, counts, scatter = self.data.n, batch.counts, batch.scatter
        n_judged = sum(each.counts.sum() for each in self._batches)
        leverage = fit.leverage
        if kernel.inverse_widths is not None:
            leverage = leverage * kernel.inverse_widths[:, batch.points].prod(axis=0)
        inflation = 1 + leverage if self._leaves_out else 1.0
        errors = self.data.means[batch.points] - fit.mean + batch.offsets * inflation
        mse = float(np.sum(counts * errors**2 + scatter * inflation**2) / n_judged)
        if self._leaves_out:
            by_leverage = 2 * (scatter * inflation + counts * errors * batch.offsets) / n
            return mse, -2 * counts * errors / n, by_leverage
        mse, in_trace = max(mse, 1e-300), self._in_trace[batch.points]
        trace = float(n * np.sum(in_trace * leverage) / n_judged)
        spare = n - trace - 2
        if spare <= 0:  # the fit all but interpolates; this value leads a search back
            return _UNUSABLE * (1 - spare), 0 * errors, _UNUSABLE * in_trace
        value = float(np.log(mse)) + (n + trace) / spare
        return value, -2 * counts * errors / (n * mse), in_trace * (2 * n - 2) / spare**2

    @override
    def with_gradient(self, precisions: Floats) -> tuple[float, Floats]:
        values, gradients = zip(*(self._part(b, precisions) for b in self._batches), strict=True)
        return sum(values), np.sum(gradients, axis=0)

    def _part(self, batch: Batch, precisions: Floats) -> tuple[float, Floats]:
        unique, request = batch.data.unique, batch.request
        kernel = self.data.product_kernel(precisions, request.queries)
        moments = direct_moments(unique, kernel, request, self.cutoff, self._kept)
        fit = batch.fit(moments)
        value, by_mean, by_leverage = self._score(batch, kernel, fit)
        # With w = l / K, each row's distance D and its residual r from the local line:
        # d mean = -sum(K D w r), and d leverage = sum(K D w²).
        w = fit.weight_coefficients() / moments.sums[:, :1]
        combined = by_leverage[:, None] * w - by_mean[:, None] * fit.residual_coefficients()
        forms = moments.origins, w, combined
        by_point = distance_moments(unique, kernel, request, self.cutoff, forms, self._kept)[1]
        return value, by_point[:, :-1].sum(axis=0)

    @override
    def of_rows(self, rows: Ints) -> Criterion:
        data = self.data.keeping(rows)
        return RegressionCriterion(data, self.degree, self.method, self._joins_copies)

    @override
    def scale_at(self, value: float) -> float:
        return max(value, self.data.rounding_floor) if self._leaves_out else 1.0  # AIC is a log

    @override
    def is_determined(self, precisions: Floats) -> bool:
        return not any(self._fit(b, precisions)[2].is_singular.any() for b in self._batches)

    @override
    def thinned(self) -> "RegressionCriterion":
        step = len(self.data.unique) // _ENOUGH_POINTS
        if step < 2:
            return self
        some = copy(self)
        some._batches = [b.only(np.arange(0, b.points.size, step)) for b in self._batches]
        return some

    def findings(self, precisions: Floats) -> list[Finding]:
        """What is unusual about the rows, and about the fits at these precisions."""
        findings: list[Finding] = [CopiedRows(self.n_copies)] if self.n_copies else []
        n_isolated = 0
        has_own_bandwidths = is_ill_conditioned = False
        for batch in self._batches:
            kernel, sums, fit = self._fit(batch, precisions)
            widths_vary = np.ptp(np.atleast_2d(kernel.precisions), axis=0).any()
            has_own_bandwidths |= bool(self._leaves_out and fit.slopes.size and widths_vary)
            n_isolated += int(sums.is_far.sum())
            is_ill_conditioned |= bool((fit.is_ill_conditioned(_ROUNDING) & ~sums.is_far).any())
        if has_own_bandwidths:
            findings.append(LinesWithOwnBandwidths())
        if n_isolated:
            findings.append(IsolatedRows(n_isolated))
        if is_ill_conditioned and self.thinned()._is_worse_where_stable(precisions):
            findings.append(IllConditionedCriterion())
        return findings

    def _is_worse_where_stable(self, precisions: Floats) -> bool:
        """Whether widening the bandwidths until every slope is well determined spoils the fit."""
        if self.data.bwtype != "fixed":
            return True
        is_numeric = np.arange(precisions.size) < len(self.data.numeric)
        value, means, _ = self._outcome(precisions)
        for widening in _WIDENINGS:
            wider, moved, is_stable = self._outcome(precisions / widening ** (2 * is_numeric))
            is_worse = wider - value > _MATERIAL * self.scale_at(value)
            if is_worse and abs(moved - means).max() > _MATERIAL * self.data.y.std():
                return True
            if is_stable:
                return False
        return True

    def _outcome(self, precisions: Floats) -> tuple[float, Floats, bool]:
        """The criterion, the fits, and whether all their slopes are well determined."""
        value, means, is_stable = 0.0, [], True
        for batch in self._batches:
            kernel, _, fit = self._fit(batch, precisions)
            value += self._score(batch, kernel, fit)[0]
            means.append(fit.mean)
            is_stable &= not fit.is_ill_conditioned(_ROUNDING).any()
        return value, np.concatenate(means), is_stable

    @cached_property
    def _kept(self) -> KeptWeights:
        return KeptWeights.for_all(self.data.unique)
