"""Conditional densities, distributions and quantiles: their definitions, searches and use."""

import pickle
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

import rlocal as rl
from benchmarks.coverage.conditional import coverage
from rlocal.bandwidths import conditional_data
from rlocal.densities import conditional_panels
from tests.comparison import conditional as literal
from tests.promises.entries import table_of

BWS = [0.3, 0.4, 0.2]


@pytest.fixture
def d():
    return table_of(n=80)


def test_the_density_integrates_to_the_distribution_whose_inverse_is_the_quantile(d):
    y = np.linspace(-6, 6, 4001)
    new = pd.DataFrame({"y": y, "x": 0.5, "f": "v"})
    density = rl.npcdens("y ~ x + f", d, BWS).predict(new).to_numpy()
    distribution = rl.npcdist("y ~ x + f", d, BWS)
    assert_allclose((density.cumsum() - density / 2) * 0.003, distribution.predict(new), atol=1e-5)
    quantiles = distribution.quantiles(d[["x", "f"]], [0.2, 0.5, 0.7])
    for tau, values in quantiles.items():
        is_inside = (values > d["y"].min()) & (values < d["y"].max())
        assert_allclose(distribution.predict(d.assign(y=values))[is_inside], tau, 1e-8)
        assert_allclose(rl.npqreg("y ~ x + f", d, BWS, tau=tau).quantile, values)


def test_a_quantile_is_found_across_a_gap():
    d = pd.DataFrame({"x": np.zeros(4), "y": [0, 1, 1000, 1001]})
    found = rl.npqreg("y ~ x", d, [0.01, 1]).quantiles({"x": [0]}, [0, 0.375, 0.5, 0.625, 1])
    assert_allclose(found.iloc[0, [0, 1, 3, 4]], [0, 1, 1000, 1001], atol=1e-6)
    assert 1 < found.iloc[0, 2] < 1000


@pytest.mark.parametrize("name", ["npcdensbw", "npcdistbw"])
@pytest.mark.parametrize("formula", ["y ~ x + f", "cbind(y, ordered(g)) ~ f + round(x)"])
def test_the_criteria_have_the_right_gradients(name, formula, d):
    bws = getattr(rl, name)(formula, d, bwmethod="normal-reference")
    criterion, at = bws.criterion, np.linspace(0.7, 2, bws.bw.size)
    value, gradient = criterion.with_gradient(at)
    steps = 1e-5 * np.eye(at.size)
    assert_allclose(value, criterion(at), 1e-9)
    differences = [(criterion(at + step) - criterion(at - step)) / 2e-5 for step in steps]
    assert_allclose(gradient, differences, 1e-4, 1e-9)


def test_the_series_gives_the_same_criterion(monkeypatch):
    d = table_of(n=1200, step=2.0**-11)
    options = {"bws": [0.2, 0.3], "bandwidth_compute": False, "ngrid": 10}
    listed = rl.npcdistbw("y ~ x", d, **options).fval
    monkeypatch.setattr(conditional_data, "_MOST_LISTED", 0)
    assert_allclose(rl.npcdistbw("y ~ x", d, **options).fval, listed, 1e-8)
    with np.errstate(divide="ignore"):
        expected = literal.squared_error(d[["x"]], d["y"].to_numpy(), [0.2, 0.3], 10)
    assert_allclose(listed, expected)


def test_panels_give_the_direct_sums(monkeypatch):
    d = table_of(n=600)
    d.loc[0, "y"] = 50
    fit, probs = rl.npcdist("y ~ x + f", d, BWS), [0, 0.01, 0.5, 0.9, 1]
    direct = fit.predict(d), fit.quantiles(d, probs)
    monkeypatch.setattr(conditional_panels, "FEWEST_PAIRS", 0)
    tabulated = fit.predict(d), fit.quantiles(d, probs)
    assert not direct[0].equals(tabulated[0])
    assert not direct[1].equals(tabulated[1])
    for ours, theirs in zip(tabulated, direct, strict=True):
        assert_allclose(ours, theirs, 0, 1e-6)


def test_wang_and_van_ryzins_kernel_is_summed_rightly():
    d = pd.DataFrame({"k": pd.Categorical([3], range(7), ordered=True)})
    with pytest.warns(rl.DiffersFromRWarning, match="distribution function can fall"):
        fit = rl.npudist("~ k", d, [0.4], okertype="wangvanryzin")
    levels = {"k": range(7)}
    masses = rl.npudens("~ k", d, [0.4], okertype="wangvanryzin").predict(levels)
    assert_allclose(np.diff(fit.predict(levels)), masses[1:])


@pytest.mark.parametrize("choose", [rl.npcdensbw, rl.npcdistbw])
def test_copies_of_rows_have_no_say(choose, d):
    resample = d.iloc[np.random.default_rng(0).integers(80, size=80)]
    with pytest.warns(rl.DiffersFromRWarning, match="repeat another exactly"):
        found = choose("y ~ x", resample)
    assert_allclose(found.bw, choose("y ~ x", resample.drop_duplicates()).bw, 1e-3)


def test_ties_do_not_collapse_a_bandwidth(d, faithful):
    with pytest.warns(rl.DiffersFromRWarning, match="spike on each tied value of 'y'"):
        assert rl.npcdensbw("y ~ x", d.assign(y=d["y"].round())).ybw >= 0.5
    with pytest.warns(rl.DiffersFromRWarning, match="spike on each tied value of 'waiting'"):
        assert rl.npudistbw("~ eruptions + waiting", faithful).bw[1] >= 0.5


def test_a_nearly_determined_response_gets_a_fine_bandwidth(d):
    d["y"] = 1000 * d["f"].cat.codes.astype(float) + d["z"]
    assert 0.2 < rl.npcdensbw("y ~ f", d).ybw[0] < 1


def test_far_from_the_data_the_nearest_row_decides(d):
    nearest = d["y"][d["x"].idxmax()]
    with pytest.warns(rl.DiffersFromRWarning, match="At 1 row, far from all the data"):
        fit = rl.npcdist("y ~ x", d, [0.3, 0.1], newdata={"x": [500], "y": [nearest + 0.3]})
    assert_allclose(fit.condist, norm.cdf(1))
    assert fit.conderr == np.inf


@pytest.mark.parametrize("function", [rl.npcdens, rl.npcdist, rl.npqreg])
def test_they_are_models(function, d):
    fit = function("I(2 * y) ~ x + f", d, nmulti=1)
    new = d[:4].assign(x=[0, np.nan, 1, -1]).set_axis(list("abcd"))
    predicted = fit.predict(new, se_fit=True)
    assert predicted.isna().any(axis=1).to_dict() == {"a": 0, "b": 1, "c": 0, "d": 0}
    assert fit.predict(new[:0], se=True).empty
    assert pickle.loads(pickle.dumps(fit)).predict(new).equals(fit.predict(new))
    assert_allclose(fit.update(newdata=new).fitted(), predicted["fit"])
    resampled = rl.boot(fit, 3, d[:4], seed=1)
    rows = np.repeat(range(80), rl.boot_array(resampled)[0])
    refit = function("I(2 * y) ~ x + f", d.iloc[rows], fit.bws.bw)
    assert_allclose(resampled.t[0], refit.predict(d[:4]))


def test_cross_validation_uses_the_log_score_and_the_pinball_loss(d):
    folds = np.arange(80) % 2
    halves = [(d[folds != j], d[folds == j]) for j in (0, 1)]
    logs = [np.log(rl.npcdens("y ~ x + f", a, BWS).predict(b)) for a, b in halves]
    for fit in (rl.npcdens("y ~ x + f", d, BWS), rl.npcdist("y ~ x + f", d, BWS)):
        assert_allclose(rl.cv(fit, folds=folds).error, -np.mean(logs))
    r = np.array([b["y"] - rl.npqreg("y ~ x + f", a, BWS, tau=0.8).predict(b) for a, b in halves])
    fit = rl.npqreg("y ~ x + f", d, BWS, tau=0.8)
    assert_allclose(rl.cv(fit, folds=folds).error, np.mean(r * (0.8 - (r < 0))))


def test_bandwidths_from_the_same_rows_are_chosen_again_in_each_fold(d):
    bws, folds = rl.npcdensbw("y ~ x", d, nmulti=1), np.arange(80) % 2
    passed = rl.npcdens(bws=bws, txdat=d[["x"]], tydat=d["y"])
    assert_allclose(rl.cv(passed, folds=folds).error, rl.cv(rl.npcdens(bws), folds=folds).error)


@pytest.mark.slow
def test_the_errors_cover_the_smoothed_functions():
    assert (coverage(200, 60) > 0.85).all()


def test_the_plots_draw_the_estimates(d):
    fit = rl.npqreg("y ~ x", d, [0.3, 0.4], tau=0.9)
    x, line = fit.plot().lines[0].get_data()
    assert_allclose(line, fit.predict({"x": x}))
    fit = rl.npcdens("y ~ x + f", d, BWS)
    y, curve = fit.plot(which="f", at=["w"]).lines[0].get_data()
    assert_allclose(curve, fit.predict({"y": y, "x": d["x"].median(), "f": "w"}))
    assert len(fit.plot(kind="fan")) == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: rl.npcdist("g ~ x", d), "'g' is an unordered factor"),
        (lambda d: rl.npudist("~ x + f", d), "'f' is an unordered factor"),
        (lambda d: rl.npqreg("ordered(g) ~ x", d, [0.1, 1]), "one numeric response"),
        (lambda d: rl.npqreg("y ~ x", d, tau=[0.1, 0.9]), r"quantiles\(probs=\)"),
        (lambda d: rl.npcdensbw("y ~ x", d, bwmethod="cv.ls"), "cv.ls"),
        (lambda d: rl.npcdens("y ~ x", d, bwtype="adaptive_nn"), "adaptive_nn"),
        (lambda d: rl.npcdens("y ~ x", d, [1, 1], exdat=d), "both exdat= and eydat="),
        (lambda d: rl.npcdens("y ~ x", d, [1, 1]).predict(d[["x"]]), "no column 'y'"),
        (lambda d: rl.npqreg(rl.npcdensbw("y ~ x", d)), "came from npcdensbw"),
    ],
)
def test_bad_input_is_named(call, message, d):
    with pytest.raises((ValueError, TypeError), match=message):
        call(d)


@pytest.mark.parametrize(
    ("function", "formula", "power"),
    [(rl.npcdens, "y ~ x", -1), (rl.npcdist, "y ~ x", 0), (rl.npudist, "~ x + y", 0)],
)
def test_units_offsets_and_unusable_rows_change_nothing(function, formula, power, d):
    fit = function(formula, d, nmulti=1)
    for unit, offset in ((1e-9, 0), (1e9, 0), (1, 1e9)):
        moved = d[::-1].assign(x=d["x"] * unit + offset, y=d["y"] * unit + offset)
        found = function(formula, moved, nmulti=1).predict()[::-1]
        assert_allclose(found / unit**power, fit.predict(), 0, 1e-4)
    new = d[:6].assign(x=[np.nan, np.inf, -np.inf, 1e300, -1e140, d["x"][5]])
    with pytest.warns(rl.DiffersFromRWarning) if "y ~" in formula else nullcontext():
        found = fit.predict(new, se=True)
    assert found.loc[0].isna().all()
    assert_allclose(found[5:], fit.predict(new[5:], se=True), 1e-12)


@pytest.mark.parametrize("function", [rl.npcdens, rl.npcdist, rl.npqreg, rl.npudist])
def test_results_are_summarised_tidied_and_drawn(function, d):
    formula = "~ y + x" if function is rl.npudist else "y ~ x"
    fit = function(formula, d, bwmethod="normal-reference")
    for result in (fit, fit.bws):
        assert "Normal Reference" in result.summary().as_html()
    assert_allclose(fit.tidy().iloc[:, -2:], fit.predict(se=True))
    assert fit.bws.tidy()["term"].tolist() == ["y", "x"]
    assert [ax.get_xlabel() for ax in fit.bws.plot()] == ["Bandwidth of y", "Bandwidth of x"]


def test_a_tail_quantiles_error_ignores_the_responses_at_distant_regressors(d):
    tables = (pd.concat([d, d.assign(x=d["x"] + 100, y=d["y"] + far)]) for far in (10, 1000))
    fits = (rl.npqreg("y ~ x", rows, [0.3, 0.2], tau=0.9) for rows in tables)
    assert_allclose(*(fit.predict({"x": [0.5]}, se=True) for fit in fits), 1e-6)
