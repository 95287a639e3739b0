import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rlocal._engine.search.by_level import ByLevel
from rlocal._engine.search.choice import build_index
from rlocal.distances.gower import MeanDifference


@pytest.mark.parametrize("k", [1, 12, 40])
def test_many_levels_give_the_very_neighbours_of_brute_force(k, rng):
    values = np.column_stack([
        rng.uniform(size=1300).round(2), rng.zipf(1.3, 1300) % 200, rng.integers(60, size=1300)
    ])  # fmt: skip
    values[rng.uniform(size=values.shape) < 0.05] = np.nan
    is_nominal = np.array([False, True, True])
    distance = MeanDifference(np.ones(3), np.ones(3), is_nominal, np.zeros(3, bool))
    data, queries = np.split(distance.points(values), [1000])
    index = build_index(data, distance)
    assert isinstance(index, ByLevel)
    assert_array_equal(
        index.nearest(queries, k), build_index(data, distance, "brute").nearest(queries, k)
    )
