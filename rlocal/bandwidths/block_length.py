r"""The length of the blocks in which to resample a time series.

Notes
-----
For the variance of a mean, the length with the least mean squared error is

.. math:: l = (c n G^2 / S^2)^{1/3}, \qquad
          S = \sum_j \gamma_j, \quad G = \sum_j |j| \gamma_j,

where :math:`\gamma_j` is the autocovariance at lag :math:`j`, and :math:`c` is 3/2 for fixed
blocks and 1 for the stationary bootstrap. The sums are estimated with the flat-top window
:math:`\min(1, 2(1 - |j| / M))`. :math:`M` is twice the lag from which the autocorrelations are
negligible, or under :math:`1.96 \sqrt{\log_{10}(n) / n}` five times running.

References
----------
- Politis, D. N. and White, H. (2004). Automatic block-length selection for the dependent
  bootstrap. Econometric Reviews, 23, 53-70.
- Patton, A., Politis, D. N. and White, H. (2009). Correction to "Automatic block-length selection
  for the dependent bootstrap". Econometric Reviews, 28, 372-375.
"""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.messages import shown

_NORMAL_QUANTILE = 1.959963984540054


def politis_white(series: Floats, is_stationary: bool = False) -> float:
    """The estimate for one complete series. It is not rounded, and may be below 1."""
    n = series.size
    run = max(5, math.ceil(math.log10(n)))
    most_lags = math.ceil(math.sqrt(n)) + run
    covariances = _autocovariances(series, most_lags)
    if covariances[0] == 0:
        return 0.0

    threshold = _NORMAL_QUANTILE * math.sqrt(math.log10(n) / n)
    is_negligible = np.abs(covariances[1:] / covariances[0]) < threshold
    starts_run = sliding_window_view(is_negligible, run).all(axis=1)
    lag = 1 + (starts_run.argmax() if starts_run.any() else np.flatnonzero(~is_negligible)[-1])

    lags = np.arange(1, min(2 * lag, most_lags) + 1)
    windowed = np.minimum(1, 2 * (1 - lags / lags.size)) * covariances[lags]
    with np.errstate(divide="ignore"):
        ratio = 2 * (lags @ windowed) / (covariances[0] + 2 * windowed.sum())
    length = ((1 if is_stationary else 1.5) * n * ratio**2) ** (1 / 3)
    return float(min(length, math.ceil(min(3 * math.sqrt(n), n / 3))))


def automatic_length(series: Floats, is_stationary: bool = False) -> int:
    """A whole length for a series, or the longest that any of a matrix's columns needs."""
    columns = series.reshape(len(series), -1).T
    return max(1, *(math.ceil(politis_white(column, is_stationary)) for column in columns))


def block_length(block: Any, series: Floats) -> int:
    """Read ``block=``: a length, or "auto" or True for the `automatic_length` of `series`."""
    if block is True or (isinstance(block, str) and block == "auto"):
        return automatic_length(series)
    most = max(len(series) // 2, 1)
    if not (checks.is_number(block) and 1 <= block <= most and float(block).is_integer()):
        raise ValueError(
            f"block={shown(block)} cannot be used. Give 'auto', or a whole number of rows from 1 "
            f"to {most:,}, which is half of them."
        )
    return int(block)


def _autocovariances(series: Floats, most_lags: int) -> Floats:
    """At lags 0 to `most_lags`, up to a common factor."""
    spread = np.ptp(series)
    if spread == 0:
        return np.zeros(most_lags + 1)
    size = 1 << (series.size + most_lags).bit_length()
    spectrum = np.abs(np.fft.rfft((series - series.mean()) / spread, size)) ** 2
    return np.fft.irfft(spectrum, size)[: most_lags + 1]
