"""Venkatraman's test where R's is wrong, and smoothing by functions of the user's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

import rlocal as rl

RNG = np.random.default_rng(1)


def curve(controls, cases, direction="<"):
    return rl.roc(controls=controls, cases=cases, direction=direction, quiet=True)


@pytest.mark.filterwarnings("ignore:The samples differ")
def test_unequal_samples_hold_the_level():
    rng = np.random.default_rng(2)
    p = []
    for seed in range(200):
        curves = [curve(rng.normal(size=m), rng.normal(1, size=n)) for m, n in ((15, 15), (70, 30))]
        p.append(rl.roc_test(*curves, "venkatraman", boot_n=20, seed=seed).p_value)
    assert abs(np.mean(p) - 0.5) < 0.07


def test_the_statistic_does_not_depend_on_which_curve_is_first():
    curves = [curve(RNG.normal(size=m), RNG.normal(1, size=n)) for m, n in ((8, 5), (20, 40))]
    with pytest.warns(rl.DiffersFromRWarning, match="different scales"):
        tests = [rl.roc_test(*curves[::k], "venkatraman", boot_n=2) for k in (1, -1)]
    assert_allclose(tests[0].statistic, tests[1].statistic)


def test_rows_in_the_order_of_the_classes_do_not_make_ties_informative():
    coarse, fine = (curve(*x) for x in (RNG.integers(2, size=(2, 60)), RNG.random((2, 60))))
    with pytest.warns(rl.DiffersFromRWarning, match="order of the rows"):
        assert rl.roc_test(coarse, fine, "venkatraman", boot_n=200, seed=1).p_value > 0.05


def test_a_curve_equals_that_of_the_negated_scores_in_the_other_direction():
    x = RNG.normal([[0], [2]], size=(2, 30))
    with pytest.warns(rl.DiffersFromRWarning, match="directions"):
        test = rl.roc_test(curve(*x), curve(*-x, ">"), "venkatraman", boot_n=20)
    assert (test.statistic, test.p_value) == (0, 1)


def test_densities_can_be_functions():
    fit = curve(*RNG.normal([[1], [0]], size=(2, 50)), ">")
    by_search = fit.smooth("fitdistr", density=norm.pdf, start={"loc": 0, "scale": 2})
    assert_allclose(by_search.auc, fit.smooth("fitdistr").auc, 1e-6)
    assert fit.smooth("density", density=rl.density).auc == fit.smooth("density").auc
    with pytest.raises(ValueError, match="cannot be resampled"):
        rl.ci_auc(fit.smooth("density", density_controls=[1, 2], density_cases=[2, 1]))
