"""Slow and literal definitions of the resampling tests."""

from types import SimpleNamespace

import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import norm

import rlocal as rl
from tests.resampling.test_npsigtest import literal_test


def npsigtest(case, found):
    options = case.arguments()[1]
    statistics, replicates = literal_test(found, options.get("random_seed", 42))
    assert_allclose(found.statistics, statistics, 1e-6)
    assert_allclose(found.replicates, replicates, 1e-6)
    assert_allclose(found.P, (replicates > statistics).mean(axis=0))


def _npsigtest_agrees(case, found, equal):
    """Where np's local lines lose digits, the statistics must be the definition's, and P np's."""
    try:
        equal(case, found)
    except AssertionError:
        equal(case, found, rtol=1e-3)
        assert_allclose(found.P, case.expected["P"], 1e-8)
        npsigtest(case, found)


def sm_density_compare(case, found):
    (x, group), _ = case.arguments()
    codes, points, h = np.asarray(group.codes), found.eval_points, found.h
    kernels = norm.pdf(points, np.asarray(x)[:, None], h)

    def statistic(groups):
        curves = np.array([kernels[rows].mean(axis=0) for rows in groups])
        if len(groups) == 2:
            return curves, np.square(curves[0] - curves[1]).sum()
        return curves, found.n @ np.square(curves - kernels.mean(axis=0)).sum(axis=1)

    def dealt():
        left = np.arange(len(x))
        for size in found.n:
            drawn = rl.sample(left.size, size)
            yield left[drawn]
            left = np.delete(left, drawn)

    curves, observed = statistic([codes == code for code in np.unique(codes)])
    replicates = np.array([statistic(list(dealt()))[1] for _ in found.t])
    assert_allclose(found.estimate, curves, 1e-8, 1e-10 * curves.max())
    assert found.p == np.mean(replicates >= observed * (1 - 1e-9))


def _agrees_in_order_of_influence(case, found, equal):
    order = np.argsort(found.influence)
    drawn = {"influence": found.influence[order], "quantiles": found.quantiles[order]}
    equal(case, SimpleNamespace(**drawn, overall=found.overall))


def jack_after_boot(case, found):
    (b,), _ = case.arguments()
    for counts, quantiles in zip(rl.boot_array(b).T, found.quantiles, strict=True):
        t = b.t[counts == 0, 0]
        assert_allclose(quantiles, np.quantile(t, found.alpha) - t.mean(), 1e-8, 1e-10 * t.std())


DEFINITIONS = {each.__name__: each for each in (npsigtest, sm_density_compare, jack_after_boot)}
AGREEMENTS = {"jack_after_boot": _agrees_in_order_of_influence, "npsigtest": _npsigtest_agrees}
