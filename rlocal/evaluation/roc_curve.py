r"""The ROC curve, the area under it, and the precision-recall curve.

Notes
-----
The :math:`m` cases have scores :math:`x_i`, and the :math:`n` controls :math:`y_j`. A threshold
calls a row positive if it scores higher. Its **sensitivity**, or recall, is the proportion of cases
that are positive, its **specificity** the proportion of controls that are not, and its
**precision** the proportion of positives that are cases.

Let :math:`\psi(x, y)` be 1 if :math:`x > y`, 1/2 if they tie and otherwise 0. A case's
**placement** is :math:`A_i = n^{-1} \sum_j \psi(x_i, y_j)`, and a control's is
:math:`C_j = m^{-1} \sum_i \psi(x_i, y_j)`. The area under the curve is the mean of either, and
DeLong's estimate of its variance is

.. math:: V = \text{var}(A) / m + \text{var}(C) / n.

For the difference of two areas on the same rows, :math:`A` and :math:`C` are the differences of the
placements. All of this follows from the counts at each distinct score, so it costs one sort.

With few cases and a large area, the rare badly placed case is often not in the sample, and
:math:`V` is too small. So the interval is DeLong's on the logit scale, widened where need be to
hold every area :math:`\theta` within z standard errors of the estimate by Newcombe's variance,

.. math:: \frac{\theta (1 - \theta)}{mn} \left[1 + \left(\frac{m + n}{2} - 1\right)
          \left(\frac{1 - \theta}{2 - \theta} + \frac{\theta}{1 + \theta}\right)\right].

With weights :math:`w_i`, all proportions and means are weighted. The cases' part of :math:`V` is
then :math:`m (m - 1)^{-1} \sum_i w_i^2 (A_i - \bar A)^2 / (\sum_i w_i)^2`, and in Newcombe's
variance they count as :math:`(\sum_i w_i)^2 / \sum_i w_i^2`. So do the controls.

References
----------
- DeLong, E. R., DeLong, D. M. and Clarke-Pearson, D. L. (1988). Comparing the areas under two or
  more correlated receiver operating characteristic curves: a nonparametric approach. Biometrics,
  44, 837-845.
- Newcombe, R. G. (2006). Confidence intervals for an effect size measure based on the Mann-Whitney
  statistic. Part 2: asymptotic methods and evaluation. Statistics in Medicine, 25, 559-573.
"""

from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Array, Bools, Floats, read_only
from rlocal._support.messages import SampleError, counted
from rlocal.frames.columns.levels import label_text
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.plots import canvas

_MOST_INSIDE = 4  # curves, beyond which their legend would hide them


class ScoreCounts(NamedTuple):
    """The distinct `scores`, ascending, and the `cases` and `controls` at each, or their weight."""

    scores: Floats
    cases: Array
    controls: Array

    @classmethod
    def of(cls, is_case: Bools, scores: Floats) -> "ScoreCounts":
        """Count scores, none of which is missing."""
        ordered = np.sort(scores)
        starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1])[: ordered.size])
        distinct = ordered[starts]
        places = np.searchsorted(distinct, np.sort(scores.compress(is_case)))
        cases = np.bincount(places, minlength=distinct.size)
        controls = np.diff(starts, append=ordered.size) - cases
        if not (cases.any() and controls.any()):
            raise SampleError(
                f"There are {counted(cases.sum(), 'case')} and "
                f"{counted(controls.sum(), 'control')} with a score. An ROC curve needs both."
            )
        return cls(read_only(distinct), read_only(cases), read_only(controls))

    def weighted(self, is_case: Bools, scores: Floats, weights: Floats) -> "ScoreCounts":
        """With the total weights of the same rows."""
        places, size = np.searchsorted(self.scores, scores), self.scores.size
        totals = (np.bincount(places, weights * side, size) for side in (is_case, ~is_case))
        return ScoreCounts(self.scores, *map(read_only, totals))

    def seen(self) -> "ScoreCounts":
        """Without the scores that no row has, as in a resample."""
        is_seen = self.cases + self.controls > 0
        return ScoreCounts(*(each[is_seen] for each in self))

    def points(self) -> tuple[Floats, Floats]:
        """The specificities, which rise from 0 to 1, and the sensitivities."""
        cases, controls = _above(self.cases), _above(self.controls)
        return (controls[0] - controls) / controls[0], cases / cases[0]

    def placements(self) -> tuple[Floats, Floats]:
        """Those of a case, and of a control, with each score."""
        controls_below = self.controls.cumsum() - self.controls / 2
        cases_below = self.cases.cumsum() - self.cases / 2
        return controls_below / self.controls.sum(), 1 - cases_below / self.cases.sum()

    def area(self) -> float:
        """The area under the curve. Whole numbers are summed, so that equal areas are equal."""
        twice_ordered = self.cases @ (2 * self.controls.cumsum() - self.controls)
        return min(twice_ordered.item() / (2 * self.cases.sum() * self.controls.sum()).item(), 1.0)


def area_under_curve(is_case: Bools, scores: Floats) -> float:
    """The probability that a case scores higher than a control, with ties counting half."""
    return ScoreCounts.of(is_case, scores).area()


def placements(is_case: Bools, scores: Floats, weights: Floats | None = None) -> Floats:
    """Each row's placement. Their mean over the cases, or over the controls, is the area."""
    distinct, places = np.unique(scores, return_inverse=True)
    cells = places + is_case * distinct.size
    controls, cases = np.bincount(cells, weights, 2 * distinct.size).reshape(2, -1)
    of_cases, of_controls = ScoreCounts(distinct, cases, controls).placements()
    return np.concatenate([of_controls, of_cases])[cells]


def delong_variance(is_case: Bools, row_placements: Floats) -> float:
    """The variance of an area from its `placements`, or of a difference from their differences."""
    groups = row_placements.compress(is_case), row_placements.compress(~is_case)
    return sum(float(x.var(ddof=1)) / x.size if x.size > 1 else np.nan for x in groups)


def _variance_of_mean(values: Floats, weights: Array, squares: Array, n: int) -> float:
    """Of `n` rows, whose `weights` and their `squares` are totalled at each of the `values`."""
    if n < 2:
        return np.nan
    total = float(weights.sum())
    return float(squares @ (values - weights @ values / total) ** 2) / total**2 * n / (n - 1)


def _score_limits(area: float, m: float, n: float, z: float) -> tuple[float, float]:
    """The true areas from which `area` is z of Newcombe's standard errors away."""
    from scipy.optimize import brentq

    def excess(true: float) -> float:
        shape = (1 - true) / (2 - true) + true / (1 + true)
        variance = true * (1 - true) * (1 + ((m + n) / 2 - 1) * shape) / (m * n)
        return (area - true) ** 2 - z**2 * variance

    return brentq(excess, 0, area), brentq(excess, area, 1)


def normal_quantile(name: str, level: Any) -> float:
    """The z of a two-sided interval, for the confidence level in the argument `name`."""
    return NormalDist().inv_cdf((1 + checks.probability(name, level)) / 2)


class _Weighting(NamedTuple):
    """What the weights' totals do not tell: the number of `rows`, and the totals of `squares`."""

    rows: ScoreCounts
    squares: ScoreCounts


@dataclass(frozen=True, eq=False, repr=False)
class Roc(Result):
    """How well a score tells cases from controls, at every threshold.

    Attributes
    ----------
    auc, se : float
        The area under the curve, and DeLong's standard error.
    thresholds, sensitivities, specificities, precisions : ndarray
        From the threshold at which every row is positive, to that at which none is.
    event
        The class of the cases.
    """

    counts: ScoreCounts
    event: Any
    _weighting: _Weighting | None = field(default=None, kw_only=True)

    @classmethod
    def of(
        cls, is_case: Bools, scores: Floats, event: Any = True, weights: Floats | None = None
    ) -> "Roc":
        """The curve of scores that are higher for cases. A row needs a score, and some weight."""
        known = ~np.isnan(scores) if weights is None else ~np.isnan(scores) & (weights > 0)
        is_case, scores = is_case[known], scores[known]
        rows = ScoreCounts.of(is_case, scores)
        if weights is None:
            return cls(rows, event)
        relative = weights[known] / weights[known].mean()
        totals, squares = (rows.weighted(is_case, scores, w) for w in (relative, relative**2))
        return cls(totals, event, _weighting=_Weighting(rows, squares))

    @property
    def _totals(self) -> _Weighting:
        return self._weighting or _Weighting(self.counts, self.counts)

    @property
    def n_cases(self) -> int:
        """The number of cases."""
        return int(self._totals.rows.cases.sum())

    @property
    def n_controls(self) -> int:
        """The number of controls."""
        return int(self._totals.rows.controls.sum())

    def points(self) -> tuple[Floats, Floats]:
        """The specificities and the sensitivities, as proportions."""
        return self.counts.points()

    @property
    def thresholds(self) -> Floats:
        """The midpoints between the scores, and an infinite one at each end."""
        halves = self.counts.scores / 2
        return np.concatenate([[-np.inf], halves[:-1] + halves[1:], [np.inf]])

    @property
    def sensitivities(self) -> Floats:
        """The proportion of the cases that are positive."""
        return self.points()[1]

    @property
    def specificities(self) -> Floats:
        """The proportion of the controls that are negative."""
        return self.points()[0]

    @property
    def precisions(self) -> Floats:
        """The proportion of the positives that are cases, which is NaN where there are none."""
        cases, controls = _above(self.counts.cases)[:-1], _above(self.counts.controls)[:-1]
        return np.append(cases / (cases + controls), np.nan)

    @property
    def average_precision(self) -> float:
        """The area under the precision-recall curve, as the mean precision at the cases' scores."""
        return float(self.counts.cases @ self.precisions[:-1] / self.counts.cases.sum())

    @cached_property
    def auc(self) -> float:
        """The area under the curve."""
        return self.counts.area()

    @cached_property
    def se(self) -> float:
        """DeLong's standard error of the area, which takes the rows as independent."""
        by_class = self.counts.placements(), self.counts[1:], self._totals.squares[1:]
        return sum(map(_variance_of_mean, *by_class, (self.n_cases, self.n_controls))) ** 0.5

    def ci(self, level: float = 0.95) -> tuple[float, float]:
        """An interval for the area: DeLong's on the logit scale, or Newcombe's where wider.

        If the classes are fully separated, the standard error is 0. The limit is then the area
        at which even disjoint pairs of a case and a control would seldom all be in order.
        """
        z = normal_quantile("level", level)
        pairs = zip(self.counts[1:], self._totals.squares[1:], strict=True)
        m, n = (float(weights.sum() ** 2 / squares.sum()) for weights, squares in pairs)
        if min(self.auc, 1 - self.auc) < 1e-14:
            limit = ((1 - level) / 2) ** (1 / min(m, n))
            return (limit, 1.0) if self.auc > 0.5 else (0.0, 1 - limit)
        factor = float(np.exp(z * self.se / (self.auc * (1 - self.auc))))
        odds_against = (1 - self.auc) / self.auc
        lower, upper = _score_limits(self.auc, m, n, z)
        return (
            float(np.fmin(lower, 1 / (1 + odds_against * factor))),
            float(np.fmax(upper, 1 / (1 + odds_against / factor))),
        )

    @override
    def tidy(self) -> pd.DataFrame:
        """The `sensitivity`, `specificity` and `precision` at each `threshold`."""
        columns = self.thresholds, self.sensitivities, self.specificities, self.precisions
        names = "threshold", "sensitivity", "specificity", "precision"
        return pd.DataFrame(dict(zip(names, columns, strict=True)))

    def area_text(self) -> str:
        """For a legend."""
        return f"AUC {self.auc:.3f}"

    @override
    def plot(self, ax: Any = None, *, kind: str = "roc", **style: Any) -> Any:
        """Draw the curve, or with ``kind="pr"`` precision against recall. Dashes show chance.

        Curves that are drawn on the same Axes get different colours, and `label` names them.
        """
        kind = checks.option("kind", kind, ("roc", "pr"))
        (ax,) = canvas.panels(ax, 1)
        earlier = [line for line in ax.lines if line.get_gid() == kind]
        look = canvas.styled(style, color=canvas.colour(len(earlier)), gid=kind)
        event = label_text(self.event)
        if kind == "roc":
            specificities, y = self.points()
            x, area = 1 - specificities, self.area_text()
            chance = [0.0, 1.0]
            canvas.label_axes(ax, "1 - specificity", "Sensitivity", f"ROC curve for {event}")
        else:
            x, y = self.counts.points()[1], self.precisions
            y[-1], area = y[-2], f"Average precision {self.average_precision:.3f}"
            chance = [y[0], y[0]]
            look = {"drawstyle": "steps-post"} | look
            canvas.label_axes(ax, "Recall", "Precision", f"Precision and recall for {event}")
        look["label"] = f"{canvas.literal(look['label'])}: {area}" if "label" in look else area
        earlier += ax.plot(x, y, **look)
        ax.plot(
            [0, 1],
            chance,
            color=canvas.GREY if kind == "roc" else look["color"],
            linestyle="--",
            linewidth=1,
            zorder=1,
        )
        ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
        curves = (np.asarray(line.get_xydata()).T for line in earlier)
        is_low = all(abs(np.diff(across)) @ up[1:] < 0.5 for across, up in curves)
        corner = {"roc": ("lower right", "upper left"), "pr": ("lower left", "upper right")}
        loc = corner[kind][is_low] if len(earlier) <= _MOST_INSIDE else None
        canvas.place_legend(ax, earlier, [line.get_label() for line in earlier], loc=loc)
        return ax

    @override
    def report(self) -> Report:
        facts = {
            "Cases": f"{self.n_cases} ({label_text(self.event)})",
            "Controls": self.n_controls,
            "Area under the curve": layout.number(self.auc, 4),
            "Standard error": layout.number(self.se, 3),
            "95% interval": " to ".join(layout.numbers(self.ci(), 4)),
            "Average precision": layout.number(self.average_precision, 4),
        }
        return Report("Weighted ROC curve" if self._weighting else "ROC curve", facts)

    @override
    def __repr__(self) -> str:
        report = self.report()
        return "\n".join([report.title, *(f"{k}: {value}" for k, value in report.facts.items())])


def _above(counts: Array) -> Array:
    """How many lie above each threshold."""
    return np.append(counts[::-1].cumsum()[::-1], 0)
