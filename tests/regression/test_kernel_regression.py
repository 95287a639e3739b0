import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

import rlocal as rl
from rlocal.regression.kernel_cv import RegressionCriterion


@pytest.fixture
def wave():
    rl.set_seed(1)
    x = rl.runif(100)
    return pd.DataFrame({"x": x, "y": 10 + np.sin(6 * x) + rl.rnorm(100, sd=0.2)})


@pytest.mark.parametrize("regtype", ["lc", "ll"])
def test_far_from_the_data_the_fit_is_the_nearest_responses(wave, regtype):
    fit = rl.npreg("y ~ x", wave, bws=0.05, regtype=regtype)
    with pytest.warns(rl.DiffersFromRWarning, match="underflow"):
        found = fit.predict({"x": [30, -1e6]}, se_fit=True)
    assert_allclose(found["fit"], wave["y"][[wave["x"].idxmax(), wave["x"].idxmin()]])
    assert np.isinf(found["se_fit"]).all()


def test_an_isolated_row_does_not_tie_the_bandwidth_to_the_responses_offset(wave):
    wave.loc[100] = [5, 10]
    with pytest.warns(rl.DiffersFromRWarning, match="underflow"):
        found = [rl.npregbw(formula, wave).bw[0] for formula in ("y ~ x", "I(y - 10) ~ x")]
    assert found[0] == pytest.approx(found[1], rel=1e-6)
    assert found[0] < 1.5 * rl.npregbw("y ~ x", wave[:100]).bw[0]


def test_a_lone_point_is_fitted_by_its_own_response(wave):
    wave.loc[100] = [50, 10]
    with pytest.warns(rl.DiffersFromRWarning, match="local slope"):
        assert rl.npreg("y ~ x", wave, bws=0.05, regtype="ll").mean[100] == 10


def test_a_collinear_regressor_does_not_turn_the_fit_to_noise(wave):
    with pytest.warns(rl.DiffersFromRWarning, match="local slope"):
        twice = rl.npreg("y ~ x + I(3 * x)", wave, bws=[0.1, 0.3], regtype="ll")
    assert_allclose(twice.mean, rl.npreg("y ~ x", wave, bws=0.1 / 2**0.5, regtype="ll").mean)


def test_the_search_leaves_a_poor_local_optimum():
    rl.set_seed(4)
    x = rl.runif(100)
    y = np.sin(80 * x) + 2 * x + rl.rnorm(100, sd=0.5)
    with pytest.warns(rl.DiffersFromRWarning, match=r"near h = 0\.1648"):
        found = rl.npregbw(xdat=x, ydat=y)
    assert (found.bw[0], found.fval) == pytest.approx((0.0089, 0.441), rel=0.01)


def test_standard_errors_survive_an_offset(wave):
    with pytest.warns(rl.DiffersFromRWarning, match="lost to rounding"):
        moved = rl.npreg("I(y + 1e9) ~ x", wave, bws=0.05, errors="asymptotic")
    assert_allclose(moved.merr, moved.update("y ~ x").merr, rtol=1e-5)
    robust = [rl.npreg(f, wave, bws=0.05).merr for f in ("I(y + 1e9) ~ x", "y ~ x")]
    assert_allclose(*robust, rtol=1e-5)


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + z"])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_search_ignores_units_offsets_and_row_order(wave, formula, unit, rng):
    wave["z"] = rng.normal(size=100)
    wave["y"] += wave["z"] ** 2 / 2
    moved = (wave.sample(frac=1, random_state=0) + 1000) * unit
    assert_allclose(rl.npregbw(formula, moved).bw / unit, rl.npregbw(formula, wave).bw, rtol=1e-4)


def test_an_irrelevant_regressor_is_smoothed_out(wave):
    balanced = pd.concat(
        [wave.assign(f=level, z=z) for level, z in zip("abab", [0, 0, 1, 1], strict=True)]
    )
    text = rl.npregbw("y ~ f + z", balanced).summary().as_text()
    assert "f is smoothed out" in text
    assert "z is smoothed out" in text


def test_close_ordered_levels_are_ranked(wave):
    ranks = np.arange(100) % 3
    wave["o"] = pd.Categorical(np.array([0.1, 0.2, 0.5])[ranks], ordered=True)
    with pytest.warns(rl.DiffersFromRWarning, match="ranks"):
        fit = rl.npreg("y ~ o", wave, bws=0.3)
    assert_allclose(fit.mean, rl.npreg("y ~ ordered(r)", wave.assign(r=ranks), bws=0.3).mean)


def test_two_levels_give_the_probability_of_the_second(wave):
    wave["side"] = np.where(wave["y"] > 10, "up", "down")
    with pytest.warns(rl.DiffersFromRWarning, match="second level, 'up'"):
        fit = rl.npreg("side ~ x", wave, bws=0.1)
    assert_allclose(fit.mean, rl.npreg("I(y > 10) ~ x", wave, bws=0.1).mean)


def test_every_form_of_the_call_agrees(wave):
    bws, new = rl.npregbw("y ~ x", wave, regtype="ll"), pd.DataFrame({"x": [0.2, 0.7]})
    expected = rl.npreg(bws).predict(new)
    for fit in (
        rl.npreg(bws, newdata=new),
        rl.npreg(bws=bws, exdat=new),
        rl.npreg("y ~ x", wave, bws, exdat=new),
        rl.npreg("y ~ x", wave, {"x": bws.bw[0]}, exdat=new, regtype="ll"),
        rl.npreg(txdat=wave["x"].to_numpy(), tydat=wave["y"], exdat=[0.2, 0.7], regtype="ll"),
        rl.npreg(rl.npregbw(wave[["x"]], wave["y"], regtype="ll"), newdata=new),
        rl.npreg("y ~ x", wave, exdat=new).update(regtype="ll"),
    ):
        assert_array_equal(fit.mean, expected)
        assert_allclose(fit.residuals(), wave["y"] - rl.npreg(bws).mean)


def test_a_line_is_reproduced_and_a_constant_is_no_trouble(wave):
    assert_allclose(rl.npreg("I(2 * x) ~ x", wave, regtype="ll").mean, 2 * wave["x"], atol=1e-12)
    assert_array_equal(rl.npreg("y ~ x", wave.assign(y=3)).mean, 3)


def test_a_line_is_extended_exactly_where_np_has_only_noise():
    fit = rl.npreg("I(10 * x) ~ x", {"x": np.linspace(0, 1, 11)}, bws=0.1, regtype="ll")
    with pytest.warns(rl.DiffersFromRWarning, match="local slope"):
        assert_allclose(fit.predict([3, 3.5, 4]), [30, 35, 40])


@pytest.mark.parametrize("ckertype", ["epanechnikov", "uniform", "triangular"])
@pytest.mark.parametrize("regtype", ["lc", "ll"])
def test_an_empty_window_gets_the_nearest_responses_and_no_zero(wave, ckertype, regtype):
    fit = rl.npreg("y ~ x", wave, bws=0.1, ckertype=ckertype, regtype=regtype)
    with pytest.warns(rl.DiffersFromRWarning, match="returns 0"):
        found = fit.predict({"x": [3, -1e6]}, se_fit=True)
    assert_allclose(found["fit"], wave["y"][[wave["x"].idxmax(), wave["x"].idxmin()]])
    assert np.isinf(found["se_fit"]).all()


@pytest.mark.parametrize("regtype", ["lc", "ll"])
def test_the_triangular_kernel_follows_its_definition(wave, regtype):
    x, y = wave["x"].to_numpy(), wave["y"].to_numpy()

    def slow(at):
        weights = np.maximum(1 - abs(x - at) / 0.15, 0)
        return np.polyfit(x - at, y, regtype == "ll", w=weights**0.5)

    points = np.array([0.1, 0.45, 0.8])
    fit = rl.npreg("y ~ x", wave, 0.15, exdat=points, ckertype="triangular", regtype=regtype)
    assert_allclose(fit.mean, [slow(at)[-1] for at in points])
    slopes = [
        slow(at)[0] if regtype == "ll" else (slow(at + 1e-6) - slow(at - 1e-6))[0] / 2e-6
        for at in points
    ]
    assert_allclose(fit.grad[:, 0], slopes, rtol=1e-6)


@pytest.mark.parametrize("ckertype", ["gaussian", "epanechnikov", "uniform", "triangular"])
@pytest.mark.parametrize("regtype", ["lc", "ll"])
@pytest.mark.slow
def test_many_rows_agree_with_the_exact_sums(ckertype, regtype, rng):
    x = rng.uniform(size=70_000)
    table = pd.DataFrame({"x": x, "y": np.sin(6 * x) + rng.normal(0, 0.3, x.size)})
    fit = rl.npreg("y ~ x", table, regtype=regtype, ckertype=ckertype)
    few = fit.predict(table[:50], se_fit=True)  # too few for the linear-time sums
    assert_allclose(fit.mean[:50], few["fit"], atol=1e-9)
    assert_allclose(fit.merr[:50], few["se_fit"], rtol=1e-6)
    assert all(fit.bws.update(bws=fit.bw * factor).fval > fit.bws.fval for factor in (0.7, 1.4))


def test_fine_structure_is_found_among_many_rows(rng):
    x = rng.uniform(size=70_000)
    y = 3 * x + np.sin(3000 * x) / 2 + rng.normal(0, 0.5, x.size)
    with pytest.warns(rl.DiffersFromRWarning, match="local optimum"):
        assert rl.npregbw(xdat=x, ydat=y).bw[0] < 3e-4


@pytest.mark.filterwarnings("ignore::rlocal.DiffersFromRWarning")
@pytest.mark.parametrize("seed", [69, 176, 260, 312])
def test_one_isolated_row_does_not_force_a_straight_line(seed):
    rl.set_seed(seed)
    x = rl.rlnorm(50)
    y = np.sin(x) + rl.rnorm(50, sd=0.5)
    fit = rl.npreg(rl.npregbw(xdat=x, ydat=y, regtype="ll"))
    line = np.polyval(np.polyfit(x, y, 1), x)
    assert np.mean((fit.mean - np.sin(x)) ** 2) < np.mean((line - np.sin(x)) ** 2) / 2


def test_a_factors_gradient_has_the_error_of_a_difference(penguins):
    fit = rl.npreg("body_mass_g ~ sex", penguins, bws=0, exdat={"sex": ["female", "male"]})
    assert fit.gerr[:, 0].tolist() == pytest.approx([0, np.hypot(*fit.merr)])
    fit = fit.update(errors="asymptotic")
    with pytest.warns(rl.DiffersFromRWarning, match="standard error of 0"):
        assert fit.gerr[:, 0].tolist() == pytest.approx([0, np.hypot(*fit.merr)])
    assert fit.grad[:, 0].tolist() == pytest.approx([0, np.diff(fit.mean)[0]])


@pytest.mark.parametrize("bwtype", ["generalized_nn", "adaptive_nn"])
def test_nearest_neighbour_errors_do_not_depend_on_the_first_row(wave, bwtype):
    with pytest.warns(rl.DiffersFromRWarning, match="first row's bandwidth"):
        forwards, backwards = (
            rl.npreg("y ~ x", d, 9, bwtype=bwtype, errors="asymptotic").merr
            for d in (wave, wave[::-1])
        )
    assert_allclose(forwards, backwards[::-1])


def test_each_left_out_line_uses_its_own_nearest_neighbour_bandwidth(wave):
    with pytest.warns(rl.DiffersFromRWarning, match="depends on their order"):
        found = rl.npregbw("y ~ x", wave, "ll", bwtype="generalized_nn")
    (x, y), errors = wave.to_numpy().T, []
    for at, response in zip(x, y, strict=True):
        h = np.sort(abs(x - at))[int(found.bw[0])]
        errors.append(
            response - np.polyfit(x - at, y, 1, w=np.exp(-(((x - at) / h) ** 2) / 4) * (x != at))[1]
        )
    assert found.fval == pytest.approx(np.mean(np.square(errors)))


def test_a_long_search_shows_its_progress_and_can_be_interrupted(wave, monkeypatch, capsys):
    monkeypatch.setattr("rlocal._support.progress._PATIENCE", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    rl.npregbw("y ~ x + I(x > 0.5)", wave)
    assert "Choosing bandwidths" in capsys.readouterr().err

    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(RegressionCriterion, "with_gradient", interrupt)
    with threadpool_limits(2):
        before = threadpool_info()
        with pytest.raises(KeyboardInterrupt):
            rl.npregbw("y ~ x + I(x > 0.5)", wave)
        assert threadpool_info() == before


def test_slopes_that_are_lost_to_rounding_are_reported_only_if_they_matter():
    x = np.arange(60.0)
    series = rl.npregbw(xdat=x, ydat=np.cumsum(np.cumsum(np.sin(x / 3))), regtype="ll")
    assert series.bw[0] < 0.25  # so each end's second neighbour has a weight under 1e-10
    assert not series.departures


def test_a_series_that_its_neighbours_predict_best_is_not_smoothed_flat():
    x = np.arange(70.0)
    y = np.sin(x / 1.4) + np.sin(x / 25) / 3
    with pytest.warns(rl.DiffersFromRWarning, match="local optimum"):
        found = rl.npregbw(xdat=x, ydat=y)
    beside = np.r_[y[1], (y[:-2] + y[2:]) / 2, y[-2]]
    assert found.fval == pytest.approx(np.mean((y - beside) ** 2))


def test_the_asymptotic_error_does_not_overflow_among_many_regressors(rng):
    x = rng.normal(size=(20, 1700))
    fit = rl.npreg(bws=[30] * 1700, txdat=x, tydat=x[:, 0], exdat=x[:1], errors="asymptotic")
    assert not np.isnan(fit.merr).any()
