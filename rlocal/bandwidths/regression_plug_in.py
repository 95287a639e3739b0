r"""Ruppert, Sheather and Wand's direct plug-in bandwidth for local lines.

Notes
-----
With a normal kernel and :math:`x` on :math:`[0, 1]`, the asymptotically best bandwidth is

.. math:: h = \left(\frac{\sigma^2}{2 \sqrt\pi\, \theta_{22}\, n}\right)^{1/5},
          \qquad \theta_{rs} = E\big[m^{(r)}(x)\, m^{(s)}(x)\big].

Its two unknowns are estimated in three steps, each of which gives the next a pilot bandwidth.

1. Quartics are fitted to blocks of rows, whose number Mallows' :math:`C_p` chooses. They give first
   estimates of :math:`\sigma^2` and :math:`\theta_{24}`.
2. Local cubics estimate :math:`m''`, and so :math:`\theta_{22}`.
3. The residuals of local lines estimate :math:`\sigma^2` again.

References
----------
Ruppert, D., Sheather, S. J. and Wand, M. P. (1995). An effective bandwidth selector for local least
squares regression. *Journal of the American Statistical Association*, 90, 1257-1270.
"""

import math
from dataclasses import dataclass

import numpy as np

from rlocal._engine.kernel_sums.binned import Grid
from rlocal._engine.kernel_sums.local_polynomial import BinnedRegression, Cells, fit_runs, within
from rlocal._support.arrays import Bools, Floats, Ints, ranges, stable_order
from rlocal._support.findings import Finding
from rlocal._support.messages import SampleError, counted
from rlocal.bandwidths.selector import Selection

_QUARTIC = 5  # coefficients
_MOST_BINS = 2**16
_FARTHEST_BLOCK = 700  # widths from 0, where x**4 keeps three digits of a quartic
_ROOT_PI = math.sqrt(math.pi)
_VARIANCE_CONSTANT = 4 * (0.5 + 2 * math.sqrt(2) - 4 * math.sqrt(3) / 3) / math.sqrt(2 * math.pi)


class TiedBlocks(Finding):
    """Some divisions into blocks were passed over, as ties leave a quartic undetermined.

    It is not reported if one block has the least Cp even among those divisions.
    """


class FarOrigin(Finding):
    """A block is so far from 0, for its width, that powers of x itself would lose their digits."""


@dataclass(frozen=True)
class CoarsePilotBins(Finding):
    """These bins were wider than a pilot bandwidth, so more were used."""

    bins: int


class SingularPilotFit(Finding):
    """A pilot fit has a lower degree where the data are sparse."""


@dataclass(frozen=True)
class RuppertSheatherWand:
    """The selector.

    Attributes
    ----------
    most_blocks, least_block_size
        The bounds on step 1's blocks.
    trim, margin : float
        At each end, the proportion of the rows to drop, and that of the range to leave out of
        theta_22.
    bins : int
        For steps 2 and 3. If it `can_add_bins`, they are never wider than a pilot bandwidth.
    limits : (float, float) or None
        The range of the bins, if not that of the trimmed rows. With `truncate`, rows outside it are
        left out, and otherwise they are moved to its ends.
    """

    most_blocks: int = 5
    least_block_size: float = 20
    trim: float = 0.01
    margin: float = 0.05
    bins: int = 401
    can_add_bins: bool = True
    limits: tuple[float, float] | None = None
    truncate: bool = True

    def select(self, data: tuple[Floats, Floats]) -> Selection:
        """The bandwidth for a predictor and a response."""
        x, y = _trimmed(*data, self.trim)
        n = x.size
        findings: list[Finding] = []
        low, high = self.limits or (x[0], x[-1])
        # On the unit interval, and with a standardised response, the powers below stay in range.
        x = (x - low) / (high - low)
        y = y - y.mean() if np.ptp(y) else 0 * y
        y /= abs(y).max() or 1

        most_blocks = max(min(int(n / self.least_block_size), self.most_blocks), 1)
        most_blocks = min(most_blocks, (n - 1) // _QUARTIC)
        variance, theta_24 = _blocked_quartics(x, y, most_blocks, low / (high - low), findings)
        if variance < 1e-26 or not theta_24:
            raise SampleError(
                "y is a polynomial of x without noise, so dpill() has no error to balance. Give a "
                "bandwidth."
            )
        x, y = within(x, y, 0, 1, self.truncate)

        constant = 3 / 8 if theta_24 < 0 else 15 / 16
        pilot = (constant * variance / (_ROOT_PI * abs(theta_24) * n)) ** (1 / 7)
        theta_22 = self._curvature(x, y, pilot, findings) / n
        if theta_22:
            pilot = (_VARIANCE_CONSTANT * (variance / (theta_22 * n)) ** 2) ** (1 / 9)
            variance = self._variance(x, y, n, pilot, findings)
        if not (theta_22 and variance > 0):
            raise SampleError("The data are too sparse for dpill()'s pilot fits. Use npregbw().")

        h = (variance / (2 * _ROOT_PI * theta_22 * n)) ** 0.2
        return Selection(np.array([(high - low) * h]), tuple(findings))

    def _binned(self, x: Floats, y: Floats, h: float, findings: list[Finding]) -> BinnedRegression:
        size = self.bins
        if self.can_add_bins and h * (size - 1) < 1:
            size = int(min(3 / h, _MOST_BINS))
            findings.append(CoarsePilotBins(self.bins))
        return BinnedRegression.of(x, y, Grid(0, 1, size))

    def _curvature(self, x: Floats, y: Floats, h: float, findings: list[Finding]) -> float:
        """The sum of the rows' squared second derivatives, away from the ends."""
        binned = self._binned(x, y, h, findings)
        cubics = binned.fit(h, 3)
        skipped = int(self.margin * binned.grid.size)
        inner = slice(skipped, binned.grid.size - skipped)
        if cubics.is_singular[inner].any():
            findings.append(SingularPilotFit())
        return float(np.nansum(binned.counts[inner] * cubics.derivative(2)[inner] ** 2))

    def _variance(self, x: Floats, y: Floats, n: int, h: float, findings: list[Finding]) -> float:
        """The residual sum of squares of local lines, over its degrees of freedom."""
        binned = self._binned(x, y, h, findings)
        lines = binned.fit(h, 1)
        kept = binned.counts > 0
        if lines.is_singular.any():
            findings.append(SingularPilotFit())
        counts, means, fitted = binned.counts[kept], binned.means[kept], lines.derivative(0)[kept]
        squares = np.einsum("i,i", y, y) + counts @ (fitted * (fitted - 2 * means))
        freedom = n + counts @ (lines.variances - 2 * lines.leverages)[kept]
        return float(max(squares, 0) / freedom)


def _trimmed(x: Floats, y: Floats, trim: float) -> tuple[Floats, Floats]:
    """The rows in order, without a proportion at each end."""
    dropped = int(trim * x.size)
    order = stable_order(x)[dropped : x.size - dropped]
    x = x[order]
    if np.count_nonzero(np.diff(x)) < _QUARTIC - 1 or y.size <= _QUARTIC + 2 * dropped:
        raise SampleError(
            "dpill() fits quartics, so it needs y, 6 points and 5 distinct values of x. After "
            f"trimming there are {counted(order.size, 'point')}. Give more data."
        )
    return x, y[order]


def _blocked_quartics(
    x: Floats, y: Floats, most_blocks: int, offset: float, findings: list[Finding]
) -> tuple[float, float]:
    """The residual variance and theta_24, from the division into blocks with the least Cp.

    The predictor, in these units, is `x` plus an `offset`.
    """
    # Every block of every division is fitted at once. `counts` says which division it is of.
    divisions = np.arange(1, most_blocks + 1)
    counts, places = np.repeat(divisions, divisions), ranges(0 * divisions, divisions)
    starts = places * (x.size // counts)
    stops = np.where(places + 1 < counts, starts + x.size // counts, x.size)
    squares, products, singular = (
        np.bincount(counts, each) for each in _quartics(x, y, starts, stops)
    )
    usable = [count for count in divisions.tolist() if not singular[count]] or [1]

    def least_cp(among: list[int]) -> int:
        noise = squares[among[-1]] / (x.size - _QUARTIC * among[-1]) or 1.0
        return min(among, key=lambda count: squares[count] / noise + 2 * _QUARTIC * count)

    best = least_cp(usable)
    if len(usable) < most_blocks and (singular[1] or max(best, least_cp(divisions.tolist())) > 1):
        findings.append(TiedBlocks())
    firsts, lasts = x[starts[counts == best]], x[stops[counts == best] - 1]
    if (abs(offset + firsts) > _FARTHEST_BLOCK * (lasts - firsts)).any():
        findings.append(FarOrigin())
    return squares[best] / (x.size - _QUARTIC * best), products[best] / x.size


def _quartics(x: Floats, y: Floats, starts: Ints, stops: Ints) -> tuple[Floats, Floats, Bools]:
    """For each block: its residual squares, its sum of m'' m'''', and whether it is singular."""
    centres, halves = (x[stops - 1] + x[starts]) / 2, (x[stops - 1] - x[starts]) / 2
    halves[halves == 0] = 1
    fits = fit_runs(Cells(x, np.ones(x.size), y), (starts, stops), centres, halves, _QUARTIC - 1)
    products = np.empty(starts.size)
    for j, c in enumerate(fits.coefficients.tolist()):
        u = (x[starts[j] : stops[j]] - centres[j]) / halves[j]
        second = 2 * c[2] * u.size + 6 * c[3] * u.sum() + 12 * c[4] * np.einsum("i,i", u, u)
        products[j] = second * 24 * c[4] / halves[j] ** 6
    return fits.residual_squares, products, fits.is_singular
