"""Copies of a row are told from chance ties, and are left out together."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import rlocal as rl
from rlocal._engine.copies import copy_labels


def columns_of(table):
    return [pd.factorize(c)[0] if c.dtype == "category" else c.to_numpy() for _, c in table.items()]


def resample(table, seed=0):
    return table.iloc[np.random.default_rng(seed).integers(len(table), size=len(table))]


@pytest.mark.parametrize("name", ["iris", "faithful", "mcycle", "mtcars", "penguins"])
def test_real_ties_are_chance_and_a_resample_has_copies(name):
    table = rl.data(name).reset_index(drop=True)
    for size in (1, 2, 3):
        assert all(copy_labels(some) is None for some in combinations(columns_of(table), size))
    drawn = resample(table)
    labels = pd.Series(copy_labels(columns_of(drawn)), drawn.index)
    assert (labels.groupby(level=0).nunique() == 1).all()
    assert labels.nunique() == len(drawn.drop_duplicates())


@pytest.mark.parametrize("n", [30, 300, 3000])
def test_rounding_levels_and_heaps_make_no_copies(n):
    rng = np.random.default_rng(n)
    x, z = rng.normal(size=(2, n))
    counts = rng.integers(1, n, n)
    for columns in (
        [x.round(2)],
        [x.round(1), (x + z / 3).round(1)],
        [np.log(counts), counts],
        [x.clip(0), z * (x > 0)],
        list(rng.integers(3, size=(4, n))),
        [np.repeat(np.arange(n // 3), 3)],
        [np.ones(n)],
    ):
        assert copy_labels(columns) is None


def test_a_few_copies_of_measurements_are_found():
    x = np.random.default_rng(0).normal(size=(200, 3))
    assert copy_labels(list(np.vstack([x, x[:40]]).T)).tolist() == [*range(200), *range(40)]
