import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq, minimize_scalar
from scipy.spatial.distance import pdist

import rlocal as rl
from rlocal.bandwidths.sample_summary import SampleSummary
from tests.reference.cases import load


def slow_sj(x):
    n, squares = x.size, pdist(x[:, None]) ** 2
    spread = min(x.std(ddof=1), np.ptp(np.quantile(x, [0.25, 0.75])) / 1.349)

    def roughness(g, hermite, power):
        t = np.minimum(squares / g**2, 1e4)
        total = n * hermite(0) + 2 * np.sum(np.exp(-t / 2) * hermite(t))
        return total / (n * (n - 1) * g**power * np.sqrt(2 * np.pi))

    def second(g):
        return roughness(g, np.poly1d([1, -6, 3]), 5)

    third = roughness(1.23 * spread * n ** (-1 / 9), np.poly1d([-1, 15, -45, 15]), 7)
    factor = 1.357 * (second(1.24 * spread * n ** (-1 / 7)) / third) ** (1 / 7)
    return brentq(
        lambda h: (2 * np.pi**0.5 * n * second(factor * h ** (5 / 7))) ** -0.2 - h,
        spread / 1e3,
        3 * spread,
    )


def slow_ucv(x, near):
    squares = pdist(x[:, None]) ** 2

    def criterion(h):
        return (
            0.5
            + np.sum(np.exp(-squares / (4 * h * h)) - 8**0.5 * np.exp(-squares / (2 * h * h)))
            / x.size
        ) / h

    return minimize_scalar(criterion, bounds=(near / 1.2, near * 1.2)).x


@pytest.fixture
def stray():
    return np.append(rl.rnorm(400, seed=1), 9999)


def test_one_stray_value_does_not_shrink_sj(stray):
    with pytest.warns(rl.DiffersFromRWarning, match=r"would be 0\.0066") as caught:
        found = rl.bw_SJ(stray)
    assert len(caught) == 1
    assert found == pytest.approx(slow_sj(stray), rel=0.001)


def test_one_stray_value_does_not_inflate_ucv_or_bcv(stray):
    with pytest.warns(rl.DiffersFromRWarning, match="outliers inflate"):
        found = rl.bw_ucv(stray)
    assert found == pytest.approx(slow_ucv(stray, 0.25), rel=0.005)
    with pytest.warns(UserWarning, match="outliers inflate|one end"):
        assert rl.bw_bcv(stray) == pytest.approx(0.32, rel=0.1)


def test_ucv_of_a_large_sample():
    with pytest.warns(rl.DiffersFromRWarning, match="too coarse"):
        assert rl.bw_ucv(rl.rnorm(100_000, seed=1)) == pytest.approx(0.11, rel=0.1)


def test_islands_switches():
    x = load("islands")["x"].to_numpy()
    with pytest.warns(rl.DiffersFromRWarning):
        assert rl.bw_SJ(x) == pytest.approx(slow_sj(x), rel=0.001)


@given(seed=st.integers(0, 10**6), skew=st.floats(0.1, 3), n=st.integers(20, 300))
def test_sj_is_rs_while_close_and_exact_once_it_is_not(seed, skew, n):
    x = np.random.default_rng(seed).lognormal(0, skew, n) - 1
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = rl.bw_SJ(x)
    exact, in_r = slow_sj(x), rl.bw_SJ(x, nb=1000)
    assert found == pytest.approx(exact, rel=0.01 if caught else 0.15)
    assert abs(in_r / exact - 1) > 0.05 if caught else found == in_r


@pytest.mark.parametrize("unit", [1e-60, 1e60])
@pytest.mark.parametrize("selector", [rl.bw_nrd0, rl.bw_SJ, rl.bw_ucv, rl.bw_bcv])
def test_units_do_not_matter(selector, unit, faithful):
    x = faithful["eruptions"]
    assert selector(x * unit) / unit == pytest.approx(selector(x), rel=1e-6)


@given(st.lists(st.integers(-9, 9), min_size=2, max_size=40))
def test_iqr_is_numpys(values):
    assert SampleSummary(np.array(values, float)).iqr == pytest.approx(
        np.ptp(np.quantile(values, [0.25, 0.75]))
    )


@pytest.mark.parametrize("shape", ["normal", "sorted", "periodic", "tied", "offset"])
def test_summaries_of_many_values_are_numpys(shape, rng):
    x = rng.normal(size=300_000)
    shapes = {"sorted": np.sort(x), "periodic": x + np.arange(x.size) % 36, "tied": x.round()}
    values = SampleSummary(x := shapes.get(shape, x + 1e9 * (shape == "offset")))
    assert (values.low, values.high) == (x.min(), x.max())
    assert values.sd == pytest.approx(x.std(ddof=1), rel=1e-10)
    assert values.iqr == pytest.approx(
        np.ptp(np.quantile(x, [0.25, 0.75])), rel=1e-6 if shape == "offset" else 1e-14
    )


def test_sj_does_not_resolve_the_rounding_of_a_large_sample():
    x = rl.rnorm(10**6, seed=1)
    with pytest.warns(rl.DiffersFromRWarning, match="rounding"):
        assert rl.bw_SJ(x.round(1)) == pytest.approx(0.067, rel=0.05)


@pytest.mark.filterwarnings("ignore::rlocal.DiffersFromRWarning")
@pytest.mark.parametrize("selector", [rl.bw_SJ, rl.dpik])
def test_a_huge_fill_value_counts_as_any_other_outlier(selector):
    x = np.random.default_rng(1).normal(size=200).round(2)
    assert selector([*x, 1e36]) == pytest.approx(selector([*x, 1e4]), 0.01)


def test_values_of_very_different_sizes_are_not_taken_for_ties():
    with warnings.catch_warnings(action="ignore"):
        x = rl.data("constants", "gt")["value"].to_numpy()
    with pytest.warns(rl.DiffersFromRWarning, match="bins"):
        assert rl.bw_SJ(x) < 1  # the gap between the larger values is about 3
