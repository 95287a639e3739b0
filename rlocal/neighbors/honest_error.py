r"""The error of a model that chose its own k.

Notes
-----
The least of many leave-one-out errors is too low, as k was chosen to suit those very rows. So the
rows are split into ten folds, and row i is predicted with the k that the other nine folds choose:

.. math:: \text{error} = \frac1n \sum_i L(y_i, \hat y_{k(i)}^{(-i)}(x_i))

The folds are those of `rlocal.models.held_out`, which depend on no seed.

References
----------
- Varma, S. and Simon, R. (2006). Bias in error estimation when using cross-validation for model
  selection. BMC Bioinformatics, 7, 91.
"""

from collections.abc import Callable

import numpy as np

from rlocal._support.arrays import Floats, Ints
from rlocal.frames.frame import ModelFrame
from rlocal.models.held_out import over_folds, ten_folds, without


def nested_predictions(
    frame: ModelFrame, copies: Ints | None, predict: Callable[[ModelFrame, Ints], Floats]
) -> Floats:
    """``predict(training rows, held-out positions)`` for each fold, or NaN if it cannot be fit."""
    folds, width = ten_folds(frame, copies), len(frame.responses)
    predictions = over_folds(folds, lambda rows: predict(without(frame, rows), rows), width)
    return predictions[np.concatenate(folds).argsort()]
