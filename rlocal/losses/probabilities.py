r"""Losses that judge the probabilities of classes.

Notes
-----
With :math:`p_c` the probability given to class :math:`c`, and :math:`y` the true class, the **log
loss** is :math:`-\log p_y`, and the **Brier score** is
:math:`\frac12 \sum_c (p_c - 1(y = c))^2`, which for two classes is the squared error of either
probability. One minus the **area under the ROC curve** is in `rlocal.evaluation.scoring`.

References
----------
- Brier, G. W. (1950). Verification of forecasts expressed in terms of probability. Monthly Weather
  Review, 78, 1-3.
"""

import numpy as np

from rlocal._support.arrays import Floats, Ints

LABELS = {"log": "Log loss", "brier": "Brier score", "auc": "1 - AUC"}
LEAST_PROBABILITY = 1e-15  # a vote can be unanimous and wrong


def log_loss(truth: Ints, probabilities: Floats) -> Floats:
    """For each row."""
    return -np.log(np.maximum(probabilities[np.arange(truth.size), truth], LEAST_PROBABILITY))


def brier_score(truth: Ints, probabilities: Floats) -> Floats:
    """For each row."""
    is_true = truth[:, None] == np.arange(probabilities.shape[1])
    return ((probabilities - is_true) ** 2).sum(axis=1) / 2
