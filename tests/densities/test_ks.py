import numpy as np
import pytest
from numpy.testing import assert_allclose

import rlocal as rl
from rlocal.bandwidths.matrices import MATRIX_SELECTORS
from tests.comparison.matrices import exact_density
from tests.reference.cases import r_cases

CARS, FAITHFUL, IRIS = map(rl.data, ("cars", "faithful", "iris"))


@r_cases("ks", lambda case: case.name not in ("kde", "kda"))
def test_values_are_rs(case):
    result = case.run()
    case.check(**(result if isinstance(result, dict) else {"value": result}))


@r_cases("ks", lambda case: case.name == "kde")
def test_kde_is_rs(case):
    fit = case.run()
    if not fit.gridded:
        return case.check(estimate=fit.estimate)
    case.check(estimate=fit.estimate.ravel("F")[::97], atol=1e-13 * fit.estimate.max())
    case.check(eval_points=np.hstack(fit.eval_points), atol=1e-15)
    case.check(H=fit.H, cont=fit.cont)


@r_cases("ks", lambda case: case.name == "kda")
def test_kda_is_rs(case):
    fit = case.run()
    case.check_labels(x_group_estimate=fit.x_group_estimate)
    case.check(prior_prob=fit.prior_prob, H=[*fit.H.values()])


def test_a_matrix_that_the_order_of_columns_spoils_is_corrected():
    with pytest.warns(rl.DiffersFromRWarning, match="order of the columns"):
        H = rl.Hpi(FAITHFUL)
    assert_allclose(H, rl.density("~ .", FAITHFUL, bw="Hpi").H, 1e-6)


@pytest.mark.parametrize("d", [1, 2, 3])
def test_a_grid_that_outliers_coarsen_is_exact_and_gains_nodes(d):
    x = np.random.default_rng(1).normal(size=(200, d))
    x[0] = 2000
    with pytest.warns(rl.DiffersFromRWarning, match="bins the data") as raised:
        fit = rl.kde(x, np.eye(d) / 4, binned=True)
    assert len(raised) == 1
    top = fit.tidy().nlargest(50, "estimate").to_numpy()
    assert_allclose(top[:, -1], exact_density(x, fit.H, top[:, :-1]), 1e-5)
    assert top[0, -1] > 0.8 * exact_density(x, fit.H, x).max()
    assert_allclose(fit.predict(), exact_density(x, fit.H, x), 1e-5)


@pytest.mark.parametrize("d", [2, 3])
def test_a_displaced_grid_is_corrected(d):
    rng = np.random.default_rng(1)
    x, w = rng.normal(size=(40, d)) @ np.triu(np.ones((d, d))), rng.exponential(size=40)
    with pytest.warns(rl.DiffersFromRWarning, match="bins the data"):
        fit = rl.kde(x, rl.Hns(x), gridsize=20, binned=True, w=w)
    table = fit.tidy().to_numpy()
    exact = exact_density(x, fit.H, table[:, :-1], w)
    assert_allclose(table[:, -1], exact, 0, 0.003 * exact.max())


def test_smoothed_cross_validation_is_corrected_where_bins_spoil_it():
    x = rl.data("quakes")[["lat", "long"]].to_numpy()
    with pytest.warns(rl.DiffersFromRWarning, match="off by 33%.*bins the data"):
        assert_allclose(rl.Hscv(x), MATRIX_SELECTORS["Hscv"].select(x).bandwidths)


def test_least_squares_gives_way_where_ties_leave_no_minimum():
    x = np.random.default_rng(1).normal(size=(80, 2)).round()
    with pytest.warns(rl.DiffersFromRWarning, match="no minimum"):
        assert_allclose(rl.Hlscv(x), MATRIX_SELECTORS["Hscv"].select(x).bandwidths)


def test_kde_is_the_one_kernel_density():
    fit = rl.kde(CARS)
    same = rl.density("~ speed + dist", CARS, bw=fit.H)
    assert_allclose(fit.sample(5, seed=1), same.sample(5, seed=1))
    limits = ["corrected", "lower", "upper"]
    assert_allclose(fit.bands(CARS[:3])[limits], same.bands(CARS[:3])[limits])
    assert fit.hdr(0.5) == same.hdr(0.5)
    assert_allclose(fit.predict(x=[60, 300]), exact_density(CARS, fit.H, [[60, 300]]))
    assert {text.get_text() for text in fit.plot(cont=[50, 90]).texts} == {"50%", "90%"}


def test_kda_takes_matrices_in_either_form():
    formula = "Species ~ Sepal.Length + Sepal.Width"
    chosen = rl.kda(formula, IRIS, bw="Hpi")
    setosa = IRIS.iloc[:50, :2].to_numpy()
    assert_allclose(chosen.H["setosa"], MATRIX_SELECTORS["Hpi"].select(setosa).bandwidths)
    expected = chosen.predict(type="prob")
    assert_allclose(rl.kda(formula, IRIS, bw=chosen.H).predict(type="prob"), expected)
    of_arrays = rl.kda(IRIS.iloc[:, :2].to_numpy(), IRIS["Species"], Hs=[*chosen.H.values()])
    assert_allclose(of_arrays.predict(x=setosa, type="prob"), expected[:50])
    assert_allclose(rl.kda(formula, IRIS, bw=chosen.H["setosa"]).H["virginica"], chosen.H["setosa"])
    assert "virginica: Sepal.Width" in repr(chosen)


ERRORS = {
    "singular": lambda: rl.kde(CARS, np.ones((2, 2))),
    "not symmetric": lambda: rl.kde(CARS, [[1, 0.5], [0, 1]]),
    "'speed', 'twice' are collinear": lambda: rl.Hpi(CARS.assign(twice=2 * CARS["speed"])),
    "7 variables": lambda: rl.kde(rl.data("mtcars").iloc[:, :7]),
    "is constant": lambda: rl.Hscv(CARS.assign(one=1)),
    "Use hpi": lambda: rl.Hpi(CARS["dist"]),
    "missing value": lambda: rl.Hns(rl.data("airquality")),
    "nstage=1": lambda: rl.Hpi(IRIS.iloc[:, :3], nstage=1),
    "Give 3 matrices": lambda: rl.kda(IRIS.iloc[:, :2], IRIS["Species"], np.eye(2)),
    "Give xmin below": lambda: rl.kde(CARS["dist"], xmin=500),
    "from 0 to 100": lambda: rl.contourLevels(rl.kde(CARS), cont=150),
}


@pytest.mark.parametrize("message", ERRORS)
def test_errors(message):
    with pytest.raises(ValueError, match=message):
        ERRORS[message]()


def test_a_grid_just_within_5_percent_of_the_peak_is_kept():
    x = rl.rmvnorm_mixt(1000, seed=8192)
    fit = rl.kde(x, binned=True)
    exact = fit.density.predict(fit.tidy().iloc[:, :2])
    assert not fit.departures
    assert 0.045 < abs(fit.estimate.ravel() - exact).max() / exact.max() < 0.05


def test_hlscv_warns_where_rs_simplex_degenerates():
    x = np.random.default_rng(1).normal(size=(38, 2))
    x[:2] *= 100
    with pytest.warns(rl.DiffersFromRWarning, match="stops early"):
        rl.Hlscv(x)
