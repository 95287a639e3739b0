import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rlocal as rl
from tests.reference.cases import r_cases


@r_cases("loess", lambda case: "x" in case.expected)
def test_the_curve_and_its_plot(case):
    curve = case.run()
    case.check(x=curve.x, y=curve.y)
    pairs, options = case.arguments()
    ax = rl.scatter_smooth(*pairs, **options, xlab="Time")
    case.check(y=ax.lines[-1].get_ydata())
    assert ax.get_xlabel() == "Time"


@r_cases("loess", lambda case: case.name == "loess")
def test_the_surface_and_its_statistics(case):
    fit = case.run()
    x = fit.frame.to_pandas()
    found = fit.predict((x[:4].reset_index(drop=True) + x[4:8].to_numpy()) / 2, se=True)
    case.check(fitted=fit.fitted(), enp=fit.enp, s=fit.s, df=fit.df, **found)


def test_errors_need_no_memory_for_pairs_of_rows(rng):
    x = rng.uniform(size=20_000)
    fit = rl.loess("y ~ x", {"x": x, "y": x + rng.normal(size=x.size)})
    tracemalloc.start()
    errors = fit.predict(se=True)["se_fit"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e8
    weights = fit.smoother_weights(fit.rows_of({"x": x[:3]}))
    assert_allclose(errors[:3], fit.s * np.linalg.norm(weights, axis=1))
    with pytest.raises(ValueError, match="every pair of the 20,000 rows"):
        fit.update(statistics="exact")


@pytest.mark.parametrize("surface", ["interpolate", "direct"])
def test_ties_that_fill_a_neighbourhood_get_their_mean(rng, surface):
    d = pd.DataFrame({"x": np.r_[np.zeros(80), 1:21], "y": 5 + rng.normal(size=100)})
    with pytest.warns(rl.DiffersFromRWarning, match="without a row that has weight"):
        fit = rl.loess("y ~ x", d, degree=0, surface=surface)
    assert_allclose(fit.fitted()[0], d["y"][:80].mean())


def test_a_direct_fit_leaves_a_row_out_by_its_leverage():
    fit = rl.loess("dist ~ speed", rl.data("cars"), weights="speed", surface="direct")
    rest = 1 - fit.smoother_weights(fit.frame).diagonal()
    assert_allclose(fit.leave_one_out_residuals(), fit.residuals() / rest)


def test_what_cannot_be_local_is_refused():
    cars = rl.data("mtcars")
    with pytest.raises(ValueError, match="every predictor"):
        rl.loess("mpg ~ wt", cars, parametric=True)
    with pytest.raises(ValueError, match="'z' has one value in the middle"):
        rl.loess("mpg ~ wt + z", cars.assign(z=1.0 * (cars["carb"] > 6)))


def test_the_weights_give_the_fit_beside_a_far_outlier():
    cars = rl.data("mtcars")[["mpg", "wt", "qsec"]]
    cars.iloc[4, 2] = 3000  # which leaves the fits at the far vertices very ill-conditioned
    fit = rl.loess("mpg ~ wt + qsec", cars, span=0.9)
    assert_allclose(fit.smoother_weights(fit.frame) @ cars["mpg"], fit.fitted(), 1e-6)
