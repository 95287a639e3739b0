"""What a k-NN model prints, and what its summary says."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from rlocal._engine.search.distances import Norm
from rlocal._support.arrays import Floats
from rlocal.distances.powers import PowerSpace
from rlocal.frames.columns.column import as_codes
from rlocal.losses.classes import ZeroOne
from rlocal.losses.mean_loss import MeanLoss
from rlocal.losses.numeric import Squared
from rlocal.losses.sphere import Haversine
from rlocal.models import layout
from rlocal.models.class_report import error_facts, held_out_report, weighting_facts
from rlocal.models.held_out import MOST_ROWS_IN_FOLDS
from rlocal.models.model import Classifier
from rlocal.models.predictions import confusion_table
from rlocal.models.report import Report
from rlocal.neighbors.leave_one_out import count_ties
from rlocal.neighbors.thinning import Thinned

if TYPE_CHECKING:
    from rlocal.neighbors.model import KnnFit

_MOST_NEIGHBOURS_AT_ONCE = 30_000


def printed(model: "KnnFit") -> str:
    """Its title and settings, and the size of each class."""
    lines = [_title(model), *(f"{label}: {value}" for label, value in _facts(model).items())]
    if model.classifies:
        lines.append(layout.outcome_counts(model.frame.response))
    return "\n".join(lines)


def report(model: "KnnFit") -> Report:
    """The settings, and how well it predicts."""
    if model.parent:  # leave-one-out among rows that were chosen by their classes would mislead
        errors = _training_errors(model)
    elif isinstance(model, Classifier):
        is_left_out = len(model.frame) <= MOST_ROWS_IN_FOLDS
        errors = held_out_report(model).joined(_ties(model)) if is_left_out else Report("", {})
    else:
        errors = _left_out_errors(model).joined(_ties(model))
    facts = _facts(model) | {"Search": model.rule.search.index.name} | dict(errors.facts)
    return replace(errors, title=_title(model), facts=facts, notes=errors.notes + _about_k(model))


def quick_report(model: "KnnFit") -> Report:
    """The same if it takes no time, and otherwise only the settings."""
    n = len(model.training_frame)
    width = model.tuning_curve.k[-1] if model.tuning_curve else model.k or n
    if not isinstance(model.rule.search.space.distance, Norm):
        width = n
    if n * width <= _MOST_NEIGHBOURS_AT_ONCE:
        return report(model)
    return Report(_title(model), _facts(model), notes=("summary() adds its held-out error.",))


def _title(model: "KnnFit") -> str:
    size = f"{model.k}-" if model.k else "Fixed-radius "
    return f"{size}nearest neighbor {'classification' if model.classifies else 'regression'} model"


def _facts(model: "KnnFit") -> dict[str, Any]:
    """The data, the distance and the size of a neighbourhood, and whatever is not the default."""
    original = model
    steps: list[str] = []
    while original.parent:
        method = cast(Thinned, original.specification).method
        steps.insert(0, f"{len(original.frame)} after {method}()")
        original = original.parent
    facts = original.data_facts()
    if steps:
        facts["Rows kept"] = ", ".join(steps)
    rule = model.rule
    facts["Distance"] = rule.search.space.description
    if model.k:
        facts["k"] = model.k
    else:
        facts["Radius"] = radius_text(model)
    if model.tuning_curve and (ks := model.tuning_curve.k).size > 1:
        among = f"among {ks.size} values from {ks[0]} to {ks[-1]}"
        facts["k"] = f"{model.k} (by leave-one-out, {among})"
    if rule.kernel.name != "rectangular":
        kernel = rule.kernel.name
        facts["Kernel"] = kernel if isinstance(kernel, str) else f"The function {kernel}"
    if isinstance(rule.loss, Haversine):
        north, east = (model.frame.responses[j].name for j in (rule.loss.north, rule.loss.east))
        facts["Averages"] = f"on the sphere (latitude {north}, longitude {east})"
    elif not isinstance(rule.loss, ZeroOne | Squared):
        facts["Minimises"] = rule.loss.mean_label
    if isinstance(model, Classifier):
        facts |= weighting_facts(model)
    options = rule.search.options
    if options.kind == "projection":
        facts["Recall"] = f"{model.recall:.3f} as measured ({options.recall:g} was asked for)"
    return facts


def radius_text(model: "KnnFit") -> str:
    """With its unit, if it is a length of time."""
    space, columns = model.rule.search.space, model.frame.predictors
    is_unscaled = isinstance(space, PowerSpace) and (space.divisors == 1).all()
    if is_unscaled and all(column.is_time for column in columns):
        return layout.length(model.size.radius, columns[0])
    return layout.number(model.size.radius)


def _left_out_errors(model: "KnnFit") -> Report:
    """How well each row's numbers are predicted by the others."""
    rule = model.rule
    predicted, method = model.quick_held_out_values()
    losses = rule.loss.score(rule.y, predicted)
    mean = MeanLoss.of(losses, model.copies)
    if isinstance(rule.loss, Haversine):
        tables = {"Leave-one-out errors": _residual_table(losses, ["km"])}
    else:
        names = [column.name for column in model.frame.responses]
        tables = {"Leave-one-out residuals": _residual_table(rule.y - predicted, names)}
    return Report(
        "", error_facts(rule.loss.mean_label, mean, False, method), tables if mean.n else {}
    )


def _ties(model: "KnnFit") -> Report:
    facts, n = {}, len(model.frame)
    if model.copies is not None:
        facts["Copies"] = f"left out together, as only {model.copies.max() + 1} rows are distinct"
    ties = count_ties(model.left_out_rule, model.size)
    if model.classifies:
        facts["Tied votes"] = f"{ties.vote} of {n} leave-one-out predictions hang on a tie"
    if model.k:
        facts["Tied distances"] = f"{ties.distance} of {n} neighbourhoods have more than k rows"
    if ties.empty:
        facts["Without neighbours"] = f"{ties.empty} of {n} rows, which the error leaves out"
    return Report("", facts)


def _about_k(model: "KnnFit") -> tuple[str, ...]:
    is_at_end = model.chose_k and model.k == model.error_curve.k[-1] < len(model.frame) - 1
    return (
        ("The best k is the largest that was tried. Pass a wider range as k=.",)
        if is_at_end
        else ()
    )


def _residual_table(residuals: Floats, names: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(residuals, columns=names)
    quartiles = table.quantile(np.linspace(0, 1, 5)).set_axis(["Min", "1Q", "Median", "3Q", "Max"])
    return quartiles.T.assign(RMSE=(table**2).mean() ** 0.5).map(lambda v: float(f"{v:.4g}"))


def _training_errors(model: "KnnFit") -> Report:
    """How a thinned model classifies the rows that it started from."""
    response = model.training_frame.response
    predicted = as_codes(model.predict_values(model.training_frame)[:, 0])
    wrong = np.count_nonzero(predicted != response.codes)
    facts = {"Misclassified": f"{wrong} of all {predicted.size} training rows"}
    note = "The rows were chosen by their classes, so only held-out rows can show the error rate."
    return Report("", facts, {"Training confusion": confusion_table(response, predicted)}, (note,))
