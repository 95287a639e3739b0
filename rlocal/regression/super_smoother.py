r"""Friedman's super smoother: running lines whose span varies with x.

Notes
-----
A running line with span s fits each row by least squares on the :math:`s n` rows round it in rank.
Lines with spans 0.05, 0.2 and 0.5 each give absolute leave-one-out residuals,

.. math:: e_i(s) = |y_i - \hat y_i(s)| / (1 - h_i(s)),

for the leverages :math:`h_i`. These are smoothed, and each row takes the span with the least. A
`bass` above 0 moves that span towards 0.5, by the proportion :math:`(e_i(s) / e_i(0.5))^{10 -
\mathrm{bass}}` of the way. The spans are smoothed in turn, the three fits are interpolated at them,
and a last line with span 0.05 smooths the result.

References
----------
Friedman, J. H. (1984). *A variable span smoother*. Report 5, Laboratory for Computational
Statistics, Stanford University.
"""

from dataclasses import dataclass, field

import numpy as np
from typing_extensions import override

from rlocal._support.arrays import Bools, Floats, Ints
from rlocal._support.findings import Finding, Findings
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models.model import Regressor, Specification
from rlocal.regression.banded_plots import PlotsBands

# In single precision, as Friedman has them.
_SPANS = _TWEETER, _MIDRANGE, _WOOFER = np.array([0.05, 0.2, 0.5], np.float32).astype(float)
_INTERPOLATED = 1e-10  # 1 less a leverage, below which a residual is only rounding error
_WORTH_THREADS = 20_000


class LoneAmongTies(Finding):
    """A row has leverage 1, which the usual updating formulas round to just below that."""


class Weightless(Finding):
    """Some tied rows, or all the rows of a window, have no weight."""


class RunningLines:
    """Running lines on sorted `x`. If periodic, the period is 1."""

    def __init__(self, x: Floats, weights: Floats, is_periodic: bool) -> None:
        self.x, self.is_periodic = x, is_periodic
        self._centred, self._has_weight = x - x[x.size // 2], weights > 0
        # Rows none of which has any weight then take their plain mean.
        self.weights = np.maximum(weights, 1e-100 * weights.max())
        self.is_first = np.append(True, x[1:] != x[:-1])
        self._tied = np.flatnonzero(~(self.is_first & np.append(self.is_first[1:], True)))
        self._starts = np.flatnonzero(self.is_first[self._tied])
        self._sizes = np.diff(self._starts, append=self._tied.size)
        of_tied = self.weights[self._tied]
        self._proportions = of_tied / np.add.reduceat(of_tied, self._starts).repeat(self._sizes)
        self._flat = (_spread(x) / 1000) ** 2

    def size(self, span: float) -> int:
        """The number of rows in a window."""
        return min(2 * max(int(span * self.x.size / 2 + 0.5), 2) + 1, self.x.size)

    def smooth(self, y: Floats, span: float) -> Floats:
        """The fit at each row."""
        return self.shared_by_ties(self.fit(y, span)[0])

    def fit(self, y: Floats, span: float) -> tuple[Floats, Floats]:
        """Each row's own line at that row, and its leverage."""
        from rlocal._engine.loops.running_lines import fill_running_lines

        x, weights, n, size = self._centred, self.weights, y.size, self.size(span)
        margin = size // 2 if self.is_periodic else 0
        if margin:
            turns, at = np.divmod(np.arange(-margin, n + margin), n)
            x, y, weights = x[at] + turns, y[at], weights[at]
        fitted, leverages = np.empty((2, x.size))
        outputs = {"windows": np.empty((size, 5)), "fitted": fitted, "leverages": leverages}
        fill_running_lines(x, y, weights, size, self._flat, **outputs)
        return fitted[margin : margin + n], leverages[margin : margin + n]

    def shared_by_ties(self, fitted: Floats) -> Floats:
        """Give rows that have the same x the weighted mean of their fits, in place."""
        means = np.add.reduceat(self._proportions * fitted[self._tied], self._starts)
        fitted[self._tied] = means.repeat(self._sizes)
        return fitted

    def rounds_below_one(self, rows: Bools, span: float) -> bool:
        """Whether the usual updating formulas may miss that some of these rows have leverage 1."""
        from rlocal._engine.loops.running_lines import fill_updated_leverages

        leverages = np.empty(self.x.size)
        fill_updated_leverages(self.x, self.weights, self.size(span), out=leverages)
        return self.is_periodic or bool((leverages[rows] < 1).any())

    def lacks_weight(self, span: float) -> bool:
        """Whether some window, or some set of tied rows, has no weight."""
        gaps = np.diff(np.flatnonzero(self._has_weight), prepend=-1, append=self.x.size)
        of_ties = np.logical_or.reduceat(self._has_weight[self._tied], self._starts)
        return bool(gaps.max() > self.size(span) or not of_ties.all())


def _spread(x: Floats) -> float:
    """The interquartile range of sorted values, widened by ranks until it is not 0."""
    quarter = max(x.size // 4, 1)
    low, high = quarter - 1, min(3 * quarter, x.size) - 1
    while x[low] == x[high] and x[0] < x[-1]:
        low, high = max(low - 1, 0), min(high + 1, x.size - 1)
    return float(x[high] - x[low])


def variable_span(lines: RunningLines, y: Floats, bass: float) -> tuple[Floats, Findings]:
    """The super smoother's fit at each sorted row."""
    from rlocal._engine.loops.threads import mapped

    def tried(span: float) -> tuple[Floats, Floats, bool]:
        """The fit, its smoothed errors, and whether a row is `LoneAmongTies`."""
        fitted, leverages = lines.fit(y, span)
        is_known = leverages < 1 - _INTERPOLATED
        leverages[~is_known] = -np.inf
        residuals = abs(y - fitted)
        residuals /= np.subtract(1, leverages, out=leverages)
        if not is_known.all():  # such a row takes the residual of the one before
            residuals = residuals[np.maximum.accumulate(np.arange(y.size) * is_known)]
        is_lone = not is_known.all() and lines.rounds_below_one(~is_known, span)
        return lines.shared_by_ties(fitted), lines.smooth(residuals, _MIDRANGE), is_lone

    fits, errors, lone = zip(*mapped(tried, _SPANS.tolist(), y.size > _WORTH_THREADS), strict=True)
    least = np.minimum(np.minimum(errors[0], errors[1]), errors[2])
    spans = np.where(errors[0] == least, _TWEETER, np.where(errors[1] == least, _MIDRANGE, _WOOFER))
    if bass > 0:
        at = np.flatnonzero((least > 0) & (least < errors[2]))
        pull = np.maximum(least[at] / errors[2][at], 1e-7) ** (10 - bass)
        spans[at] += (_WOOFER - spans[at]) * pull
    excess = lines.smooth(spans, _MIDRANGE).clip(_TWEETER, _WOOFER) - _MIDRANGE
    to_woofer = (fits[2] - fits[1]) / (_WOOFER - _MIDRANGE)
    to_tweeter = (fits[1] - fits[0]) / (_MIDRANGE - _TWEETER)
    blend = fits[1] + excess * np.where(excess >= 0, to_woofer, to_tweeter)
    return lines.smooth(blend, _TWEETER), (LoneAmongTies(),) if any(lone) else ()


def _by_x_then_y(x: Floats, y: Floats, is_stable: bool) -> Ints:
    """The order of the rows. A stable one keeps equal pairs as they were, and is slower."""
    order = x.argsort()
    is_repeat = np.diff(x[order]) == 0
    is_later = np.append(False, is_repeat)
    at = np.flatnonzero(is_later | np.append(is_repeat, False))
    tied, n = order[at], max(at.size, 1)
    by_y = np.lexsort((tied, y[tied])) if is_stable else y[tied].argsort()
    keys = np.sort((~is_later[at]).cumsum()[by_y] * n + np.arange(at.size))
    order[at] = tied[by_y[keys % n]]
    return order


@dataclass(frozen=True)
class SuperSmoother(Specification):
    """The super smoother in one predictor, or with a `span` one running line."""

    span: float | None = None
    is_periodic: bool = False
    bass: float = 0

    @override
    def fit(self, frame: ModelFrame) -> "SuperSmootherModel":
        x, y = frame.single_predictor(), frame.numeric_response()
        order = _by_x_then_y(x, y, is_stable=frame.weights is not None)
        weights = np.ones(x.size) if frame.weights is None else frame.weights[order]
        lines, level = (
            RunningLines(x[order], weights, self.is_periodic),
            np.median(y[:: y.size // 1000 + 1]),
        )
        findings: Findings = ()
        if self.span is None:
            fitted, findings = variable_span(lines, y[order] - level, self.bass)
        else:
            fitted = lines.smooth(y[order] - level, self.span)
        if frame.weights is not None and lines.lacks_weight(self.span or _TWEETER):
            findings += (Weightless(),)
        points, heights = lines.x[lines.is_first], level + fitted[lines.is_first]
        return SuperSmootherModel(frame, points, heights, specification=self, findings=findings)


@dataclass(frozen=True, eq=False, repr=False)
class SuperSmootherModel(PlotsBands, Regressor):
    """The fit's `heights` at the distinct `points`. It is linear between them, and level beyond."""

    points: Floats
    heights: Floats
    specification: SuperSmoother = field(kw_only=True)

    @override
    def predict_mean(self, rows: Rows) -> Floats:
        x, points, heights = rows.single_predictor(), self.points, self.heights
        if self.specification.is_periodic:
            x = np.where((x < 0) | (x > 1), x % 1, x)
            points = np.r_[points[-1] - 1, points, points[0] + 1]
            heights = np.r_[heights[-1], heights, heights[0]]
            if points[-1] == points[-2]:  # the data reach both 0 and 1
                points, heights = self.points, self.heights
        return np.interp(x, points, heights)
