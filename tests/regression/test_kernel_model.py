from inspect import signature

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rlocal as rl
from rlocal.bandwidths.product_selectors import GivenBandwidths
from rlocal.bandwidths.variable_kernels import KernelTypes
from rlocal.frames.formula.frame import model_frame
from rlocal.models.protocols import LinearSmoother
from rlocal.regression.kernel_cv import RegressionCrossValidation
from rlocal.regression.kernel_model import FarFromData, ProductKernelRegression


@pytest.fixture
def table(rng):
    n = 150
    return pd.DataFrame({
        "f": rng.choice(list("uvw"), n), "a": rng.integers(20, size=n) / 4,
        "o": pd.Categorical(rng.choice([1, 2, 5], n), ordered=True),
        "b": rng.integers(12, size=n) / 3, "y": rng.normal(5, size=n),
    })  # fmt: skip


def fitted(formula, table, degree, bandwidths, **kernels):
    given = GivenBandwidths(np.array(bandwidths, float))
    return ProductKernelRegression(degree, KernelTypes(**kernels), given).fit(
        model_frame(formula, table)
    )


@pytest.mark.parametrize("degree", [0, 1])
@pytest.mark.parametrize("ckertype", ["gaussian", "epanechnikov", "uniform", "triangular"])
@pytest.mark.parametrize("bwtype", ["fixed", "generalized_nn", "adaptive_nn"])
@pytest.mark.parametrize("formula", ["y ~ a", "y ~ f + a + o + b"])
def test_the_smoother_weights_give_the_fit(table, degree, ckertype, bwtype, formula):
    h = 0.9 if bwtype == "fixed" else 4
    bandwidths = [h] if formula == "y ~ a" else [0.3, h, 0.4, h]
    model = fitted(formula, table, degree, bandwidths, ckertype=ckertype, bwtype=bwtype)
    rows = model.rows_of(table[:6].assign(a=[0, 1.1, 1.1, 4.75, 300, np.nan]))
    weights = model.smoother_weights(rows)
    assert isinstance(model, LinearSmoother)
    assert weights.shape == (6, len(table))
    assert_allclose(weights @ table["y"], model.predict_mean(rows), rtol=1e-7)
    assert np.isnan(weights[-1]).all()


@pytest.mark.parametrize("degree", [0, 1])
def test_the_smoother_weights_are_those_of_weighted_least_squares(table, degree):
    model, offsets = fitted("y ~ a", table, degree, [0.5]), table["a"].to_numpy() - 0.3
    design = np.vander(offsets, degree + 1, increasing=True)
    weighted = design.T * np.exp(-0.5 * (offsets / 0.5) ** 2)
    expected = np.linalg.solve(weighted @ design, weighted)[:1]
    assert_allclose(model.smoother_weights(model.rows_of({"a": [0.3]})), expected, atol=1e-14)


def test_a_specification_fits_without_the_port(table):
    specification = ProductKernelRegression(degree=1, bandwidth=RegressionCrossValidation("cv.aic"))
    model = specification.fit(model_frame("y ~ a", table))
    fit = rl.npreg("y ~ a", table, regtype="ll", bwmethod="cv.aic")
    assert fit.specification == specification
    assert_array_equal(model.predict(), fit.mean)
    assert_array_equal(model.tuned_specification.fit(model.frame).predict(), fit.mean)
    narrow = fitted("y ~ a", table, 0, [0.1])
    assert narrow.estimates(narrow.rows_of({"a": [1, 300]})).findings == (FarFromData(1),)


@pytest.mark.parametrize(
    ("choose", "fit", "formula"),
    [(rl.npregbw, rl.npreg, "mpg ~ wt"), (rl.npudensbw, rl.npudens, "~ wt")],
)
def test_cv_chooses_again_only_bandwidths_that_were_chosen_from_its_rows(choose, fit, formula):
    cars = rl.data("mtcars")
    bws = choose(formula, cars)

    def error(model):
        return rl.cv(model, 4, seed=1).error

    chosen_again, held = error(fit(formula, cars)), error(fit(formula, cars, bws.bw.round(3)))
    assert chosen_again != pytest.approx(held, rel=0.001)
    assert error(fit(bws)) == error(fit(bws, newdata=cars[:2])) == chosen_again
    assert error(fit(bws, cars)) == error(fit(formula, cars, bws)) == chosen_again
    assert error(fit(bws).update()) == error(fit(bws.update(bws=bws.bw))) == chosen_again
    elsewhere = choose(formula, cars[:16]).bw
    assert error(fit(formula, cars, elsewhere)) == pytest.approx(
        error(fit(formula, cars, elsewhere.round(3))), rel=0.001
    )


@pytest.mark.parametrize("fit", [rl.npreg, rl.npudens])
def test_a_fit_shows_the_defaults_of_the_options_that_it_passes_on(fit):
    slots = signature(fit).parameters
    assert slots["ckertype"].default == "gaussian"
    assert slots["bandwidth_compute"].default is None
