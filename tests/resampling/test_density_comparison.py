"""`sm_density_compare` where sm is wrong or silent, and a grouped density's `compare`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

import rlocal as rl
from rlocal.resampling import density_comparison

CARS = rl.data("mtcars")


def check_exact(result, x, group):
    for label, curve in zip(result.levels, result.estimate, strict=True):
        exact = norm.pdf(result.eval_points, x[group == label, None], result.h).mean(axis=0)
        assert_allclose(curve, exact, 1e-8, 1e-12 * exact.max())


def test_an_outlier_does_not_hide_a_difference_between_the_grid_points():
    group = np.arange(400) % 2
    x = np.append(9999, rl.rnorm(399, seed=1) + 3 * group[1:])
    with pytest.warns(rl.DiffersFromRWarning, match="too far apart"):
        result = rl.sm_density_compare(x, group, 0.4, "equal", seed=1)
    check_exact(result, x, group)
    assert result.p == 0
    assert_allclose(result.estimate.sum(axis=1) * result.h / 2, 1, 1e-3)


def test_large_samples_are_not_binned_where_that_distorts_them():
    x, group = rl.rnorm(1200, seed=1) / 1e6, np.arange(1200) % 2
    x[:200] = x.min()  # sm lowers the first bin's edge by 1e-5, whatever the units
    with pytest.warns(rl.DiffersFromRWarning, match="does not bin"):
        check_exact(rl.sm_density_compare(x, group), x, group)


def test_permutations_that_tie_with_the_data_count():
    with pytest.warns(rl.DiffersFromRWarning, match="tie"):
        apart = rl.sm_density_compare([1, 2, 8, 9], [*"aabb"], model="equal", nboot=600, seed=1)
    assert apart.p == pytest.approx(1 / 3, abs=0.05)
    with pytest.warns(rl.DiffersFromRWarning, match="tie"):
        assert rl.sm_density_compare([1, 2, 1, 2], [*"aabb"], model="equal", seed=1).p == 1


def test_it_gives_the_same_without_keeping_the_kernels(monkeypatch):
    def test():
        return rl.sm_density_compare(CARS["qsec"], CARS["cyl"], model="equal", nboot=9, seed=1)

    kept = test()
    monkeypatch.setattr(density_comparison, "_MOST_KERNEL_CELLS", 0)
    assert_allclose(test().t, kept.t)


def test_the_band_does_not_depend_on_the_display():
    result = rl.sm_density_compare(CARS["qsec"], CARS["am"], model="equal", display="none")
    assert (result.lower < result.upper).all()


def test_a_grouped_density_has_the_same_test_and_draws_the_difference():
    result = rl.density("~ qsec | am", CARS).compare(seed=1)
    same = rl.sm_density_compare(CARS["qsec"], CARS["am"], model="equal", seed=1)
    assert result.p == same.p
    assert_allclose(result.plot().lines[-1].get_ydata(), same.estimate[0] - same.estimate[1])
    with pytest.raises(ValueError, match="2 variables"):
        rl.density("~ qsec + wt | am", CARS).compare()
    with pytest.raises(ValueError, match="has weights"):
        rl.density("~ qsec | am", CARS, bw=1, weights=CARS["wt"] / CARS["wt"].sum()).compare()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"group": [1] * 32}, "one group"),
        ({"group": [1, 2]}, "2 values"),
        ({"group": CARS["am"].where(CARS["wt"] < 5)}, "group has 3 missing"),
        ({"x": CARS["qsec"].where(CARS["wt"] < 5)}, "x has 3 missing"),
        ({"x": CARS.index}, "labels or text"),
        ({"group": CARS["carb"]}, "group 6 of 'carb'.*Give h="),
        ({"h": 0}, "h=0"),
        ({"xlim": [3, 1]}, "xlim="),
        ({"method": "cv"}, "not supported"),
        ({"model": "equal", "nboot": 0}, "nboot=0"),
    ],
)
def test_bad_input_is_explained(changes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rl.sm_density_compare(**{"x": CARS["qsec"], "group": CARS["am"]} | changes)
