"""Regressors that the earlier ones determine, such as ``x:z`` or ``I(x^2)``.

The true function is a function of the others alone, and nothing can vary while these are held. So
the companion fit leaves them out, and has no band at a row where they disagree with the others.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rlocal._support.arrays import Bools, Floats, blocks
from rlocal.frames.rows import Rows
from rlocal.regression.cells import Coding

_MOST_COLUMNS = 16
_MOST_ROWS = 2000
_TOLERANCE = 1e-7  # in standard deviations


@dataclass(frozen=True, eq=False)
class _Product:
    """A number that is a combination of the products of the `earlier` regressors."""

    position: int
    earlier: Coding
    scale: float
    coefficients: Floats

    def agrees(self, rows: Rows) -> Bools:
        values = rows.predictors[self.position].values
        found = np.zeros(len(rows), bool)
        for block in blocks(len(rows), _MOST_ROWS):
            some = rows.select(np.arange(block.start, block.stop))
            with np.errstate(invalid="ignore", over="ignore"):
                errors = _products(self.earlier, some) @ self.coefficients - values[block]
            found[block] = abs(errors) <= _TOLERANCE * self.scale
        return found


@dataclass(frozen=True, eq=False)
class _Combination:
    """A factor whose level follows from those of the `earlier` factors."""

    position: int
    earlier: list[int]
    seen: pd.MultiIndex

    def agrees(self, rows: Rows) -> Bools:
        return _levels(rows, [*self.earlier, self.position]).isin(self.seen)


def derived_regressors(rows: Rows) -> list[_Product | _Combination]:
    """Each has its `position`, and says at which rows it `agrees` with the others."""
    whole = Coding.of(rows)
    if len(whole.numeric) + len(whole.factors) < 2 or len(rows.predictors) > _MOST_COLUMNS:
        return []
    found: list[_Product | _Combination] = []
    some = rows.select(np.arange(0, len(rows), -(-len(rows) // _MOST_ROWS)))
    for j, scale in zip(whole.numeric, whole.scales, strict=True):
        earlier = whole.without(range(j, len(rows.predictors)))
        if not 0 < earlier.variable_of.size <= _MOST_COLUMNS:
            continue
        products, values = _products(earlier, some), some.predictors[j].values
        coefficients, _, rank, _ = np.linalg.lstsq(products, values, rcond=None)
        product = _Product(j, earlier, scale, coefficients)
        if rank < len(some) / 2 and product.agrees(some).all() and product.agrees(rows).all():
            found.append(product)
    for k, j in enumerate(whole.factors[1:], start=1):
        seen = _levels(rows, whole.factors[: k + 1]).unique()
        if len(seen) < len(rows) / 2 and seen.droplevel(k).is_unique:
            found.append(_Combination(j, whole.factors[:k], seen))
    return found


def _products(coding: Coding, rows: Rows) -> Floats:
    points = np.column_stack([np.ones(len(rows)), coding.points(rows)])
    first, second = np.triu_indices(points.shape[1])
    return points[:, first] * points[:, second]


def _levels(rows: Rows, positions: list[int]) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([rows.predictors[j].codes for j in positions])
