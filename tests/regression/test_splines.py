import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import BSpline, make_smoothing_spline

import rlocal as rl
from rlocal._support.messages import UnsupportedError
from rlocal.regression.smoothing_spline import usual_knot_count
from tests.reference.cases import r_cases

MCYCLE = rl.data("mcycle")
TIMES, ACCEL = MCYCLE["times"], MCYCLE["accel"]


def few(values):
    positions = np.linspace(1, values.size, min(values.size, 25)).round().astype(int)
    return values[positions - 1]


@r_cases("splines", lambda case: case.name == "smooth.spline")
def test_a_spline_is_rs(case):
    fit = case.run()
    case.check(**{name: few(getattr(fit, name)) for name in ("x", "y", "w", "yin", "lev")})
    scores = {"lambda": fit.lambda_, "pen.crit": fit.pen_crit, "cv.crit": fit.cv_crit}
    case.check(df=fit.df, spar=fit.spar, crit=fit.crit, **scores)
    case.check_printed(fit, unless=("x =", "x=", "spar = ", "cv = "))


@r_cases("splines", lambda case: case.name == "predict")
def test_its_derivatives_are_rs(case):
    case.check(y=case.run())


@r_cases("splines", lambda case: case.name == "supsmu")
def test_the_super_smoother_is_rs(case):
    fit = case.run()
    case.check(x=few(fit.x), y=few(fit.y))


def test_the_number_of_knots_grows_slowly():
    counts = [usual_knot_count(n) for n in (49, 50, 51, 200, 800, 3200, 100_000)]
    assert counts == [49, 49, 50, 99, 140, 200, 209]


def test_it_is_the_minimiser_that_scipy_finds():
    x = np.sort(np.append(rl.runif(28, seed=1), [0, 1]))
    y = np.sin(6 * x) + rl.rnorm(30, sd=0.2, seed=2)
    exact, at = make_smoothing_spline(x, y, lam=1e-4), np.linspace(0, 1, 50)
    fit = rl.smooth_spline(x, y, lambda_=1e-4)
    assert_allclose(fit.predict(at), exact(at), atol=1e-3)
    assert_allclose(fit.predict(x=at, deriv=1), exact(at, 1), atol=2e-2)


def test_its_weights_give_the_fit_and_the_leverages():
    fit = rl.smooth_spline(TIMES, ACCEL, 1 + np.arange(133) % 3, df=9)
    rows = fit.rows_of([-9, 20, 31.5, 80])
    assert_allclose(fit.smoother_weights(rows) @ ACCEL, fit.predict(rows))
    hat = fit.smoother_weights(fit.frame)
    assert np.trace(hat) == pytest.approx(fit.df)
    assert_allclose(fit.leave_one_out_residuals(), fit.residuals() / (1 - np.diag(hat)))


def test_a_very_heavy_penalty_gives_the_least_squares_line():
    with pytest.warns(rl.DiffersFromRWarning, match="lose their digits"):
        fit = rl.smooth_spline(TIMES, ACCEL, spar=3)
    assert_allclose(fit.y, np.polyval(np.polyfit(TIMES, ACCEL, 1), fit.x), atol=1e-6)
    assert fit.df == pytest.approx(2)


def test_a_very_light_penalty_interpolates():
    x, y = rl.runif(20, seed=1), rl.rnorm(20, seed=2)
    fit = rl.smooth_spline(x, y, spar=-1.5)
    assert_allclose(fit.fitted(), y, atol=1e-6)
    assert_allclose(fit.lev, 1, atol=1e-6)


def test_the_degrees_of_freedom_are_met_on_skewed_x():
    x = rl.rlnorm(300, 0, 2.5, seed=1)
    with pytest.warns(rl.DiffersFromRWarning, match="stops at spar=1.5"):
        fit = rl.smooth_spline(x, np.log(x), df=4)
    assert fit.df == pytest.approx(4, abs=0.01)
    assert fit.update(spar=1.5).df > 6


def test_degrees_of_freedom_beyond_the_knots_are_pointed_out():
    with pytest.warns(UserWarning, match="out of reach"):
        rl.smooth_spline(TIMES, ACCEL, df=90)


def test_a_resample_keeps_the_penalty_in_the_units_of_x():
    fit = rl.smooth_spline(TIMES, ACCEL)
    b = rl.boot(fit, 5, [20, 30], seed=1)
    for rows, replicate in zip(rl.boot_array(b, True), b.t, strict=True):
        x, y = TIMES.iloc[rows], ACCEL.iloc[rows]
        refit = rl.smooth_spline(x, y, lambda_=fit.lambda_ * (np.ptp(TIMES) / np.ptp(x)) ** 3)
        assert_allclose(replicate, refit.predict([20, 30]))


@pytest.mark.parametrize("smoother", [rl.smooth_spline, rl.supsmu])
def test_cv_chooses_the_smoothness_again_in_each_fold(smoother):
    x, y, folds = rl.runif(60, seed=1), rl.rnorm(60, seed=2), np.arange(60) % 3
    y += 3 * np.sin(6 * x)
    found = rl.cv(smoother(x, y), folds=folds).predictions
    assert_allclose(found[folds == 0], smoother(x[folds > 0], y[folds > 0]).predict(x[folds == 0]))


def test_tune_replaces_whatever_set_the_penalty():
    assert rl.tune(rl.smooth_spline(TIMES, ACCEL, spar=1), df=[3, 12, 50], seed=1).best == {
        "df": 12
    }


@pytest.mark.parametrize("smoother", [rl.smooth_spline, rl.supsmu])
def test_it_has_the_band_of_the_other_smoothers_and_draws_it(smoother):
    x = rl.runif(80, seed=1)
    y = np.sin(6 * x) + rl.rnorm(80, sd=0.3, seed=2)
    fit, at = smoother(x, y), [0.2, 0.7]
    bands = fit.bands(at)
    assert_allclose(bands["estimate"], fit.predict(at))
    assert_allclose(bands[["lower", "upper"]], rl.lowess(x, y).bands(at)[["lower", "upper"]])
    (line,) = (each for each in fit.plot().lines if each.get_gid() == "smooth")
    assert_allclose(line.get_ydata(), fit.predict(line.get_xdata()))


@pytest.mark.parametrize("deriv", range(4))
def test_a_missing_point_has_a_missing_prediction(deriv):
    found = rl.smooth_spline(TIMES, ACCEL, df=8).predict([np.nan, 20], deriv)
    assert found.isna().tolist() == [True, False]


def test_a_far_row_does_not_spoil_the_running_lines_that_leave_it_out():
    x = np.append(-1e12, np.arange(99.0))
    assert_allclose(rl.supsmu(x, 2 * x + 1, span=0.1).y[10:], 2 * x[10:] + 1, 1e-12)


def test_a_periodic_fit_predicts_round_the_circle():
    x = rl.runif(90, seed=1)
    fit = rl.supsmu(x, np.cos(2 * np.pi * x), periodic=True)
    assert_allclose(fit.predict([1.3, -0.7, 0]), fit.predict([0.3, 0.3, 1]))


def test_supsmu_keeps_the_labels_of_the_rows_that_it_uses():
    x = pd.Series(rl.runif(30, seed=1), np.arange(30) + 100)
    with pytest.warns(UserWarning, match="Dropped 1 row"):
        fit = rl.supsmu(x, x.mask(x.index == 103))
    assert fit.fitted().index.tolist() == x.index.drop(103).tolist()
    assert "1 row omitted" in fit.summary().as_text()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: rl.smooth_spline([1, 2, 3, 3], [1, 2, 3, 4]), "3 distinct values"),
        (lambda: rl.smooth_spline(TIMES, ACCEL, df=1), "df=1"),
        (lambda: rl.smooth_spline(TIMES, ACCEL, df=95), "94 distinct"),
        (lambda: rl.smooth_spline(TIMES, ACCEL, spar=1, lambda_=1), "Give one"),
        (lambda: rl.smooth_spline(TIMES, ACCEL, -TIMES), "w contains"),
        (lambda: rl.smooth_spline(TIMES, ACCEL).predict([1], 4), "deriv=4"),
        (lambda: rl.supsmu(TIMES, ACCEL, span=2), "span=2"),
        (lambda: rl.supsmu(TIMES, ACCEL, bass=11), "bass=11"),
        (lambda: rl.supsmu(TIMES, ACCEL, periodic=True), r"needs it in \[0, 1\]"),
    ],
)
def test_bad_arguments_are_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_tied_rows_without_weight_take_their_fit_from_the_others():
    x = np.array([1, 2, 2, 3, 4, 5, 6, 7.0])
    with pytest.warns(rl.DiffersFromRWarning, match="weight 0"):
        fit = rl.supsmu(x, 10 + x, x != 2)
    assert_allclose(fit.y, 10 + fit.x)


def test_cross_validation_is_not_drawn_to_interpolation_by_a_far_point():
    x = np.append(np.arange(12.0), 4000)
    with pytest.warns(rl.DiffersFromRWarning, match="misjudges the leverage"):
        fit = rl.smooth_spline(x, x + rl.rnorm(13, seed=3), cv=True)
    assert fit.df < 4


def test_a_lone_row_among_ties_is_pointed_out_where_rounding_hides_it():
    x = rl.rnorm(60, seed=3).round() / 10
    with pytest.warns(rl.DiffersFromRWarning, match="0 / 0"):
        assert_allclose(rl.supsmu(x, 1 + 3 * x).y, 1 + 3 * np.unique(x))


@pytest.mark.parametrize("deriv", [0, 1])
@pytest.mark.parametrize("weighted", [False, True])
def test_standard_errors_are_the_spread_of_the_fit(rng, weighted, deriv):
    x, at = rng.uniform(size=400).round(2), [0.1, 0.5, 0.9, 1.1]
    w = rng.lognormal(size=x.size) if weighted else np.ones(x.size)
    sd = (0.2 + x) / np.sqrt(w)
    fits = [rl.smooth_spline(x, np.sin(5 * x) + rng.normal(0, sd), w, spar=0.8) for _ in range(25)]
    fit, step = fits[0], 1e-5
    weights = [fit.smoother_weights(fit.rows_of(np.add(at, each))) for each in (0, step)]
    exact = np.sqrt(((weights[1] - weights[0]) / step if deriv else weights[0]) ** 2 @ sd**2)
    found = [each.predict(at, deriv, se=True)["se_fit"] for each in fits]
    assert_allclose(np.mean(found, axis=0), exact, rtol=0.15)


def test_errors_are_missing_with_the_point_and_supsmu_has_none():
    found = rl.smooth_spline(TIMES, ACCEL).predict([20, np.nan], se_fit=True)
    assert found.isna().to_numpy().tolist() == [[False, False], [True, True]]
    with pytest.raises(UnsupportedError, match=r"Use boot"):
        rl.supsmu(TIMES, ACCEL).predict([20], se=True)


def test_the_b_splines_are_the_fit():
    fit = rl.smooth_spline(TIMES, ACCEL, spar=0.5, cv=None)
    knots, count, low, width, coefficients = fit.fit
    assert count == knots.size - 4
    assert_allclose(BSpline(knots, coefficients, 3)((fit.x - low) / width), fit.y)
    assert fit.tol == pytest.approx(1e-6 * np.ptp(TIMES.quantile([0.25, 0.75])))


@pytest.mark.parametrize("smooth", [rl.smooth_spline, rl.supsmu, rl.lowess, rl.loess_smooth])
@pytest.mark.parametrize("start", [pd.Timestamp("2020-03-01", tz="Asia/Tokyo"), pd.Timedelta(0)])
def test_times_stay_times(smooth, start):
    when = start + pd.to_timedelta(TIMES, unit="D")
    fit = smooth(when, ACCEL)
    first = fit.tidy()["x"].iloc[0]
    assert abs(first - when[0]) < pd.Timedelta("1ms")
    shown = "2020-03-03" if isinstance(start, pd.Timestamp) else "2 days"
    assert shown in repr(fit.tidy())
    assert shown in str(fit.summary())


def test_rounding_that_would_steer_rs_search_is_reported():
    x = np.exp(2 * rl.rnorm(15, seed=3))
    y = np.sin(x.argsort().argsort() / 2.5) + rl.rnorm(15, sd=0.1, seed=1)
    with pytest.warns(rl.DiffersFromRWarning, match="nearly interpolated"):
        fit = rl.smooth_spline(x, y)
    assert fit.crit < fit.update(spar=-1).crit


@pytest.mark.parametrize("smooth", [rl.ksmooth, rl.locpoly])
def test_a_bandwidth_in_time_has_its_unit(smooth):
    when = pd.Timestamp("2020-03-01") + pd.to_timedelta(TIMES, unit="h")
    fit = smooth(when, ACCEL, bandwidth=pd.Timedelta("3h"))
    assert "3 hours" in str(fit.summary())
    assert_allclose(fit.y, smooth(when, ACCEL, bandwidth=1 / 8).y)
