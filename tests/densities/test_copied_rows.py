import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rlocal as rl


@pytest.fixture
def resample():
    rng = np.random.default_rng(4)
    table = pd.DataFrame(rng.normal(size=(200, 2)), columns=["x", "z"]).assign(y=["a", "b"] * 100)
    return table.iloc[rng.integers(200, size=200)]


@pytest.mark.filterwarnings("ignore:The ucv minimum")
@pytest.mark.parametrize(
    "select",
    [
        lambda d: rl.bw_ucv(d["x"]),
        lambda d: rl.npudensbw("~ x", d).bw,
        lambda d: rl.npudensbw("~ x + z", d, bwmethod="cv.ls").bw,
    ],
)
def test_a_density_is_cross_validated_on_the_distinct_rows(resample, select):
    with pytest.warns(rl.DiffersFromRWarning, match="repeat another exactly"):
        found = select(resample)
    assert_allclose(found, select(resample.drop_duplicates()), rtol=0.02)


@pytest.mark.filterwarnings("ignore:.*The ucv minimum")
@pytest.mark.parametrize("bw", ["ucv", "cv.ml", "cv.ls"])
def test_so_is_each_class(resample, bw):
    distinct = resample.drop_duplicates()
    assert_allclose(rl.kda("y ~ .", resample, bw).bw, rl.kda("y ~ .", distinct, bw).bw)


@pytest.mark.filterwarnings("ignore:The ucv minimum")
def test_a_large_resample_is_noticed():
    rng = np.random.default_rng(0)
    with pytest.warns(rl.DiffersFromRWarning, match="repeat another exactly"):
        assert rl.bw_ucv(rng.choice(rng.normal(size=30_000), 30_000)) > 0.07
