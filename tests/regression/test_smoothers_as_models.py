"""The scatterplot smoothers predict as their definitions say, and can be resampled."""

import math
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.polynomial.polynomial import polyfit
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import quad
from scipy.stats import norm

import rlocal as rl
from rlocal.bandwidths.regression_plug_in import RuppertSheatherWand
from rlocal.models.protocols import LinearSmoother

pytestmark = pytest.mark.filterwarnings("ignore::rlocal.DiffersFromRWarning")

X = 10 * rl.runif(80, seed=1)
Y = np.sin(X) + rl.rnorm(80, seed=2) ** 3 / 10
NEW = np.array([5.01, -0.3, 2.2, 10.4, 2.2, 7.77])
SMOOTHERS = {
    "box": lambda x, y: rl.ksmooth(x, y, bandwidth=2),
    "normal": lambda x, y: rl.ksmooth(x, y, "normal", 1.5),
    "lowess": lambda x, y: rl.lowess(x, y, 0.3),
    "locpoly": lambda x, y: rl.locpoly(x, y, bandwidth=0.6),
    "cubic": lambda x, y: rl.locpoly(x, y, degree=3, bandwidth=1),
}
OTHERS = {
    "derivative": lambda x, y: rl.locpoly(x, y, 1, bandwidth=1),
    "density": lambda x, y: rl.locpoly(x, bandwidth=1, range_x=(-1, 11), degree=0),
    "density's slope": lambda x, y: rl.locpoly(x, drv=1, bandwidth=1, range_x=(-1, 11)),
}
ALL = SMOOTHERS | OTHERS


def slow_polynomial(x, y, t, h, degree, drv=0):
    beta = polyfit(x - t, y, degree, w=np.sqrt(norm.pdf(x, t, h)))
    return math.factorial(drv) * beta[drv]


def slow_lowess(points, f, iterations):
    def line(t):
        u = abs(X - t) / np.sort(abs(X - t))[int(f * X.size) - 1]
        return polyfit(X - t, Y, 1, w=np.sqrt(robustness * (1 - u.clip(max=1) ** 3) ** 3))[0]

    robustness = np.ones(X.size)
    for _ in range(iterations):
        errors = abs(Y - [line(t) for t in X])
        robustness = (1 - (errors / (6 * np.median(errors))).clip(max=1) ** 2) ** 2
    return [line(t) for t in points]


def test_ksmooth_predicts_the_weighted_mean():
    u = (X - NEW[:, None]) / 1.5
    for kernel, weights in (
        ("box", abs(u) <= 0.5),
        ("normal", norm.pdf(u / 0.3706506) * (abs(u) <= 4 * 0.3706506)),
    ):
        predicted = rl.ksmooth(X, Y, kernel, 1.5).predict(NEW)
        assert_allclose(predicted, weights @ Y / weights.sum(axis=1), atol=1e-10)


@pytest.mark.parametrize("iterations", [0, 3])
def test_lowess_fits_a_line_between_and_beyond_its_points(iterations):
    predicted = rl.lowess(X, Y, 0.3, iterations, delta=0).predict(NEW)
    assert_allclose(predicted, slow_lowess(NEW, 0.3, iterations), atol=1e-5)


def test_lowess_interpolates_within_delta_and_not_across_a_gap():
    x = np.where(X > 5, X + 3, X)
    fit = rl.lowess(x, Y, 0.3, 0, delta=1.5)
    assert_array_equal(fit.fitted().iloc[x.argsort()], fit.y)
    assert_allclose(fit.predict([2.2]), np.interp(2.2, fit.x, fit.y))
    assert_allclose(fit.predict([6, 14]), fit.update(delta=0).predict([6, 14]))
    assert abs(fit.predict([6]).item() - np.interp(6, fit.x, fit.y)) > 0.01


@pytest.mark.parametrize(("degree", "drv"), [(0, 0), (1, 0), (2, 1), (3, 2)])
def test_locpoly_predicts_the_weighted_polynomial(degree, drv):
    predicted = rl.locpoly(X, Y, drv, degree, bandwidth=0.7).predict(NEW)
    assert_allclose(predicted, [slow_polynomial(X, Y, t, 0.7, degree, drv) for t in NEW], 1e-6)


def test_merging_many_rows_changes_little(rng):
    x = rng.uniform(0, 10, 20_000)
    y = np.sin(x) + rng.normal(0, 0.3, x.size)
    fit = rl.locpoly(x, y, bandwidth=0.5)
    assert_allclose(fit.predict(NEW), [slow_polynomial(x, y, t, 0.5, 1) for t in NEW], atol=1e-3)
    assert_allclose(fit.smoother_weights(fit.rows_of(NEW)) @ y, fit.predict(NEW))


def test_bandwidths_are_interpolated_between_grid_points():
    fit = rl.locpoly(X, Y, bandwidth=[0.5, 2, 1], gridsize=3, bwdisc=3)
    widths = np.interp(NEW, fit.x, [0.5, 2, 1])
    expected = [slow_polynomial(X, Y, t, h, 1) for t, h in zip(NEW, widths, strict=True)]
    assert_allclose(fit.predict(NEW), expected, 1e-6)
    assert np.isfinite(rl.cv(fit, seed=1).predictions).all()


@pytest.mark.parametrize("truncate", [True, False])
def test_a_range_bounds_the_rows_and_the_estimate(truncate):
    fit = rl.locpoly(X, Y, bandwidth=0.7, range_x=(2, 8), truncate=truncate)
    kept = (abs(X - 5) <= 3) | (not truncate)
    expected = [slow_polynomial(X.clip(2, 8)[kept], Y[kept], t, 0.7, 1) for t in NEW]
    expected = np.where(abs(NEW - 5) <= 3, expected, np.nan)
    assert_allclose(fit.predict(NEW), expected, 1e-6)
    assert_allclose(fit.smoother_weights(fit.rows_of(NEW)) @ Y, expected, 1e-6)


@pytest.mark.parametrize(("degree", "drv"), [(0, 0), (1, 0), (2, 0), (2, 1)])
def test_a_density_is_the_polynomial_nearest_to_the_sample(degree, drv):
    def slow(t):
        def moment(j):
            return quad(lambda x: norm.pdf(x, t) * (x - t) ** j, -1, 11)[0]

        powers = range(degree + 1)
        gram = [[moment(j + k) for j in powers] for k in powers]
        return np.linalg.solve(gram, [np.mean(norm.pdf(X, t) * (X - t) ** j) for j in powers])[drv]

    fit = rl.locpoly(X, None, drv, degree, bandwidth=1, range_x=(-1, 11))
    assert_allclose(fit.predict(NEW), list(map(slow, NEW)), atol=5e-4)


def test_a_density_can_be_negative_and_is_bootstrapped_as_its_positive_part():
    fit = rl.locpoly([*X, 20], degree=2, bandwidth=1)
    predicted = fit.predict(fit.x)
    assert predicted.min() < -1e-3
    assert_allclose(rl.boot(fit, 2, seed=1).t0, predicted.clip(lower=0))


@pytest.mark.parametrize("name", ALL)
def test_predictions_agree_with_the_curve_and_are_missing_where_undefined(name):
    fit = ALL[name](X, Y)
    assert_allclose(fit.predict(fit.x), fit.y, atol=0.035 * abs(fit.y).max())  # R's bins
    predicted = fit.predict([np.nan, 5, np.inf, 1e9])
    assert predicted.isna().tolist() == [True, False, True, True]
    assert fit.predict([np.nan]).isna().all()
    assert fit.predict([]).empty


@pytest.mark.parametrize("name", ALL)
def test_replicates_are_refits_at_the_curves_points(name):
    fit = ALL[name](X, Y)
    b = rl.boot(fit, 3, seed=1)
    resamples = rl.boot_array(rl.boot(X, "mean", 3, seed=1), indices=True)
    assert_allclose(b.t0, fit.predict(fit.x))
    assert_allclose(b.t, [ALL[name](X[i], Y[i]).predict(fit.x) for i in resamples], atol=1e-12)
    assert len(rl.boot(fit, 99, NEW, seed=1).bands(0.8, target="smoothed")) == NEW.size
    assert len(rl.boot(fit, 99, seed=1).bands(0.8, target="smoothed")) == fit.x.size
    assert rl.boot(fit, 99, seed=1).plot().get_xlabel() == "x"


@pytest.mark.parametrize("name", [*SMOOTHERS, "density"])
def test_leaving_one_out_scores_every_row(name):
    expected = [
        ALL[name](np.delete(X, i), np.delete(Y, i)).predict([X[i]]).item() for i in range(X.size)
    ]
    assert np.isfinite(expected).all()
    assert_allclose(rl.cv(ALL[name](X, Y), method="loo").predictions, expected)


def test_tuning_finds_a_middling_width():
    assert rl.tune(rl.lowess(X, Y), f=[0.2, 1], seed=1).best == {"f": 0.2}
    for fit in (rl.ksmooth(X, Y, "normal"), rl.locpoly(X, Y, bandwidth=1)):
        tuned = rl.tune(fit, bandwidth=[9, 0.6], seed=1)
        assert_array_equal(tuned.fit.y, fit.update(bandwidth=0.6).y)
    density = rl.locpoly(rl.rnorm(200, seed=1), degree=0, bandwidth=1)
    assert rl.tune(density, bandwidth=[0.05, 0.4, 3], seed=1).best == {"bandwidth": 0.4}


@pytest.mark.parametrize("name", ["derivative", "density's slope"])
def test_a_derivative_has_nothing_to_be_compared_with(name):
    fit = OTHERS[name](X, Y)
    for use in (
        fit.residuals,
        lambda: rl.cv(fit),
        lambda: rl.cv(fit, loss="absolute"),
        lambda: rl.tune(fit, bandwidth=[1, 2]),
    ):
        with pytest.raises(ValueError, match=r"derivative.*drv=0"):
            use()
    with pytest.raises(ValueError, match="no response"):
        OTHERS["density"](X, Y).residuals()


@pytest.mark.parametrize("name", SMOOTHERS)
def test_rows_keep_their_labels_and_later_changes_do_not_reach_the_fit(name):
    data = pd.DataFrame({"dose": X, "effect": Y}, index=np.arange(80)[::-1] * 2)
    fit = SMOOTHERS[name](data["dose"], data["effect"])
    assert_allclose(fit.predict(data), fit.fitted())
    pd.testing.assert_series_equal(fit.fitted() + fit.residuals(), data["effect"])
    data.iloc[:] = 0.0
    for twin in (fit, pickle.loads(pickle.dumps(fit))):
        assert_array_equal(twin.update().y, fit.y)
        assert_array_equal(twin.predict(NEW), SMOOTHERS[name](X, Y).predict(NEW))


@pytest.mark.parametrize("name", SMOOTHERS)
@pytest.mark.parametrize("origin", [pd.Timestamp("2020-01-01"), pd.Timedelta(0)])
def test_dates_and_durations_are_days(name, origin):
    fit, plain = SMOOTHERS[name](origin + pd.to_timedelta(X, unit="D"), Y), SMOOTHERS[name](X, Y)
    assert_allclose(rl.boot(fit, 2, seed=1).t, rl.boot(plain, 2, seed=1).t, atol=1e-6)


def test_lowess_of_a_table_or_a_series_is_a_model_too():
    table = rl.lowess({"a": X, "b": Y, "unused": "confidential"})
    assert b"confidential" not in pickle.dumps(table)
    assert_array_equal(table.update(f=0.3).y, rl.lowess(X, Y, 0.3).y)
    assert_array_equal(rl.lowess(Y).update(f=0.3).fitted(), rl.lowess(range(1, 81), Y, 0.3).y)


def loess_of(**options):
    return rl.loess("y ~ x", {"x": X, "y": Y}, span=0.4, **options)


LINEAR = {
    **{name: lambda make=make: make(X, Y) for name, make in SMOOTHERS.items() if name != "lowess"},
    "sparse": lambda: rl.locpoly(X, Y, degree=2, bandwidth=0.04),
    "loess": loess_of,
    "weighted loess": lambda: loess_of(weights=np.arange(80) % 4),
    "direct loess": lambda: loess_of(surface="direct", weights=X),
    "robust loess": lambda: loess_of(family="symmetric"),
}


@pytest.mark.parametrize("name", LINEAR)
def test_the_weights_times_the_responses_are_the_fit(name):
    fit, points = LINEAR[name](), {"x": [*NEW, *X, np.nan, 50]}
    assert isinstance(fit, LinearSmoother)
    weights = fit.smoother_weights(fit.rows_of(points))
    assert_allclose(weights @ Y, fit.predict(points), 1e-6, 1e-9)


def test_lowess_is_no_linear_smoother():
    assert not isinstance(rl.lowess(X, Y), LinearSmoother)


def test_a_selected_bandwidth_is_held_once_it_is_tuned():
    given = rl.locpoly(X, Y, bandwidth=rl.dpill(X, Y))
    fit = replace(given.specification, bandwidth=RuppertSheatherWand()).fit(given.frame)
    assert_array_equal(fit.predict(NEW), given.predict(NEW))
    assert_array_equal(rl.boot(fit, 2, NEW, seed=1).t, rl.boot(given, 2, NEW, seed=1).t)
    assert rl.cv(fit, 2, seed=1).error == rl.cv(given, 2, seed=1).error
    rounded = rl.locpoly(X, Y, bandwidth=round(rl.dpill(X, Y), 3))
    assert rl.cv(fit, 2, seed=1).error != pytest.approx(rl.cv(rounded, 2, seed=1).error, rel=0.01)


@pytest.mark.parametrize(
    "smoother",
    [
        rl.lowess,
        rl.supsmu,
        rl.smooth_spline,
        rl.loess_smooth,
        lambda x, y: rl.ksmooth(x, y, bandwidth=9),
        lambda x, y: rl.locpoly(x, y, bandwidth=3),
    ],
)
def test_a_response_of_dates_gives_dates(smoother):
    x, start = np.arange(60.0), pd.Timestamp("2020-01-01")
    days = np.round(3 * x + 9 * np.sin(x))
    dated, plain = smoother(x, start + pd.to_timedelta(days, unit="D")), smoother(x, days)
    for part in (lambda fit: fit.tidy()["y"], lambda fit: fit.predict([7.5, 30])):
        assert_allclose((part(dated) - start) / pd.Timedelta(days=1), part(plain), atol=1e-4)
