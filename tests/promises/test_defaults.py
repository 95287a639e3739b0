"""Defaults that must not mislead, and refits that must be what refitting by hand gives."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import trapezoid

import rlocal as rl
from rlocal.bandwidths.sample_summary import SampleSummary
from rlocal.ports.stats.density_curve import finely_binned
from tests.promises.entries import table_of

CARS = rl.data("mtcars")


@pytest.mark.parametrize(
    "term", ["disp", "I(cyl > mean(cyl))", "I(carb > median(carb))", "I(hp / max(hp))", "scale(hp)"]
)
def test_a_refit_learns_whatever_a_term_learnt(term):
    fit = rl.knn(f"mpg ~ wt + {term}", CARS, 3, scale=False)
    b = rl.boot(fit, 30, seed=1)
    assert_allclose(
        b.t, [fit.update(data=CARS.iloc[rows]).predict(CARS) for rows in rl.boot_array(b, True)]
    )


def test_a_term_that_learns_does_not_make_a_rare_level_fatal():
    plain, scaled = (
        rl.naive_bayes(f"factor(am) ~ {x} + factor(carb)", CARS) for x in ("wt", "scale(wt)")
    )
    assert_allclose(*(rl.boot(fit, 20, seed=1).t for fit in (scaled, plain)), atol=1e-9)


def test_a_lost_group_costs_only_its_own_rows():
    with pytest.warns(UserWarning, match="could not be predicted"):
        found = rl.cv(rl.density("~ wt | carb", CARS, 0.3), method="loo")
    assert found.predictions.isna().tolist() == CARS["carb"].isin([6, 8]).tolist()


@pytest.mark.parametrize("degree", [1, 3])
@pytest.mark.filterwarnings("ignore::rlocal.DiffersFromRWarning")
def test_a_very_wide_kernel_gives_the_global_polynomial(degree):
    fit = rl.locpoly(CARS["wt"], CARS["mpg"], degree=degree, bandwidth=1000)
    assert_allclose(fit.y, np.polyval(np.polyfit(CARS["wt"], CARS["mpg"], degree), fit.x), 1e-3)


def test_tune_does_not_reward_a_setting_for_the_rows_that_it_loses():
    with pytest.warns(UserWarning, match="chosen among those that predict all 32"):
        assert rl.tune(rl.knn("mpg ~ wt", CARS, 3), radius=[0.01, 3], seed=1).best == {"radius": 3}


def test_rows_of_weight_zero_do_not_set_a_bandwidth():
    x = rl.rnorm(200, sd=np.repeat([1, 50], 100))
    with pytest.warns(rl.DiffersFromRWarning, match="weight 0"):
        assert rl.density(x, weights=np.repeat([0.01, 0], 100)).bw == rl.bw_nrd0(x[:100])


def test_each_weighted_group_has_area_one(iris):
    for fit in rl.density(
        "~ Sepal.Length | Species", iris, 0.3, weights=np.ones(150)
    ).groups.values():
        assert trapezoid(fit.y, fit.x) == pytest.approx(1, abs=0.005)


def test_a_second_statistic_that_is_no_variance_is_pointed_out():
    b = rl.boot(CARS[["mpg", "hp"]], lambda d, i: d.iloc[i].mean(), 199, seed=1)
    with pytest.warns(UserWarning, match="'hp' is taken as the variance of 'mpg'"):
        b.ci(0.8)


def test_which_value_of_a_flag_is_true_does_not_matter():
    data = table_of().eval("z = z > 0")
    assert_allclose(*(rl.knn("y ~ x + z + f", d).fitted() for d in (data, data.eval("z = ~z"))))


@pytest.mark.parametrize("function", [rl.kda, rl.bayes_knn])
def test_measurements_are_not_taken_for_classes(function):
    with pytest.raises(ValueError, match="'mpg' holds measurements"):
        function("mpg ~ wt", CARS)


def test_a_result_shares_its_labels_with_no_other(iris):
    rl.knn("Species ~ .", iris, 1).predict().cat.categories.name = "changed"
    assert rl.knn("Species ~ .", iris, 1).predict(type="prob").columns.name is None


def test_polars_keeps_its_time_zone():
    times = pd.Series(pd.date_range("2020-09-22", periods=3, tz="Asia/Tokyo"))
    data = pl.from_pandas(pd.DataFrame({"t": times, "x": [1, 2, 3]}))
    assert rl.knn("t ~ x", data, 1).predict().tolist() == times.tolist()


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov", "triangular"])
def test_the_curve_of_many_heavy_tailed_values_is_near_the_sum(kernel, rng):
    x = rng.standard_t(3, 200_000).round(1)
    with pytest.warns(rl.DiffersFromRWarning, match="exact values"):
        fit = rl.density(x, 0.05, kernel=kernel)
    assert finely_binned(fit.estimate, SampleSummary(x)) is not fit.estimate
    assert_allclose(
        fit.y, fit.predict(fit.x), 0, (1e-3 if kernel == "gaussian" else 1e-2) * fit.y.max()
    )


def test_loess_fits_a_logical_response_as_zeros_and_ones():
    data = pd.DataFrame({"x": np.arange(40.0), "y": np.arange(40) % 3 == 0})
    logical, numbers = (rl.loess("y ~ x", each) for each in (data, data.astype(float)))
    pd.testing.assert_series_equal(logical.fitted(), numbers.fitted())
    pd.testing.assert_series_equal(logical.predict(), numbers.predict())


FITS_TO_VECTORS = {
    "lowess": lambda x, d: rl.lowess(x, d.y),
    "ksmooth": lambda x, d: rl.ksmooth(x, d.y, "normal", 9),
    "locpoly": lambda x, d: rl.locpoly(x, d.y, bandwidth=9),
    "density": lambda x, _: rl.density(x),
    "bkde": lambda x, _: rl.bkde(x),
    "kde2d": lambda x, d: rl.kde2d(x, d.y),
}


@pytest.mark.parametrize("fit_to", FITS_TO_VECTORS.values(), ids=FITS_TO_VECTORS)
def test_a_fit_to_a_transformed_column_does_not_read_the_raw_one(fit_to):
    table = table_of()
    training, held_out = table[:40], table[40:]
    transformed = fit_to(np.exp(training.x), training)
    for new in (training, training[["x", "y"]], held_out, table):
        with pytest.raises(ValueError, match="may have been transformed"):
            transformed.predict(new)
    plain = fit_to(training.x, training)
    assert np.allclose(plain.predict(table)[:40], plain.predict())
    assert np.allclose(plain.predict(training), plain.predict())
    resample = np.array([3, 3, 0])
    assert np.allclose(
        plain.predict(training.iloc[resample]), np.asarray(plain.predict())[resample]
    )


def test_as_many_new_points_as_were_fitted_are_not_taken_for_the_raw_ones():
    table = table_of()
    fit = rl.kde2d(table.x, table.y)
    new = table[["x", "y"]][::-1].set_axis(table.index)
    assert np.allclose(fit.predict(new), np.asarray(fit.predict())[::-1])
