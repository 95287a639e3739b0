r"""The error of a model that chose its own k.

Notes
-----
The least of many leave-one-out errors is too low, as k was chosen to suit those very rows. So the
rows are split into ten folds, and row i is predicted with the k that the other nine folds choose:

.. math:: \text{error} = \frac1n \sum_i L(y_i, \hat y_{k(i)}^{(-i)}(x_i))

The folds are dealt from the rows in sorted order, so the result depends on no seed, and not on the
order of the data. Copies of a row share a fold.

References
----------
- Varma, S. and Simon, R. (2006). Bias in error estimation when using cross-validation for model
  selection. BMC Bioinformatics, 7, 91.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats, Ints, members_of
from rlocal._support.messages import SampleError, quietly
from rlocal._support.progress import progress
from rlocal.frames.frame import ModelFrame
from rlocal.losses.mean_loss import MeanLoss, interval_text
from rlocal.models import layout
from rlocal.neighbors.thinning import sorted_rows

_FOLDS = 10
MOST_ROWS_IN_SUMMARY = 50_000  # beyond this, ten more fits would keep the reader waiting


def nested_predictions(
    frame: ModelFrame, copies: Ints | None, predict: Callable[[ModelFrame, Ints], Floats]
) -> Floats:
    """``predict(training rows, held-out positions)`` for each fold, or NaN if it cannot be fit."""
    predictions = np.full((len(frame), len(frame.responses)), np.nan)
    folds = members_of(_fold_labels(frame, copies))
    with quietly(), progress(len(folds), "Folds", "fold") as bar:
        for held_out in folds:
            training = np.delete(np.arange(len(frame)), held_out)
            try:
                if training.size:
                    predictions[held_out] = predict(frame.take(training), held_out)
            except SampleError:
                continue
            bar.update()
    return predictions


def _fold_labels(frame: ModelFrame, copies: Ints | None) -> Ints:
    units = np.empty(len(frame), np.int64)
    order = sorted_rows(frame)
    # Copies are next to each other in that order.
    is_new = (
        np.ones(order.size, bool) if copies is None else np.diff(copies[order], prepend=-1) != 0
    )
    units[order] = is_new.cumsum() - 1
    return np.random.default_rng(0).permutation(units.max() + 1)[units] % _FOLDS


def error_facts(label: str, mean: MeanLoss, is_proportion: bool, method: str) -> dict[str, Any]:
    """The lines of a summary."""
    return {
        label: f"{layout.number(mean.error, 4)} ({method})",
        "95% interval": interval_text(mean.interval(0.95, is_proportion)),
    }
