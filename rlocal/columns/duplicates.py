"""Collapsing identical rows, so that tied data cost no more than their distinct values."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rlocal._support.arrays import Array, Ints


def distinct_rows(columns: Sequence[Array]) -> tuple[Ints, Ints]:
    """Each row's group, numbered by first appearance, and each group's first row."""
    n = len(columns[0])
    ordered = np.sort(columns[0])
    if (ordered[1:] != ordered[:-1]).all():  # much quicker than hashing, and the usual case
        return np.arange(n), np.arange(n)
    groups = np.zeros(n, np.int64)
    for column in columns:
        codes, distinct = pd.factorize(column)
        groups, combinations = pd.factorize(groups * len(distinct) + codes)
        if len(combinations) == n:
            break
    is_first = np.diff(np.maximum.accumulate(groups), prepend=-1) > 0
    return groups, np.flatnonzero(is_first)
