"""The criteria that choose a kernel regression's bandwidths, and their gradients."""

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.messages import counted
from rlocal.bandwidth.regressors import RegressionData
from rlocal.kernel_sums.direct import NEGLIGIBLE, gap_moments
from rlocal.kernel_sums.exact import kernel_moments
from rlocal.kernel_sums.local_fit import LINEAR_CUTOFF, UNDERFLOW, LocalFit, regression_pairs
from rlocal.kernel_sums.sites import Moments, Request

_UNUSABLE = 1e10


def regression_request(data: RegressionData, is_linear: bool, queries: Floats) -> Request:
    """The sums behind a local constant or local linear fit at `queries`."""
    n_slopes = data.sites.n_numeric if is_linear else 0
    features = np.vstack([data.sites.columns[:n_slopes], data.means])
    return Request(features, regression_pairs(n_slopes), queries, np.full(len(queries), -1))


class Criterion:
    """Least-squares cross-validation ("cv.ls"), or Hurvich, Simonoff and Tsai's AIC ("cv.aic").

    One fit serves all the rows of a site. Leaving out a row whose response is e above the
    site's mean lowers that fit by e times the leverage.
    """

    def __init__(self, data: RegressionData, is_linear: bool, method: str) -> None:
        self.data, self.leaves_out = data, method == "cv.ls"
        self._request = regression_request(data, is_linear, data.sites.columns.T.copy())
        self._cutoff = LINEAR_CUTOFF if is_linear else NEGLIGIBLE
        if self.leaves_out:
            self._request = self._request._replace(own=np.arange(len(data.sites)))

    def __call__(self, rates: Floats) -> float:
        """The criterion."""
        return self._score(self._fit(rates)[1])[0]

    def with_gradient(self, rates: Floats) -> tuple[float, Floats]:
        """The criterion, and its derivative in each rate."""
        moments, fit = self._fit(rates)
        value, by_mean, by_leverage = self._score(fit)
        influence, residual = fit.forms()
        # d mean = -sum(weight gap influence residual), and d leverage = sum(weight gap influence²)
        combined = by_leverage[:, None] * influence - by_mean[:, None] * residual
        forms = moments.origins, influence, combined
        return value, gap_moments(self.data.sites, rates, self._request, self._cutoff, forms)

    def scale_at(self, value: float) -> float:
        """What makes a change from `value` a share of the error. AIC is already on a log scale."""
        return max(value, self.data.rounding_floor) if self.leaves_out else 1.0

    def is_determined(self, rates: Floats) -> bool:
        """Whether every local slope exists. Dropping one can make a dip in the criterion."""
        return not self._fit(rates)[1].singular.any()

    def departures(self, rates: Floats) -> list[str]:
        """Why np's value of the criterion is wrong at these rates, if it is."""
        moments, fit = self._fit(rates)
        is_far, found = moments.log_scales < UNDERFLOW, []
        if is_far.any():
            found.append(
                f"np's weights underflow for {counted(int(is_far.sum()), 'row')} far from all the "
                "others, which it then predicts as 0, and that distorts its bandwidths. rlocal "
                "predicts from the nearest rows."
            )
        if (fit.delicate & ~is_far).any():
            found.append(
                "Some rows' neighbours hardly determine a local slope, so at these bandwidths np's "
                "objective holds bias or rounding noise, and np may choose others."
            )
        return found

    def _fit(self, rates: Floats) -> tuple[Moments, LocalFit]:
        moments = kernel_moments(self.data.sites, rates, self._request, self._cutoff)
        return moments, LocalFit(
            moments, self._request.queries[:, : len(self._request.features) - 1]
        )

    def _score(self, fit: LocalFit) -> tuple[float, Floats, Floats]:
        """The criterion, and its derivatives in each site's fit and leverage."""
        n, counts, scatter = self.data.n, self.data.sites.counts, self.data.scatter
        errors = self.data.means - fit.mean
        inflation = 1 + fit.leverage if self.leaves_out else 1.0
        mse = float(np.sum(counts * errors**2 + scatter * inflation**2)) / n
        if self.leaves_out:
            return mse, -2 * counts * errors / n, 2 * scatter * inflation / n
        trace, mse = float(np.sum(counts * fit.leverage)), max(mse, 1e-300)
        spare = n - trace - 2
        if spare <= 0:  # the fit all but interpolates; this value leads a search back
            return _UNUSABLE * (1 - spare), 0 * errors, _UNUSABLE * counts
        value = float(np.log(mse)) + (n + trace) / spare
        return value, -2 * counts * errors / (n * mse), counts * (2 * n - 2) / spare**2
