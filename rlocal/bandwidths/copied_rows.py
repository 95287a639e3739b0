"""Keeping copies of a row, as in a bootstrap resample, out of a density's cross-validation.

A copy lies exactly on the row that is left out, and so rewards a spike there. The distinct rows of
a resample are themselves a sample from the density, so the bandwidths are chosen from those.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rlocal._engine.copies import copy_labels
from rlocal._engine.duplicates import distinct_rows
from rlocal._support.arrays import Floats, Ints
from rlocal._support.findings import Finding

_MANY_ROWS = 20_000


@dataclass(frozen=True)
class CopiesLeftOut(Finding):
    """Some rows repeat an earlier one, and had no say in the bandwidths."""

    count: int


def original_rows(columns: Sequence[Floats]) -> Ints | None:
    """The first of each set of copies, or None if rows are equal only as often as chance gives."""
    if (n := columns[0].size) > _MANY_ROWS:
        # Among 10 sqrt(n) rows of a resample, about 50 repeat another. That is quicker to check.
        some = np.random.default_rng(0).choice(n, int(10 * n**0.5), replace=False)
        if not 5 <= some.size - distinct_rows([x[some] for x in columns]).first.size <= 300:
            return None
    labels = copy_labels(columns)
    return None if labels is None else np.unique(labels, return_index=True)[1]
