"""`jack_after_boot` where R is silent."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rlocal as rl
from rlocal.resampling import jackknife_after_bootstrap

CARS = rl.data("mtcars")


def test_clusters_are_the_cases_and_missing_replicates_are_skipped(monkeypatch):
    monkeypatch.setattr(jackknife_after_bootstrap, "_BLOCK_CELLS", 800)
    b = rl.boot(CARS["mpg"], "mean", 199, cluster=CARS["carb"], seed=1)
    t = np.where(np.arange(199) % 9, b.t[:, 0], np.nan)
    result = rl.jack_after_boot(b, t=t, stinf=False)
    lacking = [t[counts == 0] for counts in rl.boot_array(b).T]
    means = np.array([*map(np.nanmean, lacking)])
    assert list(result.cases) == [1, 2, 3, 4, 6, 8]
    assert_allclose(result.influence, 5 * (means.mean() - means))
    assert_allclose(
        result.quantiles.T + means,
        np.transpose([np.nanquantile(each, result.alpha) for each in lacking]),
    )
    assert {text.get_text() for text in result.plot().texts} == set("123468")


def test_a_case_that_is_in_every_resample_has_no_values():
    b = rl.boot(CARS["mpg"], "mean", 99, strata=np.arange(32) > 0, seed=1)
    with pytest.warns(UserWarning, match="Every resample has 1 case"):
        result = rl.jack_after_boot(b)
    assert np.isnan(result.influence).tolist() == [True] + [False] * 31
    assert len(result.plot().texts) == 31


def test_bad_input_is_explained():
    b = rl.boot(CARS["mpg"], "mean", 49, seed=1)
    with pytest.raises(ValueError, match="do not leave cases out"):
        rl.jack_after_boot(rl.tsboot(CARS["mpg"], np.mean, 19, 4, "fixed", seed=1))
    with pytest.raises(ValueError, match="L has 2 values"):
        rl.jack_after_boot(b, L=[1, 2], useJ=False)
    with pytest.raises(ValueError, match="Subtract 1"):
        rl.jack_after_boot(b, index=1)
    with pytest.raises(TypeError, match="not a bootstrap"):
        rl.jack_after_boot(b.t)
