r"""The confusion table, and the rates that follow from it.

Notes
-----
Of :math:`n` rows, :math:`n_{kl}` are of class k and were predicted as class l. The accuracy is
:math:`a = \sum_k n_{kk} / n`. Predictions that ignored the predictors would agree by chance at the
rate :math:`e = \sum_k n_{k \cdot} n_{\cdot k} / n^2`, and Cohen's kappa is :math:`(a - e)/(1 - e)`.

Each class is also judged against all the others. Its **sensitivity** is the proportion of its rows
that were found, its **specificity** the proportion of the other rows that were kept out of it, and
its **precision** the proportion of the rows predicted as it that are of it. F1 is the harmonic mean
of sensitivity and precision. A proportion of no rows is NaN.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support.arrays import Array, Floats, Ints
from rlocal._support.limits import check_size
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.levels import label_index
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.models.result import Result
from rlocal.plots import canvas
from rlocal.plots.abridging import largest

MOST_SHOWN = 30  # classes
_MOST_ANNOTATED = 12


def cross_counts(truth: Ints, predicted: Ints, size: int, weights: Floats | None = None) -> Array:
    """The rows of each true class (down) and predicted class (across). The code -1 is left out."""
    check_size(size**2, f"{size:,} classes make {{}} cells", "Give classes, not numbers", 10**8)
    known = (truth >= 0) & (predicted >= 0)
    cells = (truth * size + predicted)[known]
    counts = np.bincount(cells, None if weights is None else weights[known], size**2)
    return counts.reshape(size, size)


def proportion(part: Any, whole: Any) -> Any:
    """A ratio that is quietly NaN for 0 / 0."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.true_divide(part, whole)


def accuracy(counts: Array) -> float:
    """The proportion of a table's rows that are classified rightly."""
    return float(counts.trace() / (counts.sum() or np.nan))


def kappa(counts: Array) -> float:
    """Cohen's kappa."""
    n = counts.sum() or np.nan
    by_chance = (counts.sum(axis=1) / n) @ (counts.sum(axis=0) / n)
    return float((counts.trace() / n - by_chance) / (1 - by_chance or np.nan))


def sensitivities(counts: Array) -> Floats:
    """The proportion of each class that is found."""
    return proportion(counts.diagonal(), counts.sum(axis=1))


@dataclass(frozen=True, eq=False, repr=False)
class Confusion(Result):
    """How often each class is predicted as each other.

    Attributes
    ----------
    table : DataFrame
        The true classes down, and the predicted ones across.
    by_class : DataFrame
        Each class's `rows`, `sensitivity`, `specificity`, `precision` and `f1`.
    error, baseline : float
        The misclassification rate, and that of always predicting the commonest class.
    """

    counts: Array
    levels: tuple[Any, ...]

    @classmethod
    def of(cls, response: Column, predicted: Ints, weights: Floats | None = None) -> Self:
        """From the codes of predicted classes. Rows without a prediction take no part."""
        counts = cross_counts(response.codes, predicted, len(response.levels), weights)
        return cls(counts, response.levels)

    @property
    def table(self) -> pd.DataFrame:
        """The counts."""
        labels = label_index(self.levels)
        down, across = labels.rename("true"), labels.rename("predicted")
        return pd.DataFrame(self.counts, down, across, copy=True)

    @property
    def accuracy(self) -> float:
        """The proportion of the rows that are classified rightly."""
        return accuracy(self.counts)

    @property
    def error(self) -> float:
        """The proportion that are not."""
        return 1 - self.accuracy

    @property
    def baseline(self) -> float:
        """The error of always predicting the commonest class."""
        return float(1 - proportion(self.counts.sum(axis=1).max(), self.counts.sum()))

    @property
    def kappa(self) -> float:
        """Cohen's kappa: 0 for agreement by chance, and 1 for no errors."""
        return kappa(self.counts)

    @property
    def by_class(self) -> pd.DataFrame:
        """The rates of each class against the rest."""
        right, rows, called = self.counts.diagonal(), self.counts.sum(1), self.counts.sum(0)
        others = rows.sum() - rows
        rates = {
            "rows": rows,
            "sensitivity": sensitivities(self.counts),
            "specificity": proportion(others - (called - right), others),
            "precision": proportion(right, called),
            "f1": proportion(2 * right, rows + called),
        }
        return pd.DataFrame(rates, label_index(self.levels).rename("class"))

    @override
    def tidy(self) -> pd.DataFrame:
        """The rates `by_class`."""
        return self.by_class.reset_index()

    @override
    def plot(self, ax: Any = None, **style: Any) -> Any:
        """Draw the table, shaded by the proportion of each true class, so that a rare one shows."""
        from matplotlib.colors import LinearSegmentedColormap

        (ax,) = canvas.panels(ax, 1)
        look = canvas.styled(style, color=canvas.colour(0))
        shades = LinearSegmentedColormap.from_list("shades", ["white", look["color"]])
        totals = self.counts.sum(axis=1, keepdims=True)
        shown = largest(totals.ravel(), canvas.room_for_levels(ax))
        proportions = proportion(self.counts[np.ix_(shown, shown)], totals[shown])
        image = ax.imshow(proportions, cmap=shades, vmin=0, vmax=1, alpha=look.get("alpha"))
        if len(self.levels) > _MOST_ANNOTATED:
            ax.figure.colorbar(image, ax=ax, label="Proportion of the true class")
        else:
            digits = int((self.counts % 1).any())  # of weights
            is_small = len(self.levels) <= _MOST_ANNOTATED // 2
            for (true, predicted), part in np.ndenumerate(np.nan_to_num(proportions)):
                count = f"{self.counts[true, predicted]:.{digits}f}"
                ax.text(
                    predicted, true, f"{count}\n{part:.0%}" if is_small else count,
                    ha="center", va="center", color="white" if part > 0.6 else "black",
                    fontsize="medium" if is_small else "x-small",
                )  # fmt: skip
        for axis in (ax.xaxis, ax.yaxis):
            canvas.level_ticks(axis, [self.levels[j] for j in shown])
        title = f"Error {self.error:.3g}; baseline {self.baseline:.3g}"
        if shown.size < len(self.levels):
            title += f"\n({shown.size} largest of {len(self.levels):,} classes)"
        canvas.label_axes(ax, "Predicted class", "True class", title)
        return ax

    @override
    def report(self) -> Report:
        facts = {
            "Misclassification rate": layout.number(self.error, 4),
            "Always the commonest class": layout.number(self.baseline, 4),
            "Kappa": layout.number(self.kappa, 4),
        }
        tables = {
            "Counts": self.table.iloc[:MOST_SHOWN, :MOST_SHOWN].rename_axis("true \\ predicted"),
            "By class": self.by_class.iloc[:MOST_SHOWN].round(4),
        }
        abridged = f"The first {MOST_SHOWN} classes are shown. All are in table and by_class."
        notes = (abridged,) if len(self.levels) > MOST_SHOWN else ()
        return Report("Confusion table", facts, tables, notes)

    @override
    def __repr__(self) -> str:
        report = self.report()
        facts, *tables = report.grids()
        parts = ["\n".join([facts.title, *(" ".join(row) for row in facts.rows)])]
        for grid in tables:
            names, *columns = zip(*grid.rows, strict=True)
            parts.append(layout.matrix(names, grid.header[1:], columns, grid.header[0]))
        return "\n\n".join([*parts, *report.notes])
