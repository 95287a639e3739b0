"""The result of ``naive_bayes``: R's fields, its ``predict`` and its printing."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from rlocal._support import checks
from rlocal._support.arrays import Floats, Ints
from rlocal._support.messages import counted, warn_differs
from rlocal.classification.conditionals import Conditional
from rlocal.classification.naive_bayes_classifier import NaiveBayesModel
from rlocal.frames.columns.levels import label_text
from rlocal.frames.rows import Rows
from rlocal.models import layout, predictions
from rlocal.models.case_weights import are_counts
from rlocal.models.class_report import weighting_facts
from rlocal.models.report import Report
from rlocal.ports.naivebayes.curves import BinnedEstimates
from rlocal.ports.naivebayes.thresholds import DEFAULT_FLOOR, Floor, Floored
from rlocal.ports.stats.density_fit import shown_points
from rlocal.ports.stats.density_options import SMOOTHING_ARGUMENTS, HasSpellings

_RULE = "-" * layout.WIDTH + " "
_PRINTED_TABLES, _PRINTED_CLASSES = 5, 30
_SUMMARISED_TABLES = 30
_MATERIAL, _NOTICEABLE = 0.02, 1e-4  # changes in a probability


@dataclass(frozen=True, eq=False, repr=False)
class NaiveBayesFit(NaiveBayesModel, HasSpellings):
    """The result of `naive_bayes`.

    Attributes
    ----------
    prior : Series
        The probability of each class.
    tables : dict
        For each predictor, a DataFrame with one column per class, or for a kernel estimate a
        dict with one `density` result per class.
    """

    conditionals: Sequence[Floored]

    @property
    def title(self) -> str:
        """The name of the method."""
        return "Naive Bayes"

    @property
    def cond_dist(self) -> pd.Series:
        """The name of each predictor's distribution, like R's ``get_cond_dist``."""
        return pd.Series({each.column.name: each.family for each in self.conditionals})

    @property
    def levels(self) -> list[Any]:
        """The classes."""
        return list(self.frame.response.levels)

    @property
    def laplace(self) -> float:
        """The count that was added to each cell of a factor's table."""
        return self.specification.laplace

    @property
    def tables(self) -> dict[str, Any]:
        """Each predictor's distribution within each class."""
        return {each.column.name: each.table() for each in self.conditionals}

    @override
    def predict(
        self, newdata: Any = None, type: str = "class", threshold: float = 0.001, eps: float = 0
    ) -> pd.Series | pd.DataFrame:
        """Classify each row of `newdata`, or of the training data.

        Parameters
        ----------
        newdata : DataFrame, optional
            As in R, a missing value is skipped, and the row is classified by the rest.
        type : {"class", "prob", "raw"}
            The likeliest class or, with a `loss`, the cheapest. Or the probability of each.
        threshold, eps : float
            As in R, `threshold` replaces a level's probability of at most `eps`, and an sd of zero.
            Unlike in R, it never replaces a density that is merely too small for a float.

        Returns
        -------
        Series, or DataFrame for probabilities
        """
        wants_probabilities = predictions.wants_probabilities(type)
        floor = Floor(checks.number("threshold", threshold, 0), checks.number("eps", eps, 0))
        rows = self.rows_of(newdata)
        probabilities, departures = self.compared_with_r(_values(rows), floor)
        warn_differs(departures)
        if wants_probabilities:
            return predictions.probability_table(self.frame.response, probabilities, rows.index)
        return predictions.class_series(self.frame.response, self.decide(probabilities), rows.index)

    @override
    def predict_probabilities(self, rows: Rows) -> Floats:
        return self.compared_with_r(_values(rows))[0]

    @override
    def decide(self, probabilities: Floats) -> Ints:
        """As in R, a tie goes to the first level, unless there is a `loss`."""
        if self.loss is not None:
            return super().decide(probabilities)
        return np.where(np.isnan(probabilities[:, 0]), -1, probabilities.argmax(axis=1))

    def compared_with_r(
        self, x: Sequence[Floats], floor: Floor = DEFAULT_FLOOR
    ) -> tuple[Floats, list[str]]:
        """The probabilities, which are R's in each row where those are nearly right."""
        log_densities = [partial(each.log_density, floor=floor) for each in self.conditionals]
        probabilities = self.probabilities_from(log_densities, x)

        may_differ = np.zeros(x[0].size, bool)
        for conditional, values in zip(self.conditionals, x, strict=True):
            low, high = conditional.agreement(floor)
            may_differ |= (values <= low) | (values >= high)
        if not may_differ.any():
            return probabilities, []
        log_densities = [partial(each.log_density_in_r, floor=floor) for each in self.conditionals]
        x = [values[may_differ] for values in x]
        in_r = self.probabilities_from(log_densities, x)
        own = probabilities[may_differ]
        # R's are of other estimates if the fit departs, and a constant column must have no effect.
        has_constant = any(getattr(each, "is_constant", False) for each in self.conditionals)
        keeps_rs = np.full(len(own), not (self.findings or has_constant))
        for conditional, values in zip(self.conditionals, x, strict=True):
            keeps_rs &= ~conditional.is_noise_in_r(values)
        is_close = abs(in_r - own).max(axis=1) <= np.where(keeps_rs, _MATERIAL, _NOTICEABLE)
        probabilities[may_differ] = np.where((is_close & keeps_rs)[:, None], in_r, own)
        n_changed = int((~is_close & ~np.isnan(own[:, 0])).sum())
        departure = (
            f"At {counted(n_changed, 'row')}, far from a class's data or where it is constant, R "
            "would use a fixed number in place of that class's density, which can reverse a "
            "prediction. rlocal uses the true density, on the log scale."
        )
        return probabilities, [departure] if n_changed else []

    @override
    def outdated_by(self, changes: Mapping[str, Any]) -> Collection[str]:
        if False in (changes.get("kernel"), changes.get("usekernel")):
            return ("usekernel", *SMOOTHING_ARGUMENTS)
        return super().outdated_by(changes)

    def printed_tables(self) -> str:
        """The last part of its printout."""
        rest = len(self.conditionals) - _PRINTED_TABLES
        more = f"\n\n# ... and {counted(rest, 'more table')}\n\n{_RULE}" if rest > 0 else ""
        tables = "\n".join(map(_printed, self.conditionals[:_PRINTED_TABLES]))
        return f"Tables: \n\n{tables}\n{_RULE}{more}"

    @override
    def __repr__(self) -> str:
        prior = layout.named_vector(self.levels, self.prior_probabilities)
        sections = [
            f"\n{f' {self.title} '.center(layout.WIDTH, '=')}\n\nCall:\n{self.call}",
            f"Laplace smoothing: {layout.number(self.laplace)}",
            f"A priori probabilities: \n\n{prior}",
            self.printed_tables(),
        ]
        return f"\n\n{_RULE}\n\n".join(sections)

    @override
    def report(self) -> Report:
        response = self.frame.response
        weights = self.frame.weights
        probabilities, departures = self.compared_with_r(_values(self.frame))
        predicted = self.decide(probabilities)
        error = np.average(predicted != response.codes, weights=weights)
        families = sorted(Counter(each.family for each in self.conditionals).items())
        facts = self.data_facts() | {
            "Classes": len(self.levels),
            "Conditional distributions": ", ".join(f"{name} {count}" for name, count in families),
            "Laplace": self.laplace,
            "Training error": layout.number(error, 4),
        }
        if weights is not None and are_counts(weights):
            facts["Cases"] = int(weights.sum())
        facts |= weighting_facts(self)
        tables = {"Prior probabilities": self.prior.to_frame().T}
        for each in self.conditionals[:_SUMMARISED_TABLES]:
            tables[f"{each.column.name} ({each.family})"] = shown_parameters(each)
        notes = [f"Differs from R: {departure}" for departure in departures]
        if len(self.conditionals) > _SUMMARISED_TABLES:
            notes.append("The other predictors' estimates are in tables and tidy().")
        return Report(self.title, facts, tables, tuple(notes))


def _values(rows: Rows) -> list[Floats]:
    return [column.values for column in rows.predictors]


def shown_parameters(conditional: Conditional) -> pd.DataFrame:
    """Its `parameters`, but with times as text: a date as finely as its spread calls for."""
    table, column = conditional.parameters(), conditional.column
    if not column.is_time:
        return table
    estimates = conditional.estimates()
    texts = [[layout.length(value, column) for value in row] for row in estimates]
    if column.storage == "date" and len(texts) == 2:
        texts[0] = shown_points(column, estimates[0], estimates[1].min())
    return pd.DataFrame(texts, table.index, table.columns)


def _printed(conditional: Conditional) -> str:
    """An entry of `tables`, under a heading between two rules."""
    name = conditional.column.name
    if isinstance(conditional, BinnedEstimates):
        fits = list(conditional.table().items())[:_PRINTED_CLASSES]
        rest = len(conditional.classes) - len(fits)
        return "".join(
            f"{_RULE}\n:: {name}::{label_text(label)} (KDE)\n{_RULE}\n{fit!r}\n"
            for label, fit in fits
        ) + (f"\n# ... and {rest:,} more in tables\n" if rest else "")
    table = shown_parameters(conditional)
    stubs = layout.left_aligned([f"  {label_text(label)}" for label in table.index])
    if len(name) > len(stubs[0]) and not conditional.column.is_factor:
        stubs = [stub.rjust(len(name)) for stub in stubs]
    cells = table.to_numpy()[: layout.MOST_ROWS].T
    if not conditional.column.is_time:
        cells = np.reshape(layout.numbers(cells.ravel()), cells.shape)
    body = layout.matrix(stubs, table.columns, cells.tolist(), corner=name)
    return f"{_RULE}\n:: {name} ({conditional.family}) \n{_RULE}\n\n{body}\n"
