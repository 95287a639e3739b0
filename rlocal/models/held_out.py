"""Predicting a model's own rows without them, for its summary.

The folds are dealt from the rows in sorted order, so they depend on no seed, and not on the order
of the data. Copies of a row share a fold. On large data a sample of each class is held out once,
which costs about as much as one fit.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
import pandas as pd

from rlocal._engine.copies import copy_labels
from rlocal._support.arrays import Array, Bools, Floats, Ints, members_of
from rlocal._support.messages import SampleError, quietly
from rlocal._support.progress import progress
from rlocal.frames.columns.column import Column, as_codes
from rlocal.frames.columns.levels import label_order
from rlocal.frames.frame import ModelFrame
from rlocal.frames.rows import Rows
from rlocal.models.case_weights import are_counts

if TYPE_CHECKING:
    from rlocal.models.model import Classifier, Model, Specification

_FOLDS = 10
MOST_ROWS_IN_FOLDS = 50_000  # beyond this, ten more fits would keep the reader waiting
_MOST_SAMPLED = 5000


class HeldOut(NamedTuple):
    """Some training `rows`, and the `codes` of the classes predicted without them, or -1.

    Attributes
    ----------
    method : str
        How they were held out.
    copies : ndarray of int or None
        A label that each of the `rows` shares with its copies.
    is_sample : bool
        Whether they stand for their whole classes.
    """

    rows: Ints
    codes: Ints
    method: str
    copies: Ints | None = None
    is_sample: bool = False


def sorted_rows(frame: ModelFrame) -> Ints:
    """An order of the rows that depends only on their values."""
    keys = [_comparable(column) for column in (*frame.responses, *frame.predictors)]
    return np.lexsort(keys if frame.weights is None else [frame.weights, *keys])


def _comparable(column: Column) -> Floats:
    """Values whose order does not depend on that of a nominal column's levels."""
    if column.kind != "nominal":
        return column.values
    return np.append(np.argsort(label_order(column.levels)), np.nan)[column.codes]


def copies_of(frame: ModelFrame) -> Ints | None:
    """The `copy_labels` of its rows."""
    values = [column.values for column in (*frame.predictors, *frame.responses)]
    return copy_labels(values if frame.weights is None else [*values, frame.weights])


def _shuffled_units(frame: ModelFrame, copies: Ints | None) -> Ints:
    """A number from 0 for each row, which only its copies share."""
    units = np.empty(len(frame), np.int64)
    order = sorted_rows(frame)
    # Copies are next to each other in that order.
    is_new = (
        np.ones(order.size, bool) if copies is None else np.diff(copies[order], prepend=-1) != 0
    )
    units[order] = is_new.cumsum() - 1
    return np.random.default_rng(0).permutation(units.max() + 1)[units]


def ten_folds(frame: ModelFrame, copies: Ints | None) -> Sequence[Ints]:
    """The rows that each holds out."""
    return members_of(_shuffled_units(frame, copies) % _FOLDS)


def _sample_of_each_class(frame: ModelFrame, copies: Ints | None, most: float) -> Ints:
    """Up to the proportion `most` of each, so that a rare class is judged on many of its rows."""
    units, classes = _shuffled_units(frame, copies), members_of(frame.response.codes)
    chosen = []
    for rows in classes:
        size = max(min(int(most * rows.size), _MOST_SAMPLED // len(classes)), 1)
        chosen.append(rows[units[rows] <= np.partition(units[rows], size - 1)[size - 1]])
    return np.concatenate(chosen)


def _folds_of_cases(frame: ModelFrame, counts: Floats) -> Sequence[Ints]:
    """A row is listed once for each of its cases that is held out."""
    order = sorted_rows(frame)
    total = int(counts.sum())
    cases = np.random.default_rng(0).choice(total, min(total, MOST_ROWS_IN_FOLDS), replace=False)
    rows = order[counts[order].cumsum().searchsorted(cases, "right")]
    return [rows[fold::_FOLDS] for fold in range(min(_FOLDS, total))]


def without(frame: ModelFrame, held_out: Ints) -> ModelFrame:
    """The training rows of a fold, or with counts its training cases."""
    if frame.weights is not None and are_counts(frame.weights):
        return frame.with_weights(frame.weights - np.bincount(held_out, minlength=len(frame)))
    if held_out.size == len(frame):
        raise SampleError("No rows are left to train on. Give more.")
    return frame.take(np.delete(np.arange(len(frame)), held_out))


def rows_for(
    fit: "Model", frame: ModelFrame, inputs: pd.DataFrame | None, positions: Ints
) -> tuple[Bools, Rows]:
    """Which of some held-out rows a fold's `fit` can predict, and those rows as it takes them.

    If terms such as ``scale(x)`` learn from the training rows, they start from its `inputs`.
    """
    rows = frame.select(positions)
    is_known = fit.knows_levels_of(rows)
    if inputs is not None and is_known.any():
        return is_known, fit.rows_of(inputs.iloc[positions[is_known]])
    return is_known, rows if is_known.all() else rows.select(np.flatnonzero(is_known))


def over_folds(folds: Sequence[Ints], predict: Callable[[Ints], Array], width: int = 1) -> Floats:
    """``predict(held-out rows)`` for each fold, end to end, or NaN where it cannot be fitted."""
    parts = [np.full((held_out.size, width), np.nan) for held_out in folds]
    with quietly(), progress(len(folds), "Folds", "fold") as bar:
        for part, held_out in zip(parts, folds, strict=True):
            with suppress(SampleError):
                part[:] = predict(held_out).reshape(part.shape)
            bar.update()
    return np.vstack(parts)


def in_folds(
    model: "Classifier",
    specification_for: Callable[[ModelFrame], "Specification"] | None = None,
    proviso: str = "",
) -> HeldOut:
    """Fit each fold as the model was, or by the ``specification_for(its training rows)``."""
    frame = model.training_frame
    counts = frame.weights if are_counts(frame.weights) else None
    copies = copies_of(frame) if counts is None else None
    is_sample = counts is None and len(frame) > MOST_ROWS_IN_FOLDS
    method = f"{_FOLDS}-fold cross-validation"
    if counts is not None:
        folds = _folds_of_cases(frame, counts)
    elif is_sample:
        folds, method = [_sample_of_each_class(frame, copies, 1 / _FOLDS)], "held out"
    else:
        folds = ten_folds(frame, copies)
    inputs = frame.inputs() if frame.learns else None

    def predict(held_out: Ints) -> Ints:
        training = without(frame, held_out)
        specification = specification_for(training) if specification_for else model.specification
        fit = cast("Classifier", specification.fit(training))
        codes = np.full(held_out.size, -1)
        is_known, rows = rows_for(fit, frame, inputs, held_out)
        if len(rows):
            codes[is_known] = fit.predict_codes(rows)
        return codes

    rows = np.concatenate(folds)
    return HeldOut(
        rows,
        as_codes(over_folds(folds, predict)[:, 0]),
        f"{method} {proviso}".strip(),
        None if copies is None else copies[rows],
        is_sample,
    )


def left_out(model: "Classifier", probabilities: Callable[[Ints], Floats], proviso: str) -> HeldOut:
    """For a model that has the `probabilities` of some training rows, each without that one row.

    A row's copies would give it away, so they call for folds, and so do weights.
    """
    frame = model.frame
    if frame.weights is not None or copies_of(frame) is not None:
        return in_folds(model, lambda _: model.tuned_specification, proviso)
    is_sample = len(frame) > _MOST_SAMPLED
    rows = _sample_of_each_class(frame, None, 1) if is_sample else np.arange(len(frame))
    codes = model.decide(probabilities(rows))
    return HeldOut(rows, codes, f"leave-one-out {proviso}", None, is_sample)
