"""Kernel sums, kernels of a higher order, starting values, ``npplot`` and ``npcmstest``."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

import rlocal as rl
from rlocal._engine.higher_order import of_order
from rlocal._support.messages import UnsupportedError
from tests.promises.entries import table_of
from tests.reference.cases import floats, r_cases

OWN_TESTS = ("npplot", "npcmstest")


@r_cases("np_tools", lambda case: case.name not in OWN_TESTS and "fval" not in case.expected)
def test_estimates(case):
    result = case.run()
    case.check(**{name: np.transpose(getattr(result, name)) for name in case.expected})
    case.check_printed(result, unless=["Likelihood"])


@r_cases("np_tools", lambda case: "fval" in case.expected)
def test_a_search_does_as_well_as_nps(case):
    bws = case.run()
    at_theirs = bws.update(bws=floats(case.expected["optimum"]))
    assert_allclose(at_theirs.fval, case.expected["fval"], 1e-6)
    gain = (bws.fval - at_theirs.fval) * (1 if "dens" in case.name else -1)
    assert gain > -1e-7 * abs(bws.fval)


@r_cases("np_tools", lambda case: case.name == "npplot")
def test_plots(case):
    panels = case.run(plot_behavior="plot-data").values()
    for name in case.expected:
        case.check(**{name: np.hstack([getattr(p, name).ravel("F") for p in panels])})


@r_cases("np_tools", lambda case: case.name == "npcmstest")
def test_specification_tests(case):
    expected = dict(case.expected)
    test = case.run(bws=floats(expected.pop("bws")))
    if expected.pop("replicates"):
        case.check(replicates=np.sort(test.Jn_bootstrap if test.pivot else test.In_bootstrap))
    case.check(**{name: getattr(test, name.replace(".", "_")) for name in expected})


@pytest.mark.parametrize("base", ["gaussian", "epanechnikov"])
@pytest.mark.parametrize("order", [4, 6, 8])
def test_a_kernel_has_the_moments_of_its_order(base, order):
    kernel = of_order(base, order)
    nodes, weights = np.polynomial.legendre.leggauss(300)
    z = nodes * min(kernel.support, 14)
    masses = weights * min(kernel.support, 14) * kernel.density(z, 1)
    moments = masses @ z[:, None] ** np.arange(order + 1)
    assert_allclose(moments[:-1], np.eye(order)[0], atol=1e-10)
    assert abs(moments[-1]) > 1
    assert pickle.loads(pickle.dumps(kernel)) is kernel


def fourth_order(at, x, h):
    z = (at[:, None] - x) / h
    return (3 - z**2) / 2 * norm.pdf(z)


@pytest.mark.parametrize("n", [200, 5000])
def test_sums_keep_their_sign_at_any_size(n):
    random = np.random.default_rng(1)
    x, y, at = random.uniform(size=n), random.normal(size=n), np.linspace(-1, 2, 150)
    weights, options = fourth_order(at, x, 0.2), {"bws": 0.2, "ckerorder": 4}
    density = rl.npudens(tdat=x, edat=at, **options).dens
    assert density.min() < -0.01
    assert_allclose(density, weights.mean(axis=1) / 0.2, 1e-8, 1e-12)
    assert_allclose(rl.npksum(x, y, at, **options).ksum, weights @ y, 1e-8, 1e-9)
    fit = rl.npreg(txdat=x, tydat=y, exdat=at, **options)
    assert_allclose(fit.mean, weights @ y / weights.sum(axis=1), 1e-7, 1e-9)


@pytest.mark.parametrize("order", [4, 6, 8])
@pytest.mark.parametrize("base", ["gaussian", "epanechnikov"])
@pytest.mark.parametrize("power", [1, 2])
def test_sums_in_linear_time_are_those_of_the_listed_weights(base, order, power):
    random = np.random.default_rng(2)
    x, y = random.standard_t(3, 1500), random.normal(size=1500)
    options = {"ckertype": base, "ckerorder": order, "kernel_pow": power, "leave_one_out": True}
    sums = rl.npksum(x, y, bws=0.4, return_kernel_weights=True, **options)
    assert_allclose(sums.ksum, y @ (sums.kw * (1 - np.eye(1500))) ** power, 1e-8, 1e-8)


def test_a_higher_order_fit_resamples_as_it_refits():
    d, new = table_of(), pd.DataFrame({"x": [0.2, 0.5]})
    fit = rl.npreg("y ~ x", d, 0.2, ckerorder=4)
    refits = rl.boot(d, lambda d, i: fit.update(data=d.iloc[i]).predict(new), 9, seed=1)
    assert_allclose(rl.boot(fit, 9, new, seed=1).t, refits.t)
    assert (fit.merr > 0).all()
    assert np.isfinite(fit.gerr).all()


def test_several_columns_are_summed_at_once():
    d = table_of()
    y, by = d[["y", "z", "x"]].to_numpy(), np.column_stack([np.ones(len(d)), d["x"]])
    kernel = norm.pdf((d["x"].to_numpy()[:, None] - [0.1, 0.4, 0.6, 0.9]) / 0.3)

    def sums(*args, **options):
        return rl.npksum(d["x"], *args, exdat=[0.1, 0.4, 0.6, 0.9], bws=0.3, **options).ksum

    assert_allclose(sums(y), kernel.T @ y)
    assert_allclose(sums(y, weights=by), np.einsum("iw,iy,ie->wye", by, y, kernel))
    assert_allclose(sums(y[:, 0], weights=by), (by * y[:, :1]).T @ kernel)


def test_missing_values_leave_a_sum():
    x, y = np.array([0, 1, np.nan, 3]), np.array([1, np.nan, 5, 2])
    sums = rl.npksum(x, y, [0, np.nan], bws=2).ksum
    assert_allclose(sums, [norm.pdf(0) + 2 * norm.pdf(1.5), np.nan])


def test_the_uniform_kernels_convolution_is_a_triangle():
    with pytest.warns(rl.DiffersFromRWarning, match="triangle"):
        sums = rl.npksum(0, exdat=[0, 0.5, 3], bws=1, ckertype="uniform", operator="convolution")
    assert_allclose(sums.ksum, [0.5, 0.375, 0])


def test_a_search_sets_out_from_the_given_bandwidths():
    random = np.random.default_rng(57)
    d = pd.DataFrame({"x": random.uniform(size=40), "y": random.normal(size=40)})
    narrow, wide = (rl.npregbw("y ~ x", d, bws=h) for h in (0.03, 2))
    assert wide.bw > 3 * narrow.bw
    for bws in (narrow, wide):
        assert_allclose(bws.update().bw, bws.bw)
    fit = rl.npreg("y ~ x", d, 0.03, bandwidth_compute=True)
    assert_allclose(fit.update(gradients=True).bw, narrow.bw)


@pytest.mark.parametrize("scheme", ["inid", "fixed"])
@pytest.mark.parametrize("select", [rl.npregbw, rl.npcdensbw])
def test_a_resample_without_the_only_near_row_is_a_departure(select, scheme):
    d = pd.DataFrame({"x": [*np.arange(1, 31) / 10, 9], "y": 10 + np.sin(np.arange(1, 32))})
    options = {"neval": 2, "perspective": False, "plot_behavior": "data"}
    options |= {"plot_errors_method": "bootstrap", "plot_errors_boot_method": scheme}

    def errors(h):
        bws = h if select is rl.npregbw else [0.5, h]
        panels = rl.npplot(select("y ~ x", d, bws=bws, bandwidth_compute=False), **options)
        return panels["r1"].merr if select is rl.npregbw else panels["cd1"].conderr

    with pytest.warns(rl.DiffersFromRWarning, match="At 1 point, some resamples have no row"):
        underflowing = errors(0.15)
    # Where nothing underflows there is no warning, and the nearest drawn row decides all the same.
    assert_allclose(underflowing[1], errors(0.25)[1], 1e-3)


def test_np_plots_and_tests_leave_the_stream_alone():
    d = table_of()
    rl.set_seed(1)
    rl.npplot(rl.npreg("y ~ x", d, 0.3), plot_errors_method="bootstrap", plot_errors_boot_num=3)
    rl.npcmstest("y ~ x", d, model=rl.lm("y ~ x", d), boot_num=9)
    drawn = rl.runif(1)
    rl.set_seed(1)
    assert drawn == rl.runif(1)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda d: rl.npreg("y ~ x", d, ckerorder=3), ValueError, "2, 4, 6 and 8"),
        (lambda d: rl.npreg("y ~ x", d, ckerorder=4, regtype="ll"), UnsupportedError, "no slope"),
        (lambda d: rl.npreg("y ~ x", d, ckerorder=4, ckertype="unif"), UnsupportedError, "only"),
        (lambda d: rl.npudens("~ x", d, ckerorder=4, weights="x"), UnsupportedError, "weights"),
        (lambda d: rl.npudens("~ x", d, 0.3, ckerorder=4).hdr(), UnsupportedError, "negative"),
        (
            lambda d: rl.npudens("~ x", d, 0.3, ckerorder=4).bands(target="smoothed"),
            UnsupportedError,
            "ckerorder=4",
        ),
        (lambda d: rl.npregbw("y ~ x + f", d, bws=[-1, 0.1]), ValueError, "positive"),
        (lambda d: rl.npksum(d["x"]), TypeError, "needs bws"),
        (lambda d: rl.npksum(d["x"], d["y"].array[:5], bws=1), ValueError, "tydat"),
        (lambda d: rl.npksum(d["x"], exdat=1, bws=1, leave_one_out=True), ValueError, "exdat"),
        (lambda d: rl.npksum(d["f"], bws=0.1, operator="integral"), UnsupportedError, "factor"),
        (lambda d: rl.npksum(d["x"], bws=1, compute_score=True), UnsupportedError, "compute_score"),
        (lambda d: rl.npplot(rl.lm("y ~ x", d)), TypeError, "npregbw"),
        (lambda d: rl.npplot(rl.npregbw("y ~ x", d), xq=2), ValueError, "xq=2"),
        (lambda d: rl.npcmstest("y ~ x", d), TypeError, "model=None"),
        (lambda d: rl.npcmstest("y ~ x", d, model=rl.lm("y ~ x", d[:30])), ValueError, "same rows"),
    ],
)
def test_what_cannot_be_done_is_refused(call, error, words):
    with pytest.raises(error, match=words):
        call(table_of())
