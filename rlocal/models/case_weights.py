r"""How much each row of a classifier counts: case weights, and the classes' prior probabilities.

Notes
-----
Row i has the case weight :math:`v_i`, which is 1 by default, and its class has the proportion
:math:`p_k` of all the weight. Where the classes will occur with the prior probabilities
:math:`\pi_k` instead, the row counts as

.. math:: w_i = v_i \, \pi_{y_i} / p_{y_i},

in a vote and in a mean loss. By Bayes' rule, a class's probability is then in proportion to
:math:`P(k \mid x) \, \pi_k / p_k`.

Weights that are all whole numbers count cases. Any others are sampling weights, whose scale does
not matter.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from rlocal._support.arrays import Array, Floats, Ints
from rlocal._support.limits import check_size
from rlocal._support.messages import SampleError, UnsupportedError, listed, shown, warn
from rlocal.frames.columns.column import Column
from rlocal.frames.columns.levels import match_labels
from rlocal.frames.columns.tables import by_name
from rlocal.frames.columns.vectors import as_numbers, as_weights
from rlocal.frames.frame import ModelFrame

Frame = TypeVar("Frame", bound=ModelFrame)

_MOST_CASES = 10**7
_MANY_ROWS, _LARGE_COUNT = 100, 10  # a table of counts with so many rows has some small ones


def with_case_weights(frame: Frame, weights: Any) -> Frame:
    """Read ``weights=``: a column's name, or a value for each row of the user's data."""
    if weights is None:
        return frame
    values = as_numbers("weights", frame.per_row("weights", weights))
    values = as_weights("weights", values[frame.rows], len(frame))
    positive = values[values > 0]
    if positive.size >= _MANY_ROWS and positive.min() >= _LARGE_COUNT and are_counts(values):
        warn(
            f"The weights are whole numbers, so the {positive.size:,} rows count as "
            f"{positive.sum():,.0f} observed cases. If they are survey weights, that overstates "
            "the evidence: divide them by their mean."
        )
    return frame.with_weights(values)


def are_counts(weights: Floats | None) -> bool:
    """Whether there are weights, and each says how many cases its row stands for."""
    return weights is not None and not (weights % 1).any()


def sampling_weights(frame: ModelFrame) -> Floats | None:
    """Its weights, unless they are counts."""
    return None if are_counts(frame.weights) else frame.weights


def one_row_per_case(frame: Frame) -> Frame:
    """Counts become repeated rows. Sampling weights stay, without the rows that have none."""
    weights = frame.weights
    if weights is None:
        return frame
    as_weights("weights", weights, len(frame))  # a fold may have only zeros
    if not are_counts(weights):
        return frame if weights.all() else frame.keeping(np.flatnonzero(weights))
    remedy = "If they are sampling weights, divide them by their mean"
    check_size(int(weights.sum()), "weights count {} cases", remedy, _MOST_CASES)
    cases = frame.with_weights(None).take(np.arange(len(frame)).repeat(weights.astype(np.int64)))
    return replace(cases, n_omitted=frame.n_omitted)


def refuse_sampling_weights(frame: ModelFrame, method: str) -> None:
    """For a `method` that takes only counts."""
    if (weights := sampling_weights(frame)) is not None:
        raise UnsupportedError(
            f"weights contains {weights[weights % 1 > 0][0]:g}, but {method} takes no sampling "
            "weights. Give whole numbers, which count the cases that each row stands for."
        )


def class_totals(frame: ModelFrame) -> Floats:
    """The number of cases, or the weight, at each level of the response."""
    response = frame.response
    return np.bincount(response.codes, frame.weights, len(response.levels)).astype(float)


def class_prior(prior: Any, response: Column, totals: Array) -> Floats:
    """Read ``prior=``: by name, in level order or "equal". None is the proportions of `totals`.

    A class without rows gets probability 0.
    """
    if prior is None:
        return totals / totals.sum()
    levels = response.levels
    if isinstance(prior, str):
        if prior != "equal":
            raise ValueError(
                f"prior={shown(prior)} cannot be used. Give 'equal', or a probability for each of "
                f"the classes {listed(levels)}."
            )
        prior = np.ones(len(levels))
    prior = by_name(prior)
    if isinstance(prior, Mapping):
        positions = match_labels(prior, levels).tolist()
        if -1 in positions or not set(np.flatnonzero(totals)) <= set(positions):
            raise ValueError(
                f"prior names {listed(prior)}. Name each of the classes {listed(levels)}."
            )
        by_position = dict(zip(positions, prior.values(), strict=True))
        prior = [by_position.get(k, 0) for k in range(len(levels))]
    weights = as_weights("prior", prior, len(levels)) * (totals > 0)
    if not weights.any():
        raise SampleError("prior is zero for every class that has rows. Make one of them positive.")
    return weights / weights.sum()


def prior_ratios(prior: Floats, totals: Array) -> Floats:
    """Each class's prior over its proportion of the `totals`, or 0 if it has no rows."""
    return np.divide(prior * totals.sum(), totals, out=np.zeros(prior.size), where=totals > 0)


def row_weights(codes: Ints, weights: Floats | None, prior: Floats | None) -> Floats | None:
    """The w_i of rows with these classes and case `weights`, or None if there is neither kind."""
    if prior is None:
        return weights
    ratios = prior_ratios(prior, np.bincount(codes, weights, prior.size))[codes]
    return ratios if weights is None else ratios * weights
