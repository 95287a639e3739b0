r"""Kernel estimates of many resamples, as matrix products with the counts.

Notes
-----
At fixed bandwidths, row :math:`i` has the same kernel weight :math:`K_i(x)` in every resample. One
that draws it :math:`f_i` times has the density :math:`\sum_i f_i K_i(x) / \sum_i f_i`, and the
local moments :math:`\sum_i f_i K_i(x) u_i v_i`, from which a regression is solved.
"""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from rlocal._engine.kernel_sums.local_fit import UNDERFLOW, regression_pairs
from rlocal._engine.kernel_sums.unique_points import Moments, Request
from rlocal._support.arrays import Bools, Floats, blocks, members_of
from rlocal.bandwidths.kernel_data import KernelData
from rlocal.densities.conditional_density import ConditionalDensity
from rlocal.densities.groups import GroupedDensityModel
from rlocal.densities.kernel_density import KernelDensity, sheared
from rlocal.densities.model import KernelDensityModel
from rlocal.densities.reflection import Folded
from rlocal.frames.columns.column import conform
from rlocal.frames.rows import Rows
from rlocal.regression.kernel_regression import KernelRegression, LocalFit, nadaraya_watson
from rlocal.regression.local_constant import LocalConstantModel
from rlocal.regression.local_sums import ALL_WEIGHTS, kernel_weights, local_sums
from rlocal.resampling.index_matrices import BLOCK_CELLS
from rlocal.resampling.recounting.protocol import MOST_TERMS, Recount

_NEGLIGIBLE = 1e-290  # smaller numbers slow a matrix product down
_FAINT = 1e-100  # of the data's total weight: less is too near underflow
_LEAST_KEPT = 1e-4  # of a second moment, once it is centred


def _flushed(terms: Floats) -> Floats:
    terms[abs(terms) < _NEGLIGIBLE] = 0
    return terms


def _shares(data: KernelData, bandwidths: Floats, points: Floats) -> Floats:
    """Each row's proportion of the kernel sum at each point."""
    point_of = data.point_of
    kernel = data.product_kernel(data.precisions(bandwidths), points)
    of_points = kernel_weights(data, kernel, Request.of_totals(data.unique, points))  # type: ignore[arg-type]
    shares = (of_points / data.unique.counts).take(point_of, axis=1)
    return _flushed(shares if data.weights is None else shares * data.weights)


def _density_terms(estimate: KernelDensity, points: Floats) -> Floats:
    """What each row adds to the estimate at each point."""
    heights, data = np.exp(estimate.log_density(points)), estimate.data
    variables, bandwidths = np.array(data.values), estimate.bandwidths
    if estimate.is_tilted:
        root, origin = estimate.root, variables[:, 0]
        variables, points = sheared(variables, root, origin), sheared(points.T, root, origin).T
        bandwidths = root.diagonal()
    own = KernelData(data.kernels, list(variables), weights=data.weights)
    return _flushed(heights[:, None] * _shares(own, bandwidths, own.coordinates(points.T)))


def of_density(folded: Folded, rows: Rows) -> Recount | None:
    """A density, whose weights keep their sum."""
    estimate, points = folded.estimate, rows.matrix()
    data = estimate.data
    if data.bwtype != "fixed" or (estimate.is_tilted and len(data.numeric) < len(data.kernels)):
        return None
    if data.kernel_order > 2:  # its negative part has no log
        return None
    at = np.arange(len(points))
    if folded.is_bounded:  # the density at a point is the sum of those at its images
        if len(folded.bounds) > 1:
            return None
        (bounds,) = folded.bounds
        inside = at[bounds.contain(points[:, 0])]
        sources, images = bounds.mirrored(
            points[inside, 0], estimate.kernel.radius * estimate.sds[0]
        )
        at, points = inside[sources], images[:, None]
    weights = np.ones(data.n) if data.weights is None else data.weights
    if not (0 < len(points) * data.n <= MOST_TERMS and weights.all()):
        return None
    terms = _density_terms(estimate, points)
    if folded.is_bounded:
        terms, of_images = np.zeros((len(rows), data.n)), terms
        np.add.at(terms, at, of_images)

    def recount(counts: Floats) -> tuple[Floats, Bools]:
        totals = counts @ weights / weights.sum()
        return (counts / totals[:, None]) @ terms.T, np.zeros(len(counts), bool)

    return recount


def of_numeric_density(model: KernelDensityModel, rows: Rows) -> Recount | None:
    """The same, unless its weights are taken as they stand."""
    keeps_area = model.frame.weights is None or model.specification.area is not None
    return of_density(model.folded, rows) if keeps_area else None


def of_groups(model: GroupedDensityModel, rows: Rows) -> Recount | None:
    """The density of each row's own group or, if the rows have none, of every group."""
    has_groups = len(rows.predictors) == len(model.frame.predictors)
    if (has_groups and model.specification.n_factors > 1) or len(rows) * len(
        model.frame
    ) > MOST_TERMS:
        return None
    chosen: Any = ...
    if has_groups:
        *variables, labels = rows.predictors
        chosen = np.s_[:, np.arange(len(rows)), conform(labels.to_pandas(), model.grouping).codes]
        rows = Rows(tuple(variables), rows.index)
    members = members_of(model.grouping.codes)
    recounts = [own for _, each in model.items() if (own := of_numeric_density(each, rows))]

    @np.errstate(all="ignore")
    def recount(counts: Floats) -> tuple[Floats, Bools]:
        parts = [counts[:, own] for own in members]
        values = [of_group(part)[0] for of_group, part in zip(recounts, parts, strict=True)]
        return np.dstack(values)[chosen], np.min(
            [np.count_nonzero(p, axis=1) for p in parts], 0
        ) < 2

    return recount if len(recounts) == len(members) else None


def of_conditional_density(estimate: ConditionalDensity, rows: Rows) -> Recount | None:
    """The joint density over that of the regressors."""
    k = estimate.data.n_responses
    if not estimate.data.has_regressors or len(rows.predictors) <= k:
        return None
    joint, marginal = (
        of_density(Folded(density, ()), Rows(columns, rows.index))
        for density, columns in zip(
            (estimate.joint, estimate.marginal), (rows.predictors, rows.predictors[k:]), strict=True
        )
    )
    if not (joint and marginal):
        return None

    def recount(counts: Floats) -> tuple[Floats, Bools]:
        totals = marginal(counts)[0]
        return nadaraya_watson(joint(counts)[0], totals), totals.min(axis=1) < _FAINT

    return recount


def of_window_means(model: LocalConstantModel, rows: Rows) -> Recount | None:
    """The weighted mean within a window, which is missing if that is empty."""
    y = model.frame.response.values
    if 2 * len(rows) * y.size > MOST_TERMS:
        return None
    weights, level = np.nan_to_num(model.smoother_weights(rows)), np.median(y)
    terms = weights * (y - level)

    def recount(counts: Floats) -> tuple[Floats, Bools]:
        means = nadaraya_watson(counts @ terms.T, counts @ weights.T)
        return level + means, np.zeros(len(counts), bool)

    return recount


def of_regression(estimator: KernelRegression, rows: Rows) -> Recount | None:
    """A local constant or linear fit."""
    data = estimator.data
    p = len(data.numeric) * estimator.degree
    if data.bwtype != "fixed" or len(rows) * data.n * (p + 1) * (p + 4) // 2 > MOST_TERMS:
        return None
    points = data.points(rows.predictors)
    if p:  # far from all the data, a fit has no slopes
        kernel = data.product_kernel(data.precisions(estimator.bandwidths), points)
        sums = local_sums(data, kernel, Request.of_totals(data.unique, points), ALL_WEIGHTS)
        if sums.is_empty.any() or (sums.moments.log_scales < UNDERFLOW / 2).any():
            return None
    return _LocalMoments(estimator, points, p)


class _LocalMoments:
    """Each row's terms in the moments at each point, about the row that weighs most there."""

    def __init__(self, estimator: KernelRegression, points: Floats, p: int) -> None:
        data = estimator.data
        self.p, self.pairs, self.x, self.level = p, regression_pairs(p), points[:, :p], data.level
        self.shares = _shares(data, estimator.bandwidths, points)
        self.features = np.vstack([data.coordinates(data.values).T[:p], data.y - data.level])
        self.origins, terms = self._terms(self.shares)
        self.terms = _flushed(terms).reshape(-1, data.n)

    def _terms(self, weights: Floats) -> tuple[Floats, Floats]:
        """For each row of weights the origins, and by pair of features every weighted product."""
        origins = self.features[:, weights.argmax(axis=1)]
        centred = [1.0, *(self.features[:, None] - origins[:, :, None])]
        return origins, np.array([weights * centred[a] * centred[b] for a, b in self.pairs])

    def _share_kept(self, sums: Floats) -> Floats:
        """What is left of the regressors' second moments, once each is freed of those before it."""
        p = self.p
        products = {
            (a, b): sums[j] / sums[0] for j, (a, b) in enumerate(self.pairs.tolist()) if b <= p
        }
        wholes = [products[a, a] for a in range(1, p + 1)]
        for a, b, c in combinations_with_replacement(range(p + 1), 3):
            if a < b:
                pivot = np.where(products[a, a] > 0, products[a, a], np.inf)
                products[b, c] = products[b, c] - products[a, b] / pivot * products[a, c]
        shares = [
            np.where(whole > 0, products[a, a] / whole, 1) for a, whole in enumerate(wholes, 1)
        ]
        return np.prod(np.clip(shares, 0, 1), axis=0)

    def _fit(self, sums: Floats, origins: Floats, x: Floats) -> Floats:
        return LocalFit(Moments(np.zeros(len(x)), origins.T, sums.T), x).mean

    @np.errstate(all="ignore")
    def __call__(self, counts: Floats) -> tuple[Floats, Bools]:
        count, m = len(counts), len(self.x)
        sums = (self.terms @ counts.T).reshape(len(self.pairs), -1)  # by pair; point and resample
        is_unsure = sums[0] < _FAINT
        origins = self.origins.repeat(count, axis=1)
        if self.p:
            x = self.x.repeat(count, axis=0)
            # Where the origin's row was not drawn, centring can cancel most digits of a variance.
            lossy = np.flatnonzero(self._share_kept(sums) < _LEAST_KEPT)
            for part in blocks(lossy.size, BLOCK_CELLS // counts.shape[1]):
                at = lossy[part]
                origins[:, at], terms = self._terms(self.shares[at // count] * counts[at % count])
                sums[:, at] = terms.sum(axis=2)
            if self.p > 1:  # the slopes of collinear regressors hang on the order of the sums
                is_unsure[lossy] |= self._share_kept(sums[:, lossy]) < _LEAST_KEPT**2
            means = self._fit(sums, origins, x)
        else:
            means = origins[0] + nadaraya_watson(sums[1], sums[0])
        return self.level + means.reshape(m, count).T, is_unsure.reshape(m, count).any(axis=0)
