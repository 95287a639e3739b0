from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from rlocal._engine.search.brute import BruteForce
from rlocal._engine.search.choice import build_index
from rlocal._engine.search.distances import EUCLIDEAN, PowerNorm
from rlocal._engine.search.index import Index
from rlocal._engine.search.kdtree import KdTree
from rlocal._engine.search.screened import ScreenedBruteForce

SHAPES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "grid": lambda rng, shape: rng.integers(4, size=shape) * 1.0,
    "identical": lambda rng, shape: np.ones(shape),
    "offset": lambda rng, shape: 1e9 + rng.normal(size=shape).round(1),
    "heavy tails": lambda rng, shape: rng.standard_cauchy(size=shape) ** 5,
    "sorted": lambda rng, shape: np.sort(rng.exponential(size=shape), axis=0),
    "constant column": lambda rng, shape: rng.normal(size=shape) * (np.arange(shape[1]) > 0),
    "tiny": lambda rng, shape: rng.normal(size=shape) * 1e-60,
    "huge": lambda rng, shape: rng.normal(size=shape) * 1e100,
}


def slow_nearest(data, queries, k, p=2):
    distances = np.zeros((len(queries), len(data)))
    for axis in range(data.shape[1]):
        gaps = np.abs(queries[:, [axis]] - data[:, axis])
        distances = np.maximum(distances, gaps) if p == np.inf else distances + gaps**p
    rows = np.argsort(distances, axis=1, kind="stable")[:, :k]
    nearest = np.take_along_axis(distances, rows, axis=1)
    return np.sqrt(nearest) if p == 2 else nearest, rows


def assert_same(found, expected):
    assert_array_equal(found.rows, expected[1])
    assert_array_equal(found.distances, expected[0])


@pytest.mark.parametrize("shape", SHAPES)
@given(n=st.integers(1, 1500), dimension=st.integers(1, 9), k=st.integers(1, 150))
def test_every_index_gives_the_very_same_neighbours(shape, n, dimension, k):
    rng, k = np.random.default_rng(n), min(k, n)
    data = SHAPES[shape](rng, (n, dimension))
    queries = np.vstack([SHAPES[shape](rng, (12, dimension)), data[:4], data[:1] * 1e12 + 1e30])
    expected = slow_nearest(data, queries, k)
    for index in (Index, KdTree, BruteForce, ScreenedBruteForce):
        assert_same(index(data, EUCLIDEAN).nearest(queries, k), expected)
    for p, index in product((1, np.inf), (KdTree, BruteForce)):
        assert_same(
            index(data, PowerNorm(p)).nearest(queries, k), slow_nearest(data, queries, k, p)
        )


@pytest.mark.parametrize("shape", ["normal", "grid", "identical"])
def test_a_tree_built_by_several_threads(shape, rng):
    data, queries = SHAPES[shape](rng, (220_000, 3)), SHAPES[shape](rng, (3000, 3))
    assert_same(
        KdTree(data, EUCLIDEAN).nearest(queries, 7), BruteForce(data, EUCLIDEAN).nearest(queries, 7)
    )


def test_ties_are_followed_however_many_there_are(rng):
    data = np.vstack([np.tile([[1.0, 0], [0, 1.0]], (400, 1)), rng.normal(9, 1, (50, 2))])
    queries = np.array([[9, 9], [0.0, 0]])
    blocks = build_index(data).with_ties(queries, 3, lambda positions, kth: kth)
    tied = {
        q: (row <= row[2]).sum()
        for at, found in blocks
        for q, row in zip(at, found.distances, strict=True)
    }
    assert tied == {0: 3, 1: 800}


def test_the_index_suits_the_data(rng):
    assert type(build_index(np.zeros((150, 4)))) is BruteForce
    assert type(build_index(np.zeros((20_000, 3)))) is KdTree
    assert type(build_index(np.zeros((20_000, 3)), n_queries=1)) is BruteForce
    assert type(build_index(rng.normal(size=(20_000, 30)))) is ScreenedBruteForce
    on_a_plane = rng.normal(size=(20_000, 2)) @ rng.normal(size=(2, 30))
    assert type(build_index(on_a_plane)) is KdTree


def test_a_result_too_large_to_hold_is_refused():
    data = np.zeros((100_000, 1))
    with pytest.raises(ValueError, match="10,000,000,000 neighbours"):
        build_index(data).nearest(data, 100_000)


@pytest.mark.parametrize("shape", SHAPES)
def test_many_queries_for_a_few_neighbours_get_the_very_same(shape, rng):
    data, queries = np.split(SHAPES[shape](rng, (1200, 3)), [900])
    for k in (1, 7, 16):
        assert_same(KdTree(data, EUCLIDEAN).nearest(queries, k), slow_nearest(data, queries, k))
