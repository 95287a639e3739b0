"""``weights=`` of the regressions and densities, which np's functions do not have."""

from dataclasses import replace
from typing import Any

import numpy as np

from rlocal._support.arrays import Floats
from rlocal._support.messages import UnsupportedError
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.models.case_weights import with_case_weights
from rlocal.ports.np.arguments import BandwidthOptions


class WeightedOptions(BandwidthOptions, total=False):
    """The options of the functions that take weights."""

    weights: Any


def weighted_frame(frame: FormulaFrame, weights: Any, ckerorder: int) -> FormulaFrame:
    """With its weights. Rows that have none are left out as by ``subset=``, levels and all."""
    if weights is not None and ckerorder > 2:
        raise UnsupportedError(
            f"weights= is not supported with ckerorder={ckerorder}. Leave out one of them."
        )
    weighted = with_case_weights(frame, weights)
    if weighted.weights is None or weighted.weights.all():
        return weighted
    kept = np.flatnonzero(weighted.weights)
    rest = frame.updated(subset=frame.rows[kept])
    return replace(rest, weights=weighted.weights[kept], n_omitted=frame.n_omitted)


def stored_weights(frame: FormulaFrame, weights: Any) -> dict[str, Any]:
    """The argument that `update` needs, if there is one."""
    return {} if weights is None else {"weights": frame.kept_weights(weights)}


def refuse_with(weights: Floats | None, subject: str, remedy: str) -> None:
    """For a `subject` that cannot allow for sampling weights."""
    if weights is not None:
        raise UnsupportedError(f"{subject} cannot allow for sampling weights. {remedy}")
