"""Weighted rows under a product kernel, and how cross-validation leaves one out whole.

A row's part of a kernel sum can be taken from the whole sum, which is quick. That loses digits
where the row is nearly all of it, so there the sum is made again without the row.
"""

import numpy as np

from rlocal._engine.copies import copy_labels
from rlocal._engine.duplicates import distinct_rows
from rlocal._engine.kernel_sums.unique_points import ProductKernel, Request
from rlocal._support.arrays import Bools, Floats, Ints
from rlocal._support.messages import UnsupportedError
from rlocal.bandwidths.kernel_data import KernelData
from rlocal.frames.frame import ModelFrame
from rlocal.models.case_weights import are_counts

MOST_SUBTRACTED = 0.9
_MOST_CASES_PER_ROW = 1.1


def shares_of(frame: ModelFrame, bwtype: str) -> Floats | None:
    """The sampling weights of a frame with one row per case, scaled to a sum of 1."""
    if frame.weights is None:
        return None
    if bwtype != "fixed":
        raise UnsupportedError(
            f"bwtype={bwtype!r} counts neighbours, so it takes no sampling weights. Use "
            "bwtype='fixed'."
        )
    return frame.weights / frame.weights.sum()


def check_counts(frame: ModelFrame, cases: ModelFrame) -> None:
    """Refuse to cross-validate counts whose `cases` would pass for separate observations.

    In finely recorded data they would predict each other, and shrink the bandwidths to nothing.
    """
    if frame.weights is None or not are_counts(frame.weights):
        return
    columns = [column.values for column in (*cases.predictors, *cases.responses)]
    distinct = distinct_rows(columns).first
    if len(cases) < _MOST_CASES_PER_ROW * np.count_nonzero(frame.weights):
        return
    is_fine = copy_labels([x[distinct].repeat(2) for x in columns]) is not None
    if is_fine and copy_labels(columns) is None:
        raise UnsupportedError(
            f"weights are whole numbers, so they count {len(cases):,} cases, but the values are "
            "too finely recorded for so many to be equal, and no bandwidth can be chosen from "
            "them. If they are sampling weights, divide them by their mean. Otherwise give bws=."
        )


def has_one_row(data: KernelData, labels: Ints | None = None) -> Bools:
    """Which unique points have one row, or one set of copies with the same `labels`."""
    firsts = slice(None) if labels is None else np.unique(labels, return_index=True)[1]
    return np.bincount(data.point_of[firsts]) == 1


def without_own_points(
    kernel: ProductKernel, request: Request, at: Ints, points: Ints
) -> tuple[ProductKernel, Request]:
    """The queries `at`, each without the unique point among `points` at which it lies.

    A request leaves out a weight of up to 1, which is all that a point has. Only direct sums stop
    at 0, and a precision for each query makes the sums direct.
    """
    by_query = kernel._replace(precisions=np.tile(kernel.precisions, (at.size, 1)))
    return by_query, request.only(at)._replace(own=points[at])
