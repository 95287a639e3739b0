import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import trapezoid
from scipy.special import eval_hermitenorm
from scipy.stats import norm

import rlocal as rl


def slow_local_line(x, y, points, h):
    roots = np.exp(-(((x - points[:, None]) / h) ** 2) / 4)
    return np.array([np.polyfit(x - at, y, 1, w=w)[1] for at, w in zip(points, roots, strict=True)])


@pytest.fixture
def wave():
    x = rl.runif(100, seed=1)
    return x, np.sin(6 * x) + rl.rnorm(100, sd=0.2, seed=2)


def test_one_far_point_leaves_locpoly_finite_wherever_there_are_data(wave):
    x, y = np.append(wave[0], 20), np.append(wave[1], 3)
    with pytest.warns(rl.DiffersFromRWarning, match="steps of 0.999 bandwidths") as caught:
        fit = rl.locpoly(x, y, bandwidth=0.05)
    assert len(caught) == 1
    assert np.isfinite(np.interp(x, fit.x, fit.y)).all()
    assert fit.y[-1] == pytest.approx(3)
    near = fit.x <= 1
    assert near.sum() > 70
    assert_allclose(fit.y[near], slow_local_line(x, y, fit.x[near], 0.05), atol=1e-3)
    assert np.isnan(fit.y[(fit.x > 2) & (fit.x < 19)]).all()


@settings(max_examples=30)
@given(seed=st.integers(0, 10**6), skew=st.floats(0.2, 1.5), h=st.floats(0.1, 1))
def test_locpoly_is_never_far_from_the_exact_fit(seed, skew, h):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(0, skew, 300)
    y = np.sin(x) + rng.normal(0, 0.2, 300)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit = rl.locpoly(x, y, bandwidth=h)
    dense = fit.x < np.quantile(x, 0.9)
    gaps = fit.y[dense] - slow_local_line(x, y, fit.x[dense], h)
    assert abs(gaps).max() <= (0.01 if caught else 0.05) * np.nanmax(abs(fit.y))


def test_coarse_bins_do_not_distort_bkde_dpik_or_a_local_polynomial_density():
    z = rl.rnorm(400, seed=1)
    stray = np.append(z, 9999)
    with pytest.warns(rl.DiffersFromRWarning, match="dpik bandwidth would be"):
        assert rl.dpik(stray) == pytest.approx(rl.dpik(z, "iqr", gridsize=5000), rel=0.02)
    for estimate in (rl.bkde, rl.locpoly):
        with pytest.warns(rl.DiffersFromRWarning, match="bins"):
            fit = estimate(stray, bandwidth=0.27)
        assert trapezoid(fit.y, fit.x) == pytest.approx(1, abs=0.01)
        assert fit.y.max() == pytest.approx(rl.density(z, 0.27).y.max(), rel=0.01)


@settings(max_examples=30)
@given(seed=st.integers(0, 10**6), skew=st.floats(0.1, 3), n=st.integers(20, 200))
def test_dpik_is_rs_while_close_and_exact_once_it_is_not(seed, skew, n):
    x = np.random.default_rng(seed).lognormal(0, skew, n)
    spread = min(x.std(ddof=1), np.ptp(np.quantile(x, [0.25, 0.75])) / 1.349)
    gaps, psi = (x[:, None] - x) / spread, 105 / (32 * np.pi**0.5)
    for r in (6, 4):
        g = (-2 * eval_hermitenorm(r, 0) * norm.pdf(0) / (n * psi)) ** (1 / (r + 3))
        psi = np.mean(eval_hermitenorm(r, gaps / g) * norm.pdf(gaps / g)) / g ** (r + 1)
    exact = spread * (2 * np.pi**0.5 * n * psi) ** -0.2
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = rl.dpik(x)
    assert found == pytest.approx(exact, rel=0.01 if caught else 0.15)
    if caught:
        assert abs(rl.dpik(x, gridsize=401) / exact - 1) > 0.05


def test_a_gap_does_not_stop_dpill(wave):
    x, y = np.append(wave[0], wave[0] + 9), np.tile(wave[1], 2)
    with pytest.warns(rl.DiffersFromRWarning, match="undefined where the data are sparse"):
        assert 0.02 < rl.dpill(x, y) < 0.2


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_and_offsets_do_not_matter(unit, wave):
    x, y = ((values + 1e4) * unit for values in wave)
    with pytest.warns(rl.DiffersFromRWarning, match="so far from 0"):
        assert rl.dpill(x, y) / unit == pytest.approx(rl.dpill(*wave), rel=1e-6)
    assert rl.dpik(x) / unit == pytest.approx(rl.dpik(wave[0]), rel=0.02)
    for smooth in (rl.locpoly, rl.ksmooth):
        found = smooth(x, y, kernel="normal", bandwidth=0.1 * unit).y / unit - 1e4
        assert_allclose(found, smooth(*wave, kernel="normal", bandwidth=0.1).y, atol=1e-6)
    assert_allclose(rl.lowess(x, y).y / unit - 1e4, rl.lowess(*wave).y, atol=1e-6)
    moved, plain = (rl.loess("y ~ x", dict(zip("xy", d, strict=True))) for d in ((x, y), wave))
    assert_allclose(moved.fitted() / unit - 1e4, plain.fitted(), atol=1e-6)


def test_ksmooth_on_many_points_is_the_plain_weighted_mean(rng):
    x, y = rng.normal(size=(2, 200_000))
    fit = rl.ksmooth(x, y, "normal", 0.5)
    gaps = (x - fit.x[::20_000, None]) / (0.5 * 0.3706506)
    weights = np.exp(-(gaps**2) / 2) * (abs(gaps) <= 4)
    assert_allclose(fit.y[::20_000], weights @ y / weights.sum(axis=1), atol=1e-10)


def test_loess_keeps_rows_that_it_cannot_predict(penguins):
    fit = rl.loess("body_mass_g ~ flipper_length_mm", penguins)
    found = fit.predict({"flipper_length_mm": [200, np.nan, 500]}, se=True)
    assert found.isna().all(axis=1).tolist() == [False, True, True]
    assert fit.residuals().index.tolist() == fit.rows.tolist()


def test_tied_blocks_that_cannot_change_the_choice_are_no_departure(rng):
    x = np.repeat(np.arange(10.0), 18)
    y = np.sqrt(x + 1) + rng.normal(size=x.size)
    assert rl.dpill(x, y) == rl.dpill(x, y, blockmax=1)
