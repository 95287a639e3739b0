import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rlocal as rl


@pytest.fixture
def wave(rng):
    x = rng.uniform(size=90)
    y = np.sin(6 * x) + rng.normal(size=x.size) * (0.1 + 0.5 * x)
    return pd.DataFrame({"x": x, "g": rng.choice(["u", "v"], x.size), "y": y})


def noise(hat, y, distances, allowed):
    """The v_i, by their definition."""
    residuals, rest = y - hat @ y, 1 - hat.diagonal()
    lengths = ((np.eye(y.size) - hat) ** 2).sum(axis=1)
    squares = residuals**2 / np.maximum(rest**2, lengths / allowed)
    return squares[np.argsort(distances)[:, :30]].mean(axis=1)


def weights_of(compute, y):
    """Those of anything that is linear in y."""
    return np.column_stack([compute(unit) for unit in np.eye(y.size)])


@pytest.mark.parametrize("regtype", ["lc", "ll"])
@pytest.mark.parametrize(
    "options",
    [
        {"bws": 0.07},
        {"bws": 0.08, "ckertype": "epanechnikov"},
        {"bws": 12, "bwtype": "generalized_nn"},
        {"bws": 12, "bwtype": "adaptive_nn"},
    ],
    ids=str,
)
def test_errors_follow_the_definition(wave, regtype, options):
    wave = wave[:45]
    x, y = wave["x"].to_numpy(), wave["y"].to_numpy()
    fit = rl.npreg("y ~ x", wave, regtype=regtype, **options)
    hat = fit.smoother_weights(fit.frame)
    v = noise(hat, y, abs(x[:, None] - x), allowed=2)
    assert_allclose(fit.merr, np.sqrt(hat**2 @ v), rtol=1e-7)

    def slopes(unit):
        refit = fit.tuned_specification.fit(fit.frame.with_response(unit))
        return refit.predict_gradient(fit.frame, 0)

    assert_allclose(fit.gerr[:, 0], np.sqrt(weights_of(slopes, y) ** 2 @ v), rtol=1e-5)


def test_a_factors_gradient_allows_for_the_rows_that_its_two_fits_share(wave):
    fit = rl.npreg("y ~ g + x", wave, [0.3, 0.1], regtype="ll")
    x, y, is_v = wave["x"].to_numpy(), wave["y"].to_numpy(), (wave["g"] == "v").to_numpy()
    distances = ((x[:, None] - x) / 0.1) ** 2 + (is_v[:, None] != is_v) / 0.3**2
    hat, base = (fit.smoother_weights(fit.rows_of(d)) for d in (wave, wave.assign(g="u")))
    v = noise(hat, y, distances, allowed=1)
    assert_allclose(fit.merr, np.sqrt(hat**2 @ v))
    assert_allclose(fit.gerr[:, 0], np.sqrt((hat - base) ** 2 @ v), atol=1e-12)


def test_a_straight_lines_slope_has_about_the_error_of_least_squares():
    cars = rl.data("mtcars")
    fit = rl.npreg("mpg ~ drat", cars, regtype="ll")
    assert_allclose(fit.gerr, np.sqrt(rl.lm("mpg ~ drat", cars).vcov().iloc[1, 1]), rtol=0.1)
    assert "robust" in str(fit.summary())
    assert "asymptotic" in str(fit.update(errors="asymptotic").summary())


@pytest.mark.filterwarnings("ignore::rlocal.DiffersFromRWarning")
@pytest.mark.slow
def test_the_slope_of_a_line_is_covered(rng):
    covered = []
    for _ in range(100):
        x = rng.uniform(size=100)
        d = {"x": x, "y": 2 * x + rng.normal(0, 0.3, x.size)}
        fit = rl.npreg("y ~ x", d, regtype="ll", exdat={"x": np.linspace(0.1, 0.9, 9)})
        covered.append(abs(fit.grad - 2) <= 1.96 * fit.gerr)
    assert 0.88 < np.mean(covered) < 0.99


def test_an_isolated_row_does_not_swamp_its_neighbours_errors(wave):
    wave = pd.concat([wave, pd.DataFrame({"x": [1.5, 1.5001, 2], "y": [0, 1, 0]})])
    with pytest.warns(rl.DiffersFromRWarning, match="hardly determine"):
        fit = rl.npreg("y ~ x", wave, 0.05, regtype="ll", exdat={"x": [0.9, 2.3]})
    assert fit.merr[0] < 0.4


def test_memory_is_linear(rng):
    d = {"x": rng.uniform(size=6000), "g": rng.choice(["u", "v"], 6000), "y": rng.normal(size=6000)}
    fit = rl.npreg("y ~ x + g", d, [0.02, 0.2], exdat=pd.DataFrame(d)[:2000])
    tracemalloc.start()
    assert np.isfinite(fit.gerr).all()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.5 * 8 * 6000**2


CURVES = {
    "box": lambda x, y: rl.ksmooth(x, y, bandwidth=0.3),
    "normal": lambda x, y: rl.ksmooth(x, y, "normal", 0.2),
    "locpoly": lambda x, y: rl.locpoly(x, y, bandwidth=0.1),
    "lowess": lambda x, y: rl.lowess(x, y, 0.4, iter=0, delta=0),
}


@pytest.mark.parametrize("name", CURVES)
def test_a_curves_errors_follow_the_definition(wave, name):
    x, y = wave["x"].to_numpy()[:45], wave["y"].to_numpy()[:45]
    fit = CURVES[name](x, y)

    def at_rows(specification):
        refit = lambda unit: specification.fit(fit.frame.with_response(unit))  # noqa: E731
        return weights_of(lambda unit: refit(unit).predict_mean(fit.frame), y)

    hat = at_rows(fit.specification)
    v = noise(hat, y, abs(x[:, None] - x), allowed=2)
    assert_allclose(fit.predict(se=True)["se_fit"], np.sqrt(hat**2 @ v), rtol=1e-4)
    if name == "locpoly":
        slope = fit.update(drv=1, degree=1)
        expected = np.sqrt(at_rows(slope.specification) ** 2 @ v)
        assert_allclose(slope.predict(se=True)["se_fit"], expected, rtol=1e-4)


def test_an_outlier_does_not_inflate_the_errors_of_lowess(wave):
    clean = rl.lowess(wave["x"], wave["y"], 0.4)
    spoilt = clean.update(y=wave["y"].mask(wave.index == 0, 1000))
    assert_allclose(*(fit.predict(se=True)["se_fit"] for fit in (spoilt, clean)), rtol=0.3)


@pytest.mark.parametrize("name", [*CURVES, "npreg", "loess"])
def test_se_and_se_fit_mean_the_same(wave, name):
    fit = CURVES[name](wave["x"], wave["y"]) if name in CURVES else getattr(rl, name)("y ~ x", wave)
    new = pd.DataFrame({"x": [0.3, np.nan, 0.6]}, list("abc"))
    table = fit.predict(new, se=True)
    assert table.equals(fit.predict(new, se_fit=True))
    assert table["fit"].equals(fit.predict(new))
    assert table["se_fit"].isna().to_dict() == {"a": False, "b": True, "c": False}


def test_an_unknown_method_is_refused(wave):
    with pytest.raises(ValueError, match="errors='HC1'"):
        rl.npreg("y ~ x", wave, errors="HC1")
