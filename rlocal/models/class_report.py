"""What every classifier's summary says of its held-out predictions.

An error alone can flatter: where 6% of the rows are cases, finding none of them errs by 6%. So it
stands beside the error of always predicting one class, and each class's sensitivity.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlocal._support.arrays import Floats, effective_size
from rlocal._support.messages import shown
from rlocal.frames.columns.levels import label_index, label_text
from rlocal.losses.classes import ZeroOne
from rlocal.losses.mean_loss import MeanLoss, interval_text
from rlocal.models import layout
from rlocal.models.case_weights import class_totals, row_weights, sampling_weights
from rlocal.models.predictions import confusion_table
from rlocal.models.report import Report

if TYPE_CHECKING:
    from rlocal.models.model import Classifier

_MOST_CLASSES = 30
_LOW_SENSITIVITY = 1 / 3


class ClassErrors:
    """A classifier's held-out losses, weighted by its prior and any sampling weights."""

    def __init__(self, model: "Classifier") -> None:
        self.model, held_out, frame = model, model.held_out, model.training_frame
        is_known = held_out.codes >= 0
        rows = held_out.rows[is_known]
        self.truth, self.predicted = frame.response.take(rows), held_out.codes[is_known]
        self.copies = None if held_out.copies is None else held_out.copies[is_known]
        weights = sampling_weights(frame)
        self.case_weights = None if weights is None else weights[rows]
        is_reweighted = model.given_prior is not None or held_out.is_sample
        prior = model.prior.to_numpy() if is_reweighted else None
        self.weights = row_weights(self.truth.codes, self.case_weights, prior)

    @property
    def mean(self) -> MeanLoss:
        """The mean loss."""
        losses = self.model.class_loss.each(self.truth.values, 1.0 * self.predicted)
        return MeanLoss.of(losses, self.copies, self.weights)

    def baseline(self) -> tuple[Any, float]:
        """The best class to predict whatever the predictors, and its mean loss."""
        size, loss = len(self.truth.levels), self.model.class_loss
        totals = np.bincount(self.truth.codes, self.weights, size)
        proportions = totals / totals.sum()
        best = int(self.model.decide(proportions[None])[0])
        losses = loss.each(np.arange(size, dtype=float), np.full(size, 1.0 * best))
        return self.truth.levels[best], float(proportions @ losses)

    def by_class(self) -> pd.DataFrame:
        """How many of each class's `rows` were `found`, and their proportion by weight."""
        codes, size = self.truth.codes, len(self.truth.levels)
        is_found = codes == self.predicted
        weights: Floats = np.ones(codes.size) if self.case_weights is None else self.case_weights
        totals = np.bincount(codes, weights, size)
        columns = {
            "rows": np.bincount(codes, minlength=size),
            "found": np.bincount(codes[is_found], minlength=size),
            "sensitivity": np.bincount(codes, weights * is_found, size)
            / np.where(totals, totals, np.nan),
        }
        return pd.DataFrame(columns, label_index(self.truth.levels).rename("class"))


def held_out_report(model: "Classifier") -> Report:
    """The facts, tables and notes, without a title."""
    errors, held_out, loss = ClassErrors(model), model.held_out, model.class_loss
    if not (mean := errors.mean).n:
        return Report("", {loss.mean_label: "unknown, as no row can be predicted from the others"})
    is_rate = isinstance(loss, ZeroOne)
    method = held_out.method
    if held_out.is_sample or mean.n < held_out.rows.size:
        method += f", on {errors.predicted.size:,} of the rows"
    label, baseline = errors.baseline()
    facts = weighting_facts(model) | error_facts(loss.mean_label, mean, is_rate, method)
    always = f"Always the {'commonest' if is_rate else 'cheapest'} class"
    if is_rate and model.given_prior is not None:  # the prior's favourite may be rare in the data
        always = "Always one class"
    facts[always] = f"{layout.number(baseline, 4)} ({label_text(label)})"

    by_class = errors.by_class()
    worst_first = by_class[by_class["rows"] > 0].sort_values("sensitivity", kind="stable")
    tables = {}
    if len(by_class) <= _MOST_CLASSES:
        kind = "Leave-one-out" if method.startswith("leave-one-out") else "Held-out"
        tables[f"{kind} confusion"] = confusion_table(errors.truth, errors.predicted)
        tables["By class"] = by_class.round(4)
    else:
        tables["The classes that are found least"] = worst_first[:_MOST_CLASSES].round(4)

    notes = []
    if errors.case_weights is not None:
        notes.append("The tables count rows, but the error and the sensitivities are weighted.")
    if len(worst_first) > 1 and mean.interval(0.95, is_rate)[1] >= baseline:
        notes.append(f"It is not clearly better than always predicting {shown(label)}.")
    if worst_first["sensitivity"].iloc[0] < _LOW_SENSITIVITY:
        notes.append(_about_missed_class(model, worst_first))
    return Report("", facts, tables, tuple(notes))


def weighting_facts(model: "Classifier") -> dict[str, Any]:
    """What its rows count as, unless each is one case of a sample like the rows to come."""
    facts = {}
    if (weights := sampling_weights(model.training_frame)) is not None:
        worth = f"worth {effective_size(weights):,.0f} equal rows"
        facts["Weights"] = f"sampling weights, as they are not all whole numbers; {worth}"
    elif model.training_frame.weights is not None:
        facts["Weights"] = "counts of cases, as they are all whole numbers"
    if model.given_prior is not None:
        facts["Classes weighted as"] = prior_text(model.prior)
    return facts


def prior_text(prior: pd.Series) -> str:
    """The first few classes and their probabilities."""
    parts = [f"{label_text(label)} {p:.3g}" for label, p in prior.iloc[:6].items()]
    return ", ".join(parts) + (", ..." if prior.size > len(parts) else "")


def _about_missed_class(model: "Classifier", worst_first: pd.DataFrame) -> str:
    label = worst_first.index.tolist()[0]
    found, rows = worst_first["found"].iloc[0], worst_first["rows"].iloc[0]
    note = f"It finds only {found} of the {rows} held-out rows of class {shown(label)}."
    totals = class_totals(model.training_frame)
    is_rare = totals[model.frame.response.levels.index(label)] < totals.max() / 2
    if is_rare and model.given_prior is None and hasattr(model.specification, "prior"):
        note += " If that class matters, give prior='equal', or the costs of errors as loss=."
    return note


def error_facts(label: str, mean: MeanLoss, is_proportion: bool, method: str) -> dict[str, Any]:
    """The lines of a summary."""
    return {
        label: f"{layout.number(mean.error, 4)} ({method})",
        "95% interval": interval_text(mean.interval(0.95, is_proportion)),
    }
