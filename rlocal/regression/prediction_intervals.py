r"""Intervals for a new response, around a model's own fit.

Notes
-----
Each held-out residual is divided by the mean absolute residual of the 30 nearest other rows. With
:math:`j = \lfloor (n + 1)(1 - \text{level}) / 2 \rfloor`, the j-th least and greatest ratios are
multiplied by that mean at the new point, and added to the fit. So the interval follows the spread
and the skewness of the noise. Its coverage is an average over new rows that are like the old ones.

References
----------
- Lei, J., G'Sell, M., Rinaldo, A., Tibshirani, R. J. and Wasserman, L. (2018). Distribution-free
  predictive inference for regression. *Journal of the American Statistical Association*, 113,
  1094-1111.
"""

import math
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats, Ints, blocks, members_of
from rlocal._support.messages import counted
from rlocal.frames.rows import Rows
from rlocal.models.held_out import over_folds, rows_for
from rlocal.models.model import Model
from rlocal.regression.band import NoBandError
from rlocal.regression.band_noise import N_NEAREST, nearest_rows
from rlocal.regression.band_rows import N_FOLDS, BandSample
from rlocal.regression.cells import Cells, Coding

_FEWEST_RESIDUALS = 5
_MOST_RESIDUALS = 10_000


def cross_validated_residuals(model: Model, sample: BandSample) -> Floats:
    """Those of the sample's rows, with the tuning fixed. They are NaN where a fold cannot say."""
    folds = members_of(sample.shuffled() % N_FOLDS if sample.folds is None else sample.folds)

    def predict(held_out: Ints) -> Floats:
        training = model.frame.keeping(np.delete(sample.positions, held_out))
        fit: Any = model.tuned_specification.fit(training)
        is_known, rows = rows_for(fit, model.frame, None, sample.positions[held_out])
        fitted = np.full(sample.y[held_out].shape, np.nan)
        if len(rows):
            values = fit.predict_probabilities(rows) if model.classifies else fit.predict_mean(rows)
            fitted[is_known] = values.reshape(len(rows), -1)
        return fitted

    return sample.y - over_folds(folds, predict, sample.y.shape[1])[np.concatenate(folds).argsort()]


class PredictionMargins:
    """The held-out `residuals` of a sample, scaled by their local size."""

    def __init__(self, sample: BandSample, residuals: Floats) -> None:
        self._whole = Coding.of(sample.rows)
        used = np.flatnonzero(np.isfinite(residuals))
        if used.size < _FEWEST_RESIDUALS:
            raise NoBandError(
                f"Only {counted(used.size, 'row')} could be predicted from the others. "
                "Give more rows, or smooth more."
            )
        if used.size > _MOST_RESIDUALS:
            used = np.random.default_rng(0).choice(used, _MOST_RESIDUALS, replace=False)
        residuals, w = residuals[used], sample.weights[used]
        self._cells = cells = Cells.of(Coding.of(sample.rows.select(used)), w, may_bin=False)
        sizes = abs(residuals)
        parts = np.column_stack([w * sizes, w])
        self._totals = cells.total(parts)
        self._least = max(1e-3 * sizes.mean(), 1e-300)  # where the neighbours are fitted exactly
        if sample.folds is None:
            pool = nearest_rows(cells.points, cells.points, cells.sizes, N_NEAREST + 1)
            others = (pool @ self._totals)[cells.of_row] - parts
        else:  # a new cluster's scale will not come from its own rows either
            others, folds = np.ones_like(parts), sample.folds[used]
            for fold in np.unique(folds):
                totals = cells.total(parts * (folds != fold)[:, None])
                kept = np.flatnonzero(totals[:, 1])
                counts = (cells.sizes * totals[:, 1] / cells.weights)[kept]
                held = cells.points[cells.of_row[folds == fold]]
                others[folds == fold] = (
                    nearest_rows(held, cells.points[kept], counts) @ totals[kept]
                )
        ratios = residuals / np.maximum(others[:, 0] / others[:, 1], self._least)
        order = np.argsort(ratios)
        self._ratios, self._weights = ratios[order], w[order] / w.mean()

    def margins(self, rows: Rows, level: float) -> tuple[Floats, Floats]:
        """What to add to the fit for each limit. They are NaN well outside the data."""
        n, cells = self._ratios.size, self._cells
        allowed = (n + 1) * (1 - level) / 2 + 1e-9
        if allowed < 1:
            raise NoBandError(
                f"A prediction interval at level={level:g} needs "
                f"{math.ceil(2 / (1 - level) - 1 - 1e-6):,} residuals, and there are {n:,}. "
                "Lower the level."
            )
        low, high = (
            self._ratios[::way][max(np.searchsorted(self._weights[::way].cumsum(), allowed) - 1, 0)]
            for way in (1, -1)
        )
        seen, new = self._whole.numbers(self._whole.training), self._whole.numbers(rows)
        slack = np.ptp(seen, axis=0) / 10
        is_near = (new >= seen.min(axis=0) - slack) & (new <= seen.max(axis=0) + slack)
        inside = np.flatnonzero(self._whole.covers(rows) & is_near.all(axis=1))
        scales = np.full(len(rows), np.nan)
        for block in blocks(inside.size, 2**16):
            points = cells.coding.points(rows.select(inside[block]))
            total, weight = (nearest_rows(points, cells.points, cells.sizes) @ self._totals).T
            scales[inside[block]] = np.maximum(total / weight, self._least)
        return low * scales, high * scales
