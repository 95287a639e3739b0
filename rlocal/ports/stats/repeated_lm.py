"""``lm`` when it has met the formula before, as inside a statistic.

The coefficients need only arrays, so the model frame is not built until something asks for it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from rlocal.frames.columns.vectors import LARGEST
from rlocal.frames.formula.design import Design
from rlocal.frames.formula.frame import FormulaFrame
from rlocal.frames.formula.plain import PlainFormula
from rlocal.frames.formula.syntax import SelfContained
from rlocal.ports.stats.linear_fits import LmFit
from rlocal.regression.linear import Linear
from rlocal.regression.linear_arrays import LinearArrays

_MOST_FORMULAS = 64
_MOST_COLUMNS = 100
_MOST_ROWS = 20_000  # beyond which the frame is a small part of the work
_LEAST_SQUARES = Linear()
_ALL_ROWS = slice(None)


@dataclass(frozen=True)
class _Known:
    formula: PlainFormula
    design: Design
    learns: bool


_KNOWN: dict[str, _Known | None] = {}


def _is_plain(formula: Any, data: Any) -> bool:
    return type(formula) is str and isinstance(data, pd.DataFrame) and len(data) <= _MOST_ROWS


def remember(formula: Any, data: Any, fit: LmFit) -> None:
    """Note how a formula was read, unless it is known not to be plain."""
    if _is_plain(formula, data) and _KNOWN.get(formula, True) and fit.kept.size <= _MOST_COLUMNS:
        if len(_KNOWN) >= _MOST_FORMULAS:
            _KNOWN.clear()
        frame = cast(FormulaFrame, fit.frame)
        plain = PlainFormula.of(frame)
        learns = any(each.has_learnt for each in frame.blueprint.evaluators.values())
        _KNOWN[formula] = _Known(plain, fit.design, learns) if plain else None


def repeated(formula: Any, data: Any, subset: Any, in_full: Callable[..., LmFit]) -> LmFit | None:
    """The fit, or None if these rows could call for an error or a warning from `in_full`."""
    if not (_is_plain(formula, data) and (known := _KNOWN.get(formula))):
        return None
    if subset is not None:
        if known.learns or not _are_positions(subset, len(data)):
            return None
        subset = np.array(subset)
    table = data.copy()
    values = known.formula.values(table, _ALL_ROWS if subset is None else subset)
    if values is None or not len(y := values[0][0]):
        return None
    design, n = known.design, len(y)
    offsets = (columns[0] for columns in values[len(values) - design.n_offsets :])
    x, offset = design.of_values(values[1:], n, design.has_intercept), sum(offsets, np.zeros(n))
    arrays = LinearArrays(x, y, design.coefficient_names, None, np.ones(n), offset)
    with np.errstate(all="ignore"):
        if not arrays.solver.is_well_posed(LARGEST**0.5):
            return None
    return LmFit.deferred(
        partial(in_full, SelfContained(formula), table, subset),
        design=design,
        arrays=arrays,
        estimate=arrays.solver.coefficients,
        steps=None,
        specification=_LEAST_SQUARES,
    )


def _are_positions(subset: Any, n: int) -> bool:
    is_integers = isinstance(subset, np.ndarray) and subset.ndim == 1 and subset.dtype.kind == "i"
    return is_integers and subset.size > 0 and subset.min() >= 0 and 1 < subset.max() < n
