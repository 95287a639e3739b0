"""kde on the log and the probit scale, against the definition."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import kstest, norm

import rlocal as rl

RNG = np.random.default_rng(1)
POSITIVE, SHARES = RNG.gamma(3, size=200), RNG.beta(2, 2, 100)


def test_the_log_scale_gives_a_density_of_the_data():
    fit = rl.kde(POSITIVE, h=0.2, positive=True, adj_positive=0)
    at = fit.eval_points[1:]
    assert_allclose(
        fit.estimate[1:],
        norm.pdf(np.log(at)[:, None], np.log(POSITIVE), 0.2).mean(1) / at,
        1e-6,
        1e-12,
    )
    assert fit.predict([-1, 0]).tolist() == [0, 0]
    assert_allclose(fit.cdf(2.0), norm.cdf(np.log(2), np.log(POSITIVE), 0.2).mean())
    assert_allclose(fit.cdf(np.array([-1.0, 1e9])), [0, 1])
    assert kstest(fit.sample(2000, seed=1), fit.cdf).pvalue > 0.01
    assert_allclose(pickle.loads(pickle.dumps(fit)).predict(), fit.predict())
    assert fit.update(h=0.3).h == pytest.approx(0.3)


def test_resampling_stays_on_the_scale():
    fit = rl.kde(POSITIVE, h=0.2, positive=True, adj_positive=0, binned=False)
    b = rl.boot(fit, 20, [1.0, 3.0], seed=1)
    assert_allclose(b.t0, fit.predict([1.0, 3.0]), 1e-3)
    assert_allclose(b.t.mean(0), b.t0, 0.15)
    assert rl.cv(fit, seed=1).error == pytest.approx(-np.log(fit.predict()).mean(), 0.05)


def test_the_bandwidth_is_for_the_scale_that_is_smoothed():
    x = POSITIVE + 5
    with pytest.warns(rl.DiffersFromRWarning, match="chooses its bandwidth for log"):
        fit = rl.kde(x, positive=True, binned=False)
    assert_allclose(fit.h, rl.hpi(np.log(x + x.min())), 0.01)


def test_the_probit_estimate_is_not_smoothed_twice():
    with pytest.warns(rl.DiffersFromRWarning, match="off by 13%"):
        fit = rl.kde(SHARES, unit_interval=True)
    z = norm.ppf(fit.eval_points)
    assert_allclose(
        fit.estimate,
        norm.pdf(z[:, None], norm.ppf(SHARES), fit.h).mean(1) / norm.pdf(z),
        1e-6,
        1e-12,
    )


def test_plots_are_on_the_scale_of_the_data():
    fit = rl.kde(POSITIVE, h=0.2, positive=True)
    assert_allclose(fit.plot(cont=50, drawpoints=True).lines[0].get_ydata(), fit.estimate)
    fit = rl.kde(POSITIVE.reshape(-1, 2), np.eye(2) / 10, positive=True)
    assert_allclose(fit.plot(cont=50).collections[0].levels, rl.contourLevels(fit, cont=50))


@pytest.mark.parametrize(
    ("message", "call"),
    {
        "larger adj_positive": lambda: rl.kde([0, 1, 2, 4], positive=True),
        "strictly between": lambda: rl.kde([0.2, 0.5, 1], unit_interval=True),
        "one of them": lambda: rl.kde(SHARES, positive=True, unit_interval=True),
        "is for positive": lambda: rl.kde(SHARES, adj_positive=1),
        "two columns": lambda: rl.kde(RNG.random((9, 3)), positive=True),
        "bands": lambda: rl.kde(POSITIVE, h=0.2, positive=True).bands(),
    }.items(),
)
def test_errors(message, call):
    with pytest.raises(ValueError, match=message):
        call()
