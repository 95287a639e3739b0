"""``confusionMatrix``."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats
from rlocal._support.interface import public
from rlocal._support.messages import listed, shown
from rlocal.evaluation.confusion import MOST_SHOWN, Confusion, cross_counts, proportion
from rlocal.frames.columns.levels import match_labels
from rlocal.frames.columns.tables import by_name
from rlocal.frames.columns.vectors import as_matrix, as_numbers
from rlocal.models import layout
from rlocal.models.report import Report
from rlocal.ports.caret.metrics import paired_classes
from rlocal.ports.printed_tables import as_in_r, two_way
from rlocal.ports.stats.coefficient_tables import p_values

_HIDDEN = {
    "sens_spec": ["Precision", "Recall", "F1"],
    "prec_recall": ["Sensitivity", "Specificity", "Pos Pred Value", "Neg Pred Value"],
    "everything": [],
}
_GAP = ("", "")


@dataclass(frozen=True, eq=False, repr=False)
class ConfusionMatrix(Confusion):
    """The result of `confusionMatrix`.

    Attributes
    ----------
    table : DataFrame
        As in R, the predictions down and the reference across.
    overall : Series
        The accuracy with its interval and tests, and kappa, by R's names.
    byClass : Series or DataFrame
        The rates of the `positive` class of two, or a row for each of more.
    """

    positive: Any
    mode: str
    _prevalences: Floats | None
    _margins: tuple[Any, Any]

    @property
    @override
    def table(self) -> pd.DataFrame:
        return super().table.T.rename_axis(index=self._margins[0], columns=self._margins[1])

    @property
    def overall(self) -> pd.Series:
        """The statistics of the whole table."""
        from scipy.special import bdtrc, betaincinv

        n, right = int(self.counts.sum()), int(self.counts.trace())
        commonest = self.counts.sum(axis=1).max() / n
        statistics = {
            "Accuracy": self.accuracy,
            "Kappa": self.kappa,
            "AccuracyLower": betaincinv(right, n - right + 1, 0.025) if right else 0.0,
            "AccuracyUpper": betaincinv(right + 1, n - right, 0.975) if right < n else 1.0,
            "AccuracyNull": commonest,
            "AccuracyPValue": bdtrc(right - 1, n, commonest),
            "McnemarPValue": self._symmetry_p_value(),
        }
        return pd.Series(statistics)

    def _symmetry_p_value(self) -> float:
        """McNemar's test. As in R, it is NaN if any two classes are never confused."""
        from scipy.special import chdtrc

        pairs = np.triu_indices(len(self.levels), 1)
        above, below = self.counts[pairs], self.counts.T[pairs]
        gaps = np.maximum(abs(above - below) - (len(self.levels) == 2), 0)
        return chdtrc(gaps.size, proportion(gaps**2, above + below).sum())

    @property
    def byClass(self) -> pd.Series | pd.DataFrame:
        """The rates of each class against the rest."""
        rates, n = self.by_class, self.counts.sum()
        se, sp, precision = rates[["sensitivity", "specificity", "precision"]].to_numpy().T
        prior = self.counts.sum(axis=1) / n if self._prevalences is None else self._prevalences
        columns = {
            "Sensitivity": se,
            "Specificity": sp,
            "Pos Pred Value": proportion(se * prior, se * prior + (1 - sp) * (1 - prior)),
            "Neg Pred Value": proportion(sp * (1 - prior), sp * (1 - prior) + (1 - se) * prior),
            "Precision": precision,
            "Recall": se,
            "F1": proportion(2 * precision * se, precision + se),
            "Prevalence": prior,
            "Detection Rate": self.counts.diagonal() / n,
            "Detection Prevalence": self.counts.sum(axis=0) / n,
            "Balanced Accuracy": (se + sp) / 2,
        }
        table = pd.DataFrame(columns, [f"Class: {as_in_r(level)}" for level in self.levels])
        return table.iloc[self.levels.index(self.positive)] if len(table) == 2 else table

    @override
    def report(self) -> Report:
        report = super().report()
        counts = report.tables["Counts"].rename_axis("predicted \\ true")
        by_class = pd.DataFrame(self.byClass.iloc[:MOST_SHOWN].T)
        tables = {"Counts": counts, "By class": by_class.round(4)}
        return Report("Confusion Matrix and Statistics", dict(self.overall), tables, report.notes)

    @override
    def __repr__(self) -> str:
        overall = self.overall
        accuracy, kappa, lower, upper, null = (layout.number(round(v, 4)) for v in overall.iloc[:5])
        p_accuracy, p_symmetry = p_values(overall.iloc[5:].to_numpy(), 4)
        lines = [
            *(_GAP, ("Accuracy", accuracy), ("95% CI", f"({lower}, {upper})")),
            *(("No Information Rate", null), ("P-Value [Acc > NIR]", p_accuracy)),
            *(_GAP, ("Kappa", kappa.replace("NA", "NaN"))),
            *(_GAP, ("Mcnemar's Test P-Value", p_symmetry)),
        ]
        heading = f"Confusion Matrix and Statistics\n\n{two_way(self.table)}"
        rates = self.byClass.iloc[:MOST_SHOWN].T.drop(_HIDDEN[self.mode])
        if len(self.levels) == 2:
            lines += [_GAP, *zip(rates.index, _rates_text(rates), strict=True), _GAP]
            lines += [("'Positive' Class", as_in_r(self.positive)), _GAP]
            return f"{heading}\n{_labelled(lines)}"
        by_class = layout.matrix(rates.index, rates.columns, (_rates_text(rates[c]) for c in rates))
        parts = [heading, f"Overall Statistics\n{_labelled(lines)}", "Statistics by Class:"]
        return "\n\n".join([*parts, by_class, *super().report().notes])


def _rates_text(rates: pd.Series) -> list[str]:
    """R has NaN for a predictive value of 0 / 0, and NA for what has no rows to rest on."""
    texts = dict(zip(rates.index, map(str.strip, layout.numbers(rates, 4)), strict=True))
    if not rates.filter(["Sensitivity", "Specificity"]).hasnans:
        for name in texts.keys() & {"Pos Pred Value", "Neg Pred Value"}:
            texts[name] = texts[name].replace("NA", "NaN")
    if "F1" in texts and rates["Precision"] == rates["Recall"] == 0:
        texts["F1"] = "NaN"
    return layout.right_aligned(list(texts.values()))


def _labelled(lines: Sequence[tuple[str, str]]) -> str:
    texts = [f"{label:>23} : {value}" if label else "" for label, value in lines]
    return "\n".join(layout.left_aligned(texts))


@public()
def confusionMatrix(
    data: Any,
    reference: Any = None,
    positive: Any = None,
    dnn: Sequence[str] = ("Prediction", "Reference"),
    prevalence: Any = None,
    mode: str = "sens_spec",
) -> ConfusionMatrix:
    """Compare predicted classes with the truth, like ``confusionMatrix`` in R's caret.

    Parameters
    ----------
    data : sequence, or a square table
        The predicted classes; or counts, with the predictions down, as `table` gives them.
    reference : sequence
        The true classes. Pairs with a missing value are left out.
    positive : optional
        Of two classes, the one whose sensitivity is given. As in R, the default is the first.
    dnn : pair of str
        The names of the table's margins.
    prevalence : float or dict, optional
        For the predictive values: that of the `positive` class, or of each of more than two.
    mode : {"sens_spec", "prec_recall", "everything"}
        Which rates are printed.

    Returns
    -------
    ConfusionMatrix
        With fields `table`, `overall` and `byClass`.

    Notes
    -----
    The accuracy's interval is Clopper and Pearson's. Its p-value is the binomial probability of as
    many right answers from always predicting the commonest class.

    Examples
    --------
    >>> result = rl.confusionMatrix(["a", "a", "b", "b", "b"], ["a", "b", "b", "b", "b"])
    >>> result.byClass[["Sensitivity", "Specificity"]].tolist()
    [1.0, 0.75]
    """
    if reference is None:
        table, margins = _from_counts(data)
    else:
        predicted, truth = paired_classes("data", data, "reference", reference)
        table = Confusion(cross_counts(truth.codes, predicted, len(truth.levels)), truth.levels)
        if np.shape(dnn) != (2,):
            raise ValueError(f"dnn={shown(dnn)} cannot be used. Give two names.")
        margins = dnn[0], dnn[1]
    levels = table.levels
    if len(levels) < 2 or not table.counts.any():
        raise ValueError(
            f"The table has {table.counts.sum()} complete pairs, of the classes {listed(levels)}. "
            "Give some, as factors with at least two levels."
        )
    (position,) = [0] if positive is None else match_labels([positive], levels)
    if position < 0:
        raise ValueError(f"positive={shown(positive)} is no class. Choose from {listed(levels)}.")
    positive = levels[position] if len(levels) == 2 else None
    mode = checks.option("mode", mode, _HIDDEN)
    prevalences = None if prevalence is None else _prevalences(prevalence, levels, position)
    return ConfusionMatrix(table.counts, levels, positive, mode, prevalences, margins)


def _from_counts(data: Any) -> tuple[Confusion, tuple[Any, Any]]:
    if np.ndim(data) != 2:
        raise TypeError(
            "confusionMatrix() needs predicted classes and the reference, or a table of counts. "
            "For a result of train(), save its predictions, and give pred and obs."
        )
    table = pd.DataFrame(data)
    order = match_labels(table.columns, table.index.tolist())
    counts = as_matrix("data", table)
    if sorted(order) != list(range(len(table))) or (counts < 0).any() or (counts % 1).any():
        raise ValueError(
            f"data has the rows {listed(table.index)} and the columns {listed(table.columns)}. "
            "Give a table of counts, with the same classes in both."
        )
    confusion = Confusion(counts[order].T.astype(np.int64), tuple(table.columns.tolist()))
    return confusion, (table.index.name, table.columns.name)


def _prevalences(given: Any, levels: tuple[Any, ...], positive: int) -> Floats:
    values = np.full(len(levels), np.nan)
    if len(levels) == 2 and checks.is_number(given):
        values[[positive, 1 - positive]] = given, 1 - given
    elif isinstance(named := by_name(given), Mapping) and len(named) == len(levels):
        values = np.append(as_numbers("prevalence", list(named.values())), np.nan)
        values = values[match_labels(levels, list(named))]
    if not ((values >= 0) & (values <= 1)).all():
        raise ValueError(
            f"prevalence={shown(given)} cannot be used. Give one proportion for two classes, or a "
            f"dict with one for each of {listed(levels)}."
        )
    return values
