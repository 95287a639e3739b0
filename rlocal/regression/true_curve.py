r"""Inference on the true regression function and its gradients.

Notes
-----
Each is a weighted sum of the responses, with weights from the `Companion`. Its residuals r and hat
matrix H give the noise. With one regressor, row i's residual is :math:`r_i / (1 - H_{ii})`, as in
HC3. With several, H is too large for that, and :math:`r_i` is divided by the length of row i of
I - H, which makes its square unbiased.

References
----------
- MacKinnon, J. G. and White, H. (1985). Some heteroskedasticity-consistent covariance matrix
  estimators with improved finite sample properties. *Journal of Econometrics*, 29, 305-325.
- Ruppert, D., Wand, M. P., Holst, U. and Hössjer, O. (1997). Local polynomial variance-function
  estimation. *Technometrics*, 39, 262-273.
"""

from collections.abc import Iterator

import numpy as np

from rlocal._support.arrays import Bools, Floats, Ints
from rlocal._support.messages import counted
from rlocal._support.progress import progress
from rlocal.frames.rows import Rows
from rlocal.regression.band import NoBandError, Sums
from rlocal.regression.band_bounds import ResponseBounds
from rlocal.regression.band_noise import (
    LEVEL_WIDTH,
    ClusteredNoise,
    IndependentNoise,
    Noise,
    pool_sizes,
    residual_divisors,
)
from rlocal.regression.band_rows import BandSample, contrasted
from rlocal.regression.cells import MOST_CELLS, Cells, Coding
from rlocal.regression.companion import Companion
from rlocal.regression.companion_cv import bandwidth_cap, companion_bandwidths
from rlocal.regression.derived_regressors import derived_regressors

MOST_NUMERIC = 6
_MOST_TERMS = 60
_FEWEST_DF = 3
_ROUNDING = 1e-10  # of the range of the response, below which an error is not believed
_WIDENING = 1.1


class OutOfReachError(NoBandError):
    """The data cannot show the true function, though they can show a smoothed one."""


class TrueCurve:
    """The companion fit to a sample, with its noise."""

    target = "true"

    def __init__(self, sample: BandSample) -> None:
        self.n_rows = len(sample.rows)
        self.derived = derived_regressors(sample.rows)
        self._origin, self.unit = np.median(sample.y, axis=0), float(np.ptp(sample.y))
        bandwidths = self._tuned(sample)
        if bandwidths is None:  # fewer rows make a band wider, whereas coarse boxes would bias it
            bandwidths = self._tuned(sample := sample.thinned(MOST_CELLS))
        assert bandwidths is not None
        cells = self.cells
        self.companion = Companion(cells, bandwidths)
        self.means = cells.mean(self._y)
        self._noise, residuals = (
            self._independent() if sample.clusters is None else self._clustered()
        )
        self._bounds = None
        if not sample.is_binary:
            y, used = sample.y[:, 0], np.ones(len(sample.y), bool)
            points = self._pooling_points()
            self._bounds = ResponseBounds(cells, points, y, residuals[:, 0] * self.unit, used)

    def _tuned(self, sample: BandSample) -> Floats | None:
        """Gather the sample into cells and choose the bandwidths, unless the cells will not do."""
        self.sample = sample
        self.coding = Coding.of(sample.rows).without([each.position for each in self.derived])
        d = len(self.coding.numeric)
        n_indicators = sum(codes.size - 1 for codes in self.coding.levels)
        if d > MOST_NUMERIC or n_indicators > _MOST_TERMS:
            raise self._too_many()
        self.cells = cells = Cells.of(self.coding, sample.weights)
        if len(cells.monomials(2)) + n_indicators > min(_MOST_TERMS, len(sample.rows) / 2):
            raise self._too_many()
        if len(cells) > MOST_CELLS or (cells.box_widths > 1.5 * bandwidth_cap(cells)).any():
            return None
        self._y = (sample.y - self._origin) / (self.unit or 1)
        bandwidths = companion_bandwidths(cells, self._y, sample.folds)
        is_coarse = bandwidths.size > 1 and (cells.box_widths > 1.9 * bandwidths[:d]).any()
        return None if is_coarse else bandwidths

    def _too_many(self) -> OutOfReachError:
        n_levels = sum(map(len, self.coding.levels))
        levels = f" and {n_levels:,} levels of factors" if n_levels else ""
        return OutOfReachError(
            f"The true function cannot be bounded from {counted(self.n_rows, 'row')} with "
            f"{counted(len(self.coding.numeric), 'numeric regressor')}{levels}. "
            f"Give more rows, or fit fewer regressors{' or levels' if n_levels else ''}."
        )

    def _at_cells(self, which: Ints, kept: Floats | None = None) -> Iterator[tuple[Ints, Floats]]:
        """Blocks of those cells, with the weights of the fit and of the slopes at each."""
        wanted = list(range(self.companion.n_numeric + 1 if self.cells.are_boxes else 1))
        with progress(which.size, "Band", "cell") as bar:
            for block in self.companion.blocks(which.size):
                points = self.cells.points[which[block]]
                yield which[block], self.companion.weights(points, wanted, kept=kept).weights
                bar.update(len(points))

    def _residuals(self, coefficients: Floats, rows: Bools | slice) -> Floats:
        """Those of some rows, from the fit at each cell and any slopes within it."""
        of_row = self.cells.of_row[rows]
        residuals = self._y[rows] - coefficients[of_row, 0]
        for j in range(1, coefficients.shape[1]):
            residuals -= coefficients[of_row, j] * self.cells.offsets[rows, j - 1, None]
        return residuals

    def _pooling_points(self) -> Floats:
        """A level may have a variance of its own, though its mean is like the others'."""
        widths = self.companion.widths.copy()
        widths[self.companion.n_numeric :] = LEVEL_WIDTH
        return self.cells.points / widths

    def _independent(self) -> tuple[Noise, Floats]:
        cells, parts = self.cells, []
        for own, weights in self._at_cells(np.arange(len(cells))):
            fit = weights[:, 0]
            diagonal = fit[np.arange(own.size), own] / cells.weights[own]
            parts.append((weights @ self.means, diagonal, fit**2 @ (1 / cells.sizes)))
        coefficients, diagonal, squares = map(np.concatenate, zip(*parts, strict=True))
        leverage = diagonal[cells.of_row] * cells.row_weights
        variances = (1 - 2 * leverage + squares[cells.of_row]).clip(min=1e-12)
        if variances.sum() < _FEWEST_DF:
            self._widen()
            return self._independent()
        divisors = residual_divisors(1 - leverage, variances, len(self.companion.bandwidths))
        residuals = self._residuals(coefficients, slice(None)) / divisors[:, None]
        noise = IndependentNoise(
            cells,
            self._pooling_points(),
            residuals,
            informative=variances > 1e-6,
            most_df=max((1 - leverage).sum(), _FEWEST_DF),
            is_binary=self.sample.is_binary,
            n_pooled=pool_sizes(cells.points[:, self.companion.n_numeric :], cells.sizes),
        )
        return noise, residuals

    def _widen(self) -> None:
        """With few rows and little noise, the best fit leaves no residuals to measure it by."""
        bandwidths, cap = self.companion.bandwidths.copy(), bandwidth_cap(self.cells)
        numeric = bandwidths[: self.companion.n_numeric]
        if (numeric >= cap).all():
            raise self._too_many()
        numeric[numeric < cap] *= _WIDENING
        self.companion = Companion(self.cells, bandwidths)

    def _clustered(self) -> tuple[Noise, Floats]:
        cells, folds, clusters = self.cells, self.sample.folds, self.sample.clusters
        assert folds is not None
        assert clusters is not None
        residuals = np.empty_like(self._y)
        for fold in range(folds.max() + 1):
            is_out = folds == fold
            others = cells.row_weights * ~is_out
            kept = cells.total(others)
            means = cells.total(others[:, None] * self._y) / np.where(kept > 0, kept, 1)[:, None]
            held = np.unique(cells.of_row[is_out])
            fits = np.concatenate([weights @ means for _, weights in self._at_cells(held, kept)])
            coefficients = np.zeros((len(cells), *fits.shape[1:]))
            coefficients[held] = fits
            residuals[is_out] = self._residuals(coefficients, is_out)
        typical = [weights[:, 0] for _, weights in self._at_cells(cells.spread_out())]
        noise = ClusteredNoise(
            cells,
            self._pooling_points(),
            residuals,
            clusters,
            np.concatenate(typical),
            self.sample.is_binary,
        )
        return noise, residuals

    def blocks(self, n_rows: int) -> Iterator[slice]:
        """Runs of rows to ask about at once."""
        return self.companion.blocks(n_rows)

    def weights(self, rows: Rows, gradient: int | None) -> tuple[Floats, Bools]:
        """The weights of the cells at each row, and which rows have a band."""
        coding, wanted, degree, scale = self.coding, 0, 2, 1.0
        if gradient is not None and rows.predictors[gradient].is_factor:
            (high, has_high), (low, has_low) = (
                self.weights(each, None) for each in contrasted(rows, gradient, coding.training)
            )
            return high - low, has_high & has_low
        if gradient is not None:
            if gradient not in coding.numeric:
                name = rows.predictors[gradient].name
                raise NoBandError(f"{name!r} is constant, so it has no gradient. Leave it out.")
            place = coding.numeric.index(gradient)
            wanted, degree, scale = place + 1, 3, coding.scales[place]
        is_covered = coding.covers(rows)
        points = np.where(is_covered[:, None], coding.points(rows), 0).clip(-1e6, 1e6)
        weights, is_known = self.companion.weights(points, [wanted], degree)
        is_inside = self.companion.is_inside(points)
        return weights[:, 0] / scale, is_covered & is_known[:, 0] & is_inside

    def sums(self, weights: Floats, is_difference: bool) -> Sums:
        """The estimates with these weights, which add up to 0 for a difference and else to 1."""
        centre = weights @ self.means * self.unit + (0 if is_difference else self._origin)
        largest = abs(weights).max(axis=1, keepdims=True)  # keeps their powers within range
        scaled = weights / np.where(largest > 0, largest, 1)
        se, df = self._noise.errors(scaled)
        se = np.maximum(se, _ROUNDING) * largest * (self.unit or self.sample.is_binary)
        size = np.full_like(largest, np.nan)
        if not is_difference:
            size = 1 / (scaled**2 @ (1 / self.cells.sizes))[:, None] / largest**2
        sums = Sums(centre, se, df, size)
        return self._bounds.allowed_for(sums, weights, is_difference) if self._bounds else sums

    def interpolates(self, rows: Rows) -> bool:
        """Whether some rows lie between values of a regressor that are too few to smooth over."""
        cap = bandwidth_cap(self.cells)
        return any(
            np.median(np.diff(seen)) > 2 * cap and not np.isin(x[np.isfinite(x)], seen).all()
            for seen, x in zip(self.cells.distinct_values, self.coding.numbers(rows).T, strict=True)
        )
